"""A check and its result."""

import ctypes
import enum
import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from ctypes import byref, c_char_p, c_size_t
from functools import partial
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple, TypeVar

from . import _native
from ._columns import columns_of
from ._model import Binding, Builtin, Model
from ._native import Handle, Refusal, as_json, as_text, library

T = TypeVar("T")
Path = str | os.PathLike[str]
Progress = Callable[[int, int], object]


class Status(enum.IntEnum):
    OK = 0
    """The call took effect once, within its interval."""
    FAILED = 1
    """It had no effect and showed nothing. A timeout is not a failure."""
    INDETERMINATE = 2
    """It may take effect at any time after its invocation, or never."""


class Call(NamedTuple):
    """A call, which precedes another if it returned strictly before that was invoked.

    Instants are integers, such as those of time.monotonic_ns(). `output` and `returned` count only
    if the call is OK. Calls with different keys act on different objects.
    """

    client: int
    operation: str
    input: Any
    output: Any
    invoked: int
    returned: int | None
    key: Any = None
    status: Status = Status.OK


class Result:
    """A verdict with its evidence. It is true only for a pass, and prints as the report."""

    def __init__(self, native: Handle, binding: Binding) -> None:
        self._native, self._binding = native, binding
        status = library.plumbline_result_verdict(native)
        self.verdict: Literal["Linearizable", "Violation", "Unknown"] = (
            "Linearizable" if status == 0 else "Violation" if status == 1 else "Unknown"
        )

    def __bool__(self) -> bool:
        return self.verdict == "Linearizable"

    def __repr__(self) -> str:
        return self._text("result_text").rstrip("\n")

    def report(self) -> dict[str, Any]:
        """Returns the report of `plumbline check --format json`."""
        return dict(json.loads(self._text("result_json")))

    def order(self) -> list[int]:
        """Returns the witness of a pass, as positions of calls in the history."""
        length = c_size_t()
        library.plumbline_result_order.restype = ctypes.POINTER(ctypes.c_uint32)
        return list(library.plumbline_result_order(self._native, byref(length))[: length.value])

    def write_page(self, path: Path) -> None:
        """Writes an HTML page that draws the calls, with one lane for each client."""
        with self._binding.raising():
            _native.call("result_write_page", self._native, as_text(path))

    def _text(self, function: str) -> str:
        with self._binding.raising():
            text = _native.take_text(_native.call(function, self._native))
        return text


def check(
    model: str | Builtin | Model[Any],
    history: Path | Iterable[Call],
    *,
    timeout: float | None = None,
    budget: int | None = None,
    memory_limit: int | None = None,
    threads: int | None = None,
    shrink: bool = True,
    audit_facts: bool = False,
    progress: Progress | None = None,
    clock_skew: float = 0,
    independent: bool | None = None,
    order: Literal["file", "time"] | None = None,
    rename: Mapping[str, str] | None = None,
    adapter: Path | None = None,
) -> Result:
    """Decides a history: a file, the directory of a Jepsen run, or calls in any order.

    The options are the flags of `plumbline check` with these names, in seconds and bytes, and the
    last four are for files. A limit ends the check in Unknown. `progress` gets the calls done and
    their total, about ten times a second. Bad input raises Refusal, and an exception from the model
    goes on in the caller.

    `clock_skew` is in the unit of the instants. It makes clients count: the calls of one client
    are taken to share a clock, and keep their order.
    """
    if not 0 <= clock_skew < 2**63:
        raise Refusal("history.clock-skew: the clock skew must be 0 or more, and fit in 63 bits")
    is_file = isinstance(history, str | os.PathLike)
    binding = Binding(model, parses=is_file)
    options = options_of(binding, timeout, budget, memory_limit, threads, shrink, audit_facts)
    if isinstance(history, str | os.PathLike):
        if order not in (None, "file", "time"):
            raise Refusal(f"argument.order: order must be 'file' or 'time', not {order!r}")
        reading = _native.ReadOptions(
            0 if independent is None else 1 if independent else 2,
            {None: 0, "file": 1, "time": 2}[order],
            clock_skew,
            None if rename is None else as_json(dict(rename)),
            None if adapter is None else as_text(adapter),
        )
        files = byref(c_char_p(as_text(history))), c_size_t(1), byref(reading)
        return run(binding, options, progress, "check_files", *files)
    if (independent, order, rename, adapter) != (None,) * 4:
        raise TypeError("independent, order, rename and adapter are only for a file")
    calls = history_of(tuple(history), binding, math.ceil(clock_skew))
    return run(binding, options, progress, "check_with", calls)


def options_of(
    binding: Binding,
    timeout: float | None,
    budget: int | None,
    memory_limit: int | None,
    threads: int | None,
    shrink: bool,
    audit_facts: bool,
) -> _native.CheckOptions:
    timeout = None if timeout == math.inf else timeout
    # To the library 0 is the default, and ctypes would wrap a number that is out of range.
    if not all(n is None or 0 < n < 2**64 for n in (timeout, budget, memory_limit, threads)):
        raise Refusal("argument.limit: timeout, budget, memory_limit and threads must be above 0")
    # Under the GIL, threads that run a Python model would only wait for each other.
    threads = min(threads or (1 if binding.answerer else 0), 2**32 - 1)
    limits = _native.Limits(budget or 0, timeout or 0, memory_limit or 0, threads, not shrink)
    return _native.CheckOptions(limits, audit_facts)


def history_of(calls: tuple[Call, ...], binding: Binding, clock_skew: int) -> Handle:
    """Passes all the calls at once, as columns."""
    rows: tuple[tuple[object, ...], ...] = calls
    if own := binding.answerer:
        asked, seen = own.inputs.number, own.outputs.number
        rows = tuple(
            (client, operation, asked((operation, key, input)), seen(output), *span, key, status)
            for client, operation, input, output, *span, key, status in calls
        )
    clients, operations, inputs, outputs, invoked, returned, keys, statuses = (
        column or as_json([row[field] for row in rows])
        for field, column in enumerate(columns_of(rows))
    )
    numbers, texts = (clients, invoked, returned, statuses), (operations, keys, inputs, outputs)
    columns = _native.Calls(len(rows), *numbers, *texts, clock_skew)
    return Handle("history_free", "history_of", byref(columns))


def cancellation_for(options: _native.CheckOptions) -> Handle:
    cancellation = Handle("cancellation_free", "cancellation_new")
    options.cancellation = cancellation._as_parameter_
    options.keeps_alive = cancellation  # a second Ctrl-C leaves the check running
    return cancellation


# The inboxes of idle threads. They are reused, since a new one costs as much as a small check. The
# standard pool would not do: it takes no work once the main thread has ended.
idle: list[SimpleQueue[Callable[[], None]]] = []
os.register_at_fork(after_in_child=idle.clear)


def serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        idle.append(inbox)


def wait_for(work: Callable[[], T], cancellation: Handle, meanwhile: Callable[[], object]) -> T:
    """Works on another thread, because Python handles Ctrl-C only between its own instructions."""
    outcome: Future[T] = Future()

    def job() -> None:
        try:
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        inbox = idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=serve, args=(inbox,), name="plumbline", daemon=True).start()
    try:
        inbox.put(job)
        while not wait([outcome], timeout=0.05).done:
            meanwhile()
    except BaseException:
        library.plumbline_cancel(cancellation)
        if not outcome.cancel():
            wait([outcome])
        raise
    return outcome.result()


def run(
    binding: Binding,
    options: _native.CheckOptions,
    progress: Progress | None,
    function: str,
    *arguments: object,
) -> Result:
    cancellation = cancellation_for(options)
    news: list[tuple[int, int]] = []
    if progress:
        options.on_progress = _native.OnProgress(lambda _, now: news.append((now[0], now[1])))

    def tell() -> None:
        while progress and news:
            progress(*news.pop(0))

    work = partial(Handle, "result_free", function, binding.model, *arguments, byref(options))
    with binding.raising():
        native = wait_for(work, cancellation, tell)
    return Result(native, binding)
