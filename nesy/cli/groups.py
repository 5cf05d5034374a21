"""Report a model's accuracy on each group of your table, and compare the remedies."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, keywords
from nesy.cli.tables import add_plot, add_table


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", help="a table, an image folder, or a task of vision or language")
    add(
        "--method",
        metavar="LIST",
        help="erm, balance, group-dro, jtt, dfr, prune or typical (default: erm,balance,dfr)",
    )
    add("--predicted", metavar="COLUMN", help="score this column of answers, and train nothing")
    add("--seeds", type=int, metavar="N", help="runs of each method (default: 3)")
    add("--jobs", type=int, metavar="N", help="processes (default: one per core)")
    add("--out", metavar="DIR", help="record each run here, so that the command can resume")
    add("--save", type=Path, metavar="FILE", help="keep the model that validation prefers")
    add_plot(parser)
    add_table(parser, "passes over the training rows (default: at least 5, and 600 steps)")
    add = parser.add_argument_group("a named task").add_argument
    add("--size", type=int, metavar="N", help="training examples (default: by task)")
    add("--share", type=float, metavar="X", help="the share of one class that has the cue")
    add("--counterexamples", type=float, metavar="X", help="and of the other class (default: 0)")
    add("--data", type=Path, metavar="PATH", help="your copy of the task's data")


def run(options: Namespace) -> Answer:
    from nesy.starvation import groups

    if options.plot:
        from nesy.plots import group_intervals, saving

        saving.check(options.plot, Path(options.table))
    report = groups(**keywords(options, "plot"))
    if options.plot:
        saving.save(group_intervals(report), options.plot)
    if options.json:
        return report.to_dict() | {"saved": options.save and str(options.save)}
    saved = f"\nThe model of {report.preferred} is in {options.save}." if options.save else ""
    return repr(report) + saved
