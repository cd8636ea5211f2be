/* A last row that adds up the others, such as Total,,555. */
#pragma once

#include "source/csv/row.h"
#include "source/file_options.h"

/* Whether its first word is Total or the like. */
bool is_footer_label(const Cell *cell);

/* Of `size` bytes of whole rows, those before any that find_footer would need to see if the file
 * ended there. The rest must wait for the next chunk. */
size_t size_before_footer(const Dialect *dialect, const uint8_t *text, size_t size);

/* Where the footer of `last_rows` starts, with any notes after it. NULL if there is none, or on
 * failure. Under footer=skip its label is enough. `first_rows` are the file's first after any
 * header. */
const uint8_t *find_footer(Context *context, const Dialect *dialect, Sample last_rows,
                           Sample first_rows, size_t width, const FileOptions *options);
