"""A file's bytes, and its text."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import filterfalse, islice, product
from os import PathLike
from pathlib import Path
from typing import IO, Any

import chardet

from incomplete.errors import InputError, LimitError

MOST_BYTES = 4 * 2**30
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")

_BEST_GZIP_RATIO = 1032


@dataclass(frozen=True, eq=False)
class Text:
    """A file's text. It is held as UTF-8, which pandas parses without a copy of the whole."""

    utf8: bytes
    encoding: str  # of the file
    mark: str = ""  # of byte order, where the codec does not write one itself
    notes: tuple[str, ...] = ()

    def opening(self, n_bytes: int) -> str:
        return self.utf8[:n_bytes].decode(errors="ignore")

    def lines(self, first: int = 1) -> Iterator[str]:
        """With their line ends, of any kind."""
        return islice(TextIOWrapper(BytesIO(self.utf8), "utf-8", newline=""), first - 1, None)

    def offset(self, line: int) -> int:
        """The byte at which a line starts."""
        return sum(len(each.encode()) for each in islice(self.lines(), line - 1))

    def encode(self, content: str) -> bytes:
        """Other content, in the same encoding."""
        try:
            return (self.mark + content).encode(self.encoding)
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise InputError(f"The file's encoding, {self.encoding}, has no {letter!r}.") from None


@dataclass(frozen=True, eq=False)
class File:
    name: str
    data: bytes
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def foreign(self, what: str) -> InputError:
        return InputError(f"{self.name} is {what}, which cannot be read. Save the table as CSV.")

    def text(self, encoding: str | None) -> Text:
        ranking = [encoding] if encoding else likely_encodings(self.data)
        if not ranking:
            raise InputError(f"{self.name} is of no known format. If it is text, give --encoding.")
        encoding, *rivals = ranking
        encoding = "utf-8" if encoding == "ascii" else encoding.lower()
        utf8, mark = self.data, ""
        if not (encoding == "utf-8" and utf8.isascii()):
            content = self._decoded(encoding)
            mark = "\ufeff" * content.startswith("\ufeff")
            utf8 = content.lstrip("\ufeff").encode(errors="replace")
        utf8 = utf8.replace(b"\0", b"").removesuffix(b"\x1a")  # padding, and DOS's end of file
        is_guess = rivals and not encoding.startswith("utf")
        return Text(utf8, encoding, mark, _doubts(self.data, encoding, rivals) if is_guess else ())

    def _decoded(self, encoding: str) -> str:
        try:
            return self.data.decode(encoding)
        except LookupError:
            raise InputError(f"There is no text encoding {encoding!r}.") from None
        except UnicodeError:
            raise InputError(f"{self.name} is not {encoding} text. Give its --encoding.") from None


def likely_encodings(data: bytes) -> list[str]:
    """The likeliest first, judged by all of the data; none if it is not text."""
    era, limit = chardet.EncodingEra.MODERN_WEB, sys.maxsize  # at len(data), it is copied twice
    ranking = chardet.detect_all(data, ignore_threshold=True, encoding_era=era, max_bytes=limit)
    return [each["encoding"].lower() for each in ranking if each["encoding"]]


def _doubts(data: bytes, encoding: str, rivals: Sequence[str]) -> tuple[str, ...]:
    """A word that the next likeliest code page reads otherwise, by which the user can judge."""
    first = re.search(rb"[\x80-\xff]", data)
    start = max(first.start() - 20, 0) if first else 0
    words = re.findall(rb"[^\0-@]{1,40}", data[start : start + 20_000])
    for rival, word in product(rivals, filterfalse(bytes.isascii, words)):
        ours, theirs = word.decode(encoding, "replace"), word.decode(rival, "replace")
        if ours != theirs:
            choice = f"it gives {ours!r}, where {rival} would give {theirs!r}"
            return (f"The encoding is a guess (see --encoding): {choice}.",)
    return ()


def line_at(content: str, offset: int) -> int:
    count = content.count
    return 1 + count("\n", 0, offset) + count("\r", 0, offset) - count("\r\n", 0, offset)


def suffix_of(name: str | PathLike[str]) -> str:
    return Path(Path(name).name.lower().removesuffix(".gz")).suffix


def read_file(source: str | PathLike[str] | IO[Any]) -> File:
    """The bytes of a path, of an open file or, for "-", of standard input, after gunzip."""
    path = None
    if not isinstance(source, str | PathLike):
        name, data = str(getattr(source, "name", "the input")), _drain(source)
    elif str(source) == "-":
        name, data = "standard input", _drain(getattr(sys.stdin, "buffer", sys.stdin))
    else:
        path = Path(source).expanduser()
        check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            name, data = path.name, stream.read() if path.is_file() else _drain(stream)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(name, data)
    if not data or data.isspace():
        raise InputError(f"{name} is empty: it has no rows.")
    return File(name, data, path and path.absolute())


@contextmanager
def optional_library(file: File, format_name: str, library: str) -> Iterator[None]:
    """Turn a library's absence, or its many ways to fail on a damaged file, into our error."""
    try:
        yield
    except ImportError:
        raise InputError(f"{format_name} files need: pip install {library}") from None
    except InputError, MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{file.name} cannot be used as {format_name}: {cause}") from error


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise LimitError(f"The file holds more than the limit of {MOST_BYTES / 2**30:g} GB.")


def _drain(stream: IO[Any]) -> bytes:
    data = BytesIO()
    while chunk := stream.read(2**20):
        data.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_bytes(data.tell())
    return data.getvalue()


def _gunzip(name: str, data: bytes) -> bytes:
    try:
        if len(data) * _BEST_GZIP_RATIO > MOST_BYTES:  # seeking measures, and keeps nothing
            check_bytes(gzip.GzipFile(fileobj=BytesIO(data)).seek(MOST_BYTES + 1))
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from None
