"""Which of our keys a person meant by the word that they typed, if any."""

import re
from functools import lru_cache

from dshmem_core.base.text import fold
from dshmem_core.store.fields import BY_KEY

_KEYS = ("fact", *BY_KEY)

_OTHER_NAMES = {
    "事实": "fact",
    "值": "value",
    "历史": "history",
    "日期": "date",
    "备注": "note",
    "标签": "tags",
    "来源": "source",
    "项目": "project",
    "proj": "project",
    "prj": "project",
    "project_name": "project",
}
# Words that are one letter away from a key, and mean something else.
_OTHER_WORDS = re.compile("protect|valve|stats|statue|lateral|liberal|filed?|cont|act|fat|kid|kin|not|dad")
_MIN_LETTERS_FOR_A_GAP = 4  # in a shorter key, one letter less makes another word
_MIN_LETTERS_FOR_A_WRONG_ONE = 6  # and so does one wrong or added letter, as in "data" and "node"


@lru_cache(maxsize=1024)
def meant_key(typed: str) -> str:
    """The key that `typed` stands for, or "" if it is the person's own."""
    word = re.sub("[ -]", "_", fold(typed))
    if word in _KEYS:
        return word
    if word in _OTHER_NAMES:
        return _OTHER_NAMES[word]
    return next((key for key in _KEYS if is_misspelling(word, key)), "")


def is_misspelling(word: str, right: str) -> bool:
    """Whether a folded word is a slip of the hand for the right one."""
    if _OTHER_WORDS.fullmatch(word) or len(right) <= len("id") or abs(len(word) - len(right)) > 1:
        return False
    if word == right + "s" or word + "s" == right:
        return True
    if len(right) >= _MIN_LETTERS_FOR_A_WRONG_ONE and sorted(word) == sorted(right) and word[0] == right[0]:
        return True
    for index, letter in enumerate(right):
        before, after = right[:index], right[index + 1 :]
        is_swapped = word == before + after[:1] + letter + after[1:]
        is_doubled = word == before + letter + letter + after
        is_left_out = word == before + after and len(right) >= _MIN_LETTERS_FOR_A_GAP
        if is_swapped or is_doubled or is_left_out:
            return True
        if len(right) >= _MIN_LETTERS_FOR_A_WRONG_ONE or right == "value":
            is_wrong = word[:index] + word[index + 1 :] == before + after
            is_added = word[:index] + word[index + 1 :] == right or word[:-1] == right
            if is_wrong or is_added:
                return True
    return False
