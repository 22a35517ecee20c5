"""The text of a snapshot: its contents, laid out by the renderer and kept within the budget."""

from collections.abc import Sequence
from typing import NamedTuple

from dshmem_core.base.dates import days_between
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.text import drop_surrogates, escape_tags, fit_lines, one_line, size, wrap_block
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.brief import Brief, read_brief
from dshmem_core.store.headings import GENERAL, project_key
from dshmem_core.store.kinds import with_kind
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.keeping_out import notice
from dshmem_core.tools.serving import find_team, serve
from dshmem_core.tools.session_state import Baseline, Contents
from hookspecs.brief import Briefing, BriefRenderer
from hookspecs.facts import Fact

_BRIEF_HEADING_BYTES = 120
_BRIEF_LINE_BYTES = len("> ")  # what a layout puts before each of its lines
_MAX_WARNINGS = 3
_WARNING_BYTES = 300
_BRIEF_IS_CUT = "(The rest is cut; the whole brief is in brief.md.)"
_TEXT_IS_CUT = "(The rest is cut; memory_recall finds it.)"


class Composed(NamedTuple):
    """A snapshot's text, and what went into it."""

    text: str

    contents: Contents
    """Without the facts that did not fit."""

    shown: Sequence[Fact]
    """Those of the facts whose whole values are in the text, which is up to the renderer."""

    warnings: list[str]


class ShownBrief:
    """The parts of the brief that apply to one caller, without the lines whose facts have gone."""

    def __init__(self, brief: Brief, context: CallContext, view: View | None, budget: int) -> None:
        """`view` is None while the facts are not indexed. No more than `budget` bytes will be asked for."""
        self._names = context.project.names
        self._keys = [project_key(name) for name in self._names]
        self._max_characters = budget * 4  # more is not even masked
        brief = _without_forgotten(brief, context, view)
        self._brief = brief
        if view and brief.visible(self._names):
            from dshmem_core.organize import stale_lines  # here, since many memories have no brief

            today = context.runtime.clock.today()
            scope = Scope.of(context.project)
            brief = stale_lines.without_stale_lines(brief, view, scope, self._keys, today)
            self._brief = stale_lines.without_retired_lines(brief, view, scope, self._names, today)
        self._whole = self._text(self._brief)

    @property
    def needed_bytes(self) -> int:
        return _laid_out_size(self._whole) if self._whole else 0

    def within(self, room: int) -> str:
        """As much as fits. The general part gives way first, then the project's, and what is pinned last."""
        if self.needed_bytes <= room:
            return self._whole
        brief = self._brief
        for key in (GENERAL, *reversed(self._keys)):
            if brief.part(key):
                others = self._text(brief.with_part([key], "-"))
                left = room - _laid_out_size(f"{others}\n{_BRIEF_IS_CUT}")
                brief = brief.with_part([key], _newest_lines(brief.part(key), left))
                if left > 0:
                    break
        return fit_lines(
            f"{self._text(brief)}\n{_BRIEF_IS_CUT}".strip(), room, _BRIEF_IS_CUT, per_line=_BRIEF_LINE_BYTES
        )

    def _text(self, brief: Brief) -> str:
        return printable(escape_tags(mask(brief.visible(self._names)[: self._max_characters])))


def _without_forgotten(brief: Brief, context: CallContext, view: View | None) -> Brief:
    """While the facts are not indexed, it cannot be told which lines repeat a forgotten one, so all of them wait."""
    if not brief.visible(context.project.names):
        return brief
    if view:
        withheld = view.withheld(Scope.of(context.project))
        return brief.without_lines(withheld.has_line) if withheld else brief
    from dshmem_core.store.forgotten_mark import may_be_in_files

    return Brief.parse(None) if may_be_in_files(context.runtime.store.disk) else brief


def _laid_out_size(text: str) -> int:
    return size(text) + _BRIEF_LINE_BYTES * (text.count("\n") + 1)


def _newest_lines(part: str, room: int) -> str:
    """The last lines that fit. If not even one does, it is that one, whose start will be shown."""
    if room <= 0:
        return ""
    lines = mask(part).split("\n")  # masked first, since a secret may span lines
    kept: list[str] = []
    for line in reversed(lines):
        room -= _laid_out_size(line) + len("\n")
        if room < 0 and kept:
            break
        kept.append(line)
    return "\n".join(reversed(kept))


class Page:
    """A snapshot of at most `budget` bytes. A team's part, `footer` and warnings end it, with any renderer."""

    def __init__(
        self,
        context: CallContext,
        view: View | None,
        renderer: BriefRenderer,
        budget: int,
        warnings: Sequence[str],
        footer: str = "",
    ) -> None:
        from dshmem_core.store.sync_marks import held_back  # here, since a recall imports this module too

        runtime = context.runtime
        brief, self._brief_date, problem = read_brief(runtime.store.disk, runtime.clock)
        self._brief = ShownBrief(brief, context, view, budget)
        self._context = context
        self._view = view
        self._renderer = renderer
        self._budget = budget

        self._warnings = [*warnings, problem] if problem else [*warnings, *brief.remarks]
        self._warnings += held_back(runtime.store.disk)
        team_lines: list[str] = []
        self._team_facts: list[Fact] = []
        team = find_team(context)
        if team:
            from dshmem_core.tools.team_facts import section

            team_lines, self._team_facts = section(context, view, team, budget)
            self._warnings += team.warnings
        last_lines = [line for line in (*team_lines, footer, notice(context)) if line]
        last_lines += [f"Warning: {one_line(warning, _WARNING_BYTES)}" for warning in self._warnings[:_MAX_WARNINGS]]
        self._ending = "".join(f"\n{line}" for line in last_lines)
        self._room = budget - size(wrap_block(self._ending))

    @property
    def brief_bytes(self) -> int:
        """What the brief would take, up to half the budget."""
        return min(self._brief.needed_bytes, self._budget // 2 - _BRIEF_HEADING_BYTES)

    def room_for_contents(self, baseline: Baseline) -> int:
        """The bytes that are left beside the header and the ending."""
        return self._room - size(self._render(self._briefing(baseline._replace(contents=Contents()), brief=""), 0))

    def compose(self, baseline: Baseline) -> Composed:
        contents = baseline.contents
        room_for_brief = contents.brief_bytes or self.brief_bytes  # it may have been written since the session began
        briefing = self._briefing(baseline, self._brief.within(room_for_brief))
        count, text = self._fit(briefing)
        text = fit_lines(text, self._room, _TEXT_IS_CUT)

        dropped = len(contents.facts) - count
        contents = contents._replace(facts=contents.facts[:count], left_out=contents.left_out + dropped)
        shown = [fact for fact in briefing.facts[:count] if _is_whole_in(text, fact.value)]
        return Composed(wrap_block(text + self._ending), contents, shown + self._team_facts, self._warnings)

    def _briefing(self, baseline: Baseline, brief: str) -> Briefing:
        context = self._context
        contents = baseline.contents
        today = context.runtime.clock.today()
        served = [serve(fact, context, today) for fact in contents.facts]
        last = baseline.last_session
        ended = context.runtime.clock.day(last.time) if last else ""
        return Briefing(
            str(context.runtime.settings.memory_dir),
            [one.fact for one in served],
            contents.left_out,
            context.project.name,
            brief=brief,
            brief_date=self._brief_date,
            brief_age=_age(self._brief_date, baseline.today),
            last_session=ended,
            idle_days=_age(ended, baseline.today),
            last_request=self._last_request(baseline),
            last_ref=f"{last.key}#{last.seq}" if last and last.seq is not None else "",
            today=today,
            caveats={one.fact.id: one.caveats for one in served},
            named=[with_kind(fact) for fact in contents.named],
            topics=contents.topics,
            team=self._team_facts,
        )

    def _last_request(self, baseline: Baseline) -> str:
        """What the last session was asked to do. Only the facts can tell whether that is forgotten."""
        last = baseline.last_session
        if last is None or not last.requests or self._view is None:
            return ""
        from dshmem_core.tools.past.cited import short_request  # here, since a recall imports this module too
        from dshmem_core.tools.past.hiding import showable

        requests = showable(self._context, self._view, last.key, last.requests)
        return next(filter(None, (short_request(request, last.known_requests) for request in requests)), "")

    def _fit(self, briefing: Briefing) -> tuple[int, str]:
        """The largest number of facts with which the text fits, and that text. It may be none."""
        fitting = 0
        too_many = len(briefing.facts) + 1
        count = len(briefing.facts)  # all of them first, which is nearly always the answer
        best = None
        while fitting + 1 < too_many:
            text = self._render(briefing, count)
            if size(text) <= self._room:
                fitting = count
                best = text
            else:
                too_many = count
            count = (fitting + too_many) // 2
        if best is None:
            best = self._render(briefing, 0)
        return fitting, best

    def _render(self, briefing: Briefing, count: int) -> str:
        """The text with the first `count` facts, made safe to stand in our block."""
        left_out = briefing.left_out + len(briefing.facts) - count
        text = self._renderer.render(briefing._replace(facts=briefing.facts[:count], left_out=left_out))
        return escape_tags(printable(drop_surrogates(text[: self._budget + 1])))


def _age(day: str, today: str) -> int:
    return max(0, days_between(day, today)) if day else 0


def _is_whole_in(text: str, value: str) -> bool:
    """Whether a text has every line of a value, however it joins them."""
    return value in text or all(escape_tags(printable(line.strip())) in text for line in value.splitlines())
