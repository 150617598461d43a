"""What the tests of processes and jobs share."""

import json
import os
import subprocess

import harness
import scenario

PROGRAM = harness.PROGRAMS / "job_program"
MPIRUN = "mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", 3


def size_of(tape):
    return sum(path.stat().st_size for path in tape.rglob("*") if path.is_file())


class TestCase(scenario.TestCase):
    program = PROGRAM

    def start(self, *command, env=None, **options):
        """Starts a command in a session of its own, whose output is for the caller to read."""
        merged = {**os.environ, **harness.sanitizer_environment(), **self.environment,
                  **(env or {})}
        return subprocess.Popen(
            [str(word) for word in command], cwd=self.folder, text=True, start_new_session=True,
            env={name: str(value) for name, value in merged.items()},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def unshare(self, namespace, setup, *command):
        """A command that runs in a new namespace, after a line of shell. Skips if there is none."""
        words = "unshare", "--map-root-user", namespace, "sh", "-ec"
        if self.execute(*words, setup, status=None).returncode:
            self.skipTest(f"unshare {namespace} is not allowed here")
        return *words, setup + '; exec "$@"', "sh", *command

    def finished_launches(self, tape):
        return [item["launch"] for item in self.show(tape, type="launch")
                if item["status"] == "observed"]

    def launch_counts(self, tape):
        """Of each process that made a launch, in the tape's order."""
        return [item["launches"] for item in self.show(tape, type="summary") if item["launches"]]

    def assert_inconclusive(self, a, b):
        report = self.diff(a, b)
        self.assertEqual(report["verdict"], "inconclusive", report)
        return report

    def check_ranks(self, tape):
        """The object of `ranks --json`, after checking that the exit status agrees with it."""
        result = self.kerntape("ranks", tape, "--json", status=None)
        self.assertIn(result.returncode, (0, 1, 3), result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode,
                         {"none": 0, "found": 1, "inconclusive": 3}[report["verdict"]])
        return report

    def assert_has(self, item, **expected):
        self.assertEqual({key: item.get(key) for key in expected}, expected, item)
