/* A reducer makes one column of a result from the sorted rows of a group.
 *
 * A group may span many tasks, so the work has three steps. `partial` sums up one task's piece of
 * the group as bytes, `merge` adds the bytes of a later piece to those of the earlier ones, and
 * `finish` turns them into a cell. A group that lies inside one task needs no merge.
 *
 * A list is a reducer without `merge`: its partial results, laid end to end, are its text. So they
 * can be written as they come, or wait on disk, and a list is never held whole to be written. */
#pragma once

#include "record/fields.h"

typedef struct Reducer Reducer;

typedef struct {
  /* Appends to `state`. Any thread. */
  bool (*partial)(const Reducer *reducer, FieldReader *rows, Buffer *state);
  /* `state` starts as the first piece's partial result. One piece at a time, in order. */
  bool (*merge)(const Reducer *reducer, Context *context, Buffer *state, const uint8_t *partial,
                size_t size);
  /* The result may borrow from `state`. A list only appends its last bytes there, and gives just
   * the result's type. Any thread. */
  bool (*finish)(const Reducer *reducer, Context *context, Buffer *state, uint64_t item_count,
                 Cell *result);
} ReducerKind;

struct Reducer {
  const ReducerKind *kind;
  const void *settings; /* of the type that the kind asks for */
  size_t value;         /* which of the shape's value columns it reads */
};

static inline bool reducer_is_list(const Reducer *reducer) { return !reducer->kind->merge; }
