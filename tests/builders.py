"""Tiny inputs for tests."""

import numpy as np
import pandas as pd

from clustering.cache import Cache
from clustering.core.series import Series
from clustering.space.distance_space import DistanceSpace


def create_line(start, end, points=10):
    return np.linspace(start, end, points)


def create_point_space(points, limit=None):
    """A space in which each item is one point, so that distances are Euclidean."""
    items = [np.atleast_2d(point) for point in np.asarray(points, float)]
    return DistanceSpace(Series.from_arrays(items), "dtw", None, None, Cache(), sample_limit=limit)


def draw_blobs(seed, count=120, centres=4, spread=0.6):
    random = np.random.default_rng(seed)
    middles = 10 * np.array([[index % 3, index // 3] for index in range(centres)])
    return middles[np.arange(count) % centres] + random.normal(0, spread, (count, 2))


def create_rows(tracks, starts=None, tick=1.0):
    """Each track starts at its own time, or all at 0."""
    starts = np.zeros(len(tracks)) if starts is None else starts
    parts = [
        pd.DataFrame(np.array(track, float), columns=["x", "y"]).assign(
            id=number, time=start + tick * np.arange(len(track))
        )
        for number, (track, start) in enumerate(zip(tracks, starts), 1)
    ]
    return pd.concat(parts)


def draw_bundle(seed, count, y=0.0, spread=0.3, points=21):
    """Eastward over 100 m, scattered about a line."""
    random = np.random.default_rng(seed)
    return [
        create_line((0, offset), (100, offset), points) + random.normal(0, 0.05, (points, 2))
        for offset in random.normal(y, spread, count)
    ]


def write_tracks(path, tracks):
    rows = [
        f"{number},{time},{x},{y}"
        for number, track in enumerate(tracks, 1)
        for time, (x, y) in enumerate(track)
    ]
    path.write_text("\n".join(["id,time,x,y", *rows]) + "\n")
    return path
