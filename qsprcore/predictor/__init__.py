"""A trained model: features, learner, interval and domain. Fitting, using, saving and loading."""

from qsprcore.predictor.fitting import Fitted, Recipe, TrainingData
from qsprcore.predictor.model import Model, distinctly_named, free_name
from qsprcore.predictor.storing import load_model, save_model

__all__ = [
    "Fitted",
    "Model",
    "Recipe",
    "TrainingData",
    "distinctly_named",
    "free_name",
    "load_model",
    "save_model",
]
