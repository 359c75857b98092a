"""Pictures of an additive model's inputs."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._results import EffectCurve, InputEffect, RankedInput

_MOST_LABELS = 30
_MOST_CURVES = 10  # matplotlib has ten colours


def plot_effects(
    ranked: Sequence[RankedInput], effects: Sequence[InputEffect], scale: str
) -> Figure:
    across = min(len(effects) + 1, 3)
    down = math.ceil((len(effects) + 1) / across)
    figure = plt.figure(figsize=(4.4 * across, 3.2 * down), layout="constrained")
    _draw_ranking(figure.add_subplot(down, across, 1), ranked[:20], scale)
    for number, effect in enumerate(effects, 2):
        axes = figure.add_subplot(down, across, number)
        axes.set_ylabel(f"effect on {_literal(scale)}")
        _draw_effect(axes, effect)
    return figure


def _literal(text: object) -> str:
    """matplotlib would read the text between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def _draw_ranking(axes: Axes, ranked: Sequence[RankedInput], scale: str) -> None:
    axes.barh(range(len(ranked)), [each.size for each in ranked])
    axes.set_yticks(range(len(ranked)), [_literal(each.name) for each in ranked], fontsize="small")
    axes.invert_yaxis()
    axes.set_xlabel(f"how far each input moves {_literal(scale)}")


def _draw_effect(axes: Axes, effect: InputEffect) -> None:
    """A curve for each of several classes, or else for each level of the partner, or else one."""
    curves = [curve for curve in effect.curves if curve.by_level is None]
    labels = [curve.target_class for curve in curves]
    title = effect.name
    if len(curves) == 1 and effect.by is not None:
        curves = effect.curves[1:]
        labels = [curve.by_level for curve in curves]
        title += f", by {effect.by}"
    axes.set_title(_literal(title), fontsize="medium")
    is_few = len(curves) <= _MOST_CURVES
    draw = _draw_levels if effect.values.dtype == object else _draw_curves
    lines = draw(axes, effect, curves, is_few)
    if len(curves) > 1 and is_few:
        axes.legend(lines, [*map(_literal, labels)], fontsize="small")


def _draw_curves(
    axes: Axes, effect: InputEffect, curves: Sequence[EffectCurve], is_few: bool
) -> list[Any]:
    known = ~np.isnan(effect.values)
    x, lines = effect.values[known], []
    for k, curve in enumerate(curves):
        colour = f"C{k if is_few else 0}"
        lines += axes.plot(x, curve.mean[known], color=colour, lw=1.5 if is_few else 0.7)
        if is_few:
            axes.fill_between(
                x, curve.lower[known], curve.upper[known], color=colour, alpha=0.2, lw=0
            )
        if is_few and not known.all():
            axes.axhline(curve.mean[-1], color=colour, ls=":")
    axes.set_xlabel(_literal(effect.name) + ("" if known.all() else " (dotted: missing)"))
    if x.dtype.kind == "M":
        axes.tick_params("x", labelrotation=45, labelsize="small")
    return lines


def _draw_levels(
    axes: Axes, effect: InputEffect, curves: Sequence[EffectCurve], is_few: bool
) -> list[Any]:
    is_named = len(effect.values) <= _MOST_LABELS
    places = (
        np.arange(len(effect.values)) if is_named else effect.curves[0].mean.argsort().argsort()
    )
    lines = []
    for k, curve in enumerate(curves):
        colour = f"C{k if is_few else 0}"
        x = places + 0.5 * ((k + 0.5) / len(curves) - 0.5)
        lines += axes.plot(x, curve.mean, "o" if is_named else ".", color=colour, ms=4)
        if is_few:
            axes.vlines(x, curve.lower, curve.upper, color=colour, alpha=0.5)
    if is_named:
        names = [_literal(name or "(missing)") for name in effect.values]
        axes.set_xticks(places, names, rotation=45, ha="right", fontsize="small")
    else:
        axes.set_xticks([])
        axes.set_xlabel("levels, by their effect")
    return lines
