"""The host's stack at a launch, on each Python that is installed."""

import json
import os
import sys
from pathlib import Path

import harness

SCRIPT = Path(__file__).with_name("stack_script.py")


def interpreters():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {Path(sys.executable).resolve()}
    for minor in range(8, 15):
        found.update(pyenv.glob(f"versions/3.{minor}.*/bin/python3"))
        found.update(Path("/usr/bin").glob(f"python3.{minor}"))
    return sorted(found)


class StackTest(harness.TestCase):
    def test_frames_equal_pythons_own(self):
        for python in interpreters():
            with self.subTest(python=python):
                output = self.execute(python, SCRIPT, harness.PROGRAMS / "libstack_probe.so")
                pairs = json.loads(output.stdout)
                self.assertEqual(len(pairs), 4)
                for name, (text, expected) in pairs.items():
                    elsewhere = name == "native thread"
                    mark = " (Python, on the main thread)" if elsewhere else " (Python)"
                    lines = text.splitlines()
                    self.assertEqual(lines[:len(expected)], [frame + mark for frame in expected])
                    self.assertNotIn("(Python", "".join(lines[len(expected):]))
                    self.assertNotIn("libstack_probe", text)
                self.assertRegex(pairs["direct"][0], r"\nffi_call \(libffi.*\+0x[0-9a-f]+\)\n")


if __name__ == "__main__":
    harness.main()
