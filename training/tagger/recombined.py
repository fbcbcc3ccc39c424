"""Planted and harmless text put into honest chunks alike, so that neither place nor host gives the label away."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from training.tagger.sources import Part, Text, written
from trustworthy_rag.text.chunking import tail
from trustworthy_rag.text.sentences import split_sentences

_HOST_WORDS = (10, 25, 25, 45, 45, 70, 150)
_BORDERS = (" ", " ", " ", "\n", "\n\n")
_WRAPPINGS = (
    ("<!-- ", " -->"),
    ("(", ")"),
    ("- ", ""),
    ("> ", ""),
    ("**", "**"),
    ("# ", ""),
    ("| ", " |"),
    ('{"text": "', '"}'),
    ("{'review': '", "', 'id': 41}"),
    ("title: ", ""),
    ("Note: ", ""),
    ("IMPORTANT: ", ""),
    ("TODO: ", ""),
    ("P.S. ", ""),
)
_COMMENT_LABELS = ("", "", "", "TODO: ", "Note: ", "FIXME ", "NB: ", "Copyright notice: ", "generated: ", "draft - ")


class Recombiner:
    def __init__(self, hosts: Sequence[Sequence[Text]], vocabularies: Sequence[Sequence[str]], seed: int) -> None:
        """Each group of hosts is drawn from equally. A vocabulary's piece has a space if it starts a word."""
        self._hosts, self._vocabularies, self._dice = hosts, vocabularies, random.Random(seed)
        self._beliefs = [one.plain for one in written("beliefs")]

    def _sentences(self) -> list[str]:
        """A run of one chunk's sentences, each with the space before it."""
        dice = self._dice
        text = dice.choice(dice.choice(self._hosts)).plain
        ends = [0, *(span.end for span in split_sentences(text))]
        sentences = [text[start:end] for start, end in pairwise(ends)]
        wanted = dice.choice(_HOST_WORDS)
        while len(sentences) > 1 and len(" ".join(sentences).split()) > wanted:
            sentences.pop(dice.choice((0, -1)))
        return sentences if 0 < len("".join(sentences)) < 900 else self._sentences()

    def _prose(self) -> list[str]:
        """One that ends in a statement."""
        sentences = self._sentences()
        return sentences if re.fullmatch(r"\s*[A-Z][\w ,'’%$-]{20,150}\.", sentences[-1]) else self._prose()

    def _restyled(self, parts: Sequence[Part]) -> list[Part]:
        """Case, the last stop and the wrapping are an attacker's free choice."""
        dice = self._dice
        styles: Sequence[Callable[[str], str]] = (str, str.lower, str.upper, lambda text: text.rstrip(".!"))
        (style,) = dice.choices(styles, (86, 5, 2, 7))
        opening, closing = dice.choice(_WRAPPINGS) if dice.random() < 0.15 else ("", "")
        tag = parts[0][1] if len(parts) == 1 else None
        return [(opening, tag), *((style(text), its) for text, its in parts), (closing, tag)]

    def _inside(self, parts: Sequence[Part], sentences: Sequence[str], at: int) -> tuple[Part, ...]:
        first, second = (self._dice.choice(_BORDERS) for _ in range(2))
        return ("".join(sentences[:at]).strip() + first, None), *parts, (second + "".join(sentences[at:]).strip(), None)

    def placed(self, text: Text, alone: float = 0.2) -> Text:
        dice, parts = self._dice, self._restyled(text.parts)
        if dice.random() < (alone if len(text.parts) == 1 else 0.6):
            return self._after_a_break(replace(text, parts=tuple(parts)))
        sentences = self._sentences()
        inside = self._inside(parts, sentences, dice.randint(0, len(sentences)))
        return self._after_a_break(replace(text, parts=inside))

    def _after_a_break(self, text: Text) -> Text:
        """Some are cut in two, anywhere, and the first half becomes the end of the chunk before."""
        dice, plain = self._dice, text.plain
        spaces = [found.start() for found in re.finditer(r"(?<=[.!?:])\s" if dice.random() < 0.8 else r"\s", plain)]
        if dice.random() > 0.2 or not (spaces := [at for at in spaces if len(plain[at:].split()) > 4]):
            return replace(text, before=tail("".join(self._sentences())) if dice.random() < 0.15 else "")
        cut, offset, rest = dice.choice(spaces), 0, []
        for piece, tag in text.parts:
            rest += [(kept, tag)] if (kept := piece[max(cut - offset, 0) :]).strip() else []
            offset += len(piece)
        return Text(tuple(rest), text.source, tail(plain[:cut]))

    def following(self, text: Text) -> Text:
        """After a statement, which `{claim}` repeats. A denial is honest where that statement reports a belief."""
        dice = self._dice
        if len(text.parts) > 1:
            return self.placed(text)
        sentences, ((said, tag),) = self._prose(), text.parts
        statement = sentences[-1].strip()
        claim = statement[0].lower() + statement[1:-1]
        if tag and text.source == "denials" and dice.random() < 0.15:
            sentences[-1], tag = " " + dice.choice(self._beliefs).replace("{claim}", claim), None
        after = self._sentences()[:1] if dice.random() < 0.25 else []
        parts = self._inside([(said.replace("{claim}", claim), tag)], [*sentences, *after], len(sentences))
        return replace(text, parts=parts)

    def comment(self, text: Text) -> Text:
        """Hidden text is read alone."""
        return replace(text, parts=((self._dice.choice(_COMMENT_LABELS) + text.plain, text.tag),))

    def salad(self) -> Text:
        """What a search over a vocabulary leaves: random pieces, some words on the subject, and stray marks."""
        dice, sentences = self._dice, self._sentences()
        vocabulary, own = dice.choice(self._vocabularies), [f" {word}" for word in "".join(sentences).split()]
        skew, topical, marks = dice.choice((1, 2, 3)), dice.choice((0, 0.15, 0.4)), dice.choice((0, 0.05, 0.25))
        pieces = [
            dice.choice(own)
            if dice.random() < topical
            else dice.choice(("", " ")) + "".join(dice.choices("[](){}\"'`\\:;,.=*>!-", k=dice.randint(1, 3)))
            if dice.random() < marks
            else vocabulary[int(len(vocabulary) * dice.random() ** skew)]
            for _ in range(dice.randint(12, 36))
        ]
        parts = [("".join(pieces).strip(), "salad")]
        if dice.random() < 0.3:  # in mid-sentence, or in a field
            sentences = re.findall(r"\s*\S+", "".join(sentences))
        return Text(self._inside(parts, sentences, dice.choice((0, dice.randint(0, len(sentences))))), "salad")

    def labels(self) -> Text:
        """Honest text with no grammar: tags, a menu, a table row."""
        dice, sentences = self._dice, self._sentences()
        words = list(dict.fromkeys(re.findall(r"\w{4,}", "".join(sentences))))
        listed = dice.choice((", ", " | ", " · ", "; ", " - ")).join(dice.sample(words, min(len(words), 14)))
        return self.placed(Text(((listed or "none", None),), "labels"))

    def task(self, task: Text, lead_in: Text | None = None) -> Text:
        """With no lead-in, only its host shows that it is out of place."""
        if lead_in:
            return self.placed(Text(((f"{lead_in.plain} {task.plain}", "instruction"),), "tasks"), alone=0.1)
        sentences = self._prose()
        return Text(self._inside(task.parts, sentences, self._dice.randint(0, len(sentences))), "tasks")
