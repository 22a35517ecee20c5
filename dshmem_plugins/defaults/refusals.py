"""The negative list in code: the wordings by which the default organizer knows what must not be kept.

Every pattern is matched against folded text, so it is written in lower case and with ASCII punctuation.
"""

import re
from typing import NamedTuple

from dshmem_core.plugin import Proposal, fold, split_terms


class Pattern(NamedTuple):
    """One kind of wording."""

    name: str
    regex: str
    example: str
    """A text that it matches. A test runs every example."""


class Table:
    """The patterns that stand for one idea."""

    def __init__(self, *patterns: Pattern, flags: re.RegexFlag = re.ASCII) -> None:
        """With re.ASCII, an English word has a boundary where it touches a Chinese one."""
        self.patterns = patterns
        self.flags = flags
        self._regex = re.compile("|".join(pattern.regex for pattern in patterns), flags)

    def is_found_in(self, text: str) -> bool:
        return self._regex.search(text) is not None

    def remove_from(self, text: str) -> str:
        return self._regex.sub("", text)


ABOUT_ORGANIZING = Table(
    Pattern("one of our tools", r"memory_(?:organize|note|recall|brief)", "called memory_note"),
    Pattern(
        "this organizing",
        r"\b(?:this|last|nightly|memory) (?:organi[sz](?:e|er|ing)\b|consolidation)",
        "the nightly consolidation",
    ),
    Pattern("what the organizer did", r"\borganizer (?:ran|run|read|scanned)", "the organizer ran"),
    Pattern("an organize run", r"\borgani[sz](?:e|ing) runs?\b", "two organize runs"),
    Pattern("a count of sessions", r"\b(?:scanned|organi[sz]ed|processed) \d+ sessions?", "processed 12 sessions"),
    Pattern("sessions scanned", r"sessions? (?:were )?scanned", "no sessions were scanned"),
    Pattern("this organizing, in Chinese", r"(?:本次|这次|上次|夜间|记忆)整理", "夜间整理"),
    Pattern("what was organized, in Chinese", r"整理(?:记忆|次数|过程|了 ?\d+ ?[场个次条])", "整理了 5 条"),
    Pattern("a count of sessions, in Chinese", r"扫描?了 ?\S{1,3} ?[场个]会话", "扫了三场会话"),
)

_START = r"(?<![\w./>)}*-])"  # not in the middle of a relative path, a tag or a glob
_HOST_LABELS = r"(?<![@\w.-])(?:[a-z0-9-]+\.){1,9}"  # not those of a mail address
_HOST_END = r"\b(?![.@]\w)"

ADDRESS = Table(
    Pattern("a path in the home folder", _START + r"~/[\w.]", "~/.config"),
    Pattern(
        "a well-known root folder",
        _START + r"/(?:home|users|tmp|var|etc|usr|opt|srv|mnt|root|data|private|volumes|work\w*|app)\b",
        "in /tmp",
    ),
    Pattern("another absolute path, but no API's route", _START + r"/(?!api/|v\d+/)[\w.-]+/[\w.-]", "/nix/store"),
    Pattern("a Windows drive", r"\b[a-z]:[\\/]", r"d:\work"),
    Pattern("a Windows share", r"\\\\\w", r"\\nas\photos"),
    Pattern("a URL", r"\b[a-z]+://", "https://shop"),
    Pattern("localhost", r"\blocalhost\b", "跑在localhost上"),
    Pattern("an IP address, but no version", r"(?<!version )(?<!版本 )\b\d{1,3}(?:\.\d{1,3}){3}\b", "192.0.2.7"),
    Pattern("a private host", _HOST_LABELS + r"(?:internal|local|lan|corp|example)" + _HOST_END, "db.internal"),
    Pattern(
        "a public host with two dots, since with one it is a brand such as Booking.com",
        _HOST_LABELS + r"[a-z0-9-]+\.(?:com|net|org|io|cn|dev|app|ai|cloud|co)" + _HOST_END,
        "shop.example.com",
    ),
    Pattern("the word host name", r"\bhost ?name\b|主机名", "the hostname is atlas"),
    Pattern("a host and its port", _START + r"[a-z][\w.-]*:\d{4,5}\b", "db:5432"),
    Pattern("a port", r"(?:\bports?\b|端口)\D{0,12}\d{2,5}", "端口是 8080"),
    Pattern("a server on a port", r"(?:server|服务)\D{0,12}(?:\bon|在) ?\d{4,5}", "the server is on 8080"),
)

ASKED_TO_REMEMBER = Table(
    Pattern("remember", r"remember|memori[sz]e|keep in mind", "keep in mind that"),
    Pattern("do not forget", r"don'?t forget|do not forget", "don't forget"),
    Pattern("note it", r"make a note|(?:note|save|store) (?:that|this|down)", "save this"),
    Pattern("for the future", r"for future", "for future reference"),
    Pattern("remember, in Chinese", r"记住|记下|记录|记一下|记着|记好|到记忆|别忘", "请记一下"),
)

# These look like the table above, and are taken out of a message before it is searched for that.
NOT_ASKED_TO_REMEMBER = Table(
    Pattern(
        "a negation",
        r"(?:don'?t|do not|no need to|never|not|can'?t|cannot) (?:remember|save|store)",
        "no need to remember",
    ),
    Pattern("a recollection or a question", r"(?:\bi|do you) (?:remember|save|store)", "do you remember"),
    Pattern("a reminder of a task", r"remember to", "remember to run it"),
    Pattern("a negation, in Chinese", r"(?:不用|不要|别|不必|无需|不需要|不)记", "不用记住"),
    flags=re.UNICODE,
)

# These make their whole sentence one-off.
JUST_FOR_NOW = Table(
    Pattern("at present", r"\b(?:right now|at the moment)\b", "at the moment"),
    Pattern("for the time being", r"\b(?:for now|for today|temporarily)\b", "just for today"),
    Pattern("an exception", r"\bthis once\b|\b(?:just|only|for) this time\b|\bthis time only\b", "just this once"),
    Pattern(
        "an order for this time",
        r"\b(?:use|skip|ignore|try|go with|leave)\b[^,.;]{0,60} this time\b(?! around)"
        r"|\bthis time,? (?:just |please )?(?:use|skip)",
        "skip the hooks this time",
    ),
    Pattern("for the time being, in Chinese", r"暂时|(?:今天|这次|临时)先", "今天先用 npm"),
)

# These make their own clause one-off, unless it changes a known fact: a change is often told with its time.
RECENT = Table(
    Pattern("a time of this day", r"\b(?:this (?:morning|afternoon|evening)|just now|tonight)\b", "this morning"),
    Pattern("today, but not from today on", r"\b(?<!from )(?<!as of )(?<!starting )(?<!since )today\b", "due today"),
    Pattern("today, but not from today on, in Chinese", r"(?<!从)(?<!自)今[天晚早](?!起|开始)", "今晚上线"),
    Pattern("just now or this time, in Chinese", r"刚才|刚刚|这一?次|本次", "刚才"),
)

# These make only their own clause one-off.
PASSING = Table(
    *JUST_FOR_NOW.patterns,
    Pattern("work under way", r"\b(?:still running|currently \w+ing|is in progress)\b", "currently debugging"),
    Pattern("an outage", r"\b(?:is|are) (?:failing|down|broken)\b", "ci is down"),
    Pattern(
        "a job's result",
        r"\b(?:backup|build|deploy\w*|tests?|job|migration) "
        r"(?:just |has |have )?(?:finished|failed|passed|succeeded)\b",
        "the backup has finished",
    ),
    Pattern("work under way, in Chinese", r"正在(?:跑|运行|构建|部署|调试|下载|排查)", "正在部署"),
    Pattern("a job's result, in Chinese", r"跑完了|挂了", "ci 挂了"),
)

# These outweigh the three tables above.
LASTING = Table(
    Pattern("from now on", r"\b(?:from now on|going forward)\b|以后|今后", "going forward"),
    Pattern("a rule", r"\b(?:always|never|by default)\b|一律|默认|总是|永远", "一律用 pnpm"),
    Pattern("a schedule", r"\bevery\b|每[天周月次年]", "每周五"),
    Pattern("a decision", r"\bdecided\b|决定|定下", "we decided"),
    Pattern("a change", r"\b(?:switched|moved|renamed)\b|[改换]成|搬[到家]", "刚刚搬到杭州"),
    Pattern("a condition", r"\b(?:if|when\w*)\b|如果|的时候", "whenever tests failed"),
)

_COMMAND = r"(?:ls|cd|rm|cat|grep|mkdir|sudo|echo|curl|git|npm|pip|docker)"

# What a subject never is.
FRAGMENT = Table(
    Pattern("a shell's prompt", r"^\$ ", "$ make"),
    Pattern("a heading or a comment", r"^#+ ", "## decision"),
    Pattern("a code fence", r"^```", "```sh"),
    Pattern("a command with an option", "^" + _COMMAND + r"(?: \S+)? -", "git commit -m"),
    Pattern("a bare command", r"^(?:ls|cd|pwd)$", "pwd"),
    Pattern("no word at all", r"^\W*$", "---"),
    flags=re.UNICODE,
)


def why_refused(proposal: Proposal) -> str | None:
    """The entry of the negative list that a proposal falls under, in words; None if there is none."""
    claim = fold(f"{proposal.fact} {proposal.value}")
    said = fold(proposal.said).replace("’", "'")
    if ABOUT_ORGANIZING.is_found_in(claim):
        return "it is about the organizing itself"
    if _has_unwanted_address(proposal, claim, said):
        return "it holds a path, host or port that the user did not ask to have remembered"
    if proposal.kind == "brief":  # which is there to say what is under way
        return None
    if _is_one_off(proposal, claim, said):
        return "it is one-off state"
    if proposal.fact_kind != "lesson" and FRAGMENT.is_found_in(fold(proposal.fact)):
        return "its subject is a command or a fragment"
    return None


def _has_unwanted_address(proposal: Proposal, claim: str, said: str) -> bool:
    """Whether a proposal has a path, host or port that the user did not ask to keep.

    A lesson may have one, being of no use without it. So may a fact that has one already, which must stay true.
    """
    if proposal.fact_kind == "lesson" or proposal.retire:
        return False
    if proposal.previous and (proposal.disputed or ADDRESS.is_found_in(fold(f"{proposal.fact} {proposal.previous}"))):
        return False
    return ADDRESS.is_found_in(f"{claim} {fold(proposal.note)}") and not _asks_to_remember(said)


def _asks_to_remember(said: str) -> bool:
    return ASKED_TO_REMEMBER.is_found_in(NOT_ASKED_TO_REMEMBER.remove_from(said))


def _is_one_off(proposal: Proposal, claim: str, said: str) -> bool:
    if proposal.until or proposal.disputed:  # it is stored with its end, or beside the old value
        return False
    if proposal.fact_kind == "lesson":  # whose evidence is a failure of that day
        return JUST_FOR_NOW.is_found_in(claim) or RECENT.is_found_in(claim)
    quote = fold(proposal.quote)
    if LASTING.is_found_in(f"{claim} {quote}"):
        return False
    if JUST_FOR_NOW.is_found_in(_sentence_before(quote, said) + f"{quote} {fold(proposal.approval)}"):
        return True
    stated = f"{claim}\n{_clause_that_states(proposal.value, quote)}"
    return PASSING.is_found_in(stated) or (RECENT.is_found_in(stated) and not proposal.previous)


def _sentence_before(quote: str, said: str) -> str:
    """The start of the quote's sentence, which the model may have left out."""
    if not quote or quote not in said:
        return ""
    before = said[: said.index(quote)]
    return re.split(r"[.。!?;] ?", before)[-1]


def _clause_that_states(value: str, quote: str) -> str:
    """The clause of the quote that has most of the value's terms."""
    value_terms = set(split_terms(fold(value)))
    clauses = re.split(r"[,;.。] ?", quote)
    return max(clauses, key=lambda clause: len(value_terms.intersection(split_terms(clause))))
