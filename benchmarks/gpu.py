"""Distance matrices on a GPU, beside all CPU cores and a batched wavefront in PyTorch.

    uv run --extra cuda --with torch python -m benchmarks.gpu

Times run from the caller's arrays to the matrix on the host, with the kernels already compiled. The
CPU and PyTorch are timed on fewer series where all would take long.
"""

from functools import partial

import numpy as np
import torch

from benchmarks.peers import CORE_COUNT, measure_rate
from clustering import pairwise

# Series count, range of lengths, channels, distance and band.
WORKLOADS = [
    (2000, (1000, 1000), 2, "dtw", None),
    (1000, (1000, 1000), 25, "dtw", None),
    (2000, (1000, 1000), 1, "dtw", None),
    (1000, (1000, 1000), 6, "dtw", None),
    (2000, (200, 2000), 2, "dtw", None),
    (2000, (1000, 1000), 2, "dtw", 100),
    (2000, (1000, 1000), 2, "frechet", None),
    (2000, (1000, 1000), 2, "hausdorff", None),
    (10_000, (64, 64), 2, "dtw", None),
    (100, (5000, 5000), 2, "dtw", None),
]
# The pairs of values that the CPU and PyTorch are given at most.
MAX_CPU_COST, MAX_TORCH_COST = 2e12, 2e10


def compute_torch_dtw(series):
    """Fill the tables of all pairs of equally long series together, an anti-diagonal at a time."""
    points = torch.tensor(np.array(series), dtype=torch.float32, device="cuda")
    rows, columns = torch.triu_indices(len(series), len(series), 1, device="cuda")
    first, second, length = points[rows], points[columns].flip(1), points.shape[1]
    older, previous, current = torch.full((3, len(rows), length + 1), torch.inf, device="cuda")
    older[:, 0] = 0
    for diagonal in range(2 * length - 1):
        start, stop = max(0, diagonal - length + 1), min(diagonal + 1, length)
        shift = length - 1 - diagonal
        costs = (first[:, start:stop] - second[:, start + shift : stop + shift]).square_().sum(2)
        best = torch.minimum(previous[:, start:stop], previous[:, start + 1 : stop + 1])
        current[:, start + 1 : stop + 1] = costs + torch.minimum(best, older[:, start:stop])
        older[:, 0] = torch.inf
        older, previous, current = previous, current, older
    return previous[:, length].sqrt().cpu().numpy()


def limit_series(series, max_cost):
    return series[: int((2 * max_cost / series[0].shape[1]) ** 0.5 / np.mean([*map(len, series)]))]


def main():
    print(
        f"{torch.cuda.get_device_name()}, {CORE_COUNT} cores. Billions of point pairs a second.\n"
    )
    print("| Input | GPU, s | GPU | CPU | PyTorch | Largest relative difference |")
    print("|---|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for count, (shortest, longest), channel_count, metric, band in WORKLOADS:
        lengths = rng.integers(shortest, longest + 1, count)
        series = [rng.normal(size=(length, channel_count)).cumsum(axis=0) for length in lengths]
        on_gpu, on_cpu = (
            partial(pairwise, metric=metric, band=band, device=device) for device in ("cuda", "cpu")
        )
        gpu_rate = measure_rate(on_gpu, series, 3)
        cpu_rate = measure_rate(on_cpu, subset := limit_series(series, MAX_CPU_COST))
        expected = on_cpu(subset := subset[:200])
        actual = on_gpu(series)[: len(subset), : len(subset)]
        difference = (np.abs(actual - expected) / np.where(expected > 0, expected, 1)).max()
        torch_rate = "–"
        if metric == "dtw" and band is None and shortest == longest:
            np.testing.assert_allclose(compute_torch_dtw(series[:2]), expected[0, 1], rtol=1e-4)
            subset = limit_series(series[:2000], MAX_TORCH_COST)
            torch_rate = f"{measure_rate(compute_torch_dtw, subset):.1f}"
        duration_s = (lengths.sum() ** 2 - (lengths**2).sum()) / 2e9 / gpu_rate
        print(
            f"| {count} x {shortest}-{longest} x {channel_count}, {metric}, band {band} "
            f"| {duration_s:.2f} | {gpu_rate:.0f} | {cpu_rate:.0f} | {torch_rate} "
            f"| {difference:.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
