/* What the secsort command needs of a system. Unlike the extension, it owns its process. */
#pragma once

#include "os/os.h"

/* Takes main's arguments, and gives them as UTF-8, with NULL last. NULL if memory has run out. */
char **os_arguments(char **arguments);
/* An environment variable as UTF-8, or NULL. It lasts as long as the process. */
const char *os_variable(const char *name);

/* Writes all of the text to standard output (1) or standard error (2). */
OsError os_print(int stream, const char *text);
/* What a write gives once its reader has gone. */
OsError os_closed_pipe_error(void);

/* Until this is called with NULL, the first Ctrl-C or request to end calls `stop`, from a signal
 * handler or another thread. A second one ends the process at once. */
void os_catch_stop(void (*stop)(void));
bool os_was_stopped(void);
/* Ends the process as the request would have, had it not been caught. */
void os_end_as_stopped(void);
