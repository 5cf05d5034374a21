"""Find the fewest further labels that remove a program's shortcuts."""

from argparse import ArgumentParser, Namespace

from nesy.cli.advice import after_repair, with_advice
from nesy.cli.options import Answer, add_analysis, keywords, program_from


def configure(parser: ArgumentParser) -> None:
    add_analysis(parser)
    parser.add_argument(
        "--candidate",
        action="append",
        dest="candidates",
        metavar="EXPRESSION",
        help='a label that you could get for every example, such as "a < b". Repeat it for '
        "several (default: simple ones that relate two concepts)",
    )


def run(options: Namespace) -> Answer:
    from nesy.logic import repair

    program = program_from(options).with_label_noise(options.label_noise or 0)
    result = repair(program, **keywords(options, "split", "label_noise"))
    answer = result.to_dict() if options.json else repr(result)
    return with_advice(answer, after_repair(options, result))
