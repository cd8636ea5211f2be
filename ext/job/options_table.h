/* The one table of options: which ways in take each, and how its value is read. */
#pragma once

#include "job/options_text.h"

typedef struct {
  OptionText text;
  const char *start; /* of all the options */
  Options *options;
  Use use;
  bool bare; /* the option being read has no `=` */
} OptionParser;

typedef struct {
  const char *name;
  unsigned uses;
  void (*set)(OptionParser *parser, Options *options);
  /* Of a value, with free text in quotes. NULL for a flag, which may stand bare. */
  const char *example;
  const char *help; /* for the command's --help */
} OptionRule;

enum { OPTION_COUNT_MAX = 64 };

extern const OptionRule option_rules[];
extern const size_t option_rule_count;
