import threading

import pytest
import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from user import pick_in_preview

from lab.views.tabs.tables import purpose
from lab.views.tabs.tables.dialog import PreviewDialog, reviewed
from lab.views.tabs.tables.opener import Opener
from lab.views.tabs.tables.predictions import PredictionsDialog, predict_for_table
from lab.views.widgets.notes import NotesDialog
from lab.views.widgets.notices import Waiting

ROWS = [[n, n % 7, 3 * n + n % 7] for n in range(1, 40)]
TOWNS = "Our round\nStop no,Customer,X,Y\n1,Alby,10.75,59.91\n2,Borg,5.32,60.39\n3,Cove,10.4,63.43\n4,Dale,5.73,58.97\n"


@pytest.fixture
def opened(user, tmp_path):
    def open_text(engine, text, fill_in, name="table.csv"):
        user.paused_on(engine)
        if text is not None:
            (tmp_path / name).write_text(text)
        if fill_in:
            user.will_answer(PreviewDialog, fill_in)
        user.drop(tmp_path / name)
        user.until(lambda: user.tab.control.setup.source and user.tab.control.setup.source.name == name)
        return user.tab.control.setup

    return open_text


def choose(user, dialog, option, value):
    user.choose(dialog.choices[option], value)
    user.until(lambda: not dialog.is_busy)


def test_the_sheet_and_the_header_can_be_changed(user, opened, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, rows in (("Big", [list("pqr"), *ROWS, *ROWS]), ("Mine", [[400, 500, 700], *ROWS])):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)

    def fill_in(dialog):
        assert "'Big' was read" in dialog.notes.toPlainText() and "--" not in dialog.notes.toPlainText()
        choose(user, dialog, "sheet", "Mine")
        assert dialog.grid.cells.names[0] == "column 1" and dialog.choices["header_row"].currentText() == "None"
        choose(user, dialog, "header_row", "1")
        assert dialog.grid.cells.names == ["400", "500", "700"] and not dialog.notes.isVisible()

    setup = opened("formula", None, fill_in, "book.xlsx")
    assert setup.source.arrays["values"].tolist() == ROWS and setup.settings.column == "700"
    assert setup.source.options.given() == {"sheet": "Mine", "header_row": 1}


def test_a_bad_cell_stops_the_start_until_its_column_is_given_a_type(user, opened):
    def fill_in(dialog):
        assert not dialog.go.isEnabled() and "line 2 should hold a number, not '<1'" in dialog.summary.text()
        pick_in_preview(user, dialog, 1, 0, "Numbers")
        assert dialog.go.isEnabled() and "Left out for a gap: 1 row" in dialog.summary.text()
        pick_in_preview(user, dialog, 0, 1, "Outcome's errors")

    text = "x,spread,y\n<1,1,2\n" + "".join(f"{x / 2},{1 + other},{y}\n" for x, other, y in ROWS)
    assert opened("formula", text, fill_in, "log.txt").settings.errors == "spread"


def test_a_text_column_can_split_the_data(user, opened):
    def fill_in(dialog):
        pick_in_preview(user, dialog, 0, 0, "Split by")
        assert "for each of 2 groups" in dialog.summary.text()

    text = "metal,load,stretch\n" + "".join(f"{'ab'[n % 2]},{n / 2},{n * (1 + n % 2)}\n" for n in range(12))
    assert opened("formula", text, fill_in, "springs.csv").settings.split == "metal"


def test_places_get_their_roles_and_their_order_of_coordinates(user, opened):
    def fill_in(dialog):
        assert dialog.review.roles == ["ignore", "name", "x", "y"] and "may be degrees" in dialog.notes.toPlainText()
        choose(user, dialog, "coordinates", "lon-lat")
        assert "Alby is at latitude 59.91, longitude 10.75" in dialog.summary.text()
        pick_in_preview(user, dialog, 0, 0, "Name")
        assert dialog.review.roles == ["name", "ignore", "x", "y"]

    opened("tsp", TOWNS, fill_in)
    user.settle()
    problem = user.tab.canvas.frame.problem
    assert problem.is_globe and problem.names == list("1234")

    def again(dialog):
        assert dialog.choices["coordinates"].currentData() == "lon-lat"
        pick_in_preview(user, dialog, 0, 1, "Name")

    user.will_answer(PreviewDialog, again)
    user.click(user.tab.canvas.preview)
    user.until(lambda: user.tab.canvas.frame.problem.names[0] == "Alby")


def test_a_table_that_is_refused_can_be_mended_in_the_preview(user, opened):
    def fill_in(dialog):
        assert not dialog.go.isEnabled() and "no two columns of coordinates" in dialog.summary.text()
        pick_in_preview(user, dialog, 0, 1, "Latitude")
        assert "must be the longitude" in dialog.summary.text()
        pick_in_preview(user, dialog, 0, 2, "Longitude")

    source = opened("tsp", "n,north,east\n7,59,10\n3,60,5\n4,63,11\n", fill_in).source
    assert source.arrays["points"][0].tolist() == [10, 59, 0]


def test_a_plain_table_of_places_opens_without_a_question(user, opened):
    opened("tsp", "name,lat,lon\nA,1,2\nB,3,4\nC,5,1\n", None)
    user.settle()
    assert not user.tab.notes.isVisible()


def test_a_ticker_can_be_chosen(user, opened):
    def fill_in(dialog):
        assert dialog.review.roles == ["date", "close", "ignore"]
        choose(user, dialog, "ticker", "BBB")
        assert dialog.review.roles == ["date", "ignore", "close"]

    days = (f"{2000 + n // 300}-{1 + n // 25 % 12:02}-{1 + n % 25:02},{50 + n % 9},{90 + n % 7}\n" for n in range(900))
    assert opened("trading", "Date,AAA,BBB\n" + "".join(days), fill_in).source.arrays["market"][0, 1] == 90


def test_too_few_prices_are_refused_in_the_preview(user, tmp_path):
    seen = []
    days = (f"{2000 + n // 300}-{1 + n // 25 % 12:02}-{1 + n % 25:02},{50 + n % 9}\n" for n in range(400))
    (tmp_path / "short.csv").write_text("Date,Close\n" + "".join(days))

    def fill_in(dialog):
        seen.append((dialog.go.isEnabled(), dialog.summary.text()))
        dialog.reject()

    user.paused_on("trading")
    user.will_answer(PreviewDialog, fill_in)
    user.drop(tmp_path / "short.csv")
    user.until(lambda: seen)
    assert not seen[0][0] and seen[0][1].endswith("Lower Evaluation days to 99 or fewer.")


def test_notes_can_be_read_again(user, opened):
    opened("tsp", TOWNS, lambda dialog: None)
    user.until(user.tab.notes.isVisible)
    user.tab.banner.hide()
    user.click(user.tab.notes)
    user.until(lambda: user.window.findChild(NotesDialog))
    dialog = user.window.findChild(NotesDialog)
    assert user.tab.notes.text() == "Notes (3)" and dialog.page.toPlainText().startswith("Line 1 was skipped")
    dialog.close()


def test_two_thousand_columns_need_no_widget_each_and_take_roles_from_the_keys(user, opened):
    def fill_in(dialog):
        assert dialog.grid.cells.columnCount() == 2000 and len(dialog.findChildren(object)) < 300
        dialog.grid.setCurrentIndex(dialog.grid.cells.index(0, 2))
        user.qtbot.keyClick(dialog.grid, Qt.Key.Key_Space)
        user.pick_from_menu(QApplication.activePopupWidget(), "Ignore, from here")
        user.until(lambda: not dialog.is_busy)

    rows = [[f"c{n}" for n in range(2000)], *([str((row * n + row) % 11 / 2) for n in range(2000)] for row in range(9))]
    settings = opened("train", "\n".join(map(",".join, rows)), fill_in).settings
    assert (settings.column, settings.inputs) == ("c1999", "c0,c1")


def test_a_table_is_read_off_the_gui_thread(user, opened, monkeypatch):
    def read_sheet(*arguments, read=purpose.read_sheet):
        threads.append(threading.current_thread())
        return read(*arguments)

    threads = []
    monkeypatch.setattr(purpose, "read_sheet", read_sheet)
    opened("train", "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS), lambda dialog: None)
    assert threads and threading.main_thread() not in threads


def test_a_table_to_predict_for_can_be_told_its_decimal_mark(user, opened, tmp_path):
    opened("formula", "x,y\n" + "".join(f"{n / 2},{n}\n" for n in range(12)), lambda dialog: None)
    user.until(lambda: user.tab.steps > 2)
    (tmp_path / "new.csv").write_text("id;x\n1;1,500\n")
    user.will_choose_file(tmp_path / "new.csv")
    predict_for_table(user.tab.canvas)
    user.until(lambda: user.window.findChild(PredictionsDialog))
    dialog = user.window.findChild(PredictionsDialog)
    user.until(lambda: "Say which, under Numbers" in dialog.status.text())
    user.choose(dialog.choices["decimal"], "comma")
    user.until(dialog.grid.model)
    assert float(dialog.grid.model().index(0, 1).data()) == pytest.approx(3)
    dialog.close()


def test_a_table_to_predict_for_can_be_told_its_sheet_and_header(user, opened, tmp_path):
    def answers():
        model = dialog.grid.model()
        return [round(float(model.index(row, 1).data())) for row in range(model.rowCount())] if model else None

    opened("formula", "x,y\n" + "".join(f"{n / 2},{n}\n" for n in range(12)), lambda dialog: None)
    user.until(lambda: user.tab.steps > 2)
    with xlsxwriter.Workbook(tmp_path / "new.xlsx") as book:
        for name, rows in (("Big", [list("pqr"), *ROWS]), ("Mine", [["x"], [1], [2], ["X"], [3], [4]])):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)
    user.will_choose_file(tmp_path / "new.xlsx")
    predict_for_table(user.tab.canvas)
    user.until(lambda: user.window.findChild(PredictionsDialog))
    dialog = user.window.findChild(PredictionsDialog)
    user.until(lambda: "no such column" in dialog.status.text())
    user.choose(dialog.sheet, "Mine")
    user.until(lambda: dialog.header_row.count() == 8)
    user.choose(dialog.header_row, "4")
    user.until(lambda: answers() == [6, 8])
    dialog.editors["x"].setText("5")
    user.until(lambda: dialog.answer.text() == "y: 10")
    user.choose(dialog.sheet, "Big")
    user.until(lambda: "no such column" in dialog.status.text())
    assert answers() is None and not dialog.save.isEnabled()

    (tmp_path / "new.csv").write_text("x\n2\n1\n")
    user.will_choose_file(tmp_path / "new.csv")
    user.click(dialog.choose)
    user.until(lambda: answers() == [4, 2])
    assert not dialog.sheet.isVisible() and dialog.header_row.currentText() == "Automatic"
    dialog.close()


def test_a_study_says_how_its_table_was_read(user, tmp_path):
    (tmp_path / "towns.csv").write_text(TOWNS)
    (tmp_path / "plan.toml").write_text('engine = "tsp"\ninput = "towns.csv"\nseeds = 1\nsteps = 1\n')
    user.drop(tmp_path / "plan.toml")
    user.until(lambda: "may be degrees" in user.window.compare.banner.text.text())


def test_settings_for_classes_are_not_offered_for_a_regression(user, opened):
    user.paused_on("train")
    weights = user.tab.sidebar.form.editors["class_weights"]
    assert weights.isVisible()
    opened("train", "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS), lambda dialog: None)
    user.until(lambda: not weights.isVisible())


def test_a_preview_that_is_closed_while_it_reads_hears_no_more(user, tmp_path, monkeypatch):
    def slowly(*arguments):
        has_begun.set()
        may_end.wait(30)
        return reviewed(*arguments)

    def fill_in(dialog):
        monkeypatch.setattr("lab.views.tabs.tables.dialog.reviewed", slowly)
        user.choose(dialog.choices["decimal"], "comma")
        has_begun.wait(30)
        before = dialog.reading
        dialog.reject()
        may_end.set()
        dialog._jobs.finish()
        QApplication.processEvents()
        was_answered.append(dialog.reading is not before)

    was_answered, has_begun, may_end = [], threading.Event(), threading.Event()
    user.paused_on("train")
    (path := tmp_path / "table.csv").write_text("a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS))
    user.will_answer(PreviewDialog, fill_in)
    user.drop(path)
    user.until(lambda: was_answered)
    assert was_answered == [False]


@pytest.mark.parametrize("by_key", [False, True])
def test_the_reading_of_a_table_can_be_cancelled(user, tmp_path, monkeypatch, by_key):
    def read_sheet(*arguments, read=purpose.read_sheet):
        slow_disk.wait(60)
        return read(*arguments)

    slow_disk, previews, tab = threading.Event(), [], user.paused_on("train")
    monkeypatch.setattr(purpose, "read_sheet", read_sheet)
    monkeypatch.setattr("lab.views.tabs.tables.opener.accepted", previews.append)
    (path := tmp_path / "table.csv").write_text("a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS))
    user.drop(path)
    waiting = next(each for each in tab.findChildren(Waiting) if each.text.text() == "Reading table.csv…")
    user.press(Qt.Key.Key_Escape) if by_key else user.click(waiting.cancel_button)
    assert not waiting.isVisible()
    slow_disk.set()
    tab.findChild(Opener).jobs.finish()
    user.settle()
    assert not previews and tab.control.setup.source is None
