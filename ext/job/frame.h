/* One list over rows that come and go: the engine behind the aggregate and window function. */
#pragma once

#include "record/shape.h"
#include "reduce/listing.h"
#include "value/cell.h"
#include "value/convention.h"

typedef struct Frame Frame;

/* The shape has one value column and no key. The arguments outlive the frame. */
Frame *frame_new(Context *context, const Shape *shape, const Listing *listing, Notation notation);

/* Copies a row of `shape->width` cells. */
bool frame_add(Frame *frame, const Cell *cells);
bool frame_remove_oldest(Frame *frame);

/* The list, TEXT or NULL, which lasts until the next call. Only rows that came since the last call
 * are sorted. After a `final` one, the frame can only be cleared or freed. */
bool frame_list(Frame *frame, bool final, Cell *list);

/* Empties the frame for the next group, keeping only small buffers. */
void frame_clear(Frame *frame);
void frame_free(Frame *frame);
