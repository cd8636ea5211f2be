/* Tells SQLite's files from input and output.
 *
 * On POSIX, closing any descriptor of a file drops every lock that the process holds on it. If a
 * job opened and closed a database that some connection is writing, another process could write
 * too. */
#pragma once

/* If `path` is, or would be, a database or its journal, says so in words that follow "it is".
 * Otherwise NULL. `own` lists the connection's databases up to a NULL, or is NULL. */
const char *describe_database_file(const char *path, const char *const *own);
