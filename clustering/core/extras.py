"""Checks for the optional dependencies."""

from importlib.util import find_spec

from clustering.errors import InputError

_MODULES = {"deep": ("jax", "optax"), "dask": ("distributed",), "cuda": ("numba_cuda_mlir",)}


def has_extra(name: str) -> bool:
    return all(map(find_spec, _MODULES[name]))


def require_extra(name: str, feature: str) -> None:
    if not has_extra(name):
        raise InputError(
            f"{feature} needs the {name} extra. In the clone, run: uv sync --extra {name}, or pip "
            f"install '.[{name}]'"
        )
