"""The cases of tests/cuda, on NVIDIA's driver and a GPU of compute capability 9.0 or later."""

import fcntl
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import harness
from cupti_count import run_counted

SOURCES = harness.SOURCE / "tests" / "cuda" / "program"
RARE = Path(__file__).with_name("rare_scenarios.c")
BUILT = harness.BUILD / "tests" / "gpu-scenarios"
sys.path.append(str(SOURCES.parent))


def build():
    """Builds the scenarios, once for all the processes that run these tests."""
    BUILT.mkdir(parents=True, exist_ok=True)
    program, code = BUILT / "scenarios", BUILT / "kernels.fatbin"
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    with open(BUILT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        newest = max(path.stat().st_mtime for path in [*SOURCES.iterdir(), RARE])
        if not program.exists() or program.stat().st_mtime < newest:
            subprocess.check_call(["nvcc", "-fatbin", "-arch=sm_90", SOURCES / "kernels.cu",
                                   "-o", code])
            subprocess.check_call(["gcc", "-O1", "-pthread", *SOURCES.glob("*.c"), RARE,
                                   "-o", program, f"-I{SOURCES}", f"-I{toolkit}/include",
                                   f"-L{toolkit}/lib64/stubs", "-lcuda"])
    return program, code


class OnGpu:
    run_counted = run_counted
    arena_mib = 40 * 1024

    def find_program(self):
        if not shutil.which("nvidia-smi"):
            self.skipTest("no NVIDIA GPU")
        return build()

    def tearDown(self):
        for tape in self.folder.glob("[123].tape") if "KERNTAPE_KEEP" in os.environ else ():
            name = f"{self._testMethodName}-{tape.name}"
            shutil.copytree(tape, Path(os.environ["KERNTAPE_KEEP"]) / name)


class Launches(OnGpu, import_module("test_launches").Launches):
    pass


class Memory(OnGpu, import_module("test_memory").Memory):
    pass


class Graphs(OnGpu, import_module("test_graphs").Graphs):
    test_a_driver_from_before_the_calls_for_any_node = None  # only the double can be that old


class Catch(OnGpu, import_module("test_catch").Catch):
    pass


class Textures(OnGpu, import_module("test_textures").Textures):
    def test_handles_in_memory(self):
        """This driver does not always give two runs the same handles."""
        for name in "stored_textures", "stored_textures pinned":
            tape = self.observe(name, "--level", "full")
            report = self.diff(tape, self.variant(name, "--level", "full"))
            self.assertRegex(report.get("reason", report["verdict"]), "^same$|other handles")
            origins = self.diff(tape, self.variant(f"{name} planted", "--level", "full"))["origins"]
            self.assertEqual([each.get("launch") for each in origins if each["certain"]], [1])
            replay = self.kerntape("replay", tape, status=None)
            self.assertEqual(replay.returncode, 3 if "recorded handle" in replay.stdout else 0)
        self.assert_extracts(tape, 2)


class Streams(OnGpu, import_module("test_streams").Streams):
    pass


class Waits(OnGpu, import_module("test_waits").Waits):
    pass


class Threads(OnGpu, import_module("test_threads").Threads):
    pass


class Endings(OnGpu, import_module("test_life").Endings):
    pass


class Windows(OnGpu, import_module("test_life").Windows):
    pass


class BeyondTheDouble(OnGpu, import_module("cuda_scenario").ScenarioTest):
    def check(self, name, launches):
        tape = self.follow(name)
        self.assertEqual(self.written(tape), [[1]] * launches)
        self.assert_first(tape, self.variant(f"{name} planted"), launch=launches, cause="launch")

    def test_the_oldest_launch_calls(self):
        self.check("oldest_launch", 1)

    def test_a_green_context(self):
        self.check("green", 2)

    def test_kernels_that_may_start_early(self):
        self.check("early_start", 3)
        self.check("early_start graph", 3)

    def test_a_node_with_a_fixed_cluster_equals_the_plain_launch(self):
        self.assert_same(self.follow("fixed_cluster"), self.follow("fixed_cluster graph"))

    def test_a_graph_that_loops_is_one_launch(self):
        self.execute("nvcc", "-arch=native", RARE.with_name("looping_graph.cu"), "-o", "solver")
        a, b, other = (self.record_faithfully("./solver", damping).tape
                       for damping in (0.5, 0.5, 0.4))
        self.assertEqual(self.kernels(a), ["start", "graph of relax, decide"] * 2)
        self.assertEqual((self.gaps(a), self.unexplained(a)), ([], []))
        self.assert_same(a, b)
        self.assert_first(a, other, launch=2, certain=False)


if __name__ == "__main__":
    harness.main()
