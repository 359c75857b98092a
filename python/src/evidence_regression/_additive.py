"""Additive and mixed models."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _parameters
from ._additive_base import AdditiveEstimator
from ._arrays import Array, Matrix, Weights
from ._base import Regressor
from ._fitted import Fitted
from ._prediction import Prediction
from ._table import Table


class _Hidden:
    """A parameter that `hasattr` misses: to scikit-learn, whatever has `transform` transforms."""

    def __get__(self, owner: object, kind: type | None = None) -> Any:
        raise AttributeError("read the parameter transform with get_params, and see transform_")

    def __set__(self, owner: object, value: str | None) -> None:
        vars(owner)["transform"] = value


class AdditiveRegressor(AdditiveEstimator, Regressor):
    """A sum of smooth curves, random effects and their products, for numbers, amounts and counts.

    The evidence sets every term's smoothness, as REML does in mgcv and lme4. X may be a pandas or
    polars frame with categories, text, dates and missing cells.

    With `terms="auto"`, the family, the transform and the noise are chosen too, unless they are
    given. With a formula, they are "gaussian", "none" and "even" unless they are given.

    Parameters
    ----------
    terms : str, default="auto"
        A formula, such as "smooth(age) + factor(site, slopes=[dose])", or "auto" to let the
        evidence choose. A column is a name, in backquotes if need be, or a number counted from 1.
        The columns of an array are named x0, x1 and so on.
    family : {"gaussian", "poisson", "negative_binomial", "binomial", "auto"}, optional
        "binomial" is for the successes of `trials`. Predictions are always in the units of y.
    transform : {"none", "log", "sqrt", "auto"}, optional
        The scale on which a Gaussian target that cannot be negative is fitted.
    noise : {"even", "uneven", "robust", "both", "auto"}, optional
        "uneven" noise varies with the inputs and the mean, and "robust" noise is Student's t.
        "auto" learns the noise's size and shape.
    noise_precision : float, optional
        Hold the noise's precision at a known value: 1, if `sample_precision` has one over each
        row's squared error bar.
    threads : int, default=0
        The most threads to use in fitting and predicting. 0 is one for each core.
    memory_limit : int, optional
        In bytes, 8 GiB by default. Given terms that would take more are refused, and chosen terms
        keep within it.
    """

    transform = _Hidden()

    def __init__(
        self,
        terms: str = "auto",
        *,
        family: str | None = None,
        transform: str | None = None,
        noise: str | None = None,
        noise_precision: float | None = None,
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self.terms = terms
        self.family = family
        self.transform = transform
        self.noise = noise
        self.noise_precision = noise_precision
        self.threads = threads
        self.memory_limit = memory_limit

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. Only here can `transform` be read."""
        names = self._get_param_names()
        return {
            name: vars(self)[name] if name == "transform" else getattr(self, name) for name in names
        }

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sample_precision: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Self:
        """Fit the model, as `EvidenceRegressor.fit` does.

        Parameters
        ----------
        exposure : array of shape (n_samples,), optional
            The time or the size over which each count arose. Predictions then need it too.
        trials : array of shape (n_samples,), optional
            For the family "binomial": how many trials y counts the successes of.
        """
        return self._fit_and_keep(X, y, Weights(sample_weight, sample_precision, exposure, trials))

    def predict(
        self,
        X: Matrix,
        return_std: bool = False,
        *,
        sample_precision: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Any:
        """The mean at each row and, with `return_std`, the deviation of a new target there."""
        return self._predict(X, return_std, Weights(None, sample_precision, exposure, trials))

    def predict_distribution(
        self,
        X: Matrix,
        *,
        sample_precision: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Prediction:
        """The distribution at each row. For counts, `log_density` is the log probability."""
        weights = Weights(None, sample_precision, exposure, trials)
        return self._distribution_of(self._new_rows(X), self._distribution, weights)

    def noise_scale(self, X: Matrix) -> Array:
        """The noise's deviation at each row or, under robust noise, the scale of Student's t."""
        return self._model().noise_scale(self._new_rows(X))

    @property
    def family_(self) -> str:
        """The family in effect."""
        return self._model().family()

    @property
    def transform_(self) -> str:
        """The transform in effect."""
        return self._model().transform()

    @property
    def noise_(self) -> str:
        """The noise in effect."""
        return self._model().noise()

    @property
    def dispersion_(self) -> float:
        """The negative binomial's theta: its variance is mean + mean^2 / theta."""
        return self._model().dispersion()

    @property
    def degrees_of_freedom_(self) -> float:
        """Those of Student's t, or infinity for normal noise."""
        return self._model().degrees_of_freedom()

    @property
    def discounted_rows_(self) -> NDArray[np.intp]:
        """The first 1,000 fitted rows that the noise's heavy tails discounted."""
        return np.array(self._model().discounted_rows(), dtype=np.intp)

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        is_chosen = self._formula() == "auto"
        given = self.get_params()
        family, transform, noise = (
            _parameters.choice(name, given[name], choices, is_chosen)
            for name, choices in (
                ("family", ("gaussian", "poisson", "negative_binomial", "binomial")),
                ("transform", ("none", "log", "sqrt")),
                ("noise", ("even", "uneven", "robust", "both")),
            )
        )
        beta = _parameters.precision("noise_precision", self.noise_precision)
        table = Table(X, least_rows=2)
        t = _arrays.checked_targets(y, table.shape[0], several=False)
        target = _core.Input((_arrays.target_names(y) or ["y"])[0], [])
        return self._fit_table(table, t, weights, names, (target, family, transform, noise, beta))
