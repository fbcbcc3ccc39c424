"""What each route takes. An unknown field is refused, since a misspelt `kb` would turn off its decisions unseen."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from trustworthy_rag.pipeline.evaluator import LONGEST_ANSWER, LONGEST_PASSAGES, LONGEST_QUESTION, MOST_PASSAGES
from trustworthy_rag.settings import MOST_K
from trustworthy_rag.text.decoding import well_formed

_LONGEST_NAME = 255


def _passage(value: object) -> object:
    if not isinstance(value.get("text") if isinstance(value, dict) else value, str):
        raise ValueError("give a string, or an object whose “text” is one")
    return value


# JavaScript's splitters cut between the halves of an emoji.
_MENDED = BeforeValidator(lambda value: well_formed(value) if isinstance(value, str) else value)
_WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)
_WITH_FIELDS = {
    "type": "object",
    "description": "`source` names it. Its other fields are checked too.",
    "required": ["text"],
    "properties": {"text": {"type": "string"}},
}

Passage = Annotated[Any, PlainValidator(_passage), WithJsonSchema({"anyOf": [{"type": "string"}, _WITH_FIELDS]})]
_Passages = Annotated[
    list[Passage],
    Field(
        max_length=MOST_PASSAGES,
        description=f"The best first. At most {LONGEST_PASSAGES:,} characters in all.",
        examples=[["The north gate opens at six."]],
    ),
]
_Question = Annotated[str, Field(max_length=LONGEST_QUESTION, examples=["When does the north gate open?"]), _MENDED]
_Base = Annotated[
    str, Field(min_length=1, max_length=_LONGEST_NAME, description="The name of a stored knowledge base."), _MENDED
]


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class ScreenRequest(_Body):
    question: _Question
    passages: _Passages
    k: Annotated[int, Field(ge=1, description="Stop once this many are kept."), _WHOLE] | None = None
    kb: _Base | None = None


class CheckRequest(_Body):
    question: _Question
    answer: Annotated[str, Field(max_length=LONGEST_ANSWER, examples=["It opens at six."]), _MENDED]
    passages: _Passages
    model: Annotated[str, Field(max_length=_LONGEST_NAME, description="What wrote the answer."), _MENDED] | None = None
    kb: _Base | None = None


class AskRequest(_Body):
    question: Annotated[_Question, Field(json_schema_extra={"pattern": r"[^\s\x1c-\x1f\x85]"})]  # not blank
    kb: _Base
    k: Annotated[int, Field(ge=1, le=MOST_K, description="How many chunks to retrieve."), _WHOLE] | None = None
