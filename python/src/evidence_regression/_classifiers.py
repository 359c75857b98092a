"""Yes or no, and classes, by Laplace's approximation to the evidence."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _arrays, _core
from ._additive_base import AdditiveEstimator
from ._arrays import Array, Matrix, Weights
from ._base import Estimator
from ._fitted import Fitted
from ._results import FittedTerm
from ._table import Table
from ._threads import interruptible


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Of three or more classes, each is fitted against the rest."""

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model, with the precisions of highest evidence.

        y has each row's class, as text, numbers or booleans. A `sample_weight` of 3 equals three
        copies of the row. After bad input, which is a `ValueError`, the estimator stays as it was.
        """
        return self._fit_and_keep(X, y, Weights(sample_weight))

    def predict_proba(self, X: Matrix) -> Array:
        """The probability of each of `classes_`, averaged over the doubt about the weights."""
        blocks = _arrays.blocks(self._new_rows(X))
        return np.concatenate([self._model().probabilities(block) for _, block in blocks])

    def predict_log_proba(self, X: Matrix) -> Array:
        """Its natural logarithm."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Matrix) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba_interval(self, X: Matrix, level: float = 0.95) -> tuple[Array, Array]:
        """The band of the probability of `classes_[1]`. Of more classes, take `of_class` first."""
        prediction = self._distribution_of(self._new_rows(X), lambda m, x, w: m.predict(x, w))
        return prediction.latent_interval(level)

    def of_class(self, label: Any) -> Self:
        """Among three or more classes, the classifier of this one against the rest."""
        if label not in (labels := self.classes_.tolist()):
            raise ValueError(f"there is no class {label!r}: they are {labels}")
        model = self._model().of_class(labels.index(label))
        one: Self = clone(self)
        fitted = Fitted([model], self._state().limits, classes=np.array([False, True]))
        one._keep(fitted, self.n_features_in_, self._names() or None)
        return one

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, ascending."""
        classes = self._state().classes
        assert classes is not None
        return classes

    @property
    def intercept_(self) -> Array:
        """In log odds: one for two classes, and otherwise one for each."""
        return self._of_each_class(lambda model: model.intercept())

    @property
    def intercept_std_(self) -> Array:
        """Its posterior standard deviation."""
        return self._of_each_class(lambda model: model.intercept_stddev())

    def _model(self) -> _core.AdditiveModel:
        model: _core.AdditiveModel = self._state().models()[0]
        return model

    def _of_each_class(self, result: Callable[[_core.AdditiveModel], Any]) -> Array:
        model, count = self._model(), len(self.classes_)
        models = [model] if count == 2 else map(model.of_class, range(count))
        return np.array([*map(result, models)])


def _coded(y: ArrayLike | None, rows: int) -> tuple[NDArray[Any], Array, _core.Input, str]:
    """The classes, each row's place among them, the library's target, and its family."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    _arrays.refuse_masked(y, "y")
    labels = column_or_1d(y, warn=True)
    if labels.dtype.kind == "f":
        _arrays.require_finite("y", labels[:, None])
    for row, label in enumerate(labels if labels.dtype.kind in "OMm" else ()):
        if not isinstance(label, str) and str(label) in ("None", "nan", "NaT", "<NA>"):
            raise ValueError(f"y has no class at row {row} (counted from 0): drop such rows")
    check_classification_targets(labels)
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has only one class, so there is nothing to tell apart")
    target = _core.Input((_arrays.target_names(y) or ["y"])[0], [*map(str, classes)])
    t = _arrays.checked_targets(places, rows, several=False)
    return classes, t, target, "binomial" if len(classes) == 2 else "categorical"


class EvidenceClassifier(Classifier):
    """Bayesian logistic regression, with the prior precision of highest evidence.

    It takes the place of scikit-learn's `LogisticRegressionCV`. X may be dense or sparse. All the
    weights share one prior, so put a `StandardScaler` before it if the columns' units differ.

    Parameters
    ----------
    threads : int, default=0
        The most threads to use in fitting and predicting. 0 is one for each core.
    memory_limit : int, optional
        In bytes, 8 GiB by default. A fit whose matrices would take more is refused.
    """

    def __init__(self, *, threads: int = 0, memory_limit: int | None = None) -> None:
        self.threads = threads
        self.memory_limit = memory_limit

    @property
    def coef_(self) -> Array:
        """The log odds per unit of each feature: one row for two classes, else one for each."""
        return self._of_each_class(lambda model: [row[1] for row in model.weights(0.95)[1:]])

    @property
    def coef_std_(self) -> Array:
        """Their posterior standard deviations, which are their standard errors."""
        return self._of_each_class(lambda model: [row[2] for row in model.weights(0.95)[1:]])

    @property
    def weight_precision_(self) -> Array:
        """One over the weights' prior variance, which is one over scikit-learn's `C`."""
        return self._of_each_class(
            lambda model: [*FittedTerm(*model.terms()[0]).precisions.values()][-1]
        )

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        limits = self._limits()
        x = _arrays.checked_inputs(X, least_rows=2)
        classes, t, target, family = _coded(y, x.shape[0])
        rows = _arrays.as_doubles(x), _arrays.as_columns(t), weights.for_fit(len(t))
        inputs = [_core.Input(name, []) for name in names or ()]

        def fit(stop: _core.Stop) -> Fitted:
            settings = target, family, "none", "even", None
            model = _core.fit_glm(*rows, _core.AdditiveOptions(inputs, *settings, *limits, stop))
            return Fitted([model], limits, classes=classes, warnings=model.warnings(names or []))

        return interruptible(fit)


class AdditiveClassifier(AdditiveEstimator, Classifier):
    """Log odds that are a sum of smooth curves, random effects and their products.

    X may be a pandas or polars frame with categories, text, dates and missing cells.

    Parameters
    ----------
    terms, threads, memory_limit
        As for `AdditiveRegressor`.
    """

    def __init__(
        self, terms: str = "auto", *, threads: int = 0, memory_limit: int | None = None
    ) -> None:
        self.terms = terms
        self.threads = threads
        self.memory_limit = memory_limit

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        table = Table(X, least_rows=2)
        classes, t, target, family = _coded(y, table.shape[0])
        fitted = self._fit_table(table, t, weights, names, (target, family, "none", "even", None))
        fitted.classes = classes
        return fitted
