"""The C API, through ctypes, which releases the GIL for each call."""

import ctypes
import json
import os
import weakref
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_void_p
from ctypes import c_int64 as i64
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from pathlib import Path
from typing import Any

library = ctypes.CDLL(str(Path(__file__).parent / "lib/libplumbline_c.so"))


class Refusal(ValueError):
    """Says why there is no verdict. `code` is a stable name, such as `model.unknown`."""

    @property
    def code(self) -> str:
        return str(self).partition(": ")[0]


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class BuiltinOptions(Structure):
    _fields_ = fields(c_char_p, "initial answers") + fields(u32, "ignore_errors allow_vacuous")


class Calls(Structure):
    _fields_ = [
        ("count", c_size_t),
        *fields(c_char_p, "clients invoked returned statuses operations keys inputs outputs"),
        ("clock_skew", i64),
    ]


class ReadOptions(Structure):
    _fields_ = [
        *fields(c_int, "pairs order"),
        ("clock_skew", c_double),
        *fields(c_char_p, "rename adapter"),
    ]


class Limits(Structure):
    _fields_ = [
        ("budget", u64),
        ("timeout", c_double),
        ("memory_limit", u64),
        *fields(u32, "threads no_shrink"),
    ]


OnProgress = CFUNCTYPE(None, c_size_t, POINTER(u64))


class CheckOptions(Structure):
    _fields_ = [
        ("limits", Limits),
        ("audit_facts", u32),
        *fields(c_void_p, "cancellation context"),
        ("on_progress", OnProgress),
        ("on_violation", c_void_p),
    ]


class State(Structure):
    _fields_ = [("handle", c_size_t), *fields(u64, "hash bytes")]


class Question(Structure):
    _fields_ = [
        *fields(u32, "topic input output answer"),
        *fields(c_size_t, "state other"),
        ("released", POINTER(c_size_t)),
        ("count", c_size_t),
        ("json", c_char_p),
        ("next", State),
        ("has_next", u32),
    ]


Answer = CFUNCTYPE(c_int, c_size_t, c_void_p)


class OwnModel(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("context", c_size_t),
        ("answer", Answer),
        *fields(u32, "has_facts parses"),
    ]


def take_text(address: int | None) -> str:
    text = ctypes.string_at(address or 0).decode(errors="backslashreplace")
    library.plumbline_text_free(c_void_p(address))
    return text


def call(name: str, *arguments: object, gives: Any = c_void_p) -> Any:
    """Calls a function whose last parameter is the error, and raises that error."""
    function = getattr(library, "plumbline_" + name)
    function.restype = gives
    error = c_void_p()
    result = function(*arguments, ctypes.byref(error))
    if error:
        raise Refusal(take_text(error.value))
    return result


class Handle:
    """Holds what a function of the library made, and frees it once nothing refers to it."""

    def __init__(self, free: str, make: str, *arguments: object) -> None:
        self._as_parameter_ = c_void_p(call(make, *arguments))
        self.free = weakref.finalize(
            self, getattr(library, "plumbline_" + free), self._as_parameter_
        )
        # A thread may still use it while the interpreter ends.
        self.free.atexit = False


def as_text(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Refusal(f"argument.text: {text!r} has a zero byte")
    return encoded


def members(value: object) -> list[object]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=as_json)
    raise TypeError(f"a key or a built-in model's value must be JSON or a set, and not {value!r}")


encoder = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=members)


def require_text_keys(value: object) -> None:
    """JSON would take the keys 1 and "1" for one."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise TypeError(f"a built-in model takes only strings as the keys of {value!r}")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            require_text_keys(item)


def as_json(value: object) -> bytes:
    text = encoder.encode(value)
    if "{" in text:
        require_text_keys(value)
    return text.encode()
