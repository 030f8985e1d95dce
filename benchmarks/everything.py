"""Seconds for every distance, feature family, method, map and download, from Python; and the
command.

    uv run python -m benchmarks.everything [ANALYSIS...] [SIZE...]

Each row is what that choice adds once the default result is there. Kernels are compiled first.
"""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from app.analyses.registry import PRESENTATIONS
from app.report.builder import create_report_writer
from benchmarks import inputs
from benchmarks.command import measure_command
from clustering import Settings, analyse
from clustering.analyses.registry import ANALYSES
from clustering.cache import Cache
from clustering.embedding import embeddings
from clustering.features.registry import FEATURE_FAMILIES


def list_variants(analysis):
    variants = {f"method {name}": {"method": name} for name in list(ANALYSES[analysis].methods)[1:]}
    variants |= {
        f"distance {name}": {"distance": name} for name in ANALYSES[analysis].distances[1:]
    }
    if analysis == "logs":
        variants |= {
            f"family {name}": {"compare": "style", "features": [name]} for name in FEATURE_FAMILIES
        }
        variants["dynamics"] = {"compare": "dynamics"}
    return variants


def write_download(writer):
    with tempfile.TemporaryFile() as file:
        writer(file)


def measure_variants(analysis, path):
    def time_call(name, work):
        start = time.perf_counter()
        outcome = work()
        seconds[name] = time.perf_counter() - start
        return outcome

    seconds, settings, run = {}, Settings(analysis), partial(analyse, path, cache=Cache())
    result = time_call("default", partial(run, settings))
    for name, writer in result.run.outputs.get_writers(result).items():
        time_call(name, partial(write_download, writer))
    for name, embedding in embeddings.EMBEDDINGS.items():
        time_call(f"map {name}", partial(embedding.embed, result.space, 0))
    view = PRESENTATIONS[analysis].load_view()
    time_call("report.html", partial(write_download, create_report_writer(result, view, "", "")))
    for name, changes in list_variants(analysis).items():
        time_call(name, partial(run, replace(settings, **changes)))
    return seconds


def main():
    with tempfile.TemporaryDirectory() as directory:
        for analysis in inputs.select_requested(ANALYSES):
            measure_variants(analysis, inputs.write_input(analysis, "small", Path(directory)))
            table = {
                size: measure_variants(
                    analysis, inputs.write_input(analysis, size, Path(directory))
                )
                for size in inputs.select_requested(inputs.SIZES)
            }
            for size in table:
                path = inputs.write_input(analysis, size, Path(directory))
                print(
                    f"tracklens {analysis}, {size}: "
                    f"{measure_command(analysis, path, '--out', Path(directory, 'out'))}"
                )
            print(analysis, pd.DataFrame(table).round(2).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
