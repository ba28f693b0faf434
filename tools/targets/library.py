#!/usr/bin/env python3
"""The library of corpus/library, in memory, as a target for `plumbline explore`."""

import json
import sys
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

DOMAIN = "library.lending."
LONGEST_LOAN = 28


@dataclass(frozen=True)
class Move:
    """A command that takes a copy from one state to another."""

    start: str
    end: str
    outcome: str
    event: str
    refusal: str
    error: str


MOVES = {
    "Borrow": Move("Shelved", "Lent", "lent", "CopyLent", "unavailable", "NotOnShelf"),
    "Return": Move("Lent", "Shelved", "returned", "CopyReturned", "not-lent", "NotLent"),
    "Withdraw": Move(
        "Shelved", "Withdrawn", "withdrawn", "CopyWithdrawn", "unavailable", "NotOnShelf"
    ),
}


def execute(copies: dict[str, Json], command: str, fields: Json) -> Json:
    """Run one command and return its answer."""

    def accept(outcome: str, event: str, barcode: str) -> Json:
        return {
            "outcome": {"command": command, "outcome": outcome},
            "direct_events": [{"event": DOMAIN + event, "payload": {"barcode": barcode}}],
        }

    def refuse(outcome: str, error: str) -> Json:
        return {
            "outcome": {"command": command, "outcome": outcome},
            "error": {"error": DOMAIN + error, "fields": {}},
        }

    name = command.removeprefix(DOMAIN)
    if name == "AddCopy":
        barcode = f"copy-{len(copies) + 1}"
        copies[barcode] = {"barcode": barcode, "title": fields["title"], "state": "Shelved"}
        return accept("added", "CopyAdded", barcode)
    if name == "Borrow" and fields["days"] > LONGEST_LOAN:
        return refuse("too-long", "LoanTooLong")
    move, copy = MOVES[name], copies.get(fields["barcode"])
    if copy is None:
        return refuse("no-such-copy", "NoSuchCopy")
    if copy["state"] != move.start:
        return refuse(move.refusal, move.error)
    copy["state"] = move.end
    return accept(move.outcome, move.event, copy["barcode"])


def answer(copies: dict[str, Json], op: str, request: Json) -> Json:
    """Return `ok` or `target_error` for one request."""
    if op == "handshake":
        implementation = {"name": "library.py", "version": "1"}
        return {"ok": {"speaks": "ess-conformance-target/1", "implementation": implementation}}
    if op in ("begin_scenario", "end_scenario"):
        copies.clear()
        return {"ok": None}
    if op == "execute_command":
        return {"ok": execute(copies, request["command"], request["input"])}
    if op == "query_view":
        shown = ["Lent"] if request["view"] == DOMAIN + "OnLoan" else ["Lent", "Shelved"]
        return {"ok": {"rows": [copy for copy in copies.values() if copy["state"] in shown]}}
    why = f"this target has no `{op}`"
    return {"target_error": {"kind": "unsupported", "observation": op, "why": why}}


def main() -> None:
    """Answer each line of standard input with one line."""
    copies: dict[str, Json] = {}
    for line in sys.stdin:
        message = json.loads(line)
        reply = {"id": message["id"], **answer(copies, message["op"], message["request"])}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
