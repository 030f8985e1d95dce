"""The roles of a table's columns, once they are decided."""

from dataclasses import dataclass

from clustering.errors import InputError
from clustering.io.dialects import Dialect
from clustering.io.roles import split_name
from clustering.io.table import NUMBER, TEXT, TIME, NoTracks, Table

PLANE, GLOBE, DRIVE = ("x", "y"), ("lon", "lat"), ("speed", "accel", "gap", "speed_diff")
_TRIPS = ("tripid", "trip", "driveid", "drive", "runid", "run", "sessionid", "session", "fahrt")
_VEHICLES = (
    "vehicleid",
    "vehid",
    "vehicle",
    "veh",
    "carid",
    "vin",
    "driverid",
    "driver",
    "车辆编号",
    "车辆id",
)
KEYS = ("id", "time", "class", "label")


@dataclass(frozen=True)
class Layout:
    """`roles` maps a role to its column; `measures` are the roles that become a series' channels.

    `marks` maps a column to its values that disqualify a row. For logs there are no measures, and
    `channels` are the columns that may hold numbers.
    """

    table: Table
    dialect: Dialect
    roles: dict[str, str]
    measures: tuple[str, ...]
    marks: dict[str, set[str]]
    channels: tuple[str, ...] | None = None
    wants_speed: bool = False
    # Of a speed log: its columns of longitude and latitude, which can tell the speed's unit.
    fixes: tuple[str, ...] = ()
    has_series_per_row: bool = False

    @property
    def id_with(self) -> list[str]:
        own = [c for c in self.table.cells if split_name(c)[0] in self.dialect.id_with]
        return [*own, self.vehicle] if self.vehicle else own

    @property
    def vehicle(self) -> str | None:
        """Where the id is a trip's: the column that says whose."""
        if split_name(self.roles.get("id", ""))[0] not in _TRIPS:
            return None
        return next((c for c in self.table.cells if split_name(c)[0] in _VEHICLES), None)

    def unit(self, role: str) -> str | None:
        column = self.roles[role]
        below = split_name(f"_{role} {self.table.units.get(column, '')}".replace("_", ""))[1]
        return split_name(column)[1] or below or self.dialect.units.get(role)

    def kinds(self) -> dict[str, str]:
        """The columns to read, and as what."""
        dates = [column for column in self.table.cells if split_name(column)[0] in ("date", "日期")]
        kinds = dict.fromkeys([*self.marks, *self.id_with, *dates], TEXT)
        for role, column in self.roles.items():
            kind = TIME if role == "time" else NUMBER if role in self.measures else TEXT
            if kind != TEXT or role in ("id", "class", "label"):
                kinds[column] = kind if kinds.get(column, kind) == kind else TEXT
        return dict.fromkeys(self.channels or self.fixes, NUMBER) | kinds

    def check(self) -> None:
        table, roles = self.table, self.roles
        if self.channels == ():
            raise NoTracks(
                table.source, "it has no column of numbers to compare", setting="columns"
            )
        if not self.measures and not self.channels:
            missing = [
                role for role in (GLOBE if {*GLOBE} & {*roles} else PLANE) if role not in roles
            ]
            missing = ["speed"] if self.wants_speed else missing
            read_as = f"Read as {table.encoding}, its" if table.encoding else "Its"
            cause = f"{read_as} columns are: {list_columns(table)}."
            if "speed" in roles:
                cause = "It holds speeds but no positions, which suits Logs or Cycle."
            if not table.has_header:
                cause = "It has no header, so its columns must be named by their positions."
            raise NoTracks(
                table.source, f"no column was found for {' or '.join(missing)}", cause, "columns"
            )
        if len({roles[role] for role in self.measures}) < len(self.measures):
            raise InputError(
                f"{table.source}: {' and '.join(self.measures)} need different columns.", "columns"
            )


def list_columns(table: Table, most: int = 15) -> str:
    names = [column[:40] for column in table.cells.columns]
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")
