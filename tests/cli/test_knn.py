"""linrail knn against brute force."""

import itertools

import formats
from harness import CommandTest, on_every_device, optional_packages, stage_names

with optional_packages():
    import numerics
    import numpy as np


def cloud(rows=200, columns=6, seed=1):
    return np.random.default_rng(seed).standard_normal((rows, columns))


class KnnTest(CommandTest):
    def save(self, name, x):
        np.save(self.folder / name, x)

    def check(self, line, expected):
        report = self.report(f"knn {line} -o I.npy --distances D.npy")
        indices = np.load(self.folder / "I.npy")
        self.assertEqual(indices.dtype, np.int32)
        np.testing.assert_array_equal(indices, expected[0])
        numerics.assert_close(np.load(self.folder / "D.npy"), expected[1], 1e-13)
        return report


class Neighbors(KnnTest):
    @on_every_device
    def test_ties_duplicates_and_far_clusters_are_exact_with_and_without_screening(self):
        lattice = np.array(list(itertools.product(range(7), repeat=3)), float)
        duplicates = np.tile(cloud(50), (4, 1))
        clusters = np.repeat(1e6 * cloud(5), 40, axis=0) + 1e-3 * cloud()
        for x in [lattice, duplicates, clusters]:
            self.save("X.npy", x)
            self.check("X.npy -k 9", numerics.nearest(x, 9))
            report = self.check("X.npy -k 9 --no-screening", numerics.nearest(x, 9))
            self.assertEqual(report["result"]["screening"], "none")

    @on_every_device
    def test_each_metric_takes_sparse_points_and_queries(self):
        x, queries = cloud() * (cloud(seed=2) < 1), cloud(11, seed=3)
        self.write("X.mtx", formats.coordinate_text(x.tolist()))
        self.save("Q.npy", queries)
        for metric in ["euclidean", "cosine"]:
            self.check(f"X.mtx --metric {metric}", numerics.nearest(x, 15, None, metric))
            line = f"X.mtx --metric {metric} --query Q.npy"
            self.check(line, numerics.nearest(x, 15, queries, metric))

    def test_the_default_count_shrinks_to_fit(self):
        x = cloud(4)
        self.save("X.npy", x)
        self.check("X.npy", numerics.nearest(x, 3))
        self.check("X.npy --query X.npy", numerics.nearest(x, 4, x))
        self.check("X.npy -k 1", numerics.nearest(x, 1))

    def test_text_files_hold_integers(self):
        self.save("X.npy", np.array([[0.0], [1.0], [3.0]]))
        for name, text in {
            "I.csv": "1,2\n0,2\n1,0\n",
            "I.tsv": "1\t2\n0\t2\n1\t0\n",
            "I.txt": "1 2\n0 2\n1 0\n",
            "I.mtx": "%%MatrixMarket matrix array integer general\n3 2\n1\n0\n1\n2\n2\n0\n",
        }.items():
            self.text(f"knn X.npy -o {name}")
            self.assertEqual(self.read(name), text)

    def test_repeats_give_the_same_neighbors(self):
        self.save("X.npy", cloud())
        report = self.check("X.npy --repeat 2 --trace T.json", numerics.nearest(cloud(), 15))
        self.assertEqual(stage_names(report)[:3], ["read", "setup", "knn"])
        self.assertEqual(self.read("T.json").replace(" ", "").count('"name":"knn"'), 3)


class Refusals(KnnTest):
    def test_bad_input_is_explained(self):
        self.save("X.npy", cloud(10))
        self.save("Q.npy", cloud(10, 5))
        self.save("one.npy", cloud(1))
        self.save("zero.npy", np.tril(cloud(10), -1))
        for line, phrase in {
            "X.npy -k 10": "at most 9",
            "X.npy -k 2000000000 --query X.npy": "at most 10",
            "X.npy -k 0": "-k must be",
            "X.npy --query Q.npy": "Q.npy has 5 columns",
            "X.npy --precision single": "always computes in double",
            "X.npy --distances X.npy": "would overwrite the input",
            "X.npy --query Q.npy --distances Q.npy": "would overwrite the input",
            "one.npy": "too few rows",
            "zero.npy --metric cosine": "zero",
        }.items():
            with self.subTest(line):
                self.assert_refused(f"knn {line} -o I.npy", phrase)
