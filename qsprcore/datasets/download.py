"""Checked files: from the mirror, else the cache, else their publisher."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any

from qsprcore.errors import InputError, QsprError
from qsprcore.paths import cache_folder
from qsprcore.storage import Folder

TIMEOUT_SECONDS = 30

log = logging.getLogger(__name__)


def download(name: str, url: str, sha256: str) -> Path:
    """A local copy of a published file, whose checksum matches."""
    cached = cache_folder("downloads") / name
    if cached.is_file() and _sha256(cached) == sha256:
        return cached
    address = os.environ.get("QSPR_MIRROR", "").rstrip("/")
    if address and (mirror := Folder(address)).has(name):
        if mirror.is_local:
            return check(Path(mirror.path, name), sha256)

        def copy(_url: str, target: str, _pooch: object) -> None:
            mirror.fs.get_file(f"{mirror.path}/{name}", target)

        return _retrieve(f"{mirror}/{name}", cached, sha256, copy)
    import pooch

    return _retrieve(url, cached, sha256, pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))


def _retrieve(url: str, target: Path, sha256: str, downloader: Any) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    log.info("Downloading %s", target.name)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
    except OSError as error:  # which includes every error of the HTTP client
        raise QsprError(
            f"Cannot download {url} to {target.parent} ({type(error).__name__}). Without a "
            f"network, put {target.name} in a folder and set QSPR_MIRROR to that folder."
        ) from error
    except ValueError as error:
        raise _wrong_file(url, sha256) from error
    return target


def check(path: Path, sha256: str) -> Path:
    if _sha256(path) != sha256:
        raise _wrong_file(str(path), sha256)
    return path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _wrong_file(where: str, sha256: str) -> InputError:
    return InputError(
        f"{where} is damaged or has changed: its sha256 is not the card's {sha256}. "
        "Put a good copy in the folder that QSPR_MIRROR names."
    )
