"""Display names for the channels that Tracklens derives from a speed log."""

_VARIABLES_AND_UNITS = {
    "speed_kmh": ("Speed", "km/h"),
    "speed_mps": ("Speed", "m/s"),
    "accel_mps2": ("Acceleration", "m/s²"),
    "gap_m": ("Gap", "m"),
    "speed_diff_mps": ("Speed difference", "m/s"),
}


def get_channel_heading(channel: str) -> str:
    return "{} ({})".format(*_VARIABLES_AND_UNITS[channel])


def get_variable_name(channel: str) -> str:
    """Return the heading without its unit."""
    return _VARIABLES_AND_UNITS[channel][0]
