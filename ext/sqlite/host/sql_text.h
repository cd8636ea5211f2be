/* The little that secsort reads of SQL itself: quoted names, and whether a text is a query. */
#pragma once

#include "sqlite/host/session.h"

/* A copy in the session's arena, without surrounding blanks, and unquoted if it is all one quoted
 * name or text. NULL on failure. */
const char *sql_unquote(Session *session, const char *text, size_t size);

/* Whether it starts as SELECT, WITH or VALUES does. */
bool sql_is_query(const char *text);

/* The size without the semicolons and comments at the end. */
size_t sql_statement_size(const char *text);

bool sql_creates_virtual_table(const char *text);
