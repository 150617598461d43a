"""What the end-to-end tests share: running kerntape, and reading what it says."""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNTAPE_BUILD", SOURCE / "build")).resolve()
SAMPLES = Path(os.environ.get("KERNTAPE_SAMPLES", SOURCE.parent / "shared" / "data"))
SANITIZE = os.environ.get("KERNTAPE_SANITIZE", "")
EMULATED = "QEMU_LD_PREFIX" in os.environ
KERNTAPE = BUILD / "bin" / "kerntape"
LIBRARY = BUILD / "lib" / "kerntape" / "libkerntape.so"
PROGRAMS = BUILD / "tests" / "bin"


@functools.cache
def sanitizer_runtime():
    name = "libtsan.so" if "thread" in SANITIZE else "libasan.so"
    return subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()


def sanitizer_environment(*options):
    """A sanitized library needs its runtime loaded first, even in a program built without it."""
    if not SANITIZE:
        return {}
    # Runtimes and interpreters keep memory to the end, so leaks count only in the programs that
    # have a file in leak_checks: the sanitizer reads %b as the program's name.
    leaks = "detect_leaks=0", f"include_if_exists='{Path(__file__).parent}/leak_checks/%b'"
    options = *leaks, "protect_shadow_gap=0", "quarantine_size_mb=32", *options
    return {"LD_PRELOAD": sanitizer_runtime(), "ASAN_OPTIONS": ":".join(options)}


# For a program that is meant to crash: the sanitizer would take the signal for itself.
MAY_CRASH = sanitizer_environment("handle_segv=0")

native_only = unittest.skipIf(EMULATED, "the host's programs cannot load an emulated library")


class TestCase(unittest.TestCase):
    """Each test runs in a scratch folder, with `environment` added to its own."""

    environment = {}
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="kerntape-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.tapes = 0

    def execute(self, *command, status=0, env=None, timeout=300, **options):
        """Runs a command, and checks its exit status unless that is None."""
        merged = {**os.environ, **sanitizer_environment(), **self.environment, **(env or {})}
        result = subprocess.run(
            [str(word) for word in command], cwd=self.folder, timeout=timeout,
            env={name: str(value) for name, value in merged.items()},
            capture_output=True, text=True, errors="backslashreplace", **options)
        if status is not None:
            self.assertEqual(result.returncode, status,
                             f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}")
        return result

    def kerntape(self, *arguments, **options):
        return self.execute(KERNTAPE, *arguments, **options)

    def record(self, *program, flags=(), **options):
        """Records a program to a new tape. The result's `tape` is its path."""
        self.tapes += 1
        tape = self.folder / f"{self.tapes}.tape"
        result = self.kerntape("record", "-o", tape, *flags, "--", *program, **options)
        result.tape = tape
        return result

    def record_faithfully(self, *program, flags=(), **options):
        """Records a program, and checks that it prints and ends as it does untraced."""
        untraced = self.execute(*program, **{**options, "status": None})
        result = self.record(*program, flags=flags, **{**options, "status": None})
        status = untraced.returncode if untraced.returncode >= 0 else 128 - untraced.returncode
        self.assertEqual((result.returncode, result.stdout), (status, untraced.stdout),
                         result.stderr)
        self.assertEqual(status, options.get("status", 0), untraced.stderr)
        return result

    def show(self, tape, *flags, type=None, status=0):
        """The objects of `show --json`, or those of one type."""
        lines = self.kerntape("show", tape, "--json", *flags, status=status).stdout.splitlines()
        return [item for item in map(json.loads, lines) if type in (None, item["type"])]

    def diff(self, a, b, *flags):
        """The object of `diff --json`, after checking that the exit status agrees with it."""
        result = self.kerntape("diff", a, b, "--json", *flags, status=None)
        self.assertIn(result.returncode, (0, 1, 3), result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode,
                         {"same": 0, "different": 1, "inconclusive": 3}[report["verdict"]])
        return report

    def assert_same(self, a, b, *flags):
        report = self.diff(a, b, *flags)
        self.assertEqual(report["verdict"], "same", report)

    def assert_first(self, a, b, *flags, **expected):
        """Checks that the tapes differ, and the given keys of the first difference."""
        report = self.diff(a, b, *flags)
        self.assertEqual(report["verdict"], "different", report)
        self.assertEqual({key: report["first"].get(key) for key in expected}, expected, report)
        return report["first"]

    def assert_refused(self, *arguments, naming):
        """Checks for exit status 2 and one line on stderr that holds `naming`."""
        result = self.kerntape(*arguments, status=2)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(naming, result.stderr)

    def samples(self, name):
        if not (SAMPLES / name).exists():
            self.skipTest(f"the sample files in {SAMPLES / name} are absent")
        return SAMPLES / name


main = unittest.main
