"""Getting a model from its name onto a device."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, ModelError, TrustworthyRagError, first_line
from trustworthy_rag.models.download import model_folder

# transformers imports its parts lazily and patches torch while it builds a model: neither is safe on two threads.
_one_at_a_time = threading.RLock()

if sys.platform == "darwin":
    # faiss and torch each bundle OpenMP, and the second to load aborts the process (pytorch#149201).
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")


@contextmanager
def loading(name: str) -> Iterator[Path]:
    """Yields the model's folder, and turns whatever goes wrong inside into a ModelError."""
    folder = model_folder(name)
    progress.report(f"Loading {name}")
    with _one_at_a_time:
        try:
            yield folder
        except TrustworthyRagError:
            raise
        except Exception as error:
            raise ModelError(
                f"The model {name} could not be loaded ({first_line(error)}): "
                f"check that it suits this job, or delete {folder} to download it again."
            ) from error


def using(device: object) -> AbstractContextManager[object]:
    """Apple's GPU can kill the process when two threads use it (pytorch#197805). Loading uses it too."""
    return _one_at_a_time if str(device).startswith("mps") else nullcontext()


def quiet_transformers() -> None:
    """Call it inside `loading`, before transformers is used."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


@cache
def tokenizer_in(folder: Path) -> Any:
    """Call it inside `loading`. One takes up to 150 MB, so the models with the same base share it.

    Encode with its `backend_tokenizer`, which any thread may do. Calling the tokenizer itself alters its settings.
    """
    quiet_transformers()
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    # A document that spells out "[SEP]" or "</s>" must not be able to end the text.
    tokenizer.backend_tokenizer.encode_special_tokens = True
    return tokenizer


def choose_device(wanted: str) -> str:
    """`auto` is CUDA, else Apple's GPU, else the CPU. A named device must exist."""
    # torch takes seconds to import, and its version says when it was built for a CPU alone.
    if wanted == "cpu" or (wanted == "auto" and version("torch").endswith("+cpu")):
        return "cpu"
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    device = present[0] if wanted == "auto" else re.sub(r"^cuda$", "cuda:0", wanted)
    if device not in present:
        raise InputError(f"This computer has no device {wanted}: use auto or {' or '.join(present)}.")
    return device
