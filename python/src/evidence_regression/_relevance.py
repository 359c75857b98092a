"""Regression with a prior precision for each weight, which prunes most of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _parameters
from ._arrays import Array, Matrix, Weights
from ._base import checked_warnings
from ._fitted import Fitted
from ._linear import LinearRegressor
from ._threads import interruptible


class RelevanceRegressor(LinearRegressor):
    fit_intercept: bool
    threshold: float
    noise_precision: float | None
    tolerance: float
    max_iterations: int

    @property
    def weight_precision_(self) -> Array:
        """One over each weight's prior variance, which is infinite if the weight is pruned."""
        return self._model().alphas()

    @property
    def n_iter_(self) -> int:
        """The steps of the search. Each adds, removes or re-estimates one weight."""
        return self._model().iterations()

    def _model(self) -> _core.RelevanceModel:
        model: _core.RelevanceModel = self._state().models()[0]
        return model

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        limits = self._limits()
        settings = (
            _parameters.flag("fit_intercept", self.fit_intercept),
            _parameters.number("threshold", self.threshold),
            _parameters.precision("noise_precision", self.noise_precision),
            _parameters.number("tolerance", self.tolerance),
            _parameters.whole("max_iterations", self.max_iterations, 1),
        )
        x = _arrays.checked_inputs(X, least_rows=1 + self.fit_intercept)
        t = _arrays.as_columns(_arrays.checked_targets(y, x.shape[0], several=False))
        weights = weights.for_fit(len(t))

        def fit(stop: _core.Stop) -> Fitted:
            model = self._search(x, t, weights, _core.RelevanceOptions(*settings, *limits, stop))
            return Fitted([model], limits, warnings=checked_warnings([model], x, t, weights, names))

        return interruptible(fit)

    def _search(
        self, x: Matrix, t: Array, weights: Weights, options: _core.RelevanceOptions
    ) -> Any:
        raise NotImplementedError


class ARDRegressor(RelevanceRegressor):
    """Linear regression with automatic relevance determination.

    Each weight has a prior precision of its own, and is exactly 0 if the evidence is higher without
    its column. It takes the place of scikit-learn's `ARDRegression`. The columns' units do not
    matter.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to add an intercept, which is not penalised.
    threshold : float, default=0
        Keep a column only if it adds more than this to the log evidence. At 0, about a third of
        the irrelevant columns stay by chance; at 3, few do.
    noise_precision : float, optional
        Hold the noise's precision at a known value.
    tolerance : float, default=1e-8
        Stop once no step gains more than this in log evidence.
    max_iterations : int, default=100000
        The most steps to take.
    threads : int, default=0
        The most threads to use in fitting and predicting. 0 is one for each core.
    memory_limit : int, optional
        In bytes, 8 GiB by default. A fit whose matrices would take more is refused.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        threshold: float = 0.0,
        noise_precision: float | None = None,
        tolerance: float = 1e-8,
        max_iterations: int = 100_000,
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.threshold = threshold
        self.noise_precision = noise_precision
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.threads = threads
        self.memory_limit = memory_limit

    @property
    def active_(self) -> NDArray[np.intp]:
        """The columns that were not pruned, ascending."""
        return np.array(self._model().active(), dtype=np.intp)

    def _search(
        self, x: Matrix, t: Array, weights: Weights, options: _core.RelevanceOptions
    ) -> _core.RelevanceModel:
        return _core.fit_ard(_arrays.for_core(x), t, weights, options)


class RVMRegressor(RelevanceRegressor):
    """The relevance vector machine: a sum of kernels on the few rows that the evidence keeps.

    The Gaussian kernel has one width for all columns, so put a `StandardScaler` before it if their
    units differ. Far from the data its intervals are too narrow.

    Parameters
    ----------
    kernel : {"gaussian", "linear_spline"}, default="gaussian"
        The Gaussian is exp(-|x - c|^2 / (2 width^2)).
    width : float or sequence of floats, optional
        The Gaussian's width, or several to choose from by five-fold cross-validation. By default
        they are 13 widths that follow the spread of X.
    fit_intercept, threshold, noise_precision, tolerance, max_iterations, threads, memory_limit
        As for `ARDRegressor`.
    """

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        width: float | Sequence[float] | None = None,
        fit_intercept: bool = True,
        threshold: float = 0.0,
        noise_precision: float | None = None,
        tolerance: float = 1e-8,
        max_iterations: int = 100_000,
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.fit_intercept = fit_intercept
        self.threshold = threshold
        self.noise_precision = noise_precision
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.threads = threads
        self.memory_limit = memory_limit

    @property
    def relevance_vectors_(self) -> Array:
        """The rows of X that were kept. `basis_coef_` has a weight for each."""
        return self._model().relevance_vectors()

    @property
    def relevance_rows_(self) -> NDArray[np.intp]:
        """Their places in X."""
        return np.array(self._model().relevance_rows(), dtype=np.intp)

    @property
    def width_(self) -> float | None:
        """The Gaussian kernel's width, whether given or chosen."""
        return self._model().kernel_width()

    def _has_kernels(self) -> bool:
        return True

    def _search(
        self, x: Matrix, t: Array, weights: Weights, options: _core.RelevanceOptions
    ) -> _core.RelevanceModel:
        kernel = _parameters.one_of("kernel", self.kernel, ("gaussian", "linear_spline"))
        given = [] if self.width is None else np.ravel(self.width).tolist()
        widths = [_parameters.number("width", width) for width in given]
        if widths and kernel != "gaussian":
            raise ValueError(f"the kernel {kernel!r} has no width")
        dense = _arrays.as_doubles(x, dense=True)
        return _core.fit_rvm(dense, t, weights, options, kernel == "linear_spline", widths)
