"""What additive regressors and classifiers share: their table, effects and reported numbers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _parameters
from ._arrays import Array, Matrix, Weights
from ._base import Estimator
from ._fitted import Fitted, warn
from ._prediction import Prediction
from ._results import (
    Correlation,
    EffectCurve,
    FittedTerm,
    InputEffect,
    LevelEffect,
    RankedInput,
    VarianceComponent,
    Weight,
)
from ._table import Table
from ._threads import interruptible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHECKED_ROWS = 200_000  # as many as the command checks
# The library's notes on data that it dropped or lacked, which nobody should have to look for.
_LOSSES = ("left out", "Missing cells", "Copies of a row")
_SCALES = {
    "none": "{}",
    "log": "log {}",
    "sqrt": "the root of {}",
    "binomial": "the log odds",
    "categorical": "the log odds",
    "poisson": "the log rate",
    "negative_binomial": "the log rate",
}


class AdditiveEstimator(Estimator):
    """A sum of terms, which reads a table as the command does.

    Effects and weights are on the scale on which the terms add up: the target's own, or that of its
    transform, log odds or log rate.
    """

    terms: str
    _needs_dense_rows = True

    @property
    def ranked_inputs_(self) -> list[RankedInput]:
        """The columns that move the predictions, those that move them most first."""
        model = self._model()
        try:
            return self._ranked_inputs(model)
        except ValueError as error:
            raise AttributeError(
                f"{error}. Here, give X to plot_effects or input_effect"
            ) from error

    @property
    def feature_importances_(self) -> Array:
        """Each column's `size` in `ranked_inputs_`, or 0."""
        sizes = {ranked.column: ranked.size for ranked in self.ranked_inputs_}
        return np.array([sizes.get(j, 0.0) for j in range(self.n_features_in_)])

    def input_effect(self, column: int | str, X: Matrix = None, level: float = 0.95) -> InputEffect:
        """One column's total effect, with its band, and by level where it interacts with a factor.

        It averages over the other columns as the fit had them or, if it is given, as X has them.
        """
        return self._input_effect(self._averaged(X), self._column_of(column), level)

    def plot_effects(self, X: Matrix = None, level: float = 0.95, most: int = 11) -> "Figure":
        """Draw the ranking of the columns, and then `input_effect` for the first `most` of them.

        It needs matplotlib, and returns the figure.
        """
        try:
            from ._plots import plot_effects
        except ModuleNotFoundError as error:
            raise ImportError("plot_effects needs matplotlib: pip install matplotlib") from error
        model = self._averaged(X)
        ranked = self._ranked_inputs(model)
        if not ranked:
            raise ValueError("there is no effect to draw: the model is its intercept alone")
        shown = ranked[: _parameters.whole("most", most, 0)]
        effects = [self._input_effect(model, each.column, level) for each in shown]
        scale = _SCALES.get(model.family()) or _SCALES[model.transform()]
        return plot_effects(ranked, effects, scale.format((self._state().target_names or ["y"])[0]))

    def effect(self, term: int | str, X: Matrix) -> Prediction:
        """One term's share of the mean at each row, less its average over the fitted rows.

        `term` is a label, or a place in `terms_`. The result has no noise, so its `interval` is
        the effect's band.
        """
        place = self._place_of(term)
        return self._distribution_of(self._new_rows(X), lambda m, x, _: m.effect(place, x, False))

    def slope(self, term: int | str, X: Matrix) -> Prediction:
        """The derivative of a smooth's effect, per unit of its column, or per day."""
        place = self._place_of(term)
        return self._distribution_of(self._new_rows(X), lambda m, x, _: m.effect(place, x, True))

    def difference(self, A: Matrix, B: Matrix) -> Prediction:
        """The function at each row of A less that at the same row of B. It has no noise."""
        x = self._new_rows(A)
        difference = self._model().difference(x, self._new_rows(B))
        return Prediction([(slice(None), [difference])], (len(x),))

    def weights(self, level: float = 0.95) -> list[Weight]:
        """The intercept, and the weights of the fixed and linear terms."""
        return [Weight(*row) for row in self._model().weights(_parameters.number("level", level))]

    def levels(self, term: int | str, level: float = 0.95) -> list[LevelEffect]:
        """The effect of each level of a factor."""
        rows = self._model().levels(self._place_of(term), _parameters.number("level", level))
        return [LevelEffect(*row) for row in rows]

    def variance_components(self, level: float = 0.95) -> list[VarianceComponent]:
        """The deviations between the levels of each factor, and that of the noise."""
        rows = self._model().variance_components(_parameters.number("level", level))
        return [VarianceComponent(*row) for row in rows]

    def correlations(self, level: float = 0.95) -> list[Correlation]:
        """Those among the offsets and slopes of each factor with slopes."""
        rows = self._model().correlations(_parameters.number("level", level))
        return [Correlation(*row) for row in rows]

    def predict_population(
        self,
        X: Matrix,
        leave_out: Sequence[int | str] | str | None = None,
        *,
        exposure: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Prediction:
        """The distribution at each row without these factors' effects, or without any factor's.

        Their columns may then hold anything.
        """
        if leave_out is None:
            parts = [zip(term.columns, term.kinds, strict=False) for term in self.terms_]
            leave_out = sorted({j for each in parts for j, kind in each if kind == "factor"})
        columns = [*map(self._column_of, [leave_out] if isinstance(leave_out, str) else leave_out)]
        return self._distribution_of(
            self._new_rows(X, columns),
            lambda model, x, sizes: model.predict_population(x, columns, sizes),
            Weights(exposure=exposure, trials=trials),
        )

    def is_new_level(self, X: Matrix) -> NDArray[np.bool_]:
        """Which rows have a level that was not fitted. It has no effect, and widens intervals."""
        return np.array(self._model().is_new_level(self._encoded(X)[0]))

    @property
    def formula_(self) -> str:
        """The terms as given or chosen, in the form that `terms` takes."""
        return self._model().formula()

    @property
    def terms_(self) -> list[FittedTerm]:
        """What the evidence made of each term."""
        if self._model().family() == "categorical":
            raise AttributeError("each class has terms of its own: see of_class(label).terms_")
        return [FittedTerm(*term) for term in self._model().terms()]

    @property
    def weight_precision_(self) -> Array:
        """The prior precision of each part of each term, in the order of `terms_`."""
        return np.array([alpha for term in self.terms_ for alpha in term.precisions.values()])

    @property
    def notes_(self) -> list[str]:
        """What the fit decided on its own, such as columns that it left out."""
        return self._state().notes + self._model().notes()

    @property
    def coef_(self) -> Array:
        """There is none, since scikit-learn's tools would take entry j for that of column j."""
        raise AttributeError("an additive model has no coef_: see weights() and ranked_inputs_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def _model(self) -> _core.AdditiveModel:
        model: _core.AdditiveModel = self._state().models()[0]
        return model

    def _formula(self) -> str:
        if not isinstance(self.terms, str):
            raise ValueError(f'terms must be "auto" or a formula, but is {self.terms!r}')  # noqa: TRY004
        return self.terms.strip()

    def _fit_table(
        self,
        table: Table,
        t: Array,
        weights: Weights,
        names: list[str] | None,
        settings: tuple[_core.Input, str, str, str, float | None],
    ) -> Fitted:
        """The settings are those of `_core.AdditiveOptions`, from the target to beta."""
        formula, limits = self._formula(), self._limits()
        columns, weights = _arrays.as_columns(t), weights.for_fit(len(t))
        names = names or [f"x{j}" for j in range(table.shape[1])]
        uses = [_core.Use.any] * len(names)
        if formula != "auto":
            uses = _core.uses_in(formula, [_core.Input(name, []) for name in names])
        x, inputs, notes = table.survey(names, uses)

        def fit(stop: _core.Stop) -> Fitted:
            options = _core.AdditiveOptions(inputs, *settings, *limits, stop)
            model = _core.fit_additive(x, columns, weights, formula, options)
            warnings = model.check(x, columns, weights, _CHECKED_ROWS, names)
            return Fitted([model], limits, notes=notes, warnings=warnings)

        fitted = interruptible(fit)
        notes = fitted.models()[0].notes()
        warn(note for note in notes if any(words in note for words in _LOSSES))
        return fitted

    def _encoded(self, X: Matrix, ignored: Sequence[int] = ()) -> tuple[Array, list[str]]:
        spare, table = self._state().spare_encoders, Table(X)
        self._require_columns(X if hasattr(X, "columns") else np.broadcast_to(0.0, table.shape))
        try:
            encoders = spare.pop()
        except IndexError:
            encoders = self._model().encoders()
        x, warnings = table.encode(encoders, ignored)
        if not warnings:
            spare.append(encoders)
        return x, warnings

    def _new_rows(self, X: Matrix, ignored: Sequence[int] = ()) -> Array:
        x, warnings = self._encoded(X, ignored)
        warn(warnings)
        return x

    def _place_of(self, term: int | str) -> int:
        return _parameters.place("term", term, [fitted.label for fitted in self.terms_])

    def _column_of(self, column: int | str) -> int:
        return _parameters.place("column", column, [each.name() for each in self._model().inputs()])

    def _averaged(self, X: Matrix) -> _core.AdditiveModel:
        return self._model() if X is None else self._model().averaged_over(self._encoded(X)[0])

    def _ranked_inputs(self, model: _core.AdditiveModel) -> list[RankedInput]:
        names = [described.name() for described in model.inputs()]
        return [
            RankedInput(names[j], j, size, tuple(names[k] for k in partners))
            for j, size, partners in model.ranked_inputs()
        ]

    def _input_effect(self, model: _core.AdditiveModel, j: int, level: float) -> InputEffect:
        values, is_factor, by, found = model.input_effect(j)
        inputs, classes = model.inputs(), getattr(self, "classes_", ())
        shown: NDArray[Any] = values
        if is_factor:
            shown = np.array([*map(_core.Encoder(inputs[j]).text_of, values)], dtype=object)
        elif inputs[j].kind() == "date":
            shown = (values * 86_400_000).round().astype("timedelta64[ms]") + np.datetime64(0, "ms")
        text_of = _core.Encoder(inputs[j if by is None else by]).text_of
        curves = [
            EffectCurve(
                None if held is None else text_of(held),
                classes[k] if len(classes) > 2 else None,
                effect.mean(),
                *effect.interval(_parameters.number("level", level), False),
            )
            for held, k, effect in found
        ]
        return InputEffect(
            inputs[j].name(), shown, None if by is None else inputs[by].name(), curves
        )
