import numpy as np
import pyarrow as pa
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st
from mol2vec.features import mol2alt_sentence
from rdkit import Chem
from rdkit.Chem import Descriptors
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from qsprcore.datasets import cards, open_source
from qsprcore.errors import InputError
from qsprcore.features import FEATURIZERS, cache
from qsprcore.features.mol2vec import Mol2Vec, sentences
from qsprcore.features.sets import FeatureSet
from qsprcore.molecules import parse_all

SMILES = ["CCO", "C", "c1ccccc1C(=O)O", "CN1C=NC2=C1C(=O)N(C(=O)N2C)C", "C[C@H](N)C(=O)O", "[U]"]
SALT = "CCCCn1cc[n+](C)c1.F[P-](F)(F)(F)(F)F"


def oracle_vectors(smiles, vectors):
    words = (mol2alt_sentence(Chem.MolFromSmiles(text), 1) for text in smiles)
    return [sum(vectors[w if w in vectors else "UNK"].astype(float) for w in ws) for ws in words]


def test_published_mol2vec_equals_the_package(mirror):
    table, _ = open_source("tg-measured")
    smiles = table.read()[table.smiles].to_pylist() + SMILES
    vectors = Word2Vec.load(str(cards()["mol2vec-300"].fetch())).wv
    ours = Mol2Vec().fit().transform(smiles)
    np.testing.assert_allclose(ours, oracle_vectors(smiles, vectors), rtol=0, atol=1e-4)


def test_sentences_equal_the_package(melting_points):
    smiles = parse_all(melting_points.smiles)[0].smiles
    for text, words in zip(smiles, sentences(smiles, 2), strict=True):
        assert list(map(str, words)) == mol2alt_sentence(Chem.MolFromSmiles(text), 2)


@pytest.mark.parametrize("file", ["own.txt", "own.bin"])
def test_a_users_own_vectors(tmp_path, file):
    corpus = [[*mol2alt_sentence(Chem.MolFromSmiles(text), 1), "UNK"] for text in SMILES[:3]]
    vectors = Word2Vec(corpus, vector_size=8, min_count=1).wv
    vectors.save_word2vec_format(str(tmp_path / file), binary=file.endswith("bin"))
    ours = Mol2Vec(vectors=str(tmp_path / file)).fit().transform(SMILES)
    np.testing.assert_allclose(ours, oracle_vectors(SMILES, vectors), atol=1e-5)


def test_a_pickle_of_vectors_is_never_opened(tmp_path):
    (tmp_path / "own.pkl").write_bytes(b"anything")
    with pytest.raises(InputError, match="pickle"):
        FeatureSet.parse([f"mol2vec:{tmp_path}/own.pkl"])


def test_morgan_equals_rdkit(melting_points):
    generator = GetMorganGenerator(radius=3, fpSize=100)
    mols = map(Chem.MolFromSmiles, melting_points.smiles)
    ours = FEATURIZERS["morgan"](radius=3, size=100).transform(melting_points.smiles)
    np.testing.assert_array_equal(ours, [generator.GetCountFingerprintAsNumPy(m) for m in mols])


def test_descriptors_equal_rdkit_for_each_ion():
    featurizer = FEATURIZERS["rdkit"]()
    values = dict(zip(featurizer.names(), featurizer.transform([SALT])[0], strict=True))
    for prefix, ion in zip(["", "counterion_"], SALT.split("."), strict=True):
        expected = Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(ion), missingVal=np.nan)
        ours = [values[prefix + name] for name in expected]
        np.testing.assert_allclose(ours, list(expected.values()), rtol=1e-5, atol=1e-6)


def test_composition():
    featurizer = FEATURIZERS["composition"]()
    values = dict(
        zip(featurizer.names(), featurizer.transform(["CC(=O)[O-].[Na+]"])[0], strict=True)
    )
    assert [values[name] for name in ("C", "H", "O", "other", "O_per_C")] == [2, 3, 2, 1, 1]
    assert values["mass"] == pytest.approx(82.034, abs=0.001)


def test_a_huge_alkane_gives_no_infinity():
    assert not np.isinf(FEATURIZERS["rdkit"]().transform(["C" * 200])).any()


@given(st.sampled_from([*SMILES, SALT]), st.integers(0, 1000))
def test_every_spelling_gives_the_same_bits(smiles, seed):
    [spelling] = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, seed + 1)
    for name in ("morgan", "rdkit", "composition"):
        np.testing.assert_array_equal(*FEATURIZERS[name]().transform([smiles, spelling]))


def test_a_subset_of_a_combination_equals_those_columns_of_the_whole():
    rows = pa.table({"smiles": ["?", *SMILES], "T": list("0123456")})
    features = FeatureSet.parse(["morgan:size=16", "t", "rdkit", "morgan:radius=0:size=8"], ["T"])
    molecules, _ = parse_all(rows["smiles"].to_pylist())
    whole = features.compute_all(molecules, rows).values
    names = ["rdkit_TPSA", "column_T", "morgan_3", "morgan_2_3", "rdkit_MolWt"]
    subset = features.compute(molecules, rows, names).values
    np.testing.assert_array_equal(subset, whole[:, [features.names.index(n) for n in names]])
    assert subset[:, 1].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("spec", "message"),
    [("morgn", "Did you mean 'morgan'"), ("morgan:bits=3", "radius"), ("morgan:size=0", "size")],
)
def test_a_mistyped_feature(spec, message):
    with pytest.raises(InputError, match=message):
        FeatureSet.parse([spec])


@pytest.fixture
def counted(monkeypatch, tmp_path):
    """A featurizer on an empty cache, and the sizes of the batches that it computes."""
    monkeypatch.setenv("QSPR_CACHE", str(tmp_path))
    morgan, calls = FEATURIZERS["morgan"], []
    compute = morgan.compute
    monkeypatch.setattr(morgan, "compute", lambda s, m, n: calls.append(len(m)) or compute(s, m, n))
    return morgan, calls


def test_the_cache_knows_structures_and_options_not_spellings(counted):
    morgan, calls = counted
    first = cache.compute_cached(morgan(), parse_all(["CCO", "CCN"])[0])
    again = cache.compute_cached(morgan(), parse_all(["OCC", "NCC"])[0])
    np.testing.assert_array_equal(first.values, again.values)
    assert calls == [2]
    cache.compute_cached(morgan(radius=1), parse_all(["CCO", "CCN"])[0])
    assert calls == [2, 2]


def test_slow_features_are_cached_for_each_molecule(counted, monkeypatch):
    morgan, calls = counted
    monkeypatch.setattr(morgan, "cached_singly", True)
    cache.compute_cached(morgan(), parse_all(["CCO", "OCC"])[0])
    smiles = ["CCC", "CCO"]
    values = cache.compute_cached(morgan(), parse_all(smiles)[0]).values
    assert calls == [1, 1]
    np.testing.assert_array_equal(values, morgan().transform(smiles))


def test_a_damaged_entry_is_computed_again(counted):
    morgan, calls = counted
    cache.compute_cached(morgan(), parse_all(["CCO"])[0])
    [entry] = cache.entries()
    entry.write_bytes(entry.read_bytes()[:40])
    assert cache.compute_cached(morgan(), parse_all(["CCO"])[0]).values.sum() == 6
    assert calls == [1, 1]


def test_the_cache_keeps_to_its_cap(counted, monkeypatch):
    monkeypatch.setenv("QSPR_CACHE_GB", str(3 * cache.BLOCK_BYTES / 1e9))
    for length in range(1, 9):
        cache.compute_cached(counted[0](), parse_all(["C" * length])[0])
    assert 1 <= len(cache.entries()) <= 3
