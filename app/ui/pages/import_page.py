"""The import page: the first rows, a sketch, the columns and units, and one button."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, State, callback, dcc, html, no_update, set_props

from app.jobs.reading import ReadOutcome, read_upload
from app.storage.record import Analysis
from app.ui import job_progress
from app.ui.channel_list import create_channel_options
from app.ui.components import (
    create_dropdown,
    create_field,
    create_header,
    get_geometry_url,
    register_client_callback,
)
from app.ui.pages.import_form import CONTROLS, NO_VALUE, POSITION_ROLES, build_form
from app.ui.summaries import describe_contents, list_import_notes
from app.workspace import get_workspace
from clustering.analyses.registry import ANALYSES, suggest_analysis
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.core.tracks import Tracks
from clustering.io.layout import GLOBE, KEYS, PLANE
from clustering.settings.reading import ROLES
from clustering.settings.schema import Stage
from clustering.timeseries.channels import get_channel_assessment

MAX_COLUMN_COUNT = 40


def create_layout(analysis: Analysis) -> list[Any]:
    controls = [
        create_field(f"import-{name}", label, create_dropdown(f"import-{name}", {}, None), hint)
        for name, (label, hint) in CONTROLS.items()
    ]
    kinds: Any = [
        {"value": name, "label": html.Span(kind.label, title=kind.help)}
        for name, kind in ANALYSES.items()
    ]
    choice = dcc.RadioItems(kinds, analysis.settings.analysis, id="import-kind", inline=True)
    columns = html.Section(
        [
            html.Div(
                [html.H2("Analysis"), choice, html.Span(id="import-help", className="hint")],
                className="row kinds",
            ),
            html.Div(controls, className="field-grid"),
            html.Div(
                [
                    html.Div(id="import-chosen", className="field-title"),
                    dcc.Checklist([], [], id="import-channels", className="channel-list"),
                ],
                id="import-listing",
                hidden=True,
            ),
            html.Div(id="import-status", role="status"),
            html.Div(
                html.Button("Analyse", id="analyse", className="button primary", disabled=True),
                className="row go",
            ),
        ],
        className="card columns",
    )
    sketch = [
        html.H2("Sketch"),
        html.Div(id="sketch", className="viewport"),
        job_progress.create_job_panel("read"),
    ]
    rows = [html.H2("First rows", id="rows-title"), html.Div(id="rows", tabIndex=0)]
    main = [
        columns,
        html.Section(sketch, className="card sketch"),
        html.Section(rows, className="card rows"),
        dcc.Store("import-analysis", data=analysis.id),
        dcc.Store("import-settings", data=analysis.settings.to_dict()),
        dcc.Store("import-form"),
        dcc.Store("import-decided", data=analysis.started),
        dcc.Store("import-geometry"),
        html.Div(id="preload", hidden=True),
    ]
    return [create_header(analysis.name, "Import"), html.Main(main, className="import")]


@callback(
    Output("read-wanted", "data"),
    Output("analyse", "disabled"),
    Input("import-settings", "data"),
    Input("read-wake", "data"),
    State("import-analysis", "data"),
    State("import-decided", "data"),
)
def inspect_upload(
    fields: dict[str, Any], _: Any, analysis_id: str, is_analysis_chosen: bool
) -> tuple[Any, bool]:
    settings = Settings(**fields)
    run = get_workspace().create_run(analysis_id, settings)
    job_request = tracks = None
    try:
        reading = read_upload(run)
        tracks = None if reading.problem else run.read()
    except CacheMissError:
        job_request = job_progress.create_job_request(analysis_id, "read", settings)
        reading = get_workspace().preview_first_rows(analysis_id, settings)
        if not reading.preview:
            return job_request, True
    if not is_analysis_chosen and reading.preview:
        set_props("import-decided", {"data": True})
        if (suggested := suggest_analysis(reading.preview["content"])) != settings.analysis:
            set_props("import-kind", {"value": suggested})
            return None, True
    is_ready = tracks is not None
    form = build_form(reading, settings, tracks)
    set_props("import-help", {"children": run.analysis.help})
    lists_channels = tracks is not None and run.analysis.input_kind == "channels"
    set_props("import-listing", {"hidden": not lists_channels})
    channel_names = None
    if tracks and lists_channels:
        channels = get_channel_assessment(run)
        usable = [name for name in settings.channels or () if name in channels.names]
        channel_names = [channels.names[index] for index in channels.select(usable or None)]
        set_props(
            "import-channels",
            {
                "options": create_channel_options(channels, tracks.ignored_columns),
                "value": channel_names,
            },
        )
        title = f"Channels: {len(channel_names)} of {len(channels.names)} chosen"
        set_props(
            "import-chosen",
            {"children": [html.Strong(title), html.Small("share of time with values")]},
        )
        settings, is_ready = (
            replace(settings, channels=tuple(channel_names) or None),
            bool(channel_names),
        )
    set_props(
        "import-form",
        {"data": {name: value for name, (_, value) in form.items()} | {"channels": channel_names}},
    )
    for name in CONTROLS:
        set_props(f"import-{name}-field", {"hidden": name not in form})
    for name, (options, value) in form.items():
        choices = [{"value": key, "label": label} for key, label in options.items()]
        set_props(f"import-{name}", {"options": choices, "value": value})
    set_props(
        "import-status",
        {"children": _create_status(reading, tracks, form, run.analysis.input_kind)},
    )
    set_props("rows", {"children": _create_preview_table(reading)})
    sketch = (
        is_ready
        and tracks
        and {
            "url": get_geometry_url(analysis_id, replace(settings, area=None)),
            "yDown": tracks.y_down if settings.y_down is None else settings.y_down,
        }
    )
    set_props("import-geometry", {"data": sketch or {"blocked": not job_request}})
    if is_ready:  # Plotly loads now, rather than while the analysis is running.
        set_props("preload", {"children": dcc.Graph()})
    if (preview := reading.preview) and preview["files"] > 1:
        title = f"First rows of {preview['source']}, one of {preview['files']:,} files"
        set_props("rows-title", {"children": title})
    return job_request, not is_ready


@callback(
    [Input(f"import-{name}", "value") for name in (*CONTROLS, "channels")],
    State("import-form", "data"),
    State("import-settings", "data"),
    prevent_initial_call=True,
)
def apply_form_changes(*values: Any) -> None:
    """Only what the user changed becomes a setting; the rest stays detected, file by file."""
    *control_values, form, fields = values
    form = form or {}
    names = (*CONTROLS, "channels")
    changes = {n: value for n, value in zip(names, control_values) if form.get(n, value) != value}
    if form.get("channels") is None:
        changes.pop("channels", None)
    for name, value in changes.items():
        if name in ROLES:
            fields["columns"][name] = "" if value == NO_VALUE else value
        elif name == "measure":
            others = {*PLANE, *GLOBE} - {*POSITION_ROLES[value]}
            kept = {
                role: column
                for role, column in fields["columns"].items()
                if role not in POSITION_ROLES[value]
            }
            fields["columns"] = kept | dict.fromkeys(sorted(others), "")
        elif name == "channels":
            fields[name] = value or None
        elif name == "y_down":
            fields[name] = value == "down"
        else:
            fields[name] = None if value == NO_VALUE else value
    if changes:
        set_props("import-form", {"data": form | changes})
        set_props("import-settings", {"data": fields})


@callback(
    Input("import-kind", "value"), State("import-settings", "data"), prevent_initial_call=True
)
def change_analysis(analysis: str, fields: dict[str, Any]) -> None:
    """What the user has said of the file's spelling still holds."""
    if analysis != fields["analysis"]:
        kept = {name: fields[name] for name in ("encoding", "decimal", "date_order", "speed_unit")}
        columns = {role: name for role, name in fields["columns"].items() if role in KEYS}
        set_props("import-decided", {"data": True})
        set_props("analyse", {"disabled": True})
        set_props(
            "import-settings", {"data": Settings(analysis, columns=columns, **kept).to_dict()}
        )


@callback(
    Output("address", "pathname"),
    Input("analyse", "n_clicks"),
    State("import-settings", "data"),
    State("import-analysis", "data"),
    prevent_initial_call=True,
)
def start_analysis(clicks: int | None, fields: dict[str, Any], analysis_id: str) -> Any:
    if not clicks:
        return no_update
    store, settings = get_workspace().store, Settings(**fields)
    if settings.channels:  # Another column's role may have been changed since they were ticked.
        names = get_workspace().create_run(analysis_id, settings).read().channels
        settings = replace(
            settings, channels=tuple(n for n in settings.channels if n in names) or None
        )
    reading_names = ANALYSES[settings.analysis].list_settings(Stage.READING)
    if settings.get_key(*reading_names) != store.load(analysis_id).settings.get_key(*reading_names):
        # These speak of the old columns' values.
        settings = replace(settings, eps=None, area=None, classes=None, period=None)
        store.update(analysis_id, colours=[], outcome="")
    store.update(analysis_id, settings=settings, pending=None, started=True)
    return f"/analysis/{analysis_id}"


def _create_status(
    reading: ReadOutcome, tracks: Tracks | None, form: dict[str, Any], input_kind: str
) -> list[Any]:
    parts: list[Any] = []
    if tracks:
        repairs = [html.Li(note) for note in list_import_notes(tracks)]
        verdict = "" if repairs else " Nothing needs repair."
        parts.append(
            html.Div(
                [html.Strong(describe_contents(tracks, input_kind)), verdict, html.Ul(repairs)],
                className="found",
            )
        )
    if reading.problem:
        other = html.A("Choose another file", href="/")
        parts.append(html.P([reading.problem, " ", other], className="problem", role="alert"))
    if "y_down" in form and form["y_down"][1] is None:
        question = "These look like pixels. Does y grow downward, as in a video? Choose above."
        parts.append(html.P(question, className="question"))
    return parts


def _create_preview_table(reading: ReadOutcome) -> Any:
    if not (preview := reading.preview):
        return html.P("There are no rows to show.", className="hint")
    roles = {column: ROLES[role] for role, column in preview["roles"].items()}
    headings = [
        html.Th([name, html.Span(roles[name], className="badge") if name in roles else None])
        for name in preview["columns"][:MAX_COLUMN_COUNT]
    ]
    body = [html.Tr([html.Td(cell) for cell in row[:MAX_COLUMN_COUNT]]) for row in preview["rows"]]
    return html.Table([html.Thead(html.Tr(headings)), html.Tbody(body)])


register_client_callback("sketch.show", Input("import-geometry", "data"))
