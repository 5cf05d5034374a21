"""The networks of `digits` and `celeba`."""

from abc import ABC

from torch import Tensor, nn

from nesy.models.lenet import FEATURES, LeNetEncoder, classifier
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.pretrained import ImageClassifier
from nesy.starvation.spurious_cues.base import Source


class LeNet(nn.Module):
    """Part I's LeNet as a classifier, from bytes of shape (n, 1, 28, 28)."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(LeNetEncoder(), classifier(FEATURES, classes))

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.layers(images / 255)
        return logits


class Images(Source, ABC):
    def network(self, config: Config, examples: Examples) -> nn.Module:
        if config.weights:
            return ImageClassifier(config.weights, len(self.classes))
        return LeNet(len(self.classes))
