"""Installs secsort with pip in fresh environments, and uses it there: `make test-wheel`."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
VERSION = os.environ["VERSION"]
PAIRS = (PROJECT / "examples/data/pairs.tsv").read_bytes()
LISTS = "str1\t1,3\nstr2\t2,10\nstr3\t9\n"
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]

CONNECT = """
import os, sqlite3, secsort
db = sqlite3.connect(":memory:")
def attempt(action, *arguments):
    try:
        action(*arguments)
        print("done")
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
"""


class Environment:
    """A virtual environment, in a folder with an awkward name."""

    def __init__(self, scratch: str, emulator: list[str], python: str, programs: str) -> None:
        self.folder = Path(scratch, "Zoë's files")
        self.folder.mkdir()
        (self.folder / "pairs.tsv").write_bytes(PAIRS)
        self.emulator = emulator
        self.programs = self.folder / "venv" / programs
        self.suffix = ".exe" if emulator else ""
        self.output_of(python, "-m", "venv", "venv")

    def output_of(self, *command: str) -> str:
        done = subprocess.run(
            [*self.emulator, *command], cwd=self.folder, input=b"", capture_output=True, timeout=600
        )
        if done.returncode:
            raise AssertionError(
                f"{command}: {(done.stdout + done.stderr).decode(errors='replace')}"
            )
        return done.stdout.decode()

    def run(self, program: str, *arguments: str) -> str:
        return self.output_of(str(self.programs / (program + self.suffix)), *arguments)

    def python(self, script: str) -> str:
        return self.run("python", "-Xutf8", "-c", CONNECT + script).replace("\r\n", "\n")


class LinuxWheel(unittest.TestCase):
    emulator: list[str] = []
    interpreter = sys.executable
    programs = "bin"
    source = ["--only-binary=:all:", f"--find-links={PROJECT / 'dist'}", f"secsort=={VERSION}"]
    installed: Environment

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.installed = Environment(scratch.name, cls.emulator, cls.interpreter, cls.programs)
        cls.installed.run("python", *PIP, "install", "--no-index", *cls.source)

    def test_the_main_job_runs(self) -> None:
        printed = self.installed.python("""
secsort.load(db)
for row in db.execute("SELECT * FROM secsort_file('pairs.tsv')"):
    print(*row, sep="\\t")""")
        self.assertEqual(printed, LISTS)

    def test_the_command_runs_it(self) -> None:
        self.assertEqual(self.installed.run("secsort", "pairs.tsv"), LISTS)

    def test_the_versions_agree(self) -> None:
        printed = self.installed.python("""
import importlib.metadata
db.enable_load_extension(True)
db.load_extension(secsort.loadable_path())
print(secsort.__version__, importlib.metadata.version("secsort"),
      *db.execute("SELECT secsort_version()").fetchone())""")
        self.assertEqual(printed.split(), [VERSION] * 3)

    def test_loading_stays_off_or_on_as_it_was(self) -> None:
        printed = self.installed.python("""
for enabled in False, True:
    db.enable_load_extension(enabled)
    secsort.load(db)
    attempt(db.execute, "SELECT load_extension(?)", [secsort.loadable_path()])""")
        self.assertEqual(printed, "OperationalError: not authorized\ndone\n")

    def test_a_python_that_cannot_load_is_told_what_to_do(self) -> None:
        printed = self.installed.python("""
class Unable(sqlite3.Connection):
    load_extension = property()
attempt(secsort.load, sqlite3.connect(":memory:", factory=Unable))""")
        self.assertRegex(printed, "^NotSupportedError: secsort: .*--enable-loadable-sqlite-ext")

    def test_what_is_no_connection_is_named(self) -> None:
        printed = self.installed.python("attempt(secsort.load, db.cursor())")
        self.assertRegex(printed, "^TypeError: secsort: .* not Cursor")

    def test_it_is_marked_as_typed(self) -> None:
        self.assertIn("py.typed", self.installed.python("print(os.listdir(*secsort.__path__))"))


class WindowsWheel(LinuxWheel):
    emulator = [os.environ["WINE"]]
    interpreter = os.environ["WINDOWS_PYTHON"]
    programs = "Scripts"


class GitUrl(LinuxWheel):
    """pip compiles the last commit. Optimising would take long, and other tests cover it."""

    source = [f"git+{PROJECT.as_uri()}"]


if __name__ == "__main__":
    os.environ.update(CFLAGS="-O0", MAKEFLAGS="")
    unittest.main()
