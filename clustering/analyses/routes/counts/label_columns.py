"""The columns that Routes adds to labels.csv."""

import numpy as np

from clustering.analyses.routes.junction.movements import Movements
from clustering.analyses.routes.preprocessing.vehicles import PEDESTRIAN
from clustering.analyses.routes.traffic_model import TrafficModel


def build_movement_columns(
    traffic_model: TrafficModel, movements: Movements
) -> dict[str, np.ndarray]:
    """Return the columns vehicle, from_leg, to_leg and turn, per track."""
    tracks, vehicles, vehicle_by_track = (
        traffic_model.tracks,
        traffic_model.vehicles,
        traffic_model.vehicles.vehicle_by_track,
    )
    # Ids alone are ambiguous: they may repeat in different files.
    vehicle = np.array(tracks.names, object)[vehicles.first_tracks]
    vehicle[traffic_model.is_false_detection] = ""

    legs = np.array([*(leg.name for leg in movements.legs), "unknown"], object)
    cells = np.column_stack(
        [legs[movements.entry_legs], legs[movements.exit_legs], movements.turns]
    )
    is_counted = (vehicles.is_moving | traffic_model.is_waiting) & (vehicles.kinds != PEDESTRIAN)
    cells[~is_counted] = ""
    for pedestrian, leg, towards, _ in movements.crossings:
        turn = "several crossings" if cells[pedestrian, 0] else f"crossing to {towards}"
        cells[pedestrian] = cells[pedestrian, 0] or legs[leg], legs[leg], turn
    if not movements.is_junction:
        cells[:] = ""

    columns = dict(zip(("from_leg", "to_leg", "turn"), cells[vehicle_by_track].T))
    return {"vehicle": vehicle[vehicle_by_track], **columns}


def find_parked_tracks(traffic_model: TrafficModel) -> np.ndarray:
    return (traffic_model.is_parked & (traffic_model.vehicles.kinds != PEDESTRIAN))[
        traffic_model.vehicles.vehicle_by_track
    ]
