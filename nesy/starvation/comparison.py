"""Does a model fail on a group, and which remedy mends it?"""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from nesy.errors import NesyError
from nesy.runs.writing import Folder
from nesy.starvation.predicted import score_predicted
from nesy.starvation.report import GroupReport
from nesy.starvation.spurious_cues.rows import TableOptions


def groups(
    table: Any,
    label: str | None = None,
    cue: str | Sequence[str] | None = None,
    *,
    method: str | Iterable[str] | None = None,
    seeds: int | None = None,
    predicted: str | None = None,
    epochs: int | None = None,
    lr: float | None = None,
    size: int | None = None,
    share: float | None = None,
    counterexamples: float | None = None,
    data: Folder | None = None,
    out: Folder | None = None,
    save: Folder | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: bool = True,
    **options: Unpack[TableOptions],
) -> GroupReport:
    """Train by each `method`, on three `seeds` by default, and report each group's test accuracy.

    `table` is a file, an image folder or a DataFrame, and a group is a pair of values of its
    columns `label` and `cue`. Each of several cues gives groups of its own. With `predicted`,
    nothing is trained: that column has some model's answers. With `out`, each run is recorded
    there, and is not repeated by a later call. The report holds the models, and `save` writes the
    one that validation prefers.

    `table` may also name a task of vision or language. Its training set then has `size` examples,
    with the cue on a `share` of one class and on a share `counterexamples` of the other.
    """
    for_tasks = {"size": size, "share": share, "counterexamples": counterexamples, "data": data}
    training: dict[str, Any] = {"epochs": epochs, "lr": lr}
    settings: dict[str, Any] = {"method": method, "seeds": seeds, "out": out, "save": save}
    if predicted is not None:
        unused = settings | training | for_tasks
        unused |= {k: v for k, v in options.items() if k not in ("split", "unit", "threshold")}
        if given := [name for name, value in unused.items() if value not in (None, False)]:
            raise NesyError(
                f"with a column of predictions nothing is trained, so give no {given[0]}"
            )
        return score_predicted(table, label, cue, predicted, options)
    from nesy.runs.sweeps import Workers  # Only training loads torch.
    from nesy.starvation.remedied import remedied

    workers = Workers(jobs, device, progress=progress)
    return remedied(table, label, cue, options, training, for_tasks, workers, **settings)
