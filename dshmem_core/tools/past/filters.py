"""What a look at past sessions is limited to."""

import msgspec


class Filters(msgspec.Struct, frozen=True):
    """An empty value limits nothing."""

    since: str = ""
    """The first day that counts."""

    host: str = ""
