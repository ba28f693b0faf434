#!/usr/bin/env python3
"""Write a linearizable ess-history of a specification whose commands reach other rows.

helpdesk, hotel, mailbox and school are beside this file. The others are specifications that ESS
publishes. Calls go to the newest few rows, and each takes effect at one instant inside its
interval. The same arguments always give the same bytes.
"""

import argparse
import json
import random
import sys
from typing import Any

Input = dict[str, Any]
Answer = tuple[str, str]  # the outcome, and the identity of a row that was made


class System:
    """A correct implementation. A command has a weight, and a kind of row for each input."""

    domain = digest = ""
    commands: dict[str, tuple[float, dict[str, str]]] = {}
    unaddressed: tuple[str, ...] = ()  # commands whose first input is not their subject

    def __init__(self, hot: int, rng: random.Random) -> None:
        self.hot, self.rng = hot, rng
        self.rows: dict[str, Input] = {}
        self.made: dict[str, int] = {}

    def name(self, kind: str, number: int) -> str:
        return f"{kind}-{number}"

    def recent(self, kind: str) -> str | None:
        if kind.endswith("?") and self.rng.random() < 0.5:
            return None
        kind = kind.rstrip("?")
        return self.name(kind, self.made.get(kind, 0) - self.rng.randrange(self.hot))

    def create(self, kind: str, state: str, **fields: Any) -> str:
        self.made[kind] = self.made.get(kind, 0) + 1
        self.rows[self.name(kind, self.made[kind])] = {"state": state, **fields}
        return self.name(kind, self.made[kind])

    def state(self, key: str | None) -> str:
        return str(self.rows.get(key or "", {}).get("state", ""))

    def move(
        self, key: str, source: str, target: str, done: str = "done", refused: str = "refused"
    ) -> Answer:
        if self.state(key) != source:
            return refused, ""
        self.rows[key]["state"] = target
        return done, ""

    def apply(self, command: str, given: Input) -> Answer:
        raise NotImplementedError


class Helpdesk(System):
    domain, digest = "help", "bbc7aa564f425ad95e8638adbd6f984d7df40c63c2fb461a54972e9f0cb62c92"
    commands = {
        "Hire": (1, {}),
        "Leave": (4, {"agent": "a"}),
        "Come": (6, {"agent": "a"}),
        "Raise": (20, {}),
        "Assign": (35, {"ticket": "t", "agent": "a"}),
        "Solve": (25, {"ticket": "t"}),
    }

    def apply(self, command: str, given: Input) -> Answer:
        if command == "Hire":
            return "hired", self.create("a", "In")
        if command == "Raise":
            return "raised", self.create("t", "Open", assignee=None, handovers=0)
        if command in ("Leave", "Come"):
            source, target = ("In", "Away") if command == "Leave" else ("Away", "In")
            return self.move(given["agent"], source, target)
        ticket = self.rows.get(given["ticket"])
        if not ticket:
            return "refused", ""
        if command == "Assign":
            if ticket["handovers"] >= 2:
                return "too-often", ""
            ticket.update(assignee=given["agent"], handovers=ticket["handovers"] + 1)
            return "assigned", ""
        if ticket["state"] == "Open" and self.state(ticket["assignee"]) == "Away":
            return "away", ""
        return self.move(given["ticket"], "Open", "Solved")


class Hotel(System):
    domain, digest = "hotel", "cf13a9cf114a831f690c2f560dd7ffa787948c1654d7b97af9df45d2fb68c594"
    commands = {
        "Build": (2, {}),
        "Close": (3, {"room": "r"}),
        "Reopen": (10, {"room": "r"}),
        "Book": (40, {"room": "r"}),
        "Leave": (45, {"booking": "b"}),
    }
    unaddressed = ("Book",)

    def apply(self, command: str, given: Input) -> Answer:
        if command == "Build":
            return "built", self.create("r", "Open", booking="")
        if command == "Leave":
            return self.move(given["booking"], "Held", "Left")
        if command == "Reopen":
            return self.move(given["room"], "Closed", "Open")
        room = self.rows.get(given["room"])
        if command == "Close":
            if room and room["state"] == "Open":
                self.move(room["booking"], "Held", "Cancelled")
            return self.move(given["room"], "Open", "Closed")
        if not room or room["state"] == "Closed":
            return "closed" if room else "no-room", ""
        if self.state(room["booking"]) == "Held":
            return "taken", ""
        room["booking"] = self.create("b", "Held")
        return "booked", room["booking"]


class Mailbox(System):
    domain, digest = "mail", "f5266bd57b4b27dc7bc84b27e107918ff6760ce16c0d13bdf41dbdfd50296a93"
    commands = {
        "Add": (1, {}),
        "Lock": (3, {"folder": "f"}),
        "Unlock": (8, {"folder": "f"}),
        "Deliver": (25, {"folder": "f"}),
        "Move": (20, {"letter": "l", "folder": "f"}),
        "Open": (38, {"letter": "l"}),
        "Empty": (5, {"folder": "f"}),
    }
    unaddressed = ("Deliver", "Empty")

    def file(self, letter: str, folder: str) -> None:
        self.rows[letter]["folder"] = folder
        self.rows.setdefault(f"in {folder}", {})[letter] = None

    def apply(self, command: str, given: Input) -> Answer:
        if command == "Add":
            return "added", self.create("f", "Unlocked")
        if command == "Lock":
            return self.move(given["folder"], "Unlocked", "Locked")
        if command == "Unlock":
            return self.move(given["folder"], "Locked", "Unlocked")
        if command == "Empty":
            for letter in self.rows.pop(f"in {given['folder']}", {}):
                if self.rows.get(letter, {}).get("folder") == given["folder"]:
                    del self.rows[letter]
            return "done", ""
        if command == "Deliver":
            if given["folder"] not in self.rows:
                return "no-folder", ""
            made = self.create("l", "Kept")
            self.file(made, given["folder"])
            return "delivered", made
        if given["letter"] not in self.rows:
            return "gone", ""
        if command == "Move":
            self.file(given["letter"], given["folder"])
            return "moved", ""
        locked = self.state(self.rows[given["letter"]]["folder"]) == "Locked"
        return "locked" if locked else "opened", ""


class School(System):
    domain, digest = "school", "9b9c7efbd731b638c111c3c2a1db7c89ae7f4e0e75a715510449c069de92a098"
    commands = {
        "Offer": (4, {}),
        "Admit": (4, {}),
        "Suspend": (3, {"student": "u"}),
        "Pardon": (9, {"student": "u"}),
        "Enrol": (50, {"course": "c", "student": "u"}),
        "Drop": (30, {"seat": "s"}),
    }
    unaddressed = ("Enrol",)

    def apply(self, command: str, given: Input) -> Answer:
        if command == "Offer":
            return "offered", self.create("c", "Offered", seats=[])
        if command == "Admit":
            return "admitted", self.create("u", "Good", seats=[])
        if command == "Drop":
            return self.move(given["seat"], "Taken", "Dropped")
        if command == "Pardon":
            return self.move(given["student"], "Suspended", "Good")
        student = self.rows.get(given["student"])
        if command == "Suspend":
            for seat in student["seats"] if student and student["state"] == "Good" else []:
                self.move(seat, "Taken", "Dropped")
            return self.move(given["student"], "Good", "Suspended")
        course = self.rows.get(given["course"])
        if not course or not student:
            return "no-student" if course else "no-course", ""
        if student["state"] == "Suspended":
            return "suspended", ""
        if sum(self.state(seat) == "Taken" for seat in course["seats"]) > 2:
            return "full", ""
        made = self.create("s", "Taken")
        course["seats"].append(made)
        student["seats"].append(made)
        return "enrolled", made


class SetEffects(System):
    domain, digest = "demo.desk", "3937105b3318c1dc0c12dfbca0ba525c7d0c0c64c77c91487f86c8b7261d2db5"
    commands = {
        "Open": (30, {"team": "team", "note": "note"}),
        "Park": (15, {"session_id": "s"}),
        "Close": (15, {"session_id": "s"}),
        "EndTeam": (10, {"team": "team", "note": "note"}),
        "NoteTeam": (10, {"team": "team", "note": "note"}),
        "Invite": (10, {"session_id": "s"}),
    }
    unaddressed = ("Open", "EndTeam", "NoteTeam")

    def apply(self, command: str, given: Input) -> Answer:
        if command in ("Park", "Close"):
            target, done = ("Parked", "parked") if command == "Park" else ("Ended", "closed")
            return self.move(given["session_id"], "Open", target, done, "not-open")
        if command == "Invite":
            return "invited" if given["session_id"] in self.rows else "", ""
        members = self.rows.setdefault(given["team"], {"open": []})["open"]
        if command == "Open":
            members.append(self.create("s", "Open"))
            return "opened", members[-1]
        while command == "EndTeam" and members:
            self.move(members.pop(), "Open", "Ended")
        return "ended" if command == "EndTeam" else "noted", ""


class StoredReference(System):
    domain, digest = (
        "demo.tasks",
        "6e0cacf6717214cdacfe776555dc1aec13c36326c901356cd77212c1b2c3181c",
    )
    commands = {"AddTask": (1, {"blocked_by": "t?"}), "CompleteTask": (2, {"task_id": "t"})}
    unaddressed = ("AddTask",)

    def name(self, kind: str, number: int) -> str:
        return f"00000002-0000-4000-8000-{number + 1000:012x}"

    def apply(self, command: str, given: Input) -> Answer:
        if command == "AddTask":
            return "added", self.create("t", "Open", **given)
        blocker = self.rows.get(given["task_id"], {}).get("blocked_by")
        if self.state(given["task_id"]) == "Open" and blocker and self.state(blocker) != "Done":
            return "blocked" if self.state(blocker) else "blocker-missing", ""
        return self.move(given["task_id"], "Open", "Done", "completed", "wrong-state")


class UpsertByExistence(System):
    domain, digest = (
        "demo.items",
        "45a1868b8b285329871338cc01186e963eaea7504fdae3abcee972932b212d6b",
    )
    commands = {
        "PutItem": (1, {"item_id": "i", "label": "label"}),
        "BookSlot": (1, {"slot_id": "s", "label": "label"}),
    }

    def apply(self, command: str, given: Input) -> Answer:
        key = str(next(iter(given.values())))
        if key in self.rows:
            return "updated" if command == "PutItem" else "already-booked", ""
        self.rows[key] = {}
        self.made[key[0]] = self.made.get(key[0], 0) + 1
        return "created" if command == "PutItem" else "booked", key

    def recent(self, kind: str) -> str | None:
        return self.name(
            kind, self.made.get(kind, 0) + self.hot // 2 - self.rng.randrange(self.hot)
        )


SYSTEMS: dict[str, type[System]] = {
    "helpdesk": Helpdesk,
    "hotel": Hotel,
    "mailbox": Mailbox,
    "school": School,
    "set-effects": SetEffects,
    "stored-reference": StoredReference,
    "upsert-by-existence": UpsertByExistence,
}


def record(system: System, args: argparse.Namespace) -> list[dict[str, Any]]:
    """Draws every interval first, and then runs the calls in the order of their instants."""
    rng, clocks = system.rng, [0.0] * args.clients
    events = []
    for number in range(args.calls):
        client = min(range(args.clients), key=clocks.__getitem__)
        invoked = clocks[client] + 0.2 * rng.random()
        instant = invoked + rng.expovariate(1)
        clocks[client] = instant + rng.expovariate(1)
        events += [(invoked, number, client, 0.0), (instant, number, client, clocks[client])]
    calls: dict[int, dict[str, Any]] = {}
    weights = [weight for weight, _ in system.commands.values()]
    for now, number, client, returned in sorted(events):
        if not returned:
            command = rng.choices(list(system.commands), weights)[0]
            given: Input = {
                field: system.recent(kind) for field, kind in system.commands[command][1].items()
            }
            calls[number] = {
                "operation_id": f"00000001-0000-4000-8000-{number:012x}",
                "client": client,
                "command": f"{system.domain}.{command}",
                "subject_key": ""
                if command in system.unaddressed
                else next(iter(given.values()), ""),
                "invoked_at": int(now * 1e6),
                "completion": "Indeterminate",
                "input": given,
            }
            continue
        call, lost = calls[number], rng.random() < args.crash
        if not lost or rng.random() < 0.5:
            outcome, made = system.apply(call["command"].rsplit(".", 1)[1], call["input"])
            # A case for which the specification declares no outcome is recorded as unanswered.
            if outcome and not lost:
                call.update(completion="Returned", returned_at=int(returned * 1e6), outcome=outcome)
                call["subject_key"] = made or call["subject_key"]
        if args.no_input:
            del call["input"]
    return list(calls.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", choices=SYSTEMS, required=True)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument(
        "--hot", type=int, default=16, help="how many of the newest rows calls go to"
    )
    parser.add_argument("--crash", type=float, default=0.0, help="share of calls that never answer")
    parser.add_argument("--no-input", action="store_true", help="write ess-history/1")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    system = SYSTEMS[args.system](args.hot, random.Random(args.seed))
    document = {
        "format": f"ess-history/{1 if args.no_input else 3}",
        "history_id": f"00000000-0000-4000-8000-{args.seed:012x}",
        "spec_digest": system.digest,
        "seed": args.seed,
        "clients": args.clients,
        "operations": record(system, args),
    }
    sys.stdout.write(json.dumps(document, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
