"""The tool `memory_source`, the way back to the details of past sessions. Its work is done in `past/`."""

import re
from typing import Annotated

from dshmem_core.base.errors import InputError
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.fields import ShortText
from dshmem_core.tools.arguments import AllProjects, Date, Limit, QueryText
from hookspecs.recall import Query
from hookspecs.tools import Help, Result, tool


@tool(read_only=True, example='"why two columns in the docx"')
def source(
    context: CallContext,
    query: QueryText = "",
    *,
    ref: Annotated[ShortText, Help(person="Open this message, such as dsh:7f3a#12.")] = "",
    since: Annotated[Date, Help(person="Only from this day on.")] = "",
    host: Annotated[ShortText, Help(person="Only this host's sessions, such as codex.")] = "",
    limit: Annotated[Limit, Help(person="Default 10, at most 100.")] = 10,
    all_projects: AllProjects = False,
) -> Result:
    """Search past chats, commands and errors, or open a ref. Default: the last chat's end."""
    # Each part is imported where it is used, since a call needs only one.
    from dshmem_core.tools.past.filters import Filters

    if ref.strip() and query.strip():
        raise InputError("Give either ref or query.")
    hosts = [choice.use for choice in context.runtime.settings.hosts]
    if re.fullmatch(rf"(?:{'|'.join(map(re.escape, hosts))}):\S+#\d+", query.strip()):  # a ref as the query
        ref = query
    if ref.strip():
        from dshmem_core.tools.past.opening import open_ref

        return open_ref(context, ref.strip().strip("[]()"), limit, all_projects)

    filters = Filters(since, _host_named(host, hosts))
    audience = Audience.for_search(context.project, all_projects=all_projects)
    if query.strip():
        from dshmem_core.tools.past.search import search_sessions

        return search_sessions(context, Query(query, limit), audience, filters)
    from dshmem_core.tools.past.last_end import open_last_end

    return open_last_end(context, limit, audience, filters)


def _host_named(written: str, hosts: list[str]) -> str:
    """The host's name as the settings have it, for a spelling such as "Claude Code"; "" if none was written."""
    if not written.strip():
        return ""
    for host in hosts:
        if written == host or re.sub(r"[\s_]+", "-", written.strip().lower()) == host:
            return host
    raise InputError(f'The sessions of "{written[:40]}" are not read. The setting `hosts` has: {", ".join(hosts)}.')
