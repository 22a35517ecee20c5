"""Telling from its log whether a Gemini CLI session has lost its snapshot, since no event says so."""

import mmap
import re

AFTER_SUMMARY = "Got it. Thanks for the additional context!"  # put in the assistant's mouth by a compression
_SNAPSHOT_OPENING = rb"&lt;dshmem&gt;\n# Memory"  # as it stands in the log's JSON
_REWIND = rb'"\$rewindTo": ?("[^"]+")'


def has_lost_snapshot(log: str) -> bool:
    """Whether the session was handed one that a compression, a rewind or a cancelled turn has since taken away."""
    try:
        with open(log, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            position = data.rfind(_SNAPSHOT_OPENING)
            if position < 0:
                return False
            if data.find(AFTER_SUMMARY.encode(), position) >= 0:
                return True
            rewound_to = re.compile(_REWIND).findall(data, position)
            return any(data.find(message_id, 0, position) >= 0 for message_id in rewound_to)
    except (OSError, ValueError):  # there is no log yet, or an empty one
        return False
