"""Whether the user's message approves something that the assistant has just proposed, and which passage that is."""

import re
from typing import NamedTuple

from dshmem_core.organize.applying.talk import Said
from dshmem_core.organize.language.orders import is_standing_order, is_unsafe_order
from dshmem_core.organize.language.patterns import Pattern, any_of, compiled
from dshmem_core.organize.language.terms import comparable, distinctive_terms, sentences

MAX_PASSAGE_CHARACTERS = 600
_MAX_ANSWER_CHARACTERS = 300  # an approval stands at the start of a message
_MAX_PICKS = 8  # lines of an answer that are held against a menu
_ITEM = r"\s*(?:[-*]|\d+[.)]) "
_MAX_TERMS_AFTER_OK = 2  # with more, "ok" only opens another request

ASSENT = (
    Pattern("taking the advice", r"\bgo with (?:it|that|this|your|the plan)\b|\bas you suggest", "go with that"),
    Pattern(
        "yes",
        r"^\W*(?:y|yes|yeah|yea|yep|yup|sure|agreed?|approved?|correct|exactly|absolutely|lgtm|\+1|👍)(?!\w)",
        "yep",
    ),
    Pattern(
        "a go-ahead",
        r"\b(?:go ahead|go for it|proceed|ship it|please do|i agree|(?<!not )approved?"
        r"|implement (?:it|th|both|all))",
        "go ahead",
    ),
    Pattern(
        "do it",
        r"(?:^|[,.] |\b(?:let'?s|please|ok|okay|just|then|you) )(?:do|fix|apply|add|try) "
        r"(?:it|that|this|so|both|all|them)\b",
        "do it",
    ),
    Pattern(
        "praise",
        r"\b(?:(?:sounds|looks) (?:good|great|right|fine)|makes sense|good (?:idea|plan|call)|works for me)",
        "makes sense",
    ),
    Pattern(
        "yes, in Chinese", r"^\W*(?:是的|对(?!了)|可以|同意|批准|没问题|行)|就这[样么]|就按|按你|照你|听你", "就这么办"
    ),
)
WEAK_ASSENT = (
    Pattern("ok", r"^\W*(?:ok|okay|k|fine|alright|great|good|cool|perfect|right)\b", "ok"),
    Pattern("ok, in Chinese", r"^\W*[好嗯]", "好的"),
)
# With a word of the proposal after them, these choose it.
TAKING = (
    Pattern(
        "taking", r"\b(?:let'?s|go with|use|take|pick|prefer|stick|keep|switch to|we can|i want|only do)\b", "let's"
    ),
    Pattern("taking, in Chinese", r"[用选]|改成|换成", "就用"),
)
DECLINING = (
    Pattern(
        "no",
        r"^\W*(?:(?:ok|okay|yes|yeah|hmm+)\W+(?:but )?)?(?:no|nope|nah|not|don'?t|do not|never|wait|stop|hold)\b",
        "nope",
    ),
    Pattern("not now", r"\b(?:let'?s not|rather not|not (?:yet|now|sure)|let me think|i'll think|maybe)\b", "not yet"),
    Pattern("no, in Chinese", r"^\W*(?:好的?\W*)?(?:不(?!错)|别|先不|先别|算了|等等)|再想想|考虑一下", "先不要"),
)

PROPOSING = (
    Pattern(
        "an offer",
        r"\b(?:shall|should|can|could|may) (?:i|we)\b|\bwant me\b|\b(?:would|do) you (?:like|prefer|want|rather)",
        "shall i",
    ),
    Pattern(
        "advice", r"\b(?:recommend|suggest|propos|option|alternativ|approach|plan\b|let'?s\b|how about)", "i suggest"
    ),
    Pattern("what could be done", r"\b(?:i|we)(?:'d|'ll| would| will| could| can| should)\b|\bif you\b", "i'd"),
    Pattern("a question", r"\?", "which?"),
    Pattern("the same, in Chinese", r"建议|推荐|方案|要不要|是否|可以|打算|计划|不如", "我建议"),
)
# A question that asks for a verdict on all that came before it.
ASKING_FOR_A_VERDICT = (
    Pattern(
        "going ahead",
        r"\b(?:go ahead|proceed|(?:do|apply|implement|make|fix|add|tackle|start|with) "
        r"(?:it|that|this|these|those|them|so|both|the))\b",
        "go ahead",
    ),
    Pattern(
        "agreement",
        r"\b(?:ok|okay|agreed?|good|right|work for you|thoughts|think|which|prefer)\b.{0,30}\?",
        "sound good?",
    ),
    Pattern("the same, in Chinese", r"(?:可以|行|好|同意|这样做|这么[做改])吗|怎么样|如何|哪", "可以吗"),
)

# A standing order needs more than that: words that put it forward, or a question that names no other job.
ADOPTING = (
    Pattern("advice", r"\b(?:recommend|suggest|propos|plan\b|convention|options?\b).*:$", "i suggest:"),
    Pattern("a bare verdict", r"\b(?:go ahead|proceed|do (?:that|this|so)|ok|okay|agreed?|good|for you)\?", "agreed?"),
    Pattern("the same, in Chinese", r"(?:建议|推荐|方案).*:$|(?:可以|行|好|同意)吗|怎么样", "可以吗"),
)
EXPLAINING = Pattern("a request to explain", r"^\W*(?:what|why|how)\b|\bexplain\b|为什么|解释|什么意思", "why 2?")

_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4", "一": "1", "二": "2", "三": "3", "四": "4"}
_LABEL = r"(?:\d{1,2}|[a-f])"
CHOICES = (
    Pattern(
        "a label alone",
        rf"^\W*(?:(?:no|yes|ok|okay|just)\W+)?{_LABEL}(?:(?: and | ?[,+&和] ?){_LABEL})*(?:\W*$|[,.)] | please| is )",
        "2",
    ),
    Pattern(
        "a verb and a label",
        rf"(?:\b(?:do|option|with|for|pick|take|use|try|fix|prefer|choose|have|want|like|implement|number) "
        r"|#|方案 ?|[选用按做] ?)"
        rf"\(?(?!a [a-z])(?:#?{_LABEL}(?: and |, ?| ?[+和] ?)?)+\b",
        "do c",
    ),
    Pattern("an ordinal", r"\bthe (?:first|second|third|fourth)\b|(?:第|方案)[一二三四]", "the second"),
)

_ASSENT = compiled(ASSENT)
_WEAK_ASSENT = compiled(WEAK_ASSENT)
_TAKING = compiled(TAKING)
_DECLINING = compiled(DECLINING)
_PROPOSING = compiled(PROPOSING)
_ASKING_FOR_A_VERDICT = compiled(ASKING_FOR_A_VERDICT)
_ADOPTING = compiled(ADOPTING)
_CHOICE = re.compile(any_of(CHOICES), re.ASCII)
_NEGATED_CHOICE = re.compile(r"(?:not|n't|dont|never|不要|不|别) ?$")
_LABEL_IN_CHOICE = re.compile(rf"\b{_LABEL}\b|{'|'.join(_ORDINALS)}", re.ASCII)
_NUMBERED_POINT = re.compile(r"^\s*(\d{1,2})(?:[.)] |[、）])\s*(\S.*)", re.MULTILINE)
# Where an option starts: "1. ", "**B)** ", "Option C:" or "方案二：", also in the middle of a line.
_OPTION = re.compile(
    rf"(?:(?i:option)\s|方案\s?)(?P<named>(?i:{_LABEL})|[一二三四])(?![A-Za-z0-9])"
    rf"|^[ \t*#|-]{{0,6}}(?P<listed>(?i:{_LABEL}))\**(?:[.:]\**\s|[)）、：]| [—|-] )"
    rf"|(?<=[\s:：;；，。(（])(?P<inline>(?i:{_LABEL})(?=[)）])|[A-F](?=[.:] ))",
    re.MULTILINE,
)


class Passage(NamedTuple):
    """An option in the assistant's message, or a paragraph that is none."""

    label: str
    """Such as "2" or "c"; empty for a paragraph."""
    text: str


def approved_passage(proposer: Said, answer: Said, *, quote: str, value: str) -> str:
    """The passage that has `quote`, or else most of `value`, if the answer approves it; else empty."""
    words = comparable(answer.own)[:_MAX_ANSWER_CHARACTERS]
    if re.search(EXPLAINING.regex, _first_sentence(words)) and not _ASSENT.match(words):
        return ""
    passages = _passages(proposer.own)
    points = {label: comparable(reply) for label, reply in _NUMBERED_POINT.findall(answer.own)}
    if len(points) > 1:  # "1. no  2. yes" answers two questions, and chooses neither by its number
        agreed = [one for one in passages if one.label in points and _is_assent(points[one.label], one.text)]
        return _best(agreed, quote, value, is_chosen=True)

    chosen = _labels_chosen(words) & {passage.label for passage in passages}
    if chosen:
        return _best([one for one in passages if one.label in chosen], quote, value, is_chosen=True)

    passage = _best(passages, quote, value)
    if not passage:
        return ""
    if _picks(answer, passage):
        return passage
    if not _is_assent(words, passage):
        return ""
    is_proposed = proposer.chunk.message.is_plan or _is_put_forward(passage, proposer)
    return passage if is_proposed else ""


def _first_sentence(text: str) -> str:
    return next(iter(sentences(text)), "")


def _passages(text: str) -> list[Passage]:
    passages: list[Passage] = []
    label = ""
    for paragraph in re.split(r"\n\s*\n", text):
        is_heading_of_last = bool(label) and len(sentences(passages[-1].text)) == 1 and "?" not in paragraph
        options = list(_OPTION.finditer(paragraph))
        starts = [option.start() for option in options]
        opening = paragraph[: starts[0]] if starts else paragraph
        if is_heading_of_last and not options:
            passages[-1] = Passage(label, f"{passages[-1].text}\n{opening}")
        elif opening.strip():
            passages.append(Passage("", opening.strip()))
        label = ""
        for option, end in zip(options, [*starts[1:], len(paragraph)], strict=False):
            written = (option["named"] or option["listed"] or option["inline"]).lower()
            label = _ORDINALS.get(written, written)
            passages.append(Passage(label, paragraph[option.start() : end].strip()))
    return passages


def _labels_chosen(words: str) -> set[str]:
    labels = set()
    for choice in _CHOICE.finditer(words):
        if not _NEGATED_CHOICE.search(words[: choice.start()]):
            labels |= {_ORDINALS.get(label, label) for label in _LABEL_IN_CHOICE.findall(choice[0])}
    for label in list(labels):
        if label in ("1", "2", "3", "4"):  # "the second" is b, if the options have letters
            labels.add("abcd"[int(label) - 1])
    return labels


def _best(passages: list[Passage], quote: str, value: str, *, is_chosen: bool = False) -> str:
    """The passage that has most of the quote, or else of the value. A chosen one needs none of the value's words."""
    terms = distinctive_terms(quote or value)
    best = max(passages, key=lambda passage: len(terms & distinctive_terms(passage.text)), default=None)
    if best is None:
        return ""
    shared = terms & distinctive_terms(best.text)
    if quote and is_chosen and not _is_within(quote, best.text) and not _is_within(best.text, quote):
        return best.text if len(shared) * 2 > len(terms) else ""
    return best.text if shared or is_chosen else ""


def _is_within(part: str, whole: str) -> bool:
    return comparable(part).strip(" .,;。，；") in comparable(whole)


def _picks(answer: Said, passage: str) -> bool:
    """Whether a line of the answer is how an item of the passage starts, as when a host shows a menu."""
    items = [comparable(line).lstrip("-0123456789.) ") for line in passage.splitlines() if re.match(_ITEM, line)]
    lines = [comparable(line) for line in answer.own.splitlines() if len(distinctive_terms(line)) > 1]
    return any(item.startswith(line) for line in lines[:_MAX_PICKS] for item in items)


def _is_assent(words: str, passage: str) -> bool:
    first_sentence = _first_sentence(words)
    named = distinctive_terms(passage)
    if _DECLINING.search(first_sentence):  # but "no, use the queue" takes what it names
        _, _, rest = first_sentence.partition(",")
        takes_another = _TAKING.search(rest) and not _DECLINING.search(rest)
        return bool(takes_another and named & distinctive_terms(_TAKING.sub(" ", rest)))
    if _ASSENT.search(first_sentence):
        return True
    if first_sentence.endswith("?"):
        return False
    others = distinctive_terms(_TAKING.sub(" ", _WEAK_ASSENT.sub("", first_sentence)))
    if _WEAK_ASSENT.search(first_sentence) and len(others) <= _MAX_TERMS_AFTER_OK:
        return True
    is_taken = _WEAK_ASSENT.search(first_sentence) or _TAKING.search(first_sentence) or others <= named
    return bool(is_taken and others & named)


def _is_put_forward(passage: str, proposer: Said) -> bool:
    """Whether the assistant proposes a passage, and does not merely show it before asking about something else."""
    offers = [words for words in map(comparable, sentences(proposer.own)) if _PROPOSING.search(words)]
    orders = [one for one in sentences(passage) if is_standing_order(one) or is_unsafe_order(one)]
    terms = distinctive_terms(" ".join(orders) or passage)
    if any(len(terms & distinctive_terms(offer)) >= min(2, len(terms)) for offer in offers):
        return True
    if orders:
        return not is_unsafe_order(passage) and any(map(_ADOPTING.search, offers))
    if _PROPOSING.search(comparable(passage)):
        return True
    return any(offer.endswith(":") or _ASKING_FOR_A_VERDICT.search(offer) for offer in offers)
