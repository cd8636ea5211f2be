/* The limits of most fields show that all their cells are plain. */
#include "record/tuple_text.h"

#include "value/quote.h"

#include <math.h>

static void write_integers(FieldStrip *strip, size_t row_count) {
  for (size_t row = 0; row < row_count; row++) {
    uint8_t *text = strip->digits + row * NUMBER_TEXT_MAX;
    strip->number_texts[row] = text_cell(text, integer_text(strip->cells[row].integer, text));
  }
}

static void write_reals(const Host *host, FieldStrip *strip, size_t row_count, bool *odd) {
  uint8_t *text = strip->digits;
  for (size_t first = 0; first < row_count; first += REALS_AT_ONCE) {
    double reals[REALS_AT_ONCE];
    size_t total = lesser(row_count - first, REALS_AT_ONCE);
    for (size_t i = 0; i < total; i++) {
      bool is_finite =
          strip->cells[first + i].type == CELL_REAL && !isinf(strip->cells[first + i].real);
      reals[i] = is_finite ? strip->cells[first + i].real : 0;
      odd[first + i] |= !is_finite;
    }
    text = format_reals(host, reals, total, ',', text, strip->number_texts + first);
  }
}

static bool is_plain_range(uint8_t lowest, uint8_t highest, uint8_t special) {
  return lowest > '"' && (special < lowest || special > highest);
}

static bool are_plain_bytes(const uint8_t *bytes, size_t size, uint8_t special) {
  for (size_t i = 0; i < size; i++)
    if (!is_plain_range(bytes[i], bytes[i], special)) return false;
  return true;
}

/* Whether no cell of the field can be empty, start with a blank, or hold a control byte, a quote or
 * `special`. False may just mean that the scheme cannot tell. */
static bool field_is_plain(const TupleField *field, uint8_t special) {
  for (size_t i = 0; i < field->placeholder_count; i++) {
    const Placeholder *placeholder = &field->placeholders[i];
    if (!placeholder->size || !are_plain_bytes(placeholder->bytes, placeholder->size, special))
      return false;
  }
  if (field->kind == FIELD_INTERNED) return interned_texts_are_plain(field->interned, special);
  if (field->kind != FIELD_TEXT) return is_plain_range('-', '9', special);
  if (!are_plain_bytes(field->prefix, field->prefix_size, special)) return false;
  return field->shortest && is_plain_range(field->lowest, field->highest, special);
}

static void find_odd_texts(const Cell *texts, size_t row_count, uint8_t special, bool *odd) {
  for (size_t row = 0; row < row_count; row++)
    odd[row] |= !texts[row].size | (*texts[row].bytes == ' ') |
                holds_special_byte(texts[row].bytes, texts[row].size, special);
}

static size_t longest_text(const TupleField *field) {
  const int64_t sixteen_digits = 1000000000000000;
  if (field_has_any_text(field)) return field->longest;
  if (field->kind == FIELD_DIGITS) return digits_size(field);
  bool is_short = field->kind == FIELD_INTEGER && field->least > -sixteen_digits &&
                  field->most < sixteen_digits;
  return is_short ? 16 : NUMBER_TEXT_MAX;
}

void read_field_strip(const Host *host, const TupleScheme *scheme, TupleDecoder *decoder,
                      uint32_t column, const uint64_t *tuples, size_t tuple_count,
                      const FieldStyle *style, FieldStrip *strip, bool *odd) {
  const TupleField *field = field_of_column(scheme, column);
  strip->cells = strip->texts = decode_field(scheme, decoder, field, tuples, tuple_count);
  strip->is_text = field_has_any_text(field) || field->kind == FIELD_DIGITS;
  strip->longest = greater(longest_text(field), PLACEHOLDER_SIZE_MAX);
  if (!style) return;
  uint8_t special = style->json ? '\\' : style->special;
  if (strip->is_text) {
    if (!field_is_plain(field, special)) find_odd_texts(strip->texts, tuple_count, special, odd);
    return;
  }
  strip->texts = strip->number_texts;
  for (size_t row = 0; field->placeholder_count && row < tuple_count; row++)
    odd[row] |= strip->cells[row].type != CELL_INTEGER && strip->cells[row].type != CELL_REAL;
  if (style->numbers_need_care || (field->kind == FIELD_REAL && style->reals_need_care))
    memset(odd, true, tuple_count);
  else if (field->kind == FIELD_REAL)
    write_reals(host, strip, tuple_count, odd);
  else
    write_integers(strip, tuple_count);
}
