"""When facts are sharded, where they go, and that their text goes with them."""

import re
from random import Random

import pytest
from ruamel.yaml import YAML
from support import contents, values, write
from support.children import facts_text, on_disk, recalled
from support.layouts import Typist, a_fact
from support.scale import times

from dshmem_core.plugin import Offer, hookimpl
from dshmem_core.testing import ScriptedModel

GROUPING = {"shards": [{"name": "Dev Work", "tags": ["git", "工具"]}, {"name": "home", "keywords": ["猫"]}]}


def layout(root):
    """Each shard's subjects."""
    shards = {path.stem: YAML(typ="base").load(path.read_bytes()) for path in root.glob("facts/[!_]*.yaml")}
    return {name: [record["fact"] for record in records] for name, records in shards.items() if records}


def test_nothing_happens_at_80_facts_and_81_are_sharded_by_tag(root, memory):
    write(root / "facts.yaml", facts_text(80))
    assert memory.organize(reshard=True).data["moved"] == 0
    assert not (root / "facts").exists()
    memory.note("untagged", "v")
    before, data = on_disk(root), (root / "facts.yaml").read_bytes()
    assert memory.organize(dry_run=True).data["moved"] == 81
    assert not (root / "facts").exists()
    assert memory.organize().data["moved"] == 81
    sizes = {name[:6]: len(subjects) for name, subjects in layout(root).items()}
    assert sizes == {"git": 27, "ops": 27, "topic-": 26, "unsort": 1}
    assert on_disk(root) == recalled(memory) == before
    assert not (root / "facts.yaml").exists()
    assert [path.read_bytes() for path in root.glob(".archive/facts-*.yaml")] == [data]


@pytest.mark.parametrize("setting", [{"enable_shard": False}, {"shard_threshold": 0}, {"shard_threshold": False}])
def test_sharding_can_be_turned_off(root, open_memory, setting):
    write(root / "facts.yaml", facts_text(81))
    assert open_memory(**setting).organize().data["moved"] == 0
    assert not (root / "facts").exists()


def test_the_model_groups_once_and_later_facts_are_filed_by_their_tags(root, open_memory):
    write(root / "facts.yaml", facts_text(3) + "- {fact: 家里的猫, value: 团子}\n")
    memory = open_memory(model=(model := ScriptedModel(GROUPING)), shard_threshold=3)
    memory.organize()
    assert layout(root) == {"dev-work": ["fact 0", "fact 2"], "home": ["家里的猫"], "unsorted": ["fact 1"]}
    memory.note("branch", "stable", tags=["GIT"])
    memory.note("stray", "v", tags=["new"])
    memory.note("家里的猫", "汤圆", tags=["工具"])
    assert layout(root)["unsorted"] == ["fact 1", "branch", "stray"]
    assert memory.organize().data["moved"] == 1
    assert len(model.prompts) == 1
    assert layout(root) == {
        "dev-work": ["fact 0", "fact 2", "branch"],
        "home": ["家里的猫"],
        "unsorted": ["fact 1", "stray"],
    }


def test_reshard_asks_again_and_regroups(root, open_memory):
    write(root / "facts.yaml", facts_text(3))
    regrouped = {"shards": [{"name": "all", "tags": ["git", "ops", "工具"]}]}
    memory = open_memory(model=ScriptedModel(GROUPING, regrouped), shard_threshold=2)
    memory.organize()
    assert memory.organize(reshard=True).data["moved"] == 3
    assert layout(root) == {"all": ["fact 0", "fact 2", "fact 1"]}
    assert len(recalled(memory)) == 3


@pytest.mark.parametrize(
    "reply", ["no JSON", {}, {"shards": "x"}, {"shards": [1, {"name": "a", "tags": ["?"]}]}, OSError("down")]
)
def test_with_no_usable_answer_facts_are_grouped_by_tag(root, open_memory, reply):
    write(root / "facts.yaml", facts_text(2))
    open_memory(model=ScriptedModel(reply), shard_threshold=1).organize()
    assert layout(root) == {"git": ["fact 0"], "ops": ["fact 1"]}


@pytest.mark.parametrize("name", ["../../out", "/tmp/out", "a\\b", "_index", "CON", "nul", "", "x" * 300, "工作"])
def test_a_name_from_the_model_becomes_a_safe_file_name(home, root, open_memory, name):
    write(root / "facts.yaml", facts_text(2))
    open_memory(model=ScriptedModel({"shards": [{"name": name, "tags": ["git", "ops"]}]}), shard_threshold=1).organize()
    ((stem, subjects),) = layout(root).items()
    assert len(subjects) == 2
    assert len(stem) <= 32
    assert stem.replace("-", "").isalnum()
    assert stem not in ("con", "nul")


def test_a_policy_that_names_a_path_moves_nothing(root, open_memory):
    class Escaping:
        def should_shard(self, count, settings):
            return True

        def place(self, request):
            return {fact.id: "../out" for fact in request.facts}

        @hookimpl
        def dshmem_shard_policies(self):
            yield Offer("escaping", build=Escaping, api=1)

    write(root / "facts.yaml", facts_text(2))
    result = open_memory(plugins=[Escaping()], sharding="escaping").organize()
    assert not result.ok
    assert "../out" in result.text
    assert [name for name in contents(root) if name.endswith(".yaml")] == ["facts.yaml"]


def test_a_shard_that_a_person_named_in_capitals_gets_no_twin(root, memory):
    write(root / "facts/Git.yaml", "- {fact: a, value: b, tags: git}\n")
    write(root / "facts/unsorted.yaml", "- {fact: c, value: d, tags: git}\n")
    memory.organize(reshard=True)
    assert layout(root) == {"Git": ["a", "c"]}


def test_the_shard_index_is_only_a_summary(root, open_memory):
    write(root / "facts.yaml", facts_text(3, ["git"]))
    (memory := open_memory(shard_threshold=2)).organize()
    index = root / "facts/_index.yaml"
    for spoil in (index.unlink, lambda: index.write_bytes(b"shards: [\xff")):
        spoil()
        assert len(recalled(memory)) == 3
        assert memory.organize().ok
        summary = YAML(typ="safe").load(index)
        assert summary["total"] == 3
        assert [(one["name"], one["count"]) for one in summary["shards"]] == [("git", 3)]


def test_the_shard_index_is_rewritten_only_when_it_or_a_shard_has_changed(root, open_memory):
    write(root / "facts.yaml", facts_text(3, ["git"]))
    memory = open_memory(shard_threshold=2)
    memory.organize()
    index = root / "facts/_index.yaml"
    written = index.read_bytes()
    memory.organize()
    assert index.read_bytes() == written

    shard = root / "facts/git.yaml"
    write(shard, shard.read_bytes().replace(b"git", b"vcs"))
    memory.organize()
    assert YAML(typ="safe").load(index)["shards"][0]["tags"] == ["vcs"]

    write(index, index.read_bytes().replace(b"total: 3", b"total: 9"))
    memory.organize()
    assert YAML(typ="safe").load(index)["total"] == 3


def test_a_tag_that_was_typed_into_a_shard_draws_new_facts_there_whatever_the_cache_holds(root, open_memory):
    write(root / "facts/git.yaml", "- {fact: branch, value: main, tags: [git]}\n")
    memory = open_memory()
    memory.note("发布日", "周二", tags=["发布"])
    assert memory.organize().data["moved"] == 0
    write(root / "facts/git.yaml", "- {fact: branch, value: main, tags: [git, 发布]}\n")
    assert memory.organize().data["moved"] == 1

    (counts,) = memory.settings.cache_dir.glob("*/shard-tags.json")
    counts.write_bytes(b'{"1": {"\xff": 1}}')
    write(root / "facts/unsorted.yaml", "- {fact: remote, value: origin, tags: [git]}\n")
    assert memory.organize().data["moved"] == 1


def test_comments_travel_with_their_records(root, open_memory):
    git = "# why git\n- fact: a  # inside\n  value: '1'\n  tags: git\n  # last inside\n"
    ops = '# why ops\n- fact: b\n  tags: ops\n  value: "quoted\n# and no comment"\n'
    write(root / "facts.yaml", git + ops + "- {fact: c, value: d, tags: git}\n")
    regrouped = {"shards": [{"name": "ops", "tags": ["git", "ops"]}]}
    memory = open_memory(model=ScriptedModel({}, regrouped), shard_threshold=2)
    memory.organize()
    assert git in (root / "facts/git.yaml").read_text()
    assert ops in (root / "facts/ops.yaml").read_text()
    memory.organize(reshard=True)
    assert ops + git in (root / "facts/ops.yaml").read_text()
    assert "why" not in (root / "facts/git.yaml").read_text()
    assert values(memory)["b"] == "quoted # and no comment"


def test_aliases_are_spelt_out_at_the_first_sharding(root, open_memory):
    write(
        root / "facts.yaml",
        "# first\n- {fact: a, value: &v x, tags: git}\n- fact: b  # second\n  value: *v\n  tags: ops\n",
    )
    (memory := open_memory(shard_threshold=1)).organize()
    assert values(memory) == {"a": "x", "b": "x"}
    assert memory.note("b", "y").ok
    assert "# first" in (root / "facts/git.yaml").read_text()
    assert "# second" in (root / "facts/ops.yaml").read_text()


def test_files_of_random_layouts_are_sharded_and_resharded_whole(home, open_memory):
    for seed in range(times(15, 1500)):
        random, root = Random(seed), home / str(seed)
        records, typist = [a_fact(random, f"s{i}") for i in range(6)], Typist(random)
        files = random.choice(
            [{"facts.yaml": records}, {"facts/git.yaml": records[:3], "facts/unsorted.yaml": records[3:]}]
        )
        for name, held in files.items():
            write(root / name, typist.file(held))
        with open_memory(root, shard_threshold=1) as memory:
            before = memory.recall().data
            assert memory.organize().ok, seed
            assert memory.organize(reshard=True).ok, seed
            assert memory.recall().data == before, seed
        shards = [data for name, data in contents(root).items() if name.startswith("facts/") and "_" not in name]
        stored = [
            one
            for data in shards
            if re.search(rb"s\d", data)  # ruamel.yaml cannot read an emptied file that is only "..."
            for part in YAML(typ="base", pure=True).load_all(data + b"\n" * (data[-1:] != b"\n"))
            for one in part or ()
        ]
        assert sorted(stored, key=lambda record: record["fact"]) == records, seed
        assert all(b"".join(shards).count(comment.encode()) == 1 for comment in typist.comments), seed
