"""What the transmitter derives from the nodes before training. No label is read here."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.cluster.vq import kmeans2
from torch import Tensor
from torch.nn.functional import normalize

from semwire.nodes.dataset import NodeData
from semwire.subspaces.hypergraph import Hypergraph

NEIGHBOURHOOD = 8
ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Structure:
    data: NodeData

    @cached_property
    def features(self) -> sparse.csr_array:
        """The features weighted by inverse document frequency, each row of length 1."""
        raw = self.data.features
        holders = np.bincount(raw.indices, minlength=raw.shape[1])
        weighted = raw * (1 + np.log((1 + raw.shape[0]) / (1 + holders)))
        lengths = np.sqrt((weighted * weighted).sum(axis=1)).clip(min=1e-12)
        return sparse.csr_array(weighted / lengths[:, None], dtype=np.float32)

    @cached_property
    def neighbourhoods(self) -> list[list[int]]:
        """For each node, the nodes most like it. They give a node in no group a hyperedge."""
        rows = self._dense()
        similarities = (part @ rows.T for part in torch.split(rows, ROWS_AT_ONCE))
        nearest = [part.topk(NEIGHBOURHOOD).indices for part in similarities]
        return torch.cat(nearest).tolist()

    def hypergraph(self, subspaces: int) -> Hypergraph:
        """The groups as `subspaces` relations, and then the neighbourhoods as one more.

        Groups carry no relation, so k-means over their members' mean features supplies one.
        """
        groups = self.data.groups
        graph = Hypergraph.of_groups(groups + self.neighbourhoods, len(self.data.labels))
        relations = torch.full_like(graph.sizes, subspaces)
        relations[: len(groups)] = self._topics(subspaces) if 1 < subspaces <= len(groups) else 0
        graph = replace(graph, relations=relations, relation_count=subspaces + 1)
        return replace(graph, roles=relations[graph.edges], role_count=subspaces + 1)

    def _topics(self, count: int) -> Tensor:
        graph = Hypergraph.of_groups(self.data.groups, len(self.data.labels))
        means = normalize(graph.edge_means(self._dense()[graph.members]))
        with warnings.catch_warnings(action="ignore"):  # A topic may end up empty, at no harm.
            return torch.tensor(kmeans2(means.numpy(), count, minit="++", seed=0)[1])

    def _dense(self) -> Tensor:
        return torch.from_numpy(self.features.toarray())
