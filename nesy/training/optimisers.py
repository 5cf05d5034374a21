"""The optimisers that have a name. Each treats every weight alone, so seeds can be stacked."""

from collections.abc import Callable, Iterable

from torch import Tensor, optim

from nesy.settings import declares


@declares(stackable=True)
def adam(parameters: Iterable[Tensor], lr: float, weight_decay: float = 0) -> optim.Optimizer:
    return optim.Adam(parameters, lr, weight_decay=weight_decay, fused=True)


@declares(stackable=True)
def adamw(parameters: Iterable[Tensor], lr: float, weight_decay: float = 0) -> optim.Optimizer:
    return optim.AdamW(parameters, lr, weight_decay=weight_decay, fused=True)


@declares(stackable=True)
def sgd(parameters: Iterable[Tensor], lr: float, weight_decay: float = 0) -> optim.Optimizer:
    return optim.SGD(parameters, lr, momentum=0.9, weight_decay=weight_decay)


OPTIMISERS: dict[str, Callable[..., optim.Optimizer]] = {"adam": adam, "adamw": adamw, "sgd": sgd}
