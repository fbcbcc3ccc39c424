import pytest

from trustworthy_rag import TrustworthyRagError
from trustworthy_rag.services import sharing

OIDC = {
    "TRUSTWORTHY_RAG_OIDC_ISSUER": "https://id.example.org/",
    "TRUSTWORTHY_RAG_OIDC_CLIENT_ID": "dashboard",
    "TRUSTWORTHY_RAG_OIDC_CLIENT_SECRET": "not-to-be-shown",
    "TRUSTWORTHY_RAG_OIDC_REDIRECT_URI": "https://rag.example.org/oauth2callback",
    "TRUSTWORTHY_RAG_OIDC_USERS": "Guest@example.net, @example.org",
}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "rag.example.org", "127.0.0.1.example.org"])
def test_a_host_beyond_loopback_needs_a_sign_in(cli, host):
    ran = cli("--host", host)
    assert (ran.status, "TRUSTWORTHY_RAG_PASSWORD" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({sharing.PASSWORD: "short"}, "at least 12"),
        (OIDC | {sharing.PASSWORD: "long enough, this one"}, "keep one"),
        ({name: value for name, value in OIDC.items() if "USERS" not in name}, "set TRUSTWORTHY_RAG_OIDC_USERS"),
        (OIDC | {"TRUSTWORTHY_RAG_OIDC_USERS": "example.org"}, "domains as @example.org"),
        (OIDC | {"TRUSTWORTHY_RAG_OIDC_ISSUER": "id.example.org"}, "not a URL"),
        (OIDC | {"TRUSTWORTHY_RAG_OIDC_REDIRECT_URI": "https://rag.example.org"}, "/oauth2callback"),
    ],
)
def test_a_sign_in_set_up_wrongly_is_refused(given, cause):
    with pytest.raises(TrustworthyRagError, match=cause):
        sharing.sign_in_from(given)


@pytest.mark.parametrize(
    ("claims", "admitted"),
    [
        ({"email": "anyone@Example.org", "email_verified": True}, True),
        ({"email": "guest@example.net", "email_verified": "true"}, True),
        ({"email": "anyone@example.org"}, True),
        ({"email": "anyone@example.org", "email_verified": False}, False),
        ({"email": "anyone@example.org", "email_verified": "false"}, False),
        ({"email": "other@example.net"}, False),
        ({"email": "anyone@badexample.org"}, False),
        ({"email": "anyone@example.org.example.com"}, False),
        ({"email": "anyone@example.com@example.org"}, False),
        ({"email": "@example.org"}, False),
        ({}, False),
    ],
)
def test_only_listed_accounts_are_admitted(claims, admitted):
    assert sharing.sign_in_from(OIDC).admits(claims) is admitted


def test_no_secret_is_shown():
    password = sharing.sign_in_from({sharing.PASSWORD: "not-to-be-shown-ä"})
    assert "not-to-be-shown" not in repr((password, sharing.sign_in_from(OIDC)))
    assert [password.admits(typed) for typed in ("not-to-be-shown-ä", "not-to-be-shown", "")] == [True, False, False]
