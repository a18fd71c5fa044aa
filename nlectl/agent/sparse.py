"""Convolutions over the squares that show something, which in NetHack are few."""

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
    """The squares of some pictures that are not blank, in order, numbered from 1."""

    glyphs: Tensor
    picture: Tensor
    #: Where each is in its picture, counted row by row.
    place: Tensor
    #: Row `n` has the numbers of the 3x3 around square `n`. Number 0 stands for every blank.
    around: Tensor

    @classmethod
    def of(cls, pictures: Tensor) -> "Squares":
        _, height, width = pictures.shape
        framed = functional.pad(pictures, (1, 1, 1, 1), value=BLANK).flatten()
        found = (framed != BLANK).nonzero().flatten()
        numbers = torch.zeros_like(framed, dtype=torch.int32)
        numbers[found] = torch.arange(1, len(found) + 1, dtype=torch.int32, device=found.device)
        steps = found.new_tensor([y * (width + 2) + x for y in (-1, 0, 1) for x in (-1, 0, 1)])
        around = numbers.index_select(0, (found[:, None] + steps).flatten()).view(-1, _KERNEL)
        area = (height + 2) * (width + 2)
        y, x = found % area // (width + 2) - 1, found % (width + 2) - 1
        return cls(
            framed[found].long(), found // area, y * width + x, functional.pad(around, (0, 0, 1, 0))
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
            summed = _Convolution.apply(features, kernel, bias, squares.around)  # type: ignore[no-untyped-call]
            features = functional.elu(summed, inplace=True)
        return features[1:]


class _Convolution(torch.autograd.Function):
    """Autograd would keep nine copies of the input, and scatter into them on the way back.

    Being neighbours is mutual, so the way back is the same gathering with the kernel mirrored.
    Row 0 is zero in all that comes in and goes out, gradients too.
    """

    @staticmethod
    def forward(
        context: Any, features: Tensor, kernel: Tensor, bias: Tensor, around: Tensor
    ) -> Tensor:
        context.save_for_backward(features, kernel, around)
        result, flat = features.new_empty(len(features), len(bias)), kernel.flatten(0, 1)
        for part in _parts(around):
            torch.addmm(bias, _gather(features, around[part]), flat, out=result[part])
        result[0] = 0
        return result

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (gradient,), (features, kernel, around) = gradients, context.saved_tensors
        mirrored = kernel.flip(0).transpose(1, 2).flatten(0, 1)
        of_features, of_mirrored = torch.empty_like(features), torch.zeros_like(mirrored)
        for part in _parts(around):
            gathered = _gather(gradient, around[part])
            torch.mm(gathered, mirrored, out=of_features[part])
            of_mirrored.addmm_(gathered.T, features[part])
        of_kernel = of_mirrored.view(_KERNEL, -1, features.shape[1]).transpose(1, 2).flip(0)
        return of_features, of_kernel, gradient.sum(0), None


def _gather(rows: Tensor, around: Tensor) -> Tensor:
    return rows.index_select(0, around.flatten()).view(len(around), -1)


def _parts(around: Tensor) -> list[slice]:
    size = _SQUARES_IN_CACHE * torch.get_num_threads() if around.is_cpu else len(around)
    return [slice(start, start + size) for start in range(0, len(around), size)]


class Readout(nn.Module):
    """A linear layer over whole pictures of features, without a bias, that skips the blanks."""

    def __init__(self, places: int, width: int, outputs: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(places, width, outputs) * scale)

    def forward(self, features: Tensor, squares: Squares, count: int) -> Tensor:
        width = features.shape[1]
        if not torch.is_grad_enabled():  # a few pictures: add up just the rows that each needs
            rows = squares.place[:, None] * width + torch.arange(width, device=features.device)
            starts = torch.searchsorted(squares.picture, torch.arange(count, device=rows.device))
            return functional.embedding_bag(
                rows.flatten(),
                self.weight.detach().flatten(0, 1),
                starts * width,
                mode="sum",
                per_sample_weights=features.flatten(),
            )
        is_used = squares.place.bincount(minlength=len(self.weight)) > 0
        used, columns = is_used.nonzero().flatten(), is_used.cumsum(0) - 1
        spread = features.new_zeros(count * len(used), width)
        spread.index_copy_(0, squares.picture * len(used) + columns[squares.place], features)
        weight = self.weight.index_select(0, used).flatten(0, 1)
        return spread.view(count, len(weight)) @ weight
