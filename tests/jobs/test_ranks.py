"""Jobs: each rank has its own log in one shared folder, and `diff` pairs the ranks."""

import harness
import job
from job import MPIRUN, PROGRAM

SUMS = harness.PROGRAMS / "mpi_program", "sums"
RECORD = harness.KERNTAPE, "record"


def torchrun(rank, job_number=0):
    """With its defaults, one job has the same variables as the next."""
    return {"RANK": rank, "LOCAL_RANK": rank % 2, "WORLD_SIZE": 3, "MASTER_ADDR": "localhost",
            "MASTER_PORT": 29500, "TORCHELASTIC_RUN_ID": job_number or "none"}


def srun(rank, job_number=0):
    return {"SLURM_PROCID": rank, "SLURM_LOCALID": rank % 2, "SLURM_NTASKS": 3,
            "SLURM_JOB_ID": 4711, "SLURM_STEP_ID": job_number}


class RankTest(job.TestCase):
    def ranks(self, tape):
        return [item["rank"] for item in self.show(tape, type="process") if "rank" in item]

    def together(self, commands, status=0):
        """Runs pairs of a command and its variables at once, and gives what they said on stderr."""
        processes = [self.start(*command, env=variables) for command, variables in commands]
        errors = [process.communicate()[1] for process in processes]
        self.assertEqual([process.returncode for process in processes], [status] * len(errors),
                         errors)
        return errors

    def run_job(self, launcher, *flags, job_number=0, faults=(0, 0, 0), status=0):
        """Rank R makes 6 + R launches. The last rank starts first."""
        return self.together(reversed([
            ((*RECORD, *flags, "--", PROGRAM, "steps", fault, 6 + rank), launcher(rank, job_number))
            for rank, fault in enumerate(faults)]), status)

    def test_mpirun_outside_and_inside(self):
        untraced = self.execute(*MPIRUN, *SUMS)
        outside = self.record(*MPIRUN, *SUMS)
        inside = self.execute(*MPIRUN, *RECORD, "-o", "inside", "--", *SUMS)
        for tape, run in (outside.tape, outside), ("inside", inside):
            self.assertCountEqual(run.stdout.splitlines(), untraced.stdout.splitlines())
            self.assertEqual((self.ranks(tape), self.launch_counts(tape)), ([0, 1, 2], [6, 6, 6]))
            self.kerntape("check", tape)
        self.assert_same(outside.tape, "inside")
        again = self.execute(*MPIRUN, *RECORD, "-o", "inside", "--", *SUMS, status=2)
        self.assertIn("a tape is there already", again.stderr)

        # The sum spreads the fault, so every rank differs.
        for launch, rank in (4, 2), (1, 1):
            self.execute(*MPIRUN, *RECORD, "-o", "inside", "--force", "--", *SUMS, launch, rank)
            self.assert_first(outside.tape, "inside", rank=rank, launch=launch, cause="launch")
            self.assertEqual([(process["rank"], process["first"]["cause"])
                              for process in self.diff("inside", outside.tape)["processes"]
                              if "rank" in process],
                             [(other, "launch" if other == rank else "input")
                              for other in range(3)])
        self.assertRegex(self.kerntape("diff", outside.tape, "inside", status=1).stdout,
                         r"\AFirst difference at launch 1 .* rank 1 ")

    def test_ranks_that_each_run_kerntape(self):
        for launcher in torchrun, srun:
            with self.subTest(launcher.__name__):
                good, bad = f"good-{launcher.__name__}", f"bad-{launcher.__name__}"
                self.run_job(launcher, "-o", good)
                self.run_job(launcher, "-o", bad, faults=(5, 3, 0))
                self.assertEqual((self.ranks(good), self.launch_counts(good)),
                                 ([0, 1, 2], [6, 7, 8]))
                self.assert_first(good, bad, rank=1, launch=3, cause="launch")
        self.assert_same("good-torchrun", "good-srun")

    def test_kerntape_around_torchrun_inside_srun(self):
        script = 'for rank; do RANK=$rank "$0" steps 0 $((6 + rank)) & done; wait'
        self.together(((*RECORD, "-o", "tape", "--", "sh", "-c", script, PROGRAM, *ranks),
                       srun(task)) for task, ranks in enumerate([(0, 1), (2, 3)]))
        self.assertEqual((self.ranks("tape"), self.launch_counts("tape")),
                         ([0, 1, 2, 3], [6, 7, 8, 9]))

    def test_hosts_share_a_folder(self):
        for tape, hosts, fault in ("a", ["node-1", "node-2"], 0), ("b", ["node-9", "node-1"], 4):
            self.together((self.unshare("--uts", f"hostname {host}", *RECORD, "-o", tape, "--",
                                        PROGRAM, "steps", fault * rank, 6), srun(rank))
                          for rank, host in enumerate(hosts))
            self.assertEqual([item["host"] for item in self.show(tape, type="process")], hosts)
            self.assertEqual([path.name.rsplit("-", 1)[0]
                              for path in sorted((self.folder / tape).glob("rank*"))],
                             [f"rank{rank}-{host}" for rank, host in enumerate(hosts)])
        self.assert_first("a", "b", rank=1, launch=4)

    def test_tapes_from_separate_disks_are_joined_by_copying(self):
        for rank in range(3):
            self.kerntape("record", "-o", f"disk{rank}", "--", PROGRAM, "steps", 0, 6 + rank,
                          env=srun(rank))
            self.execute("cp", "-R", f"disk{rank}/.", "joined")
        self.run_job(srun, "-o", "shared")
        self.assert_same("joined", "shared")

    def test_a_second_job_neither_joins_nor_replaces_a_tape_unasked(self):
        self.run_job(srun, "-o", "tape")
        for job_number in 0, 1:
            for said in self.run_job(srun, "-o", "tape", job_number=job_number, status=2):
                self.assertIn("a tape is there already", said)
        self.run_job(srun, "-o", "tape", "--force", job_number=1, faults=(0, 0))
        self.assertEqual(self.ranks("tape"), [0, 1])

    def test_ranks_of_a_repeated_job_replace_their_logs_in_any_order(self):
        self.run_job(torchrun, "-o", "tape")
        for rank in range(3):
            self.kerntape("record", "-o", "tape", "--force", "--", PROGRAM, "steps", 0, 2,
                          env=torchrun(rank))
        self.assertEqual(self.launch_counts("tape"), [2, 2, 2])
        self.kerntape("check", "tape")

    def test_a_repeated_job_with_fewer_ranks_keeps_none_of_the_old(self):
        self.run_job(torchrun, "-o", "tape")
        self.run_job(lambda *which: {**torchrun(*which), "WORLD_SIZE": 2}, "-o", "tape", "--force",
                     faults=(0, 0))
        self.assertEqual(self.ranks("tape"), [0, 1])

    def test_ranks_agree_on_a_default_name(self):
        for launcher, number in (torchrun, 1), (torchrun, 2), (srun, 3):
            self.run_job(launcher)
            self.assertEqual(self.ranks(f"job_program-{number}.tape"), [0, 1, 2])

    def test_a_missing_rank_is_a_difference(self):
        self.run_job(srun, "-o", "three")
        self.run_job(srun, "-o", "two", faults=(0, 0))
        self.assert_first("three", "two", rank=2, cause="sequence")


if __name__ == "__main__":
    harness.main()
