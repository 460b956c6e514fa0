"""linrail pca against a dense SVD."""

from xml.etree import ElementTree

import formats
from harness import CommandTest, on_every_device, optional_packages, stage_names

with optional_packages():
    import numerics
    import numpy as np
    from numerics import assert_close

TOLERANCE = 1e-9


def observations(rows=120, columns=30, seed=1):
    """Skewed and half zeros, with columns of falling size."""
    random = np.random.default_rng(seed)
    values = random.lognormal(size=(rows, columns)) * 0.9 ** np.arange(columns)
    return values * (random.random((rows, columns)) < 0.5)


class PcaTest(CommandTest):
    def save(self, name, x):
        np.save(self.folder / name, x)

    def load(self, name):
        return np.load(self.folder / name)


class Components(PcaTest):
    def check(self, line, z):
        outputs = "-o S.npy --loadings V.npy --variances W.npy"
        report = self.report(f"pca {line} --components 5 {outputs}")
        loadings, variances, ratios = numerics.principal_components(z, 5)
        assert_close(self.load("V.npy"), loadings, TOLERANCE)
        assert_close(self.load("S.npy"), z @ loadings, TOLERANCE)
        assert_close(
            self.load("W.npy") / np.column_stack([variances, ratios]), np.ones((5, 2)), TOLERANCE
        )
        self.assertEqual(report["precision"], "double")
        return report

    @on_every_device
    def test_each_method_takes_a_sparse_and_a_dense_file(self):
        x = observations()
        self.save("X.npy", x)
        self.write("X.mtx", formats.coordinate_text(x.tolist()))
        for name in ["X.npy", "X.mtx"]:
            for method in ["dense-gram", "sparse-gram", "operator"]:
                report = self.check(f"{name} --method {method}", numerics.standardized(x))
                has_no_pairs = (name, method) == ("X.npy", "sparse-gram")
                self.assertEqual(
                    report["result"]["method"], "dense-gram" if has_no_pairs else method
                )
                self.assertEqual(bool(report["warnings"]), has_no_pairs)

    @on_every_device
    def test_columns_are_scaled_and_clipped_on_request(self):
        x = observations()
        self.save("X.npy", x)
        self.check("X.npy --scale", numerics.standardized(x, scale=True))
        self.check("X.npy --clip 2", numerics.standardized(x, clip=2))
        self.check("X.npy --scale --clip 2", numerics.standardized(x, scale=True, clip=2))

    @on_every_device
    def test_a_single_precision_file_is_computed_in_double(self):
        x = np.asfortranarray(observations(), np.float32)
        self.save("X.npy", x)
        self.check("X.npy", numerics.standardized(x.astype(float)))

    @on_every_device
    def test_other_rows_are_projected_with_the_fitted_statistics(self):
        x, others = observations(), observations(7, seed=2)
        self.save("X.npy", x)
        self.write("Y.mtx", formats.coordinate_text(others.tolist(), base=0))
        line = "X.npy --scale --clip 2 --project Y.mtx --projected P.npy --index-base 0"
        self.check(line, numerics.standardized(x, True, 2))
        expected = numerics.standardized(x, True, 2, others) @ self.load("V.npy")
        assert_close(self.load("P.npy"), expected, TOLERANCE)

    @on_every_device
    def test_a_constant_column_stays_zero_with_a_warning(self):
        x = observations()
        x[:, 3] = 4
        self.save("X.npy", x)
        report = self.check("X.npy --scale", numerics.standardized(x, scale=True))
        self.assertIn("constant", " ".join(report["warnings"]))

    def test_the_default_count_shrinks_to_fit(self):
        for shape, count in [((120, 60), 50), ((120, 30), 30), ((2, 30), 1)]:
            self.save("X.npy", observations(*shape))
            self.assertEqual(self.report("pca X.npy -o S.npy")["result"]["components"], count)
            self.assertEqual(self.load("S.npy").shape, (shape[0], count))


class Reports(PcaTest):
    def test_repeats_are_traced_but_files_are_read_once(self):
        self.save("X.npy", observations())
        report = self.report("pca X.npy -o S.npy --repeat 2 --trace T.json --device cpu")
        self.assertEqual(
            [name for name in stage_names(report) if name != "download"], ["read", "pca", "write"]
        )
        trace = self.read("T.json").replace(" ", "")
        self.assertEqual([trace.count(f'"name":"{name}"') for name in ("read", "pca")], [1, 3])

    def test_the_plot_thins_many_rows_the_same_way_each_time(self):
        self.save("X.npy", observations(12_000, 3))
        for name, count in [("one.svg", 1), ("three.svg", 3), ("again.svg", 3)]:
            self.text(f"pca X.npy --components {count} --plot {name} --device cpu")
            groups = ElementTree.fromstring(self.read(name)).findall("{*}g")
            points = {group.get("id"): len(group) for group in groups}
            self.assertEqual(points, {"variances": count, "scores": 5000})
        self.assertEqual(self.read("again.svg"), self.read("three.svg"))

    def test_equal_rows_have_a_plot(self):
        self.save("X.npy", np.ones((4, 3)))
        self.text("pca X.npy --plot P.svg")
        self.assertNotRegex(self.read("P.svg"), r"\bnan\b|\binf\b")


class Refusals(PcaTest):
    def test_bad_input_is_explained(self):
        x = observations(10, 4)
        self.save("X.npy", x)
        self.save("narrow.npy", x[:, :3])
        self.save("complex.npy", 1j * x)
        self.save("nan.npy", np.where(x > 0, x, np.nan))
        for line, phrase in {
            "X.npy --components 5": "4",
            "X.npy --precision single": "always computes in double",
            "X.npy --project X.npy": "go together",
            "X.npy --project narrow.npy --projected P.npy": "narrow.npy has 3 columns",
            "X.npy --clip 0": "--clip must be",
            "complex.npy": "must be real",
            "nan.npy": "nan.npy",
        }.items():
            with self.subTest(line):
                self.assert_refused(f"pca {line} -o S.npy", phrase)

    def test_no_output_may_replace_an_input(self):
        self.save("X.npy", observations())
        self.save("Y.npy", observations())
        (self.folder / "link.npy").symlink_to("X.npy")
        for options in [
            "-o X.npy",
            "--loadings ./X.npy",
            "--variances link.npy",
            "--trace X.npy",
            "--project Y.npy --projected Y.npy",
        ]:
            self.assert_refused(f"pca X.npy {options}", "would overwrite the input")

    def test_the_memory_limit_holds(self):
        self.save("X.npy", observations(20, 1000))
        line = "pca X.npy -o S.npy --device cpu --method dense-gram --memory-limit 2M"
        self.assert_refused(line, status="out_of_memory")
