"""The text of a snapshot: the brief and as many facts as fit the budget, laid out by the renderer."""

from collections.abc import Sequence

import msgspec

from dshmem_core.base.dates import days_between
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, escape_tags, fit_lines, one_line, size, wrap_block
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.brief import read_brief
from dshmem_core.tools.keeping_out import notice
from dshmem_core.tools.session_state import Baseline
from hookspecs.brief import Briefing, BriefRenderer
from hookspecs.facts import Fact

SNAPSHOT_BYTES = 6_000

_BRIEF_BYTES = SNAPSHOT_BYTES // 2 - 120  # its heading counts too
_BRIEF_LINE_BYTES = len("> ")  # what a layout puts before each of its lines
_MAX_WARNINGS = 3
_WARNING_BYTES = 300
_BRIEF_IS_CUT = "(The rest is cut; the whole brief is in brief.md.)"
_TEXT_IS_CUT = "(The rest is cut; memory_recall finds it.)"


class Composed(msgspec.Struct, frozen=True):
    """A snapshot's text, and what went into it."""

    text: str

    facts: Sequence[Fact]
    """Those that fitted."""

    warnings: list[str]


def compose(
    context: CallContext,
    renderer: BriefRenderer,
    facts: Sequence[Fact],
    baseline: Baseline,
    warnings: Sequence[str],
    footer: str = "",
) -> Composed:
    """The snapshot with the first of `facts`. `footer` and the warnings stand at its end, with any renderer."""
    runtime = context.runtime
    brief, brief_date, problem = read_brief(runtime.store.disk, runtime.clock)
    brief_text = escape_tags(mask(brief.visible(context.project.names)[: SNAPSHOT_BYTES * 4]))
    briefing = Briefing(
        str(runtime.settings.memory_dir),
        facts,
        baseline.left_out,
        context.project.name,
        brief=fit_lines(brief_text, _BRIEF_BYTES, _BRIEF_IS_CUT, per_line=_BRIEF_LINE_BYTES),
        brief_date=brief_date,
        brief_age=_age(brief_date, baseline.today),
        last_session=baseline.last_session,
        idle_days=_age(baseline.last_session, baseline.today),
    )

    warnings = [*warnings, problem] if problem else list(warnings)
    last_lines = [line for line in (footer, notice(context)) if line]
    last_lines += [f"Warning: {one_line(warning, _WARNING_BYTES)}" for warning in warnings[:_MAX_WARNINGS]]
    ending = "".join(f"\n{line}" for line in last_lines)

    room = SNAPSHOT_BYTES - size(wrap_block(ending))
    count, text = _fit(renderer, briefing, room)
    return Composed(wrap_block(fit_lines(text, room, _TEXT_IS_CUT) + ending), facts[:count], warnings)


def _age(day: str, today: str) -> int:
    return max(0, days_between(day, today)) if day else 0


def _fit(renderer: BriefRenderer, briefing: Briefing, room: int) -> tuple[int, str]:
    """The largest number of facts with which the text takes at most `room` bytes, and that text. It may be none."""
    fitting = 0
    too_many = len(briefing.facts) + 1
    count = len(briefing.facts)  # all of them first, which is the answer in a session that is under way
    best = None
    while fitting + 1 < too_many:
        text = _render(renderer, briefing, count)
        if size(text) <= room:
            fitting = count
            best = text
        else:
            too_many = count
        count = (fitting + too_many) // 2
    if best is None:
        best = _render(renderer, briefing, 0)
    return fitting, best


def _render(renderer: BriefRenderer, briefing: Briefing, count: int) -> str:
    """The text with the first `count` facts, made safe to stand in our block."""
    left_out = briefing.left_out + len(briefing.facts) - count
    text = renderer.render(briefing._replace(facts=briefing.facts[:count], left_out=left_out))
    return escape_tags(drop_surrogates(text[: SNAPSHOT_BYTES + 1]))
