import os

import pytest

from app.storage.eviction import evict_cache_entries

pytestmark = pytest.mark.quick

DIGEST = "0" * 32


def test_the_least_recently_used_go_until_the_rest_fits(tmp_path, monkeypatch):
    def list_remaining():
        return sorted(path.name.removesuffix(f"-{DIGEST}") for path in tmp_path.glob("*/*"))

    last_used = {
        f"trained-{DIGEST}": 1,
        f"old-{DIGEST}": 2,
        f"new-{DIGEST}": 3,
        ".part-orphaned": 4,
        ".part-underway": 9,
        f"busy-{DIGEST}": 9,
    }
    for name, timestamp in last_used.items():
        (entry := tmp_path / DIGEST / name).mkdir(parents=True)
        (entry / "values.npy").write_bytes(bytes(100))
        os.utime(entry, (timestamp, timestamp))

    monkeypatch.setenv("TRACKLENS_MAX_CACHE_GB", "5.5e-7")
    evict_cache_entries(tmp_path, protected_since=5)
    assert list_remaining() == [".part-underway", "busy", "new", "trained"]
    monkeypatch.setenv("TRACKLENS_MAX_CACHE_GB", "0")
    evict_cache_entries(tmp_path, protected_since=5)
    assert list_remaining() == [".part-underway", "busy", "trained"]
