"""The commands that the manual shows exist, and print what it says. `-k PAGE` runs one page."""

import itertools
import os
import re
import shutil

import harness
import pages
from harness import KERNTAPE, PROGRAMS, SAMPLES, SOURCE


class Sessions(harness.TestCase):
    environment = {"PATH": f"{KERNTAPE.parent}{os.pathsep}{os.environ['PATH']}",
                   "PROGRAMS": PROGRAMS, "SAMPLES": SAMPLES, "SOURCE": SOURCE,
                   "OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
                   "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_btl": "self,vader",
                   **harness.MAY_CRASH}

    def follow(self, page, steps):
        if any("$SAMPLES" in step.command for step in steps):
            self.samples(".")
        shutil.copytree(SOURCE / "examples", self.folder / "examples")
        for program in "heat-opencl", "heat-opencl-tiled", "heat-opencl-unset":
            shutil.copy(PROGRAMS / program, self.folder / "examples" / "heat")
        for step in steps:
            result = self.execute("bash", "-c", f"exec 2>&1\n{step.command}", status=None, input="")
            place = f"\n{pages.name_of(page)}:{step.line}: $ {step.command}\n{result.stdout}"
            self.assertIsNone(pages.first_missing(step.output, result.stdout), place)
            shows_failure = any(line.strip().startswith("kerntape: ") for line in step.output)
            if not shows_failure:
                self.assertIn(result.returncode, (0, 1, 3), place)


def add_session(page):
    steps = list(pages.session(page.read_text()))
    if steps:
        setattr(Sessions, f"test_{pages.name_of(page)}".replace(".md", ""),
                lambda self: self.follow(page, steps))


for each in pages.PAGES:
    add_session(each)


class Flags(harness.TestCase):
    def setUp(self):
        """Reads the flags of each command from its help."""
        super().setUp()
        self.commands = {}
        for name in re.findall(r"^  (\w+(?: \w+)?)  ", self.kerntape("--help").stdout, re.M):
            text = self.kerntape(*name.split(), "--help").stdout
            flags = re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)", text, re.M)
            self.commands[name] = {"--help", *itertools.chain(*flags)}
        self.assertIn("--level", self.commands["record"])

    def test_every_command_line_has_known_flags(self):
        for page in pages.PAGES:
            for words in pages.command_lines(page.read_text()):
                with self.subTest(page=pages.name_of(page), command=" ".join(words)):
                    name = " ".join(words[:2]) if " ".join(words[:2]) in self.commands else words[0]
                    self.assertIn(name, list(self.commands))
                    for word in itertools.takewhile("--".__ne__, words):
                        if flag := re.match(r"\[?(--?[a-z][a-z-]*)", word):
                            self.assertIn(flag[1], self.commands[name])

    def test_every_tabled_option_exists(self):
        known = {flag for flags in self.commands.values() for flag in flags}
        unknown = [(pages.name_of(page), flag) for page in pages.PAGES
                   for flag in pages.tabled_options(page.read_text()) if flag not in known]
        self.assertEqual(unknown, [])


class Reading(harness.TestCase):
    """The checks above are only as good as the reading of the pages."""

    def test_a_session_has_its_setup_and_lacks_what_is_not_run(self):
        text = ("<!-- setup: touch a -->\n```console\n$ one \\\n  two\nout\n\nmore\n$ three\n```\n"
                "<!-- not run: needs a GPU -->\n```console\n$ four\n```\n")
        self.assertEqual(list(pages.session(text)), [
            (1, "touch a", []), (3, "one \\\n  two", ["out", "more"]), (8, "three", [])])

    def test_output_must_have_the_same_counts_in_the_same_order(self):
        printed = "launch 18 of 100 took 3.9 us\nskipped\n  element  8127\n"
        for shown, missing in [(["launch 18 of ... took 12 ms", "...", "element 8127"], None),
                               (["launch 19 of 100 took 3.9 us"], "launch 19 of 100 took 3.9 us"),
                               (["launch 18"], "launch 18"),
                               (["element 8127", "skipped"], "skipped")]:
            self.assertEqual(pages.first_missing(shown, printed), missing)

    def test_commands_are_found_wherever_they_stand(self):
        text = ("kerntape is prose, and `kerntape check t` is not.\n\n"
                "    A=1 kerntape show t | less\n"
                "```\nTo see it:  kerntape record -k 'a b' -- x\nkerntape: no\n```\n")
        self.assertEqual(list(pages.command_lines(text)),
                         [["show", "t"], ["record", "-k", "'a b'", "--", "x"], ["check", "t"]])


if __name__ == "__main__":
    harness.main()
