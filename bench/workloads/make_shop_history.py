#!/usr/bin/env python3
"""Write an ess-history of the shop in shop/: stored fields, a guard on another row, a set command.

Every call takes effect at one instant inside its interval, so the history is linearizable unless
--fault is given; a fault is a violation by construction, with or without inputs. With --skip, check
it with --open-start. The same arguments always give the same bytes.
"""

import argparse
import heapq
import json
import random
import sys
from collections.abc import Iterator
from typing import Any

Input = dict[str, Any]
WEIGHTS = {
    "AddProduct": 1, "Restock": 12, "Pick": 14, "Discontinue": 0.5, "Register": 1.5, "Block": 2,
    "Unblock": 4, "PlaceOrder": 26, "Pay": 22, "Cancel": 12, "CancelAll": 2,
}  # fmt: skip
MOVES = {
    "Discontinue": ("Listed", "Discontinued", "done"),
    "Block": ("Active", "Blocked", "done"),
    "Unblock": ("Blocked", "Active", "done"),
    "Pay": ("Placed", "Paid", "paid"),
    "Cancel": ("Placed", "Cancelled", "done"),
}
VIEWS = ["OpenOrders", "Catalogue", "InStock"]


class Shop:
    def __init__(self, hot: int, rng: random.Random) -> None:
        self.hot, self.rng = hot, rng
        self.rows: dict[str, dict[str, Any]] = {}
        self.made = {"p": 0, "c": 0, "o": 0}
        self.shown: dict[str, dict[str, None]] = {view: {} for view in VIEWS}

    def recent(self, kind: str) -> str:
        among = 4 * self.hot if kind == "o" else self.hot
        return f"{kind}-{max(1, self.made[kind] - self.rng.randrange(among))}"

    def draw(self) -> tuple[str, Input]:
        rng = self.rng
        command = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        if command == "AddProduct":
            self.made["p"] += 1
            return command, {"sku": f"p-{self.made['p']}", "on_hand": rng.randrange(6)}
        if command in ("Restock", "Pick", "Discontinue"):
            return command, {"sku": self.recent("p")}
        if command in ("Pay", "Cancel"):
            amount = {"amount": rng.randrange(10, 60)} if command == "Pay" else {}
            return command, {"order_id": self.recent("o"), **amount}
        total = {"total": rng.randrange(1, 30)} if command == "PlaceOrder" else {}
        return command, {} if command == "Register" else {"customer_id": self.recent("c"), **total}

    def store(self, key: str, **fields: Any) -> None:
        row = self.rows[key] = self.rows.get(key, {}) | fields
        listed = [row["state"] == "Placed", row["state"] == "Listed", row.get("on_hand", 0) > 0]
        for view, shows in zip(VIEWS, listed, strict=True):
            if shows:
                self.shown[view][key] = None
            else:
                self.shown[view].pop(key, None)

    def create(self, kind: str, **fields: Any) -> str:
        self.made[kind] += 1
        self.store(f"{kind}-{self.made[kind]}", **fields)
        return f"{kind}-{self.made[kind]}"

    def apply(self, command: str, given: Input) -> tuple[str, str]:
        """The outcome and the subject."""
        key = subject_of(command, given)
        row = self.rows.get(key)
        if command == "Register":
            return "registered", self.create("c", state="Active")
        if command == "AddProduct":
            self.store(key, state="Listed", on_hand=given["on_hand"])
            return "added", key
        if command == "PlaceOrder":
            customer = self.rows.get(given["customer_id"])
            if not customer or customer["state"] == "Blocked":
                return "blocked" if customer else "no-customer", ""
            return "placed", self.create("o", state="Placed", **given)
        if command == "CancelAll":
            for order in list(self.shown["OpenOrders"]):
                if self.rows[order]["customer_id"] == given["customer_id"]:
                    self.store(order, state="Cancelled")
            return "done", ""
        if not row:
            return "not-found", key
        if command == "Restock" and row["state"] == "Discontinued":
            return "discontinued", key
        if command == "Pick" and row["on_hand"] < 1:
            return "sold-out", key
        if command in ("Restock", "Pick"):
            self.store(key, on_hand=row["on_hand"] + (1 if command == "Restock" else -1))
            return command.lower() + "ed", key
        if command == "Pay" and row["total"] > given["amount"]:
            return "too-little", key
        source, target, outcome = MOVES[command]
        if row["state"] != source:
            return "wrong-state", key
        self.store(key, state=target)
        return outcome, key


def subject_of(command: str, given: Input) -> str:
    unnamed = command in ("Register", "PlaceOrder", "CancelAll", *VIEWS)
    return "" if unnamed else str(next(iter(given.values())))


def simulate(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng = random.Random(args.seed)
    shop = Shop(args.hot, rng)
    agenda: list[tuple[float, int, Any]] = [
        (rng.random(), client, None) for client in range(args.clients)
    ]
    heapq.heapify(agenda)
    started, fault_at = 0, int(args.calls * 0.9) if args.fault else -1
    paid: list[str] = []
    while agenda:
        now, client, call = heapq.heappop(agenda)
        if call is None:
            if started < args.calls:
                started += 1
                drawn = (rng.choice(VIEWS), {}) if rng.random() < args.reads else shop.draw()
                heapq.heappush(agenda, (now + rng.expovariate(1), client, (*drawn, now, started)))
            continue
        command, given, invoked, number = call
        returned = now + rng.expovariate(1)
        heapq.heappush(agenda, (returned + 0.2 * rng.random(), client, None))
        lost = rng.random() < args.crash
        answer: dict[str, Any] = {"outcome": "read", "rows": list(shop.shown.get(command, ()))}
        subject = subject_of(command, given)
        if command not in VIEWS and (not lost or rng.random() < 0.5):
            outcome, made = shop.apply(command, given)
            answer, subject = {"outcome": outcome}, subject if lost else made
        if not lost and answer["outcome"] == "paid" and number > args.skip:
            paid.append(subject)
        if not lost and 0 <= fault_at < number and command == "Cancel":
            # An order is cancelled after it was paid.
            subject, fault_at = paid[-1], -1
            given, answer = {"order_id": subject}, {"outcome": "done"}
        if number <= args.skip:
            continue
        yield {
            "operation_id": f"00000001-0000-4000-8000-{number:012x}",
            "client": client,
            "command": "shop.stock." + command,
            "subject_key": subject,
            "invoked_at": int(invoked * 1e6),
            "completion": "Indeterminate" if lost else "Returned",
            **({} if lost else {"returned_at": int(returned * 1e6), **answer}),
            **({} if args.no_input or command in VIEWS else {"input": given}),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--calls", type=int, default=1000)
    add("--clients", type=int, default=16)
    add(
        "--hot",
        type=int,
        default=8,
        help="calls go to this many of the newest products and customers",
    )
    add(
        "--crash",
        type=float,
        default=0.0,
        help="share of calls that never answer; half of them take effect",
    )
    add("--reads", type=float, default=0.0, help="share of calls that read a view")
    add("--no-input", action="store_true", help="write ess-history/1, which records no inputs")
    add("--skip", type=int, default=0, help="leave out the first calls, as in a rotated log")
    add("--fault", action="store_true", help="late on, cancel an order that was paid")
    add("--digest", default="a39ef49a05b9cb471cfba88816b5cb159c3b303d71bd8205b722e02c971e224a")
    add("--seed", type=int, default=1)
    args = parser.parse_args()
    header = {
        "format": "ess-history/1" if args.no_input else "ess-history/3",
        "history_id": f"00000000-0000-4000-8000-{args.seed:012x}",
        "spec_digest": args.digest,
        "seed": args.seed,
        "clients": args.clients,
    }
    encode = json.JSONEncoder(separators=(",", ":")).encode
    sys.stdout.write(encode(header)[:-1] + ',"operations":[')
    sys.stdout.writelines(("," if i else "") + encode(op) for i, op in enumerate(simulate(args)))
    sys.stdout.write("]}\n")


if __name__ == "__main__":
    main()
