import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from scipy.io import savemat

from clustering import InputError, Settings, analyse, read

GPX = """<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1"><trk><name>out</name><trkseg>
<trkpt lat="60" lon="10"><time>2026-05-12T07:00:00Z</time></trkpt></trkseg><trkseg>
<trkpt lat="60" lon="10.001"><time>2026-05-12T07:00:05Z</time></trkpt>
<trkpt lat="60.001" lon="10.001"><time>2026-05-12T07:00:15Z</time></trkpt></trkseg></trk></gpx>"""
CORNER = [[10, 60], [10.001, 60], [10.001, 60.001]]
PLT = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track\n0\n"
DEGREES = {
    "t.csv": "id,Latitude,Longitude\n" + "".join(f"a,{lat},{lon}\n" for lon, lat in CORNER),
    "chinese.csv": "编号,经度,纬度\n" + "".join(f"a,{lon},{lat}\n" for lon, lat in CORNER),
    "plain.csv": "id,x,y\n" + "".join(f"a,{lon},{lat}\n" for lon, lat in CORNER),
    "t.gpx": GPX,
    "t.plt": PLT
    + "".join(f"{p[1]},{p[0]},0,1,39744.1,2008-10-23,02:53:0{n}\n" for n, p in enumerate(CORNER)),
    "t.geojson": json.dumps(
        {"type": "Feature", "geometry": {"type": "LineString", "coordinates": CORNER}}
    ),
    "rows.csv": f'trip_id,POLYLINE\n7,"{json.dumps(CORNER)}"\n',
    "wkt.csv": 'id;WKT\n7;"LINESTRING Z (10 60 5, 10.001 60 5, 10.001 60.001 5)"\n',
}


def save_text(directory, name, content):
    (path := directory / name).write_text(content, "utf-8")
    return path


@pytest.mark.parametrize("name", DEGREES)
def test_degrees_become_metres(tmp_path, name):
    tracks = read(save_text(tmp_path, name, DEGREES[name]), Settings(encoding="utf-8"))
    np.testing.assert_allclose(np.diff(tracks.values, axis=0), [(55.8, 0), (0, 111.4)], atol=0.1)
    assert tracks.unit == "m"


def test_a_track_across_the_date_line_is_short(tmp_path):
    tracks = read(save_text(tmp_path, "t.csv", "id,lat,lon\n1,0,179.9995\n1,0,-179.9995\n1,0,0\n"))
    np.testing.assert_allclose(np.diff(tracks.values, axis=0), [(111.3, 0)], atol=0.1)
    assert tracks.repairs == {"rows with no position left out": 1}


def test_downloads_keep_the_degrees_and_a_site_fits_another_file(tmp_path):
    result = analyse(save_text(tmp_path, "t.csv", DEGREES["t.csv"]))
    result.write(tmp_path / "out")
    assert (
        pd.read_csv(tmp_path / "out/points.csv")[["Longitude", "Latitude"]].to_numpy().tolist()
        == CORNER
    )
    (route,) = json.loads((tmp_path / "out/routes.geojson").read_text())["features"]
    ends = np.array(route["geometry"]["coordinates"])[[0, -1]]
    np.testing.assert_allclose(ends, [CORNER[0], CORNER[-1]], atol=1e-6)
    elsewhere = "".join(f"b,{60.01 + index / 5000},10.02\n" for index in range(6))
    later = analyse(save_text(tmp_path, "u.csv", DEGREES["t.csv"] + elsewhere), site=result.site)
    assert later.tracks.origin != result.tracks.origin and later.labels.tolist() == [0, -1]


def test_a_column_that_numbers_the_rows_is_not_the_id(tmp_path):
    rows = "".join(f"{100 + index},v{index % 2},{index},{index}\n" for index in range(6))
    assert read(save_text(tmp_path, "t.csv", "id,vehicle,x,y\n" + rows)).ids == ["v0", "v1"]


def test_mot_boxes_stand_on_their_bottom_centre(tmp_path):
    rows = "1,5,10,20,4,8,1,1,1.0\n2,5,12,20,4,8,1,1,0.5\n3,5,99,99,4,8,0,1,0.1\n"
    tracks = read(save_text(tmp_path, "gt.txt", rows))
    assert (tracks.values.tolist(), tracks.unit) == ([[12, 28], [14, 28]], "px")


def test_sumo_people_are_pedestrians(tmp_path):
    step = '<timestep time="{0}"><vehicle id="v" x="{0}" y="0" type="bus"/>'
    step += '<person id="p" x="0" y="{0}"/></timestep>'
    tracks = read(
        save_text(tmp_path, "fcd.xml", f"<fcd-export>{step.format(1)}{step.format(2)}</fcd-export>")
    )
    assert (tracks.ids, tracks.classes) == (["p", "v"], ["pedestrian", "bus"])


def test_ind_takes_its_classes_and_frame_rate(tmp_path):
    header = "recordingId,trackId,frame,trackLifetime,xCenter,yCenter\n"
    save_text(tmp_path, "07_tracks.csv", header + "7,0,0,0,1,2\n7,0,50,1,3,4\n")
    save_text(tmp_path, "07_tracksMeta.csv", "recordingId,trackId,numFrames,class\n7,0,2,bicycle\n")
    save_text(tmp_path, "07_recordingMeta.csv", "recordingId,frameRate,speedLimit\n7,25,13.9\n")
    tracks = read(tmp_path)
    assert (tracks.classes, tracks.times.tolist(), tracks.unit) == (["bicycle"], [0, 2], "m")
    assert [line.partition(":")[0] for line in tracks.skipped_files] == ["07_recordingMeta.csv"]


def test_interaction_cases_are_different_vehicles(tmp_path):
    rows = "".join(f"{case},1,{f},{f}00,car,{f},{case}\n" for case in (1, 2) for f in (1, 2))
    tracks = read(
        save_text(
            tmp_path, "t.csv", "case_id,track_id,frame_id,timestamp_ms,agent_type,x,y\n" + rows
        )
    )
    assert (tracks.ids, tracks.times.tolist()) == (["1/1", "2/1"], [0.1, 0.2, 0.1, 0.2])


def test_ngsim_with_no_header(tmp_path):
    row = "  2  {0}  437  11188469802{0}0  16.4  {0}5.3  6451137.6  1873344.9"
    row += "  14.5  4.9  3  40.0  0.0  2  0  0  0.0  0.0\n"
    tracks = read(save_text(tmp_path, "trajectories.txt", row.format(1) + row.format(2)))
    assert (tracks.values[:, 1].tolist(), tracks.unit, tracks.classes) == (
        [15.3, 25.3],
        "ft",
        ["truck"],
    )


def test_any_matlab_cell_array_in_either_orientation(tmp_path):
    cells = np.empty((1, 2), object)
    cells[0] = [np.arange(6.0).reshape(3, 2), np.arange(8.0).reshape(4, 2)]
    savemat(tmp_path / "t.mat", {"paths": cells})
    assert read(tmp_path / "t.mat").series[0].tolist() == [[0, 1], [2, 3], [4, 5]]


def test_rows_marked_lost_are_left_out(tmp_path):
    tracks = read(save_text(tmp_path, "t.csv", "id,x,y,Lost\n1,0,0,0\n1,9,9,1\n1,1,0,0\n"))
    assert tracks.values.tolist() == [[0, 0], [1, 0]]
    assert tracks.repairs == {"rows marked unusable in 'Lost' left out": 1}


def test_a_speeds_unit_comes_from_its_name_or_the_acceleration_or_the_user(tmp_path):
    rows = "".join(f"{index},{3.6 * index},1\n" for index in range(30))
    for header in ("t,Speed [km/h],other", "t,speed,other\ns,km/h,", "t,speed,accel"):
        assert read(save_text(tmp_path, "t.csv", f"{header}\n{rows}"), Settings("cycle")).values[
            10, 0
        ] == pytest.approx(10)
    path = save_text(tmp_path, "t.csv", "时间,GPS车速,other\n" + rows)
    with pytest.raises(InputError, match="has no unit") as raised:
        read(path, Settings("cycle", encoding="utf-8"))
    assert raised.value.setting == "speed_unit"
    assert read(path, Settings("cycle", encoding="utf-8", speed_unit="mph")).values[
        10, 0
    ] == pytest.approx(16.09344)
    with pytest.raises(InputError, match="speeds but no positions"):
        analyse(path, Settings(encoding="utf-8"))


def test_each_sheet_with_tracks_is_a_source(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Counted in May")
        for name in ("AM", "PM"):
            sheet = book.add_worksheet(name)
            for index, row in enumerate([["id", "x", "y"], [7, 0, 0], [7, 1.5, 0]]):
                sheet.write_row(index + 2, 1, row)
    result = analyse(tmp_path / "t.xlsx")
    assert (result.tracks.sources, result.tracks.ids) == (["t.xlsx/AM", "t.xlsx/PM"], ["7", "7"])
    assert (
        pd.read_csv(result.write(tmp_path / "out")[1], dtype=str)["x"].tolist() == ["0", "1.5"] * 2
    )


def save_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_read_in_place(tmp_path):
    table = "id,x,y\n1,0,0\n1,1,0\n"
    entries = {
        "../../up.csv": table,
        "d/b.csv.gz": gzip.compress(table.encode()),
        "__MACOSX/._b.csv": "x",
        "LICENSE": "x",
    }
    tracks = read(save_zip(tmp_path / "t.zip", entries))
    assert (tracks.sources, tracks.skipped_files) == (
        ["../../up.csv", "d/b.csv.gz"],
        ["LICENSE", "__MACOSX/._b.csv"],
    )
    assert [path.name for path in tmp_path.iterdir()] == ["t.zip"]


def test_limits_refuse_before_reading(tmp_path, monkeypatch):
    path = save_zip(tmp_path / "t.zip", {f"{index}.csv": "0" * 10_000 for index in range(3)})
    (packed := tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0" * 30_000))
    monkeypatch.setenv("TRACKLENS_MAX_UNPACKED_GB", "0.00002")
    for bomb in (path, packed):
        with pytest.raises(InputError, match=r"once unpacked\. TRACKLENS_MAX_UNPACKED_GB"):
            read(bomb)
    monkeypatch.setenv("TRACKLENS_MAX_FILES", "2")
    with pytest.raises(InputError, match="limit is 2 files"):
        read(path)


@pytest.mark.parametrize(
    "suffix", ["zip", "xlsx", "parquet", "gpx", "geojson", "xml", "mat", "plt"]
)
@pytest.mark.parametrize(
    "content", [b"", b"<gpx><trk>", b'{"features": [3', bytes(range(256))], ids=len
)
def test_damaged_files_name_themselves(tmp_path, suffix, content):
    (path := tmp_path / f"t.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=rf"^t\.{suffix}"):
        read(path)


@pytest.mark.parametrize(
    ("name", "columns", "tracks"),
    [
        ("bus_route14.csv", {}, 16),
        ("drone_songdo.csv.gz", {}, 144),
        ("eth_pedestrians.txt", {"time": "1", "id": "2", "x": "3", "y": "4"}, 360),
        ("hike.gpx", {}, 3),
        ("mot_pets09.txt", {}, 110),
        ("porto_taxi.csv", {}, 999),
        ("sind_pedestrians.csv", {}, 16),
        ("sumo_fcd.xml", {}, 26),
        ("torque_obd.csv.gz", {}, 1),
    ],
)
def test_public_tracks_go_through_an_analysis(data, tmp_path, name, columns, tracks):
    analyse(data / "formats" / name, Settings(columns=columns)).write(tmp_path)
    assert len(pd.read_csv(tmp_path / "labels.csv")) == tracks
    assert pd.read_csv(tmp_path / "points.csv", low_memory=False)["cluster"].max() >= 0


@pytest.mark.parametrize(
    ("name", "columns", "metres"),
    [
        ("formats/headerless_obd.txt", {"time": "1", "speed": "2", "accel": "3"}, 11_187),
        ("formats/title_row_cycle.csv", {}, 10_871),
        ("cycles/standard/udds.csv", {}, 11_990),
    ],
)
def test_public_speed_logs(data, name, columns, metres):
    log = read(data / name, Settings("cycle", columns=columns))
    assert np.trapezoid(log.values[:, 0], log.times) == pytest.approx(metres, abs=1)
