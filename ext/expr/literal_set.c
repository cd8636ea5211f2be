/* A hash table only finds the literals that might be equal; compare.c has the last word. Text is
 * filed by its bytes, and a number by its nearest double, which equal numbers share. The literal
 * '200' is filed both ways, since it equals the text 200 and the INTEGER 200. */
#include "expr/literal_set.h"

#include "base/hash.h"
#include "base/simd/vector.h"
#include "expr/compare.h"

typedef struct {
  uint64_t hash;
  const Expr *literal; /* NULL if the slot is vacant */
} LiteralSlot;

struct LiteralSet {
  const Expr *subject;
  bool has_null, has_number, has_text;
  size_t slot_mask;
  LiteralSlot slots[];
};

ALWAYS_INLINE uint64_t hash_of_number(double number) {
  double unsigned_zero = number + 0.0;
  return hash_word(load64(&unsigned_zero), 0) >> 32;
}

ALWAYS_INLINE double nearest_double(const Value *value) {
  return value->detail == VALUE_FIXED ? (double)value->units : value_as_real(value);
}

static void file_literal(LiteralSet *set, uint64_t hash, const Expr *literal) {
  size_t slot = hash & set->slot_mask;
  for (; set->slots[slot].literal; slot = (slot + 1) & set->slot_mask)
    if (set->slots[slot].hash == hash && same_expr(set->slots[slot].literal, literal)) return;
  set->slots[slot] = (LiteralSlot){hash, literal};
}

const LiteralSet *literal_set_new(Context *context, Arena *arena, const Expr *in) {
  size_t slot_count = 64;
  while (slot_count < 4 * in->operand_count) slot_count *= 2;
  LiteralSet *set = arena_zeroed(context, arena, sizeof *set + slot_count * sizeof *set->slots);
  if (!set) return NULL;
  set->subject = in->operands[0];
  set->slot_mask = slot_count - 1;
  for (size_t i = 1; i < in->operand_count; i++) {
    const Expr *literal = in->operands[i];
    const Cell *cell = &literal->cell;
    bool has_bytes = cell->type == CELL_TEXT || cell->type == CELL_BLOB;
    set->has_null |= cell->type == CELL_NULL;
    set->has_number |= is_stored_number(cell);
    set->has_text |= has_bytes;
    if (has_bytes) file_literal(set, hash_bytes(cell->bytes, cell->size, 0), literal);
    if (is_quantity(&literal->value))
      file_literal(set, hash_of_number(nearest_double(&literal->value)), literal);
  }
  return set;
}

ALWAYS_INLINE bool equals_literal(const LiteralSet *set, const Expr *literal,
                                  const Operand *operand, size_t row) {
  const Cell *cell = operand_cell(operand, row);
  if (cell->type == CELL_TEXT && literal->cell.type == CELL_TEXT)
    return cell->size == literal->cell.size &&
           same_bytes(cell->bytes, literal->cell.bytes, cell->size);
  if (literal->cell.type == CELL_INTEGER && operand_value(operand, row)->detail == VALUE_FIXED)
    return operand_value(operand, row)->units == literal->cell.integer;
  ComparisonRule equality = comparison_between(EXPR_EQUAL, set->subject, literal);
  Operand other = literal_operand(literal);
  return compare_row(&equality, operand, &other, row) == TRUTH_TRUE;
}

ALWAYS_INLINE bool set_holds(const LiteralSet *set, uint64_t hash, const Operand *operand,
                             size_t row) {
  for (size_t slot = hash;; slot++) {
    const LiteralSlot *found = &set->slots[slot & set->slot_mask];
    if (!found->literal) return false;
    if (found->hash == hash && equals_literal(set, found->literal, operand, row)) return true;
  }
}

ALWAYS_INLINE Truth find_row_in_set(const LiteralSet *set, const Operand *operand, size_t row) {
  const Cell *cell = operand_cell(operand, row);
  if (cell->type == CELL_NULL) return TRUTH_UNKNOWN;
  Truth absent = set->has_null ? TRUTH_UNKNOWN : TRUTH_FALSE;
  double number = 0;
  if (is_stored_number(cell)) {
    number = cell->type == CELL_REAL ? cell->real : (double)cell->integer;
  } else {
    if (set->has_text && set_holds(set, hash_bytes(cell->bytes, cell->size, 0), operand, row))
      return TRUTH_TRUE;
    if (!set->has_number) return absent;
    const Value *value = operand_value(operand, row);
    if (!is_quantity(value)) return (Truth)greater(absent, truth_of_no_number(operand, row));
    number = nearest_double(value);
  }
  return set_holds(set, hash_of_number(number), operand, row) ? TRUTH_TRUE : absent;
}

void find_in_literal_set(const LiteralSet *set, const Operand *operand, Rows rows, Truth *truths) {
  for (size_t i = 0; i < rows.count; i++)
    truths[rows.at[i]] = find_row_in_set(set, operand, rows.at[i]);
}
