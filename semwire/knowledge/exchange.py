"""Two sites converge by exchanging only the deltas that one of them lacks.

They compare summaries of spans of time, and split a span that differs until it is short enough to
list. With n deltas that takes about log₁₆ n round trips, and one if nothing differs.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from semwire.errors import ConflictError
from semwire.knowledge.history import Span, Stamp, summary_of

_BRANCHES = 16
_DELTAS_AT_ONCE = 2000


class Site(Protocol):
    """A log's history, here or across a network."""

    def summaries(self, spans: Sequence[Span]) -> list[bytes]: ...

    def stamps(self, spans: Sequence[Span]) -> list[Stamp]: ...

    def fetch(self, stamps: Sequence[Stamp]) -> dict[Stamp, bytes]: ...

    def merge(self, packed: Mapping[Stamp, bytes]) -> None: ...


class Exchanged(NamedTuple):
    received: int
    sent: int


def converge(here: Site, there: Site) -> Exchanged:
    """Give each site the deltas that it lacks. If cut short, it can simply be run again."""
    stamps = here.stamps([Span()])
    spans = _spans_that_differ(stamps, there)
    ours = [stamp for span in spans for stamp in _within(stamps, span)]
    theirs = there.stamps(spans) if spans else []
    return Exchanged(
        received=_copy(_lacking(ours, theirs), there, here),
        sent=_copy(_lacking(theirs, ours), here, there),
    )


def _spans_that_differ(stamps: list[Stamp], there: Site) -> list[Span]:
    differing, doubtful = [], [Span()]
    while doubtful:
        asked, doubtful = doubtful, []
        for span, summary in zip(asked, there.summaries(asked), strict=True):
            ours = _within(stamps, span)
            if summary_of(ours) == summary:
                continue
            step = max(len(ours) // _BRANCHES, _BRANCHES)
            cuts = sorted({span.start, span.end, *(stamp.clock for stamp in ours[step::step])})
            if len(cuts) > 2:
                doubtful += [Span(*ends) for ends in pairwise(cuts)]
            else:
                differing.append(span)
    return differing


def _within(stamps: list[Stamp], span: Span) -> list[Stamp]:
    start, end = (bisect_left(stamps, clock, key=lambda stamp: stamp.clock) for clock in span)
    return stamps[start:end]


def _lacking(held: list[Stamp], offered: list[Stamp]) -> list[Stamp]:
    by_key = {stamp.key: stamp for stamp in held}
    return [stamp for stamp in offered if stamp.key not in by_key or by_key[stamp.key] < stamp]


def _copy(stamps: list[Stamp], source: Site, target: Site) -> int:
    stamps, copied = sorted(stamps), 0
    while copied < len(stamps):
        if not (packed := source.fetch(stamps[copied : copied + _DELTAS_AT_ONCE])):
            raise ConflictError("a site's log was replaced during the exchange: run it again")
        target.merge(packed)
        copied += len(packed)
    return copied
