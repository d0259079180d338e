"""Finding a knowledge base's names and aliases in text. This needs no facts and no model."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from semwire.knowledge.base import KnowledgeBase

MAX_TOKENS_PER_NAME = 24
MAX_WORD_LENGTH = 32
CUE_WORDS = 2
LONGEST_CODE = 4

_IDEOGRAPH = r"\u3040-\u30ff\u3400-\u9fff"  # Written without spaces, so each is a token.
TOKEN = re.compile(rf"\d+|[{_IDEOGRAPH}]|(?:[^\W\d_{_IDEOGRAPH}][\u0300-\u036f]*)+")
GLUE = re.compile(rf"[^\W{_IDEOGRAPH}]{{2}}|\d[.,:]\d")
SENTENCE_END = re.compile(r"[\n;。！？]|[.!?][\"'”’)]*\s")
ACCENT = re.compile(r"[\u0300-\u036f]")

Key = tuple[str, ...]


class Mention(NamedTuple):
    """A name that a text says, and the words just before it in lower case."""

    name: str
    cues: tuple[str, ...]


class Sentence(NamedTuple):
    """A sentence's names in the order said, and its other words in lower case."""

    text: str
    mentions: list[Mention]
    words: list[str]


def key_of(text: str) -> Key:
    """Reduce a name to its runs of letters and of digits, with no case, accents or punctuation.

    >>> key_of("UA-1545"), key_of("São Paulo")
    (('ua', '1545'), ('sao', 'paulo'))
    """
    return tuple(map(_folded, TOKEN.findall(text)))


class NameFinder:
    """Finds the longest known names, left to right. It notices new names by itself."""

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self.knowledge = knowledge
        self._spellings: dict[Key, dict[str, str]] = {}  # From each spelling to its name.
        self._prefixes: set[Key] = set()
        self._names_indexed = 0
        self._aliases_indexed: dict[str, str] = {}

    def sentences(self, text: str) -> Iterator[Sentence]:
        """Cut a text into sentences. A full stop inside a name does not end one."""
        self._catch_up()
        tokens = list(TOKEN.finditer(text))
        keys = [_folded(token[0]) for token in tokens]
        mentions: list[Mention] = []
        words: list[str] = []
        at = start = end = said = 0
        while at < len(tokens):
            if stop := SENTENCE_END.search(text, end, tokens[at].start()):
                if mentions or words:
                    yield Sentence(text[start : stop.end()].strip(), mentions, words)
                mentions, words, start, said = [], [], stop.end(), 0
            name, length = self._longest_name(text, tokens, keys, at)
            end = tokens[at + length - 1].end()
            if name is None:
                words.append(keys[at][:MAX_WORD_LENGTH])
            else:
                cues = tuple(words[said:][-CUE_WORDS:])
                mentions.append(Mention(name, cues))
                said = len(words)
            at += length
        if mentions or words:
            yield Sentence(text[start:].strip(), mentions, words)

    def _longest_name(
        self, text: str, tokens: list[re.Match[str]], keys: list[str], at: int
    ) -> tuple[str | None, int]:
        """Return the name that starts at a token, if any, and how many tokens to move on."""
        start = tokens[at].start()
        found: tuple[str | None, int] = None, 1
        if _splits_word(text, start):
            return found
        for length in range(1, min(MAX_TOKENS_PER_NAME, len(tokens) - at) + 1):
            key, end = tuple(keys[at : at + length]), tokens[at + length - 1].end()
            if key in self._spellings and not _splits_word(text, end):
                name = _meant(text, start, end, self._spellings[key])
                found = found if name is None else (name, length)
            if key not in self._prefixes:
                break
        return found

    def _catch_up(self) -> None:
        names, aliases = self.knowledge.entities.names, self.knowledge.aliases
        if aliases != self._aliases_indexed:
            for alias, name in aliases.items():
                if alias not in self.knowledge.entities:
                    self._index(alias, name)
            self._aliases_indexed = dict(aliases)
        for name in names[self._names_indexed :]:
            self._index(name, name)
        self._names_indexed = len(names)

    def _index(self, spelling: str, name: str) -> None:
        key = key_of(spelling)[: MAX_TOKENS_PER_NAME + 1]
        self._spellings.setdefault(key, {})[spelling] = name
        self._prefixes.update(key[:length] for length in range(1, len(key)))


def _meant(text: str, start: int, end: int, spellings: dict[str, str]) -> str | None:
    """Choose among the names of one key: the exact spelling, or else the only plausible one."""
    written = unicodedata.normalize("NFC", text[start:end])
    exact, plausible = [], set()
    for spelling, name in spellings.items():
        tokens = list(TOKEN.finditer(spelling))
        first, last = tokens[0].start(), tokens[-1].end()
        before, after = spelling[:first], spelling[last:].removesuffix(".")  # As in "C++" or "-5".
        if not (text.endswith(before, 0, start) and text.startswith(after, end)):
            continue
        if written == spelling[first:last]:
            exact.append(spelling)
        elif _may_stand_for(written, spelling):
            plausible.add(name)
    if exact:
        return spellings[max(exact, key=len)]
    return plausible.pop() if len(plausible) == 1 else None


def _may_stand_for(written: str, spelling: str) -> bool:
    """Whether case and spacing may be overlooked. In a short word, case may not: "us" is no US."""
    if SENTENCE_END.search(written) and not SENTENCE_END.search(spelling):
        return False
    if spelling.isalpha() and len(spelling) <= LONGEST_CODE:
        return (written.isupper(), written.islower()) == (spelling.isupper(), spelling.islower())
    return True


def _splits_word(text: str, at: int) -> bool:
    """Whether a cut here would part a word or a number, as after the UA of UA99999."""
    around = (GLUE.match(text, start) for start in (at - 1, at - 2) if start >= 0)
    return any(glued and glued.end() > at for glued in around)


def _folded(token: str) -> str:
    return ACCENT.sub("", unicodedata.normalize("NFKD", token)).casefold()
