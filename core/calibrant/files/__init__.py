"""Reads files as people save them, and writes ones that spreadsheets open safely."""

from calibrant.files.decoding import ENCODINGS, Decoding
from calibrant.files.reading import SUFFIXES, read_table, table_from_frame
from calibrant.files.source import Upload, read_text
from calibrant.files.table import Table
from calibrant.files.yaml_files import read_yaml

__all__ = [
    "ENCODINGS",
    "SUFFIXES",
    "Decoding",
    "Table",
    "Upload",
    "read_table",
    "read_text",
    "read_yaml",
    "table_from_frame",
]
