"""Checks whether a history of concurrent calls is linearizable.

    result = plumbline.check("kv", "history.edn")
    assert result, result

A model is the name of a built-in one, a Builtin with its options, or a Model of your own. A history
is a file, a list of Call, or what a Recorder has taken.
"""

from ._check import Call, Result, Status, check
from ._model import Action, Builtin, Illegal, Model, OneOf
from ._native import Refusal
from ._recorder import LiveCheck, Pending, Recorder

__all__ = [
    "Action",
    "Builtin",
    "Call",
    "Illegal",
    "LiveCheck",
    "Model",
    "OneOf",
    "Pending",
    "Recorder",
    "Refusal",
    "Result",
    "Status",
    "check",
]
