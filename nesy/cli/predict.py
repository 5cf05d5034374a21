"""Read the concepts of new inputs, with their uncertainty, with a saved model."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.saved import add_saved_model, saved_model
from nesy.logic import NesyError


def configure(parser: ArgumentParser) -> None:
    add_saved_model(parser)
    add = parser.add_argument
    add(
        "images",
        nargs="*",
        metavar="INPUT",
        help="a path or a text for each input, example by example",
    )
    add("--data", type=Path, metavar="FILE", help="a table of paths, texts or features, or an .npz")
    add("--out", type=Path, metavar="FILE", help="write every probability, as CSV for nesy audit")


def run(options: Namespace) -> str:
    if bool(options.images) == bool(options.data):
        raise NesyError("give either images or --data")
    for path in options.images:
        if path.lower().endswith((".csv", ".tsv", ".jsonl", ".npz", ".xlsx", ".parquet")):
            raise NesyError(f"{path} looks like a file of examples, so give it as --data")
    from nesy.runs.writing import make_room, write_csv
    from nesy.training.sources import files_of

    if options.out:
        make_room(options.out, options.model, options.data, map(Path, options.images))
    predictor = saved_model(options)
    if options.out and options.data:
        config = predictor.config
        make_room(options.out, files_of(config.program, options.data, config.features))
    width, paths = len(predictor.config.program.inputs), options.images
    examples = [paths[start : start + width] for start in range(0, len(paths), width)]
    readings = predictor.predict(options.data or examples, progress=True)
    if options.out:
        write_csv(options.out, readings.to_rows())
    if options.json:
        return json.dumps({"predictions": readings.to_rows(), "notes": readings.notes})
    return repr(readings) + (f"\nEvery probability is in {options.out}." if options.out else "")
