"""Facts from text. The transmitter finds the names, and the receiver's prior arranges them."""

from collections.abc import Awaitable, Callable
from itertools import combinations, islice
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from semwire.api.facts import Body, Name
from semwire.errors import TooLargeError
from semwire.extraction.mentions import CUE_WORDS, MAX_WORD_LENGTH, Mention, NameFinder, Sentence

if TYPE_CHECKING:
    from semwire.inference.prior import Prior

MAX_TEXT_LENGTH = 100_000
MAX_SENTENCES = 500
MAX_NAMES = 500  # Arranging takes its turn with decoding, so one request must be short.
MAX_NAMES_PER_SENTENCE = 32
MAX_WORDS_PER_SENTENCE = 200

Word = Annotated[str, Field(max_length=MAX_WORD_LENGTH)]


class CuedName(Body):
    name: Name
    cues: list[Word] = Field([], max_length=CUE_WORDS, description="The words just before it.")


class NameList(Body):
    """The names in one sentence, as they were said."""

    names: list[CuedName] = Field(max_length=MAX_NAMES_PER_SENTENCE)
    words: list[Word] = Field([], max_length=MAX_WORDS_PER_SENTENCE, description="Its other words.")


class ArrangeRequest(Body):
    sentences: list[NameList] = Field(max_length=MAX_SENTENCES)


class ArrangedFact(Body):
    relation: str
    entities: list[str | None] = Field(description="Null where the sentence names nobody.")
    roles: list[str] = Field(description="The name of each position, where they are known.")
    probability: float = Field(description="Its share among the arrangements of these names.")
    sentence: int = Field(description="The sentence that it came from, counted from 0.")


class ArrangeResponse(Body):
    facts: list[ArrangedFact]


class ExtractRequest(Body):
    text: str = Field(max_length=MAX_TEXT_LENGTH)
    pairs: bool = Field(False, description="Give the pairs of names in each sentence, not facts.")


class ExtractedSentence(Body):
    text: str
    names: list[str]
    unused: list[str] = Field(description="The names that went into no fact or pair.")


class ExtractResponse(Body):
    facts: list[ArrangedFact]
    pairs: list[tuple[str, str]]
    sentences: list[ExtractedSentence]


def arrange(prior: "Prior", request: ArrangeRequest) -> ArrangeResponse:
    """Choose a relation and an order for the names of each sentence."""
    from semwire.extraction.arrangement import Said, arrangements  # Not in a transmitter.

    if sum(len(sentence.names) for sentence in request.sentences) > MAX_NAMES:
        raise TooLargeError(f"the text has over {MAX_NAMES} names: send it in parts")
    facts = []
    for number, sentence in enumerate(request.sentences):
        numbered = (Said(prior.knowledge.entities.find(n.name), n.cues) for n in sentence.names)
        known = [said for said in numbered if said.entity >= 0]
        facts += [
            ArrangedFact(
                relation=fact.relation,
                entities=list(fact.entities),
                roles=list(prior.knowledge.roles.get(fact.signature, ())),
                probability=probability,
                sentence=number,
            )
            for fact, probability in arrangements(prior, known, sentence.words)
        ]
    return ArrangeResponse(facts=facts)


async def extract(
    finder: NameFinder,
    request: ExtractRequest,
    arranger: Callable[[ArrangeRequest], Awaitable[ArrangeResponse]],
) -> ExtractResponse:
    """Find the known names in a text, and make facts or pairs of them."""
    sentences = list(islice(finder.sentences(request.text), MAX_SENTENCES + 1))
    if len(sentences) > MAX_SENTENCES:
        raise TooLargeError(f"the text has over {MAX_SENTENCES} sentences: send it in parts")
    if request.pairs:
        return response_for(sentences, None)
    return response_for(sentences, await arranger(request_for(sentences)))


def request_for(sentences: list[Sentence]) -> ArrangeRequest:
    return ArrangeRequest(
        sentences=[
            NameList(
                names=[CuedName(name=said.name, cues=list(said.cues)) for said in _names(sentence)],
                words=list(dict.fromkeys(sentence.words))[:MAX_WORDS_PER_SENTENCE],
            )
            for sentence in sentences
        ]
    )


def response_for(sentences: list[Sentence], arranged: ArrangeResponse | None) -> ExtractResponse:
    """Report the facts that the sentences gave or, if none were asked for, their pairs."""
    names = [[*dict.fromkeys(said.name for said in _names(sentence))] for sentence in sentences]
    if arranged is None:
        facts, pairs = [], [pair for said in names for pair in combinations(said, 2)]
        used = {(at, name) for at, said in enumerate(names) if len(said) > 1 for name in said}
    else:
        facts, pairs = arranged.facts, []
        used = {(fact.sentence, name) for fact in facts for name in fact.entities if name}
    return ExtractResponse(
        facts=facts,
        pairs=pairs,
        sentences=[
            ExtractedSentence(
                text=sentence.text,
                names=names[at],
                unused=[name for name in names[at] if (at, name) not in used],
            )
            for at, sentence in enumerate(sentences)
        ],
    )


def _names(sentence: Sentence) -> list[Mention]:
    if len(sentence.mentions) > MAX_NAMES_PER_SENTENCE:
        raise TooLargeError(
            f"the sentence {sentence.text[:40]!r}… has over {MAX_NAMES_PER_SENTENCE} names"
        )
    return sentence.mentions
