"""Train one model, on MNIST digits, on drawn scenes, or on your own images, texts or features."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.advice import after_training, with_advice
from nesy.cli.options import (
    Answer,
    add_device,
    add_program,
    keywords,
    program_files,
    program_from,
)
from nesy.cli.settings import add_settings
from nesy.settings import SETTINGS

_USUAL = ("model", "seed", "concept_labels", "data")
"""The settings that the help opens with."""


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s PROGRAM [--data FILE] [--concept-labels N] [--save FILE] [options]"
    add_program(parser)
    add_settings(parser, *_USUAL)
    add = parser.add_argument
    add("--images", type=Path, metavar="FOLDER", help="a subfolder of images for each value")
    add("--save", type=Path, metavar="FILE", help="write the trained model, for nesy predict")
    titles = dict.fromkeys(setting.group for setting in SETTINGS.values())
    groups = {title: parser.add_argument_group(title) for title in titles}
    groups["training"].add_argument(
        "--recipe",
        choices=["paper"],
        help="the independence paper's, which is the default only for two bits on MNIST. Other "
        "runs get AdamW with a warm-up and a cosine decay, for at least about 1,500 steps",
    )
    add_device(groups["training"])
    for name, setting in SETTINGS.items():
        if name not in _USUAL:
            add_settings(groups[setting.group], name)


def run(options: Namespace) -> Answer:
    program = program_from(options, needs_label=not options.learned)
    from nesy.runs.writing import make_room
    from nesy.tables.table import Table
    from nesy.training import train
    from nesy.training.sources import as_source, images_of

    settings = keywords(options, "save")
    if options.data:
        settings["data"] = as_source(program, options.data, settings)
    elif options.support:
        settings.pop("split", None)
    if options.save:
        images = images_of(program, options.images or settings.get("data"), settings)
        tables = getattr(settings.get("data"), "files", None)
        make_room(options.save, program_files(options), options.data, tables, images)
    result = train(program, **settings)
    saved = options.save and str(result.save(options.save))
    advice = after_training(options, result, isinstance(settings.get("data"), Table))
    if options.json:
        times = {"seconds": result.seconds, "training_seconds": result.training_seconds}
        counts = {f"{n}_examples": len(getattr(result.data, n)) for n in ("train", "test")}
        outcome = {"notes": result.notes, "saved": saved}
        return with_advice(result.summary() | times | counts | outcome, advice)
    return with_advice(repr(result) + (f"\nThe model is in {saved}." if saved else ""), advice)
