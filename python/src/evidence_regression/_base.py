"""What the estimators share: predictions, results, files and pickles."""

import json
from collections.abc import Callable
from os import PathLike
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from . import _arrays, _core, _parameters
from ._arrays import Array, Matrix, Weights
from ._fitted import Fitted, of_targets, warn
from ._prediction import Prediction

RandomState = int | np.random.RandomState | np.random.Generator | None

# Checking the residuals of more cells would take much of a wide linear fit's time.
_CHECKED_CELLS = 250_000


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Results are properties, so a fit pays only for those that are read."""

    threads: int
    memory_limit: int | None
    n_features_in_: int
    _fitted: Fitted
    _needs_dense_rows = False

    def summary(self) -> str:
        """The library's report of the fit, with its warnings."""
        state = self._state()
        reports: list[str] = [model.summary() for model in state.models()]
        if len(reports) > 1:
            names = state.target_names or range(len(reports))
            reports = [f"target {n}\n{text}" for n, text in zip(names, reports, strict=True)]
        own = of_targets([model.warnings(self._names()) for model in state.models()])
        lines = [f"note: {text}\n" for text in state.notes]
        lines += [f"  ! {text}\n" for text in state.warnings if text not in own]
        return "\n".join(reports) + "".join(lines)

    def save(self, path: str | PathLike[str], *, target: int | None = None) -> None:
        """Write a file that `load`, the C++ library and the command all read.

        A file holds one model, so with several targets give the number of one. If writing fails,
        a file that was there stays whole.
        """
        state = self._state()
        last = len(state.models()) - 1
        if target is None and last > 0:
            raise ValueError(f"a file holds one model: give target, from 0 to {last}, or pickle")
        target = _parameters.whole("target", target or 0, 0, last)
        metadata = dict(state.metadata)
        if hasattr(self, "feature_names_in_") and "command" not in metadata:
            metadata["command"] = {"inputs": [{"name": name} for name in self.feature_names_in_]}
            if state.target_names:
                metadata["command"]["target"] = state.target_names[target]
        parameters = self.get_params()
        del parameters["threads"], parameters["memory_limit"]  # These belong to a machine.
        metadata["python"] = {
            "estimator": type(self).__name__,
            "parameters": parameters,
            "settings": state.settings,
            "classes": state.classes,
            "notes": state.notes,
            "warnings": state.warnings if last == 0 else [],
        }
        text = json.dumps(metadata, default=lambda array: np.asarray(array).tolist())
        _core.save(path, state.models()[target], text)

    @property
    def intercept_(self) -> Any:
        """The intercept, or an array with one for each target."""
        return self._each(lambda model: model.intercept())

    @property
    def intercept_std_(self) -> Any:
        """Its posterior standard deviation."""
        return self._each(lambda model: model.intercept_stddev())

    @property
    def log_evidence_(self) -> Any:
        """The log marginal likelihood at the fitted precisions, with every constant."""
        return self._each(lambda model: model.log_evidence())

    @property
    def effective_parameters_(self) -> Any:
        """How many weights the data determine: the library's gamma."""
        return self._each(lambda model: model.gamma())

    @property
    def termination_(self) -> Any:
        """How the search ended: "converged", "no_signal", "no_noise" or "iteration_limit"."""
        return self._each(lambda model: model.termination())

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_fitted" in state:
            state["_fitted"] = self._fitted.to_plain()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that is newer than the pickle takes its default.
        self.__dict__.update(type(self).__init__.__kwdefaults__ or {}, **state)
        if "_fitted" in state:
            self._fitted = Fitted.from_plain(state["_fitted"])

    def _fit(self, X: Matrix, y: ArrayLike, weights: Weights, names: list[str] | None) -> Fitted:
        raise NotImplementedError

    def _fit_and_keep(self, X: Matrix, y: ArrayLike, weights: Weights) -> Self:
        names = _arrays.feature_names(X)
        fitted = self._fit(X, y, weights, names)
        warn(fitted.notes + fitted.warnings)
        fitted.target_names = _arrays.target_names(y)
        self._keep(fitted, fitted.models()[0].input_size(), names)
        return self

    def _distribution_of(
        self,
        x: Matrix,
        predict: Callable[[Any, Any, Weights], _core.Prediction],
        weights: Weights | None = None,
    ) -> Prediction:
        state, count = self._state(), x.shape[0]
        models, checked = state.models(), (weights or Weights()).checked(count)
        parts = [
            (rows, [predict(model, block, checked.of_rows(rows)) for model in models])
            for rows, block in _arrays.blocks(x, self._needs_dense_rows)
        ]
        return Prediction(parts, (count, len(models)) if state.has_target_axis else (count,))

    def _limits(self) -> tuple[int, int]:
        return _parameters.limits(self.threads, self.memory_limit)

    def _keep(self, fitted: Fitted, columns: int, names: list[str] | None) -> None:
        self._fitted = fitted
        self.n_features_in_ = columns
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _state(self) -> Fitted:
        if "_fitted" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first")
        return self._fitted

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", ()))

    def _each(self, result: Callable[[Any], Any]) -> Any:
        state = self._state()
        results = [result(model) for model in state.models()]
        return np.array(results) if state.has_target_axis else results[0]

    def _new_rows(self, X: Matrix) -> Matrix:
        """X, checked against the fitted columns."""
        self._state()
        if type(X) is np.ndarray and X.shape[1:] == (self.n_features_in_,):
            if not hasattr(self, "feature_names_in_"):
                return _arrays.checked_inputs(X)
        elif not hasattr(X, "columns"):
            X = _arrays.checked_inputs(X)
        self._require_columns(X)
        return _arrays.checked_inputs(X)

    def _require_columns(self, X: Matrix) -> None:
        validate_data(self, X, reset=False, skip_check_array=True)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sample_precision: ArrayLike | None = None,
    ) -> Self:
        """Fit the model, with the precisions of highest evidence.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
            `EvidenceRegressor` also takes (n_samples, n_targets).
        sample_weight : array of shape (n_samples,), optional
            Counts: a weight of 3 equals three copies of the row, and 0 drops it.
        sample_precision : array of shape (n_samples,), optional
            In place of counts: the row's noise variance is divided by this.

        Raises
        ------
        ValueError
            For bad input. The estimator then stays as it was.

        Warns
        -----
        EvidenceWarning
            If there is something to know of the fit, such as that it found no signal.
        """
        return self._fit_and_keep(X, y, Weights(sample_weight, sample_precision))

    @overload
    def predict(
        self,
        X: Matrix,
        return_std: Literal[False] = False,
        *,
        sample_precision: ArrayLike | None = None,
    ) -> Array: ...

    @overload
    def predict(
        self, X: Matrix, return_std: Literal[True], *, sample_precision: ArrayLike | None = None
    ) -> tuple[Array, Array]: ...

    def predict(
        self, X: Matrix, return_std: bool = False, *, sample_precision: ArrayLike | None = None
    ) -> Any:
        """The mean at each row and, with `return_std`, the deviation of a new target there.

        The deviation includes the noise, whose variance `sample_precision` divides.
        """
        return self._predict(X, return_std, Weights(sample_precision=sample_precision))

    def predict_interval(
        self, X: Matrix, level: float = 0.95, **row_values: ArrayLike | None
    ) -> tuple[Array, Array]:
        """The lower and upper ends of intervals that hold a new target with probability `level`.

        It takes the keywords of `predict_distribution`, as `log_density` does.
        """
        return self.predict_distribution(X, **row_values).interval(level)

    def predict_distribution(
        self, X: Matrix, *, sample_precision: ArrayLike | None = None
    ) -> Prediction:
        """The distribution at each row: its moments, median, intervals, log densities and cdf."""
        weights = Weights(sample_precision=sample_precision)
        return self._distribution_of(self._new_rows(X), self._distribution, weights)

    def log_density(self, X: Matrix, y: ArrayLike, **row_values: ArrayLike | None) -> Array:
        """ln p(y | x) for each row. On held-out rows its mean scores means and intervals alike."""
        return self.predict_distribution(X, **row_values).log_density(y)

    def sample_y(self, X: Matrix, n_samples: int = 1, random_state: RandomState = 0) -> Array:
        """Functions drawn from the posterior, without noise, at the fitted precisions.

        The shape is (rows, n_samples), or (rows, n_targets, n_samples) for several targets.
        """
        state = self._state()
        x = _arrays.as_doubles(self._new_rows(X), self._needs_dense_rows)
        count = _parameters.whole("n_samples", n_samples, 1)
        is_generator = isinstance(random_state, np.random.Generator)
        source: Any = random_state if is_generator else check_random_state(random_state)
        draws: list[Array] = [
            model.draw(x, count, int.from_bytes(source.bytes(8))) for model in state.models()
        ]
        return np.stack(draws, axis=1) if state.has_target_axis else draws[0]

    @property
    def noise_precision_(self) -> Any:
        """One over the noise's variance: the library's beta, and scikit-learn's `alpha_`."""
        return self._each(lambda model: model.beta())

    def _predict(self, X: Matrix, return_std: bool, weights: Weights) -> Any:
        state, x = self._state(), self._new_rows(X)
        if return_std:
            prediction = self._distribution_of(x, self._distribution, weights)
            return prediction.mean, prediction.std
        weights = weights.checked(x.shape[0])
        means = np.empty((x.shape[0], len(state.models())))
        for rows, block in _arrays.blocks(x, self._needs_dense_rows):
            for target, model in enumerate(state.models()):
                means[rows, target] = self._mean(model, block, weights.of_rows(rows))
        return means if state.has_target_axis else means[:, 0]

    def _mean(self, model: Any, x: Any, weights: Weights) -> Array:
        means: Array = model.predict_mean(x, weights)
        return means

    def _distribution(self, model: Any, x: Any, weights: Weights) -> _core.Prediction:
        prediction: _core.Prediction = model.predict(x, weights)
        return prediction


def checked_warnings(
    models: list[Any], x: Matrix, t: Array, weights: Weights, names: list[str] | None
) -> list[str]:
    """Those of each target's model, and of its residuals."""
    rows, most = _arrays.for_checks(x), max(_CHECKED_CELLS // x.shape[1], 1000)
    return of_targets(
        [
            model.check(rows, t[:, target : target + 1], weights, most, names or [])
            for target, model in enumerate(models)
        ]
    )
