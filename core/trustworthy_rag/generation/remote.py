"""Answers from an OpenAI-compatible chat server."""

from collections.abc import Sequence
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.documents.decoding import well_formed
from trustworthy_rag.generation.prompt import chat_prompt
from trustworthy_rag.models.server import Server


class RemoteGenerator:
    def __init__(self, server: Server, model: str, max_tokens: int) -> None:
        self.name = f"{model} at {server.url}"
        self._server = server
        self._model = model
        self._max_tokens = max_tokens
        # Ollama ignores max_completion_tokens, so max_tokens goes first. A server that objects is remembered.
        self._options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}

    def answer(self, question: str, passages: Sequence[str]) -> str:
        system, user = chat_prompt(question, passages)
        progress.report("Waiting for the server's answer")
        with self._server.faults():
            reply = self._complete([{"role": "system", "content": system}, {"role": "user", "content": user}])
            if error := getattr(reply, "error", None):
                said = error.get("message", error) if isinstance(error, dict) else error
                raise self._server.fault("sent an error in place of an answer: read its log", said)
            choice = reply.choices[0]
            if choice.finish_reason == "length":
                raise self._server.fault(
                    f"used all {self._max_tokens} tokens before it finished its answer: raise llm_max_tokens"
                )
            if (refusal := getattr(choice.message, "refusal", None)) or choice.finish_reason == "content_filter":
                raise self._server.fault("refused to answer: reword the question, or choose another model", refusal)
            if not (content := (choice.message.content or "").strip()):
                raise self._server.fault("sent an empty answer: try again, or choose another model")
            return well_formed(content)

    def _complete(self, messages: Any) -> Any:
        from openai import BadRequestError

        while True:
            options = self._options
            try:
                return self._server.client.chat.completions.create(model=self._model, messages=messages, **options)
            except BadRequestError as error:
                # OpenAI's reasoning models refuse these two, and name the one at fault.
                refused = next(
                    (name for name in ("max_tokens", "temperature") if name in options and name in str(error)), None
                )
                if refused is None:
                    raise
                self._options = {name: value for name, value in options.items() if name != refused}
                if refused == "max_tokens":
                    self._options["max_completion_tokens"] = self._max_tokens
