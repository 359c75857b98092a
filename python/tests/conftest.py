import os
import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def linear(rng):
    """Columns far from the origin, of which the last three are irrelevant."""
    X = rng.normal(3, 2, (120, 6))
    return X, 1.5 + X @ [2, -1, 0.5, 0, 0, 0] + rng.normal(0, 0.5, 120)


@pytest.fixture
def table(rng):
    """A curve, an offset for each site, a yearly cycle, and a flag."""
    n = 400
    frame = pd.DataFrame(
        {
            "age": rng.uniform(0, 6, n),
            "site": rng.choice(["north", "south", "east", "Zürich"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1400, n), "D"),
            "treated": rng.random(n) < 0.5,
        }
    )
    offsets = frame["site"].map({"north": 1.0, "south": -1.0, "east": 0.5, "Zürich": -0.5})
    cycle = np.sin(2 * np.pi * frame["day"].dt.dayofyear / 365.25)
    truth = np.sin(frame["age"]) + offsets + cycle + 0.7 * frame["treated"]
    return frame, (truth + rng.normal(0, 0.2, n)).rename("y")


@pytest.fixture
def command():
    """Runs the command that EVIDENCE_COMMAND names, and returns its output, and a fit's notes."""
    if "EVIDENCE_COMMAND" not in os.environ:
        pytest.skip("EVIDENCE_COMMAND does not name the command")

    def run(*arguments):
        words = [os.environ["EVIDENCE_COMMAND"], *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout + (done.stderr if arguments[0] == "fit" else "")

    return run
