"""Sparse convolutions, which skip blank squares. Most of a NetHack map is blank."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlectl.tables import GLYPH_CMAP_OFF

#: Solid rock, and whatever the hero has not seen.
BLANK = GLYPH_CMAP_OFF
_KERNEL = 9
_SQUARES_IN_CACHE = 1024


@dataclass(frozen=True)
class Squares:
    """The non-blank squares of a batch of images, in order, numbered from 1."""

    glyphs: Tensor
    image: Tensor
    #: Each square's row-major index in its image.
    position: Tensor
    #: Row `n` has the numbers of the 3x3 squares centred on square `n`. A blank is number 0.
    neighbours: Tensor

    @classmethod
    def of(cls, images: Tensor) -> "Squares":
        _, height, width = images.shape
        padded = functional.pad(images, (1, 1, 1, 1), value=BLANK).flatten()
        found = (padded != BLANK).nonzero().flatten()
        numbers = torch.zeros_like(padded, dtype=torch.int32)
        numbers[found] = torch.arange(1, len(found) + 1, dtype=torch.int32, device=found.device)
        steps = found.new_tensor([y * (width + 2) + x for y in (-1, 0, 1) for x in (-1, 0, 1)])
        neighbours = numbers.index_select(0, (found[:, None] + steps).flatten()).view(-1, _KERNEL)
        area = (height + 2) * (width + 2)
        y, x = found % area // (width + 2) - 1, found % (width + 2) - 1
        return cls(
            padded[found].long(),
            found // area,
            y * width + x,
            functional.pad(neighbours, (0, 0, 1, 0)),
        )


class Tower(nn.Module):
    """3x3 convolutions with ELU, whose result at a blank square is zero in every layer."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.kernels = nn.ParameterList(
            torch.randn(_KERNEL, before, after) / (_KERNEL * before) ** 0.5
            for before, after in pairwise(widths)
        )
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])

    def forward(self, features: Tensor, squares: Squares) -> Tensor:
        features = functional.pad(features, (0, 0, 1, 0))
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            summed = _Convolution.apply(features, kernel, bias, squares.neighbours)  # type: ignore[no-untyped-call]
            features = functional.elu(summed, inplace=True)
        return features[1:]


class _Convolution(torch.autograd.Function):
    """Autograd would keep nine copies of the input, and scatter into them in the backward pass.

    Adjacency is symmetric, so the backward pass is the same gather with the kernel flipped.
    Row 0 is zero in every input, output and gradient.
    """

    @staticmethod
    def forward(
        context: Any, features: Tensor, kernel: Tensor, bias: Tensor, neighbours: Tensor
    ) -> Tensor:
        context.save_for_backward(features, kernel, neighbours)
        result, flat = features.new_empty(len(features), len(bias)), kernel.flatten(0, 1)
        for chunk in _chunks(neighbours):
            torch.addmm(bias, _gather(features, neighbours[chunk]), flat, out=result[chunk])
        result[0] = 0
        return result

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (gradient,), (features, kernel, neighbours) = gradients, context.saved_tensors
        mirrored = kernel.flip(0).transpose(1, 2).flatten(0, 1)
        features_grad, mirrored_grad = torch.empty_like(features), torch.zeros_like(mirrored)
        for chunk in _chunks(neighbours):
            gathered = _gather(gradient, neighbours[chunk])
            torch.mm(gathered, mirrored, out=features_grad[chunk])
            mirrored_grad.addmm_(gathered.T, features[chunk])
        kernel_grad = mirrored_grad.view(_KERNEL, -1, features.shape[1]).transpose(1, 2).flip(0)
        return features_grad, kernel_grad, gradient.sum(0), None


def _gather(rows: Tensor, neighbours: Tensor) -> Tensor:
    return rows.index_select(0, neighbours.flatten()).view(len(neighbours), -1)


def _chunks(neighbours: Tensor) -> list[slice]:
    size = _SQUARES_IN_CACHE * torch.get_num_threads() if neighbours.is_cpu else len(neighbours)
    return [slice(start, start + size) for start in range(0, len(neighbours), size)]


class Readout(nn.Module):
    """A linear layer without a bias over whole feature maps, which skips blank squares."""

    def __init__(self, positions: int, width: int, outputs: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(positions, width, outputs) * scale)

    def forward(self, features: Tensor, squares: Squares, count: int) -> Tensor:
        width = features.shape[1]
        if not torch.is_grad_enabled():  # a small batch: sum only the weight rows that it uses
            rows = squares.position[:, None] * width + torch.arange(width, device=features.device)
            starts = torch.searchsorted(squares.image, torch.arange(count, device=rows.device))
            return functional.embedding_bag(
                rows.flatten(),
                self.weight.detach().flatten(0, 1),
                starts * width,
                mode="sum",
                per_sample_weights=features.flatten(),
            )
        is_used = squares.position.bincount(minlength=len(self.weight)) > 0
        used, columns = is_used.nonzero().flatten(), is_used.cumsum(0) - 1
        dense = features.new_zeros(count * len(used), width)
        dense.index_copy_(0, squares.image * len(used) + columns[squares.position], features)
        weight = self.weight.index_select(0, used).flatten(0, 1)
        return dense.view(count, len(weight)) @ weight
