"""Identifiers are no features, repeated ones are the groups, and copies stay in one fold."""

import uuid

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nbcore import (
    PSONB,
    ConformalSets,
    Dataset,
    KNNClassifier,
    MixedNB,
    TunedNB,
    WekaStratifiedKFold,
    add_label_noise,
    audit_labels,
    compare,
    load_dataset,
    load_suite,
    read_dataset,
    run_study,
)
from nbcore.cli import main
from nbcore.datasets._prepare import prepare
from nbcore.folds import GroupedStratifiedKFold, inner_folds, splits_a_group

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
ROW = np.arange(400)
WHO = ROW // 5
COINS = RNG.choice(["ill", "well"], 80)[WHO]
COPIES = pd.DataFrame(RNG.normal(size=(80, 3))[WHO], columns=list("abc")).assign(y=COINS)
VISITS = COPIES.assign(a=COPIES["a"] + RNG.normal(0, 0.01, 400))
UUIDS = np.array([str(uuid.UUID(bytes=RNG.bytes(16))) for _ in ROW])
PATIENTS = [f"P{i + 1:03}" for i in WHO]
NEAREST = {"1-NN": KNeighborsClassifier(1)}
QUICK = {"methods": [], "noise": 0, "repeats": 1, "folds": 5}


def with_columns(table=VISITS, **columns):
    return pd.concat([pd.DataFrame(columns), table], axis=1)


def in_each_form(frame, folder, **options):
    frame.to_csv(folder / "t.csv", index=False)
    forms = [folder / "t.csv", frame, Dataset("d", frame.iloc[:, :-1], frame["y"])]
    once = prepare(forms, **options)
    for data, again in zip(once, prepare(once), strict=True):
        assert data.X.equals(again.X) and data.notes == again.notes
    return once


def score(*data, **options):
    return compare(*data, **QUICK | options).means().iloc[0, 0]


ONE_A_ROW = {
    "id": ROW + 1,
    "ID": RNG.permutation(400),
    "PassengerId": RNG.choice(10**6, 400, replace=False),
    "recordid": 7 * ROW,
    "Sample No.": 3 * ROW + 1000,
    "Unnamed: 0": ROW % 150,
    "index": ROW % 200,
    "with holes": np.sort(RNG.choice(500, 400, replace=False)),
    "case_id": np.where(ROW % 4, ROW, np.nan),
    "lfd": RNG.permutation(400) + 5001,
    "token": UUIDS,
    "tube": [f"T-{i:04}" for i in ROW],
    "who": [f"Ann {chr(65 + i % 26)}{chr(97 + i // 26)}" for i in ROW],
}


@pytest.mark.parametrize("name", ONE_A_ROW)
def test_an_identifier_of_rows_is_left_out(name, tmp_path):
    for data in in_each_form(with_columns(**{name: ONE_A_ROW[name]}), tmp_path):
        assert list(data.X) == list("abc") and data.groups is None
        assert [note.kind for note in data.notes if name in note.columns] == ["left out"]


REPEATED = {
    "patient_id": PATIENTS,
    "PatientID": 17 * WHO + 1000,
    "subject": WHO,
    "Participant": ROW // 40,
    "id_paciente": WHO,
    "Customer No": WHO,
    "user": UUIDS[WHO],
    "Chiffre": PATIENTS,
    "hash": UUIDS[WHO],
    "animal": WHO,
    "lfd": WHO + 1,
    "num_patient": 17 * WHO + 1000,
    "Teilnehmer": WHO,
    "player": PATIENTS,
    "loan_no": 13 * WHO + 50,
}


@pytest.mark.parametrize("name", REPEATED)
def test_a_repeated_identifier_becomes_the_groups(name, tmp_path):
    frame = with_columns(**{name: REPEATED[name]})
    found = in_each_form(frame, tmp_path)
    found += prepare([frame.set_index(name)]) + prepare(tmp_path / "t.csv", drop=name)
    with pytest.warns(UserWarning, match="repeated identifier"):
        found += prepare(read_dataset(tmp_path / "t.csv", drop=name))
    for data in found:
        assert list(data.X) == list("abc") and data.groups.name == name
        assert (pd.factorize(data.groups)[0] == pd.factorize(frame[name])[0]).all()
        assert "groups= (--groups)" in data.notes[-1] and "Warning" not in data.summary()


FEATURES = {
    "year": 1700 + ROW,
    "built": 1930 + WHO,
    "age": 18 + WHO,
    "patient_age": 18 + WHO,
    "ward": [f"W{i:03}" for i in ROW // 10],
    "country": [chr(65 + i % 26) + chr(97 + i // 26) for i in WHO],
    "income": np.sort(RNG.choice(10**5, 400, replace=False)),
    "reynolds_number": RNG.choice(10**6, 400, replace=False),
    "points": RNG.integers(60, size=400),
    "visit_no": ROW % 5,
    "num_employee": RNG.geometric(0.05, 400),
    "wavelength": 380 + ROW,
    "subject": np.resize(list("ABCDEFGHIJKL"), 400),
    "student": ROW % 2,
    "uric_acid": RNG.choice(10**4, 400, replace=False),
    "ID": RNG.normal(size=400),
    "diagnosis": [f"{chr(65 + i % 20)}{10 + i}" for i in WHO],
    "comment": [f"the pain eased on day {i}" for i in ROW],
    "note": [f"这位病人今天感觉好多了{i}" for i in ROW],
}


@pytest.mark.parametrize("name", FEATURES)
def test_a_real_feature_stays(name, tmp_path):
    for data in in_each_form(with_columns(**{name: FEATURES[name]}), tmp_path):
        assert name in data.X and data.groups is None
        assert not any(name in note.columns and "keep" in note for note in data.notes)


def test_the_papers_sets_keep_their_features_and_but_for_two_their_folds(full_data):
    sets = load_suite("imnb")
    changed = {
        old.name: ([name for name in old.X if name not in new.X], new.groups is not None)
        for old, new in zip(sets, prepare(sets), strict=True)
        if new.groups is not None or new.notes != old.notes
    }
    assert changed == {
        "flags": (["name"], False),
        "spectf": ([], True),
        "tae": ([], True),
        "vowel": (["Speaker Number"], True),
    }


def test_patients_cannot_be_recognised_unless_the_user_says_so(tmp_path):
    frame = with_columns(patient_id=PATIENTS)
    with pytest.warns(UserWarning, match="'patient_id' is no feature.*--groups.*--keep") as caught:
        comparison = compare(frame, NEAREST, **QUICK)
    assert len(caught) == 1 and comparison.means().iloc[0, 0] < 0.65
    assert "80 groups in 'patient_id'" in comparison.paragraph()
    assert "--keep" not in comparison.paragraph()
    assert score(frame, NEAREST, keep="patient_id") > 0.95
    with pytest.warns(UserWarning, match="'patient_id' was left out"):
        assert score(frame, NEAREST, groups=False) > 0.95


def test_hospitals_patients_and_raters(tmp_path):
    for data in in_each_form(with_columns(hospital_id=ROW // 50), tmp_path):
        assert data.groups is None and data.X["hospital_id"].dtype == "category"
        assert "groups= (--groups)" in data.notes[-1]
    for size in (50, 20):
        (data,) = prepare(with_columns(hospital_id=ROW // size, patient_id=WHO))
        assert data.groups.name == "patient_id" and list(data.X) == ["hospital_id", *"abc"]
    (data,) = prepare(with_columns(family_id=ROW // 10, patient_id=WHO, visit_id=ROW))
    assert data.groups.name == "family_id" and list(data.X) == list("abc")
    crossed = with_columns(patient_id=WHO, rater_id=RNG.integers(40, size=400))
    with pytest.raises(ValueError, match=r"'patient_id', 'rater_id' cross.*groups="):
        prepare(crossed)
    for frame in (crossed, crossed.set_index("rater_id")):
        (data,) = prepare(frame, groups="rater_id")
        assert data.groups.nunique() == 40 and list(data.X) == list("abc")


def test_a_row_without_an_identifier_is_a_group_by_itself():
    (data,) = prepare(with_columns(patient_id=np.where(ROW < 10, np.nan, WHO)))
    assert data.groups.nunique() == 10 + 78


def test_an_index_that_starts_again_is_no_group():
    assert prepare(VISITS.set_axis(ROW % 100))[0].groups is None
    assert prepare(VISITS.set_axis(PATIENTS))[0].groups.nunique() == 80


def test_identifiers_alone_are_refused():
    with pytest.raises(ValueError, match="no feature but the identifier 'id'"):
        prepare(pd.DataFrame({"id": ROW, "y": COINS}))


def picky():
    return make_pipeline(make_column_transformer((StandardScaler(), ["id", "a"])), NEAREST["1-NN"])


@pytest.mark.parametrize("options", [[], ["--classifier", "test_roles:picky"]])
def test_predict_ignores_an_identifier_and_writes_it_out(tmp_path, options, capsys):
    rows = pd.DataFrame({"id": ROW, "a": RNG.normal(ROW // 200, 0.5), "y": ROW // 200})
    train, new, out = (tmp_path / name for name in ("train.csv", "new.csv", "out.csv"))
    rows.to_csv(train, index=False)
    rows.assign(id=ROW + 400).to_csv(new, index=False)
    options = options or ["--classifier", "nbcore:LaplaceNB"]
    assert main(["predict", str(train), str(new), "--out", str(out), *options]) == 0
    written = pd.read_csv(out)
    assert (written["id"] == ROW + 400).all() and (written["predicted"] == rows["y"]).mean() > 0.7
    assert "'id' was left out" in capsys.readouterr().out


def test_a_text_pipeline_gets_single_words_that_all_differ():
    frame = with_columns(word=[f"{y}{i}x" for i, y in enumerate(COINS)])
    letters = make_column_transformer((CountVectorizer(analyzer="char"), "word"))
    assert score(frame, make_pipeline(letters, KNeighborsClassifier(1))) > 0.95


def test_the_audit_sees_copies_behind_their_numbers():
    wine = load_dataset("wine")
    noisy = add_label_noise(wine.y, 0.15, random_state=0)
    frame = pd.concat([wine.X.assign(y=noisy)] * 3, ignore_index=True)
    frame.insert(0, "id", RNG.permutation(len(frame)))
    with pytest.warns(UserWarning, match="'id' was left out|duplicate rows"):
        audit = audit_labels(frame)
    wrong = np.tile(np.asarray(noisy) != np.asarray(wine.y), 3)
    assert (audit.rows["probability"][wrong] > 0.5).sum() >= 66


@pytest.mark.parametrize("carried", [{}, {"n": 3 * ROW}, {"copy_id": ROW % 5}])
def test_copies_stay_in_one_fold_unless_a_splitter_is_named(carried):
    frame = with_columns(COPIES, **carried)
    blind = {
        "1-NN": make_pipeline(make_column_transformer(("passthrough", ["a"])), NEAREST["1-NN"])
    }
    with pytest.warns(UserWarning, match="duplicate rows.*name a splitter") as caught:
        assert run_study(blind, frame, cv=5).table().iloc[0, 0] < 0.65
    assert [warning.filename for warning in caught] == [__file__]
    assert run_study(blind, frame, cv=WekaStratifiedKFold(5)).table().iloc[0, 0] > 0.95
    with pytest.warns(UserWarning, match="duplicate rows.*--no-groups|a category"):
        assert score(frame, blind) < 0.65


def test_groups_that_share_copies_are_joined():
    (data,) = prepare(with_columns(COPIES, patient_id=2 * WHO + (ROW % 5 < 2)))
    assert (pd.factorize(data.groups)[0] == WHO).all()


def test_duplicates_that_chance_explains_move_nothing_but_a_few_copies_do():
    names = ["vote", "balance-scale", "breast-cancer", "spect", "soybean", "car", "iris", "glass"]
    assert all(data.groups is None for data in prepare(map(load_dataset, names)))
    for n, d, k in [(500, 6, 2), (300, 3, 4), (2000, 5, 3)]:
        X = np.random.default_rng(0).integers(k, size=(n, d))
        assert prepare((pd.DataFrame(X.astype(str)), X.sum(axis=1) % 2))[0].groups is None
    assert prepare(COPIES.iloc[5 * (np.arange(100) % 80)])[0].groups.nunique() == 80


def test_inner_folds_keep_copies_together_whatever_holds_them():
    X, texts = COPIES[list("abc")], [f"note on case {i} of the trial" for i in WHO]
    for rows in (X, X.assign(id=ROW), X.to_numpy(), csr_array(X), X.values.tolist(), texts):
        assert not splits_a_group(inner_folds(5, rows, COINS), WHO)
    assert splits_a_group(inner_folds(WekaStratifiedKFold(5), X, COINS), WHO)
    assert TunedNB(KNNClassifier(), {}).fit(X, COINS).best_score_ < 0.7
    assert PSONB(KNNClassifier(), n_particles=2, n_generations=1).fit(X, COINS).best_score_ < 0.7
    for seed in (None, 0):
        sets = ConformalSets(KNeighborsClassifier(1), noise_rate=0, random_state=seed).fit(X, COINS)
        assert sets.threshold_ == 1


def test_both_splitters_keep_groups_whole_also_under_routing():
    X, options = VISITS[list("abc")], {"params": {"groups": WHO}, "return_indices": True}
    for cv in (WekaStratifiedKFold(3), GroupedStratifiedKFold(3)):
        assert not splits_a_group(list(cv.split(X, COINS, WHO)), WHO)
        with sklearn.config_context(enable_metadata_routing=True):
            rows = cross_validate(MixedNB(), X, COINS, cv=cv, **options)["indices"]
        assert not splits_a_group(list(zip(rows["train"], rows["test"], strict=True)), WHO)


def test_the_seed_of_a_study_moves_its_folds():
    def tested(**options):
        results = run_study({"": MixedNB()}, VISITS, keep_predictions=True, **options)
        return tuple(results.predictions["row"])

    assert tested(cv=3) == tested(cv=WekaStratifiedKFold(3), random_state=5)
    assert len({tested(cv=3, random_state=seed) for seed in range(3)}) == 3


def test_auc_with_too_few_positive_groups_is_refused_beforehand():
    data = Dataset("rare", VISITS[list("abc")], pd.Series(WHO < 4), groups=WHO)
    for run in (lambda **o: compare(data, **o), lambda **o: run_study(NEAREST, data, **o)):
        with pytest.raises(ValueError, match=r"^rare: AUC .* 'True' has 4 groups"):
            run(scoring="roc_auc")


def test_the_command_says_it_once_and_can_be_overruled(tmp_path, capsys):
    with_columns(COPIES, id=ROW).to_csv(tmp_path / "t.csv", index=False)
    command = ["compare", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out"), "-j", "1"]
    command += ["--methods", "--noise", "0", "--repeats", "1", "--folds", "3"]
    command += ["--classifier", "sklearn.tree:DecisionTreeClassifier"]
    for options, told in (([], 1), (["--no-groups"], 0)):
        assert main(command + options) == 0
        said = "".join(capsys.readouterr())
        assert (said.count("'id'"), said.count("rows would bias")) == (1, told)
        assert (pd.read_csv(tmp_path / "out" / "scores.csv")["score"].mean() < 0.7) == told


@pytest.mark.parametrize(
    "name", ["tweetid", "msgid", "N° patient", "número de cliente", "Kd.-Nr.", "患者编号", "用户ID"]
)
def test_identifiers_under_further_names(name):
    numbers = np.random.default_rng(0).choice(10**6, 400, replace=False)
    once, repeated = prepare([with_columns(**{name: v}) for v in (numbers, numbers[WHO])])
    assert list(once.X) == list(repeated.X) == list("abc")
    assert once.groups is None and repeated.groups.name == name


def test_repeated_addresses_are_groups_and_counts_are_features():
    addresses = [f"{UUIDS[i][:8]}@example.org" for i in WHO]
    counts = dict.fromkeys(["comment_num", "review", "n_patient"], ROW * 7 % 61)
    (data,) = prepare(with_columns(contact=addresses, **counts))
    assert data.groups.name == "contact" and list(data.X) == [*counts, *"abc"]


@pytest.mark.parametrize("name", ["No.", "S/N", "k"])
def test_a_row_number_may_have_been_given_twice(name):
    (data,) = prepare(with_columns(**{name: np.where(ROW % 100 == 7, ROW - 1, ROW)}))
    assert list(data.X) == list("abc") and data.groups is None


def test_lists_of_tokens_reach_a_pipeline_in_a_study_and_are_refused_elsewhere(tmp_path):
    frame = pd.DataFrame({"tokens": [[label, str(i)] for i, label in enumerate(COINS)], "y": COINS})
    counter = make_column_transformer((CountVectorizer(analyzer=list), "tokens"))
    methods = {"mine": make_pipeline(counter, KNeighborsClassifier(1))}
    data = Dataset("d", frame[["tokens"]], frame["y"])
    assert run_study(methods, data, cv=2, results_dir=tmp_path).table().iloc[0, 0] == 1
    with pytest.raises(ValueError, match="the cells of 'tokens' hold lists"):
        compare(frame)
