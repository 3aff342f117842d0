"""Each paper's protocols, tables and claims. Every oddity of a paper lives here."""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach(
    __name__,
    submodules=[
        "annotators",
        "family",
        "imnb",
        "noise",
        "pso",
        "robust",
        "sets",
        "stack",
        "text",
        "tuning",
    ],
)
