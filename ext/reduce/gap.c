/* A time or a short number is taken from the record's sort key, where it stands as the job read it.
 * Any other cell is read again. */
#include "reduce/gap.h"

/* A REAL is measured as it prints, so that 0.1 lies between 0.2 and 0.3. Text that sorts as a
 * number is measured in the plain form that its term gives back. */
static bool measured_text(Gaps *gaps, const uint8_t *record, uint8_t digits[NUMBER_TEXT_MAX],
                          Cell *text, bool *is_plain) {
  const Codec *codec = gaps->codec;
  size_t first = codec->shape->key_count;
  if (!buffer_reserve(gaps->context, &gaps->places, codec_place_count(codec) * sizeof(Place)))
    return false;
  Place *places = ITEMS(gaps->places, Place);
  Cell cell;
  locate_fields(codec, record, first, codec->terms_shown, places);
  if (!place_cell(gaps->context, places[codec->fields[codec->field_count - 1]], &gaps->scratch,
                  &cell))
    return false;
  if (cell.type == CELL_BLOB) return fail(gaps->context, "gap= cannot measure a BLOB");
  locate_terms(codec, record, first, first + 1, places);
  *is_plain = cell.type != CELL_TEXT || place_has_plain_number(places[first]);
  if (cell.type == CELL_TEXT && *is_plain &&
      !place_cell(gaps->context, places[first], &gaps->scratch, &cell))
    return false;
  *text = cell_as_text(gaps->context->host, &cell, digits);
  return true;
}

/* As Unix seconds, a number of 12 digits is past the year 5000. So it is in some finer unit. */
static bool place_value(Gaps *gaps, const Value *value, GapMark *mark) {
  mark->is_known = true;
  if (!position_of(value, &mark->position))
    return fail(gaps->context, "gap= measures only numbers below 1e19");
  if (!gaps->listing->gap_is_time || value_type(value) == VALUE_TIME ||
      mark->position < (Position)100000000000 * ATTOSECONDS_A_SECOND)
    return true;
  return fail(gaps->context,
              "gap= is a time, but %.0f in order= is too large to be Unix seconds: give gap= as a "
              "plain number, such as 1800000 for 30m in milliseconds",
              value_as_real(value));
}

static bool measure_cell(Gaps *gaps, const uint8_t *record, GapMark *mark) {
  uint8_t printed[NUMBER_TEXT_MAX], digits[VALUE_DIGITS_MAX];
  Cell text = {0};
  bool is_plain = false;
  if (!measured_text(gaps, record, printed, &text, &is_plain)) return false;
  mark->is_known = !is_missing_mark(&text);
  if (!mark->is_known) return true;
  Notation notation = is_plain ? (Notation){.decimal = '.'} : gaps->listing->notation;
  Value value;
  Clues clues = read_value(&text, choose_convention(&notation, 0), digits, &value), culprit;
  const char *doubt = describe_doubt(&notation, clues, &culprit);
  int shown = (int)lesser(text.size, 60);
  if (doubt)
    return fail(gaps->context, "'%.*s' in the first column of order= %s", shown, text.bytes, doubt);
  if (value_type(&value) > VALUE_TIME)
    return fail(gaps->context,
                "gap= needs numbers or times in the first column of order=, not '%.*s'", shown,
                text.bytes);
  return place_value(gaps, &value, mark);
}

static bool mark_record(Gaps *gaps, const uint8_t *record, GapMark *mark) {
  Value value;
  if (!first_order_value(gaps->codec, record, &value)) return measure_cell(gaps, record, mark);
  return place_value(gaps, &value, mark);
}

bool split_at_gaps(Gaps *gaps, const Entry *entries, Buffer *ends) {
  size_t group_count = ITEM_COUNT(*ends, uint32_t), found = 0;
  uint32_t *new_ends = ITEMS(*ends, uint32_t), total = new_ends[group_count - 1];
  /* The old ends wait at the back. As a group has a row at least, the new never overtake them. */
  const uint32_t *old_end = memmove(new_ends + total - group_count, new_ends, ends->size);
  for (uint32_t row = 0; row < total;) {
    GapMark before = {0};
    for (uint32_t end = *old_end++; row < end; row++) {
      if (!mark_record(gaps, entries[row].record, &gaps->last)) return false;
      if (!row) gaps->first = gaps->last;
      if (is_gap(gaps->listing, before, gaps->last)) new_ends[found++] = row;
      before = gaps->last;
    }
    new_ends[found++] = row;
  }
  ends->size = found * sizeof *new_ends;
  return true;
}

void gaps_free(Gaps *gaps) {
  buffer_free(gaps->context, &gaps->places);
  buffer_free(gaps->context, &gaps->scratch);
}
