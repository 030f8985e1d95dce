"""One channel of two logs, one above the other, with lines between the moments that DTW pairs."""

from html import escape

import numpy as np

from app.ui.colours import get_cluster_colour
from app.ui.figures.style import INK, Figure, create_axis, create_figure, encode_array
from clustering.analyses.logs.result import LogResult
from clustering.core.formatting import format_quantity
from clustering.distances.alignment import compute_warping_path

LINK_COUNT, MAX_POINT_COUNT = 70, 3000


def plot_alignment(
    result: LogResult,
    colours: list[int],
    pair: tuple[int, int],
    channel: int,
    anomalous_rows: slice | None,
) -> Figure:
    logs, statistics = result.tracks, result.statistics.values
    means, spreads = (np.ma.masked_invalid(statistics[:, :, index]) for index in (0, 1))
    centre = means.mean(axis=0).filled(0)
    scale = np.sqrt(((means - centre) ** 2 + spreads**2).mean(axis=0).filled(0))
    scale[scale == 0] = 1
    path = compute_warping_path(
        *(np.nan_to_num((logs.series[index] - centre) / scale) for index in pair)
    )
    times = [logs.times[logs.series.get_row_slice(index)] for index in pair]
    times = [item_times - item_times[0] for item_times in times]
    values = [logs.series[index][:, channel] for index in pair]
    present_values = np.concatenate(
        [row[np.isfinite(row)] for row in values]
        + ([] if np.isfinite(np.concatenate(values)).any() else [[0.0]])
    )
    low, high = float(present_values.min()), float(present_values.max())
    offset = 1.6 * (high - low or 1)

    links = path[np.linspace(0, len(path) - 1, LINK_COUNT).round().astype(int)].T
    breaks = np.full(LINK_COUNT, np.nan)
    traces: list[Figure] = [
        {
            "x": encode_array(np.c_[times[0][links[0]], times[1][links[1]], breaks].ravel()),
            "y": encode_array(
                np.c_[values[0][links[0]] + offset - low, values[1][links[1]] - low, breaks].ravel()
            ),
            "mode": "lines",
            "line": {"color": "#c3cbd8", "width": 0.8},
            "hoverinfo": "skip",
            "showlegend": False,
        }
    ]
    for index, (item, item_times, row) in enumerate(zip(pair, times, values)):
        stride = len(row) // MAX_POINT_COUNT + 1
        traces.append(
            {
                "x": encode_array(item_times[::stride]),
                "y": encode_array(row[::stride] - low + offset * (index == 0)),
                "customdata": encode_array(row[::stride]),
                "name": escape(logs.names[item])
                + (" (most central)" if item in result.medoids else ""),
                "mode": "lines",
                "line": {
                    "color": get_cluster_colour(result.labels[item], colours) if index else INK,
                    "width": 1.5,
                },
                "hovertemplate": "%{customdata:.4~r}<extra></extra>",
            }
        )
    shapes = []
    if anomalous_rows:
        start, end = times[0][anomalous_rows][[0, -1]].tolist()
        box = {
            "x0": start,
            "x1": end,
            "y0": offset,
            "y1": offset + (high - low or 1),
            "layer": "below",
        }
        shapes.append(
            {
                "type": "rect",
                "fillcolor": "#ffc400",
                "opacity": 0.35,
                "line": {"color": "#ffc400", "width": 3},
            }
            | box
        )
    ticks: Figure = {
        "tickvals": [0, high - low, offset, offset + high - low],
        "ticktext": [format_quantity(x) for x in (low, high) * 2],
    }
    unit = "time (s)" if logs.is_timed else "step"
    return create_figure(
        traces,
        create_axis(unit, showgrid=False),
        create_axis(**ticks),
        shapes=shapes,
        showlegend=True,
        margin={"l": 46, "r": 10, "t": 18, "b": 32},
    )
