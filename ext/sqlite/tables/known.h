/* The columns that this connection has seen each created table with.
 *
 * SQLite connects a table again whenever it reloads the schema, and then keeps the columns that it
 * is told. If the source is missing just then, as it is halfway through a migration, the table gets
 * its known columns, and so works again once the source is back. */
#pragma once

#include "sqlite/tables/created.h"

/* These two are false if SQLite ran out of memory. Recalling leaves an unknown table as it is. */
bool known_table_note(const CreatedTable *table);
bool known_table_recall(CreatedTable *table);

void known_table_forget(const CreatedTable *table);
