import json
import random

import pytest
import typer

from app.analyses.registry import PRESENTATIONS
from app.cli.main import cli
from app.commands.command_builder import iter_arguments
from app.commands.parsing import find_unused_settings, parse_settings
from app.storage.run_import import import_run
from app.storage.run_manifest import RUN_FILE_NAME, create_run_writer
from app.storage.store import Store
from clustering import InputError, Settings, analyse
from clustering.analyses.registry import ANALYSES
from clustering.api import create_run, execute_run
from clustering.core.edits import load_edits
from clustering.simulation.following import simulate_following
from tests.builders import create_line, write_tracks

UNUSUAL = {
    **{"compare": "style", "distance": "lcss", "linkage": "ward", "scaling": "zscore"},
    **{"selection": "classic", "length": "900", "start_time": "2026-01-05 07:30", "sample": 200},
    **{
        "features": ["sax"],
        "channels": ["speed, km/h", '"b"'],
        "exclude": ["van 1"],
        "north": -12.5,
    },
    **{"resample": False, "y_down": False, "allow_for_road": False, "delta_accel": -0.00001},
    **{"speed_matters": True, "equal_vehicles": True},
}
OF_ROUTES = {
    "area": [[-1.5, 0], [4, 0], [4, 1e7]],
    "period": [-5, 1.7e9],
    "classes": ["car"],
    "unit": "ft",
}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_options_give_back_whatever_the_page_can_set(analysis, seed):
    view, rng = PRESENTATIONS[analysis].load_view(), random.Random(seed)
    fields = {name: UNUSUAL.get(name, 7) for name in view.list_control_names()}
    fields |= OF_ROUTES if analysis == "routes" else {}
    fields |= {
        "method": rng.choice(list(ANALYSES[analysis].methods)),
        "columns": {"id": "a=b", "time": ""},
    }
    settings = Settings(
        analysis, **{name: value for name, value in fields.items() if rng.random() < 0.8}
    )

    command = typer.main.get_command(cli).commands[analysis]
    options = command.make_context(
        analysis, ["a.csv", "--out", "o", *iter_arguments(settings)]
    ).params
    parsed, defaults = (
        parse_settings(options | {"analysis": analysis}),
        Settings(analysis).to_dict(),
    )
    assert parsed.to_dict() == settings.to_dict() | {
        name: defaults[name] for name in find_unused_settings(settings)
    }


def test_a_run_is_opened_only_while_its_input_is_unchanged(junction_csv, tmp_path):
    (path := tmp_path / "day.csv").write_bytes(junction_csv.read_bytes())
    (out := tmp_path / "out").mkdir()
    with (out / RUN_FILE_NAME).open("wb") as file:
        create_run_writer(analyse(path), out, {})(file)
    assert json.loads((out / RUN_FILE_NAME).read_text())["inputs"] == ["../day.csv"]
    path.write_bytes(junction_csv.read_bytes().replace(b"5", b"6"))
    with pytest.raises(InputError, match="has changed since"):
        import_run(store := Store(tmp_path / "data"), out)
    with pytest.raises(InputError, match=r"no run\.json"):
        import_run(store, tmp_path)
    assert store.list_analyses() == []


def test_an_opened_run_brings_its_classifier(tmp_path, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr("clustering.analyses.phases.training.ROUND_COUNT", 1)
    simulate_following(5, seed=1).to_csv(path := tmp_path / "drives.csv", index=False)
    (result := analyse(path, Settings("phases"))).train()
    with (tmp_path / RUN_FILE_NAME).open("wb") as file:
        create_run_writer(result, tmp_path, {})(file)
    store = Store(tmp_path / "data")
    opened = store.load(import_run(store, tmp_path))
    classifiers = store.get_classifier_directory(opened.id)
    paths = store.get_input_paths(opened)
    again = execute_run(create_run(paths, opened.settings, classifier_directory=classifiers))
    assert again.model.to_json() == result.model.to_json()
    assert again.get_summary_fields() == result.get_summary_fields()


@pytest.mark.parametrize(
    "edit", [{"do": "move", "says": "", "tracks": [[1]], "to": ["a", "b"]}, {"do": "burn"}, 3]
)
def test_damaged_edits_are_refused(tmp_path, edit):
    (path := tmp_path / "edits.json").write_text(
        json.dumps({"tracklens_edits": 1, "edits": [edit]})
    )
    with pytest.raises(InputError, match="not edits that Tracklens saved"):
        load_edits(path)


def test_files_of_one_name_keep_their_keys_in_the_page(tmp_path):
    for day in ("mon", "tue"):
        (tmp_path / day).mkdir()
        write_tracks(tmp_path / day / "run.csv", [create_line((0, 0), (9, len(day)))])
    result = analyse([tmp_path / "mon", tmp_path / "tue/run.csv"])
    with (tmp_path / RUN_FILE_NAME).open("wb") as file:
        create_run_writer(result, tmp_path, {})(file)
    store = Store(tmp_path / "data")
    opened = store.load(import_run(store, tmp_path))
    assert (
        analyse(store.get_input_paths(opened)).tracks.sources
        == result.tracks.sources
        == ["mon/run.csv", "tue/run.csv"]
    )
    assert opened.inputs == ["mon", "tue/run.csv"]


def test_an_edit_that_names_nothing_here_is_reported(junction_csv):
    edit = {"do": "group", "says": "Split Main", "tracks": [["other.csv", "1"]]}
    assert analyse(junction_csv, edits=[edit]).messages == [
        "1 edit did nothing: its tracks are not here."
    ]
