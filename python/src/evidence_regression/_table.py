"""Hands the cells of a frame or an array to the library, which decides what each column is."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from . import _arrays, _core
from ._arrays import Array, Matrix

_DAY = np.timedelta64(1, "D")
_MINUTE = np.timedelta64(1, "m")


class Table:
    """A column is looked at only if the model reads it, so the others may hold anything."""

    def __init__(self, X: Matrix, least_rows: int = 1) -> None:
        self._columns: Sequence[Any]
        if _arrays.is_frame(X):
            frame = nw.from_native(X, eager_only=True)
            self.shape, self._columns = frame.shape, list(frame.iter_columns())
            X = np.broadcast_to(0.0, self.shape)
        _arrays.refuse_masked(X, "X")
        X = X.toarray() if sparse.issparse(X) else X
        array = check_array(
            X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X"
        )
        if not hasattr(self, "shape"):
            self.shape, self._columns = array.shape, array.T

    def survey(
        self, names: Sequence[str], uses: Sequence[_core.Use]
    ) -> tuple[Array, list[_core.Input], list[str]]:
        """The rows to fit as numbers, what their columns are, and the library's notes on those."""
        x, inputs, notes = np.zeros(self.shape, order="F"), [], []
        for j, (name, use) in enumerate(zip(names, uses, strict=True)):
            if use == _core.Use.none:
                inputs.append(_core.Input(name, []))
                continue
            column = self._columns[j]
            if isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum):
                use = _core.Use.category
            cells = _cells(column, name)
            described, said = _core.survey(name, use, cells)
            _core.Encoder(described).encode(cells, x[:, j])
            inputs.append(described)
            if column.dtype not in (nw.Boolean, bool):  # That True is 1 needs no saying here.
                notes += said
        return x, inputs, notes

    def encode(
        self, encoders: Sequence[_core.Encoder], ignored: Sequence[int]
    ) -> tuple[Array, list[str]]:
        """New rows as numbers, and the library's warnings of them."""
        x, warnings = np.zeros(self.shape, order="F"), []
        for j, encoder in enumerate(encoders):
            if encoder.is_read() and j not in ignored:
                encoder.encode(_cells(self._columns[j], encoder.name()), x[:, j])
                warnings += encoder.warnings()
        return x, warnings


def _cells(column: Any, name: str) -> "_core._Cells":
    if isinstance(column, np.ndarray):
        return _cells_of_array(column, name)
    dtype = column.dtype
    if dtype == nw.Date:
        return _cells_of_array(column.cast(nw.Datetime("ms")).to_numpy(), name)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        local = column.dt.replace_time_zone(None).to_numpy()
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        return _days(local), np.nan_to_num((local - utc) / _MINUTE).astype(np.int64)
    is_plain = dtype.is_float() or dtype in (nw.Datetime, nw.Duration)
    if is_plain or (dtype.is_integer() and column.null_count() == 0):
        return _cells_of_array(column.to_numpy(), name)
    values = column.to_list()
    for row in np.flatnonzero(column.is_null().to_numpy()):
        values[row] = None
    return _cells_of_objects(values, name)


def _days(times: NDArray[np.datetime64]) -> Array:
    return np.asarray((times - np.datetime64(0, "s")) / _DAY)


def _cells_of_array(values: NDArray[Any], name: str) -> "_core._Cells":
    kind = values.dtype.kind
    if kind == "M":
        return _days(values), None
    if kind == "m":
        return np.asarray(values / _DAY)
    if kind == "f":
        return np.require(values, np.float32 if values.itemsize == 4 else np.float64, ["C", "A"])
    if kind in "iu" and np.can_cast(values.dtype, np.int64):
        return np.require(values, np.int64, ["C", "A"])
    return _cells_of_objects(values.tolist(), name)


def _cells_of_objects(values: list[Any], name: str) -> list[str | float | None]:
    if set(map(type, values)) <= {str, float, type(None)}:
        return values
    return [_cell(value, name) for value in values]


def _cell(value: Any, name: str) -> str | float | None:
    """As a CSV file would have it."""
    if hasattr(value, "to_timestamp"):  # a period
        value = value.to_timestamp()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return float(value / _DAY if isinstance(value, np.timedelta64) else value / _DAY.item())
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Real) and not isinstance(value, Integral):
        return float(value)
    if isinstance(value, str | Integral | Decimal):
        return str(value)
    if isinstance(value, complex):
        raise ValueError(f"the column {name!r} has complex numbers")  # noqa: TRY004
    if isinstance(value, dict | list | set | np.ndarray):
        raise TypeError(
            f"each cell of the argument must be a string, a number or a time, "
            f"but the column {name!r} has a {type(value).__name__}"
        )
    return str(value)
