"""Record a program on training sets of several sizes, with the steps held fixed."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from nesy.cli.options import (
    WHERE,
    Answer,
    add_device,
    add_program,
    add_sweep,
    given,
    program_files,
    program_from,
    whole_numbers,
)


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    parser.add_argument(
        "--sizes",
        type=whole_numbers,
        default="64,256,1024,4096",
        metavar="N,N",
        help="training examples (default: %(default)s)",
    )
    parser.add_argument("--steps", type=int, metavar="N", help="updates per run (default: 512)")
    add_sweep(parser, seeds=20, out="results/sizes")
    add_device(parser)


def run(options: Namespace) -> Answer:
    program = program_from(options)
    from nesy.experiments import size_grid
    from nesy.runs.writing import make_room
    from nesy.training import sweep

    configs = size_grid(program, options.sizes, options.seeds, **given(options, "steps"))
    make_room(csv := Path(options.out) / "runs.csv", program_files(options))
    runs = sweep(configs, options.out, **given(options, *WHERE))
    kinds = {n: Counter(r.learned.kind for r in runs if r.config.size == n) for n in options.sizes}
    if options.json:
        return {"runs": len(runs), "csv": str(csv), "learned": kinds}
    lines = [
        f"{size:>7,} examples: " + ", ".join(f"{n} {kind}" for kind, n in counts.most_common())
        for size, counts in kinds.items()
    ]
    return "\n".join([*lines, "", f"Every run is in {csv}."])
