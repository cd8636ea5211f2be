/* Finds the groups in a task of sorted tuples. */
#pragma once

#include "record/fields.h"
#include "sort/task.h"

/* Fills `pieces` as if the task stood alone, and drops the unlisted rows and those past each
 * group's limit, which is not 0. The first piece and the last have a `key_record`, and the others
 * none. Any thread. */
bool find_tuple_pieces(Context *context, SortTask *task, uint64_t limit, Buffer *ends,
                       Buffer *pieces);

/* After that, the last row that stayed, as a record. */
const uint8_t *last_tuple_record(const SortTask *task);

/* Keeps one of each run of identical tuples. False if any that tie are not identical, as only their
 * records can tell whether those are repeats. */
bool drop_repeated_tuples(SortTask *task);

/* For a first piece that goes on from the task before, and so has room for fewer rows. The listed
 * rows stay side by side. */
void shorten_first_piece(SortTask *task, Piece *piece, size_t row_count);
