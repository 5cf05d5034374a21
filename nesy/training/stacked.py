"""Several seeds of one config trained as one batch, since a single LeNet leaves a GPU idle."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state

from nesy.datasets import ImageTuples
from nesy.datasets.tuples import scaled
from nesy.losses import LOSSES
from nesy.metrics import Predictions
from nesy.models import MODELS, ConceptDistribution, Factorised, LeNetEncoder, Table
from nesy.runs import Environment
from nesy.runs.devices import repeatable
from nesy.training.config import Config
from nesy.training.descent import batch_order
from nesy.training.loop import splits_of, training_examples
from nesy.training.networks import network
from nesy.training.run import Run
from nesy.training.scoring import score
from nesy.training.trajectory import Recorder, check_finite

GPU_STACK = 20
"""Seeds in a stack on CUDA, unless a sweep is given another number."""


def stacks(configs: Sequence[Config], most: int) -> list[tuple[Config, ...]]:
    """Groups of up to `most` configs that differ only in their seed. Some must train alone."""
    cells: dict[Config, list[Config]] = defaultdict(list)
    for config in configs:
        cells[replace(config, seed=0) if most > 1 and _stackable(config) else config].append(config)
    return [(*c[start : start + most],) for c in cells.values() for start in range(0, len(c), most)]


def _stackable(config: Config) -> bool:
    """Is it one exact network and one loss, on data whose size no seed changes?"""
    program = config.program
    terms = (config.entropy, config.reconstruction, config.concept_share, config.concept_labels)
    dealt = program.partial or len(set(program.sizes)) > 1 or config.balance
    plain = config.model in MODELS and config.network.is_exact(program) and not any(terms)
    return plain and not (dealt or config.hiding)


class Stack:
    """Networks of one design, with their weights stacked along a first dimension."""

    def __init__(self, networks: Sequence[nn.Module], config: Config) -> None:
        self.networks, self.config = networks, config
        self.weights, _ = stack_module_state(list(networks))

    def __call__(self, images: Tensor) -> Tensor:
        """Inputs of shape (seeds, batch, concepts, ...) to each network's log-probabilities."""

        def one(weights: dict[str, Tensor], inputs: Tensor) -> Tensor:
            found: ConceptDistribution = functional_call(self.networks[0], weights, (inputs,))
            return found.log_marginals if isinstance(found, Factorised) else found.log_table

        self._flag(True)
        outputs: Tensor = torch.vmap(one)(self.weights, images)
        self._flag(False)
        return outputs

    def distribution(self, outputs: Tensor) -> ConceptDistribution:
        """From some rows of the outputs."""
        return (Factorised if outputs.ndim == 3 else Table)(outputs, self.config.program.sizes)

    def unstacked(self) -> Sequence[nn.Module]:
        """The networks, each with its trained weights."""
        for index, member in enumerate(self.networks):
            member.load_state_dict({name: part[index] for name, part in self.weights.items()})
        return self.networks

    def _flag(self, stacked: bool) -> None:
        for module in self.networks[0].modules():
            if isinstance(module, LeNetEncoder):
                module.stacked = stacked


def fit_stacked(configs: Sequence[Config], device: torch.device) -> list[Run]:
    """The runs of one of `stacks`. Each seed has the pairing, weights and batches of `fit`."""
    started, config, program = time.perf_counter(), configs[0], configs[0].program
    splits, pools = [splits_of(each) for each in configs], dict[int, Tensor]()
    splits = [data.to(device, pools) for data in splits]
    examples = [training_examples(config, data) for data in splits]
    orders, networks = [], []
    for each, own in zip(configs, examples, strict=True):
        with repeatable(each.seed, device):
            orders.append(batch_order())
            networks.append(network(each, None, own[0].images).to(device))

    with repeatable(config.seed, device), torch.enable_grad():
        stack, count = Stack(networks, config), len(examples[0])
        steps = config.epochs * math.ceil(count / config.batch_size)
        recorders = [Recorder(program, data.test, steps) for data in splits]
        probes = _images(splits[0].test, torch.stack([r.probe.indices for r in recorders]))
        truths = [recorder.probe.worlds.cpu() for recorder in recorders]

        @torch.no_grad()
        def observe(step: int) -> None:
            check_finite(stack.weights.values(), step)
            for recorder, outputs, worlds in zip(
                recorders, stack(probes).cpu(), truths, strict=True
            ):
                recorder.note(Predictions.of(stack.distribution(outputs), program, worlds), step)

        indices, labels = (
            torch.stack([getattr(e, n) for e in examples]) for n in ("indices", "labels")
        )
        seeds, step = torch.arange(len(configs), device=device)[:, None], 0
        optimiser = torch.optim.Adam(stack.weights.values(), config.lr, fused=True)
        observe(0)
        for epoch in range(config.epochs):
            optimiser.param_groups[0]["lr"] = config.rate(epoch)
            shuffled = torch.stack([torch.randperm(count, generator=order) for order in orders])
            for rows in shuffled.to(device).split(config.batch_size, 1):
                outputs = stack(_images(examples[0], indices[seeds, rows])).flatten(0, 1)
                wanted = labels[seeds, rows].flatten()
                losses = LOSSES[config.loss](stack.distribution(outputs), program, wanted)
                optimiser.zero_grad()
                # The sum of the seeds' means. Adam treats each weight alone, so they do not mix.
                (losses.sum() / rows.shape[1]).backward()
                optimiser.step()
                if (step := step + 1) in recorders[0].due:
                    observe(step)
        members = zip(configs, stack.unstacked(), splits, strict=True)
        scores = [score(member, each, data) for each, member, data in members]
    seconds = round((time.perf_counter() - started) / len(configs), 2)
    return [
        Run(
            each,
            **found,
            trajectory=recorder.trajectory(),
            environment=Environment.of(device),
            seconds=seconds,
            notes=data.notes,
        )
        for each, found, recorder, data in zip(configs, scores, recorders, splits, strict=True)
    ]


def _images(examples: ImageTuples, indices: Tensor) -> Tensor:
    """Every seed's examples come from the same pool."""
    return scaled(examples.pool[indices])
