#!/usr/bin/env python3
"""Write an ess-history/1 document for the specification in billing/ or register/.

Every call takes effect at one instant inside its interval, so the history is linearizable
unless --fault plants a violation. The same arguments always give the same bytes.
"""

import argparse
import heapq
import json
import random
import sys
from collections.abc import Iterator
from typing import Any

Operation = dict[str, Any]


def uuid(family: int, number: int) -> str:
    return f"{family:08x}-0000-4000-8000-{number:012x}"


class Billing:
    digest = "9ff7610cd67b770c94a0d17440d17b2466ca1f66c8af3ef041d52850c88c5a4c"
    domain, create, created, initial = "billing.invoice", "CreateInvoice", "accepted", "Draft"
    commands = ["IssueInvoice"] * 4 + ["PayInvoice"] * 5 + ["CancelInvoice"]
    moves = {
        "IssueInvoice": ("issued", {"Draft"}, "Issued"),
        "PayInvoice": ("settled", {"Issued"}, "Paid"),
        "CancelInvoice": ("cancelled", {"Draft", "Issued"}, "Cancelled"),
    }
    fault = [("IssueInvoice", "issued"), ("PayInvoice", "settled"), ("PayInvoice", "settled")]

    def apply(self, state: str, command: str, rng: random.Random) -> tuple[str, str]:
        if command == "PayInvoice" and rng.random() < 0.2:
            return state, "rejected"
        outcome, sources, target = self.moves[command]
        return (target, outcome) if state in sources else (state, "wrong-state")


class Register:
    digest = "e889a4b66d5793c87f7fa6b714ed14349346bd9cea6939e3badead22183fa57b"
    domain, create, created, initial = "register.cell", "CreateRegister", "created", "Zero"
    commands = ["WriteZero", "WriteOne", "ReadZero", "ReadOne"]
    fault = [("WriteOne", "written"), ("ReadZero", "zero")]

    def apply(self, state: str, command: str, rng: random.Random) -> tuple[str, str]:
        if command.startswith("Write"):
            return command.removeprefix("Write"), "written"
        return state, state.lower() if command == "Read" + state else "other"


def simulate(args: argparse.Namespace, model: Billing | Register) -> Iterator[Operation]:
    rng = random.Random(args.seed)
    states: list[str] = []
    live: list[int] = []  # subjects whose creation has returned, newest last
    agenda: list[tuple[float, int, str, Any]] = [
        (rng.random(), client, "invoke", None) for client in range(args.clients)
    ]
    heapq.heapify(agenda)
    started = written = 0

    def record(
        client: int, command: str, subject: str, start: float, end: float, outcome: str | None
    ) -> Operation:
        nonlocal written
        written += 1
        answer = {"returned_at": int(end * 1e6), "completion": "Returned", "outcome": outcome}
        return {
            "operation_id": uuid(1, written),
            "client": client,
            "command": f"{model.domain}.{command}",
            "subject_key": subject,
            "invoked_at": int(start * 1e6),
            **(answer if outcome else {"completion": "Indeterminate"}),
        }

    now = 0.0
    while agenda:
        now, client, phase, call = heapq.heappop(agenda)
        if phase == "invoke":
            if started == args.calls:
                continue
            if len(states) * args.calls <= started * args.subjects and len(states) < args.subjects:
                call = (model.create, len(states), now)
                states.append(model.initial)
            elif live:
                call = (rng.choice(model.commands), rng.choice(live[-args.hot :]), now)
            else:
                heapq.heappush(agenda, (now + 1, client, "invoke", None))
                continue
            started += 1
            heapq.heappush(agenda, (now + rng.expovariate(1), client, "apply", call))
        elif phase == "apply":
            command, subject, start = call
            outcome: str | None = model.created
            if command != model.create:
                lost = rng.random() < args.crash
                if not lost or rng.random() < 0.5:
                    states[subject], outcome = model.apply(states[subject], command, rng)
                outcome = None if lost else outcome
            heapq.heappush(agenda, (now + rng.expovariate(1), client, "return", (*call, outcome)))
        else:
            command, subject, start, outcome = call
            if command == model.create:
                live.append(subject)
            yield record(client, command, uuid(2, subject), start, now, outcome)
            heapq.heappush(agenda, (now + 0.2 * rng.random(), client, "invoke", None))
    if args.fault:
        for step, (command, outcome) in enumerate([(model.create, model.created), *model.fault], 1):
            yield record(
                step % args.clients, command, uuid(3, 0), now + step, now + step + 0.5, outcome
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--spec", choices=["billing", "register"], default="billing")
    add("--calls", type=int, default=1000)
    add("--clients", type=int, default=8)
    add("--subjects", type=int, default=100)
    add("--hot", type=int, default=8, help="calls go to this many of the newest subjects")
    add("--crash", type=float, default=0.0, help="share of calls that never answer")
    add("--fault", action="store_true", help="end with a subject that no order explains")
    add("--seed", type=int, default=1)
    add("--digest", help="of another specification that has the same commands")
    args = parser.parse_args()
    model: Billing | Register = Billing() if args.spec == "billing" else Register()
    header = {
        "format": "ess-history/1",
        "history_id": uuid(0, args.seed),
        "spec_digest": args.digest or model.digest,
        "seed": args.seed,
        "clients": args.clients,
    }
    encode = json.JSONEncoder(separators=(",", ":")).encode
    operations = simulate(args, model)
    sys.stdout.write(encode(header)[:-1] + ',"operations":[')
    sys.stdout.writelines(("," if i else "") + encode(op) for i, op in enumerate(operations))
    sys.stdout.write("]}\n")


if __name__ == "__main__":
    main()
