// The layout of values on the heap. An object that is shared must be copied before it is changed.
#pragma once

#include "lang/rhai/rhai.h"

typedef sst_rhai_value rhai_value;
typedef struct rhai_symbol rhai_symbol;

// Always valid UTF-8, with a NUL after it.
typedef struct sst_rhai_string {
    struct sst_rhai_object header;
    uint32_t size, capacity;            // In bytes.
    uint32_t length;                    // In characters.
    uint32_t hash;                      // 0 until it is needed.
    uint32_t cursor_index, cursor_byte; // The last character sought, so that a scan is linear.
    char bytes[];
} rhai_string;

// Also a BLOB, whose items are integers from 0 to 255.
typedef struct sst_rhai_array {
    struct sst_rhai_object header;
    size_t count, capacity; // Both count from `items`.
    rhai_value *items;      // Moves forward when the first item is removed.
    rhai_value *block;      // The allocation that holds the items; NULL while they are inline.
    rhai_value inline_items[];
} rhai_array;

typedef struct {
    rhai_string *key;
    rhai_value value;
} rhai_entry;

// Rhai's maps are ordered by key. Here a map is hashed, and is sorted only when it is iterated
// over.
typedef struct sst_rhai_map {
    struct sst_rhai_object header;
    uint32_t count, capacity;
    rhai_entry *entries;
    uint32_t *slots; // 2 * capacity slots, each 0 or an entry's index + 1. NULL in a small map.
    bool sorted;
    rhai_entry inline_entries[]; // The entries of a small map, until it outgrows them.
} rhai_map;

typedef enum { RHAI_EXCLUSIVE, RHAI_INCLUSIVE, RHAI_STEPPED } rhai_range_kind;

typedef struct sst_rhai_range {
    struct sst_rhai_object header;
    rhai_range_kind kind;
    rhai_value start, end, step; // Integers; or floats, if it is stepped.
} rhai_range;

// A function pointer or a closure.
typedef struct sst_rhai_pointer {
    struct sst_rhai_object header;
    rhai_symbol *name;
    const sst_rhai_function *closure; // NULL: the name is looked up at each call.
    sst_rhai_instance *instance;      // Whose functions and constants it sees.
    rhai_value curried;               // The leading arguments, captures first: an array or ().
} rhai_pointer;

// A link in a circular list. An engine lists the cells and instances, which can be part of a cycle
// of references, so that it can free them when it is destroyed.
typedef struct rhai_link {
    struct rhai_link *before, *after;
} rhai_link;

// Holds a variable that closures share.
typedef struct sst_rhai_cell {
    struct sst_rhai_object header;
    rhai_link link;
    rhai_value value;
    bool locked; // A method is changing the value in place.
} rhai_cell;

// The bytes of the values that this thread has made, less those that it has freed. Values do not
// know their engine, so a turn measures its script's memory by the change in this count.
extern _Thread_local int64_t sst_rhai_bytes_in_use __attribute__((tls_model("initial-exec")));

// The bytes that an object counts as, besides the text, items or entries that it has grown to hold.
enum { RHAI_OBJECT_BYTES = 96 };

enum { RHAI_INT_BITS = 64 };

static inline void rhai_count_bytes(size_t before, size_t after)
{
    sst_rhai_bytes_in_use += (int64_t)after - (int64_t)before;
}

static inline void *rhai_allocate_object(size_t size)
{
    rhai_count_bytes(0, RHAI_OBJECT_BYTES);
    return sst_reallocate(NULL, 1, size);
}

static inline size_t rhai_entry_bytes(const rhai_map *map)
{
    size_t each = sizeof *map->entries + 2 * sizeof *map->slots;
    return map->entries == map->inline_entries ? 0 : map->capacity * each;
}

static inline size_t rhai_block_bytes(const rhai_array *array)
{
    if (!array->block) {
        return 0;
    }
    return ((size_t)(array->items - array->block) + array->capacity) * sizeof *array->items;
}

static inline void rhai_link_add(rhai_link *ring, rhai_link *link)
{
    *link = (rhai_link){ring, ring->after};
    ring->after->before = link;
    ring->after = link;
}

static inline void rhai_link_remove(rhai_link *link)
{
    link->before->after = link->after;
    link->after->before = link->before;
    *link = (rhai_link){link, link};
}

// Takes `value`.
static inline void rhai_assign(rhai_value *place, rhai_value value)
{
    rhai_value old = *place;
    *place = value;
    sst_rhai_release(old);
}

// Moves a value out of its place, and leaves () there.
static inline rhai_value rhai_take(rhai_value *place)
{
    rhai_value value = *place;
    *place = sst_rhai_unit();
    return value;
}

// Releases the references in a run of registers or items.
static inline void rhai_clear(rhai_value *first, const rhai_value *end)
{
    for (; first < end; first++) {
        if (first->type >= SST_RHAI_STRING) {
            sst_rhai_release(rhai_take(first));
        }
    }
}

// A new reference to the value, or () for NULL.
static inline rhai_value rhai_retain_or_unit(const rhai_value *value)
{
    return value ? sst_rhai_retain(*value) : sst_rhai_unit();
}

// The item of a BLOB that an integer becomes.
static inline rhai_value rhai_byte(rhai_value integer)
{
    return sst_rhai_int(integer.integer & 0xff);
}

static inline rhai_value rhai_char(uint32_t code)
{
    return (rhai_value){.integer = code, .type = SST_RHAI_CHAR};
}

// Borrowed.
static inline rhai_value rhai_string_value(rhai_string *string)
{
    return (rhai_value){.string = string, .type = SST_RHAI_STRING};
}

static inline bool rhai_is_text(rhai_value value)
{
    return value.type == SST_RHAI_STRING || value.type == SST_RHAI_CHAR;
}

static inline bool rhai_is_list(rhai_value value)
{
    return value.type == SST_RHAI_ARRAY || value.type == SST_RHAI_BLOB;
}

// Replaces a string, list or map that others refer to by a copy.
void sst_rhai_unshare(rhai_value *value);

rhai_value sst_rhai_range(rhai_range_kind kind, rhai_value start, rhai_value end, rhai_value step);

// ---- Lists ----

rhai_value sst_rhai_list(sst_rhai_type type, size_t capacity);
rhai_value sst_rhai_slice(rhai_value list, size_t start, size_t count);
void sst_rhai_reserve(rhai_array *array, size_t capacity);

// Replaces `removed` items from `start` by copies of `count` others.
void sst_rhai_splice(rhai_array *array, size_t start, size_t removed, const rhai_value *items,
                     size_t count);

// Takes `item`.
static inline void rhai_append(rhai_array *array, rhai_value item)
{
    if (array->count == array->capacity) {
        sst_rhai_reserve(array, array->count + 1);
    }
    array->items[array->count++] = item;
}

// ---- Strings ----

// Valid UTF-8 that is borrowed.
typedef struct {
    const char *bytes;
    size_t size;
} rhai_view;

static inline rhai_view rhai_view_of(const rhai_string *string)
{
    return (rhai_view){string->bytes, string->size};
}

static inline bool rhai_spells(rhai_view text, const char *word)
{
    return text.size && *text.bytes == *word && text.size == strlen(word) &&
           memcmp(text.bytes, word, text.size) == 0;
}

// Whether a byte of UTF-8 is 10xxxxxx, and so does not start a character.
static inline bool rhai_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

// Writes a character as UTF-8, and returns its size.
size_t sst_rhai_encode(char out[4], uint32_t code);
size_t sst_rhai_count_characters(rhai_view text);

// The text of a string, or of a character, which is written to `room`.
rhai_view sst_rhai_view(rhai_value value, char room[4]);

// A copy of the text, with room for `spare` more bytes.
rhai_value sst_rhai_new_string(rhai_view text, size_t spare);

// Appends to a string, or to a copy if the string is shared. `text` must not be part of a string
// that is changed in place.
void sst_rhai_extend(rhai_value *string, rhai_view text);

// Appends a short `tail` if that needs no copy and no more memory. A long tail is left to the slow
// path, which charges for it.
static inline bool rhai_extend_in_place(rhai_string *string, const rhai_string *tail, size_t limit)
{
    enum { LONGEST_TAIL = 256 };
    size_t size = (size_t)string->size + tail->size;
    if (string->header.references > 1 || string == tail || size > string->capacity ||
        size > limit || tail->size > LONGEST_TAIL) {
        return false;
    }

    sst_copy(string->bytes + string->size, tail->bytes, tail->size + 1);
    string->size = (uint32_t)size;
    string->length += tail->length;
    string->hash = 0;
    return true;
}

// The byte at which character `index` starts; the string's size if there is no such character.
size_t sst_rhai_seek(rhai_string *string, size_t index);
uint32_t sst_rhai_char_at(rhai_string *string, size_t index);
rhai_view sst_rhai_substring(rhai_string *string, size_t start, size_t count);

// Replaces `count` characters from `start`.
void sst_rhai_replace_part(rhai_value *string, size_t start, size_t count, rhai_view text);

int sst_rhai_compare_text(rhai_view a, rhai_view b);

// ---- Maps ----

rhai_value sst_rhai_new_map(size_t capacity);
rhai_value sst_rhai_copy_map(const rhai_map *map);
rhai_value *sst_rhai_lookup(const rhai_map *map, rhai_string *key); // NULL where it is absent.
rhai_value *sst_rhai_insert(rhai_map *map, rhai_string *key);       // () where it is new.

// Adds a key that the map does not have. Takes `item`.
void sst_rhai_add_entry(rhai_map *map, rhai_string *key, rhai_value item);
rhai_value sst_rhai_remove(rhai_map *map, rhai_string *key);
const rhai_entry *sst_rhai_sorted(rhai_map *map);

// As sst_rhai_lookup. The names of properties are interned, so most are found by their address.
static inline rhai_value *rhai_lookup(const rhai_map *map, rhai_string *key)
{
    for (size_t i = 0; !map->slots && i < map->count; i++) {
        if (map->entries[i].key == key) {
            return &map->entries[i].value;
        }
    }
    return sst_rhai_lookup(map, key);
}

// ---- Text ----

// As sst_rhai_format, but false once `out` is longer than `limit` or the value is nested too
// deeply.
bool sst_rhai_format_within(sst_text *out, rhai_value value, sst_rhai_style style, size_t limit);
