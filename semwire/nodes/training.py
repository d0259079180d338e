"""Trains the node encoder through a noisy channel."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from semwire.arrays import Floats, Ints
from semwire.channel.blocks import carry_blocks
from semwire.channel.channel import Channel
from semwire.nodes.dataset import Split
from semwire.nodes.model import ClassReceiver, NodeEncoder, class_codewords
from semwire.nodes.structure import Structure

TRAINING_VARIANCE = 0.1
SPREAD = 2.5
LEARNING_RATE = 0.01
WEIGHT_DECAY = 5e-3


@dataclass(frozen=True)
class Design:
    symbols: int = 16  # Channel uses a node, which is the embedding's dimension.
    subspaces: int = 1
    diffusion_steps: int = 4
    epochs: int = 80


class Classifier(NamedTuple):
    embeddings: Tensor  # (nodes, symbols), each of unit power
    receiver: ClassReceiver
    losses: Floats  # (epochs, 3) on the training, validation and test nodes, with no noise

    def send_embeddings(self, nodes: Ints, channel: Channel) -> Ints:
        """The classes that the receiver names, having heard each node's embedding."""
        return _named(self.receiver, self.embeddings[nodes], channel)

    def send_labels(self, nodes: Ints, channel: Channel) -> Ints:
        """The baseline: the transmitter classifies, and spends the same symbols on the class."""
        prototypes = self.receiver.prototypes
        codewords = prototypes[(self.embeddings[nodes] @ prototypes.T).argmax(1)]
        return _named(ClassReceiver(prototypes, spread=0), codewords, channel)


def train_classifier(structure: Structure, split: Split, design: Design, seed: int) -> Classifier:
    """Fit on the training nodes' classes, and keep the epoch of least validation loss."""
    torch.manual_seed(seed)
    labels = torch.tensor(structure.data.labels)
    graph = structure.hypergraph(design.subspaces)
    encoder = NodeEncoder(structure.features, graph, design.symbols, design.diffusion_steps)
    receiver = ClassReceiver(class_codewords(len(structure.data.classes), design.symbols), SPREAD)
    optimizer = torch.optim.Adam(encoder.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)

    def loss(symbols: Tensor, nodes: Ints, variance: float) -> Tensor:
        sent = symbols[nodes]
        heard = sent + variance**0.5 * torch.randn_like(sent)
        return cross_entropy(receiver(heard, torch.ones_like(sent), variance), labels[nodes])

    losses, least = np.zeros((design.epochs, len(split))), math.inf
    for epoch in range(design.epochs):
        optimizer.zero_grad()
        torch.autograd.backward(loss(encoder.train()(), split.train, TRAINING_VARIANCE))
        optimizer.step()
        with torch.no_grad():
            embeddings = encoder.eval()()
            losses[epoch] = [float(loss(embeddings, nodes, 0.0)) for nodes in split]
        if losses[epoch, 1] < least:
            least, best = losses[epoch, 1], embeddings
    return Classifier(best, receiver, losses)


def _named(receiver: ClassReceiver, sent: Tensor, channel: Channel) -> Ints:
    heard = (torch.tensor(part).float() for part in carry_blocks(channel, sent.numpy()))
    return receiver(*heard).argmax(1).numpy()
