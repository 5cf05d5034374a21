"""Inputs and labels for a program."""

from typing import TYPE_CHECKING

from nesy.datasets.mnist import mnist as mnist
from nesy.datasets.occluded import Occlusion as Occlusion
from nesy.datasets.shipped import data_folder as data_folder
from nesy.datasets.splits import Splits as Splits
from nesy.datasets.splits import digit_splits as digit_splits
from nesy.datasets.synthetic import drawn_splits as drawn_splits
from nesy.datasets.tuples import Example as Example
from nesy.datasets.tuples import ImageTuples as ImageTuples
from nesy.datasets.tuples import digit_tuples as digit_tuples
from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.datasets.arrays import array_file as array_file
    from nesy.datasets.folders import image_folder as image_folder
    from nesy.datasets.images import read_images as read_images
    from nesy.datasets.tables import image_table as image_table
    from nesy.datasets.tensors import tensor_splits as tensor_splits

__getattr__, __dir__, __all__ = exports(__name__)
