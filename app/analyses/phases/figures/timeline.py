"""One drive, variable by variable: coloured by pattern, or by each variable's own trend."""

from html import escape

import numpy as np

from app.ui.colours import UNASSIGNED_COLOUR, get_cluster_colour
from app.ui.figures.style import INK, Figure, create_axis, create_figure, encode_array
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.phases.signals import find_continuous_spans
from clustering.analyses.phases.trends import TREND_NAMES, classify_all_trends
from clustering.analyses.settings import Settings
from clustering.core.channel_names import get_channel_heading
from clustering.core.series import find_runs
from clustering.core.tracks import Tracks
from clustering.timeseries.resampling import get_time_step

# A longer drive is shown in pages of this duration.
PAGE_DURATION_S = 240
TREND_COLOURS = ("#2ca02c", "#d9730d", "#2456d6", "#7fb2f0")


def plot_timeline(
    result: PhaseResult, drive: int, colours: list[int], selection: list[int]
) -> Figure:
    logs, items = result.logs, np.flatnonzero(result.log_indices == drive)
    spans, selected_items = (
        result.phases.rows[result.phases.is_kept],
        np.intersect1d(items, selection),
    )
    rows = _get_page_rows(logs, drive, spans[selected_items[0], 0] if len(selected_items) else None)
    items = items[(spans[items, 1] > rows.start) & (spans[items, 0] < rows.stop)]
    times = logs.times - logs.times[logs.series.offsets[drive]]
    traces = [
        _create_line_trace(
            logs, times, np.array([[rows.start, rows.stop - 1]]), index, UNASSIGNED_COLOUR, 1
        )
        for index in range(len(logs.channels))
    ]
    for cluster in np.unique(result.labels[items]):
        members = items[result.labels[items] == cluster]
        traces += [
            _create_line_trace(
                logs, times, spans[members], index, get_cluster_colour(cluster, colours), 2.4
            )
            for index in range(len(logs.channels))
        ]
    starts, ends = times[spans[items]].T
    names = [*result.names, "No pattern"]
    strips = {
        "type": "bar",
        **{
            "x": ((starts + ends) / 2).tolist(),
            "width": (ends - starts).tolist(),
            "y": [1] * len(items),
            "yaxis": "y9",
        },
        "marker": {
            "color": [get_cluster_colour(label, colours) for label in result.labels[items]],
            "opacity": np.where(
                np.isin(items, selected_items) & (len(selected_items) < len(items)), 0.45, 0.1
            ).tolist(),
        },
        "customdata": [{"select": str(item)} for item in items.tolist()],
        "hovertext": [
            f"{result.labels[item]}: {escape(names[result.labels[item]])}" for item in items
        ],
        "hoverinfo": "text",
        "text": [
            str(label) if label >= 0 and is_wide else ""
            for label, is_wide in zip(
                result.labels[items], ends - starts > np.ptp(times[rows]) / 70
            )
        ],
        **{
            "textposition": "inside",
            "insidetextanchor": "start",
            "textangle": 0,
            "textfont": {"color": INK, "size": 10},
        },
    }
    background_axis = create_axis(visible=False, range=[0, 1], domain=[0, 1])
    return _create_stacked_figure(
        logs, times[rows], [strips, *traces], yaxis9=background_axis, hovermode="x"
    )


def plot_trends(logs: Tracks, drive: int, settings: Settings) -> Figure:
    rows, spans = _get_page_rows(logs, drive, None), find_continuous_spans(logs)
    trends = classify_all_trends(
        logs, spans[(spans[:, 0] >= rows.start) & (spans[:, 0] < rows.stop)], settings
    )
    times, traces = logs.times - logs.times[rows.start], []
    for trend, colour in enumerate(TREND_COLOURS):
        for index in range(len(logs.channels)):
            edges = find_runs(trends[rows, index][:-1] == trend)
            traces.append(_create_line_trace(logs, times, rows.start + edges, index, colour, 2))
        key = {"x": [None], "y": [None], "mode": "lines", "line": {"color": colour, "width": 3}}
        traces.append({"name": TREND_NAMES[trend], **key})
    return _create_stacked_figure(logs, times[rows], traces, showlegend=True)


def _get_page_rows(logs: Tracks, drive: int, anchor_row: int | None) -> slice:
    first, last = logs.series.offsets[drive : drive + 2]
    count = round(PAGE_DURATION_S / get_time_step(logs))
    # Whole pages, so that a click within one does not move it.
    start = first + (0 if anchor_row is None else (anchor_row - first) // count * count)
    return slice(start, min(last, start + count + 1))


def _create_line_trace(
    logs: Tracks, times: np.ndarray, spans: np.ndarray, channel: int, colour: str, width: float
) -> Figure:
    rows = np.concatenate(
        [np.empty(0, int), *(np.r_[first : last + 1, -1] for first, last in spans)]
    )
    is_break = (rows < 0) | (np.diff(times[rows], prepend=np.inf) > 1.5 * get_time_step(logs)) & (
        np.roll(rows, 1) >= 0
    )
    return {
        "x": encode_array(np.where(rows < 0, np.nan, times[rows])),
        "y": encode_array(np.where(is_break, np.nan, logs.values[rows, channel])),
        "yaxis": f"y{channel + 1}" if channel else "y",
        "mode": "lines",
        "line": {"color": colour, "width": width},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _create_stacked_figure(
    logs: Tracks, times: np.ndarray, traces: list[Figure], **layout: object
) -> Figure:
    count, titles, axes = len(logs.channels), [], []
    for index, name in enumerate(logs.channels):
        top = 1 - index / count
        axes.append(create_axis(domain=[max(0, top - 0.86 / count), top], nticks=3))
        position = {
            "x": 1,
            "y": top - 0.43 / count,
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "middle",
        }
        titles.append(
            {
                "text": get_channel_heading(name).replace(" (", "<br>("),
                "align": "left",
                "showarrow": False,
                "font": {"color": INK, "size": 10},
                **position,
            }
        )
    x = create_axis(
        "seconds into the drive", range=times[[0, -1]].tolist(), anchor="free", showgrid=False
    )
    others = {f"yaxis{index + 1}": axis for index, axis in enumerate(axes) if index}
    return create_figure(
        traces,
        x,
        axes[0],
        annotations=titles,
        plot_bgcolor="rgba(0,0,0,0)",
        margin={"l": 40, "r": 96, "t": 8, "b": 36},
        **others,
        **layout,
    )
