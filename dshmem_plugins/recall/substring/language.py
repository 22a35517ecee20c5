"""What the ranker knows of English and Chinese: stop words, the forms of a word, and words about time."""

import Stemmer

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

# Words with which a message places an event in time.
_TIME_WORDS = """
    yesterday today tonight tomorrow ago last next recently week weekend month year years monday tuesday wednesday
    thursday friday saturday sunday
    昨天 今天 明天 上周 下周 去年 最近
"""
TIME_WORDS = _TIME_WORDS.split()

# Phrases with which a query asks for a time. The space after "when" keeps "whenever" out.
_WHEN_PHRASES = ("when ", "how long", "what date", "what time", "which month", "which year", "什么时候", "哪天", "何时")


def is_stop_term(term: str) -> bool:
    """Whether a term is a stop word, is made of stop characters, or is ASCII punctuation."""
    if term in STOP_WORDS or STOP_CHARACTERS.issuperset(term):
        return True
    return term.isascii() and not term.isalnum()


def irregular_forms(word: str) -> list[str]:
    """Every form of an irregular word, with the base form first. A regular word has none."""
    return _IRREGULAR_FORMS.get(word, [])


def stems(words: list[str]) -> list[str]:
    """The Snowball stem of each English word."""
    stemmer = Stemmer.Stemmer("english", maxCacheSize=0)  # a new one each time, since threads cannot share one
    stemmed: list[str] = stemmer.stemWords(words)
    return stemmed


def asks_when(text: str) -> bool:
    """Whether a folded query asks for a time."""
    padded = f"{text} "
    return any(phrase in padded for phrase in _WHEN_PHRASES)
