"""Dawid and Skene's model: naive Bayes whose features are annotators, and whose class is unseen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu
from scipy.special import softmax

from .._support.prose import count
from ..datasets._dataset import Note, of_kind
from ..datasets._export import beside
from ..datasets._prepare import Prepared, prepare
from ..datasets._roles import left_out_note
from ..datasets._table import FileTable, find, option, tidy
from ..robust._stack import RobustStack, as_evidence
from ._answers import SHAPE, SHAPES, Answers, varying_columns
from ._judge import MIN_ROWS, Judge, checked_proba

_STEPS, _SETTLED = 100, 1e-6  # EM stops when the probabilities move less than this, on average
_TINY = 1e-10  # so that no label rules a class out
_VOTE, _NOTHING = "the vote", "\0"  # columns that stand in while the features are read


def combine_labels(
    annotations: Any,
    X: Any = None,
    *,
    item: Any = None,
    annotator: Any = None,
    label: Any = None,
    proba: Any = None,
    m: float | None = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> "Consensus":
    """Find each row's most probable class from several annotators' labels, and whom to trust.

    Annotators often err together, so the probabilities are too sure and the accuracies too high.
    To measure how often the consensus is wrong, pass it to :func:`audit_labels`.

    Parameters
    ----------
    annotations : DataFrame or array-like
        Rows by annotators, missing where one gave no label. Or a line for each label.
    X : DataFrame or array-like, optional
        The rows' features, which may be free text. A DataFrame is matched by its index.
    item, annotator, label : str, optional
        For a line for each label, the columns that say which row was labelled, by whom and as
        what. The label's may go unnamed if no other column could hold the labels, or if it has a
        name such as "label" or "answer".
    proba : array-like of shape (n_rows, n_classes), optional
        Any model's out-of-fold probabilities, in place of `X`. The columns are the sorted classes,
        unless a DataFrame names them.
    m : float, optional
        How many imaginary rows of each class an annotator has labelled as the crowd does; by
        default the number of classes. With 0 and no features, this is Dawid and Skene's own model.
    groups : str or array-like, optional
        A column of `X`, or a value for each row. Rows of one group never judge each other.
    random_state : int, default=0
    n_jobs : int, optional
        The seed and the threads of the :class:`RobustStack` that reads the features.

    Returns
    -------
    Consensus

    Examples
    --------
    >>> import pandas as pd
    >>> labels = pd.DataFrame(
    ...     {"ann": ["cat", "dog", "dog"], "bob": ["cat", "Dog", None], "eve": ["dog"] * 3}
    ... )
    >>> combine_labels(labels).labels.tolist()
    ['cat', 'dog', 'dog']
    """
    if X is not None and proba is not None:
        raise ValueError("proba takes the place of X, so pass only one of them")
    if m is not None and not 0 <= m < np.inf:
        raise ValueError(f"m must be 0 or more; got {m}")
    table = _as_frame(annotations)
    if item is None and annotator is None and label is None:
        answers = Answers.of_columns(table)
    else:
        answers = Answers.of_lines(table, Answers.columns_of(table, item, annotator, label))

    data = None
    if proba is not None:
        everything = np.ones(len(answers.items), bool)
        proba = checked_proba(proba, answers.classes.to_numpy(), everything)
    if X is not None:
        vote = answers.as_labels(answers.votes())
        pair = {"X": (_by_item(X, answers.items, table.index), vote)}
        (data,) = prepare(pair, groups=groups, as_written=True, aloud=True)
        proba = _proba_from_features(answers, data, random_state, n_jobs)
    return Consensus(answers, proba, len(answers.classes) if m is None else m, data)


def _as_frame(annotations: Any) -> pd.DataFrame:
    if not isinstance(annotations, pd.DataFrame | dict):
        annotations = np.array(annotations, dtype=object)  # or else NaN among words becomes "nan"
        if annotations.ndim != 2:
            raise ValueError(f"{SHAPES}; got shape {annotations.shape}")
    if (table := pd.DataFrame(annotations)).empty:
        raise ValueError(f"{SHAPES}; got an empty table")
    return table


def _by_item(X: Any, items: pd.Index, lines: pd.Index) -> pd.DataFrame:
    """Return the features with a row for each item, in their order."""
    features, by_line = pd.DataFrame(X), len(lines) > len(items)
    if features.index.equals(items):
        return features
    if features.index.is_unique and items.isin(features.index).all():
        if not (by_line and features.index.equals(lines)):  # then its index only counts lines
            return features.loc[items]
    elif len(features) == len(items) and not by_line and not hasattr(X, "iloc"):
        return features.set_axis(items)
    raise ValueError(
        f"X must have one row for each of the {len(items):,} items, with their names as its "
        f"index; it has {count(len(features), 'row')}"
    )


def _proba_from_features(
    answers: Answers, data: Prepared, random_state: Any, n_jobs: int | None
) -> NDArray | None:
    """Fit the stack to the vote. Return its out-of-fold probabilities, if they beat chance."""
    votes = answers.votes()
    known = votes.any(axis=1)
    # The plain model breaks the ties.
    vote = (votes + Consensus(answers, None, votes.shape[1])._posterior / 2).argmax(axis=1)[known]
    classes = np.unique(vote)
    if len(classes) < 2 or len(vote) < max(MIN_ROWS, 2 * len(classes)):
        return None
    stack = RobustStack(random_state=random_state, n_jobs=n_jobs, progress="auto")
    stack.fit(data.X[known], vote, groups=data.labelled().group_codes())
    judge = Judge.of(stack.held_out_, stack.meta_learner_)
    if not judge.informative:
        return None
    scores = np.empty((len(votes), len(classes)))
    scores[known] = judge.meta_learner.scores(judge.evidence)
    if not known.all():
        scores[~known] = judge.meta_learner.scores(as_evidence(stack._base_proba(data.X[~known])))
    proba = np.full(votes.shape, 1 / len(vote))  # for a class that never won a vote
    proba[:, classes] = softmax(scores, axis=1)
    return proba / proba.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False, repr=False)
class Consensus:
    """The result of :func:`combine_labels`. Its tables are on the annotations' index, or items."""

    _answers: Answers
    _prior: NDArray | None  # each row's probabilities by its features
    _m: float
    _data: Prepared | None = None  # the features, for an audit's sheet

    @property
    def labels(self) -> pd.Series:
        """Each row's most probable class; missing where nobody gave a label."""
        return self._answers.as_labels(self._posterior)

    @property
    def proba(self) -> pd.DataFrame:
        """Each row's probabilities of the classes, if annotators erred independently."""
        return self._by_class(self._posterior)

    @property
    def votes(self) -> pd.DataFrame:
        """How many annotators gave each row each label."""
        return self._by_class(self._answers.votes())

    @property
    def feature_proba(self) -> pd.DataFrame | None:
        """The probabilities by the features alone; None unless those predict the vote."""
        return None if self._prior is None else self._by_class(self._prior)

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Each annotator's number of ``labels``, ``agreement`` and ``accuracy``.

        The agreement is the share of others' labels for the same rows that equal theirs. The
        accuracy is by their :meth:`confusion` matrix, and missing if nothing can judge it.
        """
        row, who, label, _, names, classes = self._answers
        votes, posterior, shape = self._answers.votes(), self._posterior, (len(names), len(classes))
        given, same, others = (
            pd.Series(np.bincount(who, weights, len(names)))
            for weights in (None, votes[row, label] - 1, votes.sum(axis=1)[row] - 1)
        )
        right = np.zeros(shape)
        np.add.at(right, (who, label), posterior[row, label])
        seen = _tally(who, row, (len(names), len(votes))) @ posterior
        recalls = self._estimate(right, seen, self._pooled.diagonal())
        accuracy = pd.Series(recalls @ posterior[votes.any(axis=1)].mean(axis=0))
        accuracy = accuracy.where((given > 0) & self._can_judge)
        columns = {"labels": given, "agreement": same / others, "accuracy": accuracy}
        return pd.DataFrame(columns).set_axis(names.rename("annotator"))

    def confusion(self, annotator: Any) -> pd.DataFrame:
        """Return an annotator's chance of giving each label (columns) to each true class (rows)."""
        row, who, label, items, names, classes = self._answers
        texts = list(map(str, names))
        theirs = who == texts.index(find(annotator, texts, "annotator"))
        counts = _tally(label[theirs], row[theirs], (len(classes), len(items))) @ self._posterior
        matrix = self._estimate(counts, counts.sum(axis=0), self._pooled).T
        matrix = matrix if self._can_judge else matrix * np.nan
        return pd.DataFrame(matrix, classes.rename("true"), classes.rename("given"))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each two annotators' common ``rows``, and the share on which they ``differ``."""
        row, who, label, items, names, classes = self._answers
        rows = _tally(who, row, (len(names), len(items)))
        alike = _tally(who, row * len(classes) + label, (len(names), len(items) * len(classes)))
        common, same = triu(rows @ rows.T, k=1), alike @ alike.T
        differ = 1 - same[common.row, common.col] / common.data if common.nnz else common.data
        index = [names[common.row].rename("annotator"), names[common.col].rename("other")]
        table = pd.DataFrame({"rows": common.data.astype(int), "differ": differ}, index)
        return table.sort_values(["differ", "rows"], ascending=False)

    def __repr__(self) -> str:
        row, _, _, items, names, _ = self._answers
        sizes = count(len(row), "label"), count(len(names), "annotator"), count(len(items), "row")
        return "<Consensus of {} from {} on {}>".format(*sizes)

    @cached_property
    def _posterior(self) -> NDArray:
        """Run EM: count as if the probabilities were the classes, and classify by those counts."""
        row, who, label, items, names, classes = self._answers
        # A pair of an annotator and a label is what a feature's value is to naive Bayes.
        pair, pairs = pd.factorize(who * len(classes) + label)
        giver, given = np.divmod(pairs, len(classes))
        occurs = _tally(pair, row, (len(pairs), len(items)))
        gave = _tally(giver, np.arange(len(pairs)), (len(names), len(pairs)))

        posterior = self._shares
        known = posterior.sum(axis=1) > 0
        if not self._can_judge:
            return np.where(known[:, None], posterior, posterior[known].mean(axis=0))
        for _ in range(_STEPS):
            counts = occurs @ posterior
            chances = self._estimate(counts, (gave @ counts)[giver], self._pooled[given])
            prior = known @ posterior / known.sum() if self._prior is None else self._prior
            scores = np.log(prior + _TINY) + occurs.T @ np.log(chances)
            before, posterior = posterior, softmax(scores, axis=1)
            if np.abs(posterior - before).mean() < _SETTLED:
                break
        return posterior

    def _estimate(self, counts: NDArray, totals: NDArray, pooled: NDArray) -> NDArray:
        """Return m-estimates, with the crowd's chances as their prior."""
        return (counts + (self._m + _TINY) * pooled) / (totals + self._m + _TINY)

    @cached_property
    def _pooled(self) -> NDArray:
        """The crowd's chance of each label (rows) for each class, by the shares of the votes.

        If EM could move it too, nothing would tie the classes to the labels where rows have few.
        """
        k = len(self._answers.classes)
        counts = self._answers.votes().T @ self._shares + np.eye(k) + 1 / k
        return counts / counts.sum(axis=0)

    @cached_property
    def _shares(self) -> NDArray:
        votes = self._answers.votes()
        return votes / votes.sum(axis=1, keepdims=True).clip(min=1)

    @property
    def _opinions(self) -> list[pd.DataFrame]:
        """What an audit weighs. The model alone is too sure to put rows in order of doubt."""
        opinions = (self._shares, self._posterior, self._prior)
        return [self._by_class(opinion) for opinion in opinions if opinion is not None]

    @cached_property
    def _can_judge(self) -> bool:
        """Whether any label has another beside it, or features."""
        return self._prior is not None or bool(np.bincount(self._answers.row).max() > 1)

    def _by_class(self, values: NDArray) -> pd.DataFrame:
        return pd.DataFrame(values, self._answers.items, self._answers.classes, copy=True)


def _tally(rows: NDArray, columns: NDArray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)


def read_consensus(path: Any, options: dict[str, Any], n_jobs: int | None) -> Consensus:
    """Combine a file's labels. Its other columns are read as any file's features are."""
    options = dict(options)
    annotators, item, annotator, label = (options.pop(key, None) for key in (*SHAPE, "target"))
    if annotators is not None and (item, annotator) != (None, None):
        raise ValueError(f"give either {option('annotators')}, or {option('item')} and --annotator")
    if "noisy_target" in options or (annotators is not None and label is not None):
        raise ValueError(
            "the labels to audit are the annotators' consensus, so there is no target to name; "
            f"leave a column of true classes out with {option('drop')}"
        )
    missing, dropped = (np.ravel(options.get(key, [])).tolist() for key in ("missing", "drop"))
    found: list[tuple[Answers, pd.DataFrame]] = []

    def by_item(table: FileTable) -> None:
        rows = table.as_written()
        if annotators is not None:
            used = [find(name, list(rows), "column") for name in np.ravel(annotators)]
            answers = Answers.of_columns(rows[used], missing)
        else:
            names = Answers.columns_of(
                rows.drop(columns=dropped, errors="ignore"), item, annotator, label
            )
            answers = Answers.of_lines(rows, names, missing)
            rows, used = _first_lines(table, rows, dropped, *names)
        if "consensus" in rows and "consensus" not in used:  # such as a corrected copy's
            table.notes.append(left_out_note(["consensus"], ", as it would vouch for itself"))
            used.append("consensus")
        cells = table.cells.loc[rows.index].drop(columns=list({*used} - {*dropped}))
        table.cells = cells.assign(
            **{_NOTHING: 0.0, _VOTE: answers.as_labels(answers.votes()).array}
        )
        found.append((answers, rows))

    (data,) = prepare(path, **options, target=_VOTE, reshape=by_item, as_written=True)
    ((answers, rows),) = found
    if len(data.X) < len(rows):
        raise ValueError(f"{path}: its last row is a total or a footnote; remove it")
    rows = rows.assign(**{name: column for name, column in data.written.items() if name in rows})
    data = replace(data, X=data.X.drop(columns=_NOTHING), written=rows)
    if data.X.empty:
        data = replace(data, notes=tuple(n for n in data.notes if not of_kind([n], "groups")))
    # The seed is fixed, since a sheet fits its file only while the consensus stays the same.
    proba = None if data.X.empty else _proba_from_features(answers, data, 0, n_jobs)
    return Consensus(answers._replace(items=data.X.index), proba, len(answers.classes), data)


def _first_lines(
    table: FileTable, lines: pd.DataFrame, dropped: list[str], item: str, annotator: str, label: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return a line for each item, and the columns taken from it since they are about a label."""
    varying = [name for name in varying_columns(lines, item) if name not in (annotator, label)]
    table.note("role", f"each line is a label in {label!r}, by {annotator!r}, for {item!r}")
    if untold := [name for name in varying if name not in dropped]:
        table.notes.append(left_out_note(untold, " for differing within an item"))
    used = [annotator, label, *varying]
    return lines[~lines[item].map(tidy).duplicated()].drop(columns=used), used


def as_table_to_audit(consensus: Consensus) -> Prepared:
    """Return the rows with the consensus as their label. The votes stand first, to be seen."""
    labels, votes = consensus.labels, consensus.votes
    nothing = pd.DataFrame(index=labels.index)
    data = consensus._data or Prepared("consensus", nothing, labels, written=nothing)
    kinds, kind = np.unique(votes, axis=0, return_inverse=True)
    texts = [
        ", ".join(f"{votes.columns[c]} ({n[c]})" for c in np.argsort(-n, kind="stable") if n[c])
        for n in kinds
    ]
    table = beside(data.written, pd.DataFrame({"consensus": labels, "votes": np.take(texts, kind)}))
    table = table.iloc[:, np.roll(np.arange(table.shape[1]), 1)]
    if consensus._prior is not None:
        used = "the features were weighed together with the labels"
    else:
        used = "the consensus rests on the labels alone"
        used += ", as the features do not predict them" * (not data.X.empty)
    labels = labels.rename(table.columns[-1])
    return replace(data, y=labels, written=table, notes=(*data.notes, Note("role", used)))
