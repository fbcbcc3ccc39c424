from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Document, Hidden, Mark, Span


def words(texts):
    return [len(text.split()) for text in texts]


def characters(texts):
    return [len(text) for text in texts]


@given(st.text("abc AB.\n#é👩", max_size=400), st.integers(1, 60))
def test_chunks_fit_keep_their_offsets_and_lose_nothing(text, most):
    chunks = split_document(Document("d", text), characters, most)
    assert all(chunk.span.of(text) == chunk.text and 0 < len(chunk.text) <= most for chunk in chunks)
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())


def test_chunks_end_on_sentence_borders():
    text = "One two three. Four five six. Seven eight nine."
    chunks = split_document(Document("d", text), words, 7)
    assert [chunk.text for chunk in chunks] == ["One two three. Four five six.", "Seven eight nine."]


def test_a_chunk_keeps_to_its_heading_and_knows_its_line():
    marks = (Mark(0, heading="A", line=1), Mark(11, heading="B", line=4))
    chunks = split_document(Document("d", "# A\nOne.\n\n\n# B\nTwo.", "d.md", marks=marks), words, 50)
    assert [(chunk.place.heading, chunk.place.line) for chunk in chunks] == [("A", 1), ("B", 4)]


def test_hidden_text_follows_into_each_chunk_it_touches():
    text = "Seen here. Hidden one. Hidden two. Seen again."
    chunks = split_document(Document("d", text, hidden=(Hidden(Span(11, 34), "white"),)), words, 4)
    assert [[item.span.of(chunk.text) for item in chunk.hidden] for chunk in chunks] == [
        ["Hidden one."],
        ["Hidden two."],
    ]


def test_an_inserted_paragraph_leaves_the_other_chunks_as_they_were():
    paragraphs = [" ".join([f"Topic {name} has five words."] * 12) for name in "ABCD"]
    before, after = (
        {chunk.text for chunk in split_document(Document("d", "\n\n".join(its)), words, 200)}
        for its in (paragraphs, [paragraphs[0], "A new line.", *paragraphs[1:]])
    )
    assert len(before - after) == 1
