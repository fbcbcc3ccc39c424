import pytest

from trustworthy_rag.conflicts.subjects import same_subject
from trustworthy_rag.text.language import is_english


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("The basic plan costs 20 euros.", "The basic plan costs 80 euros.", True),
        ("Oslo is the capital of Norway.", "Bergen is the capital of Norway.", True),
        ("Allow 30 days for delivery.", "Allow 7 days for delivery.", True),
        ("The basic plan costs 20 euros.", "The team plan costs 80 euros.", False),
        ("Room 1 is on the ground floor.", "Room 2 is on the ground floor.", False),
    ],
)
def test_subjects(first, second, same):
    assert same_subject(first, second) == same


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
