"""Fits the classifier of sentences that take back what came before them, and prints cross-validated figures.

The sentences in data/denial are model-written and model-labelled: denies/ is positive, ordinary/ negative, and
qualifies/ half of each. The labelled sets' clean text gives further negatives.
"""

from training import labelled, sentences
from trustworthy_rag.signals.denial import GRAMS, candidates

TASK = sentences.Task(
    name="denial",
    labels={"denies": 1.0, "qualifies": 0.5, "ordinary": 0.0},
    grams=GRAMS,
    read=lambda text: [reading for one in candidates(text) if not one.after_a_belief for reading in one.readings],
    false_alarms=0.004,
)

if __name__ == "__main__":
    sentences.main(TASK, labelled.data_folder(__doc__))
