"""Runs nccl/trainer.c as a job, on the doubles of CUDA and NCCL."""

import os
import signal
import tempfile

import harness
import job

BUILT = harness.PROGRAMS / "nccl"
CUDA = harness.PROGRAMS / "cuda"
TRAINER = BUILT / "trainer"


class TestCase(job.TestCase):
    def setUp(self):
        super().setUp()
        if not TRAINER.exists():
            self.skipTest("needs CUDA 13's compiler and headers")
        self.environment = {"LD_LIBRARY_PATH": f"{BUILT}:{CUDA}",
                            "KERNTAPE_DOUBLE_KERNELS": BUILT / "kernels.so",
                            "KERNELS_FATBIN": BUILT / "kernels.fatbin",
                            "FRAMEWORK": CUDA / "frameworks" / "libc10_cuda.so"}

    def meeting(self):
        return {"MEETING": tempfile.mkdtemp(dir=self.folder)}

    def start_ranks(self, command, size, fault="", damage=None):
        """`damage` is a rank, and which of the things that it gets has a bit flipped."""
        shared = {**self.meeting(), "WORLD_SIZE": size, "FAULT": fault}
        shared["TORCHELASTIC_RUN_ID"] = shared["MEETING"]
        ranks = [self.start(*command, env={
            **shared, "RANK": rank,
            "NCCL_DOUBLE_DAMAGE": damage[1] if damage and damage[0] == rank else ""})
            for rank in range(size)]
        self.addCleanup(self.kill, ranks)
        return ranks

    def kill(self, ranks):
        for rank in ranks:
            if rank.poll() is None:
                os.killpg(rank.pid, signal.SIGKILL)
            rank.communicate()

    def finish(self, ranks):
        outputs = [rank.communicate(timeout=20) for rank in ranks]
        self.assertEqual([rank.returncode for rank in ranks], [0] * len(ranks), outputs)
        return outputs

    def start_job(self, words, size=3, flags=(), program=TRAINER, **faults):
        self.tapes += 1
        tape = self.folder / f"{self.tapes}.tape"
        return tape, self.start_ranks(
            [harness.KERNTAPE, "record", "-o", tape, *flags, "--", program, *words.split()],
            size, **faults)

    def job(self, words, **options):
        tape, ranks = self.start_job(words, **options)
        self.outputs = [stdout for stdout, _ in self.finish(ranks)]
        return tape

    def faithful_job(self, words, size=3, **options):
        untraced = self.finish(self.start_ranks([TRAINER, *words.split()], size))
        tape = self.job(words, size=size, **options)
        self.assertEqual(self.outputs, [stdout for stdout, _ in untraced])
        return tape
