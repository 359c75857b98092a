"""The columns of a pandas frame as an additive model's inputs.

A category's values become codes into its levels, and a date becomes days since 1970, as in the
command. So the two read each other's models.
"""

import re
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array

#: The code of a level that no fitted row had.
NEW_LEVEL = -1

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?")
_NUMBERS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float", "empty"}
_DURATIONS = {"timedelta", "timedelta64"}
_DATES = {"date", "datetime", "datetime64", "period"}
_DAY = np.timedelta64(1, "D")


class Input(NamedTuple):
    name: str
    kind: str = "number"  # or "category" or "date"
    levels: Sequence[str] = ()


def _contents(column: Any) -> str:
    import pandas as pd

    return str(pd.api.types.infer_dtype(column))


def _level_name(value: object) -> str:
    """3.0 is the level "3", since one missing value turns a column of integers into floats."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if is_whole else str(value)


def describe(name: str, column: Any) -> Input:
    """What kind of input a column is, and its levels."""
    contents = _contents(column)
    if contents in _NUMBERS | _DURATIONS:
        return Input(name)
    if contents in _DATES:
        return Input(name, "date")
    if contents == "complex":
        raise ValueError(f"the column {name!r} has complex numbers")
    if contents == "categorical":
        values = column.cat.remove_unused_categories().cat.categories
        return Input(name, "category", list(dict.fromkeys(map(_level_name, values))))
    levels = sorted({_level_name(value) for value in column.dropna().unique()})
    if all(_ISO_DATE.fullmatch(level) for level in levels):
        return Input(name, "date")
    return Input(name, "category", levels)


def _as_number(text: str) -> float | None:
    try:
        return float({"true": 1, "false": 0}.get(text.lower(), text))
    except ValueError:
        return None


def _codes(values: Sequence[Any], described: Input) -> Array:
    """Levels match by their text. A number also matches by value: 7 is "007", and True "TRUE"."""
    by_name = {level: code for code, level in enumerate(described.levels)}
    by_value = {_as_number(level): code for level, code in by_name.items()}
    is_number = [isinstance(value, Real | np.bool_) for value in values]
    if values and all(is_number) and set(by_value) == {None}:
        raise ValueError(
            f"the column {described.name!r} has numbers, "
            f"but its fitted levels are text, such as {described.levels[0]!r}"
        )
    others = [
        by_value.get(float(value), NEW_LEVEL) if number else NEW_LEVEL
        for value, number in zip(values, is_number, strict=True)
    ]
    codes = [by_name.get(_level_name(v), other) for v, other in zip(values, others, strict=True)]
    return np.array(codes, dtype=np.float64)


def _days(column: Any, name: str) -> Array:
    import pandas as pd

    contents = _contents(column)
    if contents in _NUMBERS:
        raise ValueError(f"the column {name!r} has numbers, but had dates in the fit")
    if contents == "period":
        column = pd.Series(pd.PeriodIndex(column).to_timestamp())
    try:
        times = pd.to_datetime(
            column.astype(object) if contents == "categorical" else column,
            utc=True,
            format="ISO8601",
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"the column {name!r} must have dates, such as 2024-03-31") from error
    return np.asarray((times.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / _DAY)


def _numbers(column: Any, name: str) -> Array:
    contents = _contents(column)
    if contents in _DURATIONS:
        return np.asarray(column.astype("timedelta64[us]").to_numpy() / _DAY)
    try:
        if contents not in _DATES:
            return np.asarray(column.to_numpy(dtype=np.float64))
    except (TypeError, ValueError):
        pass
    raise ValueError(f"the column {name!r} must have numbers, as it did in the fit")


def _encoded(column: Any, described: Input) -> Array:
    missing = np.flatnonzero(column.isna())
    if missing.size > 0:
        raise ValueError(
            f"the column {described.name!r} has a missing value (NaN) at row {missing[0]} "
            "(counted from 0): drop such rows, or fill them in"
        )
    if described.levels:
        places, values = column.factorize()
        return np.asarray(_codes(list(values), described)[places])
    return (_days if described.kind == "date" else _numbers)(column, described.name)


def encode(frame: Any, inputs: Sequence[Input], used: Collection[int]) -> Array:
    """The frame as numbers. The columns that are not used may hold anything, and become zeros."""
    x = np.zeros(frame.shape, order="F")
    for j in used:
        x[:, j] = _encoded(frame.iloc[:, j], inputs[j])
    return x


def encode_array(x: Array, inputs: Sequence[Input]) -> Array:
    """Numbers stand for the levels of those names or, if no level is a number, for codes."""
    x = np.array(x, dtype=np.float64)
    for j, described in enumerate(inputs):
        if any(_as_number(level) is not None for level in described.levels):
            values, places = np.unique(x[:, j], return_inverse=True)
            codes = _codes(values.tolist(), described)[places]
            x[:, j] = np.where(np.isfinite(x[:, j]), codes, x[:, j])
    return x
