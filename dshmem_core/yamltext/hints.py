"""Putting a YAML syntax error into words that help the person who typed the file."""

import re
from typing import NamedTuple

from dshmem_core.base.errors import DamagedError
from dshmem_core.yamltext.libyaml import InvalidSyntax

_NEAR_BEFORE = 200  # how many characters before an error count as near it
_NEAR_AFTER = 40  # and how many after it
_MAX_QUOTE_LENGTH = 2000  # characters; how far back to look for a quote that was left open

# A value's quote that runs over the end of its line. The next value's opening quote closes it, and the error follows.
_OPEN_QUOTE = r': +"[^"\n]*\n[^"]*"[^"\n]*\Z'


class Hint(NamedTuple):
    """A common mistake that the parser's own words do not show. It applies when all its patterns match."""

    name: str
    advice: str
    """Added to the parser's words."""
    example: str
    """A file with this mistake."""
    in_message: str = ""
    """A pattern to find in the parser's words."""
    at_error: str = ""
    """A pattern that the text matches at the place of the error."""
    near_error: str = ""
    """A pattern to find in the text near that place."""


# The first that applies is given.
HINTS = (
    Hint(
        name="a backslash in double quotes",
        advice="put text with backslashes in single quotes",
        example='- value: "C:\\Users\\me"\n',
        in_message="escape|hexdecimal",  # the parser spells it so
    ),
    Hint(
        name="a tab",
        advice="indent with spaces, not tabs",
        example='- fact: "editor"\n\tvalue: helix\n',
        at_error="\t",
    ),
    Hint(
        name="a no-break space after a colon",
        advice="near it is a no-break space after a colon, which must be an ordinary one",
        example="time_zone:\xa0UTC\nauto_recall: false\n",
        near_error=r"(?m)^\w+:\xa0",
    ),
    Hint(
        name="a colon in a value",
        advice='check the indentation, and put text that holds ": " in quotes',
        example="- value: rule: test first\n",
        in_message="mapping values are not allowed",
    ),
    Hint(
        name="a Markdown fence, pasted from a chat",
        advice="remove the ``` lines",
        example="```yaml\n- fact: editor\n```\n",
        at_error="```",
    ),
    Hint(
        name="a space or colon from a web page or a Chinese keyboard",
        advice="near it is a no-break or full-width space or colon, which must be an ASCII one",
        example="- fact: 编辑器\n  value：helix\n",
        near_error=r"(?m)^[ -]*\w*(?::?[\xa0\u3000]|：)",
    ),
)


def explain(error: InvalidSyntax, text: str) -> DamagedError:
    """The error to raise for a syntax error in `text`: with the line to mend and, if we can tell, the likely cause."""
    context = error.context or ""
    # The parser notices an unclosed quote, or a key with no colon, only later. The context says where it began.
    began_earlier = "quoted scalar" in context or "simple key" in context
    mark = error.context_mark if began_earlier else error.problem_mark
    line = mark.line + 1

    open_quote = re.search(_OPEN_QUOTE, text[max(0, mark.index - _MAX_QUOTE_LENGTH) : mark.index])
    if open_quote:
        opening_line = line - open_quote[0].count("\n")
        return DamagedError("not valid YAML: a quote is not closed on the line where it opens", opening_line)

    message = f"not valid YAML: {error.problem} {context}".strip()
    for hint in HINTS:
        if _applies(hint, message, text, mark.index):
            return DamagedError(f"{message}; {hint.advice}", line)
    return DamagedError(message, line)


def _applies(hint: Hint, message: str, text: str, index: int) -> bool:
    before = text[max(0, index - _NEAR_BEFORE) : index]
    after = text[index : index + _NEAR_AFTER]
    return bool(
        re.search(hint.in_message, message)
        and re.match(hint.at_error, after)
        and re.search(hint.near_error, before + after)
    )
