"""Feeding a network: batches of any data set, and the logits that come back."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

import torch
from joblib import cpu_count
from torch import Tensor, nn
from torch.utils.data import Subset, default_collate

from nesy.datasets.streamed import Pool, Streamed, read_ahead
from nesy.datasets.tuples import scaled
from nesy.errors import NesyError

Inputs = Tensor | Mapping[str, Tensor]


class Examples(Protocol):
    """Indexed by a tensor of indices, it gives those examples' inputs and labels."""

    def __len__(self) -> int: ...

    def __getitem__(self, indices: Tensor, /) -> Any: ...


class Collated:
    """An ordinary data set of (input, label) pairs, as `Examples`."""

    def __init__(self, dataset: Any) -> None:
        if not hasattr(dataset, "__len__") or not len(dataset):
            raise NesyError("the data set must have a length, and at least one example")
        if not isinstance(dataset[0], tuple | list) or len(dataset[0]) < 2:
            raise NesyError("each item of the data set must be a pair: (input, label)")
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, indices: Tensor) -> Any:
        return default_collate([self.dataset[index][:2] for index in indices.tolist()])


class Held:
    """Labels, each with the input of `pool` at its place. Bytes are pixels, scaled from 0 to 1."""

    def __init__(self, pool: Pool, labels: Tensor, places: Tensor | None = None) -> None:
        self.labels = labels
        self.places = torch.arange(len(labels)) if places is None else places
        # A sweep's processes share an array, and would each get a copy of a tensor.
        self.pool: Any = pool if isinstance(pool, Streamed) else pool.numpy()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        inputs = scaled(torch.as_tensor(self.pool[self.places[indices].tolist()]))
        return inputs.float() if inputs.is_floating_point() else inputs, self.labels[indices]


def load(
    examples: Any, batches: Iterable[Tensor], device: torch.device
) -> Iterator[tuple[Inputs, Tensor]]:
    """Each batch's inputs and labels, on `device`."""
    # One core cannot decode images as fast as a GPU reads them.
    whole = examples.dataset if isinstance(examples, Subset) else examples
    hurry = isinstance(getattr(whole, "pool", None), Streamed) and device.type != "cpu"
    for inputs, labels in read_ahead(examples, batches, min(cpu_count(), 8) if hurry else 0):
        if isinstance(inputs, Mapping):
            yield {name: part.to(device) for name, part in inputs.items()}, labels.to(device)
        else:
            yield inputs.to(device), labels.to(device)


def forward(model: nn.Module, inputs: Inputs, labels: Tensor, mixed: bool) -> Tensor:
    """Logits of shape (*labels.shape, classes). A mapping of inputs is passed as keywords."""
    with torch.autocast("cuda", half_precision(), enabled=mixed and labels.is_cuda):
        output = model(**inputs) if isinstance(inputs, Mapping) else model(inputs)
    logits: Tensor = getattr(output, "logits", output)
    if labels.is_floating_point() or logits.shape[:-1] != labels.shape or logits.shape[-1] < 2:
        raise NesyError(
            "the model must give one logit for each class, and the labels must be class indices. "
            f"The logits have shape {tuple(logits.shape)}, and the labels are {labels.dtype} of "
            f"shape {tuple(labels.shape)}."
        )
    if not 0 <= labels.min() <= labels.max() < logits.shape[-1]:
        raise NesyError(f"labels must be from 0 to {logits.shape[-1] - 1}, one for each logit")
    return logits.float()


def half_precision() -> torch.dtype:
    """bfloat16 where the GPU has it. Colab's T4 does not."""
    native = torch.cuda.is_available() and torch.cuda.get_device_capability()[0] >= 8
    return torch.bfloat16 if native else torch.float16


@torch.no_grad()
def predict(
    model: nn.Module, examples: Examples, device: torch.device, chunk: int, mixed: bool = False
) -> tuple[Tensor, Tensor]:
    """The logits and the labels of all `examples`, on the CPU."""
    model.eval()
    logits, labels = [], []
    for inputs, truth in load(examples, torch.arange(len(examples)).split(chunk), device):
        logits.append(forward(model, inputs, truth, mixed).cpu())
        labels.append(truth.long().cpu())
    return torch.cat(logits), torch.cat(labels)


def subset(examples: Any, indices: Any) -> Examples:
    """The examples at a tensor of `indices`."""
    if isinstance(examples, Subset):
        return Subset(examples.dataset, examples.indices[indices])
    return Subset(examples, indices)
