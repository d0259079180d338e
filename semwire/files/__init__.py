"""Facts, groups, pairs and names, read from files as people save them.

Every reader takes UTF-8, plain or gzipped, and the path `-` for standard input. What it leaves
out, it tells of in `notes`. What it cannot read, it refuses with the file, the line and the cause.
"""

from semwire.files.contents import FactFile, GroupFile, Pair, PairFile
from semwire.files.facts import read_facts
from semwire.files.groups import read_groups
from semwire.files.hif import write_hif
from semwire.files.names import read_aliases, read_names
from semwire.files.pairs import read_pairs

__all__ = [
    "FactFile",
    "GroupFile",
    "Pair",
    "PairFile",
    "read_aliases",
    "read_facts",
    "read_groups",
    "read_names",
    "read_pairs",
    "write_hif",
]
