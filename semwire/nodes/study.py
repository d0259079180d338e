"""Accuracy over the channel, on several random splits of the nodes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.nodes.dataset import NodeData, Split
from semwire.nodes.structure import Structure
from semwire.nodes.training import Classifier, Design, train_classifier

Scheme = Callable[[Classifier, Ints, Channel], Ints]

SCHEMES: dict[str, Scheme] = {
    "embedding": Classifier.send_embeddings,
    "label": Classifier.send_labels,
}
TRANSMISSIONS = 5  # Of each test node, to average the noise out.


@dataclass(frozen=True, eq=False)
class Study:
    """One trained classifier for each split, under the seed that made both."""

    data: NodeData
    trained: dict[int, tuple[Split, Classifier]]

    @classmethod
    def of(
        cls,
        structure: Structure,
        design: Design,
        seeds: range,
        on_split: Callable[[], None] = lambda: None,
    ) -> Self:
        trained = {}
        for seed in seeds:
            split = structure.data.split(seed)
            trained[seed] = split, train_classifier(structure, split, design, seed)
            on_split()
        return cls(structure.data, trained)

    def accuracies(self, settings: ChannelSettings, scheme: str = "embedding") -> list[float]:
        """For each split, the share of test nodes whose class the receiver names rightly."""
        return [float(np.mean(true == named)) for true, named in self._outcomes(settings, scheme)]

    def confusion(self, settings: ChannelSettings) -> Floats:
        """(true classes, named classes): how many test nodes, over all splits."""
        counts = np.zeros((len(self.data.classes),) * 2)
        for outcome in self._outcomes(settings, "embedding"):
            np.add.at(counts, outcome, 1)
        return counts / TRANSMISSIONS

    def _outcomes(self, settings: ChannelSettings, scheme: str) -> Iterator[tuple[Ints, Ints]]:
        for seed, (split, classifier) in self.trained.items():
            nodes = np.tile(split.test, TRANSMISSIONS)
            channel = Channel(settings.model_copy(update={"seed": seed}))
            yield self.data.labels[nodes], SCHEMES[scheme](classifier, nodes, channel)
