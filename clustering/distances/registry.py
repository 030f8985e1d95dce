"""The table of distances. The kernels are imported only when a matrix is computed."""

from dataclasses import dataclass
from typing import Literal, get_args

from clustering.settings.schema import Choice

# LCSS's tolerance where none is given, as a share of the data's extent: about a lane's width
# at a junction.
DEFAULT_TOLERANCE_FRACTION = 0.025


@dataclass(frozen=True)
class DistanceSpec(Choice):
    in_data_units: bool = True
    needs_equal_lengths: bool = False


DISTANCES = {
    "dtw": DistanceSpec("DTW", "Typical gap, following both in order.", ("band",)),
    "hausdorff": DistanceSpec("Hausdorff", "Widest gap between paths; ignores direction."),
    "frechet": DistanceSpec("Fréchet", "Widest gap, following both in order.", ("band",)),
    "lcss": DistanceSpec(
        "LCSS",
        "Share of points with no close partner.",
        ("band", "tolerance"),
        in_data_units=False,
    ),
    "sspd": DistanceSpec("SSPD", "Mean gap between paths; ignores direction."),
    "euclidean": DistanceSpec(
        "Euclidean", "Typical gap, moment by moment.", needs_equal_lengths=True
    ),
    "correlation": DistanceSpec(
        "Correlation",
        "Rising and falling together, at any level.",
        in_data_units=False,
        needs_equal_lengths=True,
    ),
    "sbd": DistanceSpec(
        "Cross-correlation", "The same, after the best shift in time.", in_data_units=False
    ),
}

type Device = Literal["auto", "cpu", "cuda"]
DEVICES = get_args(Device.__value__)
# The others run on the CPU, whatever the device.
GPU_DISTANCES = ("dtw", "frechet", "hausdorff")
# The threads of a GPU that run in step. Its tiles have a multiple of this many columns.
WARP_SIZE = 32
