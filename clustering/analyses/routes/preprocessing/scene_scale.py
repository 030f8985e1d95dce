"""The scene's characteristic lengths and times. Thresholds are multiples, so units do not
matter.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clustering.analyses.routes.geometry.polylines import (
    compute_headings,
    project_onto_lines,
    to_complex,
)
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.core.series import Series

# A view of a junction is about 115 m across, and a lane 3.3 m wide.
LANES_ACROSS = 35
# More tracks would not change the estimates.
MAX_TRACK_COUNT = 10_000


@dataclass(frozen=True)
class SceneScale:
    """All in the file's own units.

    Attributes:
        size: The extent of a long track.
        free_speed: That of freely moving traffic.
        time_step: The median time between points.
        jitter: The error of a position.
        stream_spacing: The distance between neighbouring streams of traffic, where they show one.
    """

    cache_name: ClassVar[str] = "scene_scale"
    size: float
    free_speed: float
    time_step: float
    jitter: float
    stream_spacing: float

    @property
    def lane_width(self) -> float:
        return self.size / LANES_ACROSS

    @property
    def narrow_lane_width(self) -> float:
        """For telling lanes apart, in a view that is wider than usual."""
        return min(self.lane_width, self.stream_spacing)

    @property
    def wide_lane_width(self) -> float:
        """For holding a road's lanes together, in a view that is narrower than usual."""
        return max(self.lane_width, 0.7 * self.stream_spacing)

    @property
    def firm_accel(self) -> float:
        """A firm change of speed: about 3 m/s2 at a junction."""
        return 3 * self.free_speed / self.crossing_time

    @property
    def crossing_time(self) -> float:
        """The time that it takes to cross the scene: some 10 s at a junction."""
        return self.size / self.free_speed

    @property
    def stationary_extent(self) -> float:
        """A track that reaches no further than this has not moved."""
        return min(max(0.75 * self.lane_width, 8 * self.jitter), self.size / 4)


def compute_extents(series: Series) -> np.ndarray:
    """Return each track's largest distance from its first point."""
    points = to_complex(series.values)
    distances = np.abs(points - points[series.offsets[:-1]][series.item_indices])
    return np.maximum.reduceat(distances, series.offsets[:-1])


def measure_scale(series: Series, times: np.ndarray) -> SceneScale:
    if len(series) > MAX_TRACK_COUNT:
        sampled = np.sort(np.random.default_rng(0).permutation(len(series))[:MAX_TRACK_COUNT])
        series, times = series.take(sampled), times[series.get_row_indices(sampled)]
    extents = compute_extents(series)
    # Tracks that hardly move, however many, say nothing about the scene's size.
    size = float(np.quantile(extents[extents >= np.quantile(extents, 0.95) / 8], 0.75)) or 1.0
    points, track_by_row = to_complex(series.values), series.item_indices
    # In a recording of seconds no track gets far, but together they still span the scene.
    starts, ends = series.get_end_values(times)
    if np.median(ends - starts) > 0.8 * np.ptp(times):
        size = max(size, float(1.5 * np.quantile(np.abs(points - points.mean()), 0.9)))
    is_same_track = np.diff(track_by_row) == 0
    steps, intervals = np.abs(np.diff(points))[is_same_track], np.diff(times)[is_same_track]
    # The median over distance driven, which time spent waiting cannot pull down.
    driven = steps * (extents[track_by_row[1:][is_same_track]] > size / 4)
    order = np.argsort(steps / intervals)
    median_step = order[np.searchsorted(driven[order].cumsum(), driven.sum() / 2)]
    # Fourth differences cancel smooth driving; 9.85 is their median for unit noise on both axes.
    fourth_differences = (
        np.abs(np.diff(points, 4))[track_by_row[4:] == track_by_row[:-4]] if len(points) > 4 else []
    )
    return SceneScale(
        size=size,
        free_speed=float(steps[median_step] / intervals[median_step]) or 1.0,
        time_step=float(np.median(intervals)),
        jitter=float(np.median(fourth_differences) / 9.85) if len(fourth_differences) else 0.0,
        stream_spacing=_estimate_stream_spacing(series, extents, size),
    )


def _estimate_stream_spacing(
    series: Series,
    extents: np.ndarray,
    size: float,
    max_track_count: int = 70,
    bin_count: int = 200,
) -> float:
    """Return the first peak, after that at zero, in the distances between parallel tracks."""
    long_tracks = np.flatnonzero(extents > size / 3)
    # Chosen by a measure that turning the scene or renaming its tracks does not change.
    long_tracks = long_tracks[np.argsort(extents[long_tracks])][
        :: len(long_tracks) // max_track_count + 1
    ]
    if len(long_tracks) < 8:
        return size / LANES_ACROSS
    lines = to_complex(resample_by_arc_length(series.take(long_tracks)).values).reshape(
        len(long_tracks), -1
    )
    line_headings, counts = compute_headings(lines), np.zeros(bin_count)
    for index, line in enumerate(lines[:-1]):
        projections, segment_indices = project_onto_lines(line[2::4], lines[index + 1 :])
        offsets = (projections - line[2::4]) * np.conj(line_headings[index, 2::4])
        parallel = (
            np.abs(
                (
                    np.take_along_axis(line_headings[index + 1 :], segment_indices, 1)
                    * np.conj(line_headings[index, 2::4])
                ).real
            )
            > 0.99
        )
        abreast = parallel & (np.abs(offsets.real) < size / 200)
        counts += np.histogram(np.abs(offsets.imag[abreast]), bin_count, (0, size / 8))[0]
    density = gaussian_filter1d(counts, 3)
    for peak in range(11, bin_count - 1):
        if _compute_prominence(density, peak) > max(0.5 * density[peak], 0.1 * density.max()):
            return (peak + 0.5) / bin_count * size / 8
    return size / LANES_ACROSS


def _compute_prominence(values: np.ndarray, index: int) -> float:
    """As scipy.signal defines it. That module takes longer to import than a small analysis runs."""
    sides = values[index::-1], values[index:]
    return values[index] - max(
        side[np.maximum.accumulate(side) <= values[index]].min() for side in sides
    )
