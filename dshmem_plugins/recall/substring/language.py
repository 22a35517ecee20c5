"""What the ranker knows of English and Chinese: words that tell nothing, word forms, and dates."""

import re

import Stemmer

_STOP_WORDS = """
    a about above after again all also am an and any are aren as at be because been before being below between both
    but by can could couldn d did didn do does doesn doing don down during each else ever few for from further had
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself
    just let ll m many me might more most much must my myself no nor not now of off ok okay on once only or other
    our ours ourselves out over own please re s same shall she should shouldn so some such t than thanks that the
    their theirs them themselves then there these they this those through to too under until up us ve very was wasn
    we were weren what when where which while who whom whose why with would wouldn yes you your yours yourself
"""
_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
    choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten, feel
    felt, find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone, grow
    grew grown, hear heard, hold held, keep kept, know knew known, lead led, leave left, lose lost, make made, mean
    meant, meet met, pay paid, person people, ride rode ridden, run ran, say said, see saw seen, sell sold, send
    sent, shoot shot, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, wear wore worn, win won, write wrote written
"""
_TIME_WORDS = """
    yesterday today tonight tomorrow ago last next recently week weekend month year years monday tuesday wednesday
    thursday friday saturday sunday
    昨天 今天 明天 上周 下周 去年 最近
"""
_MONTH_NAMES = "january february march april may june july august september october november december"
STOP_WORDS, TIME_WORDS, _MONTHS = frozenset(_STOP_WORDS.split()), _TIME_WORDS.split(), _MONTH_NAMES.split()
STOP_CHARACTERS = frozenset(
    "的地得了着过吗呢吧呀啊哦嗯啦是在有和与或及也都就还又很太不没我你您他她它咱们"
    "这那哪谁啥什么怎样几多少个些一请把被给让对从到于为叫要能可以会来去说用好时候"
)
FORMS = {form: forms for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
ASKS_WHEN = ("when ", "how long", "what date", "what time", "which month", "which year", "什么时候", "哪天", "何时")
_NAMED = (
    rf"(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?)?\b({'|'.join(_MONTHS)})\b(?: (\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(\d{{4}}))?"
)
_NUMERIC = r"(?:(\d{4}) ?年 ?)?(\d\d?) ?月(?: ?(\d\d?) ?[日号])?|(\d{4})-(\d\d)(?:-(\d\d))?"


def stems(words: list[str]) -> list[str]:
    stemmed: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)  # a stemmer cannot be shared between threads
    return stemmed


def date_patterns(text: str) -> list[str]:
    """A pattern for each day, month and year that folded text names."""
    found = []
    if any(month in text for month in _MONTHS):
        for before, name, after, year in re.findall(_NAMED, text):
            if name not in ("may", "march") or before or after or year or f"in {name}" in text:
                found.append((year, str(_MONTHS.index(name) + 1), before or after))
    if any(map(str.isdigit, text)):
        found += [parts[:3] if parts[1] else parts[3:] for parts in re.findall(_NUMERIC, text)]
        if not found:
            return [f"{year}-*" for year in re.findall(r"(?<!\d)20\d\d(?!\d)", text)]
    return [
        f"{year or '*'}-{month:0>2}-{part}" for year, month, day in found for part in ["*", *[f"{day:0>2}"] * bool(day)]
    ]
