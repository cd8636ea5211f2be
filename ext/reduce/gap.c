/* Reads numbers and ISO 8601 dates and times as fixed-point positions, and measures between them.
 */
#include "reduce/gap.h"

#define POSITION_UNIT 1000000000000000000
enum { POSITION_PLACES = 18, POSITION_WHOLE_MAX = 19, SECONDS_A_DAY = 86400 };

static Position decimal_position(const Decimal *decimal) {
  int64_t integer;
  if (decimal_to_integer(decimal, &integer)) return (Position)integer * POSITION_UNIT;
  int64_t places = decimal->exponent + POSITION_PLACES;
  size_t given = places < 0 ? 0 : lesser((size_t)places, decimal_digit_count(decimal));
  Position position = 0;
  for (size_t i = 0; i < given; i++) position = position * 10 + decimal_digit(decimal, i);
  if ((places -= (int64_t)given) >= POSITION_PLACES)
    position *= POSITION_UNIT, places -= POSITION_PLACES;
  while (places-- > 0) position *= 10;
  return decimal->negative ? -position : position;
}

typedef struct {
  const uint8_t *at, *end;
} TimeText;

static bool take_time_mark(TimeText *text, char mark) {
  bool found = text->at < text->end && *text->at == (uint8_t)mark;
  text->at += found;
  return found;
}

static bool take_time_field(TimeText *text, int digits, int least, int most, int *value) {
  for (*value = 0; digits--; text->at++) {
    if (text->at == text->end || !is_digit(*text->at)) return false;
    *value = *value * 10 + (*text->at - '0');
  }
  return *value >= least && *value <= most;
}

/* Years are counted from March, which puts the leap day last. */
static bool take_date(TimeText *text, int64_t *seconds) {
  int year, month, day;
  if (!take_time_field(text, 4, 0, 9999, &year) || !take_time_mark(text, '-') ||
      !take_time_field(text, 2, 1, 12, &month) || !take_time_mark(text, '-') ||
      !take_time_field(text, 2, 1, 31, &day))
    return false;
  year += month < 3 ? 399 : 400;
  int64_t days =
      year * 365 + year / 4 - year / 100 + year / 400 + ((month + 9) % 12 * 153 + 2) / 5 + day;
  *seconds = days * SECONDS_A_DAY;
  return true;
}

static bool take_clock(TimeText *text, int64_t *seconds, int64_t *fraction) {
  int hour, minute, second = 0;
  if (!take_time_field(text, 2, 0, 24, &hour) || !take_time_mark(text, ':') ||
      !take_time_field(text, 2, 0, 59, &minute) ||
      (take_time_mark(text, ':') && !take_time_field(text, 2, 0, 60, &second)))
    return false;
  *seconds += hour * 3600 + minute * 60 + second;
  if (take_time_mark(text, '.') || take_time_mark(text, ','))
    for (int64_t unit = POSITION_UNIT; text->at < text->end && is_digit(*text->at); text->at++)
      *fraction += (*text->at - '0') * (unit /= 10);
  return true;
}

static bool take_zone(TimeText *text, int64_t *seconds) {
  int hours, minutes = 0;
  take_time_mark(text, ' ');
  if (take_time_mark(text, 'Z') || take_time_mark(text, 'z') || text->at == text->end) return true;
  int sign = take_time_mark(text, '-') ? -1 : take_time_mark(text, '+');
  if (!sign || !take_time_field(text, 2, 0, 23, &hours)) return false;
  take_time_mark(text, ':');
  if (text->at < text->end && !take_time_field(text, 2, 0, 59, &minutes)) return false;
  *seconds -= (int64_t)sign * (hours * 3600 + minutes * 60);
  return true;
}

/* A date, a time of day, or both. */
static bool time_position(const Cell *cell, Position *position) {
  TimeText text = {cell->bytes, cell->bytes + cell->size};
  int64_t seconds = 0, fraction = 0;
  bool has_clock = true;
  if (take_date(&text, &seconds))
    has_clock =
        take_time_mark(&text, 'T') || take_time_mark(&text, 't') || take_time_mark(&text, ' ');
  else
    text.at = cell->bytes;
  if (has_clock && !(take_clock(&text, &seconds, &fraction) && take_zone(&text, &seconds)))
    return false;
  *position = (Position)seconds * POSITION_UNIT + fraction;
  return text.at == text.end;
}

static bool position_of(Context *context, const Cell *cell, Position *position) {
  uint8_t digits[NUMBER_TEXT_MAX];
  Decimal decimal;
  if (cell->type == CELL_INTEGER) {
    *position = (Position)cell->integer * POSITION_UNIT;
    return true;
  }
  if (cell->type == CELL_BLOB) return fail(context, "gap cannot measure a BLOB");
  Cell text = cell_as_text(context->host, cell, digits);
  if (!decimal_parse(text.bytes, text.size, &decimal))
    return time_position(&text, position) ||
           fail(context, "gap needs numbers or ISO 8601 times in the first order term, not '%.*s'",
                (int)lesser(text.size, 60), text.bytes);
  if (decimal.exponent > POSITION_WHOLE_MAX)
    return fail(context, "gap measures only numbers below 1e19");
  *position = decimal_position(&decimal);
  return true;
}

static bool prepare_gaps(Gaps *gaps) {
  Cell widest = text_cell(gaps->gap, strlen(gaps->gap));
  return position_of(gaps->context, &widest, &gaps->widest) &&
         buffer_reserve(gaps->context, &gaps->places,
                        codec_place_count(gaps->codec) * sizeof(Place));
}

/* A REAL is measured as it prints, so that 0.1 lies between 0.2 and 0.3. Text in numeric order is
 * measured as it sorts, which may be a respelling. */
static bool measured_cell(Gaps *gaps, const uint8_t *record, Cell *cell) {
  const Codec *codec = gaps->codec;
  size_t first = codec->shape->key_count;
  Place *places = ITEMS(gaps->places, Place);
  locate_fields(codec, record, first, codec->terms_shown, places);
  Place given = places[codec->fields[codec->field_count - 1]];
  if (!place_cell(gaps->context, given, &gaps->scratch, cell)) return false;
  if (given.term || cell->type != CELL_TEXT || codec->terms[first].collation != COLLATE_NUMERIC)
    return true;
  locate_terms(codec, record, first, first + 1, places);
  return place_cell(gaps->context, places[first], &gaps->scratch, cell);
}

bool jumps_gap(Gaps *gaps, const uint8_t *record, bool *jumps) {
  Position last = gaps->position;
  Cell cell;
  if ((!gaps->places.bytes && !prepare_gaps(gaps)) || !measured_cell(gaps, record, &cell))
    return false;
  bool had_position = gaps->has_position;
  gaps->has_position = cell.type != CELL_NULL;
  if (gaps->has_position && !position_of(gaps->context, &cell, &gaps->position)) return false;
  *jumps = had_position && gaps->has_position &&
           (gaps->position - last > gaps->widest || last - gaps->position > gaps->widest);
  return true;
}

void gaps_free(Gaps *gaps) {
  buffer_free(gaps->context, &gaps->places);
  buffer_free(gaps->context, &gaps->scratch);
}
