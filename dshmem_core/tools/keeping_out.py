"""What a caller is told in a private session or an excluded place, where nothing is stored."""

from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.log import log_failure
from dshmem_core.runtime.privacy import EXCLUDED, is_nested
from dshmem_core.runtime.private_tag import has_tag
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import SessionPlaces, is_an_agent
from hookspecs.tools import Result

PRIVATE_NOTICE = "This session is private (#nomem): do not note anything from it."
EXCLUDED_NOTICE = "This place is excluded from the memory by the setting `exclude`: do not note anything from it."
NESTED_NOTICE = "This session only answers the organizer's request: do not note anything from it."
ENTERED_NOTICE = "This session has worked in a place that the setting `exclude` lists: do not note anything from it."


def notice(context: CallContext) -> str:
    """The line that says why nothing may be stored for this caller; empty if anything may."""
    if is_nested(context.folder):
        return NESTED_NOTICE
    privacy = context.runtime.privacy
    host = context.runtime.host_options.host
    session = _session(context)
    if privacy.is_private(session):
        return PRIVATE_NOTICE
    if privacy.is_excluded(context.folder, context.project):
        return EXCLUDED_NOTICE
    if session and is_an_agent(host) and privacy.has_been_excluded(host, session):
        return ENTERED_NOTICE
    return ""


def refuse_writing(context: CallContext) -> None:
    """Raise InputError, saying why, if nothing may be stored for this caller."""
    why = notice(context) or _notice_from_log(context)
    if why:
        raise InputError(f"Nothing was stored. {why}")


def _notice_from_log(context: CallContext) -> str:
    """The notice, if the session's log shows an excluded place. An MCP server learns of a `cd` in no other way."""
    runtime = context.runtime
    if context.session or not runtime.settings.exclude:
        return ""
    from dshmem_core.runtime.session_excerpts import outline  # here, since most memories exclude nothing

    key = f"{runtime.host_options.host}:{_session(context)}"
    for log in runtime.sessions.logs([]):
        if log.key == key and runtime.sessions.read(log, record=False, shorten=outline).skip == EXCLUDED:
            return ENTERED_NOTICE
    return ""


def record_entering(context: CallContext, places: SessionPlaces) -> None:
    """If the caller is in an excluded folder, record that, so that calls which name no folder are refused too."""
    privacy = context.runtime.privacy
    if privacy.is_excluded(context.folder, context.project) and not places.has(context.folder):
        places.add(context.folder, context.project.name)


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


def make_private(context: CallContext) -> None:
    """Make the caller's session private. Raises InputError if it is not known which that is."""
    session = _session(context)
    if not session:
        raise InputError("It is not known which session this is. Ask the user to type #nomem in it.")
    context.runtime.privacy.make_private(session)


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
