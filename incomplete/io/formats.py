"""Choosing a file's reader by its content."""

from incomplete.errors import InputError
from incomplete.io.arff import is_arff, read_arff
from incomplete.io.delimited import read_delimited
from incomplete.io.excel import read_excel
from incomplete.io.files import File, Text
from incomplete.io.lers import is_lers, read_lers
from incomplete.io.notes import describe_guess
from incomplete.io.options import FileOptions
from incomplete.io.orange import is_orange, read_orange
from incomplete.io.parquet import read_parquet
from incomplete.io.sheet import Sheet


def read_sheet(file: File, options: FileOptions) -> Sheet:
    sheet = _read(file, options)
    if not sheet.n_rows:
        raise InputError(f"{file.name} has no rows.")
    return sheet


def _read(file: File, options: FileOptions) -> Sheet:
    name = options.format or file.binary_format()
    if name == "xlsx":
        return read_excel(file, options)
    if options.sheet is not None:
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {options.sheet!r}.")
    if name == "parquet":
        return read_parquet(file)
    text = file.text(options.encoding)
    sheet = _read_text(name or _text_format(file, text.content), text, file.suffix, options)
    if options.encoding is None and not text.encoding.startswith("utf"):
        sheet.notes += describe_guess(text.content)
    return sheet


def _read_text(name: str, text: Text, suffix: str, options: FileOptions) -> Sheet:
    if name in ("arff", "keel"):
        return read_arff(text, options)
    if name == "lers":
        return read_lers(text)
    if name == "orange":
        return read_orange(text, suffix, options)
    return read_delimited(text, suffix, options)


def _text_format(file: File, text: str) -> str:
    if is_arff(text):
        return "arff"
    file.check_text_format(text)
    if is_lers(text, file.suffix):
        return "lers"
    if is_orange(text):
        return "orange"
    return "arff" if file.suffix == ".arff" and "@data" in text.lower() else "csv"
