"""The study of RobustStack and its rivals: a sample of its stored results, and its tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from nbcore import RobustStack, add_label_noise, load_dataset
from nbcore.papers import stack
from nbcore.papers._running import Experimenter
from nbcore.papers.stack import BASE_CLASSIFIERS, CachingStack, cleanlab_scorers

# The trees' random numbers are scikit-learn's to change; one of wine's rows is 0.56 points.
TOLERANCE = {"accuracy": 2.5, "true_rate": 1e-4, "noise_rate": 0.02, "auc": 0.02, "f1": 0.04}


@pytest.fixture(scope="module")
def study():
    return stack.stored()


def test_uniform_noise_on_one_starter_set(study, monkeypatch):
    quick = {k: v for k, v in stack.rivals("uniform").items() if k != "Tuned forest"}
    monkeypatch.setattr(stack, "rivals", lambda condition: quick)
    run = Experimenter()
    fresh = stack.run_condition(run, "uniform", [load_dataset("wine")]).set_index("method")
    stored = study.scores.query("condition == 'uniform' and dataset == 'wine'").set_index("method")
    assert run.failures.empty
    assert {f"without {name}" for name in BASE_CLASSIFIERS} < set(fresh.index)
    for measure, atol in TOLERANCE.items():
        expected = stored.loc[fresh.index, measure]
        pd.testing.assert_series_equal(fresh[measure], expected, rtol=0, atol=atol)


def test_cleanlab_gets_a_classifiers_out_of_fold_probabilities():
    find = pytest.importorskip("cleanlab.filter").find_label_issues
    iris = load_dataset("iris")
    y = add_label_noise(iris.y, 0.3, random_state=0)
    given, wrong = y.cat.codes.to_numpy(int), (y != iris.y).to_numpy()
    proba = RobustStack(random_state=0).fit(iris.X, y).out_of_fold_proba_["kernel ridge"]
    model, scorers = CachingStack(random_state=0).fit(iris.X, y), cleanlab_scorers()
    found = [scorers[f"cleanlab on kernel ridge: {m}"](model, 0, 0, wrong) for m in ("auc", "f1")]
    auc = roc_auc_score(wrong, -proba[np.arange(len(y)), given])
    assert found == pytest.approx([auc, f1_score(wrong, find(given, proba, n_jobs=1))], abs=1e-3)


def test_every_set_is_there_on_one_side_of_the_split(study):
    sizes = {"clean": 75, "uniform": 75, "pair": 40, "instance": 75, "crowd": 4}
    assert study.conditions == list(sizes)
    for condition in study.conditions:
        parts = [study.table(condition, sets=sets) for sets in ("design", "held out")]
        assert len(pd.concat(parts).dropna()) == sizes[condition]
    assert study.table("crowd", sets="design").index.tolist() == ["dog-4"]


def test_the_tables_follow_from_the_scores(study):
    rows = study.scores.query("condition == 'crowd'").set_index(["method", "dataset"])
    ours, lda = rows.loc["RobustStack"], rows.loc["Shrinkage LDA"]
    lead = study.against("Shrinkage LDA").loc[("RobustStack", "crowd"), "lead"]
    assert lead == pytest.approx((ours["accuracy"] - lda["accuracy"]).mean(), abs=0.01)
    found = study.detection()["crowd"]
    error = (ours["noise_rate"] - ours["true_rate"]).abs().mean()
    assert found["rate_error", "RobustStack"] == pytest.approx(error)
    best = max(rows.loc[f"cleanlab on {name}", "f1"].mean() for name in BASE_CLASSIFIERS)
    assert found["f1", "cleanlab, best classifier"] == pytest.approx(best)


def test_writing_keeps_the_scores_and_leads_with_the_verdict(study, tmp_path):
    rows = study.scores.query("condition in ['uniform', 'crowd']").reset_index(drop=True)
    page = stack.Reproduction(rows).write(tmp_path)[-1].read_text()
    assert page.index("The best rival is Shrinkage LDA") < page.index("<table")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv"), rows)


def test_a_failure_is_told_once_for_each_cause(study):
    errors = {"dataset": ["iris", "wine", "vote"], "method": "ImNB", "error": ["x", "x", "y"]}
    text = stack.Reproduction(study.scores, failures=pd.DataFrame(errors)).summary()
    assert "ImNB failed on iris and wine: x\nImNB failed on vote: y\n" in text
