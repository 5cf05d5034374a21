"""Record every two-bit program with each model and loss. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from nesy.cli.options import WHERE, Answer, add_recipe, add_sweep, given
from nesy.logic.program import Program
from nesy.logic.tasks import TWO_BIT_PROGRAMS


def configure(parser: ArgumentParser) -> None:
    add_sweep(parser, seeds=3, out="results/atlas")
    add_recipe(parser)


def run(options: Namespace) -> Answer:
    from nesy.experiments import grid
    from nesy.training import sweep

    programs = [Program(text, concepts="a,b") for text in TWO_BIT_PROGRAMS]
    configs = grid(programs, options.seeds, **given(options, "epochs", "lr"))
    runs = sweep(configs, options.out, **given(options, *WHERE))
    kinds, csv = Counter(run.learned.kind for run in runs), str(Path(options.out) / "runs.csv")
    if options.json:
        return {"runs": len(runs), "csv": csv, "learned": kinds}
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    return f"{len(runs)} runs: {counts}. Every run is in {csv}."
