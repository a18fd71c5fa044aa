"""The network. One small MLP judges each of the eight directions, so each lesson counts for all."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlectl.agent.fast.senses import DIRECTION_SIZE, MESSAGES, MOVES, STATUS_SIZE, Percept


class FastNetwork(nn.Module):
    #: For each action, a one in the row of its place in `MOVES`, if it has one.
    moves: Tensor

    def __init__(self, keys: Sequence[int], hidden_size: int) -> None:
        super().__init__()
        self.keys, width = keys, max(1, hidden_size // 4)
        self.direction = nn.Linear(DIRECTION_SIZE, width)
        self.message = nn.Parameter(torch.zeros(MESSAGES, hidden_size))
        self.last_action = nn.Parameter(torch.zeros(len(keys) + 1, hidden_size))
        self.situation = nn.Linear(width + STATUS_SIZE, hidden_size)
        self.context = nn.Linear(hidden_size, width)
        self.judgement = nn.Linear(width, width, bias=False)
        self.move = nn.Linear(width, 2, bias=False)
        self.policy = nn.Linear(hidden_size, len(keys))
        self.critic = nn.Linear(hidden_size, width)
        self.value = nn.Linear(width, 1)
        for layer in self.direction, self.situation, self.judgement:
            nn.init.kaiming_normal_(layer.weight)
        for parameter in self.move.weight, self.policy.weight, self.policy.bias:
            nn.init.zeros_(parameter)
        moves = torch.tensor([[float(move == key) for key in keys] for move in MOVES])
        self.register_buffer("moves", moves, persistent=False)

    def forward(self, percept: Percept) -> tuple[Tensor, Tensor]:
        """The actions' log probabilities, and the value."""
        directions = self.direction(percept.directions).relu()
        situation = (
            self.situation(torch.cat([directions.sum(1) / 4, percept.status], 1))
            + functional.embedding(percept.message, self.message)
            + functional.embedding(percept.last_action, self.last_action)
        ).relu()
        judged = (self.judgement(directions) + self.context(situation)[:, None]).relu()
        logits = self.policy(situation) + self.move(judged).flatten(1) @ self.moves
        return logits.log_softmax(1), self.value(self.critic(situation).relu())[:, 0]
