"""What a chemist would write with the plain libraries. Each is a command of its own:

python -m benchmarks.baselines NAME ARGUMENT...
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from mol2vec.features import mol2alt_sentence
from rdkit import Chem, RDLogger


def paper_features(smiles: pd.Series, vectors: object) -> np.ndarray:
    """Canonicalise, parse again, make the sentence, and add up its word vectors."""
    rows = []
    for text in smiles:
        mol = Chem.MolFromSmiles(Chem.MolToSmiles(Chem.MolFromSmiles(text)))
        words = mol2alt_sentence(mol, 1)
        rows.append(sum(vectors[word if word in vectors else "UNK"] for word in words))
    return np.array(rows)


def rates(vectors_file: str, library: str) -> dict[str, float]:
    """Molecules a second on one core, start-up and files left out, in alternating slices."""
    from xgboost import XGBRegressor

    vectors, smiles = Word2Vec.load(vectors_file).wv, pd.read_csv(library).iloc[:, 0]
    model = XGBRegressor(n_jobs=1).fit(paper_features(smiles[:300], vectors), np.arange(300))
    steps = {
        "parse": lambda part: [Chem.MolFromSmiles(text) is None for text in part],
        "features": lambda part: paper_features(part, vectors),
    }
    seconds = dict.fromkeys([*steps, "predict"], 0.0)
    for start in range(0, len(smiles), 2000):
        for name, step in steps.items():
            started = time.perf_counter()
            result = step(smiles[start : start + 2000])
            seconds[name] += time.perf_counter() - started
        started = time.perf_counter()
        model.predict(result)
        seconds["predict"] += time.perf_counter() - started
    seconds["screen"] = seconds["features"] + seconds.pop("predict")
    return {name: len(smiles) / value for name, value in seconds.items()}


def nested_search(vectors_file: str, data: str, grid: str) -> dict[str, float]:
    """Default XGBoost in GridSearchCV in cross_val_predict, 10 x 10, on two cores."""
    from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
    from xgboost import XGBRegressor

    table = pd.read_csv(data)
    canonical = [Chem.MolToSmiles(Chem.MolFromSmiles(text)) for text in table["SMILES"]]
    y = table["Tg (K)"].groupby(np.array(canonical)).mean()
    X = paper_features(y.index, Word2Vec.load(vectors_file).wv)
    folds = KFold(10, shuffle=True, random_state=0)
    search = GridSearchCV(
        XGBRegressor(n_jobs=1), json.loads(grid), scoring="neg_mean_absolute_error", cv=folds
    )
    return {"mae": np.abs(cross_val_predict(search, X, y, cv=folds, n_jobs=2) - y).mean()}


def network(vectors_file: str, train_file: str, test_file: str) -> dict[str, float]:
    """The paper's network by `Model.fit`."""
    import keras
    from sklearn.preprocessing import StandardScaler

    vectors, train, test = (
        Word2Vec.load(vectors_file).wv,
        *map(pd.read_csv, (train_file, test_file)),
    )
    scaler = StandardScaler()
    X = scaler.fit_transform(paper_features(train["smiles"], vectors))
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(32, activation="relu") for _ in range(3)]
    model = keras.Sequential([keras.Input((300,)), *hidden, keras.layers.Dense(1)])
    model.compile(keras.optimizers.Adam(0.001), "mse")
    started = time.perf_counter()
    model.fit(X, train["tm_K"], batch_size=32, epochs=100, verbose=0)
    seconds = time.perf_counter() - started
    predicted = model.predict(scaler.transform(paper_features(test["smiles"], vectors)), verbose=0)
    return {"mae": np.abs(predicted.ravel() - test["tm_K"]).mean(), "fit_seconds": seconds}


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")  # or printing a deprecation for each molecule slows it further
    name, *arguments = sys.argv[1:]
    baselines = {baseline.__name__: baseline for baseline in (rates, nested_search, network)}
    print(json.dumps(baselines[name](*arguments)))
