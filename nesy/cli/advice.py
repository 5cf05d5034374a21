"""The command to run next, as a line to paste into a shell."""

import math
import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nesy.cli.options import PROGRAM_FLAGS, Answer, given
from nesy.errors import NesyError
from nesy.logic import Program, limits
from nesy.logic.analysis.analyser import Analysis, analyse
from nesy.logic.diagrams.chances import check_table
from nesy.logic.domain import check_listable
from nesy.logic.layout import input_kinds

if TYPE_CHECKING:
    from nesy.auditing import Audit
    from nesy.logic import Repair
    from nesy.training import Run

_DIGITS = 10
"""The most values that MNIST can show."""


class Advice(NamedTuple):
    reason: str
    line: str | None = None


def with_advice(answer: Answer, advice: Advice) -> Answer:
    """A command's text, or its JSON, with the advice at its end."""
    if isinstance(answer, dict):
        return answer | {"next": advice.line}
    return "\n".join([answer, "", *filter(None, advice)])


def after_analysis(options: Namespace, analysis: Analysis, command: str = "analyse") -> Advice:
    program = analysis.program
    flags = _program_flags(options, analysis)
    if not (analysis.exact or analysis.shortcuts):
        seconds = max(limits.SECONDS, 10 * (options.time_limit or limits.SECONDS))
        flags |= given(options, "family") | {"time_limit": seconds}
        return Advice("Next, give it more time:", _line(command, options.program, flags))
    if program.has_scenes and analysis.family not in ("inputs", "any"):
        reason = "Our networks read each input whole, which may allow more shortcuts. Next, see:"
        return Advice(reason, _line(command, options.program, flags))
    if analysis.shortcuts and analysis.labels is None:
        flags |= given(options, "family", "time_limit")
        return Advice("Next, find what to label:", _line("analyse", options.program, flags))
    if len(program.outcomes.seen_labels) < 2:
        return Advice("Every seen world has the same label, so there is nothing to train on.")
    if max(program.sizes) > _DIGITS:
        return Advice("MNIST has too few digits for it, so nesy train needs your own --data.")
    if analysis.learned:
        try:
            check_listable(program.sizes, "a learned label layer")
            check_table(program.world_count, len(program.labels))
        except NesyError as error:
            return Advice(f"It cannot be trained: {error}")
    # Train the architecture that was analysed.
    if analysis.family == "any":
        program = program.as_scene()
        flags["scene"] = True
    elif analysis.family in ("separate", "permuted"):
        flags["family"] = "separate"
    if not analysis.shortcuts:
        reason = "Next, train a model on the labels alone:"
        return Advice(reason, _line("train", options.program, flags))
    flags["concept_labels"] = _budget(program, flags.get("family", program.family))
    reason = "Next, train with concept labels against the shortcuts:"
    return Advice(reason, _line("train", options.program, flags))


def after_repair(options: Namespace, repair: "Repair") -> Advice:
    if repair.labels and repair.rules is None:
        return Advice("Next, add the labels to your program and to your data.")
    if repair.labels:
        # The rules declare their own concepts.
        rules = dict.fromkeys(("values", "concepts", "query")) | {"program": repair.rules}
        options = Namespace(**vars(options) | rules)
    return after_analysis(options, Analysis(repair.after, stated=repair.program), "repair")


def after_training(options: Namespace, run: "Run", has_table: bool) -> Advice:
    from nesy.training.concept_labels.supervision import labelled_inputs
    from nesy.training.fit import training_examples
    from nesy.training.scoring import rule_misses_labels

    if run.fitted is False and rule_misses_labels(run.config, run.data.test):
        return Advice("Check the rule and the labels, as no training can make them agree.")
    flags = {name: v for name, v in vars(options).items() if name not in ("program", "json", "run")}
    if run.fitted is False and (recipe := given(options, "recipe", "epochs", "lr")):
        line = _line("train", options.program, flags | dict.fromkeys(recipe))
        return Advice("Next, leave the recipe to its default:", line)
    program = run.config.program
    wanted = _budget(program, run.config.family)
    if run.fitted is False or run.learned.kind not in ("truth", "unknown"):
        wanted = max(wanted, 4 * run.labelled)
    elif run.learned.kind == "truth" or not _may_have_shortcuts(run):
        fit = "It fits the labels" if run.fitted else "These labels cannot show whether it fits"
        return Advice(f"{fit}, and nothing points to a shortcut.")
    elif run.labelled >= wanted:
        return Advice("To check its concepts, give the true ones of more test examples.")

    supply = labelled_inputs(program, training_examples(run.config, run.data))
    if supply > run.labelled:
        # With no other flag, concept labels are spent in the best way.
        flags |= dict.fromkeys(("concept_share", "labelling", "prototypes", "clusters"))
        flags["concept_labels"] = min(wanted, supply)
        reason = f"Next, train with {'more ' if run.labelled else ''}concept labels:"
        return Advice(reason, _line("train", options.program, flags))
    if not has_table or (run.data.train.worlds >= 0).all():
        return Advice("To go further, it needs more training examples with true concepts.")
    # `nesy label` asks a saved model that has trained on all of the training split.
    if not options.save or options.size or options.validation:
        flags |= {"save": options.save or _unused_file(), "size": None, "validation": None}
        reason = "Next, save a model of the whole table, which can then say what to label:"
        return Advice(reason, _line("train", options.program, flags))
    code = given(options, "model", "encoder", "method")
    flags = {"data": options.data, "count": wanted - run.labelled, "device": options.device}
    flags |= {role: name for role, name in code.items() if ":" in name}
    return Advice("Next, find the rows to label:", _line("label", options.save, flags))


def after_audit(options: Namespace, audit: "Audit") -> Advice:
    if not audit.distrust:
        return Advice("No concept is in doubt.")
    if audit.analysis is None:
        return Advice("To go further, label examples of each value.")
    if options.support != options.predictions:
        options = Namespace(**vars(options) | {"split": None})  # It is not the support's column.
    if audit.analysis.shortcuts:
        flags = _program_flags(options, audit.analysis) | {"family": audit.family}
        line = _line("analyse", options.program, flags | given(options, "time_limit"))
        return Advice("Next, see what would rule out the shortcuts:", line)
    if any(concept.wrong for concept in audit.concepts):
        return after_analysis(options, audit.analysis)
    return Advice("To settle the doubt, audit more examples that have labels or true concepts.")


def _program_flags(options: Namespace, analysis: Analysis) -> dict[str, Any]:
    flags = given(options, *PROGRAM_FLAGS, "label_noise") | {"learned": analysis.learned or None}
    flags["within_support"] = analysis.enforced or None
    return flags | given(options, "split") if options.support else flags


def _budget(program: Program, family: str) -> int:
    """From 10 to 100 concept labels: one for each value of each network, which covers any plan."""
    blocks = {kind: block for block, kind in input_kinds(program, family).items()}
    values = sum(math.prod(program.sizes[i] for i in block) for block in blocks.values())
    return min(max(values, 10), 100)


def _may_have_shortcuts(run: "Run") -> bool:
    config = run.config
    if config.learned:
        return True
    try:
        analysis = analyse(config.program, config.matching_family, time_limit=5, count_only=True)
    except NesyError:  # Some programs can be trained, and are too long to analyse.
        return True
    return bool(analysis.shortcuts) or not analysis.exact


def _unused_file() -> Path:
    path = Path("model.safetensors")
    while path.exists():
        path = path.with_stem(f"{path.stem}-new")
    return path


def _line(command: str, subject: str | Path, flags: dict[str, Any]) -> str:
    """A flag that is None is left out. Text that starts with a dash must not be read as a flag."""
    words = []
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif str(value).startswith("-"):
            words.append(f"--{flag}={value}")
        elif value is not None:
            words += [f"--{flag}", str(value)]
    if str(subject).startswith("-"):
        return shlex.join(["nesy", command, *words, "--", str(subject)])
    return shlex.join(["nesy", command, str(subject), *words])
