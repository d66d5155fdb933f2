"""`qspr embed`: a corpus of substructure sentences, and mol2vec vectors trained on it."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.datasets import open_source
from qsprcore.engine import Cluster, Crashed, Run
from qsprcore.errors import InputError, QsprError
from qsprcore.features.base import Featurizer
from qsprcore.features.mol2vec import UNKNOWN_WORD, VECTORS_FILE, pack_vectors, sentences
from qsprcore.jobs import Embed
from qsprcore.molecules import Molecules
from qsprcore.storage import Folder
from qsprcore.workflows.parts import PartWork, read_parts, write_parts
from qsprcore.workflows.progress import progress
from qsprcore.workflows.rows import Described

CORPUS = "corpus"
SENTENCE = "mol2vec_sentence"


@dataclass
class CorpusWork(PartWork):
    smiles: str
    folder: Folder
    radius: int

    seconds = Featurizer.seconds
    usual_chunk = 4096

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        words = pa.array(sentences(molecules.smiles, self.radius), pa.list_(pa.uint32()))
        return {SENTENCE: words.take(molecules.positions(len(rows)))}, {}

    def summarise(self, part: pa.Table) -> Counter[int]:
        words, counts = pc.list_flatten(part[SENTENCE]).value_counts().flatten()
        return Counter(dict(zip(words.to_pylist(), counts.to_pylist(), strict=True)))


class Embedding:
    def __init__(self, job: Embed) -> None:
        self.job = job
        self.table, _ = open_source(job.corpus, smiles=job.smiles)
        self.inputs = {"corpus": self.table.fingerprint()}

    def run(self, run: Run, cluster: Cluster) -> None:
        work = CorpusWork(self.table.smiles, run.folder / CORPUS, self.job.radius)
        counts = Counter[int]()
        with run.timed("corpus"):
            for part_counts in write_parts("Reading", work, self.table, run, cluster):
                counts.update(part_counts)
        common = {word for word, count in counts.items() if count >= self.job.min_count}
        if not common:
            raise InputError(f"No substructure occurs {self.job.min_count} times in the corpus.")
        settings = self.job.model_copy(update={"corpus": None})
        with run.timed("embed"), progress("Training", "word") as update, cluster.pool() as pool:
            pool.submit(None, train_vectors, run.folder, common, settings)
            [(_, outcome)] = pool
            if isinstance(outcome, Crashed):
                raise QsprError(f"Training the vectors {outcome.reason}.")
            update(len(common), len(common))
        run.record["words"] = len(common)


def train_vectors(folder: Folder, common: set[int], job: Embed) -> None:
    """Skip-gram. Rare words become UNK, whose vector then stands for any word that is new."""
    from gensim.models import Word2Vec

    spelling = {word: str(word) for word in common}
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.txt")
        with corpus.open("w") as file:
            for part in read_parts(folder / CORPUS):
                for words in part[SENTENCE].drop_null().to_pylist():
                    print(*(spelling.get(word, UNKNOWN_WORD) for word in words), file=file)
        model = Word2Vec(
            corpus_file=str(corpus),
            sg=1,
            vector_size=job.dimensions,
            window=job.window,
            epochs=job.epochs,
            min_count=1,
            workers=job.threads,
            seed=job.seed,
        )
    folder.write(VECTORS_FILE, pack_vectors(model.wv, job.radius))
