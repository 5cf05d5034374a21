"""One run: a config in, a record out."""

import copy
import math
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from nesy.datasets import ImageTuples, digit_tuples
from nesy.logic.errors import NesyError, check_whole
from nesy.logic.program import Program, Source, as_program
from nesy.losses import LOSSES
from nesy.metrics import learned_remapping
from nesy.models import MODELS, ConceptModel
from nesy.runs import Environment, choose_device
from nesy.runs.devices import repeatable
from nesy.training.config import Config
from nesy.training.run import Run
from nesy.training.trajectory import Recorder, Snapshot, predict


def train(
    program: Program | Source,
    model: str = Config.model,
    loss: str = Config.loss,
    *,
    seed: int = Config.seed,
    epochs: int = Config.epochs,
    lr: float = Config.lr,
    batch_size: int = Config.batch_size,
    device: str = "auto",
    encoder: nn.Module | None = None,
    progress: bool = True,
    watch: Callable[[Snapshot], object] | None = None,
) -> Run:
    """Train with Adam on MNIST digits labelled by `program`, then score on the test set.

    The defaults are the paper's recipe. `encoder` replaces LeNet's convolutions; a copy of it is
    trained, and is in `run.model`. `watch` is called with each snapshot as it is taken.
    """
    kind = Config.encoder if encoder is None else type(encoder).__name__
    config = Config(as_program(program), model, loss, seed, epochs, lr, batch_size, kind)
    return fit(config, choose_device(device), encoder, progress, watch)


def fit(
    config: Config,
    device: torch.device,
    encoder: nn.Module | None = None,
    progress: bool = False,
    watch: Callable[[Snapshot], object] | None = None,
) -> Run:
    """`train`, for a config that is already made."""
    started, program = time.perf_counter(), config.program
    with repeatable(config.seed, device), torch.enable_grad():
        examples = digit_tuples(program, "train", seed=config.seed).to(device)
        if config.size is not None:
            examples = examples.head(check_whole("the size", config.size, 1, len(examples)))
        test = digit_tuples(program, "test", seed=config.seed).to(device)
        # Drawn before the weights, so that every model meets the same batches for a seed.
        order = torch.Generator().manual_seed(int(torch.randint(2**62, ())))
        model = _build(config, encoder, examples).to(device)
        optimiser = torch.optim.Adam(model.parameters(), config.lr, fused=True)
        steps = config.epochs * math.ceil(len(examples) / config.batch_size)
        recorder = Recorder(program, test, steps)

        def observe(step: int) -> None:
            if not all(weights.isfinite().all() for weights in model.parameters()):
                raise NesyError(f"training diverged by step {step}: lower the learning rate")
            snapshot = recorder.take(model, step)
            model.train()
            if watch is not None:
                watch(snapshot)

        observe(0)
        batches = _batches(len(examples), config, order, device)
        bar = tqdm(batches, total=steps, unit="step", leave=False, disable=not progress)
        for step, batch in enumerate(bar, 1):
            images, labels, _ = examples[batch]
            optimiser.zero_grad()
            LOSSES[config.loss](model(images), program, labels).mean().backward()
            optimiser.step()
            if step in recorder.due:
                observe(step)
        predictions = predict(model, program, test)
        return Run(
            config=config,
            metrics=predictions.metrics,
            learned=learned_remapping(predictions, program),
            concept_reliability=predictions.concept_reliability,
            world_reliability=predictions.world_reliability,
            trajectory=recorder.trajectory(),
            environment=Environment.of(device),
            seconds=round(time.perf_counter() - started, 2),
            model=model,
        )


def _build(config: Config, encoder: nn.Module | None, examples: ImageTuples) -> ConceptModel:
    if encoder is None:
        return MODELS[config.model](config.program)
    encoder = copy.deepcopy(encoder).cpu().eval()
    with torch.no_grad():
        features = encoder(examples[0].images.cpu())[0].numel()
    return MODELS[config.model](config.program, encoder, features)


def _batches(
    count: int, config: Config, order: torch.Generator, device: torch.device
) -> Iterator[Tensor]:
    for _ in range(config.epochs):
        yield from torch.randperm(count, generator=order).to(device).split(config.batch_size)
