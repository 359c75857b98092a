"""Bayesian regression that sets its own regularisation by maximising the evidence.

The estimators follow scikit-learn's conventions, and need no arguments:

- `EvidenceRegressor`: linear, with one prior precision for all weights.
- `ARDRegressor`: linear, with a precision for each weight, which prunes columns.
- `RVMRegressor`: a sparse sum of kernels.
- `AdditiveRegressor`: smooth curves, random effects and their products, with learnt noise.
- `EvidenceClassifier`: logistic regression, with one prior precision for all weights.
- `AdditiveClassifier`: the terms of `AdditiveRegressor`, for classes.
"""

from . import _core
from ._additive import AdditiveRegressor
from ._classifiers import AdditiveClassifier, EvidenceClassifier
from ._fitted import EvidenceWarning
from ._load import load
from ._one_alpha import EvidenceRegressor
from ._prediction import Prediction
from ._relevance import ARDRegressor, RVMRegressor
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

__version__: str = _core.version

__all__ = [
    "ARDRegressor",
    "AdditiveClassifier",
    "AdditiveRegressor",
    "Correlation",
    "EffectCurve",
    "EvidenceClassifier",
    "EvidenceRegressor",
    "EvidenceWarning",
    "FittedTerm",
    "InputEffect",
    "LevelEffect",
    "Prediction",
    "RVMRegressor",
    "RankedInput",
    "VarianceComponent",
    "Weight",
    "load",
]

# A pickle names its class's module, so that must be one that later releases keep.
for _name in __all__:
    globals()[_name].__module__ = __name__
