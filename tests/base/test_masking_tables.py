"""Every row of the masking tables does what its example says, and masking as a whole settles."""

import json
import string
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from dshmem_core.base.masking import MASK, Secret, find_secrets, mask, mask_value, may_hold_secret
from dshmem_core.base.masking.columns import LAYOUTS
from dshmem_core.base.masking.commands import COMMANDS
from dshmem_core.base.masking.harmless import HARMLESS
from dshmem_core.base.masking.hints import hints_in
from dshmem_core.base.masking.labels import LABELS, find_labels
from dshmem_core.base.masking.leading import LEADS
from dshmem_core.base.masking.links import LINKS
from dshmem_core.base.masking.nearby import LOOKS
from dshmem_core.base.masking.records import compiled
from dshmem_core.base.masking.shapes import SHAPES

DATA = Path(__file__).parent.parent / "data" / "masking"
TOKEN = "ghp_" + "a1B2" * 9  # joined here so that no scanner takes this file for a leak
SYMBOLS = string.ascii_letters + string.digits + string.punctuation


def read_cases(name):
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


def name_of(row):
    return row.name


def typed(example):
    return example.replace("«", "").replace("»", "")


def masked(example):
    return example.partition("«")[0] + MASK + example.partition("»")[2]


def value_start(example):
    """Where an example's value starts, with its quote if it has one."""
    return len(example.partition("«")[0].rstrip("'\"（"))


def leaks(secret, stored, around):
    parts = [secret[start : start + 4] for start in range(len(secret) - 3)]
    return any(part in stored and part not in around + MASK for part in parts)


@pytest.mark.parametrize("row", SHAPES, ids=name_of)
def test_a_known_shape_is_masked_even_in_literal_text(row):
    assert compiled(row.pattern).search(typed(row.example))
    assert mask(typed(row.example)) == masked(row.example)
    assert mask(typed(row.example), literal=True) == masked(row.example)


@pytest.mark.parametrize("row", COMMANDS + LINKS + LAYOUTS + LOOKS + LEADS, ids=name_of)
def test_a_labelled_secret_is_masked_unless_the_text_is_literal(row):
    text = typed(row.example)
    assert mask(text) == masked(row.example)
    assert mask(text, literal=True) == text


@pytest.mark.parametrize("row", COMMANDS, ids=name_of)
def test_a_command_leads_to_the_secret_of_its_example(row):
    assert compiled(row.pattern).search(typed(row.example)).end() == value_start(row.example)


@pytest.mark.parametrize("row", LINKS, ids=name_of)
def test_a_link_leads_to_the_secret_of_its_example(row):
    text = typed(row.example)
    links = [compiled(row.pattern).match(text, label.end) for label in find_labels(text, text.lower())]
    assert any(link and link.end() == value_start(row.example) for link in links)


@pytest.mark.parametrize("row", HARMLESS, ids=name_of)
def test_a_reference_or_a_place_is_left_after_a_label(row):
    assert compiled(row.pattern).match(row.example)
    assert mask(f"password: {row.example}") == f"password: {row.example}"
    assert mask_value("db password", row.example) == row.example


@pytest.mark.parametrize("case", read_cases("secrets.jsonl"), ids=lambda case: f"{case['fact']} {case['value']}")
def test_no_part_of_a_labelled_secret_is_left(case):
    secrets = ["x7Kq92LmPzR4tYb8Wn3Vc6Hd"]
    if case["sort"] == "password":
        secrets += ["Maple1990", "tiger-walnut-orbit", "k#9Lq!v@2x"]
    if "example" in case:
        secrets.append(case["example"])
    for secret in secrets:
        stored = mask_value(case["fact"], case["value"].replace("{S}", secret))
        assert not leaks(secret, stored, case["value"]), stored


@pytest.mark.parametrize("case", read_cases("harmless.jsonl"), ids=lambda case: f"{case['fact']} {case['value']}")
def test_a_near_miss_is_left_as_typed(case):
    assert mask_value(case["fact"], case["value"]) == case["value"]
    assert mask(case["fact"]) == case["fact"]


@pytest.mark.parametrize(
    "around", ["password={}", "password: {}", '{{"password": "{}"}}', "密码是{}，别外传", "pwd is {} now"]
)
def test_a_password_may_hold_any_symbols(around):
    random = Random(around)
    secrets = ["".join(random.choices(SYMBOLS, k=16)) for _ in range(500)]
    leaked = [secret for secret in secrets if leaks(secret, mask(around.format(secret)), around)]
    assert len(leaked) <= 2, leaked  # now and then the symbols spell a variable or a template


def test_a_very_long_secret_is_masked_to_its_end():
    assert mask("password=" + "a1-" * 1000 + " next") == f"password={MASK} next"
    assert "a1-" not in mask('password: "' + "a1-" * 1000 + '"')


def test_a_literal_value_keeps_what_only_its_subject_gives_away():
    assert mask_value("db password", "butterfly", literal=True) == "butterfly"
    assert mask_value("db password", f"use {TOKEN}", literal=True) == f"use {MASK}"


def test_secrets_are_found_with_their_places_and_how_they_were_known():
    text = f"İİ\n# password: butterfly\ntoken={TOKEN}\n"
    word = text.index("butterfly")
    token = text.index(TOKEN)
    assert find_secrets(text) == [Secret(word, word + 9, True), Secret(token, token + len(TOKEN), False)]


def test_the_quick_test_knows_every_label_and_every_hint():
    assert all(hint in hints_in(hint) for row in SHAPES for hint in row.hints)
    assert all(hints_in(hint) for row in COMMANDS for hint in row.hints)
    assert all(map(hints_in, LABELS))


@pytest.mark.slow
def test_masking_settles_and_the_quick_test_misses_nothing():
    examples = [typed(row.example) for row in SHAPES + COMMANDS + LINKS + LAYOUTS + LOOKS + HARMLESS]
    pieces = [*LABELS, *examples, *" ".join(examples).split(), *" \n\"'=:,;()|是", " is ", MASK, "İ"]
    random = Random(0)
    for _ in range(3000):
        subject = random.choice(["", "db password", "密码", "API key"])
        text = random.choice(["", " "]).join(random.choices(pieces, k=random.randint(1, 8)))
        once = mask_value(subject, text)
        assert mask_value(subject, once) == once
        assert find_secrets(once) == []
        if once != text:
            assert may_hold_secret(f"{subject} {text}")


def test_text_without_a_hint_compiles_no_pattern():
    program = (
        "from dshmem_core.base.masking import mask, records;"
        "mask('Deploys go out on Tuesdays. 周二上线。');"
        "print(records.compiled.cache_info().currsize)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "0\n"
