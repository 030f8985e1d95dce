"""Progress is a plain callable: it receives a stage's name and the fraction that is done."""

from collections.abc import Callable

Progress = Callable[[str, float], None]


def ignore_progress(stage: str, fraction: float) -> None:
    """Discard a progress report."""
