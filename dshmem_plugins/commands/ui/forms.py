"""Reading what a form sent, and answering it.

`static/forms.js` sends each form without leaving the page, so nothing typed is lost whatever the answer is. A form
that succeeds redirects to a page with its banners. One that is refused raises, and the reason is shown in the form.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Literal, NamedTuple

from flask import flash, redirect, request
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import InputError, printable
from dshmem_plugins.commands.ui.language import _

_CHECKSUM_DIGITS = 16


class Banner(NamedTuple):
    """A sentence on what a form did. It travels in the cookie, so it must be short."""

    text: str
    tone: Literal["done", "warning"] = "done"

    undo_url: str = ""
    """Where a form is sent to take it back, if it can be."""


class Question(Exception):
    """Nothing was written, since the person must decide something first."""

    def __init__(self, text: str, *, field: str, answers: Mapping[str, str], quoted: str = "") -> None:
        """Each of `answers` is a value for `field`, with the label of the button that sends the form again with it."""
        super().__init__(text)
        self.field = field
        self.answers = answers
        self.quoted = quoted


def typed(name: str) -> str:
    """A form's field as it was typed. Browsers send each line break as CRLF."""
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def is_edited(name: str) -> bool:
    """Whether a field differs from what it first showed, which the form has under `was_` and its name."""
    return typed(name) != typed(f"was_{name}")


def as_one_line(text: str) -> str:
    """Stored text as a field of one line shows it and sends it back."""
    return re.sub(r"[\r\n]+", " ", printable(text)).strip()


def split_list(text: str) -> list[str]:
    """The items of a list that was typed with commas."""
    items = [item.strip() for item in re.split("[,，、]", text)]
    return [item for item in items if item]


def checksum(*shown: object) -> str:
    """What stands for the things that a page shows. Its form sends it back as `seen`."""
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:_CHECKSUM_DIGITS]


def refuse_unless_shown(version: str) -> None:
    """Raise InputError unless the person has `seen` this `version` of what a form is about to do."""
    if typed("seen") != version:
        raise InputError(_("Nothing was done, since things have changed since this was shown. Load the page again."))


def clash(now: str, *, version: str) -> Question:
    """The question for a form that would write over a change made since it was loaded. `now` shows that change."""
    text = _("Nothing was saved, since this was changed meanwhile. Your typing is kept. It is now:")
    return Question(text, field="overrides", answers={version: _("Go ahead anyway")}, quoted=now or _("(empty)"))


def refuse_if_changed(seen: str, version: str, now: str) -> None:
    """Raise that question unless the person has `seen` this `version`, or has answered the question for it."""
    if version not in (seen, typed("overrides")):
        raise clash(now, version=version)


def done(url: str, banners: Sequence[Banner]) -> ResponseReturnValue:
    """A redirect to a page that shows these banners."""
    for banner in banners:
        flash(banner._asdict())  # type: ignore[arg-type]  # any JSON value will do
    return redirect(url, HTTPStatus.SEE_OTHER)
