"""A file's bytes, its text, and which format it is in."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet

from incomplete.errors import InputError, LimitError

MOST_BYTES = 4 * 2**30
_BEST_GZIP_RATIO = 1032

_FOREIGN_STARTS = {
    rb"\xd0\xcf\x11\xe0": "an old Excel (.xls) or password-protected workbook",
    rb"PK\x03\x04.{26}mimetype": "an OpenDocument file",
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1\0": "a Feather file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"%PDF-": "a PDF document",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a|.{257}ustar": "an archive (not gzip)",
}
_FOREIGN_TEXTS = {
    r"(?im)^[ \t]*\*\*ATTRIBUTES\s*$": "an ISF file (jMAF, ROSE)",
    r"(?i)\A\s*TABLE\s.*\s+ATTRIBUTES\s+\d": "an RSES table",
    r"(?m)^\\beginheader": "an Rseslib table",
    r'\A\s*(\{\s*"|\[\s*[\[{])': "JSON",
    r"(?i)\A\s*<(\?xml|!doctype|html|table)\b": "XML or HTML",
    r"\A[+-]?[\d.]+( \d+:[\d.eE+-]+){2}": "a LIBSVM file",
    r"\A\s*\|.*\n\|[ :]*---": "a Markdown table",
}
_FOREIGN_SUFFIXES = {".isf": "an ISF file (jMAF, ROSE)", ".names": "a description of a table"}


class Text(NamedTuple):
    content: str
    encoding: str
    mark: str = ""  # of byte order, where the codec does not write one itself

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

    def binary_format(self) -> str | None:
        for start, what in _FOREIGN_STARTS.items():
            if re.match(start, self.data, re.DOTALL):
                raise self.foreign(what)
        if self.data.startswith(b"PAR1\x15"):
            return "parquet"
        return "xlsx" if self.data.startswith(b"PK\x03\x04") else None

    def check_text_format(self, text: str) -> None:
        """Refuse text that could be mistaken for CSV."""
        for pattern, what in _FOREIGN_TEXTS.items():
            if re.search(pattern, text[:10_000]):
                raise self.foreign(what)
        if self.suffix in _FOREIGN_SUFFIXES:
            raise self.foreign(_FOREIGN_SUFFIXES[self.suffix])

    def foreign(self, what: str) -> InputError:
        return InputError(f"{self.name} is {what}, which cannot be read. Save the table as CSV.")

    def text(self, encoding: str | None) -> Text:
        era, size = chardet.EncodingEra.MODERN_WEB, len(self.data)
        encoding = (
            encoding or chardet.detect(self.data, encoding_era=era, max_bytes=size)["encoding"]
        )
        if encoding is None:
            raise InputError(f"{self.name} is of no known format. If it is text, give --encoding.")
        encoding = "utf-8" if encoding == "ascii" else encoding.lower()
        try:
            content = self.data.decode(encoding)
        except LookupError:
            raise InputError(f"There is no text encoding {encoding!r}.") from None
        except UnicodeError:
            raise InputError(f"{self.name} is not {encoding} text. Give its --encoding.") from None
        if "\0" in content:  # padding from a fixed-width export
            content = content.replace("\0", "")
        mark = "\ufeff" * content.startswith("\ufeff")
        return Text(content.lstrip("\ufeff").removesuffix("\x1a"), encoding, mark)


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
    except (InputError, MemoryError):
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
