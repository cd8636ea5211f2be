/* Most jobs list whole groups, and cost here a step for each group. The others look at each row. */
#include "reduce/select.h"

#include "reduce/tuple_groups.h"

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

void grouped_task_free(Context *context, GroupedTask *grouped) {
  task_free(context, &grouped->task);
  gaps_free(&grouped->gaps);
  buffer_free(context, &grouped->group_ends);
  buffer_free(context, &grouped->pieces);
  buffer_free(context, &grouped->all_rows);
}

Selector selector_for(Context *context, const Codec *codec, const Listing *listing) {
  return (Selector){
      .context = context,
      .codec = codec,
      .listing = listing,
      .filter = {.context = context,
                 .codec = codec,
                 .distinct = listing->distinct,
                 .always_tie = listing->distinct && equal_values_always_tie(codec->shape)}};
}

static Piece *add_piece(Selector *selector, GroupedTask *grouped, size_t row, size_t first,
                        bool opens) {
  Piece *piece = buffer_push(selector->context, &grouped->pieces, sizeof *piece);
  if (opens) selector->items_before = selector->listing->rows ? selector->listed : 0;
  if (piece)
    *piece = (Piece){.key_record = ITEMS(grouped->task.entries, Entry)[row].record,
                     .first = (uint32_t)first,
                     .part = selector->part,
                     .opens = opens,
                     .items_before = selector->items_before};
  return piece;
}

static void start_group(Selector *selector) {
  selector->listed = 0;
  selector->is_full = false;
  selector->filter.last = NULL;
}

static uint32_t range_part_at(const Selector *selector, size_t row) {
  return part_by_range(&selector->codec->shape->partitioning, selector->rows_before + row,
                       selector->range_rows);
}

/* With no key to keep together, a range part may end wherever the order moves on. But a reducer
 * sees its group whole. */
static bool ranges_cut_groups(const Selector *selector) {
  return selector->range_rows && !selector->codec->shape->key_count &&
         !selector->listing->reduction;
}

static bool cuts_range_in_group(const Selector *selector, size_t first, size_t end) {
  return ranges_cut_groups(selector) && first < end &&
         range_part_at(selector, end - 1) != selector->part;
}

static void list_in_piece(Selector *selector, Piece *piece, size_t listed) {
  piece->count += (uint32_t)listed;
  selector->listed += listed;
  selector->items_before += listed;
}

/* Whether the list is closed to this record, and so to all later ones. */
static bool is_past_limit(const Selector *selector, const uint8_t *previous,
                          const uint8_t *record) {
  const Listing *listing = selector->listing;
  if (selector->listed < listing->limit) return false;
  return selector->is_full || !listing->ties || compare_records(previous, record);
}

static bool select_rows(Selector *selector, GroupedTask *grouped, Piece *piece, size_t end) {
  const Listing *listing = selector->listing;
  Entry *entries = ITEMS(grouped->task.entries, Entry);
  const uint8_t *previous = piece->opens ? NULL : selector->last_record.bytes;
  bool may_cut = cuts_range_in_group(selector, piece->first, end);
  for (size_t row = piece->first; row < end; row++) {
    const uint8_t *record = entries[row].record;
    bool repeat = false;
    bool cut = may_cut && previous && compare_records(previous, record) &&
               range_part_at(selector, row) != selector->part;
    selector->is_full = is_past_limit(selector, previous, record);
    previous = record;
    if (cut) {
      selector->part = range_part_at(selector, row);
      piece = add_piece(selector, grouped, row, piece->first + piece->count, true);
      if (!piece) return false;
    }
    if (selector->is_full && !may_cut) break;
    if (selector->is_full || (selector->has_unlisted && record_is_unlisted(record))) continue;
    if (listing->distinct &&
        !is_repeat(&selector->filter, record, selector->rows_before + row, &repeat))
      return false;
    entries[piece->first + piece->count] = entries[row];
    list_in_piece(selector, piece, !repeat);
  }
  return true;
}

static bool looks_at_rows(const Selector *selector) {
  const Listing *listing = selector->listing;
  return listing->distinct || listing->ties || selector->has_unlisted;
}

static bool follows_same_key(const Selector *selector, const Entry *entries, size_t row) {
  if (row) return records_share_key(entries[row].record, entries[row - 1].record);
  return selector->rows_before && records_share_key(entries->record, selector->last_record.bytes);
}

/* The lists that gaps make of one key stay in one part. */
static uint32_t part_of_group(const Selector *selector, const Entry *entries, size_t first) {
  if (!selector->range_rows) return record_part(selector->codec, entries[first].record);
  if (!ranges_cut_groups(selector) && follows_same_key(selector, entries, first))
    return selector->part;
  return range_part_at(selector, first);
}

static bool select_group(Selector *selector, GroupedTask *grouped, size_t index) {
  const Listing *listing = selector->listing;
  const Entry *entries = ITEMS(grouped->task.entries, Entry);
  const uint32_t *ends = ITEMS(grouped->group_ends, uint32_t);
  size_t first = index ? ends[index - 1] : 0, end = ends[index];
  bool opens = first || !follows_same_key(selector, entries, 0) ||
               is_gap(listing, selector->last_mark, grouped->gaps.first);
  if (opens) {
    start_group(selector);
    selector->part = part_of_group(selector, entries, first);
  }
  Piece *piece = add_piece(selector, grouped, first, first, opens);
  if (!piece) return false;
  if (looks_at_rows(selector) || cuts_range_in_group(selector, first, end))
    return select_rows(selector, grouped, piece, end);
  list_in_piece(selector, piece, lesser(end - first, listing->limit - selector->listed));
  return true;
}

/* What select_group comes to when no group goes on from before and no row need be looked at. */
static bool select_whole_groups(const Selector *selector, GroupedTask *grouped,
                                const uint32_t *ends, size_t group_count) {
  const Entry *entries = ITEMS(grouped->task.entries, Entry);
  const Codec *codec = selector->codec;
  uint64_t limit = selector->listing->limit;
  Piece *pieces = buffer_push(selector->context, &grouped->pieces, group_count * sizeof *pieces);
  for (size_t i = 0; pieces && i < group_count; i++) {
    const uint8_t *record = entries[ends[i]].record;
    pieces[i] = (Piece){.key_record = record,
                        .first = ends[i],
                        .count = (uint32_t)lesser(ends[i + 1] - ends[i], limit),
                        .part = record_part(codec, record),
                        .opens = true};
  }
  return pieces != NULL;
}

static size_t count_groups(const GroupedTask *grouped) {
  return ITEM_COUNT(grouped->group_ends, uint32_t);
}

static bool select_groups(Selector *selector, GroupedTask *grouped, size_t first, size_t end) {
  for (size_t index = first; index < end; index++)
    if (!select_group(selector, grouped, index)) return false;
  return true;
}

/* Range parts, and repeats that were found beforehand, go by a row's number among all. */
static bool selects_inner_groups_first(const Selector *selector, const GroupedTask *grouped) {
  return count_groups(grouped) > 2 && !selector->range_rows && !selector->filter.known_repeats;
}

/* Each group makes one piece, and the first group's is left blank. */
static bool select_inner_groups(const Selector *selector, GroupedTask *grouped) {
  size_t last = count_groups(grouped) - 1;
  if (!buffer_reserve(selector->context, &grouped->pieces, (last + 1) * sizeof(Piece)))
    return false;
  grouped->pieces.size = sizeof(Piece);
  if (!looks_at_rows(selector))
    return select_whole_groups(selector, grouped, ITEMS(grouped->group_ends, uint32_t), last - 1);
  Selector inner = selector_for(selector->context, selector->codec, selector->listing);
  inner.has_unlisted = selector->has_unlisted;
  bool selected = select_groups(&inner, grouped, 1, last);
  selector_free(&inner);
  return selected;
}

static bool select_outer_groups(Selector *selector, GroupedTask *grouped) {
  size_t last = count_groups(grouped) - 1;
  grouped->pieces.size = 0;
  if (!selects_inner_groups_first(selector, grouped))
    return select_groups(selector, grouped, 0, last + 1);
  if (!select_group(selector, grouped, 0)) return false;
  grouped->pieces.size = last * sizeof(Piece);
  return select_group(selector, grouped, last);
}

/* Reducers also see the rows that a list leaves out. */
static bool keep_all_rows(const Selector *selector, GroupedTask *grouped) {
  const Listing *listing = selector->listing;
  const Buffer *rows = grouped->task.scheme ? &grouped->task.tuples : &grouped->task.entries;
  bool may_drop = looks_at_rows(selector) || listing->limit != UINT64_MAX ||
                  (grouped->task.scheme && grouped->task.scheme->has_unlisted);
  grouped->all_rows.size = 0;
  return !listing->reduction || !may_drop ||
         buffer_append(selector->context, &grouped->all_rows, rows->bytes, rows->size);
}

bool find_groups(const Selector *selector, GroupedTask *grouped) {
  Context *context = selector->context;
  Buffer *ends = &grouped->group_ends;
  if (!keep_all_rows(selector, grouped)) return false;
  bool needs_records =
      grouped->task.scheme && selector->listing->distinct && !drop_repeated_tuples(&grouped->task);
  if (needs_records && !task_make_entries(context, &grouped->task)) return false;
  if (grouped->task.scheme)
    return find_tuple_pieces(context, &grouped->task, selector->listing->limit, ends,
                             &grouped->pieces);
  const Entry *entries = ITEMS(grouped->task.entries, Entry);
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  ends->size = grouped->pieces.size = 0;
  if (!total) return true;
  if (!buffer_reserve(context, ends, total * sizeof(uint32_t))) return false;
  ends->size = sizeof(uint32_t) * find_group_ends(entries, total, ITEMS(*ends, uint32_t));
  if (selector->listing->gap) {
    grouped->gaps.context = context;
    grouped->gaps.codec = selector->codec;
    grouped->gaps.listing = selector->listing;
    if (!split_at_gaps(&grouped->gaps, entries, ends)) return false;
  }
  return !selects_inner_groups_first(selector, grouped) || select_inner_groups(selector, grouped);
}

/* A task of tuples has no repeats within it, so only its first row and its last need be seen. */
static bool see_edge_row(Selector *selector, const uint8_t *record, bool *repeat) {
  *repeat = false;
  if (!selector->listing->distinct || record_is_unlisted(record)) return true;
  return is_repeat(&selector->filter, record, 0, repeat) && distinct_end_task(&selector->filter);
}

/* The pieces are made already, and only the first can depend on the task before. */
static bool select_tuple_pieces(Selector *selector, GroupedTask *grouped) {
  Piece *first = ITEMS(grouped->pieces, Piece),
        *last = first + ITEM_COUNT(grouped->pieces, Piece) - 1;
  first->opens =
      !selector->rows_before || !records_share_key(first->key_record, selector->last_record.bytes);
  if (first->opens) start_group(selector);
  first->items_before = selector->listed;
  bool repeat;
  if (!see_edge_row(selector, first->key_record, &repeat)) return false;
  first->first += repeat;
  first->count -= repeat;
  uint64_t room = selector->listing->limit - selector->listed;
  if (room < first->count) shorten_first_piece(&grouped->task, first, (size_t)room);
  if (last > first) start_group(selector);
  if (task_row_count(&grouped->task) > 1 &&
      !see_edge_row(selector, last_tuple_record(&grouped->task), &repeat))
    return false;
  selector->part = last->part;
  selector->listed += last->count;
  selector->items_before = selector->listed;
  selector->rows_before += task_row_count(&grouped->task);
  return keep_record(selector->context, &selector->last_record, last->key_record);
}

bool select_pieces(Selector *selector, GroupedTask *grouped) {
  if (grouped->task.scheme) return select_tuple_pieces(selector, grouped);
  size_t total = ITEM_COUNT(grouped->task.entries, Entry);
  if (!total) return true;
  const uint8_t *last = ITEMS(grouped->task.entries, Entry)[total - 1].record;
  if (!select_outer_groups(selector, grouped)) return false;
  selector->last_mark = grouped->gaps.last;
  selector->rows_before += total;
  if (!distinct_end_task(&selector->filter)) return false;
  return keep_record(selector->context, &selector->last_record, last);
}

/* A group's first record shows its key, so it stays even if it is not listed. */
static void keep_listed_entries(GroupedTask *grouped) {
  Entry *entries = ITEMS(grouped->task.entries, Entry);
  uint32_t kept = 0;
  for (size_t i = 0; i < ITEM_COUNT(grouped->pieces, Piece); i++) {
    Piece *piece = ITEMS(grouped->pieces, Piece) + i;
    bool key_apart = record_is_unlisted(piece->key_record);
    memmove(entries + kept + key_apart, entries + piece->first, piece->count * sizeof *entries);
    entries[kept].record = piece->key_record;
    piece->first = kept + key_apart;
    kept = piece->first + piece->count;
  }
  grouped->task.entries.size = kept * sizeof *entries;
}

static bool note_cutoffs(Context *context, const GroupedTask *grouped, uint64_t limit,
                         Buffer *cutoffs) {
  for (size_t i = 0; cutoffs && i < ITEM_COUNT(grouped->pieces, Piece); i++) {
    const Piece *piece = ITEMS(grouped->pieces, Piece) + i;
    uint32_t last = piece->first + piece->count - 1;
    if (piece->count && piece->count >= limit &&
        !buffer_append(context, cutoffs, &last, sizeof last))
      return false;
  }
  return true;
}

bool trim_task(Context *context, const Codec *codec, const Listing *listing, SortTask *task,
               Buffer *cutoffs) {
  Selector selector = selector_for(context, codec, listing);
  selector.has_unlisted = true;
  GroupedTask grouped = {.task = *task};
  bool trimmed = find_groups(&selector, &grouped) && select_pieces(&selector, &grouped);
  if (trimmed && !task->scheme) keep_listed_entries(&grouped);
  trimmed = trimmed && note_cutoffs(context, &grouped, listing->limit, cutoffs);
  *task = grouped.task;
  grouped.task = (SortTask){0};
  grouped_task_free(context, &grouped);
  selector_free(&selector);
  return trimmed;
}

void selector_restart(Selector *selector) {
  DistinctFilter *filter = &selector->filter;
  selector->rows_before = selector->listed = 0;
  selector->is_full = false;
  filter->known_offset = filter->known_at = filter->known_block.size = 0;
}

void selector_free(Selector *selector) {
  distinct_free(&selector->filter);
  buffer_free(selector->context, &selector->last_record);
}
