"""The options of linrail cells, its report and its plot, on small counts."""

from xml.etree import ElementTree

from harness import on_every_device, optional_packages, stage_names

with optional_packages():
    import h5py
    import numerics
    import numpy as np
    from single_cell import CellsTest, Expected, small_counts

STEPS = ["normalize", "genes", "pca", "knn", "graph"]


class Options(CellsTest):
    def check_options(self, options, values, scores, **scaling):
        _, output = self.run_cells(f"X.npy --genes 40 --components 6 -k 4 {options}")
        genes = numerics.top_genes(scores, 40)
        self.check(
            output, Expected(genes, numerics.standardized(values[:, genes], **scaling), 6, 4)
        )

    @on_every_device
    def test_each_option_overrides_its_recipe(self):
        counts = small_counts()
        self.save(counts)
        shares = numerics.normalized(counts)
        logs = np.log1p(shares)
        vst, binned = numerics.vst_scores(counts), numerics.binned_scores(shares)
        self.check_options("--clip 1", logs, vst, scale=True, clip=1)
        self.check_options("--clip none --no-screening", logs, vst, scale=True)
        self.check_options("--no-scale --gene-score seurat", logs, binned)
        self.check_options("--recipe scanpy --scale --gene-score vst", logs, vst, scale=True)

        line = "--recipe scanpy --gene-score dispersion --no-log --target-sum 50"
        shares = numerics.normalized(counts, 50)
        self.check_options(line, shares, numerics.dispersion_scores(shares))

        frequent = np.where(logs.mean(0) >= 2, numerics.dispersion_scores(logs), -np.inf)
        self.check_options("--recipe cudacell --minimum-mean 2", logs, frequent, scale=True)

    def test_cells_may_be_rows(self):
        self.save(small_counts())
        _, expected = self.run_cells("X.npy")
        self.save(small_counts().T)
        _, found = self.run_cells("X.npy --cells-are-rows")
        np.testing.assert_array_equal(found.scores, expected.scores)

    def test_defaults_shrink_to_fit(self):
        self.save(small_counts(8, 30))
        report, output = self.run_cells("X.npy")
        figures = [report["result"][key] for key in ("selected_genes", "components", "k")]
        self.assertEqual(figures, [30, 7, 7])
        self.assertEqual(output.scores.shape, (8, 7))

    def test_the_thread_count_changes_no_bit(self):
        name = self.link("formats/10x_v3.h5")
        one, three = (self.run_cells(f"{name} --device cpu --threads {n}")[1] for n in (1, 3))
        np.testing.assert_array_equal(one.scores, three.scores)
        np.testing.assert_array_equal(one.connectivities.data, three.connectivities.data)


class Reports(CellsTest):
    @on_every_device
    def test_the_report_has_every_step_and_is_stored(self):
        self.save(small_counts())
        report, _ = self.run_cells("X.npy --genes 50")
        self.assertEqual(
            [name for name in stage_names(report) if name != "download"], ["read", *STEPS, "write"]
        )
        figures = [report["result"][key] for key in ("cells", "genes", "selected_genes")]
        self.assertEqual(figures, [90, 200, 50])
        self.assertEqual((report["device"], report["precision"]), (self.device, "double"))
        with h5py.File(self.folder / "out.h5ad") as file:
            self.assertIn('"read"', file["uns/linrail/report"].asstr()[()])

    def test_repeats_are_traced_and_no_output_is_needed(self):
        table, _ = self.text(f"cells {self.link('formats/10x_v3.h5')} --repeat 2 --trace T.json")
        self.assertIn("1,107 cells x 507 features", table)
        trace = self.read("T.json").replace(" ", "")
        counts = [trace.count(f'"name":"{name}"') for name in ["read", *STEPS]]
        self.assertEqual(counts, [1, 3, 3, 3, 3, 3])

    def test_the_plot_has_three_panels_and_any_name_as_text(self):
        counts = small_counts().astype(int)
        rows = [["gene", *(f"cell{cell}" for cell in range(len(counts)))]]
        rows += [[f"<&\x01β{gene}", *map(str, values)] for gene, values in enumerate(counts.T)]
        (self.folder / "X.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        self.text("cells X.tsv --genes 40 --components 6 --plot P.svg")
        picture = ElementTree.parse(self.folder / "P.svg")
        points = {group.get("id"): len(group) for group in picture.findall("{*}g")}
        expected = {"other-genes": 160, "selected-genes": 40, "variances": 6, "scores": 90}
        self.assertEqual(points, expected)
        best = numerics.vst_scores(counts).argmax()
        self.assertIn(rf"<&\x01β{best}", [text.text for text in picture.findall("{*}text")])
