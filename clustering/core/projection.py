"""Latitude and longitude, to metres east and north of an origin, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def looks_like_degrees(points: np.ndarray) -> bool:
    """A tiny patch, far from zero, within the globe's range: no scene in metres or pixels is."""
    sampled = points[:: len(points) // 5000 + 1]
    if len(sampled) < 2 or (np.abs(sampled) > (180, 90)).any():
        return False
    extent = np.ptp(np.quantile(sampled, [0.05, 0.95], axis=0), axis=0).max()
    return bool(
        0 < extent < 0.7 and np.abs(np.median(sampled, axis=0)).max() > max(1.5, 10 * extent)
    )


def find_median_position(lon_lat: np.ndarray) -> list[float]:
    """Return the median longitude and latitude of (points, 2) degrees, also across the
    date line.
    """
    sampled = lon_lat[:: len(lon_lat) // 20_000 + 1]
    east = (sampled[:, 0] - sampled[0, 0] + 180) % 360 - 180
    longitude = (sampled[0, 0] + np.median(east) + 180) % 360 - 180
    return [round(float(longitude), 4), round(float(np.median(sampled[:, 1])), 4)]


def to_metres(lon_lat: np.ndarray, origin: Sequence[float]) -> np.ndarray:
    return np.stack(_create_projection(origin)(lon_lat[..., 0], lon_lat[..., 1]), axis=-1)


def to_degrees(xy: np.ndarray, origin: Sequence[float]) -> np.ndarray:
    return np.stack(_create_projection(origin)(xy[..., 0], xy[..., 1], inverse=True), axis=-1)


def _create_projection(origin: Sequence[float]) -> Any:
    """Oblique stereographic: it keeps angles, and lengths within 0.01% up to 120 km out."""
    from pyproj import Proj

    return Proj(proj="sterea", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")
