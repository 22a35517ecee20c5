"""The host `cursor`: where Cursor's transcripts and settings are, and what the person typed in a transcript."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from dshmem_core.plugin import Log, Session, Settings
from dshmem_plugins.hosts.kit import Agent, Hooks, Record, Records, Server, Wiring, inner, text_of


def _home() -> Path:
    return Path.home() / ".cursor"


def usual_fields(event: Record) -> Record:
    """Return a hook event of Cursor with the fields that other agents send."""
    roots = event.get("workspace_roots")
    root = text_of(roots[0]) if isinstance(roots, list) and roots else ""
    root = re.sub(r"^/(?=[A-Za-z]:)", "", root)  # on Windows it may be /c:/Users
    # Nothing can be added to a prompt, so facts must not count as handed over. Only #nomem is heeded.
    prompt = text_of(event.get("prompt"))
    return event | {
        "prompt": prompt if "#nomem" in normalize("NFKC", prompt).lower() else "",
        "session_id": event.get("conversation_id") or event.get("session_id"),
        "cwd": root or os.environ.get("CURSOR_PROJECT_DIR") or str(Path.home()),  # the hook itself runs in ~/.cursor
        "error": _failed_output(event.get("tool_output")),
    }


def _failed_output(tool_output: object) -> object:
    """Return the fields of a shell command's result if it failed."""
    if not tool_output:
        return ""
    from dshmem_plugins.hosts.kit.transcript import json_object  # here, since a session's start does not need it

    result = json_object(tool_output)
    return result if result.get("exitCode") else ""


def _query(content: object) -> str:
    """Return what the person typed. The rest of a user's message is rules, files and other context."""
    _, tag, rest = text_of(content).rpartition("<user_query>")  # the last, since an attached file may have one too
    if not tag:
        return ""
    return rest.partition("</user_query>")[0].strip()


class Cursor(Agent):
    """Reads the transcripts under Cursor's `projects` folder, and installs into its user settings."""

    needs_hook = True  # a transcript does not say in which folder its session worked

    def logs(self, settings: Settings) -> Iterator[Log]:
        for pattern in ("*/*.jsonl", "*.jsonl"):  # those of sub-agents lie deeper
            for path in _home().glob(f"projects/*/agent-transcripts/{pattern}"):
                if path.parent.name in (path.stem, "agent-transcripts"):
                    yield Log(path.stem, path)

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.kit.transcript import Transcript, objects  # here, since every hook lists the logs

        records = Records(log.path, lenient=True)
        transcript = Transcript()
        unknown = set()
        typed = []  # for #nomem, which counts even where a tag in the person's own words misleads `_query`
        for line, record in records:
            content = inner(record, "message").get("content")
            transcript.move_to(line, "", "")
            if record.get("role") == "assistant":
                transcript.assistant(text_of(content))
                if any(block.get("type") == "tool_use" for block in objects(content)):
                    transcript.tool_call()
            elif record.get("role") == "user" and _query(content):
                transcript.user(_query(content))
                typed.append(text_of(content).partition("<user_query>")[2])
            else:
                transcript.end_turn()
                unknown.add(str(record.get("role") or record.get("type")))
        return transcript.session(unknown - {"turn_ended"}, records.warning)._replace(also_typed=typed)

    def hands_over_snapshot(self) -> bool:
        return False  # Cursor does not wait for the hook, so the model is told to ask if it has none

    def loaded_files(self, folder: Path) -> Iterator[Path]:
        yield folder / "AGENTS.md"

    def wiring(self) -> Wiring:
        # Cursor starts the servers of this file in the home folder.
        server = Server(
            _home() / "mcp.json", defaults={"type": "stdio"}, arguments=["--workspace", "${workspaceFolder}"]
        )
        hooks = Hooks(
            _home() / "hooks.json",
            start_event="sessionStart",
            prompt_event="beforeSubmitPrompt",
            is_grouped=False,
            arguments=["--reply-key", "additional_context"],
            failure_event="postToolUse",  # its hook at a failure cannot answer
            failure_matcher="Shell",
            header={"version": 1},
        )
        return Wiring("cursor", server, hooks, "Restart Cursor.")
