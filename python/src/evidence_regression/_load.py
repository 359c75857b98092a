"""From a model's file to an estimator."""

import json
from os import PathLike
from typing import Any

import numpy as np

from . import _core, _parameters
from ._additive import AdditiveRegressor
from ._base import Estimator
from ._classifiers import AdditiveClassifier, EvidenceClassifier
from ._fitted import Fitted
from ._one_alpha import EvidenceRegressor
from ._relevance import ARDRegressor, RVMRegressor


def load(path: str | PathLike[str], *, threads: int = 0, memory_limit: int | None = None) -> Any:
    """The fitted estimator for a file that Python, the C++ library or the command saved.

    A model from another program keeps its basis and its priors for predicting, but the estimator's
    parameters may not describe them, so fitting it again can give another model.

    Raises
    ------
    OSError
        If the file cannot be read.
    ValueError
        If it is damaged, or holds no model.
    """
    limits = _parameters.limits(threads, memory_limit)
    model, text = _core.load(path, *limits)
    if isinstance(model, _core.Statistics):
        raise ValueError(f"cannot load {path}: it holds statistics, not a fitted model")  # noqa: TRY004
    metadata = json.loads(text)
    fitted = Fitted([model], limits, metadata=metadata if isinstance(metadata, dict) else {})
    try:
        estimator = _estimator_for(model, fitted)
        names = _restore(estimator, fitted)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"cannot load {path}: its metadata is damaged: {error!r}") from error
    estimator.set_params(threads=threads, memory_limit=memory_limit)
    estimator._keep(fitted, model.input_size(), names)
    return estimator


def _estimator_for(
    model: "_core.Model | _core.RelevanceModel | _core.AdditiveModel", fitted: Fitted
) -> Estimator:
    if isinstance(model, _core.AdditiveModel):
        own = fitted.metadata.get("python") or {}
        kind = own.get("estimator", "Classifier" if model.classes() else "Regressor")
        if kind.endswith("Classifier"):
            fitted.classes = np.array(own.get("classes") or model.classes())
            if len(fitted.classes) != len(model.classes()):
                raise ValueError(
                    f"it names {len(fitted.classes)} classes of {len(model.classes())}"
                )
            if kind == "EvidenceClassifier":
                return EvidenceClassifier()
            # Each of several classes may have chosen terms of its own.
            first = model.of_class(0) if model.family() == "categorical" else model
            return AdditiveClassifier(
                first.formula() if first.formula() == model.formula() else "auto"
            )
        return AdditiveRegressor(
            model.formula(), family=model.family(), transform=model.transform(), noise=model.noise()
        )
    if isinstance(model, _core.Model):
        return EvidenceRegressor(fit_intercept=model.has_intercept())
    if model.relevance_vectors().shape[1] == 0:
        return ARDRegressor(fit_intercept=model.has_intercept())
    width = model.kernel_width()
    kernel = "linear_spline" if width is None else "gaussian"
    return RVMRegressor(kernel=kernel, width=width, fit_intercept=model.has_intercept())


def _restore(estimator: Estimator, fitted: Fitted) -> list[str] | None:
    """Takes what Python and the command keep in the metadata, and returns the columns' names."""
    model = fitted.models()[0]
    if own := fitted.metadata.get("python"):
        known = estimator.get_params().keys() & own["parameters"].keys()
        estimator.set_params(**{name: own["parameters"][name] for name in known})
        fitted.settings = own["settings"] and tuple(own["settings"])
        fitted.notes = [*map(str, own.get("notes", ()))]
        fitted.warnings = [*map(str, own.get("warnings", ()))]
    if isinstance(command := fitted.metadata.get("command"), dict):
        names = [_text(described["name"]) for described in command["inputs"]]
        if len(names) != model.input_size():
            raise ValueError(f"it names {len(names)} inputs of {model.input_size()}")
        return names
    if isinstance(model, _core.AdditiveModel):
        names = [described.name() for described in model.inputs()]
        return None if names == [f"x{j}" for j in range(len(names))] else names
    return None


def _text(name: Any) -> str:
    """A name that is not UTF-8 is saved as a list of bytes."""
    return name if isinstance(name, str) else bytes(list(name)).decode(errors="replace")
