"""run.py PROGRAM: times fits from Python, beside fit.cpp's program and scikit-learn.

The columns are independent normals. Each time is the least of several, with every check included.
"""

import subprocess
import sys
import tempfile
import timeit
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import BayesianRidge

from evidence_regression import EvidenceRegressor


def problem(rows: int, columns: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X @ rng.standard_normal(columns) + rng.standard_normal(rows)


def seconds(estimator: Any, X: Any, y: Any, calls: int = 1, repeat: int = 5) -> float:
    times = timeit.repeat(lambda: estimator().fit(X, y).coef_, number=calls, repeat=repeat)
    return min(times) / calls


def row(name: str, ours: float, theirs: float, cpp: float | None = None) -> None:
    times = ["" if time is None else f"{1000 * time:.4g}" for time in (ours, cpp, theirs)]
    print(f"| {name} | {' | '.join(times)} |")


def main(program: str) -> None:
    print("| ms to fit | EvidenceRegressor | C++ | BayesianRidge |\n|---|---|---|---|")
    X, y = problem(100, 10)
    for name, x in [("array", X), ("frame", pd.DataFrame(X).add_prefix("x"))]:
        times = [seconds(kind, x, y, calls=100) for kind in (EvidenceRegressor, BayesianRidge)]
        row(f"100 x 10, {name}", *times)

    X, y = problem(200_000, 128)
    for order in "CF":
        x = X.copy(order)
        with tempfile.NamedTemporaryFile() as file:
            np.concatenate([x.ravel("K"), y]).tofile(file.name)
            command = [program, file.name, *map(str, x.shape), order]
            # The two take turns, so that they meet the same load.
            turns = [
                (seconds(EvidenceRegressor, x, y), float(subprocess.check_output(command)))
                for _ in range(4)
            ]
        ours, cpp = np.min(turns, axis=0)
        row(f"200,000 x 128, order {order}", ours, seconds(BayesianRidge, x, y, repeat=1), cpp)
    x = X.astype(np.float32)
    theirs = seconds(BayesianRidge, x, y, repeat=1)
    row("200,000 x 128, float32", seconds(EvidenceRegressor, x, y), theirs)


if __name__ == "__main__":
    main(sys.argv[1])
