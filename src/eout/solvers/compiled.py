"""The one way to make a Numba kernel: compiled at its first call, cached, and free of the GIL.

Kernels are serial. Numba's own thread pools die under fork and inside other pools, so callers
spread independent work over threads instead. A kernel may call the kernels of its own file only:
Numba's cache does not notice a change in any other.

Kernels allocate nothing: the caller passes every array, scratch space included. That lets Numba's
reference counting be switched off, whose atomic operations cost more than a short row's arithmetic.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Kernel(Generic[Arguments, Result]):
    """A function that imports Numba, and compiles or loads itself, when it is first called."""

    def __init__(self, function: Callable[Arguments, Result], reorder: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._reorder = reorder

    def _compile(self, cache: bool) -> Any:
        from numba import njit

        # Given even when off: a kernel would otherwise inherit its caller's setting.
        fastmath = {"reassoc", "contract", "nsz"} if self._reorder else False
        options: dict[str, Any] = {
            "nogil": True,
            "fastmath": fastmath,
            "error_model": "numpy",
            "forceinline": True,
            "no_cfunc_wrapper": True,
            "_nrt": False,
        }
        return njit(cache=cache, **options)(self._function)

    @cached_property
    def _compiled(self) -> Any:
        try:
            return self._compile(cache=True)
        except RuntimeError:  # No folder is writable, so each process compiles for itself.
            return self._compile(cache=False)

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees this object when another kernel calls it."""
        return self._compiled._numba_type_

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        result: Result = self._compiled(*args, **kwargs)
        return result


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Compile `function`, keeping its arithmetic in the order written."""
    return Kernel(function, reorder=False)


def vector_kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Compile `function`, letting sums be reordered so that they run on vector instructions."""
    return Kernel(function, reorder=True)
