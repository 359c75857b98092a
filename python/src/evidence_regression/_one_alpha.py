"""Linear regression with one prior precision for all weights."""

from dataclasses import replace
from typing import Any, Self

from numpy.typing import ArrayLike

from . import _arrays, _core, _parameters
from ._arrays import Array, Matrix, Weights
from ._base import checked_warnings
from ._fitted import Fitted, warn
from ._linear import LinearRegressor
from ._threads import interruptible

# A fit of fewer multiply-adds ends before anyone could press Ctrl-C.
_LONG_FIT = 1e9


class EvidenceRegressor(LinearRegressor):
    """Bayesian ridge regression, at the highest peak of the evidence.

    It takes the place of scikit-learn's `BayesianRidge` and `RidgeCV`. Several targets each get
    their own precisions, from one pass over X.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to add an intercept, which is not penalised.
    standardize : bool, default=False
        Whether the prior is on columns of unit deviation. Set it if the columns' units differ.
        Results keep the units of X.
    weight_precision, noise_precision : float, optional
        Hold that precision at a known value.
    exact : bool, default=False
        Whether predictions integrate over the two precisions, and do not take them as known. That
        is slower, and gives better intervals when there are few rows.
    solver : {"auto", "fast", "careful"}, default="auto"
        "fast" works on X'X, and "careful" on a QR factorisation. "auto" is fast where that is
        accurate.
    threads : int, default=0
        The most threads to use in fitting and predicting. 0 is one for each core.
    memory_limit : int, optional
        In bytes, 8 GiB by default. A fit whose matrices would take more is refused.

    Examples
    --------
    >>> from evidence_regression import EvidenceRegressor
    >>> model = EvidenceRegressor().fit([[0], [1], [2], [3]], [0.1, 0.9, 2.1, 2.9])
    >>> model.predict([[4]]).round(1)
    array([3.9])
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        weight_precision: float | None = None,
        noise_precision: float | None = None,
        exact: bool = False,
        solver: str = "auto",
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.weight_precision = weight_precision
        self.noise_precision = noise_precision
        self.exact = exact
        self.solver = solver
        self.threads = threads
        self.memory_limit = memory_limit

    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sample_precision: ArrayLike | None = None,
    ) -> Self:
        """Add rows to those of earlier calls, and of an earlier `fit`.

        The result is that of one fit to all the rows, in memory that does not grow with their
        number. The search runs, and warns, when a result is next asked for. The arguments are those
        of `fit`.
        """
        settings, limits = self._settings(), self._limits()
        options = _core.FitOptions(*settings, *limits)
        is_first = not self.__sklearn_is_fitted__()
        x = _arrays.checked_inputs(X) if is_first else self._new_rows(X)
        t = _arrays.checked_targets(y, x.shape[0], several=True)
        weights = Weights(sample_weight, sample_precision).checked(len(t))

        columns = _arrays.as_columns(t)
        added = _core.Statistics(x.shape[1], columns.shape[1], options)
        for rows, block in _arrays.blocks(x):
            added.add(block, columns[rows], weights.of_rows(rows))

        if is_first:
            fitted = Fitted(None, limits, t.ndim == 2, _arrays.target_names(y), {}, settings, added)
            self._keep(fitted, x.shape[1], _arrays.feature_names(X))
            return self
        statistics = self._statistics(options)
        if added.targets() != statistics.targets():
            raise ValueError(f"y has {added.targets()} columns, but had {statistics.targets()}")
        statistics.merge(added)
        self._fitted = replace(
            self._fitted, solved=None, limits=limits, settings=settings, statistics=statistics
        )
        return self

    @property
    def weight_precision_(self) -> Any:
        """One over the weights' prior variance: the library's alpha, scikit-learn's `lambda_`."""
        return self._each(lambda model: model.alpha())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _settings(self) -> tuple[bool, bool, float | None, float | None, str]:
        _parameters.flag("exact", self.exact)
        solver = _parameters.one_of("solver", self.solver, ("auto", "fast", "careful"))
        return (
            _parameters.flag("fit_intercept", self.fit_intercept),
            _parameters.flag("standardize", self.standardize),
            _parameters.precision("weight_precision", self.weight_precision),
            _parameters.precision("noise_precision", self.noise_precision),
            "automatic" if solver == "auto" else solver,
        )

    def _statistics(self, options: _core.FitOptions) -> _core.Statistics:
        """Of the rows so far."""
        state = self._fitted
        if state.settings is None:
            raise ValueError("partial_fit cannot go on from a model that another program saved")
        if state.settings[0] != self.fit_intercept:
            raise ValueError("fit_intercept cannot change between calls: clone, and start again")
        return state.statistics or _core.Statistics.of_models(state.models(), options)

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        settings, limits = self._settings(), self._limits()
        x = _arrays.checked_inputs(X, least_rows=1 + self.fit_intercept)
        t = _arrays.checked_targets(y, x.shape[0], several=True)
        columns, weights = _arrays.as_columns(t), weights.for_fit(len(t))
        options = _core.FitOptions(*settings, *limits)

        def fit(_: _core.Stop) -> Fitted:
            models = _core.fit(_arrays.for_core(x), columns, weights, options)
            warnings = checked_warnings(models, x, columns, weights, names)
            return Fitted(models, limits, t.ndim == 2, settings=settings, warnings=warnings)

        return interruptible(fit, is_long=x.shape[0] * x.shape[1] * min(x.shape) > _LONG_FIT)

    def _mean(self, model: Any, x: Any, weights: Weights) -> Array:
        if self.exact:
            return self._distribution(model, x, weights).mean()
        return super()._mean(model, x, weights)

    def _distribution(self, model: _core.Model, x: Any, weights: Weights) -> _core.Prediction:
        if not self.exact:
            return super()._distribution(model, x, weights)
        warn(model.warnings_at(x, self._names()))
        return model.predict_exact(x, weights)
