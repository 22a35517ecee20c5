"""Recognizing `#nomem`, with which a person makes a session private. Where there is doubt, it counts."""

import re
from unicodedata import normalize

from dshmem_core.base.text import strip_blocks

TAG = "#nomem"

_TAG_OR_URL = r"""(?aix)
    (?: :// | \bwww\. ) [^\s<>"'()\[\],;!、。]*+     # a URL, whose fragment is passed over
  | (?<![\w/&])                                      # not in page.html#nomem or docs/#nomem
    (?P<tag>\#nomem)
    (?!-?\w)                                         # not #nomemory or #nomem-docs; Chinese text may follow
"""


def has_tag(typed: str) -> bool:
    """Whether a person's words have the tag, in any case or width. What dshmem added to them does not count."""
    if "#" not in typed and "＃" not in typed:
        return False
    text = normalize("NFKC", strip_blocks(typed))
    return TAG in text.lower() and any(found["tag"] for found in re.finditer(_TAG_OR_URL, text))
