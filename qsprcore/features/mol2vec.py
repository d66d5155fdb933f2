"""mol2vec (Jaeger, Fulle and Turk 2018): a molecule as the sum of its substructures' vectors."""

import io
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from qsprcore.errors import InputError
from qsprcore.features.base import Computed, Featurizer
from qsprcore.molecules import Molecules, positions_in
from qsprcore.molecules.views import View, morgan
from qsprcore.paths import cache_folder
from qsprcore.storage import Folder

PUBLISHED = "mol2vec-300"
VECTORS_FILE = "vectors.npz"
UNKNOWN_WORD = "UNK"


class Mol2Vec(Featurizer):
    """A word is an unfolded Morgan identifier, so the sum is sparse counts times the vector table.

    Parameters
    ----------
    vectors
        The folder that `qspr embed` wrote, its `vectors.npz`, or a file in word2vec's text or
        `.bin` format. By default, the published 300-dimensional vectors.
    radius
        The radius of the words in a word2vec file. The other sources carry their own.
    """

    name = "mol2vec"

    def __init__(self, *, vectors: str | None = None, radius: int = 1) -> None:
        self.vectors = vectors
        self.radius = radius

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        content = _published() if self.vectors is None else _read(str(self.vectors), self.radius)
        self.forget_caches()
        try:
            with np.load(io.BytesIO(content)) as stored:
                self.words_, self.table_ = stored["words"], stored["table"]
                self.radius_ = int(stored["radius"])
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise InputError(f"{self.vectors} holds no vectors that `qspr embed` wrote.") from None
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "table_")

    def views(self) -> list[View]:
        return [morgan(self.radius_)]

    def names(self) -> list[str]:
        return list(map(str, range(self.table_.shape[1])))

    @cached_property
    def _tables(self) -> dict[tuple[str, ...], np.ndarray]:
        return {}

    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        from scipy.sparse import csr_array

        if (key := tuple(names)) not in self._tables:
            self._tables[key] = self.table_.take(list(map(int, names)), axis=1)
        ids, counts, offsets = molecules.environments(self.radius_)
        shape = len(molecules), len(self.table_)
        words = csr_array((counts, positions_in(self.words_, ids), offsets), shape)
        return Computed(words @ self._tables[key], {})


def sentences(smiles: Iterable[str], radius: int) -> Iterable[list[int]]:
    """Each canonical SMILES as its words: atom by atom, from the smallest radius up."""
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=radius)
    for text in smiles:
        output = rdFingerprintGenerator.AdditionalOutput()
        output.AllocateBitInfoMap()
        generator.GetSparseCountFingerprint(Chem.MolFromSmiles(text), additionalOutput=output)
        words = {place: word for word, places in output.GetBitInfoMap().items() for place in places}
        yield [words[place] for place in sorted(words)]


def pack_vectors(keyed_vectors: Any, radius: int) -> bytes:
    """gensim's vectors as a `vectors.npz`: sorted `words`, and a `table` with a row for each.

    The table's extra last row stands for any other word: the UNK vector, or else zeros.
    """
    words = sorted(int(word) for word in keyed_vectors.index_to_key if str(word).isdecimal())
    if not words:
        raise InputError("These are not mol2vec vectors: no word is a Morgan identifier.")
    table = np.zeros((len(words) + 1, keyed_vectors.vector_size), np.float32)
    table[:-1] = keyed_vectors[list(map(str, words))]
    if UNKNOWN_WORD in keyed_vectors:
        table[-1] = keyed_vectors[UNKNOWN_WORD]
    content = io.BytesIO()
    np.savez(content, words=np.array(words, np.uint32), table=table, radius=radius)
    return content.getvalue()


def _published() -> bytes:
    cache, name = Folder(cache_folder("downloads")), f"{PUBLISHED}.npz"
    if not cache.has(name):
        from gensim.models import Word2Vec

        from qsprcore.datasets import cards

        checked_pickle = cards()[PUBLISHED].fetch()
        cache.write(name, pack_vectors(Word2Vec.load(str(checked_pickle)).wv, radius=1))
    return cache.read(name)


def _read(location: str, radius: int) -> bytes:
    if Folder(location).has(VECTORS_FILE):
        return Folder(location).read(VECTORS_FILE)
    path = PurePosixPath(location)
    folder = Folder(location.removesuffix(path.name) or ".")
    if not folder.has(path.name) or (folder / path.name).names():
        raise InputError(f"No mol2vec vectors at {location}.")
    if path.suffix == ".npz":
        return folder.read(path.name)
    if path.suffix in {".pkl", ".model", ".kv"}:
        raise InputError(
            f"{location} is a pickle, and opening one can run code. If you trust it, convert it: "
            "gensim.models.Word2Vec.load(FILE).wv.save_word2vec_format('vectors.bin', binary=True)"
        )
    from gensim.models import KeyedVectors

    try:
        loaded = KeyedVectors.load_word2vec_format(location, binary=path.suffix == ".bin")
    except (ValueError, EOFError) as error:
        raise InputError(f"{location} is not in word2vec's format: {error}") from None
    return pack_vectors(loaded, radius)
