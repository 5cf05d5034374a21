"""Train one model, on MNIST digits, on drawn scenes, or on your own images, texts or features."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import add_device, add_program, given, program_files, program_from
from nesy.cli.settings import add_settings, settings_from
from nesy.settings import SETTINGS


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    add_device(parser)
    add = parser.add_argument
    add("--save", type=Path, metavar="FILE", help="write the trained model, for nesy predict")
    add = add_settings(parser, *SETTINGS)["data"].add_argument
    add("--images", type=Path, metavar="FOLDER", help="a subfolder of images for each value")


def run(options: Namespace) -> str:
    program = program_from(options, needs_label=not options.learned)
    from nesy.runs.writing import make_room
    from nesy.training import train
    from nesy.training.sources import as_source, images_of

    settings = settings_from(options)
    if options.data:
        settings["data"] = as_source(program, options.data, settings)
    elif options.support:
        settings.pop("split", None)
    if options.save:
        images = images_of(program, options.images or settings.get("data"), settings)
        tables = getattr(settings.get("data"), "files", None)
        make_room(options.save, program_files(options), options.data, tables, images)
    result = train(program, **settings, **given(options, "images", "device"))
    saved = options.save and str(result.save(options.save))
    if options.json:
        times = {"seconds": result.seconds, "training_seconds": result.training_seconds}
        counts = {f"{n}_examples": len(getattr(result.data, n)) for n in ("train", "test")}
        return json.dumps(
            result.summary() | times | counts | {"notes": result.notes, "saved": saved}
        )
    return repr(result) + (f"\nThe model is in {saved}." if saved else "")
