"""Where each part of a YAML value stands in its text, so that an edit can replace just that part."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dshmem_core.yamltext.parse import hide_colons

if TYPE_CHECKING:
    from dshmem_core.yamltext.libyaml import Event

_WHITE_SPACE = " \t\r\n"


class Node:
    """The place of one value. A scalar or an alias is a plain Node. All offsets count characters."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.end = start
        """Where its own text ends, before any white space or comment that follows."""
        self.scalar = ""
        """A scalar's value, with its colons still hidden."""
        self.block_scalar_end: int | None = None
        """If it ends in a | or > scalar, where the parser ends that: after blank lines that may be part of it."""


class Collection(Node):
    """The place of a list or a mapping, and of its parts."""

    def __init__(self, start: int, *, is_flow: bool) -> None:
        super().__init__(start)
        self.is_flow = is_flow
        """Whether it is written in brackets, as [a, b] is, rather than as a block of lines."""
        self.children: list[Node] = []
        """A list's items, or a mapping's keys and values in turn."""


def parse_nodes(text: str) -> Node:
    """The place of the value of the first document in `text`, which `load` must have accepted."""
    import dshmem_core.yamltext.libyaml as libyaml

    next_event = libyaml.event_reader(hide_colons(text))
    next_event()  # the start of the text
    next_event()  # the start of the document
    return _read_node(text, next_event(), next_event)


def _read_node(text: str, first: "Event", next_event: "Callable[[], Event]") -> Node:
    """The node that starts with the event `first`. It reads on to that node's last event."""
    import dshmem_core.yamltext.libyaml as libyaml

    if type(first) not in (libyaml.MAPPING_START, libyaml.LIST_START):
        node = Node(first.start_mark.index)
        node.end += len(text[node.start : first.end_mark.index].rstrip(_WHITE_SPACE))
        if type(first) is libyaml.SCALAR:
            node.scalar = first.value
            if first.style in libyaml.BLOCK_SCALAR_STYLES:
                node.block_scalar_end = first.end_mark.index
        return node

    collection = Collection(first.start_mark.index, is_flow=first.flow_style)
    event = next_event()
    while type(event) not in (libyaml.MAPPING_END, libyaml.LIST_END):
        collection.children.append(_read_node(text, event, next_event))
        event = next_event()
    if collection.is_flow:
        collection.end += len(text[collection.start : event.end_mark.index].rstrip(_WHITE_SPACE))
        return collection

    if type(event) is libyaml.MAPPING_END:
        _place_missing_values(text, collection)
    # The parser's own end for a block runs on over the comments and blank lines after it.
    collection.end = collection.children[-1].end
    collection.block_scalar_end = collection.children[-1].block_scalar_end
    return collection


def _place_missing_values(text: str, mapping: Collection) -> None:
    """Put the empty value of each "? key" that has no colon at its key's end. The parser puts it at what comes next."""
    for key, value in zip(mapping.children[::2], mapping.children[1::2], strict=True):
        if value.start == value.end and not text.endswith(":", 0, value.start):
            value.start = value.end = key.end
            value.block_scalar_end = key.block_scalar_end
