"""Training on scenes: the time of a frozen ResNet-18, and the memory for many image files.

The first needs the `pretrained` extra, and downloads the model. Its peer is timm alone, reading the
same files once with nothing to train.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import timm
from measure import Measured, measure

from nesy import Program
from nesy.datasets.renderers import painter

RULE, RESNET = "red and not green", "timm/resnet18.a1_in1k"
PEER = f"""
import sys, timm, torch, torchvision
network = timm.create_model("hf-hub:{RESNET}", pretrained=True, num_classes=0).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
with torch.no_grad():
    folder = torchvision.datasets.ImageFolder(sys.argv[1], transform)
    for images, _ in torch.utils.data.DataLoader(folder, 32):
        network(images)
"""


def write(folder: Path, count: int) -> None:
    """`count` drawn traffic lights, and a table of them."""
    program, rng, lines = Program(RULE), random.Random(0), ["image,label"]
    paint = painter(program.concepts)
    assert paint is not None
    (folder / "pictures").mkdir()
    for index in range(count):
        world = [rng.randrange(2) for _ in program.concepts]
        paint(world, rng).save(folder / "pictures" / f"{index}.jpg")
        lines.append(f"pictures/{index}.jpg,{program(*world)}")
    (folder / "scenes.csv").write_text("\n".join(lines))


def train(folder: Path, *options: str) -> Measured:
    data = ["--data", str(folder / "scenes.csv"), "--device", "cpu", "--json"]
    return measure([sys.executable, "-m", "nesy.cli", "train", RULE, *data, *options])


def main() -> None:
    timm.create_model(f"hf-hub:{RESNET}", pretrained=True)  # Neither side pays for the download.
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), 2000)
        peer = measure([sys.executable, "-c", PEER, name])
        ours = train(Path(name), "--encoder", RESNET)
    accuracy = json.loads(ours.output)["label_accuracy"]
    print(
        f"A frozen ResNet-18 on 2,000 scenes: {ours.seconds:.0f} s, {accuracy:.1%} of labels. "
        f"That is {ours.seconds / peer.seconds:.2f}× timm's one pass ({peer.seconds:.0f} s).\n"
    )
    print("| Side | 10,000 files | 100,000 files | Ratio |\n|---|---|---|---|")
    memory: dict[int, list[float]] = {28: [], 64: []}
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), count)
            for side, found in memory.items():
                found.append(
                    train(Path(name), "--image-size", str(side), "--epochs", "1").megabytes
                )
    for side, (few, many) in memory.items():
        print(f"| {side} | {few:,.0f} MB | {many:,.0f} MB | {many / few:.2f}× |")


if __name__ == "__main__":
    main()
