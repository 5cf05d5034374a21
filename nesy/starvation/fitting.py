"""Training a classifier by a recipe: its batches, its checks and its checkpoints."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple
from itertools import islice, tee
from operator import attrgetter

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from nesy.starvation import checkpoints
from nesy.starvation.batches import Examples, Inputs, forward, half_precision, load
from nesy.starvation.checkpoints import Checkpoint
from nesy.starvation.recipes import Recipe
from nesy.starvation.run import Point
from nesy.training.loop import check_finite, optimise

CHECKS = 10
"""Times that a run looks at the validation split."""

Loss = Callable[[Tensor, Tensor], Tensor]
"""From each example's loss in a batch, and its place in the training set, to the batch's loss."""


class Fitting:
    """Trains `model` in place, with cross-entropy. Make it under `repeatable`.

    `validate` gives the two accuracies of the model as it is. With `keep_best`, the model ends
    with the weights of its best check, by the measure `best_by`, and not with its last.

    With `draws`, examples are drawn with replacement, in proportion to those weights. `loss` takes
    the place of the mean over a batch.
    """

    def __init__(
        self,
        model: nn.Module,
        recipe: Recipe,
        device: torch.device,
        validate: Callable[[], tuple[float, float]] | None = None,
        keep_best: bool = False,
        *,
        best_by: str = "shifted_accuracy",
        checks: int = CHECKS,
        draws: Tensor | None = None,
        loss: Loss | None = None,
    ) -> None:
        self.model, self.recipe, self.device = model.to(device), recipe, device
        self.validate, self.keep_best = validate, keep_best
        self.best_by, self.checks, self.draws, self.loss = best_by, checks, draws, loss
        self.optimiser = recipe.optimise(p for p in model.parameters() if p.requires_grad)
        mixed = recipe.mixed_precision and device.type == "cuda"
        self.scaler = torch.GradScaler("cuda", enabled=mixed and half_precision() == torch.float16)
        self.order = int(torch.randint(2**62, ()))
        self.step = 0
        self.curve: list[Point] = []
        self.best: dict[str, Tensor] = {}

    def run(
        self,
        examples: Examples,
        *,
        until: int | None = None,
        checkpoint: Checkpoint | None = None,
        progress: bool = False,
    ) -> tuple[Point, ...]:
        """Train to the recipe's end, or stop part of the way through its schedule, at `until`."""
        steps = self.recipe.steps_for(len(examples))
        until = min(until or steps, steps)
        due = {round(steps * check / self.checks) for check in range(1, self.checks + 1)}
        if checkpoint is not None:
            self._restore(checkpoint)
        saved = time.monotonic()

        def check(step: int) -> None:
            self.step = step
            if step in due or step == until:
                self._check()

        def save(_: int) -> None:
            nonlocal saved
            if checkpoint is not None and time.monotonic() - saved >= checkpoints.SECONDS:
                self._save(checkpoint)
                saved = time.monotonic()

        rows, wanted = tee(islice(self._batches(len(examples)), self.step, until))
        batches = load(examples, wanted, self.device)
        bar = tqdm(batches, total=until, initial=self.step, leave=False, disable=not progress)
        self.model.train()
        optimise(
            self.optimiser,
            zip(bar, rows, strict=True),
            self._losses,
            schedule=lambda step: self.set_rate(self.recipe.rate(step, steps)),
            callbacks=(check, save),
            clip=self.recipe.clip,
            scaler=self.scaler,
            start=self.step,
        )
        if self.best:
            self.model.load_state_dict(self.best)
        return tuple(self.curve)

    def _batches(self, count: int) -> Iterator[Tensor]:
        order = torch.Generator().manual_seed(self.order)
        size = self.recipe.batch_size
        # Where steps are counted, a short last batch would give some sizes noisier steps.
        kept = count if self.recipe.epochs or count < size else count - count % size
        # Batch normalisation of vectors fails on a last batch of one, so that one gets company.
        lone = kept % size == 1 and any(isinstance(m, nn.BatchNorm1d) for m in self.model.modules())
        while True:
            if self.draws is None:
                rows = torch.randperm(count, generator=order)[:kept]
            else:
                rows = self.draws.multinomial(kept, True, generator=order)
            yield from (torch.cat([rows, rows[:1]]) if lone else rows).split(size)

    def set_rate(self, rate: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = rate

    def _losses(self, batch: tuple[tuple[Inputs, Tensor], Tensor], _: int) -> Iterator[Tensor]:
        """Of each chunk of a batch."""
        (inputs, labels), indices = batch
        for start in range(0, len(labels), self.recipe.chunk):
            rows = slice(start, start + self.recipe.chunk)
            part: Inputs = (
                {name: tensor[rows] for name, tensor in inputs.items()}
                if isinstance(inputs, Mapping)
                else inputs[rows]
            )
            logits = forward(self.model, part, labels[rows], self.recipe.mixed_precision)
            losses = nn.functional.cross_entropy(
                logits.flatten(0, -2), labels[rows].flatten().long(), reduction="none"
            )
            yield self.loss(losses, indices[rows]) if self.loss else losses.sum() / labels.numel()

    def _check(self) -> None:
        check_finite(self.model.parameters(), self.step)
        if self.validate is None:
            return
        point = Point(self.step, *self.validate())
        self.model.train()
        merit = attrgetter(self.best_by)
        if self.keep_best and all(merit(point) >= merit(earlier) for earlier in self.curve):
            self.best = {k: v.to("cpu", copy=True) for k, v in self.model.state_dict().items()}
        self.curve.append(point)

    def _save(self, checkpoint: Checkpoint) -> None:
        moments = {
            f"{index}/{name}": tensor
            for index, state in self.optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        rng_state = {"cpu": torch.get_rng_state()}
        if self.device.type == "cuda":
            rng_state["cuda"] = torch.cuda.get_rng_state()
        parts = {"model": self.model.state_dict(), "best": self.best, "moments": moments}
        curve = [astuple(point) for point in self.curve]
        checkpoint.save(
            {**parts, "rng_state": rng_state}, [self.step, curve, self.scaler.state_dict()]
        )

    def _restore(self, checkpoint: Checkpoint) -> None:
        if (found := checkpoint.load()) is None:
            return
        parts, (self.step, curve, scaler) = found
        self.curve, self.best = [Point(*point) for point in curve], parts["best"]
        self.model.load_state_dict(parts["model"])
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in parts["moments"].items():
            index, _, name = key.partition("/")
            moments[int(index)][name] = tensor
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": moments})
        torch.set_rng_state(parts["rng_state"]["cpu"])
        # Colab may hand out another kind of machine after a disconnect.
        if self.device.type == "cuda" and "cuda" in parts["rng_state"]:
            torch.cuda.set_rng_state(parts["rng_state"]["cuda"])
        if scaler:
            self.scaler.load_state_dict(scaler)
