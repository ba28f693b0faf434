#!/usr/bin/env python3
"""Write a Jepsen-style history of a simulated store whose calls cannot be split by key.

Every answered call takes effect at one instant inside its interval, so the history is linearizable
unless --fault is given. A fault is a bug of the store and brings in no fresh value:
  stale-read   one reading call is answered from a copy of the state that is --lag calls old
  lost-write   one changing call is answered, but the store forgets it
Some other order may explain either, and often does for a lost write of a register: confirm a
verdict before relying on it. The same arguments always give the same bytes.
"""

import argparse
import copy
import heapq
import json
import random
import sys
from collections.abc import Iterator
from typing import Any

Call = tuple[str, Any]
Answer = tuple[str, Any]
PAUSE, TIMEOUT = 12, 10  # a call usually takes about 2


class Store:
    """A correct sequential object. `state` is all that a fault copies or restores."""

    state: Any

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        self.args, self.rng, self.serial = args, rng, 0

    def value(self) -> int:
        self.serial += 1
        return self.rng.randrange(self.args.values) if self.args.values else self.serial

    def key(self) -> int:
        """The number of one of the keys in use."""
        if not self.args.skew:
            return self.rng.randrange(self.args.keys)
        weights = [self.args.skew**-rank for rank in range(self.args.keys)]
        return self.rng.choices(range(self.args.keys), weights)[0]

    def draw(self) -> Call:
        raise NotImplementedError

    def apply(self, f: str, value: Any) -> Answer:
        raise NotImplementedError

    def only_reads(self, f: str, value: Any) -> bool:
        return f in ("read", "get", "range")


class RwRegister(Store):
    """Transactions of one to four steps. As in Jepsen, a key retires after --key-writes writes."""

    write = "w"

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        super().__init__(args, rng)
        self.state, self.live = {}, [[key, 0] for key in range(args.keys)]
        self.next_key = args.keys

    def step(self) -> list[Any]:
        slot = self.live[self.key()]
        if self.rng.random() < 0.5:
            return ["r", slot[0], None]
        slot[1] += 1
        step = [self.write, slot[0], self.value() if self.args.values else slot[1]]
        if slot[1] == self.args.key_writes:
            slot[:], self.next_key = [self.next_key, 0], self.next_key + 1
        return step

    def draw(self) -> Call:
        return "txn", [self.step() for _ in range(self.rng.randint(1, 4))]

    def apply(self, f: str, value: Any) -> Answer:
        done = []
        for verb, key, argument in value:
            if verb != "r":
                self.state[key] = argument if verb == "w" else [*self.state.get(key, []), argument]
            done.append([verb, key, self.state.get(key) if verb == "r" else argument])
        return "ok", done

    def only_reads(self, f: str, value: Any) -> bool:
        return all(step[0] == "r" for step in value)


class ListAppend(RwRegister):
    write = "append"


class Bank(Store):
    """--keys accounts of 10 each. A transfer that would overdraw fails; a read sees them all."""

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        super().__init__(args, rng)
        self.state = [10] * args.keys

    def draw(self) -> Call:
        if self.rng.random() < 0.5:
            return "read", None
        source, target = self.rng.sample(range(self.args.keys), 2)
        return "transfer", {"from": source, "to": target, "amount": self.rng.randint(1, 5)}

    def apply(self, f: str, value: Any) -> Answer:
        if f == "read":
            return "ok", {str(account): balance for account, balance in enumerate(self.state)}
        if self.state[value["from"]] < value["amount"]:
            return "fail", value
        self.state[value["from"]] -= value["amount"]
        self.state[value["to"]] += value["amount"]
        return "ok", value


class RevisionedKv(Store):
    """One revision, from 1, counts every change of the store, and every answer carries it.

    A row is [key, value, revision of its last change]. `range` reads the keys from `key` up to but
    not including `end`. `cas` puts if the key last changed at `expect`, where 0 means absent.
    Deleting an absent key changes nothing.
    """

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        super().__init__(args, rng)
        self.state = {"revision": 1, "rows": {}}

    def draw(self) -> Call:
        key = self.key()
        f = self.rng.choices(["get", "range", "put", "delete", "cas"], [35, 10, 30, 5, 20])[0]
        request: dict[str, int] = {"key": key}
        if f == "range":
            request["end"] = key + self.rng.randint(1, 5)
        if f in ("put", "cas"):
            request["value"] = self.value()
        if f == "cas":
            request["expect"] = self.changed_at(key)
        return f, request

    def changed_at(self, key: int) -> int:
        return int(self.state["rows"].get(key, [key, None, 0])[2])

    def apply(self, f: str, value: Any) -> Answer:
        key, rows = value["key"], self.state["rows"]
        answer: dict[str, Any] = {}
        if f in ("get", "range"):
            answer["rows"] = [rows[k] for k in range(key, value.get("end", key + 1)) if k in rows]
        else:
            changed = (
                key in rows
                if f == "delete"
                else f == "put" or self.changed_at(key) == value["expect"]
            )
            answer["changed"] = changed
            self.state["revision"] += changed
            if changed and f == "delete":
                del rows[key]
            elif changed:
                rows[key] = [key, value["value"], self.state["revision"]]
        return "ok", answer | {"revision": self.state["revision"]}


class Log(Store):
    """`append` answers its record's offset; `read` gives up to 4 from an offset, and the length."""

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        super().__init__(args, rng)
        self.state = []

    def draw(self) -> Call:
        if self.rng.random() < 0.6:
            return "append", self.value()
        behind = self.rng.randrange(20 if self.rng.random() < 0.8 else 500)
        return "read", max(0, len(self.state) - behind)

    def apply(self, f: str, value: Any) -> Answer:
        if f == "read":
            return "ok", {"records": self.state[value : value + 4], "length": len(self.state)}
        self.state.append(value)
        return "ok", len(self.state) - 1


class Container(Store):
    """A stack or a priority queue. A removal that finds it empty answers nil."""

    def __init__(self, args: argparse.Namespace, rng: random.Random) -> None:
        super().__init__(args, rng)
        self.state, self.stack = [], args.model == "stack"

    def draw(self) -> Call:
        insert, remove = ("push", "pop") if self.stack else ("enqueue", "dequeue")
        return (insert, self.value()) if self.rng.random() < 0.5 else (remove, None)

    def apply(self, f: str, value: Any) -> Answer:
        if value is not None:
            self.state.append(value) if self.stack else heapq.heappush(self.state, value)
            return "ok", value
        if not self.state:
            return "ok", None
        return "ok", self.state.pop() if self.stack else heapq.heappop(self.state)


class Counter(Store):
    """Adds of -5 to 5."""

    state = 0

    def draw(self) -> Call:
        return ("add", self.rng.randint(-5, 5)) if self.rng.random() < 0.5 else ("read", None)

    def apply(self, f: str, value: Any) -> Answer:
        self.state += value or 0
        return "ok", self.state if f == "read" else value


STORES: dict[str, type[Store]] = {
    "rw-register": RwRegister,
    "list-append": ListAppend,
    "bank": Bank,
    "revisioned-kv": RevisionedKv,
    "log": Log,
    "stack": Container,
    "priority-queue": Container,
    "counter": Counter,
}


class Server:
    """Applies calls to a store, and commits the fault at the first call where it shows."""

    def __init__(self, store: Store, args: argparse.Namespace) -> None:
        self.store, self.fault, self.applied = store, args.fault, 0
        self.fault_at = int(args.calls * args.fault_at)
        self.copy_at, self.old = max(1, self.fault_at - args.lag), None

    def apply(self, f: str, value: Any, answered: bool) -> Answer:
        store = self.store
        self.applied += 1
        if self.fault == "stale-read" and self.applied == self.copy_at:
            self.old = copy.deepcopy(store.state)
        if not (self.fault and answered and self.applied > self.fault_at):
            return store.apply(f, value)
        before = copy.deepcopy(store.state)
        answer = store.apply(f, value)
        if self.fault == "lost-write" and store.state != before:
            store.state, self.fault = before, None
        elif self.fault == "stale-read" and store.only_reads(f, value):
            store.state = self.old
            stale, store.state = store.apply(f, value), before
            if stale != answer:
                answer, self.fault = stale, None
        return answer


def simulate(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng = random.Random(args.seed)
    store = STORES[args.model](args, rng)
    server = Server(store, args)
    agenda: list[tuple[float, int, str, Any]] = [
        (rng.random(), c, "invoke", None) for c in range(args.clients)
    ]
    heapq.heapify(agenda)
    process, next_process, started = list(range(args.clients)), args.clients, 0
    pause_at = [args.calls * (n + 1) // (args.pauses + 2) for n in range(args.pauses)]
    resumes = 0.0

    def delay() -> float:
        return rng.expovariate(1.0) * (50 if rng.random() < args.slow else 1)

    while agenda:
        now, client, phase, call = heapq.heappop(agenda)
        event = {"process": process[client], "time": int(now * 1e6)}
        if phase == "invoke" and started < args.calls:
            started += 1
            resumes = now + PAUSE if started in pause_at else resumes
            f, value = store.draw()
            yield event | {"type": "invoke", "f": f, "value": value}
            heapq.heappush(agenda, (now + delay(), client, "apply", (f, value)))
        elif phase == "apply" and now < resumes:
            heapq.heappush(agenda, (now + TIMEOUT, client, "return", (call[0], "info", call[1])))
            heapq.heappush(agenda, (resumes + delay(), client, "apply late", call))
        elif phase == "apply late":
            server.apply(call[0], call[1], answered=False)
        elif phase == "apply":
            f, value = call
            answer = ("info", value)
            if rng.random() >= args.crash:
                answer = server.apply(f, value, answered=True)
            elif rng.random() < 0.5:
                server.apply(f, value, answered=False)
            heapq.heappush(agenda, (now + delay(), client, "return", (f, *answer)))
        elif phase == "return":
            f, kind, result = call
            yield event | {"type": kind, "f": f, "value": result}
            if kind == "info":
                process[client], next_process = next_process, next_process + 1
            heapq.heappush(agenda, (now + 0.2 * rng.random(), client, "invoke", None))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--model", choices=STORES, required=True)
    add("--calls", type=int, default=1000)
    add("--clients", type=int, default=10)
    add("--keys", type=int, default=10, help="keys in use at one time, or accounts")
    add(
        "--key-writes",
        type=int,
        default=32,
        help="writes after which a transaction's key retires; 0 for never",
    )
    add(
        "--values",
        type=int,
        default=0,
        help="size of the value domain; 0 never repeats a value on one key",
    )
    add(
        "--crash",
        type=float,
        default=0.0,
        help="share of calls that never answer; half of them take effect",
    )
    add(
        "--pauses",
        type=int,
        default=0,
        help="times that the store stops, times calls out, and applies them late",
    )
    add(
        "--skew",
        type=float,
        default=0.0,
        help="each key is used this many times as often as the next",
    )
    add("--slow", type=float, default=0.0, help="share of delays that are 50 times longer")
    add("--fault", choices=["stale-read", "lost-write"])
    add("--fault-at", type=float, default=0.9, help="where the fault goes, from 0 to 1")
    add("--lag", type=int, default=200, help="how many calls old a stale read is")
    add("--seed", type=int, default=1)
    encode = json.JSONEncoder(separators=(",", ":")).encode
    sys.stdout.writelines(encode(event) + "\n" for event in simulate(parser.parse_args()))


if __name__ == "__main__":
    main()
