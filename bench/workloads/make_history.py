#!/usr/bin/env python3
"""Write a Jepsen-style history of simulated clients, with a verdict known by construction.

Every call takes effect at one instant inside its interval, so the history is linearizable
unless --fault plants a violation. The exception is --fault wrong-read, which changes one answer to
another value of the domain: some other order may still explain that.
The same arguments always give the same bytes.
"""

import argparse
import heapq
import json
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

Event = dict[str, Any]
FRESH = 10**9  # planted faults use values from here up, which no other call writes


class Store:
    """The correct sequential object behind the simulated clients."""

    def __init__(self, model: str, values: int, rng: random.Random) -> None:
        self.model, self.values, self.rng, self.serial = model, values, rng, 0
        empty: dict[str, Callable[[], Any]] = {"kv": str, "fifo-queue": deque}
        self.state: dict[int, Any] = defaultdict(empty.get(model, lambda: None))

    def value(self) -> int:
        self.serial += 1
        return self.rng.randrange(self.values) if self.values else self.serial

    def draw(self, key: int) -> tuple[str, Any]:
        roll = self.rng.random()
        if self.model == "fifo-queue":
            return ("enqueue", self.value()) if roll < 0.5 else ("dequeue", None)
        if self.model == "kv":
            if roll < 0.45:
                return "get", None
            return "put" if roll < 0.55 else "append", f"x {self.value()} y"
        if roll < 0.5:
            return "read", None
        if roll < 0.8 or self.model == "register":
            return "write", self.value()
        seen = self.state[key]
        expected = seen if seen is not None and self.rng.random() < 0.7 else self.value()
        return "cas", [expected, self.value()]

    def apply(self, key: int, f: str, value: Any) -> tuple[str, Any]:
        held = self.state[key]
        if f in ("read", "get"):
            return "ok", held
        if f == "dequeue":
            return ("ok", held.popleft()) if held else ("fail", None)
        if f == "cas" and held != value[0]:
            return "fail", value
        if f == "enqueue":
            held.append(value)
        elif f == "append":
            self.state[key] = held + value
        else:
            self.state[key] = value[1] if f == "cas" else value
        return "ok", value


def fault_calls(model: str, fault: str) -> list[tuple[str, Any, str, Any]]:
    """Calls, made one after another by one client, that no order explains."""
    a, b = FRESH, FRESH + 1
    if model == "fifo-queue":
        return [("enqueue", a, "ok", a), ("dequeue", None, "ok", a), ("dequeue", None, "ok", a)]
    write, read = ("put", "get") if model == "kv" else ("write", "read")
    first, second = (f"x {a} y", f"x {b} y") if model == "kv" else (a, b)
    overwrite = [(write, second, "ok", second), (read, None, "ok", first)]
    if fault == "stale-read":
        return [(write, first, "ok", first), *overwrite]
    # applied-twice: one unanswered write is seen, overwritten, and seen again
    return [(write, first, "info", first), (read, None, "ok", first), *overwrite]


def simulate(args: argparse.Namespace) -> Iterator[Event]:
    rng = random.Random(args.seed)
    store = Store(args.model, args.values, rng)
    fault_at = min(int(args.calls * args.fault_at), args.calls - 1) if args.fault else -1
    misread = args.fault == "wrong-read"
    agenda: list[tuple[float, int, str, Any]] = [
        (rng.random(), client, "invoke", None) for client in range(args.clients)
    ]
    heapq.heapify(agenda)
    process, next_process, started = list(range(args.clients)), args.clients, 0

    def event(now: float, who: int, kind: str, f: str, key: int, value: Any) -> Event:
        line = {"process": who, "type": kind, "f": f, "value": value, "time": int(now * 1e6)}
        if args.model == "kv":
            line["key"] = str(key)
        elif args.keys > 1:
            line["value"] = [key, value]
        return line

    def delay() -> float:
        return rng.expovariate(1.0) * (50 if rng.random() < args.slow else 1)

    while agenda:
        now, client, phase, call = heapq.heappop(agenda)
        if phase == "invoke":
            if started == args.calls:
                continue
            key = rng.randrange(args.keys)
            if started == fault_at and args.fault != "wrong-read":
                planted = fault_calls(args.model, args.fault)
                for f, value, kind, result in planted:
                    yield event(now, next_process, "invoke", f, key, value)
                    yield event(now, next_process, kind, f, key, result)
                    next_process += kind == "info"
                next_process += 1
                if args.model != "fifo-queue":
                    store.state[key] = planted[-2][1]
            started += 1
            f, value = store.draw(key)
            yield event(now, process[client], "invoke", f, key, value)
            heapq.heappush(agenda, (now + delay(), client, "apply", (key, f, value)))
        elif phase == "apply":
            key, f, value = call
            crashed = (f != "dequeue" or args.crash_dequeues) and rng.random() < args.crash
            answer = store.apply(key, f, value) if not crashed or rng.random() < 0.5 else None
            kind, result = ("info", value) if crashed or answer is None else answer
            if misread and started > fault_at and (f, kind) == ("read", "ok"):
                result, misread = rng.choice([v for v in range(args.values) if v != result]), False
            heapq.heappush(agenda, (now + delay(), client, "return", (key, f, kind, result)))
        else:
            key, f, kind, result = call
            yield event(now, process[client], kind, f, key, result)
            if kind == "info":
                process[client], next_process = next_process, next_process + 1
            heapq.heappush(agenda, (now + 0.2 * rng.random(), client, "invoke", None))


def edn(value: Any) -> str:
    if isinstance(value, list):
        return "[" + " ".join(map(edn, value)) + "]"
    return "nil" if value is None else json.dumps(value)


def edn_line(event: Event) -> str:
    fields = (f":{k} :{v}" if k in ("type", "f") else f":{k} {edn(v)}" for k, v in event.items())
    return "{" + ", ".join(fields) + "}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", choices=["register", "cas-register", "kv", "fifo-queue"], default="cas-register")
    add("--calls", type=int, default=1000)
    add("--clients", type=int, default=5)
    add("--keys", type=int, default=1, help="above 1, register values become [key value] pairs")
    add(
        "--values", type=int, default=5, help="size of the value domain; 0 makes every value unique"
    )
    add("--crash", type=float, default=0.0, help="share of calls that never answer")
    add("--crash-dequeues", action="store_true", help="let --crash apply to dequeues too")
    add("--slow", type=float, default=0.0, help="share of delays that are 50 times longer")
    add("--fault", choices=["stale-read", "applied-twice", "wrong-read"])
    add("--fault-at", type=float, default=0.9, help="where the fault goes, from 0 to 1")
    add("--seed", type=int, default=1)
    add("--format", choices=["jsonl", "edn"], default="jsonl")
    args = parser.parse_args()
    if args.fault == "wrong-read" and (args.values < 2 or "register" not in args.model):
        parser.error("--fault wrong-read needs a register model and at least 2 values")
    render = edn_line if args.format == "edn" else json.JSONEncoder(separators=(",", ":")).encode
    sys.stdout.writelines(render(event) + "\n" for event in simulate(args))


if __name__ == "__main__":
    main()
