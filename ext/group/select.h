/* Decides where lists start and which sorted records they hold: limit, distinct, gap, NULLs and
 * range parts. A group may span many tasks, so one selector sees them all, in order. */
#ifndef SECSORT_GROUP_SELECT_H
#define SECSORT_GROUP_SELECT_H

#include "base/dictionary.h"
#include "base/spool.h"
#include "group/gap.h"
#include "group/listing.h"
#include "sort/codec.h"
#include "sort/radix.h"

/* What one task has of one list. */
typedef struct {
  const uint8_t *key_record; /* shows the key */
  uint32_t first, count;     /* entries */
  uint32_t part;
  bool opens;     /* else it goes on from the task before */
  uint64_t place; /* items of the list before these; with `rows`, of the group */
} Piece;

/* Zero-initialised is empty. */
typedef struct {
  SortTask task;
  Buffer group_ends; /* uint32_t: entries */
  Buffer pieces;
} GroupedTask;

/* Finds where keys change in the sorted entries. Any thread. */
bool find_groups(Context *context, GroupedTask *grouped);
void grouped_task_free(Context *context, GroupedTask *grouped);

/* Set the first members, and zero the rest. */
typedef struct {
  Context *context;
  const Codec *codec;
  const Listing *listing;
  bool has_unlisted;
  uint64_t range_rows;     /* all rows of the job, if parts are by range */
  const Spool *duplicates; /* if they were found beforehand: see duplicates.h */

  uint64_t rows_before; /* the present task */
  uint64_t listed, place;
  uint32_t part;
  bool prepared, repeats_tie;
  const uint8_t *last_listable; /* in this list */
  Buffer last_record, last_listable_copy;
  Dictionary seen;
  Buffer identity, places, scratch;
  Position gap, position;
  bool has_position;
  uint64_t duplicates_offset;
  Buffer duplicate_block;
  size_t duplicate_at;
} Selector;

/* Fills `pieces`, and moves the entries that are listed to the front of their group. */
bool select_pieces(Selector *selector, GroupedTask *grouped);

/* Leaves in `identity` bytes that are equal just when `distinct` takes two values for the same. */
bool identify_value(Selector *selector, const uint8_t *record);

/* Whether equal values always tie in the order and little else does, so that `distinct` need
 * remember only the present run of ties. */
bool repeats_always_tie(const Shape *shape);

/* Whether the first order term is read as a field, as its key cannot be measured. */
bool gap_needs_field(const Shape *shape, const Listing *listing);

/* Drops the entries of a sorted task that no list could hold, whatever other tasks have. */
bool trim_task(Context *context, const Codec *codec, const Listing *listing, SortTask *task);

/* For another job's worth of tasks. */
void selector_restart(Selector *selector);
void selector_free(Selector *selector);

#endif
