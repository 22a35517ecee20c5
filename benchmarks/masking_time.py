"""Measures how masking's time grows with the length of text that is built to make a pattern go back over it.

Run it as `python benchmarks/masking_time.py` after changing a pattern. It fails if any time grows faster than the text.
"""

import sys
import time
from collections.abc import Iterator

from dshmem_core.base.masking import mask_value
from dshmem_core.base.masking.commands import COMMANDS
from dshmem_core.base.masking.links import LINKS
from dshmem_core.base.masking.shapes import SHAPES

SHORT = 800  # characters
FACTOR = 12  # by which the long text is longer
MAX_GROWTH = 50  # of the time; quadratic growth would be 144-fold
NOISE = 0.02  # seconds


def repeats() -> Iterator[tuple[str, str]]:
    """Pairs of a start and a piece to repeat: each example cut short, and runs that a pattern might go back over."""
    for example in [row.example for row in SHAPES + COMMANDS] + [link.example for link in LINKS]:
        yield "", example.partition("«")[0] or example[1:13]
    for piece in " a1-\"'\\({$\n\t,|:@密":
        yield "password=", piece
        yield "curl mysql a://a: -----BEGIN sk- eyJ password", piece
    for piece in ("/abc", "-abc", "_abc", ".abc", "Abc"):  # a repeat inside a repeat would take exponential time
        yield "secret: abc", piece * 12 + "% secret: abc"
    for table in ("| password | key |\n|--|--|\n", "user,password\n", "user\tpassword\n"):
        yield "", table
    for word in ("Maple1990 ", "k#9Lq!v@2x", "is blue-horse-lamp "):
        yield "password, so ", word


def seconds(text: str) -> float:
    start = time.process_time()
    mask_value("db password", text)
    return time.process_time() - start


def main() -> None:
    too_slow = []
    worst = 0.0
    for start, piece in repeats():
        count = SHORT // len(piece)
        short = min(seconds(start + piece * count) for _ in range(2))  # the first also compiles patterns
        long = seconds(start + piece * count * FACTOR)
        worst = max(worst, long)
        if long > short * MAX_GROWTH + NOISE:
            too_slow.append(f"Not linear: {start!r}, then {piece!r} repeated")
    print(f"Slowest text of {SHORT * FACTOR:,} characters: {worst * 1000:.0f} ms")
    if too_slow:
        sys.exit("\n".join(too_slow))


if __name__ == "__main__":
    main()
