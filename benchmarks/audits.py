"""Measure the audit as a classifier: its false all-clears and false alarms on planted models."""

import argparse
from collections import Counter
from itertools import product

import torch
from planted import MODELS, Planted, plant

import nesy
from nesy.auditing import Audit


def mistaken(model: str, found: Audit) -> bool:
    """A false alarm for the right model, and a false all-clear for any other."""
    if model.startswith("right"):
        return bool(found.distrust) or found.honesty not in ("honest", "unknown")
    if model == "miscalibrated":
        return found.honesty == "honest"
    return not found.distrust or found.learned.kind == "truth"


def audits(case: Planted) -> dict[str, Audit]:
    return {
        "truth": nesy.audit(case.program, case.predictions, case.worlds, case.labels),
        "labels": nesy.audit(case.program, case.predictions, labels=case.labels),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="models of each kind, per column")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--examples", type=int, default=1000)
    parser.add_argument("--label-noise", type=float, default=0, help="the audit is told it")
    parser.add_argument("models", nargs="*", help="the kinds to plant (default: all)")
    options = parser.parse_args()
    torch.set_num_threads(1)
    columns = list(product(("truth", "labels"), (False, True)))
    heads = (f"{given.capitalize()}, {'rare' if rare else 'balanced'}" for given, rare in columns)
    print(f"| Model | {' | '.join(heads)} |\n|---|---|---|---|---|")
    slipped, bad = Counter[str](), Counter[str]()
    for model in options.models or MODELS:
        mistakes = Counter[tuple[str, bool]]()
        for rare, seed in product((False, True), range(options.seeds)):
            case = plant(model, rare, options.first + seed, options.examples)
            case = case.with_label_noise(options.label_noise, options.first + seed)
            for given, found in audits(case).items():
                mistakes[given, rare] += mistaken(model, found)
                slipped[given] += len(set(case.bad) - set(found.distrust))
                bad[given] += len(case.bad)
        print(f"| `{model}` | {' | '.join(str(mistakes[c]) for c in columns)} |", flush=True)
    for given, count in bad.items():
        print(f"Given {given}, {slipped[given]:,} of {count:,} bad concepts were trusted.")
