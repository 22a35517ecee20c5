"""Long lists, a page at a time."""

from typing import NamedTuple
from urllib.parse import urlencode

from flask import request

PAGE_SIZE = 100
ALL = 10**9  # as a limit
_MAX_PAGE = 10**6


class Paging(NamedTuple):
    """Where the requested page stands in a list."""

    number: int
    """Counted from 1."""

    @property
    def offset(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    def last(self, total: int) -> int:
        """The number of the last page of a list with `total` items."""
        return max(total - 1, 0) // PAGE_SIZE + 1

    def url(self, number: int) -> str:
        """The address of another page of the same list, with the same filters."""
        return f"{request.path}?{urlencode({**request.args, 'page': number})}"


def requested_page() -> Paging:
    number = request.args.get("page", 1, type=int)
    return Paging(min(max(number, 1), _MAX_PAGE))
