"""Finding the files of an input, opening them, and telling when they change."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from qsprcore.errors import InputError
from qsprcore.storage import locate

HEAD_BYTES = 1 << 20
HASHED_BYTES = 1 << 30
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
GZIP_MAGIC = b"\x1f\x8b"


@dataclass(frozen=True)
class File:
    """One input file. `version` is its modification time or its store's tag."""

    address: str
    size: int
    version: str

    def __str__(self) -> str:
        return shown(self.address)

    @property
    def suffix(self) -> str:
        """The suffix that tells the format: `.csv` for `library.CSV.gz`."""
        return PurePosixPath(str(self).lower().removesuffix(".gz")).suffix

    def open(self, *, seekable: bool = False) -> IO[bytes]:
        fs, path = locate(self.address)
        # Not every web server can send a part of a file, but all can stream it.
        streamed = "http" in fs.protocol and not seekable
        try:
            return fs.open(path, "rb", block_size=0 if streamed else None)
        except OSError as error:
            raise InputError(f"Cannot open {self}: {error.strerror or error}.") from error


@dataclass(frozen=True)
class Head:
    """The first lines of a text file, and about what share of the file they are."""

    text: str
    encoding: str
    share: float


def shown(location: str) -> str:
    """A location for messages: a URL's password and signed query are secrets."""
    if location.startswith("http"):
        return re.sub(r"(?<=://)[^/]*@", "", location.partition("?")[0])
    return location


def find_files(location: str, suffixes: Collection[str]) -> list[File]:
    """The file at a path or URL, a glob's matches, or a folder's files with one of `suffixes`."""
    fs, path = locate(location)

    def described(name: str, info: dict[str, Any]) -> File:
        address = name if "file" in fs.protocol else fs.unstrip_protocol(name)
        version = [info[key] for key in ("mtime", "ETag", "etag", "LastModified") if key in info]
        return File(address, info["size"] or 0, str(version))

    location = shown(location)
    try:
        if fs.isfile(path) or "http" in fs.protocol:
            return [described(path, fs.info(path))]
        is_folder = fs.isdir(path)
        entries = fs.find(path, detail=True) if is_folder else fs.glob(path, detail=True)
    except OSError as error:
        raise InputError(
            f"Cannot open {location}: {error.strerror or type(error).__name__}."
        ) from error
    # Drafts, lock files and markers such as _SUCCESS are not data.
    below = len(path.rstrip("/")) if is_folder else re.split(r"[*?\[]", path)[0].rfind("/")
    files = [
        described(name, fs.info(name) if info.get("islink") else info)
        for name, info in entries.items()
        if info["type"] != "directory" and not re.search(r"/([._]|~\$)", name[below:])
    ]
    if is_folder:
        files = [file for file in files if file.suffix in suffixes]
        if not files:
            raise InputError(f"The folder {location} has no {', '.join(suffixes)} files.")
    if not files:
        raise InputError(f"No file matches {location}.")
    return sorted(files, key=_natural_order)


def _natural_order(file: File) -> list[str]:
    """Puts part-2 before part-10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.address), file.address]


def fingerprint(files: Sequence[File]) -> str:
    """A digest of the bytes, or for a large input of each file's size and version."""
    large = sum(file.size for file in files) > HASHED_BYTES
    digest = hashlib.sha256()
    for file in files:
        digest.update(f"{file.size} {file.version if large else ''}\n".encode())
        if not large:
            with file.open() as stream:
                while block := stream.read(HEAD_BYTES):
                    digest.update(block)
    return digest.hexdigest()


@contextmanager
def _unzipped(file: File) -> Iterator[tuple[Any, IO[bytes]]]:
    """The file's content, and the stored bytes beneath it."""
    with file.open() as stream:
        stored = io.BufferedReader(stream)  # type: ignore[type-var]
        zipped = stored.peek(2).startswith(GZIP_MAGIC)
        try:
            yield (gzip.GzipFile(fileobj=stored) if zipped else stored), stored
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{file} is a truncated or damaged gzip file: {error}.") from error


def read_head(file: File) -> Head:
    from charset_normalizer import from_bytes

    with _unzipped(file) as (content, stored):
        head, share = content.read(HEAD_BYTES), 1.0
        if content.read(1):
            share = min(stored.tell() / file.size, 0.99) if file.size else 0.0
            # End at a line's end, on an even byte, so that no character is cut in two.
            head = head[: (head.rfind(b"\n") + 1) // 2 * 2 or None]
    # SMILES are no language, so the order of ENCODINGS decides and not the library's own ranking.
    matches = from_bytes(head, cp_isolation=ENCODINGS, threshold=float("inf"))
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise _not_text(file)
    if "\0" in str(match):
        raise InputError(f"{file} is not text: it has NUL bytes. Is its suffix the right one?")
    text = io.StringIO(str(match).removeprefix("\ufeff"), newline=None).read()
    if not text.strip():
        raise InputError(f"{file} is empty.")
    return Head(text, match.encoding.replace("utf_8", "utf_8_sig"), share)


@contextmanager
def open_text(file: File, encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    """The file as text whose lines end in a line feed."""
    with _unzipped(file) as (content, _):
        try:
            yield io.TextIOWrapper(content, encoding, errors)
        except UnicodeError as error:
            raise _not_text(file) from error


def _not_text(file: File) -> InputError:
    return InputError(
        f"{file} is not text in one encoding (UTF-8, UTF-16 or Windows-1252). Save it as UTF-8."
    )
