"""Counting remappings without listing them. `base` says what each search offers.

`solving` is the general one. `encoding` writes "every seen world keeps its label" as a `formulas`
constraint over the entries of the value maps, and `solver` counts its solutions. `interchangeable`
and `sweep` are far quicker where they apply.
"""
