"""What the notebooks' exercises and parameters are checked with, and the homework graded."""

from ._check import check, require
from ._grading import configure_grading

__all__ = ["check", "configure_grading", "require"]
