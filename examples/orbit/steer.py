"""SciPy wants to call the model itself, and here the graph does that.

So each proposal starts the search afresh, answers from what has been tried, and stops at the first new point.
"""
from typing import Optional

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

Array = NDArray[np.float64]
Tried = dict[tuple[float, ...], Array]


class Untried(Exception):
    pass


def propose(guess: Array, tried: Optional[Tried]) -> tuple[bool, Array]:
    """Gives whether the search has ended, and the velocity to try next or else the best."""
    def misses_at(velocity: Array) -> Array:
        if not tried or tuple(velocity) not in tried:
            raise Untried(velocity)
        return tried[tuple(velocity)]

    try:
        return True, least_squares(misses_at, guess).x
    except Untried as untried:
        return False, untried.args[0]


def remember(tried: Optional[Tried], velocity: Array, misses: Array) -> Tried:
    return {**(tried or {}), tuple(velocity): misses.flatten()}
