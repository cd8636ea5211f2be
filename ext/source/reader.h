/* Files as a Source, for every table that takes a path. */
#pragma once

#include "source/file_options.h"

/* Reads as far as it takes to know the columns. Their names are distinct and not empty: from
 * `columns`, or the header, or c1, c2, ... The first fault in the input is the one reported.
 * `options` and `protected_paths`, a NULL-terminated list of database files that must not be
 * opened, outlive the source. */
Source *reader_open(Context *context, const char *path, const FileOptions *options,
                    const char *const *protected_paths);

/* Appends the options that would spare the guesses about the first file. Call it before `start`. */
bool reader_pin_guesses(const Source *reader, Buffer *options);

/* Whether the path is a pipe or the like, without opening it. Also false on failure. */
bool path_is_stream(Context *context, const char *path);
