"""Jobs with collectives under real launchers, on this host."""

import json
import shutil

import harness
import slurm
import trainer
from job import MPIRUN
from trainer import TRAINER

SRUN = "srun", "--ntasks", 3


class Launchers(trainer.TestCase):
    def setUp(self):
        super().setUp()
        self.environment.update(self.meeting())

    def report(self, *arguments, **options):
        return json.loads(self.kerntape(*arguments, **options).stdout)

    def hunt(self, *launcher):
        report = self.report("hunt", "--nan", "--json", "--", *launcher, TRAINER, status=1,
                             env={"FAULT": "nan 1 2"})
        self.assertEqual((report["nan"]["rank"], report["nan"]["nan"]["launch"]), (1, 5), report)
        self.assertTrue((self.folder / report["reproducer"] / "Makefile").exists())

    def audit(self, *launcher):
        report = self.report("audit", "--json", "--", *launcher, TRAINER, "pipeline", "pooled",
                             status=None)
        self.assertEqual((report["findings"], report["launches"]), ([], 28), report)

    def test_open_mpi(self):
        self.hunt(*MPIRUN)
        self.audit(*MPIRUN)
        report = self.report("hunt", "--json", "--", *MPIRUN, TRAINER, "every", ":::", "env",
                             "FAULT=input 2 2", *MPIRUN, TRAINER, "every", status=1)
        self.assert_has(report["diff"]["first"], rank=2, cause="input", element=77)

    def test_torchrun(self):
        if not shutil.which("torchrun") or harness.SANITIZE:
            self.skipTest("needs PyTorch, which is slow under a sanitizer")
        self.hunt("torchrun", "--nnodes", 1, "--nproc-per-node", 3, "--master-addr", "127.0.0.1",
                  "--master-port", slurm.free_ports("127.0.0.1")[0], "--no-python")

    def test_slurm(self):
        if not slurm.is_installed():
            self.skipTest("needs slurmctld, slurmd and munge")
        with slurm.cluster(self.folder / "cluster") as variables:
            self.environment.update(variables)
            record = *SRUN, harness.KERNTAPE, "record", "-o"
            untraced = self.execute(*SRUN, TRAINER).stdout
            traced = self.execute(*record, "a", "--", TRAINER).stdout
            self.assertCountEqual(traced.splitlines(), untraced.splitlines())
            self.assertIn("a tape is there already",
                          self.execute(*record, "a", "--", TRAINER, status=2).stderr)
            self.assert_same("a", self.record(*SRUN, TRAINER).tape)
            self.execute(*record, "b", "--", TRAINER, env={"FAULT": "input 2 3"})
            self.assert_first("a", "b", rank=2, cause="input")
            self.assert_has(self.check_ranks("b"), verdict="none", collectives=12)
            self.execute(*record, "b", "--force", "--", TRAINER)
            self.assert_same("a", "b")
            self.hunt(*SRUN)
            self.audit(*SRUN)


if __name__ == "__main__":
    harness.main()
