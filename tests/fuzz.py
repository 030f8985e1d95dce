"""Feeds damaged files to the readers. Anything but a result or an `InputError` is a fault.

uv run python -m tests.fuzz SECONDS [FIRST_SEED]
"""

import gzip
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from clustering import InputError, Settings, Site, read
from clustering.analyses.cycle.reference import read_reference
from clustering.api import create_run
from clustering.core.edits import load_edits
from clustering.io.formats import read_attributes
from clustering.io.preview import preview
from clustering.io.source import Source


def format_rows(pattern, number=14):
    return "".join(
        pattern.format(index=index, id=index // 7, x=index * 1.5, n=index % 7) + "\n"
        for index in range(number)
    )


_LINE = {"type": "LineString", "coordinates": [[1, 50], [1.001, 50.001], [1.002, 50]]}
_FEATURE = {
    "type": "Feature",
    "geometry": _LINE,
    "properties": {"id": "a", "coordTimes": [1, 2, 3]},
}
_ROUTES = {"lines": [[[0, 0], [1, 1]]], "spreads": [[1, 1]], "sizes": [3], "kinds": [0], "lane": 3}
_LEG = {"name": "N", "gates": [[0, 1, 90]], "ignored": False, "drew": False}
_SITE = {
    "tracklens_site": 1,
    "names": ["a"],
    "unit": "m",
    "north": 0,
    "y_down": False,
    "origin": [1, 2],
}
_EDIT = {"do": "move", "says": "Moved", "tracks": [["a", "1"]], "to": ["a", "2"]}
SEEDS = [
    ("plain.csv", "id,time,x,y,speed_kmh,type\n" + format_rows("{id},{index},{x},{n},{x},car")),
    (
        "german.csv",
        "Messung\nid;Zeit;x;y;speed\n;s;m;m;km/h\n"
        + format_rows("{id};13.04.2026 10:00:{index:02};{index},5;{n};1"),
    ),
    (
        "gps.csv",
        "date,time,lat,lon,speed,accel\n"
        + format_rows("2026-01-02,10:00:{index:02},51.{index:04},0.1,{x},1"),
    ),
    (
        "stamps.tsv",
        "id\ttimestamp\tx\ty\tspeed_mps\n"
        + format_rows("{id}\t2026-01-02T10:00:{index:02}.5\t{x}\t{n}\t{n}"),
    ),
    ("mot.txt", format_rows("{n},{id},{x},{index},10,20,1,-1,-1,-1")),
    ("taxi.csv", "trip_id,polyline\n" + format_rows('{index},"[[-8.6,41.{n}],[-8.61,41.2]]"', 4)),
    ("signals.csv", "time,signal,value\n" + format_rows("{n},s{id},{x}")),
    (
        "wide.csv",
        "id,"
        + ",".join(f"v_{index}" for index in range(9))
        + "\n"
        + format_rows("{index}" + ",{x}" * 9, 5),
    ),
    (
        "ind.csv",
        "recordingId,trackId,frame,trackLifetime,xCenter,yCenter\n"
        + format_rows("1,{id},{index},{n},{x},{n}"),
    ),
    ("lines.geojson", json.dumps({"features": [_FEATURE] * 2})),
    (
        "fcd.xml",
        "<f>"
        + format_rows(
            '<timestep time="{index}"><vehicle id="{id}" x="{x}" y="1" speed="2"/></timestep>'
        )
        + "</f>",
    ),
    (
        "walk.gpx",
        "<gpx><trk><trkseg>"
        + format_rows(
            '<trkpt lat="5.{index}" lon="3"><time>2026-01-02T10:00:{index:02}Z</time></trkpt>', 4
        )
        + "</trkseg></trk></gpx>",
    ),
    (
        "life.plt",
        "title\n" * 6 + format_rows("39.9{index},116.3,0,492,39744.1,2008-10-23,02:53:{index:02}"),
    ),
    ("site.json", json.dumps(_SITE | {"legs": [_LEG], "routes": _ROUTES})),
    ("edits.json", json.dumps({"tracklens_edits": 1, "edits": [_EDIT]})),
]
TOKENS = [
    *',;\t "\n\r\0:.-+[]{}<>#/eTZ０²٣\ufeff\u00a0',
    *(
        "",
        "1e999",
        "-1e308",
        "nan",
        "inf",
        "null",
        "true",
        "[]",
        "{}",
        '"a"',
        "9" * 30,
        "0",
        "-1",
        "1e-320",
    ),
    *(
        "id",
        "x",
        "time",
        "label",
        "total",
        "0001-01-01",
        "9999-12-31 23:59",
        "99:99",
        "1.234",
        "1,234",
    ),
]


def create_damaged_file(seed):
    """A file's name and content."""
    rng = random.Random(seed)
    name, text = rng.choice(SEEDS)
    for _ in range(rng.choice([1, 1, 2, 4, 8])):
        words, lines = re.split(r"([\w.]+)", text), text.splitlines(keepends=True) or [""]
        word, line = rng.randrange(len(words)), rng.randrange(len(lines))
        token = rng.choice([*TOKENS, rng.choice(words)])
        text = rng.choice(
            [
                "".join([*words[:word], token, *words[word + 1 :]]),
                "".join([*words[:word], token, *words[word:]]),
                "".join(token if other == words[word] else other for other in words),
                "".join(lines[:line] + lines[line + rng.randrange(14) :]),
                "".join(lines[: line + 1] + lines[line:]),
                text[: rng.randrange(len(text) + 1)] if rng.random() < 0.3 else text,
            ]
        )
    content = text.encode(rng.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")
    if (packing := rng.randrange(12)) > 1:
        return name, content
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo(name), content)
    packed = bytearray(zipped.getvalue() if packing else gzip.compress(content, mtime=0))
    packed[-rng.randrange(min(len(packed), 110))] = rng.randrange(256)
    return f"{name}.{'zip' if packing else 'gz'}", packed


def feed_readers(seed, directory):
    name, content = create_damaged_file(seed)
    (path := directory / name).write_bytes(content)
    settings = Settings(["routes", "logs", "cycle"][seed % 3])
    readers = {"site.json": [Site.load], "edits.json": [load_edits]}.get(name) or [
        lambda path: read(path, settings),
        [
            lambda path: preview([path], create_run([path], settings).read_options),
            read_reference,
            lambda path: read_attributes(Source(name, path)),
        ][seed // 3 % 3],
    ]
    outcome = "refused"
    for reader in readers:
        with suppress(InputError):
            reader(path)
            outcome = "read"
    return outcome


if __name__ == "__main__":
    deadline, seen = time.monotonic() + float(sys.argv[1]), set()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in count(first := int([*sys.argv, 0][2])):
            if time.monotonic() > deadline:
                sys.exit(f"{seed - first:,} files, {len(seen)} faults")
            try:
                feed_readers(seed, Path(scratch))
            except Exception as error:
                frames = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "clustering" in frame.filename
                ]
                if (
                    site := f"{frames[-1].filename}:{frames[-1].lineno}  {type(error).__name__}"
                ) not in seen:
                    seen.add(site)
                    print(seed, create_damaged_file(seed)[0], site, str(error)[:120], flush=True)
