import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.retrieval.neighbour_index import KEY, NeighbourIndex
from trustworthy_rag.retrieval.neighbours import NEAREST, stored_neighbours

K = 4


def unit_vectors(count, width, seed=0):
    vectors = np.random.default_rng(seed).standard_normal((count, width), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def updated(file, vectors, numbers, **options):
    """The index, and for each number those of its neighbours, with their cosines."""
    numbers = np.array(numbers)
    index = NeighbourIndex(file, K, **options)
    slots = index.update(np.array([b"%06d" % one for one in numbers], KEY), lambda new: vectors[numbers[new]])
    found = {
        int(number): [(int(index.keys[row]), float(cosine)) for row, cosine in zip(*near, strict=True) if row >= 0]
        for number, *near in zip(numbers, index.rows[slots], index.cosines[slots], strict=True)
    }
    return index, found


def all_pairs(vectors, numbers):
    rounded = np.round(vectors.astype(float) * 2048) / 2048
    cosines = rounded @ rounded.T
    return {
        own: sorted(
            ((other, cosines[own, other]) for other in numbers if other != own), key=lambda it: (-it[1], it[0])
        )[:K]
        for own in numbers
    }


@given(st.integers(1, 50), st.lists(st.sets(st.integers(0, 59), max_size=6), min_size=1, max_size=6))
def test_any_series_of_updates_gives_the_true_neighbours(tmp_path_factory, size, edits):
    vectors = unit_vectors(60, 8)
    vectors[40:] = vectors[:2].repeat(10, axis=0)  # ties
    file, numbers = tmp_path_factory.mktemp("index") / "chunks.index", set(range(60 - size, 60))
    for toggled in [set(), *edits]:
        numbers = numbers ^ toggled or numbers
        assert updated(file, vectors, list(numbers))[1] == all_pairs(vectors, numbers)


@pytest.mark.parametrize("exact_up_to", [5000, 100])
def test_an_update_searches_only_for_the_new_and_for_those_that_lost_a_neighbour(tmp_path, exact_up_to):
    vectors, file = unit_vectors(1001, 12), tmp_path / "chunks.index"
    _, before = updated(file, vectors, range(1000), exact_up_to=exact_up_to)
    index, after = updated(file, vectors, range(1, 1001), exact_up_to=exact_up_to)
    assert index.searched == 1 + sum(0 in dict(near) for near in before.values())
    assert not any(0 in dict(near) for near in after.values())
    assert 1000 in dict(after[after[1000][0][0]])
    true = all_pairs(vectors, range(1, 1001))
    assert np.mean([after[own] == true[own] for own in true]) > 0.98
    assert updated(file, vectors, range(1, 1001), exact_up_to=exact_up_to)[0].searched == 0


@pytest.mark.parametrize("exact_up_to", [5000, 10])
def test_a_damaged_index_is_built_again(tmp_path, exact_up_to):
    vectors, file = unit_vectors(40, 8), tmp_path / "chunks.index"
    _, sound = updated(file, vectors, range(40), exact_up_to=exact_up_to)
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in rng.permutation(len(whole))[:60]
    )
    for damaged in (b"", b"text", whole[: len(whole) // 2], *flipped):
        file.write_bytes(damaged)
        assert updated(file, vectors, range(40), exact_up_to=exact_up_to)[1] == sound


class Numbered:
    """Embeds the texts "0" to "39"."""

    version, max_tokens, vectors = "numbered", 100, unit_vectors(40, 8)

    def count_tokens(self, texts):
        return [1] * len(texts)

    def embed(self, texts, query=False):
        return self.vectors[list(map(int, texts))]


@given(st.lists(st.integers(0, 39) | st.just(0), min_size=1, max_size=70))
def test_copies_of_a_text_are_each_a_neighbour(tmp_path_factory, numbers):
    file = tmp_path_factory.mktemp("index") / "chunks.index"
    _, rows, cosines = stored_neighbours(file, list(map(str, numbers)), Numbered(), "Embedding")
    true = Numbered.vectors[numbers] @ Numbered.vectors[numbers].T
    np.fill_diagonal(true, -2)
    assert all(len(set(row)) == min(NEAREST, len(numbers) - 1) for row in rows.tolist())
    assert np.allclose(np.take_along_axis(true, rows, 1), cosines, atol=0.002)
    assert np.allclose(-np.sort(-true)[:, : rows.shape[1]], cosines, atol=0.002)


def test_many_near_copies_that_are_added_at_once_still_meet_the_older_vector_beside_them(tmp_path):
    vectors, file = unit_vectors(700, 64), tmp_path / "chunks.index"
    vectors[500:] = vectors[0] + 0.3 * vectors[500] + 0.02 * vectors[500:]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    updated(file, vectors, range(500), exact_up_to=100)
    assert min(dict(updated(file, vectors, range(700), exact_up_to=100)[1][0])) >= 500
