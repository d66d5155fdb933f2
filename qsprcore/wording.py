"""Numbers and names as the terminal and the report both write them."""

from typing import Any


def number(value: float | None, unit: str | None = None, digits: int = 4) -> str:
    if value is None:
        return "-"
    is_whole = 10**digits - 0.5 <= abs(value) < 1e9
    text = f"{value:,.0f}" if is_whole else f"{value:#.{digits}g}".rstrip(".")
    return f"{text} {unit}" if unit else text


def setting(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def settings(values: dict[str, Any]) -> str:
    return ", ".join(f"{key}={setting(value)}" for key, value in values.items())


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def counted(counts: dict[str, int]) -> str:
    """`12 invalid SMILES, 1 target`, the most frequent first."""
    ordered = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{count:,} {kind}" for kind, count in ordered)


def score_unit(metrics: dict[str, Any]) -> str | None:
    if metrics["scale"] == "none":
        return metrics["unit"]
    return f"in {metrics['scale']}({metrics['unit'] or metrics['name']})"


def published_beside(metrics: dict[str, Any], model: str | None) -> list[dict[str, Any]]:
    """The published figures that belong under a model, or with None under no model."""
    return [
        entry
        for entry in metrics["published"]
        if (entry["beside"] if entry["beside"] in metrics["models"] else None) == model
    ]
