"""Drives the C API from Python: ctypes_test.py LIBRARY CLI"""

import ctypes
import json
import subprocess
import sys
import tempfile
import unittest
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any

LIBRARY = ctypes.CDLL(sys.argv[1])
CLI = sys.argv[2]
LAMP = str(Path(__file__).parent.parent / "api/programs/lamp.yaml")

STEPPED = 0x504C
READ_ONLY = 1
Step = CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p, c_char_p, c_char_p, c_void_p)
Facts = CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p, c_char_p)


class Callbacks(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("initial", c_char_p),
        ("context", c_void_p),
        ("step", Step),
        ("facts", Facts),
    )


def call(name: str, *arguments: object) -> c_void_p:
    """Calls a function whose last parameter is the error, and raises that error."""
    function = getattr(LIBRARY, "plumbline_" + name)
    function.restype = c_void_p
    error = c_char_p()
    result = function(*(a.encode() if isinstance(a, str) else a for a in arguments), byref(error))
    if message := error.value:
        LIBRARY.plumbline_text_free(error)
        raise RuntimeError(message.decode())
    return c_void_p(result)


def report_of(model: c_void_p, history: c_void_p) -> Any:
    result = call("check", model, history, None)
    text = call("result_json", result)
    report = json.loads(ctypes.string_at(text))
    LIBRARY.plumbline_text_free(text)
    LIBRARY.plumbline_result_free(result)
    return report


class CApiTest(unittest.TestCase):
    def setUp(self) -> None:
        self.recorder = call("recorder_new")
        self.client = call("client_new", self.recorder)
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(LIBRARY.plumbline_recorder_free, self.recorder)
        self.addCleanup(LIBRARY.plumbline_client_free, self.client)

    def record(self, operation: str, key: str, value: object, output: object) -> None:
        pending = call("invoke", self.client, operation, json.dumps(key), json.dumps(value))
        call("ok", pending, json.dumps(output))

    def verdict(self, model: c_void_p) -> str:
        return str(report_of(model, call("history_recorded", self.recorder, model))["verdict"])

    def cli_status(self, model: c_void_p, *flags: str) -> int:
        file = str(self.scratch / "history.json")
        call("history_save", call("history_recorded", self.recorder, model), file)
        read_back = report_of(model, call("history_read", file, model, 0))
        self.assertEqual(read_back["verdict"], self.verdict(model))
        return subprocess.run([CLI, "check", *flags, file], check=False).returncode

    def test_built_in_model(self) -> None:
        model = call("model_builtin", "register", None)
        self.record("write", "clé", 2**63 - 1, 2**63 - 1)
        call("nemesis", self.recorder, "pause", '"n1"')
        self.record("read", "clé", None, 2**63 - 1)
        self.assertEqual(self.verdict(model), "Linearizable")
        self.record("read", "clé", None, 2**63 - 2)
        self.assertEqual(self.cli_status(model, "--model", "register"), 1)

        result = call("check", model, call("history_recorded", self.recorder, model), None)
        call("result_write_page", result, str(self.scratch / "page.html"))
        self.assertIn("clé", (self.scratch / "page.html").read_text(encoding="utf-8"))

    def test_ess_specification(self) -> None:
        model = call("model_ess", LAMP)
        lamp = "00000000-0000-4000-8000-000000000001"
        call(
            "ok_ess", call("invoke", self.client, "lamp.room.Buy", None, None), "bought", lamp, None
        )
        self.record("lamp.room.Light", lamp, None, "lit")
        self.assertEqual(self.cli_status(model, "--path", LAMP), 0)
        self.record("lamp.room.Light", lamp, None, "lit")
        self.assertEqual(self.cli_status(model, "--path", LAMP), 1)

    def test_callbacks(self) -> None:
        def step(
            _: int, state: bytes, operation: bytes, value: bytes, seen: bytes | None, out: int
        ) -> int:
            if operation == b"raise":
                LIBRARY.plumbline_next_add(c_void_p(out), b"%d" % max(int(state), int(value)))
            elif operation != b"read":
                return -1
            elif seen in (None, state):
                LIBRARY.plumbline_next_add(c_void_p(out), state)
            return STEPPED

        facts = Facts(lambda _, operation, *rest: READ_ONLY if operation == b"read" else 0)
        callbacks = Callbacks(b"high-water mark", b"0", None, Step(step), facts)
        model = call("model_callbacks", byref(callbacks))
        for key in map(str, range(200)):
            self.record("raise", key, 5, None)
            self.record("raise", key, 3, None)
            self.record("read", key, None, 5)
        self.assertEqual(self.verdict(model), "Linearizable")

        self.record("read", "42", None, 3)
        report = report_of(model, call("history_recorded", self.recorder, model))
        self.assertEqual((report["verdict"], report["subject_key"]), ("Violation", "42"))
        self.assertEqual(report["shrunk"][-1]["value"], 3)

    def test_errors_arrive_as_text(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "model.unknown"):
            call("model_builtin", "nonesuch", None)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
