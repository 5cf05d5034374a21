"""One independent model, averaged over the program's remappings."""

from collections.abc import Iterable
from typing import Any, final

import torch
from torch import Tensor, nn

from nesy.distributions import Factorised, FactorisedMixture, as_factorised
from nesy.distributions.grouped import Grouped, Grouping
from nesy.distributions.logspace import log_sum_by_group
from nesy.errors import NesyError, counted
from nesy.logic.program import Program, Source, as_program
from nesy.models.remapping_table import MOST, RemappingTable, apply, grouping_of


@final
class RemappingMixture(nn.Module):
    """p(c|x) = 1/R Σ_r Σ_{c': r(c')=c} q(c'|x): Definition 4.1 with equal weights.

    q is `model`, which is already trained, and is not changed. It returns a `Factorised`, or
    logits of shape (batch, concepts, values). Build a mixture with `wrap`.
    """

    maps: Tensor
    merged: tuple[str, ...] | None
    """The concepts in which `model` has merged values. None if no inputs were given."""
    sampled: bool
    """Whether the remappings are a sample."""

    def __init__(
        self,
        model: nn.Module,
        program: Program,
        maps: Tensor,
        merged: tuple[str, ...] | None = None,
        sampled: bool = False,
    ) -> None:
        super().__init__()
        self.model, self.program, self.merged, self.sampled = model, program, merged, sampled
        self.grouping = grouping_of(program)
        self.register_buffer("maps", maps)

    @classmethod
    def wrap(
        cls,
        model: nn.Module,
        program: Program | Source,
        inputs: Tensor | Iterable[Any] | None = None,
        *,
        family: str = "shared",
        most: int = MOST,
        seed: int = 0,
    ) -> "RemappingMixture":
        """Mix `model` over the remappings in `family`, or over a sample of `most` of them.

        `inputs` are training inputs, as a tensor or in batches, and need no labels. They show
        whether the model has merged values, and how its readings lie in a partial support.

        Unless `family` is `separate`, inputs of the same types are taken to share a network.
        """
        return cls.over(RemappingTable.of(as_program(program), family, most, seed), model, inputs)

    @classmethod
    def over(
        cls, table: RemappingTable, model: nn.Module, inputs: Tensor | Iterable[Any] | None
    ) -> "RemappingMixture":
        """`wrap`, for remappings that are already found."""
        program, maps, merged = table.program, table.maps, None
        partial = program.partial
        if inputs is not None:
            readings = _readings(model, program, table.grouping, inputs)
            merged = table.merged(readings)
            # A remapping keeps the labels of seen worlds only, and a shortcut may read others.
            if partial and merged:
                maps = table.keeping_labels(readings).maps
            elif partial:
                maps = maps.gather(2, table.undoing(readings).expand_as(maps))
        elif partial and len(maps) > 1:
            raise NesyError(
                f"training shows only some worlds of {program.name}, so the mixture must see how "
                "the model reads them. Pass some training inputs. They need no labels."
            )
        source = table.grouping.source if table.grouping else program
        return cls(model, source, maps, merged, not table.complete)

    def given(self, inputs: Tensor, worlds: Tensor) -> "RemappingMixture":
        """The mixture of those remappings that read the most labelled concepts rightly.

        `worlds` has shape (examples, concepts), with -1 for no label. The network should not have
        trained on these labels, or it may read their inputs unlike all the others.
        """
        if worlds.shape != (len(inputs), len(self.program.sizes)):
            raise NesyError("worlds must have a row for each example, and a value for each concept")
        readings = _readings(self.model, self.program, self.grouping, inputs)
        truth = self.grouping.pack(worlds) if self.grouping else worlds.cpu()
        right = torch.stack([(apply(maps, readings) == truth).sum() for maps in self.maps.cpu()])
        best = self.maps[(right == right.max()).to(self.maps.device)]
        return RemappingMixture(self.model, self.program, best, self.merged, self.sampled)

    def forward(self, images: Tensor) -> FactorisedMixture | Grouped:
        concepts = _read(self.model(images), self.program, self.grouping)
        own = concepts.log_marginals
        maps = self.maps.to(own.device)
        starts = torch.arange(0, maps.numel(), maps.shape[2], device=own.device)
        targets = (maps.flatten(0, 1) + starts[:, None]).flatten()
        moved = log_sum_by_group(own.flatten(1).repeat(1, len(maps)), targets, maps.numel())
        mixed = FactorisedMixture(moved.unflatten(1, maps.shape), concepts.sizes)
        return Grouped(mixed, self.grouping) if self.grouping else mixed

    @property
    def report(self) -> str:
        """What is mixed, and what the mixture cannot mend, in words."""
        count = counted(len(self.maps), "remapping")
        words = f"It mixes {'a sample of ' * self.sampled}{count}."
        if self.merged:
            words += (
                f" Its network uses fewer values of {', '.join(self.merged)} than training shows, "
                "so it has merged some, and the mixture cannot part them. Concept labels can, and "
                "so may the entropy term with nesy.losses.in_support."
            )
        return words


def _read(output: Any, program: Program, grouping: Grouping | None) -> Factorised:
    """A network's output, over what a remapping maps: the values of each input."""
    if grouping is None:
        return as_factorised(output, program.sizes)
    return grouping.join(as_factorised(output, grouping.source.sizes))


@torch.no_grad()
def _readings(
    model: nn.Module, program: Program, grouping: Grouping | None, inputs: Tensor | Iterable[Any]
) -> Tensor:
    """The most probable world of each input. A batch may be a tuple that starts with them."""
    modes = [(module, module.training) for module in model.modules()]
    device = next((weights.device for weights in model.parameters()), None)
    model.eval()
    try:
        batches = inputs.split(256) if isinstance(inputs, Tensor) else inputs
        images = (batch if isinstance(batch, Tensor) else batch[0] for batch in batches)
        found = [_read(model(x.to(device)), program, grouping).mode for x in images if len(x)]
    finally:
        for module, training in modes:
            module.training = training
    if not found:
        raise NesyError("the inputs are empty")
    return torch.cat(found).cpu()
