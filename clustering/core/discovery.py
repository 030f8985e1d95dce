"""Imports every module of a package, so that a new one there needs no registration."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType


def import_submodules(package: ModuleType) -> Iterator[ModuleType]:
    """Yield the modules directly in `package`, in the order of their names."""
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        yield import_module(module.name)
