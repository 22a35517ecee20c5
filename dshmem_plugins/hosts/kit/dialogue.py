"""Making a session's dialogue from what an agent's log holds."""

from collections.abc import Sequence, Set

from dshmem_core.plugin import Message, Session

MAX_KINDS_NAMED = 5  # in the warning about an unknown format
MAX_KIND_LENGTH = 40  # characters


def text_of(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of blocks. Other blocks are left out."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    return "\n".join(block["text"] for block in content if _is_text_block(block))


def _is_text_block(block: object) -> bool:
    """Whether this is a block of type "text", "input_text", "Text" or the like."""
    if not isinstance(block, dict):
        return False
    return str(block.get("type")).lower().endswith("text") and isinstance(block.get("text"), str)


def session_of(messages: Sequence[Message], unknown: Set[str] = frozenset(), warning: str = "") -> Session:
    """Return the dialogue from the person's first words on, or a skipped session if nobody typed in it.

    `unknown` are the kinds of record that the reader did not understand. In a log with no dialogue they suggest
    that the format has changed, which gives a warning.
    """
    for position, message in enumerate(messages):
        if message.role == "user":
            return Session(list(messages[position:]), warning=warning)
    if warning:
        return Session(warning=warning)
    if unknown:
        kinds = sorted(kind[:MAX_KIND_LENGTH] for kind in unknown)
        named = ", ".join(kinds[:MAX_KINDS_NAMED])
        return Session(warning=f"no dialogue was found, and its format may have changed (unknown records: {named})")
    return Session(skip="nobody typed in it")
