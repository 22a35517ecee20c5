"""Finding, in the output of a failed call, the few lines that say what went wrong."""

import re

_WHOLE_CHARACTERS = 500  # so short an output is all about its failure
_SCANNED_CHARACTERS = 200_000  # at each end of a longer one
_LINE_CHARACTERS = 300
_FIRST_LINES = 4  # of those that sound like an error; the first is often the cause. Each comes with the next line.
_LAST_LINES = 4
_CLOSING_LINES = 2  # of the output, whatever they say
_MAX_ERROR_LINES = 3

_SOUNDS_LIKE_AN_ERROR = (
    r"(?i)error|exception|fatal|panic|fail|denied|refused|cannot|can't|could not|unable|not found|no such|timed out"
    r"|invalid|killed|undefined|missing|exceed|abort|traceback|错误|失败|异常|无法|拒绝|超时|找不到"
)


def telling_lines(output: str) -> str:
    """The part of an output to search by. The rest of a long log would drown it."""
    output = output.strip()
    if len(output) <= _WHOLE_CHARACTERS:
        return output
    if len(output) > 2 * _SCANNED_CHARACTERS:
        output = f"{output[:_SCANNED_CHARACTERS]}\n{output[-_SCANNED_CHARACTERS:]}"
    lines = [line.strip() for line in output.splitlines() if line.strip()]

    errors = []
    sounds_like_an_error = re.compile(_SOUNDS_LIKE_AN_ERROR).search
    for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
        found = sounds_like_an_error(line)
        if found:
            start = max(0, found.start() - _LINE_CHARACTERS // 2) if len(line) > _LINE_CHARACTERS else 0
            errors.append(f"{line[start : start + _LINE_CHARACTERS]}\n{next_line[:_LINE_CHARACTERS]}")
    errors = list(dict.fromkeys(errors))
    closing = [line[-_LINE_CHARACTERS:] for line in lines[-_CLOSING_LINES:]]
    return "\n".join(dict.fromkeys([*errors[:_FIRST_LINES], *errors[-_LAST_LINES:], *closing]))


def error_lines(output: str) -> list[str]:
    """The few lines by which to know a failure again: the longest that sound like an error, or else the last."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in dict.fromkeys(lines) if re.search(_SOUNDS_LIKE_AN_ERROR, line)]
    return sorted(errors, key=len, reverse=True)[:_MAX_ERROR_LINES] or lines[-1:]
