"""Making up subjects for imported statements, since other products keep statements without any."""

from hashlib import sha256

from dshmem_core.plugin import fold, mask


class Subjects:
    """The subjects given out in one import, such as `#482930 billing`.

    Each is a name, made one statement's own by a number that every import agrees on. The number comes first so that
    masking still sees a name such as "password" beside the value, and has no letters for a short query to match.
    """

    def __init__(self, digits: int = 6) -> None:
        self._digits = digits
        self._owners: dict[str, str] = {}  # from a folded subject to the statement that has it

    def make(self, name: str, key: str) -> str:
        """Return the subject of a statement about `name`. `key` is the statement's id, or else its text."""
        owner = f"{name}: {key}"
        digest = mask(owner).encode(errors="replace")  # masked, or the number would help to guess a secret
        while True:  # hash again for as long as another statement has the number
            digest = sha256(digest).digest()
            number = int.from_bytes(digest) % 10**self._digits
            subject = f"#{number:0{self._digits}} {name}"
            if self._owners.setdefault(fold(subject), owner) == owner:
                return subject
