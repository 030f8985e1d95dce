import io
import json
import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from app.storage.eviction import evict_cache_entries
from app.storage.store import AnalysisNotFoundError, Store
from app.storage.uploads import Uploads
from app.workspace import Workspace
from clustering import InputError, Settings
from clustering.cache import Cache
from clustering.pipeline.classifiers import ClassifierStore, get_classifier_id, serialise_classifier

pytestmark = pytest.mark.quick

USER_FILES = [
    "analyses/thesis/chapter1.txt",
    "analyses/thesis/analysis.json",
    "analyses/draft/.uploading",
    "analyses/0123456789abcdef/files/data.csv",
    "analyses/notes.txt",
    "cache/downloads/2024/archive.zip",
    "cache/downloads/.part-12345678/piece.json",
    f"cache/{'a' * 32}/output/result.npy",
    f"cache/{'b' * 32}/model-{'c' * 32}/weights.pt",
    "cache/index.txt",
    "jobs/records/invoice.pdf",
    "jobs/dash/cv.pdf",
]


@dataclass
class Matrix:
    cache_name = "matrix"
    values: np.ndarray


def upload_file(store, content=b"data", name="a.csv"):
    uploads = Uploads(store)
    analysis_id = uploads.begin()
    uploads.add_chunk(analysis_id, name, io.BytesIO(content))
    return uploads.finish(analysis_id, name)


def fill_cache(store, analysis):
    Cache(store.get_cache_directory(analysis)).get(Matrix, "key", lambda: Matrix(np.eye(3)))
    return store.get_cache_directory(analysis)


def backdate_files(directory):
    for path in directory.rglob("*"):
        os.utime(path, (1, 1))


def fail_with_lock(monkeypatch, owner, name, failure_count):
    """Make a function fail as it does on Windows while another handle has the file open."""
    original, failures = getattr(owner, name), iter(range(failure_count))

    def call(path, *arguments, **options):
        if next(failures, None) is not None:
            raise PermissionError(13, "Access is denied", str(path))
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, name, call)


def test_an_analysis_reopens_with_its_settings(tmp_path):
    analysis = upload_file(Store(tmp_path))
    Store(tmp_path).update(analysis.id, settings=Settings(k=4, columns={"x": "east"}))
    assert Store(tmp_path).load(analysis.id).settings == Settings(k=4, columns={"x": "east"})


def test_deleting_removes_data_that_no_other_analysis_shares(tmp_path):
    store = Store(tmp_path)
    first, twin = upload_file(store), upload_file(store)
    cache = fill_cache(store, first)
    store.delete(first.id)
    assert cache.exists() and store.list_analyses() == [twin]
    store.delete(twin.id)
    assert not cache.exists() and not list((tmp_path / "analyses").iterdir())


def test_the_users_own_files_and_permissions_are_never_touched(tmp_path, monkeypatch):
    for name in USER_FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "jobs/records/cache.db").write_bytes(b"corrupt" * 100)
    (empty_directory := tmp_path / "cache" / ("d" * 32)).mkdir()
    (tmp_path / "cache").chmod(0o755)
    backdate_files(tmp_path)
    monkeypatch.setenv("TRACKLENS_MAX_CACHE_GB", "0")

    workspace = Workspace(tmp_path)
    analysis = upload_file(workspace.store)
    (notes_path := tmp_path / "analyses" / analysis.id / "notes.txt").write_text("mine")
    evict_cache_entries(workspace.store.cache, protected_since=float("inf"))
    workspace.delete(analysis.id)
    workspace.delete("0123456789abcdef")

    assert [(tmp_path / name).read_text() for name in USER_FILES] == USER_FILES
    assert list(notes_path.parent.iterdir()) == [notes_path]
    assert empty_directory.is_dir()
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o755


def test_only_an_idle_unfinished_upload_is_abandoned(tmp_path):
    store = Store(tmp_path)
    finished = upload_file(store)
    Uploads(store).begin()
    backdate_files(tmp_path)
    recent_id = Uploads(store).begin()
    assert {path.name for path in tmp_path.glob("analyses/*")} == {finished.id, recent_id}


def test_a_corrupt_record_keeps_its_cache_until_it_is_deleted(tmp_path):
    store = Store(tmp_path)
    analysis = upload_file(store)
    cache = fill_cache(store, analysis)
    (tmp_path / "analyses" / analysis.id / "analysis.json").write_text("{")
    Workspace(tmp_path)
    assert cache.exists()
    store.delete(analysis.id)
    assert not cache.exists()


def test_an_id_is_not_a_path(tmp_path):
    with pytest.raises(AnalysisNotFoundError):
        Store(tmp_path).delete("..")


def test_a_newer_format_is_left_alone(tmp_path):
    store = Store(tmp_path)
    analysis = upload_file(store)
    record = tmp_path / "analyses" / analysis.id / "analysis.json"
    record.write_text(newer := json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer Tracklens"):
        store.update(analysis.id, started=True)
    assert record.read_text() == newer and "newer" in store.list_analyses()[0].outcome


@pytest.mark.parametrize("method", ["replace", "read_bytes"])
def test_a_record_that_is_briefly_locked_is_still_updated(tmp_path, monkeypatch, method):
    store = Store(tmp_path)
    analysis = upload_file(store)
    fail_with_lock(monkeypatch, Path, method, failure_count=3)
    store.update(analysis.id, name="renamed")
    assert store.load(analysis.id).name == "renamed"


def test_deleting_waits_for_a_mapped_cache_file(tmp_path, monkeypatch):
    store = Store(tmp_path)
    cache = fill_cache(store, analysis := upload_file(store))
    # Each attempt collects garbage, which is slow in a process that has run many tests.
    monkeypatch.setattr("clustering.core.filesystem.LOCK_TIMEOUT_S", 60)
    fail_with_lock(monkeypatch, shutil, "rmtree", failure_count=2)
    store.delete(analysis.id)
    assert not cache.exists()


def test_an_analysis_whose_cache_stays_mapped_stays_listed(tmp_path, monkeypatch):
    store = Store(tmp_path)
    fill_cache(store, analysis := upload_file(store))
    monkeypatch.setattr("clustering.core.filesystem.LOCK_TIMEOUT_S", 0)
    fail_with_lock(monkeypatch, shutil, "rmtree", failure_count=99)
    with pytest.raises(InputError, match=r"matrix-\w+: it cannot be deleted"):
        store.delete(analysis.id)
    assert store.list_analyses() == [analysis]
    assert store.get_input_paths(analysis)[0].read_bytes() == b"data"


def test_a_classifier_in_the_cache_moves_to_each_analysis_of_its_upload(tmp_path):
    store = Store(tmp_path)
    analyses = [upload_file(store), upload_file(store)]
    classifier_id = get_classifier_id(["tracks", "labels", 0])
    (entry := store.get_cache_directory(analyses[0]) / f"trained-{classifier_id}").mkdir()
    fields = {
        "weights": {"dense": [0.5]},
        "agreement": 0.9,
        "baseline": 0.8,
        "tested_drivers": ["7"],
    }
    (entry / "piece.json").write_text(json.dumps({"plain": fields, "arrays": ["losses"]}))
    np.save(entry / "losses.npy", [[2.0, 3.0]])

    Workspace(tmp_path)
    assert not entry.exists()
    for analysis in analyses:
        loaded = ClassifierStore(store.get_classifier_directory(analysis.id)).load(classifier_id)
        assert serialise_classifier(loaded) == fields | {"losses": [[2, 3]]}
