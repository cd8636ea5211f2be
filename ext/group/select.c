/* Most jobs list whole groups, and cost here a step for each group. The others look at each row. */
#include "group/select.h"

enum { GROUP_STRIDE = 16 };

/* A stretch whose ends share a key is passed over. Any other is searched without branching. */
VECTORISED(size_t, find_group_ends, (const Entry *entries, size_t total, uint32_t *ends),
           (entries, total, ends)) {
  size_t found = 0;
  for (size_t first = 0, last; first + 1 < total; first = last) {
    last = lesser(first + GROUP_STRIDE, total - 1);
    if (records_share_key(entries[first].record, entries[last].record)) continue;
    for (size_t i = first; i < last; i++) {
      ends[found] = (uint32_t)i + 1;
      found += !records_share_key(entries[i].record, entries[i + 1].record);
    }
  }
  ends[found] = (uint32_t)total;
  return found + 1;
}

bool find_groups(Context *context, GroupedTask *grouped) {
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  Buffer *ends = &grouped->group_ends;
  ends->size = 0;
  if (!buffer_reserve(context, ends, total * sizeof(uint32_t))) return false;
  if (total)
    ends->size = sizeof(uint32_t) * find_group_ends(ITEMS(grouped->task.entries, Entry), total,
                                                    ITEMS(*ends, uint32_t));
  return true;
}

void grouped_task_free(Context *context, GroupedTask *grouped) {
  task_free(context, &grouped->task);
  buffer_free(context, &grouped->group_ends);
  buffer_free(context, &grouped->pieces);
}

static size_t order_terms_on(const Shape *shape, uint32_t column) {
  size_t found = 0;
  for (size_t i = 0; i < shape->order_count; i++) found += shape->orders[i].column == column;
  return found;
}

bool repeats_always_tie(const Shape *shape) {
  for (size_t i = 0; i < shape->order_count; i++) {
    size_t value = 0;
    while (value < shape->value_count && shape->values[value] != shape->orders[i].column) value++;
    if (value == shape->value_count) return false;
  }
  for (size_t i = 0; i < shape->value_count; i++)
    if (order_terms_on(shape, shape->values[i]) != 1) return false;
  return true;
}

bool gap_needs_field(const Shape *shape, const Listing *listing) {
  return listing->gap && shape->orders[0].collation != COLLATE_BINARY &&
         shape->orders[0].collation != COLLATE_NUMERIC;
}

static bool prepare_selector(Selector *selector) {
  const Listing *listing = selector->listing;
  Cell gap = text_cell(listing->gap, listing->gap ? strlen(listing->gap) : 0);
  selector->repeats_tie = listing->distinct && repeats_always_tie(selector->codec->shape);
  selector->prepared = (!listing->gap || position_of(selector->context, &gap, &selector->gap)) &&
                       buffer_reserve(selector->context, &selector->places,
                                      codec_place_count(selector->codec) * sizeof(Place));
  return selector->prepared;
}

static bool append_identity(Selector *selector, const uint8_t *record, size_t value) {
  const Codec *codec = selector->codec;
  const Shape *shape = codec->shape;
  Place *places = ITEMS(selector->places, Place);
  for (size_t i = shape->key_count; i < codec->term_count; i++) {
    if (!shape_term(shape, i)->named || shape_term(shape, i)->column != shape->values[value])
      continue;
    locate_terms(codec, record, shape->key_count, i + 1, places);
    size_t size = (size_t)(term_skip(places[i].term, places[i].at) - places[i].at);
    bool added = buffer_append(selector->context, &selector->identity, places[i].at, size);
    if (record_has_originals(record)) locate_payload(codec, record, places);
    return added;
  }
  static const TermKey exact_term;
  bool exact = true;
  Cell cell;
  if (!place_cell(selector->context, places[codec->fields[shape->key_count + value]],
                  &selector->scratch, &cell) ||
      !buffer_reserve(selector->context, &selector->identity, term_room(cell.size)))
    return false;
  buffer_end_at(&selector->identity,
                term_encode_any(buffer_end(&selector->identity), &exact_term, &cell, &exact));
  return true;
}

bool identify_value(Selector *selector, const uint8_t *record) {
  const Codec *codec = selector->codec;
  selector->identity.size = 0;
  locate_fields(codec, record, codec->shape->key_count, codec->terms_shown,
                ITEMS(selector->places, Place));
  for (size_t i = 0; i < codec->shape->value_count; i++)
    if (!append_identity(selector, record, i)) return false;
  return buffer_reserve(selector->context, &selector->identity, 0);
}

static bool see_value(Selector *selector, const uint8_t *record, bool *repeat) {
  size_t known = dictionary_count(&selector->seen);
  uint32_t id;
  if (!identify_value(selector, record) ||
      !dictionary_add(selector->context, &selector->seen, selector->identity.bytes,
                      selector->identity.size, &id))
    return false;
  *repeat = id < known;
  return true;
}

static bool is_known_duplicate(Selector *selector, uint64_t row, bool *repeat) {
  for (Buffer *block = &selector->duplicate_block;; selector->duplicate_at++) {
    if (selector->duplicate_at == ITEM_COUNT(*block, uint64_t)) {
      if (selector->duplicates_offset == spool_size(selector->duplicates)) return true;
      if (!spool_read_block(selector->context, selector->duplicates, &selector->duplicates_offset,
                            block))
        return false;
      selector->duplicate_at = 0;
    }
    uint64_t duplicate = ITEMS(*block, uint64_t)[selector->duplicate_at];
    *repeat = duplicate == row;
    if (duplicate >= row) return true;
  }
}

static bool records_are_identical(const uint8_t *a, const uint8_t *b) {
  return same_bytes(a, b, lesser(record_size(a), record_size(b)));
}

/* Values are looked up only where the records alone cannot tell: so `seen` may lack `last`. */
static bool is_repeat(Selector *selector, const uint8_t *record, uint64_t row, bool *repeat) {
  const uint8_t *last = selector->last_listable;
  selector->last_listable = record;
  *repeat = false;
  if (selector->duplicates) return is_known_duplicate(selector, row, repeat);
  if (!last || (selector->repeats_tie && compare_records(last, record))) {
    dictionary_clear(&selector->seen);
    return true;
  }
  if ((*repeat = records_are_identical(last, record))) return true;
  if (selector->listing->distinct == DISTINCT_ADJACENT) dictionary_clear(&selector->seen);
  return (dictionary_count(&selector->seen) || see_value(selector, last, repeat)) &&
         see_value(selector, record, repeat);
}

static bool jumps_gap(Selector *selector, const uint8_t *record, bool *jumps) {
  const Codec *codec = selector->codec;
  size_t first = codec->shape->key_count;
  Place *places = ITEMS(selector->places, Place), *place = &places[first];
  Position last = selector->position;
  Cell cell;
  locate_terms(codec, record, first, first + 1, places);
  if (codec->options.keeps_first_order) {
    locate_fields(codec, record, first, codec->terms_shown, places);
    place = &places[codec->fields[codec->field_count - 1]];
  }
  if (!place_cell(selector->context, *place, &selector->scratch, &cell)) return false;
  bool had_position = selector->has_position;
  selector->has_position = cell.type != CELL_NULL;
  if (selector->has_position && !position_of(selector->context, &cell, &selector->position))
    return false;
  *jumps = had_position && selector->has_position &&
           (selector->position - last > selector->gap || last - selector->position > selector->gap);
  return true;
}

static Piece *add_piece(Selector *selector, GroupedTask *grouped, size_t row, size_t first,
                        bool opens) {
  Piece *piece = buffer_push(selector->context, &grouped->pieces, sizeof *piece);
  if (opens) selector->place = selector->listing->rows ? selector->listed : 0;
  if (piece)
    *piece = (Piece){.key_record = ITEMS(grouped->task.entries, Entry)[row].record,
                     .first = (uint32_t)first,
                     .part = selector->part,
                     .opens = opens,
                     .place = selector->place};
  return piece;
}

static void start_group(Selector *selector) {
  selector->listed = 0;
  selector->last_listable = NULL;
}

static uint32_t range_part_at(const Selector *selector, size_t row) {
  return part_by_range(&selector->codec->shape->partitioning, selector->rows_before + row,
                       selector->range_rows);
}

/* With no key to keep together, a range part may end wherever the order moves on. */
static bool cuts_range_in_group(const Selector *selector, size_t first, size_t end) {
  return selector->range_rows && !selector->codec->shape->key_count && first < end &&
         range_part_at(selector, end - 1) != selector->part;
}

static void list_in_piece(Selector *selector, Piece *piece, size_t listed) {
  piece->count += (uint32_t)listed;
  selector->listed += listed;
  selector->place += listed;
}

static bool select_rows(Selector *selector, GroupedTask *grouped, Piece *piece, size_t end) {
  const Listing *listing = selector->listing;
  Entry *entries = ITEMS(grouped->task.entries, Entry);
  const uint8_t *previous = piece->opens ? NULL : selector->last_record.bytes;
  bool may_cut = cuts_range_in_group(selector, piece->first, end);
  for (size_t row = piece->first; row < end; row++) {
    const uint8_t *record = entries[row].record;
    bool jumps = false, repeat = false;
    if (listing->gap && !jumps_gap(selector, record, &jumps)) return false;
    bool cut = may_cut && previous && compare_records(previous, record) &&
               range_part_at(selector, row) != selector->part;
    previous = record;
    if (jumps) start_group(selector);
    if (cut) selector->part = range_part_at(selector, row);
    if ((jumps || cut) &&
        !(piece = add_piece(selector, grouped, row, piece->first + piece->count, true)))
      return false;
    if (selector->listed == listing->limit && !listing->gap && !may_cut) break;
    if (selector->listed == listing->limit ||
        (selector->has_unlisted && record_is_unlisted(record)))
      continue;
    if (listing->distinct && !is_repeat(selector, record, selector->rows_before + row, &repeat))
      return false;
    entries[piece->first + piece->count] = entries[row];
    list_in_piece(selector, piece, !repeat);
  }
  return true;
}

static bool looks_at_rows(const Selector *selector) {
  return selector->listing->gap || selector->listing->distinct || selector->has_unlisted;
}

static bool select_group(Selector *selector, GroupedTask *grouped, size_t first, size_t end) {
  const Listing *listing = selector->listing;
  const uint8_t *record = ITEMS(grouped->task.entries, Entry)[first].record;
  bool opens =
      first || !selector->rows_before || !records_share_key(record, selector->last_record.bytes);
  if (opens) {
    start_group(selector);
    selector->has_position = false;
    selector->part = selector->range_rows ? range_part_at(selector, first)
                                          : record_part(selector->codec, record);
  }
  Piece *piece = add_piece(selector, grouped, first, first, opens);
  if (!piece) return false;
  if (looks_at_rows(selector) || cuts_range_in_group(selector, first, end))
    return select_rows(selector, grouped, piece, end);
  list_in_piece(selector, piece, lesser(end - first, listing->limit - selector->listed));
  return true;
}

/* What select_group comes to when no group goes on from before and no row need be looked at. */
static bool select_whole_groups(Selector *selector, GroupedTask *grouped, const uint32_t *ends,
                                size_t group_count) {
  const Entry *entries = ITEMS(grouped->task.entries, Entry);
  const Codec *codec = selector->codec;
  uint64_t limit = selector->listing->limit;
  Piece *pieces = buffer_push(selector->context, &grouped->pieces, group_count * sizeof *pieces);
  for (size_t i = 0; pieces && i < group_count; i++) {
    const uint8_t *record = entries[ends[i]].record;
    pieces[i] = (Piece){
        record, ends[i], (uint32_t)lesser(ends[i + 1] - ends[i], limit), record_part(codec, record),
        true,   0};
  }
  return pieces != NULL;
}

static bool select_groups(Selector *selector, GroupedTask *grouped) {
  const uint32_t *ends = ITEMS(grouped->group_ends, uint32_t);
  size_t total = ITEM_COUNT(grouped->group_ends, uint32_t);
  for (size_t i = 0; i < total; i++) {
    if (i == 1 && !looks_at_rows(selector) && !selector->range_rows) {
      if (!select_whole_groups(selector, grouped, ends, total - 2)) return false;
      i = total - 1;
    }
    if (!select_group(selector, grouped, i ? ends[i - 1] : 0, ends[i])) return false;
  }
  return true;
}

/* A task's records may be gone by the time the next is selected. */
static bool keep_record(Context *context, Buffer *copy, const uint8_t *record) {
  if (record == copy->bytes) return true;
  copy->size = 0;
  return buffer_append(context, copy, record, record_size(record));
}

bool select_pieces(Selector *selector, GroupedTask *grouped) {
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  grouped->pieces.size = 0;
  if (!total) return true;
  if (!selector->prepared && !prepare_selector(selector)) return false;
  const uint8_t *last = ITEMS(grouped->task.entries, Entry)[total - 1].record;
  if (!select_groups(selector, grouped)) return false;
  selector->rows_before += total;
  if (selector->last_listable) {
    if (!keep_record(selector->context, &selector->last_listable_copy, selector->last_listable))
      return false;
    selector->last_listable = selector->last_listable_copy.bytes;
  }
  return keep_record(selector->context, &selector->last_record, last);
}

bool trim_task(Context *context, const Codec *codec, const Listing *listing, SortTask *task) {
  Selector selector = {
      .context = context, .codec = codec, .listing = listing, .has_unlisted = true};
  GroupedTask grouped = {.task = *task};
  bool selected = find_groups(context, &grouped) && select_pieces(&selector, &grouped);
  Entry *entries = ITEMS(task->entries, Entry);
  size_t kept = 0;
  for (size_t i = 0; selected && i < ITEM_COUNT(grouped.pieces, Piece); i++) {
    const Piece *piece = ITEMS(grouped.pieces, Piece) + i;
    /* A group's first record shows its key, so it stays even if it is not listed. */
    bool key_apart = record_is_unlisted(piece->key_record);
    memmove(entries + kept + key_apart, entries + piece->first, piece->count * sizeof *entries);
    entries[kept].record = piece->key_record;
    kept += key_apart + piece->count;
  }
  task->entries.size = kept * sizeof *entries;
  grouped.task = (SortTask){0};
  grouped_task_free(context, &grouped);
  selector_free(&selector);
  return selected;
}

void selector_restart(Selector *selector) {
  selector->rows_before = selector->duplicates_offset = 0;
  selector->duplicate_at = selector->duplicate_block.size = 0;
}

void selector_free(Selector *selector) {
  Buffer *buffers[] = {&selector->last_record, &selector->last_listable_copy,
                       &selector->identity,    &selector->places,
                       &selector->scratch,     &selector->duplicate_block};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(selector->context, buffers[i]);
  dictionary_free(selector->context, &selector->seen);
  selector->prepared = false;
}
