"""Joint decoding of several items, each known only up to a shortlist.

Symbols that settle one item alone are mostly wasted once it is nearly certain. An item's chain
stream instead hashes all items of its segment so far, so it goes on testing earlier choices, and
the price of being sure is paid once a segment and not once an item. This is a spinal code (Perry
et al., 2012) over shortlists, decoded by a beam.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.hash_stream import stream_scores
from semwire.link.splitmix import absorb

TRACED = 24  # Paths whose choices are traced back.

_FAINTEST = 1e-6  # Of the best path's probability.


class Link(NamedTuple):
    """One step of a chain: its options, best first, and what was heard of its stream."""

    hashes: Ints
    probabilities: Floats
    offsets: Ints
    log_ratios: Floats


class Paths(NamedTuple):
    """The likeliest choices of one option at each link, best first."""

    choices: Ints  # (the first few paths, links)
    hashes: Ints  # (paths,)
    probabilities: Floats  # (paths,)
    unlisted: Floats  # (links,): the chance that the truth left the beam here, as no option at all
    pruned: Floats  # (links,): the chance that it left here for want of room in the beam


def follow(links: Sequence[Link], width: int) -> Paths:
    """Keep the `width` likeliest paths from link to link.

    A path that has left the beam is scored as a random stream would be on average, so the
    probabilities of the paths, `unlisted` and `pruned` together are a posterior that sums to 1.
    """
    hashes: Ints = np.zeros(1, np.uint64)
    probabilities = np.ones(1)
    lost = np.zeros((2, len(links)))
    steps = []
    for at, link in enumerate(links):
        alive, listed = probabilities.sum(), link.probabilities.sum()
        parents, options, hashes, weights = _extend(
            hashes, probabilities, link.hashes, link.probabilities, width
        )
        lost[:, at] = max(alive * (1 - listed), 1e-30), max(alive * listed - weights.sum(), 0)
        scores = stream_scores(hashes, link.offsets, link.log_ratios)
        scale = scores.max(initial=0)
        weights *= np.exp(scores - scale)
        lost *= np.exp(-scale)
        total = weights.sum() + lost.sum()
        lost /= total
        order = np.argsort(-weights)
        hashes, probabilities = hashes[order], weights[order] / total
        steps.append((parents[order], options[order]))
    paths: Ints = np.arange(min(len(hashes), TRACED))
    choices = np.empty((len(paths), len(links)), np.int64)
    for at, (parents, options) in reversed(list(enumerate(steps))):
        choices[:, at], paths = options[paths], parents[paths]
    return Paths(choices, hashes, probabilities, *lost)


@kernel
def _extend(
    hashes: Ints,
    probabilities: Floats,
    option_hashes: Ints,
    option_probabilities: Floats,
    width: int,
) -> tuple[Ints, Ints, Ints, Floats]:
    """About the `width` likeliest pairs of a path and an option, with their hashes and weights."""
    parents, options = np.empty(width, np.int64), np.empty(width, np.int64)
    extended, weights = np.empty(width, np.uint64), np.empty(width)
    count = 0
    if len(hashes) and len(option_hashes):
        best = probabilities[0] * option_probabilities[0]
        floor = best * _FAINTEST
        while (
            floor * 2 <= best and _pairs_above(probabilities, option_probabilities, floor) > width
        ):
            floor *= 1.5
        for path in range(len(hashes)):
            for option in range(len(option_hashes)):
                weight = probabilities[path] * option_probabilities[option]
                if weight <= floor or count == width:
                    break
                parents[count], options[count], weights[count] = path, option, weight
                extended[count] = absorb(hashes[path], option_hashes[option])
                count += 1
    return parents[:count], options[:count], extended[:count], weights[:count]


@kernel
def _pairs_above(first: Floats, second: Floats, floor: float) -> int:
    """How many products of one entry from each falling array exceed `floor`."""
    count, reach = 0, len(second)
    for value in first:
        while reach and value * second[reach - 1] <= floor:
            reach -= 1
        if not reach:
            break
        count += reach
    return count
