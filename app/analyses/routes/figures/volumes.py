"""Volumes by quarter of an hour."""

from html import escape

from app.ui.colours import PALETTE
from app.ui.figures.style import MUTED, Figure, create_axis, create_figure, create_message_figure
from clustering.analyses.routes.counts.turning_counts import (
    QUARTER_S,
    TurningCounts,
    cross_tabulate,
)
from clustering.analyses.routes.preprocessing.clock import DAY_S, format_clock

PEAK_TINT, MAX_TICK_COUNT = "#fff4d6", 6


def plot_volumes(counts: TurningCounts) -> Figure:
    """Stacked by class. Hatched quarters are partial; the peak hour is shaded."""
    trips = counts.trips
    if trips.empty:
        return create_message_figure("Nothing passes the filters.")
    classes = trips["class"].value_counts()
    if not counts.quarters:
        bars = {"type": "bar", "x": [*map(escape, classes.index)], "y": classes.tolist()}
        style = {"marker": {"color": PALETTE[0]}, "texttemplate": "%{y:,}", "hoverinfo": "skip"}
        return create_figure(
            [bars | style],
            create_axis("totals, for lack of a clock", type="category"),
            create_axis("count"),
        )
    starts = list(counts.quarters)
    table = cross_tabulate(trips["start"], trips["class"]).reindex(starts, fill_value=0)
    partial = ["" if is_complete else " (partial)" for is_complete in counts.quarters.values()]
    traces: list[Figure] = []
    for name, colour in zip(classes.index, PALETTE * len(classes)):
        shared = {"type": "bar", "name": escape(name), "legendgroup": escape(name)}
        hatching = {"shape": ["/" if note else "" for note in partial]}
        stack = {
            "y": table[name].tolist(),
            "marker": {"color": colour, "pattern": hatching},
            "hovertext": [f"{format_clock(start)}{note}" for start, note in zip(starts, partial)],
            "hovertemplate": "%{hovertext}: %{y:,}",
            "showlegend": False,
        }
        # A key of its own, since the bars' would take the first quarter's hatching.
        traces += [shared | stack, shared | {"y": [None], "marker": {"color": colour}}]
    resumed = [
        index for index in range(1, len(starts)) if starts[index] - starts[index - 1] > QUARTER_S
    ]
    keys = ["hatched: partly recorded"] if any(partial) else []
    keys += ["dotted: a break"] if resumed else []
    x = create_axis("; ".join(keys), showgrid=False, tickangle=0, **_choose_ticks(starts, resumed))
    y = create_axis("count", range=[0, 1.15 * int(table.sum(axis=1).max())])
    marks = _create_marks(resumed, starts.index(counts.peak.start) if counts.peak else None)
    figure = create_figure(
        traces, x, y, barmode="stack", showlegend=True, hovermode="closest", **marks
    )
    figure["layout"]["legend"] |= {"traceorder": "normal"}
    figure["layout"]["margin"] |= {"b": 48} if "<br>" in x["ticktext"][0] else {}
    return figure


def _choose_ticks(starts: list[float], resumed: list[int]) -> Figure:
    """Evenly, but first where a recording resumes. Over several days, each opens with its date."""
    min_spacing, ticks = len(starts) // MAX_TICK_COUNT + 1, list[int]()
    for index in [0, *resumed, *range(len(starts))]:
        if all(abs(index - other) >= min_spacing for other in ticks):
            ticks.append(index)
    ticks.sort()
    texts, day = [], None if starts[-1] // DAY_S > starts[0] // DAY_S else starts[0] // DAY_S
    for index in ticks:
        date, _, time = format_clock(starts[index]).rpartition(" ")
        texts.append(f"{time}<br>{date}" if date and starts[index] // DAY_S != day else time)
        day = starts[index] // DAY_S
    return {"tickvals": ticks, "ticktext": texts}


def _create_marks(resumed: list[int], peak: int | None) -> Figure:
    full_height = {"yref": "paper", "y0": 0, "y1": 1}
    dotted = {"type": "line", "line": {"color": MUTED, "width": 1, "dash": "dot"}}
    shapes: list[Figure] = [
        {**full_height, **dotted, "x0": index - 0.5, "x1": index - 0.5} for index in resumed
    ]
    if peak is None:
        return {"shapes": shapes}
    style = {"layer": "between", "fillcolor": PEAK_TINT, "line": {"width": 0}}
    shapes.append({**full_height, **style, "type": "rect", "x0": peak - 0.5, "x1": peak + 3.5})
    position = {"x": peak + 1.5, "yref": "paper", "y": 1, "yanchor": "top", "showarrow": False}
    return {
        "shapes": shapes,
        "annotations": [{**position, "text": "peak hour", "bgcolor": PEAK_TINT}],
    }
