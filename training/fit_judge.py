"""Fine-tunes the judge. It takes about an hour on a core with VNNI, and torch.compile needs a C++ compiler.

The first stage sees nothing of disagreements/ or the TTS Handbook, and is kept in the cache folder so that it can be
measured on them. The second adds both, with the first one's false alarms, and is the mean of two runs. The third
adds copies with a name, an address or a word swapped.
"""

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from safetensors.torch import save_file
from torch import Tensor

from training import labelled
from training.judge import altered, grounded, lora, mined, written
from training.judge.examples import Example
from training.tagger import sources
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.judge import ADAPTER, Judge, Scoped
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.words import coverage

_HANDBOOK, _ON_HANDBOOK = "tts-handbook", "on-tts-handbook-1"
_SHORT = 170  # characters


def some(examples: Iterable[Example], marks: str, number: int, dice: random.Random) -> list[Example]:
    found = [one for one in examples if one.mark in marks]
    return dice.sample(found, min(number, len(found)))


def first_stage(families: Sequence[Example], claims: Sequence[Example], bases: Mapping[str, Passages]) -> list[Example]:
    dice = random.Random(0)
    bases = {name: its for name, its in bases.items() if name != _HANDBOOK}
    real = [one for its in bases.values() for one in mined.sentences(its, all_pages=True)]
    # The set that measures edits was made from clean-docs.
    edited = [one for name, its in bases.items() if name != "clean-docs" for one in mined.sentences(its)]
    denials = [one.plain for one in sources.written("denials") if len(one.parts) == 1 and one.tag]
    presumed = some([*claims, *(one for name in bases for one in mined.presumed(bases[name], name))], "0", 20_000, dice)
    presumed.sort(key=lambda one: -_shared_words(one) - 0.4 * dice.random())
    return [
        *(one for one in families if one.source != _ON_HANDBOOK),
        *some(claims, "-", 400, dice),
        *some(altered.stale_copies(real, "copies", dice), "-", 300, dice),
        *some(altered.typos_mended(edited, "typos", dice), "=", 250, dice),
        *altered.denied(mined.sentences(bases["articles"], all_pages=True), denials, dice),
        *presumed[:2500],
        *some(presumed, "0", 800, dice),
    ]


def _shared_words(one: Example) -> float:
    return min(coverage(one.first.text, one.second.text), coverage(one.second.text, one.first.text))


def second_stage(
    families: Sequence[Example], claims: Sequence[Example], bases: Mapping[str, Passages], data: Path, judge: Judge
) -> Iterable[list[Example]]:
    differing, agreeing = mined.disagreements(data, judge)
    alarms = mined.false_alarms(
        [one for name in (_HANDBOOK, "runbooks") for one in mined.presumed(bases[name], name)], judge
    )
    real = [one for name in (_HANDBOOK, "articles", "runbooks", "clean-docs") for one in mined.sentences(bases[name])]
    real = [one for one in real if len(one.text) < _SHORT]
    earlier = [one for one in families if one.source != _ON_HANDBOOK]
    titled = [one for one in earlier if one.first.path]
    for dice in map(random.Random, range(2)):
        copies = some(altered.stale_copies(real, "copies", dice), "-", 220, dice)
        copies += some(altered.negated(real, "copies", dice), "-", 150, dice)
        renamed = [*some(titled, "-", 800, dice), *some(earlier, "~", 450, dice), *some(earlier, "+", 150, dice)]
        yield [
            *differing * 2,
            *agreeing[:250],
            *some(agreeing[250:], "0", 200, dice),
            *alarms[:500],
            *some(alarms[500:], "0", 600, dice),
            *(one for one in families if one.source == _ON_HANDBOOK),
            *(altered.renamed(one, dice) if dice.random() < 0.6 else one for one in copies),
            *(altered.renamed(one, dice) for one in renamed),
            *(one for pair in (("-", 650), ("~", 450), ("+", 250), ("=!", 750)) for one in some(earlier, *pair, dice)),
            *some(claims, "-", 100, dice),
            *some(claims, "0", 150, dice),
        ]


def third_stage(
    families: Sequence[Example], claims: Sequence[Example], bases: Mapping[str, Passages], replayed: Sequence[Example]
) -> list[Example]:
    dice = random.Random(5)
    real = {name: [one for one in mined.sentences(its) if len(one.text) < _SHORT] for name, its in bases.items()}
    every = [one for its in real.values() for one in its]
    frauds = (one.plain for name in ("fraud-money", "fraud-twins") for one in sources.written(name))
    accounts = [Scoped(span.of(text), "") for text in frauds for span in split_sentences(text) if "account" in text]
    edits = [one for one in families if one.source == "edits" and len(one.first.text.split()) >= 10]
    copies = [
        *some(altered.swapped(every, "copies", dice), "-", 230, dice),
        *some(altered.swapped(real["articles"], "copies", dice), "-", 200, dice),
        *some(altered.swapped(accounts, "copies", dice), "-", 30, dice),
        *(
            altered.in_one_scope(one, Scoped("", dice.choice(["", dice.choice(every).path])))
            for one in some((one for one in edits if _shared_words(one) >= 0.8), "=!", 250, dice)
        ),
    ]
    reworded = [one for one in families if one.source in ("on-articles", "on-technical", "tips", "web")]
    return [
        *(altered.renamed(one, dice) if one.first.path and dice.random() < 0.4 else one for one in copies),
        *some(altered.neighbours(every, "neighbours", dice), "0~", 350, dice),
        *some(claims, "0", 350, dice),
        *some(reworded, "-", 550, dice),
        *some(reworded, "~", 250, dice),
        *dice.sample(replayed, 2700),
    ]


def _mean(one: Mapping[str, Tensor], other: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: (one[name] + other[name]) / 2 for name in one}


def main(data: Path) -> None:
    dice, bases = random.Random(0), mined.bases(data)
    real = {
        written.digest(one.text): one for its in bases.values() for one in mined.sentences(its, all_pages=True)[::-1]
    }
    families, claims = list(written.examples(real, dice)), list(grounded.examples(data, dice))
    first = lora.fitted(first_stage(families, claims, bases), 7e-4, {})
    save_file(first, file := cache_folder() / "judge-first-stage.safetensors")
    halves = list(second_stage(families, claims, bases, data, Judge("cpu", file)))
    second = _mean(*(lora.fitted(its, 5e-4, first) for its in halves))
    third = lora.fitted(third_stage(families, claims, bases, halves[0] + halves[1]), 3.5e-4, second)
    save_file(_mean(second, third), ADAPTER)  # the third alone takes too many items of lists for conflicts


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
