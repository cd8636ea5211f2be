"""Packs secsort as a Python wheel.

This is the build backend that pip calls (PEP 517), which compiles for this machine. `make wheel`
runs it as a program, `wheels.py FOLDER PLATFORM TAG`, to pack a build that is already made.
It needs only the standard library, so that pip has nothing to download.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PACKAGE = PROJECT / "python/secsort"
HEADER = (PROJECT / "ext/secsort.h").read_text(encoding="utf-8")
VERSION = re.findall(r'#define SECSORT_VERSION "(.*)"', HEADER)[0]
NAME = f"secsort-{VERSION}"
SOURCES = ["Makefile", "cli", "ext", "mk", "pyproject.toml", "python"]

CANNOT_BUILD = """
secsort could not be compiled. It needs GNU make, a C compiler and four libraries:
  Debian, Ubuntu   apt-get install make gcc libc6-dev libsqlite3-dev libxxhash-dev libisal-dev \\
                     libzstd-dev
  Alpine           apk add make gcc musl-dev sqlite-dev xxhash-dev isa-l-dev zstd-dev
  macOS            brew install sqlite xxhash isa-l zstd
  Windows          cannot compile it
A wheel from `make wheel` needs none of these.
"""


def metadata() -> bytes:
    return (
        f"""Metadata-Version: 2.1
Name: secsort
Version: {VERSION}
Summary: MapReduce's secondary sort, as a SQLite extension
Requires-Python: >=3.8
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

""".encode()
        + (PROJECT / "python/README.md").read_bytes()
    )


def contents(build: Path, tag: str) -> dict[str, bytes]:
    """Each file of the wheel but its record. pip puts what is in `scripts` on the PATH."""
    (loadable,) = (x for x in build.glob("secsort.*") if x.suffix in (".so", ".dylib", ".dll"))
    (command,) = (x for x in build.glob("bin/secsort*") if x.suffix in ("", ".exe"))
    module = (PACKAGE / "__init__.py").read_bytes().replace(b"@VERSION@", VERSION.encode())
    tags = "".join(f"Tag: py3-none-{one}\n" for one in tag.split("."))
    wheel = f"Wheel-Version: 1.0\nGenerator: secsort\nRoot-Is-Purelib: false\n{tags}"
    return {
        "secsort/__init__.py": module,
        "secsort/py.typed": b"",
        f"secsort/{loadable.name}": loadable.read_bytes(),
        f"{NAME}.data/scripts/{command.name}": command.read_bytes(),
        **{f"{NAME}.dist-info/{x.name}": x.read_bytes() for x in build.glob("NOTICES.txt")},
        f"{NAME}.dist-info/METADATA": metadata(),
        f"{NAME}.dist-info/WHEEL": wheel.encode(),
    }


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(folder: Path, build: Path, tag: str) -> str:
    """Writes the wheel of one build in `folder`, and returns its name."""
    files = contents(build, tag)
    record = f"{NAME}.dist-info/RECORD"
    files[record] = "".join([*map(record_line, files, files.values()), f"{record},,\n"]).encode()
    wheel = f"{NAME}-py3-none-{tag}.whl"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def this_machine() -> str:
    """Python's own name for a Mac tells how Python was built, which may be for both processors."""
    if sys.platform == "darwin":
        return f"macosx_11_0_{platform.machine()}"
    return re.sub(r"[-.]", "_", sysconfig.get_platform())


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    make = [os.environ.get("MAKE", "make"), "--silent", f"-j{os.cpu_count() or 1}"]
    try:
        subprocess.run([*make, "FLAVOUR=python", "ICU=", "all"], cwd=PROJECT, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\n{CANNOT_BUILD}")
    return pack(Path(wheel_directory), PROJECT / "build/python", this_machine())


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sdist, described = f"{NAME}.tar.gz", metadata()
    with tarfile.open(Path(sdist_directory, sdist), "w:gz") as archive:
        for source in SOURCES:
            archive.add(
                PROJECT / source,
                f"{NAME}/{source}",
                filter=lambda entry: None if "__pycache__" in entry.name else entry,
            )
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(described)
        archive.addfile(entry, io.BytesIO(described))
    return sdist


if __name__ == "__main__":
    folder, name, tag = sys.argv[1:]
    print(Path(folder, pack(Path(folder), PROJECT / "build" / name, tag)))
