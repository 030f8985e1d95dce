import numpy as np
import pytest
from tslearn.metrics import dtw_path

from clustering.distances.alignment import compute_warping_path


@pytest.mark.parametrize("seed", range(12))
def test_the_path_is_tslearns(seed):
    """Whole numbers, so that there are ties."""
    random = np.random.default_rng(seed)
    lengths = (1, 9) if seed == 0 else random.integers(1, 60, 2)
    first, second = (random.integers(0, 4, (length, 1 + seed % 3)) * 1.0 for length in lengths)
    np.testing.assert_array_equal(compute_warping_path(first, second), dtw_path(first, second)[0])
