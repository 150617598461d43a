"""The wheel, a git URL and the tarball, which are built against glibc 2.28.

All build the latest commit. The later ones take their objects from the compiler cache.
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
class Portable(TestCase):
    def setUp(self):
        super().setUp()
        # The cache goes by the compiler's name, and each Python has its own idea of that.
        self.environment = {"PYTHONPATH": "", "TMPDIR": self.folder, "KERNTAPE_WHEEL_TOOLS": TOOLS,
                            "CMAKE_GENERATOR": "Ninja", "CMAKE_C_COMPILER_LAUNCHER": "ccache",
                            "CCACHE_BASEDIR": self.folder, "CC": "cc"}

    def old_glibc_settings(self):
        listing = self.execute("bash", "-c", '. "$0"; use_old_glibc; env -0',
                               SOURCE / "scripts" / "old-glibc.sh").stdout
        return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)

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
        self.execute(SOURCE / "scripts" / "wheel", URL, self.folder, timeout=800)
        [wheel] = self.folder.glob("*-py3-none-manylinux_2_28_*.whl")
        self.assert_runs_the_example(self.install("from-wheel", wheel))

        # With no index to fetch it from, the build backend is lent. The flags are the wheel's, so
        # that nothing is compiled twice.
        [backend] = {path.resolve() for path in TOOLS.glob("lib/python3.*/site-packages")}
        self.assert_runs_the_example(self.install(
            "from-git", "--no-build-isolation", URL,
            env={**self.old_glibc_settings(), "PYTHONPATH": backend}, timeout=800))

    def test_the_tarball_records_under_the_old_loader(self):
        self.execute("git", "clone", "--quiet", SOURCE, "clone")
        self.execute("clone/scripts/tarball", timeout=800)
        self.execute("tar", "xf", *self.folder.glob("clone/build/dist/*.tar.gz"))
        [prefix] = self.folder.glob("kerntape-*")
        command = prefix / "bin" / "kerntape"
        needs = self.execute("readelf", "--version-info", command, *prefix.rglob("*.so*")).stdout
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 28)

        [libraries] = TOOLS.glob("*-conda-linux-gnu/sysroot/lib64")
        [loader] = libraries.glob("ld-linux*")
        settings = self.old_glibc_settings()
        compiler = ["cc", "-D_GNU_SOURCE", f"-I{SOURCE}/src", *settings["CFLAGS"].split(),
                    *settings["LDFLAGS"].split(), "-pthread", "-Wl,-rpath,$ORIGIN"]
        fixtures = SOURCE / "tests" / "hook"
        self.execute(*compiler, "-shared", "-fPIC", fixtures / "mock_driver.c", "-olibcuda.so.1")
        self.execute(*compiler, fixtures / "opener.c", "-ldl", "-oopener")
        for program in command, "opener":
            self.execute(TOOLS / "bin" / "patchelf", "--set-interpreter", loader, program)
        self.environment = {"LD_LIBRARY_PATH": libraries}
        self.execute(command, "record", "--level", "calls", "-o", "old.tape", "./opener", "dlsym")
        self.assertIn('cuDeviceGetName(name: "Mock',
                      self.execute(command, "show", "old.tape", "--calls").stdout)


if __name__ == "__main__":
    main()
