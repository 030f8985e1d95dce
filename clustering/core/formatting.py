"""Numbers as they appear in sentences."""

import numpy as np


def format_quantity(value: float, unit: str = "", digits: int = 3) -> str:
    """A few digits, never in scientific notation: '12.3 m'."""
    number = np.format_float_positional(value, precision=digits, fractional=False, trim="-")
    return f"{number} {unit}".strip()


def pluralise_noun(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {pluralise_noun(noun, count)}"


def format_duration(seconds: float) -> str:
    """Roughly: '40 s', '4 min', '2.5 h'."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
