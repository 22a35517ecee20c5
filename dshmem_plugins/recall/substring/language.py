"""What the ranker knows of English and Chinese: words that say little, the forms of a word, and sorts of message."""

import re
from functools import cache

import Stemmer

from dshmem_core.plugin import is_word, split_terms

# English words that say nothing of a text's topic, with what is left of contractions ("didn", "t").
_STOP_WORDS = """
    a about above after again all also am an and any are aren as at be because been before being below between both
    but by can could couldn d did didn do does doesn doing don down during each else ever few for from further had
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself
    just let ll m many me might more most much must my myself no nor not now of off ok okay on once only or other
    our ours ourselves out over own please re s same shall she should shouldn so some such t than thanks that the
    their theirs them themselves then there these they this those through to too under until up us ve very was wasn
    we were weren what when where which while who whom whose why with would wouldn yes you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Chinese characters that mostly serve the grammar: particles, pronouns, question words and auxiliary verbs.
STOP_CHARACTERS = frozenset(
    "的地得了着过吗呢吧呀啊哦嗯啦是在有和与或及也都就还又很太不没我你您他她它咱们"
    "这那哪谁啥什么怎样几多少个些一请把被给让对从到于为叫要能可以会来去说用好时候"
)

# Words that turn up in a message on any topic. In a few hundred facts they look rare, so the index cannot tell.
_EVERYDAY_ENGLISH = """
    able actually add ago ahead almost already always another answer anybody anyone anything anyway around ask away
    back bad best better big bit bring call came carry case certainly change check clear close come coming continue
    cool correct couple course day different done easy either end enough even ever every everyone everything exactly
    example explain far feel fine find finish first fix full get give go going gonna good got great guess half
    happen hard hello help hey hi hmm idea instead keep kind know last later least leave less like likely little
    long look lot make may maybe mean mind minute moment morning need never new next nice nobody nope nothing number
    often old one open part people per perfect place point pretty probably problem proceed put question quick quite
    rather read ready really reason redo retry right run said say second see seem set short show simple since small
    somebody someone something sometimes soon sorry sort sound start still stop stuff supposed sure take talk tell
    thank thing think third though three time today tomorrow tonight try turn two use used usual versus vs wait want
    way week well whatever whether whole without won work worth write wrong yeah year yep yesterday yet
"""
_EVERYDAY_CHINESE = """
    帮我 帮忙 麻烦 谢谢 你好 继续 现在 今天 明天 昨天 今晚 最近 刚才 已经 还是 就是 但是 不过 因为 所以 如果
    然后 而且 或者 虽然 应该 可能 需要 必须 知道 觉得 感觉 看看 看下 想想 试试 重试 再试 问题 事情 东西 情况
    时间 地方 办法 方法 原因 意思 区别 建议 解释 直接 顺便 顺手 简单 具体 到底 究竟 其实 确实 真正 比较 非常
    特别 有点 稍微 大概 差不多 一直 总是 每次 这次 上次 下次 之前 之后 以后 以前 里面 上面 下面 前面 后面 出来
    起来 下来 开始 结束 完成 处理 使用 进行 出现 发现 发生 看到 找到 得到 自己 别人 大家 其他 所有 全部 部分
    两个 三个 第一 第二 同时 正常 不行 不对 如何 为何 是否 能否 只有 只是 只能 只要 主要 重新 修改 改成 换成
    这周 下周 上周 告诉 明白 收到 搞定
"""

# With which a message answers the one before it, or points back to it.
_POINTING_BACK_WORDS = "it that this these those them one other again too also ok okay yes no thanks"
_POINTING_BACK = frozenset(_POINTING_BACK_WORDS.split())
_POINTING_BACK_CHARACTERS = frozenset("这那它再吧好行也")
_MAX_FOLLOW_UP_WORDS = 6  # two characters of Chinese count as a word

# "me" is left out, as is 我 after 帮 or 给: "tell me" and "帮我" open general questions too.
_SELF = r"\b(?:i|my|mine|we|our|us)\b(?![./])|咱|(?<![帮给诉])我"

# Forms that a stemmer cannot connect. Commas part the words, and each word's base form comes first.
_IRREGULAR_WORDS = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
    choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten, feel
    felt, find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone, grow
    grew grown, hear heard, hold held, keep kept, know knew known, lead led, leave left, lose lost, make made, mean
    meant, meet met, pay paid, person people, ride rode ridden, run ran, say said, see saw seen, sell sold, send
    sent, shoot shot, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, wear wore worn, win won, write wrote written
"""
_IRREGULAR_FORMS = {form: forms for forms in map(str.split, _IRREGULAR_WORDS.split(",")) for form in forms}


def is_stop_term(term: str) -> bool:
    """Whether a term is a stop word, is made of stop characters, or is ASCII punctuation."""
    if term in STOP_WORDS or STOP_CHARACTERS.issuperset(term):
        return True
    return term.isascii() and not term.isalnum()


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset([*stems(_EVERYDAY_ENGLISH.split()), *_EVERYDAY_CHINESE.split()])


def is_everyday(stem_or_pair: str) -> bool:
    """Whether a word's stem, or a pair of characters, says little about what a message is about."""
    return stem_or_pair in _everyday_terms()


def is_follow_up(text: str) -> bool:
    """Whether a folded message is about nothing, or about what was just said, as "ok, ship it" and "再试试" are."""
    terms = split_terms(text)
    words = [term for term in terms if is_word(term)]
    characters = [term for term in terms if len(term) == 1 and term.isalpha() and not is_word(term)]
    if len(words) + len(characters) / 2 > _MAX_FOLLOW_UP_WORDS:
        return False

    in_everyday_pairs = "".join(term for term in terms if not is_word(term) and is_everyday(term))
    topic_words = [stem for stem in stems([word for word in words if word not in STOP_WORDS]) if not is_everyday(stem)]
    topic_characters = [one for one in characters if one not in STOP_CHARACTERS and one not in in_everyday_pairs]
    topics = len(topic_words) + len(topic_characters) / 2
    points_back = not _POINTING_BACK.isdisjoint(words) or not _POINTING_BACK_CHARACTERS.isdisjoint(characters)
    return topics <= 1 if points_back else topics == 0


def speaks_of_self(text: str) -> bool:
    """Whether the writer of a folded message speaks of themselves or of their team."""
    return re.search(_SELF, text) is not None


def irregular_forms(word: str) -> list[str]:
    """Every form of an irregular word, with the base form first. A regular word has none."""
    return _IRREGULAR_FORMS.get(word, [])


def stems(words: list[str]) -> list[str]:
    """The Snowball stem of each English word."""
    stemmer = Stemmer.Stemmer("english", maxCacheSize=0)  # a new one each time, since threads cannot share one
    stemmed: list[str] = stemmer.stemWords(words)
    return stemmed
