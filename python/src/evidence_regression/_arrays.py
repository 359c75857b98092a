"""From what a caller passes to what the extension reads in place.

scikit-learn's checks take longer than a small fit, so plain arrays go around them. The library
finds NaNs and infinities itself, in the course of its own pass.
"""

import datetime
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import validate_data

Array: TypeAlias = NDArray[np.float64]
#: A NumPy array, a SciPy sparse matrix, a data frame, or a list of rows.
Matrix: TypeAlias = Any

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.timedelta)
# 8 MB of doubles: enough to repay starting threads, and little to copy.
_BLOCK_ENTRIES = 1 << 20


class Weights(NamedTuple):
    """What may be given for each row. The extension takes it once it is checked."""

    sample_weight: Any = None
    sample_precision: Any = None
    exposure: Any = None
    trials: Any = None

    def checked(self, rows: int) -> "Weights":
        for first, second in (self._fields[:2], self._fields[2:]):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"give {first} or {second}, but not both")
        return Weights(*map(_checked_row_values, self, [rows] * len(self), self._fields))

    def for_fit(self, rows: int) -> "Weights":
        checked = self.checked(rows)
        if any(given is not None and not given.any() for given in checked[:2]):
            raise ValueError("every row's weight is zero")
        return checked

    def of_rows(self, rows: slice) -> "Weights":
        return Weights(*(None if given is None else given[rows] for given in self))


def is_frame(X: object) -> bool:
    return type(X) is not np.ndarray and nw.dependencies.is_into_dataframe(X)


def require_finite(name: str, values: NDArray[Any], first_row: int = 0) -> None:
    if np.isfinite(values).all():
        return
    row, column = np.argwhere(~np.isfinite(values))[0]
    raise ValueError(
        f"{name} must be finite, but has {'NaN' if np.isnan(values[row, column]) else 'an infinity'}"
        f" at row {first_row + row}, column {column} (counted from 0)"
    )


def _readable(values: NDArray[Any]) -> NDArray[Any]:
    """The array, or a copy of one that is reversed, broadcast, or a field of packed records."""
    if values.flags.aligned and (values.flags.forc or min(values.strides) > 0):
        return values
    return values.copy()


def refuse_masked(values: object, name: str) -> None:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: drop their rows, or fill them in")


def _refuse_times(values: Any, name: str) -> None:
    """NumPy would make them counts of ticks, and NaT the lowest integer."""
    if is_frame(values):
        has_times = any(dtype.is_temporal() for dtype in nw.from_native(values).schema.dtypes())
    elif sparse.issparse(values):
        has_times = False
    else:
        array = np.asarray(values)
        kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
        has_times = any(issubclass(kind, _TIMES) for kind in kinds)
    if has_times:
        raise ValueError(f"{name} has dates or durations: make them numbers, such as days")


def _refuse_text(X: Matrix) -> None:
    for column in nw.from_native(X, eager_only=True).iter_columns() if is_frame(X) else ():
        if column.dtype.is_numeric():
            continue
        try:
            column.to_numpy().astype(np.float64)
        except ValueError as error:
            raise ValueError(
                f"the column {column.name!r} has text: encode it, or use an additive model"
            ) from error


def checked_inputs(X: Matrix, least_rows: int = 1) -> Matrix:
    """An array of float64 or float32, or a sparse matrix in canonical CSR or CSC form."""
    if nw.dependencies.is_pandas_dataframe(X) and all(dtype in _FLOATS for dtype in X.dtypes):
        X = X.to_numpy()
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS
    if not (is_plain and len(X) >= least_rows and X.size > 0):
        refuse_masked(X, "X")
        _refuse_times(X, "X")
        _refuse_text(X)
        X = check_array(
            X,
            accept_sparse=("csr", "csc"),
            dtype=_FLOATS,
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            input_name="X",
        )
    if isinstance(X, np.ndarray):
        return _readable(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def checked_targets(y: ArrayLike | None, rows: int, several: bool) -> Array:
    """A finite vector or, if there may be several targets, a matrix with a column for each."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if nw.dependencies.is_pandas_series(y) and y.dtype == np.float64:
        y = np.asarray(y)
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype == np.float64):
        refuse_masked(y, "y")
        _refuse_times(y, "y")
        y = check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
        )
        if not several:
            y = column_or_1d(y, warn=True)
    t = _readable(np.asarray(y))
    if len(t) != rows:
        raise ValueError(f"y has {len(t)} rows, but X has {rows}")
    require_finite("y", as_columns(t))
    return t


def as_columns(t: Array) -> Array:
    return t.reshape(len(t), -1)


def _checked_row_values(values: ArrayLike | None, rows: int, name: str) -> Array | None:
    """A finite number for each row, none of them negative. One number stands for all rows."""
    if values is None:
        return None
    refuse_masked(values, name)
    _refuse_times(values, name)
    given = np.asarray(values, dtype=np.float64)
    if given.shape not in ((), (rows,)):
        raise ValueError(f"{name} has the shape {given.shape}, but X has {rows} rows")
    each = np.require(np.broadcast_to(given, rows), requirements=["C", "A"])
    wrong = np.flatnonzero(~np.isfinite(each) | (each < 0))
    if wrong.size > 0:
        raise ValueError(
            f"{name} must be finite and at least 0, "
            f"but row {wrong[0]} (counted from 0) has {each[wrong[0]]}"
        )
    return each


def feature_names(X: Matrix) -> list[str] | None:
    """By scikit-learn's rule, which `validate_data` applies again to new rows."""
    if not hasattr(X, "columns"):
        return None
    probe = BaseEstimator()
    validate_data(probe, X, skip_check_array=True)
    return list(probe.feature_names_in_) if hasattr(probe, "feature_names_in_") else None


def target_names(y: object) -> list[str] | None:
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    return names if all(isinstance(name, str) and name for name in names) else None


def for_core(X: Matrix) -> Any:
    """A checked matrix as the extension takes it."""
    if isinstance(X, np.ndarray):
        return X
    index = np.result_type(X.indptr, X.indices)
    arrays = ((X.indptr, index), (X.indices, index), (X.data, np.float64))
    return (X.format == "csr", *X.shape, *(np.require(a, dtype, ["C", "A"]) for a, dtype in arrays))


def as_doubles(X: Matrix, dense: bool = False) -> Any:
    """The same in double precision, and dense if asked."""
    if sparse.issparse(X) and not dense:
        return for_core(X)
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def blocks(X: Matrix, dense: bool = False) -> Iterator[tuple[slice, Any]]:
    """`as_doubles`, with the rows of each block. What needs no copy comes as one block."""
    rows, columns = X.shape
    if (X.dtype == np.float64) if isinstance(X, np.ndarray) else not dense:
        yield slice(0, rows), for_core(X)
        return
    if sparse.issparse(X):
        X = X.tocsr()
    step = max(_BLOCK_ENTRIES // columns, 256)
    for first in range(0, rows, step):
        block = as_doubles(X[first : first + step], dense)
        if first > 0:  # The library would count the rows from the block's first.
            require_finite("X", block, first)
        yield slice(first, first + step), block


def for_checks(X: Matrix) -> Any:
    """The library checks the residuals of dense rows, so a small sparse matrix becomes dense."""
    is_small = sparse.issparse(X) and X.shape[0] * X.shape[1] <= _BLOCK_ENTRIES
    return as_doubles(X, dense=True) if is_small else for_core(X)
