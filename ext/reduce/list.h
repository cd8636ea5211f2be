/* The reducer that makes lists: a group's values as text, quoted where the format asks. */
#pragma once

#include "record/format.h"
#include "reduce/listing.h"
#include "reduce/reducer.h"

/* Fails on an item that cannot go where the list is going. It sees none that is plain or JSON. */
typedef bool ItemCheck(Context *context, const Cell *text);

typedef struct {
  Format format;
  ItemCheck *check_item; /* may be NULL */
  FieldStyle items;
} ListStyle;

ListStyle list_style_for(const Listing *listing, ItemCheck *check_item);

/* Its settings are a ListStyle. */
extern const ReducerKind list_reducer;

/* Fails if a list of this many bytes is too long to give to SQL. */
bool check_list_length(Context *context, size_t size);
