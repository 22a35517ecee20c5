"""The quick form of a test runs by default, and the long one with LONG_TESTS=1."""

import os

LONG = os.environ.get("LONG_TESTS") == "1"


def times(quick, long):
    return long if LONG else quick
