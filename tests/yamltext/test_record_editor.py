"""Seeded properties of the code that cuts a file into records and edits one, checked against ruamel.yaml's loader."""

from random import Random

import pytest
from ruamel.yaml import YAML
from support.layouts import TEXTS, Typist, a_fact, a_version
from support.scale import times

from dshmem_core.yamltext.list_file import YamlListFile

pytestmark = pytest.mark.slow


def loaded(data):
    """The records, as a parser that shares no code with ours reads them."""
    text = data.decode("utf-8-sig").removesuffix("\n") + "\n"
    return [record for document in YAML(typ="base", pure=True).load_all(text) for record in document or ()]


def changed(random, value):
    """`value` with parts added, replaced and taken out, at any depth."""
    if isinstance(value, str) or random.random() < 0.05:
        return random.choice([*TEXTS, [], ["a", "b"], [a_version(random, 1)], {"k": "v"}])
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if random.random() < 0.85}
        new = {key: changed(random, item) if random.random() < 0.4 else item for key, item in kept.items()}
        return new | ({random.choice(["new", "a key"]): changed(random, "")} if random.random() < 0.5 else {})
    new = [changed(random, item) if random.random() < 0.2 else item for item in value if random.random() < 0.85]
    for _ in range(random.randrange(3)):
        new.insert(random.randint(0, len(new)), random.choice([a_version(random, 2), "tag"]))
    return new


def typed_file(random, least):
    records = [a_fact(random, f"s{i}") for i in range(random.randint(least, 4))]
    typist = Typist(random)
    data = typist.file(records)
    assert loaded(data) == records, "the test's own file is wrong"
    return records, data, typist.comments


@pytest.mark.parametrize("batch", range(times(3, 200)))
def test_an_edit_gives_the_new_value_and_keeps_comments_and_all_other_bytes(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        records, data, comments = typed_file(random := Random(seed), 1)
        sheet, position = YamlListFile(data), random.randrange(len(records))
        pieces = list(sheet)
        assert [sheet.read(piece) for piece in pieces] == records, seed
        old, start = records[position], len(sheet.head) + sum(map(len, pieces[:position]))
        records[position] = new = changed(random, old)
        sheet.replace(position, sheet.edited(pieces[position], old, new))
        after = sheet.content()
        assert loaded(after) == records, seed
        assert after.startswith(data[:start]) and after.endswith(data[start + len(pieces[position]) :]), seed
        assert all(after.count(comment.encode()) == 1 for comment in comments), seed
        assert b"\r" not in after or b"\n" not in after.replace(b"\r\n", b""), seed


@pytest.mark.parametrize("batch", range(times(2, 100)))
def test_records_move_between_files_of_any_two_layouts_with_their_comments(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        random = Random(seed)
        (moving, source, _), (staying, target, comments) = typed_file(random, 1), typed_file(random, 0)
        origin, into = YamlListFile(source), YamlListFile(target)
        into.append(into.render(fresh := a_fact(random, "fresh")))
        for piece in origin:
            into.append(into.restyle(piece, origin))
        after = into.content()
        assert loaded(after) == [*staying, fresh, *moving], seed
        assert [*map((again := YamlListFile(after)).read, again)] == [*staying, fresh, *moving], seed
        assert after.count("# 注".encode()) == len(comments) + b"".join(origin).count("# 注".encode()), seed
