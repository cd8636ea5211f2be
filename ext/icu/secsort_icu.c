/* secsort_icu.so: the order of a language, from ICU. It is a separate extension because ICU is
 * large, and it shares no code with secsort.so, which takes its collations like any host's. */
#include <sqlite3ext.h>
#include <unicode/ucol.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

#include <stdbool.h>
#include <string.h>

SQLITE_EXTENSION_INIT1

enum { SHORT_TEXT = 256, REPLACEMENT_CHARACTER = 0xFFFD };

/* Takes the message, from sqlite3_mprintf. */
static void locale_error(sqlite3_context *call, char *message) {
  for (char *at = message; at && *at; at++)
    if ((unsigned char)*at < ' ') *at = ' ';
  if (message)
    sqlite3_result_error(call, message, -1);
  else
    sqlite3_result_error_nomem(call);
  sqlite3_free(message);
}

/* ICU's list of ISO codes lacks the retired ones, such as iw and sh, that it still has data for. */
static bool has_collation_data(const char *language) {
  UErrorCode status = U_ZERO_ERROR;
  UCollator *collator = ucol_open(language, &status);
  const char *found = ucol_getLocaleByType(collator, ULOC_VALID_LOCALE, &status);
  bool has_data = U_SUCCESS(status) && found && *found && strcmp(found, "root") != 0;
  ucol_close(collator);
  return has_data;
}

static bool language_is_known(const char *locale) {
  char language[ULOC_LANG_CAPACITY + 1] = "";
  UErrorCode status = U_ZERO_ERROR;
  uloc_getLanguage(locale, language, ULOC_LANG_CAPACITY, &status);
  for (const char *const *known = uloc_getISOLanguages(); *known; known++)
    if (strcmp(*known, language) == 0) return true;
  if (U_FAILURE(status)) return false;
  return !*language || strcmp(language, "root") == 0 || has_collation_data(language);
}

/* Such as the phonebook order of German. */
static bool variant_is_known(const char *locale) {
  char variant[ULOC_KEYWORDS_CAPACITY + 1] = "";
  UErrorCode status = U_ZERO_ERROR;
  if (!uloc_getKeywordValue(locale, "collation", variant, ULOC_KEYWORDS_CAPACITY, &status))
    return true;
  UEnumeration *variants = ucol_getKeywordValuesForLocale("collation", locale, false, &status);
  const char *known = NULL;
  while ((known = uenum_next(variants, NULL, &status)) && sqlite3_stricmp(known, variant) != 0)
    continue;
  bool found = known != NULL;
  uenum_close(variants);
  return found;
}

/* ICU would give its root order for a misspelled locale. NULL after setting the call's error. */
static UCollator *open_collator(sqlite3_context *call, const char *typed) {
  char locale[ULOC_FULLNAME_CAPACITY + 1] = "";
  UErrorCode status = U_ZERO_ERROR;
  if (typed) uloc_canonicalize(typed, locale, ULOC_FULLNAME_CAPACITY, &status);
  if (!typed || !*typed || U_FAILURE(status) || !language_is_known(locale) ||
      !variant_is_known(locale)) {
    locale_error(call, sqlite3_mprintf("secsort: no such locale %Q; give a tag such as 'de', 'sv', "
                                       "'zh' or 'de-u-co-phonebk'",
                                       typed));
    return NULL;
  }
  UCollator *collator = ucol_open(locale, &status);
  if (U_SUCCESS(status)) return collator;
  locale_error(call, sqlite3_mprintf("secsort: ICU cannot open the locale %Q: %s", typed,
                                     u_errorName(status)));
  return NULL;
}

static void close_collator(void *collator) { ucol_close(collator); }

static int compare_in_locale(void *collator, int a_size, const void *a, int b_size, const void *b) {
  UErrorCode status = U_ZERO_ERROR;
  return ucol_strcollUTF8(collator, a, a_size, b, b_size, &status);
}

static void result_key_of_units(sqlite3_context *call, const UCollator *collator,
                                const UChar *units, int32_t unit_count) {
  uint8_t room[SHORT_TEXT];
  int32_t size = ucol_getSortKey(collator, units, unit_count, room, sizeof room);
  uint8_t *key = size > SHORT_TEXT ? sqlite3_malloc64(size) : room;
  if (key && key != room) size = ucol_getSortKey(collator, units, unit_count, key, size);
  if (key && size)
    sqlite3_result_blob(call, key, size - 1, SQLITE_TRANSIENT); /* without its terminator */
  else
    sqlite3_result_error_nomem(call);
  if (key != room) sqlite3_free(key);
}

/* A BLOB whose bytes order as the text does. As under a collation, other types stay as they are. */
static void result_sort_key(sqlite3_context *call, const UCollator *collator,
                            sqlite3_value *value) {
  if (sqlite3_value_type(value) != SQLITE_TEXT) {
    sqlite3_result_value(call, value);
    return;
  }
  const char *text = (const char *)sqlite3_value_text(value);
  int size = sqlite3_value_bytes(value);
  UChar room[SHORT_TEXT];
  UChar *units = size > SHORT_TEXT ? sqlite3_malloc64((sqlite3_uint64)size * sizeof *units) : room;
  if (text && units) {
    int32_t unit_count = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8WithSub(units, size, &unit_count, text, size, REPLACEMENT_CHARACTER, NULL,
                         &status);
    result_key_of_units(call, collator, units, unit_count);
  } else {
    sqlite3_result_error_nomem(call);
  }
  if (units != room) sqlite3_free(units);
}

/* secsort_locale_key(text, locale) */
static void locale_key_function(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc;
  UCollator *kept = sqlite3_get_auxdata(call, 1);
  UCollator *collator =
      kept ? kept : open_collator(call, (const char *)sqlite3_value_text(argv[1]));
  if (collator) result_sort_key(call, collator, argv[0]);
  if (collator && !kept) sqlite3_set_auxdata(call, 1, collator, close_collator);
}

/* secsort_key_NAME(text), through which secsort sorts by keys in place of comparing. */
static void collation_key_function(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc;
  result_sort_key(call, sqlite3_user_data(call), argv[0]);
}

/* What one connection has registered, newest first. */
typedef struct Registered {
  struct Registered *older;
  char *name, *locale;
} Registered;

static void free_registered(void *first) {
  for (Registered *each = first, *older = NULL; each; each = older) {
    older = each->older;
    sqlite3_free(each->name);
    sqlite3_free(each->locale);
    sqlite3_free(each);
  }
}

/* The collation and the function each own a collator, as a host may drop either. */
static bool register_locale(sqlite3_context *call, const char *name, const char *locale) {
  sqlite3 *db = sqlite3_context_db_handle(call);
  UCollator *collator = open_collator(call, locale);
  if (!collator) return false;
  int code = sqlite3_create_collation_v2(db, name, SQLITE_UTF8, collator, compare_in_locale,
                                         close_collator);
  if (code != SQLITE_OK) {
    ucol_close(collator);
  } else {
    if (!(collator = open_collator(call, locale))) return false;
    char key_name[SHORT_TEXT];
    code = sqlite3_create_function_v2(
        db, sqlite3_snprintf(sizeof key_name, key_name, "secsort_key_%s", name), 1,
        SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, collator, collation_key_function,
        NULL, NULL, close_collator);
  }
  if (code == SQLITE_BUSY)
    locale_error(call,
                 sqlite3_mprintf("secsort: the collation %Q exists; give another name", name));
  else if (code != SQLITE_OK)
    sqlite3_result_error_code(call, code);
  return code == SQLITE_OK;
}

static bool register_locale_once(sqlite3_context *call, const char *name, const char *locale) {
  Registered *head = sqlite3_user_data(call);
  for (const Registered *each = head->older; each; each = each->older)
    if (sqlite3_stricmp(each->name, name) == 0 && strcmp(each->locale, locale) == 0) return true;
  Registered *added = sqlite3_malloc64(sizeof *added);
  if (added)
    *added = (Registered){NULL, sqlite3_mprintf("%s", name), sqlite3_mprintf("%s", locale)};
  if (!added || !added->name || !added->locale) {
    sqlite3_result_error_nomem(call);
  } else if (register_locale(call, name, locale)) {
    added->older = head->older;
    head->older = added;
    return true;
  }
  free_registered(added);
  return false;
}

/* secsort_locale(locale [, name]) */
static void locale_function(sqlite3_context *call, int argc, sqlite3_value **argv) {
  enum { NAME_MAX_SIZE = 200 };
  const char *locale = argc == 1 || argc == 2 ? (const char *)sqlite3_value_text(argv[0]) : NULL;
  const char *name = argc == 2 ? (const char *)sqlite3_value_text(argv[1]) : locale;
  if (!locale || !name || !*name || strlen(name) > NAME_MAX_SIZE)
    locale_error(call, sqlite3_mprintf("secsort: the call is secsort_locale(locale [, name]), with "
                                       "a name of 1 to %d bytes",
                                       NAME_MAX_SIZE));
  else if (register_locale_once(call, name, locale))
    sqlite3_result_text(call, name, -1, SQLITE_TRANSIENT);
}

/* SQLite makes this name from the file's, by its letters alone. */
__attribute__((visibility("default"))) int
sqlite3_secsorticu_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  (void)error;
  SQLITE_EXTENSION_INIT2(api)
  Registered *head = sqlite3_malloc64(sizeof *head);
  if (!head) return SQLITE_NOMEM;
  *head = (Registered){0};
  int code = sqlite3_create_function_v2(db, "secsort_locale", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                        head, locale_function, NULL, NULL, free_registered);
  if (code == SQLITE_OK)
    code = sqlite3_create_function(db, "secsort_locale_key", 2,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   locale_key_function, NULL, NULL);
  /* Under a second load_extension() the functions cannot be replaced, and need not be. */
  return code == SQLITE_BUSY ? SQLITE_OK : code;
}
