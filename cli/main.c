/* The secsort command. It runs secsort_file_write on a database in memory, so that a job means here
 * exactly what it means in SQL. */
#include "job/options.h"
#include "os/command.h"
#include "secsort.h"
#include "words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define PREFIX "secsort: "

/* The last is what a shell reports of a program that a closed pipe has ended. */
enum { EXIT_MISUSED = 2, EXIT_CLOSED_PIPE = 141 };

typedef enum { ACTION_JOB, ACTION_DESCRIBE, ACTION_HELP, ACTION_VERSION } Action;

typedef struct {
  Action action;
  sqlite3_str *paths, *options;
  sqlite3_str *printed; /* for standard output, at the end */
  const char *output;
  bool reads_standard_input;
} Command;

static sqlite3 *connection;

__attribute__((format(printf, 2, 3))) static int complain(int status, const char *format, ...) {
  char cause[2 * MESSAGE_MAX], line[sizeof cause + 64];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  snprintf(line, sizeof line, PREFIX "%s%s\n", cause,
           status == EXIT_MISUSED ? "; see secsort --help" : "");
  os_print(2, line);
  return status;
}

static void print_help(sqlite3_str *printed) {
  sqlite3_str_appendall(
      printed,
      "usage: secsort [OPTION ...] [FILE ...] [-o OUTPUT]\n\n"
      "Groups rows by key, and lists each key's values in order.\n\n"
      "  secsort key=user value=page order=time sep=' > ' clicks.csv -o paths.tsv\n"
      "  cut -f 1,3 access.tsv | secsort desc limit=3\n\n"
      "  FILE, -i FILE   a file, a glob or a directory; standard input if none, or for -\n"
      "  -o OUTPUT       a file, or with partitions=N a directory; standard output if none\n"
      "  --              the words after it are files\n"
      "  --describe      print the input's columns, and what was guessed of its format\n"
      "  --version       print the version\n"
      "  -h, --help      print this text\n\n"
      "Options, each with an example:\n\n");
  OptionHelp option;
  for (size_t place = 0; next_option_help(USE_FILE_WRITE, &place, &option);) {
    enum { HELP_COLUMN = 34 };
    const char *example = option.example ? option.example : "";
    const char *quote = *example != '\'' && strpbrk(example, " ()<>*") ? "\"" : "";
    int start = sqlite3_str_length(printed);
    sqlite3_str_appendf(printed, "  %s%s%s%s%s", option.name, *example ? "=" : "", quote, example,
                        quote);
    int width = sqlite3_str_length(printed) - start;
    sqlite3_str_appendf(printed, "%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "",
                        option.help);
  }
}

/* ---- The words */

static void add_input(Command *command, const char *path) {
  append_input_word(command->paths, path);
  command->reads_standard_input |= strcmp(path, "-") == 0;
}

/* Takes the flag at `(*word)[0]`, and moves on to its name if it has one. Returns an exit status.
 */
static int read_flag(Command *command, char ***word) {
  const char *flag = **word;
  if (strcmp(flag, "-i") == 0 || strcmp(flag, "-o") == 0) {
    const char *name = *++*word;
    if (!name) return complain(EXIT_MISUSED, "%s needs a name", flag);
    if (flag[1] == 'i')
      add_input(command, name);
    else if (command->output)
      return complain(EXIT_MISUSED, "-o is given twice");
    else
      command->output = name;
  } else if (strcmp(flag, "-h") == 0 || strcmp(flag, "--help") == 0) {
    command->action = ACTION_HELP;
  } else if (strcmp(flag, "--version") == 0) {
    command->action = ACTION_VERSION;
  } else if (strcmp(flag, "--describe") == 0) {
    command->action = ACTION_DESCRIBE;
  } else {
    return complain(EXIT_MISUSED, "there is no flag %s (options have no dashes, as in limit=3)",
                    flag);
  }
  return EXIT_SUCCESS;
}

static int read_words(Command *command, char **word) {
  int status = EXIT_SUCCESS;
  for (bool only_files = false; !status && command->action < ACTION_HELP && *word; word++) {
    if (!only_files && strcmp(*word, "--") == 0)
      only_files = true;
    else if (!only_files && (*word)[0] == '-' && (*word)[1])
      status = read_flag(command, &word);
    else if (only_files || is_input_word(*word))
      add_input(command, *word);
    else
      append_option_word(command->options, *word);
  }
  if (!sqlite3_str_length(command->paths)) add_input(command, "-");
  sqlite3_str_appendall(command->paths, ")");
  return status;
}

static const char *text_of(sqlite3_str *text) {
  return sqlite3_str_length(text) ? sqlite3_str_value(text) : "";
}

/* ---- Running */

/* The job stops and tidies up, and main then ends as Ctrl-C would have ended it. */
static void interrupt_job(void) { sqlite3_interrupt(connection); }

static int report_failure(void) {
  const char *message = sqlite3_errmsg(connection);
  if (strncmp(message, PREFIX, strlen(PREFIX)) == 0) message += strlen(PREFIX);
  char closed_pipe[MESSAGE_MAX];
  snprintf(closed_pipe, sizeof closed_pipe, "cannot write to standard output: %s",
           os_error_text(os_closed_pipe_error()));
  if (strcmp(message, closed_pipe) == 0) return EXIT_CLOSED_PIPE;
  return os_was_stopped() ? EXIT_FAILURE : complain(EXIT_FAILURE, "%s", message);
}

/* One line of TSV, in which a cell's own tabs and line ends are blanks. */
static void print_line(sqlite3_str *printed, int count, char **cells) {
  for (int i = 0; i < count; i++) {
    for (const char *at = cells[i]; at && *at; at++)
      sqlite3_str_appendchar(printed, 1, (uint8_t)*at < ' ' ? ' ' : *at);
    sqlite3_str_appendchar(printed, 1, i + 1 < count ? '\t' : '\n');
  }
}

static int print_row(void *printed, int count, char **cells, char **names) {
  if (!sqlite3_str_length(printed)) print_line(printed, count, names);
  print_line(printed, count, cells);
  return 0;
}

static int report_bad_rows(void *unused, int count, char **cells, char **names) {
  (void)unused, (void)count, (void)names;
  if (strcmp(cells[0], "0") != 0) complain(EXIT_SUCCESS, "bad rows skipped: %s", cells[0]);
  return 0;
}

/* `defaults` are options that go before the user's, where an error does not quote them. */
static int run_query(const Command *command, const char *defaults) {
  const char *paths = text_of(command->paths), *options = text_of(command->options);
  bool describes = command->action == ACTION_DESCRIBE;
  char *sql =
      describes
          ? sqlite3_mprintf("SELECT * FROM secsort_describe(%Q, %Q)", paths, options)
          : sqlite3_mprintf("SELECT bad_rows FROM secsort_file_write(%Q, %Q, '%q%s%q')", paths,
                            command->output, defaults, *defaults && *options ? ", " : "", options);
  if (!sql || sqlite3_str_errcode(command->paths) || sqlite3_str_errcode(command->options)) {
    sqlite3_free(sql);
    return complain(EXIT_FAILURE, "out of memory");
  }
  os_catch_stop(interrupt_job);
  int code = sqlite3_exec(connection, sql, describes ? print_row : report_bad_rows,
                          command->printed, NULL);
  os_catch_stop(NULL);
  sqlite3_free(sql);
  return code == SQLITE_OK ? EXIT_SUCCESS : report_failure();
}

static int open_connection(void) {
  sqlite3_auto_extension((void (*)(void))sqlite3_secsort_init);
  if (sqlite3_open(":memory:", &connection) != SQLITE_OK) return report_failure();
  const char *extension = os_variable("SECSORT_EXTENSION");
  if (!extension || !*extension) return EXIT_SUCCESS;
  char *message = NULL;
  /* This switch leaves SQL's load_extension() off, so that no option can call it. */
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
  int code = sqlite3_load_extension(connection, extension, NULL, &message);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  if (code != SQLITE_OK)
    complain(EXIT_FAILURE, "SECSORT_EXTENSION: %s", message ? message : sqlite3_errstr(code));
  sqlite3_free(message);
  return code == SQLITE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_job(Command *command) {
  if (command->action == ACTION_DESCRIBE && command->output)
    return complain(EXIT_MISUSED, "--describe prints to standard output, and takes no -o");
  if (!command->output) command->output = "-";
  if (command->reads_standard_input && os_standard_stream(0) == OS_CLOSED)
    return complain(EXIT_MISUSED, "standard input is closed");
  if (strcmp(command->output, "-") == 0 && os_standard_stream(1) == OS_CLOSED)
    return complain(EXIT_MISUSED, "standard output is closed");
  bool is_typed = command->reads_standard_input && os_standard_stream(0) == OS_TERMINAL;
  bool may_draw = !is_typed && leaves_progress_open(text_of(command->options));
  int status = open_connection();
  if (!status) status = run_query(command, may_draw ? "progress=auto" : "");
  sqlite3_close(connection);
  return status;
}

static int finish_printing(sqlite3_str *printed) {
  if (sqlite3_str_errcode(printed)) return complain(EXIT_FAILURE, "out of memory");
  OsError error = os_print(1, text_of(printed));
  if (!error) return EXIT_SUCCESS;
  if (error == os_closed_pipe_error()) return EXIT_CLOSED_PIPE;
  return complain(EXIT_FAILURE, "cannot write to standard output: %s", os_error_text(error));
}

int main(int argc, char **argv) {
  char **words = os_arguments(argv);
  if (!words) return complain(EXIT_FAILURE, "out of memory");
  Command command = {.paths = sqlite3_str_new(NULL),
                     .options = sqlite3_str_new(NULL),
                     .printed = sqlite3_str_new(NULL)};
  int status = read_words(&command, words + (argc > 0));
  if (!status && command.action == ACTION_HELP)
    print_help(command.printed);
  else if (!status && command.action == ACTION_VERSION)
    sqlite3_str_appendf(command.printed, "secsort %s (SQLite %s)\n", SECSORT_VERSION,
                        sqlite3_libversion());
  else if (!status)
    status = run_job(&command);
  if (os_was_stopped()) os_end_as_stopped();
  if (!status) status = finish_printing(command.printed);
  sqlite3_free(sqlite3_str_finish(command.paths));
  sqlite3_free(sqlite3_str_finish(command.options));
  sqlite3_free(sqlite3_str_finish(command.printed));
  return status;
}
