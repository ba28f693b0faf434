"""Keeps and compares a Python model's values, any of which their owner might change."""

import dataclasses
import operator
import threading
from collections import deque
from collections.abc import Hashable, Iterable
from typing import Any

EXACT = frozenset((type(None), bool, int, str, bytes))
ATOMS = EXACT | {float, type}


def contents(value: Any, markers: dict[int, object]) -> Any:
    """Returns what a state is compared and hashed by: the state itself, if it cannot change.

    Each bare object() in it is added to `markers`, since a copy of the state must keep those.
    """
    kind: Any = type(value)
    parts: Iterable[object]
    if kind in ATOMS or (kind is tuple and ATOMS.issuperset(map(type, value))):
        return value
    if kind is object:
        return markers.setdefault(id(value), value)
    if kind.__eq__ is object.__eq__ and kind.__hash__ is object.__hash__:
        raise TypeError(f"a state holds {value!r}, which has no ==; make its class a dataclass")
    if dataclasses.is_dataclass(value):
        fixed = value.__dataclass_params__.frozen
        parts = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
    elif isinstance(value, dict):
        fixed, parts = False, value.items()
    elif isinstance(value, tuple | frozenset | list | deque | set | bytearray):
        fixed, parts = isinstance(value, tuple | frozenset), value
    else:
        hash(value)
        return value
    held = tuple(contents(part, markers) for part in parts)
    if fixed and all(map(operator.is_, held, parts)):
        return value
    return kind, frozenset(held) if isinstance(value, set | frozenset) else held


def exactly(value: Any) -> Hashable:
    """Returns a key that tells apart all that a model could, such as 1 and True."""
    kind = type(value)
    if kind in EXACT:
        return kind, value
    if kind in (tuple, list, dict):
        return kind, *map(exactly, value.items() if kind is dict else value)
    return object()


def snapshot(value: Any) -> Any:
    """Copies the built-in containers of a value, which its owner may go on to use."""
    kind = type(value)
    if kind is dict:
        return {key: snapshot(item) for key, item in value.items()}
    return kind(map(snapshot, value)) if kind in (tuple, list, set, bytearray) else value


class Numbering:
    """Keeps the inputs or the outputs of calls. Equal plain values share a number.

    It counts the calls that use each, so that a live check can drop them.
    """

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._keys: list[Hashable] = []
        self._uses: list[int] = []
        self._free: list[int] = []
        self._numbers: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def number(self, value: object) -> int:
        key = exactly(value)
        with self._lock:
            number = self._numbers.get(key)
            if number is None:
                if not self._free:
                    self._free.append(len(self.values))
                    self.values.append(None)
                    self._keys.append(None)
                    self._uses.append(0)
                number = self._numbers[key] = self._free.pop()
                self.values[number], self._keys[number] = snapshot(value), key
            self._uses[number] += 1
        return number

    def drop(self, number: int) -> None:
        with self._lock:
            self._uses[number] -= 1
            if self._uses[number] == 0:
                del self._numbers[self._keys[number]]
                self.values[number] = self._keys[number] = None
                self._free.append(number)
