"""The syntaxes that join a label to its value. Each pattern starts where the label ends, and ends at the value."""

from typing import NamedTuple

from dshmem_core.base.masking.harmless import DESCRIPTION
from dshmem_core.base.masking.records import Proof


class Link(NamedTuple):
    """One way in which a value follows a label. The group `which` holds words that say which secret is meant."""

    name: str
    pattern: str  # in verbose syntax
    example: str  # a test runs it; the secret stands between « and »
    hints: tuple[str, ...] = ()  # if there are any, the pattern is tried only where one comes soon after the label
    before: str = ""  # what the text before the label must end in
    proof: Proof = Proof.NONE  # what the value must look like, at the least
    is_prose: bool = False  # the sentence goes on after the value
    is_one_word: bool = False  # a space ends the value


_CLOSE = r"""(?: \\{0,3}["'](?!s\ ) | [`\]*”」】] ){0,4}+"""  # the end of a quoted or emphasized label
_REMARK = r"(?: \ ?[(（\[] [^\n()（）]{1,40}? [)）\]] )?"
_GAP = r"[ \t　]{0,60}+"
_QUOTE_NEXT = r"""(?= [bruLN@]?\\?["'] )"""
_CHINESE_WORD = r"[^\x00-\x7f，。；！？：、]"
_ENGLISH_WHICH = r"(?P<which> (?: \ (?!is\ |was\ )[\w@'./()-]{1,40}+ ){1,8}? )"
_ADVERBS = (
    r"(?: (?:now|still|also|just|simply|currently|actually|literally|probably|always|set\ to|changed\ to)\ ){0,3}"
)

LINKS = (
    Link(
        "a name, then a value",
        r"""(?: \\?["']?,?\s{1,40}+ | \\?["'],) \\?["']?[vV]alue\\?["']? \ ?[:=]\ ?
            | "\ \{ [^{}]{0,200}? default\ {0,20}=\ """,
        "- name: DB_PASSWORD\n  value: «butterfly»",
        hints=("alue", '" {'),
        before=r"(?i: name | key | variable | type | id ) [\\\"':= ]{1,8} [\w./:-]*",
    ),
    Link(
        "XML elements for a name and a value",
        r"</(?:key|name)> \s{0,40}+ <(?:string|value)>",
        "<key>Password</key><string>«butterfly»</string>",
        hints=("</",),
    ),
    Link(
        "XML element",
        r"""["']? (?:\ [^<>\n]{1,100})? > \s{0,40}+ (?:<!\[CDATA\[)?
            (?! <\w+[ >/] | </ ) (?= [^\n]{1,300}? \s{0,40}+ </\w )""",
        "<password>«butterfly»</password>",
        hints=(">",),
        before=r"""< [\w:.-]* (?: \ (?:name|key)=["'][\w.-]* )?""",
    ),
    Link(
        "two arguments of a call",
        rf"""["'] (?: ,\ ?(?:default=)? | \)\ (?:or|\|\||\?\?)\  ) {_QUOTE_NEXT} (?! ["'][\w ]{{1,40}}["'],\ ?["'] )""",
        "define('DB_PASSWORD', '«butterfly»');",
        hints=('"', "'"),
        before=r"""(?i: define | env | environ\.get | put | set\w* | property | add\w* | append | fill | type )
                   \(\ ?["'][\w.\#-]*""",
    ),
    Link(
        "typing into a form's field",
        rf"""["'\]]{{1,3}} \) \s{{0,20}}+ \.(?:send_?[kK]eys|fill|type|setValue|setText|val) \( {_QUOTE_NEXT}""",
        "page.getByLabel('Password').fill('«butterfly»')",
        hints=(")",),
    ),
    Link(
        "a setter",
        rf"\(\ ? {_QUOTE_NEXT}",
        'source.setPassword("«butterfly»");',
        hints=('("', "('", "( "),
        before=r"(?: (?:[sS]et|[wW]ith)\w* | \.(?:api_?)? | =\ ? )",
    ),
    Link(
        "a declaration with a type, or a default",
        rf"""(?: (?: \??:\ ?[\w&'.\[\]| ]{{1,30}}? | \ (?i:string|text|n?varchar\(\d+\)|as\ string)
                   | \[\d{{0,4}}\] ) \ ?=
               | \ (?:\|\||\?\?) ) \ ? {_QUOTE_NEXT}""",
        'password: str = "«butterfly»"',
        hints=('"', "'"),
    ),
    Link(
        "a shell variable's default",
        r":[-=] (?= [^\s}]{1,100}\} )",
        "${DB_PASSWORD:-«butterfly»}",
        hints=(":-", ":="),
        before=r"\$\{\w*",
        is_one_word=True,
    ),
    Link(
        "a block on the next line",
        rf"""{_CLOSE} (?: :\ [|>][-+]?\ {{0,9}}\r?\n | (?:\ is|是|为)?[:：]?\s{{1,9}}```\w{{0,12}}\r?\n ) {_GAP}
            (?! [\w-]{{1,40}}(?:=|:\s) )""",
        "password: |\n  «butterfly»",
        hints=(": |", ": >", "```"),
    ),
    Link(
        "alone on the next line",
        rf"""{_CLOSE} (?:\ is|是|为)? [:：] \*{{0,2}} {_GAP} (?:\r?\n){{1,2}} {_GAP}
            (?! [\w.-]{{1,40}}[:=(] | \[\w{{1,40}}\]\s | (?:pass|return|break|continue|raise)\b )
            (?= \S{{4,300}}+ {_GAP} (?:\r?\n|\Z) )""",
        "Password:\n«butterfly»",
        hints=(":", "："),
        before=r"(?: \A | \n ) (?! \s*(?:if|elif|while|for|with|def|class|except|and|or)\ ) [^\n]*",
    ),
    Link(
        "under a heading",
        r"(?:\r?\n){1,2} (?= \S{4,300}+ (?:\r?\n|\Z) )",
        "## Password\n«butterfly»",
        hints=("\n",),
        before=r"(?: \A | \n ) \#{1,6}\ (?:\S+\ ){0,2}",
    ),
    Link(
        "an assignment",
        rf"""{_CLOSE} {_REMARK} {_CLOSE} {_GAP}
            (?: (?::=|=>|\?=|\|\|=|<-|->|={{2,3}}(?=\ ?["']))(?=[ "']) | =(?!=\ )
              | (?!:\?[a-z ]{{0,60}}\}})[:：＝→] | %3[dD] )
            (?:\*\*(?=\ ))? {_GAP}""",
        "DB_PASSWORD=«correct-horse-battery»",
        hints=(":", "=", "：", "＝", "→", "->", "<-", "%3"),
    ),
    Link(
        "a row of a table, past a cell that describes the secret",
        rf"{_CLOSE} {_GAP} \| {_GAP} {DESCRIPTION} {_GAP} \| {_GAP}",
        "| `DB_PASSWORD` | MySQL password | «Summer2024» |",
        hints=("|",),
        before=r"(?: \A | \n ) \ *\|[^|\n]*",
        proof=Proof.MIXED,
    ),
    Link(
        "a row of a table",
        rf"{_CLOSE} {_REMARK} {_GAP} \| {_GAP} (?! [^\n]{{0,300}}+\n\|?[ :]{{0,2}}-- )",
        "| password | «butterfly» |",
        hints=("|",),
        before=r"(?: \A | \n ) \ *\|[^|\n]*",
    ),
    Link("a tab", r"\t{1,4} (?= \S{1,200}+ (?:\r?\n|\Z) )", "password\t«butterfly»", hints=("\t",)),
    Link(
        "an option",
        r"\ {1,4} (?! --?[a-zA-Z][a-z-]{0,30}(?![!-<>-~]) | [A-Z_]{3,30}(?![!-\\^-~]) )",
        "login --password «butterfly» --verbose",
        before=r"(?<![!-~]) --?[\w.-]*",
        is_one_word=True,
    ),
    Link(
        "a directive",
        r"[ \t]{1,20}",
        "machine example.org login ci password «butterfly»",
        before=r"""(?: (?: \b(?:ENV|ARG|setx|setenv|set\ -[gxU]+|(?:config|configure|secret)\ set) | \#define )
                       \ [\w.:/-]*
                     | \b(?:login|user|username)\ \S+\s+ )""",
        is_one_word=True,
    ),
    Link(
        "a line of a configuration file",
        r"[ \t]{1,20} (?= \S{1,200}+ (?:\r?\n|\Z) )",
        "bind_password «butterfly»",
        before=r"(?: \A | \n ) [ \t]* \w+[_-]",
        is_one_word=True,
    ),
    Link(
        "Redis's configuration",
        r"(?: (?<=requirepass) | (?<=masterauth) ) \ ",
        "requirepass «butterfly»",
        is_one_word=True,
    ),
    Link(
        "a quoted value",
        r"""\ {1,4} (?= N?['"“「] )""",
        "ALTER ROLE app PASSWORD '«butterfly»';",
        hints=('"', "'", "“", "「"),
    ),
    Link(
        "MySQL's SET PASSWORD",
        r"(?i: \ for\ \S{1,80}\ =\ (?:password\()? )",
        "SET PASSWORD FOR 'a'@'%' = '«butterfly»';",
        hints=(" = ",),
    ),
    Link(
        "a question and its answer",
        rf"{_ENGLISH_WHICH}?? [?？] \s{{1,2}} (?: (?:A|Answer|\w{{2,12}}): | [iI]t'?s )\ ",
        "Q: what is the password? A: «Summer2024»",
        hints=("?", "？"),
        proof=Proof.MIXED,
        is_prose=True,
    ),
    Link(
        "a remark on passwords in general",
        r"\ (?:is|was)\ ",
        "a password is «Summer2024»",
        hints=(" is ", " was "),
        before=r"\b(?:[aA]n?|[eE]very|[eE]ach|[nN]o|[aA]ny)\ (?:(?:strong|weak|good|long|short|shared)\ )?",
        proof=Proof.MIXED,
        is_prose=True,
    ),
    Link(
        "an English sentence",
        rf"""(?i: {_CLOSE} {_ENGLISH_WHICH}??
                  (?: 's(?!\ been)
                    | 's\ been\ \w{{3,9}}\ to | ,?\ it'?s | \ (?:is|was|are|will\ be|should\ be|remains|becomes|equals)
                    | \ (?:(?:has\ been|was|got|is)\ )?(?:changed|set|reset|updated|rotated)
                      \ (?:from\ \S{{1,60}}\ )?to )
                  (?! \ (?:changed|reset|updated|rotated)\ to ) (?:\ now)? (?:\ ?[:：])? \ {{1,4}} {_ADVERBS} )""",
        "the password for the staging db is «Sunflower» now",
        is_prose=True,
    ),
    Link(
        "changing it, in English",
        rf"(?i: {_ENGLISH_WHICH}?? \ (?:to|as)\ )",
        "I changed the password to «butterfly».",
        hints=(" to ", " as "),
        before=r"(?i: \b(?:chang|set|reset|updat|rotat|switch)\w*\ (?:[\w'-]+\ ){0,4} [\w-]* )",
        is_prose=True,
    ),
    Link(
        "a Chinese sentence",
        rf"""{_CLOSE} {_REMARK} \ ? (?P<which> {_CHINESE_WORD}{{0,10}}? )
            (?:从\ ?[!-~]{{1,60}}\ ?[改换]?)?
            (?: (?:，就?)?(?:是|为|為|[改换设置新]成|改到)了? | 用的?是? | 填 | 设置?了? )
            (?![为成是置]) [:：，,]? {_GAP}""",
        "数据库密码我改成了«butterfly»，别外传",
        hints=("是", "为", "為", "成", "到", "用", "填", "设"),
        is_prose=True,
    ),
    Link(
        "handing one over",
        r"\ (?:into|from) (?: \ (?!commit|build|rev)[A-Za-z]{1,20}+ ){1,4} (?: : | \ - ) \  (?= [\w+/=]{32} )",
        "Got a new token from Dana - «9f8e7d6c5b4a392817069f8e7d6c5b4a»",
        hints=(" into ", " from "),
        before=r"\b(?:[tT]his|[nN]ew)\ ",
        proof=Proof.LONG_RANDOM,
        is_one_word=True,
    ),
    Link(
        "more words, then a colon",
        rf"(?: {_ENGLISH_WHICH} | [ -]?{_CHINESE_WORD}{{1,8}} ) {_CLOSE} \ ?(?: [:=](?:\*\*)?\ | ： ) {_GAP}",
        "password for the router: «butterfly»",
        hints=(":", "=", "："),
    ),
    Link(
        "side by side, in Chinese",
        r"(?<=[码碼令]) (?: （[新旧]） | 默认 )? \ ? (?= [!-~]{6,200}+ (?:[\n，。；]|\Z|\ [不别请]) )",
        "密码 «butterfly»",
        is_one_word=True,
    ),
    Link(
        "in Chinese brackets",
        r"(?= （[!-~]{6,100}） (?![:：是为]) )",
        "密码（«Summer2024»）",
        hints=("（",),
        proof=Proof.MIXED,
    ),
    Link(
        "a dash or a bracket",
        r"\ [-–—]{1,2}\ + | ——? | (?<=[^\x00-\x7f])[】\]]\ ?",
        "password - «butterfly»",
        hints=(" -", "–", "—", "】", "]"),
        is_prose=True,
    ),
    Link(
        "the last of several details",
        r"\ (?= [^\s,;]{4,100}+ (?: [,;\n] | \Z | \ (?:and|on|for|to|then)\  ) )",
        "log in as admin with password «butterfly»",
        before=r"""(?i: \b(?:with|using|try)\ (?:the\ )?
                     | (?: \b(?:user|username|ssid|id|login|key|account|connect) | 账号 | 用户名 )
                       :?\ (?!and\ )\S+\ (?:[/|]\ |and\ )? (?:\w+\ )? )""",
        is_prose=True,
        is_one_word=True,
    ),
    Link(
        "side by side, with words joined by hyphens",
        r"[ \t] (?= [a-z]{3,20}(?:-[a-z]{3,20}){2} )",
        "passcode «blue-horse-lamp» works",
        hints=("-",),
        is_prose=True,
        is_one_word=True,
    ),
    Link(
        "side by side, after the name of a system",
        r"\ (?:for|of)\ (?:the\ )?[\w.-]{1,30}\ ",
        "token for CI «x7Kq92LmPzR4»",
        hints=(" for ", " of "),
        proof=Proof.RANDOM,
        is_one_word=True,
    ),
    Link(
        "side by side",
        rf"""{_CLOSE} (?: ， | [ \t]{{1,20}} | (?:\r?\n){{1,2}}(?=[^\s,;]{{1,200}}+(?:\r?\n|\Z))
                       | (?<=[^\x00-\x7f]) )""",
        "the password «Summer2024» works",
        proof=Proof.MIXED,
        is_prose=True,
        is_one_word=True,
    ),
)
