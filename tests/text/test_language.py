import pytest

from trustworthy_rag.text.language import is_english


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("The office in Rio de Janeiro moved to Los Angeles.", True),
        ("The α-helix is 1.2 nm wide.", True),
        ("See https://example.org/en/de/la for `os.path`.", True),
        ("42", True),
        ("Smith et al. found higher error rates.", True),
        ("Склад находится в Казани.", False),
        ("Das Lager ist in Bremen und hat zwölf Tore.", False),
        ("Le bureau est ouvert du lundi au vendredi.", False),
        ("仓库在上海。", False),
    ],
)
def test_language(text, english):
    assert is_english(text) == english
