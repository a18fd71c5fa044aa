import itertools
from contextlib import closing

import pytest
import torch
from torch.nn import functional

from nlectl.agent.actors import Actors
from nlectl.agent.model import Frames, Network
from nlectl.agent.sparse import BLANK, Readout, Squares, Tower
from nlectl.agent.task import Task


def densely(pictures, embedding, tower, readout):
    """The same layers, by PyTorch's own convolution over every square."""
    shown = (pictures != BLANK)[:, None]
    features = embedding[pictures].permute(0, 3, 1, 2) * shown
    for kernel, bias in zip(tower.kernels, tower.biases, strict=True):
        weight = kernel.permute(2, 1, 0).unflatten(2, (3, 3))
        features = functional.elu(functional.conv2d(features, weight, bias, padding=1)) * shown
    return features.permute(0, 2, 3, 1).flatten(1) @ readout.weight.flatten(0, 1)


@pytest.mark.parametrize("share_blank", [0, 0.5, 0.95, 1])
def test_skipping_blanks_gives_a_dense_networks_values_and_gradients(share_blank):
    torch.manual_seed(1)
    pictures = torch.randint(20, (5, 21, 79))
    pictures[torch.rand(pictures.shape) < share_blank] = BLANK
    pictures[[1, 4]] = BLANK
    embedding = torch.randn(BLANK + 1, 5, dtype=torch.float64, requires_grad=True)
    tower, readout = Tower([5, 4, 3, 2]).double(), Readout(21 * 79, 2, 6, 1).double()
    for bias in tower.biases:
        torch.nn.init.normal_(bias)
    squares = Squares.of(pictures)

    def sparsely():
        return readout(tower(embedding[squares.glyphs], squares), squares, len(pictures))

    got, expected = sparsely(), densely(pictures, embedding, tower, readout)
    torch.testing.assert_close(got, expected)
    with torch.no_grad():
        torch.testing.assert_close(sparsely(), expected)
    weights, slope = [embedding, *tower.parameters(), readout.weight], torch.randn_like(got)
    torch.testing.assert_close(*(torch.autograd.grad(y, weights, slope) for y in (got, expected)))


@pytest.mark.parametrize("use_lstm", [False, True])
def test_it_has_as_many_weights_as_nles(use_lstm):
    from nle.agent import agent

    with closing(Task("NetHackScore-v0", 0, None).make()) as env:
        networks = Network(23, use_lstm, 32, 512), agent.Net(env.observation_space, 23, use_lstm)
    ours, theirs = (sum(weight.numel() for weight in net.parameters()) for net in networks)
    assert ours == theirs


def test_the_learner_sees_what_the_actors_saw_across_episodes_and_unrolls():
    torch.manual_seed(2)
    network, ended = Network(23, True, 4, 16), []
    with closing(Task("NetHackScore-v0", 7, None).make_vec(3, autoreset_mode="SameStep")) as envs:
        actors = Actors(envs, network, ended.append, lambda: False)
        batches = list(itertools.islice(actors.batches(1, 5, 2), 6))
    assert len(ended) == 3 * (20 // 7)
    for batch in batches:
        policy, _, _ = network(Frames(*batch[:3]), batch.lstm_state[0])
        taken = policy[:-1].gather(2, batch.actions[..., None])[..., 0]
        torch.testing.assert_close(taken, batch.log_probabilities)

    # The second unroll of game 0 has LSTM state, until its next episode begins at step 7.
    batch = batches[1]
    assert batch.is_first[:, 1].tolist() == [False, False, True, False, False, False]
    remembering, forgetting = (
        network(Frames(*batch[:3]), lstm_state)[1][:, 1]
        for lstm_state in (batch.lstm_state[0], network.initial_state(2))
    )
    assert (remembering != forgetting).tolist() == [True, True, False, False, False, False]
