import hashlib
import io

import pytest

from app.storage.store import Store
from app.storage.uploads import Uploads
from clustering import InputError

pytestmark = pytest.mark.quick


@pytest.fixture
def uploads(tmp_path):
    return Uploads(Store(tmp_path / "data"))


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def test_chunks_give_the_file_and_digest_of_the_whole(uploads, tmp_path):
    analysis_id = uploads.begin(file_count=1, total_bytes=7)
    uploads.add_chunk(analysis_id, "a.csv", io.BytesIO(b"abcd"))
    uploads.add_chunk(analysis_id, "a.csv", io.BytesIO(b"efg"), offset=4)
    analysis = uploads.finish(analysis_id, "a.csv")
    assert next(tmp_path.rglob("a.csv")).read_bytes() == b"abcdefg"
    assert analysis.digest == hashlib.sha256(hashlib.sha256(b"abcdefg").digest()).hexdigest()[:32]


@pytest.mark.parametrize(
    ("name", "content", "offset", "message"),
    [
        *(
            (name, b"x", 0, "cannot be used")
            for name in ("../a.csv", "/etc/a.csv", "a/../../b", "", ".", "a\0b")
        ),
        ("x" * 300, b"x", 0, "could not be saved"),
        ("first.csv", b"x", 0, "two files have this name"),
        ("first.csv", b"x", 9, "cut off"),
        ("large.csv", bytes(1000), 0, "TRACKLENS_MAX_UPLOAD_GB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_refused_file_ends_the_upload(
    uploads, tmp_path, monkeypatch, name, content, offset, message
):
    monkeypatch.setenv("TRACKLENS_MAX_UPLOAD_GB", "1e-7")
    analysis_id = uploads.begin()
    uploads.add_chunk(analysis_id, "first.csv", io.BytesIO(b"data"))
    with pytest.raises(InputError, match=message):
        uploads.add_chunk(analysis_id, name, io.BytesIO(content), offset)
    with pytest.raises(InputError, match=message):
        uploads.finish(analysis_id, "upload")
    assert list_files(tmp_path) == []


@pytest.mark.parametrize("declared", [{"file_count": 2}, {"total_bytes": 5}])
def test_less_than_was_declared_cannot_be_finished(uploads, tmp_path, declared):
    analysis_id = uploads.begin(**declared)
    uploads.add_chunk(analysis_id, "a.csv", io.BytesIO(b"data"))
    with pytest.raises(InputError, match="cut off"):
        uploads.finish(analysis_id, "a.csv")
    assert list_files(tmp_path) == []


def test_a_finished_upload_takes_no_more_files(uploads, tmp_path):
    analysis_id = uploads.begin()
    uploads.add_chunk(analysis_id, "a.csv", io.BytesIO(b"data"))
    uploads.finish(analysis_id, "a.csv")
    with pytest.raises(InputError):
        uploads.add_chunk(analysis_id, "b.csv", io.BytesIO(b"data"))
    assert {path.name for path in list_files(tmp_path)} == {"a.csv", "analysis.json"}
