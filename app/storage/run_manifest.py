"""run.json: what a command was given, so that the dashboard can open its results."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clustering.analyses.settings import Settings
from clustering.errors import InputError
from clustering.export.output_table import Writer
from clustering.io.source import Source
from clustering.io.sources import find_sources
from clustering.pipeline.classifiers import Trainable, serialise_classifier
from clustering.pipeline.result import Result

RUN_FILE_NAME = "run.json"
FORMAT = 1


@dataclass(frozen=True)
class RunManifest:
    """The content of a run.json, with its paths resolved. `fields` is that content as stored."""

    fields: dict[str, Any]
    inputs: list[Path]
    digest: str
    files: dict[str, Path]
    settings: Settings


def create_run_writer(result: Result, output_directory: Path, files: Mapping[str, Path]) -> Writer:
    """Paths are relative to `output_directory`, so they name no home, and survive a move."""

    def make_relative(path: Path) -> str:
        target, start = path.resolve(), output_directory.resolve()
        return Path(
            os.path.relpath(target, start) if target.drive == start.drive else target
        ).as_posix()

    fields = {
        "tracklens_run": FORMAT,
        "inputs": [make_relative(path) for path in result.run.inputs],
        "digest": compute_digest(find_sources(result.run.inputs)[0]),
        "beside": {name: make_relative(path) for name, path in files.items()},
        "settings": result.settings.to_dict(),
    }
    if isinstance(result, Trainable) and (classifier := result.classifier):
        fields["classifier"] = {
            "key": result.training_key,
            "piece": serialise_classifier(classifier),
        }
    return lambda file: file.write(json.dumps(fields, indent=1).encode())


def read_run_manifest(path: Path) -> RunManifest:
    def resolve(name: str) -> Path:
        return (path.parent.resolve() / name).resolve()

    try:
        fields = json.loads(path.read_bytes())
        if fields["tracklens_run"] <= FORMAT and fields["inputs"] and fields["digest"]:
            return RunManifest(
                fields=fields,
                inputs=[*map(resolve, fields["inputs"])],
                digest=fields["digest"],
                files={name: resolve(file) for name, file in fields["beside"].items()},
                settings=Settings(**fields["settings"]),
            )
    except OSError:
        raise InputError(
            f"{path.parent}: there is no {RUN_FILE_NAME} there. Give a command's --out folder."
        ) from None
    except ValueError, TypeError, KeyError, AttributeError:
        raise InputError(f"{path}: it is damaged. Run the command again.") from None
    raise InputError(f"{path}: a newer Tracklens wrote it. Upgrade to open it.")


def compute_digest(sources: list[Source]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        with source.open_packed() as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())  # type: ignore[call-overload]
    return digest.hexdigest()
