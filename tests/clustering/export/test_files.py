import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from clustering import InputError, Settings, analyse
from clustering.export.spreadsheets import write_xlsx

CONTENT = """id,x,y,cluster,note
007,0,0,a,=1+1
007,10,0,a,-3.5
=cmd,0,3,b,@home
=cmd,10,3,b,路口
lone,5,5,c,-
"""


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def out(tmp_path):
    (tmp_path / "in.csv").write_text(CONTENT, "utf-8")
    analyse(tmp_path / "in.csv", Settings(method="kmedoids")).write(tmp_path / "out", matrix=True)
    return tmp_path / "out"


def test_labels_have_a_row_for_every_track(out):
    labels = read_rows(out / "labels.csv")
    assert list(labels[0])[:9] == [
        *("source", "id", "cluster", "cluster_name", "is_medoid", "silhouette"),
        *("anomaly", "anomaly_score", "reason"),
    ]
    assert [(row["id"], row["cluster"]) for row in labels] == [
        ("007", "0"),
        ("'=cmd", "1"),
        ("lone", "-1"),
    ]
    assert labels[2]["reason"] == "set aside: only one position"


def test_points_keep_the_users_text_and_defuse_formulas(out):
    points = read_rows(out / "points.csv")
    assert [row["note"] for row in points] == ["'=1+1", "-3.5", "'@home", "路口", "-"]
    assert [row["cluster"] for row in points] == list("aabbc")
    assert [row["cluster_tracklens"] for row in points] == ["0", "0", "1", "1", "-1"]
    assert (out / "points.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_summary_and_matrix(out):
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["tracks"], summary["set_aside"]) == (3, {"only one position": 1})
    assert np.load(out / "matrix.npy").tolist() == [[0, 3], [3, 0]]
    assert read_rows(out / "matrix.csv")[0] == {"id": "007", "007": "0", "'=cmd": "3"}


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "points.csv").write_text(CONTENT, "utf-8")
    with pytest.raises(InputError, match="this is an input"):
        analyse(tmp_path / "points.csv").write(tmp_path)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [CONTENT]


def test_a_workbook_keeps_ids_as_text_and_numbers_as_numbers(tmp_path):
    long_id = "1372636858620000589"
    (tmp_path / "in.csv").write_text(CONTENT.replace("=cmd", long_id), "utf-8")
    analyse(tmp_path / "in.csv", Settings(encoding="utf-8")).write(tmp_path / "out", xlsx=True)
    labels, points = (
        CalamineWorkbook.from_path(tmp_path / "out" / name)
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
        for name in ("labels.xlsx", "points.xlsx")
    )
    assert [row[1] for row in labels[1:]] == ["007", long_id, "lone"]
    assert [row[4] for row in points[1:]] == ["=1+1", -3.5, "@home", "路口", "-"]


def test_semicolons_stay_with_their_decimal_commas(tmp_path):
    (tmp_path / "in.csv").write_text("id;x;y\n1;-0,5;0\n1;9,5;0\n")
    analyse(tmp_path / "in.csv").write(tmp_path / "out")
    assert (tmp_path / "out/points.csv").read_text().splitlines()[1] == "1;-0,5;0;0;0"


def test_results_inside_the_input_folder_are_not_read_as_input(tmp_path):
    (tmp_path / "in.csv").write_text(CONTENT, "utf-8")
    analyse(tmp_path).write(tmp_path / "results")
    assert set(analyse(tmp_path).tracks.sources) == {"in.csv"}


def read_back(table):
    write_xlsx({"sheet": table}, file := io.BytesIO(), ("id",))
    options = {"header": None, "dtype": object, "keep_default_na": False}
    return pd.read_excel(file, engine="calamine", **options).values.tolist()


def test_each_cell_of_a_sheet_keeps_its_own_kind():
    rows = [["1", "x", None, 1.5, "7"], ["n/a", "007", "", np.nan, "8"], [None, "2", "", 2, "=1"]]
    assert read_back(pd.DataFrame(rows, columns=["a", "a", "blank", "c", "id"])) == [
        ["a", "a ", "blank", "c", "id"],
        [1, "x", "", 1.5, "7"],
        ["n/a", "007", "", "", "8"],
        ["", 2, "", 2, "=1"],
    ]
    assert read_back(pd.DataFrame({"a": [], "b": []})) == [["a", "b"]]
    assert read_back(pd.DataFrame({"a": [1, 2]}, index=[7, 7])) == [["a"], [1], [2]]


@pytest.mark.parametrize("rows", [[["x" * 32_768]], [[""] * 16_385]], ids=["long", "wide"])
def test_what_a_sheet_cannot_hold_is_refused(rows):
    with pytest.raises(InputError, match="Use the CSV"):
        read_back(pd.DataFrame(rows).rename(columns=str))
