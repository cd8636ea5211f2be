/* Plans, keeps and compares the arguments of table-valued functions. */
#include "sqlite/host/arguments.h"

/* SQLite itself checks each constraint after its first 16, even one that we omit, and no NULL
 * passes that check. This bit of idxNum says that an argument is among those. */
enum { OMITTED_MOST = 16, SOME_ARE_CHECKED = 1 << ARGUMENTS_MAX };

void declare_source_values(sqlite3_str *columns) {
  for (int i = 1; i <= SOURCE_VALUES_MOST + 1; i++)
    sqlite3_str_appendf(columns, ", \"?%d\" HIDDEN", i);
}

static bool equates_column(const sqlite3_index_info *index, int constraint, int column) {
  return index->aConstraint[constraint].op == SQLITE_INDEX_CONSTRAINT_EQ &&
         index->aConstraint[constraint].iColumn == column;
}

int argument_constraint(const sqlite3_index_info *index, int column) {
  /* The call's own arguments come after any that WHERE adds. */
  int found = -1;
  for (int i = 0; i < index->nConstraint; i++)
    if (equates_column(index, i, column) && (found < 0 || index->aConstraint[i].usable)) found = i;
  return found;
}

int plan_arguments(sqlite3_index_info *index, int first, int argument_count) {
  int passed = 0;
  for (int argument = 0; argument < argument_count; argument++) {
    int constraint = argument_constraint(index, first + argument);
    if (constraint < 0) continue;
    if (!index->aConstraint[constraint].usable) return SQLITE_CONSTRAINT;
    index->aConstraintUsage[constraint].argvIndex = ++passed;
    index->aConstraintUsage[constraint].omit = true;
    index->idxNum |= 1 << argument;
    if (constraint >= OMITTED_MOST) index->idxNum |= SOME_ARE_CHECKED;
  }
  /* SQLite also asks about each branch of an OR without the arguments. An error here would fail
   * the whole query, so a missing one costs much, and xFilter reports it. */
  index->estimatedCost = index->idxNum & 1 ? 1e6 : 1e50;
  return SQLITE_OK;
}

static bool same_argument(sqlite3_value *kept, sqlite3_value *given) {
  if (!kept || !given) return kept == given;
  Cell a;
  Cell b;
  if (!cell_from_value(kept, &a) || !cell_from_value(given, &b) || a.type != b.type) return false;
  return a.type < CELL_TEXT ? a.integer == b.integer
                            : compare_bytes(a.bytes, a.size, b.bytes, b.size) == 0;
}

bool arguments_unchanged(const Arguments *arguments, int count, int given, sqlite3_value **argv) {
  for (int i = 0; i < count && (given | arguments->given) >> i; i++)
    if (!same_argument(arguments->values[i], given >> i & 1 ? *argv++ : NULL)) return false;
  return true;
}

bool arguments_take(Arguments *arguments, int given, sqlite3_value **argv) {
  for (int i = 0; i < ARGUMENTS_MAX && (given | arguments->given) >> i; i++) {
    sqlite3_value *value = given >> i & 1 ? *argv++ : NULL;
    if (same_argument(arguments->values[i], value)) continue;
    sqlite3_value_free(arguments->values[i]);
    arguments->values[i] = sqlite3_value_dup(value);
    if (value && !arguments->values[i]) return false;
  }
  arguments->given = given;
  return true;
}

void arguments_free(Arguments *arguments) {
  for (int i = 0; i < ARGUMENTS_MAX; i++) sqlite3_value_free(arguments->values[i]);
  *arguments = (Arguments){0};
}

int count_source_values(Session *session, const Arguments *arguments, int first) {
  Context *context = &session->context;
  int value_count = 0;
  for (; first + value_count < ARGUMENTS_MAX && arguments->values[first + value_count];
       value_count++)
    if (arguments->given & SOME_ARE_CHECKED &&
        sqlite3_value_type(arguments->values[first + value_count]) == SQLITE_NULL)
      fail(context, "SQLite cannot pass a NULL among more than %d arguments and conditions",
           OMITTED_MOST);
  if (value_count > SOURCE_VALUES_MOST)
    fail(context,
         "a source takes at most %d values; pass more as one JSON array, and read it with "
         "json_each(?)",
         SOURCE_VALUES_MOST);
  return failed(context) ? -1 : value_count;
}

const char *argument_text(Session *session, sqlite3_value *argument, const char *name) {
  Context *context = &session->context;
  bool absent = !argument || sqlite3_value_type(argument) == SQLITE_NULL;
  const char *text = absent ? "" : (const char *)sqlite3_value_text(argument);
  size_t size = absent ? 0 : (size_t)sqlite3_value_bytes(argument);
  if (!text && (size || sqlite3_value_type(argument) != SQLITE_BLOB))
    session_out_of_memory(session);
  else if (!size && name)
    fail(context, "the %s is %s", name, !argument ? "missing" : absent ? "NULL" : "empty");
  else if (size && strlen(text) != size)
    fail(context, "the %s must not hold a NUL character", name ? name : "options");
  return failed(context) ? NULL : arena_string(context, &session->arena, text, size);
}
