"""Finding the JSON object in a model's text, among its reasoning, code fences and prose."""

import json
import re
from typing import Any

from dshmem_core.organize.model import BadReply

_LIST_START = r'\[\s*\{\s*"(?!(?:facts|candidates|brief|project_brief)")'  # of proposals, with no object around it
_OBJECT_START = r'\{\s*(?:["}]|\Z)'  # a brace that is followed by a key, by its partner or by nothing
_THINKING_START = r"<think(?:ing)?>"
_THINKING_END = r"</think(?:ing)?>"
_LANDMARK = re.compile(
    f"(?P<object>{_LIST_START}|{_OBJECT_START})|(?P<thinking>{_THINKING_START})|(?P<thought>{_THINKING_END})"
)

# Numbers stay as they were written, since a value of 3.10 is not 3.1.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def find_json_object(text: str) -> dict[str, Any]:
    """The one JSON object in a reply. A bare list is taken for its `facts`. Raises BadReply."""
    objects = _objects_after_reasoning(text)
    if not _is_only_empty_object(text):  # in prose, {} is no answer
        objects = [found for found in objects if found]
    if not objects:
        raise BadReply("The model's reply holds no JSON object.")
    if any(found != objects[0] for found in objects):
        raise BadReply("The model's reply holds more than one JSON object.")
    return objects[0]


def _objects_after_reasoning(text: str) -> list[dict[str, Any]]:
    """The JSON objects that follow the model's reasoning. Raises BadReply if one is broken, or the reasoning is."""
    objects: list[dict[str, Any]] = []
    broken: Exception | None = None
    is_thinking = False
    position = 0
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["thinking"]:
            is_thinking = True
        elif landmark["thought"]:  # all that came before was reasoning, even with no opening tag
            is_thinking = False
            objects = []
            broken = None
        elif not is_thinking and not broken:  # what follows a broken object's brace is a part of it
            try:
                found, position = _DECODER.raw_decode(text, landmark.start())
            except (ValueError, RecursionError) as error:
                if not _is_sketch(text, error):
                    broken = error
            else:
                objects.append({"facts": found} if isinstance(found, list) else found)

    if is_thinking or (broken and _ends_inside_object(text)):
        raise BadReply("The model's reply is cut off.", cut_off=True)
    if broken:
        raise BadReply(f"The model's reply is not valid JSON ({broken}).")
    return objects


def _is_sketch(text: str, error: Exception) -> bool:
    """Whether decoding stopped at an ellipsis, as in prose about the format: `{"facts": [...]}`."""
    return isinstance(error, json.JSONDecodeError) and text.startswith(("...", "…"), error.pos)


def _ends_inside_object(text: str) -> bool:
    return not text.rstrip("` \n").endswith(("}", "]")) or text.count("{") > text.count("}")


def _is_only_empty_object(text: str) -> bool:
    """Whether, reasoning and a code fence aside, the reply is just `{}`."""
    answer = re.split(_THINKING_END, text)[-1]
    return re.sub(r"[`\s]|json", "", answer) == "{}"
