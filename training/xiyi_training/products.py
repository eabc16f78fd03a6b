"""Frozen linear maps, which take nearly all of training's time.

Only the input needs a gradient, so the backward pass is one more product, with the transposed
weights. On a CPU both run on the engine's int8 kernels.
"""

import ctypes
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

Map = Callable[[Tensor], Tensor]
# From a weight and a bias.
Freeze = Callable[[Tensor, Tensor], Map]


def freeze_in_fp32(weight: Tensor, bias: Tensor) -> Map:
    return partial(torch.nn.functional.linear, weight=weight.float(), bias=bias.float())


def freezer_in_int8(library: Path) -> Freeze:
    kernels = ctypes.CDLL(str(library))
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    kernels.XiyiPack.argtypes = [pointer, pointer, size, size, size]
    kernels.XiyiPack.restype = pointer
    kernels.XiyiRelease.argtypes = [pointer]
    kernels.XiyiMultiply.argtypes = [pointer, pointer, size, pointer, size]
    kernels.XiyiMultiply.restype = ctypes.c_bool
    return partial(Int8Linear, kernels)


class Int8Matrix:
    def __init__(self, kernels: ctypes.CDLL, weight: Tensor, bias: Tensor) -> None:
        weight, bias = weight.float().contiguous(), bias.float().contiguous()
        self.kernels = kernels
        self.columns, self.depth = weight.shape
        if self.columns % 64 or self.depth % 64 or len(bias) != self.columns:
            raise ValueError(f"the int8 kernels cannot take a matrix of {list(weight.shape)}")
        self.packed = kernels.XiyiPack(
            weight.data_ptr(), bias.data_ptr(), self.columns, self.depth, torch.get_num_threads()
        )
        if not self.packed:
            raise RuntimeError("the int8 kernels are out of memory, or XIYI_ISA is wrong")
        weakref.finalize(self, kernels.XiyiRelease, self.packed)

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.float().contiguous()
        count = len(rows.view(-1, self.depth))
        output = rows.new_empty(*rows.shape[:-1], self.columns)
        if not self.kernels.XiyiMultiply(
            self.packed, rows.data_ptr(), count, output.data_ptr(), torch.get_num_threads()
        ):
            raise MemoryError
        return output


class Int8Linear:
    def __init__(self, kernels: ctypes.CDLL, weight: Tensor, bias: Tensor) -> None:
        self.weight = weight
        self.forward = Int8Matrix(kernels, weight, bias)

    @cached_property
    def backward(self) -> Int8Matrix:
        """Packed on demand: layers below the adapter's never need it."""
        return Int8Matrix(self.forward.kernels, self.weight.T, torch.zeros(self.forward.depth))

    def __call__(self, rows: Tensor) -> Tensor:
        output: Tensor = Product.apply(rows, self)
        return output


class Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, linear: Int8Linear) -> Tensor:
        context.linear = linear
        return linear.forward(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.linear.backward(gradients[0]), None
