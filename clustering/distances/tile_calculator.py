"""One metric over one set of series: all that a thread or a Dask worker needs for any tile."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from clustering.core.series import Series
from clustering.distances.correlation import PRODUCT_DISTANCES
from clustering.distances.kernels import tile
from clustering.distances.kernels.lcss import compute_uncertain_range
from clustering.distances.kernels.normalisation import find_channel_ranges, normalise_points
from clustering.distances.kernels.simd import WIDTH
from clustering.distances.registry import DEFAULT_TOLERANCE_FRACTION, DISTANCES

# Rows and columns, as indices of series. Columns rise in length. With no columns, the rows are
# compared with each other, and only the part below the diagonal means anything.
Tile = tuple[np.ndarray, np.ndarray | None]

# From this many channels and points on, DTW is quicker by inner products. Below this share of the
# two series' sums of squares, those have lost too many digits, and the pair is measured again.
PRODUCT_MIN_CHANNELS, PRODUCT_MIN_POINTS, CANCELLATION_LIMIT = 8, 48, 2.0**-7
# Up to this many channels, a kernel is compiled for their number.
MAX_UNROLLED_CHANNELS = 3
# From this length on, staggered rows save more than their padding costs. They need AVX-512.
STAGGERED_MIN_POINTS = 64 if WIDTH == 16 else math.inf


@dataclass(frozen=True)
class Metric:
    name: str = "dtw"
    band: int | None = None
    tolerance: float | None = None
    # Divide DTW and Euclidean by the square root of the longer length, which gives the data's own
    # units.
    per_point: bool = False

    def __post_init__(self) -> None:
        if self.name not in DISTANCES:
            raise ValueError(f"unknown metric {self.name!r}; choose from {', '.join(DISTANCES)}")
        for parameter in ("band", "tolerance"):
            is_given = getattr(self, parameter) is not None
            if is_given and parameter not in DISTANCES[self.name].parameters:
                raise ValueError(f"{self.name} takes no {parameter}")
        if self.band is not None and (not isinstance(self.band, Integral) or self.band < 0):
            raise ValueError(f"band must be a whole number, 0 or more; got {self.band!r}")
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise ValueError(f"tolerance must be finite, 0 or more; got {self.tolerance!r}")


class TileCalculator:
    """Computes tiles of `metric` over `series`. Calling it with a `Tile` returns float32
    distances.
    """

    def __init__(self, series: Series, metric: Metric) -> None:
        self.metric, self.lengths = metric, np.array(series.lengths)
        self.scale, tolerance, self.exact_values = 1.0, 0.0, np.empty((0, 0))
        if DISTANCES[metric.name].needs_equal_lengths and np.ptp(self.lengths):
            raise ValueError(
                f"{metric.name} needs series of one length; these have "
                f"{self.lengths.min()} to {self.lengths.max()} points"
            )
        if metric.name in PRODUCT_DISTANCES:
            centre = series.values.mean(axis=0) if metric.name == "euclidean" else 0
            self.values = np.ascontiguousarray(series.values - centre)
        else:
            # Centred in float64, so that UTM coordinates keep their centimetres in float32, and
            # scaled by a power of two, which is exact, so that squares cannot overflow.
            lows, highs = find_channel_ranges(series.values)
            extent = float((highs - lows).max())
            self.scale = math.ldexp(1.0, math.frexp(extent)[1])
            self.values = np.empty(series.values.shape, np.float32)
            normalise_points(series.values, (lows + highs) / 2, self.scale, self.values)
        if metric.name == "lcss":
            self.exact_values = np.array(series.values, np.float64, order="C")
            default_tolerance = DEFAULT_TOLERANCE_FRACTION * extent
            tolerance = float(default_tolerance if metric.tolerance is None else metric.tolerance)
        self.lcss_limits = (
            tolerance,
            *compute_uncertain_range(tolerance / self.scale, series.values.shape[1]),
        )
        self.offsets = np.array(series.offsets)
        self.band = min(int(metric.band or 0), int(series.lengths.max()))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.metric, self.scale, self.lcss_limits)).encode())
        digest.update((self.exact_values if self.exact_values.size else self.values).data)
        digest.update(self.offsets.data)
        return digest.hexdigest()

    def __sizeof__(self) -> int:
        """Dask weighs this when it decides where a task runs."""
        return self.values.nbytes + self.exact_values.nbytes

    def estimate_cost(self, tile: Tile) -> float:
        """Return the number of value pairs that `tile` compares, ignoring any band."""
        rows, columns = tile
        row_point_count = float(self.lengths[rows].sum())
        others = rows if columns is None else columns
        column_point_count = (
            len(others)
            if self.metric.name in PRODUCT_DISTANCES
            else float(self.lengths[others].sum())
        )
        return (
            row_point_count
            * column_point_count
            * self.values.shape[1]
            / (2 if columns is None else 1)
        )

    @property
    def fixed_side_length(self) -> int | None:
        """The series per tile side for the product distances, and None for the others."""
        if self.metric.name == "sbd":  # A tile holds every shift of every pair.
            return int(np.clip(1000 / self.lengths.max() ** 0.5, 1, 128))
        value_count = self.lengths.max() * self.values.shape[1]
        return (
            int(np.clip(4e6 / value_count, 8, 512))
            if self.metric.name in PRODUCT_DISTANCES
            else None
        )

    def __call__(self, tile: Tile) -> np.ndarray:
        rows, lower = tile[0], tile[1] is None
        columns = rows if tile[1] is None else tile[1]
        row_lengths, column_lengths = self.lengths[rows], self.lengths[columns]
        if self.metric.name in PRODUCT_DISTANCES:
            distances = PRODUCT_DISTANCES[self.metric.name](
                self._stack_padded(rows), self._stack_padded(columns), row_lengths, column_lengths
            )
            per_point = self.metric.per_point and self.metric.name == "euclidean"
            return (distances / (row_lengths[0] ** 0.5 if per_point else 1)).astype(np.float32)
        return self.convert_to_distances(self._run_kernels(rows, columns, lower), rows, columns)

    def convert_to_distances(
        self, raw: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """Turn a kernel's (rows, columns) output into distances in the data's units, in place."""
        row_lengths = self.lengths[rows].astype(np.float32)
        column_lengths = self.lengths[columns].astype(np.float32)
        if self.metric.name == "lcss":
            shorter = np.minimum.outer(row_lengths, column_lengths)
            return (shorter - raw) / shorter
        if self.metric.name == "dtw" and self.metric.per_point:
            raw /= np.maximum.outer(row_lengths, column_lengths)
        if self.metric.name != "sspd":
            np.sqrt(raw, out=raw)
        raw *= np.float32(self.scale)
        return raw

    def _run_kernels(self, rows: np.ndarray, columns: np.ndarray, lower: bool) -> np.ndarray:
        """Run a faster kernel first where there is one, then the exact kernel on the pairs left."""
        raw = np.zeros((len(rows), len(columns)), np.float32)
        series = Series(self.values, self.offsets)
        name = self.metric.name
        is_unbanded = self.metric.band is None
        if is_unbanded and name == "frechet":
            self._run_kernel(raw, "endpoint frechet", series, rows, columns, lower)
            is_pending = np.isinf(raw)
        elif is_unbanded and name == "dtw" and self._suits_products:
            factors, norms = _factorise_squared_distances(series.take(rows), series.take(columns))
            row_indices, column_indices = np.split(np.arange(len(factors)), [len(rows)])
            self._run_kernel(raw, "dtw by products", factors, row_indices, column_indices, lower)
            is_pending = raw < CANCELLATION_LIMIT * np.add.outer(
                norms[row_indices], norms[column_indices]
            )
            is_pending &= np.tri(*raw.shape, -1, bool) if lower else True
        else:
            name = (
                "staggered dtw"
                if is_unbanded and name == "dtw" and self._suits_staggering
                else name
            )
            self._run_kernel(raw, name, series, rows, columns, lower)
            return raw
        if is_pending.any():
            self._run_kernel(raw, name, series, rows, columns, False, is_pending)
        return raw

    @cached_property
    def _suits_products(self) -> bool:
        return bool(
            self.values.shape[1] >= PRODUCT_MIN_CHANNELS
            and np.median(self.lengths) >= PRODUCT_MIN_POINTS
        )

    @cached_property
    def _suits_staggering(self) -> bool:
        typical_length = np.average(self.lengths, weights=self.lengths)
        return bool(
            self.values.shape[1] <= MAX_UNROLLED_CHANNELS and typical_length >= STAGGERED_MIN_POINTS
        )

    def _run_kernel(
        self,
        raw: np.ndarray,
        name: str,
        series: Series,
        rows: np.ndarray,
        columns: np.ndarray,
        lower: bool,
        pair_mask: np.ndarray | None = None,
    ) -> None:
        values, offsets, channels = series.values, series.offsets, series.values.shape[1]
        parts, column_indices = np.array([[0, len(rows), 0, len(columns)]]), np.arange(len(columns))
        if pair_mask is not None:
            row_indices, ends = np.arange(len(rows)), np.r_[0, pair_mask.sum(axis=1).cumsum()]
            parts = np.column_stack([row_indices, row_indices + 1, ends[:-1], ends[1:]])
            column_indices = np.flatnonzero(pair_mask) % len(columns)
        longest = max(int((offsets[side + 1] - offsets[side]).max()) for side in (rows, columns))
        scratch = tile.allocate_scratch(longest, channels)
        fixed_channels = channels * (channels <= MAX_UNROLLED_CHANNELS)
        kernel = tile.compile_tile_kernel(name, fixed_channels, self.metric.band is not None)
        kernel(
            values,
            offsets,
            rows,
            columns,
            lower,
            parts,
            column_indices,
            self.band,
            self.exact_values,
            self.lcss_limits,
            scratch,
            raw,
        )

    def _stack_padded(self, items: np.ndarray) -> np.ndarray:
        """Return a (series, points, channels) array, padded with zeros."""
        point_indices = np.arange(self.lengths[items].max())
        is_present = point_indices < self.lengths[items, None]
        stacked = self.values[self.offsets[items, None] + point_indices * is_present]
        stacked[~is_present] = 0
        return stacked


def _factorise_squared_distances(queries: Series, others: Series) -> tuple[Series, np.ndarray]:
    """Return `queries` and `others` joined and extended, so that the inner product of a query's
    point and another's is their squared distance; and each series' sum of squares.
    """
    joined = Series.from_lengths(
        np.r_[queries.values, others.values], np.r_[queries.lengths, others.lengths]
    )
    centred, query_point_count = joined.values - joined.values.mean(axis=0), len(queries.values)
    squares = np.einsum("ij,ij->i", centred, centred)
    factors = np.column_stack([centred, squares, np.ones_like(squares)])
    factors[:query_point_count, :-2] *= -2
    factors[:query_point_count, -2:] = factors[:query_point_count, :-3:-1].copy()
    return Series(factors, joined.offsets), np.add.reduceat(squares, joined.offsets[:-1])
