"""Small questions of a large indexed table, each prepared once and asked again and again."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from cache import SQLITE3, Data, kept
from contest import OURS, Contender, Output, beside, load, shell, sql_text
from in_sqlite import LAP

COMMENTS_OF_A_POST = 400

TABLES = (
    "CREATE VIRTUAL TABLE threads USING secsort(comments, key=post, value=body, order=at)",
    "CREATE VIRTUAL TABLE latest USING"
    " secsort(comments, key=post, value=body, order=at desc, limit=3)",
)


def database(data: Data) -> Path:
    """Comments that came in over time, for posts in no order. `t` has ten rows."""
    posts = max(data.rows // COMMENTS_OF_A_POST, 1)
    script = [
        load("secsort"),
        "CREATE TABLE posts(id INTEGER PRIMARY KEY)",
        "CREATE TABLE comments(id INTEGER PRIMARY KEY, post INTEGER, at INTEGER, body TEXT)",
        f"INSERT INTO posts SELECT value FROM generate_series(0, {posts - 1})",
        f"INSERT INTO comments SELECT value, (value * value + {data.seed}) % 1000003 % {posts},"
        f" 1700000000 + value * 7, 'comment ' || value FROM generate_series(1, {data.rows})",
        "CREATE INDEX by_time ON comments(post, at)",
        "CREATE TABLE t(k TEXT, v INTEGER)",
        "INSERT INTO t SELECT 'key' || (id % 3), post FROM comments WHERE id <= 10",
        *TABLES,
    ]

    def make(path: Path) -> None:
        subprocess.run([SQLITE3, "-bail", path, *script], stdout=subprocess.DEVNULL, check=True)

    return kept(data.name("comments", "db"), make)


@dataclass(frozen=True)
class Question:
    """Two spellings of one question. ?1 is a post."""

    ours: str
    plain: str
    repeats: int

    def __call__(self, data: Data) -> list[Contender]:
        path, posts = database(data), max(data.rows // COMMENTS_OF_A_POST, 1)

        def contender(name: str, sql: str) -> Contender:
            rerun = f"SELECT rerun({sql_text(sql)}, {self.repeats}, {posts})"
            # With the pages cached and one transaction, SQLite's own share is as small as it gets.
            set_up = (load("secsort"), "PRAGMA cache_size = -200000", "BEGIN", rerun)
            command = shell(*set_up, LAP, rerun, LAP, database=beside(path))
            return Contender(name, command, path, self.repeats, Output.PRINTED_DIGEST)

        return [contender(OURS, self.ours), contender("plain SQL", self.plain)]


def listed(post: str, order: str) -> str:
    rows = f"SELECT body FROM comments WHERE post = {post} ORDER BY {order}"
    return f"SELECT group_concat(body) FROM ({rows})"


TWENTY = "WHERE posts.id BETWEEN ?1 AND ?1 + 19"

ONE_LIST = Question("SELECT body FROM threads WHERE post = ?1", listed("?1", "at"), 1000)
ONE_TOP = Question(
    "SELECT body FROM latest WHERE post = ?1", listed("?1", "at DESC LIMIT 3"), 30000
)
TWENTY_TOPS = Question(
    f"SELECT id, body FROM posts JOIN latest ON post = id {TWENTY}",
    f"SELECT id, ({listed('posts.id', 'at DESC LIMIT 3')}) FROM posts {TWENTY}",
    2000,
)
EVERY_TOP = Question(
    "SELECT * FROM latest",
    f"SELECT id, ({listed('posts.id', 'at DESC LIMIT 3')}) FROM posts",
    30,
)
TEN_ROWS = Question(
    "SELECT * FROM secsort('t')",
    "SELECT k, group_concat(v) FROM (SELECT k, v FROM t ORDER BY k, v) GROUP BY k",
    30000,
)


def lists_where(condition: str, limit: str = "") -> Question:
    plain = f"SELECT id, ({listed('posts.id', 'at')}) FROM posts WHERE id {condition} {limit}"
    return Question(f"SELECT * FROM threads WHERE post {condition} {limit}", plain, 100)


LISTED_KEYS = lists_where("IN (?1, ?1 + 300, ?1 + 600)")
RANGE_OF_KEYS = lists_where("BETWEEN ?1 AND ?1 + 9")
PAGE_OF_KEYS = lists_where(">= ?1", "LIMIT 10")
