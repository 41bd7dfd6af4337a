"""How much a file may hold."""

MB = 2**20

FILE_BYTES = 200 * MB
UNPACKED_BYTES = 1000 * MB
"""For a workbook's parts, and for any table as it would be stored."""
YAML_BYTES = 1 * MB
STATE_BYTES = 20 * MB
"""For the JSON files that describe a folder."""
CELL_BYTES = 1 * MB
ROWS = 1_000_000
ROWS_WITH_EMPTY = 3_000_000
COLUMNS = 1_000
CELLS = 50_000_000
"""Rows times columns. An empty cell costs a file next to nothing, and memory as much as any other."""
NESTING = 50
READING_BYTES = 2000 * MB
READING_SECONDS = 180
READERS = 2
"""How many files are read in child processes at once. Others wait their turn."""
EXPORT_RATIO = 1000
"""An export's table may be of any size, but past UNPACKED_BYTES no more than this many times its file."""

TOO_MANY_ROWS = f"It has more than {ROWS:,} rows, which is the limit. Split it, or take a sample."
TOO_MANY_EMPTY = f"It has more than {ROWS_WITH_EMPTY:,} rows with the empty ones, which is the limit. Remove them."
TOO_WIDE = (
    f"It has more than {COLUMNS:,} columns or {CELLS:,} cells, which is the limit. "
    "Remove the rows and columns that you do not need, empty ones included."
)
TOO_DEEP = f"Lists and objects are nested more than {NESTING} deep, which is the limit. Flatten them."
TOO_LARGE_UNPACKED = f"It unpacks to more than {UNPACKED_BYTES // MB:,} MB, which is the limit. Split it."
TOO_MUCH_MEMORY = (
    f"Reading it takes more than {READING_BYTES // MB:,} MB of memory, which is the limit. "
    "Split it, or copy only the rows and columns that you need into a new file."
)
TOO_SLOW = f"Reading it takes more than {READING_SECONDS} seconds, which is the limit. Split it, or save it as CSV."


def excess(rows: int, columns: int) -> str | None:
    """Why a table of this size is refused, if it is."""
    if rows > ROWS:
        return TOO_MANY_ROWS
    return TOO_WIDE if columns > COLUMNS or rows * columns > CELLS else None
