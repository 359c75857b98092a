"""Pickles, and the files that Python, C++ and the command share."""

import io
import json
import pickle
import pickletools
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import evidence_regression as er

SAVED_BY_CPP = Path(__file__).parents[2] / "tests" / "io" / "fixtures"
FIXTURES = Path(__file__).parent / "fixtures"
FIRST_RELEASE = json.loads((FIXTURES / "v1-expected.json").read_text())
TERMS = "smooth(age) + factor(site) + periodic(day, period=year) + factor(treated)"
MODELS = [
    er.EvidenceRegressor(standardize=True),
    er.ARDRegressor(threshold=1),
    er.RVMRegressor(width=[1, 2]),
    er.AdditiveRegressor(TERMS, noise="robust"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def fitted(model, table):
    X, y = table
    X = X if isinstance(model, er.AdditiveRegressor) else X[["treated", "age"]]
    return clone(model).fit(X, y), X


@each_model
def test_a_file_and_a_pickle_predict_the_same_bits(model, table, tmp_path):
    model, X = fitted(model, table)
    model.save(tmp_path / "model.json")
    for copy in (er.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert copy.summary() == model.summary()
        assert_array_equal(copy.feature_names_in_, list(X))
        assert_array_equal(copy.predict(X, True), model.predict(X, True))


@each_model
def test_a_pickle_holds_the_format_and_no_private_name(model, table):
    model, _ = fitted(model, table)
    texts = [part for _, part, _ in pickletools.genops(pickle.dumps(model)) if type(part) is str]
    assert [text for text in texts if "evidence_regression" in text] == ["evidence_regression"]
    (document,) = (json.loads(text) for text in texts if text.startswith("{"))
    assert (document["format"], document["version"]) == ("evidence", 2)


@pytest.mark.filterwarnings("ignore::evidence_regression.EvidenceWarning")
@pytest.mark.parametrize("name", FIRST_RELEASE["models"])
def test_pickles_of_the_first_release_predict_as_they_did(name):
    expected = FIRST_RELEASE["models"][name]
    rows = pd.DataFrame(FIRST_RELEASE["rows"]).astype({"day": "datetime64[s]", "ward": "category"})
    if name == "zoned":
        rows["day"] = rows["day"].dt.tz_localize("Asia/Tokyo")
    opened = pickle.loads((FIXTURES / f"v1-{name}.pickle").read_bytes())
    for model in (opened, pickle.loads(pickle.dumps(opened))):
        assert type(model).__name__ == expected["class"]
        assert model.get_params().items() >= expected["parameters"].items()
        has_names = hasattr(model, "feature_names_in_")
        X = rows[model.feature_names_in_] if has_names else rows[["age", "dose"]].to_numpy()
        assert_allclose(model.predict(X, True), [expected["mean"], expected["std"]], rtol=1e-9)
        assert_allclose(model.log_evidence_, expected["log_evidence"], rtol=1e-12)


def test_a_stream_of_the_first_release_goes_on():
    model = pickle.loads((FIXTURES / "v1-stream.pickle").read_bytes())
    X, y = np.arange(6.0)[:, None], [0.1, 0.9, 2.1, 2.9, 4.2, 4.9]  # It has the first four.
    expected = er.EvidenceRegressor().fit(X, y).predict(X, True)
    assert_allclose(model.partial_fit(X[4:], y[4:]).predict(X, True), expected)


@pytest.mark.parametrize("name", ["model", "model-weighted", "model-no-noise", "groups", "rvm"])
def test_files_from_cpp_load(name, tmp_path):
    path = SAVED_BY_CPP / f"v1-{name}.json"
    model = er.load(path)
    assert isinstance(model, er.RVMRegressor) == (name == "rvm")
    assert_allclose(model.basis_coef_, json.loads(path.read_text())["weights"])
    X = np.full((1, model.n_features_in_), 0.3)
    model.save(tmp_path / "again.json")
    assert_array_equal(er.load(tmp_path / "again.json").predict(X, True), model.predict(X, True))
    if name == "model":
        with pytest.raises(ValueError, match="another program"):
            model.partial_fit(X, [1.0])


def test_one_of_several_targets(linear, tmp_path):
    X, y = linear
    model = er.EvidenceRegressor().fit(X[:60], np.c_[y, -y][:60])
    with pytest.raises(ValueError, match="give target, from 0 to 1"):
        model.save(tmp_path / "model.json")
    model.save(tmp_path / "model.json", target=1)
    resumed = er.load(tmp_path / "model.json").partial_fit(X[60:], -y[60:])
    assert_allclose(resumed.coef_, er.EvidenceRegressor().fit(X, -y).coef_)


def test_the_package_has_the_librarys_version():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert project["version"] == er.__version__


def test_bad_files(linear, tmp_path):
    model, path = er.EvidenceRegressor().fit(*linear), tmp_path / "model.json"
    with pytest.raises(FileNotFoundError, match="model.json"):
        er.load(path)
    with pytest.raises(FileNotFoundError, match="cannot save"):
        model.save(tmp_path / "missing" / "model.json")
    with pytest.raises(ValueError, match="statistics, not a fitted model"):
        er.load(SAVED_BY_CPP / "v1-statistics.json")
    model.save(path)
    text = path.read_text()
    for message, damaged in [
        ("cut short", text[:200]),
        ("use a newer one", text.replace('"version":2', '"version":99')),
        ('must be "double"', text.replace('"double"', '"float"')),
        ("metadata is damaged", text.replace('"metadata":{', '"metadata":{"command":{},')),
    ]:
        path.write_text(damaged)
        with pytest.raises(ValueError, match=f"model.json.*{message}"):
            er.load(path)


def assert_the_command_agrees(command, model, X, folder):
    output = command("predict", folder / "model.json", folder / "new.csv")
    theirs = pd.read_csv(io.StringIO(output))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*new level")
        assert_allclose(theirs["mean"], model.predict(X), atol=1e-4)
        assert_allclose(theirs[["lower", "upper"]].T, model.predict_interval(X), atol=1e-4)


def write_new_rows(table, folder):
    """In another order of columns, and with a level that was not fitted."""
    new = table[0][:20].replace({"site": {"east": "west"}})
    new[new.columns[::-1]].to_csv(folder / "new.csv", index=False)
    return new


@each_model
def test_the_command_reads_our_files(model, table, command, tmp_path):
    model, X = fitted(model, table)
    model.save(tmp_path / "model.json")
    assert_the_command_agrees(command, model, write_new_rows(table, tmp_path)[list(X)], tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        ["--inputs", "age,treated"],
        ["--inputs", "age", "--basis", "polynomial:4"],
        ["--inputs", "age,treated", "--prior", "ard"],
        ["--terms", TERMS, "--noise", "robust"],
    ],
    ids=" ".join,
)
def test_we_read_the_commands_files(options, table, command, tmp_path):
    table[0].assign(y=table[1]).to_csv(tmp_path / "t.csv", index=False)
    command("fit", tmp_path / "t.csv", "--target", "y", *options, "--save", tmp_path / "model.json")
    model = er.load(tmp_path / "model.json")
    new = write_new_rows(table, tmp_path)[model.feature_names_in_]
    assert_the_command_agrees(command, model, new, tmp_path)


@pytest.mark.parametrize("classes", [2, 3])
def test_classifiers_go_to_and_from_the_command(classes, table, command, tmp_path):
    X, terms = table[0][["age", "site"]], "smooth(age, size=6) + factor(site)"
    y = pd.qcut(table[1], classes, labels=["a", "b", "c"][:classes]).astype(str)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    command("fit", tmp_path / "t.csv", "--target", "y", "--terms", terms, "--save", tmp_path / "m")
    ours, theirs = er.AdditiveClassifier(terms).fit(X, y), er.load(tmp_path / "m")
    assert theirs.get_params() == ours.get_params()
    assert_array_equal(theirs.classes_, ours.classes_)
    assert_allclose(theirs.predict_proba(X), ours.predict_proba(X), atol=1e-6)
    ours.save(tmp_path / "m")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "m", tmp_path / "t.csv")))
    last = printed["mean"] if classes == 2 else printed.iloc[:, -1]
    assert_allclose(last, ours.predict_proba(X)[:, -1], atol=1e-4)
