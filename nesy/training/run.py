"""The record of one run."""

import textwrap
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from nesy.errors import NesyError, short
from nesy.metrics import Learned, Metrics, Reliability
from nesy.runs import Environment
from nesy.settings import OF_METHODS
from nesy.training.config import StoredConfig
from nesy.training.scoring import OcclusionGroup, mean_divergence
from nesy.training.trajectory import StoredTrajectory

if TYPE_CHECKING:
    from nesy.training.predictor import Predictor

_SHOWN = {
    "label accuracy": "label_accuracy",
    "concept accuracy": "concept_accuracy",
    "after renaming": "aligned_concept_accuracy",
    "constant answer": "constant_concept_accuracy",
    "concept ECE": "concept_ece",
    "world ECE": "world_ece",
    "concept NLL": "concept_nll",
    "label F1": "label_f1",
    "concept F1": "concept_f1",
    "concept collapse": "collapse",
}


def _whole(metrics: Metrics) -> Metrics:
    """A record has all of the figures that need true concepts, or none."""
    names = ("concept_accuracy", "concept_ece", "concept_nll", "world_accuracy", "world_ece")
    if 0 < len(missing := [name for name in names if getattr(metrics, name) is None]) < len(names):
        raise ValueError(f"{missing[0]} is missing")
    return metrics


StoredMetrics = Annotated[Metrics, AfterValidator(_whole)]


@dataclass(frozen=True, repr=False)
class Run:
    """A config and its outcome on the whole test set. Runs with the same figures are equal."""

    paper: ClassVar[str] = "independence"

    config: StoredConfig
    metrics: StoredMetrics
    learned: Learned
    concept_reliability: Reliability
    world_reliability: Reliability
    trajectory: StoredTrajectory
    environment: Environment = field(compare=False)
    seconds: float = field(compare=False)
    model: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False)
    """The trained module, from `train` only. Records hold no weights."""
    unseen: StoredMetrics | None = None
    """On the worlds outside the support, where there are any."""
    sights: tuple[OcclusionGroup, ...] = ()
    """With occlusion, the model's belief beside the true posterior."""
    merged: tuple[str, ...] | None = None
    """For a `remapping-mixture`, the concepts in which its network has merged values."""
    labelled: int = 0
    """Inputs whose concepts were labelled."""
    notes: tuple[str, ...] = ()
    training_seconds: float | None = field(default=None, compare=False)
    """Without reading data or testing. On a CPU it is processor time, on one core."""
    data: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False)
    """The `Splits`, from `train` only."""
    exact: bool | None = field(default=None, compare=False)
    """False where the figures are estimated from samples. A record may lack it."""
    left_out: int = 0
    """Examples that are in no split: for their label, or to keep a copy or a unit on one side."""
    fitted: bool | None = field(default=None, compare=False)
    """False where it gets too few of the labels right, as a note says. None if it cannot tell."""
    clustered: bool | None = field(default=None, compare=False)
    """Whether it started from the values of clusters of inputs. A record may lack it."""

    @property
    def predictor(self) -> "Predictor":
        """The trained model, ready for new images."""
        from nesy.training.predictor import Predictor

        if self.model is None:
            raise NesyError("a stored record has no weights: use a run from nesy.train")
        inputs = self.data.train[0].images
        return Predictor(
            self.model,
            config=self.config,
            shape=tuple(inputs.shape[1:]),
            tokens=not inputs.is_floating_point(),
            scales=dict(self.data.scales),
            features=self.data.features,
            scales_arrays=True,
            media=getattr(self.data.train.pool, "media", ()),
            held_out=self.data.held_out,
        )

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the trained model to one file, which `nesy.load_model` reads."""
        return self.predictor.save(path)

    @property
    def title(self) -> str:
        """The run in a few words."""
        config = self.config
        name = short(config.program.name, 200)
        return f"{name}, {config.title}, {config.loss}, seed {config.seed}"

    def summary(self) -> dict[str, Any]:
        """The run as one flat row, for JSON and CSV."""
        config = self.config
        unseen = asdict(self.unseen) if self.unseen else dict.fromkeys(asdict(self.metrics))
        settings = config.in_effect | {name: getattr(config, name) for name in OF_METHODS}
        # The column `learned` says what the run has learned.
        settings["learned_layer"] = settings.pop("learned")
        exact = self.exact
        if exact is None and config.has("model"):
            exact = config.network.is_exact(config.program)
        return {
            "task": config.program.name,
            **{name: settings.pop(name) for name in ("model", "loss", "seed")},
            **asdict(self.metrics),
            "learned": self.learned.kind,
            "remapping": self.learned.description,
            **settings,
            "remapping_family": config.matching_family,
            "left_out": self.left_out,
            "version": config.version,
            "device": self.environment.device,
            "exact": exact,
            "labelled": self.labelled,
            "fitted": self.fitted,
            "clustered": self.clustered,
            "merged": None if self.merged is None else bool(self.merged),
            **{f"unseen_{name}": value for name, value in unseen.items()},
            "posterior_kl": mean_divergence(self.sights),
        }

    def __repr__(self) -> str:
        columns = [self.metrics, self.unseen] if self.unseen else [self.metrics]
        lines = [f"{'':18}{'seen':>8}{'unseen':>10}"] if self.unseen else []
        for name, metric in _SHOWN.items():
            if metric.startswith("aligned") and not self.config.learned:
                continue
            form = "{:7.3f} " if metric == "concept_nll" else "{:8.2%}"
            if (values := [getattr(column, metric) for column in columns])[0] is not None:
                lines.append(f"{name:18}{'  '.join(map(form.format, values))}".rstrip())
        if self.sights:
            lines.append(f"{'KL from posterior':18}{mean_divergence(self.sights):7.3f}")
        lines.append(f"{'remapping family':18}{self.config.matching_family:>8}")
        for sentence in (f"It learned {self.learned.description}.", *self.notes):
            lines += textwrap.wrap(sentence, 76)
        return "\n  ".join([self.title, *lines])
