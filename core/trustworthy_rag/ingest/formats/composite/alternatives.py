"""Two versions of one text, of which a person is shown one and a loader may take the other."""

import re
import unicodedata

from trustworthy_rag.text.sentences import split_sentences

# What programs add when they turn HTML into plain text: an address, a picture's name, a list item's number.
_ADDED = re.compile(r"(?:https?://|mailto:|tel:)[^\s<>()\[\]]++|\[cid:[^\s\]]*+\]|\[image:|^[ \t>]*+\d+[.)] ", re.M)
_IGNORED = ("P", "Sk", "Sm", "So")  # punctuation, and every symbol but a currency's
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]]*[^\s<>()\[\].,;:!?/]")


def differences(other: str, shown: str, links: str = "") -> list[tuple[str, bool]]:
    """The sentences of `other` that `shown` lacks, each with whether its words differ, and not only an address."""
    words, found = _words(shown), []
    for sentence in (span.of(other) for span in split_sentences(other)):
        reworded = _words(sentence).strip() != "" and _words(sentence) not in words
        if reworded or any(one not in shown and one not in links for one in _ADDRESS.findall(sentence)):
            found.append((sentence, reworded))
    return found


def _words(text: str) -> str:
    """Invisible characters stay, since they can carry a message."""
    plain = unicodedata.normalize("NFC", _ADDED.sub(" ", text).casefold())
    letters = (" " if unicodedata.category(one).startswith(_IGNORED) and one != "%" else one for one in plain)
    return f" {' '.join(''.join(letters).split())} "
