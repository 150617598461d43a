"""Real NCCL ranks that share one GPU: each has a host id of its own, and talks through sockets."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import harness

PROGRAMS = Path(__file__).with_name("rank_programs.py")
LIMIT = float(os.environ.get("KERNTAPE_JOB_SECONDS", 120))


@unittest.skipUnless(shutil.which("nvidia-smi"), "no NVIDIA GPU")
class Ranks(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.jobs = {}
        self.deadline = time.monotonic() + LIMIT

    def tearDown(self):
        for name in self.jobs:
            self.kill(name)
        for log in self.folder.glob("*/rank*/events.log") if "KERNTAPE_KEEP" in os.environ else ():
            kept = Path(os.environ["KERNTAPE_KEEP"], self._testMethodName,
                        log.relative_to(self.folder))
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(log, kept)

    def start(self, name, schemes, fault=None, size=2):
        """Records to the tape `name`, unless that is "untraced"."""
        record = () if name == "untraced" else (harness.KERNTAPE, "record", "-o", name, "--")
        self.jobs[name] = []
        for rank in range(size):
            variables = {**os.environ, "RANK": str(rank), "WORLD_SIZE": str(size),
                         "MEETING": f"{self.folder}/{name}.meeting", "OMP_NUM_THREADS": "1",
                         "NCCL_HOSTID": f"host{rank}", "NCCL_SOCKET_IFNAME": "lo",
                         "NCCL_IB_DISABLE": "1", "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
                         **({"FAULT": fault} if fault else {})}
            with (self.folder / f"{name}.{rank}.out").open("w") as output, \
                    (self.folder / f"{name}.{rank}.err").open("w") as errors:
                self.jobs[name].append(subprocess.Popen(
                    [*record, sys.executable, PROGRAMS, *schemes.split()], cwd=self.folder,
                    env=variables, stdin=subprocess.PIPE, stdout=output, stderr=errors,
                    start_new_session=True))

    def kill(self, name):
        for rank in self.jobs[name]:
            if rank.poll() is None:
                os.killpg(rank.pid, signal.SIGKILL)
            rank.communicate()

    def text(self, name, kind):
        return [path.read_text() for path in sorted(self.folder.glob(f"{name}.*.{kind}"))]

    def wait_for(self, condition):
        while not condition() and time.monotonic() < self.deadline:
            time.sleep(0.1)

    def finish(self, name):
        ranks = self.jobs[name]
        self.wait_for(lambda: None not in [rank.poll() for rank in ranks])
        if [rank.poll() for rank in ranks] != [0] * len(ranks):
            self.kill(name)
            self.fail("\n".join([*self.text(name, "out"),
                                 *(text[-1500:] for text in self.text(name, "err")),
                                 self.kerntape("ranks", name, status=None).stdout]))
        return name

    def answer(self, *command):
        """Prints the text, for the log, and gives the JSON."""
        print("$ kerntape", *command, "\n" + self.kerntape(*command, status=None).stdout[:2500])
        return json.loads(self.kerntape(*command, "--json", status=None).stdout.splitlines()[-1])

    def start_scheme(self, schemes):
        for name in "untraced", "a", "b":
            self.start(name, schemes)

    def check_equal_jobs(self, *allowed):
        with self.subTest("output"):
            self.assertEqual(self.text(self.finish("a"), "out"),
                             self.text(self.finish("untraced"), "out"))
        with self.subTest("followed"):
            self.assertGreater(self.answer("show", "a", "--rank", 1, "--summary")["collectives"], 3)
        with self.subTest("same"):
            self.assertEqual(self.answer("diff", "a", self.finish("b"))["verdict"], "same")
        with self.subTest("ranks"):
            self.assertIn(self.answer("ranks", "a")["verdict"], ("none", *allowed))
        with self.subTest("no NaN"):
            self.assertEqual(self.answer("show", "a", "--nan")["verdict"], "none")

    def check_input(self, name, rank, step=3):
        with self.subTest("input"):
            first = self.answer("diff", "a", self.finish(name))["first"]
            self.assertEqual((first["rank"], first["cause"], first["certain"]),
                             (rank, "input", True))
            self.assertIn(first["context"]["step"], (step - 1, step))

    def check_nan(self, name, rank):
        with self.subTest("NaN"):
            report = self.answer("show", name, "--nan")
            self.assertEqual((report["rank"], report["nan"]["context"]["operator"]),
                             (rank, "aten::sqrt"))

    def check_flip(self, name, ranks):
        with self.subTest("flip"):
            findings = self.answer("ranks", self.finish(name))["findings"]
            self.assertEqual(sorted((finding["check"], finding["rank"], finding["tensor"][-8:])
                                    for finding in findings),
                             [("replica", rank, "0.weight") for rank in ranks])
            self.assertIn(findings[0]["context"]["step"], (2, 3))

    def check_skip(self, name):
        with self.subTest("skip"):
            self.wait_for(lambda: [text.count("sums") for text in self.text(name, "out")] == [3, 4])
            time.sleep(0.5)
            self.kill(name)
            finding, = self.answer("ranks", name)["findings"]
            self.assertEqual([finding[key] for key in ("check", "rank", "waiting", "count")],
                             ["stuck", 1, [0], 4096])

    def check_scheme(self, scheme, rank):
        self.start_scheme(scheme)
        for kind in "input", "nan":
            self.start(kind, scheme, f"{scheme} {kind} {rank} 3")
        self.check_equal_jobs()
        self.check_input("input", rank)
        self.check_nan(self.finish("nan"), rank)

    def test_big_a_little_of_everything(self):
        self.start_scheme("ddp fsdp pipeline")
        self.start("hung", "ddp sums", "ddp nan 1 3,sums skip 1 2")
        self.start("faulty", "ddp", "ddp input 1 2,ddp flip 1 3")
        self.check_skip("hung")
        self.check_nan("hung", 1)
        self.check_flip("faulty", [0, 1])
        self.check_equal_jobs("inconclusive")
        self.check_input("faulty", 1, step=2)

    def test_big_ddp(self):
        self.check_scheme("ddp", 1)

    def test_big_fsdp(self):
        self.check_scheme("fsdp", 1)

    def test_big_pipeline(self):
        self.check_scheme("pipeline", 0)

    def test_big_graph(self):
        self.start_scheme("graph")
        self.check_equal_jobs()

    def test_big_three_ranks_name_the_odd_one(self):
        self.start("flip", "ddp", "ddp flip 2 3", size=3)
        self.check_flip("flip", [2])


if __name__ == "__main__":
    harness.main()
