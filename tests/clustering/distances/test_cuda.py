"""The CUDA backend: on a GPU if there is one, and otherwise under the simulator."""

import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import directed_hausdorff
from tslearn import metrics

from clustering import InputError, Settings, analyse, pairwise
from clustering.core.extras import has_extra
from clustering.core.series import Series
from clustering.distances.backends.devices import has_gpu
from clustering.distances.backends.runner import Runner
from clustering.distances.pairwise import compute_blocks, compute_square_matrix
from clustering.distances.tile_calculator import Metric, TileCalculator
from tests import cuda_simulator
from tests.builders import create_line, write_tracks
from tests.dask_cluster import BIN, DaskCluster

# Around the strip heights of 16 and 32, and the step of 4.
LENGTHS = (1, 3, 16, 33, 50)
COMPILE_SCRIPT = """
import sys
from numba_cuda_mlir import cuda, types
from clustering.distances.kernels.cuda_tile import compile_cuda_kernel

floats, integers, integer = types.float32[::1], types.int64[::1], types.int64
series = (floats, integers, integers)
signature = (*series, *series, integers, integer, integer, floats, integer, floats)
kernel = compile_cuda_kernel(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True")
print(cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))[0])
"""


@pytest.fixture
def gpu_tiles(monkeypatch):
    """Provides a GPU, and lists the tiles that it computes."""
    is_simulated = not has_gpu()
    with cuda_simulator.simulate_gpu() if is_simulated else nullcontext():
        from clustering.distances.backends import cuda_backend

        tiles, compute_tile = [], cuda_backend.compute_tile

        def record_tile(calculator, tile):
            tiles.append(tile)
            return compute_tile(calculator, tile)

        monkeypatch.setattr(cuda_backend, "compute_tile", record_tile)
        if is_simulated:  # The simulator runs one kernel at a time.
            monkeypatch.setattr("clustering.core.parallel.get_core_count", lambda: 1)
        yield tiles


def draw_walks(lengths, channel_count=2, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(length, channel_count)).cumsum(axis=0) for length in lengths]


def compute_reference(first, second, metric, band):
    if metric == "hausdorff":
        return max(directed_hausdorff(first, second)[0], directed_hausdorff(second, first)[0])
    options = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}
    return getattr(metrics, metric)(first, second, **({} if band is None else options))


@pytest.mark.parametrize("channel_count", [1, 3, 4])
@pytest.mark.parametrize(
    ("metric", "band"),
    [("dtw", None), ("dtw", 2), ("frechet", None), ("frechet", 1), ("hausdorff", None)],
)
def test_the_kernel_matches_tslearn_and_scipy(gpu_tiles, metric, band, channel_count):
    series = draw_walks(LENGTHS, channel_count)
    expected = [[compute_reference(a, b, metric, band) for b in series] for a in series]
    np.testing.assert_allclose(pairwise(series, metric, band=band, device="cuda"), expected, 1e-4)
    assert len(gpu_tiles) == 1


@pytest.mark.parametrize("seed", range(6))
def test_random_blocks_match_the_cpu(gpu_tiles, seed):
    """Unlike in a square matrix, a row may be shorter than its column."""
    rng = np.random.default_rng(seed)
    series = Series.from_arrays(draw_walks(rng.integers(1, 80, 6), seed=seed))
    metric = Metric(["dtw", "frechet"][seed % 2], int(rng.integers(6)), per_point=True)
    calculator, requests = TileCalculator(series, metric), [(np.arange(2), np.arange(2, 6))]
    actual = compute_blocks(calculator, requests, Runner(device="cuda"))
    np.testing.assert_allclose(actual, compute_blocks(calculator, requests, Runner()), 1e-4)
    assert len(gpu_tiles) == 1


def test_warps_take_turns_when_the_scratch_is_small(gpu_tiles, monkeypatch):
    monkeypatch.setattr("clustering.distances.backends.cuda_backend.MAX_SCRATCH_BYTES", 1)
    series = draw_walks([2] * 33 + [5, 6])
    np.testing.assert_allclose(pairwise(series, device="cuda"), pairwise(series), 1e-4)


def test_a_cancelled_job_resumes_from_its_finished_tiles(gpu_tiles, tmp_path, monkeypatch):
    def cancel_job(stage, fraction):
        if fraction:
            raise KeyboardInterrupt

    monkeypatch.setattr("clustering.distances.backends.runner.SAVE_AFTER_S", 0)
    monkeypatch.setattr("clustering.distances.pairwise.GPU_TILE_VALUE_COUNT", 1)
    series = draw_walks([2] * 34)
    calculator, items = TileCalculator(Series.from_arrays(series), Metric()), np.arange(34)
    with pytest.raises(KeyboardInterrupt), Runner(None, tmp_path, "cuda") as runner:
        compute_square_matrix(calculator, items, runner, cancel_job)
    with Runner(None, tmp_path, "cuda") as runner:
        matrix = compute_square_matrix(calculator, items, runner)
    assert len(gpu_tiles) == 3
    np.testing.assert_allclose(matrix, pairwise(series), 1e-4)


def test_an_analysis_gives_the_same_labels(gpu_tiles, tmp_path):
    path = write_tracks(tmp_path / "a.csv", [create_line((0, y), (9, y)) for y in (0, 1, 30, 31)])
    settings = Settings(method="agglomerative", k=2)
    assert analyse(path, settings, device="cuda").labels.tolist() == [0, 0, 1, 1]
    assert len(gpu_tiles) == 1


@pytest.mark.parametrize(("metric", "device"), [("dtw", "auto"), ("dtw", "cpu"), ("lcss", "cuda")])
def test_the_gpu_runs_only_on_request_and_only_its_distances(gpu_tiles, metric, device):
    assert pairwise([[0, 0], [1, 1]], metric, device=device)[0, 1] > 0
    assert gpu_tiles == []


def test_a_dask_worker_with_a_gpu_uses_it():
    def count_gpu_workspaces():
        backend = sys.modules.get("clustering.distances.backends.cuda_backend")
        return sum(map(bool, backend._idle_workspaces.queue)) if backend else 0

    pytest.importorskip("distributed")
    cluster, series = DaskCluster(), draw_walks(LENGTHS)
    try:
        workers = list(cluster.client.nthreads())
        if not has_gpu():
            with pytest.raises(InputError, match="has no worker with a GPU"):
                pairwise(series, scheduler=cluster.address, device="cuda")
            source = Path(cuda_simulator.__file__).read_text()
            source += "sys.simulation = simulate_gpu(); sys.simulation.__enter__()"
            cluster.client.run(exec, source, {}, workers=workers[:1])
        matrix = pairwise(series, scheduler=cluster.address, device="cuda")
        assert sum(cluster.client.run(count_gpu_workspaces).values()) == 1
    finally:
        cluster.stop()
    np.testing.assert_allclose(matrix, pairwise(series), 1e-4)


@pytest.mark.parametrize("command", ["routes", "serve"])
def test_cuda_with_no_gpu_is_refused(command, junction_csv, tmp_path):
    options = {"routes": [junction_csv, "--out", tmp_path], "serve": ["--data-dir", tmp_path]}
    process = subprocess.run(
        [BIN / "tracklens", command, *options[command], "--device", "cuda"],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert process.returncode == 2
    assert process.stderr.startswith("The device cuda needs")
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="Unknown device 'gpu'"):
        pairwise([[0], [1]], device="gpu")


@pytest.mark.skipif(not has_extra("cuda"), reason="needs the cuda extra")
@pytest.mark.parametrize("variant", ["dtw 2 False", "frechet 0 True", "hausdorff 3 False"])
def test_the_compiled_kernel_keeps_its_strip_in_float32_registers(variant):
    command = [sys.executable, "-c", COMPILE_SCRIPT, *variant.split()]
    ptx = subprocess.check_output(command, text=True)
    assert "fma.rn.f32" in ptx
    assert ".local" not in ptx
    assert ".f64" not in ptx
