/* A leaf has a header, the offset of each row, and the rows. The row 300 of ('ann', 7) is:
 *
 *   07      82 2C    03 13 01                        61 6E 6E 07
 *   size    rowid    size of the types, and each     the fields
 *
 * All but the fields are varints, which have seven bits in each byte and a top bit for "more". */
#include "sqlite/host/leaf_page.h"

#include "base/simd/vector.h"

#include <math.h>

enum { LEAF_HEADER = 8, ROW_SIZE_LEAST = 4, VARINT_MAX = 9 };
enum { TYPE_NULL, TYPE_REAL = 7, TYPE_ZERO, TYPE_ONE, TYPE_FIRST_SIZED = 12 };

ALWAYS_INLINE uint64_t read_varint(const uint8_t **at) {
  uint64_t value = *(*at)++;
  if (LIKELY(value < 0x80)) return value;
  value &= 0x7F;
  for (size_t size = 2; size < VARINT_MAX; size++) {
    uint8_t byte = *(*at)++;
    value = value << 7 | (byte & 0x7F);
    if (byte < 0x80) return value;
  }
  return value << 8 | *(*at)++;
}

ALWAYS_INLINE const uint8_t *skip_varint(const uint8_t *at) {
  uint64_t last_bytes = ~load64(at) & 0x8080808080808080U;
  return at + (last_bytes ? (size_t)__builtin_ctzll(last_bytes) / 8 + 1 : VARINT_MAX);
}

ALWAYS_INLINE size_t longest_local_row(size_t page_size) { return page_size - 35; }

/* How much of a row is in its leaf. */
ALWAYS_INLINE size_t local_size(size_t page_size, uint64_t size) {
  if (LIKELY(size <= longest_local_row(page_size))) return (size_t)size;
  size_t least = (page_size - 12) * 32 / 255 - 23;
  size_t kept = least + (size_t)((size - least) % (page_size - 4));
  return kept <= longest_local_row(page_size) ? kept : least;
}

/* The two reserved types have a size that fits no page. */
ALWAYS_INLINE uint64_t field_size(uint64_t type) {
  static const uint32_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, UINT32_MAX, UINT32_MAX};
  return type < TYPE_FIRST_SIZED ? sizes[type] : (type - TYPE_FIRST_SIZED) / 2;
}

ALWAYS_INLINE Cell field_cell(uint64_t type, const uint8_t *bytes, size_t size, bool is_real) {
  if (type >= TYPE_FIRST_SIZED)
    return (Cell){.bytes = bytes, .size = (uint32_t)size, .type = type % 2 ? CELL_TEXT : CELL_BLOB};
  if (UNLIKELY(type == TYPE_NULL)) return (Cell){.type = CELL_NULL};
  Cell cell = {.integer = (int64_t)load_big64(bytes), .type = CELL_REAL};
  if (type == TYPE_REAL) return UNLIKELY(isnan(cell.real)) ? (Cell){.type = CELL_NULL} : cell;
  int64_t stored = cell.integer >> (-8 * size & 63);
  int64_t integer = size ? stored : type == TYPE_ONE;
  if (is_real) return (Cell){.real = (double)integer, .type = CELL_REAL};
  return (Cell){.integer = integer, .type = CELL_INTEGER};
}

ALWAYS_INLINE size_t row_offset(const uint8_t *page, size_t row) {
  return load_big16(page + LEAF_HEADER + 2 * row);
}

/* The row starts within the page. Its cells go `stride` apart. False unless they are all there. */
ALWAYS_INLINE bool read_stored_row(const LeafFormat *format, const uint8_t *page, size_t row,
                                   Cell *cells, size_t stride) {
  const uint8_t *rowid = page + row_offset(page, row);
  uint64_t whole_size = read_varint(&rowid);
  size_t size = local_size(format->page_size, whole_size);
  const uint8_t *start = skip_varint(rowid), *types = start;
  if (format->rowid_column != NO_COLUMN)
    cells[(size_t)format->rowid_column * stride] =
        (Cell){.integer = (int64_t)read_varint(&rowid), .type = CELL_INTEGER};
  uint64_t used = read_varint(&types);
  if (UNLIKELY(used > size || (size_t)(start - page) + size > format->page_size)) return false;
  const uint8_t *types_end = start + used;
  const StoredField *field = ITEMS(format->fields, StoredField);
  const StoredField *end = (const void *)buffer_end(&format->fields);
  for (; field < end; field++) {
    if (UNLIKELY(types >= types_end) && field->has_default) return false;
    uint64_t type = LIKELY(types < types_end) ? read_varint(&types) : TYPE_NULL;
    const uint8_t *bytes = start + used;
    uint64_t taken = field_size(type);
    used += taken;
    if (UNLIKELY(used > size)) return false;
    if (field->column != NO_COLUMN)
      cells[(size_t)field->column * stride] =
          field_cell(type, bytes, (size_t)taken, field->is_real);
  }
  /* As in SQLite, a row whose types have all been read is damaged unless its fields fill it. */
  return types < types_end || (types == types_end && used == whole_size);
}

/* This is the work of the one thread that may read the file, so it reads few rows through. */
bool leaf_is_complete(const LeafFormat *format, const uint8_t *page, Cell *scratch) {
  size_t row_count = page_cell_count(page), first = LEAF_HEADER + 2 * row_count;
  size_t page_size = format->page_size,
         longest = format->has_defaults ? 0 : longest_local_row(page_size);
  if (page[0] != PAGE_OF_ROWS || !cell_count_is_sound(page, page_size)) return false;
  for (size_t row = 0; row < row_count; row++) {
    size_t offset = row_offset(page, row);
    if (UNLIKELY(offset - first > page_size - ROW_SIZE_LEAST - first)) return false;
    const uint8_t *at = page + offset;
    uint64_t size = read_varint(&at);
    if (LIKELY(size <= longest)) continue;
    /* A row that goes on in another page ends with that page's number. */
    size_t local = local_size(page_size, size), stored = local + (local < size ? 4 : 0);
    if ((size_t)(skip_varint(at) - page) + stored > page_size) return false;
    if (!read_stored_row(format, page, row, scratch, 1)) return false;
  }
  return true;
}

void leaf_drop_first_rows(uint8_t *page, size_t row_count) {
  size_t left = page_cell_count(page) - row_count;
  memmove(page + LEAF_HEADER, page + LEAF_HEADER + 2 * row_count, 2 * left);
  page[3] = (uint8_t)(left >> 8);
  page[4] = (uint8_t)left;
}

VECTORISED(bool, read_stored_rows,
           (const LeafFormat *format, const uint8_t *page, size_t row, size_t end, Cell *cells,
            size_t stride),
           (format, page, row, end, cells, stride)) {
  /* A copy, which storing a cell cannot be taken to change. */
  const LeafFormat copy = {.page_size = format->page_size,
                           .fields = format->fields,
                           .rowid_column = format->rowid_column};
  for (; row < end; row++)
    if (!read_stored_row(&copy, page, row, cells++, stride)) return false;
  return true;
}

bool read_leaf_pages(void *self, BlockPosition *position, BatchBuilder *builder, size_t row_count) {
  LeafFormat *format = self;
  for (size_t done = 0; done < row_count;) {
    if (position->row == page_cell_count(position->at))
      *position = (BlockPosition){.at = position->at + format->page_size};
    size_t taken = lesser(page_cell_count(position->at) - position->row, row_count - done);
    if (!read_stored_rows(format, position->at, position->row, position->row + taken,
                          builder_cells(builder, 0) + done, builder->capacity)) {
      format->is_malformed = true;
      return fail(format->context, "database disk image is malformed");
    }
    position->row += taken;
    done += taken;
  }
  return true;
}
