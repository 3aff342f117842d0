"""Free text beside TF-IDF with logistic regression: ``python -m benchmarks.text [PART...]``.

The parts are accuracy, audit (which needs cleanlab), checks and scale. They print the tables of
docs/text.md. To cap the cost, accuracy has one three-fold split, and each time is taken once.
"""

import argparse
import resource
import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from nbcore import RobustStack, TextNB, audit_labels, load_dataset
from nbcore.papers.text import FILE

from .audit import one_draw
from .measure import cpu_time

SETS = ["cause", "yoruba", "ag-news", "sms-spam"]
TERMS = {
    "words": {"token_pattern": r"(?u)\b\w+\b"},
    "pairs": {"token_pattern": r"(?u)\b\w+\b", "ngram_range": (1, 2), "min_df": 2},
    "letters": {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2},
}
DRAWS = 100
RIVAL = "logistic regression"
STRENGTHS = (0.3, 1, 3, 10, 30, 100, 1000)


def split(texts: np.ndarray, labels: np.ndarray, n: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Draw stratified folds that keep each repeated text whole."""
    ids, distinct = pd.factorize(texts)
    first = np.unique(ids, return_index=True)[1]
    folds = StratifiedKFold(n, shuffle=True, random_state=0).split(distinct, labels[first])
    return [(np.flatnonzero(np.isin(ids, a)), np.flatnonzero(np.isin(ids, b))) for a, b in folds]


def vectoriser(terms: str) -> TfidfVectorizer:
    """Return one of the rival's three kinds of TF-IDF."""
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **TERMS[terms])


def logistic(C: float) -> LogisticRegression:
    """Return the rival's classifier, with the solver that is quickest on such wide tables."""
    return LogisticRegression(C=C, solver="newton-cg", warm_start=True)


def tuned(matrices: dict, labels: np.ndarray, folds: list) -> tuple[str, float]:
    """Choose the terms and C by their accuracy in inner folds, on the labels that are given."""
    right = dict.fromkeys(product(TERMS, STRENGTHS), 0)
    for (terms, Z), (train, test) in product(matrices.items(), folds):
        model, known, new = logistic(1), Z[train], Z[test]
        for C in STRENGTHS:
            model.set_params(C=C).fit(known, labels[train])
            right[terms, C] += (model.predict(new) == labels[test]).sum()
    return max(right, key=right.get)


def accuracy() -> pd.DataFrame:
    """Train on the true or the given labels, test on the true ones, and store the means."""
    rows = []
    for data in map(load_dataset, SETS):
        texts, true = data.X.iloc[:, 0].to_numpy(object), data.y.to_numpy(object)
        for train, test in split(texts, true, 3):
            fitted = {terms: vectoriser(terms) for terms in TERMS}
            matrices = {terms: v.fit_transform(texts[train]) for terms, v in fitted.items()}
            for kind, labels in {"true": data.y, "given": data.noisy_y}.items():
                if labels is None:
                    continue
                y = labels.to_numpy(object)[train]
                # From 3,000 rows on, one inner fold of the three has to do.
                inner = split(texts[train], y, 3)[: 3 if len(train) < 3000 else 1]
                terms, C = tuned(matrices, y, inner)
                rival = logistic(C).fit(matrices[terms], y)
                row = {RIVAL: rival.score(fitted[terms].transform(texts[test]), true[test])}
                for model in (TextNB(), RobustStack(random_state=0)):
                    model.fit(data.X.iloc[train], y)
                    row[type(model).__name__] = model.score(data.X.iloc[test], true[test])
                print(f"{data.name}, {kind}: the rival takes {terms}, C={C}", file=sys.stderr)
                rows.append({"set": data.name, "labels": kind, **row})
    table = 100 * pd.DataFrame(rows).groupby(["set", "labels"], sort=False).mean()
    FILE.parent.mkdir(exist_ok=True)
    table.round(2).to_csv(FILE, lineterminator="\n")
    table.loc[("mean", ""), :] = table.mean()
    return table.assign(lead=table["RobustStack"] - table[RIVAL]).round(1)


def audit() -> pd.DataFrame:
    """Rank the real wrong labels. cleanlab gets five-fold probabilities of the tuned rival."""
    from cleanlab.rank import get_label_quality_scores

    rows = {}
    for data in map(load_dataset, SETS[:3]):
        texts, given = data.X.iloc[:, 0].to_numpy(object), data.noisy_y.cat.codes.to_numpy(int)
        wrong, folds = (data.y != data.noisy_y).to_numpy(), split(texts, given, 5)
        # These see no label, so the folds may share them, as the stack's do.
        matrices = {terms: vectoriser(terms).fit_transform(texts) for terms in TERMS}
        choice = tuned(matrices, given, folds[: 5 if len(texts) < 3000 else 1])
        found = audit_labels((data.X, data.noisy_y), progress=False).rows["probability"]
        rows[data.name] = {"nbcore": roc_auc_score(wrong, found)}
        for name, (terms, C) in {"tuned": choice, "default": ("words", 1)}.items():
            how = {"cv": folds, "method": "predict_proba"}
            proba = cross_val_predict(logistic(C), matrices[terms], given, **how)
            quality = get_label_quality_scores(given, proba)
            rows[data.name][f"cleanlab, {name}"] = roc_auc_score(wrong, -quality)
    return pd.DataFrame(rows).T.round(3)


def checks() -> pd.DataFrame:
    """Draw 100 rows to check, as ``benchmarks.audit`` does on tables."""
    rows = {}
    for data in map(load_dataset, SETS[:3]):
        audits = [audit_labels((data.X, y), progress=False) for y in (data.noisy_y, data.y)]
        draws = [one_draw(*audits, data.y.astype(object), seed) for seed in range(DRAWS)]
        rows[data.name] = {"wrong": (data.noisy_y != data.y).mean(), **pd.DataFrame(draws).mean()}
    return pd.DataFrame(rows).round(3)


def short_texts(n: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Make texts of 20 words, each from halves of two news items of one class."""
    news, rng = load_dataset("ag-news"), np.random.default_rng(0)
    items, classes = news.X["text"].str.split().tolist(), news.y.cat.codes.to_numpy(int)
    labels, members = rng.integers(4, size=n), [np.flatnonzero(classes == c) for c in range(4)]

    def ten_words(label: int) -> list[str]:
        item = items[members[label][rng.integers(len(members[label]))]]
        return item[(start := rng.integers(max(1, len(item) - 9))) : start + 10]

    return pd.DataFrame({"text": [" ".join(ten_words(c) + ten_words(c)) for c in labels]}), labels


def scale() -> pd.DataFrame:
    """Time one fit of the stack, and five folds of the rival on words, without any tuning."""
    rows = {}
    for n in (10_000, 100_000):
        X, y = short_texts(n)
        RobustStack(random_state=0).fit(X[:200], y[:200])
        ours = cpu_time(partial(RobustStack(random_state=0).fit, X, y), repeats=1)[0]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 2**20 if sys.platform == "darwin" else 2**10
        rival = make_pipeline(vectoriser("words"), logistic(3))
        theirs = cpu_time(partial(cross_val_predict, rival, X["text"], y, cv=5), repeats=1)[0]
        rows[n] = {"stack, CPU-s": ours, "rival, CPU-s": theirs, "peak MiB": peak}
    return pd.DataFrame(rows).T.round(1)


if __name__ == "__main__":
    # Scale comes first, so that the peak of memory is its own.
    parts = {"scale": scale, "accuracy": accuracy, "audit": audit, "checks": checks}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    chosen = parser.parse_args().parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}")
    with threadpool_limits(1):
        for name in filter(chosen.__contains__, parts):
            print(parts[name]().to_string(), end="\n\n", flush=True)
