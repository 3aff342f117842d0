"""Workers that die, and parents that do."""

import os
import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import FitFailedWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from test_study_store import wait_until

from nbcore import LaplaceNB, MixedNB, RobustStack, load_dataset, run_study

IRIS = load_dataset("iris")
NBCORE = [sys.executable, "-c", "import sys, nbcore.cli; sys.exit(nbcore.cli.main())"]
MODELS = """
import os, pathlib, time
from sklearn.naive_bayes import GaussianNB

class Leaves(GaussianNB):
    def fit(self, X, y):
        os._exit(0)

class Sleeps(GaussianNB):
    def fit(self, X, y):
        pathlib.Path("started").touch()
        time.sleep(600)
"""


def after(step):
    return make_pipeline(FunctionTransformer(step), MixedNB())


def test_a_classifier_that_exits_is_reported():
    with pytest.warns(FitFailedWarning, match="p failed on iris: SystemExit"):
        run_study({"p": after(lambda X: sys.exit(1))}, IRIS, cv=2)


def test_one_job_stays_in_the_callers_process():
    scorer = lambda model, X, y: os.getpid()  # noqa: E731
    assert set(run_study({"nb": MixedNB()}, IRIS, cv=2, scoring=scorer).scores.score) == {
        os.getpid()
    }


def test_a_rule_that_kills_its_worker_is_named_and_the_rest_kept():
    class Fatal(LaplaceNB):
        def estimate_prior(self, N_c):
            psutil.Process().kill()

    sound = {"shared": LaplaceNB(), "fitted": make_pipeline(MixedNB())}
    with pytest.warns(FitFailedWarning, match="fatal failed on iris: its worker"):
        results = run_study({"fatal": Fatal(), **sound}, IRIS, cv=2, n_jobs=2)
    assert results.failures["method"].tolist() == ["fatal"]
    assert_frame_equal(results.table()[list(sound)], run_study(sound, IRIS, cv=2).table())


def test_threads_do_not_share_their_random_numbers():
    def shake(X):
        time.sleep(0.002)  # let another thread in
        return X + np.random.normal(size=X.shape)  # noqa: NPY002

    options = {"noise": [0, 0.1, 0.2], "cv": 3, "scoring": "neg_log_loss"}
    with joblib.parallel_config(backend="threading"):
        threaded = run_study({"m": after(shake)}, IRIS, n_jobs=3, **options)
    assert_frame_equal(threaded.scores, run_study({"m": after(shake)}, IRIS, **options).scores)


def compare(folder, classifier, jobs):
    IRIS.X.assign(kind=IRIS.y).to_csv(folder / "iris.csv", index=False)
    (folder / "models.py").write_text(MODELS)
    study = f"--classifier models:{classifier} --methods ImNB --noise 0 --repeats 1 -j {jobs}"
    command = [*NBCORE, "compare", "iris.csv", *study.split(), "--out", "report"]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def test_the_command_reports_a_classifier_that_ends_the_process(tmp_path):
    process = compare(tmp_path, "Leaves", jobs=1)
    assert "Leaves failed on iris" in process.communicate()[1] and process.returncode == 1
    scores = pd.read_csv(tmp_path / "report" / "scores.csv").groupby("method")["score"]
    assert scores.count().to_dict() == {"ImNB": 10, "Leaves": 0}


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_no_worker_outlives_a_killed_command(tmp_path):
    process = compare(tmp_path, "Sleeps", jobs=2)
    wait_until((tmp_path / "started").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate(timeout=120)  # the pipe closes with the last of them

    def gone(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert family
    wait_until(lambda: all(map(gone, family)))


def test_a_study_inside_a_fit_does_not_wait_for_its_own_turn():
    def study(X):
        run_study({"nb": MixedNB()}, IRIS, cv=2, n_jobs=2)
        return X

    with joblib.parallel_config(backend="threading"):
        assert run_study({"m": after(study)}, IRIS, cv=2).failures.empty


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_joblibs_multiprocessing_backend_works(n_jobs):
    methods = {"m": after(lambda X: X), "stack": RobustStack([MixedNB()], cv=2, n_jobs=2)}
    with joblib.parallel_config(backend="multiprocessing"):
        results = run_study(methods, IRIS, cv=2, n_jobs=n_jobs)
    assert_frame_equal(results.scores, run_study(methods, IRIS, cv=2).scores)
