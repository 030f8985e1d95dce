"""Logs: channels on an even clock, compared by shape, by features, or by their dynamics."""

from functools import partial

import numpy as np

from clustering.analyses.logs.methods import LOG_METHODS
from clustering.analyses.logs.result import LogResult
from clustering.analyses.logs.road_adjustment import (
    compute_intensity_features,
    find_speed_channel,
    select_behaviour_channels,
    standardise_by_speed,
)
from clustering.analyses.logs.settings import LogSettings
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks
from clustering.distances.registry import DISTANCES
from clustering.features.extraction import Features, combine_features, extract_features
from clustering.features.reservoir import compute_reservoir_models
from clustering.methods.dispatch import run_method
from clustering.pipeline.run import Run
from clustering.space.distance_space import DistanceSpace
from clustering.space.reduction import reduce_to_points
from clustering.timeseries.channels import (
    get_channel_assessment,
)
from clustering.timeseries.resampling import get_time_step, resample_logs, split_into_windows
from clustering.timeseries.scaling import impute_missing, scale_channels

# A log is short up to this many seconds and this many points: an event, not a drive.
MAX_SHORT_DURATION_S, MAX_SHORT_POINTS = 120, 2000
# Fewer logs than this are no data to cluster. If they are long, they are cut into about this many
# windows, of one of these lengths.
MIN_LOG_COUNT, TARGET_WINDOW_COUNT, MIN_WINDOW_POINTS = 4, 50, 20
WINDOW_LENGTHS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600)
MIN_DRIVE_DURATION_S = 300
# A cluster is undersized with one member, or with less than this fraction of the items.
MIN_CLUSTER_FRACTION = 0.015


def _get_resampled_logs(run: Run[LogSettings]) -> tuple[Tracks, list[object]]:
    channels = get_channel_assessment(run)
    channel_indices = channels.select(run.settings.channels)
    key = [run.reading_key, channel_indices]
    return run.cache.get(
        Tracks, key, lambda: resample_logs(run.read(), channels, channel_indices)
    ), key


def choose_window_length(run: Run[LogSettings]) -> float:
    """Return the user's window length, or else 0 unless there are too few logs."""
    logs = _get_resampled_logs(run)[0]
    if run.settings.window is not None:
        return run.settings.window
    if len(logs.series) >= MIN_LOG_COUNT or _are_short(logs):
        return 0
    step = get_time_step(logs)
    target_length = step * max(len(logs.values) / TARGET_WINDOW_COUNT, MIN_WINDOW_POINTS)
    return min(
        WINDOW_LENGTHS,
        key=lambda length: abs(np.log(length / target_length)) + 9 * (length < 2 * step),
    )


def get_items(run: Run[LogSettings]) -> Tracks:
    (logs, key), window = _get_resampled_logs(run), choose_window_length(run)
    return (
        run.cache.get(Segments, [key, window], lambda: split_into_windows(logs, window))
        if window
        else logs
    )


def choose_comparison(run: Run[LogSettings], logs: Tracks) -> str:
    """A window opens at no particular moment, so its shape means little."""
    asks_for_shape = run.settings.distance != "dtw" or run.settings.band is not None
    asks_for_shape |= run.settings.method == "dtw-kmeans" or run.settings.points is not None
    short = _are_short(logs) and not isinstance(logs, Segments)
    return run.settings.compare or ("shape" if short or asks_for_shape else "style")


def get_downsampling_factor(lengths: np.ndarray, max_points: int | None) -> float:
    return max(1.0, lengths.max() / max_points) if max_points else 1.0


def analyse_logs(run: Run[LogSettings]) -> LogResult:
    logs, settings, cache = get_items(run), run.settings, run.cache
    comparison, key = choose_comparison(run, logs), [logs.digest, settings.scaling]
    factor, features = (
        get_downsampling_factor(logs.lengths, settings.points),
        list[tuple[list[str], Features]](),
    )

    def prepare_signals() -> Series:
        return impute_missing(scale_channels(logs.series.downsample(factor), settings.scaling))

    if comparison == "shape":
        needs_equal_lengths = DISTANCES[settings.distance].needs_equal_lengths

        def prepare_shapes() -> Series:
            series = prepare_signals()
            if not needs_equal_lengths or np.ptp(series.lengths) == 0:
                return series
            rows = series.resample_to_length(points := int(np.median(series.lengths)))
            return Series.from_lengths(
                rows.reshape(-1, rows.shape[2]), np.full(len(series), points)
            )

        series = cache.get(Series, [key, factor, needs_equal_lengths], prepare_shapes)
    elif comparison == "style":
        features, series = _compute_style_features(run, logs)
    else:

        def compute_models() -> Series:
            vectors = compute_reservoir_models(prepare_signals(), settings.seed, run.progress)
            return reduce_to_points(
                vectors / np.maximum(np.linalg.norm(vectors, axis=1), 1e-30)[:, None], 0.99
            )

        series = cache.get(Series, [key, factor, "reservoir", settings.seed], compute_models)

    arguments = run.get_space_arguments(
        series, settings.distance if comparison == "shape" else "euclidean"
    )
    arguments["item_noun"] = "window" if isinstance(logs, Segments) else "log"
    min_cluster_size = max(2, round(MIN_CLUSTER_FRACTION * len(series))) if len(series) > 3 else 1
    space = DistanceSpace(**arguments, min_cluster_size=min_cluster_size)
    return LogResult.create(
        run,
        logs,
        space,
        run_method(LOG_METHODS, space, settings),
        comparison=comparison,
        features=features,
        channels=get_channel_assessment(run),
        window=choose_window_length(run),
        allows_for_road=comparison == "style" and should_adjust_for_road(run, logs),
        has_short_logs=_are_short(logs) and not isinstance(logs, Segments),
    )


def should_adjust_for_road(run: Run[LogSettings], logs: Tracks) -> bool:
    """By default for drives only: the road is much of what tells one minute from another."""
    if find_speed_channel(logs) is None:
        return False
    if run.settings.allow_for_road is not None:
        return run.settings.allow_for_road
    return bool(
        logs.is_timed
        and np.median(logs.lengths) * get_time_step(logs) >= MIN_DRIVE_DURATION_S
        and run.settings.scaling == "dataset"
    )


def _compute_style_features(
    run: Run[LogSettings], logs: Tracks
) -> tuple[list[tuple[list[str], Features]], Series]:
    """Return each family's channel names and features, and the points that they reduce to."""
    settings, cache, adjusts_for_road = run.settings, run.cache, should_adjust_for_road(run, logs)
    key, names, series = (
        [logs.digest, settings.scaling, adjusts_for_road],
        logs.channels,
        logs.series,
    )
    named_families, weights = [], [1.0] * len(settings.features)
    if adjusts_for_road:
        behaviour = cache.get(
            Tracks, [logs.digest, "conduct"], lambda: select_behaviour_channels(logs)
        )
        speeds = logs.values[:, find_speed_channel(logs)]
        series = cache.get(
            Series,
            [logs.digest, "by speed"],
            lambda: standardise_by_speed(behaviour.series, speeds),
        )
        named_families = [
            (
                behaviour.channels,
                cache.get(
                    Features,
                    [logs.digest, "intensity"],
                    lambda: compute_intensity_features(behaviour.series),
                ),
            )
        ]
        names = [f"{name} (for the speed)" for name in behaviour.channels]
        weights = [len(weights), *weights]
    # Features are standardised one by one, so over the whole data set they may keep their units.
    if settings.scaling != "dataset":
        series = cache.get(Series, key, partial(scale_channels, series, settings.scaling))
    families = extract_features(series, settings.features, settings.seed, cache, run.progress)
    named_families += [(names, family) for family in families]
    key += [sorted(settings.features), settings.seed]
    return named_families, cache.get(
        Series, key, lambda: combine_features([family for _, family in named_families], weights)
    )


def _are_short(logs: Tracks) -> bool:
    points = np.median(logs.lengths)
    return bool(
        points <= MAX_SHORT_POINTS
        and (not logs.is_timed or points * get_time_step(logs) <= MAX_SHORT_DURATION_S)
    )
