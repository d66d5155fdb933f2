"""Where the bundled files and the cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent


def bundled(kind: str) -> Path:
    """The `cluster`, `jobs` or `datasets` folder: in the wheel, or beside a checkout's package."""
    in_wheel = _PACKAGE / "bundled" / kind
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / kind


def cache_folder(kind: str) -> Path:
    """One part of the cache. It may not exist yet."""
    return Path(os.environ.get("QSPR_CACHE") or user_cache_path("qsprcore")).expanduser() / kind
