"""Wall time for one seed of Table 1's 12 cells: `nesy reproduce` beside textbook PyTorch.

Each side is a whole command on the CPU, start-up included. Ours also records trajectories and
calibration, which the textbook version does not. Run it on an idle machine.
"""

import json
import sys
import tempfile
from pathlib import Path

from joblib import cpu_count
from measure import measure

from nesy.datasets import data_folder


def main() -> None:
    cores, script = cpu_count(), Path(__file__).with_name("textbook.py")
    textbook = [sys.executable, str(script), str(data_folder() / "mnist")]
    with tempfile.TemporaryDirectory() as out:
        options = ["--seeds", "1", "--device", "cpu", "--json", "--out", out]
        ours = measure([sys.executable, "-m", "nesy.cli", "reproduce", *options])
    plain, parallel = measure(textbook), measure([*textbook, str(cores)])

    print(f"{f'One seed of 12 cells on {cores} cores':34}seconds   ratio   largest process")
    sides = {"nesy reproduce": ours, "textbook": plain, "textbook, a process per core": parallel}
    for name, side in sides.items():
        ratio = side.seconds / ours.seconds
        print(f"{name:34}{side.seconds:7.1f}{ratio:7.2f}×{side.megabytes:15.0f} MB")

    print(f"\n{'Label accuracy':44}nesy  textbook")
    theirs = json.loads(plain.output)
    for cell in json.loads(ours.output)["cells"]:
        if cell["metric"] == "label_accuracy":
            name = f"{cell['task']}, {cell['model']}, {cell['loss']}"
            print(f"{name:42}{cell['mean']:6.1%}{theirs[name]:10.1%}")


if __name__ == "__main__":
    main()
