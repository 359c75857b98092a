"""From what a caller passes to what the extension reads in place.

scikit-learn's checks take longer than a small fit, so plain arrays go around them. The library
finds NaNs and infinities itself, in the course of its own pass.
"""

import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from . import _core

Array: TypeAlias = NDArray[np.float64]
#: A NumPy array, a SciPy sparse matrix, a data frame, or a list of rows.
Matrix: TypeAlias = Any
#: Counts and precisions, of which at most one is given.
Weights: TypeAlias = tuple[Array | None, Array | None]

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
# 8 MB of doubles: enough to repay starting threads, and little to copy.
_BLOCK_ENTRIES = 1 << 20


def is_pandas(values: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")  # A caller who has a frame has imported it.
    return pandas is not None and isinstance(values, getattr(pandas, kind))


def _readable(values: NDArray[Any]) -> NDArray[Any]:
    """The array, or a copy of one that is reversed, broadcast, or a field of packed records."""
    if values.flags.aligned and (values.flags.forc or min(values.strides) > 0):
        return values
    return values.copy()


def _refuse_masked(values: object, name: str) -> None:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: drop their rows, or fill them in")


def _refuse_text(X: Matrix) -> None:
    if not is_pandas(X, "DataFrame"):
        return
    for name, column in X.items():
        if column.dtype.kind == "O":
            try:
                column.astype(np.float64)
            except ValueError as error:
                raise ValueError(
                    f"the column {name!r} has text: encode it, or use AdditiveRegressor"
                ) from error


def checked_inputs(X: Matrix, least_rows: int = 1) -> Matrix:
    """An array of float64 or float32, or a sparse matrix in canonical CSR or CSC form."""
    dtypes = _dtypes(X)
    if is_pandas(X, "DataFrame") and all(dtype in _FLOATS for dtype in dtypes):
        X = X.to_numpy()
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS
    if not (is_plain and len(X) >= least_rows and X.size > 0):
        _refuse_masked(X, "X")
        if any(getattr(dtype, "kind", "") in ("M", "m") for dtype in dtypes):
            raise ValueError("X has dates or durations: make them numbers, such as days")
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


def _dtypes(X: Matrix) -> list[Any]:
    if hasattr(X, "columns"):
        return list(getattr(X, "dtypes", ()))
    return [getattr(X, "dtype", None)]


def checked_targets(y: ArrayLike | None, rows: int, several: bool) -> Array:
    """A finite vector or, if there may be several targets, a matrix with a column for each."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if is_pandas(y, "Series") and _dtypes(y) == [np.float64]:
        y = np.asarray(y)
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype == np.float64):
        _refuse_masked(y, "y")
        y = check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
        )
        if not several:
            y = column_or_1d(y, warn=True)
    t = _readable(np.asarray(y))
    if len(t) != rows:
        raise ValueError(f"y has {len(t)} rows, but X has {rows}")
    _core.require_finite("y", as_columns(t), 0)
    return t


def as_columns(t: Array) -> Array:
    return t.reshape(len(t), -1)


def checked_row_values(values: ArrayLike | None, rows: int, name: str) -> Array | None:
    """A finite number for each row, none of them negative. One number stands for all rows."""
    if values is None:
        return None
    _refuse_masked(values, name)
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


def checked_weights(
    counts: ArrayLike | None, precisions: ArrayLike | None, rows: int, may_drop_all: bool = False
) -> Weights:
    if counts is not None and precisions is not None:
        raise ValueError("give sample_weight or sample_precision, but not both")
    weights = (
        checked_row_values(counts, rows, "sample_weight"),
        checked_row_values(precisions, rows, "sample_precision"),
    )
    if not may_drop_all and any(given is not None and not given.any() for given in weights):
        raise ValueError("every row's weight is zero")
    return weights


def column_names(X: Matrix) -> list[str] | None:
    """Those of a data frame, if they are all text."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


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
            _core.require_finite("X", block, first)
        yield slice(first, first + step), block


def rows_of(values: Array | None, rows: slice) -> Array | None:
    return None if values is None else values[rows]
