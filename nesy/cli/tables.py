"""Options of the commands that read a table with a label and a cue."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path

from nesy.cli.options import add_device, add_rows


def add_table(parser: ArgumentParser, epochs: str) -> None:
    """`epochs` is the help of that flag."""
    add_rows(group := parser.add_argument_group("your table"))
    add = group.add_argument
    add("--label", metavar="COLUMN", help="the class to predict (default: label or y)")
    add(
        "--cue",
        action="append",
        metavar="COLUMN",
        help="what the model should not rely on. Repeat it for several",
    )
    add("--threshold", type=float, metavar="X", help="cuts labels and cues that are shares")
    add("--input", metavar="COLUMN", help="images' paths or texts, if the column has no usual name")
    add("--features", metavar="LIST", help="columns of numbers as the input, as in 'f*' or 'x,y'")
    add("--image-size", type=int, metavar="N", help="the side that images are resized to")
    add = parser.add_argument_group("the network").add_argument
    add(
        "--encoder",
        metavar="NAME",
        help="lenet, mlp, a pretrained model's name or folder, or module:Name "
        "(default: lenet for images, mlp for features, and MiniLM for texts)",
    )
    add("--finetune", action=BooleanOptionalAction, help="train a pretrained encoder too")
    add("--model", metavar="MODULE:NAME", help="your own classifier, from inputs to logits")
    add("--epochs", type=int, metavar="N", help=epochs)
    add("--lr", type=float, metavar="X", help="the learning rate")
    add_device(parser)


def add_plot(parser: ArgumentParser) -> None:
    words = "also draw the result, as .html, or as .png, .pdf or .svg"
    parser.add_argument("--plot", type=Path, metavar="FILE", help=words)
