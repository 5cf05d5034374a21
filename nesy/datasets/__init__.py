"""Images and labels for a program."""

from nesy.datasets.files import data_folder
from nesy.datasets.mnist import mnist
from nesy.datasets.tuples import Example, ImageTuples, digit_tuples

__all__ = ["Example", "ImageTuples", "data_folder", "digit_tuples", "mnist"]
