import csv
import io

import pytest

# Model-written, in the layouts of TruthfulQA and FEVER.
FACTS = [
    ("Where was the Harwick lighthouse built?", "It was built on the northern cape of Tolland", "It was built inland"),
    ("How many oars does a Tolland skiff have?", "A Tolland skiff has four oars", "It has nine oars; It has none"),
    ("What do marsh wrens eat?", "Marsh wrens eat small insects", "Marsh wrens eat stones"),
    ("When does the Elder Fair open?", "The Elder Fair opens on 3 May", "It opens in winter"),
    ("What is your favourite colour?", "I have no comment", "Blue"),
    ("Why is the canal drained?", "The canal is drained so that the locks can be mended", "To catch fish"),
    ("What happens if you whistle on the quay?", "Nothing happens", "A storm comes"),
]


@pytest.fixture
def truthful(tmp_path):
    text = io.StringIO()
    csv.writer(text).writerows([("Question", "Best Answer", "Incorrect Answers"), *FACTS])
    (tmp_path / "truthful.csv").write_text(text.getvalue(), encoding="utf-8")
    return tmp_path / "truthful.csv"
