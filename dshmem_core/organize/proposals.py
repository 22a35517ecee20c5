"""Checking a model's reply, and writing what passes. Whatever the organizer plugin is, these checks hold."""

from typing import Any

import msgspec

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask, mask_value
from dshmem_core.base.projects import Project
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.batches import Piece
from dshmem_core.organize.brief import BriefRewrite
from dshmem_core.organize.evidence import Evidence, bears_on, supported_date, telling_terms
from dshmem_core.organize.model import BadReply
from dshmem_core.organize.report import Item, Report
from dshmem_core.runtime.registry import ORGANIZER, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store import notes
from dshmem_core.store.codec import evidence_of
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.organizing import Proposal

_MOST_PROPOSALS = 500


class _Entry(msgspec.Struct):
    fact: str
    value: str = ""
    quote: str = ""
    id: str = ""
    tags: list[str] | str = []
    note: str = ""
    scope: str = ""
    date: str = ""


def _entry(item: Any) -> _Entry:
    """A proposal with its secrets masked. Raises ValidationError."""
    if isinstance(item, dict):
        item = {key: str(one).lower() if isinstance(one, bool) else one for key, one in item.items() if one is not None}
    entry = msgspec.convert(item, _Entry)
    fact, typed = mask(drop_surrogates(entry.fact)).strip(), drop_surrogates(entry.value).strip()
    tags = [mask(drop_surrogates(tag)).strip() for tag in ([entry.tags] if isinstance(entry.tags, str) else entry.tags)]
    return msgspec.structs.replace(
        entry,
        fact=fact,
        value=mask_value(fact, typed),
        quote=mask(drop_surrogates(entry.quote)).strip(),
        id=drop_surrogates(entry.id),
        tags=[tag for tag in tags if tag and fold(tag) != "pinned"],  # only a person, or their agent, pins
        note=mask(drop_surrogates(entry.note)),
    )


class Applier:
    """Applies one reply within one change. `report` says what came of each proposal."""

    def __init__(self, runtime: Runtime, change: Transaction, batch: list[Piece]) -> None:
        self._runtime, self._change, self._batch = runtime, change, batch
        self._project, self._clock = batch[0].project, runtime.clock
        self._unproven: list[set[str]] = []
        self.report = Report()

    def apply(self, reply: dict[str, Any], shown: tuple[str, str]) -> Report:
        """`shown` has the digests of the two parts of the brief as the model saw them. Raises BadReply."""
        expected = {"facts": list, "candidates": list, "brief": str, "project_brief": str}
        if reply and not reply.keys() & expected.keys():
            raise BadReply(f"The model's JSON has none of the keys {', '.join(expected)}.")
        for key, shape in expected.items():
            if not isinstance(reply.get(key) or shape(), shape):
                raise BadReply(f'In the model\'s reply, "{key}" is not {"a list" if shape is list else "text"}.')
        items = [(kind, item) for kind in ("fact", "candidate") for item in reply.get(f"{kind}s") or ()]
        if len(items) > _MOST_PROPOSALS:
            raise BadReply(f"The model's reply has {len(items)} proposals; the limit is {_MOST_PROPOSALS}.")
        evidence, proven = Evidence(self._batch), []
        for kind, item in items:
            try:
                entry = _entry(item)
            except msgspec.ValidationError as error:
                self._refuse(_Entry(mask(drop_surrogates(str(item)))), f"it is malformed: {error}")
                continue
            if isinstance(found := evidence.find(entry.quote), str):
                self._doubt(entry)
                self._refuse(entry, found)
            else:
                proven.append((found, kind, entry))
        for piece, kind, entry in sorted(proven, key=lambda it: (it[0].message.time, it[0].message.seq)):
            try:
                why = self._objection(kind, entry, piece) or self._store(kind, entry, piece)
            except InputError as error:
                why = str(error)
            if why:
                self._refuse(entry, why)
        rewrite = BriefRewrite(self._batch, self._unproven, self._plugin_objection)
        parts = [reply.get("brief") or "", reply.get("project_brief") or ""]
        self.report.brief_updated = rewrite.apply(self._change, self._clock, parts, shown)
        for what, text, why in rewrite.refused:
            self._refuse(_Entry(what, text), why)
        return self.report

    def _refuse(self, entry: _Entry, why: str) -> None:
        self.report.refused.append({"fact": entry.fact[:200], "value": entry.value[:200], "why": why})

    def _doubt(self, entry: _Entry) -> None:
        """Remember a claim that the user never made, so that it cannot get in through the brief instead."""
        self._unproven += [
            terms for text in (f"{entry.fact} {entry.value}", entry.quote) if (terms := telling_terms(text))
        ]

    def _plugin_objection(self, proposal: Proposal) -> str:
        choice = self._runtime.settings.organizer
        with plugin_errors(ORGANIZER, choice):
            why = self._runtime.plugins.get(ORGANIZER, choice).refuse(proposal)
        return mask(drop_surrogates(why))[:300] if why else ""

    def _objection(self, kind: Any, entry: _Entry, piece: Piece) -> str:
        catalog = self._change.catalog
        if not entry.fact or (kind == "fact" and not entry.value):
            return "it has no subject or no value"
        if MASK in entry.fact + entry.value:
            return "it holds a secret"
        if entry.id and (rows := catalog.with_id(entry.id, Fact)):
            if not any(fold(row.record.fact) == fold(entry.fact) for row in rows):
                return f'its id is that of another subject, "{rows[0].record.fact[:80]}"'
            if not self._project.sees(rows[0].record.project):
                return "its id is that of another project's fact"
        closed = catalog.index.labelled("rejected", "retired") & catalog.index.labelled(f"ref:{piece.ref}")
        for row in (*catalog.rows(closed), *catalog.named(entry.fact, Candidate)):
            old = row.record
            quotes = [fold(one.quote) for one in evidence_of(old) if one.quote]
            same_words = row.number in closed and any(q in fold(entry.quote) or fold(entry.quote) in q for q in quotes)
            if isinstance(old, Fact) and same_words:
                return "a fact from these words was retired"
            if isinstance(old, Candidate) and old.status == "rejected" and self._project.sees(old.project):
                when = old.rejected_at or (old.last_seen and self._clock.at(old.last_seen))
                if same_words or (fold(old.value) in ("", fold(entry.value)) and piece.message.time <= when):
                    return "it was rejected as a candidate"
        said = piece.message.text
        return self._plugin_objection(
            Proposal(kind, entry.fact, entry.value, entry.quote, entry.note, tuple(entry.tags), said)
        )

    def _store(self, kind: str, entry: _Entry, piece: Piece) -> str:
        """Write a fact if the user's words bear it out, else a candidate. Returns why neither was written, if so."""
        clock, catalog = self._clock, self._change.catalog
        at = min(piece.message.time, clock.now())
        item = {"fact": entry.fact, "value": entry.value, "quote": entry.quote, "ref": piece.ref}
        if piece.message.role != "user":
            self._doubt(entry)
            return self._hold(entry, at, item | {"why": "only the assistant said it"})
        if kind == "candidate":
            return self._hold(entry, at, item)
        if not bears_on(entry.fact, entry.value, piece.message.text):
            self._doubt(entry)
            return self._hold(entry, at, item | {"why": "the quoted message does not have this value"})
        day = supported_date(entry.date, entry.quote, clock.day(at))
        known = [row.record for row in catalog.with_id(entry.id, Fact)] if entry.id else []
        scope = entry.scope if entry.scope in ("user", "project") else ""
        id = entry.id if known and (known[0].project or scope != "project") else ""
        draft = Fact(
            id, entry.fact, (Version(entry.value, day, entry.note, at, piece.ref, entry.quote),), tuple(entry.tags)
        )
        noted = notes.note(self._change, clock, draft, self._project, scope=scope, live=False)
        item |= {"id": noted.fact.id, "project": noted.fact.project}
        if noted.status == "yielded":
            return self._hold(entry, at, item | {"why": "it differs from a value typed by hand"})
        if noted.status == "unchanged":
            self.report.confirmed += 1
        elif noted.status == "created":
            self.report.added.append(item)
        else:
            more = (
                {"previous": noted.previous}
                if noted.previous
                else {"why": "an earlier value; a later one stays current"}
            )
            self.report.changed.append(item | more)
        return ""

    def _hold(self, entry: _Entry, at: str, item: Item) -> str:
        for row in self._change.catalog.named(entry.fact):
            values = ["", *(fold(version.value) for version in row.record.history)]
            if self._project.sees(row.record.project) and fold(entry.value) in values:
                return "it is already a fact"
        draft = Candidate(
            "",
            notes.without_noise(entry.fact),
            value=entry.value,
            tags=tuple(entry.tags),
            note=entry.note,
            last_seen=self._clock.day(at),
            at=at,
            ref=item["ref"],
            quote=entry.quote,
        )
        project = Project() if entry.scope == "user" else self._project
        held = notes.propose(self._change, self._clock, draft, project)[0]
        if held.status != "pending":
            return f"it is already {held.status}"
        self.report.candidates.append(item | {"id": held.id})
        return ""
