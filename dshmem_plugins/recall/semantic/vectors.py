"""The vector of each document: computed once by the model, saved in the cache, and kept in memory as a matrix."""

import os
from collections.abc import Sequence
from hashlib import blake2b
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from dshmem_core.plugin import Corpus, Document
from dshmem_plugins.recall.semantic.vector_file import VectorFile

Floats: TypeAlias = NDArray[np.float32]

_BATCH_SIZE = 256  # texts encoded between two saves, so that an interrupted run loses little
_MAX_CHARACTERS = 2_000  # of one document; the model reads only the start of a long text
_KEY_BYTES = 16


class CorpusVectors(NamedTuple):
    """The vectors of one corpus's documents."""

    matrix: Floats
    """One unit vector a row. It may have rows for documents outside the corpus."""
    rows: list[int]
    """The row of each of the corpus's documents, in the order of `Corpus.ids`."""


class _Matrix(NamedTuple):
    """The vectors in memory for one index. It is replaced and never changed, so threads read it without a lock."""

    epoch: bytes
    """The epoch in which the ids are valid."""
    row_by_id: dict[int, int]
    vectors: Floats


class _Encoder:
    """The model, and the lock that lets one thread at a time use it."""

    def __init__(self, model: str) -> None:
        self._name = model
        self._model = SentenceTransformer(os.path.expanduser(model))
        self._lock = Lock()  # each call sets the tokenizer's padding and truncation, which all threads share

    def key(self, text: str) -> bytes:
        """The key under which this model's vector for a text is saved."""
        return blake2b(f"{self._name}\n{text}".encode(), digest_size=_KEY_BYTES).digest()

    def encode(self, texts: list[str]) -> NDArray[np.float16]:
        """A unit vector for each text, as precise as a saved one, so that the cache changes no answer."""
        with self._lock:
            vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return vectors.astype(np.float16)


class _MatrixCache:
    """The latest matrix for one index, which is that of the facts or that of the messages."""

    def __init__(self, encoder: _Encoder) -> None:
        self._encoder = encoder
        self._matrix: _Matrix | None = None
        self._extending = Lock()

    def vectors(self, corpus: Corpus) -> CorpusVectors:
        """The corpus's vectors. A thread waits for another only if some of its own vectors are not in memory."""
        matrix = self._valid_for(corpus)
        if matrix is None or _missing_ids(matrix, corpus):
            with self._extending:
                matrix = self._extended_to(corpus)
                self._matrix = matrix
        row_by_id = matrix.row_by_id
        return CorpusVectors(matrix.vectors, [row_by_id[id] for id in corpus.ids])

    def _valid_for(self, corpus: Corpus) -> _Matrix | None:
        """The matrix, if its ids mean the same documents as the corpus's do."""
        matrix = self._matrix  # read once, since another thread may replace it
        if matrix is not None and matrix.epoch == corpus.epoch:
            return matrix
        return None

    def _extended_to(self, corpus: Corpus) -> _Matrix:
        """A matrix that has a row for each of the corpus's documents."""
        matrix = self._valid_for(corpus)
        if matrix is None:
            documents = corpus.documents(corpus.ids)
            return _Matrix(corpus.epoch, _number_rows(documents, start=0), self._load(documents, corpus))

        documents = corpus.documents(_missing_ids(matrix, corpus))
        if not documents:  # another thread added them while this one waited
            return matrix
        row_by_id = matrix.row_by_id | _number_rows(documents, start=len(matrix.vectors))
        vectors = np.concatenate([matrix.vectors, self._load(documents, corpus)])
        return _Matrix(corpus.epoch, row_by_id, vectors)

    def _load(self, documents: Sequence[Document], corpus: Corpus) -> Floats:
        """A row for each document. Those that the cache's file lacks are computed and saved."""
        texts = [_text_to_encode(document) for document in documents]
        keys = {text: self._encoder.key(text) for text in texts}
        file = VectorFile(corpus.cache_folder("semantic") / "vectors.sqlite")
        known = file.read(keys.values())

        unknown = [text for text, key in keys.items() if key not in known]
        for start in range(0, len(unknown), _BATCH_SIZE):
            batch = unknown[start : start + _BATCH_SIZE]
            vectors = self._encoder.encode(batch)
            computed = {keys[text]: vector.tobytes() for text, vector in zip(batch, vectors, strict=True)}
            file.write(computed)
            known |= computed
            corpus.progress("Computing vectors", start + len(batch), len(unknown))

        data = b"".join(known[keys[text]] for text in texts)
        return np.frombuffer(data, np.float16).reshape(len(texts), -1).astype(np.float32)


class Embeddings:
    """One model and the vectors that it has given. Several threads may use it at once."""

    def __init__(self, model: str) -> None:
        self._encoder = _Encoder(model)
        self._facts = _MatrixCache(self._encoder)
        self._messages = _MatrixCache(self._encoder)

    def of_text(self, text: str) -> Floats:
        """The unit vector of a query."""
        return self._encoder.encode([text])[0].astype(np.float32)

    def of_corpus(self, corpus: Corpus) -> CorpusVectors:
        """The unit vectors of a corpus, which must not be empty."""
        cache = self._messages if corpus.conversational else self._facts
        return cache.vectors(corpus)


def _missing_ids(matrix: _Matrix, corpus: Corpus) -> list[int]:
    row_by_id = matrix.row_by_id
    return [id for id in corpus.ids if id not in row_by_id]


def _number_rows(documents: Sequence[Document], *, start: int) -> dict[int, int]:
    return {document.id: row for row, document in enumerate(documents, start)}


def _text_to_encode(document: Document) -> str:
    """What stands for a document: "subject: value", or one of them if the other is empty or the same."""
    text = document.value or document.subject
    if document.subject and document.subject != text:
        text = f"{document.subject}: {text}"
    return text[:_MAX_CHARACTERS]
