"""Run small linear algebra on one BLAS thread.

NumPy and SciPy each bring a BLAS whose idle threads spin. Code that alternates between them on
small matrices takes twice as long or more with those threads as without.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import current_thread, main_thread

from threadpoolctl import LibController, ThreadpoolController


@cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_blas_thread(needed: bool = True) -> Iterator[None]:
    """The setting is the whole process's, so only the main thread ever changes it.

    Two threads could each save the other's limit, and restore it for good.
    """
    libraries = _libraries() if needed and current_thread() is main_thread() else []
    saved = [library.num_threads for library in libraries]
    try:
        for library in libraries:
            library.set_num_threads(1)
        yield
    finally:
        for library, threads in zip(libraries, saved, strict=True):
            library.set_num_threads(threads)
