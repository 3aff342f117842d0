"""One prediction, told feature by feature on an axis of odds."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.special import softmax

from .._checks import check_integer
from ._style import GRID, INK, MUTED, new_axes
from ._text import cover, shortened, text_width, wrap

_FOR, _AGAINST = "#0072b2", "#d55e00"
_WIDTH, _LABEL = 5.4, 1.85  # inches: the figure, and the most that a feature's label takes
_TIE = 1e-9  # as in predict
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def plot_evidence(
    explanation: pd.DataFrame,
    *,
    ax: Axes | None = None,
    max_features: int = 10,
    against: Any = None,
) -> Axes:
    """Draw how a row's features lead from the prior to the predicted class.

    Each bar is the factor by which a feature changes the odds of the predicted class against one
    other, the strongest first. Beside it stands the predicted class's probability so far, among
    all classes. A feature that rules a class out, a veto, is a black arrow.

    Parameters
    ----------
    explanation : DataFrame
        From an estimator's ``explain(row)``: natural-log terms, features by classes. Values and
        bins are read from ``attrs["values"]``, a dict from feature to text.
    ax : Axes, optional
        By default a new figure, sized to fit.
    max_features : int, default=10
        The most bars for features; if there are more features, the weakest share the last bar.
    against : label, optional
        The class to compare with, such as the label that the row was given. By default, and if it
        is the predicted class, the runner-up.

    Returns
    -------
    Axes
    """
    check_integer("max_features", max_features, minimum=1)
    prior, terms, features = _read(explanation)
    classes = explanation.columns.tolist()
    if against is not None and against not in classes:
        raise ValueError(f"against must be one of the classes {classes}; got {against!r}")
    final = _settled(prior + terms.sum(axis=0), prior)
    a, b = _pair(final, np.vstack([prior, terms]), [c == against for c in classes])
    values = explanation.attrs.get("values", {})
    labels, terms = _strongest(terms, a, b, [(f, values.get(f)) for f in features], max_features)

    lines = np.vstack([prior, terms])
    so_far = [softmax(_settled(scores, prior))[a] for scores in lines.cumsum(axis=0)]
    labels = ["prior", *labels, "final"]
    names = [shortened(name, 1.25, 9) for name in classes]
    title = _headline(final, classes, a, b, prior)
    note = _vetoes(explanation, names)
    if ax is None:
        pitch = 0.36 if any("\n" in label for label in labels) else 0.27
        texts = 0.17 * (title.count("\n") + len(note.splitlines()))
        ax = new_axes(_WIDTH, pitch * len(labels) + 1.15 + texts)

    factors = _waterfall(ax, _log_odds(lines, a, b), float(_log_odds(final, a, b)))
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.get_yticklabels()[-1].set_fontweight("bold")
    ax.set_ylim(len(labels) - 0.4, -0.6)
    _column(ax, 40, "odds", factors)
    _column(ax, 90, "chance", [_percent(p) for p in [*so_far, so_far[-1]]])
    rival = f" against {names[b]}" if a != b else ", the only class"
    ax.set_xlabel(wrap(f"Odds of {names[a]}{rival}", 2.9, 9), size=9, parse_math=False)

    # Both texts start at the left edge of the labels.
    left = -72 * text_width(labels, 9)
    how: dict[str, Any] = {"textcoords": "offset points", "parse_math": False}
    ax.annotate(title, (0, 1), (left, 17), xycoords="axes fraction", size=10, va="bottom", **how)
    if note:
        below = ("axes fraction", ax.xaxis.label)
        ax.annotate(note, (0, 0), (left, -5), xycoords=below, size=9, va="top", color=MUTED, **how)
    cover(ax)
    return ax


def _read(explanation: pd.DataFrame) -> tuple[NDArray, NDArray, list[Any]]:
    """Return the log prior, which is even if the table has none, the terms, and their features."""
    is_table = isinstance(explanation, pd.DataFrame) and explanation.size
    terms = explanation.apply(pd.to_numeric, errors="coerce").to_numpy(float) if is_table else None
    if terms is None or not (terms < np.inf).all():
        raise ValueError(
            "the explanation must hold numbers or -inf, as estimator.explain(row) does"
        )
    if explanation.index[0] == "(prior)":
        return terms[0], terms[1:], explanation.index[1:].tolist()
    return np.full(terms.shape[1], -np.log(terms.shape[1])), terms, explanation.index.tolist()


def _settled(scores: NDArray, prior: NDArray) -> NDArray:
    """Where every class is ruled out the prior decides, as in ``predict``."""
    return next(s for s in (scores, prior, np.zeros_like(prior)) if s.max() > -np.inf)


def _pair(final: NDArray, lines: NDArray, asked: list[bool]) -> tuple[int, int]:
    """Return the predicted class, and the one asked for or else the runner-up."""
    a = int((final >= final.max() - _TIE).argmax())
    vetoed = np.isinf(lines)
    order = np.lexsort((-lines.sum(0, where=~vetoed), vetoed.sum(0), -final, ~np.array(asked)))
    return a, next((int(c) for c in order if c != a), a)


@np.errstate(invalid="ignore")
def _log_odds(scores: NDArray, a: int, b: int) -> NDArray:
    """Return the log odds of a against b: infinite for a veto of one, NaN for a veto of both."""
    return scores[..., a] - scores[..., b]


def _strongest(
    terms: NDArray, a: int, b: int, features: list[tuple[Any, Any]], most: int
) -> tuple[list[str], NDArray]:
    """Return the labels and terms of the features by strength, with the weakest added up."""
    order = np.argsort(-np.nan_to_num(abs(_log_odds(terms, a, b)), nan=np.inf), kind="stable")
    if len(order) <= most:
        return [_label(*features[j]) for j in order], terms[order]
    shown, rest = order[: most - 1], order[most - 1 :]
    labels = [_label(*features[j]) for j in shown]
    labels.append(f"{len(rest):,}{' other' if labels else ''} features")
    return labels, np.vstack([terms[shown], terms[rest].sum(axis=0)])


def _label(feature: Any, value: Any) -> str:
    if value is None:
        return shortened(feature, _LABEL, 9, lines=2)
    if text_width([line := " ".join(f"{feature}: {value}".split())], 9) <= _LABEL:
        return line
    return f"{shortened(f'{feature}:', _LABEL, 9)}\n{shortened(value, _LABEL, 9)}"


def _waterfall(ax: Axes, steps: NDArray, final: float) -> list[str]:
    """Draw the log odds from the prior, ``steps[0]``, to the end; return each line's caption."""
    vetoes = ~np.isfinite(steps)
    ends = np.where(vetoes, 0, steps).cumsum()
    starts, n = np.append(0, ends[:-1]), len(steps)
    spare = 0.35 if vetoes.any() else 0.06
    left, right = odds_axis(ax, ends, room=(0.06 if (steps > -np.inf).all() else spare, spare))
    ax.vlines(ends[:-1], np.arange(n - 1) - 0.3, np.arange(1, n) + 0.3, color=MUTED, lw=0.6)
    captions = []
    for i, (start, step) in enumerate(zip(starts, steps, strict=True)):
        if vetoes[i]:
            for edge in [right] if step > 0 else [left] if step < 0 else [left, right]:
                arrow = {"arrowstyle": "-|>", "color": INK, "lw": 2, "shrinkA": 0, "shrinkB": 0}
                ax.annotate("", (edge, i), (start, i), arrowprops=arrow)
            captions.append("veto")
            continue
        color = MUTED if i == 0 else _FOR if step > 0 else _AGAINST
        # After a veto the other features no longer matter, so they are pale.
        ax.barh(i, step, 0.6, start, color=color, alpha=0.3 if vetoes[:i].any() else 1, zorder=2)
        captions.append(f"{'÷' if step < -0.005 else '×'}{factor(step)}" if i else _odds(step))
    if not vetoes.any():
        ax.vlines(final, n - 1.3, n, color=MUTED, lw=0.6)
    marker = "D" if np.isfinite(final) else ">"
    ax.plot(np.clip(final, left, right), n, marker, color=INK, ms=7, clip_on=False, zorder=3)
    return [*captions, _odds(final)]


def _odds(log: float) -> str:
    if np.isinf(log):
        return "1:0"
    return "1:1" if abs(log) < 0.005 else f"{factor(log)}:1" if log > 0 else f"1:{factor(log)}"


def _column(ax: Axes, points: float, heading: str, texts: list[str]) -> None:
    """Write a column to the right of the bars, ending so many points from them."""
    how: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "size": 9}
    ax.annotate(heading, (1, 1), (points, 2), xycoords="axes fraction", color=MUTED, **how)
    for i, text in enumerate(texts):
        weight = "bold" if i == len(texts) - 1 else "normal"
        place: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "va": "center_baseline"}
        ax.annotate(text, (1, i), (points, 0), weight=weight, color=INK, **place, **how)


def _percent(p: float) -> str:
    return ">99.9%" if p > 0.9995 else "<0.1%" if 0 < p < 0.0005 else f"{p:.1%}"


def _headline(final: NDArray, classes: list[Any], a: int, b: int, prior: NDArray) -> str:
    p = softmax(final)
    first, second = (f"{shortened(classes[c], 3.2, 10)} ({_percent(p[c])})" for c in (a, b))
    parts = [f"Predicted: {first}", f"Against: {second}"][: len(classes)]
    if len(classes) > 2:
        others = f"{len(classes) - 2} other classes" if len(classes) > 3 else "the third class"
        parts[1] += f"; {others}: {_percent(np.delete(p, [a, b]).sum())}"
    if np.logaddexp.reduce(prior) < -1e-6:  # some columns were left out of the table
        parts.append(f"Chances are among the {len(classes)} classes given.")
    return "\n".join(wrap(part, _WIDTH - 0.4, 10) for part in parts)


def _vetoes(explanation: pd.DataFrame, names: list[str]) -> str:
    """Say which classes are ruled out, and by what."""
    vetoed = explanation.to_numpy(float) == -np.inf
    out = np.flatnonzero(vetoed.any(axis=0))
    causes = [shortened(explanation.index[vetoed[:, c].argmax()], 1.6, 9) for c in out[:3]]
    parts = [f"{names[c]} by {cause}" for c, cause in zip(out, causes, strict=False)]
    if len(out) > 3:
        parts.append(f"and {len(out) - 3} more")
    text = f"Ruled out: {'; '.join(parts)}." if parts else ""
    if len(out) == len(names):
        text += " That leaves no class, so the prior decides."
    return wrap(text, _WIDTH - 0.4, 9)


def factor(log: float) -> str:
    """Write exp(|log|) briefly, without computing a number that could overflow."""
    power = abs(log) / math.log(10)
    if power >= 3.9999:
        exponent = f"{power:.0f}".translate(_SUPERSCRIPTS) if power < 999 else "⁹⁹⁹⁺"
        return f"10{exponent}"
    return f"{10**power:.{2 if power < 0.3 else 1 if power < 1 else 0}f}"


def odds_axis(ax: Axes, points: NDArray, *, room: tuple[float, float]) -> tuple[float, float]:
    """Fit the x axis to even odds and the finite points, with this share more on each side."""
    finite = points[np.isfinite(points)]
    low, high = finite.min(initial=-0.4), finite.max(initial=0.4)
    left, right = low - room[0] * (high - low), high + room[1] * (high - low)
    bases = np.log([1.5, 2, 3, 5, 10, 30, 100, 1000])
    wanted = (right - left) / 3.6
    step = bases[bases >= wanted].min(initial=np.log(10) * max(4, math.ceil(wanted / np.log(10))))
    ticks = step * np.arange(math.ceil(left / step), math.floor(right / step) + 1)
    sides = [f"{math.exp(abs(t)):.4g}" if abs(t) < 9 else factor(t) for t in ticks]
    ax.set_xticks(
        ticks, [f"{n}:1" if t > 0 else f"1:{n}" for t, n in zip(ticks, sides, strict=True)]
    )
    ax.set_xlim(left, right)
    ax.axvline(0, color=MUTED, lw=1, zorder=1)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x", color=GRID)
    ax.set_axisbelow(True)
    ax.spines[["top", "left", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    ax.tick_params(axis="y", length=0)
    return left, right
