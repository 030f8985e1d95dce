"""The table of feature families. A family's module is imported when it first runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clustering.settings.schema import Choice

if TYPE_CHECKING:
    from clustering.features.univariate import NamedFeatures, UnivariateSeries

# Takes the series and a seed. Returns the features' names, and their [series, feature] values.
type FamilyFunction = Callable[[UnivariateSeries, int], NamedFeatures]

DEFAULT_FAMILIES = ("statistics", "windows")


@dataclass(frozen=True, kw_only=True)
class FeatureFamily(Choice):
    """One that `is_random` depends on the seed."""

    load: Callable[[], FamilyFunction]
    is_random: bool


FEATURE_FAMILIES: dict[str, FeatureFamily] = {}


def _register(
    name: str, label: str, help: str, is_random: bool = False
) -> Callable[[Callable[[], FamilyFunction]], None]:
    def add_family(load: Callable[[], FamilyFunction]) -> None:
        FEATURE_FAMILIES[name] = FeatureFamily(label, help, load=load, is_random=is_random)

    return add_family


@_register(
    "statistics", "Statistics", "Quantiles of values and changes, skew, kurtosis, autocorrelation."
)
def _load_statistics() -> FamilyFunction:
    from clustering.features.statistics import compute_statistics

    return compute_statistics


@_register("windows", "Sliding windows", "How the mean, spread and slope vary along a log.")
def _load_windows() -> FamilyFunction:
    from clustering.features.statistics import compute_window_features

    return compute_window_features


@_register("fourier", "Fourier bands", "The energy in each octave.")
def _load_fourier() -> FamilyFunction:
    from clustering.features.spectral import compute_fourier_features

    return compute_fourier_features


@_register("wavelets", "Wavelet energies", "The energy at each Haar scale.")
def _load_wavelets() -> FamilyFunction:
    from clustering.features.spectral import compute_wavelet_features

    return compute_wavelet_features


@_register("structure", "Structure", "When the peak comes; rising and falling runs.")
def _load_structure() -> FamilyFunction:
    from clustering.features.patterns import compute_structure_features

    return compute_structure_features


@_register("entropy", "Entropy", "Binned and approximate.")
def _load_entropy() -> FamilyFunction:
    from clustering.features.spectral import compute_entropy_features

    return compute_entropy_features


@_register("sax", "SAX k-grams", "How often low, middle and high follow each other.")
def _load_sax() -> FamilyFunction:
    from clustering.features.patterns import compute_sax_features

    return compute_sax_features


@_register(
    "shapelets", "Shapelets", "The distance to short stretches from the data.", is_random=True
)
def _load_shapelets() -> FamilyFunction:
    from clustering.features.patterns import compute_shapelet_features

    return compute_shapelet_features


@_register(
    "idec", "IDEC code", "What an autoencoder keeps. It needs the deep extra.", is_random=True
)
def _load_idec() -> FamilyFunction:
    from clustering.features.encoding import compute_idec_features

    return compute_idec_features
