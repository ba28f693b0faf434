"""Models, and the answers that one written in Python gives to the library's questions."""

import contextlib
import copy
import dataclasses
import itertools
import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from ctypes import byref, c_size_t
from types import GeneratorType
from typing import Any, Generic, NamedTuple, TypeVar

from . import _native
from ._native import Handle, Question, as_json, as_text, library
from ._values import Numbering, contents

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

    States are compared with ==, except that the order of a dict's keys counts. A state that holds
    a list, dict, set or dataclass is copied for each step, which may then change and return it. Any
    other object in it needs == and a hash, and must never be changed.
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


# These mirror <plumbline/model.h>.
START, STEP, EQUAL, RELEASE, FORGET, FACTS, MAY_EXPLAIN = range(7)
DESCRIBE_STATE, DESCRIBE_CALL, OBJECTION, PARSE_INPUT, PARSE_OUTPUT, DROP = range(7, 13)
READ_ONLY, OVERWRITES, ALWAYS_LEGAL, LOOKAHEAD = 1, 2, 4, 8
NO_OUTPUT, ANSWERED = 2**32 - 1, 0x504C


def states_in(found: Any) -> Iterator[Any]:
    """Yields the states that a model gave. A generator stands for OneOf."""
    if isinstance(found, OneOf | GeneratorType):
        for each in found.states if isinstance(found, OneOf) else found:
            yield from states_in(each)
    elif found is not Illegal and not isinstance(found, Illegal):
        yield found


class Answerer:
    """Holds a Python model's values, which the library knows by their numbers."""

    def __init__(self, model: Model[Any], errors: list[BaseException]) -> None:
        self.model, self.errors = model, errors
        self.inputs, self.outputs = Numbering(), Numbering()
        self.states: dict[int, Any] = {}
        self.mutable: dict[int, tuple[Hashable, dict[int, object]]] = {}  # as contents() gives
        self.handles = itertools.count()
        self.looks_ahead = self.defines("may_explain")

    def defines(self, method: str) -> bool:
        return getattr(type(self.model), method) is not getattr(Model, method)

    def action(self, question: Question) -> Action:
        answered = question.output != NO_OUTPUT
        output = self.outputs.values[question.output] if answered else None
        return Action._make((*self.inputs.values[question.input], output, answered))

    def compared(self, handle: int) -> object:
        return self.mutable[handle][0] if handle in self.mutable else self.states[handle]

    def step(self, question: Question) -> Any:
        state = self.states[question.state]
        if question.state in self.mutable:
            state = copy.deepcopy(state, dict(self.mutable[question.state][1]))
        return self.model.step(state, self.action(question))

    def give(self, question: Question, found: Any, stepped: bool = False) -> None:
        for state in states_in(found):
            markers: dict[int, object] = {}
            unchanged = stepped and state is self.states[question.state]
            compared = state if unchanged else contents(state, markers)
            if unchanged or (stepped and compared == self.compared(question.state)):
                given = _native.State(question.state)
            else:
                handle = next(self.handles)
                given = _native.State(handle, hash(compared), sys.getsizeof(state))
                self.states[handle] = state
                if compared is not state:
                    self.mutable[handle] = compared, markers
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
            question.answer = bool(self.compared(question.state) == self.compared(question.other))
        elif topic == RELEASE:
            for handle in question.released[: question.count]:
                del self.states[handle]
                self.mutable.pop(handle, None)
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
        after = self.step(question)
        return after.reason if isinstance(after, Illegal) else ""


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
        self.unrecorded: Exception | None = None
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

    def require_recorded(self) -> None:
        if error := self.unrecorded:
            raise _native.Refusal(f"call.value: a call could not be recorded: {error}") from error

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
