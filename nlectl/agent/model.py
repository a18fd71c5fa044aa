"""The network: a policy and a value function over the map, a crop around the hero and blstats."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlectl.agent.sparse import BLANK, Readout, Squares, Tower
from nlectl.engine.observations import layouts
from nlectl.machine import usable_cores
from nlectl.tables import MAX_GLYPH, map_symbols

_MAP_SQUARES = math.prod(layouts()["glyphs"][0])
_STATUS_SIZE = math.prod(layouts()["blstats"][0])
_CROP = 9
_FLOOR = BLANK + [symbol.explanation for symbol in map_symbols()].index("floor of a room")


def prepare_device(use_cuda: bool, threads: int) -> torch.device:
    torch.set_num_threads(min(threads, usable_cores()))
    return torch.device("cuda" if use_cuda and torch.cuda.is_available() else "cpu")


class Frames(NamedTuple):
    """The network's input. Each field is indexed by time, then by game."""

    glyphs: Tensor
    blstats: Tensor
    #: Whether an episode begins with this frame, so that the LSTM's state is reset.
    is_first: Tensor


class Network(nn.Module):
    def __init__(self, actions: int, use_lstm: bool, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        middle, last = max(1, embedding_size // 2), max(1, embedding_size // 4)
        widths = [embedding_size, middle, middle, middle, middle, last]
        self.embedding = nn.Parameter(torch.randn(MAX_GLYPH, embedding_size))
        self.embedding.data[_FLOOR] = 0  # so that monsters and objects stand out from the start
        self.map_tower, self.crop_tower = Tower(widths), Tower(widths)
        self.map_readout = Readout(_MAP_SQUARES, last, hidden_size, 0.005)
        self.crop_readout = Readout(_CROP * _CROP, last, hidden_size, 0.04)
        self.status = nn.Sequential(
            nn.Linear(_STATUS_SIZE, embedding_size),
            nn.ReLU(),
            nn.Linear(embedding_size, embedding_size),
            nn.ReLU(),
            nn.Linear(embedding_size, hidden_size),
        )
        self.trunk = nn.Sequential(
            nn.LayerNorm(hidden_size, elementwise_affine=False),
            nn.ReLU(),
            nn.Linear(hidden_size, hidden_size),
            nn.ReLU(),
        )
        self.lstm = nn.LSTMCell(hidden_size, hidden_size) if use_lstm else None
        self.policy = nn.Linear(hidden_size, actions)
        self.value = nn.Linear(hidden_size, 1)

    def initial_state(self, games: int) -> Tensor:
        """The LSTM's hidden and cell state for each game. Both are empty without an LSTM."""
        return self.embedding.new_zeros(games, 2, self.lstm.hidden_size if self.lstm else 0)

    def forward(self, frames: Frames, lstm_state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The actions' log probabilities and the value at each step, and the final LSTM state."""
        glyphs, blstats = frames.glyphs.flatten(0, 1), frames.blstats.flatten(0, 1)
        summed = (
            self._encode(glyphs, self.map_tower, self.map_readout)
            + self._encode(_crop_around_hero(glyphs, blstats), self.crop_tower, self.crop_readout)
            + self.status(blstats.float().asinh() / 4)  # scores and turns run to many thousands
        )
        hidden = self.trunk(summed).unflatten(0, frames.is_first.shape)
        if self.lstm:
            outputs = []
            for now, is_first in zip(hidden, frames.is_first, strict=True):
                kept = lstm_state * ~is_first[:, None, None]
                lstm_state = torch.stack(self.lstm(now, kept.unbind(1)), 1)
                outputs.append(lstm_state[:, 0])
            hidden = torch.stack(outputs)
        return self.policy(hidden).log_softmax(-1), self.value(hidden).squeeze(-1), lstm_state

    def _encode(self, images: Tensor, tower: Tower, readout: Readout) -> Tensor:
        squares = Squares.of(images)
        features = tower(self.embedding.index_select(0, squares.glyphs), squares)
        encoded: Tensor = readout(features, squares, len(images))
        return encoded


def _crop_around_hero(glyphs: Tensor, blstats: Tensor) -> Tensor:
    count, height, width = glyphs.shape
    padded = functional.pad(glyphs, (_CROP // 2,) * 4, value=BLANK)
    windows = padded.unfold(1, _CROP, 1).unfold(2, _CROP, 1)
    x, y = blstats[:, 0].clamp(0, width - 1), blstats[:, 1].clamp(0, height - 1)
    return windows[torch.arange(count, device=glyphs.device), y, x]
