"""Read the concepts of new inputs, with their uncertainty, with a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, add_rows, given
from nesy.cli.saved import add_saved_model, saved_model
from nesy.errors import NesyError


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
    words = "a table of other examples with true concepts, to give each concept a set of values"
    add("--calibration", type=Path, metavar="FILE", help=words)
    words = "how often such a set holds the truth (default: 0.9)"
    add("--coverage", type=float, metavar="X", help=words)
    add_rows(parser)


def run(options: Namespace) -> Answer:
    if bool(options.images) == bool(options.data):
        raise NesyError("give either images or --data")
    for path in options.images:
        if path.lower().endswith((".csv", ".tsv", ".jsonl", ".npz", ".xlsx", ".parquet")):
            raise NesyError(f"{path} looks like a file of examples, so give it as --data")
    from nesy.datasets.arrays import is_archive
    from nesy.datasets.table_inputs import image_files_in
    from nesy.runs.writing import make_room, write_csv
    from nesy.training import Predictor

    if options.out:
        files = (options.model, options.data, options.calibration)
        make_room(options.out, *files, map(Path, options.images))
    predictor = saved_model(options)
    data = options.data
    if data is None:
        width = len(predictor.inputs)
        data = [options.images[i : i + width] for i in range(0, len(options.images), width)]
    elif not is_archive(data):
        data = predictor.read(data, options.split, options.unit)
        if options.out:
            make_room(options.out, data.table.files, image_files_in(data.table, data.inputs))
    sets = given(options, "calibration", "coverage")
    if sets and not isinstance(predictor, Predictor):
        raise NesyError("a model from groups has no concepts to give sets for")
    if options.calibration:
        labelled = sets["calibration"] = predictor.read(options.calibration, options.split)
        if options.out:
            make_room(options.out, image_files_in(labelled.table, labelled.inputs))
    readings = predictor.predict(data, progress=True, **sets)
    if options.out:
        write_csv(options.out, readings.to_rows())
    if options.json:
        return {"predictions": readings.to_rows(), "notes": readings.notes}
    return repr(readings) + (f"\nEvery probability is in {options.out}." if options.out else "")
