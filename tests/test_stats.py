from fractions import Fraction
from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from nbcore import plots
from nbcore._support.paths import DATA
from nbcore.stats import (
    bayesian_signed_rank,
    corrected_t_test,
    equalized_loss,
    friedman_test,
    holm_adjust,
    holm_test,
    nemenyi_critical_difference,
    wins_ties_losses,
)


def table_of(rows):
    return pd.DataFrame(rows, columns=list("ABCDEFG"[: len(rows[0])]))


def by_pair(result, column):
    return {frozenset((row.a, row.b)): getattr(row, column) for row in result.itertuples()}


def pairs(*names):
    return {frozenset(name) for name in names}


def significant(result):
    return {pair for pair, flag in by_pair(result, "significant").items() if flag}


# Small whole numbers give many ties, and no rounding.
tables = arrays(
    int,
    st.tuples(st.integers(2, 20), st.integers(3, 6)),
    elements=st.integers(0, 6),
    fill=st.nothing(),
).map(table_of)


def test_friedman_with_ties():
    result = friedman_test(
        table_of([(0.9, 0.9, 0.7), (0.8, 0.7, 0.6), (0.9, 0.8, 0.8), (0.7,) * 3])
    )
    assert result.ranks.to_dict() == {"A": 1.375, "B": 2, "C": 2.625}
    assert (result.statistic, result.tie_corrected_statistic) == (3.125, 5)
    assert result.pvalue == pytest.approx(np.exp(-3.125 / 2))
    f = 3 * 3.125 / (8 - 3.125)
    assert result.iman_davenport_statistic == pytest.approx(f)
    assert result.iman_davenport_pvalue == pytest.approx((1 + f / 3) ** -3)


@pytest.mark.parametrize("n", [2, 30])
def test_all_tied(n):
    table = table_of([(0.3, 0.1 + 0.2, 0.7 - 0.4)] * n)
    result = friedman_test(table)
    assert result.pvalue == result.tie_corrected_pvalue == result.iman_davenport_pvalue == 1
    for test in ("ranks", "wilcoxon"):
        assert (holm_test(table, test=test)[["p", "p_holm"]] == 1).all(axis=None)
    assert (wins_ties_losses(table).ties == n).all()
    assert corrected_t_test(table.A, table.B, test_size=0.1).pvalue == 1


def test_unanimous_data_sets_give_an_infinite_f():
    result = friedman_test(table_of([(0.9, 0.8, 0.7)] * 4))
    assert result.statistic == 8
    assert (result.iman_davenport_statistic, result.iman_davenport_pvalue) == (np.inf, 0)


def test_one_data_set_has_ranks_but_no_f():
    result = friedman_test(table_of([(0.9, 0.8)]))
    assert result.ranks.tolist() == [1, 2]
    assert np.isnan(result.iman_davenport_pvalue)


@pytest.mark.parametrize("function", [friedman_test, holm_test, wins_ties_losses])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [(np.nan, "missing"), (pd.NA, "missing"), (np.inf, "'inf'"), ("n/a", "'n/a'")],
)
def test_a_bad_cell_is_named(function, cell, cause):
    table = table_of([(0.9, 0.8, 0.7)] * 4 + [(cell, 0.5, 0.6)]).set_axis([*"wxyz", "iris"])
    with pytest.raises(ValueError, match=f"'A' on 'iris' is {cause}"):
        function(table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: friedman_test(t[["A"]]), "two methods"),
        (lambda t: friedman_test(t[:0]), "one row"),
        (lambda t: friedman_test(t[["A", "A"]]), "'A' names more than one"),
        (lambda t: holm_test(t, test="t"), "'ranks' or 'wilcoxon'"),
        (lambda t: holm_test(t, control="Z"), "'Z' is not among"),
        (lambda t: holm_test(t, alpha=5), "alpha"),
        (lambda t: holm_adjust([0.1, np.nan]), "between 0 and 1"),
        (lambda t: bayesian_signed_rank(t.A, t.B, rope=-1), "rope"),
        (lambda t: bayesian_signed_rank(t.A, t.B[:1], rope=0), "equally long"),
        (lambda t: bayesian_signed_rank(t.A, t.B.set_axis([0, 7]), rope=0), "missing"),
        (lambda t: corrected_t_test(t.A, t.B, test_size=10), "fraction"),
        (lambda t: corrected_t_test([0.9], [0.8], test_size=0.1), "two folds"),
        (lambda t: equalized_loss(79.9, 74.6), "percentages"),
        (lambda t: equalized_loss(0.8, -0.4), "noisy holds -0.4"),
        (lambda t: equalized_loss(0.8, np.nan), "noisy holds nan"),
        (lambda t: equalized_loss(0, 0.5), "divides"),
        (lambda t: equalized_loss(t, t[["A"]]), "'B' is in only one"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(table_of([(0.9, 0.8), (0.7, 0.6)]))


@pytest.mark.parametrize(
    "function",
    [
        friedman_test,
        holm_test,
        wins_ties_losses,
        nemenyi_critical_difference,
        plots.plot_critical_difference,
        lambda table: equalized_loss(table, table),
    ],
)
def test_a_saved_row_index_is_no_method(function):
    table = table_of([(0.9, 0.8), (0.7, 0.6)])
    saved = pd.read_csv(StringIO(table.to_csv()))
    twice = pd.read_csv(StringIO(saved.to_csv())).drop(columns="Unnamed: 0")
    for name, bad in {
        "Unnamed: 0": saved,
        "Unnamed: 0.1": twice,
        "index": table.reset_index(),
    }.items():
        with pytest.raises(ValueError, match=f"'{name}' is a row index.*index_col=0"):
            function(bad)


def test_a_method_may_be_named_index():
    assert friedman_test(pd.DataFrame({"index": [0.9, 0.8], "B": 0.5})).ranks["index"] == 1


def test_two_methods_get_the_exact_wilcoxon_p():
    table = pd.DataFrame({"A": np.arange(1, 7), "B": 0})
    assert holm_test(table, test="wilcoxon").p_holm.item() == 0.03125
    assert friedman_test(table).statistic == 6


@pytest.mark.parametrize("ties", [0, 9, 10, 70])
@pytest.mark.parametrize("wins", [[1, 1, 1, 1], [1, 2, 3, 4], [1] * 20])
def test_ties_do_not_change_the_wilcoxon_p(wins, ties):
    table = pd.DataFrame({"A": wins + [0] * ties, "B": 0})
    assert holm_test(table, test="wilcoxon").p.item() == 2 / 2 ** len(wins)


def test_wilcoxon_need_not_follow_the_ranks():
    table = table_of([(0.80, 0.79, 0.78)] * 24 + [(0.80, 0.79, 0.99)] * 6)
    assert friedman_test(table).ranks.tolist() == pytest.approx([1.2, 2.2, 2.6])
    assert significant(holm_test(table, test="wilcoxon")) == pairs("AB")


@given(tables)
def test_friedman_agrees_with_scipy(table):
    if (table.nunique(axis=1) > 1).any():
        ours, theirs = friedman_test(table), stats.friedmanchisquare(*table.T.to_numpy())
        assert ours.tie_corrected_statistic == pytest.approx(theirs.statistic, abs=1e-9)
        assert ours.tie_corrected_pvalue == pytest.approx(theirs.pvalue, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_holm_and_nemenyi_agree_with_scikit_posthocs(seed):
    table = table_of(np.random.default_rng(seed).normal(np.arange(5) / 2, size=(16, 5)))
    holm = scikit_posthocs.posthoc_siegel_friedman(table, p_adjust="holm")
    for row in holm_test(table).itertuples():
        assert row.p_holm == pytest.approx(holm.loc[row.a, row.b])
    long = table.melt()
    wilcoxon = scikit_posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm")
    for row in holm_test(table, test="wilcoxon").itertuples():
        assert row.p_holm == pytest.approx(wilcoxon.loc[row.a, row.b])
    # At the level of a pair's own p-value, the critical difference is that pair's gap.
    p = scikit_posthocs.posthoc_nemenyi_friedman(table).loc["A", "D"]
    ranks = friedman_test(table).ranks
    assert nemenyi_critical_difference(table, alpha=p) == pytest.approx(abs(ranks.A - ranks.D))


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9))
def test_small_wilcoxon_equals_trying_every_sign(d):
    nonzero = np.array([x for x in d if x])
    ranks = stats.rankdata(abs(nonzero))
    sums = [abs(ranks @ signs) for signs in product((-1, 1), repeat=len(ranks))]
    exact = Fraction(sum(int(s >= abs(ranks @ np.sign(nonzero))) for s in sums), len(sums))
    assert holm_test(pd.DataFrame({"A": d, "B": 0}), test="wilcoxon").p.item() == exact


@given(tables, st.sampled_from([1e-15, 0.01, 1e9]))
def test_rounding_and_scale_change_nothing(table, unit):
    wobble = np.random.default_rng(0).choice([1 - 4e-16, 1, 1 + 4e-16], table.shape)
    rounded = (table + 70) * unit * wobble
    assert friedman_test(rounded).dataset_ranks.equals(friedman_test(table).dataset_ranks)
    assert holm_test(rounded, test="wilcoxon").equals(holm_test(table, test="wilcoxon"))


def test_a_rounded_zero_is_zero_but_a_small_lead_is_a_lead():
    table = table_of([(0.1 + 0.2 - 0.3, 0), (0.9 + 1e-9, 0.9), (0.5, 0.6)])
    assert wins_ties_losses(table).iloc[0].tolist() == ["A", "B", 1, 1, 1]


def test_single_precision_is_rounding_too():
    table = table_of([(0.9, 0.9), (0.7, 0.8), (0.3, 0.2), (0.6, 0.4)])
    single = table.astype({"A": np.float32})
    assert wins_ties_losses(single).equals(wins_ties_losses(table))
    assert holm_test(single, test="wilcoxon").equals(holm_test(table, test="wilcoxon"))


@given(tables)
def test_losses_are_negated_scores(table):
    assert friedman_test(-table, greater_is_better=False).ranks.equals(friedman_test(table).ranks)
    for function in (holm_test, wins_ties_losses):
        assert function(-table, greater_is_better=False).equals(function(table))


def test_a_control_makes_a_smaller_family():
    table = table_of([(0.9, 0.8, 0.7, 0.6)] * 10)
    result = holm_test(table, control="D")
    assert result[["a", "b"]].to_numpy().tolist() == [["D", "A"], ["D", "B"], ["D", "C"]]
    assert result.p_holm.tolist() == pytest.approx(result.p * [3, 2, 1])
    assert wins_ties_losses(table, control="B").wins.tolist() == [0, 10, 10]


def test_equalized_loss_matches_by_label():
    clean, noisy = pd.Series({"A": 0.8, "B": 0.5}), pd.Series({"B": 0.4, "A": 0.6})
    assert equalized_loss(clean, noisy).to_dict() == pytest.approx({"A": 0.5, "B": 1.2})
    assert equalized_loss(clean, pd.DataFrame([noisy, clean])).A.tolist() == pytest.approx(
        [0.5, 0.25]
    )
    assert equalized_loss([1, 0.5], [1, 0.5]).tolist() == [0, 1]


def test_corrected_t_is_the_paired_t_shrunk():
    a, b = np.random.default_rng(0).normal([[0.82], [0.8]], 0.03, (2, 100))
    t = stats.ttest_rel(a, b).statistic / np.sqrt(1 + 100 / 9)
    result = corrected_t_test(a, b, test_size=0.1)
    assert (result.statistic, result.df) == (pytest.approx(t), 99)
    assert result.pvalue == pytest.approx(2 * stats.t.sf(abs(t), 99))


def test_corrected_t_with_one_difference_on_every_fold():
    result = corrected_t_test([0.2, 0.7, 0.8], [0.3, 0.8, 0.9], test_size=1 / 3)
    assert (result.statistic, result.pvalue) == (-np.inf, 0)


def test_bayesian_signed_rank_on_one_data_set_has_a_closed_form():
    # The prior's weight w is Beta(1/2, 1), and "equivalent" wins if w² > 1/2.
    result = bayesian_signed_rank([0.9], [0.5], rope=0.01)
    assert result.p_a_better == pytest.approx(0.5**0.25, abs=0.005)
    assert result.p_a_better + result.p_equivalent == pytest.approx(1)


def test_bayesian_signed_rank_is_seeded_and_symmetric():
    a, b = np.random.default_rng(0).normal(0.8, 0.02, (2, 12))
    result = bayesian_signed_rank(a, b, rope=0.01, n_samples=6000)
    losses = bayesian_signed_rank(a, b, rope=0.01, n_samples=6000, greater_is_better=False)
    assert result.samples.shape == (6000, 3)
    assert (result.samples == losses.samples[:, ::-1]).all()
    tied = bayesian_signed_rank([0.3] * 3, [0.1 + 0.2] * 3, rope=0)
    assert (tied.p_a_better, tied.p_equivalent, tied.p_b_better) == (0.5, 0, 0.5)


def published(noise):
    cells = pd.read_csv(DATA / "published" / "imnb_accuracy.csv", index_col="dataset")
    return cells[cells.noise == noise][["classical", "laplace", "mnb", "imnb"]].set_axis(
        [*"CLMI"], axis=1
    )


# Table 4, then Tables 5 to 8 with the number of pairs marked significant. Two errata are mended:
# Table 5 prints 0.326930, and Table 8 swaps its last two p-values.
PAPER = [
    (0.0, [2.76, 2.97, 2.21, 2.07], "LI LM CI CM CL MI", [20, 312, 1006, 8673, 326935, 506640], 4),
    (0.1, [3.12, 2.81, 2.35, 1.73], "CI LI CM MI LM CL", [0, 0, 244, 3272, 29112, 137208], 4),
    (0.2, [3.05, 2.77, 2.37, 1.81], "CI LI CM MI LM CL", [0, 5, 1125, 7900, 53732, 184126], 4),
    (0.3, [2.97, 2.66, 2.36, 2.01], "CI LI CM MI CL LM", [5, 1942, 3622, 93737, 137208, 154729], 3),
]


@pytest.mark.parametrize(("noise", "ranks", "order", "millionths", "n_significant"), PAPER)
def test_the_published_cells_give_tables_4_to_8(noise, ranks, order, millionths, n_significant):
    table = published(noise)
    assert friedman_test(table).ranks.round(2).tolist() == ranks
    result = holm_test(table)
    assert list(by_pair(result, "p")) == [frozenset(pair) for pair in order.split()]
    assert (result.p * 1e6).round().tolist() == millionths
    assert significant(result) == pairs(*order.split()[:n_significant])
