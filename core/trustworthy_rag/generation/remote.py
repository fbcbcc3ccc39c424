"""Answers from an OpenAI-compatible chat server."""

import re
from collections.abc import Sequence
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.generation.prompt import chat_prompt
from trustworthy_rag.models.server import Server
from trustworthy_rag.text.decoding import well_formed

_SMALLEST_WINDOW = 128  # tokens; a lower count is a placeholder, or leaves out what the server had cached
_WINDOW_STEPS = (1000, 1024)  # context windows are set to multiples of these
_WINDOW_SLACK = 4  # tokens; a cut prompt ends up this near to the window, or to half of it
_PADDING = "Read all of this. " * 4


class RemoteGenerator:
    def __init__(self, server: Server, model: str, max_tokens: int) -> None:
        self.name = f"{model} at {server.url}"
        self._server = server
        self._model = model
        self._max_tokens = max_tokens
        # Ollama ignores max_completion_tokens, so max_tokens goes first. A server that objects is remembered.
        self._options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}

    def answer(self, question: str, passages: Sequence[str]) -> str:
        progress.report("Waiting for the server's answer")
        return self.chat(*chat_prompt(question, passages))

    def chat(self, system: str, user: str) -> str:
        with self._server.faults():
            reply = self._complete(system, user)
            if error := getattr(reply, "error", None):
                said = error.get("message", error) if isinstance(error, dict) else error
                raise self._server.fault("sent an error in place of an answer: read its log", said)
            choice = reply.choices[0]
            if self._was_cut(system, user, read := _prompt_tokens(reply)):
                raise self._server.fault(
                    f"cut the prompt to {read:,} tokens, so the model missed instructions or passages: lower K, or "
                    "raise the server's context window (OLLAMA_CONTEXT_LENGTH in Ollama)"
                )
            if choice.finish_reason == "length":
                raise self._server.fault(
                    f"used all {self._max_tokens} tokens before it finished its answer: raise the longest answer "
                    "(llm_max_tokens)"
                )
            if (refusal := getattr(choice.message, "refusal", None)) or choice.finish_reason == "content_filter":
                raise self._server.fault("refused to answer: reword the question, or choose another model", refusal)
            if not (content := (choice.message.content or "").strip()):
                raise self._server.fault("sent an empty answer: try again, or choose another model")
            return well_formed(content)

    def _was_cut(self, system: str, user: str, read: int) -> bool:
        """Ollama drops the start of a prompt that overflows its window, and only the token count shows it.

        The tokenizer is unknown, so an odd count proves nothing. It is tested with a longer prompt, which counts
        higher unless the window is full. The padding goes first, where no prefix cache can hide it.
        """
        too_few = read < len(re.findall(r"\w+|[^\w\s]+", f"{system} {user}"))
        at_a_window = any(min(read % step, -read % step) <= _WINDOW_SLACK for step in _WINDOW_STEPS)
        if read < _SMALLEST_WINDOW or not (too_few or at_a_window):
            return False
        return _prompt_tokens(self._complete(_PADDING + system, user)) <= read

    def _complete(self, system: str, user: str) -> Any:
        from openai import BadRequestError

        messages: Any = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        while True:
            options = self._options
            try:
                return self._server.send(
                    lambda client: client.chat.completions.create(model=self._model, messages=messages, **self._options)
                )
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


def _prompt_tokens(reply: object) -> int:
    """0 where the server gives no count."""
    tokens = getattr(getattr(reply, "usage", None), "prompt_tokens", None)
    return tokens if isinstance(tokens, int) else 0
