/* Nothing in the shape of Name,City tells it from Ava,Oslo. Only knowing the words does. */
#include "source/csv/guess/vocabulary.h"

#include "base/text.h"
#include "source/io/lines.h"

enum { USUAL_WORD_MAX = 16 };

/* A space stands on both sides of each word. */
static const char usual_words[] =
    " abbreviation account action activity actor address age agency airline airport album alias"
    " amount animal answer area artist attribute author balance birth brand browser campaign"
    " candidate capital carrier category channel chr chrom chromosome city class client club"
    " code col color colour column comment company condition contact content continent cost"
    " count country county course created currency customer data date day definition department"
    " dept desc description dest destination detail device director distance district division"
    " domain dst duration education email employee end entity event feature field file filename"
    " first format frequency from full gender gene genre genus grade group height host id"
    " identifier index industry info input institution ip iso item job key keyword kind label"
    " lang language last lat latitude league length level link location lon longitude manager"
    " manufacturer maker measure member message method metric mode model month name nation"
    " nationality note num number occupation office operator order org organisation organization"
    " origin output owner page parameter parent party path percent period person phone place"
    " platform player population position postcode price priority product project property"
    " province publisher qty quantity quarter question race rank rate rating reason ref region"
    " response result role row salary sample school score season section sector sender sensor"
    " sentence series service session sex shop site size sku source species src stage start"
    " state station status store street student subject summary supplier surname symbol tag"
    " target task team term text ticker time timestamp title to token topic total town treatment"
    " type unit uri url user username uuid val value var variable variant vendor version week"
    " weight winner word year zip zone anzahl betrag datum jahr kategorie land ort stadt typ"
    " wert nom pays prénom valeur ville año ciudad fecha nombre país tipo valor cidade nome"
    " 名称 姓名 名字 城市 地区 编号 类型 类别 日期 时间 名前"
    " имя город название дата ";

static const char placeholder_words[] =
    " absent dnf dns pending tba tbc tbd unavailable undefined unknown withheld ";

/* It leaves out letters that tables also put in place of a number, such as x and D. */
static const char unit_words[] =
    " m mm cm km nm um ft in inch inches mi miles meter meters metre metres ha acres l ml ul"
    " g kg mg ug ng t lb lbs oz tons tonnes grams s ms us ns sec secs seconds min mins minutes"
    " h hr hrs hours days weeks months yr years utc gmt yyyy yy dd hh ts c f k deg degc degf degree"
    " degrees celsius kelvin rad v mv kv volts ma amps ohm w kw mw wh kwh mwh j kj mj kcal hz khz"
    " mhz rpm db pa hpa kpa mpa bar mbar psi mmhg dbar mph kph kmh kt knots bpm mol mmol umol ppm"
    " ppb psu ntu lux pct percent count counts pcs bytes kb mb gb usd eur gbp thousands millions ";

static bool is_listed_word(const char *list, const uint8_t *word, size_t size) {
  char spaced[USUAL_WORD_MAX + 3] = " ";
  if (size > USUAL_WORD_MAX) return false;
  for (size_t i = 0; i < size; i++) spaced[i + 1] = (char)lower_ascii(word[i]);
  spaced[size + 1] = ' ';
  return strstr(list, spaced) != NULL;
}

static bool is_usual_word(const uint8_t *word, size_t size) {
  bool may_be_plural = size > 2 && lower_ascii(word[size - 1]) == 's';
  return is_listed_word(usual_words, word, size) ||
         (may_be_plural && is_listed_word(usual_words, word, size - 1));
}

static bool is_part_of_word(uint8_t byte) { return is_letter(byte) || byte >= 0x80; }

static bool is_capital_after_small(const uint8_t *at) {
  return lower_ascii(at[0]) != at[0] && lower_ascii(at[-1]) == at[-1];
}

UsualWords usual_words_in(const Cell *cell) {
  size_t word_count = 0, usual_count = 0;
  for (const uint8_t *at = cell->bytes, *end = at + cell->size; at < end;) {
    const uint8_t *word = at++;
    if (!is_part_of_word(*word)) continue;
    while (at < end && is_part_of_word(*at) && !is_capital_after_small(at)) at++;
    word_count++;
    usual_count += is_usual_word(word, (size_t)(at - word));
  }
  if (!usual_count) return USUAL_WORDS_NONE;
  return usual_count == word_count ? USUAL_WORDS_ALL : USUAL_WORDS_SOME;
}

bool is_placeholder_word(const Cell *cell) {
  return is_listed_word(placeholder_words, cell->bytes, cell->size);
}

bool starts_with_unit(const Cell *cell) {
  static const char *const signs[] = {"%", "‰", "°", "℃", "µ", "μ", "Ω", "$", "€", "£", "¥"};
  const uint8_t *word = cell->bytes, *end = word + cell->size;
  while (word < end && (*word == ' ' || *word == '(' || *word == '[')) word++;
  for (size_t i = 0; word < end && i < COUNT_OF(signs); i++)
    if (line_begins(word, signs[i])) return true;
  const uint8_t *at = word;
  while (at < end && is_letter(*at)) at++;
  return is_listed_word(unit_words, word, (size_t)(at - word));
}

bool starts_with_usual_letters(const Cell *row, size_t width) {
  if (width < 2 || row[0].size != 1 || row[1].size != 1) return false;
  uint8_t pair[] = {row[0].bytes[0], row[1].bytes[0]};
  return is_listed_word(" ij kv qa uv xy ", pair, sizeof pair);
}
