/* Reads option text, one option after another, and says what is wrong with any that is unknown. */
#include "job/options.h"

#include "base/names.h"
#include "job/options_conflicts.h"
#include "job/options_table.h"

bool next_option_help(Use use, size_t *place, OptionHelp *help) {
  while (*place < option_rule_count) {
    const OptionRule *rule = &option_rules[(*place)++];
    *help = (OptionHelp){rule->name, rule->example, rule->help};
    if (rule->uses & use) return true;
  }
  return false;
}

const char *use_name(Use use) {
  static const char *const names[] = {
      "secsort_group",      "secsort",      "secsort_file",   "secsort_write",
      "secsort_file_write", "secsort_read", "secsort_number", "secsort_time"};
  return names[__builtin_ctz(use)];
}

static const OptionRule *rule_at(const char *name, size_t size) {
  for (size_t i = 0; i < option_rule_count; i++)
    if (is_word(name, size, option_rules[i].name)) return &option_rules[i];
  return NULL;
}

static const OptionRule *rule_named(const char *name) { return rule_at(name, strlen(name)); }

/* What other tools call an option is nearer to it than any spelling. NULL if none is near. */
static const OptionRule *nearest_rule(const char *typed, Use use) {
  static const char *const synonyms[][2] = {
      {"group", "key"},          {"by", "key"},           {"group_by", "key"},
      {"sort", "order"},         {"sort_by", "order"},    {"top", "limit"},
      {"unique", "distinct"},    {"filter", "where"},     {"reverse", "desc"},
      {"select", "value"},       {"charset", "encoding"}, {"force", "overwrite"},
      {"reducers", "partitions"}};
  for (size_t i = 0; i < COUNT_OF(synonyms); i++)
    if (same_name(typed, synonyms[i][0]) && rule_named(synonyms[i][1])->uses & use)
      return rule_named(synonyms[i][1]);
  Suggestion suggestion = {.typed = typed};
  for (size_t i = 0; i < option_rule_count; i++)
    if (option_rules[i].uses & use) suggestion_offer(&suggestion, option_rules[i].name);
  return suggestion.nearest ? rule_named(suggestion.nearest) : NULL;
}

static bool refuse_unknown_option(OptionParser *parser, const char *typed) {
  OptionText *text = &parser->text;
  const OptionRule *nearest = nearest_rule(typed, parser->use);
  if (same_name(typed, "asc"))
    return fail(text->context, "unknown option '%s'; the order is ascending unless desc is given",
                typed);
  /* In `key=user, date`, a second column is likelier than dates= without its value. */
  bool may_be_flag = nearest && !nearest->example;
  if (text->lone_item && !may_be_flag && !option_text_takes(text, '='))
    return fail(text->context, "unknown option '%s'; to add it to %s=, write %s=(..., %s)", typed,
                text->option, text->option, typed);
  if (nearest)
    return fail(text->context, "unknown option '%s'; did you mean %s?", typed, nearest->name);
  return fail(text->context, "unknown option '%s'; see the reference, or secsort --help", typed);
}

static bool refuse_misplaced_option(OptionParser *parser, const OptionRule *rule) {
  NameList takers = {0};
  for (unsigned use = USE_GROUP; use <= USE_TIME; use <<= 1)
    if (rule->uses & use) name_list_add(&takers, use_name((Use)use));
  return fail(parser->text.context, "%s does not take the option %s, which is for %s",
              use_name(parser->use), rule->name, takers.text);
}

static bool refuse_stray_text(OptionParser *parser) {
  OptionText *text = &parser->text;
  if (text->option)
    return fail(text->context, "expected an option after %s, not '%.*s'", text->option,
                option_excerpt_size(text), text->at);
  if (text->at < text->end && is_digit(*text->at))
    return fail(text->context,
                "'%.*s' is not an option; options are text such as 'limit=3', and sort keys come "
                "after them",
                option_excerpt_size(text), text->at);
  text->at = parser->start; /* a separator's blanks count */
  return fail(text->context, "'%.*s' is not an option; a separator is given as sep=\"%.*s\"",
              option_excerpt_size(text), text->at, option_excerpt_size(text), text->at);
}

/* NULL on failure. */
static const OptionRule *read_option_name(OptionParser *parser) {
  OptionText *text = &parser->text;
  size_t size = option_word_size(text);
  if (!size || !is_letter(*text->at)) {
    refuse_stray_text(parser);
    return NULL;
  }
  const char *name = text->at;
  const OptionRule *rule = rule_at(name, size);
  text->at += size;
  if (rule && rule->uses & parser->use) return rule;
  if (rule) {
    refuse_misplaced_option(parser, rule);
    return NULL;
  }
  const char *typed = arena_string(text->context, text->arena, name, size);
  if (typed) refuse_unknown_option(parser, typed);
  return NULL;
}

static bool read_options(OptionParser *parser) {
  OptionText *text = &parser->text;
  bool seen[OPTION_COUNT_MAX] = {0};
  do {
    const OptionRule *rule = read_option_name(parser);
    if (!rule) return false;
    if (seen[rule - option_rules])
      return fail(text->context, "option %s is given twice", rule->name);
    seen[rule - option_rules] = true;
    text->option = rule->name;
    text->lone_item = false;
    parser->bare = !option_text_takes(text, '=');
    if (parser->bare && rule->example) {
      bool columnless = rule == rule_named("order") && parser->use == USE_GROUP;
      return fail(text->context, "%s needs a value, as in %s=%s", rule->name, rule->name,
                  columnless ? "(desc, asc)" : rule->example);
    }
    rule->set(parser, parser->options);
    if (failed(text->context)) return false;
  } while (option_text_takes(text, ',') && !option_text_ended(text));
  return option_text_ended(text) || fail(text->context, "expected a comma after %s, not '%.*s'",
                                         text->option, option_excerpt_size(text), text->at);
}

bool options_parse(Context *context, Use use, const char *text, size_t size, Options *options) {
  *options = (Options){.listing = {.separator = ",", .limit = UINT64_MAX}};
  options->file.is_plain_read = use == USE_READ;
  if (!size) return true;
  if (size > OPTIONS_SIZE_MAX)
    return fail(context, "the options are longer than %d bytes", OPTIONS_SIZE_MAX);
  if (memchr(text, '\0', size)) return fail(context, "the options hold a NUL character");
  /* Expressions point into the text, and secsort_group has none. */
  if (use != USE_GROUP && !(text = arena_string(context, &options->arena, text, size)))
    return false;
  OptionParser parser = {
      .text = {.context = context, .arena = &options->arena, .at = text, .end = text + size},
      .start = text,
      .options = options,
      .use = use};
  /* Blanks alone are what group_concat would take as a separator. */
  if (option_text_ended(&parser.text)) return use != USE_GROUP || refuse_stray_text(&parser);
  if (!read_options(&parser)) return false;
  options->listing.notation = options->file.notation;
  options->file.names_values = options->values.given;
  if (!*options->listing.separator && !options->format_given)
    options->listing.format = FORMAT_PLAIN;
  const char *conflict = conflict_among_options(options);
  return conflict ? fail(context, "%s", conflict) : true;
}

bool options_settle_output(Context *context, Options *options, const char *path) {
  if (!settle_output(context, path, &options->output)) return false;
  if (options->output.format != OUTPUT_JSONL) return true;
  if (options->separator_given || (options->format_given && options->listing.format != FORMAT_JSON))
    return fail(context,
                "JSON Lines has its lists as arrays; drop sep= and format=, or give output=csv");
  options->listing.format = FORMAT_JSON;
  options->listing.exact_reals = options->file.exact_reals = true;
  return true;
}

void options_free(Context *context, Options *options) { arena_free(context, &options->arena); }
