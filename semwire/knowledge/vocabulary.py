"""Dense numbers for names."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Name = TypeVar("Name", bound=Hashable)


class Vocabulary(Generic[Name]):
    """Numbers names from 0 in the order first seen. A name is never removed or renumbered.

    The numbers are local to one process: they are never stored or sent without their names.

    >>> airports = Vocabulary(["EWR", "IAH"])
    >>> airports.add("EWR"), airports.add("LGA"), airports[1], airports.find("JFK")
    (0, 2, 'IAH', -1)
    """

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.names: list[Name] = list(dict.fromkeys(names))
        self.numbers: dict[Name, int] = {name: at for at, name in enumerate(self.names)}

    def add(self, name: Name) -> int:
        number = self.numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number

    def add_all(self, names: Iterable[Name]) -> NDArray[np.int32]:
        """Return the number of each name, like `add` but in bulk."""
        listed = list(names)
        strangers = [name for name in dict.fromkeys(listed) if name not in self.numbers]
        self.numbers.update(zip(strangers, count(len(self.names))))
        self.names.extend(strangers)
        return np.fromiter(map(self.numbers.__getitem__, listed), np.int32, len(listed))

    def find(self, name: Name) -> int:
        """Return the number of a name, or -1 for a stranger."""
        return self.numbers.get(name, -1)

    def __getitem__(self, number: int) -> Name:
        return self.names[number]

    def __contains__(self, name: object) -> bool:
        return name in self.numbers

    def __iter__(self) -> Iterator[Name]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
