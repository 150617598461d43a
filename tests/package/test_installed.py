"""Each way of installing kerntape does its main job, away from the checkout and the build."""

import json
import shutil
import unittest

import harness
from harness import BUILD, PROGRAMS, SANITIZE, SOURCE, TestCase, main


@unittest.skipIf(SANITIZE, "packages are made from the plain build")
class Installed(TestCase):
    def assert_finds_the_bug(self, prefix):
        built = harness.KERNTAPE
        self.addCleanup(setattr, harness, "KERNTAPE", built)
        harness.KERNTAPE = self.folder / "link"
        harness.KERNTAPE.symlink_to(prefix / "bin" / "kerntape")
        good, bad = (self.record(shutil.copy(PROGRAMS / name, self.folder)).tape
                     for name in ("heat-opencl", "heat-opencl-tiled"))
        self.assert_first(good, bad, launch=12, kernel="diffuse")
        maps = self.record("cat", "/proc/self/maps").stdout
        self.assertIn(f"{prefix.resolve()}/lib/kerntape/libkerntape.so", maps)
        self.assertNotIn(str(BUILD), maps)
        for file in ("man/man1/kerntape.1", "man/man1/kerntape-diff.1", "doc/kerntape/LICENSE",
                     "doc/kerntape/docs/install.md", "bash-completion/completions/kerntape",
                     "zsh/site-functions/_kerntape"):
            self.assertTrue((prefix / "share" / file).is_file(), file)

    def pack(self, generator, pattern):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator,
                     "-B", self.folder)
        [package] = self.folder.glob(pattern)
        return package

    def test_the_tarball_moves_anywhere_and_needs_only_the_c_library(self):
        self.execute("tar", "xf", self.pack("TGZ", "*.tar.gz"))
        [unpacked] = (each for each in self.folder.glob("kerntape-*") if each.is_dir())
        prefix = unpacked.rename(self.folder / "my tools")
        self.assert_finds_the_bug(prefix)
        libraries = prefix / "lib" / "kerntape"
        self.assertTrue((libraries / "libelf.so.1").is_file())
        for file in prefix / "bin" / "kerntape", *libraries.glob("libkerntape*"):
            headers = self.execute("readelf", "--dynamic", "--sections", file).stdout
            self.assertNotIn(".debug_info", headers)
            self.assertEqual("[$ORIGIN]" in headers, file.parent == libraries)
            for line in headers.splitlines():
                if "(NEEDED)" in line:
                    self.assertRegex(line, r"\[(lib(c|m|dl|pthread|gcc_s)\.so|ld-linux)")

    def test_the_debian_package(self):
        package = self.pack("DEB", "*.deb")
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends").stdout,
                         "libelf1.*libc6")
        self.execute("dpkg-deb", "--extract", package, "root")
        prefix = self.folder / "root" / "usr"
        self.assertFalse((prefix / "lib" / "kerntape" / "libelf.so.1").exists())
        self.assertTrue((prefix / "share" / "zsh" / "vendor-completions" / "_kerntape").exists())
        self.assert_finds_the_bug(prefix)

    def test_the_manuals_c_program_builds_with_pkg_config(self):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.assert_finds_the_bug(prefix)
        manual = (SOURCE / "docs" / "c-library.md").read_text()
        (self.folder / "kernels.c").write_text(manual.split("```c\n")[1].split("```")[0])
        flags = self.execute("pkg-config", "--cflags", "--libs", "kerntape",
                             env={"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"}).stdout.split()
        self.execute("cc", "-std=c99", "-Wall", "-Werror", "kernels.c", *flags)
        lines = self.execute("./a.out", "1.tape", env={"LD_LIBRARY_PATH": prefix / "lib"}).stdout
        self.assertEqual(list(map(json.loads, lines.splitlines())),
                         self.show("1.tape", type="launch"))


if __name__ == "__main__":
    main()
