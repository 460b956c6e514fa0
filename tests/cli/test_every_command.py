"""Each subcommand against too little memory, a full disk and Ctrl-C."""

import os
import random
import resource
import signal

from formats import array_text
from harness import CommandTest, on_every_device

# Each line has the file that it reads first, and writes every output that it can.
READING_COMMANDS = {
    "analyze A.mtx": "A.mtx",
    "solve A.mtx -o x.npy": "A.mtx",
    "solve A.mtx --method cg -o x.csv --history h.tsv": "A.mtx",
    "trisolve A.mtx b.mtx --triangle lower -o x.mtx": "A.mtx",
    "qr X.mtx -o R.npy --q Q.csv --solve b.mtx --x x.npy --apply b.mtx --y y.txt": "X.mtx",
    "pca X.mtx -o s.npy --loadings V.csv.gz --variances v.txt": "X.mtx",
    "knn X.mtx -o i.npy --distances D.tsv": "X.mtx",
    "cells X.mtx --components 3 -k 4 -o out.h5ad": "X.mtx",
}
GENERATE = "generate lap2d 40 -o G.mtx"
PICTURES = "--trace t.json --plot p.svg"


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class EveryCommand(CommandTest):
    def setUp(self):
        super().setUp()
        self.text("generate lap2d 6 -o A.mtx")
        draws = random.Random(1)
        counts = [[draws.randrange(2 + row) for _ in range(20)] for row in range(36)]
        self.write("X.mtx", array_text(counts))
        self.write("b.mtx", array_text([[1]] * 36))

    def lines(self):
        return [f"{line} {PICTURES}" for line in READING_COMMANDS]

    def sizes_written_by(self, line):
        """Runs the line, and replaces each of its outputs by an old file."""
        before = self.contents()
        self.text(line)
        written = {path: data for path, data in self.contents().items() if data != before.get(path)}
        for path in written:
            path.write_text("precious")
        return sorted(len(data) for data in written.values())

    def test_a_disk_that_fills_in_any_output_spares_them_all(self):
        for line in [GENERATE, *self.lines()]:
            with self.subTest(line):
                sizes = self.sizes_written_by(line)
                for space in {0, sizes[0] // 2, sizes[len(sizes) // 2] // 2, sizes[-1] * 3 // 4}:
                    self.assert_refused(
                        line, "too large", status="io_error", preexec_fn=limit_files(space)
                    )

    def test_a_report_that_the_disk_has_no_room_for(self):
        for line in ["info", GENERATE, *READING_COMMANDS]:
            with self.subTest(line), open(self.folder / "report.txt", "w") as report:
                limited = {"stdout": report, "preexec_fn": limit_files(1 << 24)}
                os.lseek(report.fileno(), 1 << 24, os.SEEK_SET)
                _, errors = self.text(line, "io_error", **limited)
                self.assertIn("cannot print the report", errors)

    @on_every_device
    def test_each_memory_limit_is_refused_cleanly_or_is_enough(self):
        option = "--memory-limit" if self.device == "cpu" else "--device-memory-limit"
        for line in self.lines():
            if self.device != "cpu" and line.startswith("analyze"):
                continue  # it only predicts what a GPU would need
            with self.subTest(line):
                self.sizes_written_by(line)
                before = self.contents()
                limit = 1 << 7
                while not self.is_enough(f"{line} {option} {limit}"):
                    self.assertEqual(self.contents(), before)
                    limit *= 8
                self.assertGreater(limit, 1 << 7)

    def is_enough(self, line):
        process = self.start(line)
        _, errors = process.communicate()
        if process.returncode != 0:
            self.assertEqual(process.returncode, 3, errors)
            self.assertRegex(errors, "out_of_memory: .* limit")
        return process.returncode == 0

    def test_a_model_beyond_the_memory_limit(self):
        self.assert_refused(f"{GENERATE} --memory-limit 1K", "limit", status="out_of_memory")

    def test_ctrl_c_while_reading_spares_all_outputs(self):
        for line, first_input in READING_COMMANDS.items():
            with self.subTest(line):
                self.sizes_written_by(f"{line} {PICTURES}")
                pipe = self.folder / "pipe.mtx"
                os.mkfifo(pipe)
                before = self.contents()
                process = self.start(f"{line.replace(first_input, pipe.name)} {PICTURES}")
                with open(pipe, "w"):  # the program now waits for data
                    process.send_signal(signal.SIGINT)
                    self.finish(process, "cancelled")
                after = self.contents()
                pipe.unlink()
                self.assertEqual(after, before)

    def test_ctrl_c_while_a_model_is_written(self):
        os.mkfifo(self.folder / "pipe.mtx")
        process = self.start("generate lap2d 200 -o pipe.mtx")
        with open(self.folder / "pipe.mtx") as pipe:
            self.assertTrue(pipe.read(1))
            process.send_signal(signal.SIGINT)
            self.finish(process, "cancelled")
