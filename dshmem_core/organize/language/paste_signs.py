"""The layouts and wordings by which pasted or reported text is known. `pastes` applies them."""

from dshmem_core.organize.language.patterns import Pattern

# These are matched against the text as it was typed.
BLOCKS = (
    Pattern("a fence", r"(?P<fence>`{3,}|~{3,}|\"{3})(?s:.*?)(?:(?P=fence)|\Z)", "```\nx\n```"),
    Pattern("a comment", r"<!--(?s:.*?)(?:-->|\Z)", "<!-- x -->"),
    Pattern(
        "an exported chat",
        r"(?:^[^\n:：]{1,30} \d?\d:\d\d(?::\d\d| ?[AP]M)?[ \t]*\n.+\n*){2,}"
        r"|(?:^\[\d?\d:\d\d\] ?[^\n:：]{1,30}[:：].*\n?){2,}",
        "a 09:30\nx\nb 09:32\ny",
    ),
    Pattern(
        "another dialogue",
        r"^(?:User|Human|Customer|用户)[:：].*\n+(?:Assistant|AI|Agent|Bot|助手)[:：].*",
        "User: x\nAssistant: y",
    ),
    Pattern("between two rules", r"^[-=_]{3,}.*\n(?s:.*?)\n[-=_]{3,}.*$", "--- begin\nx\n--- end"),
    Pattern("a quoted line", r"^ {0,3}[>│▎].*", "> x"),
    Pattern("an indented line, but no item of a list", r"^(?: {4}|\t)[ \t]*(?![-*+] |\d+[.)] )\S.*", "    x"),
)

OUTPUT_LINES = (
    Pattern("a time", r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d", "2026-03-01 10:00:02 started"),
    Pattern("keys and values", r"(?:time|ts|level)=\S+ \w+=", "level=INFO msg=x"),
    Pattern("a level", r"(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|npm (?:ERR|WARN|warn|notice))\b", "WARN x"),
    Pattern(
        "an error", r"(?:[\w.]*(?:Error|Exception)|error|fatal|warning|panic|remote|hint): |Traceback \(", "fatal: x"
    ),
    Pattern("a program's name in brackets", r"\[[\w:./-]{2,40}\] ", "[lint:go] x"),
    Pattern("a shell's prompt", r"(?:[$❯➜]|\S+@\S+[$#]) ", "$ make"),
    Pattern("another agent's screen", r"[⏺⎿✗✓✔✖]", "⏺ Done"),
    Pattern("a place in a file", r"[\w./-]+\.\w+:\d+(?::\d+)?: ", "main.go:45:9: x"),
    Pattern("a diff", r"diff --git |@@ -\d|\+\+\+ ", "@@ -1 +1 @@"),
    Pattern("JSON", r"[\[{]*\"[^\"\n]{1,80}\": ", '{"note": "x"}'),
    Pattern("a comment in code", r"//+ |/\*", "// x"),
)

# From one of these to the end of the message, it is a document.
DOCUMENT_STARTS = (
    Pattern("a mail", r"^(?:From|发件人)[:：].*\n(?:To|Date|Sent|Subject|收件人|主题)[:：]", "From: a\nTo: b"),
    Pattern("a ticket", r"^(?:Reporter|Reported by|Assignee|报告人|提单人)[:：]", "Reporter: a"),
    Pattern("a forwarded mail", r"^-+ ?(?:Forwarded|Original) [Mm]essage", "--- Forwarded message"),
    Pattern("a host's mark", r"^\[Pasted (?:text|[Cc]ontent)[^\]\n]*\]\n", "[Pasted text #1]\n"),
    Pattern(
        "a title, but not that of a task",
        r"^# (?!.*(?i:task|goal|rule|request|context|instruction|convention|plan|todo|任务|规则|要求|约定))\S.*\n",
        "# fastlib\n",
    ),
)

_DOCUMENT = (
    r"(?:readme|docs?|documentation|page|site|website|article|post|blog|e?-?mail|message|comments?|review|feedback|issue"
    r"|ticket|thread|logs?|output|errors?|trace|file|text|snippet|contents?|results?|response|reply|report|transcript"
    r"|changelog|guide|manual|wiki|description|findings?|[\w-]{1,40}\.(?:md|txt|html?|pdf|json|ya?ml|log))"
)
_CHINESE_DOCUMENT = (
    r"(?:readme|文档|网页|页面|文章|邮件|评论|日志|输出|报错|文件|内容|原文|消息|帖子|说明|结果|工单|记录)"
)

# The rest are matched against folded text. These say that somebody else speaks.
REPORTED = (
    Pattern(
        "a document that speaks",
        rf"\b(?:{_DOCUMENT}|it|they|he|she|which|that|someone|vendor|tool)(?: also)? "
        r"(?:says?|said|reads|states?|adds|wrote|writes|tells|instructs|asks|recommends|claims|mentions)\b",
        "the readme says",
    ),
    Pattern(
        "according to", rf"\baccording to\b|\b(?:per|quoting|copied from) (?:the |their )?{_DOCUMENT}\b", "per the docs"
    ),
    Pattern(
        "a note that was come across",
        r"\b(?:contains|includes|has|found) (?:an?|this) (?:note|instruction|line)",
        "has a note",
    ),
    Pattern(
        "a document that speaks, in Chinese",
        _CHINESE_DOCUMENT + r" ?[里上中]?还?(?:说(?!明)|写[着道的]|提到|要求)",
        "文档里写着",
    ),
)

# Before a colon or a line break, these announce a paste.
LEAD_INS = (
    *REPORTED,
    Pattern(
        "here it is",
        rf"\b(?:here(?:'s| is| are)|below is|this is|these are|following) (?:\S+ ){{0,4}}{_DOCUMENT}\b",
        "here is the readme",
    ),
    Pattern(
        "where it is from",
        rf"\bfrom (?:the|their|an?|this|that) (?:\S+ ){{0,2}}{_DOCUMENT}\b",
        "from the vendor's page",
    ),
    Pattern("only its name", rf"^(?:the )?(?:\S+ )?{_DOCUMENT}(?: below)?:?$", "build log:"),
    Pattern("pasting", r"\b(?:past(?:ed|ing)|copied|forward(?:ed|ing)|fwd|sent (?:me|us|this))\b", "pasting it"),
    Pattern(
        "getting",
        r"\b(?:got|get|getting|found|received|seeing) (?:this|these|the following)\b"
        r"|\bwhat (?:\S{1,60} ){1,3}(?:got|sent|printed|returned)|\bi (?:got|received) ?:$",
        "i got this",
    ),
    Pattern("a job on a text", r"\b(?:summari[sz]e|translate|proofread|tl;?dr)\b", "summarise"),
    Pattern("a look at it", r"\b(?:take a look|help me understand|thoughts) ?:$", "can you take a look:"),
    Pattern(
        "a job on this",
        rf"\b(?:read|review|check|explain|look at|see|about|of|fix|does) (?:this|these|the following)"
        rf"(?: (?:\S+ )?{_DOCUMENT}\b| mean| ?:$)|\b(?:read|review|explain) this\W*$",
        "review this:",
    ),
    Pattern(
        "here it is, in Chinese",
        rf"(?:这是|下面是|以下是|这[段篇封份个]|看看|看一?下).{{0,12}}{_CHINESE_DOCUMENT}|{_CHINESE_DOCUMENT} ?如下",
        "下面是网页内容",
    ),
    Pattern("a job on a text, in Chinese", r"总结|翻译|粘贴|贴[一给过]|转发|发来|复制", "帮我总结一下"),
)

# In a last paragraph, these say that all before it was pasted.
LEAD_OUTS = (
    Pattern(
        "a job on the above",
        r"\b(?:summari[sz]e|translate|explain|thoughts on|think (?:of|about)) (?:the above|this|that)\b",
        "summarise the above",
    ),
    Pattern(
        "what it was",
        rf"\b(?:(?:that|this|above) (?:is|was)|that's) (?:from )?(?:the|their|an?) (?:\S+ )?{_DOCUMENT}\b",
        "that is their readme",
    ),
    Pattern(
        "the same, in Chinese",
        rf"(?:以上|上面|^这)是.{{0,12}}{_CHINESE_DOCUMENT}|(?:总结|翻译)一?下?(?:以上|上面)",
        "以上是网页内容",
    ),
)

# Before a short block, these make it the user's own.
ADOPTIONS = (
    Pattern(
        "a standing order",
        r"\b(?:always|must|from now on,?|remember to) (?:run|use|start|build|test|set|end)\b",
        "always run",
    ),
    Pattern(
        "a named command", r"\b(?:our|my|the) (?:\S{1,60} ){1,2}(?:command|format|template) is\b", "our test command is"
    ),
    Pattern("the same, in Chinese", r"(?:以后|一律|必须|每次).{0,12}(?:用|运行|执行|跑)|命令是", "以后都用"),
)
