"""The one way to make a Numba kernel: compiled at its first call, cached, and free of the GIL.

Kernels are serial. Numba's own thread pools die under fork and inside other pools, so callers
spread independent work over threads instead. A kernel may call the kernels of its own file only:
Numba's cache does not notice a change in any other.

Kernels allocate nothing: the caller passes every array, scratch space included. That lets Numba's
reference counting be switched off, whose atomic operations cost more than a short row's arithmetic.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from pickle import UnpicklingError
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class CompiledKernel(Generic[Arguments, Result]):
    """A function that imports Numba, and compiles or loads itself, when it is first called."""

    _caching: ClassVar[bool] = True

    def __init__(self, function: Callable[Arguments, Result], reorder: bool) -> None:
        update_wrapper(self, function)
        self._function, self._reorder = function, reorder
        self._dispatchers: dict[bool, Any] = {}

    @property
    def _compiled(self) -> Any:
        cache = CompiledKernel._caching
        if cache not in self._dispatchers:
            from numba import njit

            options: dict[str, Any] = {
                "nogil": True,
                # Given even when off: a kernel would otherwise inherit its caller's setting.
                "fastmath": {"reassoc", "contract", "nsz"} if self._reorder else False,
                "error_model": "numpy",
                "forceinline": True,
                "no_cfunc_wrapper": True,
                "_nrt": False,
            }
            self._dispatchers.setdefault(cache, njit(cache=cache, **options)(self._function))
        return self._dispatchers[cache]

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees this object when another kernel calls it."""
        return self._compiled._numba_type_

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        result: Result
        try:
            result = self._compiled(*args, **kwargs)
        except (RuntimeError, OSError, EOFError, UnpicklingError):
            # No folder is writable, the disk is full, or the cache is damaged. That shows before
            # the kernel runs, so this process can compile for itself and try again.
            CompiledKernel._caching = False
            result = self._compiled(*args, **kwargs)
        return result


def kernel(function: Callable[Arguments, Result]) -> CompiledKernel[Arguments, Result]:
    """Compile `function`, keeping its arithmetic in the order written."""
    return CompiledKernel(function, reorder=False)


def vector_kernel(function: Callable[Arguments, Result]) -> CompiledKernel[Arguments, Result]:
    """Compile `function`, letting sums be reordered so that they run on vector instructions."""
    return CompiledKernel(function, reorder=True)


class _Prefetch:
    """In a kernel, `prefetch(vector, i)` asks the processor to start loading `vector[i]`.

    It is a hint only: it changes no result, and is harmless past the end of the vector.
    """

    def __call__(self, vector: Any, index: Any) -> None:
        """Outside a kernel there is nothing to do."""

    @cached_property
    def _numba_type_(self) -> Any:
        from llvmlite import ir  # type: ignore[import-untyped]
        from numba import types
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            vector = context.make_array(signature.args[0])(context, builder, arguments[0])
            address, word = builder.gep(vector.data, [arguments[1]]), ir.IntType(32)
            kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
            hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
            builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep close, data.

        self._intrinsic = intrinsic(lambda _, vector, index: (types.void(vector, index), emit))
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


prefetch = _Prefetch()
