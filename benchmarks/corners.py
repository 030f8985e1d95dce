"""The inputs that suit the kernels least: channels, bands, and a few long series.

uv run python -m benchmarks.corners
"""

from functools import partial

from benchmarks.distances import draw_smooth_tracks
from benchmarks.logs import draw_walks
from benchmarks.peers import METRIC_PEERS, measure_peer, measure_rate
from clustering import pairwise


def compare_with_peers(name, series, peers, metric="dtw", band=None):
    rates = {peer: measure_peer(peer, metric, series, band) for peer in peers}
    fastest = max(rates, key=rates.get)
    rate = measure_rate(partial(pairwise, metric=metric, band=band), series, 2)
    print(f"| {name} | {rate:.1f} | {rate / rates[fastest]:.1f} | {fastest} |", flush=True)


print(
    "| Input | Billions of pairs a second | Times the fastest peer | Which is |\n|---|---|---|---|"
)
for count, points in ((2, 8000), (10, 4000)):
    for metric in ("dtw", "hausdorff", "frechet"):
        compare_with_peers(
            f"{count} x {points:,}, {metric}",
            draw_smooth_tracks([points] * count),
            METRIC_PEERS[metric],
            metric=metric,
        )
for channels, band in ((2, 2), (2, 100), (12, 10), (12, 100)):
    compare_with_peers(
        f"{channels} channels, band {band}",
        draw_walks(200, channels),
        ["dtaidistance"],
        band=band,
    )
for channels in (1, 3, 6, 12, 25):
    compare_with_peers(
        f"{channels} channels", draw_walks(200, channels), ["dtaidistance", "tslearn", "aeon"]
    )
