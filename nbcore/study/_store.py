"""Finished work on disk, one small JSON file a block of folds (``docs/store-format.md``)."""

import hashlib
import json
import os
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._results import FIT_COLUMNS, StudyResults, joined_choices, joined_predictions
from ._surroundings import Reads, current_digest

FORMAT = 2


class Store:
    """A folder of scores, each filed under the digest of all that produced it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser() / "v1"  # all formats share one folder
        self.reads: dict[Any, Reads] = defaultdict(dict)  # so far in this study, by kind of method
        self._digest = cache(current_digest)

    def path(self, inputs: dict[str, Any]) -> Path:
        """Return the place of the record for these inputs."""
        key = _sha256(inputs)
        return self.folder / key[:2] / f"{key}.json"

    def current_path(self, inputs: dict[str, Any]) -> Path:
        """Return that place, given what the files and variables that were read last time hold."""
        try:
            sources = json.loads(self._sources(inputs).read_bytes())
            return self.path(inputs | {"reads": {name: self._digest(name) for name in sources}})
        except (OSError, ValueError, TypeError, AttributeError):
            return self.path(inputs)

    def with_reads(self, inputs: dict[str, Any], reads: Reads) -> dict[str, Any]:
        """Add what was read to the inputs, and tell later runs where to look."""
        _write_whole(self._sources(inputs), json.dumps(sorted(reads)).encode())
        return inputs | {"reads": reads}

    def _sources(self, inputs: dict[str, Any]) -> Path:
        return self.folder / "reads" / _sha256(inputs)

    def read(self, path: Path) -> dict[str, Any] | None:
        """Return a record, unless it is absent or damaged."""
        try:
            record = json.loads(path.read_bytes())
            inputs, scores = record["inputs"], record["scores"]
            sound = record["checksum"] == _sha256([inputs, scores]) and path == self.path(inputs)
            lists = [record["repeat"], record["fold"], record.get("choices", scores)]
            named = {"format", "dataset", "method"} <= set(record)
            whole = named and {*map(len, lists)} == {len(scores)}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return record if sound and whole else None

    def write(self, inputs: dict[str, Any], scores: list[float], about: dict[str, Any]) -> None:
        """Store a block's scores."""
        record = {"format": FORMAT, **about, "scores": scores, "inputs": inputs}
        record["checksum"] = _sha256([inputs, scores])
        _write_whole(self.path(inputs), json.dumps(record, default=str).encode())

    def read_predictions(self, path: Path) -> pd.DataFrame | None:
        """Return the predictions beside a record, unless they are absent or damaged."""
        try:
            return pd.read_parquet(path.with_suffix(".parquet"), page_checksum_verification=True)
        except (OSError, ValueError):
            return None

    def write_predictions(self, path: Path, predictions: pd.DataFrame) -> None:
        """Store a block's predictions beside its record, unless more are there already."""
        if (stored := self.read_predictions(path)) is None or len(stored) < len(predictions):
            _write_whole(
                path.with_suffix(".parquet"), predictions.to_parquet(write_page_checksum=True)
            )


def _write_whole(path: Path, content: bytes) -> None:
    """Write so that a reader, or a second writer, never meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
    draft.write_bytes(content)
    draft.replace(path)


def _sha256(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def load_results(results_dir: str | os.PathLike[str]) -> StudyResults:
    """Open the results that studies have stored in a folder. Nothing is run or written.

    Parameters
    ----------
    results_dir : path
        What was given to :func:`run_study` or :func:`compare` under that name.

    Returns
    -------
    StudyResults
        Every stored score, choice and prediction. Failures are not stored.

    Warns
    -----
    UserWarning
        If one name stands for several things: two versions of a method or a measure, or a data set
        with other rows, folds, noise or seeds. They are kept apart as ``name (version 1)`` and so
        on, the oldest first; but scores that were computed again after an upgrade of nbcore, and
        are equal, appear once. Also if files are damaged, or a study is unfinished.
    """
    store = Store(results_dir)
    paths = sorted(store.folder.glob("*/*.json"), key=lambda path: (path.stat().st_mtime_ns, path))
    found = {path: record for path in paths if (record := store.read(path))}
    if not found:
        raise ValueError(f"{results_dir}: there are no stored results in that folder")
    if (newest := max(record["format"] for record in found.values())) > FORMAT:
        raise ValueError(f"{results_dir}: results of format {newest} need a later nbcore")
    notes = [f"{len(paths) - len(found)} damaged files were left out"] * (len(found) < len(paths))
    blocks = pd.DataFrame([_flat(path, record) for path, record in found.items()])
    _match_across_upgrades(blocks)
    notes += _name_versions(blocks)

    blocks["again"] = blocks.duplicated(["dataset", "noise", "method", "measure", "folds"])
    for part, name in enumerate(("dataset", "method", "measure")):
        blocks[f"{name}_place"] = _places(blocks, name, part)
    order = ["dataset_place", "noise", "method_place"]
    blocks = blocks.sort_values([*order, "first", "measure_place"])
    scores = blocks[~blocks["again"]].explode(["repeat", "fold", "score"])
    scores = scores.astype({"repeat": int, "fold": int, "score": float})
    scores = scores.sort_values([*order, "repeat", "fold", "measure_place"], ignore_index=True)
    sizes = scores.groupby(["dataset", "noise", "method", "measure"]).size()
    for name, size in sizes.groupby("dataset"):
        if size.nunique() > 1:
            notes.append(
                f"on {name}, some methods have {size.min()} folds and some {size.max()}, so a "
                "study may be unfinished; table() gives no mean for a method that lacks folds"
            )
    for note in notes:
        warnings.warn(f"{results_dir}: {note}", stacklevel=2)

    choices: dict[tuple, dict[str, Any]] = {}
    predictions: dict[tuple, tuple[dict[str, Any], pd.DataFrame]] = {}
    for block in blocks.to_dict("records"):
        about = {name: block[name] for name in FIT_COLUMNS[:3]}
        for *fold, choice in zip(block["repeat"], block["fold"], block["choices"], strict=False):
            choices |= {(*about.values(), *fold): choice} if choice else {}
        if (table := store.read_predictions(block["path"])) is not None:
            key = *about.values(), block["folds"]
            if key not in predictions or len(table) > len(predictions[key][1]):
                predictions[key] = about, table
    measures = scores.sort_values("measure_place")["measure"].unique().tolist()
    return StudyResults(
        scores[[*FIT_COLUMNS, *["measure"] * (len(measures) > 1), "score"]],
        predictions=joined_predictions(list(predictions.values())),
        choices=joined_choices(list(choices.items())),
        measures=measures,
    )


def _flat(path: Path, record: dict[str, Any]) -> dict[str, Any]:
    scoring = record["inputs"]["scoring"]  # the digest of a name is that name in quotes
    measure = scoring.strip("'") if scoring.startswith("'") else "score"
    names = {
        name: str(record[name]) if isinstance(record[name], list) else record[name]
        for name in ("dataset", "method")
    }
    # What a record lacks if it is of format 1, of version 0.1, or read nothing and chose nothing.
    defaults = {"measure": measure, "order": (0, 0, 0), "contents": None, "nbcore": "0.1"}
    defaults |= {"classifier": record["inputs"]["estimator"], "reads": {}, "choices": []}
    derived = {"score": record["scores"], "first": (record["repeat"][0], record["fold"][0])}
    return defaults | record | record["inputs"] | names | derived | {"path": path}


def _equal(a: list[float], b: list[float]) -> bool:
    return bool(np.allclose(a, b, rtol=1e-9, atol=1e-12))  # sums may have been taken in any order


def _match_across_upgrades(blocks: pd.DataFrame) -> None:
    """Give data, noise models and scorers the digests that an earlier nbcore had for them.

    Digests may change with nbcore, so the scores must tell. A new digest stands for an old one if
    at least half of the blocks that were computed under both are equal.
    """
    named = blocks["scoring"].where(blocks["scoring"].str.startswith("'"), "")
    same_fits = ["dataset", "method", "noise", "folds", "seed", "named"]
    releases = blocks["nbcore"].unique()
    for i, release in enumerate(releases[1:], 1):
        is_new = blocks["nbcore"] == release
        rows = blocks.assign(named=named, block=blocks.index)
        old, new = rows[rows["nbcore"].isin(releases[:i])], rows[is_new]
        pairs = new.merge(old, on=same_fits, suffixes=("", "_old"))
        pairs = pairs[(pairs["measure"] == pairs["measure_old"]) | (pairs["format_old"] == 1)]
        pairs["equal"] = list(map(_equal, pairs["score"], pairs["score_old"]))
        # Clean labels say nothing of two noise models, unless one of them was never used.
        used = rows.loc[rows["noise"] > 0, "noise_model"]
        both = pairs["noise_model"].isin(used) & pairs["noise_model_old"].isin(used)
        noisy = pairs[(pairs["noise"] > 0) | ~both]
        for column in ("data", "contents", "noise_model", "scoring"):
            evidence = noisy if column == "noise_model" else pairs
            evidence = evidence[~evidence[column].isin(old[column])]
            found = evidence.groupby([column, f"{column}_old", "block"], sort=False)["equal"].any()
            shares = found.groupby(level=[0, 1], sort=False).mean().sort_values(kind="stable")
            earlier = dict(shares.index[shares >= 0.5])  # the best match is the last
            blocks.loc[is_new, column] = [earlier.get(d, d) for d in new[column]]
    names = blocks[blocks["format"] > 1].groupby("scoring")["measure"].first()  # format 1 has none
    blocks["measure"] = [
        names.get(block.scoring, block.measure) if block.format == 1 else block.measure
        for block in blocks.itertuples()
    ]


def _name_versions(blocks: pd.DataFrame) -> list[str]:
    """Give names of their own to the data sets, methods and measures that only share a name."""
    settings = _agreeing(blocks["dataset"], map(_setting, blocks.itertuples()), blocks["data"])
    notes = _keep_apart(blocks, "dataset", settings, "other rows, folds, noise or seeds")
    for name, rows in blocks[blocks["format"] == 1].groupby("dataset"):
        if rows["data"].nunique() > 1:
            notes.append(f"format 1 cannot tell whether all methods met the same rows of {name}")
    notes += _keep_apart(blocks, "method", _method_versions(blocks), "other code or parameters")
    readings = _agreeing(blocks["method"], blocks["reads"], blocks["data"])
    notes += _keep_apart(blocks, "method", readings, "other files or environment variables")
    return notes + _keep_apart(blocks, "measure", blocks["scoring"], "other code")


def _method_versions(blocks: pd.DataFrame) -> pd.Series:
    """Give each version of a method a number.

    Within one release of nbcore the digests tell them apart. Those of two releases are one if no
    score differs, and they have their digest or some scores in common.
    """
    by_classifier = blocks.groupby(["nbcore", "dataset", "classifier"])["estimator"]
    digests = blocks["classifier"] + by_classifier.transform(lambda e: e.factorize()[0]).astype(str)
    inputs = blocks[["data", "seed", "folds", "noise", "scoring"]]
    noise_models = blocks["noise_model"].where(blocks["noise"] > 0, "")
    fits = inputs.assign(noise_model=noise_models).apply(tuple, axis=1)

    def same(a: pd.Index, b: pd.Index) -> bool:
        left, right = (blocks.loc[i, ["nbcore", "score"]].assign(fit=fits) for i in (a, b))
        pairs = left.merge(right, on="fit")
        if pairs.empty:
            return digests[a].isin(digests[b]).any()
        equal = all(map(_equal, pairs["score_x"], pairs["score_y"]))
        return equal and (pairs["nbcore_x"] != pairs["nbcore_y"]).all()

    numbers = pd.Series(0, blocks.index)
    for _, method in blocks.groupby("method", sort=False):
        versions: list[pd.Index] = []
        for _, rows in method.groupby(["nbcore", digests], sort=False):
            joined, others = rows.index, []
            for version in versions:
                if same(joined, version):
                    joined = joined.union(version)
                else:
                    others.append(version)
            versions = [*others, joined]
        for number, version in enumerate(versions):
            numbers[version] = number
    return numbers


def _setting(block: Any) -> dict[Any, str]:
    """Return what must agree among a data set's blocks, for their methods to be compared.

    The digest ``data`` is held against the same method's only, since ``compare`` hands each method
    the columns in its own form.
    """
    facts = {"seed": block.seed, "noise_model": block.noise_model}
    facts |= {"contents": block.contents} if block.format > 1 else {}
    folds = dict.fromkeys(zip(block.repeat, block.fold, strict=True), block.folds)
    return facts | folds | {("data", block.method): block.data}


def _agreeing(names: pd.Series, facts: Iterable[dict], data: pd.Series) -> pd.Series:
    """Give one number to those blocks of each name whose facts do not contradict each other.

    A block that agrees with several versions joins the first that has its ``data`` as a fact.
    """
    known: dict[Any, list[dict]] = defaultdict(list)
    numbers = []
    for name, own, digest in zip(names, facts, data, strict=True):
        versions = known[name]
        agree = [i for i, other in enumerate(versions) if own.items() <= (own | other).items()]
        same_rows = [i for i in agree if digest in versions[i].values()]
        numbers.append([*same_rows, *agree, len(versions)][0])
        if not agree:
            versions.append({})
        versions[numbers[-1]] |= own
    return pd.Series(numbers, names.index)


def _keep_apart(blocks: pd.DataFrame, column: str, versions: pd.Series, reason: str) -> list[str]:
    """Rename the versions of each name that has several, and say so."""
    notes, names = [], blocks[column].astype(object).copy()
    for name, own in versions.groupby(blocks[column], sort=False):
        if own.nunique() > 1:
            names[own.index] = [f"{name} (version {v + 1})" for v in own.factorize()[0]]
            notes.append(
                f"there are {own.nunique()} versions of {name}, with {reason}. They are kept "
                f"apart as '{name} (version 1)' and so on, the oldest first"
            )
    blocks[column] = names.infer_objects()
    return notes


def _places(blocks: pd.DataFrame, column: str, part: int) -> pd.Series:
    """Rank names as their study listed them or, where that was not stored, by the alphabet."""
    once = blocks[~blocks["again"]]
    first = once["order"].str[part].groupby(once[column], sort=False).min()
    ranked = sorted(first.index, key=lambda name: (first[name], str(name)))
    return blocks[column].map({name: place for place, name in enumerate(ranked)})
