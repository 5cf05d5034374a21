"""ProbLog and DeepProbLog programs. Such a file is code, as Prolog can load Python."""

from nesy.tables.formats.prolog.reader import is_prolog, read_prolog

__all__ = ["is_prolog", "read_prolog"]
