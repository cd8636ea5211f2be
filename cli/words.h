/* The command's words, as the paths and the option text that the SQL functions take. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Whether a word that is no flag names an input, and not an option. */
bool is_input_word(const char *word);

/* Adds one or more options, with the quotes or parentheses that the shell's user may leave out.
 * It may shorten the word. */
void append_option_word(sqlite3_str *options, char *word);

/* Adds to a list of paths, which still lacks its closing parenthesis afterwards. */
void append_input_word(sqlite3_str *paths, const char *word);

/* Whether the option text is right for a job, and says nothing of the progress bar. */
bool leaves_progress_open(const char *options);
