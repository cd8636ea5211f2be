/* What formats share whose rows never cross a line end, and whose columns are the same in every
 * file. */
#pragma once

#include "source/line_rows.h"

typedef bool ChunkParser(const FileFormat *format, Parser *parser, uint8_t *text, size_t size);

/* `name` is as in input=. columns= may rename the columns, and give them types. */
FileFormat *fixed_format_new(Context *context, const char *name, const ColumnSpec *columns,
                             size_t column_count, ChunkParser *parse);

/* For each of the format's columns, its cells in the parser's builder; NULL if it is not wanted. */
void find_fixed_columns(const Parser *parser, Cell **cells, size_t column_count);
