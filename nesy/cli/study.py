"""Record a study that goes beyond the paper. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import WHERE, Answer, add_device, add_workers, given


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "name",
        metavar="STUDY",
        help="comparison, mixture, mitigations, budget, field, no-flags, clusters, repair, "
        "occlusion, scenes, wild, rivals, addition or long-addition. Settings are chosen by "
        "recipe-search, rivals-search and addition-search",
    )
    add("--seeds", type=int, metavar="N", help="seeds per row (default: by study)")
    add("--epochs", type=int, metavar="N", help="passes over the data (default: by task)")
    add("--data", type=Path, metavar="FILE", help="for wild, CEBaB's zip (default: download it)")
    add_workers(parser)
    add("--out", metavar="DIR", help="for records (default: results/STUDY)")
    add_device(parser)


def run(options: Namespace) -> Answer:
    from nesy.experiments import Comparison, study
    from nesy.runs.writing import write_csv
    from nesy.training import sweep

    configs = study(options.name, options.seeds, epochs=options.epochs, data=options.data)
    out = Path(options.out or f"results/{options.name}")
    runs = sweep(configs, out, **given(options, *WHERE))
    table = Comparison.of(runs)
    write_csv(out / "table.csv", table.to_rows())
    if options.json:
        return {"runs": len(runs), "csv": str(out / "runs.csv"), "rows": table.to_rows()}
    return (
        f"{table!r}\n\nThis table is in {out / 'table.csv'}, and every run in runs.csv beside it."
    )
