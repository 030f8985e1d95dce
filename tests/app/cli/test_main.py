import subprocess
import sys

import pandas as pd
import pytest

from app.cli.main import main
from clustering import Settings, analyse


@pytest.fixture
def run(monkeypatch, capsys):
    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["tracklens", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run_command


def test_routes_gives_pythons_result(run, junction_csv, tmp_path):
    options = ["--distance", "frechet", "--method", "kmedoids", "--k", 5]
    status, out, _ = run("routes", junction_csv, "--out", tmp_path, *options)
    assert status == 0 and "300 tracks, 5 routes" in out
    expected = analyse(junction_csv, Settings(distance="frechet", method="kmedoids", k=5))
    assert pd.read_csv(tmp_path / "labels.csv")["cluster"].tolist() == expected.labels.tolist()


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--column", "x=nope"], "junction.csv: it has no column 'nope'"),
        (["--column", "nope"], "ROLE=NAME"),
        (["--k", "0"], "k must be"),
        (["--method", "kmedoids", "--eps", "3"], "--eps does not apply to kmedoids"),
        (["missing.csv"], "missing.csv: there is no such file"),
    ],
)
def test_bad_input_gives_status_2_one_line_and_no_output(
    run, junction_csv, tmp_path, options, expected_text
):
    status, out, error = run("routes", junction_csv, "--out", tmp_path / "out", *options)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert expected_text in error and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("app.cli.main", "numpy dash"),
        ("clustering.api, clustering.pipeline.outputs", "dash plotly flask"),
    ],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, {module}; print(*(m for m in {unwanted.split()} if m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_run_replaces_every_file_of_one_with_no_manifest(run, junction_csv, tmp_path):
    assert run("routes", junction_csv, "--out", tmp_path, "--report", "--xlsx")[0] == 0
    (tmp_path / ".tracklens-files.json").unlink()
    assert run("routes", junction_csv, "--out", tmp_path)[0] == 0
    assert [*tmp_path.glob("*.html"), *tmp_path.glob("*.xlsx")] == []


def test_a_site_that_is_in_use_is_not_replaced(run, junction_csv, tmp_path):
    run("routes", junction_csv, "--out", tmp_path)
    content = (site_path := tmp_path / "site.json").read_bytes()
    status, _, error = run("routes", junction_csv, "--out", tmp_path, "--site", site_path)
    assert status == 2 and "site.json: this is an input" in error
    assert site_path.read_bytes() == content
