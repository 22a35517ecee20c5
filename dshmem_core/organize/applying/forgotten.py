"""Keeping forgotten facts out of what is taken from a model's reply."""

from collections.abc import Callable

from dshmem_core.base.projects import Project
from dshmem_core.organize.applying.reply import Claim, Reply, refusal
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View


def reply_without_forgotten(view: View, reply: Reply, project: Project) -> Reply:
    """A reply without the claims and lines that state a forgotten fact. The refusals do not repeat them."""
    withheld = view.withheld(Scope.of(project))
    if not withheld:
        return reply
    claims = [claim for claim in reply.claims if not any(map(withheld.is_plainly_in, _texts(claim)))]
    refused = [refusal("a proposal", "", "it repeats a fact that was forgotten")] * (len(reply.claims) - len(claims))
    return reply._replace(
        claims=claims,
        malformed=reply.malformed + refused,
        brief=_other_lines(reply.brief, withheld.has_line),
        project_brief=_other_lines(reply.project_brief, withheld.has_line),
    )


def _other_lines(text: str, is_withheld: Callable[[str], bool]) -> str:
    return "\n".join(line for line in text.split("\n") if not is_withheld(line))


def _texts(claim: Claim) -> list[str]:
    return [f"{claim.subject}: {claim.value}", claim.quote, claim.proposal, claim.note]
