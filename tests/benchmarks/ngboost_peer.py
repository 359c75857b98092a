"""ngboost_peer.py FILE ROWS COLUMNS: the seconds that NGBoost takes to fit, with its defaults.

FILE holds raw doubles: X by rows, and then t.
"""

import sys
import time

import numpy as np
from ngboost import NGBRegressor


def main() -> None:
    rows, columns = int(sys.argv[2]), int(sys.argv[3])
    numbers = np.fromfile(sys.argv[1])
    x, t = numbers[: rows * columns].reshape(rows, columns), numbers[rows * columns :]
    start = time.perf_counter()
    NGBRegressor(verbose=False).fit(x, t)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
