"""How a message's symbols are addressed.

A message is a row of *items*: its facts and then, if it has new names, the pieces of their
spelling. Items are checked in blocks and chained in segments. Each item has four endless streams
of symbols, and stream `4·item + kind` is what frames and requests name.
"""

from enum import IntEnum

BLOCK_ITEMS = 64
SEGMENT_ITEMS = 8


class Kind(IntEnum):
    EMBEDDING = 0  # The item's hyperedge embedding.
    TURNS = 1  # Its terms, one to a symbol, for an item that holds a surprise.
    CHAIN = 2  # A hash of the item and of those before it in its segment.
    CHECK = 3  # The check word of the item's block. Only a block's first item is asked for it.


KINDS = len(Kind)
