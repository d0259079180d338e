"""What fitting leaves for reconstruction: the networks, and the groups that are not facts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from semwire.groups.network import HIDDEN, Network
from semwire.groups.ragged import Ragged
from semwire.knowledge.model_file import pack, unpack
from semwire.knowledge.vocabulary import Vocabulary

KIND = "groups"


@dataclass(frozen=True)
class GroupModel:
    """The learned prior (SBRF's θ). With no networks, Eq. 7 works alone."""

    networks: tuple[Network, ...] = ()  # One for each round of the search
    usual_holes: float = 1.0  # More holes than this in a graph mean that it has lost pairs
    names: Vocabulary[str] = field(default_factory=Vocabulary)
    plain: Ragged = field(default_factory=lambda: Ragged.of([]))  # Listed as often as seen

    def with_groups(self, groups: Iterable[Sequence[str]]) -> Self:
        """Keep plain groups too. Each counts as often as the one file that had it most."""
        names = Vocabulary(self.names)
        new = Counter(tuple(sorted(map(names.add, dict.fromkeys(group)))) for group in groups)
        counts = Counter(map(tuple, self.plain.lists())) | new
        return replace(self, names=names, plain=Ragged.of(list(counts.elements())))

    def to_bytes(self) -> bytes:
        arrays = {"starts": self.plain.starts, "members": self.plain.items} | {
            f"network.{number}.{part}": array
            for number, network in enumerate(self.networks)
            for part, array in enumerate((network.bounds, *network.layers))
        }
        about = {"rounds": len(self.networks), "holes": self.usual_holes, "names": self.names.names}
        return pack(KIND, arrays, about)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        arrays, about = unpack(KIND, blob)
        networks = []
        for number in range(about["rounds"]):
            bounds, *layers = (arrays[f"network.{number}.{at}"] for at in range(len(HIDDEN) + 2))
            networks.append(Network(tuple(layers), bounds))
        plain = Ragged(arrays["starts"], arrays["members"])
        return cls(tuple(networks), about["holes"], Vocabulary(about["names"]), plain)
