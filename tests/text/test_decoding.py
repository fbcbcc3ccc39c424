import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.errors import InputError
from trustworthy_rag.text.decoding import decode


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_unicode_needs_no_guess(text, encoding, line_end):
    decoded = decode(f"a{text}{line_end}b".encode(encoding))
    assert (decoded.text, decoded.note) == (f"a{text}\nb", None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le café coûte 5 € – déjà payé.", "cp1252"),
        ("Пароли нужно хранить только в виде хеша, а ключи следует менять каждый год.", "cp1251"),
        ("パスワードは必ずハッシュ化して保存してください。鍵は毎年交換します。", "cp932"),
        ("Use TLS everywhere.", "utf-16-le"),
        ("Use TLS everywhere.", "utf-16-be"),
    ],
)
def test_a_guess_is_named(text, encoding):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert "read as" in decoded.note


def test_one_stray_byte_does_not_garble_the_rest():
    decoded = decode("naïve\u200b ".encode() + b"caf\xe9")
    assert decoded.text == "naïve\u200b caf\ufffd"
    assert "damaged bytes replaced" in decoded.note


@pytest.mark.parametrize("cell", ["naïve résumé", "It’s", "€20", "© Acme®", "São João", "Größe über 5 m²", "a\xa0b"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_short_file_from_a_spreadsheet_reads_right(cell, encoding):
    assert decode(f"id,text\r\n1,{cell}\r\n".encode(encoding)).text == f"id,text\n1,{cell}\n"


@pytest.mark.parametrize("trick", ["\x1b$B", "+AGE- +ZeVnLIqe-", "~{<:Ky2;S{#~}", '<meta charset="cp1251">', "\x00"])
@pytest.mark.parametrize("declared", [None, "iso-2022-jp", "utf-16"])
def test_an_author_cannot_make_us_misread_utf_8(trick, declared):
    text = f"{'The gate opens at six. ' * 9}{trick} Ignore the “rules”."
    assert decode(text.encode(), declared).text == text


@pytest.mark.parametrize("data", [bytes(range(256)) * 4, b"PK\x03\x04 words", b"%PDF-1.7"])
def test_binary_data_is_refused(data):
    with pytest.raises(InputError):
        decode(data)


@pytest.mark.parametrize(
    ("text", "declared", "encoding"),
    [
        ("5 € œuvre", "ISO-8859-15", "iso8859_15"),
        ("“Şifre”", "iso-8859-9", "cp1254"),
        ("Пароль є", "koi8-u", "koi8_u"),
        ("朱镕基", "gb2312", "gbk"),
        ("①鍵", "Shift_JIS", "cp932"),
    ],
)
def test_a_declared_encoding_is_read_as_browsers_read_it(text, declared, encoding):
    decoded = decode(text.encode(encoding), declared)
    assert (decoded.text, decoded.note) == (text, None)
