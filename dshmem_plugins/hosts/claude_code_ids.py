"""The ids in one of Claude Code's logs, which show a message that is written again, and a prompt that replaces one."""

from collections import deque

from dshmem_plugins.hosts.kit import Record
from dshmem_plugins.hosts.kit.lines_by_id import LinesById

REMEMBERED = 200  # of each kind of id, in a bookmark


class Ids:
    """The ids so far. A bookmark has only the latest, so that reading on costs the same in a log of any length."""

    def __init__(self) -> None:
        self.is_in_doubt = False
        """Whether a record may refer to an id that the bookmark did not have. The log must then be read whole."""
        self._messages = LinesById()
        self._prompts = LinesById()  # by the id of the prompt's parent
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
        if self._messages.get(id) is not None:
            return True
        self._messages.put(id, 0)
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
        earlier = self._prompts.get(parent)
        self._prompts.put(parent, line)
        return None if is_broken_chain else earlier
