/* A number becomes a REAL, as SQLite makes of any text, and a time becomes ISO text in UTC. */
#include "expr/conversions.h"

#include "base/names.h"
#include "value/calendar.h"

#include <stdio.h>

static bool is_one_of(const char *name, const char *const *names, size_t name_count) {
  for (size_t i = 0; i < name_count; i++)
    if (same_name(name, names[i])) return true;
  return false;
}

static bool is_call_of_numbers(const Expr *expr) {
  static const char *const names[] = {"abs",   "round", "sign", "ceil", "ceiling", "floor",
                                      "trunc", "sqrt",  "exp",  "ln",   "log",     "log2",
                                      "log10", "mod",   "pow",  "power"};
  return expr->kind == EXPR_CALL && is_one_of(expr->name, names, COUNT_OF(names));
}

static bool takes_time(const Expr *expr, size_t operand) {
  static const char *const of_one_time[] = {"date", "time", "datetime", "julianday", "unixepoch"};
  if (expr->kind != EXPR_CALL) return false;
  if (same_name(expr->name, "strftime")) return operand == 1;
  return same_name(expr->name, "timediff") ||
         (operand == 0 && is_one_of(expr->name, of_one_time, COUNT_OF(of_one_time)));
}

ExprKind argument_kind(const Expr *call, size_t operand) {
  const Expr *given = call->operands[operand];
  if (given->kind == EXPR_LITERAL || gives_number(given) || is_call_of_numbers(given))
    return EXPR_CALL;
  if (is_call_of_numbers(call)) return EXPR_AS_NUMBER;
  return takes_time(call, operand) ? EXPR_AS_TIME : EXPR_CALL;
}

static Cell as_number(const Cell *text, const Value *value) {
  if (!value_is_number(value)) return is_missing_mark(text) ? (Cell){.type = CELL_NULL} : *text;
  Decimal decimal;
  Value to_sqlite = decimal_value(text->bytes, text->size);
  bool is_read_rightly =
      decimal_parse(text->bytes, text->size, &decimal) && !compare_values(value, &to_sqlite);
  return is_read_rightly ? *text : (Cell){.real = value_as_real(value), .type = CELL_REAL};
}

/* Moves past text of this form, in which 0 stands for any digit. */
static bool take_form(Cell *text, const char *form) {
  size_t size = strlen(form);
  for (size_t i = 0; i < size; i++)
    if (i == text->size ||
        (form[i] == '0' ? !is_digit(text->bytes[i]) : text->bytes[i] != (uint8_t)form[i]))
      return false;
  *text = text_cell(text->bytes + size, text->size - size);
  return true;
}

static bool is_time_to_sqlite(Cell text) {
  if (take_form(&text, "0000-00-00") && !take_form(&text, "T") && !take_form(&text, " "))
    return !text.size;
  if (!take_form(&text, "00:00")) return false;
  if (take_form(&text, ":00") && take_form(&text, ".0"))
    while (take_form(&text, "0")) continue;
  if (!take_form(&text, "Z") && !take_form(&text, "+00:00")) take_form(&text, "-00:00");
  return !text.size;
}

static CalendarDate date_at(int64_t seconds) {
  enum { SECONDS_A_YEAR = 31556952 };
  CalendarDate date = {(unsigned)(1971 + seconds / SECONDS_A_YEAR), 1, 1};
  while (date.year && seconds_at_midnight(date) > seconds) date.year--;
  date.month = MONTHS_A_YEAR;
  while (date.month > 1 && seconds_at_midnight(date) > seconds) date.month--;
  date.day += (unsigned)((seconds - seconds_at_midnight(date)) / (HOURS_A_DAY * SECONDS_AN_HOUR));
  return date;
}

static bool as_time(Context *context, Arena *texts, const Value *value, Cell *cell) {
  if (value_type(value) != VALUE_TIME || is_time_to_sqlite(*cell)) return true;
  CalendarDate date = date_at(value->seconds);
  int clock = (int)(value->seconds - seconds_at_midnight(date));
  char text[80];
  int size = snprintf(text, sizeof text, "%04u-%02u-%02u %02d:%02d:%02d.%03d", date.year,
                      date.month, date.day, clock / SECONDS_AN_HOUR, clock / 60 % 60, clock % 60,
                      (int)(value_attoseconds(value) / (ATTOSECONDS_A_SECOND / 1000)));
  *cell = text_cell(arena_string(context, texts, text, (size_t)size), (size_t)size);
  return cell->bytes != NULL;
}

bool convert_arguments(Context *context, Arena *texts, ExprKind kind, const Operand *given,
                       Rows rows, Cell *cells) {
  for (const uint16_t *row = rows.at; row < rows.at + rows.count; row++) {
    Cell *cell = &cells[*row];
    *cell = *operand_cell(given, *row);
    if (cell->type != CELL_TEXT) continue;
    if (kind == EXPR_AS_NUMBER)
      *cell = as_number(cell, operand_value(given, *row));
    else if (!as_time(context, texts, operand_value(given, *row), cell))
      return false;
  }
  return true;
}
