import numpy as np
import pytest

from app.ui.colours import match_colours

pytestmark = pytest.mark.quick


def test_a_split_keeps_the_colour_for_its_larger_part():
    before, after = np.array([0, 0, 0, 0, 0, 1, 1, 1, 1]), np.array([1, 1, 1, 2, 2, 0, 0, 0, 0])
    assert match_colours(before, [4, 0], after) == [0, 4, 1]


def test_all_noise_before_or_after():
    noise, two = np.array([-1, -1]), np.array([0, 1])
    assert match_colours(noise, [], two) == [0, 1]
    assert match_colours(two, [0, 1], noise) == []
