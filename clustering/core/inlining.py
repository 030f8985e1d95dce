"""For the parts of a kernel, which only compiled code calls."""

from typing import Any

from numba import njit

# LLVM inlines them, so that their options become constants. A wrapper for Python would take
# longer to compile than the part itself.
_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
inlined: Any = njit(forceinline=True, error_model="numpy", **_OPTIONS)
