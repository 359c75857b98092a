"""Layouts and types of arrays, bad input, warnings, threads and signals."""

import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import evidence_regression as er

MODELS = [
    er.EvidenceRegressor(),
    er.ARDRegressor(),
    er.RVMRegressor(width=9),
    er.AdditiveRegressor("smooth(x0) + linear(x1, x2)", noise="even"),
]


def wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_duplicates(X):
    half = sparse.csr_array(X / 2)
    return sparse.csr_array((half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), X.shape)


def in_records(X):
    records = np.zeros(len(X), [("flag", "u1"), ("x", "f8", X.shape[1])])
    records["x"] = X
    return records["x"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "records": in_records,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "fortran float32": lambda X: X.astype(np.float32, order="F"),
    "integers": lambda X: X.astype(np.int16),
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "csr": sparse.csr_matrix,
    "csc float32": lambda X: sparse.csc_array(X, dtype=np.float32),
    "coo": sparse.coo_array,
    "wide indices": wide_indices,
    "duplicates": with_duplicates,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_layout_gives_the_same_model(model, layout, linear):
    X, y = linear[0].round(), linear[1]
    plain, other = clone(model).fit(X, y), clone(model).fit(layout(X), y)
    assert_allclose(other.predict(layout(X)), plain.predict(X), atol=1e-5)
    assert_allclose(other.predict(layout(X), True), plain.predict(X, True), atol=1e-5)


@pytest.fixture
def tall(rng):
    """Enough rows for several blocks."""
    X = rng.standard_normal((80_000, 32), np.float32)
    return X, X[:, :3].sum(axis=1, dtype=float) + rng.normal(size=len(X))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_fit_copies_no_array(tall, order, dtype):
    X = tall[0].astype(dtype, order=order)
    X.flags.writeable = False
    tracemalloc.start()
    er.EvidenceRegressor().fit(X, tall[1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_blocks_of_float32_join_up(model, tall, rng):
    X, y = tall
    w = rng.uniform(0.5, 2, len(y))
    narrow = clone(model).fit(X, y, sample_precision=w)
    wide = clone(model).fit(X.astype(float), y, sample_precision=w)
    expected = wide.log_density(X.astype(float), y, sample_precision=w)
    assert_allclose(narrow.log_density(X, y, sample_precision=w), expected, rtol=1e-5)
    X[70_000, 1] = np.inf
    for call in (lambda: narrow.fit(X, y), lambda: narrow.predict(X)):
        with pytest.raises(ValueError, match="70000"):
            call()


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_bad_input_leaves_the_estimator_as_it_was(model, linear):
    X, y = linear
    model = clone(model)
    with pytest.raises(NotFittedError):
        model.summary()
    expected = model.fit(X, y).predict(X)
    holed = X[:, :4].copy()
    holed[5, 2] = np.inf
    for message, arguments, weights in [
        ("row 5", (holed, y), {}),
        ("y must be finite.* row 3", (X, np.where(np.arange(120) == 3, np.nan, y)), {}),
        ("y has 119 rows, but X has 120", (X, y[1:]), {}),
        ("masked", (np.ma.masked_greater(X, 5), y), {}),
        ("sample_weight must be finite and at least 0", (X, y, -np.ones(120)), {}),
        ("not both", (X, y, np.ones(120)), {"sample_precision": np.ones(120)}),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments, **weights)
    assert_allclose(model.predict(X), expected)
    with pytest.raises(ValueError, match="level"):
        model.predict_interval(X, 95)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (er.EvidenceRegressor(solver="svd"), "solver must be one of"),
        (er.EvidenceRegressor(fit_intercept="no"), "fit_intercept must be True or False"),
        (er.EvidenceRegressor(noise_precision=0), "noise_precision must be None, or positive"),
        (er.EvidenceRegressor(threads=-1), "threads must be an integer from 0"),
        (er.EvidenceRegressor(memory_limit=100), "memory_limit"),
        (er.ARDRegressor(threshold=-1), "threshold must be finite and at least 0"),
        (er.RVMRegressor(width=-1), "width"),
        (er.RVMRegressor(kernel="linear_spline", width=1), "has no width"),
        (er.AdditiveRegressor("smooth(height)"), "height"),
        (er.AdditiveRegressor(["smooth(x0)"]), "terms must be"),
    ],
)
def test_bad_parameters(model, message, linear):
    with pytest.raises(ValueError, match=message):
        model.fit(*linear)


def test_a_linear_model_takes_no_dates(linear):
    with pytest.raises(ValueError, match="X has dates"):
        er.EvidenceRegressor().fit(linear[0].astype(int).astype("datetime64[D]"), linear[1])


def test_a_damaged_sparse_matrix_is_refused(linear):
    X = sparse.csr_array(linear[0])
    X.indices[-1] = 6
    with pytest.raises(ValueError, match="ascending indices from 0 to 5"):
        er.EvidenceRegressor().fit(X, linear[1])


def test_warnings_name_the_callers_line(linear):
    X, y = linear
    with pytest.warns(er.EvidenceWarning, match="Target 1: No noise.*noise_precision") as caught:
        model = er.EvidenceRegressor().fit(X, np.c_[y, X[:, 0]])
    assert [warning.filename for warning in caught] == [__file__]
    assert model.termination_.tolist() == ["converged", "no_noise"]
    stream = er.EvidenceRegressor().partial_fit(X, X[:, 0])
    with pytest.warns(er.EvidenceWarning, match="No noise") as caught:
        stream.predict(X)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "model", [er.RVMRegressor(width=np.linspace(0.2, 0.3, 200)), er.AdditiveRegressor()], ids=type
)
def test_another_thread_can_interrupt_a_search(model, rng):
    """The timer's thread runs during the search only if that has released the lock."""
    X = rng.uniform(size=(2000, 8))
    y = np.sin(6 * X * np.roll(X, 1, axis=1)).sum(axis=1) + rng.normal(0, 0.1, 2000)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            model.fit(X, y)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert any(entry.name == "interruptible" for entry in caught.traceback)
    assert not hasattr(model, "n_features_in_")
    for thread in threading.enumerate():
        if thread.name == "evidence fit":
            thread.join()


def test_python_may_exit_while_a_thread_fits():
    program = """
import sys, threading, time, numpy as np, evidence_regression as er
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)  # so that a fit ends while Python is exiting
def fit():
    while True:
        er.EvidenceRegressor().fit(X[:, 1:], X[:, 0] + X[:, 1])
        fitted.set()
sys.slow, X, fitted = Slow(), np.random.default_rng(0).normal(size=(3000, 60)), threading.Event()
threading.Thread(target=fit, daemon=True).start()
fitted.wait()
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
