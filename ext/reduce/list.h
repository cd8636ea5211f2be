/* Reduces a group's values to a list: text, quoted where the format asks.
 *
 * A group may span many tasks, so there are three steps. Each task makes a partial list of its own
 * piece. Partial lists merge by being laid end to end, so they can be written as they come or wait
 * on disk (join.h). The last step adds what closes the list. */
#pragma once

#include "base/spool.h"
#include "record/field_text.h"
#include "reduce/listing.h"

/* Fails on an item that cannot go where the list is going. It sees none that is plain or JSON. */
typedef bool ItemCheck(Context *context, const Cell *text);

typedef struct {
  Format format;
  bool exact_reals;
  ItemCheck *check_item; /* may be NULL */
  FieldStyle items;
} ListStyle;

/* A list that is too long for memory. In a batch it stands as a BLOB of these bytes. */
typedef struct {
  const Spool *spool;
  uint64_t offset, size;
} SpooledList;

ListStyle list_style_for(const Listing *listing, ItemCheck *check_item);

/* Appends one value of the loaded rows as items. Any thread. */
bool list_partial(const ListStyle *style, FieldReader *rows, size_t value, Buffer *list);

/* The first appends the separator or bracket that goes before an item, and the second that and the
 * item. */
bool list_begin_item(Context *context, const ListStyle *style, uint64_t items_before, Buffer *list);
bool list_add_item(Context *context, const ListStyle *style, uint64_t items_before,
                   const Cell *cell, Buffer *list);

bool list_finish(Context *context, const ListStyle *style, uint64_t item_count, Buffer *list);

/* Fails if a list of this many bytes is too long to give to SQL. */
bool check_list_length(Context *context, size_t size);
