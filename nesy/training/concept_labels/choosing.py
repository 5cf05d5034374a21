"""The stage of a run that chooses its concept labels. It may train a model that has none first."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import torch
from torch import Tensor

from nesy.datasets import ImageTuples
from nesy.training.concept_labels.cluster_values import as_marginals, guessed_worlds
from nesy.training.concept_labels.clusters import Clusters, cluster, recording_features
from nesy.training.concept_labels.supervision import label
from nesy.training.config import Config
from nesy.training.methods import Method
from nesy.training.trainer import Trainer
from nesy.training.trajectory import in_batches

MakeTrainer = Callable[..., Trainer]
"""From a config, and any other fields of a `Trainer`, to one for the run's examples."""


def choose_concept_labels(
    config: Config, examples: ImageTuples, validation: ImageTuples | None, make_trainer: MakeTrainer
) -> tuple[ImageTuples, Tensor | None]:
    """The examples that get concept labels and, for a run that clusters, each example's world."""
    clusters = cache(partial(_trial_clusters, config, examples, make_trainer))

    def unaided() -> Tensor:
        if config.clusters and config.labelling == "doubt":
            return as_marginals(config.program, clusters(), examples, None)
        return _trial_marginals(config, examples, partial(make_trainer, validation=validation))

    labelled = label(config, examples, unaided)
    if not config.procedure.needs_clusters:
        return labelled, None
    guessed = guessed_worlds(config.program, clusters(), examples, labelled)
    return labelled, guessed.to(examples.device)


def _trial_clusters(config: Config, examples: ImageTuples, make_trainer: MakeTrainer) -> Clusters:
    """From the features of one plain network, after half of the epochs."""
    brief = replace(config, epochs=math.ceil(config.epochs / 2))
    with torch.random.fork_rng([]):
        trial = Method(brief).train(make_trainer(brief)).eval()
    with recording_features(trial) as features, torch.no_grad():
        for batch in in_batches(examples):
            trial(batch.images)
    return cluster(config, torch.cat(features), examples.labels.cpu())


def _trial_marginals(config: Config, examples: ImageTuples, make_trainer: MakeTrainer) -> Tensor:
    """What the run's own method takes the inputs for, with no concept labels."""
    with torch.random.fork_rng([]):
        trial = config.procedure.train(make_trainer(config)).eval()
    with torch.no_grad():
        logs = [trial(batch.images).log_marginals.cpu() for batch in in_batches(examples)]
    return torch.cat(logs).double().exp()
