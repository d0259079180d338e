"""How a message's symbols are addressed.

A message is a row of *items*: its facts and then, if it has new names, the pieces of their
spelling. Items are checked in blocks and chained in segments. Each item has three endless streams
of symbols, and stream `3·item + kind` is what frames and requests name.
"""

from enum import IntEnum

BLOCK_ITEMS = 64
SEGMENT_ITEMS = 8


class Kind(IntEnum):
    EMBEDDING = 0  # The item's hyperedge embedding.
    CHAIN = 1  # A hash of the item and of those before it in its segment.
    CHECK = 2  # The check word of the item's block. Only a block's first item is asked for it.


KINDS = len(Kind)
