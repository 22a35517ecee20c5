"""The ids in one of Claude Code's logs, which show a message that is written again, and a prompt that replaces one."""

from collections import defaultdict, deque

from xxhash import xxh3_64_digest

from dshmem_plugins.hosts.kit import Record

REMEMBERED = 200  # of each kind of id, in a bookmark
_NUMBER_BYTES = 8


class _LinesById:
    """A line's number for each id, in a tenth of the memory that a dictionary would take."""

    def __init__(self) -> None:
        self._buckets: defaultdict[tuple[int, int], bytearray] = defaultdict(bytearray)
        self.count = 0

    def put(self, id: str, line: int) -> int | None:
        """Give an id its line, and return the one that it had; None if it is new."""
        checksum = xxh3_64_digest(id.encode(errors="surrogatepass"))
        bucket = self._buckets[checksum[0], checksum[1] % 16]
        number = line.to_bytes(_NUMBER_BYTES)
        found = bucket.find(checksum)
        if found < 0:
            bucket += checksum + number
            self.count += 1
            return None
        place = slice(found + len(checksum), found + len(checksum) + _NUMBER_BYTES)
        earlier = int.from_bytes(bucket[place])
        bucket[place] = number
        return earlier


class Ids:
    """The ids so far. A bookmark has only the latest, so that reading on costs the same in a log of any length."""

    def __init__(self) -> None:
        self.is_in_doubt = False
        """Whether a record may refer to an id that the bookmark did not have. The log must then be read whole."""
        self._messages = _LinesById()
        self._prompts = _LinesById()  # by the id of the prompt's parent
        self._is_chained = False  # whether any record names a parent
        self._latest_records: deque[str] = deque(maxlen=REMEMBERED)
        self._latest_messages: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # each with its time
        self._latest_prompts: deque[tuple[str, int]] = deque(maxlen=REMEMBERED)
        self._dropped_until = ""  # the time of the newest message that is no longer among the latest
        self._unknown_until = ""  # the same when reading was resumed
        self._lacks_prompts = False

    @property
    def message_count(self) -> int:
        return self._messages.count

    def state(self) -> Record:
        return {
            "records": list(self._latest_records),
            "messages": list(self._latest_messages),
            "prompts": list(self._latest_prompts),
            "dropped_until": self._dropped_until,
            "is_chained": self._is_chained,
        }

    def resume(self, state: Record) -> None:
        self._latest_records += state["records"]
        for id, time in state["messages"]:
            self.is_repeat(id, time)
        for parent, line in state["prompts"]:
            self.replaced_line(parent, line)
        self._dropped_until = state["dropped_until"]
        self._unknown_until = self._dropped_until
        self._lacks_prompts = len(self._latest_prompts) == REMEMBERED
        self._is_chained = state["is_chained"]

    def add_record(self, record: Record) -> None:
        """Note a record of any kind."""
        if record.get("parentUuid"):
            self._is_chained = True
        if id := record.get("uuid"):
            self._latest_records.append(str(id))

    def is_repeat(self, id: str, time: str) -> bool:
        """Note a message, and return whether the log has had it before. One that is written again keeps its time."""
        if self._messages.put(id, 0) is not None:
            return True
        if time and time < self._unknown_until:
            self.is_in_doubt = True
        if len(self._latest_messages) == REMEMBERED:
            self._dropped_until = max(self._dropped_until, self._latest_messages[0][1])
        self._latest_messages.append((id, time))
        return False

    def replaced_line(self, parent: str, line: int) -> int | None:
        """Note a prompt, and return the line of an earlier one with the same parent, whose place it takes."""
        # Far into a session, a prompt with no parent is more likely a broken chain than a fresh start.
        is_broken_chain = not parent and (self._prompts.count > 1 or not self._is_chained)
        if self._lacks_prompts and parent and parent not in self._latest_records:
            self.is_in_doubt = True
        self._latest_prompts.append((parent, line))
        earlier = self._prompts.put(parent, line)
        return None if is_broken_chain else earlier
