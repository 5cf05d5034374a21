"""The record of one run."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import Field

from nesy.metrics import Learned, Metrics, Reliability
from nesy.runs import Environment
from nesy.training.config import Config
from nesy.training.trajectory import Trajectory


@dataclass(frozen=True, repr=False)
class Run:
    """A config and its outcome on the whole test set. Runs with the same figures are equal."""

    paper: ClassVar[str] = "independence"

    config: Config
    metrics: Metrics
    learned: Learned
    concept_reliability: Reliability
    world_reliability: Reliability
    trajectory: Trajectory
    environment: Environment = field(compare=False)
    seconds: float = field(compare=False)
    model: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False)
    """The trained `ConceptModel`, from `train` only. Records hold no weights."""

    @property
    def title(self) -> str:
        """The run in a few words."""
        config = self.config
        return f"{config.program.name}, {config.model}, {config.loss}, seed {config.seed}"

    def summary(self) -> dict[str, Any]:
        """The run as one flat row, for JSON and CSV."""
        config = self.config
        return {
            "task": config.program.name,
            "model": config.model,
            "loss": config.loss,
            "seed": config.seed,
            **asdict(self.metrics),
            "learned": self.learned.kind,
            "remapping": self.learned.description,
            "epochs": config.epochs,
            "lr": config.lr,
            "batch_size": config.batch_size,
            "device": self.environment.device,
            "size": config.size,
        }

    def __repr__(self) -> str:
        metrics = self.metrics
        return (
            f"{self.title}\n"
            f"  label accuracy    {metrics.label_accuracy:8.2%}\n"
            f"  concept accuracy  {metrics.concept_accuracy:8.2%}\n"
            f"  concept ECE       {metrics.concept_ece:8.2%}\n"
            f"  world ECE         {metrics.world_ece:8.2%}\n"
            f"  concept NLL       {metrics.concept_nll:7.3f}\n"
            f"  It learned {self.learned.description}."
        )
