"""Pictures of an additive model's terms."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from ._arrays import Array
from ._frames import NEW_LEVEL, Input
from ._prediction import Prediction

if TYPE_CHECKING:
    from ._additive import AdditiveRegressor

_CURVE_POINTS = 400
_GRID_POINTS = 50
_MOST_LABELS = 20
_MOST_CURVES = 10  # matplotlib has ten colours


def plot_effects(estimator: "AdditiveRegressor", x: Array, level: float) -> Figure:
    terms, inputs = estimator.terms_, estimator._inputs()
    shown = [place for place, term in enumerate(terms) if term.effective_parameters > 0]
    if not shown:
        raise ValueError("there is no effect to draw: the model is its intercept alone")
    across = min(len(shown), 3)
    down = math.ceil(len(shown) / across)
    figure = plt.figure(figsize=(4 * across, 3 * down), layout="constrained")
    for number, place in enumerate(shown, 1):
        term = terms[place]
        axes = figure.add_subplot(down, across, number)
        axes.set_title(_literal(term.label), fontsize="medium")

        def effect(rows: Array, place: int = place) -> Prediction:
            return estimator._effect(place, rows)

        _Panel(axes, effect, x, inputs, level).draw(term.columns, term.kinds)
    return figure


def _literal(text: str) -> str:
    """matplotlib would read the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")


class _Panel:
    def __init__(
        self,
        axes: Axes,
        effect: Callable[[Array], Prediction],
        x: Array,
        inputs: list[Input],
        level: float,
    ) -> None:
        self.axes, self.effect, self.x, self.inputs, self.level = axes, effect, x, inputs, level

    def draw(self, columns: tuple[int, ...], kinds: tuple[str, ...]) -> None:
        # A term of several columns, as a surface is, leaves too few kinds to pair with them.
        factors = [j for j, kind in zip(columns, kinds, strict=False) if kind == "factor"]
        numbers = [j for j in columns if j not in factors]
        self.axes.set_ylabel("effect")
        if len(columns) > 2:
            self.rows(columns[0])
        elif len(numbers) == 2:
            self.contours(*numbers)
        elif numbers:
            self.curves(numbers[0], factors[0] if factors else None)
        else:
            self.levels(factors)

    def curves(self, j: int, factor: int | None) -> None:
        grid = self.grid(j, _CURVE_POINTS)
        codes = [0.0] if factor is None else np.unique(self.x[:, factor]).tolist()
        is_few = len(codes) <= _MOST_CURVES
        for code in codes:
            effect = self.at({j: grid} if factor is None else {j: grid, factor: code})
            if not is_few:
                self.axes.plot(self.shown(j, grid), effect.mean, color="C0", lw=0.8, alpha=0.5)
                continue
            self.axes.plot(self.shown(j, grid), effect.mean)
            self.axes.fill_between(self.shown(j, grid), *effect.interval(self.level), alpha=0.2)
        if factor is not None and is_few:
            names = [self.level_name(factor, code) for code in codes]
            self.axes.legend(self.axes.lines, names, fontsize="small")
        self.label(j)

    def levels(self, factors: list[int]) -> None:
        codes = np.unique(self.x[:, factors], axis=0)
        effect = self.at(dict(zip(factors, codes.T, strict=True)))
        lower, upper = effect.interval(self.level)
        is_few = len(codes) <= _MOST_LABELS
        places = np.arange(len(codes)) if is_few else effect.mean.argsort().argsort()
        self.axes.vlines(places, lower, upper, alpha=0.5)
        self.axes.plot(places, effect.mean, "o" if is_few else ".")
        if is_few:
            names = [", ".join(map(self.level_name, factors, row)) for row in codes]
            self.axes.set_xticks(places, names, rotation=45, ha="right", fontsize="small")
        else:
            self.axes.set_xlabel("levels, by their effect")

    def contours(self, j: int, k: int) -> None:
        across, up = np.meshgrid(self.grid(j, _GRID_POINTS), self.grid(k, _GRID_POINTS))
        mean = self.at({j: across.ravel(), k: up.ravel()}).mean.reshape(across.shape)
        mesh = self.axes.pcolormesh(
            self.shown(j, across[0]),
            self.shown(k, up[:, 0]),
            mean,
            cmap="RdBu_r",
            norm=CenteredNorm(),
        )
        self.axes.figure.colorbar(mesh, ax=self.axes, label="effect")
        self.axes.set_ylabel(_literal(self.inputs[k].name))
        self.label(j)

    def rows(self, j: int) -> None:
        """The effect at each row, for a term with too many columns to lay on a grid."""
        self.axes.plot(self.shown(j, self.x[:, j]), self.effect(self.x).mean, ".", alpha=0.4)
        self.label(j)

    def at(self, values: dict[int, Any]) -> Prediction:
        rows = np.tile(self.x[0], (max(map(np.size, values.values())), 1))
        for j, value in values.items():
            rows[:, j] = value
        return self.effect(rows)

    def grid(self, j: int, points: int) -> Array:
        return np.linspace(self.x[:, j].min(), self.x[:, j].max(), points, dtype=np.float64)

    def shown(self, j: int, values: Array) -> Any:
        is_date = self.inputs[j].kind == "date"
        return (values * 86_400_000).astype("datetime64[ms]") if is_date else values

    def label(self, j: int) -> None:
        self.axes.set_xlabel(_literal(self.inputs[j].name))
        if self.inputs[j].kind == "date":
            self.axes.tick_params("x", labelrotation=45, labelsize="small")

    def level_name(self, j: int, code: float) -> str:
        levels = self.inputs[j].levels
        if not levels:
            return f"{code:.15g}"
        is_new = code == NEW_LEVEL or code >= len(levels)
        return "(new)" if is_new else _literal(levels[int(code)])
