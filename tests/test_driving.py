"""Routes with fixed ends and road times, and the files to drive them with."""

import csv
import itertools
import re
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import cli_json

import lab
from lab.core.errors import LabError

pytestmark = pytest.mark.filterwarnings("ignore::lab.LabWarning")
NAMES = ["Depot", "Café <b>&</b>", "Mill", "Quay", "Abbey", "Zoo", "Farm"]
PLACES = np.random.default_rng(4).uniform((51.4, -0.3), (51.6, 0.1), (7, 2)).round(5)
PLACES[2, 1] = 0.00002
MINUTES = np.random.default_rng(5).integers(3, 60, (7, 7)) * (1 - np.eye(7, dtype=int))
GPX = "{http://www.topografix.com/GPX/1/1}"


def written(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def stops(tmp_path):
    rows = ([name, *place, f"{number} High St"] for number, (name, place) in enumerate(zip(NAMES, PLACES, strict=True)))
    return written(tmp_path / "stops.csv", [["name", "lat", "lon", "street"], *rows])


def times(tmp_path, names=NAMES):
    """In another order and letter case."""
    order = list(range(len(names)))[::-1]
    header = [names[city].upper() for city in order]
    return written(tmp_path / "times.csv", [["", *header], *([names[city], *MINUTES[city, order]] for city in order)])


def shortest(costs, home, end):
    orders = (each for each in itertools.permutations(range(len(costs))) if each[-1] == end and home in (None, each[0]))
    return min(costs[each[:-1], each[1:]].sum() for each in orders)


@pytest.mark.parametrize("solver", ["auto", "eax", "lk", "oropt", "mmas", "ants", "splice", "ox", "random"])
@pytest.mark.parametrize("kind", ["even", "one way", "gaps"])
@pytest.mark.parametrize("home", [3, None])
def test_a_route_keeps_its_end_and_is_the_shortest_that_does(solver, kind, home):
    costs = (MINUTES + MINUTES.T * (kind != "one way")).astype(float)
    if kind == "gaps":
        costs[[0, 1, 2, 5], [1, 0, 5, 2]] = np.inf
    ends = {"end": 2} | ({} if home is None else {"home": home + 1})
    result = lab.start("tsp", costs, solver=solver, **ends).step(12).result()
    tour = np.array(result["tour"]) - 1
    assert (tour[-1], result["route"]) == (1, "open") and home in (None, tour[0])
    assert result["length"] == costs[tour[:-1], tour[1:]].sum()
    assert result["length"] <= shortest(costs, home, 1) * (1 if solver in ("auto", "eax", "mmas", "splice") else 1.6)


def test_the_end_holds_on_a_large_map_and_through_edits():
    run = lab.start("tsp", cities=1500, home=5, end=9).step(4)
    free = lab.start("tsp", cities=1500, route="open").step(4).result()["length"]
    assert run.result()["length"] < 1.05 * free
    tour = (
        run.act("add_city", x=-50, y=-50)
        .act("move_city", city=9, x=3, y=3)
        .act("delete_city", city=1)
        .step()
        .result()["tour"]
    )
    assert (tour[0], tour[-1], len(tour)) == (4, 8, 1500)
    with pytest.raises(LabError, match="end city"):
        run.act("delete_city", city=8)
    assert lab.start("tsp", "europe", home="Paris", end="paris").result()["route"] == "closed"
    assert lab.start("tsp", cities=2, home=2, end=1).step(2).result()["tour"] == [2, 1]


def test_road_times_are_joined_by_name_and_the_places_still_export(stops, tmp_path):
    flags = "--home", "depot", "--end", "zoo", "--fares", times(tmp_path), "--save", tmp_path / "run.lab"
    result = cli_json("run", "tsp", stops, *flags, "--gpx-out", tmp_path / "a.gpx", "--csv-out", tmp_path / "a.csv")
    assert result["length"] == result["stops"][-1]["total"] == shortest(MINUTES, 0, 5)
    assert result["measured"] == "by the table of fares" and result["stops"][-1]["name"] == "Zoo"
    assert "latitude,next,leg,total" in (tmp_path / "a.csv").read_text("utf-8")
    assert f'lat="{PLACES[0, 0]}"' in (tmp_path / "a.gpx").read_text("utf-8")
    assert lab.load(tmp_path / "run.lab").act("delete_city", city=2).step().result()["stops"][-1]["name"] == "Zoo"
    assert lab.start("tsp", stops).result()["measured"] == "km in straight lines"


def test_fares_that_do_not_fit_the_places_are_refused_by_name(stops, tmp_path):
    with pytest.raises(LabError, match=r"times.csv.* no fares for 'Farm'. It has 'Fram'"):
        lab.start("tsp", stops, fares=times(tmp_path, [*NAMES[:-1], "Fram"]))
    with pytest.raises(LabError, match="no fares"):
        lab.start("tsp", stops, fares=stops)
    with pytest.raises(LabError, match="give the places too"):
        lab.start("tsp", fares=times(tmp_path))


@pytest.mark.parametrize("kind", ["gpx", "kml"])
@pytest.mark.parametrize("ends", [{"home": "Mill"}, {"home": "Quay", "end": "Depot"}, {"route": "open"}])
def test_an_export_reopens_as_the_same_route(stops, tmp_path, kind, ends):
    run = lab.start("tsp", stops, **ends).until()
    run.write(f"{kind}-out", path := tmp_path / f"route.{kind}")
    again = lab.start("tsp", path)
    assert again.result()["stops"] == run.result()["stops"] == again.until().result()["stops"]
    assert lab.start("tsp", path, route="closed").result()["route"] == "closed"


def test_gpx_keeps_to_the_order_and_the_numbers_of_its_schema(tmp_path):
    places = {"name": ["a\x01", "b", "c"], "latitude": [1e-7, 5, -9], "longitude": [180, 200, -170]}
    lab.start("tsp", places).write("gpx-out", tmp_path / "a.gpx")
    root = ElementTree.parse(tmp_path / "a.gpx").getroot()
    assert (root.tag, root.get("version")) == (f"{GPX}gpx", "1.1") and root.get("creator")
    assert [each.tag.removeprefix(GPX) for each in root] == ["wpt"] * 3 + ["rte"]
    assert [each.tag.removeprefix(GPX) for each in root[3]] == ["name", "desc"] + ["rtept"] * 4
    for point in (*root[:3], *root[3][2:]):
        assert re.fullmatch(r"-?\d+\.\d+", point.get("lat")) and -180 <= float(point.get("lon")) < 180
        assert [each.tag.removeprefix(GPX) for each in point] == ["name", "cmt"]


def test_the_links_cover_every_leg_and_the_sheet_keeps_text_as_text(stops, tmp_path):
    run = lab.start("tsp", stops, home="Depot").until()
    run.write("links-out", tmp_path / "links.txt")
    run.write("sheet-out", tmp_path / "round.html")
    driven = []
    for address in re.findall(r"https:\S+", (tmp_path / "links.txt").read_text("utf-8")):
        query = {name: value for name, (value,) in parse_qs(urlsplit(address).query).items()}
        between = query["waypoints"].split("|")
        assert len(between) <= 3 and driven[-1:] in ([], [query["origin"]])
        driven[-1:] = [query["origin"], *between, query["destination"]]
    tour = np.array(run.result()["tour"]) - 1
    assert [list(map(float, pair.split(","))) for pair in driven] == PLACES[[*tour, 0]].tolist()
    page = (tmp_path / "round.html").read_text("utf-8")
    assert "Café &lt;b&gt;&amp;" in page and "<b>" not in page and "src=" not in page
    assert "street: 3 High St" in page and "km in straight lines" in page and page.count("maps.apple.com") == 7


def test_a_flat_map_has_a_sheet_but_no_gpx(tmp_path):
    run = lab.start("tsp", cities=5)
    run.write("sheet-out", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text("utf-8").count("<circle") == 5
    with pytest.raises(LabError, match="latitudes"):
        run.write("gpx-out", tmp_path / "a.gpx")


@pytest.mark.parametrize("shape", ["matrix", "bare", "list"])
@pytest.mark.parametrize("clock", ["{}:{:02}:00", "{}:{:02}"])
def test_road_times_on_the_clock_count_in_minutes(stops, tmp_path, shape, clock):
    cells = [[clock.format(*divmod(each, 60)) for each in row] for row in (3 * MINUTES).tolist()]
    legs = [[NAMES[here], NAMES[there], cells[here][there]] for here, there in itertools.permutations(range(7), 2)]
    matrix = [["", *NAMES], *([name, *row] for name, row in zip(NAMES, cells, strict=True))]
    rows = {"matrix": matrix, "bare": cells, "list": [["from", "to", "time"], *legs]}[shape]
    result = lab.start("tsp", stops, fares=written(tmp_path / "t.csv", rows), home=1, end=7).step(12).result()
    assert result["length"] == shortest(3 * MINUTES, 0, 6) and "count in minutes" in " ".join(result["notes"])


def test_a_number_among_times_on_the_clock_is_refused(tmp_path):
    rows = [["from", "to", "time"], ["A", "B", "1:05"], ["B", "C", "45"], ["A", "C", "0:20"]]
    with pytest.raises(LabError, match="line 3 should hold a time such as '1:05', not '45'"):
        lab.start("tsp", written(tmp_path / "t.csv", rows))


def test_notes_on_the_fares_name_their_file_and_no_option_of_the_places(stops, tmp_path):
    rows = [["from", "to", "km", "toll"], *([*pair, 5, 1] for pair in itertools.combinations(NAMES, 2))]
    notes = lab.start("tsp", stops, fares=written(tmp_path / "t.csv", rows)).result()["notes"]
    assert "t.csv: The route makes no use of 'toll'." in notes


def test_a_route_that_is_exported_unsolved_says_so(stops, tmp_path, recwarn):
    run = lab.start("tsp", stops)
    with pytest.warns(lab.LabWarning, match="has not finished"):
        run.write("gpx-out", tmp_path / "first.gpx")
    run.until().write("gpx-out", tmp_path / "solved.gpx")
    lab.start("tsp", tmp_path / "solved.gpx").write("kml-out", tmp_path / "given.kml")
    assert not [each for each in recwarn if "has not finished" in str(each.message)]


@pytest.mark.parametrize(
    ("names", "typed"),
    [
        (["Łódź", "Tromsø", "Đakovo", "Diyarbakır", "Ærø"], ["lodz", "TROMSO", "Dakovo", "Diyarbakir", "Aero"]),  # noqa: RUF001
        (["Bø", "Bo", "Ås", "As", "Mo"], ["BØ", "bo", "ås", "as", "mo"]),
    ],
)
def test_accents_count_only_where_they_tell_names_apart(tmp_path, names, typed):
    rows = [[name, *place] for name, place in zip(names, PLACES, strict=False)]
    places = written(tmp_path / "places.csv", [["name", "lat", "lon"], *rows])
    for city, home in enumerate(typed):
        result = lab.start("tsp", places, home=home, fares=times(tmp_path, typed)).until().result()
        tour = np.array(result["tour"]) - 1
        assert tour[0] == city and result["length"] == MINUTES[tour, np.roll(tour, -1)].sum()
