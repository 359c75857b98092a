"""The automatic model on everyday tables, beside LightGBM, mgcv and ARIMA.

    tables.py PROGRAM [NAME...] [--folds K] [--lightgbm] [--verbose] [-- PROGRAM'S OPTIONS]

PROGRAM is a build of held_out.cpp. A NAME is a table, or one of the folders tables, classes, counts
and series; the default is all four. Fold k tests on the rows whose number is k modulo 5, and a table
of over 5,000 rows uses fold 0 alone. A series forecasts each of its last three blocks from all
before it. LightGBM's scores and seconds are the recorded ones, unless --lightgbm runs it too.
"""

import argparse
import csv
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, geometric_mean

DATA = Path(os.environ.get("EVIDENCE_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
EXPOSURES = {"datacar_claims": "exposure", "insurance_claims": "Holders"}
# The negative log probability under mgcv's negative binomial, and the RMSE of R's arima.
MGCV = {"quine": 3.847, "nmes1988": 2.759, "datacar_claims": 0.2618}
ARIMA = {"air_passengers": 27.38, "uk_driver_deaths": 270.7, "nottem": 2.168, "lake_huron": 2.030}
BLOCKS = {"lake_huron": [8] * 3, "chicago_deaths": [365]}


def splits(path: Path, rows: list, folds: int):
    """The training rows and the test rows of each fold or block."""
    if path.parent.name == "series":
        end = len(rows)
        for size in BLOCKS.get(path.stem, [12] * 3):
            yield rows[: end - size], rows[end - size : end]
            end -= size
    else:
        for k in range(folds if len(rows) <= 5000 else 1):
            yield [row for i, row in enumerate(rows) if i % 5 != k], rows[k::5]


def lightgbm(train: Path, test: Path, has_classes: bool) -> tuple[float, float]:
    """The score and the seconds of five models, each stopped early on another fifth of the rows."""
    import lightgbm as lgb
    import numpy as np
    import pandas as pd

    parts = [pd.read_csv(file, keep_default_na=False, na_values=[""]) for file in (train, test)]
    table = pd.concat(parts, ignore_index=True)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].astype("category")
    x, t, rows = table.iloc[:, :-1], table.iloc[:, -1], len(parts[0])
    t = pd.factorize(t, sort=True)[0] if has_classes else t.to_numpy()
    settings = {"objective": "regression", "learning_rate": 0.05, "feature_fraction": 0.7}
    settings |= {"num_leaves": 31 if rows >= 2000 else 15, "num_threads": 1, "verbose": -1}
    if has_classes:
        many = {"objective": "multiclass", "num_class": t.max() + 1}
        settings |= many if t.max() > 1 else {"objective": "binary"}
    start, models = time.process_time(), []
    for k in range(5):
        kept, held = (np.flatnonzero((np.arange(rows) % 5 == k) == side) for side in (False, True))
        sets = [lgb.Dataset(x.iloc[part], t[part]) for part in (kept, held)]
        stop = [lgb.early_stopping(50, verbose=False)]
        models.append(lgb.train(settings, sets[0], 5000, valid_sets=sets[1:], callbacks=stop))
    seconds = time.process_time() - start
    mean, truth = np.mean([model.predict(x[rows:]) for model in models], axis=0), t[rows:]
    if not has_classes:
        return float(np.sqrt(np.mean((mean - truth) ** 2))), seconds
    chances = mean if mean.ndim > 1 else np.column_stack([1 - mean, mean])
    return float(-np.log(chances[np.arange(len(truth)), truth]).mean()), seconds


def recorded(path: Path) -> tuple[float, float]:
    if not (path.parent / "peers.tsv").exists():
        return (MGCV | ARIMA).get(path.stem, math.nan), math.nan
    with open(path.parent / "peers.tsv") as file:
        row = next(r for r in csv.DictReader(file, delimiter="\t") if r["table"] == path.stem)
    return float(row["lightgbm"]), float(row["lightgbm_seconds"])


def measure(path: Path, arguments: argparse.Namespace, options: list[str]) -> tuple:
    """Prints a table's line, and returns its ratio to the peer, our seconds and the peer's."""
    with open(path, newline="") as file:
        header, *rows = ([cell.replace(",", ";") for cell in row] for row in csv.reader(file))
    folder, ours, theirs = path.parent.name, [], []
    if folder == "classes":
        options = [*options, "--family", "categorical"]
    if path.stem in EXPOSURES:
        options = [*options, "--exposure", EXPOSURES[path.stem]]
    with tempfile.TemporaryDirectory() as directory:
        files = Path(directory, "train.csv"), Path(directory, "test.csv")
        for parts in splits(path, rows, arguments.folds):
            for file, part in zip(files, parts):
                file.write_text("".join(",".join(row) + "\n" for row in [header, *part]))
            command = [arguments.program, *files, *options]
            figures, report = subprocess.check_output(command, text=True).split("\n", 1)
            ours.append([float(word) for word in figures.split()])
            if arguments.verbose:
                print(figures, report, sep="\n", file=sys.stderr)
            if arguments.lightgbm and folder in ("tables", "classes"):
                theirs.append(lightgbm(*files, folder == "classes"))
    seconds, _, loss, coverage = (fmean(column) for column in zip(*ours))
    rmse = math.sqrt(fmean(row[1] ** 2 for row in ours))
    score = rmse if folder in ("tables", "series") else loss
    peer, peer_seconds = (fmean(column) for column in zip(*theirs)) if theirs else recorded(path)
    if theirs and folder == "tables":
        peer = math.sqrt(fmean(row[0] ** 2 for row in theirs))
    print(
        f"| {path.stem} | {score:.5g} | {peer:.5g} | {score / peer:.3f} | {coverage:.1%} "
        f"| {loss:.4g} | {seconds:.2f} | {peer_seconds:.2f} |".replace("nan%", "").replace(
            "nan", ""
        ),
        flush=True,
    )
    return score / peer, seconds, peer_seconds


def main() -> None:
    words = sys.argv[1:] if "--" in sys.argv else [*sys.argv[1:], "--"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("names", nargs="*", default=["tables", "classes", "counts", "series"])
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--lightgbm", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args(words[: words.index("--")])
    print(
        "| table | score | the peer's | ratio | 95% covers | -log density | seconds | the peer's |"
    )
    print("|---" * 8 + "|")
    results: dict[str, list] = {}
    for name in arguments.names:
        paths = [*DATA.glob(f"{name}/*.csv"), *DATA.glob(f"*/{name}.csv")]
        if not paths:
            print(f"{name} is missing, so skipped.")
        for path in sorted(paths, key=lambda path: path.stat().st_size):
            result = measure(path, arguments, words[words.index("--") + 1 :])
            results.setdefault(path.parent.name, []).append(result)
    for folder, found in results.items():
        ratios = [ratio for ratio, _, _ in found if not math.isnan(ratio)] or [math.nan]
        ours, theirs = (sum(row[k] for row in found) for k in (1, 2))
        print(
            f"{folder}: geometric mean {geometric_mean(ratios):.3f}, worst {max(ratios):.3f}, "
            f"{ours:.1f} s against {theirs:.1f} s"
        )


if __name__ == "__main__":
    main()
