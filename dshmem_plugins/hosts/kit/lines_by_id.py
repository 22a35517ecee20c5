"""The line of each id in a log. For a long log it takes a tenth of the memory that a dictionary would."""

from collections import defaultdict

from xxhash import xxh3_64_digest

_CHECKSUM_BYTES = 8
_LINE_BYTES = 8
_BUCKETS = 4096
MAX_PLAIN = 20_000  # ids; most logs have fewer


class LinesById:
    """The first ids are in a dictionary, which is quicker. The rest are in buckets: rows of a checksum and a line."""

    def __init__(self) -> None:
        self._plain: dict[str, int] = {}
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.count = 0

    def get(self, id: str) -> int | None:
        """Return an id's line; None if it has none."""
        if id in self._plain or not self._buckets:
            return self._plain.get(id)
        bucket, _, place = self._find(id)
        return int.from_bytes(bucket[place]) if place else None

    def put(self, id: str, line: int) -> None:
        if id in self._plain or self.count < MAX_PLAIN:
            self._plain[id] = line
            self.count = max(self.count, len(self._plain))
            return
        bucket, checksum, place = self._find(id)
        if place:
            bucket[place] = line.to_bytes(_LINE_BYTES)
        else:
            bucket += checksum + line.to_bytes(_LINE_BYTES)
            self.count += 1

    def _find(self, id: str) -> tuple[bytearray, bytes, slice | None]:
        """Return an id's bucket, its checksum, and where in the bucket its line is."""
        checksum = xxh3_64_digest(id.encode(errors="surrogatepass"))
        bucket = self._buckets[int.from_bytes(checksum) % _BUCKETS]
        found = bucket.find(checksum)
        start = found + _CHECKSUM_BYTES
        return bucket, checksum, slice(start, start + _LINE_BYTES) if found >= 0 else None
