"""Additive and mixed models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _frames, _parameters
from ._arrays import Array, Matrix
from ._base import Regressor
from ._fitted import Fitted
from ._frames import Input
from ._prediction import Prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class FittedTerm:
    """What the evidence made of one term of an `AdditiveRegressor`."""

    #: Such as "smooth(age)".
    label: str
    #: The columns of X that it reads, counted from 0.
    columns: tuple[int, ...]
    #: Such as "smooth". A product has a kind for each part.
    kinds: tuple[str, ...]
    #: 0 if the term vanished.
    effective_parameters: float
    #: The size that its prior gives the effect, in the target's units. For a factor that is the
    #: deviation between levels, and for a fixed term it is infinite.
    deviation: float
    #: The log evidence that is lost without it. None for a fixed term.
    nats: float | None
    #: The prior precision of each of its parts, such as a smooth's "line" and "curve".
    precisions: dict[str, float]
    #: For a fixed or linear term, each slope's posterior mean and standard deviation.
    slopes: dict[str, tuple[float, float]]


def _fitted_term(term: "_core._Term") -> FittedTerm:
    label, columns, kinds, gamma, deviation, nats, parts, weights = term
    slopes = {name: (mean, std) for name, mean, std in weights}
    return FittedTerm(label, (*columns,), (*kinds,), gamma, deviation, nats, dict(parts), slopes)


class AdditiveRegressor(Regressor):
    """A sum of smooth curves, random effects and their products, with learnt noise.

    The evidence sets every term's smoothness, as REML does in mgcv and lme4. In a pandas frame,
    categories and text are factors, and dates count in days.

    Parameters
    ----------
    terms : str, default="auto"
        A formula, such as "smooth(age) + factor(site) + linear(dose):factor(site)", or "auto" to
        let the evidence choose. The kinds of term are fixed, linear, factor, smooth, periodic, walk
        and surface. A column is a name, in backquotes if need be, or a number counted from 1. The
        columns of an array are named x0, x1 and so on.
    noise : {"auto", "even", "uneven", "robust", "both"}, default="auto"
        "uneven" noise varies with the inputs and the mean, and "robust" noise is Student's t.
        "auto" takes whichever predicts left-out rows best.
    threads : int, default=0
        The most threads to use in fitting and predicting. 0 is one for each core.
    memory_limit : int, optional
        In bytes, 8 GiB by default. Given terms that would take more are refused, and chosen terms
        keep within it.
    """

    _needs_dense_rows = True

    def __init__(
        self,
        terms: str = "auto",
        *,
        noise: str = "auto",
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self.terms = terms
        self.noise = noise
        self.threads = threads
        self.memory_limit = memory_limit

    def effect(self, term: int | str, X: Matrix) -> Prediction:
        """One term's share of the mean at each row, less its average over the fitted rows.

        `term` is a label, or a place in `terms_`. The result has no noise, so its `interval` is
        the effect's band.
        """
        return self._effect(self._place_of(term), self._new_rows(X))

    def slope(self, term: int | str, X: Matrix) -> Prediction:
        """The derivative of a smooth's effect, per unit of its column, or per day."""
        return self._effect(self._place_of(term), self._new_rows(X), is_slope=True)

    def noise_scale(self, X: Matrix) -> Array:
        """The noise's deviation at each row or, under robust noise, the scale of Student's t."""
        blocks = _arrays.blocks(self._new_rows(X), dense=True)
        return np.concatenate([self._model().noise_scale(block) for _, block in blocks])

    def is_new_level(self, X: Matrix) -> NDArray[np.bool_]:
        """Which rows have a level that was not fitted. It has no effect, and widens intervals."""
        blocks = _arrays.blocks(self._new_rows(X), dense=True)
        return np.concatenate([self._model().is_new_level(block) for _, block in blocks])

    def plot_effects(self, X: Matrix, level: float = 0.95) -> "Figure":
        """Draw each term that did not vanish, with its band, over the range of these rows.

        X is usually the fitted rows. It needs matplotlib, and returns the figure.
        """
        x = _arrays.as_doubles(self._new_rows(X), dense=True)
        try:
            from ._plots import plot_effects
        except ModuleNotFoundError as error:
            raise ImportError("plot_effects needs matplotlib: pip install matplotlib") from error
        return plot_effects(self, x, level)

    @property
    def formula_(self) -> str:
        """The terms as given or chosen, in the form that `terms` takes."""
        return self._model().formula()

    @property
    def terms_(self) -> list[FittedTerm]:
        """What the evidence made of each term."""
        return [_fitted_term(term) for term in self._model().terms()]

    @property
    def coef_(self) -> Array:
        """The slopes of the fixed and linear terms, in the order of `coef_names_`."""
        return np.array([mean for term in self.terms_ for mean, _ in term.slopes.values()])

    @property
    def coef_std_(self) -> Array:
        """Their posterior standard deviations."""
        return np.array([std for term in self.terms_ for _, std in term.slopes.values()])

    @property
    def coef_names_(self) -> list[str]:
        """Their names."""
        return [name for term in self.terms_ for name in term.slopes]

    @property
    def weight_precision_(self) -> Array:
        """The prior precision of each part of each term, in the order of `terms_`."""
        return np.array([alpha for term in self.terms_ for alpha in term.precisions.values()])

    @property
    def noise_(self) -> str:
        """The noise in effect: "even", "uneven", "robust" or "both"."""
        return self._model().noise()

    @property
    def degrees_of_freedom_(self) -> float:
        """Those of Student's t, or infinity for normal noise."""
        return self._model().degrees_of_freedom()

    @property
    def discounted_rows_(self) -> NDArray[np.intp]:
        """Under robust noise, the first 1,000 fitted rows that lie over five scales off."""
        return np.array(self._model().discounted_rows(), dtype=np.intp)

    @property
    def notes_(self) -> list[str]:
        """What the fit decided on its own, such as columns that it left out."""
        return self._model().notes()

    def _model(self) -> _core.AdditiveModel:
        model: _core.AdditiveModel = self._state().models()[0]
        return model

    def _inputs(self) -> list[Input]:
        return [Input(*described) for described in self._model().inputs()]

    def _place_of(self, term: int | str) -> int:
        labels = [fitted.label for fitted in self.terms_]
        if isinstance(term, str):
            return labels.index(_parameters.one_of("term", term, labels))
        return _parameters.whole("term", term, 0, len(labels) - 1)

    def _effect(self, place: int, x: Matrix, is_slope: bool = False) -> Prediction:
        return self._distribution_of(x, lambda model, rows, _: model.effect(place, rows, is_slope))

    def _fit(
        self, X: Matrix, y: ArrayLike, counts: ArrayLike | None, precisions: ArrayLike | None
    ) -> Fitted:
        limits = self._limits()
        noise = _parameters.one_of(
            "noise", self.noise, ("auto", "even", "uneven", "robust", "both")
        )
        if not isinstance(self.terms, str):
            raise ValueError(f'terms must be "auto" or a formula, but is {self.terms!r}')  # noqa: TRY004
        formula = self.terms.strip()
        x, inputs = _read(X, formula)
        t = _arrays.checked_targets(y, x.shape[0], several=False)
        model = _core.fit_additive(
            _arrays.for_core(x),
            _arrays.as_columns(t),
            _arrays.checked_weights(counts, precisions, len(t)),
            formula,
            inputs,
            "automatic" if noise == "auto" else noise,
            *limits,
        )
        return Fitted([model], limits)

    def _new_rows(self, X: Matrix) -> Any:
        model, inputs = self._model(), self._inputs()
        if _arrays.is_pandas(X, "DataFrame"):
            self._require_columns(X)
            used = {j for term in model.terms() + model.noise_terms() for j in term[1]}
            used.discard(len(inputs))  # the mean, as an input of the noise
            return _arrays.checked_inputs(_frames.encode(X, inputs, sorted(used)))
        x = super()._new_rows(X)
        if not any(described.levels for described in inputs):
            return x
        return _frames.encode_array(_arrays.as_doubles(x, dense=True), inputs)


def _read(X: Matrix, formula: str) -> tuple[Matrix, list[Input]]:
    """The rows to fit as numbers, and what their columns are."""
    is_frame = _arrays.is_pandas(X, "DataFrame")
    x = X if is_frame else _arrays.checked_inputs(X, least_rows=2)
    names = _arrays.column_names(X) or [f"x{j}" for j in range(x.shape[1])]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"X has more than one column named {twice!r}")
    inputs = [Input(name) for name in names]
    if not is_frame:
        return x, inputs
    used = list(range(len(inputs)))
    if formula != "auto":
        used = sorted({j for term in _core.inputs_of_terms(formula, inputs) for j in term})
    for j in used:
        inputs[j] = _frames.describe(names[j], X.iloc[:, j])
    return _arrays.checked_inputs(_frames.encode(X, inputs, used), least_rows=2), inputs
