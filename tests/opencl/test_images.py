"""Images and samplers."""

import json

import harness
import scenario

COPY = {"type": "copy", "cause": "input"}


def launch(number, detail):
    return {"type": "launch", "launch": number, "detail": detail}


class ImageTest(scenario.TestCase):
    def assert_extracts(self, tape, number):
        self.kerntape("replay", tape, "--launch", number)
        self.kerntape("extract", tape, "--launch", number, "-o", "repro")
        result = self.execute("make", "-s", "-C", "repro", "run", "CFLAGS=-O0 -Wall -Werror")
        self.assertIn("bit for bit", result.stdout)

    def test_a_pipeline(self):
        tape = self.assert_followed("image_pipeline", COPY, launch(2, "scalar"),
                                    launch(3, "scalar"), launch(1, "attribute"))
        self.assert_replays(tape)
        self.assert_extracts(tape, 2)

    def test_values_have_the_images_type_and_shape(self):
        tapes = [self.plant("image_pipeline", fault, "--launch", 3) for fault in (0, 3)]
        self.assertRegex(self.kerntape("diff", *tapes, status=1).stdout,
                         r"f32\[40, 96, 4\](.|\n)*\[30, 0, 0\]")
        why = self.kerntape("why", tapes[0], "--launch", 3).stdout
        self.assertRegex(why, r"launch 2(.|\n)*launch 1")

    def test_the_first_nan(self):
        found = self.show(self.plant("image_pipeline", 5), "--nan", status=1)
        self.assertEqual(found[0]["nan"]["launch"], 2, found)

    def test_copies_fills_and_mappings(self):
        self.assert_followed("image_copies", {"type": "set", "cause": "input"}, None, COPY, COPY,
                             {"type": "copy"})
        self.assert_replays(self.play("image_copies", "--level", "replay"))

    def test_every_shape(self):
        tape = self.assert_followed("image_shapes", *[COPY] * 5)
        self.assert_replays(tape)
        self.assert_extracts(tape, 1)

    def test_a_write_through_a_host_pointer_is_an_input(self):
        self.assert_replays(self.assert_followed("image_in_host_memory", {"type": "host_write"}))

    def test_an_audit_finds_the_read_of_an_unset_image(self):
        def audit(fault, status):
            return json.loads(self.kerntape("audit", "--json", "--", self.program, "image_unset",
                                            fault, status=status).stdout.splitlines()[-1])
        self.assertEqual(audit(0, 0)["findings"], [])
        self.assertEqual([found["check"] for found in audit(1, 1)["findings"]], ["uninitialized"])


if __name__ == "__main__":
    harness.main()
