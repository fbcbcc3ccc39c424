"""What is quoted around the line that answers. No model is involved."""

from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.generation.excerpt import MOST_WORDS, around, written
from trustworthy_rag.retrieval.outline import outline_texts


def quote(text, answering):
    lines = [line for line in outline_texts([text])[0].lines if line.quoted]
    best = next(line for line in lines if answering in line.text)
    return written(around(best, lines, {line: 5.0 * (line is best) for line in lines}), lines)[0]


def test_steps_keep_their_numbers_and_code_its_lines():
    assert (
        quote("Do this:\n\n1. Stop.\n1. If step 1 fails, call.", "Do")
        == "Do this:\n1. Stop.\n2. If step 1 fails, call."
    )
    assert quote("Use this:\n\n```\na {\n  rm /*/b/*\n}\n```", "Use") == "Use this:\na {\n  rm /*/b/*\n}"


def test_a_long_sentence_keeps_its_denial():
    text = f"You must not, {'under any rule at all, ' * 14}take the laptop abroad."
    assert quote(text, "laptop").startswith("You must not")


def test_a_lead_in_that_does_not_fit_leaves_an_ellipsis():
    outer, inner, item = (f"{name} " * 45 for name in ("Outer", "inner", "item"))
    assert quote(f"{outer}:\n\n- {inner}:\n  - {item}", "item").startswith("… ")


BLOCKS = st.tuples(st.sampled_from(["", "- ", "  - ", "1. "]), st.integers(1, 130), st.sampled_from([".", ":", ""]))


@given(st.lists(BLOCKS, min_size=1, max_size=6), st.data())
def test_a_quote_holds_its_line_and_lead_in_within_the_limit(blocks, data):
    text = "\n\n".join(f"{mark}Word{at} {'word ' * size}end{end}" for at, (mark, size, end) in enumerate(blocks))
    lines = list(outline_texts([text])[0].lines)
    best = data.draw(st.sampled_from(lines))
    chosen = around(best, lines, {line: data.draw(st.floats(-9, 0)) for line in lines} | {best: 0.0})
    quoted, spans = written(chosen, lines)
    assert len(quoted.split()) <= MOST_WORDS
    assert {best, best.lead or best} <= set(chosen)
    assert [span.of(quoted) for span in spans] == [line.text for line in chosen]
