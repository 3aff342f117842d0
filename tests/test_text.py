"""Free text: words, the counting rules on them, and every way in which a table brings them."""

import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nbcore
from nbcore import ClassicalNB, LaplaceNB, MEstimateNB, MixedNB, TextNB, load_dataset
from nbcore.cli import main
from nbcore.datasets._prepare import prepare
from nbcore.text import words
from nbcore.text._columns import TEXT, message_groups, reads_as_text, text_codes

SMS = load_dataset("sms-spam-sample")
TRAIN, TEST = slice(0, None, 2), slice(1, None, 2)
TINY = pd.DataFrame({"m": ["win win cash", "win now", "see you now"]}, dtype=TEXT), list("SSH")


def counts(seed=0):
    rng = np.random.default_rng(seed)
    return sparse.csr_array(rng.poisson(0.5, (60, 12))), rng.integers(3, size=60)


def chinese(n=120, seed=0):
    """Sentences without spaces, whose class lies in one word of two characters."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    filler = list("我们今天的这个是在有了不和人他你说要去会")
    texts = [
        "".join([*rng.choice(filler, 5), ["上海", "海上"][c], *rng.choice(filler, 5)]) for c in y
    ]
    return pd.DataFrame({"文本": texts}), y


def test_the_sample_is_masked_and_distinct():
    messages = SMS.X["message"]
    assert SMS.y.value_counts().to_dict() == {"ham": 462, "spam": 158} and messages.is_unique
    assert not messages.str.contains(r"(?i)\d{5}|www|http|@\w+\.|box ?\d").any()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_marks_stay_in_their_words_however_they_were_typed(form):
    found = words(unicodedata.normalize(form, "Árẹ̀wá gbẹ̀san, हिन्दी Straße"))
    assert found == [
        unicodedata.normalize("NFC", w) for w in ["árẹ̀wá", "gbẹ̀san", "हिन्दी", "strasse"]
    ]


def test_ascii_is_split_as_any_other_text():
    for text in SMS.X["message"][:200]:
        assert words(f"{text} é") == [*words(text), "é"]
    assert words("iPhone很好👍") == ["iphone", "很", "好", "👍", "很好"]


def test_phrases_are_text_and_names_codes_and_categories_are_not():
    rng = np.random.default_rng(0)
    answers = ["strongly agree", "neither agree nor disagree", "do not know", "a bit", "not at all"]
    jobs = [f"{a} {b} operator" for a in "abcdefgh" for b in ["machine", "crane", "plant", "pump"]]
    others = [
        rng.choice(answers, 300),
        rng.choice(jobs, 300),
        [f"{a}son, Mr. {b}ed" for a in "ABCDEFGH" for b in "FJNRT"],
        [f"2024-01-05 10:{i:02}:00 AM" for i in range(60)],
        [f"user{i}@example.org" for i in range(60)],
        [a + b + c for a in "王李张刘" for b in "小大文" for c in "明华红"],
        np.arange(100),
    ]
    assert not any(reads_as_text(pd.Series(values)) for values in others)
    messages = SMS.X["message"].astype(object)
    texts = [messages, messages.str.upper(), messages[:40].repeat(9), chinese()[0]["文本"]]
    assert all(map(reads_as_text, texts))


def test_repeated_messages_share_a_group_but_stock_answers_do_not():
    X = pd.DataFrame({"m": ["Hello  there", "hello there", "bye", *[None] * 6, *["none"] * 6]})
    assert message_groups(text_codes(X, [0]), None).tolist() == [0, *range(14)]
    assert message_groups(text_codes(X[1:], [0]), None) is None
    joined = message_groups(text_codes(X, [0]), np.array([0, 1, 1, *range(2, 14)]))
    assert len(set(joined[:3])) == 1 and len(set(joined)) == 13


@pytest.mark.parametrize(("rule", "alpha"), [(MixedNB(0.5), 0.5), (ClassicalNB(), 1e-12)])
def test_sparse_counts_give_multinomial_naive_bayes(rule, alpha):
    X, y = counts()
    prior = np.bincount(y) + alpha
    oracle = MultinomialNB(alpha=alpha, class_prior=prior / prior.sum()).fit(X, y)
    model = clone(rule).fit(X, y)
    assert_allclose(model.predict_proba(X), oracle.predict_proba(X), atol=1e-9)
    assert_allclose(model.predict_proba(X.toarray()), oracle.predict_proba(X), atol=1e-9)
    assert_allclose(softmax(model.explain(X[[3]]).sum()), oracle.predict_proba(X[[3]])[0])


def test_counts_stay_sparse_and_may_come_in_batches():
    X, y = counts()
    wide = sparse.hstack([X, sparse.csr_array((60, 10**6), dtype=int)], format="csr")
    assert MEstimateNB().fit(wide, y).predict(wide).shape == (60,)
    batches = MEstimateNB().partial_fit(X[:20], y[:20], [0, 1, 2]).partial_fit(X[20:], y[20:])
    pd.testing.assert_frame_equal(batches.counts_, MEstimateNB().fit(X, y).counts_)
    with pytest.raises(ValueError, match="Negative"):
        batches.predict(-X)


def test_a_words_evidence_is_its_m_estimate_over_its_classs_share_of_words():
    model = TextNB(MEstimateNB(m=2)).fit(*TINY)
    share = np.array([3 + 1, 5 + 1]) / 10
    win = (np.array([0, 3]) + 2 * share) / (3 + 2) / share
    table = model.explain(["WIN, never seen, win"])
    assert table.index.tolist() == ["(prior)", "win"]
    assert_allclose(np.exp(table), [[2 / 5, 3 / 5], win**2])
    assert model.word_counts_.loc[("m", "win")].tolist() == [0, 3]


def test_words_and_other_columns_add_up():
    X = SMS.X.astype(object).assign(size=SMS.X["message"].str.len(), day=["a", "b"] * 310)
    X.iloc[1, 0] = None
    for rule in (LaplaceNB(), MixedNB()):
        both = TextNB(rule).fit(X[TRAIN], SMS.y[TRAIN])
        text = TextNB(rule).fit(X[TRAIN][["message"]], SMS.y[TRAIN])
        rest = clone(rule).fit(X[TRAIN][["size", "day"]], SMS.y[TRAIN])
        new = X[TEST]
        total = text.predict_log_proba(new[["message"]]) + rest.predict_log_proba(new.iloc[:, 1:])
        assert_allclose(both.predict_proba(new), softmax(total - rest.class_log_prior_, axis=1))
        table = pickle.loads(pickle.dumps(both)).explain(new.iloc[3])
        assert table.index[:3].tolist() == ["(prior)", "size", "day"]
        assert table.index[3].startswith("message: ")
        assert_allclose(softmax(table.sum()), both.predict_proba(new)[3])


def test_text_without_a_word_gives_the_prior():
    X = pd.DataFrame({"m": ["...", None, "", "-"]}, dtype=TEXT)
    assert_allclose(TextNB().fit(X, list("aaab")).predict_proba(X[:1]), [[2 / 3, 1 / 3]])


def test_the_order_of_chinese_characters_counts():
    X, y = chinese()
    assert TextNB().fit(X, y).score(*chinese(seed=1)) > 0.9


def test_only_a_counting_rule_can_count_words():
    with pytest.raises(ValueError, match="counting rule"):
        TextNB(nbcore.RobustNB()).fit(*TINY)


@parametrize_with_checks([TextNB()])
def test_estimator_checks(estimator, check):
    check(estimator)


def mixed(n=240, seed=0):
    """A table whose class shows in the text of half the rows, and in a number of the others."""
    rng = np.random.default_rng(seed)
    y, by_text = rng.integers(2, size=n), rng.random(n) < 0.5
    sentence = "le thé est à côté du café où l'été dure très longtemps déjà"
    filler = sentence.split()
    clue = np.where(by_text, np.array(["pêche", "péché"])[y], "rien")
    table = {
        "note": [" ".join([*rng.choice(filler, 6), word]) for word in clue],
        "size": np.where(by_text, np.nan, y * 4 + rng.normal(size=n)).round(2),
        "shop": rng.choice(["north end", "south end"], n),
        "class": np.array(["a", "b"])[y],
    }
    return pd.DataFrame(table)


@pytest.fixture(scope="module")
def stack():
    table = mixed()
    return nbcore.RobustStack(random_state=0).fit(table.iloc[:, :3], table["class"])


def test_the_stack_uses_words_and_other_columns_together(stack):
    new = mixed(seed=1)
    assert stack.score(new.iloc[:, :3], new["class"]) > 0.93
    assert {"ridge on words", "RobustNB"} <= {*stack.member_names_}
    odd = new.iloc[:2, :3].assign(note=[None, "完全不同"])
    assert np.isfinite(pickle.loads(pickle.dumps(stack)).predict_proba(odd)).all()


def test_the_stacks_explanation_names_the_word_that_decides(stack):
    row = {"note": "le thé est péché", "size": None, "shop": "north end"}
    table = stack.explain(row)
    assert (table["b"] - table["a"]).filter(like="note: ").idxmax() == "note: péché"
    assert_allclose(softmax(table.sum()), stack.predict_proba(pd.DataFrame([row]))[0])


def test_the_stack_reads_chinese_from_an_array():
    (X, y), (new, true) = chinese(), chinese(seed=1)
    model = nbcore.RobustStack(random_state=0).fit(X.to_numpy(), y)
    assert model.score(new.to_numpy(), true) > 0.9
    assert model.explain(["我们在上海的人"])[0].iloc[6:].idxmax() in ("上海", "上", "海")


def test_a_repeated_message_cannot_vouch_for_its_own_label():
    rng = np.random.default_rng(0)
    X = (
        SMS.X[:80]
        .loc[np.arange(80).repeat(3)]
        .reset_index(drop=True)
        .assign(second=rng.random(240))
    )
    y = rng.integers(2, size=80).repeat(3)
    model = nbcore.RobustStack(random_state=0).fit(X, y)
    assert (model.out_of_fold_proba_["ridge on words"].argmax(axis=1) == y).mean() < 0.7
    with pytest.warns(UserWarning, match="stays in one fold"):
        assert nbcore.run_study({"mNB": MEstimateNB()}, (X, y), cv=3).table().iloc[0, 0] < 0.7
    with pytest.warns(UserWarning, match="stays in one fold"):
        found = nbcore.compare((X, y), methods=["mNB"], noise=0, folds=3, repeats=1)
    assert found.means().iloc[0, 0] < 0.7


@pytest.mark.parametrize("cell", ["...", "same"])
def test_a_stack_survives_text_that_says_nothing(cell):
    X = pd.DataFrame({"m": [cell] * 11 + [None]}, dtype=TEXT)
    assert set(nbcore.RobustStack(random_state=0).fit(X, list("aab") * 4).predict(X[:11])) == {"a"}


def test_every_kind_of_classifier_gets_the_words_in_compare():
    own = {
        "sparse": LogisticRegression(C=10),
        "dense": make_pipeline(StandardScaler(), LogisticRegression()),
        "vectoriser": make_pipeline(CountVectorizer(), LogisticRegression()),
        "sets": nbcore.UtilitySets(LaplaceNB()),
        "stack": nbcore.RobustStack([LogisticRegression(C=10)], cv=2),
    }
    table = mixed().query("size.isna()").drop(columns="size").astype({"note": "category"})
    found = nbcore.compare(table, own, methods=["ImNB", "RobustNB"], noise=0, folds=2, repeats=1)
    assert (found.means().iloc[0] > 0.8).all(), found.means()


def test_a_study_learns_its_vocabulary_inside_each_fold():
    X, y = SMS.X.astype(object)[:200], SMS.y[:200]
    folds = list(KFold(2).split(X))
    rules = {"MixedNB": MixedNB(), "mNB": MEstimateNB()}
    scores = nbcore.run_study(rules, (X, y), cv=folds, scoring="neg_log_loss").scores
    for name, rule in rules.items():
        oracle = make_pipeline(CountVectorizer(analyzer=words), rule)
        expected = cross_val_score(oracle, X["message"], y, cv=folds, scoring="neg_log_loss")
        assert_allclose(scores.loc[scores["method"] == name, "score"], expected)


def test_a_file_has_its_text_found_and_the_options_overrule_that(tmp_path):
    file = tmp_path / "notes.csv"
    mixed()[["size", "shop", "class", "note"]].to_csv(file, index=False)
    data = nbcore.read_dataset(file)
    assert data.y.name == "class" and "Text: note" in data.summary()
    assert data.describe()["type"].tolist() == ["numeric", "categorical", "text"]
    told = nbcore.read_dataset(file, target="class", text="shop", categorical="note")
    for one in (told, *prepare(told)):
        assert one.describe()["type"].tolist() == ["numeric", "text", "categorical"]
    assert ("shop", "north") in TextNB().fit(told.X, told.y).word_counts_.index
    for options in ({"categorical": "note"}, {"target": "note"}):
        with pytest.raises(ValueError, match="'note' cannot be both text and"):
            nbcore.read_dataset(file, text="note", **options)


def test_unlabelled_messages_at_the_end_are_no_footnotes(tmp_path):
    table = mixed(60)[["note", "class"]]
    table.loc[50:, "class"] = None
    table.to_csv(tmp_path / "part.csv", index=False)
    assert len(nbcore.read_dataset(tmp_path / "part.csv").X) == 60


def test_predict_reads_new_messages_without_a_warning(tmp_path, capsys):
    train, new, out = (str(tmp_path / f"{name}.csv") for name in ("train", "new", "out"))
    SMS.X.assign(label=SMS.y)[TRAIN].to_csv(train, index=False)
    SMS.X[TEST].to_csv(new, index=False)
    rule = ["--classifier", "nbcore:MEstimateNB"]
    assert main(["predict", train, new, "--out", out, "--text", "message", *rule]) == 0
    assert "warning" not in capsys.readouterr().err
    expected = TextNB().fit(SMS.X[TRAIN], SMS.y[TRAIN]).predict(SMS.X[TEST])
    assert pd.read_csv(out)["predicted"].tolist() == expected.tolist()


def test_an_audit_finds_flipped_labels_by_the_words():
    noisy = nbcore.add_label_noise(SMS.y[TRAIN], 0.15, random_state=0)
    audit = nbcore.audit_labels(SMS.X[TRAIN].astype(object).assign(label=noisy))
    assert roc_auc_score(noisy != SMS.y[TRAIN], audit.rows["probability"]) > 0.95


def test_messages_between_tabs_keep_their_quotation_marks(tmp_path):
    messages = ['"Hello" she said to me', '"never closed, this one', *SMS.X["message"][:40]]
    lines = [f"{'ab'[i % 2]}\t{message}\n" for i, message in enumerate(messages)]
    (tmp_path / "raw.tsv").write_text("".join(lines), encoding="utf-8")
    assert nbcore.read_dataset(tmp_path / "raw.tsv", header_line=0).X["V2"].tolist() == messages
