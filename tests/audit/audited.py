"""Audits scripts of player.py on the CUDA double. tests/gpu runs the same cases on a GPU."""

import json
import sys
import textwrap
from pathlib import Path

import harness

DOUBLE = harness.PROGRAMS / "cuda"
BUILT = harness.PROGRAMS / "audit"
STATUSES = {"clean": 0, "found": 1, "inconclusive": 3}


class AuditTest(harness.TestCase):
    def audit(self, *words, **options):
        """The object of `audit --json`, with the program's `output`."""
        result = self.kerntape("audit", "--json", *words, status=None, **options)
        self.assertIn(result.returncode, STATUSES.values(), result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode, STATUSES[report["verdict"]])
        lines = (self.folder / report["log"]).read_text().splitlines() if "log" in report else []
        report["output"] = [line for line in lines if not line.startswith("kerntape: wrote")]
        return report

    def assert_clean(self, report):
        self.assertEqual((report["verdict"], report["findings"]), ("clean", []), report)

    def assert_finds(self, report, **expected):
        """Checks that there is one finding, which is certain unless that is given, and gives it."""
        expected = {"certain": True, **expected}
        self.assertEqual([{key: finding.get(key) for key in expected}
                          for finding in report["findings"]], [expected], report)
        return report["findings"][0]


class PlayerTest(AuditTest):
    def setUp(self):
        super().setUp()
        if not (DOUBLE / "scenarios").exists():
            self.skipTest("needs CUDA 13's compiler and headers")
        self.environment = {"LD_LIBRARY_PATH": DOUBLE,
                            "KERNTAPE_DOUBLE_KERNELS": BUILT / "kernels.so"}

    def player(self, script):
        (self.folder / "script.py").write_text(textwrap.dedent(script))
        return (sys.executable, "-S", Path(__file__).with_name("player.py"),
                BUILT / "kernels.fatbin", DOUBLE / "frameworks" / "libc10_cuda.so", "script.py")

    def play(self, script, *flags):
        return self.audit(*flags, "--", *self.player(script))

    def play_faithfully(self, script, *flags):
        report = self.play(script, *flags)
        self.assertEqual(report["output"], self.execute(*self.player(script)).stdout.splitlines())
        return report
