"""Inputs and labels for a program."""

from typing import TYPE_CHECKING

from nesy.datasets.mnist import mnist
from nesy.datasets.occluded import Occlusion
from nesy.datasets.shipped import data_folder
from nesy.datasets.splits import Splits, digit_splits
from nesy.datasets.synthetic import drawn_splits
from nesy.datasets.tuples import Example, ImageTuples, digit_tuples
from nesy.lazy import on_demand

if TYPE_CHECKING:
    from nesy.datasets.arrays import array_file
    from nesy.datasets.folders import image_folder
    from nesy.datasets.images import read_images
    from nesy.datasets.tables import image_table
    from nesy.datasets.tensors import tensor_splits


__all__ = [
    "Example",
    "ImageTuples",
    "Occlusion",
    "Splits",
    "array_file",
    "data_folder",
    "digit_splits",
    "digit_tuples",
    "drawn_splits",
    "image_folder",
    "image_table",
    "mnist",
    "read_images",
    "tensor_splits",
]

__getattr__, __dir__ = on_demand(
    __name__,
    {
        "arrays": ["array_file"],
        "folders": ["image_folder"],
        "images": ["read_images"],
        "tables": ["image_table"],
        "tensors": ["tensor_splits"],
    },
)
