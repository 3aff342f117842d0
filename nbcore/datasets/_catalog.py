"""The catalog's data sets: listing and loading them, shaping their tables, and downloading."""

import csv
import hashlib
import os
import time
import uuid
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from .._support.paths import DATA
from ._arff import parse_arff
from ._dataset import Dataset
from ._real import SAMPLE, read_real

_HOST = "https://raw.githubusercontent.com"
_BUSY = (429, 503)
_PAUSES = (1, 2, 4, 8)  # seconds before each further try, unless the server names its own
_Entry = dict[str, str]
_Table = tuple[pd.DataFrame, pd.Series]
_SUITES = {"imnb": "catalog", "pso": "catalog", "crowd": "crowd", "real": "real_noise"}
_CROWD_CREDIT = (
    "The noisy labels are the work of a crowdsourcing campaign's contributors. Cite A. Hoarau, "
    "C. Thierry, A. Martin, J.-C. Dubois and Y. Le Gall, Datasets with rich labels for machine "
    "learning, FUZZ-IEEE 2023."
)


class Source(NamedTuple):
    """One file at one commit of a public repository."""

    repo: str
    commit: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        """Where the file comes from. ``NBCORE_DATA_URL`` names a mirror."""
        host = (os.environ.get("NBCORE_DATA_URL") or _HOST).rstrip("/")
        return f"{host}/{self.repo}/{self.commit}/{quote(self.path)}"

    @property
    def file(self) -> Path:
        """Where the file is kept."""
        return data_folder() / self.repo / self.path

    def is_intact(self) -> bool:
        """Tell whether the file is there and has the catalog's checksum."""
        file = self.file
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256


def catalog(suite: str | None = None) -> pd.DataFrame:
    """List the data sets of both papers, or of one suite.

    Parameters
    ----------
    suite : {"imnb", "pso", "crowd", "real"}, optional
        By default the first two.

    Returns
    -------
    DataFrame
        One row a data set, indexed by the name that :func:`load_dataset` takes. It has the columns
        of the suite's file in ``data/``, which ``data/README.md`` describes, and ``starter``:
        whether the set is available offline.

    Examples
    --------
    >>> catalog().loc[["iris", "pso/wine"], ["rows", "attributes", "classes"]]
              rows  attributes  classes
    iris       150           4        3
    pso/wine   178          12        3
    """
    names = _names("imnb") + _names("pso") if suite is None else _names(suite)
    file = DATA / f"{_SUITES[suite or 'imnb']}.csv"
    table = pd.read_csv(file, keep_default_na=False, na_values={"published_nb_sd": [""]})
    table = table.set_axis([_key(entry) for _, entry in table.iterrows()]).loc[names]
    return table.assign(starter=[_starter_file(_entries()[name]) is not None for name in names])


def load_dataset(name: str) -> Dataset:
    """Load one data set by name, downloading it on first use unless it is a starter set.

    Parameters
    ----------
    name : str
        Its name as the ImNB paper spells it, ``"pso/<name>"`` for one of the PSO-NB paper, or a
        name from another suite, such as ``"dog-4"``; :func:`catalog` lists those. ``"sms-spam"``,
        a set of text messages, is in no suite, and its part ``"sms-spam-sample"`` needs no
        download.

    Returns
    -------
    Dataset

    Raises
    ------
    OSError
        If the file is neither in the data folder nor to be had from the network.

    Examples
    --------
    >>> load_dataset("iris")
    <Dataset 'iris': 150 rows, 4 features, 3 classes>
    """
    if name == SAMPLE:
        return read_real(name, [DATA / "starter" / f"{name}.tsv"])
    entries = _entries()
    if name not in entries:
        nearest = get_close_matches(str(name), entries, n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else "datasets.catalog() lists them"
        raise ValueError(f"there is no data set {name!r}; {hint}")
    return _loaders([name])[name]()


def load_suite(suite: str, *, starter: bool = False) -> list[Dataset]:
    """Load all the data sets of one paper, in the paper's order, or those with real wrong labels.

    Parameters
    ----------
    suite : {"imnb", "pso", "crowd", "real"}
        A paper's 75 or 19 sets, four sets of pictures labelled by a crowd, or six more with real
        wrong labels, three of them text. In the last two suites ``y`` is the true class and
        ``noisy_y`` a label that was really given. ``annotations`` has all of them, where known.
    starter : bool, default=False
        Load only the sets that need no download. Only the papers' suites have any.

    Returns
    -------
    list of Dataset

    Raises
    ------
    OSError
        If any file can be neither found nor downloaded. The suite never shrinks silently.
    """
    return [load() for load in suite_loaders(suite, starter=starter).values()]


def suite_loaders(suite: str, *, starter: bool) -> dict[str, Callable[[], Dataset]]:
    """Download what a suite lacks, and return for each name a function that reads that set."""
    return _loaders([n for n in _names(suite) if not starter or _starter_file(_entries()[n])])


def fetch() -> Path:
    """Download every file of the catalog that is not yet in the data folder, or is damaged.

    The data folder is the one that ``NBCORE_DATA`` names, or else the user's cache folder.

    Returns
    -------
    Path
        The data folder.
    """
    download((s for entry in _entries().values() for s in _sources(entry)), progress=True)
    return data_folder()


def count_datasets() -> int:
    """Count the data sets of all suites."""
    return len(_entries())


@cache
def _entries() -> dict[str, _Entry]:
    tables = (file.read_text(encoding="utf-8").splitlines() for file in sorted(DATA.glob("*.csv")))
    return {_key(entry): entry for lines in tables for entry in csv.DictReader(lines)}


def _key(entry: _Entry) -> str:
    return ("pso/" if entry["suite"] == "pso" else "") + entry["name"]


def _names(suite: str) -> list[str]:
    if suite not in _SUITES:
        raise ValueError(f"suite must be 'crowd', 'real', 'imnb' or 'pso', not {suite!r}")
    return [name for name, entry in _entries().items() if entry["suite"] == suite]


def _sources(entry: _Entry) -> list[Source]:
    files = zip(entry["path"].split(";"), entry["sha256"].split(";"), strict=True)
    return [Source(entry["repo"], entry["commit"], path, sha256) for path, sha256 in files]


def _starter_file(entry: _Entry) -> Path | None:
    """Find the bundled copy of an entry's source: it is named after the first set made from it."""
    name = next(name for name, other in _entries().items() if other["sha256"] == entry["sha256"])
    file = DATA / "starter" / f"{name.replace('/', '-')}.arff"
    return file if file.is_file() else None


def _loaders(names: list[str]) -> dict[str, Callable[[], Dataset]]:
    entries = [_entries()[name] for name in names]
    copies = [_starter_file(entry) for entry in entries]
    download(s for e, copy in zip(entries, copies, strict=True) if not copy for s in _sources(e))
    return {
        n: partial(_from_files, n, e, c) for n, e, c in zip(names, entries, copies, strict=True)
    }


def _from_files(name: str, entry: _Entry, copy: Path | None) -> Dataset:
    if entry["suite"] in ("imnb", "pso"):
        return _build(name, _read(copy, "arff") if copy else _read_sources(entry))
    if entry["suite"] == "crowd":
        return _build_crowd(entry)
    return read_real(name, [source.file for source in _sources(entry)])


def _build(name: str, table: pd.DataFrame) -> Dataset:
    entry = _entries()[name]
    y = table.pop(entry["class_attribute"])
    if entry["drop"]:
        table = table.drop(columns=entry["drop"].split(";"))
    return Dataset(name, *apply_step(table, y, entry["prepare"]))


def _build_crowd(entry: _Entry) -> Dataset:
    X, true, given, classes = (
        pd.read_csv(source.file, sep=";", header=None, dtype=str) for source in _sources(entry)
    )
    names = classes.sort_values(0, key=pd.to_numeric)[1].tolist()
    y, noisy_y = (
        pd.Series(pd.Categorical.from_codes(codes[0].astype(int), names), name=name)
        for name, codes in {"class": true, "crowd": given}.items()
    )
    X = pd.DataFrame(X.to_numpy(object).astype(float), columns=[f"V{j + 1}" for j in X])
    return Dataset(entry["name"], X, y, (_CROWD_CREDIT,), noisy_y=noisy_y)


def _read_sources(entry: _Entry) -> pd.DataFrame:
    first, *rest = [_read(source.file, entry["format"]) for source in _sources(entry)]
    return pd.concat([first, *rest], ignore_index=True) if rest else first


def _read(file: Path, kind: str) -> pd.DataFrame:
    if kind == "arff":
        return parse_arff(file.read_text(encoding="utf-8"))
    if kind == "libsvm":
        from sklearn.datasets import load_svmlight_file

        features, labels = load_svmlight_file(file)
        matrix, target, first = np.column_stack([labels, features.toarray()]), "label", 1
    else:
        from scipy.io import loadmat

        matrix, target, first = loadmat(file)[file.stem], "1", 2
    names = [str(j) for j in range(first, first + matrix.shape[1] - 1)]
    table = pd.DataFrame(matrix[:, 1:], columns=names)
    table[target] = pd.Categorical(matrix[:, 0].astype(int).astype(str))
    return table


def apply_step(X: pd.DataFrame, y: pd.Series, step: str) -> _Table:
    """Apply one entry of the catalog's ``prepare`` column, such as ``"bins:10"``.

    The PSO-NB paper states none of these steps: they were inferred from its figures. Each sees the
    whole file, so they belong to the definition of its data sets, not to any method.
    """
    name, _, argument = step.partition(":")
    match name:
        case "":
            return X, y
        case "numeric":
            values = [float(value) for value in argument.split("/") if value]
            return pd.DataFrame({c: _numeric(X[c], values) for c in X}), y
        case "scale":
            return (2 * (X - X.min()) / (X.max() - X.min()) - 1).round(6), y
        case "bins":
            return pd.DataFrame({c: _bins(X[c], int(argument)) for c in X}), y
        case "head":
            return _take(X, y, np.arange(int(argument)))
        case "sort_by_class":
            order = [argument.split("/").index(label) for label in y]
            return _take(X, y, np.argsort(order, kind="stable"))
    raise ValueError(f"unknown preparation {step!r}")


def _take(X: pd.DataFrame, y: pd.Series, rows: np.ndarray) -> _Table:
    return X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True)


def _numeric(column: pd.Series, values: list[float]) -> pd.Series:
    if column.dtype != "category":
        return column
    levels = column.cat.categories
    numbers = values if len(values) == len(levels) else [float(level) for level in levels]
    return column.cat.rename_categories(numbers).astype(float)


def _bins(column: pd.Series, count: int) -> pd.Categorical:
    """Cut into bins of equal width, closed on the right. Empty bins stay declared."""
    cuts = column.min() + (column.max() - column.min()) / count * np.arange(1, count)
    codes = np.where(column.isna(), -1, np.searchsorted(cuts, column, side="left"))
    return pd.Categorical.from_codes(codes, [f"bin{i + 1}" for i in range(count)])


def data_folder() -> Path:
    """Return the folder that ``NBCORE_DATA`` names, or else the user's cache folder."""
    if folder := os.environ.get("NBCORE_DATA"):
        return Path(folder).expanduser()
    return user_cache_path("nbcore")


def download(sources: Iterable[Source], progress: bool = False) -> int:
    """Download the files that are absent or damaged, and return how many those were."""
    missing = [source for source in dict.fromkeys(sources) if not source.is_intact()]
    if not missing:
        return 0
    from tqdm.auto import tqdm

    for done, source in enumerate(tqdm(missing, unit="file", disable=None if progress else True)):
        try:
            _save(source.file, _request(source))
        except (OSError, ValueError) as error:
            raise OSError(_explain(source, error, len(missing) - done - 1)) from error
    return len(missing)


def _request(source: Source) -> bytes:
    import requests

    response = requests.get(source.url, timeout=30)
    for pause in _PAUSES:
        if response.status_code not in _BUSY:
            break
        asked = response.headers.get("Retry-After", "")
        time.sleep(min(int(asked), 60) if asked.isdecimal() else pause)
        response = requests.get(source.url, timeout=30)
    response.raise_for_status()
    if hashlib.sha256(response.content).hexdigest() != source.sha256:
        raise ValueError("wrong checksum")
    return response.content


def _save(file: Path, data: bytes) -> None:
    """Write a file whole or not at all. One from ``tempfile`` could be read by its owner alone."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(f".{uuid.uuid4().hex}.part")
    try:
        unfinished.write_bytes(data)
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)


def _explain(source: Source, error: Exception, others: int) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        cause = f"the server answered {error.response.status_code}"
    elif isinstance(error, requests.exceptions.ChunkedEncodingError):
        cause = "the transfer broke off"
    elif isinstance(error, requests.ConnectionError | requests.Timeout):
        cause = "no connection"
    elif isinstance(error, OSError):
        cause = error.strerror or str(error)
    else:
        cause = "what arrived has the wrong SHA-256"
    state = "is damaged" if source.file.exists() else "is missing"
    more = f" Still needed besides: {others} more." if others else ""
    return (
        f"{source.file} {state} and could not be downloaded ({cause}).{more} Save {source.url} "
        "there, or run `nbcore fetch` where there is a network and set NBCORE_DATA to a copy of "
        "the folder that it fills. The starter suite needs no download."
    )
