"""The cleaning and the cycle's match in sentences."""

import math

import numpy as np

from app.ui.summaries import AnalysisNotes
from clustering.analyses.cycle.cleaning import RULES
from clustering.analyses.cycle.fleet import describe_speed_source
from clustering.analyses.cycle.indicators import DrivingProfile, compute_profile
from clustering.analyses.cycle.result import CycleResult
from clustering.core.formatting import format_count


def list_findings(result: CycleResult) -> list[str]:
    lines = [describe_cycle(result), describe_imbalance(result)]
    if (speeds := result.reference) is not None:
        match = _describe_match(compute_profile(speeds), result.data_profile)
        lines.append(f"The reference, against the data: {format_extent(speeds)}. {match}")
    changes = [
        f"{RULES[rule]}: {event_count:,} ({seconds:,} s)"
        for rule, (event_count, seconds) in result.trips.count_changes().items()
        if event_count
    ]
    return [*lines, f"Speed: {describe_speed_source(result.run.read())}.", *changes]


def describe_imbalance(result: CycleResult) -> str:
    """Return "" unless one vehicle outweighs all the others."""
    fleet = result.fleet
    fraction = fleet.seconds.max() / fleet.seconds.sum()
    if len(fleet.names) <= 2 or fraction <= 0.5 or result.settings.equal_vehicles:
        return ""
    return f"Vehicle {fleet.names[fleet.seconds.argmax()]} has {fraction:.0%} of the data."


def format_extent(speeds: np.ndarray) -> str:
    return f"{len(speeds) - 1:,} s and {speeds.sum() / 3600:,.1f} km"


def describe_cycle(result: CycleResult) -> str:
    cycle, data = result.cycle, result.data_profile
    composition = (
        f"{format_extent(cycle.speeds)} from {format_count(len(cycle.items), 'micro-trip')}, with "
    )
    composition += format_count(cycle.join_count, "join")
    if ramps := sum(part.end - part.start for part in cycle.parts if part.item is None):
        composition += f" and {ramps} s of ramps"
    weighting_note = " Vehicles weigh equally." if result.settings.equal_vehicles else ""
    return f"{composition}. {_describe_match(cycle.profile, data)}{weighting_note}"


def _describe_match(profile: DrivingProfile, data: DrivingProfile) -> str:
    max_error_pct = math.ceil(100 * profile.compute_max_error_pct(data)) / 100
    verdict = (
        f"All indicators within {max_error_pct:g}%"
        if max_error_pct <= 2
        else f"The worst indicator is {max_error_pct:.0f}% off"
    )
    return f"{verdict}; total variation {profile.compute_total_variation(data):.2f}."


NOTES = AnalysisNotes(list_findings)
