"""What linrail cells makes of each format sample, and of bad input."""

import shutil

from harness import data_path, on_every_device, optional_packages

with optional_packages():
    import h5py
    import numerics
    import numpy as np
    from single_cell import CellsTest, read_10x, small_counts

# Arguments, with the cells and genes that they give.
READABLE = {
    "10x_v2.h5": (12, 343),
    "10x_v2_folder": (12, 343),
    "10x_v2_two_genomes.h5 --genome hg19_chr21": (12, 343),
    "10x_v3.h5": (1107, 507),
    "10x_v3_folder": (1107, 507),
    "10x_v3_folder_multitype": (5, 3),
    "10x_v3_folder_multitype --all-features": (5, 5),
    "anndata_0.5_pbmc68k.h5ad --raw": (700, 765),
    "anndata_0.7.0.h5ad": (30, 20),
    "mini_0.10.9.h5ad": (3, 5),
    "pancreas_50_cells.h5ad": (50, 200),
    "pancreas_50_cells.h5ad --layer spliced": (50, 200),
}
# Arguments, with what their refusal says.
REFUSED = {
    "10x_v2_two_genomes.h5": ["hg19_chr21", "genome"],
    "anndata_0.5_pbmc68k.h5ad": ["negative", "scaled"],
    "anndata_0.11.4.h5ad": ["no X"],
    "pancreas_50_cells.h5ad --layer absent": ["absent", "spliced"],
}


class Samples(CellsTest):
    def setUp(self):
        super().setUp()
        self.names = {self.link(f"formats/{x.name}") for x in data_path("cells/formats").iterdir()}

    def test_none_is_left_out(self):
        self.assertEqual({line.split()[0] for line in [*READABLE, *REFUSED]}, self.names)

    @on_every_device
    def test_counts_are_read(self):
        for line, shape in READABLE.items():
            with self.subTest(line):
                report, output = self.run_cells(line)
                self.assertEqual((report["result"]["cells"], report["result"]["genes"]), shape)
                self.assertEqual(len(output.scores), shape[0])

    def test_the_rest_is_refused_for_a_true_reason(self):
        for line, phrases in REFUSED.items():
            with self.subTest(line):
                self.assert_refused(f"cells {line} -o out.h5ad", *phrases)

    def test_a_folder_and_its_hdf5_file_give_the_same_bits(self):
        scores = [self.run_cells(name)[1].scores for name in ("10x_v3.h5", "10x_v3_folder")]
        np.testing.assert_array_equal(*scores)


class Oddities(CellsTest):
    def warnings_of(self, counts, options=""):
        self.save(counts)
        report, output = self.run_cells(f"X.npy {options}")
        return " ".join(report["warnings"]), output

    def test_plain_counts_give_no_warning(self):
        self.assertEqual(self.warnings_of(small_counts())[0], "")

    @on_every_device
    def test_an_empty_cell_and_a_constant_gene_stay(self):
        counts = small_counts()
        counts[7], counts[:, 11] = 0, 0
        for recipe in ["seurat", "scanpy", "cudacell"]:
            warnings, output = self.warnings_of(counts, f"--recipe {recipe}")
            self.assertRegex(warnings, "empty|no counts")
            self.assertIn("constant", warnings)
            self.assertEqual((len(output.scores), len(output.genes)), counts.shape)
            self.assertLessEqual(abs(output.loadings[11]).max(), 1e-12)

    @on_every_device
    def test_logarithms_are_noticed(self):
        logs = np.log1p(numerics.normalized(small_counts()))
        self.assertIn("log-normalized", self.warnings_of(logs)[0])

    def test_repeated_names_are_kept(self):
        self.write("X.csv", "gene,a,a,b\nG,1,5,2\nG,3,0,2\nH,0,1,7\n")
        self.run_cells("X.csv")
        with h5py.File(self.folder / "out.h5ad") as file:
            names = [list(file[x][file[x].attrs["_index"]].asstr()) for x in ("obs", "var")]
        self.assertEqual(names, [["a", "a", "b"], ["G", "G", "H"]])

    def test_antibodies_are_left_out_before_totals(self):
        name = self.link("eccite_rna_adt.10x_v3.h5")
        report, _ = self.run_cells(f"{name} --genes 20")
        self.assertEqual(report["result"]["other_features"], 49)
        self.assertIn("49", " ".join(report["warnings"]))
        counts, genes = read_10x(self.folder / name)
        with h5py.File(self.folder / "out.h5ad") as file:
            np.testing.assert_array_equal(file["obs/total_counts"], counts[:, genes].sum(1).A1)


class Refusals(CellsTest):
    def copy_sample(self):
        return shutil.copyfile(data_path("cells/formats/10x_v3.h5"), self.folder / "X.h5")

    @on_every_device
    def test_a_bad_count_is_named_by_cell_and_gene(self):
        path = self.copy_sample()
        with h5py.File(path, "r+") as file:
            matrix = file["matrix"]
            entry = matrix["indptr"][600]
            names = [matrix["barcodes"][600], matrix["features/name"][matrix["indices"][entry]]]
            counts = matrix.pop("data")[:].astype(float)
            matrix["data"] = counts
        for value in [-1, np.nan, np.inf]:
            with h5py.File(path, "r+") as file:
                file["matrix/data"][entry] = value
            self.assert_refused("cells X.h5 -o out.h5ad", *map(bytes.decode, names))

    @on_every_device
    def test_corrupt_offsets_and_indices(self):
        for array, value in [("indptr", 3), ("indptr", 2**40), ("indices", 507), ("indices", -1)]:
            with h5py.File(self.copy_sample(), "r+") as file:
                file["matrix"][array][600] = value
            with self.subTest(array, value=value):
                self.assert_refused("cells X.h5 -o out.h5ad", "X.h5")

    def test_a_truncated_file(self):
        path = self.copy_sample()
        path.write_bytes(path.read_bytes()[:60_000])
        self.assert_refused("cells X.h5 -o out.h5ad", "X.h5", "truncated")

    def test_requests_that_cannot_be_met(self):
        self.save(small_counts(20, 60))
        for options, phrase in {
            "--components 20": "19",
            "--genes 7 --components 9": "7",
            "-k 20": "19",
            "--precision single": "always computes in double",
            "--scale --no-scale": "not both",
            "--raw --layer counts": "not both",
            "--recipe monocle": "seurat|scanpy|cudacell",
            "-o out.csv": ".h5ad",
        }.items():
            with self.subTest(options):
                self.assert_refused(f"cells X.npy -o out.h5ad {options}", phrase)

    def test_no_output_may_replace_an_input(self):
        shutil.copyfile(data_path("cells/formats/mini_0.10.9.h5ad"), self.folder / "X.h5ad")
        (self.folder / "same.h5ad").hardlink_to(self.folder / "X.h5ad")
        (self.folder / "10x").mkdir()
        for path in data_path("cells/formats/10x_v2_folder").iterdir():
            shutil.copyfile(path, self.folder / "10x" / path.name)
        for line in [
            "X.h5ad -o X.h5ad",
            "X.h5ad -o same.h5ad",
            "10x --trace 10x/genes.tsv",
            "10x/matrix.mtx --trace 10x/barcodes.tsv",
        ]:
            self.assert_refused(f"cells {line}", "would overwrite the input")

    def test_the_memory_limit_holds(self):
        line = f"cells {self.link('formats/10x_v3.h5')} -o out.h5ad --memory-limit 200K"
        self.assert_refused(line, status="out_of_memory")
