"""What is new in the sessions, cut into requests of bounded size, one project at a time."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project, find_project
from dshmem_core.base.text import fold, size, split_terms
from dshmem_core.organize.ledger import Ledger, Mark, digest
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.sessions import SessionLog
from dshmem_core.store.brief import GENERAL, Brief, project_key
from dshmem_core.store.fact_index import FactIndex
from hookspecs.hosts import Message
from hookspecs.organizing import Excerpt, Material

_PIECE_CHARACTERS, _PIECE_OVERHEAD = 2_000, 80
_FACTS, _CANDIDATES, _FACT_BYTES, _RARE = 80, 20, 8_000, 200
BRIEF_BYTES = 12_000


class Piece(NamedTuple):
    """A message, or `start:end` of a long one. `log` is set on the last piece of its log."""

    key: str
    message: Message
    start: int
    end: int
    project: Project
    log: tuple[int, int] | None = None

    @property
    def ref(self) -> str:
        return f"{self.key}#{self.message.seq}"

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]

    @property
    def mark(self) -> Mark:
        """The ledger's entry once this piece has been read."""
        message = self.message
        return Mark(message.seq, self.end % len(message.text), message.time, digest(message.text), self.log)


class Queue(NamedTuple):
    """A session's unread pieces. One that has failed goes alone, and in smaller requests for each cut-off reply."""

    key: str
    pieces: deque[Piece]
    failures: int = 0
    cut_offs: int = 0


def unread(runtime: Runtime, ledger: Ledger, source: SessionLog, messages: Sequence[Message]) -> deque[Piece]:
    first, offset = ledger.resume(source, messages)
    projects = {cwd: find_project(cwd, runtime.settings.memory_dir) for cwd in {message.cwd for message in messages}}
    pieces: deque[Piece] = deque()
    for message in messages[first:]:
        for start in range(offset, len(message.text), _PIECE_CHARACTERS):
            end = min(start + _PIECE_CHARACTERS, len(message.text))
            pieces.append(Piece(source.key, message, start, end, projects[message.cwd]))
        offset = 0
    if pieces:
        pieces[-1] = pieces[-1]._replace(log=source.signature[:2])
    return pieces


def next_batch(queues: list[Queue], budget: int) -> list[Piece]:
    """Take one request's pieces off the front of the queues."""
    first = queues[0]
    if first.cut_offs:
        budget = min(budget, sum(size(piece.text) + _PIECE_OVERHEAD for piece in first.pieces)) >> first.cut_offs
    project, batch = first.pieces[0].project.name, list[Piece]()
    for queue in queues[:1] if first.failures else [queue for queue in queues if not queue.failures]:
        while queue.pieces and queue.pieces[0].project.name == project:
            budget -= size(queue.pieces[0].text) + _PIECE_OVERHEAD
            if budget < 0 and batch:
                break
            batch.append(queue.pieces.popleft())
    queues[:] = [queue for queue in queues if queue.pieces]
    return batch


def brief_keys(project: Project) -> tuple[list[str], list[str]]:
    """The sections that a reply's `brief` and `project_brief` stand for."""
    return [GENERAL], [project_key(name) for name in project.names]


def _relevant(catalog: FactIndex, batch: list[Piece]) -> Iterator[int]:
    """The facts whose subjects share the rarest terms with what the user said, then the newest."""
    corpus = catalog.corpus(catalog.fact_numbers() & catalog.visible(batch[0].project.names))
    scores: Counter[int] = Counter()
    if len(corpus) > _FACTS // 4:
        said = fold(" ".join(piece.text for piece in batch if piece.message.role == "user"))
        for term in sorted(set(split_terms(said))):
            if len(term) > 1 and 0 < len(ids := corpus.holding([term], subject=True)) <= _RARE:
                scores.update(dict.fromkeys(ids, _RARE // len(ids)))
    by_age = catalog.index.newest(corpus.among(scores), len(scores))
    yield from sorted(by_age, key=lambda number: -scores[number])
    yield from (number for number in catalog.index.newest(corpus.ids, _FACTS) if number not in scores)


def gather(runtime: Runtime, catalog: FactIndex, batch: list[Piece], brief: Brief) -> Material:
    """All that the model is shown with a batch."""
    project, facts, room = batch[0].project, [], _FACT_BYTES
    for fact in catalog.corpus(catalog.fact_numbers()).records(list(islice(_relevant(catalog, batch), _FACTS))):
        version = fact.history[-1]._replace(value=fact.value[:200], note="", quote="")
        if (room := room - size(fact.fact + version.value) - _PIECE_OVERHEAD) < 0:
            break
        facts.append(fact._replace(history=(version,)))
    pending = catalog.index.labelled("pending") & catalog.visible(project.names)
    held = catalog.corpus(pending).records(catalog.index.newest(pending, _CANDIDATES))
    candidates = [one._replace(fact=one.fact[:100], value=one.value[:100], note="", quote="") for one in held]
    excerpts = [Excerpt(p.ref, p.message.role, runtime.clock.day(p.message.time), p.text) for p in batch]
    general, own = (
        mask(brief.part(*keys)).encode()[:BRIEF_BYTES].decode(errors="ignore") for keys in brief_keys(project)
    )
    return Material(excerpts, facts, candidates, general, own, project.name)
