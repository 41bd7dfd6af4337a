"""Buttons that download a table."""

from collections.abc import Callable

import polars as pl
import streamlit as st

from calibrant.files.safe_names import plain_name
from calibrant.files.spreadsheets import csv_bytes, workbook_bytes

WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def download_table(table: pl.DataFrame | Callable[[], pl.DataFrame], name: str, *, key: str | None = None) -> None:
    """Offers a table as an Excel workbook and as CSV.

    Nothing is built until a click. A callable `table` then runs on another thread, where it cannot use Streamlit.
    """

    def offer(label: str, suffix: str, mime: str, encode: Callable[[pl.DataFrame], bytes]) -> None:
        st.download_button(
            label,
            lambda: encode(table() if callable(table) else table),
            file_name=f"{plain_name(name)}.{suffix}",
            mime=mime,
            key=f"download-{key or name}-{suffix}",
            on_click="ignore",
            icon=":material/download:",
            type="tertiary",
        )

    with st.container(horizontal=True, width="content"):
        offer("Excel", "xlsx", WORKBOOK, workbook_bytes)
        offer("CSV", "csv", "text/csv", csv_bytes)
