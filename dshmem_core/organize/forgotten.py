"""Keeping forgotten facts out of what the organizer's model is sent, and out of what is taken from its reply."""

from collections.abc import Callable

from dshmem_core.base.projects import Project
from dshmem_core.organize.reply import Claim, Reply, refusal
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.messages import PastSession
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.view import View


def session_for_model(runtime: Runtime, key: str, session: PastSession) -> PastSession:
    """A session in which each message that states a forgotten fact keeps its place, but not its text."""
    scope = Scope((USER, *dict.fromkeys(session.projects.values())))

    def read(view: View) -> PastSession:
        withheld = view.withheld(scope)
        return withheld.session(key, session) if withheld else session

    return runtime.store.read(read)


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
