"""Packs the build in LINRAIL_BUILD with CPack, and looks into the tarball and each .deb."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, CC, EXAMPLE_OUTPUT, PARTS, SOURCE, run

PACKAGES = ["linrail", *(f"linrail-{part}" for part in PARTS)]
HAS_DPKG = shutil.which("dpkg-shlibdeps")
RUN_PATHS = {"$ORIGIN/../lib", "$ORIGIN/../lib64", "/usr/local/cuda/lib64"}


def files_in(tree):
    return [path for path in tree.rglob("*") if not path.is_dir()]


class Archives(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
        run(os.environ["CPACK"], "--config", f"{BUILD}/CPackConfig.cmake", "-B", cls.folder)
        (tarball,) = cls.folder.glob("linrail-*.tar.gz")
        run("tar", "-xf", tarball, "-C", cls.folder)
        cls.tree = cls.folder / tarball.name.removesuffix(".tar.gz")
        cls.debs = {deb.name.split("_")[0]: deb for deb in cls.folder.glob("*.deb")}
        for name, deb in cls.debs.items():
            run("dpkg-deb", "--extract", deb, cls.folder / name)

    def field(self, package, name):
        return run("dpkg-deb", "--field", self.debs[package], name).strip()

    def assert_works(self, prefix):
        self.assertIn("linrail", run(prefix / "bin/linrail", "--version"))
        library = next(prefix.rglob("liblinrail.so"))
        program = self.folder / "solve"
        flags = [f"-I{prefix}/include", library, f"-Wl,-rpath,{library.parent}"]
        run(CC, SOURCE / "examples/solve.c", *flags, "-o", program)
        self.assertEqual(run(program), EXAMPLE_OUTPUT)

    def test_the_tarball_works_where_it_is_unpacked(self):
        self.assert_works(self.tree)

    def test_no_file_holds_a_path_of_this_machine(self):
        places = [os.fsencode(place) for place in (f"{SOURCE}/", BUILD, self.folder)]
        for path in files_in(self.tree):
            with self.subTest(path.name):
                content = path.read_bytes()
                self.assertEqual([place for place in places if place in content], [])
                if content.startswith(b"\x7fELF"):
                    listing = run("readelf", "--dynamic", path, LC_ALL="C")
                    for folders in re.findall(r"Library r(?:un)?path: \[(.+)\]", listing):
                        self.assertLessEqual(set(folders.split(":")), RUN_PATHS)

    @unittest.skipUnless(HAS_DPKG, "needs dpkg-dev")
    def test_the_debs_hold_each_file_of_the_tarball_once(self):
        self.assertCountEqual(self.debs, PACKAGES)
        trees = [self.folder / name / "usr" for name in PACKAGES]
        packed = [path.relative_to(tree) for tree in trees for path in files_in(tree)]
        self.assertCountEqual(packed, [path.relative_to(self.tree) for path in files_in(self.tree)])

    @unittest.skipUnless(HAS_DPKG, "needs dpkg-dev")
    def test_the_core_works_alone_and_depends_on_nothing_optional(self):
        self.assert_works(self.folder / "linrail/usr")
        depends = self.field("linrail", "Depends")
        for needed in ("libc6", "libgomp1", "blas", "libamd", "libcamd", "zlib1g"):
            self.assertIn(needed, depends)
        self.assertNotRegex(depends + self.field("linrail", "Recommends"), "hdf5|mpi|cuda|nvidia")
        self.assertRegex(self.field("linrail", "Maintainer"), r"<\w+@example\.org>$")

    @unittest.skipUnless(HAS_DPKG, "needs dpkg-dev")
    def test_each_part_depends_on_this_core_and_on_its_library(self):
        libraries = {"cuda": r"libstdc\+\+", "hdf5": "libhdf5", "mpi": "lib(openmpi|mpich)"}
        for part in PARTS:
            with self.subTest(part):
                depends = self.field(f"linrail-{part}", "Depends")
                self.assertIn(f"linrail (= {self.field('linrail', 'Version')})", depends)
                self.assertRegex(depends, libraries[part])
                self.assertNotRegex(depends, "cuda|nvidia")


if __name__ == "__main__":
    unittest.main()
