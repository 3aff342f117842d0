"""The digests under which a study's scores are stored.

What cannot be identified gets a digest that matches nothing, so it is computed again. nbcore's own
classes and functions go by their names, since ``SOURCES`` is a part of every stored score's key.
"""

import hashlib
import uuid
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from .._support.code import UnidentifiableError, fingerprint
from .._support.estimators import prepared, unadapted
from ._tasks import Request


def _our_sources() -> str:
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(file.relative_to(root).as_posix() for file in root.rglob("*.py")):
        if ".ipynb_checkpoints" not in name:
            digest.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


SOURCES = _our_sources()  # on import: a later edit does not reach the code that runs


class Digests(NamedTuple):
    """The digests that all data sets of a study share."""

    methods: list[str]
    classifiers: list[str]  # the same, but for the encoding that compare adds on some data sets
    noise_model: str
    scorers: list[str]

    @classmethod
    def of(cls, request: Request) -> Self:
        """Take them before any fit, which may change what the code reads."""
        methods, classifiers = [], []
        for name, method in request.methods.items():
            forms = [method]
            with suppress(Exception):  # its fits will fail, and say why
                # Declaring the classes changes which of an estimator's parts are told them.
                forms.append(prepared(method, np.arange(2), 0, declared=request.declared))
            methods.append(or_unique(name, forms))
            unknown = methods[-1].startswith("unidentified")
            classifiers.append(methods[-1] if unknown else fingerprint(unadapted(method)))
        scorers = [or_unique(name, scorer) for name, scorer in request.scorers.items()]
        return cls(methods, classifiers, or_unique("the noise model", request.noise_model), scorers)


def or_unique(name: str, value: Any) -> str:
    """Return a value's digest or, with a warning, one that no other run has."""
    try:
        return fingerprint(value)
    except (UnidentifiableError, RecursionError) as reason:
        why = "it is nested too deeply" if isinstance(reason, RecursionError) else reason
        warnings.warn(
            f"{name}: stored scores cannot be reused, and are computed again on every run, since "
            f"{why}",
            stacklevel=5,
        )
        return f"unidentified {uuid.uuid4().hex}"
