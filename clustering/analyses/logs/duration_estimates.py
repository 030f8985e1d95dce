"""How long the distances between logs will take, before any is measured."""

import time
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from clustering.analyses.logs.analysis import choose_comparison, get_downsampling_factor
from clustering.analyses.logs.settings import LogSettings
from clustering.core.parallel import get_core_count
from clustering.core.series import Series
from clustering.distances.kernels.cells import ROWS_PER_PASS
from clustering.distances.kernels.simd import WIDTH
from clustering.distances.registry import DISTANCES
from clustering.distances.tile_calculator import Metric, TileCalculator
from clustering.pipeline.implementation import DurationEstimate
from clustering.pipeline.run import Run
from clustering.space.sampling import CANDIDATES_PER_PIVOT, PIVOT_COUNT, get_sample_size
from clustering.timeseries.channels import get_channel_assessment
from clustering.timeseries.resampling import get_time_step

MIN_REPORTED_DURATION_S = 20
BAND_FRACTION, DOWNSAMPLING_FACTOR = 0.1, 4


def estimate_durations(run: Run[LogSettings]) -> list[DurationEstimate]:
    """Return estimates for a long job: unchanged, with a band, and downsampled. Else none."""
    logs, settings = run.read(), run.settings
    parameters = DISTANCES[settings.distance].parameters
    is_by_shape = (
        settings.compare == "shape" if settings.window else choose_comparison(run, logs) == "shape"
    )
    if not is_by_shape or "band" not in parameters:
        return []
    lengths, channel_count = (
        logs.lengths,
        len(get_channel_assessment(run).select(settings.channels)),
    )
    if settings.window:
        size = max(2, round(settings.window / get_time_step(logs)))
        lengths = np.full(max(1, int(lengths.sum() // size)), size)

    def create_estimate(label: str, **changes: Any) -> DurationEstimate:
        return DurationEstimate(
            label,
            changes,
            _estimate_duration_s(lengths, max(channel_count, 1), replace(settings, **changes)),
        )

    if (exact := create_estimate("As it is")).seconds < MIN_REPORTED_DURATION_S:
        return []
    longest = int(min(lengths.max(), settings.points or np.inf))
    band, points = max(1, round(BAND_FRACTION * longest)), max(2, longest // DOWNSAMPLING_FACTOR)
    quicker = [
        create_estimate(f"With a band of {band:,} points", band=band),
        create_estimate(f"Downsampled to {points:,} points", points=points),
    ]
    return [exact, *(other for other in quicker if other.seconds < 0.8 * exact.seconds)]


def _estimate_duration_s(lengths: np.ndarray, channel_count: int, settings: LogSettings) -> float:
    count, size = len(lengths), get_sample_size(len(lengths), settings.sample)
    pair_count = size * (size - 1) / 2 + (count > size) * (
        count * (PIVOT_COUNT + CANDIDATES_PER_PIVOT) + size**2 / 3
    )
    sampled_lengths = np.sort(lengths)[:: count // 200 + 1] / get_downsampling_factor(
        lengths, settings.points
    )
    longer, shorter = (
        np.maximum.outer(sampled_lengths, sampled_lengths),
        np.minimum.outer(sampled_lengths, sampled_lengths),
    )
    band_widths = shorter
    if settings.band is not None:
        band_widths = np.minimum(shorter, 2 * settings.band + longer - shorter + ROWS_PER_PASS)
    return float(
        pair_count
        * (longer * band_widths).mean()
        / _measure_cells_per_second(settings.distance, channel_count)
    )


@cache
def _measure_cells_per_second(distance: str, channel_count: int, points: int = 250) -> float:
    """Time one small tile, and scale to all cores."""
    values = np.random.default_rng(0).normal(size=(WIDTH * points, channel_count))
    calculator = TileCalculator(Series.from_lengths(values, [points] * WIDTH), Metric(distance))
    durations = []
    for _ in range(3):
        start = time.perf_counter()
        calculator((np.arange(WIDTH), np.arange(WIDTH)))
        durations.append(time.perf_counter() - start)
    return get_core_count() * (WIDTH * points) ** 2 / min(durations)
