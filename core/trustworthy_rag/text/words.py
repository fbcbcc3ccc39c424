"""What a text says, seen through its words alone."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+|(?<=\d)[.,]\d+)*")

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can could
    did do does during each every for from had has have he her here hers him his how i if in into is it its it's just
    many may me might more most much must my of off on once only or other our out over own per shall she should so some
    such than that the their them then there these they this those through to too under until up us very was we were
    what when where whether which while who whom whose why will with within would you your
    no not never none nor neither cannot can't don't doesn't didn't isn't aren't wasn't weren't won't yes""".split()  # noqa: SIM905
)

_SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBER_WORDS = (
    {word: value for value, word in enumerate(_SMALL_NUMBERS)}
    | {word: 20 + 10 * index for index, word in enumerate(_TENS)}
    | {"hundred": 100, "thousand": 1000, "dozen": 12}
)
_FOREIGN_STEM = 5  # letters; a rough way past the endings of inflected languages
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_DIGITS = re.compile(rf"(\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?)(?: ({'|'.join(_SCALES)})\b)?", re.IGNORECASE)
_ON_THE_HOUR = re.compile(r"(?<=\d):00\b")
_COMPOUND = re.compile(rf"\b({'|'.join(_TENS)})[- ]({'|'.join(_SMALL_NUMBERS[1:10])})\b")
_CODE_OR_LINK = re.compile(r"\bet al\b|https?://\S+|`[^`\s]+`|(?a:\b[a-z]\w*(?:[._/]\w+)+)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NAME = re.compile(r"(?<=[\w,] )[^\W\d_]{3,}")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|false|untrue|incorrect|не|нет|nicht|kein\w*|nie)\b|n['’]t\b", re.I)
_ENDING = re.compile(r"(?:['’]s|ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$")

# Frequent words of German, French, Spanish, Portuguese, Italian, Dutch, the Nordic languages, Finnish, Polish, Czech,
# Turkish and Indonesian that English does not use.
FOREIGN_WORDS = frozenset(
    """der das und ist nicht ein eine einen mit von für auf dem den wird werden sind im zu sich auch bei nach
    le les des est et une du dans pour pas sur avec sont qui que au aux cette ne la de el los las es por una del con
    para se en su al está son não uma os da em são il di che è della per gli sono nel het een van voor niet zijn op
    och är att på det som og er av til ikke ja ovat että ei joka kun tai jest nie się na jsou je ve bir için ile
    yang dan untuk dengan adalah""".split()  # noqa: SIM905
) - {"son", "per"}


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=50_000)
def content_words(text: str) -> tuple[str, ...]:
    """Rough stems of the words that carry meaning, in order. A number is the same in digits and in letters."""
    return tuple(_stem(word) for word in words(text) if word not in STOP_WORDS)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if word in _NUMBER_WORDS:
        return str(_NUMBER_WORDS[word])
    if word.isalpha() and not word.isascii():
        return word[:_FOREIGN_STEM]
    stem = _ENDING.sub("", word)
    return stem.replace(",", "") if len(stem) > 2 else word


@lru_cache(maxsize=50_000)
def content_set(text: str) -> frozenset[str]:
    return frozenset(content_words(text))


def coverage(text: str, by: str) -> float:
    """The share of the text's content words that `by` has too."""
    own = content_set(text)
    return len(own & content_set(by)) / len(own) if own else 0.0


@lru_cache(maxsize=50_000)
def names(text: str) -> frozenset[str]:
    """Capitalised words that do not open a sentence, in lower case."""
    found = (word.lower() for word in _NAME.findall(text) if word[0].isupper() and not word.isupper())
    return frozenset(found) - STOP_WORDS


def negates(text: str) -> bool:
    return bool(_NEGATION.search(text))


def numbers_in_digits(text: str) -> set[float]:
    """By value: "9:00" is 9, and "1.5 million" is 1,500,000."""
    found = _DIGITS.findall(_ON_THE_HOUR.sub("", text))
    return {round(float(number.replace(",", "")) * _SCALES.get(scale.lower(), 1), 6) for number, scale in found}


def numbers(text: str) -> set[float]:
    """In digits or in letters."""
    found = words(text)
    spelled = {_NUMBER_WORDS[word] for word in found if word in _NUMBER_WORDS}
    spelled |= {_ORDINALS.index(word) + 1 for word in found if word in _ORDINALS}
    spelled |= {_NUMBER_WORDS[tens] + _NUMBER_WORDS[ones] for tens, ones in _COMPOUND.findall(text.lower())}
    return numbers_in_digits(text) | spelled


def is_english(text: str) -> bool:
    """False for another script, or where another language's small words outnumber English ones.

    A name, a number or a line of code has neither, and counts as English.
    """
    text = _CODE_OR_LINK.sub(" ", text)
    if text.isascii():
        if FOREIGN_WORDS.isdisjoint(words(text)):
            return True
    elif 3 * sum(map(_of_another_script, _NOT_ASCII.findall(text))) > sum(map(str.isalpha, text)):
        return False
    # A capital marks a name, as in "Rio de Janeiro" or "Los Angeles", unless the word opens the text.
    found = WORD.findall(text)
    small = [word.lower() for word in found[:1]] + [word for word in found[1:] if word.islower()]
    foreign = sum(word in FOREIGN_WORDS for word in small)
    accented = sum(not word.isascii() and word.isalpha() for word in small)
    return foreign + accented < (2 if foreign else 3) or foreign + accented <= sum(word in STOP_WORDS for word in small)


def _of_another_script(character: str) -> bool:
    return character.isalpha() and "LATIN" not in unicodedata.name(character, "")
