"""HDF5 inputs whose groups, shapes and attributes are not those of counts."""

import test_counts_hdf5 as hdf5


class Structure(hdf5.Hdf5Test):
    def assert_each_is_refused(self, save, changes):
        for phrase, change in changes.items():
            with self.subTest(phrase):
                save()
                with self.open() as file:
                    change(file)
                self.assert_damaged(phrase)

    def test_an_h5ad(self):
        changes = {
            "attribute `shape`": lambda file: file["X"].attrs.pop("shape"),
            "coo_matrix": lambda file: file["X"].attrs.update({"encoding-type": "coo_matrix"}),
            "is missing": lambda file: file.pop("X/indptr"),
            "is not a": lambda file: (file.pop("X/data"), file.create_group("X/data")),
            "with an index": lambda file: file["obs"].attrs.pop("_index"),
            "3 dimensions": lambda file: (
                file.pop("X"),
                file.create_dataset("X", data=self.counts.reshape(3, 30, -1)),
            ),
        }
        self.assert_each_is_refused(self.save_h5ad, changes)

    def save_plain_10x(self):
        self.save_10x(["Gene Expression"], ["GRCh38"])

    def test_a_10x_file(self):
        for path, values, phrase in [
            ("matrix/shape", [1, 2, 3], "two numbers"),
            ("matrix/barcodes", list(range(len(self.counts))), "must hold strings"),
        ]:
            with self.subTest(path):
                self.save_plain_10x()
                self.replace(path, lambda _, values=values: values)
                self.assert_damaged(phrase)

    def test_options_that_are_for_other_formats(self):
        self.save_plain_10x()
        self.assert_refused("cells in.h5 --raw", "not an h5ad file")
        self.assert_refused("cells in.h5 --layer counts", "not an h5ad file")
        self.assert_refused("cells in.h5 --cells-are-rows", "leave out")
