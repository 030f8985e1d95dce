"""The layouts of simulated junctions, and the paths across them. Metres; traffic keeps right."""

from dataclasses import dataclass

import numpy as np

LANE_M = 3.4
STOP_LINE_M = 13.0


@dataclass(frozen=True)
class Arm:
    """It leaves `root` at `degrees`. The view covers `in_m` of its entry, and `out_m` of
    its exit.
    """

    degrees: float
    traffic: float
    in_m: float = 60
    out_m: float = 60
    median_m: float = 0
    lanes: int = 2
    root: complex = 0

    @property
    def outward(self) -> complex:
        return complex(np.exp(1j * np.radians(self.degrees)))

    def get_position(self, along_m: float, lane: float, leaving: bool) -> complex:
        aside = self.median_m / 2 + (min(lane, self.lanes - 0.5) + 0.5) * LANE_M
        return self.root + self.outward * (along_m + (-1j if leaving else 1j) * aside)


LAYOUTS = {
    "plain": {"N": Arm(90, 0.2), "E": Arm(0, 0.32), "S": Arm(270, 0.18), "W": Arm(180, 0.3)},
    "skewed": {"N": Arm(62, 0.2), "E": Arm(0, 0.32), "S": Arm(250, 0.18), "W": Arm(172, 0.3)},
    "tee": {"E": Arm(0, 0.4), "S": Arm(270, 0.2), "W": Arm(180, 0.4)},
    # A divided road, unevenly cropped arms, a quiet side street and a driveway. W's entry and exit
    # lie 36 m apart, and the exits of N and the driveway 30 m.
    "awkward": {
        "N": Arm(90, 0.05, in_m=52, out_m=40, lanes=1),
        "E": Arm(0, 0.43, in_m=62, out_m=66, median_m=5),
        "S": Arm(270, 0.06, in_m=38, out_m=55, lanes=1),
        "W": Arm(180, 0.42, in_m=72, out_m=42, median_m=13),
        "D": Arm(90, 0.04, in_m=28, out_m=28, lanes=1, root=28),
    },
}
FARM_GATE = Arm(270, 0, in_m=30, out_m=30, lanes=1, root=-34)


@dataclass(frozen=True)
class DrivingPath:
    points: np.ndarray
    distances_m: np.ndarray

    @classmethod
    def from_points(cls, points: np.ndarray) -> DrivingPath:
        return cls(points, np.r_[0, np.abs(np.diff(points)).cumsum()])

    def interpolate(self, metres: np.ndarray) -> np.ndarray:
        return np.interp(metres, self.distances_m, self.points)


def build_crossing_path(
    entry: Arm, exit_arm: Arm, lanes: tuple[float, float], cut_m: float = 0
) -> np.ndarray:
    """Straight in, a Bezier curve, straight out. `cut_m` starts the curve that much earlier."""
    inward, outward = -entry.outward, exit_arm.outward
    start, end = (
        entry.get_position(entry.in_m, lanes[0], False),
        exit_arm.get_position(exit_arm.out_m, lanes[1], True),
    )
    skew = (np.conj(inward) * outward).imag
    if abs(skew) > 0.5:
        corner = start + inward * (np.conj(end - start) * outward).imag / skew
        radius = (13.0 if skew > 0 else 7.5) + cut_m
        stop, resume = corner - radius * inward, corner + radius * outward
        handle_m = radius * (0.15 if cut_m else 0.55)
    else:
        stop = entry.get_position(STOP_LINE_M, lanes[0], False)
        resume = exit_arm.get_position(STOP_LINE_M, lanes[1], True)
        handle_m = 11.0
    t = np.linspace(0, 1, 30)
    curve = (1 - t) ** 3 * stop + t**3 * resume
    curve += (
        3 * t * (1 - t) * ((1 - t) * (stop + handle_m * inward) + t * (resume - handle_m * outward))
    )
    return np.r_[start, curve, np.linspace(resume, end, 40)[1:]]


def build_pedestrian_path(arm: Arm, along_m: float) -> np.ndarray:
    """Along one pavement, over the road, and away along the other."""
    kerb = arm.median_m / 2 + arm.lanes * LANE_M + 2
    corners = [(along_m + 9, kerb), (along_m, kerb), (along_m, -kerb), (along_m + 9, -kerb)]
    return arm.root + arm.outward * np.array([complex(*corner) for corner in corners])
