"""The audit on real noise: ``python -m benchmarks.audit``. Exits 1 beyond a limit.

Each set's stack is fitted once. A draw is another random sample, checked against the true classes.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from nbcore import audit_labels, load_dataset, load_suite
from nbcore.audit import Audit
from nbcore.audit._sample import Plan

DRAWS, RANKED_DRAWS = 200, 20


def redrawn(audit: Audit, seed: int) -> Audit:
    """Return the audit with the same model and another random order."""
    return replace(audit, _plan=Plan.of(-audit._plan.rank, audit._judge.labels, seed))


def holds(audit: Audit, rate: float) -> bool:
    """Tell whether there is a range, and the rate lies in it."""
    return audit.measured and audit.interval[0] <= rate <= audit.interval[1]


def one_draw(audit: Audit, clean: Audit, true: pd.Series, seed: int) -> dict[str, float]:
    """Go through the loop in each way that an owner might."""
    audit, clean, wrong = redrawn(audit, seed), redrawn(clean, seed), audit.rows["given"] != true
    rate, batch = wrong.mean(), audit.to_check(100)
    after = audit.with_checks(true[batch])
    chosen = true[wrong].sample(min(30, wrong.sum()), random_state=seed)  # all of them wrong
    found = {
        "100 checks": holds(after, rate),
        "no noise": holds(clean.with_checks(true[clean.to_check(100)]), 0),
        "half a batch": holds(audit.with_checks(true[batch[:50]]), rate),
        "two batches": holds(after.with_checks(true[after.to_check(100)]), rate),
        "own choice": holds(after.with_checks(chosen), rate),
        "error": abs(after.rate - rate),
        "width": np.ptp(after.interval),
    }
    if seed < RANKED_DRAWS and (left := wrong.drop(batch)).any():
        for when, result in {"before": audit, "after": after}.items():
            chances = result.rows["probability"].drop(batch)
            found[f"AUC {when}"] = roc_auc_score(left, chances)
            found[f"F1 {when}"] = f1_score(left, chances > 0.5)
    return found


def main() -> int:
    """Print a line for each set, and their means."""
    lines = {}
    for data in [*load_suite("crowd"), *map(load_dataset, ["leaves", "income", "labelme"])]:
        true = data.y.astype(object)
        audit, clean = (audit_labels((data.X, labels)) for labels in (data.noisy_y, data.y))
        draws = pd.DataFrame(one_draw(audit, clean, true, seed) for seed in range(DRAWS))
        lines[data.name] = {"wrong": (data.noisy_y != data.y).mean(), "guess": audit.rate}
        lines[data.name] |= draws.mean().to_dict()
    table = pd.DataFrame(lines).T
    mean = table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
    limits = {
        "each range holds the rate in 90% of draws": table.loc[:, "100 checks":"own choice"] >= 0.9,
        "a mean error of 0.04": mean["error"] <= 0.04,
        "a mean width of 0.18": mean["width"] <= 0.18,
        "a mean F1 of 0.75": mean["F1 after"] >= 0.75,
        "no lower AUC": mean["AUC after"] >= mean["AUC before"],
    }
    beyond = [limit for limit, within in limits.items() if not np.all(within)]
    for limit in beyond:
        print(f"beyond its limit: {limit}", file=sys.stderr)
    return int(bool(beyond))


if __name__ == "__main__":
    sys.exit(main())
