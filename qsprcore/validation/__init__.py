"""Splits, scores, prediction intervals and the applicability domain."""
