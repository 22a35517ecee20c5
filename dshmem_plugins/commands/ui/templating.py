"""What all templates share: their filters and functions, and the counts and warnings of the frame."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from flask import Flask
from markupsafe import Markup, escape

from dshmem_core.plugin import DshmemError, mask, printable
from dshmem_plugins.commands.ui.forms import as_one_line
from dshmem_plugins.commands.ui.language import _, counted, language
from dshmem_plugins.commands.ui.records import current_versions, fact_url, started_memory, value_version


def set_up_templates(app: Flask) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _harmless}
    app.context_processor(_frame)
    for function in (_, counted, language, fact_url, current_versions, value_version):
        app.add_template_global(function)
    for filter in (as_one_line, local_time, thousands, with_code):
        app.add_template_filter(filter)
    for name in app.jinja_env.list_templates():  # compiled now, so that a page's first visit is as quick as the rest
        app.jinja_env.get_template(name)


def _frame() -> dict[str, object]:
    """The overview, and the project that menus offer first. If the memory cannot be read, the warning says why."""
    try:
        return {"overview": started_memory().overview(), "started_in": started_memory().project or ""}
    except DshmemError as error:
        return {"overview": {"projects": {}, "tags": {}, "warnings": [mask(str(error))]}, "started_in": ""}


def _harmless(value: object) -> object:
    """What a template shows for a value. Markup is a template's own output, or a field that must come back as it is."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


def local_time(stored: str) -> str:
    """A stored time, to the minute, in the memory's zone or else in the machine's."""
    zone_name = started_memory().settings.time_zone
    try:
        zone = ZoneInfo(zone_name) if zone_name else None
        moment = datetime.fromisoformat(stored).astimezone(zone)
    except (ValueError, OverflowError):
        return stored  # a time that was edited by hand is shown as typed
    return f"{moment:%Y-%m-%d %H:%M}"


def thousands(count: int) -> str:
    return f"{count:,}"


def with_code(text: str) -> Markup:
    """A message in which what stands in backticks is set as code. All of it stays text."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))
