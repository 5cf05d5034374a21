"""One run: settle the config, read the data, train, and score.

From `train`, four calls lead to the loss: `fit`, `Method.train`, `Trainer.fit` and `label_loss`.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from nesy.datasets import ImageTuples, Splits, drawn_splits
from nesy.errors import NesyError, check_whole
from nesy.logic.program import Program, Source
from nesy.losses import Loss
from nesy.models import ConceptModel
from nesy.models.pretrained import Frozen
from nesy.runs import Environment, choose_device
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.training import defaults
from nesy.training.concept_labels.cluster_values import as_marginals, guessed_worlds
from nesy.training.concept_labels.clusters import Clusters, cluster, recording_features
from nesy.training.concept_labels.prototypes import warmed_up
from nesy.training.concept_labels.supervision import label
from nesy.training.config import Config
from nesy.training.freezing import as_features, cut_texts, frozen_part
from nesy.training.methods import Method
from nesy.training.networks import check_batches_fit, network, sample_of
from nesy.training.optimisers import make_optimiser
from nesy.training.run import Run
from nesy.training.scoring import score
from nesy.training.sources import own_splits
from nesy.training.trainer import Trainer, steps_of
from nesy.training.trajectory import Recorder, Snapshot, in_batches

_VALIDATION = 1000
"""The most examples that an epoch is chosen on, where they must be held out for it."""


def train(
    program: Program | Source,
    model: str | Callable[..., ConceptModel] = Config.model,
    loss: str | Loss = Config.loss,
    *,
    images: Folder | None = None,
    data: Any = None,
    device: str = "auto",
    progress: bool = True,
    watch: Callable[[Snapshot], object] | None = None,
    **settings: Any,
) -> Run:
    """Train on examples labelled by `program`, then score on the test set.

    `settings` are the other fields of `Config`, and `nesy.config` chooses their defaults. `model`
    and `loss` are names, or a class and a function of your own.

    `images` is a folder with a subfolder for each value. `data` is the path of a table or an .npz,
    a DataFrame, a `Dataset`, a tuple of tensors or `Splits`. Image files are resized to squares of
    `image_size`.

    `encoder` replaces LeNet's convolutions. It is `mlp`, a timm model's name or folder, a module of
    which a copy is trained, or a function that makes one. `watch` is called with each snapshot.
    """
    target, settings = choose_device(device), {"images": images, "data": data, **settings}
    config = defaults.config(program, model, loss, progress=progress, **settings)
    return fit(config, target, progress, watch)


def fit(
    config: Config,
    device: torch.device,
    progress: bool = False,
    watch: Callable[[Snapshot], object] | None = None,
) -> Run:
    """`train`, for a config that is already made."""
    started = time.perf_counter()
    method: Method = config.procedure  # By default a plain `Method`, which trains one network.
    with repeatable(config.seed, device, torch.get_num_threads() if config.has_pretrained else 1):
        data = splits_of(config)
        data = replace(data, notes=(*data.notes, *cut_texts(config, data.train.pool)))
        backbone = frozen_part(config, getattr(data.train.pool, "media", ()), device)
        if device.type == "cpu":
            check_batches_fit(config, data.train.pool.shape[1:], len(data.train))
        used = replace(data, train=training_examples(config, data)).to(device)
        used = as_features(used, backbone, progress) if backbone else used
    with repeatable(config.seed, device), torch.enable_grad():
        steps = method.networks * steps_of(config, used.train)
        recorder = Recorder(config.program, used.test, steps)
        with recorder.watching(progress, watch) as observe:
            trainer = trainer_for(config, used.train, used.validation)
            trainer.observe = observe
            model = trainer.with_layer(method.train(trainer)).eval()
            observe(model, trainer.step, last=True)
        return Run(
            config=config,
            **score(model, config, used, trainer.labelled),
            trajectory=recorder.trajectory(),
            environment=Environment.of(device),
            seconds=round(time.perf_counter() - started, 2),
            training_seconds=round(recorder.training_seconds, 2),
            model=Frozen(backbone, model) if backbone else model,
            data=data,
        )


def splits_of(config: Config) -> Splits:
    """The examples of a config."""
    if config.data is not None:
        data = own_splits(config, config.code("data"), config.side)
    elif hiding := config.hiding:
        data = hiding.splits(seed=config.seed)
    else:
        data = drawn_splits(config.program, seed=config.seed, balance=bool(config.balance))
    reused = config.data is not None
    if config.validation:
        if config.program.origin and reused and data.validation is None:
            raise NesyError(
                "an estimated β has seen every training row, so it cannot be validated on some of "
                "them. Give the table a column split with rows for val, and estimate it again."
            )
        data = data.for_validation(reused=reused)
        data = replace(data, notes=(*data.notes, "These figures are on the validation split."))
    if (config.patience or config.keep_best) and data.validation is None:
        held = data.for_validation(reused=reused, most=_VALIDATION)
        return replace(data, train=held.train, validation=held.test, notes=held.notes, rows=None)
    return data


def training_examples(config: Config, data: Splits) -> ImageTuples:
    """As many of the training examples as a config asks for."""
    size = len(data.train) if config.size is None else config.size
    check_whole("the size", size, 1, len(data.train))
    if config.data is None or size == len(data.train):
        return data.train.head(size)
    # Drawn examples are in a random order already, and a user's may be sorted.
    order = torch.randperm(len(data.train), generator=torch.Generator().manual_seed(config.seed))
    return data.train.take(order[:size].sort().values)


def trainer_for(
    config: Config, examples: ImageTuples, validation: ImageTuples | None = None
) -> Trainer:
    """A run's trainer, with its concept labels chosen. Make it under `repeatable`."""
    rates = {"lr": config.lr, "weight_decay": config.weight_decay}
    usual = {"lr": (Config.lr, defaults.RATE, config.network.default_lr), "weight_decay": (0,)}
    chosen = [name for name in rates if rates[name] not in usual[name]]
    optimiser = partial(make_optimiser, config.code("optimiser"), rates, chosen)
    loss = config.code("loss")  # The function that the setting names, such as `losses.semantic`.
    trainer = partial(Trainer, config, examples, loss=loss, optimiser=optimiser)

    def untrained() -> ConceptModel:
        return network(config, sample_of(examples)).to(examples.device)

    @cache
    def clusters() -> Clusters:
        """From the features of one plain network, after half of the epochs."""
        brief = replace(config, epochs=math.ceil(config.epochs / 2))
        with torch.random.fork_rng([]):
            trial = Method(brief).train(Trainer(brief, examples, untrained, loss, optimiser)).eval()
        with recording_features(trial) as features, torch.no_grad():
            for batch in in_batches(examples):
                trial(batch.images)
        return cluster(config, torch.cat(features), examples.labels.cpu())

    def readings() -> Tensor:
        """What the inputs are taken for with no concept labels, for the ways of choosing those."""
        if config.clusters and config.labelling == "doubt":
            return as_marginals(config.program, clusters(), examples, None)
        with torch.random.fork_rng([]):
            model = config.procedure.train(trainer(untrained, validation=validation)).eval()
        with torch.no_grad():
            logs = [model(batch.images).log_marginals.cpu() for batch in in_batches(examples)]
        return torch.cat(logs).double().exp()

    labelled, guessed = label(config, examples, readings), None
    if config.procedure.needs_clusters:
        guessed = guessed_worlds(config.program, clusters(), examples, labelled).to(examples.device)
    start = partial(warmed_up, untrained, config, labelled, optimiser)
    first = start if config.prototypes else untrained
    return trainer(first, labelled=labelled, validation=validation, guessed=guessed)
