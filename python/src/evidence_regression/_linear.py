"""The weights of a regressor that is linear in its features or kernels."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Weights
from ._base import Regressor
from ._fitted import warn


class LinearRegressor(Regressor):
    """A regressor whose weights have a Gaussian posterior to show."""

    @property
    def coef_(self) -> Array:
        """Each feature's weight, in the units of X, with a row for each of several targets."""
        return self._of_features(self.basis_coef_)

    @property
    def coef_std_(self) -> Array:
        """Their posterior standard deviations, which are their standard errors."""
        return self._of_features(self.basis_coef_std_)

    @property
    def coef_covariance_(self) -> Array:
        """Their posterior covariance: scikit-learn's `sigma_`."""
        return self._of_features(self.basis_coef_covariance_)

    @property
    def basis_coef_(self) -> Array:
        """Each basis function's weight, for kernels or for a loaded model that has a basis."""
        return np.asarray(self._each(lambda model: model.weights()))

    @property
    def basis_coef_std_(self) -> Array:
        """Their posterior standard deviations."""
        return np.asarray(self._each(lambda model: model.weight_stddevs()))

    @property
    def basis_coef_covariance_(self) -> Array:
        """Their posterior covariance."""
        return np.asarray(self._each(lambda model: model.weight_covariance()))

    def _has_kernels(self) -> bool:
        return False

    def _of_features(self, values: Array) -> Array:
        # scikit-learn's tools take entry j of `coef_` for the weight of feature j.
        if self._has_kernels() or values.shape[-1] != self.n_features_in_:
            raise AttributeError("the weights are those of basis functions: see basis_coef_")
        return values

    def _mean(self, model: Any, x: Any, weights: Weights) -> Array:
        warn(model.warnings_at(x, self._names()))
        return super()._mean(model, x, weights)

    def _distribution(self, model: Any, x: Any, weights: Weights) -> _core.Prediction:
        warn(model.warnings_at(x, self._names()))
        return super()._distribution(model, x, weights)
