"""The steps for erasing by hand in docs/files.md."""

import re
import shutil
from pathlib import Path

from support import cli, contents, history, write

from dshmem_core.testing import ScriptedModel, write_session
from dshmem_core.yamltext.list_file import YamlListFile

CANARY = "CANARY-93"
LEARNED = {
    "facts": [{"fact": "codename", "value": CANARY, "quote": f"the codename is {CANARY}", "tags": [CANARY]}],
    "candidates": [{"fact": f"may reuse {CANARY}", "quote": f"we may reuse {CANARY}"}],
    "brief": f"We ship weekly.\nThe codename is {CANARY}.",
}


def holding(folder):
    return {name for name, data in contents(folder).items() if CANARY.lower().encode() in name.encode() + data.lower()}


def test_what_is_erased_by_the_manual_is_in_no_file_and_is_not_learned_again(root, open_memory):
    model = ScriptedModel(LEARNED, {}, {"brief": LEARNED["brief"] + "\nTests come first."})
    memory = open_memory(model=model, shard_threshold=1)
    memory.note("branch", "stable", tags=["git"])
    write_session(memory, "s", f"We ship weekly and the codename is {CANARY}; we may reuse {CANARY}")
    memory.organize()
    write_session(memory, "s", "Tests come first.")
    memory.organize()
    memory.note("codename", "SPARROW")
    assert {name.partition("/")[0] for name in holding(root)} == {
        "facts",
        "candidates.yaml",
        "brief.md",
        "log",
        ".archive",
    }
    assert memory.source(CANARY).data["messages"]

    memory.organize()  # step 1
    memory.close()
    for name in holding(root):  # steps 2 to 4
        path = root / name
        if name.startswith(("log/", ".archive/", "facts/_index")):
            path.unlink()
        elif name == "brief.md":
            write(path, re.sub(f".*{CANARY}.*\n", "", path.read_text("utf-8")))
        else:
            sheet = YamlListFile(path.read_bytes())
            write(path, sheet.head + b"".join(piece for piece in sheet if CANARY.encode() not in piece))
            path.rename(path.with_name(path.name.replace(CANARY.lower(), "renamed")))
    shutil.rmtree(cache := Path(re.search(r"Cache: (.*)", cli("doctor").stdout)[1]))  # step 5

    model.replies, model.prompts = [LEARNED], []  # the model would say it all again, if it were given the words
    memory = open_memory(model=model, shard_threshold=1)
    assert not memory.organize().data["sessions_read"] and CANARY not in str(model.prompts)
    assert memory.recall(CANARY).data["total"] == 0 and CANARY not in memory.snapshot() + memory.recall().text
    assert not holding(root) and not holding(cache) and history(memory, "branch") == ["stable"]
    write_session(memory, "s", "Something else entirely.")
    model.replies = [{}]
    assert memory.organize().ok and CANARY not in str(model.prompts) and not holding(root)
    assert memory.source(CANARY).data["messages"], "the host's own log remains, as the manual says"
