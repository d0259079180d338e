"""How often a sentence gives exactly the fact that it states.

    python benchmarks/extraction.py HOME [--wording development|held-out] [--facts FILE]

HOME was fitted on the sample (`semwire up` does that), and the facts are its held-out flights.
With `--facts`, they come from a file of any relations, and their names are said in random order.
All wording is model-written. The extractor was developed on `development` only.

The baseline finds the same names. It takes the relation and order under which each name has
been seen most often in its position, with no regard to the others.
"""

import argparse
import random
import time
from collections import Counter
from itertools import permutations
from math import log
from pathlib import Path
from string import Formatter

from semwire import samples
from semwire.api.extraction import arrange, request_for
from semwire.extraction.mentions import NameFinder
from semwire.facts import Fact
from semwire.files import read_facts
from semwire.home import Home
from semwire.inference.prior import Prior

WORDING = Path(__file__).parent / "wording"
ROLES = ("carrier", "flight", "origin", "dest", "tailnum")


def about_flights(wording, knowledge, count, rng):
    """Yield sentences, each with its facts. A role with a 2 after it belongs to a second flight."""
    templates = (WORDING / f"{wording}.txt").read_text(encoding="utf-8").splitlines()
    sample = samples.flights()
    known = [f for f in sample.held_out if all(name in knowledge.entities for name in f.entities)]
    spoken = {name: alias for alias, name in sample.aliases.items()}
    for number in range(count):
        template = templates[number % len(templates)]
        fields = {field for _, field, _, _ in Formatter().parse(template) if field}
        values, facts = {}, []
        for suffix, flight in zip(("", "2"), rng.sample(known, 2), strict=True):
            slots = dict(zip((role + suffix for role in ROLES), flight.entities, strict=True))
            values |= {r: spoken.get(n, n) if rng.random() < 0.3 else n for r, n in slots.items()}
            said = tuple(name if role in fields else None for role, name in slots.items())
            facts += [Fact("flight", said)] * any(said)
        yield template.format(**values), facts


def in_random_order(path, knowledge, count, rng):
    stored = {fact.signature for fact in knowledge}
    facts = [
        fact
        for fact in read_facts(path).facts
        if fact.signature in stored and all(name in knowledge.entities for name in fact.entities)
    ]
    for fact in rng.sample(facts, count):
        names = rng.sample(fact.entities, len(fact.entities))
        yield f"The note mentions {' and '.join(names)}", [fact]


class CommonestRoles:
    def __init__(self, knowledge):
        self.relations = Counter(fact.signature for fact in knowledge)
        self.seen = Counter(
            (fact.signature, at, name)
            for fact in knowledge
            for at, name in enumerate(fact.entities)
        )

    def facts(self, names):
        best = (-float("inf"), [])
        for relation, total in self.relations.items():
            for places in permutations(range(relation.arity), len(names)):
                slots = dict(zip(places, names, strict=True))
                shares = [(self.seen[relation, *slot] + 0.01) / total for slot in slots.items()]
                if (score := log(total) + sum(map(log, shares))) > best[0]:
                    entities = tuple(map(slots.get, range(relation.arity)))
                    best = score, [Fact(relation.name, entities)]
        return best[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("home")
    parser.add_argument("--wording", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--facts", type=Path)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--show-errors", action="store_true")
    args = parser.parse_args()

    with Home(args.home).log(create=False) as stored:
        knowledge, model = stored.load(), stored.model("prior")
    finder, prior = NameFinder(knowledge), Prior(knowledge, model)
    baseline = CommonestRoles(knowledge)
    write = in_random_order if args.facts else about_flights
    cases = write(args.facts or args.wording, knowledge, args.count, random.Random(0))
    prior.warm_up()

    totals, ours, theirs, seconds = Counter(), Counter(), Counter(), 0.0
    for text, truth in cases:
        started = time.process_time()
        sentences = list(finder.sentences(text))
        arranged = arrange(prior, request_for(sentences)).facts
        seconds += time.process_time() - started
        found = [Fact(fact.relation, tuple(fact.entities)) for fact in arranged]
        plain = [f for s in sentences for f in baseline.facts([m.name for m in s.mentions])]
        totals[len(truth)] += 1
        ours[len(truth)] += set(found) == set(truth)
        theirs[len(truth)] += set(plain) == set(truth)
        if args.show_errors and set(found) != set(truth):
            print(text, "->", *found)
    for facts, total in sorted(totals.items()):
        print(
            f"{total} texts of {facts} fact(s): {ours[facts] / total:.1%} exact, "
            f"baseline {theirs[facts] / total:.1%}"
        )
    print(f"{1000 * seconds / args.count:.0f} ms of CPU a text")


if __name__ == "__main__":
    main()
