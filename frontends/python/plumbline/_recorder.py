"""Records the calls of running threads, with instants that need no clock."""

import contextlib
import threading
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_void_p
from functools import partial
from types import TracebackType
from typing import Any, ClassVar

from . import _native
from ._check import Path, Progress, Result, T, cancellation_for, options_of, run, wait_for
from ._model import Binding, Builtin, Model
from ._native import Handle, Refusal, as_json, as_text, library


class Pending:
    """A call in flight, which is completed once. One that never is stays indeterminate.

    As a context manager, it is indeterminate if its block raises, and otherwise ok with the output
    None, unless the block has completed it.
    """

    def __init__(self, native: Handle, binding: Binding) -> None:
        self._native, self._binding = native, binding

    def ok(self, output: object = None) -> None:
        """Says that the call took effect, and gave this output."""
        own = self._binding.answerer
        try:
            text = as_json(own.outputs.number(output) if own else output)
            _native.call("ok", self._take(), text)
        except Exception as error:
            # The call will count as indeterminate, and a thread pool may swallow this exception.
            self._binding.unrecorded = self._binding.unrecorded or error
            raise

    def failed(self) -> None:
        """Says that the call had no effect and showed nothing. A timeout is not a failure."""
        library.plumbline_failed(self._take())

    def indeterminate(self) -> None:
        """Says that the call may take effect at any later time, or never."""
        library.plumbline_indeterminate(self._take())

    def _take(self) -> c_void_p:
        if not self._native.free.detach():
            raise Refusal("history.completed-twice: the call is already complete")
        return self._native._as_parameter_

    def __enter__(self) -> "Pending":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if self._native.free.alive:
            self.ok() if kind is None else self.indeterminate()


class Recorder:
    """Takes the calls of many threads for one model. Each thread is a client.

    Built-in containers are copied as they are recorded. Other objects must not change afterwards.
    If an output cannot be recorded, the recording is refused. As a context manager it ends the
    recording: a call that is still in flight then stays indeterminate.
    """

    def __init__(self, model: str | Builtin | Model[Any]) -> None:
        self._binding = Binding(model)
        self._native = Handle("recorder_free", "recorder_new")
        self._thread = threading.local()
        self._is_live = self._has_ended = False
        self._ended: Handle | None = None

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended = True
        if not self._is_live and not self._binding.unrecorded:
            self._ended = self._history()

    def call(self, operation: str, input: object = None, *, key: object = None) -> Pending:
        """Records that a call begins. Calls with different keys act on different objects."""
        if self._has_ended:
            raise Refusal("recorder.ended: the recording ended with its `with` block")
        if not hasattr(self._thread, "client"):
            self._thread.client = Handle("client_free", "client_new", self._native)
        own = self._binding.answerer
        texts = (
            as_text(operation),
            None if key is None else as_json(key),
            as_json(own.inputs.number((operation, key, input)) if own else input),
        )
        return Pending(
            Handle("indeterminate", "invoke", self._thread.client, *texts), self._binding
        )

    def nemesis(self, operation: str, value: object = None) -> None:
        """Notes a fault for the page to draw."""
        _native.call("nemesis", self._native, as_text(operation), as_json(value))

    def check(
        self,
        *,
        timeout: float | None = None,
        budget: int | None = None,
        memory_limit: int | None = None,
        threads: int | None = None,
        shrink: bool = True,
        audit_facts: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Decides the calls so far, as plumbline.check() does. Any in flight is indeterminate."""
        binding = self._binding
        options = options_of(binding, timeout, budget, memory_limit, threads, shrink, audit_facts)
        return run(binding, options, progress, "check_with", self._history())

    def save(self, path: Path) -> None:
        """Writes the calls so far as a file for `plumbline check`. It is for a built-in model."""
        if self._binding.answerer:
            raise Refusal("history.unspelled: only the calls of a built-in model can be saved")
        _native.call("history_save", self._history(), as_text(path))

    def _history(self) -> Handle:
        self._binding.require_recorded()
        model = self._binding.model
        return self._ended or Handle("history_free", "history_recorded", self._native, model)


class LiveCheck:
    """Checks a recorder's calls as they come, and drops those that are explained.

    The recorder's check() and save() are refused from then on. The timeout ends the whole check,
    and the budget is for each window. Where a verdict would need dropped calls, it is Unknown. As a
    context manager it finishes when its block ends, and is cancelled first if that raises.
    """

    # The garbage collector may run on a check's own thread, so it must not free a running one.
    _running: ClassVar[set["LiveCheck"]] = set()

    def __init__(
        self,
        recorder: Recorder,
        *,
        timeout: float | None = None,
        budget: int | None = None,
        memory_limit: int | None = None,
        threads: int | None = None,
        shrink: bool = True,
        window: int | None = None,
    ) -> None:
        self._binding = binding = recorder._binding
        options = options_of(binding, timeout, budget, memory_limit, threads, shrink, False)
        self._cancellation = cancellation_for(options)
        if window is not None and not 0 < window < 2**32:
            raise Refusal("argument.limit: window must be above 0")
        arguments = recorder._native, binding.model, byref(options), c_size_t(window or 0)
        self._native = Handle("live_free", "live_new", *arguments)
        # Its thread must not call a model in an interpreter that is ending.
        self._native.free.atexit = recorder._is_live = True
        self._running.add(self)

    def __enter__(self) -> "LiveCheck":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if kind is None:
            self.finish()
            return
        library.plumbline_cancel(self._cancellation)
        with contextlib.suppress(Exception):  # the block's own exception comes first
            self.finish()

    def violated(self) -> bool:
        """Says whether a violation is certain. It never waits."""
        self._binding.require_recorded()
        with self._binding.raising():
            status = _native.call("live_violated", self._native, gives=c_int)
        return bool(status)

    def doubt(self) -> str | None:
        """Says why the verdict has become Unknown, if it has. A later violation still counts."""
        reason = _native.call("live_doubt", self._native)
        return _native.take_text(reason) if reason else None

    def catch_up(self) -> None:
        """Waits until the calls so far are checked, so that fast clients do not fill the memory."""
        self._wait_for(partial(_native.call, "live_catch_up", self._native))

    def finish(self) -> Result:
        """Checks what is left, with any call in flight as indeterminate. Later ones are ignored."""
        try:
            native = self._wait_for(partial(Handle, "result_free", "live_finish", self._native))
        finally:
            self._running.discard(self)
        self._binding.require_recorded()
        return Result(native, self._binding)

    def _wait_for(self, work: Callable[[], T]) -> T:
        with self._binding.raising():
            outcome = wait_for(work, self._cancellation, lambda: None)
        return outcome
