"""The predictive distribution at some rows."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _parameters
from ._arrays import Array, as_columns, checked_targets


class Prediction:
    """The distribution of a new target at each row, as `predict_distribution` returns it.

    Every array has the shape of y. "Latent" refers to the function's value, without the noise.
    The distribution is not normal with few rows, learnt noise, counts or a transform, so take
    intervals from `interval`, and not from `std`.
    """

    def __init__(
        self, blocks: Sequence[tuple[slice, Sequence[_core.Prediction]]], shape: tuple[int, ...]
    ) -> None:
        self._blocks = blocks  # each has its rows, and a prediction for each target
        self._shape = shape

    def __repr__(self) -> str:
        return f"<Prediction of shape {self._shape}>"

    @property
    def mean(self) -> Array:
        """The mean at each row."""
        return self._gather(lambda part, _: part.mean())

    @property
    def median(self) -> Array:
        """A new target is as likely to lie above this as below it."""
        return self._gather(lambda part, _: part.median())

    @property
    def std(self) -> Array:
        """The standard deviation of a new target, noise included."""
        return self._gather(lambda part, _: part.stddev())

    @property
    def latent_std(self) -> Array:
        """The standard deviation of the function's value."""
        return self._gather(lambda part, _: part.latent_stddev())

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The ends of the central interval that holds a new target with probability `level`."""
        return self._ends(level, latent=False)

    def latent_interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The same for the function's value."""
        return self._ends(level, latent=True)

    def log_density(self, y: ArrayLike) -> Array:
        """The natural logarithm of the density at each row's y."""
        t = self._targets(y)
        return self._gather(lambda part, place: part.log_density(t[place]))

    def cdf(self, y: ArrayLike) -> Array:
        """The probability of a new target no greater than y: one number, or one for each row."""
        t = self._targets(y)
        return self._gather(lambda part, place: part.cdf(t[place]))

    def _targets(self, y: ArrayLike) -> Array:
        if np.isscalar(y):
            y = np.full(self._shape, y)
        t = as_columns(checked_targets(y, self._shape[0], several=True))
        if t.size != np.prod(self._shape):
            raise ValueError(f"y has {t.shape[1]} columns, but must have the shape {self._shape}")
        return np.asfortranarray(t)

    def _gather(self, value: Callable[[_core.Prediction, tuple[slice, int]], Array]) -> Array:
        values = np.empty(self._shape)
        for rows, parts in self._blocks:
            for target, part in enumerate(parts):
                as_columns(values)[rows, target] = value(part, (rows, target))
        return values

    def _ends(self, level: float, latent: bool) -> tuple[Array, Array]:
        level = _parameters.number("level", level)
        upper = np.empty(self._shape)

        def lower(part: _core.Prediction, place: tuple[slice, int]) -> Array:
            ends, as_columns(upper)[place] = part.interval(level, latent)
            return ends

        return self._gather(lower), upper
