"""Array types, and the one way that a hot loop over arrays is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])
Scalar = TypeVar("Scalar", bound=np.generic)


def kernel(function: Function) -> Function:
    """Compile with numba on first call: cached on disk, and free of the interpreter lock.

    Sums may be reordered so that they vectorize. Infinities and NaN keep their meaning.
    """
    import numba

    relaxed = {"reassoc", "contract", "nsz", "arcp"}
    jit = numba.njit(cache=True, nogil=True, fastmath=relaxed, error_model="numpy")
    return cast(Function, jit(function))


def with_room(array: NDArray[Scalar], length: int, fill: float = 0) -> NDArray[Scalar]:
    """Return `array` if it has `length` rows, or else a copy at least twice as long.

    >>> with_room(np.array([7, 8]), 3, fill=-1)
    array([ 7,  8, -1, -1])
    """
    if length <= len(array):
        return array
    grown = np.full((max(length, 2 * len(array)), *array.shape[1:]), fill, array.dtype)
    grown[: len(array)] = array
    return grown
