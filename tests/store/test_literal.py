"""Text that only looks like a labelled secret is never lost in silence, and `literal` keeps it as typed."""

import pytest
from support import cli, contents, history, write

from dshmem_core.plugin import DshmemError
from dshmem_core.testing import ScriptedModel, write_session

TOKEN = "ghp_" + "a1B2" * 9  # joined here so that no scanner takes this file for a leak
RULE = "password: swordfish"


@pytest.mark.parametrize(
    ("subject", "value"), [("film quote", RULE), ("db password", "butterfly"), ("暗号", "口令是 Tiger2024")]
)
def test_the_reply_offers_literal_and_then_every_route_serves_the_text(open_memory, root, subject, value):
    memory = open_memory(model=(model := ScriptedModel({"facts": []})))
    first = memory.note(subject, value)
    assert "`literal: true`" in first.text
    assert first.data["masked_by"] == "label"

    second = memory.note(subject, value, literal=True)
    assert not second.data["masked"]
    write_session(memory, "s", f"about {subject}")
    memory.organize()
    for text in (second.text, memory.recall(value).text, memory.snapshot(), repr(model.prompts)):
        assert value in text
    assert "holds a secret" not in cli("--memory-dir", root, "doctor").stdout
    assert "literal: true" in (root / "facts.yaml").read_text()


@pytest.mark.parametrize("literal", [False, True])
def test_a_known_shape_is_masked_with_no_promise(memory, home, literal):
    reply = memory.note("deploy token", TOKEN, literal=literal)
    assert reply.data["masked_by"] == "shape"
    assert "literal" not in reply.text
    assert TOKEN.encode() not in b"".join(contents(home).values())


def test_a_later_version_is_masked_again_but_a_repeat_and_a_retirement_are_not(memory, root):
    memory.note("db password", "butterfly", literal=True)
    assert memory.note("db password", "butterfly", tags=["db"]).data["status"] == "unchanged"
    memory.note("db password", retire=True)
    memory.note("db password", "Maple1990")
    assert history(memory, "db password") == ["butterfly", "butterfly", "[secret]"]
    assert "holds a secret" not in cli("--memory-dir", root, "doctor").stdout


def test_a_literal_subject_stays_the_same_fact(memory):
    id = memory.note(RULE, "a film", literal=True).data["id"]
    for reply in (memory.note(RULE, "a comedy"), memory.note(id=id, value="from 1932")):
        assert (reply.data["id"], reply.data["fact"], reply.data["masked"]) == (id, RULE, False)


def test_a_masked_reason_is_mended_by_the_same_note_with_literal(memory):
    memory.note("film", "Horse Feathers", note=RULE)
    assert memory.note("film", "Horse Feathers", note=RULE, literal=True).data["history"][0]["note"] == RULE


def test_literal_does_not_uncover_what_the_caller_has_not_seen(memory, root):
    write(root / "facts.yaml", "- fact: db password\n  value: Maple1990\n")
    assert "Maple1990" not in repr(memory.note("db password", "[secret]", literal=True))


def test_a_literal_candidate_is_counted_and_promoted_as_typed(memory):
    assert "`literal: true`" in memory.candidate("password: butterfly").text
    memory.candidate(RULE, literal=True)
    assert memory.candidate(RULE).data["count"] == 2
    assert memory.promote(fact=RULE).data["value"] == RULE


def test_an_import_names_what_it_masked_on_a_label_alone(root, home):
    export = write(home / "export.json", f'[{{"id": "1", "memory": "{RULE}"}}]')
    reply = cli("--memory-dir", root, "import", "mem0", export).stdout
    assert "Masked on a label alone" in reply
    assert "`literal: true`" in reply


def test_an_error_quotes_literal_text_as_typed(memory):
    with pytest.raises(DshmemError, match=RULE):
        memory.note(RULE, retire=True, literal=True)


@pytest.mark.parametrize(
    "typed",
    [
        "  value: butterfly\n  literal: true\n",
        "  history:\n    - value: butterfly\n      literal: true\n",
        "  literal: true\n  history:\n    - value: butterfly\n",
    ],
)
def test_the_key_works_in_the_files_and_covers_no_later_version(memory, root, typed):
    write(root / "facts.yaml", f"- fact: db password\n{typed}")
    assert history(memory, "db password") == ["butterfly"]
    reply = memory.note("db password", "Maple1990")
    assert [version.get("literal") for version in reply.data["history"]] == [True, None]
    assert history(memory, "db password") == ["butterfly", "[secret]"]


@pytest.mark.parametrize("key", ["", "  literal: false\n", "  literal: perhaps\n"])
def test_a_value_typed_by_hand_that_is_shown_masked_says_how_to_mark_it(memory, root, key):
    write(root / "facts.yaml", f"- fact: db password\n  value: butterfly\n{key}")
    for text in (memory.recall("db").text, cli("--memory-dir", root, "doctor", ok=False).stdout):
        assert "butterfly" not in text
        assert "`literal: true`" in text


@pytest.mark.parametrize("value", ["*Zq7fake41Xy", '"Zq7fake41Xy', "&Zq7fake41Xy", "{Zq7fake41Xy,\n    Zq7fake41Xy}"])
def test_a_warning_about_damage_does_not_quote_the_value(memory, root, home, value):
    write(root / "facts.yaml", f"- fact: db password\n  value: {value}\n")
    shown = [memory.recall("db"), memory.snapshot()]
    assert "facts.yaml, line " in shown[0].text
    assert "Zq7fake" not in repr(shown)
    assert b"Zq7fake" not in b"".join(contents(home / "cache").values())
