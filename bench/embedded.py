"""Times a cas-register through the installed Python package: embedded.py HISTORY.jsonl

The built-in model checks the file and then its calls in memory. One in Python checks those too.
"""

import json
import statistics
import sys
import time
from typing import Any

import plumbline
from plumbline import Action, Call, Illegal, Status

STATUSES = {"ok": Status.OK, "fail": Status.FAILED, "info": Status.INDETERMINATE}


class Register(plumbline.Model[Any]):
    def initial(self) -> None:
        return None

    def step(self, held: Any, call: Action) -> Any:
        if call.operation == "write":
            return call.input
        if call.operation == "cas":
            return call.input[1] if held == call.input[0] else Illegal()
        return held if not call.answered or call.output == held else Illegal()

    def read_only(self, call: Action) -> bool:
        return call.operation == "read"


def calls_in(path: str) -> list[Call]:
    calls, running = [], {}
    with open(path) as lines:
        for now, event in enumerate(map(json.loads, lines)):
            client, value = event["process"], event["value"]
            if event["type"] == "invoke":
                running[client] = value, now
                continue
            asked, began = running.pop(client)
            status = STATUSES[event["type"]]
            calls.append(Call(client, event["f"], asked, value, began, now, status=status))
    return calls


def timed(name: str, model: str | Register, history: str | list[Call], checks: int = 5) -> None:
    seconds = []
    for _ in range(checks):
        began = time.perf_counter()
        verdict = plumbline.check(model, history).verdict
        seconds.append(time.perf_counter() - began)
    print(verdict, name, statistics.median(seconds))


if __name__ == "__main__":
    timed("file_s", "cas-register", sys.argv[1])
    in_memory = calls_in(sys.argv[1])
    timed("check_s", "cas-register", in_memory)
    timed("own_model_s", Register(), in_memory, checks=1)
