"""Places and prices as maps, receivers and brokers give them."""

import json
import zipfile
from datetime import date, timedelta

import numpy as np
import pytest

from lab.core.errors import LabError
from lab.engines.tsp.maps import read_map
from lab.formats.options import ReadOptions
from lab.formats.prices import read_market
from lab.formats.problems import Metric

TOWNS = [("Alby", 59.91, 10.75), ("Borgå", 60.39, 5.32), ("Cove", 63.43, -10.4)]
POINTS = [[longitude, latitude, 0] for _, latitude, longitude in TOWNS]
DAYS = [date(2021, 1, 4) + timedelta(n) for n in range(20)]


def each(form, between="\n"):
    return between.join(form.format(name=name, lat=lat, lon=lon) for name, lat, lon in TOWNS)


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


FEATURES = [feature("Point", [lon, lat, 7], id=3, Name=name) for name, lat, lon in TOWNS]
GEOJSON = json.dumps({"type": "FeatureCollection", "features": FEATURES})
GPX = '<?xml version="1.0"?>\n<gpx version="1.1"><metadata><name>Trip</name></metadata>{}</gpx>'
WAYPOINTS = each('<wpt lat="{lat}" lon="{lon}"><name>{name}</name><link><text>x</text></link></wpt>')
KML = '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>Trip</name><Folder>{}</Folder></Document></kml>'
PLACEMARKS = each(
    "<Placemark><Point><coordinates>\n {lon}, {lat},0\n</coordinates></Point>"
    "<name><![CDATA[{name}]]></name></Placemark>"
)


@pytest.fixture
def opened(tmp_path):
    def open_text(text, name="places.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_map(tmp_path / name, ReadOptions.checked(options))

    return open_text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gpx", GPX.format(WAYPOINTS)),
        ("a.GPX", GPX.format(f"<rte><name>Day 1</name>{WAYPOINTS.replace('wpt', 'rtept')}</rte>")),
        ("a.gpx", GPX.format(f"<trk><trkseg>{WAYPOINTS.replace('wpt', 'trkpt')}</trkseg></trk>")),
        ("a.kml", KML.format(PLACEMARKS)),
        ("a.geojson", GEOJSON),
        ("a.json", "\n".join(map(json.dumps, FEATURES))),
        ("a.csv", "WKT,name\n" + each('"POINT ({lon} {lat})",{name}')),
        ("a.csv", "name;geom\n" + each("{name};Point Z({lon} {lat} 3)")),
        ("a.csv", "name,lon/lat\n" + each('{name},"{lon},{lat}"')),
        ("a.csv", "name,latitude,longitude\n,-,-\n" + each("{name},{lat},{lon}")),
        ("a.csv", "name,x (deg),y (deg)\n" + each("{name},{lon},{lat}")),
        ("a.csv", "Stop no,Customer,Latitude,Longitude\n" + each("{lat}1,{name},{lat},{lon}")),
        ("a.csv", "name,lat,lon\n" + each("{name},{lat},{lon}").replace("-10.4", "(10.4)")),
        ("a.dat", "# name lat lon\n" + each("{name} {lat} {lon}")),
        ("a.csv", "name,address,lat,lon\n" + each('{name},"24 High Street\nLondon N0 4AB\nUK",{lat},{lon}', "\r\n")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_places(opened, name, text, encoding):
    problem = opened(text, name, encoding)
    assert (problem.metric, problem.points.tolist()) == (Metric.SPHERE, POINTS)
    assert problem.names == [name for name, _, _ in TOWNS]


def test_a_terminals_colour_codes_are_no_part_of_a_name(opened):
    assert opened("name,lat,lon\n" + each("\x1b[32m{name}\x1b[0m,{lat},{lon}")).names == ["Alby", "Borgå", "Cove"]


def test_a_kmz_file_is_read_as_its_kml(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", KML.format(PLACEMARKS))
    assert read_map(path).points.tolist() == POINTS


def test_what_is_no_point_is_left_out_with_a_note(opened):
    line = json.dumps([*FEATURES, feature("LineString", [[0, 0], [1, 1]])])
    link = "<NetworkLink><Link><href>other.kml</href></Link></NetworkLink>"
    for name, text, note in (
        ("a.geojson", line, "lines (1)"),
        ("a.kml", KML.format(PLACEMARKS + link), "links to other files (1)"),
        ("a.gpx", GPX.format(WAYPOINTS + '<trk><trkpt lat="1" lon="2"/></trk>'), "points of tracks (1)"),
    ):
        problem = opened(text, name)
        assert problem.points.tolist() == POINTS and note in problem.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "aa">]><gpx><wpt lat="1" lon="2">&a;</wpt></gpx>', "declares the entity"),
        ("a.kml", '<!DOCTYPE kml [<!ENTITY a SYSTEM "other.txt">]><kml>&a;</kml>', "declares the entity"),
        ("a.kml", "<kml>" + "<Folder>" * 200, "nested too deeply"),
        ("a.geojson", "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a.gpx", GPX.format(WAYPOINTS)[:-9], "line 4 is not sound XML"),
        ("a.gpx", GPX.format(WAYPOINTS.replace(' lat="60.39"', "")), "line 3 has nothing where"),
        ("a.gpx", "<html></html>", "neither GPX nor KML"),
        ("a.geojson", GEOJSON.replace("59.91", "159.91"), "point 1 .* off the globe"),
        ("a.geojson", GEOJSON[:-1], "not sound JSON"),
        ("a.geojson", json.dumps(feature("Polygon", [])), r"no points, only polygons \(1\)"),
        ("a.kmz", "PK broken", "damaged"),
    ],
)
def test_a_bad_file_of_places_is_told_its_fault(opened, name, text, cause):
    with pytest.raises(LabError, match=cause):
        opened(text, name)


def test_an_assumed_order_of_coordinates_is_noted_and_can_be_changed(opened):
    pairs, columns = "name,coordinates\n" + each('{name},"{lon},{lat}"'), "X,Y\n" + each("{lon},{lat}")
    assert "latitude and then longitude. Use --coordinates lon-lat" in opened(pairs).notes[0]
    assert opened(columns).metric == Metric.PLANE and "may be degrees" in opened(columns).notes[0]
    with pytest.raises(LabError, match=r"degrees or distances.*--coordinates"):
        opened(each("{lon},{lat}"))
    for text in (pairs, columns, each("{lon},{lat}")):
        problem = opened(text, coordinates="lon,lat", header_row=int(text[0].isalpha()))
        assert (problem.metric, problem.points.tolist(), problem.notes) == (Metric.SPHERE, POINTS, ())
    assert opened(columns, coordinates="flat").notes == ()
    assert opened(each("{lat},{lon}"), coordinates="lat-lon").points.tolist() == POINTS


def test_roles_settle_which_columns_are_used(opened):
    text = "code,town,north,east\n" + each("{name}!,{name},{lat},{lon}")
    problem = opened(text, roles="latitude=north, longitude=4, name=CODE")
    assert (problem.points.tolist(), problem.names[0]) == (POINTS, "Alby!")
    assert "no use of 'town'" in problem.notes[0]
    with pytest.raises(LabError, match="one column must be the longitude"):
        opened(text, roles={"latitude": "north"})
    with pytest.raises(LabError, match="Did you mean latitude"):
        opened(text, roles="lattitude=north")
    assert opened("from,to,km,price\nA,B,3,9", roles="fare=price").costs[0, 1] == 9


def test_a_matrix_may_have_more_labels_totals_and_remarks(opened):
    problem = opened(
        "Miles,,A,B,C,Total\nA,1 Main St,0,,,0\nB,2 Main St,7.2,0,,7.2\nC,3 Main St,3.8,7,0,10.8\nBy road\n"
    )
    assert problem.names == list("ABC") and problem.costs[0].tolist() == [0, 7.2, 3.8]
    assert problem.details[1] == ["1 Main St", "0"] and "Line 5 was skipped" in problem.notes[0]
    assert opened("C,B,A,\n3.8,7.2,0,A\n7,0,7.2,B\n0,7,3.8,C").costs[0].tolist() == [0, 7.2, 3.8]


@pytest.fixture
def market(tmp_path):
    def read(header, row, **options):
        rows = [row.format(day=day, a=50 + n, b=90 + n) for n, day in enumerate(DAYS)]
        (tmp_path / "p.csv").write_text("\n".join([header, *rows]))
        return read_market(tmp_path / "p.csv", options=ReadOptions.checked(options))

    return read


def closes(first):
    return [[18631 + n, first + n] for n in range(20)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Price,Close,Close,Volume,Volume\nTicker,AAA,BBB,AAA,BBB\nDate,,,,", "{day},{a},{b},1,2"),
        ("Ticker,AAA,AAA,BBB,BBB\nPrice,Open,Close,Open,Close\nDate,,,,", "{day},1,{a},2,{b}"),
        (",AAA,,BBB,\nDate,Open,Close,Open,Close", "{day},1,{a},2,{b}"),
        ("Date,AAA.Close,AAA.Adjusted,BBB.Close,BBB.Adjusted", "{day},1,{a},2,{b}"),
        ("Date,Open_AAA,Close_AAA,Close_BBB", "{day},1,{a},{b}"),
        ("Date,AAA,BBB", "{day},{a},{b}"),
        ("date,symbol,close", "{day},AAA,{a}\n{day},BBB,{b}"),
    ],
)
def test_a_ticker_is_named_and_can_be_chosen(market, header, row):
    first = market(header, row)
    assert first.rows[:, :2].tolist() == closes(50) and any("'AAA', and not of 'BBB'" in each for each in first.notes)
    assert market(header, row, ticker="bbb").rows[:, :2].tolist() == closes(90)
    with pytest.raises(LabError, match=r"no ticker 'C'\. Its tickers are 'AAA' and 'BBB'"):
        market(header, row, ticker="C")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Ticker,AAA,AAA\nPrice,Open,Close\nDate,,", "{day},1,{a}"),
        ('"AAA.Open" "AAA.Close"', '"{day}" 1 {a}'),
        ('"date","close","volume"\n"16:00","7","1,000"', '"{day:%Y/%m/%d}","{a}","1000.0000"'),
        ("timestamp,1. open,4. close", "{day} 00:00:00+09:00,1,{a}"),
        ("Date,Prev Close,Close Price,Close time", "{day:%d-%b-%Y},1,{a},3"),
        ('"Date","Price","Open","Vol.","Change %"', '"{day:%m/%d/%Y}","{a}.00","1.5","2.1M","0.5%"'),
    ],
)
def test_the_close_is_found_under_any_ordinary_heading(market, header, row):
    assert market(header, row).rows[:, :2].tolist() == closes(50)


def test_prices_that_are_left_out_are_noted(market):
    found = market("Date,Open,Close\n2021-01-03,1,null\n16:00,1,3\n2021-01-04,1,50", "{day},{b},{a}")
    assert found.rows[:, :2].tolist() == closes(50) and np.isnan(found.rows[:, 2]).all()
    said = " ".join(found.notes)
    assert all(words in said for words in ("no use is made of 'Open'", "Line 2 was", "Line 3 was", "counted once"))
    assert market("Date,Open,Close", "{day},{b},{a}", roles="close=Open").rows[:, :2].tolist() == closes(90)
