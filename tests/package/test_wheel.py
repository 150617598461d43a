"""The wheel and a git URL each install into a new environment, and run the README's example.

Both build the latest commit. The second takes its objects from the compiler cache.
"""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import SANITIZE, SOURCE, TestCase, main

TOOLS = Path(os.environ.get("KERNTAPE_WHEEL_TOOLS", SOURCE / "build" / "wheel-tools"))
URL = f"git+{SOURCE.as_uri()}"
PIP = "--quiet", "--no-index", "--no-deps", "--no-cache-dir"


@unittest.skipIf(SANITIZE, "packages are made from the plain build")
@unittest.skipUnless((SOURCE / ".git").exists(), "this is not a git checkout")
@unittest.skipUnless(shutil.which("micromamba"), "the wheel's tools need micromamba")
class Wheel(TestCase):
    def install(self, name, *arguments, **options):
        """The system's packages give NumPy and PyOpenCL."""
        self.execute("/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip",
                     name)
        programs = self.folder / name / "bin"
        self.execute(programs / "python", "-m", "pip", "install", *PIP, *arguments, **options)
        return programs

    def assert_runs_the_example(self, programs):
        readme = (SOURCE / "README.md").read_text()
        program, reader = re.findall(r"```python\n(.*?)```", readme, re.S)
        (self.folder / "square.py").write_text(program)
        shutil.rmtree(self.folder / "run.tape", ignore_errors=True)
        self.execute(programs / "kerntape", "record", "-o", "run.tape", "--level", "full", "--",
                     programs / "python", "square.py")
        self.assertEqual(self.execute(programs / "python", "-c", reader).stdout.splitlines(),
                         re.findall(r"  # (.*)", reader))
        self.assertIn("--kerntape-update",
                      self.execute(programs / "python", "-m", "pytest", "--help").stdout)
        maps = self.execute(programs / "kerntape", "record", "--", "cat", "/proc/self/maps").stdout
        self.assertRegex(maps, f"{programs.parent}/.*/libkerntape.so")

    def test_the_wheel_and_a_git_url(self):
        self.environment = {"PYTHONPATH": "", "TMPDIR": self.folder, "CCACHE_BASEDIR": self.folder,
                            "CMAKE_C_COMPILER_LAUNCHER": "ccache"}
        self.execute(SOURCE / "scripts" / "wheel", URL, self.folder, timeout=800)
        [wheel] = self.folder.glob("*-py3-none-manylinux_2_28_*.whl")
        self.assert_runs_the_example(self.install("from-wheel", wheel))

        # With no index to fetch it from, the build backend is lent. The flags are the wheel's, so
        # that nothing is compiled twice.
        [backend] = {path.resolve() for path in TOOLS.glob("lib/python3.*/site-packages")}
        flags = self.execute("bash", "-c", '. "$0"; wheel_flags "$1"; env -0',
                             SOURCE / "scripts" / "wheel-flags.sh", TOOLS).stdout
        settings = dict(entry.split("=", 1) for entry in flags.split("\0") if entry)
        self.assert_runs_the_example(self.install(
            "from-git", "--no-build-isolation", URL, env={**settings, "PYTHONPATH": backend},
            timeout=800))


if __name__ == "__main__":
    main()
