"""Records the calls of running threads, with instants that need no clock."""

import threading
from ctypes import c_void_p
from types import TracebackType
from typing import Any

from . import _native
from ._check import Path, Progress, Result, options_of, run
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
        text = as_json(own.outputs.number(output) if own else output)
        _native.call("ok", self._take(), text)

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

    A Model's inputs and outputs are kept as they are, and must not change afterwards. As a context
    manager it ends the recording: a call that is still in flight then stays indeterminate.
    """

    def __init__(self, model: str | Builtin | Model[Any]) -> None:
        self._binding = Binding(model)
        self._native = Handle("recorder_free", "recorder_new")
        self._thread = threading.local()
        self._ended: Handle | None = None

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = self._history()

    def call(self, operation: str, input: object = None, *, key: object = None) -> Pending:
        """Records that a call begins. Calls with different keys act on different objects."""
        if self._ended:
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
        model = self._binding.model
        return self._ended or Handle("history_free", "history_recorded", self._native, model)
