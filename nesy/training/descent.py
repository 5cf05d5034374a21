"""Gradient descent on a config's networks, one after another."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from nesy import losses
from nesy.datasets import ImageTuples
from nesy.models import Bears, RemappingMixture
from nesy.models.remapping_table import RemappingTable
from nesy.training.config import Config
from nesy.training.networks import network, together
from nesy.training.trajectory import PROBE

REHEARSED = 16
"""Labelled examples in each step. They join every batch, or a few would be lost in an epoch."""

SPREAD = 10.0
"""For a network that must not merge values, the entropy weight in the first half of its steps."""

Observer = Callable[[nn.Module, int], object]


def batch_order() -> torch.Generator:
    """Draw this before the weights, so that every model meets the same batches for a seed."""
    return torch.Generator().manual_seed(int(torch.randint(2**62, ())))


@dataclass(frozen=True, eq=False)
class Descent:
    """Trains on `examples`, drawing from PyTorch's global generator."""

    config: Config
    examples: ImageTuples
    encoder: nn.Module | None = None
    labelled: ImageTuples | None = None
    """Examples with concept labels."""

    @property
    def steps(self) -> int:
        """Updates, over all the networks."""
        batches = math.ceil(len(self.examples) / self.config.batch_size)
        return self.config.networks * self.config.epochs * batches

    def run(self, observe: Observer = lambda *_: None) -> nn.Module:
        """The trained model. `observe` sees it at step 0 and after each update."""
        if self.config.model != "remapping-mixture":
            return self._train(False, observe)
        config = self.config
        table = RemappingTable.of(
            config.program, config.family, seed=config.seed, labelled=self._given()
        )
        partial = config.program.partial
        # With every world seen, merged values have the same marginals once they are mixed.
        unmerge = config.unmerge and partial and bool(table.merging.any())

        def before_the_last(model: nn.Module, step: int) -> None:
            if step < self.steps:
                observe(model, step)

        mixture = RemappingMixture.over(
            table, self._train(unmerge, before_the_last), self._images()
        )
        observe(mixture.to(self.examples.pool.device), self.steps)
        return mixture

    def unaided(self) -> nn.Module:
        """The same model trained with no concept labels. It leaves the generator as it was."""
        with torch.random.fork_rng([]):
            return replace(self, labelled=None).run()

    def _train(self, unmerge: bool, observe: Observer) -> nn.Module:
        config, step = self.config, 0
        order = batch_order()
        networks, earlier = list[nn.Module](), None
        for _ in range(config.networks):
            if networks and isinstance(so_far := together(config, networks), Bears):
                earlier = self._remembered(so_far, earlier)
            member = network(config, self.encoder, self.examples[0].images)
            networks.append(member.to(self.examples.pool.device))
            model = together(config, networks)
            if step == 0:
                observe(model, 0)
            member.train()
            for _ in self._updates(member, model, earlier, unmerge, order):
                observe(model, step := step + 1)
                if not member.training:
                    member.train()
        return model.eval()

    def _updates(
        self,
        member: nn.Module,
        model: nn.Module,
        earlier: Tensor | None,
        unmerge: bool,
        order: torch.Generator,
    ) -> Iterator[None]:
        config, device = self.config, self.examples.pool.device
        optimiser = torch.optim.Adam(member.parameters(), config.lr, fused=True)
        entropy = float(config.model == "bears") if config.entropy is None else config.entropy
        fit = losses.in_support if unmerge else losses.LOSSES[config.loss]
        step, spreading = 0, self.steps // 2 * unmerge
        rehearsal = torch.Generator().manual_seed(config.seed)
        for epoch in range(config.epochs):
            optimiser.param_groups[0]["lr"] = config.rate(epoch)
            shuffled = torch.randperm(len(self.examples), generator=order).to(device)
            for batch in shuffled.split(config.batch_size):
                images, labels, _ = self.examples[batch]
                concepts = member(images)
                loss = fit(concepts, config.program, labels).mean()
                if weight := entropy + SPREAD * ((step := step + 1) <= spreading):
                    loss = loss + weight * losses.entropy_gap(concepts)
                if config.reconstruction:
                    loss = loss + config.reconstruction * losses.reconstruction(concepts, images)
                if isinstance(model, Bears) and earlier is not None:
                    loss = loss + model.overlap(concepts, earlier[batch], labels).mean()
                if self.labelled:
                    rows = torch.randperm(len(self.labelled), generator=rehearsal)[:REHEARSED]
                    # Batch normalisation cannot train on a single example.
                    shown, _, values = self.labelled[rows.repeat(1 + (len(rows) == 1)).to(device)]
                    loss = loss + losses.concept_supervision(member(shown), values)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                yield

    @torch.no_grad()
    def _remembered(self, bears: Bears, earlier: Tensor | None) -> Tensor:
        """The finished members' marginals on every example. They are fixed, so each runs once."""
        last = Bears(bears.members[-1:], bears.program).eval()
        newest = torch.cat([last.log_marginals(images) for images in self._images()])
        return newest if earlier is None else torch.cat([earlier, newest], 1)

    def _images(self) -> Iterator[Tensor]:
        for start in range(0, len(self.examples), PROBE):
            yield self.examples[start : start + PROBE].images

    def _given(self) -> set[tuple[str, int]]:
        rows = self.labelled.worlds.tolist() if self.labelled else []
        names = self.config.program.names
        return {(names[i], v) for row in rows for i, v in enumerate(row) if v >= 0}
