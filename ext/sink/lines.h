/* Whole lines of TSV: key columns, then value columns, with tabs between. */
#ifndef SECSORT_SINK_LINES_H
#define SECSORT_SINK_LINES_H

#include "reduce/list.h"
#include "reduce/select.h"

/* A line for each entry. */
bool append_row_lines(Lister *lister, Buffer *text, const Entry *entries, size_t entry_count);

/* A line for each piece, all of which are whole lists. */
bool append_list_lines(Lister *lister, Buffer *text, const Entry *entries, const Piece *pieces,
                       size_t piece_count);

/* The start of a line: its key columns, each with a tab after it. */
bool append_line_key(Lister *lister, Buffer *line, const uint8_t *record);

/* Under format=json, a cell that TSV cannot hold is a JSON string, and so is one that looks like
 * it. */
bool append_tsv_cell(Context *context, const Listing *listing, Buffer *line, const Cell *cell);

#endif
