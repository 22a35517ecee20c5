"""Each text's vector, computed once and kept in the cache."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from sentence_transformers import SentenceTransformer

from dshmem_core.plugin import Corpus, Document

_BATCH, _MOST_CHARACTERS = 256, 2_000


class Vectors:
    def __init__(self, model: str) -> None:
        self._name = model
        self._model = SentenceTransformer(os.path.expanduser(model))
        self._matrices: dict[bool, tuple[bytes, dict[int, int], Any]] = {}

    def encode(self, texts: list[str]) -> Any:
        """Unit vectors, rounded as the cache rounds them so that it changes no answer."""
        vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return vectors.astype(np.float16).astype(np.float32)

    def of(self, corpus: Corpus) -> tuple[Any, list[int]]:
        """A matrix, and its row for each of the corpus's ids."""
        epoch, rows, matrix = self._matrices.get(corpus.conversational, (b"", {}, None))
        if epoch != corpus.epoch:
            rows, matrix = {}, None
        if missing := corpus.documents([id for id in corpus.ids if id not in rows]):
            new = self._stored(missing, corpus)
            rows = rows | {document.id: len(rows) + i for i, document in enumerate(missing)}
            matrix = new if matrix is None else np.concatenate([matrix, new])
            self._matrices[corpus.conversational] = (corpus.epoch, rows, matrix)
        return matrix, [rows[id] for id in corpus.ids]

    def _stored(self, documents: Iterable[Document], corpus: Corpus) -> Any:
        texts = [
            ": ".join(dict.fromkeys(filter(None, (doc.subject, doc.value))))[:_MOST_CHARACTERS] for doc in documents
        ]
        keys = {text: blake2b(f"{self._name}\n{text}".encode(), digest_size=16).digest() for text in texts}
        path = corpus.cache_folder("semantic") / "vectors.sqlite"
        stored = _query(
            path, "SELECT key, vector, checksum FROM vectors WHERE key = ?", [(key,) for key in keys.values()]
        )
        known = {
            key: vector for key, vector, checksum in stored if isinstance(vector, bytes) and crc32(vector) == checksum
        }
        todo = [text for text, key in keys.items() if key not in known]
        for start in range(0, len(todo), _BATCH):
            batch = todo[start : start + _BATCH]
            new = {
                keys[text]: vector.astype(np.float16).tobytes()
                for text, vector in zip(batch, self.encode(batch), strict=True)
            }
            _query(
                path, "REPLACE INTO vectors VALUES (?, ?, ?)", [(key, data, crc32(data)) for key, data in new.items()]
            )
            known |= new
            corpus.progress("Computing vectors", start + len(batch), len(todo))
        return (
            np.frombuffer(b"".join(known[keys[text]] for text in texts), np.float16)
            .reshape(len(texts), -1)
            .astype(np.float32)
        )


def _query(path: Path, statement: str, values: list[tuple[Any, ...]]) -> list[Any]:
    """Run a statement for each of `values`. A file that fails is thrown away, which costs only time."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector, checksum)")
            return [row for value in values for row in database.execute(statement, value)]
    except sqlite3.Error:
        with suppress(OSError):
            path.unlink()
        return []
