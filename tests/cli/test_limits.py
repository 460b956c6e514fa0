"""Small files that would inflate enormously are refused early, under the default options.

The process's peak of memory shows how early, and that little was taken outside the account.
"""

import functools
import gzip
import os
import struct
import zlib

from harness import CommandTest, optional_packages

with optional_packages():
    import h5py
    import numpy as np
    from single_cell import small_counts

MIB = 1 << 20
BANNER = b"%%MatrixMarket matrix coordinate real general\n"


@functools.cache
def gzip_member(pattern):
    """4 MiB of the pattern."""
    return gzip.compress(pattern * (4 * MIB // len(pattern)))


@functools.cache
def deflated_zeros(mebibytes):
    """A sound zlib stream, whose blocks are all alike."""
    packer = zlib.compressobj(9, zlib.DEFLATED, -zlib.MAX_WBITS)
    block = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    checksum = struct.pack(">HH", mebibytes * MIB % 65521, 1)
    return b"\x78\xda" + block * mebibytes + packer.flush() + checksum


def npy_header(shape):
    text = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


class LimitsTest(CommandTest):
    def assert_refused_early(self, line, phrase, status="invalid_input", most=300 * MIB):
        # AddressSanitizer would hold on to what is freed.
        frugal = {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:quarantine_size_mb=4"}
        process = self.start(f"{line} --device cpu", env=os.environ | frugal)
        errors = process.stderr.read()
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
        self.finish(process, status)
        self.assertIn(phrase, errors)
        self.assertLess(usage.ru_maxrss * 1024, most)


class Streams(LimitsTest):
    def save_bomb(self, start, pattern, name="in.gz"):
        """4 GiB."""
        (self.folder / name).write_bytes(gzip.compress(start) + gzip_member(pattern) * 1024)

    def test_padding(self):
        for start, pattern in [
            (b"", b" "),
            (BANNER, b"% a remark\n"),
            (BANNER + b"9 9 9\n1 1 ", b"7"),
            (b"1,2\r", b",\r"),
            (b"", b"1 2 3\n" + b"# remark\n" * 2000),
            ("\ufeff".encode("utf-16-le"), "# a remark\n".encode("utf-16-le")),
        ]:
            with self.subTest(start=start, pattern=pattern[:20]):
                self.save_bomb(start, pattern)
                self.assert_refused_early("qr in.gz", "next to nothing but blanks, comments")

    def test_an_endless_device(self):
        self.assert_refused_early("qr /dev/zero", "next to nothing")

    def test_an_endless_line(self):
        self.save_bomb(b"1 2\n", b"1 ")
        self.assert_refused_early("qr in.gz", "byte 4 is longer than 256 MiB", most=1024 * MIB)

    def test_more_than_the_header_declares(self):
        for start, pattern in [(BANNER + b"2 2 2\n", b"1 1 1\n"), (npy_header((2, 2)), b"\0")]:
            self.save_bomb(start, pattern)
            self.assert_refused_early("qr in.gz", "beyond all that its header calls for")

    def test_a_header_that_declares_too_much(self):
        for start, pattern in [
            (BANNER + b"9 9 4000000000000000000\n", b"1 1 1\n"),
            (npy_header((2_000_000_000, 2_000_000_000)), b"\0"),
        ]:
            self.save_bomb(start, pattern)
            self.assert_refused_early("qr in.gz", "header declares needs", "out_of_memory")
        self.save_bomb(b"\x93NUMPY\2\0\xff\xff\xff\xff", b" ")
        self.assert_refused_early("qr in.gz", "header claims 4294967295 bytes")
        (self.folder / "A.npy").write_bytes(npy_header((2_000_000_000, 0)))
        self.assert_refused_early("solve A.npy", "claims 2000000000 rows for only 0 entries")

    def test_another_format(self):
        self.save_bomb(bytes(257) + b"ustar", b"1 1 1\n")
        self.assert_refused_early("qr in.gz", "a tar archive")

    def test_text_that_is_no_table(self):
        rows = b"1,2\n" * 1000
        wide = b"1," * 100_000
        for start, pattern, phrase in [
            (b"", b"hello world\n", "no row of numbers"),
            (b"a,b\n1,2\n3,4\nNA,oops,7\n", b"0,0\n", 'line 4: the value "NA"'),
            (b"a,b\n" + rows + b"1,2,3\n", b"0,0\n", "line 1002: this row has 3 columns"),
            (b"1,5;2,5\n" * 200 + b"1,5;oops\n", b"0;0\n", 'line 201: the value "oops"'),
            (b"", wide + b"oops\n", 'the value "oops"'),
            (b"\xff\xfe", "hello world\r\n".encode("utf-16-le"), "no row of numbers"),
            (b"", bytes(range(256)), "binary data"),
        ]:
            self.save_bomb(start, pattern)
            for command in ["qr", "cells"]:
                with self.subTest(command, start=start[:20], pattern=pattern[:20]):
                    self.assert_refused_early(f"{command} in.gz --memory-limit 1G", phrase)
        self.save_bomb(b"", b"1 1 1\n", "in.mtx.gz")
        self.assert_refused_early("qr in.mtx.gz --memory-limit 1G", "no Matrix Market banner")

    def test_a_file_is_not_judged_by_what_its_head_leaves_open(self):
        """Only the last row settles what the commas mean, and the banner comes late."""
        padding = b" " * 100
        entry = b"1 1 1" + padding + b"\n"
        header = BANNER + b"1 1 %d\n" % (9 * (4 * MIB // len(entry)))
        for start, row, last in [
            (b"", b"1,5" + padding + b"\n", b"1,05\n"),
            (b"1,5\n" * 200 + b"7\n", b"1,5" + padding + b"\n", b"1,05\n"),
            (b"", b"1,234\t5,678" + padding + b"\r\n", b"1,5\t2\r\n"),
            (b"% a remark\n" * 200_000 + header, entry, b""),
        ]:
            with self.subTest(start=start[:20], row=row[:20]):
                data = gzip.compress(start) + gzip_member(row) * 9 + gzip.compress(last)
                (self.folder / "in.gz").write_bytes(data)
                self.report("qr in.gz --device cpu")

    def test_counts_of_far_more_genes_than_entries(self):
        (self.folder / "in.mtx").write_bytes(BANNER + b"%d 3 3\n1 1 1\n2 2 1\n3 3 1\n" % 2**25)
        self.assert_refused_early("cells in.mtx", "claims 33554432 rows for only 3 entries")

    def test_names_are_not_held_to_be_a_table_of_numbers(self):
        row = b"ACGT" * 100 + b"\n"
        (self.folder / "matrix.mtx").write_bytes(BANNER + b"1 1 1\n1 1 1\n")
        self.write("features.tsv", "gene\n")
        (self.folder / "barcodes.tsv.gz").write_bytes(gzip_member(row) * 9)
        self.assert_refused_early("cells .", f"there are {9 * (4 * MIB // len(row))} lines")

    def test_the_names_of_a_folder(self):
        (self.folder / "matrix.mtx").write_bytes(BANNER + b"1 1 1\n1 1 1\n")
        self.write("features.tsv", "gene\n")
        self.save_bomb(b"", b"\n", "barcodes.tsv.gz")
        self.assert_refused_early("cells .", "barcodes.tsv.gz: the 32 MiB of text")

    def test_zeros_that_compress_a_thousandfold_are_read(self):
        row = b"0.000000000000000000e+00 " * 63 + b"0\n"
        self.assertGreater(4 * MIB / len(gzip_member(row)), 200)
        for data in [
            gzip_member(row) * 9,
            gzip.compress(npy_header((9 * MIB // 2, 1))) + gzip_member(b"\0") * 9,
        ]:
            (self.folder / "in.gz").write_bytes(data)
            self.report("qr in.gz --device cpu")

    def test_a_line_of_open_parentheses(self):
        """In quadratic time this would outlast the harness's patience."""
        self.write("A.txt", "( " * MIB)
        self.assert_refused_early("qr A.txt", "no row of numbers")


class Hdf5(LimitsTest):
    def new_file(self):
        """A sound h5ad, which the test then changes."""
        file = h5py.File(self.folder / "in.h5", "w")
        file["X"] = small_counts()
        file.create_group("obs").attrs["_index"] = "names"
        file["obs/names"] = np.array([b"cell"] * 90)
        return file

    def refuse(self, phrase, path, chunk=None, padding=0, line="cells in.h5", **dataset):
        with self.subTest(path=path, phrase=phrase):
            with self.new_file() as file:
                file.pop("obs" if path == "X" else path, None)
                file.pop(path, None)
                made = file.create_dataset(path, **dataset)
                if chunk:
                    made.id.write_direct_chunk((0,) * made.ndim, chunk)
                file["padding"] = np.ones(padding, "u1")
            self.assert_refused_early(line, phrase)

    def test_fill_values(self):
        self.refuse("cannot hold", "X", shape=(10**9, 10**9), dtype="f4", chunks=(9, 9))
        for storage in [{}, {"chunks": (1000, 1000), "compression": "gzip"}]:
            self.refuse(
                "never written", "X", padding=MIB, shape=(50_000, 50_000), dtype="f4", **storage
            )
        self.refuse("never written", "X", shape=(2000, 2000), dtype="f4", chunks=(1, 1))
        self.refuse("never written", "obs/names", shape=(10**7,), dtype="S1", chunks=(1,))

    def test_huge_chunks(self):
        growing = {"maxshape": (None, None), "compression": "gzip"}
        self.refuse(
            "smaller chunks", "X", shape=(90, 200), dtype="f4", chunks=(30_000, 30_000), **growing
        )

    def test_chunks_that_inflate_beyond_their_size(self):
        """The first is too large as it is stored, and the second only once it is inflated."""
        text = h5py.string_dtype()
        for phrase, chunk, rows in [
            ("more is stored than it can hold", deflated_zeros(2048), 90),
            ("its compressed data is corrupt", deflated_zeros(1024), 300_000),
            ("it has the wrong size", zlib.compress(bytes(16)), 90),
        ]:
            packed = {"chunk": chunk, "compression": "gzip"}
            for dtype in ["<f4", ">f4"]:
                self.refuse(phrase, "X", shape=(rows, 2), chunks=(rows, 2), dtype=dtype, **packed)
            column = {"shape": (rows,), "chunks": (rows,), **packed}
            self.refuse(phrase, "obs/names", dtype="S8", **column)
            self.refuse(phrase, "obs/names", dtype=text, **column)
            self.refuse(phrase, "uns/notes", dtype=text, line="cells in.h5 -o out.h5ad", **column)

    def test_huge_strings(self):
        self.refuse("at most 16 MiB", "obs/names", shape=(1,), dtype=f"S{10**9}")
        repeated = {"dtype": h5py.string_dtype(), "fillvalue": "n" * 50_000}
        self.refuse("far more than the whole file", "obs/names", shape=(10**5,), **repeated)

    def test_links_that_multiply(self):
        with self.new_file() as file:
            group = file.create_group("uns")
            for _ in range(30):
                group["twin"] = group.create_group("inner")
                group = group["inner"]
            group["values"] = np.ones(10_000)
        self.assert_refused_early("cells in.h5 -o out.h5ad", "the same elements over and over")

    def test_filtered_strings_are_copied_whole(self):
        """They are rewritten in slices, within the limits, and not left to HDF5."""
        notes = np.array([f"note {row}" * (row % 7) for row in range(1800)], dtype=object)
        shapes = {"lzf": (1800,), "gzip": (600, 3)}
        with self.new_file() as file:
            for name, shape in shapes.items():
                storage = {"compression": name, "chunks": (2,) * len(shape)}
                file.create_dataset(
                    f"uns/{name}", data=notes.reshape(shape), dtype=h5py.string_dtype(), **storage
                )
        self.report("cells in.h5 -o out.h5ad --device cpu")
        with h5py.File(self.folder / "out.h5ad") as file:
            for name, shape in shapes.items():
                self.assertEqual(file["uns"][name].compression, name)
                np.testing.assert_array_equal(file["uns"][name].asstr()[:], notes.reshape(shape))

    def test_a_list_in_many_chunks(self):
        """HDF5 takes several KiB for each chunk that one call reads."""
        with self.new_file() as file:
            del file["X"]
            matrix = file.create_group("X")
            matrix.attrs.update({"encoding-type": "csr_matrix", "shape": (90, 200)})
            matrix["data"] = matrix["indices"] = [0]
            offsets = matrix.create_dataset("indptr", (160_000,), "i4", chunks=(1,))
            for first in range(0, 10_000, 500):
                offsets[first : first + 500] = 0
        self.assert_refused_early("cells in.h5", "has 160000 offsets")
