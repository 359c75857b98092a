"""Times scikit-learn for the benchmarks, and prints one line.

sklearn_peer.py                    the versions
sklearn_peer.py FILE ROWS COLUMNS  seconds for BayesianRidge on raw doubles, the best of two
sklearn_peer.py FILE               seconds for read_csv and BayesianRidge on the last column
sklearn_peer.py logistic FILE ROWS COLUMNS
                                   seconds for LogisticRegressionCV, and its loss on the last fifth
"""

import sys
import time

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import sklearn  # type: ignore[import-untyped]
from sklearn.linear_model import BayesianRidge, LogisticRegressionCV  # type: ignore[import-untyped]


def time_fit(path: str, rows: int, columns: int) -> float:
    numbers = np.fromfile(path)
    x, t = numbers[:-rows].reshape(rows, columns), numbers[-rows:]
    times = []
    for _ in range(2):
        start = time.perf_counter()
        BayesianRidge().fit(x, t)
        times.append(time.perf_counter() - start)
    return min(times)


def time_logistic(path: str, rows: int, columns: int) -> tuple[float, float]:
    numbers = np.fromfile(path)
    x, t = numbers[:-rows].reshape(rows, columns), numbers[-rows:]
    fitted = rows // 5 * 4
    start = time.perf_counter()
    model = LogisticRegressionCV(scoring="neg_log_loss").fit(x[:fitted], t[:fitted])
    seconds = time.perf_counter() - start
    return seconds, model.score(x[fitted:], t[fitted:]) * -1


def time_file(path: str) -> float:
    start = time.perf_counter()
    table = pd.read_csv(path).to_numpy()
    BayesianRidge().fit(table[:, :-1], table[:, -1])
    return time.perf_counter() - start


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(f"scikit-learn {sklearn.__version__}, pandas {pd.__version__}")
    elif len(sys.argv) == 2:
        print(time_file(sys.argv[1]))
    elif sys.argv[1] == "logistic":
        print(*time_logistic(sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
    else:
        print(time_fit(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
