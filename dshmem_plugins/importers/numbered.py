"""The subjects that 0.1.0 gave imported statements, by which a second import still knows those."""

from hashlib import sha256

from dshmem_core.plugin import fold, mask


class NumberedSubjects:
    """The subjects of one import, such as `#482930 billing`: a number that every import agrees on, and a name."""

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
