"""The outcome of reading an upload: a preview, and the problem if there is one."""

from dataclasses import dataclass
from typing import ClassVar

from clustering.analyses.settings import Settings
from clustering.errors import InputError
from clustering.io.preview import Preview, preview
from clustering.pipeline.run import Run
from clustering.timeseries.channels import get_channel_assessment


@dataclass(frozen=True)
class ReadOutcome:
    """`setting` names the control that would settle `problem`."""

    cache_name: ClassVar[str] = "read_outcome"
    preview: Preview | None
    problem: str = ""
    setting: str | None = None


def read_upload(run: Run[Settings]) -> ReadOutcome:
    def try_reading() -> ReadOutcome:
        first_rows = None
        try:
            run.progress("Reading files", 0)
            first_rows = preview(run.inputs, run.read_options)
            run.read()
            if run.analysis.input_kind == "channels":
                get_channel_assessment(run)
        except InputError as error:
            return ReadOutcome(first_rows, str(error), error.setting)
        return ReadOutcome(first_rows)

    try:
        key = run.reading_key
    except InputError as error:
        return ReadOutcome(None, str(error))
    return run.cache.get(ReadOutcome, key, try_reading)
