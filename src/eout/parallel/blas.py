"""Limiting BLAS to one thread, so that results do not depend on the number of cores."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from starting threads of its own, which would fight the tasks for the cores."""
    import scipy.special  # noqa: F401  (it loads SciPy's own BLAS, which only then can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield
