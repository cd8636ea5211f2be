/* Reads such text as secsort_number and secsort_time do. */
#include "expr/read_alone.h"

#include "base/text.h"

enum { DOUBTFUL_TEXT_SHOWN = 60 };

bool read_alone(Context *context, const Expr *expr, const Cell *cell, Arena *digits, Value *value) {
  const Notation *notation = &expr->notation;
  ColumnReading reading;
  if (!read_values(context, cell, 1, choose_convention(notation, 0), digits, value, &reading))
    return false;
  if (!(reading.clues & CLUES_OF_DOUBT)) return true;
  const char *doubt = describe_doubt(notation, reading.clues, &(Clues){0});
  Convention settled = choose_convention(notation, reading.clues);
  if (!doubt) return read_values(context, cell, 1, settled, digits, value, &reading);

  int size = (int)utf8_prefix_size(cell->bytes, cell->size, DOUBTFUL_TEXT_SHOWN);
  if (expr->kind == EXPR_LITERAL) return fail(context, "'%.*s' %s", size, cell->bytes, doubt);
  int source_size = (int)utf8_prefix_size(expr->text, (size_t)expr->text_size, DOUBTFUL_TEXT_SHOWN);
  return fail(context, "'%.*s' from %.*s %s", size, cell->bytes, source_size, expr->text, doubt);
}
