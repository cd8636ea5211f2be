/* Lists beside other reducers, and the reducers with DISTINCT.
 *
 * A group's distinct cells are found with a dictionary. If that fills its share of the budget, the
 * cells that it does not know are sorted by value to find the first of each, and for a list those
 * are sorted back by their place. They all come after the ones that the dictionary took. */
#include "base/hash.h"
#include "reduce/fold/collection.h"
#include "sort/sorter.h"
#include "value/packed.h"

static bool fold_cells(Accumulator *accumulator, const uint32_t *groups, const Column *column,
                       size_t row_count) {
  for (size_t i = 0; i < row_count; i++) {
    const Cell *cell = &column->cells[i];
    if (is_empty_cell(cell)) continue;
    size_t room = PACKED_OVERHEAD + cell->size;
    uint8_t *item = collection_push(accumulator, groups[i], room);
    if (!item) return false;
    size_t unused = (size_t)(item + room - pack_cell(item, cell));
    ((Collection *)state_of(accumulator, groups[i]))->end -= unused;
  }
  return true;
}

static bool save_all(Accumulator *accumulator, size_t group, Buffer *bytes) {
  return collection_save(accumulator, group, SIZE_MAX, bytes);
}

const AccumulatorKind all_cells = {.state_size = sizeof(Collection),
                                   .fold = fold_cells,
                                   .save = save_all,
                                   .merge = collection_merge,
                                   .weight = 16};
/* Its text is made from the sorted records, so it folds nothing. */
const AccumulatorKind list_texts = {
    .state_size = sizeof(Collection), .save = save_all, .merge = collection_merge, .weight = 2};

/* A list is built in the workspace, and moves to its spool in blocks if it may. */
typedef struct {
  Context *context;
  Workspace *workspace;
  Spool *spool; /* NULL if it must be held whole */
  SpooledList moved;
} ListBuilder;

static ListBuilder begin_built_list(const Outcome *outcome) {
  Workspace *workspace = outcome->workspace;
  Spool *spool = outcome->is_written ? workspace->long_lists : NULL;
  workspace->list.size = 0;
  return (ListBuilder){
      workspace->context, workspace, spool, {spool, spool ? spool_size(spool) : 0, 0}};
}

static bool move_built_list(ListBuilder *builder) {
  Buffer *list = &builder->workspace->list;
  size_t size = list->size;
  builder->moved.size += size;
  list->size = 0;
  return spool_append(builder->context, builder->spool, list->bytes, size);
}

static bool built_list_grew(ListBuilder *builder) {
  size_t size = builder->workspace->list.size;
  if (!builder->spool) return check_list_length(builder->context, size);
  return size < task_size(builder->context) || move_built_list(builder);
}

static bool end_built_list(ListBuilder *builder, const Outcome *outcome, uint64_t item_count) {
  Buffer *list = &builder->workspace->list;
  if (!item_count) return true;
  if (!list_finish(builder->context, builder->workspace->list_style, item_count, list))
    return false;
  Cell cell = text_cell(list->bytes, list->size);
  if (builder->moved.size) {
    if (!move_built_list(builder)) return false;
    cell = text_cell(&builder->moved, sizeof builder->moved);
    cell.type = CELL_BLOB;
  }
  char *copy = arena_string(builder->context, &builder->workspace->texts, cell.bytes, cell.size);
  cell.bytes = (const uint8_t *)copy;
  *outcome->cell = cell;
  *outcome->value = bare_value(cell.size ? VALUE_TEXT : VALUE_EMPTY);
  return copy != NULL;
}

bool finish_list(const Outcome *outcome) {
  ItemReader reader = {.accumulator = outcome->accumulators[0], .group = outcome->group};
  Context *context = reader.accumulator->context;
  ListBuilder builder = begin_built_list(outcome);
  Buffer *list = &outcome->workspace->list;
  while (read_item_block(&reader))
    if (buffer_append(context, list, reader.at, (size_t)(reader.end - reader.at)))
      built_list_grew(&builder);
  return !failed(context) && end_built_list(&builder, outcome, outcome->item_count);
}

/* The search for one group's distinct cells. */
typedef struct {
  Context *context;
  Dictionary *seen;
  bool may_sort;
  ListBuilder *list; /* NULL if they are only counted */
  uint64_t found, limit;
  uint64_t place;  /* of the present cell in its group */
  Sorter *sorter;  /* NULL until the dictionary is full */
  Records records; /* on their way to it */
  Buffer scratch;
} DistinctSearch;

static bool take_distinct_cell(DistinctSearch *search, const uint8_t *item) {
  if (search->found == search->limit) return true;
  search->found++;
  if (!search->list) return true;
  Workspace *workspace = search->list->workspace;
  Cell cell;
  unpack_cell(item, &cell);
  const ListStyle *style = workspace->list_style;
  if (!list_add_item(search->context, style, search->found - 1, &cell, &workspace->list))
    return false;
  return built_list_grew(search->list);
}

static bool sort_plain_record(DistinctSearch *search, uint64_t number, Cell key, Cell payload) {
  if (!records_add_plain(search->context, &search->records, number, key, payload)) return false;
  return search->records.bytes.size < chunk_size(search->context) ||
         sorter_add(search->sorter, &search->records);
}

/* For a list, the payload is the cell's place and then the cell. */
static bool sort_unknown_cell(DistinctSearch *search, Cell identity, Cell item) {
  Buffer *payload = &search->scratch;
  payload->size = 0;
  if (search->list) {
    if (!buffer_append(search->context, payload, &search->place, sizeof search->place))
      return false;
    if (!buffer_append(search->context, payload, item.bytes, item.size)) return false;
  }
  return sort_plain_record(search, hash_bytes(identity.bytes, identity.size, 0), identity,
                           text_cell(payload->bytes, payload->size));
}

/* `item` is the packed cell. That is also its identity, but 1.0 has the identity of 1. */
static bool see_cell(DistinctSearch *search, const Cell *cell, Cell item) {
  Context *context = search->context;
  uint8_t whole[PACKED_OVERHEAD];
  Cell identity = item;
  if (cell->type == CELL_REAL && is_whole_real(cell->real)) {
    pack_cell(whole, &(Cell){.integer = (int64_t)cell->real, .type = CELL_INTEGER});
    identity.bytes = whole;
  }
  if (search->sorter)
    return dictionary_holds(search->seen, &identity) || sort_unknown_cell(search, identity, item);
  size_t known = dictionary_count(search->seen);
  uint32_t id;
  if (!dictionary_add(context, search->seen, identity.bytes, identity.size, &id)) return false;
  if (id < known) return true;
  if (search->may_sort && dictionary_footprint(search->seen) > side_share(context) / 2) {
    search->sorter = sorter_new(context, (Pruning){0});
    if (!search->sorter) return false;
  }
  return take_distinct_cell(search, item.bytes);
}

typedef bool RecordVisitor(DistinctSearch *search, const uint8_t *record);

/* Reads the sorter to its end and frees it. The visitor may fill a new one, if `sorts_again`. */
static bool visit_sorted(DistinctSearch *search, RecordVisitor *visit, bool sorts_again) {
  Context *context = search->context;
  Sorter *sorter = search->sorter;
  SortTask task = {0};
  bool going = sorter_add(sorter, &search->records) && sorter_make_room(sorter);
  search->sorter = sorts_again ? sorter_new(context, (Pruning){0}) : NULL;
  search->scratch.size = 0;
  going = going && !failed(context) && sorter_rewind(sorter);
  while (going && keep_going(context) && sorter_claim(sorter, &task)) {
    going = task_sort(context, &task);
    for (size_t i = 0; going && i < ITEM_COUNT(task.entries, Entry); i++)
      going = visit(search, ITEMS(task.entries, Entry)[i].record);
  }
  task_free(context, &task);
  sorter_free(sorter);
  return !failed(context);
}

/* The sort is stable, so the first of equal cells came first. */
static bool take_first_of_equals(DistinctSearch *search, const uint8_t *record) {
  if (search->scratch.size && records_share_key(record, search->scratch.bytes)) return true;
  if (!keep_record(search->context, &search->scratch, record)) return false;
  if (!search->list) return take_distinct_cell(search, NULL);
  Cell payload = plain_payload(record);
  Cell item = text_cell(payload.bytes + sizeof(uint64_t), payload.size - sizeof(uint64_t));
  return sort_plain_record(search, load64(payload.bytes), (Cell){.type = CELL_NULL}, item);
}

static bool take_in_place_order(DistinctSearch *search, const uint8_t *record) {
  return take_distinct_cell(search, plain_payload(record).bytes);
}

static bool find_distinct_cells(DistinctSearch *search, ItemReader reader) {
  Context *context = search->context;
  dictionary_clear(search->seen);
  while (search->found < search->limit && read_item_block(&reader)) {
    for (const uint8_t *at = reader.at, *end; at < reader.end; at = end) {
      Cell cell;
      end = unpack_cell(at, &cell);
      if (!see_cell(search, &cell, text_cell(at, (size_t)(end - at)))) break;
      if (++search->place % 4096 == 0 && !keep_going(context)) break;
    }
  }
  buffer_free(context, &reader.block);
  if (search->sorter) dictionary_free(context, search->seen);
  if (search->sorter && !failed(context)) visit_sorted(search, take_first_of_equals, search->list);
  if (search->sorter && !failed(context)) visit_sorted(search, take_in_place_order, false);
  sorter_free(search->sorter);
  records_free(context, &search->records);
  buffer_free(context, &search->scratch);
  return !failed(context);
}

bool finish_distinct_count(const Outcome *outcome) {
  ItemReader reader = {.accumulator = outcome->accumulators[0], .group = outcome->group};
  DistinctSearch search = {reader.accumulator->context, &outcome->workspace->seen,
                           outcome->workspace->long_lists != NULL, .limit = UINT64_MAX};
  return find_distinct_cells(&search, reader) && give_integer(outcome, (int64_t)search.found);
}

bool finish_distinct_list(const Outcome *outcome) {
  ItemReader reader = {.accumulator = outcome->accumulators[0], .group = outcome->group};
  Context *context = reader.accumulator->context;
  Workspace *workspace = outcome->workspace;
  ListBuilder builder = begin_built_list(outcome);
  DistinctSearch search = {context, &workspace->seen, workspace->long_lists != NULL, &builder,
                           .limit = outcome->item_count};
  return find_distinct_cells(&search, reader) && end_built_list(&builder, outcome, search.found);
}
