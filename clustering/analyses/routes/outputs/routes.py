"""The files that hold the routes themselves."""

import json
from typing import IO

from clustering.analyses.routes.geometry.polylines import to_xy
from clustering.analyses.routes.result import RouteResult
from clustering.core.projection import to_degrees
from clustering.export.output_table import OutputFile


def _write_geojson(result: RouteResult, file: IO[bytes]) -> None:
    lines = (
        to_degrees(to_xy(result.centre_lines.lines), result.tracks.origin or ()).round(7).tolist()
    )
    features = [
        {
            "type": "Feature",
            "properties": {"cluster": cluster, "cluster_name": name, "tracks": size},
            "geometry": {"type": "LineString", "coordinates": line},
        }
        for cluster, (name, size, line) in enumerate(
            zip(result.names, result.sizes.tolist(), lines)
        )
    ]
    file.write(json.dumps({"type": "FeatureCollection", "features": features}).encode())


def _write_site(result: RouteResult, file: IO[bytes]) -> None:
    file.write(result.site.to_json().encode())


OUTPUT_FILES: list[OutputFile[RouteResult]] = [
    OutputFile(
        "routes.geojson",
        "The routes' centre lines, for a GIS",
        _write_geojson,
        lambda result: len(result.medoids) and result.tracks.origin is not None,
    ),
    OutputFile(
        "site.json",
        "These routes and legs, to label another day",
        _write_site,
        lambda result: len(result.medoids),
    ),
]
