"""The h5ad that the command writes: anndata reads it without a warning, and nothing is lost."""

import json
import unittest
import warnings

from harness import CommandTest, data_path, optional_packages

with optional_packages():
    import anndata
    import h5py
    import numpy as np
    import pandas as pd
    import scipy.sparse

GENE_COLUMNS = ["highly_variable", "highly_variable_rank", "means", "variances", "variances_norm"]
OURS = {
    "obs": ["total_counts"],
    "obsm": ["X_pca"],
    "obsp": ["distances", "connectivities"],
    "uns": ["hvg", "pca", "neighbors", "linrail"],
    "var": GENE_COLUMNS,
    "varm": ["PCs"],
    "varp": [],
    "layers": [],
}


def read(path, action):
    with warnings.catch_warnings():
        warnings.simplefilter(action)
        return anndata.read_h5ad(path)


def make_annotated(cells=50, genes=40):
    generator = np.random.default_rng(3)
    counts = generator.poisson(np.linspace(0.2, 6, genes), (cells, genes)).astype("f4")
    obs = pd.DataFrame(index=pd.Index([f"célula{cell}" for cell in range(cells)], name="barcode"))
    obs["kind"] = pd.Categorical(np.resize(["b", "a", None], cells), ordered=True)
    obs["total_counts"] = 1
    obs["age"] = pd.array(np.resize([3, None], cells), dtype="Int32")
    obs["note"] = [f"note {cell}" for cell in range(cells)]
    data = anndata.AnnData(scipy.sparse.csr_matrix(counts), obs)
    data.var["feature_types"] = pd.Categorical(np.resize(["Gene Expression", None], genes))
    data.raw = data
    data.layers["scaled"] = counts - 1
    data.obsm["table"] = obs[["age"]]
    data.varp["near"] = scipy.sparse.identity(genes, format="csc")
    data.uns = {
        "text": "ü",
        "none": None,
        "deep": {"list": ["x"], "flag": True, "z": np.complex128(1j)},
    }
    data.uns["records"] = np.array([("a", 1.5)], dtype=[("name", "O"), ("score", "f4")])
    return data


class Output(CommandTest):
    def run_on(self, path, options=""):
        self.outcome = self.report(f"cells {path} -o out.h5ad {options}")
        return read(self.folder / "out.h5ad", "error")

    def run_on_sample(self, name, options=""):
        (self.folder / name).symlink_to(data_path(f"cells/formats/{name}"))
        return self.run_on(name, options)

    def assert_same(self, old, new):
        if isinstance(old, pd.DataFrame):
            pd.testing.assert_frame_equal(old, new, check_column_type=False)
        elif isinstance(old, pd.Series):
            pd.testing.assert_series_equal(old, new)
        elif isinstance(old, dict):
            self.assertEqual(set(old), set(new))
            for name in old:
                self.assert_same(old[name], new[name])
        elif scipy.sparse.issparse(old):
            self.assertEqual((old.format, old.dtype), (new.format, new.dtype))
            np.testing.assert_array_equal(old.toarray(), new.toarray())
        else:
            self.assertEqual(np.shape(old), np.shape(new))
            self.assertEqual(np.asarray(old).tolist(), np.asarray(new).tolist())

    def assert_kept(self, name, new):
        old = read(self.folder / name, "ignore")
        pairs = [(old, new, list(OURS))]
        if old.raw is not None:
            pairs.append((old.raw, new.raw, ["var", "varm"]))
        for before, after, parts in pairs:
            self.assert_same(before.X, after.X)
            pd.testing.assert_index_equal(before.var_names, after.var_names)
            for part in parts:
                kept = [key for key in getattr(before, part) if key not in OURS[part]]
                present = [key for key in getattr(after, part) if key not in OURS[part]]
                self.assertEqual(sorted(kept), sorted(present))
                for key in kept:
                    with self.subTest(part=part, key=key):
                        self.assert_same(getattr(before, part)[key], getattr(after, part)[key])
        pd.testing.assert_index_equal(old.obs_names, new.obs_names)

    def test_a_current_file_is_kept_whole(self):
        for compression in [None, "gzip", "lzf"]:
            make_annotated().write_h5ad(self.folder / "in.h5ad", compression=compression)
            new = self.run_on("in.h5ad")
            self.assert_kept("in.h5ad", new)
            self.assertEqual(list(new.obs), ["kind", "total_counts", "age", "note"])
            np.testing.assert_array_equal(new.obs["total_counts"], new.X.toarray().sum(1))
            self.assertRegex(self.outcome["warnings"][-1], "the input's obs/total_counts$")
            with h5py.File(self.folder / "out.h5ad") as file:
                self.assertEqual(file["X/data"].compression, compression)

    def test_each_generation_is_upgraded(self):
        for name, options in [
            ("anndata_0.5_pbmc68k.h5ad", "--raw"),
            ("anndata_0.7.0.h5ad", ""),
            ("mini_0.10.9.h5ad", "--layer transpose"),
            ("pancreas_50_cells.h5ad", "--layer spliced"),
        ]:
            with self.subTest(name):
                self.assert_kept(name, self.run_on_sample(name, options))

    def test_gene_results_go_to_raw_and_to_a_var_of_the_same_genes(self):
        data = make_annotated()
        for genes, expected in [(slice(None), GENE_COLUMNS), (slice(None, None, -1), [])]:
            data[:, genes].copy().write_h5ad(self.folder / "in.h5ad")
            new = self.run_on("in.h5ad", "--raw --genes 9")
            self.assertEqual(list(new.var), ["feature_types", *expected])
            self.assertEqual("PCs" in new.varm, bool(expected))
            np.testing.assert_allclose(new.raw.var["means"], data.X.toarray().mean(0), 1e-6)
            selected = new.raw.varm["PCs"].any(1)
            np.testing.assert_array_equal(selected, new.raw.var["highly_variable"])
            self.assertEqual(selected.sum(), 9)

    def test_old_gene_results_beside_those_of_raw_are_pointed_out(self):
        data = make_annotated()[:, :20].copy()
        data.varm["PCs"] = np.ones((20, 3))
        data.write_h5ad(self.folder / "in.h5ad")
        self.run_on("in.h5ad", "--raw")
        self.assertIn("do not go with X_pca", " ".join(self.outcome["warnings"]))

    def test_an_index_named_like_a_result_keeps_its_labels(self):
        data = make_annotated()
        data.var_names.name = "means"
        data.write_h5ad(self.folder / "in.h5ad")
        new = self.run_on("in.h5ad")
        self.assertEqual(list(new.var_names), list(data.var_names))
        np.testing.assert_allclose(new.var["means"], data.X.toarray().mean(0), 1e-6)

    def test_other_features_of_a_10x_folder_stand_apart(self):
        new = self.run_on_sample("10x_v3_folder_multitype")
        self.assertEqual(list(new.var_names), ["RP11-34P13.3", "FAM138A", "FAM231B"])
        self.assertEqual(new.var["gene_ids"].iloc[1], "ENSG00000237613")
        self.assertEqual(new.X.dtype, np.float32)
        self.assert_same(new.X.toarray()[:, 0], [110, 0, 0, 4000, 0])
        others = [[0, 70000, 0, 5, 3332], [0, 0, 0, 0, 1200]]
        self.assert_same(new.obsm["other_features"].toarray().T, others)
        table = new.uns["other_features"]
        self.assertEqual(list(table.index), ["CD3", "CD19"])
        self.assertEqual(set(table["feature_types"]), {"Antibody Capture"})

    def test_results_have_scanpys_names_and_forms(self):
        new = self.run_on_sample("10x_v3.h5", "--recipe scanpy --genes 50 --components 5 -k 4")
        self.assertEqual(set(new.var["genome"]), {"GRCh38_chr21"})
        counts = new.X.toarray().astype(float)
        normalized = counts / counts.sum(1, keepdims=True) * 1e4
        means, variances = normalized.mean(0), normalized.var(0, ddof=1)
        np.testing.assert_allclose(new.var["means"], np.log1p(means), 1e-12)
        ratios = np.divide(variances, means, out=np.ones_like(means), where=variances > 0)
        np.testing.assert_allclose(new.var["dispersions"], np.log(ratios), 1e-10)
        self.assertFalse(new.var.isna().any(axis=None))
        logs = np.log1p(normalized)
        scores = new.obsm["X_pca"]
        np.testing.assert_allclose(scores, (logs - logs.mean(0)) @ new.varm["PCs"], atol=1e-9)
        np.testing.assert_allclose(new.uns["pca"]["variance"], scores.var(0, ddof=1), 1e-9)
        distances = new.obsp["distances"]
        np.testing.assert_array_equal(np.diff(distances.indptr), 4)
        differences = scores.repeat(4, 0) - scores[distances.indices]
        np.testing.assert_allclose(distances.data, np.linalg.norm(differences, axis=1), 1e-12)
        graph = new.obsp["connectivities"]
        self.assertEqual((graph.dtype, graph.max(), (graph != graph.T).nnz), (np.float32, 1, 0))
        self.assertEqual(new.uns["neighbors"]["params"]["n_neighbors"], 5)
        self.assertEqual(new.uns["hvg"]["flavor"], "seurat")
        self.assertEqual(new.uns["linrail"]["params"]["recipe"], "scanpy")
        self.assertEqual(json.loads(new.uns["linrail"]["report"])["result"]["cells"], 1107)


if __name__ == "__main__":
    unittest.main()
