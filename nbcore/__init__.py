"""A research companion to two naive Bayes papers, ImNB and PSO-NB.

The public names are listed in ``__init__.pyi`` and load on first use, so importing is quick.
"""

import lazy_loader as _lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
