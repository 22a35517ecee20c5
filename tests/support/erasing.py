"""An invented secret, a session and a reply that spread it through a memory, and a search for it."""

from dshmem_core.testing import write_session
from support import contents

CANARY = "CANARY-93"
SAID = f"We ship weekly and the codename is {CANARY}; we may reuse {CANARY}"
LEARNED = {
    "facts": [{"fact": "codename", "value": CANARY, "quote": f"the codename is {CANARY}", "tags": [CANARY]}],
    "candidates": [{"fact": f"may reuse {CANARY}", "quote": f"we may reuse {CANARY}"}],
    "brief": f"We ship weekly.\nThe codename is {CANARY}.",
}


def learn(memory, model, **instead):
    model.replies = [LEARNED | instead]
    write_session(memory, "s", SAID)
    assert memory.organize().data["added"]


def holding(folder, text=CANARY):
    """The files with the text in their name or content, but for git's own."""
    files = {name: data for name, data in contents(folder).items() if not name.startswith(".git/") or "held" in name}
    return {name for name, data in files.items() if text.lower().encode() in name.encode() + data.lower()}


def id_of(memory, subject):
    (hit,) = (hit for hit in memory.recall(subject, all_projects=True).data["hits"] if hit["fact"] == subject)
    return hit["id"]
