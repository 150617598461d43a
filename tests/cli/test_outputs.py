"""Every output appears whole or not at all, and replaces only one of its own kind."""

import os
import resource
import signal
import subprocess

import harness

HEAT = harness.PROGRAMS / "heat-opencl"


def small_disk(on_overflow):
    def limit():
        signal.signal(signal.SIGXFSZ, on_overflow)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    return limit


class Outputs(harness.TestCase):
    environment = {"OCL_ICD_VENDORS": "pocl.icd"}

    def setUp(self):
        super().setUp()
        tape = self.record(HEAT, flags=["--launch", 3]).tape
        self.writers_of_files = ["export", tape, "--perfetto"], ["diff", tape, tape, "--html"]
        self.writers_of_folders = ["extract", tape, "--launch", 3, "-o"], ["dump", tape, "-o"]

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def assert_failure_changes_nothing(self, *words):
        before = self.contents()
        result = self.kerntape(*words, status=2, preexec_fn=small_disk(signal.SIG_IGN))
        self.assertRegex(result.stderr, rf" {words[-1]}\S*: File too large\n\Z")
        self.kerntape(*words, status=-signal.SIGXFSZ, preexec_fn=small_disk(signal.SIG_DFL))
        self.assertEqual(self.contents(), before)

    def test_a_file_of_another_kind_is_never_replaced(self):
        for name, text in (("train.py", "print(1)\n"), ("index.html", "<!DOCTYPE html>\n"),
                           ("profile.json", '{"traceEvents": []}')):
            (self.folder / name).write_text(text)
            for words in self.writers_of_files:
                self.assert_refused(*words, name, naming=f"{name}: exists, and is not a")
            self.assertEqual((self.folder / name).read_text(), text)

    def test_a_failure_keeps_the_file_that_was_there(self):
        for words in self.writers_of_files:
            self.assert_failure_changes_nothing(*words, words[0])
            self.kerntape(*words, words[0])
            self.assert_failure_changes_nothing(*words, words[0])

    def test_replacing_keeps_links_and_permissions(self):
        for words in self.writers_of_files:
            real, link = self.folder / words[0], self.folder / f"{words[0]}-link"
            real.touch(0o600)
            link.symlink_to(real)
            self.kerntape(*words, link)
            self.kerntape(*words, link)
            self.assertTrue(link.is_symlink() and real.stat().st_size)
            self.assertEqual(real.stat().st_mode & 0o777, 0o600)

    def test_a_failure_leaves_no_folder_in_the_way(self):
        for words in self.writers_of_folders:
            self.assert_failure_changes_nothing(*words, words[0])
            (self.folder / words[0]).mkdir()
            inode = (self.folder / words[0]).stat().st_ino
            self.assert_failure_changes_nothing(*words, words[0])
            self.kerntape(*words, words[0])
            self.kerntape(*words, f"new/{words[0]}/")
            self.assertEqual((self.folder / words[0]).stat().st_ino, inode)
            self.assertEqual(sorted(os.listdir(self.folder / words[0])),
                             sorted(os.listdir(self.folder / "new" / words[0])))
            self.assert_refused(*words, words[0], naming="not empty")

    def test_an_interrupted_command_can_be_run_again(self):
        """`att cut` reads a pipe, so it can be stopped at a known point."""
        os.mkfifo(self.folder / "trace")
        cuts = self.folder / "cuts"
        cuts.mkdir()
        for ending in signal.SIGINT, signal.SIGKILL:
            with subprocess.Popen(
                    [harness.KERNTAPE, "att", "cut", "trace", "-o", cuts], cwd=self.folder,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as command:
                with open(self.folder / "trace", "w"):
                    command.send_signal(ending)
                    self.assertEqual(command.wait(), -ending)
            self.assertEqual(len(os.listdir(cuts)), ending == signal.SIGKILL)
        self.kerntape(*self.writers_of_folders[0], cuts)


if __name__ == "__main__":
    harness.main()
