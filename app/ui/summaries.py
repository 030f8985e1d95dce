"""A result in a few words, for the page and the command line."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from clustering.core.formatting import format_count, pluralise_noun
from clustering.core.tracks import Segments, Tracks
from clustering.pipeline.result import Result
from clustering.settings.reading import SPEED_UNITS


@dataclass(frozen=True)
class AnalysisNotes[R: Result]:
    """What an analysis has to say of a result, in sentences.

    Attributes:
        check_result: Raises `InputError` if a command's options do not fit the data.
    """

    list_findings: Callable[[R], list[str]]
    check_result: Callable[[R], None] = field(default=lambda result: None)


def get_headline(result: Result) -> list[tuple[str, str]]:
    """(value, name) pairs."""
    figures = get_counts(result)
    if not result.visible.all():
        figures[0] = (f"{result.visible.sum():,} of {figures[0][0]}", f"{result.item_noun}s shown")
        figures[2] = (f"{(result.anomalies.flagged & result.visible).sum():,}", "flagged")
    if result.stitched_count and result.settings.method == "auto":
        # Each fragment lies far from the complete tracks of its route, so the silhouette says
        # little.
        figures.append((f"{result.stitched_count:,}", "rejoined"))
    elif math.isnan(result.silhouette):
        figures.append(("silhouette", "not defined"))
    else:
        noise = (
            f" ({result.noise_fraction:.1%} noise)"
            if result.noise_fraction and result.assignment.eps is not None
            else ""
        )
        figures.append((f"{result.silhouette:.2f}", f"silhouette{noise}"))
    if result.agreement:
        figures.append((f"{result.agreement.ari:.2f}", "ARI"))
    return figures


def get_counts(result: Result) -> list[tuple[str, str]]:
    item_count = len(result.labels if isinstance(result.tracks, Segments) else result.tracks.ids)
    cluster_count = len(result.medoids)
    return [
        (f"{item_count:,}", pluralise_noun(result.item_noun, item_count)),
        (f"{cluster_count:,}", pluralise_noun(result.analysis.cluster_noun, cluster_count)),
        (f"{result.anomalies.flagged.sum():,}", "flagged"),
    ]


def describe_contents(tracks: Tracks, input_kind: str) -> str:
    """'16 tracks, 1,533 positions.'"""
    if input_kind == "channels":
        rows, columns = (
            format_count(len(tracks.values), "row"),
            format_count(len(tracks.channels), "column"),
        )
        return f"{format_count(len(tracks.ids), 'log')}, {rows}, {columns} of numbers."
    if input_kind == "positions":
        positions = format_count(len(tracks.values), "position")
        return f"{format_count(len(tracks.ids), 'track')}, {positions}."
    logs = format_count(len(tracks.ids), "speed log")
    summary = f"{logs} in {SPEED_UNITS[tracks.unit]}, {len(tracks.values):,} rows"
    if not tracks.is_timed:
        return f"{summary}."
    steps, speeds = np.diff(tracks.times), tracks.values[:, 0]
    # A logger that is silent for long has been switched off.
    driven = (np.diff(tracks.series.item_indices) == 0) & (steps <= 5 * np.median(steps))
    metres = ((speeds[1:] + speeds[:-1]) / 2 * steps)[driven].sum()
    distance_text = f"{metres:,.0f} m" if metres < 1e5 else f"{metres / 1000:,.0f} km"
    return f"{summary}, {distance_text} driven."


def list_import_notes(tracks: Tracks) -> list[str]:
    """Everything that was repaired, set aside or skipped."""
    lines = [note[0].upper() + note[1:] for note in tracks.notes[:5]]
    lines += [
        f"{repair[0].upper()}{repair[1:]}: {count:,}" for repair, count in tracks.repairs.items()
    ]
    for reason, count in Counter(filter(None, tracks.exclusion_reasons)).items():
        lines.append(f"Set aside ({reason}): {count:,}")
    if skipped := tracks.skipped_files:
        more = f" and {len(skipped) - 5:,} more" if len(skipped) > 5 else ""
        lines.append(f"Files skipped: {'; '.join(skipped[:5])}{more}")
    return lines


def describe_sample(result: Result) -> str:
    """Empty where every item was compared with every other."""
    if not result.space.sample.is_partial:
        return ""
    return (
        f"The {result.analysis.cluster_noun}s were found in a sample of {len(result.space):,}: a "
        f"random draw, and the {result.item_noun}s least like it, so that rare ones are kept. All "
        f"{len(result.labels):,} are labelled, checked, counted and exported."
    )


def list_notes[R: Result](result: R, notes: AnalysisNotes[R]) -> list[str]:
    """Return what the analysis found, then how the data was treated."""
    lines = [
        *result.messages,
        *notes.list_findings(result),
        describe_sample(result),
        *list_import_notes(result.tracks),
    ]
    return [line for line in lines if line]
