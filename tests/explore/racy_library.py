#!/usr/bin/env python3
"""The library of corpus/library as a threaded service, with a race of 0.2 ms in one command.

Usage: racy_library.py COMMAND [FILE]. Every other command holds a lock; `none` names no command.
With FILE it is an adapter that takes one request at a time, and whose copies share the file.
"""

import contextlib
import fcntl
import json
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

RACY = "library.lending." + sys.argv[1]
SHARED = Path(sys.argv[2]) if len(sys.argv) > 2 else None
MOVES = {
    "Borrow": ("Shelved", "Lent", "lent", "CopyLent", "unavailable"),
    "Return": ("Lent", "Shelved", "returned", "CopyReturned", "not-lent"),
    "Withdraw": ("Shelved", "Withdrawn", "withdrawn", "CopyWithdrawn", "unavailable"),
}
LOCK = threading.Lock()
STATES: dict[str, str] = {}


@contextlib.contextmanager
def locked() -> Iterator[dict[str, str]]:
    """Give the state of each copy, to read or change with nobody else at it."""
    if SHARED is None:
        with LOCK:
            yield STATES
        return
    with SHARED.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        states = json.loads(file.read() or "{}")
        yield states
        file.truncate(0)
        json.dump(states, file)


def check(states: dict[str, str], name: str, fields: Json) -> tuple[str, str, Json]:
    """Return the outcome, its event if it has one, and what it is to write."""
    if name == "AddCopy":
        return "added", "CopyAdded", {f"copy-{len(states) + 1}": "Shelved"}
    start, end, outcome, event, refusal = MOVES[name]
    if fields.get("days", 0) > 28:
        return "too-long", "", {}
    if fields["barcode"] not in states:
        return "no-such-copy", "", {}
    if states[fields["barcode"]] != start:
        return refusal, "", {}
    return outcome, event, {fields["barcode"]: end}


def execute(command: str, fields: Json) -> Json:
    """Check and then write, letting go of the lock in between if this is the racy command."""
    with locked() as states:
        outcome, event, writes = check(states, command.rsplit(".", 1)[1], fields)
        if command != RACY:
            states.update(writes)
    time.sleep(0.0002)
    if command == RACY:
        with locked() as states:
            states.update(writes)
    events = [{"event": "library.lending." + event, "payload": {"barcode": key}} for key in writes]
    return {"outcome": {"command": command, "outcome": outcome}, "direct_events": events}


def serve(message: Json) -> None:
    """Answer one request."""
    request = message["request"]
    ok: Json | None = None
    if message["op"] == "handshake":
        ok = {"speaks": "ess-conformance-target/1"}
    elif message["op"] == "execute_command":
        ok = execute(request["command"], request["input"])
    else:
        with locked() as states:
            if message["op"] == "query_view":
                shown = ["Lent"] if request["view"].endswith("OnLoan") else ["Lent", "Shelved"]
                ok = {"rows": [{"barcode": key} for key in states if states[key] in shown]}
            else:
                states.clear()
    with LOCK:
        print(json.dumps({"id": message["id"], "ok": ok}), flush=True)


for line in sys.stdin:
    if SHARED is None:
        threading.Thread(target=serve, args=(json.loads(line),)).start()
    else:
        serve(json.loads(line))
