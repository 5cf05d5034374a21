"""Counting remappings without listing them.

`encoding` writes "every seen world keeps its label" as a `formulas` constraint over the entries
of the value maps. `solver` counts its solutions, and can name the one of any rank.
"""
