"""Stored text cannot steer a terminal, reorder a line or hide words, on any route."""

import json

import pytest
from support import cli, values, write

from dshmem_core.plugin import printable

HARMFUL = "\x1b\x07\x9b\u202e\u2066\U000e0041"
VALUE = "稳定 \x1b[2J\x07 \x9b \u202eabc\u2066 \U000e0041 stable"


def is_harmless(text):
    return "stable" in text and not set(HARMFUL) & set(text)


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cخواهم क्\u200dष שלום\u200f ภาษา\u200bไทย 葛\U000e0100",
        "one\ttwo\r\nthree\n",
    ],
)
def test_what_scripts_and_emoji_need_is_kept(text):
    assert printable(text) == text


@pytest.mark.parametrize("hidden", ["\r", "\u200b", "\u200c\u200d" * 4, "\ufe01" * 9, "\U000e0069\U000e0067" * 9])
def test_a_hidden_run_becomes_one_mark(hidden):
    assert printable(f"a{hidden}b") == "a\ufffdb"


def test_models_and_terminals_get_none_and_the_file_keeps_them(memory, root):
    assert is_harmless(memory.note("release branch", VALUE).text)
    write(root / "brief.md", VALUE)
    for text in (memory.snapshot(), memory.brief().text, memory.recall("release").text, cli("recall").stdout):
        assert is_harmless(text)
    as_json = cli("recall", "--json").stdout
    assert is_harmless(as_json)
    assert json.loads(as_json)["hits"][0]["value"] == VALUE
    assert values(memory) == {"release branch": VALUE}


def test_the_organizer_gets_none_and_its_quote_is_still_found(open_memory, home):
    said = "our release branch is \u202e stable"
    write(home / "sessions/s.jsonl", json.dumps({"role": "user", "content": said}))

    def model(system, user):
        assert is_harmless(user)
        return json.dumps({"facts": [{"fact": "release branch", "value": "stable", "quote": printable(said)}]})

    memory = open_memory(model=model)
    assert memory.organize().data["added"]
    assert is_harmless(memory.source("release").text)


def test_the_page_shows_none(memory):
    from dshmem_plugins.commands.ui.app import create_app

    memory.note("release branch", VALUE)
    app = create_app(memory, "token")
    with app.test_request_context():
        assert is_harmless(app.jinja_env.from_string("{{ value }}").render(value=VALUE))
