"""The sets of ``real_noise.csv``. Each has files of its own form, and so a reader of its own."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..text._columns import TEXT
from ._arff import parse_arff
from ._dataset import Dataset

SAMPLE = "sms-spam-sample"  # the one that comes with nbcore
# The features, the true classes, and the labels given: one a row, or rows by annotators.
_Parts = tuple[pd.DataFrame, pd.Series, pd.Series | pd.DataFrame | None]


def read_real(name: str, files: list[Path]) -> Dataset:
    """Build a set from its files. Of several annotators' labels, ``noisy_y`` has one a row."""
    reader, credit = _SETS["sms-spam" if name == SAMPLE else name]
    X, true, given = reader(*files)
    classes = pd.CategoricalDtype(sorted(map(str, true.unique())))

    def as_classes(labels: pd.Series, name: object) -> pd.Series:
        return pd.Series(labels.to_numpy(object), name=name, dtype=object).astype(classes)

    annotations = None
    if isinstance(given, pd.DataFrame):
        annotations = pd.DataFrame({str(who): as_classes(given[who], who) for who in given})
        # Not the first label: on some sets that would be one annotator's throughout.
        lots = np.random.RandomState(0).uniform(1, 2, given.shape) * given.notna().to_numpy()
        given = pd.Series(given.to_numpy(object)[np.arange(len(given)), lots.argmax(axis=1)])
    noisy_y = None if given is None else as_classes(given, "given")
    X, y = X.reset_index(drop=True), as_classes(true, "class")
    return Dataset(name, X, y, (credit,), noisy_y=noisy_y, annotations=annotations)


def _by_annotator(answers: pd.DataFrame, items: pd.Series | list[int]) -> pd.DataFrame:
    """Turn lines of annotator, item and label into items by annotators; a first answer stands."""
    who, item, label = answers.columns
    first = answers.drop_duplicates([who, item])
    return first.pivot(index=item, columns=who, values=label).loc[items]


def _ceka(features: Path, truth: Path, answers: Path) -> _Parts:
    arff, _, listed = features.read_text(encoding="utf-8").partition("@ID-MAP")
    items = [int(item) for item in listed.split()]
    true = pd.read_csv(truth, sep="\t", header=None, index_col=0, dtype={1: str})[1]
    lines = pd.read_csv(answers, sep="\t", header=None, dtype={2: str})
    return parse_arff(arff).drop(columns="class"), true.loc[items], _by_annotator(lines, items)


def _labelme(features: Path, codes: Path, answers: Path, names: Path) -> _Parts:
    from sklearn.datasets import load_svmlight_file

    counts = load_svmlight_file(features)[0].toarray()  # a line's "label" is its length
    true = pd.read_csv(names, header=None)[0]
    name_of = dict(zip(pd.read_csv(codes, header=None)[0], true, strict=True))
    given = pd.read_csv(answers, sep=" ", header=None).map(name_of.get)
    X = pd.DataFrame(counts, columns=[f"V{j + 1}" for j in range(counts.shape[1])])
    return X, true, given.dropna(axis=1, how="all")


def _cause(sentences: Path, answers: Path) -> _Parts:
    table, lines = pd.read_csv(sentences).query("Annotation == 'cause'"), pd.read_csv(answers)
    causes = lines["judgement"].str.contains("[causes]", case=False, regex=False)
    lines = lines[["Work_id", "Sent_id"]].assign(label=np.where(causes, "yes", "no"))
    given = _by_annotator(lines, table["Unit_Id"]).dropna(axis=1, how="all")
    true = table["Trusted_Judgment"].map({0: "no", 1: "yes"})
    return _text(table["Unit"], "sentence"), true, given


def _ag_news(file: Path) -> _Parts:
    table, topics = pd.read_csv(file), dict(enumerate(["world", "sports", "business", "sci/tech"]))
    return _text(table["text"], "text"), table["gt"].map(topics), table["label"].map(topics)


def _yoruba(clean: Path, noisy: Path) -> _Parts:
    true, given = (pd.read_csv(file, sep="\t") for file in (clean, noisy))
    return _text(true["news_title"], "headline"), true["label"], given["label"]


def _sms(file: Path) -> _Parts:
    table = pd.read_csv(file, sep="\t", header=None, quoting=csv.QUOTE_NONE, na_filter=False)
    return _text(table[1], "message"), table[0], None


def _text(column: pd.Series, name: str) -> pd.DataFrame:
    return column.astype(TEXT).to_frame(name)


_CEKA = (
    "The noisy labels are the work of crowd workers. Cite J. Zhang and colleagues' CEKA, "
    "JMLR 16, 2015."
)
_SETS: dict[str, tuple[Callable[..., _Parts], str]] = {
    "leaves": (_ceka, _CEKA),
    "income": (_ceka, _CEKA),
    "labelme": (
        _labelme,
        "The noisy labels are the work of crowd workers, gathered by F. Rodrigues and colleagues.",
    ),
    "cause": (
        _cause,
        "The noisy labels are the work of crowd workers. Cite Dumitrache, Inel, Timmermans, "
        "Ortiz, Sips and Aroyo's CrowdTruth.",
    ),
    "ag-news": (
        _ag_news,
        "The noisy labels are the work of NoisyAG-News's annotators, on the AG corpus of news.",
    ),
    "yoruba": (
        _yoruba,
        "The noisy labels come from word lists. Cite Hedderich and colleagues, EMNLP 2020.",
    ),
    "sms-spam": (
        _sms,
        "Cite Almeida, Gómez Hidalgo and Yamakami's SMS Spam Collection, DocEng 2011.",
    ),
}
