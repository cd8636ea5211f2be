/* What a sink does differently for a task of tuples: where it finds a group's keys and lists, and
 * its short way for plain lines. */
#pragma once

#include "sink/sink.h"

/* Call it first. It makes the task's lists. */
bool load_tuple_task(const Sink *sink, const GroupedTask *grouped, Output *output);

bool add_tuple_keys(const Sink *sink, Output *output, const Piece *piece, Buffer *rows);
bool add_tuple_items(const Sink *sink, const Output *output, const Piece *piece, size_t value,
                     Buffer *list);

/* Appends a line for each piece that is plain. Returns the first piece left; NULL on failure. */
const Piece *add_plain_tuple_groups(const Sink *sink, Output *output, const Piece *piece,
                                    const Piece *end);

/* With `rows`, each tuple is a row. */
bool add_tuple_rows(const Sink *sink, Output *output, const Piece *piece, const Piece *end);

/* Accepts NULL. */
void tuple_output_free(Context *context, TupleOutput *tuples);
