"""Finding the headings that start a section of brief.md, however they are typed.

We write `## project: NAME` and `## pinned`. Where another heading may mean a project, its text is kept out of all other
projects, and the line is doubted.
"""

import re
from collections.abc import Callable, Iterable, Iterator

import msgspec

from dshmem_core.base.projects import usual_name
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.text import fold
from dshmem_core.store.spelling import is_misspelling

GENERAL = ""  # the key of the section that applies everywhere
PINNED = "pinned"  # the key of the section that the organizer leaves alone

KnownProjects = Callable[[], Iterable[tuple[str, ...]]]
"""Gives the names of each project that this machine has met, the chief one first. It is called only if need be."""

_UNMARKED = 7  # the level of a line in bold or a plain one, which is below that of any # heading
_OUR_LEVEL = 2

_FENCE = r" {0,3}(?P<marks>`{3,}+(?!.*`)|~{3,}+)(?P<language>.*)"
_LABEL_AND_NAME = r"(?P<label>[a-zA-Z]++|项目|專案|专案|置顶|固定)(?P<sign>\s*+[:：=–—－-]++\s*+|\s*+)(?P<name>.*)"
_ADDRESS = r"(?:\w++://|[\w.-]++@)?[\w-]++(?:\.[\w-]++)++[:/]\S+"
_WORD_AFTER_NAME = r"(?: (?:project|repo|notes)| ?项目)$"  # as in "shop project"
_PROJECT_LABELS = ("project", "proj", "repo", "repository", "项目", "專案", "专案")
_PINNED_LABELS = ("pinned", "pin", "pins", "置顶", "固定")
_GENERAL_TITLES = ("general", "global", "通用", "全局")

_NO_SUCH_PROJECT = (
    "this heading names no project that is known here, so its text may be shown nowhere; "
    'use "## project: NAME" with a name from `dshmem projects`, or reword it'
)
_MAY_BE_A_PROJECT = (
    'this heading may name a project, so its text is kept from the others; write "## project: NAME" in full, '
    "or reword it"
)
_STAYS_IN_PROJECT = (
    "this heading is inside a project's section, so its text is shown only there; "
    'move the text above the first section, or head it "## pinned"'
)


def project_key(name: str) -> str:
    """The key of a project's section, which is the same for every spelling of its name."""
    return f"project: {usual_name(name)}"


def pinned_key(key: str) -> str:
    """The key of the section that is shown where the one under `key` is, and that the organizer leaves alone."""
    return f"{PINNED} {key}"


class Heading(msgspec.Struct, frozen=True):
    """What one line means."""

    key: str | None
    """That of the section which it starts; None if it is ordinary text."""

    doubt: str = ""


_TEXT = Heading(None)


def find_headings(lines: list[str], known: KnownProjects) -> Iterator[tuple[int, Heading]]:
    """The index and the meaning of each line that starts a section, or is in doubt."""
    reader = _Reader(known)
    fenced = _fenced_lines(lines)
    for index, line in enumerate(lines):
        if index not in fenced:
            heading = reader.read(line)
            if heading != _TEXT:
                yield index, heading


def _fences(lines: list[str]) -> list[range] | None:
    """The lines of each block of code. None if the fences do not pair up."""
    blocks = []
    opening = ""
    start = 0
    for index, line in enumerate(lines):
        fence = re.match(_FENCE, line) if "```" in line or "~~~" in line else None
        if fence and not opening:
            opening, start = fence["marks"], index
        elif fence and fence["marks"].startswith(opening):
            if fence["language"].strip():
                return None
            blocks.append(range(start, index + 1))
            opening = ""
    return None if opening else blocks


def _fenced_lines(lines: list[str]) -> set[int]:
    """The lines that are code. A fence that is left open hides no heading, nor does one around the whole text."""
    fenced = {index for block in _fences(lines) or () for index in block}
    is_all_fenced = all(index in fenced or not line.strip() for index, line in enumerate(lines))
    return set() if is_all_fenced else fenced


def has_open_fence(text: str) -> bool:
    return _fences(text.split("\n")) is None


def _is_label(word: str, labels: tuple[str, ...]) -> bool:
    word = word.lower()
    return word in labels or (word != "pinged" and is_misspelling(word, labels[0]))


def _is_full_name(name: str) -> bool:
    return is_folder(name) or name.startswith("~/") or bool(re.fullmatch(_ADDRESS, name))


class _Reader:
    """Reads the lines in order, since what a heading means depends on the section that it stands in."""

    def __init__(self, known: KnownProjects) -> None:
        self._known = known
        self._key = GENERAL
        self._level = 0  # of the heading that started this section
        self._pinned_level = _UNMARKED  # of the pinned section that this one is, or is a part of

    def read(self, line: str) -> Heading:
        text = line.strip()
        if line.startswith(("    ", "\t")) or not text or text.startswith(("- ", "* ", ">")):
            return _TEXT
        title = text.lstrip("#＃")
        level = len(text) - len(title) or _UNMARKED
        is_marked = level < _UNMARKED or text.startswith(("**", "__"))
        title = re.sub(r"\*\*|`|^__|__$", "", title.strip())
        title = re.sub(r"\s#++$", "", title).strip(" \t\u3000:：")

        heading = self._meaning(title, level) if is_marked else self._plain_line(title)
        if heading.key is None:
            return heading
        if heading.key == PINNED:
            self._pinned_level = level
        elif level <= max(self._pinned_level, _OUR_LEVEL) or heading.key.startswith(PINNED):
            self._pinned_level = _UNMARKED
        else:
            heading = Heading(pinned_key(heading.key), heading.doubt)
        self._key, self._level = heading.key or GENERAL, level
        return heading

    def _is_inside_project(self, level: int) -> bool:
        """Whether a heading of this level is a subheading of a project's section."""
        return self._key not in (GENERAL, PINNED) and level > max(self._level, _OUR_LEVEL)

    def _plain_line(self, title: str) -> Heading:
        parts = re.match(_LABEL_AND_NAME, title)
        if not parts or not parts["sign"].strip() or parts["label"].lower() not in ("project", "项目"):
            return _TEXT
        name = parts["name"]
        return Heading(project_key(name)) if _is_full_name(name) and len(name.split()) == 1 else _TEXT

    def _meaning(self, title: str, level: int) -> Heading:
        parts = re.match(_LABEL_AND_NAME, title.lstrip("📌 "))
        if parts and _is_label(parts["label"], _PINNED_LABELS):
            return self._pinned(parts["label"], parts["name"], level)
        if parts and _is_label(parts["label"], _PROJECT_LABELS) and parts["name"]:
            if level == _OUR_LEVEL and parts["label"].lower() == "project" and parts["sign"].strip() in (":", "："):
                return self._as_we_write(parts["name"])
            heading = self._project(parts["name"], level, is_labelled=bool(parts["sign"].strip()))
            if heading != _TEXT:
                return heading
        if fold(title) in _GENERAL_TITLES and self._key not in (GENERAL, PINNED):
            return _TEXT if self._is_inside_project(level) else Heading(None, _STAYS_IN_PROJECT)
        return self._project(title, level, is_labelled=False)

    def _pinned(self, label: str, rest: str, level: int) -> Heading:
        """The meaning of "Pinned notes" or "Pinned project: NAME". "Pinned versions" never leaves a project."""
        rest = rest.strip("()（） ")
        of_project = self._meaning(rest, _OUR_LEVEL) if rest and not rest.lower().startswith("pin") else _TEXT
        if of_project.key and of_project.key != PINNED:
            return Heading(pinned_key(of_project.key), of_project.doubt)
        is_plain = re.fullmatch(r"(?i)(?:notes?|items?|section|rules?|facts?|内容|笔记|备注|事项|规则)?#*", rest)
        if self._key in (GENERAL, PINNED):
            return Heading(PINNED) if is_plain or label.lower() in ("pinned", "置顶") else _TEXT
        if self._is_inside_project(level):
            return Heading(pinned_key(self._key.removeprefix(pinned_key("")))) if is_plain else _TEXT
        return Heading(PINNED) if is_plain else Heading(None, _STAYS_IN_PROJECT)

    def _as_we_write(self, name: str) -> Heading:
        is_shortened = not _is_full_name(name) and self._ending_in(name)
        return Heading(project_key(name), _NO_SUCH_PROJECT if is_shortened else "")

    def _project(self, name: str, level: int, *, is_labelled: bool) -> Heading:
        """The meaning of a heading that may be a project's name, with or without "project:" before it."""
        if _is_full_name(name):
            has_owner_and_name = not is_folder(usual_name(name)) and usual_name(name).count("/") >= 2
            if is_labelled or has_owner_and_name or any(usual_name(name) in names for names in self._known()):
                return Heading(project_key(name))
            return _TEXT if self._is_inside_project(level) else Heading(project_key(name), _NO_SUCH_PROJECT)

        matches = self._ending_in(name)
        if any(self._key == project_key(own) for names in matches for own in names):
            return _TEXT  # a title within that project's own section
        if len(matches) == 1 and is_labelled:
            return Heading(project_key(matches[0][0]))
        if len(matches) == 1 and self._key in (GENERAL, PINNED):
            return Heading(project_key(matches[0][0]), _MAY_BE_A_PROJECT)
        could_be_a_name = is_labelled and re.fullmatch(r"[\w./-]+", name, re.ASCII)
        if self._is_inside_project(level) and not could_be_a_name:
            return _TEXT
        if matches:
            return Heading(project_key(name), _MAY_BE_A_PROJECT)
        return Heading(project_key(name), _NO_SUCH_PROJECT) if is_labelled else _TEXT

    def _ending_in(self, short_name: str) -> list[tuple[str, ...]]:
        """The known projects for which this may be short, as "shop" is for "example.org/team/shop"."""
        ending = "/" + re.sub(_WORD_AFTER_NAME, "", fold(short_name))
        return [names for names in self._known() if any(fold(name).endswith(ending) for name in names)]
