import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from nbcore import Dataset, RobustStack, add_label_noise, audit_labels, load_dataset
from nbcore.audit._judge import told_apart
from nbcore.audit._sample import Plan
from nbcore.robust import _base_classifiers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def less_work(monkeypatch):
    monkeypatch.setattr(_base_classifiers.Forest, "size", 20)


def clusters(n=150, centres=(0, 6, 12), shares=None, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(centres), size=n, p=shares)
    X = rng.normal(size=(n, 2)) + np.array(centres)[y, None]
    return pd.DataFrame(X, columns=["u", "v"]).round(3), np.array(list("abc"))[y]


def test_it_finds_the_wrong_labels_of_a_frame_and_leaves_it_alone():
    X, y = clusters(300)
    frame = X.assign(label=add_label_noise(y, 0.1, random_state=0)).set_axis([*range(150)] * 2)
    frame.iloc[[3, 7], -1] = None
    before, known = frame.copy(), frame["label"].notna().to_numpy()
    audit = audit_labels(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert list(audit.rows) == ["given", "suggested", "probability"]
    assert audit.rows.index.equals(frame.index[known])
    assert np.mean(audit.rows["suggested"] == y[known]) > 0.99
    assert ((audit.rows["probability"] > 0.5) == (frame["label"] != y)[known]).mean() > 0.99
    assert audit.suspects["probability"].is_monotonic_decreasing
    assert audit.rate == pytest.approx(0.1, abs=0.015)
    assert not audit.measured and audit.interval == (0, 1)
    assert audit.transition.loc["a", "a"] == pytest.approx(0.9, abs=0.05)
    assert not audit.hard_classes and "want of a label: 2 rows" in audit.summary()


@pytest.mark.parametrize("name", ["breast-cancer", "haberman"])
def test_an_overlapping_minority_is_not_called_wrong(name, request):
    if name == "haberman":
        request.getfixturevalue("full_data")
    data = load_dataset(name)
    audit, minority = audit_labels(data), data.y.value_counts().idxmin()
    assert list(audit.hard_classes) == [minority] and audit.suspects.empty
    assert "hard to tell apart" in audit.summary()


def test_a_hard_class_is_still_judged_against_a_clear_one():
    X, y = clusters(400, centres=(0, 0.5, 9), shares=(0.5, 0.15, 0.35))
    given, flipped = y.copy(), np.flatnonzero(y == "c")[:4]
    given[flipped] = "b"
    audit = audit_labels((X, given))
    assert audit.hard_classes == {"b": ["a"]}
    assert sorted(audit.rows["probability"].nlargest(4).index) == flipped.tolist()
    assert 0 < len(audit.suspects) <= 4


def test_a_small_class_swamped_by_noise_is_judged():
    X, y = clusters(600, centres=(0, 6), shares=(0.88, 0.12))
    audit = audit_labels((X, add_label_noise(y, 0.15, random_state=0)))
    assert not audit.hard_classes and np.mean(audit.rows["suggested"] == y) > 0.98


@pytest.mark.parametrize(("k", "copies"), [(2, 1), (3, 1), (2, 4)])
def test_the_features_cannot_judge_chance_labels(k, copies):
    X, y = clusters(120, centres=[0] * k)
    audit = audit_labels((pd.concat([X] * copies), np.tile(y, copies)))
    assert not audit.informative and np.isnan(audit.rate) and audit.suspects.empty
    assert "cannot judge" in audit.summary()


def test_groups_keep_a_patients_visits_from_judging_each_other():
    X, y = clusters(60, centres=(0, 0))
    patients = np.repeat(np.arange(60), 4)
    visits = X.iloc[patients] + np.random.default_rng(0).normal(scale=1e-4, size=(240, 2))
    frame, nearest = visits.assign(label=y[patients]), KNeighborsClassifier(1)
    assert audit_labels(frame, nearest, groups=False).informative
    assert not audit_labels(frame, nearest, groups=patients).informative
    frame.insert(0, "patient", patients)
    assert not audit_labels(frame, nearest, groups="patient").informative


def test_pairs_are_told_apart_as_the_textbook_tests_say():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        labels = (np.arange(80) < rng.integers(5, 40)).astype(int)
        chosen = np.where(rng.random(80) < rng.random(), labels, rng.random(80) < 0.1).astype(int)
        table = np.bincount(2 * labels + chosen, minlength=4).reshape(2, 2)
        recovered = (table.diagonal() > table.sum(axis=1) / 2).all()
        recovered &= fisher_exact(table, alternative="greater").pvalue < 0.05
        reliable = all(
            n and binomtest(right, n, 0.6, alternative="greater").pvalue < 0.025
            for right, n in zip(table.diagonal(), table.sum(axis=0), strict=True)
        )
        assert told_apart(np.eye(2)[chosen], labels)[0, 1] == (recovered or reliable)
        seen.add((bool(recovered), reliable))
    assert len(seen) >= 3


def test_noisy_labels_are_audited_and_a_stack_is_not_changed():
    X, y = clusters()
    noisy, stack = add_label_noise(y, 0.1, random_state=0), RobustStack([GaussianNB()], cv=3)
    audit = audit_labels(Dataset("d", X.to_numpy(), list(y), noisy_y=noisy), stack)
    assert (audit.rows["given"] == noisy).all() and "15 labels (10.0%) are wrong" in audit.summary()
    assert audit.stack.cv == 3 and stack.random_state is None and not hasattr(stack, "classes_")


@pytest.mark.parametrize("identifiers", [range(151), [f"no. {i}" for i in range(151)]])
def test_an_identifier_hides_no_duplicates(identifiers):
    X, y = clusters()
    X = X.iloc[[*range(150), 0]].assign(id=identifiers).reset_index(drop=True)
    audit = audit_labels((X, [*y, "a" if y[0] != "a" else "b"]), GaussianNB())
    assert audit.disagreements["duplicates"].to_dict() == {0: 1, 150: 1}


def test_a_misspelt_class_is_named():
    X, y = clusters()
    y[0] = "x"
    assert "misspelt: 'x'" in audit_labels((X, y), GaussianNB()).summary()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (clusters(9), "at least 10 rows"),
        (clusters(20, centres=[0]), "two classes"),
        (clusters(20)[0], "class column"),
        ([clusters(20), clusters(20)], "one data set"),
        ((clusters(20)[0], ["a", "b"]), "20 rows but y has 2"),
    ],
)
def test_what_cannot_be_audited_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        audit_labels(data)


def test_a_frozen_classifier_is_refused():
    X, y = clusters()
    frozen = FrozenEstimator(GaussianNB().fit(X, y))
    for judge in (frozen, make_pipeline(frozen), RobustStack({"mine": frozen})):
        with pytest.raises(ValueError, match="frozen"):
            audit_labels((X, y), judge)


@pytest.mark.parametrize("as_table", [True, False])
def test_a_text_pipeline_gets_its_column(as_table):
    y = np.array(["cat", "dog"] * 30)
    texts = [f"{'purrs' if label == 'cat' else 'barks'} at no{i}" for i, label in enumerate(y)]
    words = make_column_transformer((TfidfVectorizer(), "text")) if as_table else TfidfVectorizer()
    y[0], frame = "dog", pd.DataFrame({"text": texts, **({"u": 1.0} if as_table else {})})
    audit = audit_labels(frame.assign(y=y), make_pipeline(words, LogisticRegression()))
    assert audit.rows["probability"].idxmax() == 0


# Checked rows


def test_overlap_is_no_claim_and_checks_bring_the_range_to_zero():
    X, y = clusters(600, centres=(0, 0.7))
    audit = audit_labels((X, y), GaussianNB())
    assert not audit.measured and "not measured" in audit.summary() and "guess" in audit.summary()
    after = audit.with_checks(pd.Series(y)[audit.to_check()])
    assert after.measured and after.interval[0] == 0 and after.interval[1] < 0.1
    assert after.suspects.empty and "No wrong label was found" in after.summary()


def test_two_rounds_ask_no_row_twice_and_change_only_checked_labels():
    X, y = clusters(400, centres=(0, 2, 4))
    true = pd.Series(y, [f"r{i}" for i in range(400)])
    given = add_label_noise(true, 0.3, random_state=0)
    frame = X.set_axis(true.index).assign(label=given.mask(true.index == "r0"))
    start = audit_labels(frame, GaussianNB())
    first = start.to_check()
    assert start.to_check(40).equals(first[:40]) and len(start.to_check(1000)) == 399
    audit = audit_labels(frame, GaussianNB(), checked=true[first].sort_index())
    assert audit.interval == start.with_checks(true.where(true.index.isin(first))).interval
    second = audit.to_check()
    assert len({*first, *second}) == 200 and not audit.suspects.index.isin(first).any()

    both = audit.with_checks({**true[second].str.upper(), "r0": y[0]})
    assert both.interval[0] < 0.3 < both.interval[1]
    assert np.ptp(both.interval) < np.ptp(audit.interval)
    known = true.index.isin([*first, *second, "r0"])
    assert both.corrected().tolist() == true.where(known, given).tolist()
    everything = both.with_checks(true)
    assert everything.interval == ((given != true)[1:].mean(),) * 2
    assert everything.to_check().empty and "All 399" in everything.summary()


def test_corrected_labels_do_not_pass_for_a_random_sample():
    X, y = clusters(300, centres=(0, 2))
    audit = audit_labels((X, add_label_noise(y, 0.3, random_state=0)), GaussianNB())
    checked = pd.Series(y)[audit.to_check()]
    again = audit_labels((X, audit.with_checks(checked).corrected()), GaussianNB(), checked=checked)
    assert not again.measured and again.interval == (0, 1)


def test_checks_teach_what_the_features_cannot():
    X, y = clusters(600)
    given = np.where((y == "b") & (np.random.default_rng(1).random(600) < 0.7), "a", y)
    before = audit_labels((X, given), GaussianNB())
    after = before.with_checks(pd.Series(y)[before.to_check()])
    missed = [np.mean(audit.rows["suggested"] != y) for audit in (before, after)]
    assert missed[1] < missed[0] < np.mean(given != y)
    new, truth = clusters(300, seed=1)
    assert after.stack.score(new, truth) > before.stack.score(new, truth)
    assert after.transition.loc["b", "a"] == pytest.approx(0.7, abs=0.1)


def test_probabilities_take_the_stacks_place(tmp_path):
    X, y = clusters(200)
    given = pd.Series(add_label_noise(y, 0.1, random_state=0))
    proba = cross_val_predict(GaussianNB(), X, given, method="predict_proba")
    audit = audit_labels(given, proba=proba)
    assert audit.stack is None and np.mean(audit.rows["suggested"] == y) > 0.98
    named = pd.DataFrame(proba, columns=list("abc"))[list("cab")]
    pd.testing.assert_frame_equal(audit_labels((X, given), proba=named).rows, audit.rows)
    assert audit.with_checks(pd.Series(y)[audit.to_check()]).write(tmp_path)[-1].is_file()
    for bad, message in [
        (proba[1:], "200 rows"),
        (2 * proba, "add up"),
        (named.add_prefix("p"), "'a'"),
    ]:
        with pytest.raises(ValueError, match=message):
            audit_labels(given, proba=bad)


@pytest.mark.parametrize(
    ("checked", "message"),
    [({5: "d"}, "index 5: 'd' is none"), ({500: "a"}, "lack: '500'"), (["a"], "must be a Series")],
)
def test_a_bad_check_is_named(checked, message):
    with pytest.raises(ValueError, match=message):
        audit_labels(clusters(40), GaussianNB(), checked=checked)


def test_the_range_is_that_of_a_simulated_beta_posterior():
    rng, n = np.random.default_rng(0), 2000
    plan, wrong = Plan(np.arange(n), rng.permutation(n)), rng.random(n) < 0.3
    checked, total = np.zeros(n, bool), 0
    for stratum in plan.strata():
        checked[stratum[:20]], found = True, wrong[stratum[:20]].sum()
        share = rng.beta(found + 1 / 3, 20 - found + 1 / 3, 100_000)
        total += found + rng.binomial(len(stratum) - 20, share)
    expected = np.quantile(total, [0.5, 0.025, 0.975])
    assert plan.measure(checked, checked & wrong)[:3] == pytest.approx(expected, abs=4)


def test_tied_suspects_do_not_bias_the_sample():
    wrong, checked = np.arange(5000) < 500, np.zeros(5000, bool)
    plan = Plan.of(wrong + 0.0, wrong, 0)
    checked[plan.next_rows(100, -plan.rank, checked)] = True
    assert plan.measure(checked, checked & wrong).wrong == pytest.approx(500, abs=250)


@pytest.mark.parametrize("owner", ["whole", "half", "skips", "chooses", "marks only wrong rows"])
@pytest.mark.parametrize("rate", [0, 0.03, 0.35])
def test_the_range_holds_the_rate_whatever_the_owner_does(owner, rate):
    rng, missed = np.random.default_rng(0), 0
    wrong = rng.random(500) < rate
    suspicion = wrong + rng.normal(size=500)
    for seed in range(50):
        plan, checked = Plan.of(suspicion, wrong, seed), np.zeros(500, bool)
        batch = plan.next_rows(50 if owner == "half" else 100, suspicion, checked)
        checked[batch] = True
        if owner == "skips":  # the hard rows, which are the wrong ones
            checked[batch[wrong[batch]][::10]] = False
        elif owner == "chooses":
            checked[np.flatnonzero(wrong)[:60]] = True
        elif owner == "marks only wrong rows":
            checked &= wrong
        found = plan.measure(checked, checked & wrong)
        assert found or owner in ("skips", "marks only wrong rows")
        missed += bool(found) and not found.low <= wrong.sum() <= found.high
    assert missed <= 5
