"""MapReduce's secondary sort, as a SQLite extension.

>>> import sqlite3, secsort
>>> db = sqlite3.connect(":memory:")
>>> secsort.load(db)
>>> db.execute("SELECT * FROM secsort('VALUES (1, 10), (1, 9)')").fetchall()
[(1, '9,10')]
"""

import os
import sqlite3
import sys
from typing import Protocol

__all__ = ["load", "loadable_path"]
__version__ = "@VERSION@"

_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")

_CANNOT_LOAD = (
    f"secsort: the sqlite3 module of {sys.executable} was built without extension loading. "
    "Use a Python that has it, such as Debian's, Homebrew's or conda-forge's; or rebuild this one "
    "with PYTHON_CONFIGURE_OPTS=--enable-loadable-sqlite-extensions (pyenv); or connect through "
    "the apsw package. The secsort command works without any of these."
)


class _Connection(Protocol):
    def enable_load_extension(self, enable: bool, /) -> None: ...
    def load_extension(self, path: str, /) -> None: ...


def loadable_path() -> str:
    """The absolute path of the extension, for any program that loads SQLite extensions."""
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "secsort" + _SUFFIX)


def load(db: _Connection) -> None:
    """Loads secsort on a connection of sqlite3, or of a module like it such as apsw.

    If extension loading is off, it is on only during this call.
    Raises sqlite3.NotSupportedError if this Python cannot load extensions at all.
    """
    if not hasattr(db, "load_extension"):
        if isinstance(db, sqlite3.Connection):
            raise sqlite3.NotSupportedError(_CANNOT_LOAD)
        raise TypeError(
            f"secsort: load() takes a sqlite3.Connection, not {type(db).__name__}; "
            "give it the connection that your database library wraps"
        )
    try:
        db.load_extension(loadable_path())
        return
    except Exception as error:  # each module has error classes of its own
        if "not authorized" not in str(error):
            raise
    db.enable_load_extension(True)
    try:
        db.load_extension(loadable_path())
    finally:
        db.enable_load_extension(False)
