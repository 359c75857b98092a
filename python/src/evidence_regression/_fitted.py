"""What a fit leaves behind, and its form in a pickle."""

import inspect
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from . import _core


class EvidenceWarning(UserWarning):
    """Something that the reader of a fit or a prediction should know, with what to try."""


# The library's words for what has another name here.
_HINTS = {
    "hold beta": "The parameter noise_precision holds beta.",
    "careful solver": 'In EvidenceRegressor that is solver="careful".',
    "Noise::uneven": 'Here that is AdditiveRegressor(noise="uneven").',
    "Noise::robust": 'Here that is AdditiveRegressor(noise="robust").',
    "give fit_additive": "Here that is AdditiveRegressor.",
    "exact predictive": "For that, set exact=True.",
    "the binomial family": "That is EvidenceClassifier or AdditiveClassifier.",
}
_PACKAGE = Path(__file__).parent
_PICKLE_VERSION = 2


def warn(texts: Iterable[str]) -> None:
    for text in texts:
        hints = [hint for words, hint in _HINTS.items() if words in text]
        warnings.warn(" ".join([text, *hints]), EvidenceWarning, _caller_level())


def of_targets(texts: Sequence[Sequence[str]]) -> list[str]:
    """The warnings of each target in one list."""
    if len(texts) == 1:
        return list(texts[0])
    return [f"Target {target}: {text}" for target, own in enumerate(texts) for text in own]


def _caller_level() -> int:
    """The `stacklevel` at which a warning of this function's caller names the user's own line."""
    level, frame = 0, inspect.currentframe()
    while frame is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        level, frame = level + 1, frame.f_back
    return level


@dataclass
class Fitted:
    """A model for each target, or the statistics from which they are made when first needed."""

    solved: list[Any] | None
    #: The threads and the bytes that the models may use.
    limits: tuple[int, int]
    #: Whether y was a matrix, so that results have an axis for the targets.
    has_target_axis: bool = False
    target_names: list[str] | None = None
    #: That of the file that the model came from.
    metadata: dict[str, Any] = field(default_factory=dict)
    #: The arguments of `_core.FitOptions` before the limits, if `partial_fit` can go on.
    settings: tuple[bool, bool, float | None, float | None, str] | None = None
    statistics: _core.Statistics | None = None
    classes: NDArray[Any] | None = None
    #: What was said of the columns, and the fit's warnings, those of its residuals included.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: Encoders that have met nothing to warn of. Making them takes time for every level.
    spare_encoders: list[list[_core.Encoder]] = field(default_factory=list)

    def models(self) -> list[Any]:
        if self.solved is not None:
            return self.solved
        assert self.statistics is not None and self.settings is not None
        try:
            models = self.statistics.copy().fit(_core.FitOptions(*self.settings, *self.limits))
        except ValueError as error:
            raise NotFittedError(f"the rows so far give no model: {error}") from error
        self.warnings = of_targets([model.warnings([]) for model in models])
        warn(self.warnings)
        self.solved = models
        return models

    def to_plain(self) -> dict[str, Any]:
        """Built-in types and arrays alone, with each model as the text of its file."""
        return {
            **vars(self),
            "version": _PICKLE_VERSION,
            "spare_encoders": [],
            "solved": self.solved and [_core.dumps(model) for model in self.solved],
            "statistics": self.statistics and _core.dumps(self.statistics),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Fitted":
        values = dict(plain)
        if values.pop("version") > _PICKLE_VERSION:
            raise ValueError("this pickle is from a later release of evidence-regression")
        limits, texts, statistics = values["limits"], values["solved"], values["statistics"]
        values["solved"] = texts and [_core.loads(text, *limits) for text in texts]
        values["statistics"] = statistics and _core.loads(statistics, *limits)
        return cls(**values)
