/* Currencies, months, days, zones and marks for missing values. */
#include "value/words.h"

#include "base/hash.h"
#include "value/value.h"

/* ---- Tidying */

enum { EN_DASH = 0x2013 }; /* a minus, but for the open end of a range, as in 2019– */

/* The ASCII character that this one stands for, or 0. */
static uint8_t ascii_equivalent(uint32_t character) {
  enum { FULL_WIDTH_FIRST = 0xFF01, FULL_WIDTH_LAST = 0xFF5E };
  if (character >= FULL_WIDTH_FIRST && character <= FULL_WIDTH_LAST)
    return (uint8_t)(character - FULL_WIDTH_FIRST + '!');
  switch (character) {
  case 0x00A0: /* no-break space */
  case 0x2009: /* thin space */
  case 0x202F: /* narrow no-break space */
  case 0x3000: /* ideographic space */ return ' ';
  case 0x2019: /* the apostrophe of Swiss thousands */ return '\'';
  case EN_DASH:
  case 0x2212: return '-';
  default: return 0;
  }
}

/* Excel quotes 1,234 in TSV too, where the quotes may stay in the cell. */
static size_t trim_blanks_and_quotes(const char **text, size_t size) {
  size = trim_blanks(text, size);
  if (size < 2 || (*text)[0] != '"' || (*text)[size - 1] != '"') return size;
  ++*text;
  return trim_blanks(text, size - 2);
}

bool tidy_text(const uint8_t *text, size_t size, TidyText *tidy) {
  const char *start = (const char *)text;
  size = trim_blanks_and_quotes(&start, size);
  if (size > TIDY_SIZE_MAX) return false;
  uint8_t *to = tidy->bytes;
  for (const uint8_t *at = (const uint8_t *)start, *end = at + size; at < end;) {
    if (*at == 0) return false;
    if (LIKELY(*at < 0x80)) {
      *to++ = *at++;
      continue;
    }
    const uint8_t *character = at;
    uint32_t code = utf8_next(&at, end);
    if (code == 0x200E || code == 0x200F) continue; /* marks of direction, which do not show */
    bool is_open_range = code == EN_DASH && at == end && to > tidy->bytes && is_digit(to[-1]);
    uint8_t ascii = is_open_range ? 0 : ascii_equivalent(code);
    if (ascii)
      *to++ = ascii;
    else
      while (character < at) *to++ = *character++;
  }
  memset(to, 0, sizeof tidy->bytes - TIDY_SIZE_MAX);
  return true;
}

/* ---- Words. In each list, a word comes before any shorter one that it starts with. */

typedef char ShortWord[10];

enum { SIGNS_A_CURRENCY = 4 };

static const ShortWord currency_signs[][SIGNS_A_CURRENCY] = {{"$", "us$", "usd"},
                                                             {"€", "eur"},
                                                             {"£", "gbp"},
                                                             {"¥", "￥", "円", "jpy"},
                                                             {"元", "cny", "cn¥", "rmb"},
                                                             {"₹", "inr", "rs."},
                                                             {"₩", "krw"},
                                                             {"₽", "руб.", "руб", "rub"},
                                                             {"₺"},
                                                             {"₪", "ils"},
                                                             {"r$", "brl"},
                                                             {"ca$", "c$", "cad"},
                                                             {"a$", "au$", "aud"},
                                                             {"hk$", "hkd"},
                                                             {"chf", "fr."},
                                                             {"sek"},
                                                             {"nok"},
                                                             {"dkk"},
                                                             {"kr.", "kr"},
                                                             {"zł", "pln"},
                                                             {"kč", "czk"},
                                                             {"₴", "uah"},
                                                             {"₫", "vnd"},
                                                             {"฿", "thb"},
                                                             {"₱"},
                                                             {"₦", "ngn"},
                                                             {"s$", "sgd"},
                                                             {"nz$", "nzd"},
                                                             {"mx$", "mxn"},
                                                             {"nt$", "twd"},
                                                             {"huf"},
                                                             {"lei", "ron"},
                                                             {"zar"},
                                                             {"aed"},
                                                             {"idr"},
                                                             {"myr"}};

_Static_assert(COUNT_OF(currency_signs) <= 1 << CURRENCY_BITS, "each needs a clue");

static const ShortWord infinity_words[] = {"infinity", "inf", "∞"};

/* Morning and afternoon, in turn. */
static const ShortWord half_day_words[] = {"am",    "pm",   "a.m.", "p.m.", "a. m.",
                                           "p. m.", "上午", "下午", "오전", "오후"};

const CalendarName weekday_names[DAYS_A_WEEK] = {"monday", "tuesday",  "wednesday", "thursday",
                                                 "friday", "saturday", "sunday"};

/* German, French, Spanish, Italian and Dutch, as a spreadsheet's long dates start. */
static const CalendarName other_weekday_names[] = {
    "montag",  "dienstag", "mittwoch",  "donnerstag", "freitag",  "samstag",  "sonntag",
    "lundi",   "mardi",    "mercredi",  "jeudi",      "vendredi", "samedi",   "dimanche",
    "lunes",   "martes",   "miércoles", "jueves",     "viernes",  "sábado",   "domingo",
    "lunedì",  "martedì",  "mercoledì", "giovedì",    "venerdì",  "sabato",   "domenica",
    "maandag", "dinsdag",  "woensdag",  "donderdag",  "vrijdag",  "zaterdag", "zondag"};

/* English, German, French, Spanish, Italian, Portuguese and Dutch; then Austria's names, and
 * abbreviations that are not the start of a name. */
const CalendarName month_names[MONTH_LANGUAGES][MONTHS_A_YEAR] = {
    {"january", "february", "march", "april", "may", "june", "july", "august", "september",
     "october", "november", "december"},
    {"januar", "februar", "märz", "april", "mai", "juni", "juli", "august", "september", "oktober",
     "november", "dezember"},
    {"janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre",
     "octobre", "novembre", "décembre"},
    {"enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre",
     "octubre", "noviembre", "diciembre"},
    {"gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno", "luglio", "agosto", "settembre",
     "ottobre", "novembre", "dicembre"},
    {"janeiro", "fevereiro", "março", "abril", "maio", "junho", "julho", "agosto", "setembro",
     "outubro", "novembro", "dezembro"},
    {"januari", "februari", "maart", "april", "mei", "juni", "juli", "augustus", "september",
     "oktober", "november", "december"},
    {"jänner", "feber", "mrz"},
    {"", "", "mrt"}};

/* Minutes east of Greenwich. A name that several zones share has its most usual meaning: CST is
 * America's, BST is Britain's, GST is the Gulf's and IST is India's. */
static const struct {
  char name[6];
  int16_t minutes;
} time_zones[] = {
    {"z", 0},      {"utc", 0},     {"gmt", 0},     {"ut", 0},      {"est", -300}, {"edt", -240},
    {"cst", -360}, {"cdt", -300},  {"mst", -420},  {"mdt", -360},  {"pst", -480}, {"pdt", -420},
    {"ast", -240}, {"adt", -180},  {"akst", -540}, {"akdt", -480}, {"hst", -600}, {"nst", -210},
    {"ndt", -150}, {"brt", -180},  {"art", -180},  {"wet", 0},     {"west", 60},  {"bst", 60},
    {"cet", 60},   {"cest", 120},  {"mez", 60},    {"mesz", 120},  {"eet", 120},  {"eest", 180},
    {"msk", 180},  {"wat", 60},    {"cat", 120},   {"sast", 120},  {"eat", 180},  {"pkt", 300},
    {"ist", 330},  {"ict", 420},   {"wib", 420},   {"hkt", 480},   {"sgt", 480},  {"pht", 480},
    {"jst", 540},  {"kst", 540},   {"awst", 480},  {"acst", 570},  {"acdt", 630}, {"aest", 600},
    {"aedt", 660}, {"nzst", 720},  {"nzdt", 780},  {"hdt", -540},  {"cot", -300}, {"pet", -300},
    {"clt", -240}, {"clst", -180}, {"uyt", -180},  {"brst", -120}, {"met", 60},   {"mest", 120},
    {"idt", 180},  {"trt", 180},   {"irst", 210},  {"irdt", 270},  {"msd", 240},  {"gst", 240},
    {"aft", 270},  {"uzt", 300},   {"npt", 345},   {"mmt", 390},   {"myt", 480},  {"wita", 480},
    {"wit", 540},  {"chst", 600},  {"fjt", 720}};

/* Returns the word's index, or `word_count` if none comes next. */
static size_t take_one_of(const uint8_t **at, const ShortWord *words, size_t word_count) {
  uint8_t first = lower_ascii(**at);
  for (size_t i = 0; i < word_count; i++)
    if ((uint8_t)words[i][0] == first && take_text(at, words[i])) return i;
  return word_count;
}

bool take_currency_sign(const uint8_t **at, unsigned *currency) {
  if ((**at != '$' && **at < 'A') || !may_start_value(*at)) return false;
  for (*currency = 0; *currency < COUNT_OF(currency_signs); ++*currency)
    if (take_one_of(at, currency_signs[*currency], SIGNS_A_CURRENCY) < SIGNS_A_CURRENCY)
      return true;
  return false;
}

bool take_infinity(const uint8_t **at) {
  return take_one_of(at, infinity_words, COUNT_OF(infinity_words)) < COUNT_OF(infinity_words);
}

bool take_half_day_word(const uint8_t **at, HalfDay *half_day) {
  if (**at < 'A' || !may_start_value(*at)) return false;
  size_t index = take_one_of(at, half_day_words, COUNT_OF(half_day_words));
  if (index == COUNT_OF(half_day_words)) return false;
  *half_day = index % 2 ? HALF_DAY_PM : HALF_DAY_AM;
  return true;
}

/* The word that comes next, in lower case. Returns its size, or 0 if it could be no name. */
static size_t peek_calendar_word(const uint8_t *at, Bytes16 *word) {
  if (*at < 'A' || !may_start_value(at)) return 0;
  Bytes16 bytes = load16(at), letters = letter_lanes(bytes);
  size_t size = first_clear(letters | (Bytes16)(bytes >= 0x80));
  *word = bytes | (letters & 0x20);
  return size >= 3 ? size : 0;
}

/* The index of the first name that starts with the word, or `name_count`. */
static size_t find_calendar_name(Bytes16 word, size_t size, const CalendarName *names,
                                 size_t name_count) {
  size_t index = 0;
  while (index < name_count && first_clear((Bytes16)(word == load16(names[index]))) < size) index++;
  return index;
}

bool take_weekday(const uint8_t **at) {
  Bytes16 word;
  size_t size = peek_calendar_word(*at, &word);
  if (!size) return false;
  bool found = find_calendar_name(word, size, weekday_names, DAYS_A_WEEK) < DAYS_A_WEEK;
  /* The others must be nearly whole, as mar is also a month. */
  size_t other_count = COUNT_OF(other_weekday_names);
  if (!found && size >= 5)
    found = find_calendar_name(word, size, other_weekday_names, other_count) < other_count;
  if (found) *at += size;
  return found;
}

bool take_month(const uint8_t **at, unsigned *month, bool *english) {
  Bytes16 word;
  size_t size = peek_calendar_word(*at, &word);
  for (size_t language = 0; size && language < MONTH_LANGUAGES; language++) {
    size_t index = find_calendar_name(word, size, month_names[language], MONTHS_A_YEAR);
    if (index == MONTHS_A_YEAR) continue;
    *month = (unsigned)index + 1;
    *english = language == 0;
    *at += size;
    return true;
  }
  return false;
}

/* Three or four capitals that end in T, or one of a few that are shorter or longer. Words such as
 * FT and START follow times too. */
static bool is_zone_abbreviation(const uint8_t *at, size_t size) {
  if (size < 2 || size > 5 || at[size - 1] != 'T') return false;
  if (size == 2) return strchr("ECMP", at[0]) != NULL;
  return size < 5 || at[3] == 'S' || at[3] == 'D';
}

/* The size of a name such as ET, CHADT or Asia/Hong_Kong. 0 for any other text. */
static size_t size_of_zone_name(const uint8_t *at) {
  static const char *const areas[] = {
      "africa/", "america/", "antarctica/", "arctic/", "asia/", "atlantic/", "australia/",
      "europe/", "indian/",  "pacific/",    "etc/",    "us/",   "canada/"};
  size_t capitals = 0;
  while (at[capitals] >= 'A' && at[capitals] <= 'Z') capitals++;
  if (is_zone_abbreviation(at, capitals)) return capitals;
  for (size_t i = 0; capitals && i < COUNT_OF(areas); i++) {
    const uint8_t *end = at;
    if (!take_text(&end, areas[i]) || !is_letter(*end)) continue;
    while (is_letter(*end) || *end == '/' || *end == '_') end++;
    return (size_t)(end - at);
  }
  return 0;
}

bool take_zone_name(const uint8_t **at, int *offset, uint8_t *unknown_zone) {
  if (!is_letter(**at)) return false;
  for (size_t i = 0; i < COUNT_OF(time_zones); i++) {
    const uint8_t *rest = *at;
    if (!take_text(&rest, time_zones[i].name) || is_letter(*rest)) continue;
    *offset = time_zones[i].minutes * 60;
    *at = rest;
    return true;
  }
  size_t size = size_of_zone_name(*at);
  if (!size) return false;
  *unknown_zone = (uint8_t)(1 + hash_bytes(*at, size, 0) % UNKNOWN_ZONES);
  *at += size;
  return true;
}

bool is_missing_mark(const Cell *cell) {
  static const ShortWord marks[] = {"",        "na",      "n/a",     "n.a.",  "#n/a", "<na>",
                                    "nan",     "-nan",    "nat",     "null",  "nil",  "\\n",
                                    "none",    "-",       "--",      "—",     ".",    "?",
                                    "missing", "#div/0!", "#value!", "#ref!", "#num!"};
  TidyText tidy;
  if (cell->type != CELL_TEXT || !tidy_text(cell->bytes, cell->size, &tidy)) return false;
  for (size_t i = 0; i < COUNT_OF(marks); i++) {
    const uint8_t *at = tidy.bytes;
    if (take_text(&at, marks[i]) && !*at) return true;
  }
  return false;
}

/* ---- How a value can start */

uint64_t value_start_buckets[3][256];

/* A start of one or two bytes allows any byte after it. Such starts have buckets of their own, so
 * that they do not loosen the others. */
static void allow_start(const char *word) {
  const uint8_t *bytes = (const uint8_t *)word;
  size_t size = lesser(strlen(word), 3);
  if (size == 0) return;
  uint64_t bucket = UINT64_C(1) << (size < 3 ? 61 + size : (bytes[0] * 7U + bytes[1]) % 61);
  for (size_t i = 0; i < size; i++) {
    value_start_buckets[i][bytes[i]] |= bucket;
    if (is_letter(bytes[i])) value_start_buckets[i][bytes[i] ^ 0x20] |= bucket;
  }
  for (size_t i = size; i < 3; i++)
    for (size_t byte = 0; byte < 256; byte++) value_start_buckets[i][byte] |= bucket;
}

__attribute__((constructor)) static void fill_value_start_buckets(void) {
  /* The last two of these begin the full-width forms. */
  static const ShortWord tidied[] = {"\u00A0", "\u2009", "\u202F", "\u3000",   "\u200E",
                                     "\u200F", "\u2013", "\u2212", "\xEF\xBC", "\xEF\xBD"};
  for (const char *byte = "0123456789+-.,([\" \t\n\v\f\r"; *byte; byte++)
    allow_start((ShortWord){*byte});
  for (size_t i = 0; i < COUNT_OF(tidied); i++) allow_start(tidied[i]);
  for (size_t i = 0; i < COUNT_OF(currency_signs); i++)
    for (size_t sign = 0; sign < SIGNS_A_CURRENCY; sign++) allow_start(currency_signs[i][sign]);
  for (size_t i = 0; i < COUNT_OF(infinity_words); i++) allow_start(infinity_words[i]);
  for (size_t i = 0; i < COUNT_OF(half_day_words); i++) allow_start(half_day_words[i]);
  for (size_t i = 0; i < DAYS_A_WEEK; i++) allow_start(weekday_names[i]);
  for (size_t i = 0; i < COUNT_OF(other_weekday_names); i++) allow_start(other_weekday_names[i]);
  for (size_t language = 0; language < MONTH_LANGUAGES; language++)
    for (size_t i = 0; i < MONTHS_A_YEAR; i++) allow_start(month_names[language][i]);
}
