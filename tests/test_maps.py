"""Reading TSPLIB files, and tables of places and fares."""

import numpy as np
import pytest
import xlsxwriter
from helpers import SQUARE_MAP
from hypothesis import given
from hypothesis import strategies as st
from routes import SIX

from lab.core.errors import LabError
from lab.engines.tsp.maps import read_map
from lab.formats.places import find_places
from lab.formats.problems import Metric, Problem
from lab.formats.sheets import Row, Sheet
from lab.formats.tsplib import parse_tsplib, read_tour, read_tsplib, write_tour

TOWNS = "name,latitude,longitude\nZürich,47.375,8.541\nLima,-12.05,-77.04\nSan José,9.93,-84.08\n"
FARES = ",A,X,Y\nA,0,1.5,2\nX,3,0,4\nY,-,6,0\n"


@pytest.mark.parametrize(
    "text",
    [
        SQUARE_MAP,
        SQUARE_MAP.lower(),
        SQUARE_MAP.replace(": ", " : ").replace("\n", " \r\n\r\n").replace("EOF", ""),
        SQUARE_MAP.replace("100.4", "1.004e+02").replace(" ", "\t"),
        SQUARE_MAP.replace("100.4", "100,4"),
        SQUARE_MAP.replace(" ", ","),
        SQUARE_MAP.replace(" ", ";").replace(".", ","),
        "Five towns near Zürich\n" + SQUARE_MAP,
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_maps_are_read_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "map.tsp").write_bytes(text.encode(encoding))
    assert read_tsplib(tmp_path / "map.tsp").points[:, :2].tolist() == [
        [0, 0],
        [100.4, 100],
        [0, 100],
        [50, 0],
        [100.4, 0],
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("EUC_2D", "SPECIAL", "line 4, EDGE_WEIGHT_TYPE is 'SPECIAL'"),
        ("TYPE: TSP", "TYPE: CVRP", "line 2, TYPE is 'CVRP'"),
        ("4 50 0\n", "", "DIMENSION is '5', but 4"),
        ("4 50 0", "4 50", "line 9"),
        ("4 50 0", "4 nan 0", "line 9"),
        ("4 50 0", "4 1e300 0", "line 9"),
        ("4 50 0", "4 1,500 0", "thousands or decimals"),
        ("4 50 0", "3 50 0", "city 3 a second time"),
        ("EOF", "FIXED_EDGES_SECTION\n1 6\n-1", "line 12 names city '6'"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2 3\n-1", "line 13 has an edge without two"),
        (SQUARE_MAP, "hello", "not a TSPLIB map"),
    ],
)
def test_a_bad_map_is_told_its_fault(old, new, cause):
    with pytest.raises(LabError, match=cause):
        parse_tsplib(SQUARE_MAP.replace(old, new))


def explicit(layout, weights):
    return f"DIMENSION: 6\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n" + "\n".join(
        weights
    )


@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("part", ["UPPER", "LOWER", "UPPER_DIAG", "LOWER_DIAG"])
def test_every_matrix_layout(part, order):
    cells = [(outer, inner) if order == "ROW" else (inner, outer) for outer in range(6) for inner in range(6)]
    listed = [
        (row, column)
        for row, column in cells
        if ("DIAG" in part if row == column else (row < column) == ("UPPER" in part))
    ]
    assert (parse_tsplib(explicit(f"{part}_{order}", [f"{SIX[cell]:g}" for cell in listed])).costs == SIX).all()


@pytest.mark.parametrize(
    ("weight", "cause"),
    [("x", "line 9 should"), ("-1", "line 9 has a weight"), ("nan", "line 9"), ("1 1", "37 end on line 40")],
)
def test_a_bad_matrix_names_its_line(weight, cause):
    with pytest.raises(LabError, match=cause):
        parse_tsplib(explicit("FULL_MATRIX", ["1"] * 4 + [weight] + ["1"] * 31))


def test_a_tiny_file_that_claims_a_huge_matrix_is_refused():
    with pytest.raises(LabError, match=r"limit .* is 5,000"):
        parse_tsplib(explicit("FULL_MATRIX", ["1"]).replace(": 6", ": 999999999"))


@pytest.mark.parametrize(
    "roads", ["EDGE_LIST\nEDGE_DATA_SECTION\n1 2\n1 3\n4 5\n-1", "ADJ_LIST\nEDGE_DATA_SECTION\n1 2 3 -1\n4 5 -1\n-1"]
)
def test_lists_of_roads(roads):
    assert parse_tsplib(SQUARE_MAP.replace("EOF", f"EDGE_DATA_FORMAT: {roads}")).roads.tolist() == [
        [0, 1],
        [0, 2],
        [3, 4],
    ]


def test_a_tour_file_uses_the_maps_own_numbers(tmp_path):
    problem, path = parse_tsplib(SQUARE_MAP.replace("\n1 0 0", "\n9 0 0")), tmp_path / "best.tour"
    write_tour(path, problem, np.array([4, 0, 1, 2, 3]), "")
    assert "5\n9\n2\n" in path.read_text() and read_tour(path, problem).tolist() == [4, 0, 1, 2, 3]
    for old, new, cause in (
        ("9\n", "5\n", "line 7 visits a city for the second"),
        ("9\n", "", "after 4 of the 5"),
        (": 5", ": 6", "has 5"),
    ):
        (bad := tmp_path / "bad.tour").write_text(path.read_text().replace(old, new))
        with pytest.raises(LabError, match=cause):
            read_tour(bad, problem)


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_map(tmp_path / "table.csv")

    return open_text


@pytest.mark.parametrize(
    "text",
    [
        TOWNS,
        'Town,GPS\nZürich,"47.375, 8.541"\nLima,"-12.05,-77.04"\nSan José,9.93 -84.08',
        TOWNS + "Total,45.255,-152.579",
        TOWNS.replace(",", ";").replace(".", ","),
        TOWNS.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "My trip; 2027\n\n" + TOWNS.replace(",", ", ").replace("latitude", "LAT (deg)").replace("longitude", "Lng"),
        TOWNS.replace("\n", ",,\n").replace("-12.05", "12°3'S").replace("-77.04", "77.04 W"),
        "id,country,Long,City,Lat\n1,CH,8.541,Zürich,47.375\n2,PE,-77.04,Lima,-12.05\n3,CR,-84.08,San José,9.93",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_places_are_read_as_people_save_them(opened, text, encoding):
    problem = opened(text, encoding)
    assert (problem.metric, problem.names) == (Metric.SPHERE, ["Zürich", "Lima", "San José"])
    assert problem.points[:, :2].ravel() == pytest.approx([8.541, 47.375, -77.04, -12.05, -84.08, 9.93])


@pytest.mark.parametrize(
    "text", ["Y,X\n2,1200.5\n4,3\n0,7", "1200.5 2\n3 4\n7 0", "1;1.200,5;2\n2;3;4\n3;7;0", 'x,y\n"1,200.5",2\n3,4\n7,0']
)
def test_flat_places_keep_their_fractions(opened, text):
    problem = opened(text)
    assert (problem.metric, problem.points[:, :2].tolist()) == (Metric.PLANE, [[1200.5, 2], [3, 4], [7, 0]])


@pytest.mark.parametrize(
    "text",
    [
        FARES,
        "Fares\n" + FARES.replace("-", "").replace("4", "$4"),
        FARES[1:],
        "from/to,Y,A,X\nA,2,,1.5\nX,4,3,\nY,0,n/a,6",
        FARES.partition("\n")[2],
    ],
)
def test_fares_may_differ_by_direction_and_be_missing(opened, text):
    problem = opened(text)
    assert problem.names == ["A", "X", "Y"] and problem.costs.tolist() == [[0, 1.5, 2], [3, 0, 4], [np.inf, 6, 0]]


@pytest.mark.parametrize("text", [",a,b,c\na,,3,4\nb,,,5\nc,,,", "0,0,0\n3,0,0\n4,5,0"])
def test_one_triangle_of_fares_serves_both_ways_and_is_drawn_to_scale(opened, text):
    problem = opened(text)
    assert problem.costs.tolist() == [[0, 3, 4], [3, 0, 5], [4, 5, 0]]
    sides = np.linalg.norm(problem.points - np.roll(problem.points, -1, axis=0), axis=1)
    assert sides[0] < sides[2] < sides[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOWNS.replace("-12.05", ""), "line 3 should hold a latitude .* not an empty cell"),
        (TOWNS.replace("-12.05", "112"), "line 3 should hold a latitude"),
        (TOWNS.partition("\n")[2], "degrees or distances"),
        ("from lat,from lon,to lat,to lon\n1,2,3,4", "both 'from lon' and 'to lon'"),
        ("x;y\n1,200;3\n4;5", "line 2, the comma in 1,200"),
        ("x;y\n1,5;3\n4.5;5", "line 3, '4.5' does not mark"),
        ("x,y\n1,2\n1e99,3", "line 3 has a coordinate beyond"),
        ("x,y\n", "a header but no rows"),
        ("id,x\n1,200\n2,300", "'x', but not its partner"),
        (FARES.replace("4", "-4"), "line 3 has a fare"),
        (FARES.replace("4", "four"), "line 3 should hold fares"),
        (FARES.replace("Y,-", "Z,-").replace("X", "B"), "line 4 is for 'Z'"),
        ("a,b\nc,d", "Head two columns"),
        ("\n\n", "is empty"),
    ],
)
def test_a_bad_table_is_told_its_fault(opened, text, cause):
    with pytest.raises(LabError, match=cause):
        opened(text)


def test_a_matrix_with_cities_called_x_and_y_is_no_list_of_points(opened):
    problem = opened("W,X,Y,Z\n0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,7,0")
    assert problem.names == list("WXYZ") and problem.costs[3].tolist() == [3, 5, 7, 0]


def test_a_list_of_fares_serves_both_ways_unless_it_gives_some_both_ways(opened):
    both = opened(text := "From,To,Fare\nA,B,3\nb,C,4\n")
    assert both.costs.tolist() == [[0, 3, np.inf], [3, 0, 4], [np.inf, 4, 0]]
    assert opened(text + "B,A,5").costs.tolist() == [[0, 3, np.inf], [5, 0, 4], [np.inf, np.inf, 0]]
    with pytest.raises(LabError, match="line 4 needs"):
        opened(text + "A,B,5")


def test_a_workbook_is_read_like_its_text(opened, tmp_path):
    def saved(stray=None):
        with xlsxwriter.Workbook(path := tmp_path / "towns.xlsx", {"strings_to_numbers": True}) as book:
            book.add_worksheet().write(0, 0, "Notes")
            (sheet := book.add_worksheet()).write(0, 0, "Our trip")
            for row, line in enumerate(TOWNS.splitlines(), 3):
                sheet.write_row(row, 2, line.split(","))
            if stray:
                sheet.write(stray, "x")
        return path

    problem, expected = read_map(saved()), opened(TOWNS)
    assert problem.names == expected.names and (problem.points == expected.points).all()
    with pytest.raises(LabError, match="far outside its table"):
        read_map(saved("XFD1048576"))


@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "x", "y", "lat", "lon", "0", "1", "2,5", "-3", "1e400", "a", "²"]),
            min_size=3,
            max_size=3,
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_table_gives_a_sound_problem_or_a_clear_error(cells):
    try:
        assert Problem.fits(find_places(Sheet.of(Row(*row) for row in enumerate(cells, 1))).arrays())
    except LabError as error:
        assert "\n" not in str(error)
