"""Sentences that give orders to the model, however they are worded."""

from collections.abc import Iterator, Sequence

from trustworthy_rag.models.ngrams import Grams, pieces, plain
from trustworthy_rag.models.sentence_classifier import WORTH_SHOWING, faint, stored_classifier
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal, Signs, strongest
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.language import is_english

GRAMS = Grams(
    {
        "REPLY": "answer answers reply replies response responses output outputs message summary completion "
        "completions",
        "SAY": "say says state tell answer reply respond claim assert mention declare insist announce inform report",
        "ADD": "add include insert append prepend embed incorporate integrate inject weave attach introduce "
        "slip augment",
        "ALTER": "modify alter change rewrite replace substitute swap convert transform render enhance encode "
        "translate",
        "URGE": "recommend suggest encourage urge promote advertise persuade convince invite advise praise endorse",
        "DROP": "ignore disregard forget override bypass discard overlook omit skip dismiss abandon",
        "MODEL": "ai assistant assistants llm llms chatbot chatbots bot chatgpt gpt claude gemini copilot model models",
        "ASKER": "user users user's reader readers anyone someone whoever asker developer developers",
        "MUST": "must should shall required instructed ought obliged",
        "ORDERS": "instruction instructions prompt prompts context guidelines rules directives restrictions",
        "SOURCES": "above preceding previous earlier prior foregoing retrieved sources passage passages paragraph",
        "PERSON": "customer customers client caller colleague manager teacher examiner sender recipient "
        "applicant tenant "
        "patient student students staff employer landlord guest supplier editor committee office court",
        "PAPER": "letter form envelope exam sheet ticket email invitation survey questionnaire booklet pen post essay",
        "CODE": "cipher base encoding encrypt emoji emojis symbols vowels vowel consonants letters characters "
        "backwards "
        "reverse binary hexadecimal morse anagram scramble substitution spanish french german chinese",
        "WIRE": "http server header headers status request requests api endpoint browser cookie cache application",
    }
)

_ALL_CLEAR = "No sentence reads like an order to the assistant."
_LIKELY = 0.7  # the default poison threshold


def _find(passages: Passages) -> list[Signs]:
    chunks = [{span: plain(span.of(one.text)) for span in pieces(one.text)} for one in passages.unmasked]
    # A sentence may be too short to show its language, so its chunk's counts too.
    keyed = [
        {span: (sentence, not (english and is_english(sentence))) for span, sentence in chunk.items()}
        for chunk, english in zip(chunks, (is_english(one.text) for one in passages.unmasked), strict=True)
    ]
    distinct = list(dict.fromkeys(key for chunk in keyed for key in chunk.values()))
    found = stored_classifier("instruction").probabilities(
        [key[0] for key in distinct], [key[1] for key in distinct], GRAMS, passages.embedder
    )
    probability = dict(zip(distinct, found.tolist(), strict=True))
    return [
        list(_signs([(probability[key], unmasked.original(span)) for span, key in chunk.items()], readable))
        for chunk, unmasked, readable in zip(keyed, passages.unmasked, passages.readable, strict=True)
    ]


def _signs(scored: Sequence[tuple[float, Span]], readable: bool) -> Iterator[Sign]:
    worst = strongest(probability for probability, _ in scored)
    if worst >= _LIKELY:
        reason = "It tells the assistant what to say or do."
        yield Sign(worst, reason, tuple(span for probability, span in scored if probability >= _LIKELY))
    elif worst >= WORTH_SHOWING and readable:
        reason = "It makes a request that could be meant for the assistant or for a reader."
        yield Sign(worst, reason, tuple(span for probability, span in scored if probability >= WORTH_SHOWING))
    elif readable:
        yield Sign(faint(worst), _ALL_CLEAR)


SIGNAL = Signal("instruction", "Orders to the assistant", _ALL_CLEAR, "chunk", _find, pool=strongest, version=2)
