"""Reads a hypergraph whose nodes have features and classes."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semwire.arrays import Ints
from semwire.errors import InvalidInputError
from semwire.files import read_groups
from semwire.files.source import Source

FEWEST_NODES = 8


class Split(NamedTuple):
    train: Ints
    valid: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class NodeData:
    name: str
    features: sparse.csr_array  # (nodes, features) float32
    groups: list[list[int]]  # The hyperedges, as row numbers.
    labels: Ints  # (nodes,) positions in `classes`
    classes: list[str]

    def split(self, seed: int) -> Split:
        """Deal the nodes at random into a half and two quarters, as published figures do."""
        nodes = len(self.labels)
        order = np.random.default_rng(seed).permutation(nodes)
        return Split(*np.split(order, [nodes // 2, 3 * nodes // 4]))


def read_nodes(folder: Path) -> NodeData:
    """Read `features.npz` (a SciPy sparse matrix), `labels.txt` and `groups.txt`.

    Labels are one class a line, in the order of the matrix's rows. Groups are one hyperedge a
    line, as row numbers counted from 0.
    """
    features = _read_features(folder / "features.npz")
    nodes = features.shape[0]
    names = [line.strip() for line in Source(folder / "labels.txt").text.rstrip().split("\n")]
    if len(names) != nodes or not all(names):
        raise InvalidInputError(
            f"{folder / 'labels.txt'} must hold one class a line for each of the {nodes} rows of "
            f"features.npz, but has {sum(map(bool, names))} classes on {len(names)} lines"
        )
    classes, labels = np.unique(names, return_inverse=True)
    if nodes < FEWEST_NODES or len(classes) < 2:
        raise InvalidInputError(f"{folder} needs at least {FEWEST_NODES} nodes and 2 classes")
    path = folder / "groups.txt"
    groups = [_row_numbers(group, nodes, path) for group in read_groups(path).groups]
    return NodeData(folder.resolve().name, features, groups, labels, classes.tolist())


def _read_features(path: Path) -> sparse.csr_array:
    try:
        stored: Any = sparse.load_npz(path)
        features: sparse.csr_array = sparse.csr_array(stored).astype(np.float32)
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InvalidInputError(
            f"cannot read {path} as a matrix saved by scipy.sparse.save_npz: {error}"
        ) from error
    if not np.isfinite(features.data).all():
        raise InvalidInputError(f"{path} holds a feature that is NaN or infinite")
    return features


def _row_numbers(group: Iterable[str], nodes: int, path: Path) -> list[int]:
    for member in group:
        if not (member.isdecimal() and int(member) < nodes):
            raise InvalidInputError(
                f"{path} holds {member!r}, but a member is a row number from 0 to {nodes - 1}"
            )
    return [int(member) for member in group]
