"""Statistical comparisons of classifiers.

A *table* is a plain DataFrame with a row for each data set and a column for each method, so
published figures and fresh results share these functions. Scores that differ only by
floating-point rounding are ties.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.stats import rankdata

__all__ = [
    "BayesianResult",
    "FriedmanResult",
    "TTestResult",
    "bayesian_signed_rank",
    "corrected_t_test",
    "equalized_loss",
    "friedman_test",
    "holm_adjust",
    "holm_test",
    "nemenyi_critical_difference",
    "wins_ties_losses",
]


@dataclass(frozen=True, repr=False, eq=False)
class FriedmanResult:
    """The outcome of `friedman_test`.

    Attributes
    ----------
    ranks : Series
        Each method's mean rank, in the table's order; 1 is best.
    dataset_ranks : DataFrame
        The ranks on each data set.
    statistic, pvalue : float
        Demšar's χ², which has no correction for ties.
    tie_corrected_statistic, tie_corrected_pvalue : float
        The χ² that scipy reports. It is larger if there are ties.
    iman_davenport_statistic, iman_davenport_pvalue : float
        The less conservative F, from Demšar's χ². It is infinite if all data sets give the same
        strict order, and NaN if there is only one data set.
    """

    ranks: pd.Series
    dataset_ranks: pd.DataFrame
    statistic: float
    pvalue: float
    tie_corrected_statistic: float
    tie_corrected_pvalue: float
    iman_davenport_statistic: float
    iman_davenport_pvalue: float

    def __repr__(self) -> str:
        n, k = self.dataset_ranks.shape
        ranks = self.ranks.sort_values(kind="stable").items()
        tests = [
            ("Demšar's χ²", self.statistic, self.pvalue),
            ("tie-corrected χ²", self.tie_corrected_statistic, self.tie_corrected_pvalue),
            ("Iman-Davenport F", self.iman_davenport_statistic, self.iman_davenport_pvalue),
        ]
        return "\n".join(
            [
                f"Friedman test of {k} methods on {n} data set{'s' * (n > 1)}",
                "  mean ranks: " + ", ".join(f"{name} {rank:.2f}" for name, rank in ranks),
                *(f"  {name:<16} = {value:.3f}, p = {p:.3g}" for name, value, p in tests),
            ]
        )


def friedman_test(table: pd.DataFrame, *, greater_is_better: bool = True) -> FriedmanResult:
    """Test whether all methods have the same mean rank.

    Parameters
    ----------
    table : DataFrame
        Scores, data sets by methods. A missing one is refused.
    greater_is_better : bool, default=True
        False for losses.

    Returns
    -------
    FriedmanResult

    Examples
    --------
    >>> import pandas as pd
    >>> scores = [[0.9, 0.9, 0.7], [0.8, 0.7, 0.6], [0.9, 0.8, 0.8], [0.7, 0.7, 0.7]]
    >>> friedman_test(pd.DataFrame(scores, columns=["A", "B", "C"]))
    Friedman test of 3 methods on 4 data sets
      mean ranks: A 1.38, B 2.00, C 2.62
      Demšar's χ²      = 3.125, p = 0.21
      tie-corrected χ² = 5.000, p = 0.0821
      Iman-Davenport F = 1.923, p = 0.226
    """
    ranks = rank_rows(check_scores(table), greater_is_better)
    n, k = ranks.shape
    # Centred ranks are multiples of a half, so these sums are exact, and so are the zeros below.
    centred = ranks.to_numpy() - (k + 1) / 2
    between, total = float((centred.sum(axis=0) ** 2).sum()), float((centred**2).sum())

    chi2 = 12 * between / (n * k * (k + 1))
    tie_corrected = (k - 1) * between / total if total else 0.0
    if n == 1:
        f = np.nan
    elif chi2 == n * (k - 1):
        f = np.inf
    else:
        f = (n - 1) * chi2 / (n * (k - 1) - chi2)

    return FriedmanResult(
        ranks=ranks.mean().rename("mean rank"),
        dataset_ranks=ranks,
        statistic=chi2,
        pvalue=float(stats.chi2.sf(chi2, k - 1)),
        tie_corrected_statistic=tie_corrected,
        tie_corrected_pvalue=float(stats.chi2.sf(tie_corrected, k - 1)),
        iman_davenport_statistic=f,
        iman_davenport_pvalue=float(stats.f.sf(f, k - 1, (k - 1) * (n - 1))),
    )


def nemenyi_critical_difference(table: pd.DataFrame, *, alpha: float = 0.05) -> float:
    """Return the distance between two mean ranks beyond which Nemenyi's test tells them apart.

    Parameters
    ----------
    table : DataFrame
        Scores, data sets by methods. Only its shape matters.
    alpha : float, default=0.05
        The chance of any false finding among all the pairs.

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np
    >>> round(nemenyi_critical_difference(np.zeros((75, 4))), 3)
    0.542
    """
    check_alpha(alpha)
    n, k = check_scores(table).shape
    q = stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2)
    return float(q * rank_standard_error(n, k))


def rank_standard_error(n: int, k: int) -> float:
    """Return the standard error of a difference of mean ranks, for k methods on n data sets."""
    return float(np.sqrt(k * (k + 1) / (6 * n)))


def holm_test(
    table: pd.DataFrame,
    *,
    test: str = "ranks",
    control: Hashable | None = None,
    alpha: float = 0.05,
    greater_is_better: bool = True,
) -> pd.DataFrame:
    """Test which methods differ, with Holm's correction for making many comparisons.

    Parameters
    ----------
    table : DataFrame
        Scores, data sets by methods.
    test : {"ranks", "wilcoxon"}, default="ranks"
        The two-sided test of each pair. "ranks" is the z test on Friedman's mean ranks, as in
        the ImNB paper. "wilcoxon" is the signed-rank test, which drops ties and does not depend
        on the other methods in the table.
    control : column name, optional
        Compare this method with each of the others. By default all pairs are compared.
    alpha : float, default=0.05
        The chance of any false finding among the comparisons.
    greater_is_better : bool, default=True
        False for losses.

    Returns
    -------
    DataFrame
        A row for each pair, smallest p first: ``a`` (the control, or else the one with the
        better mean rank), ``b``, ``p`` (unadjusted), ``p_holm`` and ``significant``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame([[0.9, 0.8, 0.7], [0.9, 0.7, 0.8]] * 5, columns=["A", "B", "C"])
    >>> holm_test(table).round(4)
       a  b       p  p_holm  significant
    0  A  B  0.0008  0.0024         True
    1  A  C  0.0008  0.0024         True
    2  B  C  1.0000  1.0000        False
    """
    check_alpha(alpha)
    scores = check_scores(table)
    ranks = rank_rows(scores, greater_is_better).mean()
    pairs = _pairs(ranks, control)
    if test == "ranks":
        # Whole rank sums make equal distances give exactly equal p-values, and so a stable order.
        sums = (2 * len(scores) * ranks).round()
        distances = np.array([sums[a] - sums[b] for a, b in pairs]) / (2 * len(scores))
        p = 2 * stats.norm.sf(np.abs(distances) / rank_standard_error(*scores.shape))
    elif test == "wilcoxon":
        p = [wilcoxon_p(differences(scores[a], scores[b])) for a, b in pairs]
    else:
        raise ValueError(f"test must be 'ranks' or 'wilcoxon'; got {test!r}")
    result = pd.DataFrame(pairs, columns=["a", "b"]).assign(p=p, p_holm=holm_adjust(p))
    result["significant"] = result["p_holm"] <= alpha
    return result.sort_values("p", kind="stable", ignore_index=True)


def holm_adjust(pvalues: ArrayLike) -> np.ndarray:
    """Adjust a family of p-values by Holm's step-down rule.

    The smallest of m is multiplied by m, the next by m - 1, and so on; none may fall below an
    earlier one.

    Parameters
    ----------
    pvalues : array-like of shape (m,)

    Returns
    -------
    ndarray of shape (m,)
        In the order given.

    Examples
    --------
    >>> holm_adjust([0.04, 0.01, 0.03])
    array([0.06, 0.03, 0.06])
    """
    p = np.asarray(pvalues, dtype=float)
    if p.ndim != 1 or not ((p >= 0) & (p <= 1)).all():
        raise ValueError("pvalues must be a list of numbers between 0 and 1")
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def wins_ties_losses(
    table: pd.DataFrame, *, control: Hashable | None = None, greater_is_better: bool = True
) -> pd.DataFrame:
    """Count the data sets on which one method beats, ties with and loses to another.

    Parameters
    ----------
    table : DataFrame
        Scores, data sets by methods.
    control : column name, optional
        Compare this method with each of the others. By default all pairs are compared.
    greater_is_better : bool, default=True
        False for losses.

    Returns
    -------
    DataFrame
        A row for each pair: ``a`` (the control, or else the one with the better mean rank),
        ``b``, and a's ``wins``, ``ties`` and ``losses``.

    Examples
    --------
    >>> import pandas as pd
    >>> wins_ties_losses(pd.DataFrame({"A": [0.9, 0.8, 0.3], "B": [0.8, 0.7, 0.1 + 0.2]}))
       a  b  wins  ties  losses
    0  A  B     2     1       0
    """
    ranks = rank_rows(check_scores(table), greater_is_better)
    rows = []
    for a, b in _pairs(ranks.mean(), control):
        lead = ranks[b] - ranks[a]
        rows.append((a, b, (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum()))
    return pd.DataFrame(rows, columns=["a", "b", "wins", "ties", "losses"])


def _pairs(ranks: pd.Series, control: Hashable | None) -> list[tuple[Hashable, Hashable]]:
    methods = ranks.sort_values(kind="stable").index.tolist()
    if control is None:
        return list(combinations(methods, 2))
    if control not in methods:
        raise ValueError(f"the control {control!r} is not among the methods {ranks.index.tolist()}")
    return [(control, other) for other in methods if other != control]


def wilcoxon_p(d: np.ndarray) -> float:
    """Return the two-sided p of the signed-rank test, which is exact for up to 50 differences."""
    d = d[d != 0]
    if len(d) > 50:
        return float(stats.wilcoxon(d).pvalue)
    # With ties, scipy turns to the normal curve from 14 pairs on, however few of them differ.
    # Counting the ways to reach each rank sum gives the exact p at once.
    doubled_ranks = (2 * stats.rankdata(np.abs(d))).astype(int)
    ways = np.zeros(doubled_ranks.sum() + 1)
    ways[0] = 1
    for rank in doubled_ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    smaller = min(doubled_ranks[d > 0].sum(), doubled_ranks[d < 0].sum())
    return min(1.0, float(2 * ways[: smaller + 1].sum() / ways.sum()))


@dataclass(frozen=True, repr=False)
class TTestResult:
    """The outcome of `corrected_t_test`.

    Attributes
    ----------
    a, b : hashable
        The methods' names.
    difference, standard_error : float
        The mean of a - b, and its corrected standard error.
    statistic : float
        Their ratio, t. It is infinite if every fold gives the same non-zero difference.
    df : int
        The degrees of freedom.
    pvalue : float
        Two-sided.
    """

    a: Hashable
    b: Hashable
    difference: float
    standard_error: float
    statistic: float
    df: int
    pvalue: float

    def __repr__(self) -> str:
        return (
            f"Corrected resampled t-test on {self.df + 1} folds\n"
            f"  {self.a} − {self.b} = {self.difference:.4g} "
            f"(standard error {self.standard_error:.4g})\n"
            f"  t = {self.statistic:.3f}, p = {self.pvalue:.3g}"
        )


def corrected_t_test(a: ArrayLike, b: ArrayLike, *, test_size: float) -> TTestResult:
    """Test whether two methods differ on one data set, from their scores on the same folds.

    Training sets overlap, so the folds are not independent and a plain paired t-test finds
    differences that are not there. This one widens the variance to allow for the overlap.

    Parameters
    ----------
    a, b : array-like or Series
        The two methods' scores on every fold of every repeat. Series are paired by their labels.
    test_size : float
        The fraction of the rows in each test fold: 1/k for k-fold cross-validation.

    Returns
    -------
    TTestResult

    Examples
    --------
    >>> a, b = [0.90, 0.85, 0.95, 0.80, 0.90], [0.85, 0.85, 0.85, 0.75, 0.80]
    >>> corrected_t_test(a, b, test_size=1 / 5)
    Corrected resampled t-test on 5 folds
      a − b = 0.06 (standard error 0.02806)
      t = 2.138, p = 0.0993
    """
    if not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise ValueError(f"test_size must be a fraction, 0.1 for ten folds; got {test_size!r}")
    pair = check_pair(a, b)
    if len(pair) < 2:
        raise ValueError("the t-test needs the scores of at least two folds")
    first, second = pair.columns
    d = differences(pair[first], pair[second])
    n, mean = len(d), float(d.mean())
    variance = (d - d[0]).var(ddof=1)  # shifted, so that equal differences give exactly 0
    error = float(np.sqrt((1 / n + test_size / (1 - test_size)) * variance))
    t = mean / error if error else float(np.copysign(np.inf, mean) if mean else 0)
    return TTestResult(first, second, mean, error, t, n - 1, float(2 * stats.t.sf(abs(t), n - 1)))


_PRIOR_STRENGTH = 0.5
_BATCH = 5_000


@dataclass(frozen=True, repr=False, eq=False)
class BayesianResult:
    """The outcome of `bayesian_signed_rank`.

    Attributes
    ----------
    a, b : hashable
        The methods' names.
    rope : float
        The half-width of the region of practical equivalence.
    p_a_better, p_equivalent, p_b_better : float
        The posterior probability that each outcome is the most likely of the three.
    samples : ndarray of shape (n_samples, 3)
        Posterior draws of the three outcomes' chances, in that order.
    """

    a: Hashable
    b: Hashable
    rope: float
    p_a_better: float
    p_equivalent: float
    p_b_better: float
    samples: np.ndarray

    def __repr__(self) -> str:
        return (
            f"Bayesian signed-rank test, with differences within ±{self.rope:g} as equivalent\n"
            f"  {self.p_a_better:.2f}  {self.a} is better\n"
            f"  {self.p_equivalent:.2f}  practically equivalent\n"
            f"  {self.p_b_better:.2f}  {self.b} is better"
        )


def bayesian_signed_rank(
    a: ArrayLike,
    b: ArrayLike,
    *,
    rope: float,
    greater_is_better: bool = True,
    n_samples: int = 50_000,
    random_state: int | np.random.Generator | None = 0,
) -> BayesianResult:
    """Weigh whether one method is better, the other is, or the two are practically equivalent.

    Parameters
    ----------
    a, b : array-like or Series
        The two methods' scores, one for each data set. Series are paired by their labels.
    rope : float
        The largest difference that does not matter, in the scores' own unit: one point of
        accuracy is 0.01 for fractions and 1 for percentages.
    greater_is_better : bool, default=True
        False for losses.
    n_samples : int, default=50_000
        Draws from the posterior.
    random_state : int, Generator or None, default=0
        Their seed.

    Returns
    -------
    BayesianResult

    Examples
    --------
    >>> bayesian_signed_rank([0.801, 0.752, 0.903], [0.800, 0.755, 0.901], rope=0.01)
    Bayesian signed-rank test, with differences within ±0.01 as equivalent
      0.00  a is better
      1.00  practically equivalent
      0.00  b is better
    """
    if not (isinstance(rope, Real) and 0 <= rope < np.inf):
        raise ValueError(f"rope must be a finite number, 0 or more; got {rope!r}")
    if not (isinstance(n_samples, Integral) and n_samples >= 1):
        raise ValueError(f"n_samples must be a whole number, 1 or more; got {n_samples!r}")
    pair = check_pair(a, b)
    x, y = pair.to_numpy().T
    z = np.r_[0, x - y if greater_is_better else y - x]  # the prior is one pseudo-observation at 0
    midpoints = (z[:, None] + z) / 2
    size = np.r_[0, np.maximum(np.abs(x), np.abs(y))]
    tolerance = ROUNDING * np.maximum.outer(size, size)

    def beyond(excess: np.ndarray) -> np.ndarray:
        return np.where(np.abs(excess) <= tolerance, 0.5, excess > 0)  # the border counts half

    above, below = beyond(midpoints - rope), beyond(-midpoints - rope)
    regions = (above, 1 - above - below, below)
    rng = np.random.default_rng(random_state)
    batches = []
    for start in range(0, n_samples, _BATCH):
        w = rng.dirichlet(np.r_[_PRIOR_STRENGTH, np.ones(len(x))], min(_BATCH, n_samples - start))
        batches.append(np.column_stack([(w @ region * w).sum(axis=1) for region in regions]))
    samples = np.concatenate(batches)

    largest = samples == samples.max(axis=1, keepdims=True)
    p_a, p_equivalent, p_b = (largest / largest.sum(axis=1, keepdims=True)).mean(axis=0).tolist()
    return BayesianResult(pair.columns[0], pair.columns[1], rope, p_a, p_equivalent, p_b, samples)


def equalized_loss(clean: Any, noisy: Any) -> Any:
    """Return the Equalized Loss of Accuracy (ELA), ``(1 - noisy) / clean``. Lower is better.

    Parameters
    ----------
    clean, noisy : float, array-like, Series or DataFrame
        Scores in [0, 1], after training without and with label noise. Pandas objects are
        matched by their labels.

    Returns
    -------
    float, ndarray, Series or DataFrame
        Shaped like the input.

    Examples
    --------
    >>> round(equalized_loss(0.7988, 0.7464), 4)
    0.3175
    """
    labelled = pd.Series | pd.DataFrame
    clean, noisy = (x if isinstance(x, labelled) else np.asarray(x, float) for x in (clean, noisy))
    for name, scores in (("clean", clean), ("noisy", noisy)):
        if isinstance(scores, pd.DataFrame):
            check_no_saved_index(scores)
        values = np.asarray(scores, dtype=float)
        for value in values[~((values >= -ROUNDING) & (values <= 1 + ROUNDING))]:
            hint = " (divide percentages by 100)" if 1 < value <= 100 else ""
            raise ValueError(f"ELA needs scores in [0, 1], but {name} holds {value:g}{hint}")
    if (np.asarray(clean) <= 0).any():
        raise ValueError("ELA divides by the clean score, which is 0")
    if isinstance(clean, labelled) and isinstance(noisy, labelled):
        for ours, theirs in zip(clean.axes[::-1], noisy.axes[::-1], strict=False):
            for label in ours.symmetric_difference(theirs, sort=False).tolist():
                raise ValueError(f"{label!r} is in only one of clean and noisy")
    loss = (1 - noisy) / clean
    return loss if np.ndim(loss) else float(loss)


# Well above the error of averaging thousands of floats, and far below any real difference.
ROUNDING = 1e-12

_NO_HEADER = re.compile(r"(Unnamed: \d+(\.\d+|_level_\d+)?|__index_level_\d+__)?")
# From pandas' reset_index and R's readers, and the index of a study's own tables.
_INDEXES = {"index", "level_0", "level_1", "...1", "id", "row", "dataset", "repeat", "fold"}


def check_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as finite floats, with each row's near-ties made exact."""
    table = pd.DataFrame(table)
    if len(table) < 1 or table.shape[1] < 2:
        raise ValueError(
            "a comparison needs at least one row of scores and two methods (columns); "
            f"got a table of shape {table.shape}"
        )
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"the method {name!r} names more than one column")
    check_no_saved_index(table)
    # By way of its text, a single-precision 0.9 becomes 0.9 rather than 0.89999998.
    widened = table.astype({name: str for name, kind in table.dtypes.items() if kind == np.float32})
    scores = widened.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    for row, column in np.argwhere(~np.isfinite(scores)):
        value = table.iat[row, column]
        raise ValueError(
            f"the score of {table.columns.tolist()[column]!r} on {table.index.tolist()[row]!r} is "
            + ("missing" if pd.isna(value) else f"'{value}', not a finite number")
        )
    # The median gives a scale to scores such as 1e-17, which are a rounded zero.
    scale = np.maximum(np.abs(scores), np.median(np.abs(scores)))
    return pd.DataFrame(merge_ties(scores, ROUNDING * scale), table.index, table.columns)


def check_no_saved_index(table: pd.DataFrame) -> None:
    """Refuse a column that is a row index, as saving a table or ``reset_index`` leaves one."""
    for name, column in table.items():
        label = str(name[0] if isinstance(name, tuple) else name).strip()
        numbers_rows = label.lower() in _INDEXES and pd.api.types.is_integer_dtype(column)
        if numbers_rows or _NO_HEADER.fullmatch(label):
            raise ValueError(
                f"the column {name!r} is a row index, not a method's scores: drop it, or read "
                "the file with index_col=0"
            )


def check_pair(a: ArrayLike, b: ArrayLike) -> pd.DataFrame:
    """Return two methods' scores as a checked table; two Series are paired by their labels."""
    if np.ndim(a) != 1 or np.shape(a) != np.shape(b):
        raise ValueError(
            f"a and b must be equally long lists of scores; got shapes {np.shape(a)}, {np.shape(b)}"
        )
    names = [getattr(a, "name", None), getattr(b, "name", None)]
    if None in names or names[0] == names[1]:
        names = ["a", "b"]
    if not (isinstance(a, pd.Series) and isinstance(b, pd.Series)):
        a, b = pd.Series(np.asarray(a)), pd.Series(np.asarray(b))
    return check_scores(pd.concat([a, b], axis=1, keys=names))


def check_alpha(alpha: float) -> None:
    """Refuse a significance level outside (0, 1)."""
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise ValueError(f"alpha must be between 0 and 1, such as 0.05; got {alpha!r}")


def merge_ties(values: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Give one value to neighbours along the last axis that lie within their tolerance."""
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    apart = np.diff(ordered, prepend=-np.inf) > np.take_along_axis(tolerance, order, axis=-1)
    merged = np.maximum.accumulate(np.where(apart, ordered, -np.inf), axis=-1)
    return np.take_along_axis(merged, np.argsort(order, axis=-1), axis=-1)


def differences(a: pd.Series, b: pd.Series) -> np.ndarray:
    """Return a - b, with sizes that differ only by the rounding of the scores made equal."""
    x, y = a.to_numpy(), b.to_numpy()
    return np.sign(x - y) * merge_ties(np.abs(x - y), ROUNDING * np.maximum(np.abs(x), np.abs(y)))


def rank_rows(scores: pd.DataFrame, greater_is_better: bool) -> pd.DataFrame:
    """Rank the methods in each row of a checked table: 1 is best, and ties share their mean."""
    ranks = rankdata(-scores if greater_is_better else scores, axis=1)
    return pd.DataFrame(ranks, scores.index, scores.columns)
