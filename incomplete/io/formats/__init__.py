"""From a file to a `Sheet`: one module a format, chosen here by the content."""

import re

from incomplete.errors import InputError
from incomplete.io.files import File, Text
from incomplete.io.formats.arff import is_arff, read_arff
from incomplete.io.formats.delimited import read_delimited
from incomplete.io.formats.excel import read_excel
from incomplete.io.formats.lers import is_lers, read_lers
from incomplete.io.formats.orange import is_orange, read_orange
from incomplete.io.formats.parquet import read_parquet
from incomplete.io.options import FileOptions
from incomplete.io.sheet import Sheet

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


def read_sheet(file: File, options: FileOptions) -> Sheet:
    sheet = _read(file, options)
    if not sheet.n_rows:
        raise InputError(f"{file.name} has no rows.")
    return sheet


def _read(file: File, options: FileOptions) -> Sheet:
    name = options.format or _binary_format(file)
    if name == "xlsx":
        return read_excel(file, options)
    if options.sheet is not None:
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {options.sheet!r}.")
    if name == "parquet":
        return read_parquet(file)
    text = file.text(options.encoding)
    sheet = _read_text(name or _text_format(file, text), text, file.suffix, options)
    sheet.notes += text.notes
    return sheet


def _read_text(name: str, text: Text, suffix: str, options: FileOptions) -> Sheet:
    if name in ("arff", "keel"):
        return read_arff(text, options)
    if name == "lers":
        return read_lers(text)
    if name == "orange":
        return read_orange(text, suffix, options)
    return read_delimited(text, suffix, options)


def _binary_format(file: File) -> str | None:
    for start, what in _FOREIGN_STARTS.items():
        if re.match(start, file.data, re.DOTALL):
            raise file.foreign(what)
    if file.data.startswith(b"PAR1\x15"):
        return "parquet"
    return "xlsx" if file.data.startswith(b"PK\x03\x04") else None


def _text_format(file: File, text: Text) -> str:
    if is_arff(text):
        return "arff"
    for pattern, what in _FOREIGN_TEXTS.items():  # these could be mistaken for CSV
        if re.search(pattern, text.opening(10_000)):
            raise file.foreign(what)
    if file.suffix in _FOREIGN_SUFFIXES:
        raise file.foreign(_FOREIGN_SUFFIXES[file.suffix])
    if is_lers(text, file.suffix):
        return "lers"
    if is_orange(text):
        return "orange"
    return "arff" if file.suffix == ".arff" and b"@data" in text.utf8.lower() else "csv"
