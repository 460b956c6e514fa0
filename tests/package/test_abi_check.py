"""The check of the interface, on a small library that is changed in each way that matters."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts/abi/check_abi.py"
CC = os.environ.get("CC", "cc")
FILES = {
    "linrail/core.h": """
        #pragma once
        #define LINRAIL_LIMIT 64
        typedef enum linrail_kind { LINRAIL_A, LINRAIL_B } linrail_kind;
        typedef int (*linrail_callback)(void *data);
        typedef struct linrail_pair { float first; float second; } linrail_pair;
        typedef struct linrail_options {
            long struct_size; int rows; int columns; double shift; char tag[4]; int reserved;
        } linrail_options;
        int linrail_run(const linrail_options *options, linrail_kind kind);
        void linrail_stop(void);
    """,
    "linrail/mpi.h": "void linrail_mpi_run(int ranks);",
    "core.c": "void linrail_run(void) {} void linrail_stop(void) {}",
    "mpi.c": "void linrail_mpi_run(void) {}",
}
BROKEN = "The public interface is broken"

# Each holds what the check must say, and then pairs of a text and its replacement.
BREAKS = [
    ("function linrail_stop was `void ()` and is gone", "linrail_stop", "linrail_halt"),
    ("linrail_stop is declared but not exported", "void linrail_stop(void) {}", ""),
    ("linrail_stop is exported but not declared", "void linrail_stop(void);", ""),
    ("is now `int (linrail_options const *)`", ", linrail_kind kind", ""),
    ("is now `double (linrail_options", "int linrail_run", "double linrail_run"),
    ("mpi function linrail_mpi_run was `void (int)`", "int ranks", "double ranks"),
    ("linrail_callback was `int (void *) *`", "void *data", "void *data, int more"),
    ("rows was `int, 4 bytes at 8` and is now `float, 4", "int rows", "float rows"),
    ("is now `int, 4 bytes at 12`", "int rows; int columns;", "int columns; int rows;"),
    ("shift was `double, 8 bytes at 16`", "double shift;", "double scale; double shift;"),
    ("linrail_options.shift was `double, 8 bytes at 16` and is gone", "shift", "offset"),
    ("is now `char [12], 12 bytes", "tag[4]", "tag[12]"),
    ("linrail_pair was `8 bytes`", "float second;", "float second; float third;"),
    ("has 4 bytes of implicit padding", "int reserved;", "int reserved; int more;"),
    ("has 7 bytes of implicit padding", "int reserved;", "int reserved; char a; double b;"),
    ("LINRAIL_B was `1 in linrail_kind` and is now `2", "LINRAIL_A,", "LINRAIL_A, LINRAIL_C,"),
    ("LINRAIL_B was `1 in linrail_kind` and is gone", ", LINRAIL_B", ""),
    ("macro LINRAIL_LIMIT was `64`", "64", "32"),
]
ADDITIONS = [
    ("linrail_options.more: double, 8 bytes at 32", "int reserved;", "int reserved; double more;"),
    ("linrail_options.flags: int, 4 bytes at 28", "reserved", "flags"),
    ("constant LINRAIL_C: 2 in linrail_kind", "LINRAIL_B", "LINRAIL_B, LINRAIL_C"),
    (
        "function linrail_new: void ()",
        *("stop(void);", "stop(void); void linrail_new(void);"),
        *("stop(void) {}", "stop(void) {} void linrail_new(void) {}"),
    ),
]


class Check(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "linrail").mkdir()
        self.record = self.folder / "record.txt"
        self.record.touch()
        self.sources = None
        self.change()
        self.assertEqual(self.check("--renew", mpi=True), "")
        self.first_record = self.record.read_text()

    def change(self, *edits):
        files = dict(FILES)
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            files = {name: text.replace(old, new) for name, text in files.items()}
        for name, text in files.items():
            (self.folder / name).write_text(text)
        if self.sources != files["core.c"]:
            self.sources = files["core.c"]
            for command in (["core.c", "-o", "core.so"], ["core.c", "mpi.c", "-o", "mpi.so"]):
                subprocess.run([CC, "-shared", "-fPIC", *command], cwd=self.folder, check=True)

    def check(self, *flags, mpi=False):
        """The complaint, which is empty exactly if the check passes."""
        command = [sys.executable, "-BS", CHECK, ".", self.record, "--library=core.so", *flags]
        command += ["--mpi-library=mpi.so"] if mpi else []
        environment = os.environ | {"MPICC": CC}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_each_break_fails_and_is_not_recorded(self):
        for expected, *edits in BREAKS:
            with self.subTest(expected):
                self.change(*edits)
                complaint = self.check("--renew", mpi=expected.startswith("mpi"))
                self.assertIn(BROKEN, complaint)
                self.assertIn(expected, complaint)
                self.assertEqual(self.record.read_text(), self.first_record)

    def test_each_addition_asks_for_renewal(self):
        for expected, *edits in ADDITIONS:
            with self.subTest(expected):
                self.record.write_text(self.first_record)
                self.change(*edits)
                complaint = self.check()
                self.assertIn("make abi", complaint)
                self.assertIn(expected, complaint)
                self.assertEqual(self.check("--renew"), "")
        self.assertEqual(self.check(mpi=True), "")

    def test_a_break_is_recorded_only_on_request_and_padding_never(self):
        self.change("shift", "offset")
        self.assertIn(BROKEN, self.check())
        self.assertEqual(self.check("--renew", "--allow-breaks"), "")
        self.assertEqual(self.check(), "")
        self.change("int reserved;", "")
        self.assertIn("padding", self.check("--renew", "--allow-breaks"))


if __name__ == "__main__":
    unittest.main()
