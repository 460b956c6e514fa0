"""Installs the build in LINRAIL_BUILD, moves the tree, and uses it as another project would."""

import json
import os
import shlex
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, CC, EXAMPLE_OUTPUT, PARTS, SOURCE, run

CMAKE = os.environ.get("CMAKE", "cmake")
CXX = os.environ.get("CXX", "c++")
MPICC = os.environ.get("MPICC", "mpicc")
HAS_MPI = "mpi" in PARTS
MPI_EXAMPLE_OUTPUT = "1000 of 1000 rows are right\n"


class MovedTree(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
        run(CMAKE, "--install", BUILD, "--prefix", cls.folder / "installed")
        cls.tree = (cls.folder / "installed").rename(cls.folder / "moved")
        cls.library = next(cls.tree.rglob("liblinrail.so"))

    def test_the_program_uses_the_library_beside_it(self):
        program = self.tree / "bin/linrail"
        self.assertEqual(json.loads(run(program, "info", "--json"))["status"], "ok")
        self.assertIn(f"liblinrail.so.0 => {self.tree}/", run("ldd", program))

    def test_the_cuda_plugin_loads_from_beside_the_library_if_it_was_built(self):
        self.assertEqual(self.library.with_name("liblinrail_cuda.so").exists(), "cuda" in PARTS)
        # Without a GPU the report says why, and the plug-in must not be the reason.
        report = run(self.tree / "bin/linrail", "info", "--json")
        self.assertEqual("there is no liblinrail_cuda.so" in report, "cuda" not in PARTS)
        self.assertEqual("the package linrail-cuda" in report, "cuda" not in PARTS)
        self.assertNotIn("did not load", report)

    def test_an_h5ad_is_written_with_the_hdf5_plugin_and_refused_without(self):
        plugin = self.library.with_name("liblinrail_hdf5.so")
        self.assertEqual(plugin.exists(), "hdf5" in PARTS)
        counts = self.folder / "counts.txt"
        counts.write_text("1 0 4 2\n0 3 1 9\n5 2 0 1\n")
        command = [self.tree / "bin/linrail", "cells", counts, "-o", self.folder / "out.h5ad"]
        if plugin.exists():
            run(*command)
            self.addCleanup(plugin.rename(self.folder / plugin.name).rename, plugin)
        refusal = "needs HDF5: there is no liblinrail_hdf5.so .* the package linrail-hdf5"
        with self.assertRaisesRegex(AssertionError, refusal):
            run(*command)

    def test_the_example_builds_with_the_cmake_package(self):
        build = self.folder / "example"
        # The package is found through a link, as /lib is one to /usr/lib.
        linked = self.folder / "linked"
        linked.mkdir()
        (linked / "lib").symlink_to(self.library.parent)
        run(CMAKE, "-S", SOURCE / "examples", "-B", build, f"-DCMAKE_PREFIX_PATH={linked}")
        run(CMAKE, "--build", build)
        self.assertEqual(run(build / "example_solve"), EXAMPLE_OUTPUT)
        if "hdf5" in PARTS:
            run(build / "example_cells", build / "counts.csv", build / "cells.h5ad")
        if HAS_MPI:
            self.assertEqual(run(build / "example_mpi"), MPI_EXAMPLE_OUTPUT)

    def test_the_mpi_parts_are_there_if_they_were_built(self):
        names = ["linrail-mpi", "liblinrail_mpi.so", "mpi.h", "linrail-mpi.pc"]
        self.assertEqual([any(self.tree.rglob(name)) for name in names], 4 * [HAS_MPI])
        if not HAS_MPI:
            return
        self.assertIn("linrail-mpi", run(self.tree / "bin/linrail-mpi", "--version"))
        search = str(self.library.parent / "pkgconfig")
        flags = run("pkg-config", "--cflags", "--libs", "linrail-mpi", PKG_CONFIG_PATH=search)
        program = self.folder / "mpi"
        rpath = f"-Wl,-rpath,{self.library.parent}"
        run(MPICC, SOURCE / "examples/mpi.c", *shlex.split(flags), rpath, "-lm", "-o", program)
        self.assertEqual(run(program), MPI_EXAMPLE_OUTPUT)

    def test_the_example_builds_with_pkg_config(self):
        search = str(self.library.parent / "pkgconfig")
        flags = run("pkg-config", "--cflags", "--libs", "linrail", PKG_CONFIG_PATH=search)
        program = self.folder / "solve"
        rpath = f"-Wl,-rpath,{self.library.parent}"
        run(CC, SOURCE / "examples/solve.c", *shlex.split(flags), rpath, "-o", program)
        self.assertEqual(run(program), EXAMPLE_OUTPUT)

    def test_each_header_stands_alone_in_c_and_cxx_and_has_no_padding(self):
        headers = sorted((self.tree / "include/linrail").glob("*.h"))
        self.assertGreater(len(headers), 1)
        strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wpadded", "-Werror", "-fsyntax-only"]
        if HAS_MPI:
            folders = [flag[2:] for flag in run(MPICC, "-show").split() if flag.startswith("-I")]
            strict += [f"-isystem{folder}" for folder in folders]
        for language in ([CC, "-xc", "-std=c11"], [CXX, "-xc++", "-std=c++11"]):
            for header in headers:
                with self.subTest(header=header.name, language=language[1]):
                    run(*language, *strict, "-I", self.tree / "include", header)

    def test_only_public_names_are_exported(self):
        for library in self.tree.rglob("liblinrail*.so"):
            with self.subTest(library.name):
                listing = run("nm", "--dynamic", "--defined-only", "--format=posix", library)
                names = [line.split()[0] for line in listing.splitlines()]
                self.assertTrue(names)
                self.assertEqual([name for name in names if not name.startswith("linrail_")], [])

    def test_the_library_needs_no_cuda_hdf5_or_mpi(self):
        self.assertNotRegex(
            run("ldd", self.library), r"libcu(da|blas|solver|sparse)|libhdf5|libmpi"
        )


if __name__ == "__main__":
    unittest.main()
