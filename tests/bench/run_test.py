"""Runs bench/run on small copies of its workloads. The argument is the plumbline command."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN = Path(__file__).resolve().parents[2] / "bench/run"
PLUMBLINE = sys.argv.pop(1)


class BenchRun(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="bench run ")))

    def bench(self, *words: str) -> subprocess.CompletedProcess[str]:
        usual = ["--plumbline", PLUMBLINE, "--data", str(self.scratch), "--scale", "0.002"]
        return subprocess.run([RUN, *usual, *words], capture_output=True, text=True, check=False)

    def test_each_generator_and_specification_gives_its_verdict(self) -> None:
        names = "billing-1m billing-1m-bad ess-hot many-keys crashy-bad shop-1m"
        ran = self.bench(*names.split(), "--runs", "1")
        self.assertEqual(ran.returncode, 0, ran.stderr)
        rows = ran.stdout.splitlines()
        self.assertEqual(rows[0], "| Workload | Calls | Whole | Reading | Search | Memory |")
        self.assertEqual([row.split("`")[1] for row in rows[2:]], names.split())

    def test_a_history_is_made_once_for_each_seed(self) -> None:
        first, again = self.bench("bank", "--inputs"), self.bench("bank", "--inputs")
        other = self.bench("bank", "--inputs", "--seed", "2")
        self.assertEqual((first.stderr, again.stderr), ("making bank\n", ""))
        texts = [Path(ran.stdout.split("\t")[3]).read_text() for ran in (first, again, other)]
        self.assertEqual(texts[0].count('"invoke"'), 200)
        self.assertEqual(texts[0], texts[1])
        self.assertNotEqual(texts[0], texts[2])

    def test_peers_are_timed_and_judged(self) -> None:
        results = self.scratch / "results.json"
        peers = {
            "same": f"'{PLUMBLINE}' check --stats {{flags}} {{history}}",
            "lacking": "sh -c 'exit 2' {history}",
            "wrong": "sh -c 'exit 1' {history}",
        }
        words = [f"--peer={name}={command}" for name, command in peers.items()]
        ran = self.bench("long-key", "--json", str(results), *words)
        self.assertEqual(ran.returncode, 1)
        self.assertIn("long-key: wrong gave Violation, not Linearizable", ran.stderr)
        self.assertIn("| no model | - | WRONG", ran.stdout)
        checkers = json.loads(results.read_text())["workloads"][0]["checkers"]
        counts = {name: len(checker["runs"]) for name, checker in checkers.items()}
        self.assertEqual(counts, {"Plumbline": 3, "same": 3, "lacking": 1, "wrong": 1})
        self.assertGreater(checkers["same"]["search_seconds"], 0)

    def test_a_slow_peer_is_stopped_and_is_no_failure(self) -> None:
        slow = "sh -c 'sleep 600' {history}"
        ran = self.bench("queue", "--peers-only", "--peer", slow, "--timeout", "0.1")
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertIn("undecided at", ran.stdout)

    def test_mistakes_are_named(self) -> None:
        table = self.scratch / "spaces.tsv"
        table.write_text("name history verdict\nmine mine.jsonl Linearizable\n")
        for words, wanted in [
            (["long-keys"], "no workload or table is named `long-keys`"),
            (["queue", "--peer", "true"], "--peer needs"),
            (["queue", "--peer", "no-such-checker {history}"], "no-such-checker"),
            (["--table", str(table)], "row 2: a workload needs"),
        ]:
            ran = self.bench(*words)
            self.assertEqual(ran.returncode, 1)
            self.assertIn(wanted, ran.stderr)
            self.assertNotIn("Traceback", ran.stderr)


if __name__ == "__main__":
    unittest.main()
