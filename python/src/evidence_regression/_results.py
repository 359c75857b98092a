"""What an additive model reports. `pandas.DataFrame` takes a list of any of these."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ._arrays import Array


@dataclass(frozen=True)
class FittedTerm:
    """What the evidence made of one term."""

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
    #: The log evidence that is lost without it, where that is known.
    nats: float | None
    #: The prior precision of each of its parts, such as a smooth's "line" and "curve".
    precisions: dict[str, float]
    #: For a fixed or linear term, each slope's posterior mean and standard deviation.
    slopes: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Weight:
    """The intercept, a slope per unit of its column, or a difference from the baseline level."""

    name: str
    estimate: float
    standard_error: float
    lower: float
    upper: float


@dataclass(frozen=True)
class LevelEffect:
    """One level's offset, or one of its slopes."""

    level: str
    #: "offset", or the name of the slope's column.
    part: str
    estimate: float
    standard_error: float
    lower: float
    upper: float


@dataclass(frozen=True)
class VarianceComponent:
    """A standard deviation between levels, or that of the noise."""

    #: A term's label, or "noise".
    term: str
    part: str
    deviation: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Correlation:
    """Between two parts of a factor with slopes, over its levels."""

    term: str
    first: str
    second: str
    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class RankedInput:
    """How much one column moves the predictions, through all its terms."""

    name: str
    column: int
    #: The standard deviation of the prediction as this column alone varies.
    size: float
    #: The columns on which its effect depends.
    partners: tuple[str, ...]


@dataclass(frozen=True)
class EffectCurve:
    """An input's effect at each of its values, with its band."""

    #: The level at which the input `by` is held. None for the average over it.
    by_level: str | None
    #: Which of three or more classes, and otherwise None.
    target_class: Any
    mean: Array
    lower: Array
    upper: Array


@dataclass(frozen=True)
class InputEffect:
    """The prediction at each value of one input, averaged over the others, less its average."""

    name: str
    #: Numbers, times, or the names of levels. A last NaN, NaT or "" stands for missing cells.
    values: NDArray[Any]
    #: The input of few values that changes the effect most, if any changes it much.
    by: str | None
    #: For each class the average curve, and then one for each common level of `by`.
    curves: list[EffectCurve]
