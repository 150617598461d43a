"""JSON objects whose keys are attributes, and their display in a notebook."""

from __future__ import annotations

import html
from typing import Any, ClassVar, Iterable, Iterator, Mapping

from ._native import printable

# Where these hold "nan" or "inf", that is a number.
NUMERIC_KEYS = {"a", "b", "before", "after", "value", "max_absolute", "max_relative", "error",
                "input_error", "largest_error"}


class Fields(Mapping[str, Any]):
    """An object of kerntape's JSON. A declared key that does not apply is None, and a key that is
    a Python keyword takes an underscore, as in `with_`."""

    _classes: ClassVar[dict[str, type[Fields]]] = {}
    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __getattr__(self, name: str) -> Any:
        key = name.rstrip("_")
        if not name.startswith("_"):
            if key in self._data:
                return self._wrap(key, self._data[key])
            if any(name in getattr(each, "__annotations__", ()) for each in type(self).__mro__):
                return Context({}) if key == "context" else None
        raise AttributeError(f"{type(self).__name__} has no {name!r}")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._data]

    def __repr__(self) -> str:
        keys = [key for key in self._shown or self._data if key in self._data]
        return f"{type(self).__name__}({', '.join(f'{key}={self[key]!r}' for key in keys)})"

    def _repr_html_(self) -> str:
        return table(["key", "value"], self.row().items())

    def _wrap(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return Context(value) if key == "context" else self._classes.get(key, Fields)(value)
        if isinstance(value, list):
            return [self._wrap(key, each) for each in value]
        return float(value) if key in NUMERIC_KEYS and value in ("nan", "inf", "-inf") else value

    def row(self) -> dict[str, Any]:
        """Its keys and those of its context, as one flat row. A launch's `module`, which is the
        number of its code, becomes `code_module`."""
        row = {"code_module" if key == "module" and isinstance(value, int) else key:
               tuple(value) if key in ("grid", "block", "shape", "strides") else value
               for key, value in self._data.items() if key != "context"}
        return {**row, **self._data.get("context", {})}


class Context(Fields):
    """Where an operation came from."""

    step: int | None
    phase: str | None
    module: str | None
    operator: str | None
    outer_operator: str | None
    library_call: str | None
    library_details: str | None
    file: str | None
    line: int | None


def escape(value: object) -> str:
    text = "" if value is None else str(value)
    return html.escape(printable(text if len(text) <= 120 else f"{text[:120]}..."))


def table(headings: Iterable[str], rows: Iterable[Iterable[object]], caption: str = "") -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>'
                                for cell in cells) + "</tr>"

    return (f"<table><caption>{escape(caption)}</caption>{line('th', headings)}"
            f"{''.join(line('td', row) for row in rows)}</table>")


def table_of(items: Iterable[Fields], columns: Iterable[str], caption: str = "") -> str:
    """Leaves out the columns that no item has."""
    rows = [item.row() for item in items]
    kept = [column for column in columns if any(column in row for row in rows)]
    return table(kept, ([row.get(column) for column in kept] for row in rows), caption)
