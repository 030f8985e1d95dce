import numpy as np
import pytest

from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.core.series import Series
from tests.builders import create_line

pytestmark = pytest.mark.quick


def test_points_are_evenly_spaced_round_a_corner():
    actual = resample_by_arc_length(Series.from_arrays([[(0, 0), (1, 0), (4, 0), (4, 4)]]), 5)[0]
    assert actual.tolist() == [[0, 0], [2, 0], [4, 0], [4, 2], [4, 4]]


def test_a_jittery_wait_does_not_change_the_route():
    drive = create_line((0, 0), (100, 0), 21)
    wait = drive[8] + np.random.default_rng(0).normal(0, 0.2, (400, 2))
    plain, waited = resample_by_arc_length(
        Series.from_arrays([drive, np.r_[drive[:9], wait, drive[9:]]])
    ).values.reshape(2, -1, 2)
    assert np.abs(plain - waited).max() < 0.1


def test_a_track_that_never_moves_stays_in_place():
    assert (
        resample_by_arc_length(Series.from_arrays([[(2, 3), (2, 3)], [(2, 3)]])).values == (2, 3)
    ).all()
