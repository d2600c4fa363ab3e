"""Cells whose meaning hangs on a heading, a neighbour or a clock."""

import numpy as np
import pytest

from lab.core.errors import LabError
from lab.formats.datasets import read_like, read_table
from lab.formats.options import ReadOptions
from lab.formats.places import read_places


def column(heading, cells, **options):
    text = f"n,{heading}\n" + "".join(f"{number * 1.5},{cell}\n" for number, cell in enumerate(cells))
    return read_table(text, ReadOptions.checked(options))


def values(table):
    return table.usable(1).tolist()


def texts(table):
    return [table.text(1, value) for value in table.values[:, 1]]


@pytest.mark.parametrize(("heading", "cell"), [("m (kg)", "20000 g"), ("T (°C)", "25 °F"), ("price (EUR)", "$5")])
def test_a_cell_in_another_unit_than_its_heading_is_refused_by_its_line(heading, cell):
    with pytest.raises(LabError, match=r"line 4.*as the heading has it"):
        values(column(heading, [1, 2, cell, 4]))


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("m (kg)", "3 kg"), ("T (deg C)", "3 °C"), ("p (EUR)", "€3"), ("a (m^2)", "3 m²"), ("t (Sek.)", "3 s")],
)
def test_the_same_unit_may_be_spelt_in_two_ways(heading, cell):
    assert values(column(heading, [1, 2, cell, 4])) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("heading", "cells", "seconds"),
    [
        ("t (mm:ss)", ["0:00", "0:30", "1:05.5", "2:00"], [0, 30, 65.5, 120]),
        ("time", ["20:50", "29:28", "35:14", "21:00"], [1250, 1768, 2114, 1260]),
        ("worked (hh:mm)", ["8:30", "40:00", "1:00", "2:00"], [30_600, 144_000, 3600, 7200]),
        ("elapsed", ["0:00:00", "2:00:01", "58:00:00", "59:00:00"], [0, 7201, 208_800, 212_400]),
    ],
)
def test_durations_count_in_seconds_also_when_predicting(heading, cells, seconds, tmp_path):
    table = column(heading, cells)
    assert values(table) == seconds and table.columns[1].unit == "s" and "durations" in table.notes[0]
    (tmp_path / "new.csv").write_text(f"n,{heading}\n1,{cells[0]}\n2,{cells[1]}\n")
    assert values(read_like(tmp_path / "new.csv", table, 0)[0]) == seconds[:2]


def test_time_runs_forward_through_a_change_of_the_clocks():
    table = column("time", [f"2024-10-27T{clock}" for clock in ("02:20+02:00", "02:50+02:00", "02:20+01:00", "01:50Z")])
    assert np.diff(values(table)) * 1440 == pytest.approx([30, 30, 30]) and "time zones" in table.notes[0]


def test_daily_rows_stay_on_their_days_through_a_change_of_the_clocks():
    table = column("day", [f"2024-03-{day} 00:00:00-0{hours}:00" for day, hours in ((10, 5), (11, 4), (12, 4))])
    assert texts(table) == ["2024-03-10", "2024-03-11", "2024-03-12"]


def test_a_log_that_passes_midnight_gets_a_note():
    assert "midnight on line 10" in column("at", [f"{hour % 24}:15" for hour in range(16, 30)]).notes[0]
    assert not column("at", ["23:00", "1:00", "22:00", "2:00", "12:00"]).notes


def test_minus_and_na_can_be_classes(tmp_path):
    assert texts(column("test", ["+", "-", "+", "", "-"])) == ["+", "-", "+", "", "-"]
    regions = ["EU", "NA", "APAC", "NA", "EU"]
    assert "NA was read as a gap" in column("region", regions).notes[0]
    table = column("region", regions, types="region=exact")
    (tmp_path / "new.csv").write_text("n,region\n1,NA\n2,EU\n")
    assert texts(table) == regions and texts(read_like(tmp_path / "new.csv", table, 0)[0]) == ["NA", "EU"]


def test_leading_zeros_make_codes_under_a_heading_for_codes_and_get_a_note_under_any():
    cells = ["01234", "02139", "90210", "00501"]
    codes, amounts = column("ZipCode", cells), column("counts", cells)
    assert texts(codes) == cells and values(amounts) == [1234, 2139, 90210, 501]
    assert "as codes" in codes.notes[0] and "as amounts" in amounts.notes[0]


def test_a_meters_overload_is_a_gap():
    table = column("I", [2, 4, "9.9E+37", 8])
    assert texts(table) == ["2", "4", "", "8"] and "overload" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "name,Latitude (°S),Longitude (°W)\nA,33.4,70.6\nB,34.6,58.4\nC,12.0,77.0\n",
        "name,south latitude,west longitude\nA,33.4,70.6\nB,34.6,58.4\nC,12.0,77.0\n",
        "name,Latitude (°S),Longitude (°W)\nA,-33.4,-70.6\nB,-34.6,-58.4\nC,-12.0,-77.0\n",
        "name,lat,NS,lon,EW\nA,33.4,S,70.6,W\nB,34.6,S,58.4,W\nC,12.0,S,77.0,W\n",
    ],
)
def test_south_and_west_may_stand_in_the_heading_or_the_next_column(text, tmp_path):
    (tmp_path / "places.csv").write_text(text, encoding="utf-8")
    places = read_places(tmp_path / "places.csv")
    assert places.points[:, :2].tolist() == [[-70.6, -33.4], [-58.4, -34.6], [-77.0, -12.0]]
    assert len(places.notes) == 2


def test_a_place_at_zero_gets_a_note(tmp_path):
    (tmp_path / "places.csv").write_text("name,lat,lon\nA,51.5,-0.1\nB,0,0\nC,51.6,0\n")
    assert read_places(tmp_path / "places.csv").notes[0].startswith("Line 3 is at 0, 0")
