"""release_files.py VERSION GLIBC PLATFORM...: checks the files that `make release` wrote.

Each binary must be for its platform, and need nothing that the platform may lack. For macOS, which
cannot run here, this is the only check.
"""

import hashlib
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

DIST = Path(__file__).resolve().parents[2] / "dist"
VERSION, OLDEST_GLIBC, *PLATFORMS = sys.argv[1:]
ENTRY_POINTS = {"sqlite3_secsort_init", "sqlite3_secsort_nofiles_init"}
SYSTEM_LIBRARIES = {
    "linux": r"lib(c|m|dl|pthread)\.so\.\d|ld-linux.*",
    "musl": r"libc\.so",
    "macos": r"/usr/lib/lib(System\.B|iconv\.2)\.dylib",
    "windows": r"(KERNEL32|ADVAPI32|ntdll|api-ms-win-crt-.*)\.dll",
}
ELF_MACHINES = {"x86_64": "X86-64", "aarch64": "AArch64"}
MACH_PROCESSORS = {"x86_64": 0x1000007, "aarch64": 0x100000C}
MACH_LOAD_DYLIB, MACH_CODE_SIGNATURE = 0xC, 0x1D


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def mach_commands(data: bytes) -> list[tuple[int, bytes]]:
    """The kind and the bytes of each load command of a Mach-O file."""
    commands, at = [], 32
    for _ in range(struct.unpack_from("<I", data, 16)[0]):
        kind, size = struct.unpack_from("<II", data, at)
        commands.append((kind, data[at : at + size]))
        at += size
    return commands


class Release(unittest.TestCase):
    def check_elf(self, path: Path, processor: str) -> list[str]:
        described = output_of("readelf", "--wide", "-h", "-d", "-l", "--dyn-syms", path)
        self.assertRegex(described, f"Machine:.*{ELF_MACHINES[processor]}")
        self.assertRegex(described, r"GNU_STACK.* RW  ")
        for version in re.findall(r"@GLIBC_([\d.]+)", described):
            self.assertLessEqual(numbers(version), numbers(OLDEST_GLIBC))
        if path.suffix:
            exported = re.findall(r"(?:GLOBAL|WEAK) +\w+ +\d+ (\w+)", described)
            self.assertEqual(set(exported), ENTRY_POINTS)
        return re.findall(r"\(NEEDED\).*\[(.*)]", described)

    def check_mach(self, path: Path, processor: str) -> list[str]:
        data = path.read_bytes()
        self.assertEqual(struct.unpack_from("<II", data), (0xFEEDFACF, MACH_PROCESSORS[processor]))
        commands = mach_commands(data)
        if processor == "aarch64":  # Apple's processors run only signed code.
            self.assertIn(MACH_CODE_SIGNATURE, dict(commands))
        return [x[24:].rstrip(b"\0").decode() for kind, x in commands if kind == MACH_LOAD_DYLIB]

    def check_binary(self, path: Path, platform: str) -> None:
        system, processor = platform.split("-")
        if system == "macos":
            needed = self.check_mach(path, processor)
        elif system == "windows":
            needed = re.findall(r"DLL Name: (.*)", output_of("objdump", "-p", path))
        else:
            needed = self.check_elf(path, processor)
        self.assertTrue(needed)
        for library in needed:
            self.assertRegex(library, f"^({SYSTEM_LIBRARIES[system]})$")

    def test_each_archive_runs_on_a_bare_system(self) -> None:
        for platform in PLATFORMS:
            with self.subTest(platform), tempfile.TemporaryDirectory() as scratch:
                name = f"secsort-{VERSION}-{platform}"
                (archive,) = DIST.glob(f"{name}.*")
                shutil.unpack_archive(archive, scratch)
                folder = Path(scratch, name)
                (loadable,), (command,) = folder.glob("secsort.*"), folder.glob("bin/*")
                self.check_binary(loadable, platform)
                self.check_binary(command, platform)
                self.assertRegex(
                    (folder / "NOTICES.txt").read_text(), "(?s)Intel.*Meta.*Collet.*Zig c"
                )

    def test_each_platform_has_a_wheel_with_notices(self) -> None:
        wheels = list(DIST.glob(f"secsort-{VERSION}-*.whl"))
        self.assertEqual(len(wheels), len(PLATFORMS))
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                self.assertIn(b"Intel", archive.read(f"secsort-{VERSION}.dist-info/NOTICES.txt"))

    def test_each_file_has_its_checksum(self) -> None:
        listed = [line.split() for line in (DIST / "SHA256SUMS").read_text().splitlines()]
        files = DIST.glob(f"secsort-{VERSION}[-.]*")
        found = [[hashlib.sha256(file.read_bytes()).hexdigest(), file.name] for file in files]
        self.assertCountEqual(listed, found)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
