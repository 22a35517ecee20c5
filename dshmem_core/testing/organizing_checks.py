"""The contract checks for the plugins that take part in an organize run: shard policies, organizers and models."""

import json
from typing import Any

from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.testing import samples
from dshmem_core.testing.kit import ScriptedModel, temporary_memory, write_session
from dshmem_core.testing.samples import Chosen, clean_data, numbered_facts, runtime_of, write_facts
from hookspecs.organizing import Proposal


def check_sharding(choice: Chosen, *, facts: int = 120, **keywords: Any) -> None:
    """Check that a policy shards `facts` facts, files a new one and reshards, with no model and with a useless one."""
    useless_replies = [{"shards": 7}] * 8
    for model in (None, ScriptedModel(*useless_replies)):
        with temporary_memory(sharding=choice, **{"model": model} | keywords) as memory:
            write_facts(memory, numbered_facts(facts))
            moved = clean_data(memory.organize())["moved"]
            assert moved, f"It does not shard {facts} facts; pass a number that it does"
            shards = {path.stem for path in memory.settings.memory_dir.glob("facts/*.yaml")}
            assert shards - {"_index", "unsorted"}, "It placed no fact. Are the keys of its answer the facts' ids?"

            memory.note("发布分支", "stable", tags=["git"])
            clean_data(memory.organize())
            clean_data(memory.organize(reshard=True))
            moved_again = clean_data(memory.organize(reshard=True))["moved"]
            assert not moved_again, "The same facts are placed differently each time"


def check_organizer(choice: Chosen, **keywords: Any) -> None:
    """Check that an organizer shows every excerpt, asks for the keys that the core reads and can judge any proposal."""
    model = ScriptedModel({"facts": [{"fact": "package manager", "value": "pnpm", "quote": samples.SAID_IN_ENGLISH}]})
    model.replies += [{}] * 3  # for an organizer that also asks for kinds and cues
    with temporary_memory(organizer=choice, model=model, **keywords) as memory:
        write_facts(memory, samples.FACTS)
        memory.candidate("likes short replies")
        write_session(memory, "earlier", *samples.SAID, {"role": "assistant", "content": "Noted."})
        clean_data(memory.organize())

        prompt = "\n".join(model.prompts[0])
        for said in samples.SAID:  # the ledger counts them as read, shown or not
            escaped = json.dumps(said).strip('"')
            assert said in prompt or escaped in prompt, f"Its prompt leaves out the excerpt {said!r}"
        for key in ("facts", "fact", "value", "quote"):
            assert f'"{key}"' in prompt, f'Its prompt does not ask for the JSON key "{key}"'

        organizer = runtime_of(memory).plugins.get(ORGANIZER, memory.settings.organizer)
        organizer.refuse(Proposal("candidate", "周报"))
        organizer.refuse(Proposal("brief", "", "- 正在写方案"))


def check_model(choice: Chosen, **keywords: Any) -> None:
    """Check that an organize run gets an answer from a model. Point it at a stand-in service that answers `{}`."""
    with temporary_memory(model=choice, **keywords) as memory:
        write_session(memory, "earlier", *samples.SAID)
        clean_data(memory.organize())
