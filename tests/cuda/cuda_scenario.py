"""Runs the scenarios in program/ on the test double. tests/gpu runs the same cases on a GPU."""

import struct

import harness

BUILT = harness.PROGRAMS / "cuda"
REPLAY = ("--level", "replay")
FULL = ("--level", "full")


class ScenarioTest(harness.TestCase):
    """A scenario is given as one string: its name, and its words."""

    def setUp(self):
        super().setUp()
        self.untraced = {}
        self.program = self.find_program()

    def find_program(self):
        if not (BUILT / "scenarios").exists():
            self.skipTest("needs CUDA 13's compiler and headers")
        self.environment = {"LD_LIBRARY_PATH": BUILT,
                            "KERNTAPE_DOUBLE_KERNELS": BUILT / "kernels.so"}
        return BUILT / "scenarios", BUILT / "kernels.fatbin"

    def run_counted(self, *command, **options):
        """Runs a command. The result's `kernels` is the count of those that began."""
        counts = self.folder / "counts"
        counts.write_bytes(bytes(16))
        result = self.execute(*command, env={"KERNTAPE_DOUBLE_COUNTS": counts}, **options)
        result.kernels = struct.unpack("2Q", counts.read_bytes())[0]
        return result

    def command(self, scenario):
        return *self.program, *scenario.split()

    def run_scenario(self, scenario, *flags, status=0, counted=True):
        """Gives a tape, after checking the output, status and launches against an untraced run."""
        command = self.command(scenario)
        if scenario not in self.untraced:
            self.untraced[scenario] = self.run_counted(*command, status=status, timeout=100)
        result = self.record(*command, flags=flags, status=status if status >= 0 else 128 - status,
                             timeout=100)
        self.assertEqual(result.stdout, self.untraced[scenario].stdout, result.stderr)
        if counted:
            self.assertEqual(len(self.launches(result.tape)), self.untraced[scenario].kernels,
                             self.listing(result.tape))
        return result.tape

    def variant(self, scenario, *flags):
        return self.record(*self.command(scenario), flags=flags, timeout=100).tape

    def listing(self, tape):
        return "\n" + self.kerntape("show", tape, status=None).stdout[:5000]

    def launches(self, tape):
        return self.show(tape, type="launch", status=None)

    def kernels(self, tape):
        return [launch["kernel"].split("(")[0] for launch in self.launches(tape)]

    def gaps(self, tape):
        return [gap["reason"] for gap in self.show(tape, type="gap", status=None)]

    def unexplained(self, tape):
        return [sweep for sweep in self.show(tape, type="sweep")
                if sweep["writes"] and sweep["reason"] == "routine"]

    def written(self, tape):
        """For each launch, the allocations that it changed, counting from 1 and less variables."""
        ops = self.show(tape)
        numbers = [op["allocation"] for op in ops if op["type"] == "alloc" and "name" not in op]
        return [sorted({numbers.index(write["allocation"]) + 1 for write in op["writes"]
                        if write["allocation"] in numbers})
                for op in ops if op["type"] == "launch"]

    def observe(self, scenario, *flags):
        """Gives a tape with no gap and no unexplained write."""
        tape = self.run_scenario(scenario, *flags)
        with self.subTest("followed", scenario=scenario):
            self.assertEqual((self.gaps(tape), self.unexplained(tape)), ([], []),
                             self.listing(tape))
            self.assertEqual({launch["status"] for launch in self.launches(tape)}, {"observed"})
        return tape

    def follow(self, scenario, *flags):
        """Gives such a tape, which a second run equals."""
        tape = self.observe(scenario, *flags)
        with self.subTest("same", scenario=scenario):
            self.assert_same(tape, self.variant(scenario, *flags))
        return tape

    def assert_replays(self, scenario):
        self.kerntape("replay", self.run_scenario(scenario, *REPLAY))

    def assert_extracts(self, tape, launch):
        """The launch gives its recorded result in kerntape, and in a reproducer."""
        self.kerntape("replay", tape, "--launch", launch)
        self.kerntape("extract", tape, "--launch", launch, "-o", f"repro{launch}")
        self.execute("make", "-s", "-C", f"repro{launch}", "run", "CFLAGS=-O0")
