import gzip

import numpy as np
import pytest
from scipy.io import savemat

from clustering import InputError, Settings, pairwise
from clustering import read as read_tracks

pytestmark = pytest.mark.quick

CLEAN = "id,time,x,y\n007,0,1.5,-2\n007,1,2.5,-3\nb,0,1000.25,5\nb,1,1001,6\n"
POINTS = [[1.5, -2], [2.5, -3], [1000.25, 5], [1001, 6]]


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="tracks.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tracks([path], Settings(**settings))

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1000,", "1.000,"),
        CLEAN.replace("1000.25", '"1,000.25"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("-", "−"),
        CLEAN.replace("id,time,x,y", "Track ID,Time (s),Position X [m],posY"),
        CLEAN.replace("id,time,x,y", "Site 4, 2026\n\nid,time,x,y\n,s,m,m"),
        CLEAN + "Total,,2005.25,6\nExported by a tracker\n",
        CLEAN.replace("b,0", "id,time,x,y\nb,0"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode() + bytes(4000),
    ],
)
def test_one_table_saved_in_many_ways(read, content):
    tracks = read(content)
    assert (tracks.ids, tracks.values.tolist()) == (["007", "b"], POINTS)


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode()), "t.CSV.GZ").values.tolist() == POINTS


@pytest.mark.parametrize(
    ("later", "earlier", "kind"),
    [
        ("10.5", "9", "seconds"),
        ("1778569201500", "1778569200000", "clock"),
        ("2026-05-12 07:00:01.500", "2026-05-12 07:00:00", "clock"),
        ("2026-03-29T03:00:00.5+02:00", "2026-03-29T01:59:59+01:00", "clock"),
        ("14/05/2026 00:00:00.5", "13/05/2026 23:59:59", "clock"),
        ("5/13/2026 12:00:00.5 PM", "5/13/2026 11:59:59 AM", "clock"),
        ("1 Jun 2026 00:00:00.5", "31 May 2026 23:59:59", "clock"),
        ("00:00:00.5", "23:59:59", "clock"),
        ("00:00.5", "59:59.0", "seconds"),
    ],
)
def test_times_order_the_rows(read, later, earlier, kind):
    tracks = read(f"id,time,x,y\n1,{later},2,0\n1,{earlier},1,0\n")
    assert tracks.values[:, 0].tolist() == [1, 2]
    assert (np.diff(tracks.times)[0], tracks.time_kind) == (pytest.approx(1.5), kind)


def test_an_ambiguous_date_is_asked_about(read):
    content = "id,time,x,y\n1,03/04/2026 10:00:00,0,0\n1,04/04/2026 10:00:00,1,0\n"
    with pytest.raises(InputError, match=r"line 2.*day/month or month/day") as raised:
        read(content)
    assert raised.value.setting == "date_order"
    assert np.diff(read(content, date_order="dmy").times) == 86_400
    assert np.diff(read(content, date_order="mdy").times) == 31 * 86_400


def test_an_ambiguous_number_is_asked_about(read):
    content = "id;x;y\n1;1,234;0\n1;900;0\n"
    with pytest.raises(InputError, match="decimal mark or a thousands mark"):
        read(content)
    assert read(content, decimal="comma").values[0, 0] == 1.234
    assert read(content, decimal="point").values[0, 0] == 1234


def test_a_blank_position_is_dropped_and_reported(read):
    rows = [f"{n},{'' if (n, i) == (4, 1) else i},{n}" for n in (3, 4, 6) for i in range(n)]
    tracks = read("\n".join(["id,x,y", *rows]))
    assert tracks.lengths.tolist() == [3, 3, 6]
    assert tracks.repairs == {"rows with no position left out": 1}
    assert np.isfinite(pairwise([tracks.series[i] for i in range(3)])).all()


def test_duplicate_times_are_merged_and_reported(read):
    tracks = read("id,t,x,y\n1,0,0,0\n1,1,1,0\n1,1,2,0\n1,2,3,0\n")
    assert (np.diff(tracks.values[:, 0]) / np.diff(tracks.times)).tolist() == [1.5, 1.5]
    assert tracks.repairs == {"rows with a duplicate time merged": 1}


def test_tracks_too_short_are_listed(read):
    tracks = read(CLEAN + "c,0,1,1\nd,0,-,-\n")
    assert tracks.exclusion_reasons == ["", "", "only one position", "no position"]


def test_columns_by_position_in_a_file_with_no_header(read):
    content = "0 7 1.5 2\n1 7 2.5 3\n"
    with pytest.raises(InputError, match="no header"):
        read(content)
    tracks = read(content, columns={"time": "1", "id": "2", "x": "3", "y": "4"})
    assert (tracks.ids, tracks.values.tolist()) == (["7"], [[1.5, 2], [2.5, 3]])


def test_a_folder_keeps_equal_ids_apart_and_lists_stray_files(tmp_path):
    (tmp_path / "day2").mkdir()
    for name in ("a.csv", "day2/a.csv", "LICENSE.txt", ".DS_Store"):
        (tmp_path / name).write_text(CLEAN)
    (tmp_path / "lone.csv").write_text("x,y\n0,0\n1,1\n")
    tracks = read_tracks([tmp_path], Settings())
    assert tracks.sources == ["a.csv", "a.csv", "day2/a.csv", "day2/a.csv", "lone.csv"]
    assert tracks.ids == ["007", "b", "007", "b", "lone"]
    assert tracks.skipped_files == [".DS_Store", "LICENSE.txt"]


def test_matlab_cells(tmp_path):
    cells = np.empty((3, 1), object)
    cells[:, 0] = [np.array([[0.1, 1, 2], [5, 6, 7]]), np.empty((0, 0)), np.array([[1, 2], [3, 4]])]
    savemat(tmp_path / "t.mat", {"tracks": cells, "truth": [[2.0], [1.0], [0.0]]})
    tracks = read_tracks([tmp_path / "t.mat"], Settings())
    assert tracks.values.tolist() == [[0.1, 5], [1, 6], [2, 7], [1, 3], [2, 4]]
    assert (tracks.labels, tracks.exclusion_reasons[1]) == (["2", "1", "0"], "no position")


@pytest.mark.parametrize(
    ("content", "name", "expected_text"),
    [
        ("", "t.csv", "empty"),
        ("id,x,y\n", "t.csv", "no rows"),
        ("just some words", "t.csv", "no rows|no column"),
        (bytes(range(256)) * 20, "t.csv", "not a text file"),
        (gzip.compress(CLEAN.encode())[:-12], "t.csv.gz", "cut short"),
        ("not matlab at all" * 20, "t.mat", "not a MATLAB file"),
        ("id,a,b\n1,2,3\n", "t.csv", "x or y.*id, a, b"),
        (CLEAN.replace("2.5", "abc"), "t.csv", "line 3: 'abc' in column 'x' is not a number"),
        (CLEAN.replace("2.5", "2,5"), "t.csv", "line 3: it has more values"),
        (CLEAN + 'c,"0,1,1\n', "t.csv", "line 6: a quotation mark"),
        ("id,x,y\n1,0,0\n2,1,1\n", "t.csv", "really the track id"),
        ("id,t,x,y\n" + "".join(f"1,{i // 9},{i},0\n" for i in range(40)), "t.csv", "too coarse"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_name_themselves_and_the_cause(read, content, name, expected_text):
    with pytest.raises(InputError, match=f"^{name}.*({expected_text})"):
        read(content, name)
