"""The parts of an answer that claim nothing: reasoning, greetings, refusals, citation marks and hedging frames.

A pattern that drops a whole sentence must match all of it, so that a claim cannot ride out behind a greeting.
"""

import re

from trustworthy_rag.claims.hedging import unhedged
from trustworthy_rag.text.document import Span


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_THINKING = r"(?:think|thinking|reasoning)"
# Reasoning comes first. Some servers leave out the opening tag.
_REASONING = _pattern(rf"(?s)\A\s*<{_THINKING}>.*?(?:</{_THINKING}>|\Z)|\A(?:(?!<{_THINKING}>).)*?</{_THINKING}>")

_SOURCE = (
    r"(?:(?:the|these|those|this|your|my|any of the|all the|both) )?"
    r"(?:(?:provided|given|available|retrieved|above|supplied|first|second|third|last|other) )?"
    r"(?:contexts?|passages?|documents?|documentation|sources?|texts?|information|articles?|excerpts?|knowledge base)"
    r"(?: \d+(?:(?:,? and|,| &) (?:passage )?\d+)*)?(?: (?:you )?(?:provided|given|available|above|supplied|I have))?"
)
_TELLS = (
    r"(?:also |both |further |then )?(?:say|state|mention|note|indicate|suggest|show|explain|describe|discuss|report"
    r"|highlight|detail|recommend|advise|outline|list|cover|add|(?:provide|give|offer)s? (?:\w+ )?"
    r"(?:information|details|instructions|tips|steps))(?:e?s)?(?: (?:that|on|about|for))?"
)
_FILE = r"[\w./-]{1,120}\.(?:md|txt|rst|pdf|docx|html?|csv|xlsx|jsonl?)(?:, (?:page|line|row) \d+)?"
_PLEASANTRY = _pattern(
    r"(?:(?:(?:hi|hello|hey)(?: there)?|sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|no problem"
    r"|(?:that's an? |that is an? |what an? )?(?:great|good|excellent|interesting) question"
    r"|thanks?(?: you)?(?: for (?:asking|your question))?|you're welcome|good luck|enjoy|best regards"
    r"|(?:I'm |I am |I'd be |I would be )?(?:happy|glad) to (?:help|assist)(?: you)?(?: with (?:that|this))?"
    r"|I can help(?: you)?(?: with (?:that|this))?|(?:I'm |I am )?sorry(?: about that)?|I apologi[sz]e"
    r"|(?:I )?hope (?:this|that|it)(?: information| answer| summary)? (?:helps|is helpful|answers your question)"
    r"|if you (?:have|need) (?:any |more |further |other |specific |additional |questions|help|assistance"
    r"|or need |guidance)+"
    r"|(?:I )?hope (?:these|those) (?:\w+ )?help(?: you)?"
    r"|(?:please |just )?(?:let me know|feel free to (?:ask|reach out)|don't hesitate to ask)"
    r"(?: (?:if|you|have|need|want|would|like|any|anything|there's|there|is|are|more|other|further|else|questions?|help"
    r"|assistance|information|details|clarification|or|I|can|with|me|for|to|know)\b)*"
    r"|(?:would you like|do you (?:want|need)|shall I|should I|can I help)\b[^.!?:\d@/]{0,80}(?=\?)"
    r"|(?:is there )?anything else(?: I can (?:help(?: you)? with|do(?: for you)?))?"
    r")\b|[\s,.!?:;—–-])+"
)
_LEAD_IN = _pattern(
    r"(?:(?:sure|certainly|of course)[,!] )?(?:here(?: is|'s| are)|below (?:is|are)|the following (?:is|are)"
    r"|follow these|you can follow|the (?:answer|steps) (?:is|are))\b[^.!?]{0,160}:"
    r"|[^.!?\d]{0,120}\b(?:follow (?:these|the following|the) (?:\w+ )?steps|the following steps|steps are as follows):"
    r"|(?![^:]*\b(?:because|since|was|were|has been|have been)\b)"
    r"[^.!?\d]{0,160}\b(?:are|is|include|includes|by|to|as follows|the following(?: \w+)?|as):"
    rf"|{_SOURCE}:|(?:I can|{_SOURCE} (?:provides?|contains?) (?:enough|sufficient) information to)"
    r" (?:\w+ly )?answer (?:the|this|your) question\."
    rf"|(?:(?:sources?|references?): )?{_FILE}(?:, {_FILE})*\.?"
    r"|(?:(?:short |final )?answer|summary|sources?|references?|steps?(?: \d+)?|notes?|details|explanation):?"
)
_FRAME = _pattern(
    rf"^(?:(?:based (?:solely |only )?on|according to|as (?:stated|mentioned|described|noted|per) (?:in|by)?|from|per)"
    rf" ?{_SOURCE},? "
    rf"|{_SOURCE} {_TELLS},? |in {_SOURCE},? (?:it {_TELLS} )?|{_SOURCE}: "
    r"|the answer to (?:the|your) (?:\w+ )?question(?: [\"“][^\"”]{0,200}[\"”])? is:? (?:that )?"
    r"|it (?:appears|seems|looks like|would (?:appear|seem)|is (?:likely|possible|worth noting|important to note))"
    r"(?: that)?,? (?!to )"
    r"|I (?:think|believe|would say|would guess|'d guess|guess)(?: that)? |my (?:best )?guess (?:is"
    r"|would be)(?: that)? "
    r"|as far as I (?:can tell|know),? |(?:please )?note(?: that|:) |the (?:short |correct )?answer is:? (?:that )?"
    r"|(?:short |final )?answer: |step \d+[:.] "
    r"|(?:however|additionally|also|therefore|overall|in summary|in conclusion|in short|furthermore|moreover|finally"
    r"|in addition|apparently|probably|perhaps|sure|certainly|of course|well|so|unfortunately), |(?:but|probably"
    r"|maybe) )"
)
_CITATION = _pattern(
    rf" ?(?:\[\^?\d{{1,3}}(?:\s?[,–-]\s?\d{{1,3}})*\]|【[^】]{{0,30}}】|[(\[](?:see |from "
    rf"|source: ?)?{_SOURCE}(?:, \w+ \d+)?[)\]]"
    rf"|[(\[](?:see |sources?: ?)?{_FILE}[)\]]"
    r"|[(\[](?:source|doc|chunk):? ?#?\d+[)\]]|,? (?:according to|as (?:stated|mentioned) in"
    rf"|based on) {_SOURCE}(?=[.,]|$))"
)
_REFERENCE = _pattern(r"\b(?:passages?|sources?|documents?|steps?|methods?|options?) \d{1,2}(?:(?:,| and|, and) \d)*\b")
_ABOUT_SOURCES = _pattern(r"\b(?:passage|article|document|context|question|information|answer)s?\b")
_LIST_MARK = re.compile(r"^(?:[-*+•>]\s+|\d{1,3}[.)]\s+|#{1,6}\s+)+")
_EMPHASIS = re.compile(r"\*\*|(?<!\w)__|__(?!\w)|`")

_CANNOT = r"(?:can ?not|can't|(?:could|do|did)(?: not|n't)|(?:am|was|'m) (?:unable|not able) to|won't)"
_AN_ANSWER = r"(?:\w+ ){0,4}(?:answer|information|details|summary|response|instructions|steps|solution)"
_REFUSAL = _pattern(
    r"^\(?(?:(?:I'm |I am )?(?:sorry|afraid),? (?:but )?|while |without (?:further|more|additional) \w+, "
    r"|I apologi[sz]e,? but |as an AI(?: language model)?, )?"
    rf"(?:(?:I|we) ?{_CANNOT} (?:\w+ly )?(?:find|answer|know|say|tell|determine|see|locate|confirm"
    rf"|help(?: you)?(?: with (?:that|this)|\W*$)|(?:provide|give) {_AN_ANSWER}"
    r"|have (?:enough |any |that |the |sufficient |access to )*(?:information|details|data|context|answer))"
    r"|I(?: am|'m) not (?:\w+ly )?(?:sure|certain)|I have no (?:information|idea|way)|I found no"
    r"|(?:it is |it's |we are )?(?:unable|not possible|impossible) to (?:answer|determine|say|tell|find)"
    rf"|(?:it is |it's |we are )?(?:unable|not possible) to (?:provide|give) {_AN_ANSWER}"
    r"|(?:it|they) (?:do(?:es)? not|don't|doesn't) (?:provide|give|contain) (?:\w+ )?information"
    rf"|(?:none of )?{_SOURCE} (?:do(?:es)? not|don't|doesn't) (?:\w+ly )?"
    r"(?:say|mention|contain|provide|specify|state|include|cover|address|give|answer|offer|discuss)"
    rf"|none of {_SOURCE} (?:say|mention|contain|answer|cover|provide|give)s?"
    r"|the answer(?: to (?:the|this|your) question)? (?:cannot|can't) be (?:determined|found)"
    r"|(?:there is|there's) (?:no|not enough|insufficient) (?:\w+ )?(?:information|mention)"
    r"|(?:no|not enough|insufficient) (?:relevant )?information"
    r"(?: (?:about|on|regarding|to answer|(?:is |was )?(?:available|given|provided|found))\b|\W*$)"
    rf"|(?:that|this|it|the answer)(?: information)? (?:is not|isn't) (?:\w+ )?(?:in|by) {_SOURCE}"
    r"|(?:к сожалению,? |извините,? (?:но )?)?(?:я не (?:могу|знаю|нашёл|нашел)|в (?:\w+ )?документах нет)"
    r"|(?:leider (?:kann|weiß) ich|ich (?:kann|weiß))\b[^.,;]{0,80}\bnicht\b"
    r"|(?:unanswerable|unknown|no answer|n/a)\W*$)"
)
_TURN = _pattern(
    r"(?:[,;]? (?:but|however|though|although|so|yet|но|aber),? |[;:] | [—–-] |—|, (?=(?:it|they|the answer"
    r"|the passages?)\b)|,? and (?=(?:you|it|they|we)\b))"
)
_UNSURE = _pattern(r"[^,]*\b(?:sure|certain|certainty|confident|confidence), ")


def reasoning_spans(answer: str) -> list[Span]:
    return [Span(*match.span()) for match in _REASONING.finditer(answer)]


def without_reasoning(answer: str) -> str:
    """The same length, with line breaks in the reasoning's place."""
    return _REASONING.sub(lambda match: "\n" * len(match[0]), answer)


def speaks_of_sources(statement: str) -> bool:
    """Such a sentence has words of its own, with nothing invented."""
    return bool(_ABOUT_SOURCES.search(statement))


def without_references(statement: str) -> str:
    """The numbers in "passage 2" and "step 3" are the answer's own, and need no source."""
    return _REFERENCE.sub("", statement)


def unframed(sentence: str) -> str:
    """What the sentence states, or "" if it states nothing."""
    text = _EMPHASIS.sub("", _LIST_MARK.sub("", " ".join(sentence.replace("’", "'").split())))
    text = _CITATION.sub("", text).strip()
    bare = _without_frames(text)
    # A refusal is all words of hedging, and must stay to be recognised.
    if not _REFUSAL.match(bare) and not _LEAD_IN.fullmatch(bare) and not bare.endswith(":"):
        bare = _without_frames(unhedged(bare, hedged=bare != text))
    text = bare
    plain = "".join(character for character in text if character.isascii() or character.isalnum()).strip()
    if not any(character.isalnum() for character in plain) or _is_pleasantry(plain) or _LEAD_IN.fullmatch(text):
        return ""
    return text


def _without_frames(text: str) -> str:
    while (frame := _FRAME.match(text)) and not _LEAD_IN.fullmatch(text):
        text = text[frame.end() :]
    return text


def _is_pleasantry(text: str) -> bool:
    match = _PLEASANTRY.match(text)
    return match is not None and match.end() == len(text)


def after_refusal(statement: str) -> str | None:
    """None unless the statement declines to answer. Else the guess that follows, which may be ""."""
    refusal = _REFUSAL.match(statement)
    if not refusal:
        return None
    turn = _TURN.search(statement, refusal.end())
    turn = turn or _UNSURE.match(statement)  # "I am not sure, Oslo" has no word of turning
    rest = unframed(statement[turn.end() :]) if turn else ""
    again = after_refusal(rest)
    return rest if again is None else again
