"""Tests the installed Python package and its command. tools/check-package runs it."""

import gc
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import plumbline
from plumbline import Action, Call, Illegal, OneOf, Refusal, Status, _model

RECORDED = Path(__file__).resolve().parents[2] / "corpus/recorded"


class Counter(plumbline.Model[int]):
    def initial(self) -> int:
        return 0

    def step(self, total: int, call: plumbline.Action) -> int | plumbline.Illegal:
        if call.operation == "add":
            return total + int(call.input)
        if call.answered and call.output != total:
            return plumbline.Illegal("reads another total")
        return total


class Register(plumbline.Model[Any]):
    """The built-in cas-register, with every fact."""

    def initial(self) -> None:
        return None

    def step(self, held: Any, call: Action) -> Any:
        if call.operation == "write":
            return call.input
        if call.operation == "cas":
            return call.input[1] if held == call.input[0] else Illegal()
        return held if not call.answered or call.output == held else Illegal

    def read_only(self, call: Action) -> bool:
        return call.operation == "read"

    def overwrites(self, call: Action) -> bool:
        return call.operation == "write"

    def always_legal(self, call: Action) -> bool:
        return call.operation == "write"

    def needs(self, call: Action) -> tuple[Any] | None:
        if call.operation == "cas":
            return (call.input[0],)
        return (call.output,) if call.operation == "read" and call.answered else None


class Shelves(plumbline.Model[dict[str, list[str]]]):
    """Changes its state in place. A book that is tossed may miss the shelf."""

    def initial(self) -> dict[str, list[str]]:
        return {"top": []}

    def step(self, shelves: dict[str, list[str]], call: Action) -> Any:
        if call.operation == "look":
            return shelves if not call.answered or call.output == shelves["top"] else Illegal()
        missed = {"top": list(shelves["top"])}
        shelves["top"].append(call.input)
        return OneOf([shelves, missed]) if call.operation == "toss" else shelves

    def may_explain(self, shelves: dict[str, list[str]], call: Action) -> bool:
        return call.operation != "look" or len(shelves["top"]) <= len(call.output)

    def describe_state(self, shelves: dict[str, list[str]]) -> str:
        return "<" + "+".join(shelves["top"]) + ">"


class Slow(Counter):
    def step(self, total: int, call: Action) -> int | Illegal:
        time.sleep(0.005)
        return super().step(total, call)


def in_turn(calls: Iterable[tuple[str, object, object]]) -> list[Call]:
    return [Call(0, *call, 2 * at, 2 * at + 1) for at, call in enumerate(calls)]


def too_hard() -> list[Call]:
    """Forty overlapping adds of even amounts, of which none or any may explain an odd total."""
    amounts = random.Random(1).sample(range(2, 2**40, 2), 40)
    adds = [Call(n, "add", n, None, 0, 9) for n in amounts]
    return [*adds, Call(0, "read", None, sum(amounts) // 4 * 2 + 1, 0, 9)]


class PackageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_example_of_the_manual(self) -> None:
        with plumbline.Recorder(Counter()) as recorder:
            with recorder.call("add", 5):
                pass  # the real call goes here; if it raises, the call is indeterminate
            with recorder.call("read") as read:
                read.ok(4)
        result = recorder.check(timeout=60)  # false, and prints as the report

        self.assertFalse(result)
        self.assertRegex(str(result), r"(?s)^verdict: Violation.*read -> 4.*another\s+total")
        with self.assertRaisesRegex(Refusal, "recorder.ended"):
            recorder.call("read")

    def test_files_give_what_the_command_prints(self) -> None:
        for name, passes in (("etcd-linearizable", True), ("etcd-serializable", False)):
            path = RECORDED / f"{name}.jsonl"
            command = [str(Path(sys.executable).parent / "plumbline"), "check", str(path)]
            ran = subprocess.run(
                [*command, "--model", "cas-register", "--format", "json"], capture_output=True
            )
            result = plumbline.check("cas-register", path)
            self.assertEqual((bool(result), ran.returncode), (passes, 0 if passes else 1))
            self.assertEqual(result.report(), json.loads(ran.stdout))
            own = plumbline.check(Register(), path, audit_facts=True)
            self.assertEqual(own.verdict, result.verdict)
            self.assertEqual("(line " in str(own), not passes)

    def test_a_model_agrees_with_the_built_in_one(self) -> None:
        rng, verdicts = random.Random(2), list[str]()
        for _ in range(300):
            calls = []
            for client in range(8):
                a, b, start = rng.randrange(2), rng.randrange(2), rng.randrange(20)
                asked = rng.choice([("write", a, None), ("cas", [a, b], None), ("read", None, a)])
                status = rng.choice([*Status, Status.OK, Status.OK]) if client else Status.OK
                end = None if status == Status.INDETERMINATE else start + rng.randrange(20)
                calls.append(Call(client, *asked, start, end, "k", status))
            verdicts.append(plumbline.check("cas-register", calls).verdict)
            self.assertEqual(plumbline.check(Register(), calls, threads=2).verdict, verdicts[-1])
        self.assertGreater(min(map(verdicts.count, ("Linearizable", "Violation"))), 50)

    def test_states_that_change_in_place_and_several_successors(self) -> None:
        calls = [Call(n, "put", book, None, 0, 1) for n, book in enumerate("abc")]
        calls += [Call(0, "toss", "d", None, 2, 3), Call(0, "look", None, list("cab"), 4, 5)]
        self.assertEqual(plumbline.check(Shelves(), calls).order(), [2, 0, 1, 3, 4])
        calls = in_turn([("put", "a", None), ("put", "b", None), ("look", None, ["b"])])
        result = plumbline.check(Shelves(), calls)
        self.assertIn("<a+b>", str(result))
        result.write_page(self.scratch / "page.html")
        self.assertIn("&lt;a+b&gt;", (self.scratch / "page.html").read_text())

    def test_values_that_are_equal_but_differ_are_kept_apart(self) -> None:
        class Strict(Counter):
            def step(self, total: int, call: Action) -> int | Illegal:
                return Illegal() if call.answered and call.output[0] is True else total

        self.assertFalse(plumbline.check(Strict(), in_turn([("f", 0, [1]), ("f", 0, [True])])))

    def test_values_mean_the_same_in_a_list_as_in_a_recording(self) -> None:
        deep: list[object] = [[[[[[[[[[[[[[[[[[0]]]]]]]]]]]]]]]]]]
        values = [0, -1, 2**63, True, 0.5, "", 'é"\\\n', "é", [], (1, ["a", None]), deep]
        for value in [*values, {}, {"a": [False], "b": 1}, {3, 1}, Status.FAILED]:
            recorder = plumbline.Recorder("register")
            recorder.call("read", key="k").ok(value)
            listed = plumbline.check("register", [Call(0, "read", None, value, 0, 1, "k")])
            self.assertEqual(listed.report()["shrunk"], recorder.check().report()["shrunk"])
        self.assertEqual(plumbline.check("kv", []).verdict, "Unknown")

    def test_an_exception_reaches_the_caller_and_leaks_nothing(self) -> None:
        calls = in_turn([("add", 1, None)] * 600 + [("read", None, 5)])
        for method in ("initial", "step", "read_only", "describe_state", "describe_call"):
            with self.subTest(method), self.assertRaises(ZeroDivisionError):
                broken = type("Broken", (Counter,), {method: lambda *_: 1 / 0})
                plumbline.check(broken(), calls)
        result = plumbline.check(Counter(), calls)
        answerer = result._binding.answerer
        del result
        for _ in range(500):  # the check's thread may not yet have let go
            gc.collect()
            if not _model.answerers:
                break
            time.sleep(0.01)
        self.assertEqual((_model.answerers, answerer and answerer.states), ({}, {}))

    def test_a_forked_process_checks_too(self) -> None:
        path = RECORDED / "etcd-linearizable.jsonl"
        self.assertTrue(plumbline.check("cas-register", path))
        if (child := os.fork()) == 0:
            os._exit(7 if plumbline.check("cas-register", path) else 1)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 7)

    def test_what_a_step_returns_is_not_mistaken(self) -> None:
        def verdict(initial: object, step: Callable[[Any, Action], object], seen: object) -> str:
            methods = {"initial": lambda _: initial, "step": lambda _, *given: step(*given)}
            model = type("Made", (plumbline.Model,), methods)()
            calls = in_turn([("write", "a", None), ("read", None, seen)])
            return plumbline.check(model, calls).verdict

        def yielding(held: object, call: Action) -> Iterable[object]:
            yield Register().step(held, call)

        def touching(cache: dict[str, object], call: Action) -> object:
            if call.input:
                cache[call.input] = cache.pop(call.input)
            oldest, value = next(iter(cache.items()))
            return cache if call.output in (None, oldest) and value is marker else Illegal()

        marker = object()
        for seen, expected in (("a", "Linearizable"), ("b", "Violation")):
            self.assertEqual(verdict(None, yielding, seen), expected)
            self.assertEqual(verdict(None, lambda *s: OneOf([Register().step(*s)]), seen), expected)
            self.assertNotEqual(verdict({"a": marker, "b": marker}, touching, seen), expected)
        with self.assertRaisesRegex(TypeError, "make its class a dataclass"):
            verdict((Counter(),), yielding, "a")

    def test_a_recording_holds_what_was_seen_or_is_refused(self) -> None:
        recorder, buffer = plumbline.Recorder(Register()), [9]
        recorder.call("write", [1]).ok()
        recorder.call("read").ok(buffer)
        buffer[0] = 1
        self.assertEqual(recorder.check(timeout=float("inf")).verdict, "Violation")
        for output in (b"x", float("nan"), "\ud800", {1: 2}):
            with plumbline.Recorder("register") as recorder:
                recorder.call("write", 1).ok()
                with self.assertRaises((TypeError, ValueError)), recorder.call("read") as read:
                    read.ok(output)
            with self.assertRaisesRegex(Refusal, "could not be recorded"):
                recorder.check()

    def test_a_thread_may_check_after_the_main_one_has_ended(self) -> None:
        late = "lambda: (t.main_thread().join(), print(plumbline.check('kv', []).verdict))"
        program = f"import plumbline, threading as t; t.Thread(target={late}).start()"
        self.assertEqual(subprocess.check_output([sys.executable, "-Ic", program]), b"Unknown\n")

    def test_unknown_is_false(self) -> None:
        result = plumbline.check("counter", too_hard(), budget=1000)
        self.assertEqual((bool(result), result.verdict, result.order()), (False, "Unknown", []))
        self.assertIn("timeout", str(plumbline.check(Slow(), too_hard(), timeout=0.02)))

    def test_ctrl_c_and_other_threads_work_during_a_check(self) -> None:
        def press_ctrl_c(done: int, calls: int) -> None:
            if next(presses) == 0:
                threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()

        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        models: list[str | Counter] = ["counter", Counter(), Slow()]
        for model in models:
            presses = itertools.count()
            with self.subTest(model), self.assertRaises(KeyboardInterrupt):
                plumbline.check(model, too_hard(), progress=press_ctrl_c)

    def test_recording_from_threads(self) -> None:
        lock, store = threading.Lock(), set[int]()

        def work(first: int) -> None:
            for element in range(first, first + 50):
                with recorder.call("add", element), lock:
                    store.add(element)
                with recorder.call("read") as read, lock:
                    read.ok(store)

        with plumbline.Recorder("set") as recorder:
            threads = [threading.Thread(target=work, args=(100 * n,)) for n in range(4)]
            for thread in threads:
                thread.start()
            recorder.nemesis("pause", "n1")
            with self.assertRaises(TimeoutError), recorder.call("add", -1):
                raise TimeoutError
            with recorder.call("add", -2) as refused:
                refused.failed()
            for thread in threads:
                thread.join()
        with self.assertRaisesRegex(Refusal, "completed-twice"):
            refused.failed()
        self.assertIn("400 ok, 1 failed, 1 unanswered", str(recorder.check()))
        recorder.save(self.scratch / "history.jsonl")
        self.assertTrue(plumbline.check("set", self.scratch))

    def test_a_live_check(self) -> None:
        class Declaring(Counter):
            def needs(self, call: Action) -> tuple[int] | None:
                return (call.output,) if call.operation == "read" and call.answered else None

        cases: list[tuple[str | Counter, int, str]] = [
            ("counter", 7, "Violation"),
            (Counter(), 3000, "Linearizable"),
            (Declaring(), 7, "Violation"),
            (Counter(), 7, "Unknown"),
        ]
        for model, last, verdict in cases:
            with (
                plumbline.Recorder(model) as recorder,
                plumbline.LiveCheck(recorder, window=256) as live,
            ):
                for total in range(1, 3001):
                    recorder.call("add", 1).ok()
                    recorder.call("read").ok(total)
                live.catch_up()
                self.assertEqual((live.violated(), live.doubt()), (False, None))
                recorder.call("read").ok(last)
                live.catch_up()
                self.assertEqual(live.violated(), verdict == "Violation")
            self.assertEqual(live.finish().verdict, verdict)
            self.assertEqual("read -> 7" in (live.doubt() or ""), verdict == "Unknown")
            if own := recorder._binding.answerer:
                self.assertLess(sum(output is not None for output in own.outputs.values), 1500)

        recorder = plumbline.Recorder(Counter())
        with self.assertRaisesRegex(ValueError, "many"), plumbline.LiveCheck(recorder):
            recorder.call("add", "many").ok()
            recorder.call("read").ok(0)

    def test_bad_input_is_refused(self) -> None:
        calls = in_turn([("read", None, 0)])
        self.assertTrue(plumbline.check(plumbline.Builtin("register", initial=0), calls))
        checks: dict[str, Callable[[], object]] = {
            "model.unknown": lambda: plumbline.check("nonesuch", calls),
            "model.operation": lambda: plumbline.check("mutex", calls),
            "file.unreadable": lambda: plumbline.check("kv", "no/such/file"),
            "argument.path": lambda: plumbline.check("kv", RECORDED),
            "history.clock-skew": lambda: plumbline.check("kv", calls, clock_skew=2**64),
            "argument.limit": lambda: plumbline.check("kv", calls, timeout=0),
            "history.return-before-invoke": lambda: plumbline.check(
                "kv", [Call(0, "f", 0, 0, 2, 1)]
            ),
        }
        for code, check in checks.items():
            with self.assertRaises(Refusal) as raised:
                check()
            self.assertEqual(raised.exception.code, code)
        seconds: Any = 0.5
        with self.assertRaisesRegex(TypeError, "instants must be integers"):
            plumbline.check("kv", [Call(0, "get", None, None, seconds, seconds)])


if __name__ == "__main__":
    unittest.main()
