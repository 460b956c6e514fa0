"""HDF5 inputs in every layout, type and filter, and damaged ones."""

import gzip
import unittest

from harness import CommandTest, optional_packages

with optional_packages():
    import h5py
    import numpy as np
    import scipy.sparse

FILTERS = [
    {},
    {"chunks": True},
    {"compression": "gzip"},
    {"compression": "lzf"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf", "shuffle": True},
    {"scaleoffset": 0},
]


def make_counts(cells=90, genes=61):
    generator = np.random.default_rng(5)
    return generator.poisson(generator.gamma(0.8, 1.5, (cells, genes)) * np.linspace(0.3, 2, genes))


def names(stem, count):
    return np.array([f"{stem}{number}" for number in range(count)], dtype="S")


def store_arrays(group, matrix, dtype, index_type, storage):
    for name, kind in [("data", dtype), ("indices", index_type), ("indptr", "i8")]:
        group.create_dataset(name, data=getattr(matrix, name).astype(kind), **storage)


class Hdf5Test(CommandTest):
    counts = make_counts()

    def open(self, name="in.h5", mode="r+", **options):
        return h5py.File(self.folder / name, mode, **options)

    def save_h5ad(self, layout="csr", dtype="i4", index_type="i4", file_options=None, **storage):
        with self.open(mode="w", **file_options or {}) as file:
            for axis, count in zip(["obs", "var"], self.counts.shape, strict=True):
                file.create_group(axis).attrs["_index"] = "_index"
                file[axis]["_index"] = names(axis, count)
            if layout == "dense":
                file.create_dataset("X", data=self.counts.astype(dtype), **storage)
                return
            group = file.create_group("X")
            group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": self.counts.shape})
            matrix = scipy.sparse.csr_matrix(self.counts).asformat(layout)
            store_arrays(group, matrix, dtype, index_type, storage)

    def save_10x(self, types, genomes):
        cells, genes = self.counts.shape
        with self.open(mode="w") as file:
            group = file.create_group("matrix")
            store_arrays(group, scipy.sparse.csr_matrix(self.counts), "i4", "i8", {})
            group["shape"] = [genes, cells]
            group["barcodes"] = names("cell", cells)
            group["features/id"] = group["features/name"] = names("gene", genes)
            group["features/feature_type"] = np.resize(np.array(types, dtype="S"), genes)
            group["features/genome"] = np.resize(np.array(genomes, dtype="S"), genes)

    def replace(self, path, change):
        with self.open() as file:
            values = change(file[path][()])
            del file[path]
            file[path] = values

    def assert_reads(self, options="", genes=slice(None)):
        """Totals show each entry's cell, and vst's moments its gene."""
        _, errors = self.text(f"cells in.h5 -o out.h5ad --components 3 -k 3 {options}")
        self.assertNotIn("HDF5-DIAG", errors)
        counts = self.counts[:, genes].astype(float)
        with self.open("out.h5ad", "r") as file:
            np.testing.assert_array_equal(file["obs/total_counts"], counts.sum(1))
            is_gene = file["var/highly_variable_rank"][()] >= 0
            np.testing.assert_allclose(file["var/means"][()][is_gene], counts.mean(0), 1e-12)
            variances = file["var/variances"][()][is_gene]
            np.testing.assert_allclose(variances, counts.var(0, ddof=1), 1e-10)

    def assert_damaged(self, *phrases):
        self.assert_refused("cells in.h5 -o out.h5ad", "in.h5", *phrases)


class Storage(Hdf5Test):
    def test_each_layout_with_each_filter(self):
        for layout in ["csr", "csc", "dense"]:
            for storage in FILTERS:
                with self.subTest(layout=layout, storage=storage):
                    chunks = (32, 25) if layout == "dense" else (37,)
                    self.save_h5ad(layout, **storage and storage | {"chunks": chunks})
                    self.assert_reads()

    def test_each_type(self):
        for dtype in ["i1", "u1", "i2", "u2", "u4", "i8", "u8", "f2", "f4", "f8", ">i4", ">f8"]:
            with self.subTest(dtype):
                index_type = "i8" if "f" in dtype else dtype
                self.save_h5ad("csr", dtype, index_type, compression="gzip", shuffle=True)
                self.assert_reads()

    def test_other_indexes_of_chunks(self):
        versions = [{"libver": (version, version)} for version in ["v108", "v110"]]
        for options in [*versions, {"userblock_size": 1024}]:
            for storage in [{}, {"compression": "gzip", "chunks": (50,)}]:
                with self.subTest(options=options, storage=storage):
                    self.save_h5ad(file_options=options, **storage)
                    self.assert_reads()

    def test_chunks_that_were_never_written_are_zeros(self):
        self.counts = self.counts.copy()
        self.counts[:30, :20] = 0
        self.save_h5ad()
        with self.open() as file:
            del file["X"]
            dataset = file.create_dataset("X", self.counts.shape, "f4", chunks=(30, 20))
            dataset[30:] = self.counts[30:]
            dataset[:30, 20:] = self.counts[:30, 20:]
        self.assert_reads()

    def test_many_batches_and_bands_with_an_integer_beyond_float32(self):
        self.counts = make_counts(3000, 400)
        self.counts[2900, 390] = 2**24 + 1
        for layout in ["csr", "csc", "dense"]:
            with self.subTest(layout):
                self.save_h5ad(layout, "i8", compression="lzf")
                self.assert_reads("--genes 20 --memory-limit 24M --threads 3")

    def test_types_and_genomes_choose_the_genes(self):
        gene = "Gene Expression"
        self.save_10x([gene, gene, "Antibody Capture"], ["hg", "mm", ""])
        self.assert_damaged("several genomes", '"hg", "mm"')
        self.assert_reads("--genome mm", slice(1, None, 3))
        self.assert_reads("--genome hg --all-features", np.arange(61) % 3 != 1)

    def test_an_h5ad_has_feature_types_in_any_encoding(self):
        codes = np.arange(61, dtype="i1") % 2
        categories = np.array(["ADT", "Gene Expression"], dtype="S")
        column = "var/feature_types"
        for members in [
            {column: categories[codes]},
            {f"{column}/codes": codes, f"{column}/categories": categories},
            {column: codes, "var/__categories/feature_types": categories},
        ]:
            with self.subTest(list(members)):
                self.save_h5ad()
                with self.open() as file:
                    file.update(members)
                self.assert_reads(genes=codes == 1)


class Damage(Hdf5Test):
    def test_arrays_that_contradict_each_other(self):
        def put(position, value):
            return lambda values: np.where(np.arange(len(values)) == position, value, values)

        for path, change, phrase in [
            ("X/indptr", put(0, 1), "start at 1"),
            ("X/indptr", put(7, 0), "to 0 at cell 6"),
            ("X/indptr", put(90, 10**12), "end at 1000000000000"),
            ("X/indptr", lambda values: values[:-1], "has 90 offsets, but 90 cells need 91"),
            ("X/indptr", lambda values: values / 1, "must hold integers"),
            ("X/data", lambda values: values[:-1], "the offsets in X/indptr end at"),
            ("X/data", lambda values: values.astype("S"), "must hold real numbers"),
            ("X/data", lambda values: values[None], "has 2 dimensions"),
            ("X/indices", put(3, 61), "cell 0 the gene index 61"),
            ("X/indices", put(3, -1), "the gene index -1"),
            ("X/indices", lambda values: values + np.int64(2**32), "the gene index 42949"),
            ("X/indices", lambda values: values / 1, "must hold integers"),
            ("obs/_index", lambda values: values[1:], "obs has 89 rows, but the matrix has 90"),
            ("var/_index", lambda values: values[1:], "var has 60 rows"),
        ]:
            with self.subTest(phrase):
                self.save_h5ad()
                self.replace(path, change)
                self.assert_damaged(phrase)

    def test_absurd_sizes(self):
        for shape in [(90, 2**40), (-1, 61), (90, 2**31 - 2)]:
            self.save_h5ad()
            with self.open() as file:
                file["X"].attrs["shape"] = shape
            self.assert_damaged("which cannot be")
        self.save_h5ad()
        with self.open() as file:
            del file["X/indptr"]
            file.create_dataset("X/indptr", (2**40,), "i8", chunks=(64,))
        self.assert_damaged("X/indptr claims")

    def test_corrupt_chunks(self):
        lzf = {"compression": "lzf"}
        for storage, chunk, phrase in [
            ({"compression": "gzip"}, b"\x78\x9c\xff\xff\xff", "corrupt"),
            ({"fletcher32": True}, bytes(256) + b"\1\2\3\4", "checksum is wrong"),
            (lzf, b"\x1f\0", "corrupt"),  # literals beyond the input
            (lzf, b"\0\0\x20\x01", "corrupt"),  # a copy from before the output
            (lzf, b"\0\0\xe0\xff", "corrupt"),  # half an item
            (lzf, b"\0\0" + b"\xe0\xff\0" * 9, "corrupt"),  # too much output
            (lzf, b"\0\0\x20\0", "wrong size"),
        ]:
            with self.subTest(chunk):
                self.save_h5ad(chunks=(64,), **storage)
                with self.open() as file:
                    file["X/data"].id.write_direct_chunk((128,), chunk)
                self.assert_damaged("X/data is damaged", "entry 128", phrase)

    def test_a_truncated_or_gzipped_file(self):
        self.save_h5ad()
        path = self.folder / "in.h5"
        whole = path.read_bytes()
        for size in [100, len(whole) // 2, len(whole) - 1]:
            path.write_bytes(whole[:size])
            self.assert_damaged("truncated")
        path.write_bytes(gzip.compress(whole))
        self.assert_damaged("unpack it")

    def test_an_unknown_filter_is_named(self):
        self.save_h5ad()
        with self.open() as file:
            shape = file["X/data"].shape
            del file["X/data"]
            file.create_dataset("X/data", shape, "f4", compression=499, allow_unknown_filter=True)
        self.assert_damaged("X/data is compressed by filter 499")

    def test_other_files_are_not_followed(self):
        self.save_h5ad("dense")
        (self.folder / "other.h5").write_bytes((self.folder / "in.h5").read_bytes())
        with self.open() as file:
            file["layers/linked"] = h5py.ExternalLink("other.h5", "X")
            file.create_dataset("layers/stored", (90, 61), "f4", external="other.h5")
        self.assert_refused("cells in.h5 --layer linked", "layers/linked is a link to another")
        self.assert_refused("cells in.h5 --layer stored", "layers/stored is stored in another")
        warnings = self.report("cells in.h5 -o out.h5ad")["warnings"]
        self.assertEqual(sum("points outside the file" in warning for warning in warnings), 2)
        with self.open("out.h5ad", "r") as file:
            self.assertEqual(list(file["layers"]), [])

    def test_a_group_within_itself(self):
        self.save_h5ad()
        with self.open() as file:
            file["uns/loop"] = file.create_group("uns")
        self.assert_damaged("within itself")

    def test_another_kind_of_hdf5_file(self):
        with self.open(mode="w") as file:
            file["matrix"] = self.counts
        self.assert_damaged("neither a 10x matrix nor an h5ad")


if __name__ == "__main__":
    unittest.main()
