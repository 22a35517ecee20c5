"""Finding the secrets that only their surroundings give away: a label, a column's heading or a subject."""

from collections.abc import Iterable, Iterator

from dshmem_core.base.masking import words
from dshmem_core.base.masking.columns import Column, read_column
from dshmem_core.base.masking.labels import Label, find_labels, names_a_topic, split_words
from dshmem_core.base.masking.leading import find_in_use, find_leading
from dshmem_core.base.masking.links import LINKS
from dshmem_core.base.masking.nearby import find_in_value, find_near
from dshmem_core.base.masking.records import Proof, Secret, compiled, lower_in_place
from dshmem_core.base.masking.values import Slot, read_secret

CONTEXT = 80  # characters on each side of a label that a link may ask about

_UNREADABLE_AHEAD = r"[\s\S]{0,120}? (?: \d[A-Za-z] | [A-Za-z]\d | [a-z][A-Z]{2}[a-z] | \d{4} | [!@#$%^&*]\w )"
_PREPOSITIONS = frozenset({"for", "of", "on", "to", "at", "in", "i", "we", "that", "here"})
_ABSTRACT_ENDINGS = ("er", "ers", "or", "ery", "ion", "ity", "ment", "ing", "ed", "ence", "ance")  # approver, delivery
_CHINESE_SYSTEM = r"[ -]+ [^\x00-\x7f]{4} | [ -]* 管理[员后]"  # set apart from the label, it names a system
_JUST_CHANGED = r"\ (?:last\ \w+|today|yesterday|again|back) | .{0,3}(?:重置|修改|更新?)"
_NAMES_THE_NEXT = r"[A-Za-z ]{1,30} (?: :\  | \ =\  | → | -> )"  # as "guest network: " does
# What a value may start with before it comes to the secret that its subject promises.
_LEAD_IN = r"""
    (?i: (?: (?:now\ |\w{2,20}\ (?:says|said)\ )?it(?:'?s|\ is(?:\ now)?) | now | currently | still
      | (?:changed|set|reset)\ to
      | user(?:name)?:?\ \S{1,40}[,;]
         | (?:prod|staging|dev|test|new|old|current|temp|temporary|admin|root)[:,] )\ (?!pass)
       | (?:现在|还)?是\ ? | (?:已经?)?[改换][成为]了?\ ? )?"""


def find_after_labels(text: str, lowered: str, labels: Iterable[str]) -> Iterator[Secret]:
    """The secrets that stand beside these labels in `text`. `lowered` is the same text in lower case."""
    done = 0
    column = Column([], 0, 0)
    for label in find_labels(text, lowered, labels):
        if label.start < done:
            continue
        if not column.heading_end <= label.start < column.end and label.proof <= Proof.RANDOM:
            column = read_column(text, label) or column
            if label.start < column.heading_end:
                yield from column.secrets
        leading = find_leading(text, label)
        if leading:
            yield leading
        if _is_hopeless(text, label):
            continue
        slot = _slot_after(text, label)
        secret = read_secret(text, slot) if slot else None
        if secret:
            done = secret.end
            yield secret
        else:
            yield from find_near(text, label, done)


def find_under_subject(subject: str, value: str) -> list[Secret]:
    """The secrets in a fact's value that a label in its subject gives away."""
    labels = list(find_labels(subject, lower_in_place(subject)))
    if not labels:
        return []
    label = min(labels, key=lambda label: _subject_proof(subject, label))
    proof = _subject_proof(subject, label)
    lead_in = compiled(r"\s*+" + _LEAD_IN).match(value)
    first = read_secret(value, Slot(lead_in.end() if lead_in else 0, proof, is_pair=label.is_pair))
    if first and value.isascii() and len(value.split()) == 1:
        return [Secret(0, len(value), by_label=True)]
    secrets = list(find_in_value(value, label, is_promised=proof <= Proof.MIXED))
    if not names_a_topic(subject.replace(subject[label.start : label.end], " ")):
        secrets += find_in_use(value, label)
    if first and not (secrets and compiled(_NAMES_THE_NEXT).match(value)):
        secrets.append(first)
    return secrets


def _is_hopeless(text: str, label: Label) -> bool:
    """Whether a label is vague, as is common in code and prose, and nothing that could be its secret comes soon."""
    if label.proof <= Proof.MIXED or label.is_pair:
        return False
    return not compiled(_UNREADABLE_AHEAD).match(text, label.end)


def _subject_proof(subject: str, label: Label) -> Proof:
    """What a value must look like under a subject that has `label` in it."""
    before = subject[max(label.start - CONTEXT, 0) : label.start]
    after = subject[label.end : label.end + CONTEXT]
    # In "password for the file server", what follows "for" names a system, whatever its words are.
    compound = compiled(r"\ (?:for|of|on|to|at|in|after|since|from)\ | [(（]").split(after)[0]
    next_word = compound.strip().partition(" ")[0]
    if _asks_about(before) or (names_a_topic(next_word) and not compiled(_CHINESE_SYSTEM).match(compound)):
        return max(label.proof, Proof.RANDOM)
    following = [word for word in split_words(compound) if word not in words.SYSTEMS]
    if not following:
        return label.proof
    heads_a_compound = not any(map(str.isalpha, before)) and following == split_words(compound)
    if heads_a_compound or names_a_topic(compound) or following[0].endswith(_ABSTRACT_ENDINGS):
        return max(label.proof, Proof.NOT_PROSE)  # it may be a thing that has to do with passwords
    return label.proof


def _asks_about(before: str) -> bool:
    """Whether the words before a label ask about the secret ("where to find the"), and do not name its system."""
    if not names_a_topic(before):
        return False
    if not before.isascii():
        return any(word in before for word in words.CHINESE_QUESTIONS.split())
    found = split_words(before)
    return not words.QUESTIONS.isdisjoint(found) or not _PREPOSITIONS.isdisjoint(found)


def _slot_after(text: str, label: Label) -> Slot | None:
    """Where a label's value starts, by the first link that fits."""
    before = text[max(label.start - CONTEXT, 0) : label.start]
    after = text[label.end : label.end + CONTEXT]
    for link in LINKS:
        if link.hints and not any(map(after.__contains__, link.hints)):
            continue
        found = compiled(link.pattern).match(text, label.end)
        if not found:
            continue
        if link.before and not compiled(rf"(?:{link.before})\Z").search(before):
            continue
        which = found.groupdict().get("which") or ""
        proof_after_words = _proof_after_words(which)
        if proof_after_words is Proof.LONG_RANDOM and label.proof >= Proof.RANDOM:
            return None  # "the key commit is ..."
        proof = max(label.proof, link.proof, proof_after_words)
        if before.lower().endswith(("forgot ", "forgotten ", "忘记")):
            proof = max(proof, Proof.RANDOM)
        return Slot(found.end(), proof, link.is_prose, link.is_one_word, label.is_pair)
    return None


def _proof_after_words(which: str) -> Proof:
    """What a value must look like when the words `which` stand between it and its label."""
    found = split_words(which)
    if found and (found[0] in _PREPOSITIONS or which.startswith(" (")):
        return Proof.NONE
    if compiled(_JUST_CHANGED).fullmatch(which):
        return Proof.NONE
    if names_a_topic(which):
        return Proof.LONG_RANDOM
    return Proof.NONE if words.SYSTEMS.issuperset(found) else Proof.MIXED
