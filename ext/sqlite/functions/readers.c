/* secsort_number and secsort_time: SQL's way to the engine's reading of a cell. */
#include "job/options.h"
#include "sqlite/functions/functions.h"
#include "sqlite/host/session.h"
#include "value/value.h"

#include <stdarg.h>
#include <stdio.h>

enum { OPTIONS_ARGUMENT = 1 };

static bool parse_notation(Session *session, Use use, sqlite3_value *argument, Notation *notation) {
  if (sqlite3_value_type(argument) == SQLITE_NULL) return true;
  const char *text = (const char *)sqlite3_value_text(argument);
  if (!text) return session_out_of_memory(session);
  Options options;
  size_t size = (size_t)sqlite3_value_bytes(argument);
  bool parsed = options_parse(&session->context, use, text, size, &options);
  *notation = options.file.notation;
  options_free(&session->context, &options);
  return parsed;
}

/* SQLite keeps the result for the next row if the options are a constant. */
static bool find_notation(sqlite3_context *call, Use use, sqlite3_value *argument,
                          Notation *notation) {
  const Notation *kept = sqlite3_get_auxdata(call, OPTIONS_ARGUMENT);
  if (kept) {
    *notation = *kept;
    return true;
  }
  Session session;
  session_open(&session, sqlite3_context_db_handle(call));
  bool parsed = parse_notation(&session, use, argument, notation);
  if (!parsed) session_report_to_call(&session, call);
  session_close(&session);
  Notation *copy = parsed ? sqlite3_malloc64(sizeof *copy) : NULL;
  if (copy) {
    *copy = *notation;
    sqlite3_set_auxdata(call, OPTIONS_ARGUMENT, copy, sqlite3_free);
  }
  return parsed;
}

__attribute__((format(printf, 2, 3))) static void refuse_call(sqlite3_context *call,
                                                              const char *format, ...) {
  char message[MESSAGE_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  Session session;
  session_open(&session, sqlite3_context_db_handle(call));
  fail(&session.context, "%s", message);
  session_report_to_call(&session, call);
  session_close(&session);
}

/* The cell is read as a column of its own. */
static void read_lone_cell(sqlite3_context *call, Use use, const Cell *cell,
                           const Notation *notation) {
  uint8_t digits[VALUE_DIGITS_MAX];
  Value value;
  Clues culprit, clues = read_value(cell, choose_convention(notation, 0), digits, &value);
  bool wanted = use == USE_NUMBER ? value_is_number(&value) : value_type(&value) == VALUE_TIME;
  if (!wanted) return;
  if (clues & CLUES_OF_UNKNOWN_ZONE) {
    refuse_call(call, "'%.*s' in %s " UNKNOWN_ZONE_COMPLAINT, (int)cell->size, cell->bytes,
                use_name(use));
    return;
  }
  const char *doubt = clues & ~CLUES_OF_UNITS ? describe_doubt(notation, clues, &culprit) : NULL;
  if (doubt) {
    refuse_call(call, "'%.*s' in %s %s (its options are its second argument)", (int)cell->size,
                cell->bytes, use_name(use), doubt);
    return;
  }
  Cell result = value_as_cell(&value);
  result_cell(call, &result);
}

static void read_argument(sqlite3_context *call, Use use, int argc, sqlite3_value **argv) {
  Notation notation = {0};
  Cell cell;
  if (argc != 1 && argc != 2)
    refuse_call(call, "the call is %s(x [, options])", use_name(use));
  else if (!cell_from_value(argv[0], &cell))
    sqlite3_result_error_nomem(call);
  else if (argc == 1 || find_notation(call, use, argv[OPTIONS_ARGUMENT], &notation))
    read_lone_cell(call, use, &cell, &notation);
}

static void number_scalar(sqlite3_context *call, int argc, sqlite3_value **argv) {
  read_argument(call, USE_NUMBER, argc, argv);
}

static void time_scalar(sqlite3_context *call, int argc, sqlite3_value **argv) {
  read_argument(call, USE_TIME, argc, argv);
}

const Function number_function = {.scalar = number_scalar};
const Function time_function = {.scalar = time_scalar};
