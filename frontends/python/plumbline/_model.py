"""Models, and the answers that one written in Python gives to the library's questions."""

import contextlib
import copy
import dataclasses
import itertools
import json
import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from ctypes import byref, c_size_t
from typing import Any, Generic, NamedTuple, TypeVar

from . import _native
from ._native import Handle, Question, as_json, as_text, library

S = TypeVar("S")


@dataclasses.dataclass(frozen=True)
class Builtin:
    """A built-in model, with the flags of `plumbline check` that have these names."""

    name: str
    initial: object = None
    answers: str | None = None
    ignore_errors: bool = False
    allow_vacuous: bool = False


class Action(NamedTuple):
    """A call as a model sees it. If it was not answered, its output is unknown."""

    operation: str
    key: Any
    input: Any
    output: Any
    answered: bool


@dataclasses.dataclass(frozen=True)
class Illegal:
    """Says that a call cannot happen in a state. Reports quote the reason."""

    reason: str = ""


@dataclasses.dataclass(frozen=True)
class OneOf(Generic[S]):
    """Says that any of these states may follow. A call is illegal if there is none."""

    states: Iterable[S]


class Model(ABC, Generic[S]):
    """Says what one client alone would see of one key. Methods depend only on their arguments.

    States are compared with ==. One that can be hashed must never be changed. A list, dict, set or
    dataclass that cannot is copied for each step, which may then change and return it.
    """

    @abstractmethod
    def initial(self) -> S | OneOf[S]:
        """Returns the state before any call."""

    @abstractmethod
    def step(self, state: S, call: Action) -> S | Illegal | OneOf[S]:
        """Returns the state after the call; if it was not answered, after any output."""

    # The facts make the search faster. One that step() is seen to contradict raises Refusal.

    def read_only(self, call: Action) -> bool:
        """Says that wherever the call is legal, it leaves the state as it is."""
        return False

    def always_legal(self, call: Action) -> bool:
        """Says that the call is legal in every state."""
        return False

    def overwrites(self, call: Action) -> bool:
        """Says that the call is legal in every state, and always leads to the same one."""
        return False

    def needs(self, call: Action) -> tuple[S] | None:
        """Returns `(state,)` if the call is illegal in every other state.

        A call that was not answered may also be legal elsewhere, if it has no effect there.
        """
        return None

    def may_explain(self, state: S, call: Action) -> bool:
        """Is false only if the call stays illegal from this state until some call overwrites it."""
        return True

    def describe_state(self, state: S) -> str:
        return repr(state)

    def describe_call(self, call: Action) -> str:
        asked = call.operation if call.input is None else f"{call.operation} {call.input!r}"
        shows = call.answered and (call.output is not None or call.input is None)
        return f"{asked} -> {call.output!r}" if shows else asked


def contents(value: Any) -> Hashable:
    """Returns something that can be hashed, and is equal for equal values."""
    if isinstance(value, dict):
        return frozenset((key, contents(item)) for key, item in value.items())
    if isinstance(value, list | tuple | deque):
        return tuple(map(contents, value))
    if isinstance(value, set):
        return frozenset(value)
    if dataclasses.is_dataclass(value):
        compared = (field.name for field in dataclasses.fields(value) if field.compare)
        return tuple(contents(getattr(value, name)) for name in compared)
    return hash(value)


def exactly(value: Any) -> Hashable:
    """Returns a key that tells apart all that a model could, such as 1 and True."""
    kind = type(value)
    if kind in (int, str, bool, bytes) or value is None:
        return kind, value
    if kind in (tuple, list, dict):
        return kind, *map(exactly, value.items() if kind is dict else value)
    return id(value)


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
                self.values[number], self._keys[number] = value, key
            self._uses[number] += 1
        return number

    def drop(self, number: int) -> None:
        with self._lock:
            self._uses[number] -= 1
            if self._uses[number] == 0:
                del self._numbers[self._keys[number]]
                self.values[number] = self._keys[number] = None
                self._free.append(number)


# These mirror <plumbline/model.h>.
START, STEP, EQUAL, RELEASE, FORGET, FACTS, MAY_EXPLAIN = range(7)
DESCRIBE_STATE, DESCRIBE_CALL, OBJECTION, PARSE_INPUT, PARSE_OUTPUT, DROP = range(7, 13)
READ_ONLY, OVERWRITES, ALWAYS_LEGAL, LOOKAHEAD = 1, 2, 4, 8
NO_OUTPUT, ANSWERED = 2**32 - 1, 0x504C


class Answerer:
    """Holds a Python model's values, which the library knows by their numbers."""

    def __init__(self, model: Model[Any], errors: list[BaseException]) -> None:
        self.model, self.errors = model, errors
        self.inputs, self.outputs = Numbering(), Numbering()
        self.states: dict[int, Any] = {}
        self.mutable: set[int] = set()
        self.handles = itertools.count()
        self.looks_ahead = self.defines("may_explain")

    def defines(self, method: str) -> bool:
        return getattr(type(self.model), method) is not getattr(Model, method)

    def action(self, question: Question) -> Action:
        answered = question.output != NO_OUTPUT
        output = self.outputs.values[question.output] if answered else None
        return Action._make((*self.inputs.values[question.input], output, answered))

    def step(self, question: Question) -> Any:
        state = self.states[question.state]
        state = copy.deepcopy(state) if question.state in self.mutable else state
        after = self.model.step(state, self.action(question))
        return Illegal() if after is Illegal else after

    def give(self, question: Question, found: Any, stepped: bool = False) -> None:
        for state in found.states if isinstance(found, OneOf) else (found,):
            if stepped and state == self.states[question.state]:
                given = _native.State(question.state)
            else:
                handle = next(self.handles)
                try:
                    hashed = hash(state)
                except TypeError:
                    hashed = hash(contents(state))
                    self.mutable.add(handle)
                self.states[handle] = state
                given = _native.State(handle, hashed, sys.getsizeof(state))
            if question.has_next:
                library.plumbline_give_state(byref(question), byref(given))
            else:
                question.next, question.has_next = given, 1

    def answer(self, question: Question) -> None:
        model, topic = self.model, question.topic
        if topic == STEP:
            if not isinstance(after := self.step(question), Illegal):
                self.give(question, after, stepped=True)
        elif topic == EQUAL:
            question.answer = bool(self.states[question.state] == self.states[question.other])
        elif topic == RELEASE:
            for handle in question.released[: question.count]:
                del self.states[handle]
                self.mutable.discard(handle)
        elif topic == DROP:
            self.inputs.drop(question.input)
            if question.output != NO_OUTPUT:
                self.outputs.drop(question.output)
        elif topic == START:
            self.give(question, model.initial())
        elif topic == FACTS:
            call = self.action(question)
            question.answer = (
                READ_ONLY * bool(model.read_only(call))
                + OVERWRITES * bool(model.overwrites(call))
                + ALWAYS_LEGAL * bool(model.always_legal(call))
                + LOOKAHEAD * self.looks_ahead
            )
            self.give(question, OneOf(model.needs(call) or ()))
        elif topic == MAY_EXPLAIN:
            state = self.states[question.state]
            question.answer = bool(model.may_explain(state, self.action(question)))
        elif topic in (PARSE_INPUT, PARSE_OUTPUT):
            numbering = self.inputs if topic == PARSE_INPUT else self.outputs
            question.answer = numbering.number(json.loads(question.json))
        elif topic in (DESCRIBE_STATE, DESCRIBE_CALL, OBJECTION):
            words = self.words(question).encode(errors="backslashreplace")
            library.plumbline_give_text(byref(question), words, c_size_t(len(words)))

    def words(self, question: Question) -> str:
        if question.topic == DESCRIBE_STATE:
            return self.model.describe_state(self.states[question.state])
        if question.topic == DESCRIBE_CALL:
            return self.model.describe_call(self.action(question))
        return str(self.step(question).reason)


answerers: dict[int, Answerer] = {}


def answer(context: int, address: int) -> int:
    question, answerer = Question.from_address(address), answerers[context]
    try:
        if question.topic == FORGET:
            del answerers[context]
        else:
            answerer.answer(question)
    except BaseException as error:
        answerer.errors.append(error)
        return 0
    return ANSWERED


answer_for_c = _native.Answer(answer)


class Binding:
    """Holds a model as the library does. With `parses`, it is for the values of a file."""

    def __init__(self, model: str | Builtin | Model[Any], parses: bool = False) -> None:
        self.errors: list[BaseException] = []
        self.answerer: Answerer | None = None
        if isinstance(model, Model):
            self.answerer = own = Answerer(model, self.errors)
            facts = ("read_only", "always_legal", "overwrites", "needs", "may_explain")
            name, has_facts = as_text(type(model).__name__), any(map(own.defines, facts))
            given = _native.OwnModel(name, id(own), answer_for_c, has_facts, parses)
            self.model = Handle("model_free", "model_own", byref(given))
            answerers[id(own)] = own
            return
        model = Builtin(model) if isinstance(model, str) else model
        if not isinstance(model, Builtin):
            raise TypeError(f"a model is a name, a Builtin or an instance of Model, not {model!r}")
        options = _native.BuiltinOptions(
            None if model.initial is None else as_json(model.initial),
            None if model.answers is None else as_text(model.answers),
            model.ignore_errors,
            model.allow_vacuous,
        )
        self.model = Handle("model_free", "model_builtin_with", as_text(model.name), byref(options))

    @contextlib.contextmanager
    def raising(self) -> Iterator[None]:
        """Raises what the model raised, in place of the library's error for it."""
        try:
            yield
        except _native.Refusal:
            if not self.errors:
                raise
        if self.errors:
            del self.errors[1:]
            raise self.errors.pop()
