"""What a caller is told in a private session or an excluded place, where nothing is stored."""

from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.log import log_failure
from dshmem_core.runtime.private_tag import has_tag
from dshmem_core.runtime.runtime import CallContext
from hookspecs.tools import Result

PRIVATE_NOTICE = "This session is private (#nomem): do not note anything from it."
EXCLUDED_NOTICE = "This place is excluded from the memory by the setting `exclude`: do not note anything from it."


def notice(context: CallContext) -> str:
    """The line that says why nothing may be stored for this caller; empty if anything may."""
    privacy = context.runtime.privacy
    if privacy.is_private(_session(context)):
        return PRIVATE_NOTICE
    if privacy.is_excluded(context.folder, context.project):
        return EXCLUDED_NOTICE
    return ""


def refuse_writing(context: CallContext) -> None:
    """Raise InputError, saying why, if nothing may be stored for this caller."""
    why = notice(context)
    if why:
        raise InputError(f"Nothing was stored. {why}")


def hear_prompt(context: CallContext, prompt: str) -> str:
    """Take note of what the person has just typed. Return the line for the model if it has the tag, and else ""."""
    runtime = context.runtime
    host = runtime.host_options.host
    if context.session and host:
        runtime.seen_sessions.set_prompted(host, context.project.name, context.session)
    if not has_tag(prompt):
        return ""
    if context.session:
        try:
            runtime.privacy.make_private(context.session)
        except StoreError as error:  # the model is still told, and the log still has the tag
            log_failure("Making a session private", error)
    return PRIVATE_NOTICE


def record_write(context: CallContext, result: Result) -> None:
    """Remember which record a tool wrote, so that `doctor` can name it if the session is made private later."""
    session = _session(context)
    record_id = result.data.get("id")
    if session and record_id and result.data.get("status") != "unchanged":
        context.runtime.seen_sessions.add_written(session, record_id)


def _session(context: CallContext) -> str:
    """The caller's session. Some agents never name it to an MCP server; it is then the one that was prompted last."""
    host = context.runtime.host_options.host
    if context.session or not host:
        return context.session
    return context.runtime.seen_sessions.last_prompted(host, context.project.name)
