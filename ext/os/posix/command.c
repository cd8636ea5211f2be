/* The command's process, on POSIX. */
#include "os/command.h"
#include "os/posix/posix.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void (*stop_callback)(void);
static volatile sig_atomic_t caught_signal;

char **os_arguments(char **arguments) { return arguments; }

const char *os_variable(const char *name) { return getenv(name); }

OsError os_print(int stream, const char *text) {
  FILE *file = stream == STDOUT_FILENO ? stdout : stderr;
  return fputs(text, file) == EOF || fflush(file) == EOF ? posix_error(errno) : 0;
}

OsError os_closed_pipe_error(void) { return EPIPE; }

static void catch_signal(int number) {
  signal(number, SIG_DFL);
  caught_signal = number;
  stop_callback(); /* NOLINT(bugprone-signal-handler): it only sets a flag */
}

/* A signal that the parent chose to ignore, as nohup does, stays ignored. */
void os_catch_stop(void (*stop)(void)) {
  static const int numbers[] = {SIGINT, SIGTERM};
  if (stop) stop_callback = stop;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (signal(numbers[i], stop ? catch_signal : SIG_DFL) == SIG_IGN) signal(numbers[i], SIG_IGN);
}

bool os_was_stopped(void) { return caught_signal != 0; }

void os_end_as_stopped(void) { raise(caught_signal); }
