/* Feeds the rest of a plain scan from the table's pages, which any thread can decode. SQLite's own
 * scan takes several times as long, and all of it on one thread. */
#pragma once

#include "sqlite/host/leaf_page.h"
#include "sqlite/host/session.h"

/* Call it from within `scan`, which then holds its locks, once that has given `*row_count` rows to
 * the feed. It adds the rows that it feeds, and returns true if no more are left. It may stop at
 * any page, or feed none, and the statement must then give the others.
 *
 * The feed's threads use `format`. `scratch` has room for one row. */
bool feed_table_pages(Session *session, sqlite3_stmt *scan, RowFeed *feed, LeafFormat *format,
                      Cell *scratch, uint64_t *row_count);
