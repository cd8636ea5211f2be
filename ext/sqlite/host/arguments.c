/* Plans, keeps and compares the arguments of table-valued functions. */
#include "sqlite/host/arguments.h"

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

bool arguments_unchanged(const Arguments *arguments, int given, sqlite3_value **argv) {
  for (int i = 0; i < ARGUMENTS_MAX; i++)
    if (!same_argument(arguments->values[i], given >> i & 1 ? *argv++ : NULL)) return false;
  return true;
}

bool arguments_take(Arguments *arguments, int given, sqlite3_value **argv) {
  arguments_free(arguments);
  for (int i = 0; i < ARGUMENTS_MAX; i++) {
    if (!(given >> i & 1)) continue;
    arguments->values[i] = sqlite3_value_dup(*argv++);
    if (!arguments->values[i]) return false;
  }
  return true;
}

void arguments_free(Arguments *arguments) {
  for (int i = 0; i < ARGUMENTS_MAX; i++) sqlite3_value_free(arguments->values[i]);
  *arguments = (Arguments){0};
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
