/* To add an option, give it a function here, a row in the table, and a row in docs/reference.md. */
#include "job/options_table.h"

#include "base/names.h"
#include "job/options_terms.h"
#include "value/decimal.h"

static bool read_flag(OptionParser *parser, bool *flag) {
  static const char *const answers[] = {"yes", "no", "true", "false", "on", "off", "1", "0", NULL};
  size_t answer = 0;
  if (!parser->bare && !option_choice(&parser->text, answers, &answer)) return false;
  *flag = answer % 2 == 0;
  return true;
}

static bool read_flag_choice(OptionParser *parser, Choice *choice) {
  bool flag = false;
  if (!read_flag(parser, &flag)) return false;
  *choice = flag ? CHOICE_YES : CHOICE_NO;
  return true;
}

/* The place of the answer among the choices. 0 once the context has failed. */
static size_t read_choice(OptionParser *parser, const char *const *choices) {
  size_t chosen = 0;
  return option_choice(&parser->text, choices, &chosen) ? chosen : 0;
}

static uint64_t read_count(OptionParser *parser, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  return option_count(&parser->text, least, most, &number) ? number : 0;
}

static bool read_filled_string(OptionParser *parser, const char **string) {
  return option_string(&parser->text, string) &&
         (**string || fail(parser->text.context, "%s= must not be empty", parser->text.option));
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each of these reads one option. A failure is left in the context. */

static void set_where(OptionParser *parser, Options *options) {
  option_condition(&parser->text, &options->where);
}

static void set_key(OptionParser *parser, Options *options) {
  option_terms(&parser->text, TERM_WHOLE, &options->keys);
}

static void set_value(OptionParser *parser, Options *options) {
  option_terms(&parser->text, TERM_UNORDERED, &options->values);
}

static void set_partitions(OptionParser *parser, Options *options) {
  options->parts = (uint32_t)read_count(parser, 1, PARTS_MAX);
}

static void set_partitioner(OptionParser *parser, Options *options) {
  options->partitioner_given = true;
  options->partitioner = (Partitioner)read_choice(parser, CHOICES("hadoop", "java", "range"));
}

static void set_partition(OptionParser *parser, Options *options) {
  options->partitioner = PARTITION_COLUMN;
  if (option_terms(&parser->text, TERM_UNORDERED, &options->partition) &&
      options->partition.count != 1)
    fail(parser->text.context, "partition= takes one column");
}

static void set_order(OptionParser *parser, Options *options) {
  TermForm form = parser->use == USE_GROUP ? TERM_WITHOUT_COLUMN : TERM_WHOLE;
  option_terms(&parser->text, form, &options->orders);
}

static void set_desc(OptionParser *parser, Options *options) {
  read_flag(parser, &options->descending);
}

static void set_collate(OptionParser *parser, Options *options) {
  read_filled_string(parser, &options->collation);
}

/* The mark that the text names, or the text itself. */
static const char *mark_named(const char *text) {
  static const char *const names[][2] = {{"tab", "\t"}, {"comma", ","}, {"semicolon", ";"},
                                         {"bar", "|"},  {"space", " "}, {"newline", "\n"}};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (same_name(text, names[i][0])) return names[i][1];
  return text;
}

static void set_sep(OptionParser *parser, Options *options) {
  const char **separator = &options->listing.separator;
  bool is_word = option_word_size(&parser->text) && is_letter(*parser->text.at);
  options->separator_given = true;
  if (!option_string(&parser->text, separator)) return;
  *separator = option_unescaped(&parser->text, is_word ? mark_named(*separator) : *separator);
}

static void set_format(OptionParser *parser, Options *options) {
  OptionText *text = &parser->text;
  if (option_takes_keyword(text, "csv") || option_takes_keyword(text, "tsv") ||
      option_takes_keyword(text, "jsonl")) {
    fail(text->context,
         "format= is for lists: list, plain or json. For a file, give input= or output=");
    return;
  }
  options->format_given = true;
  options->listing.format = (Format)read_choice(parser, CHOICES("list", "plain", "json"));
}

static void set_limit(OptionParser *parser, Options *options) {
  options->listing.limit = read_count(parser, 1, INT64_MAX);
}

static void set_ties(OptionParser *parser, Options *options) {
  read_flag(parser, &options->listing.ties);
}

static void set_distinct(OptionParser *parser, Options *options) {
  options->listing.distinct =
      parser->bare ? DISTINCT_ALL : (Distinct)read_choice(parser, CHOICES("no", "yes", "adjacent"));
}

static void set_nulls(OptionParser *parser, Options *options) {
  options->keep_nulls = read_choice(parser, CHOICES("skip", "keep")) ? CHOICE_YES : CHOICE_NO;
}

/* The seconds in a unit of time, or 0. */
static unsigned seconds_in_unit(const char *unit) {
  static const struct {
    const char *names[4];
    unsigned seconds;
  } units[] = {{{"", "s", "second", "seconds"}, 1},
               {{"m", "min", "minute", "minutes"}, 60},
               {{"h", "hr", "hour", "hours"}, 60 * 60},
               {{"d", "d", "day", "days"}, 24 * 60 * 60},
               {{"w", "w", "week", "weeks"}, 7 * 24 * 60 * 60}};
  for (size_t i = 0; i < COUNT_OF(units); i++)
    for (size_t name = 0; name < COUNT_OF(units->names); name++)
      if (same_name(unit, units[i].names[name])) return units[i].seconds;
  return 0;
}

static void set_gap(OptionParser *parser, Options *options) {
  const char *gap = NULL;
  if (!option_string(&parser->text, &gap)) return;
  size_t size = strlen(gap);
  while (size && is_letter(gap[size - 1])) size--;
  unsigned seconds = seconds_in_unit(gap + size);
  Value amount = decimal_value((const uint8_t *)gap, size);
  Decimal number;
  Position *widest = &options->listing.widest_gap;
  options->listing.gap = true;
  options->listing.gap_is_time = gap[size] != 0;
  if (!seconds || !decimal_parse(amount.digits, size, &number) || number.negative)
    fail(parser->text.context,
         "gap= takes a number that is not negative, or a time such as 90s, 30m, 2h or 1d, not '%s'",
         gap);
  else if (!position_of(&amount, widest) || __builtin_mul_overflow(*widest, seconds, widest))
    fail(parser->text.context, "gap= measures only numbers below 1e19");
}

static void set_rows(OptionParser *parser, Options *options) {
  read_flag(parser, &options->listing.rows);
}

static void set_having(OptionParser *parser, Options *options) {
  option_condition(&parser->text, &options->having);
}

static void set_order_groups(OptionParser *parser, Options *options) {
  option_terms(&parser->text, TERM_WHOLE, &options->group_orders);
}

static void set_limit_groups(OptionParser *parser, Options *options) {
  options->group_limit = read_count(parser, 1, INT64_MAX);
}

static void set_delimiter(OptionParser *parser, Options *options) {
  const char **delimiter = &options->file.delimiter;
  if (read_filled_string(parser, delimiter))
    *delimiter = same_name(*delimiter, "blanks")
                     ? ""
                     : option_unescaped(&parser->text, mark_named(*delimiter));
}

static void set_input(OptionParser *parser, Options *options) {
  size_t choice = read_choice(parser, CHOICES("csv", "jsonl", "log", "lines", "words", "pairs"));
  options->file.input = (InputFormat)(INPUT_CSV + choice);
}

static void set_header(OptionParser *parser, Options *options) {
  read_flag_choice(parser, &options->file.header);
}

static void set_footer(OptionParser *parser, Options *options) {
  options->file.footer = read_choice(parser, CHOICES("skip", "keep")) ? FOOTER_KEEP : FOOTER_SKIP;
}

static void set_quote(OptionParser *parser, Options *options) {
  read_flag_choice(parser, &options->file.quote);
}

static void set_skip(OptionParser *parser, Options *options) {
  options->file.skip = read_count(parser, 0, INT64_MAX);
}

static void set_comment(OptionParser *parser, Options *options) {
  read_filled_string(parser, &options->file.comment);
}

static void set_null(OptionParser *parser, Options *options) {
  option_strings(&parser->text, &options->file.nulls, &options->file.null_count);
}

static void set_decimal(OptionParser *parser, Options *options) {
  options->file.notation.decimal =
      ".,"[read_choice(parser, CHOICES("point", "comma", ".", ",")) % 2];
}

static void set_dates(OptionParser *parser, Options *options) {
  options->file.notation.dates =
      (DateOrder)(DATES_MDY + read_choice(parser, CHOICES("mdy", "dmy", "ymd")));
}

static void set_encoding(OptionParser *parser, Options *options) {
  read_filled_string(parser, &options->file.encoding);
}

static void set_columns(OptionParser *parser, Options *options) {
  FileOptions *file = &options->file;
  Context *context = parser->text.context;
  if (!option_columns(&parser->text, &file->columns, &file->column_count)) return;
  if (!file->column_count) fail(context, "columns= needs at least one name");
  for (size_t i = 0; i < file->column_count && !failed(context); i++) {
    const char *name = file->columns[i].name;
    if (same_name(name, "")) fail(context, "columns= has an empty name");
    for (size_t j = 0; j < i; j++)
      if (same_name(name, file->columns[j].name)) fail(context, "columns= has '%s' twice", name);
  }
}

static void set_bad_rows(OptionParser *parser, Options *options) {
  size_t choice = read_choice(parser, CHOICES("error", "skip", "pad"));
  options->file.skip_bad_rows = choice == 1;
  options->file.pad_short_rows = choice == 2;
}

static void set_escape(OptionParser *parser, Options *options) {
  options->file.backslash_escapes = read_choice(parser, CHOICES("none", "backslash"));
}

static void set_overwrite(OptionParser *parser, Options *options) {
  read_flag(parser, &options->overwrite);
}

static void set_write_header(OptionParser *parser, Options *options) {
  read_flag_choice(parser, &options->output.header);
}

static void set_output(OptionParser *parser, Options *options) {
  OptionText *text = &parser->text;
  size_t size = option_word_size(text);
  if (memchr(text->at, '.', size)) {
    fail(text->context,
         "output= names a format, such as csv; the command takes the file's name after -o");
    return;
  }
  size_t chosen = read_choice(parser, CHOICES("tsv", "csv", "jsonl", "excel"));
  options->output.format = (OutputFormat)(OUTPUT_TSV + chosen);
}

static void set_compress(OptionParser *parser, Options *options) {
  size_t chosen = read_choice(parser, CHOICES("gzip", "zstd", "none"));
  options->output.compression = (Compression)(COMPRESS_GZIP + chosen);
}

static void set_threads(OptionParser *parser, Options *options) {
  options->run.threads = (unsigned)read_count(parser, 1, THREADS_MAX);
}

static void set_memory(OptionParser *parser, Options *options) {
  if (option_bytes(&parser->text, &options->run.memory) && options->run.memory < MEMORY_LEAST)
    fail(parser->text.context,
         "a memory budget of %zu bytes is too small; the least is memory=%dMB", options->run.memory,
         MEMORY_LEAST >> 20);
}

static void set_temp(OptionParser *parser, Options *options) {
  read_filled_string(parser, &options->run.temp);
}

static void set_progress(OptionParser *parser, Options *options) {
  size_t size = parser->bare ? 0 : option_word_size(&parser->text);
  bool automatic = is_word(parser->text.at, size, "auto"), wanted = false;
  if (automatic)
    parser->text.at += size;
  else
    read_flag(parser, &wanted);
  options->run.progress = wanted ? PROGRESS_YES : PROGRESS_NO;
  if (automatic) options->run.progress = PROGRESS_AUTO;
}

enum {
  FOR_WRITERS = USE_TABLE_WRITE | USE_FILE_WRITE,
  FOR_FILES = USE_FILE | USE_FILE_WRITE | USE_READ,
  FOR_JOBS = USE_TABLE | USE_FILE | FOR_WRITERS,
  FOR_LISTS = FOR_JOBS | USE_GROUP,
  FOR_ALL = FOR_LISTS | USE_READ,
  FOR_CELLS = USE_NUMBER | USE_TIME
};

const OptionRule option_rules[] = {
    {"key", FOR_JOBS, set_key, "c1", "the columns to group by; the first by default"},
    {"value", FOR_JOBS, set_value, "c2",
     "columns to list, and totals: count(), sum(c2), avg, min, max, median, ..."},
    {"where", FOR_JOBS, set_where, "(c2 > 0)", "keep only the rows for which this is true"},
    {"partitions", FOR_JOBS, set_partitions, "4", "how many parts to write"},
    {"partitioner", FOR_JOBS, set_partitioner, "range", "hadoop, java or range"},
    {"partition", FOR_JOBS, set_partition, "c3", "the column that numbers the part"},
    {"order", FOR_LISTS, set_order, "(c2 desc, c3)", "the order within a group"},
    {"desc", FOR_LISTS, set_desc, NULL, "sort each list in descending order"},
    {"collate", FOR_LISTS, set_collate, "nocase", "how to compare text"},
    {"sep", FOR_LISTS, set_sep, "';'", "what separates a list's items"},
    {"format", FOR_LISTS, set_format, "json", "list, plain or json"},
    {"limit", FOR_LISTS, set_limit, "3", "the most items in a list"},
    {"ties", FOR_LISTS, set_ties, NULL, "also keep what ties with the last item"},
    {"distinct", FOR_LISTS, set_distinct, NULL, "drop repeated items"},
    {"nulls", FOR_LISTS, set_nulls, "keep", "skip or keep NULLs in lists"},
    {"gap", FOR_JOBS, set_gap, "30m", "start a new list where the order jumps by more"},
    {"rows", FOR_JOBS, set_rows, NULL, "write sorted rows, not lists"},
    {"having", FOR_JOBS, set_having, "(count() > 1)",
     "keep only the groups for which this is true"},
    {"order_groups", FOR_JOBS, set_order_groups, "(count() desc)", "the order of the groups"},
    {"limit_groups", FOR_JOBS, set_limit_groups, "10", "the most groups to give"},
    {"input", FOR_FILES, set_input, "lines", "csv, jsonl, log, lines, words or pairs"},
    {"delimiter", FOR_FILES, set_delimiter, "';'", "what separates the input's cells"},
    {"header", FOR_FILES, set_header, NULL, "the first row holds names"},
    {"footer", FOR_FILES, set_footer, "skip", "skip or keep a last row such as Total"},
    {"quote", FOR_FILES, set_quote, NULL, "cells may be in double quotes"},
    {"escape", FOR_FILES, set_escape, "backslash", "for MySQL's and PostgreSQL's exports"},
    {"skip", FOR_FILES, set_skip, "2", "lines to skip at the start"},
    {"comment", FOR_FILES, set_comment, "'#'", "skip lines that start with this"},
    {"null", FOR_FILES, set_null, "'NA'", "the text that stands for NULL"},
    {"decimal", FOR_ALL | FOR_CELLS, set_decimal, "','", "the decimal mark"},
    {"dates", FOR_ALL | FOR_CELLS, set_dates, "dmy", "mdy, dmy or ymd"},
    {"encoding", FOR_FILES, set_encoding, "latin1", "the input's encoding, if it is not UTF-8"},
    {"columns", FOR_FILES, set_columns, "(name, score INTEGER)", "the input's names and types"},
    {"bad_rows", FOR_FILES, set_bad_rows, "skip", "error, skip, or pad short rows with NULLs"},
    {"output", FOR_WRITERS, set_output, "csv", "tsv, csv, jsonl or excel; by name if not given"},
    {"compress", FOR_WRITERS, set_compress, "gzip", "gzip, zstd or none; by name if not given"},
    {"overwrite", FOR_WRITERS, set_overwrite, NULL, "replace the output if it exists"},
    {"write_header", FOR_WRITERS, set_write_header, NULL, "write the columns' names first"},
    {"threads", FOR_ALL, set_threads, "2", "the most threads to use"},
    {"memory", FOR_ALL, set_memory, "256MB", "past this, sort on disk"},
    {"temp", FOR_JOBS | USE_READ, set_temp, "'/var/tmp'", "the folder for temporary files"},
    {"progress", FOR_JOBS | USE_READ, set_progress, NULL, "draw a bar on standard error"},
};

const size_t option_rule_count = COUNT_OF(option_rules);
_Static_assert(COUNT_OF(option_rules) <= OPTION_COUNT_MAX, "raise OPTION_COUNT_MAX");
