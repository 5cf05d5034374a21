"""Train one model on MNIST digits labelled by a program."""

import json
from argparse import ArgumentParser, Namespace

from nesy.cli.options import add_program, add_recipe, given, program_from


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    parser.add_argument("--model", help="independent (default), joint or autoregressive")
    parser.add_argument("--loss", help="semantic (default) or uniform-kl")
    parser.add_argument("--seed", type=int, metavar="N", help="the run's seed (default: 0)")
    parser.add_argument("--batch-size", type=int, metavar="N", help="examples (default: 64)")
    add_recipe(parser)


def run(options: Namespace) -> str:
    program = program_from(options)
    from nesy.training import train

    settings = given(options, "model", "loss", "seed", "epochs", "lr", "batch_size", "device")
    result = train(program, **settings)
    if options.json:
        return json.dumps({**result.summary(), "seconds": result.seconds})
    return repr(result)
