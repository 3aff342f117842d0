"""``compare``, its report and its command."""

import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from nbcore import (
    ImpreciseMEstimateNB,
    MixedNB,
    WekaStratifiedKFold,
    compare,
    holm_test,
    load_dataset,
    run_study,
)
from nbcore._support.estimators import adapted, contents
from nbcore.cli import main

BOOSTING = HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=3)
QUICK = {"folds": 3, "repeats": 1, "noise": [0, 0.3]}
NAMES = ["<b>", "=1+1", "$x$", "50%_a", r"_$\nope$ & #"]


def mixed(seed=0, n=60):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    X = pd.DataFrame(
        {
            "size": (rng.normal(size=n) + 2 * y).round(2),
            "colour": np.where(rng.random(n) < 0.2 + 0.6 * y, "red", "blue"),
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), pd.Series(y, name="y")


@pytest.fixture
def file(tmp_path):
    pd.concat(mixed(), axis=1).to_csv(tmp_path / "trial.csv", index=False)
    return tmp_path / "trial.csv"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts, self.links = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attrs):
        self.links += [value for name, value in attrs if name in ("src", "href")]


def test_it_is_run_study_on_the_papers_folds():
    iris, tree = load_dataset("iris"), DecisionTreeClassifier()
    ours = compare(iris, {"Tree": tree}, methods=["imnb"], **QUICK).results
    methods = {"Tree": tree, "ImNB": ImpreciseMEstimateNB()}
    direct = run_study(methods, iris, noise=[0, 0.3], cv=WekaStratifiedKFold(3))
    assert_frame_equal(ours.scores, direct.scores)


def test_scores_depend_on_the_seed_but_not_on_the_files_name_or_format(file, tmp_path):
    table = pd.concat(mixed(), axis=1)
    table.to_excel(tmp_path / "b.xlsx", index=False)
    table.to_parquet(tmp_path / "c.parquet")
    (tmp_path / "d.arff").write_text(
        "@relation d\n@attribute s real\n@attribute c {red,green,blue}\n@attribute y {1,7,0}\n"
        "@data\n" + table.to_csv(index=False, header=False, na_rep="?")
    )
    files = [file, tmp_path / "b.xlsx", tmp_path / "c.parquet", tmp_path / "d.arff"]
    options = {"methods": ["MixedNB", "ImNB"], "scoring": "neg_log_loss", **QUICK}
    forest = RandomForestClassifier(3)
    scores = compare(files, forest, **options).results.scores["score"].to_numpy().reshape(4, -1)
    assert (scores == scores[0]).all()
    assert (
        compare(file, forest, random_state=1, **options).results.scores.score != scores[0]
    ).any()


@pytest.mark.parametrize(
    "classifier",
    [
        RandomForestClassifier(5),
        LogisticRegression(class_weight={0: 1, 1: 1.2}),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["colour"]), (SimpleImputer(), ["size"])),
            LogisticRegression(),
        ),
        make_pipeline(StandardScaler(), FunctionTransformer(np.tanh), LogisticRegression()),
        make_pipeline(
            SimpleImputer(strategy="most_frequent"),
            make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough"),
            LogisticRegression(),
        ),
        GridSearchCV(ImpreciseMEstimateNB(), {"m": [1, 4]}, cv=2),
        GridSearchCV(
            make_pipeline(DecisionTreeClassifier()),
            {"decisiontreeclassifier": [DummyClassifier(), LogisticRegression()]},
            cv=2,
        ),
        BOOSTING,
        make_pipeline(SimpleImputer(strategy="most_frequent"), BOOSTING),
        BaggingClassifier(BOOSTING, 3),
        VotingClassifier([("a", BOOSTING), ("b", LogisticRegression())], voting="soft"),
        StackingClassifier([("a", MixedNB()), ("b", LogisticRegression())], cv=3),
        ImpreciseMEstimateNB(m=1),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_ordinary_classifiers_learn_from_mixed_data(file, classifier):
    for data in (file, mixed()):
        assert compare(data, classifier, methods=[], **QUICK).means().iloc[0, 0] > 0.7


def test_frames_arrays_and_lists_are_the_same_data():
    X, y = mixed()
    data = [X.assign(y=y), (X, y), (X.to_numpy(), y.to_frame()), (X.values.tolist(), y.tolist())]
    table = compare(
        iter(data), LogisticRegression(), target="y", methods="ImNB", **QUICK
    ).results.table()
    assert len(table) == 4 and (table == table.iloc[0]).all(axis=None)


def test_two_frames_are_two_data_sets_and_a_repeated_target_is_refused():
    frames = [pd.concat(mixed(seed), axis=1) for seed in (0, 1)]
    assert len(compare(frames, target="y", methods="ImNB", **QUICK).datasets) == 2
    with pytest.raises(ValueError, match="two columns named 'y'"):
        compare(frames[0][["size", "y", "y"]], target="y")


def test_a_level_that_only_a_test_fold_has_is_unknown_in_training(file):
    X, y = mixed()
    X.loc[0, "colour"] = "green"
    X.assign(y=y).to_csv(file, index=False)
    options = {"scoring": "neg_log_loss", "noise": 0}
    found = compare(file, methods="MixedNB", folds=3, repeats=1, **options).results
    expected = run_study({"MixedNB": MixedNB()}, (X, y), cv=3, **options)
    assert found.scores["score"].tolist() == expected.scores["score"].tolist()


class ReadsColumns(DummyClassifier):
    def fit(self, X, y):
        self.first_ = X.columns[0]
        return super().fit(X, y)


def test_a_table_of_numbers_is_left_alone_beside_a_mixed_one():
    data = {"mixed": mixed(), "iris": load_dataset("iris")}
    with pytest.warns(FitFailedWarning, match="failed on mixed"):
        results = compare(data, ReadsColumns(), methods="ImNB", **QUICK).results
    assert results.failures["dataset"].tolist() == ["mixed"]
    assert results.table().notna().to_numpy().tolist() == [[False, True], [True, True]]


class Fussy(DummyClassifier):
    def fit(self, X, y):
        if X.groupby(y)["x"].nunique().max() > 1:
            raise ValueError("noise")
        return super().fit(X, y)


def test_a_failure_at_one_rate_leaves_the_tests_at_the_others(tmp_path):
    data = pd.DataFrame({"x": [0, 1] * 15, "y": list("ab") * 15})
    for classifiers in ({"F": Fussy()}, {"D": DummyClassifier(), "F": Fussy()}):
        with pytest.warns(FitFailedWarning, match="F failed"):
            comparison = compare(data, classifiers, methods="ImNB", out=tmp_path, **QUICK)
        assert comparison.tests().query("a == 'F' or b == 'F'")["noise"].tolist() == [0]
        assert ["not tested: F." in text for text in comparison.findings()] == [False, True]


def test_missing_numbers_are_filled_from_the_training_rows_unless_the_pipeline_fills_them():
    X, y = pd.DataFrame({"x": [1, 2, 9, np.nan]}), [0, 1, 0, 1]
    new, with_words = pd.DataFrame({"x": [np.nan, 100]}), contents(X.assign(word="a"))
    for kind in (contents(X), with_words):
        assert np.ravel(adapted(LogisticRegression(), kind).fit(X, y)[0].transform(new))[0] == 2
    own = make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression())
    assert np.isnan(adapted(own, with_words).fit(X, y)[0].transform(new)[0, 0])


def test_boosting_takes_nullable_columns():
    X, y = mixed()
    plain, nullable = (
        compare((t, y), BOOSTING, methods=[], **QUICK) for t in (X, X.convert_dtypes())
    )
    assert_frame_equal(plain.means(), nullable.means())


def test_numbers_with_missing_values_keep_their_names():
    X, y = mixed()
    by_name = make_column_transformer((StandardScaler(), ["size"]))
    fill = SimpleImputer().set_output(transform="pandas")
    own = make_pipeline(fill, by_name, LogisticRegression())
    assert compare((X[["size"]], y), own, methods=[], **QUICK).means().iloc[0, 0] > 0.7


class BuildsOurs(ClassifierMixin, BaseEstimator):
    def __init__(self, as_floats=False):
        self.as_floats = as_floats

    def fit(self, X, y):
        self.model_ = MixedNB().fit(np.asarray(X, float) if self.as_floats else X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_a_class_that_builds_one_of_ours_gets_the_table_if_it_can_take_it():
    own = {"as it is": BuildsOurs(), "floats": BuildsOurs(as_floats=True)}
    with pytest.warns(UserWarning, match="floats: it got encoded columns"):
        comparison = compare(load_dataset("breast-cancer"), own, methods="MixedNB", **QUICK)
    means = comparison.means()
    assert comparison.results.failures.empty and not means["floats"].equals(means["MixedNB"])
    assert means["as it is"].equals(means["MixedNB"])


def test_her_subclass_of_ours_gets_categories(file):
    class Mine(MixedNB):
        def fit(self, X, y):
            return super().fit(X.assign(colour=X["colour"].cat.as_ordered()), y)

    assert compare(file, Mine(), methods=[], **QUICK).results.failures.empty


@pytest.mark.parametrize(
    ("scoring", "has_ela"),
    [
        ("balanced_accuracy", True),
        ("roc_auc", True),
        (make_scorer(f1_score), True),
        ("neg_log_loss", False),
        ("matthews_corrcoef", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_ela_is_given_where_the_score_allows_it(file, scoring, has_ela):
    comparison = compare(file, methods=["ImNB", "MixedNB"], scoring=scoring, **QUICK)
    clean, noisy = comparison.means().to_numpy()
    assert np.isfinite(noisy).all()
    if has_ela:
        assert comparison.ela().loc[0.3].to_numpy() == pytest.approx((1 - noisy) / clean)
    else:
        assert comparison.ela() is None


def test_one_data_set_gets_the_corrected_t_test():
    guess = {"Guess": DummyClassifier()}
    comparison = compare(
        mixed(n=200), guess, methods=["ImNB", "MixedNB"], folds=5, repeats=2, noise=0
    )
    scores = comparison.results.scores.set_index("method")["score"]
    d = scores["Guess"].to_numpy() - scores["ImNB"].to_numpy()
    error = np.sqrt((1 / 10 + 1 / 4) * d.var(ddof=1))
    test = comparison.tests().set_index("b").loc["ImNB"]
    assert test["p"] == pytest.approx(2 * stats.t.sf(abs(d.mean()) / error, 9))
    assert test["margin"] == pytest.approx(2.262157 * error)  # one pair of the three is left
    assert comparison.findings()[0].endswith("Guess is significantly worse than ImNB and MixedNB.")
    assert "corrected resampled t-test" in comparison.paragraph()


@pytest.fixture(scope="module", params=[2, 5], ids=["few sets", "many sets"])
def awkward(request, tmp_path_factory):
    """A report in which every name is markup in some language."""
    folder = tmp_path_factory.mktemp("report")
    data = {name: mixed(i) for i, name in enumerate(NAMES[: request.param])}
    classifiers = {name: ImpreciseMEstimateNB(m=i + 1) for i, name in enumerate(NAMES[::-1])}
    return compare(data, classifiers, methods=[], out=folder, **QUICK), folder


def test_the_page_stands_alone_and_names_stay_text(awkward):
    comparison, folder = awkward
    page = Page(folder / "report.html")
    outside = {link for link in page.links if not link.startswith(("data:image/svg+xml", "#"))}
    assert page.links and outside <= {"scores.csv", "confusion.csv"}  # which it only offers
    assert set(NAMES) <= set(page.texts)
    assert comparison.paragraph() in page.texts
    written = {file.name for file in folder.rglob("[!.]*.*")} - {"report.html"}
    assert written <= set(page.texts)
    assert {name[-3:] for name in written} == {"csv", "tex", "pdf"}


def test_the_scores_file_is_exact_and_holds_no_formula(awkward):
    comparison, folder = awkward
    scores = pd.read_csv(folder / "scores.csv", converters={"score": float})
    assert_frame_equal(
        scores, comparison.results.scores.replace("=1+1", "'=1+1"), check_dtype=False
    )


def test_the_latex_is_escaped(awkward):
    latex = (awkward[1] / "exports/means.tex").read_text(encoding="utf-8")
    assert all(name in latex for name in (r"50\%\_a", r"\$x\$", r"{<}b\ensuremath{>}"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(awkward, tmp_path):
    shutil.copytree(awkward[1] / "exports", tmp_path, dirs_exist_ok=True)
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "all"], cwd=tmp_path)
    assert (tmp_path / "all.pdf").is_file()
    assert "Overfull" not in (tmp_path / "all.log").read_text(errors="replace")


def test_many_data_sets_get_the_rank_test():
    data = [mixed(seed) for seed in range(6)]
    comparison = compare(data, DummyClassifier(), methods=["ImNB", "MixedNB"], **QUICK)
    expected = holm_test(comparison.results.table(0))
    assert_frame_equal(comparison.tests().query("noise == 0")[list(expected)], expected)
    assert "DummyClassifier ranks significantly worse than" in comparison.findings()[0]


class Forgetful(DummyClassifier):
    def __init__(self, depth=1):
        self.max_depth = depth


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": 30}, r"write 0\.3"),
        ({"methods": ["SVM"]}, "no method 'SVM'"),
        ({"methods": []}, "nothing to compare"),
        ({"classifiers": LinearRegression()}, "regressor"),
        ({"classifiers": LogisticRegression}, "pass an instance"),
        ({"classifiers": StandardScaler()}, "no scikit-learn classifier"),
        ({"classifiers": {"Mine": Forgetful()}}, "Mine cannot be cloned"),
        ({"folds": 1}, "folds"),
        ({"scoring": ["accuracy", "acuracy"]}, "did you mean"),
        ({"noise_model": "pairs"}, "pair"),
        ({"groups": "colour"}, "groups has a missing value in row"),
        ({"groups": np.arange(60) % 3}, "3 groups cannot fill 10 folds"),
        ({"groups": "color"}, "did you mean 'colour'"),
        ({"classifiers": {r"$\oops$": DummyClassifier()}, "math": True}, "cannot be typeset"),
        ({"folds": 30, "scoring": "roc_auc"}, r"class '0' has 2\d rows, and.*--folds"),
    ],
)
def test_bad_requests_are_refused_before_any_work(options, message, monkeypatch):
    monkeypatch.setattr("nbcore.report._compare.run_study", None)
    with pytest.raises(ValueError, match=message):
        compare(mixed(), **options)


def command(file, *more):
    quick = ["--folds", "3", "--repeats", "1", "--noise", "0", "0.3", "--jobs", "1"]
    return main(["compare", str(file), *quick, "--out", str(file.parent / "out"), *more])


def test_the_command_runs_the_defaults_and_a_module_beside_the_data(file, monkeypatch, capsys):
    monkeypatch.chdir(file.parent)
    monkeypatch.syspath_prepend("unused")  # so that the path is restored afterwards
    (file.parent / "her_models.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\n"
        "def tree(depth): return DecisionTreeClassifier(max_depth=depth)"
    )
    assert command(file, "--target", "y", "--classifier", "Stump=her_models:tree(depth=1)") == 0
    assert "trial: 60 rows, 2 features" in capsys.readouterr().out
    methods = pd.read_csv("out/scores.csv")["method"].unique().tolist()
    assert methods == ["Stump", "Classical NB", "Laplace NB", "mNB", "ImNB", "MixedNB", "RobustNB"]
    assert "max_depth=1" in (file.parent / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("methods", [[], ["ImNB", "mNB"]])
def test_a_failing_classifier_is_reported_and_the_rest_is_kept(file, capsys, methods):
    broken = "sklearn.linear_model:LogisticRegression(C=-1)"
    assert command(file, "--classifier", broken, "--methods", *methods) == 1
    assert "LogisticRegression failed on trial" in capsys.readouterr().err
    assert "LogisticRegression failed on trial" in Page(file.parent / "out/report.html").texts
    assert pd.read_csv(file.parent / "out/scores.csv")["score"].count() == 6 * len(methods)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--target", "color"], "did you mean 'colour'"),
        (["--target", "size"], "continuous"),
        (["--target", "y", "--target", "y"], "once for each file"),
        (["--noise", "30"], "write 0.3"),
        (["--scoring", "acuracy"], "did you mean 'accuracy'"),
        (["--folds", "100"], "trial"),
        (["--out", __file__], "is not a folder"),
        (["--classifier", "forest"], "module:Class"),
        (["--classifier", "sklearn.tree:Oak"], "no attribute 'Oak'"),
        (["--classifier", "sklearn.svm:SVC(kernel=rbf)"], "rbf is no number"),
    ],
)
def test_the_command_refuses_in_one_line(file, capsys, more, message):
    assert command(file, *more) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_command_does_not_overwrite_its_input(file):
    scores = file.rename(file.with_name("scores.csv"))
    before = scores.read_bytes()
    assert command(scores, "--out", str(scores.parent)) == 2
    assert scores.read_bytes() == before
