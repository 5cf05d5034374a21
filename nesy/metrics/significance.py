"""Which results are as good as the best?"""

from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def tied_with_best(
    samples: Mapping[Key, Sequence[float]], *, higher_is_better: bool, level: float = 0.05
) -> set[Key]:
    """The samples that a two-sided Mann-Whitney U test cannot tell from the best by mean."""
    # SciPy takes a second to import, which a training process need not pay.
    from scipy.stats import mannwhitneyu

    best = (max if higher_is_better else min)(samples.values(), key=fmean)
    # Identical samples can have an undefined p-value, which is no evidence of a difference.
    return {key for key, sample in samples.items() if not mannwhitneyu(sample, best).pvalue < level}
