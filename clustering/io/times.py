"""A column of frames, seconds, epoch times, dates or times of day, as seconds or frames."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering.io.numbers import is_missing, parse_numbers
from clustering.io.roles import split_name
from clustering.io.table import Table
from clustering.settings.reading import ReadOptions

DAY_S = 86_400
_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
# Seconds since 1970 from 1995 to 2096. No recording lasts long enough to be mistaken for one.
_EPOCH_S = (0.8e9, 4e9)
_SPREADSHEET_1970 = 25_569
_STAMP = (
    r"^(?:(?P<date>.*?\d)\.?(?:T|,?\s+|_))?(?P<hour>\d+):(?P<minute>\d\d(?:[.,]\d+)?)"
    r"(?::(?P<second>\d\d?(?:[.,:]\d+)?))?\s*(?P<half>[AP])?(?:\.?M\.?)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_YEAR_LAST = re.compile(r"(\d\d?)([-./]) ?(\d\d?)[-./] ?\d\d(\d\d)?")


@dataclass(frozen=True)
class Times:
    """`kind` is 'frames', 'seconds', or 'clock' for local seconds since 1970. NaN is missing."""

    values: np.ndarray
    kind: str


def parse_times(table: Table, column: str, unit: str | None, settings: ReadOptions) -> Times:
    cells = table.cells[column]
    if cells.dtype.kind == "M":
        if cells.dt.tz is not None and cells.notna().any():
            cells = cells.dt.tz_convert(None) + cells.min().utcoffset()
        return Times((cells.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"), "clock")
    if cells.dtype.kind == "m":
        return Times(cells.to_numpy() / np.timedelta64(1, "s"), "seconds")
    if cells.dtype.kind not in "fiu":
        text = table.text(column).str.strip()
        if text.str.contains(":", regex=False).any():
            return _from_stamps(table, column, text.mask(is_missing(text)), settings.date_order)
    values = parse_numbers(table, column, settings.decimal)
    name = split_name(column)[0]
    if name.startswith(("frame", "帧")) or name in ("step", "timestep"):
        return Times(values, "frames")
    some = np.r_[values[:2000], values[:: len(values) // 2000 + 1]]
    known = np.unique(some[np.isfinite(some)])
    if len(known) > 1:
        middle = known[len(known) // 2]
        for name, per_second in _PER_SECOND.items():
            if unit in (None, name) and _EPOCH_S[0] < middle / per_second < _EPOCH_S[1]:
                return Times(values / per_second, "clock")
        # A spreadsheet's days since 1900. As seconds, they would last under a minute in all.
        as_days = 30_000 < middle < 80_000 and np.ptp(known) < 60
        if unit is None and as_days and np.median(np.diff(known)) < 1e-3:
            return Times(np.round((values - _SPREADSHEET_1970) * DAY_S, 3), "clock")
    return Times(values / _PER_SECOND[unit] if unit in ("ms", "us", "ns") else values, "seconds")


def _from_stamps(table: Table, column: str, text: pd.Series, date_order: str | None) -> Times:
    dates = [name for name in table.cells.columns if split_name(name)[0] in ("date", "日期")]
    if dates and dates[0] != column and text.dropna().str.match(r"\d+:").all():
        text = table.text(dates[0]).str.strip() + " " + text
    distinct = text.dropna().drop_duplicates()
    # Spreadsheets leave the time off at midnight.
    stamps = distinct.mask(~distinct.str.contains(":", regex=False), distinct + " 0:00")
    # Some loggers write dates as 'Wed Feb 23 06:34:27 GMT+07:00 2022'.
    stamps = stamps.str.replace(
        r"^\w{3} (\w{3} \d\d?) (\S+) (?:GMT([-+]\S+)|\S+) (\d{4})$", r"\1 \4 \2\3", regex=True
    )
    parts = stamps.str.normalize("NFKC").str.upper().str.extract(_STAMP, re.ASCII)

    def number(name: str) -> pd.Series:
        return pd.to_numeric(parts[name].str.replace("[,:]", ".", regex=True)).fillna(0)

    has_date = parts["date"].notna()
    wrong = parts["hour"].isna() | (number("minute") >= 60) | (has_date != has_date.any())
    if wrong.any():
        raise table.cell_error(column, wrong.idxmax(), "is not a time", "columns")
    hours = number("hour")
    hours = hours.mask(parts["half"].notna(), hours % 12 + 12 * (parts["half"] == "P"))
    seconds = hours * 3600 + number("minute") * 60 + number("second")
    kind = "clock"
    if has_date.any():
        zone = number("zone_hour") * 3600 + number("zone_minute") * 60
        zone = zone.mask(parts["sign"] == "-", -zone)
        seconds += _days(table, column, parts["date"], date_order) * DAY_S - zone
        # The local clock at the start, which a change of offset does not interrupt.
        seconds += zone[seconds.idxmin()]
    elif parts["second"].isna().all():
        seconds, kind = _unwrap(seconds / 60, 3600), "seconds"  # minutes:seconds
    else:
        seconds = _unwrap(seconds, DAY_S)
    return Times(text.map(pd.Series(seconds.to_numpy(), distinct)).to_numpy(np.float64), kind)


def _days(table: Table, column: str, dates: pd.Series, order: str | None) -> pd.Series:
    """Days since 1970."""
    distinct = dates.drop_duplicates()
    found = [match for date in distinct if (match := _YEAR_LAST.fullmatch(date))]
    if found and order is None:
        if any(int(match[1]) > 12 or match[2] == "." for match in found):
            order = "dmy"
        elif any(int(match[3]) > 12 for match in found):
            order = "mdy"
        elif any(int(match[1]) != int(match[3]) for match in found):
            problem = "could be day/month or month/day"
            raise table.cell_error(column, distinct.index[0], problem, "date_order")
    plain = distinct.str.replace("[年月]", "-", regex=True).where(distinct.str.count(r"\d+") <= 3)
    dayfirst = bool(found) and order == "dmy"
    parsed = pd.to_datetime(plain, format="mixed", dayfirst=dayfirst, errors="coerce", utc=True)
    if parsed.isna().any():
        raise table.cell_error(column, parsed.isna().idxmax(), "is not a date", "columns")
    days = parsed.to_numpy("datetime64[D]").astype(np.float64)
    return dates.map(pd.Series(days, distinct))


def _unwrap(seconds: pd.Series, period: int) -> pd.Series:
    """A clock with no date: the recording starts after the longest silence round the dial,
    unless it is silent for a quarter of the dial across the top, as between two rush hours.
    """
    known = np.sort(seconds.to_numpy())
    if known[-1] >= period:
        return seconds
    silences = np.diff(known, prepend=known[-1] - period)
    if silences[0] > period / 4:
        return seconds
    return seconds + period * (seconds < known[silences.argmax()])
