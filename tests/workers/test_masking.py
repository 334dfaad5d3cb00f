import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from kern.testing.excerpts import excerpt, headline
from kern.workers.masking import Masker, mask_parameters

TOKEN = "mk_9fQ2xLw7Zr41TbV8nHs63KdP0aYe5uGc"


def masked(text, **variables):
    return Masker(tuple(variables.items())).mask(text)


@pytest.mark.parametrize(
    "name",
    [
        "API_TOKEN",
        "npm_token",
        "PGPASSWORD",
        "MYSQL_PWD",
        "DB_PASS",
        "STRIPE_KEY",
        "APIKEY",
        "SLACK_WEBHOOK_URL",
    ],
)
def test_a_secret_is_known_by_its_name(name):
    assert masked(f"sent {TOKEN}.", **{name: TOKEN}) == f"sent <masked {name}>."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PWD", "/home/shop"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("KEYBOARD", "dvorak-uk"),
        ("TOKENIZERS_PARALLELISM", "whenever"),
        ("TOKEN_FILE", "/run/secrets/token"),
        ("AUTH_URL", "https://login.example.org/oauth"),
        ("SSH_KEY", __file__),
        ("API_TOKEN", ""),
        ("API_TOKEN", "1"),
        ("API_TOKEN", "test"),
        ("USE_AUTH", "false"),
        ("DB_PASSWORD", "postgres"),
    ],
)
def test_settings_and_common_values_are_left(name, value):
    assert masked(f"assert {value} == 1", **{name: value}) == f"assert {value} == 1"


def test_a_word_within_a_secret_or_a_name_is_left():
    text = "test_withdraw failed in development..."
    assert masked(text, SECRET_KEY="key-for-development-4711", DB_PASS="withdraw") == text


def test_a_password_in_a_url_of_any_variable():
    url = "postgres://shop:pw@db/shop"
    assert masked(f"pw {url}", DB=url) == "pw postgres://shop:<masked DB>@db/shop"
    assert masked("p@ss-4711 refused", DB="postgres://shop:p%40ss-4711@db/shop") == "<masked DB> refused"
    assert masked(TOKEN, REMOTE=f"https://{TOKEN}@host/x") == "<masked REMOTE>"


@pytest.mark.parametrize(
    "spell",
    [repr, ascii, json.dumps, quote, lambda s: repr(s.encode()), lambda s: repr(repr(s))],
)
def test_escaped_forms(spell):
    secret = "Zq'7\"Xé\\Jw\nK9"
    assert not set("ZqXJwK79") & set(masked(spell(secret), A_PASS=secret))


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_basic_authentication(user):
    header = b64encode(f"{user}:{TOKEN}".encode()).decode()
    assert header[10:20] not in masked(header, API_TOKEN=TOKEN)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"'{TOKEN[:12]}...{TOKEN[-13:]}'", "'#...#'"),
        (f"'Bearer {TOKEN[:5]}...{TOKEN[-4:]} sent'", "'Bearer #...# sent'"),
        (f"- {TOKEN[15:]}", "- #"),
    ],
)
def test_what_pytest_leaves_of_a_long_value(text, shown):
    assert masked(text, API_TOKEN=TOKEN) == shown.replace("#", "<masked API_TOKEN>")


def test_kerns_own_cuts_leave_no_piece(monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    assert TOKEN[:3] not in headline("x" * 296 + TOKEN)
    cut = excerpt("x" * 9_996 + TOKEN + "x" * 50_000 + TOKEN + "x" * 9_996)
    assert TOKEN[:3] not in cut
    assert TOKEN[-3:] not in cut


def test_only_the_parameters_of_a_name_are_masked(monkeypatch):
    monkeypatch.setenv("DB_PASS", "inventory")
    assert (
        mask_parameters("inventory/test_a.py::test[inventory]")
        == "inventory/test_a.py::test[<masked DB_PASS>]"
    )


def test_a_token_in_the_name_of_a_generated_test_is_masked_but_words_are_not(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "Zq8xT41mWv93KdLp27Rs")
    monkeypatch.setenv("DB_PASSWORD", "withdraws_everything")
    assert mask_parameters("a.py::test_Zq8xT41mWv93KdLp27Rs") == "a.py::test_<masked API_TOKEN>"
    assert mask_parameters("a.py::test_withdraws_everything") == "a.py::test_withdraws_everything"
