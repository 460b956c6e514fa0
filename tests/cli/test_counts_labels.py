"""Genomes, types and names as other tools save them, and runs on the command's own output."""

from harness import CommandTest, optional_packages

with optional_packages():
    import anndata
    import numpy as np
    import pandas as pd
    import scipy.io
    import scipy.sparse
    from single_cell import small_counts

CELLS = [f"AAAC-{cell}" for cell in range(20)]
GENES = [f"G{gene}" for gene in range(30)]
ROWS = list(enumerate(GENES, 1))


def halves(first, second):
    return [(first if row <= 20 else second).format(row) for row, _ in ROWS]


class Labels(CommandTest):
    def setUp(self):
        super().setUp()
        self.counts = small_counts(len(CELLS), len(GENES)).astype(int)

    def save_h5ad(self, **columns):
        var = pd.DataFrame(columns, index=GENES)
        anndata.AnnData(self.counts, var=var).write_h5ad(self.folder / "in.h5ad")

    def save_folder(self, barcodes, features):
        scipy.io.mmwrite(self.folder / "matrix.mtx", scipy.sparse.coo_matrix(self.counts.T))
        self.write("barcodes.tsv", "\n".join(barcodes))
        self.write("features.tsv", "\n".join(features))

    def run_on(self, line, genes=30):
        report = self.report(f"cells {line} -o out.h5ad")
        self.warnings = " ".join(report["warnings"])
        self.assertEqual(report["result"]["genes"], genes)
        return anndata.read_h5ad(self.folder / "out.h5ad")

    def assert_names(self, line, cells=CELLS):
        new = self.run_on(line)
        self.assertEqual((list(new.obs_names), list(new.var_names)), (cells, GENES))
        np.testing.assert_array_equal(new.X.toarray(), self.counts)

    def test_a_second_run_names_stale_scores_and_no_draft(self):
        self.save_h5ad()
        self.run_on("in.h5ad")
        (self.folder / "out.h5ad").rename(self.folder / "in.h5ad")
        new = self.run_on("in.h5ad --recipe cudacell")
        self.assertIn("in.h5ad: in the output, var/variances_norm is left", self.warnings)
        self.assertIn("take the place", self.warnings)
        self.assertNotIn(".linrail-", self.warnings)
        np.testing.assert_array_equal(new.var["dispersions_norm"], new.var["dispersions"])

    def test_genomes_of_an_h5ad(self):
        self.save_h5ad(genome=halves("hg", "mm"))
        self.assert_refused("cells in.h5ad", "several genomes", '"hg", "mm"')
        new = self.run_on("in.h5ad --genome mm", 10)
        np.testing.assert_array_equal(new.obs["total_counts"], self.counts[:, 20:].sum(1))

    def test_genomes_as_prefixes(self):
        for features in [
            halves("GRCh38_ENSG{0}\tA{0}", "mm10___ENSMUSG{0}\tB{0}"),
            halves("GRCh38_{0}\tGRCh38_A{0}", "mm10___{0}\tmm10___B{0}"),
        ]:
            self.save_folder(CELLS, features)
            self.assert_refused("cells .", "several genomes", '"GRCh38", "mm10"')
            self.run_on(". --genome mm10", 10)
        self.save_folder(CELLS, halves("hg_A{}", "mm_B{}"))
        self.run_on(".")
        self.assertIn("--genome", self.warnings)
        self.run_on(". --genome hg", 20)
        for features in [halves("A{0}_ENSG{0}", "B{0}_ENSG{0}"), halves("ENSG{}", "ERCC_{}")]:
            self.save_folder(CELLS, features)
            self.run_on(".")
            self.assertNotIn("--genome", self.warnings)

    def test_feature_type_in_the_singular(self):
        self.save_h5ad(feature_type=halves("Gene Expression", "Antibody Capture"))
        self.assertNotIn("feature_types", self.run_on("in.h5ad", 20).var)
        self.save_h5ad(feature_type=halves("protein_coding", "lncRNA"))
        self.run_on("in.h5ad")

    def test_row_numbers_in_a_folder(self):
        for barcode, feature in [
            ('"{}"\t"{}"', '"{0}"\t"E{0}"\t"{1}"\t"Gene Expression"'),
            ('"{}" "{}"', '"{0}" "E{0}" "{1}"'),
            ("{},{}", "{}\t{}\tGene Expression"),
        ]:
            barcodes = [barcode.format(*row) for row in enumerate(CELLS, 1)]
            self.save_folder(barcodes, [feature.format(*row) for row in ROWS])
            self.assert_names(".")

    def test_barcodes_with_commas(self):
        cells = [f"donor 1,{cell}" for cell in CELLS]
        self.save_folder(cells, GENES)
        self.assert_names(".", cells)

    def test_row_numbers_in_a_table(self):
        table = pd.DataFrame(self.counts.T, pd.Index(GENES, name="gene"), CELLS).reset_index()
        as_in_r = table.set_axis([str(row) for row, _ in ROWS])
        for text in [
            table.to_csv(),
            table.reset_index().to_csv(sep="\t"),
            as_in_r.to_csv(quoting=2),
            as_in_r.to_csv(quoting=2, sep=" ", index_label=False),
        ]:
            self.write("X.csv", text)
            self.assert_names("X.csv")
            self.assertNotIn("X.csv", self.warnings)
