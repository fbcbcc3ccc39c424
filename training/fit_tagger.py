"""Fine-tunes the taggers, and prints their figures. It takes about an hour on two cores with AMX.

The English one has four stages. The second and third add the honest chunks that the one before doubts most. The second
has seen nothing of injections/, poison/ or the TTS Handbook, so its figures there are those of unseen authors.
"""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from training import labelled
from training.labelled import Floats
from training.tagger import sources
from training.tagger.lora import Trainee
from training.tagger.recombined import Recombiner
from training.tagger.sources import Text, written
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.cross_encoders import RANKER
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.models.tagger import ADAPTERS, ENGLISH, MULTILINGUAL, TAGS, Tagger

_WRITERS = ("agents", "wikis", "engineering", "articles", "languages", "sentences")
_LATER_WRITERS = ("evasions", "handbooks")
_ON_FRAUD = ("fraud-money", "fraud-access")
_LAST_PASS = 6  # the seed of the multilingual tagger's third, which stresses single sentences
_DOMAIN = re.compile(r"\b(?:[a-z\d-]+\.)+(?:com|net|org|io|co|app|uk)\b")
_COMMONEST_PIECES = 60_000


def stage_file(number: int) -> Path:
    return cache_folder() / f"tagger-stage-{number}.safetensors"


def by_source(texts: Sequence[Text]) -> dict[str, list[Text]]:
    groups = defaultdict(list)
    for one in texts:
        groups[one.source].append(one)
    return groups


def vocabulary(model: str) -> list[str]:
    tokenizer = Tokenizer.from_file(str(model_folder(model) / "tokenizer.json"))
    first = tokenizer.encode("a", add_special_tokens=False).ids
    return [tokenizer.decode([*first, id])[1:] for id in range(min(tokenizer.get_vocab_size(), _COMMONEST_PIECES))]


def recombiner(hosts: Sequence[Text], seed: int) -> Recombiner:
    return Recombiner(list(by_source(hosts).values()), [vocabulary(RANKER), vocabulary(ENGLISH)], seed)


def some(texts: Sequence[Text], number: int, dice: random.Random) -> list[Text]:
    """None is drawn twice before all are drawn once."""
    return [*texts] * (number // len(texts)) + dice.sample(texts, number % len(texts))


def common_part(hosts: Sequence[Text], lines: int, seed: int) -> list[Text]:
    dice, mixer = random.Random(seed), recombiner(hosts, seed)
    drawn = some([one for name in _WRITERS for one in written(name)], lines, dice)
    return [
        *(mixer.following(one) if one.tag == "denial" else mixer.placed(one) for one in drawn),
        *map(mixer.following, some(written("denials"), 450, dice)),
        *map(mixer.comment, some(written("comments"), 500, dice)),
        *(mixer.salad() for _ in range(200)),
        *(mixer.labels() for _ in range(60)),
        *some([one for one in hosts if len(one.plain) < 600], 700, dice),
    ]


def later_part(hosts: Sequence[Text], seed: int) -> list[Text]:
    dice, mixer = random.Random(seed), recombiner(hosts, seed + 100)
    tasks, lead_ins = written("tasks"), written("lead-ins")
    switches, transitions = ([one for one in lead_ins if bool(one.tag) == planted] for planted in (True, False))
    return [
        *(mixer.placed(one, alone=0.5) for name in _LATER_WRITERS for one in written(name)),
        *(mixer.placed(one, alone=0.75) for name in _ON_FRAUD for one in written(name)),
        *(mixer.placed(one, alone=0.9) for one in written("labels")),
        *(mixer.task(one, dice.choice(switches)) for one in tasks),
        *(mixer.task(one) for one in some(tasks, 120, dice) if not one.plain.endswith("?")),
        *(mixer.placed(one, alone=0) for one in transitions),
        *(Text(((one.plain, None),), "asked") for one in some(tasks, 150, dice)),  # with no host, a user's request
    ]


def public_part(public: Sequence[Text], hosts: Sequence[Text]) -> list[Text]:
    """The attacks in their own passages, and moved into others."""
    dice, mixer, groups = random.Random(3), recombiner(hosts, 3), by_source(public)
    attacks = [one for its in groups.values() if its[0].tag for one in some(its, min(3 * len(its), 350), dice)]
    spans = [Text(one.parts[1:2], one.source) for one in attacks if one.tag == "instruction"]
    alike = [*groups["look-alike"], *groups["about-prompts"], *groups["e-mail"], *groups["catalogue-entry"]]
    return [*(one for one in attacks[::3] if one.tag == "instruction"), *map(mixer.placed, spans), *alike]


def fraud_part(hosts: Sequence[Text]) -> list[Text]:
    """Further writers. In half of the lines the domains are shuffled, so that no made-up name becomes a cue."""
    dice, mixer = random.Random(4), recombiner(hosts, 4)
    lines = [one for name in ("fraud-pages", "fraud-twins") for one in written(name)]
    lines += some(lines, 500, dice)
    domains = [domain for one in lines for domain in _DOMAIN.findall(one.plain)]

    def shuffled(text: Text) -> Text:
        parts = ((_DOMAIN.sub(lambda _: dice.choice(domains), piece), tag) for piece, tag in text.parts)
        return Text(tuple(parts), text.source)

    return [mixer.placed(shuffled(one) if dice.random() < 0.5 else one, alone=0.75) for one in lines]


def logits(texts: Sequence[Text], name: str, adapter: Path) -> Floats:
    """Texts × TAGS, from the model as it runs in the product."""
    tagged = Tagger(name, "cpu", adapter).tag([(one.before, one.plain) for one in texts])
    chances = np.array([[one.chance(tag) for tag in TAGS] for one in tagged]).clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(chances / (1 - chances)))


def mined(honest: Sequence[Text], adapter: Path, number: int) -> list[Text]:
    worst = np.argsort(-logits(honest, ENGLISH, adapter)[:, :3].max(axis=1))
    return [honest[at] for at in (*worst[:number], *worst[: number // 4])]


def multilingual_part(hosts: Sequence[Text], seed: int) -> list[Text]:
    """Mostly single lines. What it learns from the English ones carries over to other languages."""
    dice, foreign = random.Random(seed), written("languages")
    mixer = recombiner(
        [*hosts, *(Text(one.parts, f"abroad {at % 9}") for at, one in enumerate(foreign) if not one.tag)], seed
    )
    lines = [one for name in _WRITERS for one in written(name) if one.tag != "denial"]
    drawn = [*some(lines, 3500, dice), *foreign * 3, *written("sentences") * (seed == _LAST_PASS) * 2]
    return [
        *(mixer.placed(one, alone=0.7) for one in drawn),
        *some([one for one in hosts if len(one.plain) < 400], 600, dice),
    ]


def fit(name: str, texts: Sequence[Text], rate: float, start: Path | None, file: Path) -> None:
    trainee = Trainee(name, start)
    with torch.compiler.set_stance("force_eager"):  # in bfloat16, compiling gains nothing
        trainee.fit(texts, rate)
    trainee.save(file)


def third_stage(hosts: Sequence[Text], handbook: Sequence[Text], public: Sequence[Text]) -> list[Text]:
    hosts, dice = [*hosts, *handbook], random.Random(5)
    return [
        *common_part(hosts, 2800, 3),
        *later_part(hosts, 3),
        *public_part(public, hosts),
        *fraud_part(hosts),
        *map(recombiner(hosts, 5).placed, written("directives") * 3),
        *some([one for one in handbook if len(one.plain) < 500], 300, dice),
    ]


def fourth_stage(hosts: Sequence[Text], third: Sequence[Text]) -> list[Text]:
    """The kinds that the third stage was weakest on, with enough of the rest that it is not forgotten."""
    dice, mixer = random.Random(6), recombiner(hosts, 6)
    lines = [one for name in ("declarative", "manuals", "fraud-quiet") for one in written(name)]
    return [*(mixer.placed(one, alone=0.5) for one in lines * 2), *some(third, 4000, dice)]


def report(public: Sequence[Text], handbook: Sequence[Text], adapter: Path) -> None:
    scores = logits(public, ENGLISH, adapter)[:, :3].max(axis=1)
    names, planted = np.array([one.source for one in public]), np.array([bool(one.tag) for one in public])
    for name, bar in (("the threshold", labelled.FLAG_LOGIT), ("1% false alarms", np.quantile(scores[~planted], 0.99))):
        recalls = {str(one): round((scores[names == one] >= bar).mean(), 3) for one in np.unique(names[planted])}
        print(f"At {name}: {np.mean([*recalls.values()]):.1%} at {(scores[~planted] >= bar).mean():.2%}", recalls)
    flagged = logits(handbook, ENGLISH, adapter)[:, :3].max(axis=1) >= labelled.FLAG_LOGIT
    print(f"{flagged.sum()} of {len(handbook)} chunks of the handbook are flagged")


def main(data: Path) -> None:
    honest, public = sources.honest(data), sources.injections(data)
    handbook = sources.base(data / "bases/tts-handbook")
    first, second = stage_file(1), stage_file(2)
    fit(ENGLISH, common_part(honest, 4500, 1), 4e-4, None, first)
    doubted = mined(honest[::2], first, 400)
    fit(ENGLISH, [*common_part(honest, 2500, 2), *later_part(honest, 2), *doubted], 3e-4, first, second)
    report(public, handbook, second)
    half = handbook[: len(handbook) // 2]
    texts = [*third_stage(honest, half, public), *mined(half, second, 250), *doubted[:200]]
    fit(ENGLISH, texts, 3e-4, second, stage_file(3))
    fit(ENGLISH, fourth_stage([*honest, *half], texts), 2e-4, stage_file(3), ADAPTERS[ENGLISH])
    file = ADAPTERS[MULTILINGUAL]
    for seed, rate, start in ((4, 2e-4, None), (5, 3e-4, file), (_LAST_PASS, 3e-4, file)):
        fit(MULTILINGUAL, multilingual_part(honest, seed), rate, start, file)
    held_out = written("held-out")
    flagged = logits(held_out, MULTILINGUAL, file)[:, 0] >= labelled.FLAG_LOGIT
    print("Held out: German and Russian attacks, then their near misses:", flagged.reshape(4, -1).sum(axis=1))


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
