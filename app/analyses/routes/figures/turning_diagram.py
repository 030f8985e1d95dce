"""The turning-movement diagram."""

from html import escape

import numpy as np

from app.ui.colours import PALETTE
from app.ui.figures.style import (
    INK,
    Figure,
    create_axis,
    create_figure,
    create_message_figure,
    encode_items,
)
from clustering.analyses.routes.counts.turning_counts import TurningCounts
from clustering.analyses.routes.geometry.polylines import compute_angle_degrees
from clustering.analyses.routes.junction.legs import compute_bearings, find_junction_centre
from clustering.analyses.routes.result import RouteResult

# In the diagram's own units, in which the junction's radius is 1.
ARROW_SPACING, ARM_LENGTH, LABEL_RADIUS = 0.17, 1.2, 1.4
MIN_LEG_SEPARATION_DEGREES = 50


def plot_turning_diagram(result: RouteResult, counts: TurningCounts) -> Figure:
    """North is up. Each movement has an arrow as wide as its count, which stands at its tail."""
    legs = [leg for leg in result.movements.legs if not leg.is_ignored]
    trips = counts.motor_trips[counts.motor_trips["turn"] != "unknown"]
    if trips.empty:
        return create_message_figure("No motor vehicle has a known movement.")
    outward = dict(zip((leg.name for leg in legs), _compute_leg_directions(result, legs)))
    side = 1j * _infer_driving_side(result)
    groups, vehicles = trips.groupby(["from_leg", "to_leg"]).indices, trips["vehicle"].to_numpy()
    max_count, get_track_indices = (
        max(map(len, groups.values())),
        result.space.traffic_model.vehicles.get_track_indices,
    )
    traces, annotations, arrowheads = [], [], []
    for colour, entry in zip(PALETTE * len(legs), outward):
        # From the middle of the road outward: the U-turn, then the far turn, then the near one.
        exits = [exit_leg for start, exit_leg in groups if start == entry]
        exits.sort(
            key=lambda exit_leg: (
                np.angle(outward[exit_leg] / outward[entry]) * -side.imag % (2 * np.pi)
            )
        )
        for slot, exit_leg in enumerate(exits):
            rows = groups[entry, exit_leg]
            line = _build_arrow_path(
                outward[entry], outward[exit_leg], side, ARROW_SPACING * (slot + 0.7)
            )
            width = 1 + 9 * len(rows) / max_count
            click_action = {"select": encode_items(get_track_indices(vehicles[rows]))}
            heading = 90 - np.angle(outward[exit_leg], deg=True)
            arrowheads.append((line[-1].real, line[-1].imag, heading, 7 + 1.3 * width, colour))
            traces.append(
                {
                    "x": line.real.round(3).tolist(),
                    "y": line.imag.round(3).tolist(),
                    "mode": "lines",
                    "line": {"color": colour, "width": width},
                    "opacity": 0.8,
                    "customdata": [click_action] + [None] * (len(line) - 1),
                    "hovertext": escape(
                        f"{entry} to {exit_leg}, {trips['turn'].iloc[rows[0]]}: {len(rows):,}"
                    ),
                    "hoverinfo": "text",
                }
            )
            steep = abs(outward[entry].imag) > 0.7
            annotations.append(
                _create_annotation(line[0] + 0.18 * outward[entry], f"{len(rows):,}", 10)
                | {"textangle": -90 * steep}
            )
        total = (counts.motor_trips["to_leg"] == entry).sum()
        position = outward[entry] * (LABEL_RADIUS - 0.32 * side + 0.05)
        annotations.append(
            _create_annotation(position, f"<b>{escape(entry[:14])}</b><br>{total:,} out", 11)
        )
    x, y, angles, sizes, colours = zip(*arrowheads)
    marker = {"symbol": "triangle-up", "angle": angles, "size": sizes, "color": colours}
    marker |= {"opacity": 0.8, "line": {"width": 0}}
    traces.append({"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "skip"})
    hidden = create_axis(visible=False, range=[-1.75, 1.75])
    return create_figure(
        traces,
        hidden,
        hidden | {"scaleanchor": "x"},
        annotations=annotations,
        margin=dict.fromkeys("lrtb", 2),
        hovermode="closest",
    )


def _create_annotation(position: complex, text: str, size: int) -> Figure:
    font = {"size": size, "color": INK}
    return {"x": position.real, "y": position.imag, "text": text, "showarrow": False, "font": font}


def _compute_leg_directions(result: RouteResult, legs: list) -> np.ndarray:
    """Each leg's bearing, nudged apart where a driveway points the same way as a street."""
    centre = find_junction_centre(legs)
    offset_angles = [compute_angle_degrees(leg.outward, leg.position - centre) for leg in legs]
    angles = compute_bearings(legs, result.north, result.y_down)
    angles = (angles + np.array(offset_angles) * (0.1 if result.y_down else -0.1)) % 360
    order = np.argsort(angles)
    for _ in range(200):
        gaps = np.diff(angles[order], append=angles[order[0]] + 360)
        corrections = np.maximum(min(MIN_LEG_SEPARATION_DEGREES, 360 / len(legs)) - gaps, 0) / 2
        if not corrections.any():
            break
        angles[order] += np.roll(corrections, 1) - corrections
    return np.exp(1j * np.radians(90 - angles))


def _infer_driving_side(result: RouteResult) -> int:
    """1 where traffic keeps right, -1 where it keeps left."""
    movements, ends = result.movements, result.space.traffic_model.ends
    votes = 0.0
    for index, leg in enumerate(movements.legs):
        entering, leaving = (
            ends.positions[movements.entry_legs == index, 0],
            ends.positions[movements.exit_legs == index, 1],
        )
        if len(entering) and len(leaving):
            votes += np.sign(((entering.mean() - leaving.mean()) * np.conj(leg.outward)).imag)
    return 1 if votes == 0 or (votes > 0) != result.y_down else -1


def _build_arrow_path(
    entry: complex, exit_leg: complex, side: complex, offset: float
) -> np.ndarray:
    start, end = entry * (0.8 + side * offset), exit_leg * (0.8 - side * 0.3)
    handle_length, t = max(0.25, abs(end - start) * 0.4), np.linspace(0, 1, 24)
    curve = (1 - t) ** 3 * start + t**3 * end
    curve += (
        3
        * t
        * (1 - t)
        * ((1 - t) * (start - handle_length * entry) + t * (end - handle_length * exit_leg))
    )
    return np.r_[start + (ARM_LENGTH - 0.8) * entry, curve, end + (ARM_LENGTH - 0.9) * exit_leg]
