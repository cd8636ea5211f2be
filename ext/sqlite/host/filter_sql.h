/* where= as SQL that a table's indexes can serve. */
#pragma once

#include "expr/tree.h"
#include "sqlite/host/table_source.h"

/* A condition that holds for every row that the bound filter keeps, and perhaps for others. It is
 * made for the table's present rows, and lasts as long as the session. NULL if there is none. */
const char *filter_as_sql(const TableSource *table, const Expr *filter, bool utf16);
