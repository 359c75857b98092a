"""Checks of the parameters' types. The library checks the ranges of its own options."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from . import _core

_LARGEST_INT = 2**31 - 1


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, but is {value!r}")  # noqa: TRY004
    return bool(value)


def number(name: str, value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise ValueError(f"{name} must be a number, but is {value!r}")  # noqa: TRY004
    return float(value)


def precision(name: str, value: object) -> float | None:
    if value is None:
        return None
    if not 0 < (held := number(name, value)) < np.inf:
        raise ValueError(f"{name} must be None, or positive and finite, but is {value!r}")
    return held


def whole(name: str, value: object, least: int, most: int = _LARGEST_INT) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be an integer from {least} to {most}, but is {value!r}")
    return int(value)


def one_of(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}")
    return value


def choice(name: str, value: object, choices: Sequence[str], is_chosen: bool) -> str:
    """The library's word. None is "auto" where terms are chosen, and otherwise the first choice."""
    if value is None:
        value = "auto" if is_chosen else choices[0]
    return one_of(name, value, [*choices, "auto"]).replace("auto", "automatic")


def place(name: str, value: object, names: Sequence[str]) -> int:
    """Of one of these names, or given as a number counted from 0."""
    if isinstance(value, str):
        return names.index(one_of(name, value, names))
    return whole(name, value, 0, len(names) - 1)


def limits(threads: object, memory_limit: object) -> tuple[int, int]:
    """The threads and the bytes that a model may use."""
    if memory_limit is None:
        memory_limit = _core.default_memory_limit
    elif isinstance(memory_limit, float) and memory_limit.is_integer():
        memory_limit = int(memory_limit)  # such as 32e9
    return whole("threads", threads, 0), whole("memory_limit", memory_limit, 1, 2**64 - 1)
