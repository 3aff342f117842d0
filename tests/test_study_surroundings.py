"""What a user's code reads from around it reaches workers, and is an input of stored scores."""

import importlib
import os
import sys

import pytest
from pandas.testing import assert_frame_equal
from sklearn.tree import DecisionTreeClassifier
from test_study_store import counting_fits, resume

from nbcore import MixedNB, load_dataset, load_results, run_study

IRIS = load_dataset("iris")
MODULE = """
import functools, os, pathlib, tempfile, threading
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

DEPTH, SETTINGS, RATE, KEPT, LOCK = 1, {"depth": 1}, 0, {}, threading.Lock()

def by_global(): return DEPTH
def by_dict(): return SETTINGS["depth"]
def by_class(): return Tree.depth
def by_name(): return globals()["DEPTH"]
def by_helper(): return helper()
def helper(): return 1
def by_lock():
    with LOCK: return DEPTH
def by_import():
    import her_settings
    return her_settings.DEPTH

def by_open():
    with open("depth.txt") as file: return int(file.read())
def by_numpy(): return int(np.loadtxt(pathlib.Path("depth.txt").absolute()))
def by_environ(): return int(os.environ["DEPTH"])
def by_getenv(): return int(os.getenv("LATER", 1))
def by_new_file():
    try: return int(pathlib.Path("later.txt").read_text())
    except FileNotFoundError: return 1
@functools.cache
def by_cache(): return by_open()
def by_scratch():
    with tempfile.TemporaryDirectory() as folder, open("log.txt", "a") as log:
        log.write("fit")
        pathlib.Path(folder, "depth").write_text("2")
        return int(pathlib.Path(folder, "depth").read_text())

class Tree(ClassifierMixin, BaseEstimator):
    depth = 1
    def __init__(self, find): self.find = find
    def fit(self, X, y):
        self.tree_ = DecisionTreeClassifier(max_depth=self.find(), random_state=0).fit(X, y)
        self.classes_ = self.tree_.classes_
        return self
    def predict(self, X): return self.tree_.predict(X)

def noise(y, rate, *, X, classes, random_state):
    return np.roll(y, RATE + by_open() - 1)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "her_trees.py").write_text(MODULE)
    (tmp_path / "her_settings.py").write_text("DEPTH = 1")
    (tmp_path / "depth.txt").write_text("1")
    monkeypatch.setenv("DEPTH", "1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("her_trees")
    for name in ("her_trees", "her_settings"):
        sys.modules.pop(name, None)


def tree_score(depth, cv=2):
    tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
    return run_study({"tree": tree}, IRIS, cv=cv).table().iloc[0, 0]


def test_values_that_are_set_at_run_time_reach_the_workers(mine):
    ways = ["global", "dict", "class", "name", "helper", "lock", "import"]
    methods = {way: mine.Tree(getattr(mine, f"by_{way}")) for way in ways}
    settings = importlib.import_module("her_settings")
    for depth in (5, 1):  # the second study meets the workers of the first
        mine.DEPTH = mine.SETTINGS["depth"] = mine.Tree.depth = settings.DEPTH = depth
        mine.helper, mine.RATE = lambda depth=depth: depth, depth
        options = {"cv": 2, "noise": [0, 0.1], "noise_model": mine.noise}
        results = run_study(methods, IRIS, n_jobs=2, **options)
        assert results.table().iloc[0].tolist() == [tree_score(depth)] * len(ways)
        assert_frame_equal(results.scores, run_study(methods, IRIS, **options).scores)


@pytest.mark.parametrize("way", ["open", "numpy", "environ", "getenv", "new_file", "cache"])
def test_a_changed_file_or_variable_is_computed_again(mine, way, monkeypatch, tmp_path):
    methods = {"mine": mine.Tree(getattr(mine, f"by_{way}")), "NB": MixedNB()}

    def study():
        options = {"methods": methods, "datasets": IRIS, "cv": 11, "keep_predictions": True}
        results, blocks = resume(tmp_path / "store", **options)
        return results, [name for name, _ in blocks]

    before, _ = study()
    assert study()[1] == []
    for name in ("depth.txt", "later.txt"):
        with open(name, "w") as file:
            file.write("5")
    monkeypatch.setenv("DEPTH", "5")
    monkeypatch.setenv("LATER", "5")
    after, names = study()
    assert names == ["mine", "mine"] and after.table().iloc[0, 0] == tree_score(5, cv=11)
    again, names = study()
    assert names == [] and again.predictions.equals(after.predictions)
    with pytest.warns(UserWarning, match="2 versions of mine, with other files"):
        versions = load_results("store").table().filter(like="mine").iloc[0]
    assert versions.tolist() == [results.table().iloc[0, 0] for results in (before, after)]
    assert type(os.environ) is os._Environ


def test_what_a_noise_model_reads_is_an_input(mine, tmp_path):
    options = {"noise": 0.1, "noise_model": mine.noise, "cv": 2}
    for shift in ("1", "9"):
        (tmp_path / "depth.txt").write_text(shift)
        stored = run_study({"NB": MixedNB()}, IRIS, results_dir="store", **options)
        assert_frame_equal(stored.scores, run_study({"NB": MixedNB()}, IRIS, **options).scores)


def test_logs_and_scratch_files_are_no_inputs(mine):
    methods = {"mine": mine.Tree(mine.by_scratch)}
    assert [counting_fits(methods, IRIS, cv=2, results_dir="store")[1] for _ in range(2)] == [2, 0]
