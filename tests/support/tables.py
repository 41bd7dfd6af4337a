"""Files to import, and what a project holds afterwards."""

import io

import xlsxwriter

from calibrant.files import Upload, read_table


def table(text, name="file.csv", **options):
    return read_table(Upload(name, text if isinstance(text, bytes) else text.encode()), **options)


def workbook(**sheets):
    """Each keyword is a sheet, as a list of rows."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def stored_rows(project):
    return {row.original_id: row.cells for row in project.rows.scan()}


def stored_ratings(project, task=None):
    """The current ratings as shown, by (original id, rater), and by task unless one is named."""
    ids = {key: name for name, key in project.rows.keys().items()}
    tasks = {stored.id: stored for stored in project.tasks.all()}
    names = {one.rater: one.name for one in project.annotators.all()} | {j.rater: j.id for j in project.judges.all()}
    return {
        (ids[rating.row], names[rating.rater], tasks[rating.task].name)[: 2 if task else 3]: tasks[rating.task].show(
            rating.value
        )
        for rating in project.ratings.history()
        if rating.current and rating.value is not None and task in (None, tasks[rating.task].name)
    }
