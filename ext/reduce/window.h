/* The records that the list of a window's frame may show, in order, as rows come and go. An entry's
 * word is the number of its row, and rows leave in the order they came. */
#pragma once

#include "reduce/distinct.h"
#include "reduce/ordered_set.h"

typedef struct {
  Context *context;
  const Listing *listing;
  bool prunes;           /* it keeps only what `limit` and `distinct` let a list show */
  bool ties_are_repeats; /* only the host can tell repeats, so the window drops them all */
  bool has_changed;      /* since it was last rewound */
  bool slides;           /* else it only grows */

  OrderedSet older, newer;
  uint64_t older_end; /* the rows before this are the older set's */
  Buffer arrivals;    /* unless it prunes: an Entry for each listed row, oldest first */
  size_t oldest;

  /* For `distinct`: the entry that shows each value, in the set that is being filled. */
  DistinctFilter identities;
  Dictionary values;
  Buffer holders;
  const OrderedSet *indexed;

  /* How the older set came to be, as a stack whose lower blocks are in the spool. */
  Buffer changes, change_offsets;
  Spool spooled_changes;

  SetPosition older_at, newer_at;
  const uint8_t *previous;
} Window;

/* Makes an empty one that only grows. The arguments outlive it. */
Window window_for(Context *context, const Codec *codec, const Listing *listing);

/* Lets an empty window slide. Its rows so far, from `first` to before `end`, are then added newest
 * first if it prunes, and otherwise in order. */
void window_slide(Window *window, uint64_t first, uint64_t end);

/* Whether its frame was too short to be worth pruning, and has since grown. */
bool window_should_prune(const Window *window);

/* Copies the record. */
bool window_add(Window *window, Entry entry);

/* If it cannot, it must be emptied and filled again. */
bool window_can_remove(const Window *window, uint64_t row);
bool window_remove_oldest(Window *window, uint64_t row);

/* After rewinding, each read replaces `entries` with the next few, and with none at the end. The
 * selector must still apply `limit` and `distinct` to them. */
void window_rewind(Window *window);
bool window_read(Window *window, Buffer *entries);

/* Leaves it as window_for made it. */
void window_free(Window *window);
