"""Puts numba's CUDA simulator in place of numba-cuda-mlir, which has no simulator of its own."""

import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from unittest.mock import patch

import numba

from clustering.distances.backends.devices import has_gpu


@contextmanager
def simulate_gpu():
    with patch.object(numba.config, "ENABLE_CUDASIM", 1):
        from numba import cuda
    package = module_from_spec(ModuleSpec("numba_cuda_mlir", None))
    package.cuda = cuda
    original, sys.modules["numba_cuda_mlir"] = sys.modules.get("numba_cuda_mlir"), package
    has_gpu.cache_clear()
    try:
        yield
    finally:
        del sys.modules["numba_cuda_mlir"]
        if original:
            sys.modules["numba_cuda_mlir"] = original
        has_gpu.cache_clear()
