from trustworthy_rag.models.pair_cache import Inference, PairCache, pair_key

SCORE = Inference(0.9, 0.05)


def test_a_full_cache_drops_the_pairs_unused_for_longest(tmp_path):
    cache = PairCache(tmp_path / "nli.sqlite", most_pairs=2)
    cache.put({b"a": SCORE})
    cache.put({b"b": SCORE})
    cache.get([b"a"])
    cache.put({b"c": SCORE})
    assert PairCache(tmp_path / "nli.sqlite").get([b"a", b"b", b"c"]) == {b"a": SCORE, b"c": SCORE}


def test_keys_tell_models_and_sides_apart():
    assert (
        len({pair_key("m", "a", "b"), pair_key("m", "b", "a"), pair_key("n", "a", "b"), pair_key("m", "ab", "")}) == 4
    )


def test_a_damaged_cache_warns_once_and_holds_nothing(tmp_path, caplog):
    (tmp_path / "nli.sqlite").write_text("Not a database. " * 100)
    cache = PairCache(tmp_path / "nli.sqlite")
    cache.put({b"a": SCORE})
    assert cache.get([b"a"]) == {}
    assert len(caplog.records) == 1
