"""The decisions file, with what `screen` and `check` need of the audit. A file that lacks that part still applies."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError

from trustworthy_rag.audit.decisions.log import Decision, Decisions, decisions_file, read_decisions
from trustworthy_rag.audit.policy.audited import Indexed
from trustworthy_rag.audit.policy.policy import Excerpts, Policy, excerpts_of, of_log
from trustworthy_rag.errors import InputError
from trustworthy_rag.text.decoding import decode

_KEY = "excerpts"


def exported(log: Sequence[Decision], indexed: Indexed, approved: Collection[str]) -> str:
    return decisions_file(log, {_KEY: asdict(excerpts_of(indexed, Decisions(log), approved))})


def read_policy(name: str, data: bytes) -> Policy:
    decisions = Decisions(read_decisions(name, data))
    try:
        excerpts: Excerpts | None = TypeAdapter(Excerpts | None).validate_python(
            json.loads(decode(data).text).get(_KEY)
        )
    except ValidationError as error:
        raise InputError(f"In {name}, the {_KEY} are damaged ({error.errors()[0]['msg']}): export it again.") from error
    return of_log(decisions, excerpts)
