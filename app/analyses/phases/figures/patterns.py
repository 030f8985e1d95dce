"""The patterns of Phases: drivers' mixes, transitions, importance, scores, and the classifier."""

from html import escape

import numpy as np

from app.ui.colours import PALETTE, get_cluster_colour
from app.ui.figures.style import (
    ACCENT,
    INK,
    MUTED,
    Figure,
    create_axis,
    create_figure,
    create_message_figure,
    encode_items,
)
from clustering.analyses.phases.linkage_scores import TRIED_LINKAGES
from clustering.analyses.phases.result import PhaseResult
from clustering.core.channel_names import get_variable_name
from clustering.settings.method import LINKAGES

MAX_DRIVER_COUNT = 60


def plot_mixes(result: PhaseResult, colours: list[int]) -> Figure:
    table, drivers = result.mixes, result.logs.vehicles[result.log_indices]
    seconds, fractions = table.iloc[:, 1].to_numpy(), table.iloc[:, 3:].to_numpy()
    if fractions.size == 0:
        return create_message_figure("No phase has a pattern at these settings.")
    names = table.iloc[:MAX_DRIVER_COUNT, 0].tolist()
    rows = np.r_[[seconds @ fractions / seconds.sum()], fractions[:MAX_DRIVER_COUNT]]
    labels, positions = ["all", *map(escape, names)], [-0.6, *range(1, len(names) + 1)]
    items_by_driver = [np.flatnonzero(drivers == name) for name in names]
    traces = [
        {
            "type": "bar",
            "x": positions,
            "y": rows[:, cluster].tolist(),
            "customdata": [
                {"cluster": cluster},
                *(
                    {"select": encode_items(items[result.labels[items] == cluster])}
                    for items in items_by_driver
                ),
            ],
            "hovertext": [
                f"{label}: {fraction:.0%} {escape(name)}"
                for label, fraction in zip(labels, rows[:, cluster])
            ],
            "hoverinfo": "text",
            "text": [str(cluster) if fraction > 0.15 else "" for fraction in rows[:, cluster]],
            **{
                "textposition": "inside",
                "insidetextanchor": "middle",
                "textangle": 0,
                "textfont": {"size": 9},
            },
            "marker": {"color": get_cluster_colour(cluster, colours)},
        }
        for cluster, name in enumerate(result.names)
    ]
    title = (
        f"the first {len(names)} of {len(table):,} drivers" if len(table) > len(names) else "driver"
    )
    x = create_axis(title, tickvals=positions, ticktext=labels, tickfont={"size": 9})
    return create_figure(
        traces,
        x,
        create_axis("share of time", tickformat=".0%", range=[0, 1]),
        barmode="stack",
        bargap=0.15,
        hovermode="closest",
    )


def plot_transitions(result: PhaseResult) -> Figure:
    counts = result.transitions
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    heatmap = {
        "type": "heatmap",
        "z": fractions.round(3).tolist(),
        "customdata": counts.tolist(),
        "texttemplate": "%{z:.0%}" if len(counts) <= 12 else "",
        "textfont": {"size": 10},
        "colorscale": [[0, "#fbfcfe"], [1, ACCENT]],
        **{"zmin": 0, "zmax": 1, "showscale": False, "xgap": 1, "ygap": 1},
        "hovertemplate": "%{customdata:,} times<extra></extra>",
    }
    positions = list(range(len(counts)))
    names = [f"{escape(name)}  {index}" for index, name in enumerate(result.names)]
    y = create_axis(
        tickvals=positions,
        ticktext=names,
        autorange="reversed",
        showgrid=False,
        tickfont={"size": 10},
    )
    return create_figure(
        [heatmap],
        create_axis("the next phase's pattern", tickvals=positions, showgrid=False),
        y,
        hovermode="closest",
    )


def plot_importance(result: PhaseResult) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": result.importance.tolist(),
        "y": [*map(get_variable_name, result.tracks.channels)],
    }
    style = {"marker": {"color": ACCENT}, "texttemplate": "%{x:.0%}", "hoverinfo": "skip"}
    return create_figure(
        [{**bars, **style}], create_axis(tickformat=".0%"), create_axis(autorange="reversed")
    )


def plot_linkage_scores(scores: np.ndarray, has_legend: bool) -> Figure:
    k_values = list(range(2, scores.shape[1] + 2))
    traces = [
        {
            "x": k_values,
            "y": row.tolist(),
            "name": LINKAGES[linkage],
            "customdata": [
                {"set": {"method": "agglomerative", "linkage": linkage, "k": k}} for k in k_values
            ],
            "mode": "lines+markers",
            "line": {"color": colour, "width": 1.6},
            "marker": {"size": 5, "symbol": symbol},
            "hovertemplate": "k = %{x}: %{y:.3r}",
        }
        for linkage, row, colour, symbol in zip(
            TRIED_LINKAGES, scores, PALETTE, ("circle", "square", "diamond", "x")
        )
    ]
    legend = {"font": {"size": 10}}
    return create_figure(
        traces,
        create_axis("k", dtick=1),
        create_axis(),
        showlegend=has_legend,
        legend=legend,
        hovermode="closest",
    )


def plot_losses(values: np.ndarray) -> Figure:
    lines = (("trained on", MUTED), ("unseen drivers", ACCENT))
    traces = [
        {
            "x": list(range(1, len(row) + 1)),
            "y": row.round(4).tolist(),
            "name": name,
            "line": {"color": colour},
        }
        for row, (name, colour) in zip(values.T, lines)
    ]
    return create_figure(
        traces, create_axis("round"), create_axis(rangemode="tozero"), showlegend=True
    )


def plot_attention(result: PhaseResult, item: int, weights: np.ndarray) -> Figure:
    values, seconds = result.tracks.series[item][:, 1], float(result.durations_s[item])
    bars = {
        "type": "bar",
        "x": np.linspace(0, seconds, len(weights)).tolist(),
        "y": weights.tolist(),
    }
    line = {"x": np.linspace(0, seconds, len(values)).tolist(), "y": values.tolist(), "yaxis": "y2"}
    traces: list[Figure] = [
        {**bars, "marker": {"color": "#a9c1f5"}, "hovertemplate": "%{y:.0%}<extra></extra>"},
        {**line, "mode": "lines", "line": {"color": INK, "width": 1.5}, "hoverinfo": "skip"},
    ]
    right_axis = create_axis(
        "line: m/s²", overlaying="y", side="right", showgrid=False, tickmode="auto"
    )
    return create_figure(
        traces,
        create_axis("seconds into the phase"),
        create_axis("bars: attention", tickformat=".0%"),
        yaxis2=right_axis,
    )
