"""The turning counts in sentences."""

from app.ui.summaries import AnalysisNotes
from clustering.analyses.routes.counts.turning_counts import TurningCounts
from clustering.analyses.routes.preprocessing.clock import DAY_S, format_clock
from clustering.analyses.routes.preprocessing.vehicles import CYCLE, PEDESTRIAN
from clustering.analyses.routes.result import RouteResult
from clustering.core.formatting import format_count
from clustering.core.tracks import looks_like_pixels
from clustering.errors import InputError

MAX_LISTED_COUNT = 3
_OTHER_KIND_NOUNS = {CYCLE: "cycle", PEDESTRIAN: "pedestrian crossing"}


def list_findings(result: RouteResult) -> list[str]:
    if (counts := result.counts) is None:
        return ["This scene does not look like a junction, so there are no turning counts."]
    leg_count = sum(not leg.is_ignored for leg in result.movements.legs)
    unknown_count = int((counts.motor_trips["turn"] == "unknown").sum())
    unclear = f", {unknown_count:,} of them with an unknown movement" if unknown_count else ""
    lines = [f"{format_count(len(counts.motor_trips), 'vehicle')} on {leg_count} legs{unclear}."]
    lines += _describe_recording(result, counts)
    kinds = counts.trips["kind"]
    if others := [
        format_count(n, noun)
        for kind, noun in _OTHER_KIND_NOUNS.items()
        if (n := (kinds == kind).sum())
    ]:
        lines.append(f"Counted apart: {', '.join(others)}.")
    if result.filter_description:
        lines.append(f"Only: {result.filter_description}.")
    if counts.uncounted:
        listed = ", ".join(f"{reason} ({count:,})" for reason, count in counts.uncounted.items())
        lines.append(f"Not counted: {listed}.")
    if result.settings.y_down is None and looks_like_pixels(result.tracks):
        direction = "down" if result.y_down else "up"
        lines.append(
            f"y is taken to grow {direction}ward. If it does not, left and right are swapped."
        )
    return lines


def _describe_recording(result: RouteResult, counts: TurningCounts) -> list[str]:
    lines = []
    if conflicting_tracks := result.space.traffic_model.vehicles.conflicting_tracks:
        first, second = (
            result.tracks.sources[index]
            for index in result.tracks.entry_indices[conflicting_tracks]
        )
        lines.append(
            f"Totals only: {first} and {second} cover the same times, and have no dates. For "
            "quarters of an hour, analyse each file apart."
        )
    elif peak := counts.peak:
        hour = f"Peak hour from {format_clock(peak.start)}"
        lines.append(f"{hour}: {peak.volume:,} vehicles, peak-hour factor {peak.factor:.2f}.")
    elif counts.quarters:
        lines.append("No peak hour: that needs four whole quarters of an hour in a row.")
    elif len(result.space.traffic_model.vehicles.recording_spans):
        lacking = "start time" if result.clock.ticks_per_second else "start time and frame rate"
        lines.append(f"Totals only. Give the {lacking} for quarters of an hour.")
    else:
        lines.append("Totals only: the tracks share no clock.")
    if peaks := [f"{format_clock(hour.start)} ({hour.volume:,})" for hour in counts.other_peaks]:
        lines.append(f"Other half days peak from {_format_list(peaks)}.")
    if breaks := [_format_interval(*ends) for ends in counts.breaks]:
        lines.append(f"Not recorded: {_format_list(breaks)}.")
    return lines


def _check_classes(result: RouteResult) -> None:
    classes = set(result.tracks.classes)
    for name in set(result.settings.classes or ()) - classes:
        listed = ", ".join(sorted(classes - {""})) or "none"
        raise InputError(f"No track has the class {name!r}. The classes are: {listed}.")


def _format_list(texts: list[str]) -> str:
    unlisted_count = len(texts) - MAX_LISTED_COUNT
    return ", ".join(texts[:MAX_LISTED_COUNT]) + (
        f" and {unlisted_count:,} more" if unlisted_count > 0 else ""
    )


def _format_interval(start: float, end: float) -> str:
    start, end = (round(time / 60) * 60 for time in (start, end))
    same_day = start // DAY_S == end // DAY_S
    return f"{format_clock(start)} to {format_clock(end % DAY_S if same_day else end)}"


NOTES = AnalysisNotes(list_findings, _check_classes)
