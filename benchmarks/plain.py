"""The plain-library counterpart of each path in `benchmarks.paths`, on two cores:

python -m benchmarks.plain featurize|train|tune|read ARGUMENT...
"""

import sys
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, RDLogger

Describe = Callable[[str], Any]


def mol2vec() -> Describe:
    from gensim.models import Word2Vec

    from benchmarks.baselines import paper_features
    from qsprcore.datasets import cards

    vectors = Word2Vec.load(str(cards()["mol2vec-300"].fetch())).wv
    return lambda text: paper_features([text], vectors)[0]


def morgan() -> Describe:
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    counts = GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy
    return lambda text: counts(Chem.MolFromSmiles(text))


def rdkit() -> Describe:
    from rdkit.Chem.Descriptors import CalcMolDescriptors

    return lambda text: list(CalcMolDescriptors(Chem.MolFromSmiles(text)).values())


def mordred() -> Describe:
    from mordred import Calculator, descriptors

    calculate = Calculator(descriptors, ignore_3D=True)
    return lambda text: list(calculate(Chem.MolFromSmiles(text)).fill_missing())


def canonical() -> Describe:
    """The floor for features that no library has."""
    return lambda text: [len(Chem.MolToSmiles(Chem.MolFromSmiles(text)))]


def parsed() -> Describe:
    return lambda text: [Chem.MolFromSmiles(text) is None]


describe: Describe


def _rows(smiles: np.ndarray) -> np.ndarray:
    return np.array([describe(text) for text in smiles], np.float32)


def matrix(kind: str, smiles: pd.Series) -> np.ndarray:
    global describe  # the forked processes inherit it
    describe = globals()[kind]()
    with get_context("fork").Pool(2) as pool:
        return np.vstack(pool.map(_rows, np.array_split(smiles.to_numpy(), 30)))


def featurize(kind: str, data: str, out: str) -> None:
    pd.DataFrame(matrix(kind, pd.read_csv(data)["smiles"])).rename(columns=str).to_parquet(out)


def read(library: str) -> None:
    """The floor of a screen: reading the file and parsing its molecules."""
    if library.endswith(".sdf"):
        sum(mol is None for mol in Chem.MultithreadedSDMolSupplier(library, numWriterThreads=2))
    elif library.endswith(".smi"):
        matrix("parsed", pd.read_csv(library, sep=" ", header=None)[0])
    elif library.endswith(".xlsx"):
        matrix("parsed", pd.read_excel(library, engine="calamine")["smiles"])
    else:
        reader = pd.read_parquet if library.endswith(".parquet") else pd.read_csv
        matrix("parsed", reader(library)["smiles"])


def learner(name: str) -> Any:
    """With the sizes that qsprcore has by default."""
    from sklearn import ensemble, kernel_ridge, linear_model, svm, tree
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xgboost import XGBRegressor

    boosting = {"n_estimators": 300, "learning_rate": 0.06, "min_child_weight": 3, "n_jobs": 1}
    return {
        "xgboost": XGBRegressor(**boosting, subsample=0.8, colsample_bytree=0.3),
        "random-forest": ensemble.RandomForestRegressor(max_features=0.3),
        "extra-trees": ensemble.ExtraTreesRegressor(max_features=0.3),
        "mlr": linear_model.LinearRegression(),
        "krr": make_pipeline(StandardScaler(), kernel_ridge.KernelRidge(kernel="rbf")),
        "svr": make_pipeline(StandardScaler(), svm.SVR()),
        "tree": tree.DecisionTreeRegressor(),
    }[name]


def train(name: str, data: str) -> None:
    """Five folds and a fit on all rows."""
    from sklearn.model_selection import KFold, cross_validate

    table = pd.read_csv(data)
    X, everything = matrix("mol2vec", table["smiles"]), np.arange(len(table))
    splits = [*KFold(5, shuffle=True, random_state=0).split(X), (everything, everything[:2])]
    cross_validate(learner(name), X, table["y"], cv=splits, n_jobs=2)


def tune(data: str) -> None:
    """16 Optuna trials of three folds each, and the final fit."""
    import optuna
    from sklearn.model_selection import cross_val_score

    table = pd.read_csv(data)
    X, model = matrix("mol2vec", table["smiles"]), learner("xgboost").set_params(n_estimators=50)

    def score(trial: optuna.Trial) -> float:
        model.set_params(
            max_depth=trial.suggest_int("max_depth", 2, 6),
            learning_rate=trial.suggest_float("learning_rate", 0.03, 0.3, log=True),
        )
        return cross_val_score(model, X, table["y"], cv=3, n_jobs=2).mean()

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(score, n_trials=16)
    model.set_params(**study.best_params).fit(X, table["y"])


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")
    command, *arguments = sys.argv[1:]
    {one.__name__: one for one in (featurize, read, train, tune)}[command](*arguments)
