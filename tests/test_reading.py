"""Tables as R, NumPy, loggers and spreadsheets write them: the right values, and a note for whatever is left out."""

import csv
import io
import math
import re
import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import LabError
from lab.formats.cells import Cells
from lab.formats.columns import Column
from lab.formats.datasets import Table, read_like, read_table
from lab.formats.options import ReadOptions

NAMES = ["mass", "accel", "force"]
ROWS = [[6.5, 7.75, 50.375], [1.25, 8, 10], [5.5, 3.5, 19.25], [4, 7.5, 30], [7.25, 2.5, 18.125]]


def lines(separator=",", before="", after=""):
    return "".join(before.format(n) + separator.join(map(str, row)) + after + "\n" for n, row in enumerate(ROWS, 1))


CLEAN = "mass,accel,force\n" + lines()
SPLIT = CLEAN.replace("\n5.5", "\n{}\n5.5")


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table.csv", ReadOptions.checked(options))

    return open_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\r\r\n"),
        "\n" * 5000 + CLEAN,
        CLEAN.replace(",", " , ").rstrip(),
        CLEAN.replace("\n", ",\n") + ",,,\n",
        "mass,accel,force\n" + lines(after=","),
        "mass,accel,force,\n" + lines(),
        ",,,\n,mass,accel,force\n" + lines(before=","),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", "\t").replace("1.25", "1.25\t").replace("\n4", "\n4\t\t"),
        "  mass   accel force\n" + lines("    ", "  ", " "),
        "# mass accel force\n" + lines(" "),
        "#mass\taccel\tforce\n" + lines("\t"),
        "# mass,accel,force\n" + lines(),
        "# mass accel force\n" + lines(),
        "% mass, accel, force\n" + lines(" "),
        "| mass | accel | force |\n|---|---|---|\n" + lines(" | ", "| ", " |"),
        SPLIT.format("   "),
        "".join(f'"{line}"\r\n' for line in CLEAN.splitlines()),
        CLEAN.replace("6.5", "６.５").replace("force", "force\0"),  # noqa: RUF001
        "\ufeff\ufeff" + CLEAN,
        CLEAN.replace("6.5", "\x1b[32m6.5\x1b[0m").replace("30", "3.0D+01"),
    ],
)
def test_another_layout_gives_the_clean_table_and_no_note(opened, text):
    table = opened(text)
    assert (table.names, table.values.tolist(), table.notes) == (NAMES, ROWS, ())


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "Instrument,Bench 2\nDate,2020-12-22\nRate,10\n\n" + CLEAN,
            "Lines 1 to 3 were skipped, above the header on line 5",
        ),
        ("Instrument,Bench 2\nRate,10\n" + CLEAN, "Lines 1 and 2 were skipped"),
        ("Run,7,2020\n\n" + CLEAN, "Line 1 was skipped"),
        ("".join(f"Setting {n}: on\n" for n in range(60)) + CLEAN, "Lines 1 to 60 were skipped"),
        ("".join(f"Setting {n},{n}\n" for n in range(60)) + CLEAN, "Lines 1 to 60 were skipped"),
        ("Data from the long run of Monday\n" + CLEAN.replace(",", " "), "Line 1 was skipped"),
        ("Inputs,,Result\n" + CLEAN, "Line 1 was skipped"),
        (
            "# made by me\n# on: a Monday\n# mass accel force\n" + lines(" "),
            "Lines 1 and 2 were skipped, as commented out",
        ),
        ("mass;accel;force\nkg;m/s^2;N\ncart;cart;spring\n" + lines(";"), "Line 3 was skipped, as more heading"),
        (SPLIT.format("#9,9,9\n# 8,8,8"), "Lines 4 and 5 were skipped, as commented out"),
        (SPLIT.format("mass,accel,force"), "Line 4 was skipped, for repeating the header"),
        (SPLIT.format("Second day"), "Line 4 was skipped, for holding only words: 'Second day'"),
        (SPLIT.format("Subtotal,15.75,60.375"), "Line 4 was skipped, as a summary"),
        (CLEAN + "24.5,29.25,127.75\n", "Line 7 was skipped, as a summary"),
        ('"TOA5","Hill","CR1000","123","Std.32","T1"\n' + CLEAN, "Line 1 was skipped"),
        (CLEAN + "Mean,5,25\nSD,2,9\n", "Lines 7 and 8 were skipped, as a summary"),
        (CLEAN + "\nSource: our lab, room 5\n", "Line 8 was skipped"),
        (CLEAN.replace(",30", ",30,check this"), "Line 5 was read without the words after the table"),
        (f"```csv\n{CLEAN}```\n", "Lines 1 and 8 were skipped"),
    ],
)
def test_rows_that_are_no_data_are_skipped_with_a_note(opened, text, note):
    table = opened(text)
    assert (table.names, table.values.tolist()) == (NAMES, ROWS)
    assert any(note in each for each in table.notes), table.notes


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("label", ['"{}"', '"cart {}"', "{}0"])
@pytest.mark.parametrize("corner", [False, True])
def test_the_row_names_of_r_and_pandas_shift_no_heading(opened, separator, label, corner):
    header = separator.join(f'"{name}"' for name in [""] * corner + NAMES)
    table = opened(header + "\n" + lines(separator, label + separator))
    assert (table.names, table.values[:, 1:].tolist()) == (["row", *NAMES], ROWS)
    assert corner or "one cell short" in table.notes[0]


def test_a_preamble_as_wide_as_the_table_is_not_its_header(opened):
    for blank in ("\n", ""):
        table = opened(f"Instrument,Bench 2\nRate,10\n{blank}t,x\n0,1\n1,3\n2,5\n")
        assert (table.names, len(table)) == (["t", "x"], 3)
    table = opened("Instrument,Bench 2\nRate,10\n\nwood,x\noak,1\nash,3\nelm,5\n")
    assert (table.names, len(table)) == (["wood", "x"], 3)


@pytest.mark.parametrize(
    "header",
    [
        "mass,accel,force\nkg,m/s^2,N\n",
        "mass,accel,force\n[kg],[m/s^2],[N]\n",
        "mass (kg),accel [m/s^2],force (N)\n",
        "# mass (kg) accel (m/s^2) force (N)\n",
        "# mass accel force\n# kg m/s^2 N\n",
    ],
)
def test_units_come_from_the_heading_or_from_a_row_of_them(opened, header):
    table = opened(header + lines(" " if "#" in header else ","))
    assert [column.unit for column in table.columns] == ["kg", "m/s^2", "N"] and table.values.tolist() == ROWS
    assert table.find("Accel") == 1


def test_numbers_can_head_columns(opened):
    assert opened("land,2019,2020\nA,1,2\nB,3,5\nC,4,4").names == ["land", "2019", "2020"]
    assert opened("0,1,2,3\n5,3,1,1\n4,3,2,2").names == list("0123")
    table = opened("400,450,700\n5,3,1\n4,3,2")
    assert len(table) == 3 and "No header was found" in table.notes[0]
    assert opened("400,450,700\n5,3,1\n4,3,2", header_row=1).names == ["400", "450", "700"]


def test_the_user_can_say_which_row_is_the_header(opened):
    text = "m,a,f\n" + CLEAN
    assert opened(text).names == ["m", "a", "f"] and opened(text, header_row=2).names == NAMES
    assert len(opened("sky,play\nsun,yes\nrain,no", header_row=0)) == 3
    with pytest.raises(LabError, match="line 40 is empty"):
        opened(CLEAN, header_row=40)


def test_names_that_differ_by_case_are_two_columns(opened):
    table = opened("T,L,t\n3,5,30\n4,2,16")
    assert table.names == ["T", "L", "t"] and [table.find(name) for name in "Ttl"] == [0, 2, 1]


def test_a_row_of_groups_tells_repeated_names_apart(opened):
    assert opened("left,,right,\nx,y,x,y\n1,2,3,4\n5,6,7,8").names == ["x left", "y left", "x right", "y right"]


def test_odd_headings_stay_as_they_are(opened):
    assert opened("#,At 9:00,Event\n1,5,on\n2,6\n3,7\n4,8\n").names == ["#", "At 9:00", "Event"]
    assert opened("% fat,# of meals\n1,2\n3,4").names == ["% fat", "# of meals"]
    assert opened("a,,,,e\n1,2,3,4,5\n4,5,6,7,8").names[::4] == ["a", "e"]


def test_a_sum_is_a_total_only_if_its_label_allows(opened):
    text = "name,x,y\nA,1,1\nB,2,2\nC,3,3\n{},6,6\n"
    assert [len(opened(text.format(label))) for label in ("D", "All sites", "")] == [4, 3, 3]
    assert len(opened("x,y\n1,2\n2,4\n3,6\n6,12")) == 4


def test_a_last_row_of_gaps_is_data(opened):
    assert len(opened("name,a,b,c\np,1,2,3\nq,3,4,5\nr,,,\n")) == 3


def test_long_codes_are_text_and_durations_are_seconds(opened):
    table = opened("id,lap,n\n12345678901234567891,45:10,1\n12345678901234567892,12:03,2\n12345678901234567893,13:01,2")
    assert len(table.columns[0].levels) == 3 and table.values[:, 1].tolist() == [2710, 723, 781]


def test_data_may_begin_with_a_hash(opened):
    assert len(opened("colour,n\n#ff0000,1\n#00ff00,2\n#abcdef,3")) == 3
    assert len(opened("shop,n\n#1 Deli,1\nBaker,2\nGrocer,3")) == 3
    assert opened("#,n\n1,5\n#N/A,6\n3,7").names == ["#", "n"] and len(opened("a,n\n1,5\n#N/A,6\n3,7")) == 3


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        ("$1,234.50|-$3|($7.25)", [1234.5, -3, -7.25], "$"),
        ("1.234,5 €|3 €|\u22127,25 €", [1234.5, 3, -7.25], "€"),
        ("1 234,5|1'000|2\u202f000", [1234.5, 1000, 2000], ""),
        ("12 kg|3.5kg|7", [12, 3.5, 7], "kg"),
        ("5%|12.5 %|none", [5, 12.5, math.nan], "%"),
        ("1,23,456|1,500|2", [123456, 1500, 2], ""),
        ("1.5 x 10^3|2E-1|+.5", [1500, 0.2, 0.5], ""),
        ("'-1'|'1'|'2.5", [-1, 1, 2.5], ""),
        ("1,5-|2,25|3", [-1.5, 2.25, 3], ""),
        ("1,500|2,25|3", [1.5, 2.25, 3], ""),
    ],
)
def test_numbers_are_read_as_people_write_them(opened, cells, values, unit):
    table = opened("n\tv\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells.split("|"))))
    np.testing.assert_equal(table.usable(1), values)
    assert table.columns[1].unit == unit


def test_a_doubtful_decimal_mark_is_settled_by_the_table_or_the_user(opened):
    text = "a;b\n1,500;1\n2,250;2\n"
    with pytest.raises(LabError, match=r"line 2, the comma in 1,500 .* --decimal"):
        opened(text).usable(0)
    assert [opened(text, decimal=mark).usable(0)[0] for mark in ("comma", "point")] == [1.5, 1500]
    assert opened(text + "3;2,5").usable(0)[0] == 1.5 and opened("a\tb\n1.500\t1\n950\t2,5").usable(0)[0] == 1500
    table = opened('a,b\n"1,500",1\n950,2')
    assert table.usable(0)[0] == 1500 and "1,500 was read as 1500" in table.notes[0]
    late = opened("a;b\n" + "1,500;1\n" * 3001 + "1,5;1\n" + "1,500;1\n" * 3000)
    assert (late.usable(0) == 1.5).all()


@pytest.mark.parametrize("cell", ["about 6.5", "<0.5", "6.5 g"])
def test_a_bad_cell_in_a_short_table_is_named_or_made_a_gap(opened, cell):
    text = "wood,mass,n\nfir,2 kg,1\n" + f"oak,{cell},2\nash,1.25,3\nelm,5.5,4\n"
    with pytest.raises(LabError, match=f"line 3.*'{cell}'.*--types"):
        opened(text).usable(1)
    table = opened(text, types={"mass": "number"})
    np.testing.assert_equal(table.usable(1), [2, np.nan, 1.25, 5.5])
    assert "Line 3 was given a gap" in table.notes[0] and opened(text, types="mass=text").columns[1].kind == "text"


def test_a_bad_first_row_is_no_header(opened):
    with pytest.raises(LabError, match=r"line 2 should hold a number, not 'about 6.5'"):
        opened(CLEAN.replace("6.5", "about 6.5")).usable(0)


def test_a_few_numbers_and_a_word_are_categories(opened):
    table = opened("kids,n\n" + "0,1\n1,2\n2,3\n3+,4\n" * 5)
    assert table.columns[0].levels == ["0", "1", "2", "3+"] and "read as text" in table.notes[0]


def test_spellings_that_count_as_one_are_noted_and_can_be_told_apart(opened):
    text = "genes,n\nAA,1\nAa,2\naa,3\n"
    assert "'AA' and 'Aa' count as one" in opened(text).notes[0]
    assert opened(text, types="genes=exact").columns[0].levels == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("twin", ["", "NA", "Guest 7", "guest_7", " guest 7.", "\uff47uest 7"])
def test_many_levels_are_merged_as_few_are(opened, twin):
    table = opened("who,n\n" + "".join(f"guest {n},1\n" for n in range(1500)) + f"{twin},2\nlast,3\n")
    assert len(table.columns[0].levels) == 1501
    np.testing.assert_equal(table.values[-2:, 0], [7 if "7" in twin else np.nan, 1500])


def test_a_stand_in_for_a_gap_is_noted(opened):
    assert "holds -999" in opened(CLEAN.replace("1.25", "-999")).notes[0]


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-25 18:00", "2021-03-25T18:00:00Z", "2021-03-25 18:00:00.000+09:00", "2021/3/25 18:00 UTC"),
        *("25/03/2021 18:00", "3/25/21 6:00 PM", "25.03.2021 18:00", "25-Mar-21 18:00", "25. März 2021 18:00"),
        *(
            "Thu, 25 Mar 2021 18:00:00 GMT",
            "March 25th, 2021, 6:00\u202fpm",
            "20210325T18:00",
            "44280.75",
            "1616695200",
        ),
    ],
)
def test_dates_are_read_in_any_ordinary_spelling(opened, cell):
    table = opened(f"date;n\n{cell};1\n;2\n{cell};3")
    np.testing.assert_equal(table.usable(0), [18711.75, np.nan, 18711.75])
    assert table.columns[0].kind == "date" and table.text(0, 18711.75) == "2021-03-25 18:00:00"


def test_a_spreadsheets_count_of_days_under_another_heading_is_noted(opened):
    text = "pickup,n\n" + "".join(f"{44280 + n},1\n" for n in range(9))
    assert "count of days" in opened(text).notes[0] and opened(text, types="pickup=date").usable(0)[0] == 18711


def test_an_order_of_day_and_month_is_never_guessed_in_silence(opened):
    text = "day,n\n01/02/1970,1\n01/03/1970,2\n"
    with pytest.raises(LabError, match=r"line 2, '01/02/1970' could begin .* --dates"):
        opened(text).usable(0)
    assert [opened(text, dates=order).usable(0)[0] for order in ("day-first", "month first")] == [31, 1]
    assert opened(text + "01/13/1970,3").usable(0)[0] == 1
    assert "read day-first" in opened(text.replace("/", ".")).notes[0]


def test_a_date_and_its_time_are_one_cell_between_spaces(opened):
    table = opened("when x\n1970-01-02 06:00:00 5\n1970-01-03 12:00:00 6\n")
    assert (table.names, table.values.tolist()) == (["when", "x"], [[1.25, 5], [2.5, 6]])


def test_one_column_may_have_commas_and_spaces_in_it(opened):
    assert opened("x\n1,5\n2,25\n").values.tolist() == [[1.5], [2.25]]
    assert "--separator comma" in opened("x\n1,5\n2,25\n").notes[0]
    assert opened("x y\n1 100\n2 200\n").values.tolist() == [[1, 100], [2, 200]]
    assert opened("when\nJan 5, 1970\nJan 7, 1970\n").values.tolist() == [[4], [6]]


def test_columns_lined_up_by_spaces_may_have_spaces_in_them(opened):
    table = opened("home town    n\nNew York     1\nLima         2\nLa Paz       3\n")
    assert table.names == ["home town", "n"] and table.columns[0].levels == ["New York", "Lima", "La Paz"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1.25", "1,25"), "line 3 has 4 cells, where the table has 3"),
        (CLEAN.replace(",", " ").replace("1.25 ", ""), "line 3 has 2 cells"),
        ('n,word\n1,a\n2,"b\n3,c\n4,d\n', "line 3 opens a quotation mark"),
        ('n,word\n1,a\n2,"b\n3,c\n4,"d"\n5,e\n', "line 3 opens a quotation mark"),
        ("<html><table><tr><td>1", "web page"),
        ("a,b\n", "a header but no rows"),
        (",,\n,,\n", "is empty"),
        (",".join(["1"] * 2001), "the limit is 2,000"),
        (",".join(["1"] * 2000) + "\n" * 40_000, "too large"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(opened, text, cause):
    with pytest.raises(LabError, match=cause):
        opened(text)


def test_lines_are_counted_through_cells_of_several_lines(opened):
    with pytest.raises(LabError, match="line 8 should"):
        opened('a,b\n"x\ny\nz",1\n\nw,2\nv,3\nu,oops\nt,4').usable(1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_down_is_read_rightly(opened, encoding):
    table = opened("town,n\n" + "Lima,1\n" * 40_000 + "Zürich,2\n", encoding)
    assert table.columns[0].levels == ["Lima", "Zürich"] and len(table.notes) == (encoding == "cp1252")


def test_a_broken_letter_in_utf_8_loses_no_row(tmp_path):
    (path := tmp_path / "cut.csv").write_bytes("town,n\nZürich,1\nGenève,2\n".encode() * 50 + b"Z\xc3")
    assert read_table(path).values[:2, 1].tolist() == [1, 2]


def test_an_accent_may_end_the_file(opened):
    assert opened("n,word\n1,tea\n2,café", "cp1252").columns[1].levels == ["tea", "café"]


def test_a_workbook_gives_its_fullest_sheet_on_show_and_names_the_others(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        for name, count in (("Few", 2), ("Data", 5), ("Old", 9), ("Blank", -1)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate([NAMES, *ROWS, *ROWS][: count + 1]):
                sheet.write_row(row + 1, 1, cells)
        book.get_worksheet_by_name("Old").hide()
    table = read_table(path)
    assert table.values.tolist() == ROWS and "'Data' was read, and not 'Few' and 'Old (hidden)'" in table.notes[0]
    assert [len(read_table(path, ReadOptions(sheet=name))) for name in ("old", "1")] == [9, 2]
    with pytest.raises(LabError, match=r"no sheet 'New'. Its sheets are 'Few'"):
        read_table(path, ReadOptions(sheet="New"))
    assert read_table(path.rename(tmp_path / "book.csv")).names == NAMES
    path.write_text(CLEAN)
    assert read_table(path).names == NAMES


def test_new_rows_are_read_as_the_columns_of_format_1(tmp_path):
    """It had dates as text, and its own names for an unnamed column and for one that differed only by case."""
    columns = [
        Column(name="column 1"),
        Column(name="T"),
        Column(name="t (3)"),
        Column(name="day", levels=["2020-01-02"]),
    ]
    (path := tmp_path / "new.csv").write_text(",T,t,day\n7,1,2,2020-01-03\n9,3,4,2020-01-02\n")
    table, lines = read_like(path, Table(columns, np.zeros((1, 4))), 1)
    assert (table.values.tolist(), lines) == ([[7, 1, 2, 1], [9, 3, 4, 0]], [2, 3])


def test_new_rows_in_another_unit_are_refused(opened, tmp_path):
    model = opened("mass (kg),y\n1,2\n3,4")
    (path := tmp_path / "new.csv").write_text("Mass\n5\n")
    assert read_like(path, model, 1)[0].usable(0).tolist() == [5]
    with pytest.raises(LabError, match="had the type number in training"):
        read_like(path, model, 1, ReadOptions(types="mass=text"))
    path.write_text("mass (g)\n5\n")
    with pytest.raises(LabError, match="its unit is 'g'"):
        read_like(path, model, 1)[0].usable(0)


_WORDS = st.sampled_from(["oak", "New York", "a, b", "x;y", 'the "Elm"', "two\nlines", "Île", "5 o'clock", "p|q"])


@given(
    st.lists(st.tuples(st.integers(-999, 10**7), _WORDS, st.floats(-1e9, 1e9)), min_size=2, max_size=12),
    st.sampled_from(",;\t| "),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["", "Our survey\n\n", "# made today\n"]),
)
def test_what_a_csv_writer_writes_is_read_back(rows, separator, quoting, title):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("n", "word", "x"), *rows])
    table = read_table(title + text.getvalue(), ReadOptions(decimal="point"))
    assert table.names == ["n", "word", "x"]
    assert [(n, table.text(1, word), x) for n, word, x in table.values] == rows


@given(
    st.lists(st.sampled_from([*',;\t "#\n\n\r-', "a", "1", "2.5", "kg", "1/2/2020", "Total", "9:30", "é"]), max_size=25)
)
def test_any_text_gives_a_sound_table_or_a_clear_error(pieces):
    try:
        assert Table.fits(read_table("".join(pieces)).arrays())
    except LabError as error:
        assert "\n" not in str(error)


@given(st.lists(st.text("aA _.é\t1", min_size=1, max_size=4), unique=True, max_size=4), st.integers(0, 4))
def test_cells_differ_plainly_as_a_pattern_would_say(texts, cut):
    cells = Cells.joined([Cells.of(["__", *texts[:cut]])[1:], Cells.of(texts[cut:])])
    is_odd = any(re.search(r"[^ -~]|[ _][ _]|^[ _]|[ _.]$", text) for text in texts)
    is_mixed = {" ", "_"} <= set("".join(texts))
    are_alike = len({text.lower() for text in texts}) < len(texts)
    assert cells.differ_plainly() == (not (is_odd or is_mixed or are_alike))


@pytest.mark.parametrize(
    "spelling", ["{}", "name-{}", "a long start {} and a much longer end, which all of them share"]
)
@pytest.mark.parametrize("repeats", [[], [7], [4999]])
def test_one_repeat_among_many_names_is_found(spelling, repeats):
    names = ["", *map(spelling.format, range(1, 5000))]
    rows = [*range(5000), *repeats]
    texts = [names[row] for row in rows]
    spellings, which = Cells.joined([Cells.of(["header", *texts[:3000]])[1:], Cells.of(texts[3000:])]).distinct()
    assert spellings.texts() == names and which.tolist() == rows


def test_the_reader_is_imported_only_when_a_table_is_read():
    code = (
        "import sys, lab.formats.datasets, lab.formats.places, lab.formats.prices; sys.exit('pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
