"""Compare your own classifier with the papers' methods on your own data, and write it up."""

from ._compare import compare
from ._comparison import Comparison

__all__ = ["Comparison", "compare"]
