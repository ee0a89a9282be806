"""Reading the files that researchers bring, and writing them back."""

from incomplete.io.dataset import Dataset
from incomplete.io.reading import read_table
from incomplete.io.rewriting import write_back

__all__ = ["Dataset", "read_table", "write_back"]
