/* Only conflicts that show in the options alone. Those that depend on the columns are in plan.c. */
#include "job/options_conflicts.h"

static bool holds_any(const char *text, const char *marks) { return text && strpbrk(text, marks); }

static const char *order_conflict(const Options *options) {
  const Listing *listing = &options->listing;
  if (listing->ties && listing->limit == UINT64_MAX)
    return "ties keeps what ties with a list's last item, so it needs limit=";
  if (!options->orders.given || options->orders.count) return NULL;
  if (options->descending || options->collation)
    return "order=() keeps input order, so desc and collate= have nothing to apply to; name a "
           "column in order=, or drop order=()";
  if (listing->gap)
    return "gap= measures the first column of order=, and order=() has none; name one";
  if (listing->ties)
    return "under order=() every row ties, so ties would keep them all; name a column in order=";
  return NULL;
}

static const char *list_conflict(const Options *options) {
  const Listing *listing = &options->listing;
  if (listing->rows && options->separator_given)
    return "rows makes no lists, so sep= has nothing to separate; drop one of them";
  if (listing->rows && options->keep_nulls == CHOICE_NO)
    return "rows keeps NULLs; in place of nulls=skip, write where=(x IS NOT NULL)";
  if (listing->format == FORMAT_JSON && options->separator_given)
    return "format=json always separates with commas; drop sep=, or use format=list";
  if (strlen(listing->separator) > UINT8_MAX) return "sep= may be 255 bytes at most";
  bool quotes_items = listing->format == FORMAT_LIST && !listing->rows;
  if (quotes_items && (!*listing->separator || holds_any(listing->separator, "\"")))
    return "a list could not be split again at an empty sep= or one with a quote; use format=plain";
  return NULL;
}

static const char *input_conflict(const FileOptions *file) {
  if (holds_any(file->delimiter, "\r\n\""))
    return "delimiter= cannot hold a line end or a double quote";
  if (holds_any(file->comment, "\r\n")) return "comment= cannot hold a line end";
  if (file->backslash_escapes && holds_any(file->delimiter, "\\"))
    return "under escape=backslash, delimiter= cannot hold a backslash";
  if (file->input <= INPUT_CSV) return NULL;
  /* Only input=csv has a header and quotes. Saying that another has none is harmless. */
  if (file->header == CHOICE_YES || file->quote == CHOICE_YES)
    return "header and quote are for input=csv; to skip a first line, give skip=1";
  if (file->footer == FOOTER_SKIP) return "footer=skip is for input=csv";
  if (file->backslash_escapes || file->pad_short_rows)
    return "escape=backslash and bad_rows=pad are for input=csv";
  if (file->delimiter && file->input != INPUT_PAIRS)
    return "delimiter= is for input=csv and input=pairs";
  if (file->delimiter && !*file->delimiter) return "delimiter=blanks is for input=csv";
  return NULL;
}

const char *conflict_among_options(const Options *options) {
  if (options->partition.given && options->partitioner_given)
    return "partition= and partitioner= both choose the part; give only one";
  const char *conflict = order_conflict(options);
  if (!conflict) conflict = list_conflict(options);
  return conflict ? conflict : input_conflict(&options->file);
}
