/* A list on the connection. A table is known by its schema, its name and its arguments. */
#include "sqlite/tables/known.h"

typedef struct {
  KnownTable link;
  Declaration declared;
  bool is_innocuous;
  char texts[]; /* what it is known by, and then its columns; each is terminated */
} KnownColumns;

enum { NAMING_TEXTS = 4 };

static const char *known_text(const CreatedTable *table, size_t which) {
  const char *texts[] = {table->own_schema, table->name, table->source, table->options,
                         table->columns};
  return texts[which] ? texts[which] : "";
}

/* The link that leads to the table, or the last, which is NULL. Sets its columns if it is found. */
static KnownTable **find_known_table(const CreatedTable *table, const char **columns) {
  KnownTable **link = &table->head.connection->known_tables;
  for (; *link; link = &(*link)->next) {
    const char *text = ((KnownColumns *)*link)->texts;
    size_t same = 0;
    for (; same < NAMING_TEXTS && strcmp(text, known_text(table, same)) == 0; same++)
      text += strlen(text) + 1;
    *columns = text;
    if (same == NAMING_TEXTS) break;
  }
  return link;
}

void known_table_forget(const CreatedTable *table) {
  const char *columns = NULL;
  KnownTable **link = find_known_table(table, &columns), *known = *link;
  if (known) *link = known->next;
  module_release(known);
}

bool known_table_note(const CreatedTable *table) {
  known_table_forget(table);
  size_t size = sizeof(KnownColumns);
  for (size_t i = 0; i <= NAMING_TEXTS; i++) size += strlen(known_text(table, i)) + 1;
  KnownColumns *known = module_allocate(size);
  if (!known) return false;
  known->link.next = table->head.connection->known_tables;
  known->declared = table->declared;
  known->is_innocuous = table->is_innocuous;
  char *end = known->texts;
  for (size_t i = 0; i <= NAMING_TEXTS; i++) {
    size_t text_size = strlen(known_text(table, i)) + 1;
    memcpy(end, known_text(table, i), text_size);
    end += text_size;
  }
  table->head.connection->known_tables = &known->link;
  return true;
}

bool known_table_recall(CreatedTable *table) {
  const char *columns = NULL;
  const KnownColumns *known = (KnownColumns *)*find_known_table(table, &columns);
  if (!known) return true;
  table->declared = known->declared;
  table->is_innocuous = known->is_innocuous;
  table->columns = sqlite3_mprintf("%s", columns);
  return table->columns != NULL;
}
