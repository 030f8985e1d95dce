"""Routes: resamples tracks along their paths, models their traffic, and clusters them."""

from pathlib import Path

from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.methods import ROUTE_METHODS
from clustering.analyses.routes.preprocessing.study_area import clip_to_area
from clustering.analyses.routes.result import RouteResult
from clustering.analyses.routes.settings import RouteSettings
from clustering.analyses.routes.site import Site, label_by_site
from clustering.analyses.routes.space import RouteSpace
from clustering.analyses.routes.traffic_model import build_traffic_model
from clustering.core.series import Series
from clustering.core.tracks import Tracks
from clustering.methods.dispatch import run_method
from clustering.pipeline.run import Run
from clustering.space.sampling import get_sample_size


def get_items(run: Run[RouteSettings]) -> Tracks:
    tracks, area = run.read(), run.settings.area
    return (
        run.cache.memoise([run.reading_key, area], lambda: clip_to_area(tracks, area))
        if area
        else tracks
    )


def _load_site(run: Run[RouteSettings]) -> Site | None:
    site = run.attachments.get("site")
    return Site.load(site) if isinstance(site, Path) else site if isinstance(site, Site) else None


def analyse_routes(run: Run[RouteSettings]) -> RouteResult:
    tracks, settings, cache = get_items(run), run.settings, run.cache
    # Raises now, not after the traffic model.
    get_sample_size(len(tracks.series), settings.sample)
    series = tracks.series
    if settings.resample:
        series = cache.get(
            Series, tracks.series.digest, lambda: resample_by_arc_length(tracks.series)
        )
    traffic_model = cache.memoise(
        tracks.digest, lambda: build_traffic_model(tracks, cache, run.progress)
    )
    space = RouteSpace(
        **run.get_space_arguments(series, settings.distance), traffic_model=traffic_model
    )
    site = (saved_site := _load_site(run)) and saved_site.reproject_to(tracks.origin)
    assignment = label_by_site(space, site) if site else run_method(ROUTE_METHODS, space, settings)
    # A fragment of a track cannot represent its route.
    is_fragment = ~traffic_model.is_complete[traffic_model.vehicles.vehicle_by_track] & bool(
        site or settings.method == "auto"
    )
    return RouteResult.create(
        run, tracks, space, assignment, is_fragment, site.names if site else (), saved_site=site
    )
