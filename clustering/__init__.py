"""The Tracklens engine: tracks in; distances, clusters, scores and anomalies out."""

from typing import TYPE_CHECKING, Any

from clustering.errors import InputError
from clustering.version import __version__

if TYPE_CHECKING:
    from clustering.analyses.routes.site import Site
    from clustering.analyses.settings import Settings
    from clustering.api import analyse, read
    from clustering.distances.pairwise import pairwise
    from clustering.pipeline.result import Result

__all__ = ["InputError", "Result", "Settings", "Site", "__version__", "analyse", "pairwise", "read"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `tracklens --help` loads neither NumPy nor numba."""
    match name:
        case "Settings":
            from clustering.analyses.settings import Settings

            return Settings
        case "Site":
            from clustering.analyses.routes.site import Site

            return Site
        case "Result":
            from clustering.pipeline.result import Result

            return Result
        case "pairwise":
            from clustering.distances.pairwise import pairwise

            return pairwise
        case "analyse" | "read":
            from clustering.api import analyse, read

            return analyse if name == "analyse" else read
    raise AttributeError(f"module 'clustering' has no attribute {name!r}")
