"""Time the readers of a user's images at two sizes, beside torchvision's ImageFolder."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import datasets, transforms

import nesy
from nesy.datasets import image_folder, image_table


def write(folder: Path, count: int) -> None:
    """`count` different colour images of mixed sizes, and a table that pairs them."""
    rng, names = np.random.default_rng(0), []
    for value in (0, 1):
        (folder / "images" / str(value)).mkdir(parents=True)
    for index in range(count):
        names.append(f"images/{index % 2}/{index}.jpg")
        shape = (32 + index % 16, 40, 3)
        Image.fromarray(rng.integers(256, size=shape, dtype=np.uint8)).save(folder / names[-1])
    rows = (f"{a},{b},1\n" for a, b in zip(names[::2], names[1::2], strict=False))
    (folder / "pairs.csv").write_text("a,b,label\n" + "".join(rows))


def peer(folder: Path) -> torch.Tensor:
    resize = transforms.Compose([transforms.Resize((28, 28)), transforms.PILToTensor()])
    return torch.stack([image for image, _ in datasets.ImageFolder(folder, resize)])


def seconds(read: Callable[[], object]) -> float:
    started = time.perf_counter()
    read()
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    program = nesy.Program("xor")
    torch.set_num_threads(1)
    print("| Images | `--images` | `--data` | torchvision |\n|---|---|---|---|")
    for count in parser.parse_args().counts:
        with tempfile.TemporaryDirectory() as name:
            write(root := Path(name), count)
            base = seconds(partial(peer, root / "images"))
            ours = (
                seconds(partial(image_folder, program, root / "images")),
                seconds(partial(image_table, program, root / "pairs.csv")),
            )
            cells = " | ".join(f"{took:.1f} s ({took / base:.2f}×)" for took in ours)
            print(f"| {count:,} | {cells} | {base:.1f} s |", flush=True)
