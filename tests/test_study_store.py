import collections
import functools
import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import redirect_stderr
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import slow_study
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import nbcore
from nbcore import (
    PSONB,
    Dataset,
    ImpreciseMEstimateNB,
    MEstimateNB,
    MixedNB,
    WekaStratifiedKFold,
    load_dataset,
    load_results,
    run_study,
    weka_label_noise,
)
from nbcore._support.code import fingerprint
from nbcore.cli import main

IRIS = load_dataset("iris")
BASE = {"methods": {"mNB": MEstimateNB()}, "datasets": (IRIS.X, IRIS.y), "noise": [0.2], "cv": 3}


def counting_fits(*args, **options):
    """A study's results, and how many fits its progress bar has counted."""
    with redirect_stderr(io.StringIO()) as bar:
        results = run_study(*args, progress=True, **options)
    return results, int(re.findall(r"(\d+)(?:/\d+ |fit )\[", bar.getvalue())[-1])


def resume(folder, **study):
    """A study's results, and the (method, rate) of each block that was computed, not read."""
    before = set(folder.rglob("*.json"))
    results, fits = counting_fits(**study, results_dir=folder)
    new = [json.loads(file.read_text()) for file in set(folder.rglob("*.json")) - before]
    assert fits == sum(len(record["scores"]) for record in new)
    return results, sorted((record["method"], record["noise"]) for record in new)


def computed(folder, **changes):
    """The methods that the study ``BASE`` computes, with these changes."""
    results, blocks = resume(folder, **BASE | changes)
    assert results.failures.empty
    return [name for name, _ in blocks]


def test_only_what_is_new_is_computed(tmp_path):
    methods = {"mNB": MEstimateNB(), "tree": DecisionTreeClassifier()}
    run_study(**BASE | {"methods": methods}, results_dir=tmp_path)
    wider = BASE | {"methods": {"new": MixedNB(), **methods}, "noise": [0.2, 0.3]}
    resumed, blocks = resume(tmp_path, **wider)
    assert blocks == [("mNB", 0.3), ("new", 0.2), ("new", 0.3), ("tree", 0.3)]
    assert_frame_equal(resumed.scores, run_study(**wider).scores, check_exact=True)


@pytest.mark.parametrize(
    "change",
    [
        {"methods": {"mNB": MEstimateNB(m=3)}},
        {"datasets": (IRIS.X.replace(4.9, 4.91), IRIS.y)},
        {"datasets": (IRIS.X.astype("category"), IRIS.y)},
        {"datasets": (IRIS.X, IRIS.y.cat.reorder_categories(IRIS.y.cat.categories[::-1]))},
        {"datasets": (IRIS.X, IRIS.y.cat.add_categories("more")), "classes": "declared"},
        {"datasets": (IRIS.X.rename(index=str), IRIS.y.rename(index=str))},
        {"noise": [0.21]},
        {"noise_model": weka_label_noise},
        {"cv": WekaStratifiedKFold(3, random_state=2)},
        {"scoring": "neg_log_loss"},
        {"random_state": 1},
        {"datasets": Dataset("data 1", IRIS.X, IRIS.y, groups=np.arange(150))},
        {"datasets": Dataset("data 1", IRIS.X, IRIS.y, noisy_y=np.roll(IRIS.y, 1))},
    ],
)
def test_a_changed_input_is_computed_again(tmp_path, change):
    assert [computed(tmp_path, **each) for each in ({}, {}, change)] == [["mNB"], [], ["mNB"]]


def from_source(source, value):
    namespace = {"BaseEstimator": BaseEstimator, "__name__": "__main__"}
    exec(source.format(value), namespace)
    return namespace["made"]


@pytest.mark.parametrize(
    "make",
    [
        lambda v: lambda x: x * v,
        lambda v: functools.partial(np.round, decimals=v),
        lambda v: make_scorer(fbeta_score, beta=v),
        lambda v: make_pipeline(FunctionTransformer(lambda x: x + v), MEstimateNB()),
        lambda v: make_pipeline(MEstimateNB(v)),
        lambda v: DecisionTreeClassifier(random_state=np.random.RandomState(v)),
        lambda v: FrozenEstimator(MixedNB().fit([[0], [v]], [0, 1])),
        lambda v: DecisionTreeClassifier(class_weight={0: v}),
        lambda v: np.r_[np.zeros(5000), v, np.zeros(5000)],
        functools.partial(from_source, "LIMIT = {}\ndef made(x): return [LIMIT for _ in x]"),
        functools.partial(from_source, "n = {}\ndef made(self): self.n = n"),
        functools.partial(from_source, "class made:\n n = {}\n def fit(self): self.n += 1"),
        functools.partial(from_source, "import functools\n@functools.cache\ndef made(): return {}"),
        lambda v: FunctionTransformer(kw_args={"by": pd.Series([1, 2], index=[0, v])}),
        lambda v: functools.partial(np.dot, pd.DataFrame([[1]], index=[v])),
        lambda v: np.ma.array([0, 0, 0], mask=np.arange(3) == v),
        lambda v: collections.defaultdict(lambda: v),
        lambda v: from_source("def made({}): return a - b".format("a, b" if v == 1 else "b, a"), 0),
        lambda v: from_source("def made({0}, {1}): return {0}".format(*"aba"[v - 1 :]), 0),
        functools.partial(from_source, "def made(): return made.depth\nmade.depth = {}"),
        functools.partial(from_source, "K = {}\ndef made():\n class C: k = K"),
        functools.partial(from_source, "n = {}\ndef made():\n global n\n n += 1"),
        lambda v: functools.wraps(weka_label_noise)(lambda y: y + v),
        functools.partial(from_source, "def helper(): return {}\ndef made(x): return helper()"),
        functools.partial(
            from_source, "class C(BaseEstimator):\n def fit(s): s.a = {}\nmade = C()"
        ),
        functools.partial(from_source, "class C(BaseEstimator):\n depth = {}\nmade = C()"),
    ],
)
def test_a_digest_follows_code_and_what_the_code_reads(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


@pytest.mark.parametrize(
    "source",
    [
        "def made():\n from her_package.settings import DEPTH",
        "def made():\n from her_package import settings",
        "import her_package.settings\ndef made(): return her_package.settings.DEPTH",
        "import her_helpers\ndef made(): return her_helpers.DEPTH",
    ],
)
def test_a_digest_follows_her_own_modules(source, tmp_path, monkeypatch):
    (tmp_path / "her_package").mkdir()
    (tmp_path / "her_package" / "__init__.py").touch()
    (tmp_path / "her_helpers.py").write_text("from her_package.settings import DEPTH")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    digests = []
    for depth in (1, 1, 4):
        (tmp_path / "her_package" / "settings.py").write_text(f"DEPTH = {depth}")
        digests.append(fingerprint(from_source(source, None)))
        for name in [name for name in sys.modules if name.startswith("her_")]:
            del sys.modules[name]
    assert digests[0] == digests[1] != digests[2]


def test_a_list_that_the_code_appends_to_is_an_input(tmp_path):
    source = "LOG = [{}]\ndef made(X):\n LOG.append(0)\n return X.iloc[:, LOG[:1]]"
    for column in (0, 3):
        method = make_pipeline(FunctionTransformer(from_source(source, column)), MixedNB())
        assert computed(tmp_path, methods={"mine": method}) == ["mine"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("K = 2\ndef made(X): return X.assign(k=X.eval('petalwidth * @K'))", "through eval"),
        ("def made(X): return X.loc[X.query('petalwidth > 0').index]", "through query"),
        ("K = 2\ndef made(X): return X * globals()['K']", "through globals"),
        ("def made(X):\n exec('')\n return X", "through exec"),
        ("K, run = 2, eval\ndef made(X): return X * run('K')", "through eval"),
        ("import sys\ndef made(X): return X * bool(sys.modules)", "sys.modules"),
        ("import threading\nL = threading.Lock()\ndef made(X): return X * bool(L)", "a lock"),
    ],
)
def test_what_cannot_be_identified_is_computed_again(tmp_path, source, reason):
    method = make_pipeline(FunctionTransformer(from_source(source, None)), MixedNB())
    methods = {"mine": method, "mNB": MEstimateNB()}
    for expected in (["mNB", "mine"], ["mine"]):
        with pytest.warns(UserWarning, match=f"mine: .*computed again.*{reason}"):
            assert computed(tmp_path, methods=methods) == expected


def test_a_changed_source_of_nbcore_is_computed_again_and_shown_once(tmp_path):
    copy = shutil.copytree(Path(nbcore.__file__).parent, tmp_path / "lib" / "nbcore")
    with open(copy / "robust" / "_stack.py", "a") as file:
        file.write("A_CONSTANT = 1\n")
    program = f"""if True:
        import sys; sys.path.insert(0, {str(copy.parent)!r})
        import nbcore, sklearn.naive_bayes as nb
        X, y = [[i % 7] for i in range(30)], [i % 2 for i in range(30)]
        folds = [(list(range(20)), list(range(20, 30)))]
        nbcore.run_study({{"NB": nb.GaussianNB()}}, (X, y), cv=folds, results_dir={str(tmp_path)!r})
    """
    subprocess.run([sys.executable, "-c", program], check=True)
    exec(program.replace("sys.path.insert", "slice"))  # the same study, by the unchanged nbcore
    assert len(list(tmp_path.glob("v1/*/*.json"))) == 2
    assert load_results(tmp_path).scores["method"].tolist() == ["NB"]


def hits(model, X, y):
    return model.score(X, y)


def sha256(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def upgrade(folder):
    """Make a store that of an earlier nbcore, whose digests of code all differed."""
    for file in sorted(folder.rglob("*.json"), key=lambda file: file.stat().st_mtime_ns):
        record = json.loads(file.read_text())
        inputs = record["inputs"]
        for name in ("nbcore", "estimator", "noise_model", "scoring"):
            inputs[name] = f"old {inputs[name]}"
        record["classifier"] = f"old {record['classifier']}"
        record["checksum"], key = sha256([inputs, record["scores"]]), sha256(inputs)
        file.unlink()
        (folder / "v1" / key[:2]).mkdir(exist_ok=True)
        (folder / "v1" / key[:2] / f"{key}.json").write_text(json.dumps(record))


TWO = BASE | {"methods": {"mNB": MEstimateNB(), "NB": MixedNB()}, "noise": [0, 0.3]}
TWO |= {"scoring": hits}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("part", [{}, {"noise": 0}, {"methods": {"NB": MixedNB()}}])
def test_a_store_that_is_partly_computed_again_opens_as_before(tmp_path, part):
    before = run_study(**TWO, results_dir=tmp_path)
    upgrade(tmp_path)
    run_study(**TWO | part, results_dir=tmp_path)
    assert_frame_equal(load_results(tmp_path).scores, before.scores)


@pytest.mark.filterwarnings("error")
def test_a_study_may_grow_after_an_upgrade(tmp_path):
    run_study(**TWO, results_dir=tmp_path)
    upgrade(tmp_path)
    wider = TWO | {"methods": TWO["methods"] | {"ImNB": ImpreciseMEstimateNB()}}
    after = run_study(**wider | {"noise": [0, 0.3, 0.4]}, results_dir=tmp_path)
    assert_frame_equal(load_results(tmp_path).scores, after.scores)


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"methods": {"mNB": MEstimateNB(1e4), "NB": MixedNB()}}, {"mNB"}),
        ({"noise_model": "pair"}, {"data 1"}),
    ],
)
def test_scores_that_an_upgrade_changes_stay_apart(tmp_path, change, names):
    run_study(**TWO, results_dir=tmp_path)
    upgrade(tmp_path)
    run_study(**TWO | change, results_dir=tmp_path)
    with pytest.warns(UserWarning) as caught:
        load_results(tmp_path)
    assert {re.search("2 versions of (.*?),", str(w.message))[1] for w in caught} == names


def test_declared_classes_that_reach_further_are_computed_again(tmp_path):
    methods = {"PSO": PSONB(n_generations=1), "mNB": MEstimateNB()}
    assert computed(tmp_path, methods=methods, classes="observed") == ["PSO", "mNB"]
    assert computed(tmp_path, methods=methods, classes="declared") == ["PSO"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:100],
        lambda text: b"\xff\xfe\x00" + text,
        lambda text: b"[]",
        lambda text: json.dumps(json.loads(text) | {"scores": [0.5, 0.5, 0.5]}).encode(),
    ],
)
def test_a_damaged_file_is_computed_again(tmp_path, damage):
    first = run_study(**BASE, results_dir=tmp_path)
    (file,) = tmp_path.rglob("*.json")
    sound = file.read_bytes()
    file.write_bytes(damage(sound))
    assert_frame_equal(run_study(**BASE, results_dir=tmp_path).scores, first.scores)
    assert file.read_bytes() == sound


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "fits"))
    (tmp_path / "fits").touch()
    return lambda: (tmp_path / "fits").read_text().split()


@pytest.fixture(scope="module")
def undisturbed():
    return slow_study.study().scores


def start(folder, name):
    return subprocess.Popen([sys.executable, slow_study.__file__, folder / "store", folder / name])


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_killed_study_resumes_to_the_same_result(undisturbed, tmp_path, log):
    for fits in (15, 48):
        process = start(tmp_path, "scores.csv")
        wait_until(lambda fits=fits: len(log()) >= fits)
        process.kill()
        assert process.wait() != 0
    assert start(tmp_path, "scores.csv").wait() == 0
    assert len(log()) <= slow_study.FITS + 2 * 10  # a kill loses one block at most
    assert (tmp_path / "scores.csv").read_text() == undisturbed.to_csv(index=False)


def test_two_runs_share_a_folder(undisturbed, tmp_path, log):
    processes = {name: start(tmp_path, name) for name in ("a.csv", "b.csv")}
    for name, process in processes.items():
        assert process.wait() == 0
        assert (tmp_path / name).read_text() == undisturbed.to_csv(index=False)
    assert [file.suffix for file in (tmp_path / "store").rglob("*.*")] == [".json"] * 16


def test_a_dask_cluster_gives_the_same_result_though_a_worker_dies(undisturbed, tmp_path, log):
    distributed = pytest.importorskip("distributed")

    def kill_a_worker():
        wait_until(lambda: len(log()) >= 25)
        psutil.Process(int(log()[-1])).kill()

    killer = threading.Thread(target=kill_a_worker)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
            killer.start()
            results = slow_study.study(n_jobs=-1, results_dir=tmp_path / "store")
            killer.join()
        command = ["reproduce", "imnb", "--scheduler", cluster.scheduler_address]
        assert main([*command, "--out", str(tmp_path)]) == 0
    assert len(log()) > slow_study.FITS and str(psutil.Process().pid) not in log()
    assert_frame_equal(results.scores, undisturbed, check_exact=True)
    cells = pd.read_csv(tmp_path / "accuracy.csv").dropna()
    assert (cells["accuracy"] - cells["paper"]).abs().max() < 0.0051


def test_an_unfinished_study_has_no_means_of_unlike_folds(tmp_path):
    methods, cv = {"mNB": MEstimateNB(), "NB": MixedNB()}, WekaStratifiedKFold(n_repeats=2)
    whole = run_study(methods, IRIS, noise=[0, 0.1], cv=cv, results_dir=tmp_path)
    for file in tmp_path.rglob("*.json"):
        record = json.loads(file.read_text())
        lost = [("NB", 0, 1), ("NB", 0.1, 0), ("mNB", 0.1, 1)]
        if (record["method"], record["noise"], record["repeat"][0]) in lost:
            file.unlink()
    with pytest.warns(UserWarning, match="unfinished"):
        left = load_results(tmp_path)
    assert_frame_equal(left.table(0), whole.table(0).assign(NB=np.nan))
    assert left.table(0.1).isna().all(axis=None) and len(left.scores) == 50
