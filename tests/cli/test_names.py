"""Names from users' files, and those of the files, stay text wherever they are shown."""

import json
import os
import subprocess
import unicodedata
from xml.etree import ElementTree

from harness import EXIT_CODES, PATIENCE, PROGRAM, CommandTest, optional_packages

with optional_packages():
    import h5py
    import numpy as np
    from single_cell import small_counts

NAME = b"a\"b\\c'%s%n<svg onload=x>&amp;]]>\x1b[2J\x07\x7f\xc2\x9b\xe2\x80\xae\xff\xc3\xa9"
SHOWN = r"""a"b\c'%s%n<svg onload=x>&amp;]]>\x1b[2J\x07\x7f\xc2\x9b\xe2\x80\xae\xffé"""
FILE = os.fsdecode(NAME + b"\r\n")
FILE_SHOWN = SHOWN + r"\x0d\x0a"
FILE_IN_JSON = FILE.encode(errors="surrogateescape").decode(errors="replace")
PICTURES = ["--plot", "plot.svg", "--trace", "trace.json"]


class Names(CommandTest):
    def run_with(self, *words, status="ok"):
        """Both streams, which must be UTF-8 without controls."""
        run = subprocess.run(
            [PROGRAM, *words], cwd=self.folder, capture_output=True, timeout=PATIENCE, check=False
        )
        self.assertEqual(run.returncode, EXIT_CODES[status], run.stderr)
        streams = run.stdout.decode(), run.stderr.decode()
        controls = {each for each in "".join(streams) if unicodedata.category(each) == "Cc"}
        self.assertLessEqual(controls, {"\n"})
        return streams

    def check_pictures(self):
        json.loads(self.read("trace.json"))
        picture = ElementTree.fromstring(self.read("plot.svg"))
        self.assertEqual(len(picture.findall(".//{*}svg")), 0)

    def test_a_files_name_in_the_table_and_in_warnings(self):
        self.write(FILE, "%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1\n")
        table, errors = self.run_with("solve", FILE, *PICTURES)
        self.assertIn(FILE_SHOWN, table.splitlines()[0])
        self.assertIn(f"warning: {FILE_SHOWN}: a pattern file", errors)
        self.check_pictures()
        report, _ = self.run_with("solve", FILE, "--json")
        self.assertIn(FILE_IN_JSON, json.loads(report)["warnings"][0])

    def test_names_in_failures(self):
        self.generate("lap2d 3")
        for status, words in [
            ("io_error", ["solve", FILE]),
            ("io_error", ["solve", "A.mtx", "-o", f"{FILE}/x.csv"]),
            ("invalid_input", ["solve", "A.mtx", "--device", FILE]),
        ]:
            report, errors = self.run_with(*words, "--json", status=status)
            self.assertIn(FILE_SHOWN, errors)
            self.assertEqual(errors.count("\n"), 1)
            self.assertIn(FILE_IN_JSON, json.loads(report)["message"])

    def test_names_of_cells_and_genes(self):
        counts = small_counts().astype(int)
        lines = [b"\t".join([b"gene", *[NAME] * len(counts)])]
        lines += [b"\t".join([NAME, *[b"%d" % count for count in gene]]) for gene in counts.T]
        (self.folder / "in.tsv").write_bytes(b"\n".join(lines))
        self.run_with("cells", "in.tsv", "-o", "out.h5ad", *PICTURES)
        self.check_pictures()
        with h5py.File(self.folder / "out.h5ad") as file:
            self.assertEqual(file["var/_index"][0], NAME.replace(b"\xff", "ÿ".encode()))
            json.loads(file["uns/linrail/report"][()])

    def test_names_within_hdf5(self):
        """The library escapes these itself, so that they are safe in any language's exception."""
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["X"] = small_counts()
            file.create_group("layers")[NAME] = np.ones(1)
            uns = file.create_group("uns")
            uns.id.links.create_soft(NAME, b"/absent")
        report, errors = self.run_with("cells", "in.h5", "--raw", "--json", status="invalid_input")
        self.assertIn(SHOWN, errors)
        self.assertIn(r"\x1b[2J\x07\x7f\xc2\x9b", json.loads(report)["message"])
        report, errors = self.run_with("cells", "in.h5", "-o", "out.h5ad", "--json")
        self.assertIn(f"uns/{SHOWN} points outside", errors)
        self.assertIn(r"\x1b[2J\x07\x7f\xc2\x9b", " ".join(json.loads(report)["warnings"]))
