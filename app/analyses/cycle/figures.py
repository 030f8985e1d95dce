"""The cycle, its distribution beside the data's, and a log before and after cleaning."""

from html import escape

import numpy as np

from app.analyses.cycle.notes import format_extent
from app.ui.colours import ANOMALY_COLOUR, get_cluster_colour
from app.ui.figures.style import (
    ACCENT,
    INK,
    MUTED,
    Figure,
    create_axis,
    create_figure,
    encode_array,
    encode_items,
)
from clustering.analyses.cycle.indicators import (
    BIN_KMH,
    BIN_MPS2,
    KMH_PER_MPS,
    DrivingProfile,
    decode_bin,
)
from clustering.analyses.cycle.result import CycleResult

CONTEXT_S, MAX_POINT_COUNT = 40, 4000
MAX_PLOTTED_MPS2 = 2.5


def plot_cycle(
    result: CycleResult, colours: list[int], selection: list[int], reference_name: str = "reference"
) -> Figure:
    """Plot the cycle's speed, coloured by cluster, above any reference cycle."""
    cycle, traces, selected_items = result.cycle, [], set(selection) & set(result.cycle.items)
    for part in cycle.parts:
        cluster = -1 if part.item is None else int(result.labels[part.item])
        colour, seconds = get_cluster_colour(cluster, colours), np.arange(part.start, part.end + 1)
        name = "A ramp, not from the data"
        if part.item is not None:
            name = "<br>".join(
                map(escape, [result.tracks.names[part.item], [*result.names, "No group"][cluster]])
            )
        traces.append(
            {
                "x": encode_array(seconds),
                "y": encode_array(cycle.speeds[seconds]),
                "customdata": [{"select": encode_items([] if part.item is None else [part.item])}],
                "mode": "lines",
                "fill": "tozeroy",
                "fillcolor": _add_alpha(
                    colour, 0.6 if part.item in selected_items else 0.08 if selected_items else 0.28
                ),
                "line": {
                    "color": colour,
                    "width": 1.4,
                    "dash": "dot" if part.item is None else "solid",
                },
                "hovertemplate": name.replace("%", "&#37;")
                + "<br>%{x} s: %{y:.0f} km/h<extra></extra>",
                "showlegend": False,
            }
        )
    if joins := [part.start for part in cycle.parts if part.is_joined]:
        marker = {
            "symbol": "diamond",
            "size": 8,
            "color": "white",
            "line": {"color": INK, "width": 1.4},
        }
        marks = {"x": joins, "y": cycle.speeds[joins].tolist(), "mode": "markers", "marker": marker}
        traces.append(marks | {"name": "two stretches joined", "hoverinfo": "skip"})
    max_length, reference_axes = len(cycle.speeds), {}
    x, y = create_axis("time (s)"), create_axis("km/h", rangemode="tozero")
    if result.reference is not None:
        style: Figure = {"mode": "lines", "fill": "tozeroy", "fillcolor": "#e9ecf1", "yaxis": "y2"}
        line: Figure = {"color": MUTED, "width": 1.2}
        traces.append(
            {
                "y": encode_array(result.reference),
                "name": escape(f"{reference_name[:40]}, {format_extent(result.reference)}"),
                "line": line,
                "hovertemplate": "%{y:.0f} km/h<extra></extra>",
            }
            | style
        )
        max_length = max(max_length, len(result.reference))
        top = 1.08 * max(cycle.speeds.max(), result.reference.max())
        y, x = y | {"domain": [0.52, 1], "range": [0, top]}, x | {"anchor": "y2"}
        reference_axes = {"yaxis2": y | {"domain": [0, 0.46]}}
    margin = {"l": 46, "r": 14, "t": 20, "b": 36}
    return create_figure(
        traces, x | {"range": [0, max_length]}, y, showlegend=True, margin=margin, **reference_axes
    )


def plot_distributions(profiles: dict[str, DrivingProfile]) -> Figure:
    top = max(
        decode_bin(code)[0]
        for profile in profiles.values()
        for code, fraction in profile.bin_fractions.items()
        if fraction > 1e-4
    )
    shape = (round(2 * MAX_PLOTTED_MPS2 / BIN_MPS2), round(top / BIN_KMH) + 1)
    traces, layout, titles = [], {}, []
    for index, (name, profile) in enumerate(profiles.items()):
        fractions = np.zeros(shape)
        for code, fraction in profile.bin_fractions.items():
            speed, acceleration = decode_bin(code)
            row = np.clip(round((acceleration + MAX_PLOTTED_MPS2) / BIN_MPS2), 0, shape[0] - 1)
            fractions[row, min(round(speed / BIN_KMH), shape[1] - 1)] += fraction
        suffix, left = str(index + 1) if index else "", index / len(profiles)
        traces.append(
            {
                "type": "heatmap",
                # By its root, since idling alone would take the whole scale.
                "z": np.sqrt(fractions).round(3).tolist(),
                "customdata": fractions.round(5).tolist(),
                **{
                    "x0": BIN_KMH / 2,
                    "dx": BIN_KMH,
                    "y0": BIN_MPS2 / 2 - MAX_PLOTTED_MPS2,
                    "dy": BIN_MPS2,
                },
                **{
                    "xaxis": f"x{suffix}",
                    "zmin": 0,
                    "zmax": 0.4,
                    "showscale": False,
                    "xgap": 1,
                    "ygap": 1,
                },
                "colorscale": [[0, "#fbfcfe"], [0.02, "#edf2fe"], [0.6, ACCENT], [1, "#10224f"]],
                "hovertemplate": "%{customdata:.2%}<extra></extra>",
            }
        )
        domain = [left + 0.01, left + 1 / len(profiles) - 0.01]
        layout[f"xaxis{suffix}"] = create_axis("km/h", domain=domain, showgrid=False)
        position = {
            "x": sum(domain) / 2,
            "y": 1,
            "xref": "paper",
            "yref": "paper",
            "xanchor": "center",
            "yanchor": "bottom",
        }
        titles.append(position | {"text": name, "showarrow": False, "font": {"color": INK}})
    margin = {"l": 40, "r": 6, "t": 18, "b": 34}
    return create_figure(
        traces,
        {},
        create_axis("m/s²", showgrid=False),
        annotations=titles,
        margin=margin,
        hovermode="closest",
        **layout,
    )


def plot_cleaning_event(
    result: CycleResult, log: int, start: float, end: float, top_kmh: float | None = None
) -> Figure:
    logs, trips = result.run.read(), result.trips
    rows = logs.series.get_row_slice(log)
    log_times, margin_s = (
        logs.get_times_s(result.settings.frame_rate)[rows],
        max(CONTEXT_S, (end - start) / 2),
    )
    is_in_log = np.repeat(trips.log_indices == log, trips.series.lengths)

    def select_range(times: np.ndarray, speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        indices = np.flatnonzero((times >= start - margin_s) & (times <= end + margin_s))
        indices = indices[:: len(indices) // MAX_POINT_COUNT + 1]
        return times[indices] - log_times[0], speeds[indices]

    times, speeds = select_range(trips.times[is_in_log], trips.speeds[is_in_log])
    gaps = np.flatnonzero(np.diff(times) > 1.5 * np.median(np.r_[np.diff(times), 1])) + 1
    cleaned = {
        "x": encode_array(np.insert(times, gaps, np.nan), "f8"),
        "y": encode_array(np.insert(speeds, gaps, np.nan)),
    }
    times, speeds = select_range(log_times, logs.values[rows, 0] * KMH_PER_MPS)
    traces = [
        {
            "x": encode_array(times, "f8"),
            "y": encode_array(speeds),
            "name": "as logged",
            "mode": "markers",
            "marker": {"color": ANOMALY_COLOUR, "size": 5},
        },
        cleaned | {"name": "cleaned", "mode": "lines", "line": {"color": ACCENT, "width": 2}},
    ]
    span = {
        "x0": start - log_times[0] - 0.5,
        "x1": end - log_times[0] + 0.5,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
    }
    shade = span | {
        "type": "rect",
        "fillcolor": "#ffc400",
        "opacity": 0.25,
        "line": {"width": 0},
        "layer": "below",
    }
    x = create_axis("seconds into the log", tickformat=",d")
    return create_figure(
        traces,
        x,
        create_axis("km/h", rangemode="tozero", range=top_kmh and [-0.02 * top_kmh, top_kmh]),
        shapes=[shade],
        showlegend=True,
        margin={"l": 46, "r": 10, "t": 22, "b": 36},
    )


def _add_alpha(colour: str, alpha: float) -> str:
    return (
        f"rgba({','.join(str(int(colour[index : index + 2], 16)) for index in (1, 3, 5))},{alpha})"
    )
