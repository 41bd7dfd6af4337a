"""What each stored column is for."""

from collections.abc import Iterable

from calibrant.errors import InputError
from calibrant.models import Layout
from calibrant.names import find_name, quote, suggest
from calibrant.store import Project


def columns_with_roles(layout: Layout) -> list[str]:
    return list(dict.fromkeys([*layout.inputs, *layout.outputs, *filter(None, [layout.group_column])]))


def with_roles(layout: Layout, roles: Layout) -> Layout:
    """The layout with the other's inputs, outputs, split chats and group, spelt as its own columns are."""

    def spelt(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_stored_name(layout, name) for name in names))

    inputs, outputs = spelt(roles.inputs), spelt(roles.outputs)
    if not outputs:
        raise InputError("Choose at least one output: the column that is judged.")
    if both := set(inputs) & set(outputs):
        raise InputError(f"{quote(min(both))} is both an input and an output. Choose one.")
    if not set(split_chats := spelt(roles.split_chats)) <= set(outputs):
        raise InputError("Only an output can be split into context and last reply.")
    group = _stored_name(layout, roles.group_column) if roles.group_column else None
    return layout.replace(inputs=inputs, outputs=outputs, split_chats=split_chats, group_column=group)


def without_columns(layout: Layout, names: Iterable[str]) -> Layout:
    """Takes columns that turn out to hold labels off the list, so that no page, slice or prompt can use them."""
    gone = {find_name(name, layout.columns) for name in names} - set(columns_with_roles(layout))
    return layout.replace(columns=tuple(name for name in layout.columns if name not in gone))


def save_roles(project: Project, roles: Layout) -> None:
    with project.db.write():
        save_layout(project, with_roles(project.layout, roles))


def save_layout(project: Project, layout: Layout) -> None:
    if layout != project.layout:
        project.settings.save(layout)


def _stored_name(layout: Layout, name: str) -> str:
    if not layout.columns:  # there are no rows yet; the first file is held to these names
        return name
    if (found := find_name(name, layout.columns)) is None:
        raise InputError(f"The rows have no column {quote(name)}. {suggest(name, layout.columns)}")
    return found
