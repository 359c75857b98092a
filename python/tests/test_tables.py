"""The same tables as a file for the command, and as frames of pandas and polars."""

import datetime
import json
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import evidence_regression as er

ROWS = 120
each_library = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


def said(call):
    """The result, and the texts of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(warning.message) for warning in caught]


def tables():
    """For each: the cells of a column, its effect, the terms, its kind, and a word of a message."""
    rng = np.random.default_rng(5)
    group, u = np.arange(ROWS) % 6, rng.normal(size=ROWS).round(2)
    offsets = np.array([0, 2, -1, 3, -2, 1])[group]
    hours = np.arange("2023-03-24T00", "2023-03-29T01", dtype="datetime64[h]")
    local = [f"{hours[i + (i >= 50)]}:00:00+0{1 + (i >= 50)}:00" for i in range(ROWS)]
    cycle = np.sin([2 * np.pi * int(text[11:13]) / 24 for text in local])
    holed = ["?" if i == 7 else str(value) for i, value in enumerate(u)]
    return {
        "account": (123456789012345670 + group, offsets, "factor(account)", "category", None),
        "code": (np.array(["1.1", "1.10", "a"])[group % 3], group % 3, "auto", "category", "words"),
        "site": (10 * group, offsets, "auto", "category", "labels"),
        "month": (
            [f"20{10 + i // 12}-{i % 12 + 1:02}" for i in range(ROWS)],
            u,
            "auto",
            "date",
            None,
        ),
        "amount": ([f"{value}%" for value in u], u, "auto", "number", "units"),
        "dose": (holed, u, "linear(dose)", "number", "Missing"),
        "name": ([f"person {i}" for i in range(ROWS)], 0, "auto", "identifier", "left out"),
        "time": (local, cycle, "periodic(time, period=day)", "date", None),
    }


@pytest.mark.parametrize("name", tables())
def test_the_command_pandas_and_polars_agree(name, command, rng, tmp_path):
    cells, effect, terms, kind, word = tables()[name]
    z = rng.normal(size=ROWS).round(3)
    y = (effect + z + rng.normal(0, 0.3, ROWS)).round(3)
    terms = terms if terms == "auto" else terms + " + linear(z)"
    pd.DataFrame({name: cells, "z": z, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    options = ["--auto"] if terms == "auto" else ["--terms", terms]
    output = command("fit", tmp_path / "t.csv", "--target", "y", *options, "--save", tmp_path / "m")
    output = " ".join(output.split())
    theirs = er.load(tmp_path / "m")
    for library in (pd, pl):
        X = library.DataFrame({name: cells, "z": z})
        ours, messages = said(lambda X=X: er.AdditiveRegressor(terms).fit(X, y))
        ours.save(tmp_path / "ours")
        assert json.loads((tmp_path / "ours").read_text())["inputs"][0]["kind"] == kind
        assert ours.formula_ == theirs.formula_
        assert_allclose(ours.log_evidence_, theirs.log_evidence_, rtol=1e-7)
        assert_allclose(ours.predict(X), theirs.predict(X[theirs.feature_names_in_]), atol=1e-5)
        assert word is None or any(word in message for message in messages)
        for message in messages + ours.notes_:
            assert re.split(r"\. | rows? \d", message)[0].rstrip(".").lower() in output.lower()


@each_library
def test_long_numbers_stay_apart(library, rng):
    group = np.arange(ROWS) % 30
    y = rng.normal(size=30)[group] + rng.normal(0, 0.1, ROWS)
    for ids in (2**60 + group, np.uint64(2**63) + group.astype(np.uint64)):
        model = er.AdditiveRegressor("factor(id)").fit(library.DataFrame({"id": ids}), y)
        assert sorted(effect.level for effect in model.levels(0)) == [*map(str, ids[:30])]
    assert len(er.AdditiveRegressor("factor(x0)").fit(2**60 + group[:, None], y).levels(0)) == 30


@each_library
def test_a_level_in_another_spelling(library, rng):
    group = np.arange(ROWS) % 3
    y = group + rng.normal(0, 0.1, ROWS)
    doses, towns = np.array([0.1, 1.0, 3.0]), np.array(["Z\u00fcrich", "Bern", "Chur"])
    for fitted, met in [
        (doses, doses.astype(np.float32)),
        (doses.astype(np.float32), doses),
        (doses, ["0.10", "1", "3.0"]),
        (towns, ["Zu\u0308rich", "Bern", "Chur"]),
    ]:
        model = er.AdditiveRegressor("factor(a)").fit(library.DataFrame({"a": fitted[group]}), y)
        assert_allclose(model.predict(library.DataFrame({"a": met})), [0, 1, 2], atol=0.06)
    with pytest.warns(er.EvidenceWarning, match='new level.*"a" is "Genf"'):
        model.predict(library.DataFrame({"a": ["Bern", "Genf"]}))


def test_a_polars_frame_has_dates_and_categories(table):
    X, y = table
    terms = "smooth(age) + factor(site) + periodic(day, period=year) + fixed(treated)"
    expected = er.AdditiveRegressor(terms).fit(X, y).predict(X)
    frame = pl.DataFrame({name: X[name].tolist() for name in X})
    model = er.AdditiveRegressor(terms).fit(frame, pl.Series("y", y.to_numpy()))
    for name, kind in [
        ("day", pl.Datetime("ns")),
        ("day", pl.Datetime("ms")),
        ("day", pl.Date),
        ("site", pl.Categorical),
        ("site", pl.Enum(["south", "unused", "north", "east", "Zürich"])),
        ("treated", pl.Int8),
    ]:
        assert_allclose(model.predict(frame.cast({name: kind})), expected, atol=1e-8)


@each_library
def test_a_day_follows_the_local_clock(library, rng):
    times = pd.date_range("2023-03-15", periods=600, freq="h", tz="Europe/Berlin")
    cycle = np.sin(2 * np.pi * times.hour.to_numpy() / 24)
    zoned, naive = (
        library.DataFrame({"t": t.to_pydatetime().tolist()})
        for t in (times, times.tz_localize(None))
    )
    y = cycle + rng.normal(0, 0.02, 600)
    model = er.AdditiveRegressor("periodic(t, period=day)").fit(zoned, y)
    assert_allclose(model.predict(zoned), cycle, atol=0.01)
    with pytest.raises(ValueError, match="without a zone"):
        model.predict(naive)
    with pytest.raises(ValueError, match="with a zone"):
        model.fit(naive, y).predict(zoned)


@each_library
def test_missing_cells_are_data(library, rng):
    u, group = rng.normal(size=ROWS), np.arange(ROWS) % 3
    is_gap = np.arange(ROWS) % 5 == 0
    truth = np.where(is_gap, 3, u) + np.array([0, 1, -2])[group]
    first = datetime.date(2020, 1, 1)
    X = library.DataFrame(
        {
            "u": [None if gap else value for gap, value in zip(is_gap, u.tolist(), strict=True)],
            "kind": [["a", "b", None][k] for k in group],
            "day": [None if i == 3 else first + datetime.timedelta(i % 11) for i in range(ROWS)],
        }
    )
    y = truth + rng.normal(0, 0.05, ROWS)
    with pytest.warns(er.EvidenceWarning, match="Missing"):
        model = er.AdditiveRegressor("linear(u) + factor(kind) + linear(day)").fit(X, y)
    assert_allclose(model.predict(X), truth, atol=0.08)
    with pytest.raises(ValueError, match=r"\bu\b"):
        er.AdditiveRegressor("fixed(u)").fit(X, y)


@pytest.mark.parametrize("kind", [er.EvidenceRegressor, er.ARDRegressor, er.AdditiveRegressor])
def test_times_are_no_target(kind, linear):
    days = np.arange(120).astype("timedelta64[D]")
    days[3] = np.timedelta64("NaT", "D")
    dates = np.datetime64("2020-01-01", "s") + days
    for y in (
        days,
        dates,
        pd.Series(dates),
        pd.Series(dates).dt.tz_localize("UTC"),
        [*days],
        [pd.NaT, *linear[1][1:]],
    ):
        with pytest.raises(ValueError, match="y has dates or durations"):
            kind().fit(linear[0], y)


@pytest.mark.parametrize(
    "model", [er.EvidenceRegressor(), er.AdditiveRegressor("linear(1, 2)")], ids=repr
)
def test_column_names_follow_scikit_learn(model, linear):
    X, y = linear[0][:, :2], linear[1]
    with pytest.raises(TypeError, match="string names"):
        model.fit(pd.DataFrame(X, columns=["a", 1]), y)
    with pytest.raises(ValueError, match="unique|duplicate"):
        model.fit(pd.DataFrame(X, columns=["a", "a"]), y)
    unnamed = pd.DataFrame(X, columns=pd.Index([np.str_("a"), np.str_("b")], dtype=object))
    assert not hasattr(model.fit(unnamed, y), "feature_names_in_")
    assert_allclose(model.predict(unnamed), model.predict(X))
    named = pl.DataFrame(X, ["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        model.fit(named, y).predict(named["b", "a"])


def test_the_commands_warnings(linear):
    X, y = linear
    frame = pd.DataFrame(X[:, :3], columns=[*"abc"])
    wild = np.where(np.arange(120) == 17, 40, y)
    for model in (
        er.EvidenceRegressor(),
        er.ARDRegressor(),
        er.AdditiveRegressor("linear(a, b, c)"),
    ):
        for rows in (frame.astype(np.float32), frame):
            with pytest.warns(er.EvidenceWarning, match=r"row 17 \(counted from 0\)"):
                model.fit(rows, wild)
        assert "row 17" in model.summary()
    with pytest.warns(er.EvidenceWarning, match='outside the fitted range.*"b" is "99"'):
        model.predict(frame.assign(b=99))
    model = er.EvidenceRegressor(standardize=True).fit(frame.assign(d=1.0), y)
    with pytest.warns(er.EvidenceWarning, match='differs in "d"'):
        model.predict(frame.assign(d=2.0))
