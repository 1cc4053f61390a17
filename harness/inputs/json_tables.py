"""JSON as a table: objects in a row, or one object that holds them. Numbers keep their spelling."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

from harness.errors import BadInput
from harness.inputs.table import MAX_ROWS, Columns, Table, TableRow, clean, columns_named

Object = dict[str, Any]
Keys = tuple[str, ...]
Fits = Callable[[Iterable[str]], bool]
"""Whether these are the names of the columns that are looked for."""

_START = re.compile(r'(?:\s|(?:#|//|```).*)*+(?:(\[\s*)?\{\s*"|\[\s*\]\s*$)')
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//|```).*)*+")
_DEEPEST_WRAPPER = 3


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def read_objects(table: Table, text: str, columns: Columns) -> None:
    objects = list(islice(_objects(table, text), MAX_ROWS + 1))
    if len(objects) == 1:
        line, whole = objects[0]
        objects = [(line, each) for each in _unwrapped(table, whole, columns)]
    table.shared_line = next((line for (line, _), (after, _) in pairwise(objects) if line == after), None)
    if table.shared_line:
        table.unit = "record"
        objects = list(enumerate((each for _, each in objects), 1))
    places: dict[str, int] = {}
    for line, each in objects:
        try:
            named = unique(flattened(each))
        except (ValueError, RecursionError) as error:
            raise _unusable(table, line, error) from None
        fields = {places.setdefault(clean(name), len(places)): item for name, item in named.items()}
        table.check_width(line, len(places))
        table.add(TableRow(line, [fields.get(index, "") for index in range(max(fields, default=-1) + 1)]))
    table.head = list(places)


def _objects(table: Table, text: str) -> Iterator[tuple[int, Object]]:
    """Each outermost object with its line, whether they are JSON Lines or an array."""
    decoder = json.JSONDecoder(object_pairs_hook=unique, parse_float=str, parse_int=str, parse_constant=str)
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if not isinstance(value, dict):
                raise ValueError("it is a lone value")
        except (ValueError, RecursionError) as error:
            raise _unusable(table, line, error) from None
        yield line, value


def _unusable(table: Table, line: int, error: Exception) -> BadInput:
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
    if isinstance(error, json.JSONDecodeError):
        before = error.doc[: error.pos].rstrip()
        line, cause = before.count("\n") + 1, error.msg.removesuffix(" at").removesuffix(" starting")
        if before.endswith(",") and error.doc.startswith(("}", "]"), error.pos):
            cause = "a comma follows the last item"
    return table.fault(line, f"this is not a usable JSON object ({cause}); mend it")


def _unwrapped(table: Table, whole: Object, columns: Columns) -> list[Object]:
    """The rows of a file that is one object. Where it holds none, it is itself the only row."""
    found = dict(_tables_in(whole, lambda names: columns_named(names, columns) == len(columns)))
    if not found and not columns_named(whole, columns):  # Rows that lack a column make the better message.
        found = dict(_tables_in(whole, lambda names: columns_named(names, columns) > 0))
    if len(found) > 1:
        first, second, *_ = map(".".join, found)
        raise BadInput(f"{table.path}: both {first!r} and {second!r} hold rows; keep one, or join them")
    return next(iter(found.values()), [whole])


def _tables_in(value: Any, fits: Fits, keys: Keys = ()) -> Iterator[tuple[Keys, list[Object]]]:
    """Each part of a value that reads as rows, with the keys that lead to it."""
    if isinstance(value, list):
        if _are_rows(value, fits):
            yield keys, value
    elif isinstance(value, dict) and len(keys) <= _DEEPEST_WRAPPER:
        if rows := _by_id(value, fits) or _by_column(value, fits):
            yield keys, rows
        elif not fits(value):
            for key, item in islice(value.items(), MAX_ROWS):
                yield from _tables_in(item, fits, (*keys, key))


def _are_rows(items: list[Any], fits: Fits) -> bool:
    return all(isinstance(item, dict) for item in items) and fits(set().union(*items))


def _by_id(value: Object, fits: Fits) -> list[Object]:
    """`{"a": {"question": …}, "b": …}`. The key is the row's `id`, unless the row has its own."""
    rows = list(value.values())
    if not _are_rows(rows, fits) or _by_column(rows[0], fits):
        return []
    return [row if columns_named(row, [["id"]]) else {"id": key} | row for key, row in value.items()]


def _by_column(value: Object, fits: Fits) -> list[Object]:
    """`{"question": […], "answer": […]}`, or with a mapping from row to value for each column, as pandas writes."""
    if not (all(isinstance(each, list | dict) for each in value.values()) and fits(value)):
        return []
    by_row = {name: each if isinstance(each, dict) else dict(enumerate(each)) for name, each in value.items()}
    first, *others = by_row.values()
    if any(other.keys() != first.keys() for other in others):
        return []
    return [{name: each[row] for name, each in by_row.items()} for row in islice(first, MAX_ROWS + 1)]


def unique(pairs: Iterable[tuple[str, Any]]) -> Object:
    found: Object = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key[:40]!r} is repeated")
        found[key] = value
    return found


def flattened(value: Object, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A nested field is a column such as `scores.accuracy`."""
    for key, item in value.items():
        if isinstance(item, dict):
            yield from flattened(item, f"{prefix}{key}.")
        elif isinstance(item, str):
            yield prefix + key, clean(item)
        else:
            yield prefix + key, "" if item is None else json.dumps(item)
