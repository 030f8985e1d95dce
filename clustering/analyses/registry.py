"""The table of analyses. Their specs are light; each one's code is imported when it first runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clustering.analyses.cycle.spec import CYCLE
from clustering.analyses.logs.spec import LOGS
from clustering.analyses.phases.spec import PHASES
from clustering.analyses.routes.spec import ROUTES
from clustering.pipeline.analysis_spec import SHARED_ATTACHMENTS, AnalysisSpec

if TYPE_CHECKING:
    from clustering.pipeline.implementation import AnalysisImplementation

type _Loader = Callable[[], AnalysisImplementation[Any, Any]]

ANALYSES: dict[str, AnalysisSpec] = {}
_LOADERS: dict[str, _Loader] = {}


def _register(spec: AnalysisSpec) -> Callable[[_Loader], _Loader]:
    ANALYSES[spec.name] = spec
    return lambda load: _LOADERS.setdefault(spec.name, load)


@_register(ROUTES)
def _load_routes() -> AnalysisImplementation[Any, Any]:
    from clustering.analyses.routes.implementation import IMPLEMENTATION

    return IMPLEMENTATION


@_register(LOGS)
def _load_logs() -> AnalysisImplementation[Any, Any]:
    from clustering.analyses.logs.implementation import IMPLEMENTATION

    return IMPLEMENTATION


@_register(CYCLE)
def _load_cycle() -> AnalysisImplementation[Any, Any]:
    from clustering.analyses.cycle.implementation import IMPLEMENTATION

    return IMPLEMENTATION


@_register(PHASES)
def _load_phases() -> AnalysisImplementation[Any, Any]:
    from clustering.analyses.phases.implementation import IMPLEMENTATION

    return IMPLEMENTATION


ATTACHMENTS = {
    name: attachment for spec in ANALYSES.values() for name, attachment in spec.attachments.items()
} | SHARED_ATTACHMENTS


def load_implementation(name: str) -> AnalysisImplementation[Any, Any]:
    return _LOADERS[name]()


def suggest_analysis(content: str) -> str:
    """Return the name of the analysis that suits a table's content, as its preview names that."""
    return next(name for name, spec in ANALYSES.items() if spec.suited_content == content)
