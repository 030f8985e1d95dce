"""An output directory holds exactly one run, beside the user's own files."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from clustering import InputError, Settings, analyse
from clustering.export.manifest import MANIFEST_NAME
from clustering.io.sources import find_sources
from clustering.simulation.drives import simulate_fleet, simulate_manoeuvres
from clustering.simulation.following import simulate_following
from tests.builders import create_line, write_tracks


@pytest.fixture(scope="module")
def first_run(junction_csv):
    return analyse(junction_csv, Settings(method="fuzzy", k=4))


@pytest.fixture
def second_run(tmp_path):
    return analyse(
        write_tracks(tmp_path / "lanes.csv", [create_line((0, y), (9, y)) for y in (0, 5)])
    )


@pytest.fixture
def output_directory(first_run, tmp_path):
    first_run.write(tmp_path / "out", matrix=True, xlsx=True)
    return tmp_path / "out"


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("has_manifest", [True, False], ids=["current", "release 0.1.0"])
def test_a_second_run_leaves_nothing_of_the_first(output_directory, second_run, has_manifest):
    if not has_manifest:
        (output_directory / MANIFEST_NAME).unlink()
    user_paths = [output_directory / name for name in ("notes.txt", "cycle.csv", "report.html")]
    for path in user_paths:
        path.write_text("mine")
    written_paths = second_run.write(output_directory)
    expected = {*written_paths, *user_paths, output_directory / MANIFEST_NAME}
    assert set(output_directory.iterdir()) == expected


@pytest.mark.parametrize(
    ("analysis", "make_rows"),
    [
        ("logs", lambda: simulate_manoeuvres(10)),
        ("cycle", lambda: simulate_fleet(2, 2)),
        ("phases", lambda: simulate_following(3)),
    ],
)
def test_each_analysis_is_recognised_with_no_manifest(tmp_path, analyse_rows, analysis, make_rows):
    result = analyse_rows(make_rows(), analysis=analysis)
    result.write(tmp_path / "out", matrix=True, xlsx=True)
    (tmp_path / "out" / MANIFEST_NAME).unlink()
    assert [source.name for source in find_sources([tmp_path])[0]] == ["rows.csv"]


@pytest.mark.parametrize("has_summary", [False, True])
def test_a_file_that_the_user_wrote_is_not_replaced(tmp_path, second_run, has_summary):
    (tmp_path / "labels.csv").write_text("id,label\n1,bus\n")
    if has_summary:
        (tmp_path / "summary.json").write_text('{"analysis": "routes"}')
    before = read_tree(tmp_path)
    with pytest.raises(InputError, match=r"labels\.csv: Tracklens has no record of writing"):
        second_run.write(tmp_path)
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize("name", ["labels.csv", "counts.xlsx"], ids=["replaced", "deleted"])
def test_an_output_that_the_user_changed_is_kept(output_directory, second_run, name):
    (output_directory / name).write_bytes((output_directory / name).read_bytes() + b"note")
    before = read_tree(output_directory)
    with pytest.raises(InputError, match=f"{name}: this file was changed"):
        second_run.write(output_directory)
    assert read_tree(output_directory) == before


def test_a_copy_of_an_output_directory_is_still_a_run(output_directory, second_run, tmp_path):
    copy = shutil.copytree(output_directory, tmp_path / "copy", copy_function=shutil.copyfile)
    assert set(second_run.write(copy)) == set(copy.glob("[!.]*"))


def test_an_earlier_output_that_is_now_an_input_stays(output_directory):
    input_path = output_directory / "matrix.csv"
    result = analyse(input_path, Settings("logs", log_is="row"))
    result.write(output_directory)
    assert input_path.exists()


def test_a_failure_at_any_rename_restores_the_first_run(output_directory, second_run, monkeypatch):
    before, replace = read_tree(output_directory), Path.replace
    monkeypatch.setattr("clustering.core.filesystem.LOCK_TIMEOUT_S", -1)
    for failing_index in count():
        indices = count()

        def replace_or_fail(source, target, indices=indices, failing_index=failing_index):
            if next(indices) == failing_index:
                raise PermissionError(13, "Access is denied", str(source))
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", replace_or_fail)
        try:
            second_run.write(output_directory)
            break
        except InputError as error:
            assert failing_index or "counts.csv is open in another program" in str(error)
        assert read_tree(output_directory) == before
    assert failing_index > len(before)


def test_a_failed_writer_leaves_the_first_run(output_directory, second_run, monkeypatch):
    def fail_to_write(*_):
        raise OSError(28, "No space left on device")

    before = read_tree(output_directory)
    monkeypatch.setattr("clustering.pipeline.outputs.build_summary", fail_to_write)
    with pytest.raises(InputError, match="No space left"):
        second_run.write(output_directory)
    assert read_tree(output_directory) == before


def test_what_a_killed_run_left_is_deleted(output_directory, second_run):
    code = (
        "import os, pathlib, sys, clustering.export.output_directory as module\n"
        "writers = {'labels.csv': lambda _: os._exit(1)}\n"
        "module.write_output_directory(pathlib.Path(sys.argv[1]), writers)"
    )
    subprocess.run([sys.executable, "-c", code, output_directory], check=False)
    assert len(list(output_directory.glob(".*/"))) == 1
    second_run.write(output_directory)
    assert list(output_directory.glob("*/")) == []


@pytest.mark.parametrize("has_manifest", [True, False], ids=["current", "release 0.1.0"])
def test_only_the_files_that_a_run_wrote_are_skipped_as_input(tmp_path, has_manifest):
    (site_directory := tmp_path / "site1").mkdir()
    for path in (site_directory / "a.csv", site_directory / "counts.csv", tmp_path / "b.csv"):
        write_tracks(path, [create_line((0, len(path.name)), (9, 0))])
    analyse(site_directory / "a.csv").write(site_directory, matrix=True, xlsx=True)
    if not has_manifest:
        (site_directory / MANIFEST_NAME).unlink()
    names = [source.name for source in find_sources([tmp_path])[0]]
    assert names == ["b.csv", "site1/a.csv", "site1/counts.csv"]
    assert [source.name for source in find_sources([site_directory])[0]] == ["a.csv", "counts.csv"]


@pytest.mark.parametrize("name", ["labels.csv", "counts.csv", "matrix.npy"])
def test_with_no_manifest_a_file_saved_after_the_run_is_kept(output_directory, second_run, name):
    (output_directory / MANIFEST_NAME).unlink()
    saved_at = (output_directory / "summary.json").stat().st_mtime + 3600
    os.utime(output_directory / name, (saved_at, saved_at))
    with pytest.raises(InputError, match=f"{name}: this file was changed"):
        second_run.write(output_directory)


def test_with_no_manifest_an_older_analysis_is_deleted_too(tmp_path, analyse_rows, second_run):
    analyse_rows(simulate_fleet(2, 2), analysis="cycle").write(directory := tmp_path / "out")
    for path in second_run.write(tmp_path / "routes"):
        shutil.copy(path, directory)
    (directory / MANIFEST_NAME).unlink()
    assert set(second_run.write(directory)) == set(directory.glob("[!.]*"))
