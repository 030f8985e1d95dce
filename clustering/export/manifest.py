"""Which files in a directory a run wrote. Any other file is the user's."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

MANIFEST_NAME = ".tracklens-files.json"
FORMAT = 1

# Release 0.1.0 wrote no manifest. Its files are recognised by summary.json, and by how each starts.
_SIGNATURE_BYTES = 1 << 20
# As its writer starts a workbook. A spreadsheet program that saves the file starts it otherwise.
_WORKBOOK = rb"PK\x03\x04\x14\0\x08\0\x08\0\0\0!\0{13}\x13\0\0\0\[Content_Types\]"
_SHARED_SIGNATURES = {
    "summary.json": rb"\{",
    "labels.csv": rb"source,id,cluster,cluster_name,is_medoid,silhouette,anomaly,"
    rb"anomaly_score,reason(,vehicle,from_leg,to_leg,turn|,start_s,end_s)?\r\n",
    "points.csv": rb".*[,;]cluster(_tracklens)*[,;]anomaly(_tracklens)*\r\n",
    "memberships.csv": rb"source,id,cluster_0",
    "labels.xlsx": _WORKBOOK,
    "points.xlsx": _WORKBOOK,
    "matrix.csv": rb'id,".*"\r\n".*",0(,|\r)',
    "sample_matrix.csv": rb'id,".*"\r\n".*",0,',
    "matrix.npy": rb"\x93NUMPY.{4}\{'descr': '<f4', .*'shape': \((?P<size>\d+), (?P=size)\)",
    "report.html": rb"(?s)<!DOCTYPE html>.{,400}Content-Security-Policy.{,2000}\.figures b \{",
    "run.json": rb'\{\s*"tracklens_run"',
}
_ANALYSIS_SIGNATURES = {
    "routes": {
        "counts.csv": rb"start,from_leg,to_leg,turn,class,count,partial",
        "counts_wide.csv": rb"start,.*,unknown,total,partial",
        "peak_hour.csv": rb"start,end,from_leg,left,through,right,U,unknown,total,factor",
        "counts.xlsx": _WORKBOOK,
        "routes.geojson": rb'\{"type": "FeatureCollection", .*"cluster_name"',
        "site.json": rb'\{"tracklens_site"',
    },
    "logs": {"features.csv": rb"source,id,", "barycentres.csv": rb"cluster,step,"},
    "cycle": {
        "features.csv": rb"source,id,",
        "cycle.csv": rb"time_s,speed_kmh\r\n",
        "indicators.csv": rb"indicator,data,cycle,error_pct",
        "parts.csv": rb"start_s,end_s,kind,joined,",
        "cleaned.csv": rb"trip,time_s,speed_kmh\r\n",
        "fastsim.csv": rb"time_seconds,speed_meters_per_second,grade\r\n",
        "fastsim2.csv": rb"cycSecs,cycMps,cycGrade,cycRoadType\r\n",
    },
    "phases": {"mixes.csv": rb"driver,seconds,unusual", "library.csv": rb".*,phases,share,mean_s,"},
}
_TRAINED_MODEL_SIGNATURE = {"model.json": rb'\{"tracklens_model"'}
# That release left these analyses' files beside a later run's. One file shows that each was there.
_LEFTOVER_MARKERS = {"cycle": "parts.csv", "phases": "mixes.csv"}
# It wrote these before summary.json, and every other file but the report before run.json.
_WRITTEN_BEFORE_SUMMARY = ("labels.csv", "points.csv")
# Copying a directory, or a coarse file system, moves modification times apart by this much.
_MTIME_TOLERANCE_S = 2
# A file that is not followed by one of those two was written within this time.
_MAX_WRITE_DURATION_S = 600


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def serialise_manifest(paths: Iterable[Path]) -> bytes:
    checksums = {path.name: compute_checksum(path) for path in paths}
    return json.dumps({"tracklens_files": FORMAT, "sha256": checksums}, indent=1).encode()


def read_manifest(directory: Path) -> dict[str, str | None]:
    """Return name -> SHA-256 of each file that the last run wrote; None where it is not known."""
    try:
        return dict(json.loads((directory / MANIFEST_NAME).read_bytes())["sha256"])
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return dict.fromkeys(_recognise_by_content(directory))


def has_changed(path: Path, checksum: str | None) -> bool:
    """Return whether a run's file was changed since. With no `checksum`, its age tells."""
    if path.is_symlink() or not path.is_file():
        return True
    if checksum is not None:
        return compute_checksum(path) != checksum
    summary_path, run_path = path.with_name("summary.json"), path.with_name("run.json")
    if path.name in _WRITTEN_BEFORE_SUMMARY:
        deadline = summary_path.stat().st_mtime + _MTIME_TOLERANCE_S
    elif run_path.is_file() and path.name not in ("report.html", "run.json"):
        deadline = run_path.stat().st_mtime + _MTIME_TOLERANCE_S
    else:
        deadline = summary_path.stat().st_mtime + _MAX_WRITE_DURATION_S
    return path.stat().st_mtime > deadline


def _recognise_by_content(directory: Path) -> list[str]:
    try:
        summary = json.loads((directory / "summary.json").read_bytes())
        if not {"version", "settings", "cluster_names", "cluster_sizes"} <= summary.keys():
            return []
        signatures = _SHARED_SIGNATURES | _ANALYSIS_SIGNATURES[summary["analysis"]]
    except OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError:
        return []
    for analysis, name in _LEFTOVER_MARKERS.items():
        if _starts_with(directory / name, _ANALYSIS_SIGNATURES[analysis][name]):
            signatures |= _ANALYSIS_SIGNATURES[analysis]
    if summary.get("classifier"):
        signatures |= _TRAINED_MODEL_SIGNATURE
    return [name for name, pattern in signatures.items() if _starts_with(directory / name, pattern)]


def _starts_with(path: Path, pattern: bytes) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(_SIGNATURE_BYTES)
    except OSError:
        return False
    return bool(re.match(pattern, head.removeprefix(b"\xef\xbb\xbf")))
