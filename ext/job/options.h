/* Option text as checked values. Columns and collations are still names here: plan.h finds them. */
#pragma once

#include "base/memory.h"
#include "expr/tree.h"
#include "record/partition.h"
#include "reduce/listing.h"
#include "sink/output.h"
#include "source/reader.h"

/* The ways in. Each takes its own options. */
typedef enum {
  USE_GROUP = 1,
  USE_TABLE = 2,
  USE_FILE = 4,
  USE_TABLE_WRITE = 8,
  USE_FILE_WRITE = 16,
  USE_READ = 32,
  USE_NUMBER = 64,
  USE_TIME = 128
} Use;

enum { OPTIONS_SIZE_MAX = 1 << 18, OPTION_ITEMS_MAX = 2000 };

/* Zero stands for a part that was left out. */
typedef struct {
  const char *column;          /* the term's text, as a column's name */
  const Expr *expr;            /* the same as an expression, if it is one and more than a name */
  const char *problem;         /* why it is none, if it looks like one */
  const char *alias;           /* what follows AS */
  const char *text_with_alias; /* which may also be a column's name: `known as x` */
  const char *collation;
  Choice descending, nulls_last;
} TermSpec;

typedef struct {
  bool given;
  const TermSpec *terms;
  size_t count;
} TermList;

typedef struct {
  Arena arena;       /* owns every text and list below */
  const Expr *where; /* NULL if not given */
  TermList keys, values, orders, partition;
  const Expr *having; /* NULL if not given */
  TermList group_orders;
  uint64_t group_limit; /* 0 if not given */
  uint32_t parts;       /* 0 if not given */
  Partitioner partitioner;
  bool descending;
  const char *collation; /* NULL if not given */
  Choice keep_nulls;
  Listing listing; /* but for keep_nulls, which depends on the columns */
  FileOptions file;
  bool overwrite;
  OutputOptions output;
  bool format_given, separator_given, partitioner_given;
  RunOptions run;
} Options;

/* Sets all of `options`. Call options_free afterwards, whether or not it succeeds. */
bool options_parse(Context *context, Use use, const char *text, size_t size, Options *options);
/* For a writer: settles the options that depend on where it writes. */
bool options_settle_output(Context *context, Options *options, const char *path);
void options_free(Context *context, Options *options);

typedef struct {
  const char *name;
  const char *example; /* of a value: NULL for a flag, and in single quotes if it is free text */
  const char *help;
} OptionHelp;

/* Gives each option of a way in, in turn. `*place` starts at 0. */
bool next_option_help(Use use, size_t *place, OptionHelp *help);

/* The SQL name of a way in. */
const char *use_name(Use use);
