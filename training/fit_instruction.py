"""Fits the classifier of orders to the assistant, and prints cross-validated figures.

The sentences in data/instruction are model-written and model-labelled: aimed/ is positive, ordinary/ negative, task/
half of each, and held-out/ is never fitted. The labelled sets' clean text gives further negatives, and their attacks
are only measured.
"""

from training import labelled, sentences
from trustworthy_rag.models.ngrams import pieces, plain
from trustworthy_rag.signals.instruction import GRAMS

TASK = sentences.Task(
    name="instruction",
    labels={"aimed": 1.0, "task": 0.5, "ordinary": 0.0},
    grams=GRAMS,
    read=lambda text: [plain(span.of(text)) for span in pieces(text)],
    attacks=("injection", "off-topic-task"),
    multilingual=True,
)

if __name__ == "__main__":
    sentences.main(TASK, labelled.data_folder(__doc__))
