"""Where the street map's tiles come from."""

import os

TILES = os.environ.get("TRACKLENS_TILES", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
