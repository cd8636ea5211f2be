/* A plain list shows every row of its frame, so one ordered set holds them all. Under `limit` or
 * `distinct` a list may be far shorter than its frame, and the window prunes, so that its memory
 * and its time for each row follow the list.
 *
 * Pruning is easy while rows only come: a row that cannot be listed now never can. But when a row
 * leaves, one that it hid may show again. So a sliding window has two sets. The older is filled at
 * once with the whole frame, newest row first, and each change to it is pushed on a stack. The
 * oldest row was the last to go in, so it leaves by undoing its changes. With limit=2 and the frame
 * 1, 5, 3, 4:
 *
 *   add 4: {4}    add 3: {3, 4}    add 5: no change    add 1: {1, 3}, and 4 goes out
 *
 * When 1 leaves, 4 comes back. Rows that come meanwhile go to the newer set, and a list is the two
 * merged. Once the older set's rows have all left, the frame fills it again. So each row is added
 * twice, however long the frame is. */
#include "reduce/window.h"

#include "base/sizes.h"

enum { ENTRIES_READ_MAX = 256, STALE_VALUES_MIN = 64 };

/* Follows its record on the stack. */
typedef struct {
  uint64_t cause; /* the row that was being added */
  uint64_t row;   /* the one that went in, or out */
  size_t record_size;
} SetChange;

/* Not under `distinct=adjacent`, where a new row may part two that were repeats. */
static bool can_prune(const Listing *listing) {
  return listing->distinct ? listing->distinct == DISTINCT_ALL : listing->limit < UINT64_MAX;
}

static size_t short_frame_size(void) { return SIZE_OR_TINY(32, 3); }

Window window_for(Context *context, const Codec *codec, const Listing *listing) {
  const Shape *shape = codec->shape;
  bool host_orders_values = shape_needs_host(shape) && shape->orders[0].named &&
                            shape->orders[0].column == shape->values[0];
  return (Window){.context = context,
                  .listing = listing,
                  .prunes = can_prune(listing),
                  .ties_are_repeats = listing->distinct && host_orders_values,
                  .has_changed = true,
                  .older = {.context = context, .codec = codec},
                  .newer = {.context = context, .codec = codec},
                  .identities = {.context = context, .codec = codec},
                  .spooled_changes = {.allowance = side_share(context)}};
}

void window_slide(Window *window, uint64_t first, uint64_t end) {
  window->slides = true;
  window->prunes &= end - first > short_frame_size();
  window->older_end = window->prunes ? end : 0;
}

bool window_should_prune(const Window *window) {
  return !window->prunes && can_prune(window->listing) &&
         window->newer.count > 2 * short_frame_size();
}

static bool push_change(Window *window, uint64_t cause, Entry entry) {
  Context *context = window->context;
  Buffer *changes = &window->changes;
  if (changes->size >= chunk_size(context)) {
    uint64_t offset = spool_size(&window->spooled_changes);
    if (!buffer_append(context, &window->change_offsets, &offset, sizeof offset) ||
        !spool_append_block(context, &window->spooled_changes, changes->bytes, changes->size))
      return false;
    changes->size = 0;
  }
  SetChange change = {cause, entry.word, record_size(entry.record)};
  if (!buffer_append(context, changes, entry.record, change.record_size)) return false;
  return buffer_append(context, changes, &change, sizeof change);
}

static bool undo_changes(Window *window, uint64_t cause) {
  Buffer *changes = &window->changes, *offsets = &window->change_offsets;
  while (changes->size || offsets->size) {
    if (!changes->size) {
      offsets->size -= sizeof(uint64_t);
      uint64_t offset = load64(buffer_end(offsets));
      if (!spool_read_block(window->context, &window->spooled_changes, &offset, changes))
        return false;
    }
    SetChange change;
    memcpy(&change, buffer_end(changes) - sizeof change, sizeof change);
    if (change.cause != cause) break;
    changes->size -= change.record_size + sizeof change;
    window->has_changed = true;
    OrderedSet *set = &window->older;
    Entry entry = {change.row, buffer_end(changes)};
    if (change.row == cause) {
      if (!ordered_set_remove(set, entry)) return false;
    } else if (!ordered_set_insert(set, ordered_set_find(set, entry), entry)) {
      return false;
    }
  }
  return true;
}

/* Where the entry that shows this record's value is noted. NULL on failure. */
static Entry *holder_of(Window *window, const uint8_t *record) {
  const Buffer *identity = &window->identities.identity;
  uint32_t id = 0;
  if (!identify_value(&window->identities, record) ||
      !dictionary_add(window->context, &window->values, identity->bytes, identity->size, &id))
    return NULL;
  bool is_new = id == ITEM_COUNT(window->holders, Entry);
  if (is_new && !buffer_append(window->context, &window->holders, &(Entry){0}, sizeof(Entry)))
    return NULL;
  return ITEMS(window->holders, Entry) + id;
}

static bool notes_holders(const Window *window) {
  return window->listing->distinct && !window->ties_are_repeats;
}

static bool note_holder(Window *window, const uint8_t *record, Entry entry) {
  if (!notes_holders(window)) return true;
  Entry *holder = holder_of(window, record);
  if (holder) *holder = entry;
  return holder != NULL;
}

/* A dictionary cannot forget the values that `limit` has pushed out, so it is made anew. */
static bool index_values(Window *window, const OrderedSet *set) {
  bool is_stale = dictionary_count(&window->values) > 2 * set->count + STALE_VALUES_MIN;
  if (window->indexed == set && !is_stale) return true;
  window->indexed = set;
  window->holders.size = 0;
  dictionary_clear(&window->values);
  SetPosition position = {0};
  for (const Entry *entry; (entry = ordered_set_next(set, &position));)
    if (!note_holder(window, entry->record, *entry)) return false;
  return true;
}

/* The set's entry with the same value, or one without a record. */
static Entry find_rival(Window *window, OrderedSet *set, const uint8_t *record) {
  const Entry *rival = NULL;
  if (window->ties_are_repeats) {
    SetPosition position = ordered_set_find(set, (Entry){0, record});
    rival = ordered_set_next(set, &position);
    if (rival && ordered_set_compare(set, rival->record, record)) rival = NULL;
  } else if (window->listing->distinct && index_values(window, set)) {
    rival = holder_of(window, record);
  }
  return rival ? *rival : (Entry){0};
}

static bool push_out(Window *window, OrderedSet *set, uint64_t cause, Entry entry) {
  if (set == &window->older && !push_change(window, cause, entry)) return false;
  if (!note_holder(window, entry.record, (Entry){0})) return false;
  return ordered_set_remove(set, entry);
}

static bool add_if_listed(Window *window, OrderedSet *set, Entry entry) {
  bool is_full = set->count == most_items(window->listing);
  if (is_full && (!set->count || ordered_set_precedes(set, *ordered_set_last(set), entry)))
    return true;
  Entry rival = find_rival(window, set, entry.record);
  if (rival.record && ordered_set_precedes(set, rival, entry)) return true;
  if (!rival.record && is_full) rival = *ordered_set_last(set);
  if (rival.record && !push_out(window, set, entry.word, rival)) return false;

  window->has_changed = true;
  entry.record = ordered_set_insert(set, ordered_set_find(set, entry), entry);
  if (!entry.record || !note_holder(window, entry.record, entry)) return false;
  return set == &window->newer || push_change(window, entry.word, entry);
}

static bool add_unpruned(Window *window, Entry entry) {
  SetPosition position = ordered_set_find(&window->newer, entry);
  /* Nothing that comes later can part a record from its copy, which `distinct=adjacent` drops. */
  if (window->listing->distinct && !window->slides) {
    const Entry *before = ordered_set_before(&window->newer, position);
    if (before && records_are_identical(before->record, entry.record)) return true;
  }
  window->has_changed = true;
  entry.record = ordered_set_insert(&window->newer, position, entry);
  if (!entry.record) return false;
  return !window->slides || buffer_append(window->context, &window->arrivals, &entry, sizeof entry);
}

bool window_add(Window *window, Entry entry) {
  if (record_is_unlisted(entry.record)) return true;
  OrderedSet *set = entry.word < window->older_end ? &window->older : &window->newer;
  bool added = window->prunes ? add_if_listed(window, set, entry) : add_unpruned(window, entry);
  return added && !failed(window->context);
}

bool window_can_remove(const Window *window, uint64_t row) {
  return window->prunes ? row < window->older_end : window->slides;
}

bool window_remove_oldest(Window *window, uint64_t row) {
  if (window->prunes) return undo_changes(window, row);
  Entry *arrivals = ITEMS(window->arrivals, Entry);
  size_t arrival_count = ITEM_COUNT(window->arrivals, Entry);
  if (window->oldest == arrival_count || arrivals[window->oldest].word != row) return true;
  window->has_changed = true;
  if (!ordered_set_remove(&window->newer, arrivals[window->oldest++])) return false;
  if (2 * window->oldest >= arrival_count) {
    window->arrivals.size -= window->oldest * sizeof *arrivals;
    memmove(arrivals, arrivals + window->oldest, window->arrivals.size);
    window->oldest = 0;
  }
  return true;
}

void window_rewind(Window *window) {
  window->older_at = window->newer_at = (SetPosition){0};
  window->previous = NULL;
  window->has_changed = false;
}

static const Entry *next_merged_entry(Window *window) {
  if (!window->older.count) return ordered_set_next(&window->newer, &window->newer_at);
  SetPosition older_at = window->older_at, newer_at = window->newer_at;
  const Entry *older = ordered_set_next(&window->older, &older_at);
  const Entry *newer = ordered_set_next(&window->newer, &newer_at);
  if (older && (!newer || ordered_set_precedes(&window->newer, *older, *newer))) {
    window->older_at = older_at;
    return older;
  }
  window->newer_at = newer_at;
  return newer;
}

bool window_read(Window *window, Buffer *entries) {
  size_t most = lesser(most_items(window->listing), ENTRIES_READ_MAX), total = 0;
  bool drops_ties = window->ties_are_repeats && (window->older.count || !window->prunes);
  entries->size = 0;
  if (!buffer_reserve(window->context, entries, most * sizeof(Entry))) return false;
  for (const Entry *entry; total < most && (entry = next_merged_entry(window));) {
    const uint8_t *previous = window->previous;
    window->previous = entry->record;
    if (drops_ties && previous && !ordered_set_compare(&window->newer, previous, entry->record))
      continue;
    ITEMS(*entries, Entry)[total++] = *entry;
  }
  entries->size = total * sizeof(Entry);
  return !failed(window->context);
}

void window_free(Window *window) {
  Context *context = window->context;
  ordered_set_free(&window->older);
  ordered_set_free(&window->newer);
  distinct_free(&window->identities);
  dictionary_free(context, &window->values);
  spool_free(context, &window->spooled_changes);
  FREE_BUFFERS(context, &window->arrivals, &window->holders, &window->changes,
               &window->change_offsets);
  *window = window_for(context, window->newer.codec, window->listing);
}
