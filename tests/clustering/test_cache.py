import numpy as np
import pytest

from clustering.cache import Cache, CacheMissError
from clustering.space.distance_space import Neighbours

pytestmark = pytest.mark.quick


def create_entry():
    return Neighbours(np.arange(3), np.ones(3), 2)


def test_a_reader_sees_what_a_writer_saved(tmp_path):
    reader = Cache(tmp_path, computes=False)
    with pytest.raises(CacheMissError):
        reader.get(Neighbours, "key", create_entry)
    Cache(tmp_path).get(Neighbours, "key", create_entry)
    actual = reader.get(Neighbours, "key", create_entry)
    assert (actual.items.tolist(), actual.distinct_count) == ([0, 1, 2], 2)


@pytest.mark.parametrize("damage", ["cut", "pickle", "missing", "flipped", "edited"])
def test_a_damaged_piece_is_computed_again(tmp_path, damage):
    Cache(tmp_path).get(Neighbours, "key", create_entry)
    (path,) = tmp_path.glob("*/items.npy")
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:-9])
    elif damage == "flipped":
        path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    elif damage == "edited":
        record = path.with_name("piece.json")
        record.write_text(record.read_text().replace('"distinct": 2', '"distinct": 3'))
    elif damage == "pickle":
        np.save(path, np.array([{}], object))
    else:
        path.unlink()
    actual = Cache(tmp_path).get(Neighbours, "key", create_entry)
    assert (actual.items.tolist(), actual.distinct_count) == ([0, 1, 2], 2)
