"""One epoch of four-digit addition beside one-digit addition, as whole commands."""

import sys

from measure import measure

PROGRAMS = ("a + b", "1000*a + 100*b + 10*c + d + 1000*e + 100*f + 10*g + h")

if __name__ == "__main__":
    options = ["--values", "10", "--epochs", "1", "--device", "cpu"]
    runs = [measure([sys.executable, "-m", "nesy.cli", "train", p, *options]) for p in PROGRAMS]
    for program, run in zip(PROGRAMS, runs, strict=True):
        ratio = run.seconds / runs[0].seconds
        print(f"{program:55}{run.seconds:6.1f} s{ratio:6.2f}×{run.megabytes:6.0f} MB")
