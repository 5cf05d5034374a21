"""Count a program's shortcuts, say whether an independent model can know, and what to label."""

from argparse import ArgumentParser, Namespace
from itertools import islice

from nesy.cli.advice import after_analysis, with_advice
from nesy.cli.options import Answer, add_analysis, keywords, program_from
from nesy.errors import check_whole
from nesy.logic import limits
from nesy.logic.analysis.analyser import analyse


def configure(parser: ArgumentParser) -> None:
    add_analysis(parser)
    parser.add_argument(
        "--learned", action="store_true", help="the label layer is learned: count joint shortcuts"
    )
    words = "training enforces the support, so that only seen worlds explain a label"
    parser.add_argument("--within-support", action="store_true", help=words)
    parser.add_argument("--count-only", action="store_true", help="stop after the count")
    parser.add_argument("--list", type=int, default=0, metavar="N", help="list N shortcuts")


def run(options: Namespace) -> Answer:
    check_whole("the number of shortcuts to list", options.list, 0, limits.LISTED_REMAPPINGS)
    settings = keywords(options, "split", "label_noise", "list")
    program = program_from(options, needs_label=not options.learned)
    analysis = analyse(program.with_label_noise(options.label_noise or 0), **settings)
    listed = list(map(str, islice(analysis.found.shortcuts(), options.list)))
    advice = after_analysis(options, analysis)
    if options.json:
        data = analysis.to_dict() | ({"listed": listed} if options.list else {})
        return with_advice(data, advice)
    return with_advice("\n".join([repr(analysis), *([""] if listed else []), *listed]), advice)
