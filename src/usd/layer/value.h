// Every value that a layer can hold. A value is a small view of immutable data in some arena.
#pragma once

#include "usd/layer/path.h"

// Up to SST_TYPE_ANIMATION_BLOCK, the numbers are those of the usdc format.
// Each comment gives the C type of one item.
typedef enum {
    SST_TYPE_NONE,
    SST_TYPE_BOOL, // uint8_t
    SST_TYPE_UCHAR,
    SST_TYPE_INT,
    SST_TYPE_UINT,
    SST_TYPE_INT64,
    SST_TYPE_UINT64,
    SST_TYPE_HALF, // uint16_t
    SST_TYPE_FLOAT,
    SST_TYPE_DOUBLE,
    SST_TYPE_STRING,   // sst_name
    SST_TYPE_TOKEN,    // sst_name
    SST_TYPE_ASSET,    // sst_name
    SST_TYPE_MATRIX2D, // By rows.
    SST_TYPE_MATRIX3D,
    SST_TYPE_MATRIX4D,
    SST_TYPE_QUATD, // Stored as x, y, z, w; text puts w first.
    SST_TYPE_QUATF,
    SST_TYPE_QUATH,
    SST_TYPE_VEC2D,
    SST_TYPE_VEC2F,
    SST_TYPE_VEC2H,
    SST_TYPE_VEC2I,
    SST_TYPE_VEC3D,
    SST_TYPE_VEC3F,
    SST_TYPE_VEC3H,
    SST_TYPE_VEC3I,
    SST_TYPE_VEC4D,
    SST_TYPE_VEC4F,
    SST_TYPE_VEC4H,
    SST_TYPE_VEC4I,
    SST_TYPE_DICTIONARY,           // sst_entry, sorted by key
    SST_TYPE_PERMISSION = 43,      // int32_t: 0 public, 1 private
    SST_TYPE_SELECTIONS = 45,      // sst_entry, sorted by variant set; the values are strings
    SST_TYPE_SAMPLES = 46,         // sst_sample, sorted by time
    SST_TYPE_BLOCK = 51,           // None: no item
    SST_TYPE_UNREGISTERED = 53,    // sst_value: unknown metadata, as text, dictionary or list op
    SST_TYPE_TIMECODE = 56,        // double
    SST_TYPE_PATH_EXPRESSION = 57, // sst_name
    SST_TYPE_RELOCATES = 58,       // sst_relocate
    SST_TYPE_SPLINE = 59,          // sst_spline
    SST_TYPE_ANIMATION_BLOCK = 60, // No item.
    SST_TYPE_PATH,                 // const sst_path *
    SST_TYPE_REFERENCE,            // sst_arc
    SST_TYPE_PAYLOAD,              // sst_arc
    SST_TYPE_SUBLAYER,             // sst_arc
    SST_TYPE_UNIT,                 // sst_name
    SST_TYPE_OPAQUE,               // Has no values.
    SST_TYPE_LIMIT
} sst_type;

// How items of the type are put together.
typedef enum {
    SST_SINGLE,     // One item; or `count` of them, for dictionaries, samples and the like.
    SST_ARRAY,      // `count` items, as in `token[]`.
    SST_LIST,       // `count` items, in the few fields that usdc stores as plain vectors.
    SST_LIST_OP,    // One sst_list_op.
    SST_ARRAY_EDIT, // One sst_array_edit.
    SST_STREAM,     // One sst_sample_stream of `count` samples. Only the writers of layers take it.
} sst_shape;

// A value does not own its data, which usually lies in the arena or the file of a layer.
typedef struct {
    uint8_t type;  // sst_type
    uint8_t shape; // sst_shape
    bool deferred; // `data` is an sst_deferred: read it with sst_value_data.
    uint32_t count;
    const void *data;
} sst_value;

typedef struct {
    sst_name key;
    sst_value value;
} sst_entry;

typedef struct {
    double time;
    sst_value value;
} sst_sample;

// Time samples of a numeric type that are too many for memory. A writer asks for them in order.
typedef struct sst_sample_stream sst_sample_stream;
struct sst_sample_stream {
    sst_type type;
    void *timeline; // Streams that have the same timeline have the same times.
    double (*time)(void *timeline, size_t index);
    void (*item)(const sst_sample_stream *stream, size_t index, void *item);
};

// Room for one item of any numeric type.
typedef struct {
    double numbers[16];
} sst_any_item;

// outer time = inner time * scale + offset
typedef struct {
    double offset, scale;
} sst_retiming;

#define SST_NO_RETIMING ((sst_retiming){0, 1})

static inline sst_retiming sst_retiming_then(sst_retiming inner, sst_retiming outer)
{
    return (sst_retiming){inner.offset * outer.scale + outer.offset, inner.scale * outer.scale};
}

static inline bool sst_retimes(sst_retiming retiming)
{
    return retiming.offset != 0 || retiming.scale != 1;
}

// A reference, a payload or a sublayer.
typedef struct {
    sst_name asset;       // Empty for an arc within the layer stack.
    const sst_path *prim; // NULL for the default prim.
    sst_retiming retiming;
    sst_value custom_data; // A dictionary, or none.
    uint32_t offset;       // Where the arc is written in the layer's text.
} sst_arc;

typedef struct {
    const sst_path *source, *target; // No target removes the source.
    uint32_t offset;
} sst_relocate;

// An array in a binary file that is decoded when first read.
typedef struct sst_deferred sst_deferred;
struct sst_deferred {
    const void *(*decode)(sst_deferred *deferred);
};

// The value's items. A corrupt deferred array reports an error, and gives zeros.
static inline const void *sst_value_data(sst_value value)
{
    sst_deferred *deferred = (sst_deferred *)value.data;
    return value.deferred ? deferred->decode(deferred) : value.data;
}

typedef struct {
    const char *name;  // As a dictionary entry spells it; NULL if it cannot be one.
    uint8_t size;      // Of one item.
    uint8_t component; // The sst_type of its numbers; none if it has no numbers.
    uint8_t width;     // How many numbers.
    uint8_t rows;      // Of a matrix; otherwise 0.
} sst_type_info;

extern const sst_type_info sst_types[SST_TYPE_LIMIT];

static inline bool sst_type_is_quaternion(sst_type type)
{
    return type >= SST_TYPE_QUATD && type <= SST_TYPE_QUATH;
}

static inline bool sst_type_is_text(sst_type type)
{
    return (type >= SST_TYPE_STRING && type <= SST_TYPE_ASSET) || type == SST_TYPE_PATH_EXPRESSION;
}

// Another name for a type, such as "point3f". The table ends with a NULL name.
typedef struct {
    const char *name;
    sst_type type;
} sst_type_alias;

extern const sst_type_alias sst_type_aliases[];

// One number of an array of that component type. Storing rounds, or clamps, as need be.
double sst_number_load(sst_type component, const void *numbers, size_t index);
void sst_number_store(sst_type component, void *numbers, size_t index, double value);

// Where the number that text has at `index` is stored: a quaternion's w moves from first to last.
static inline size_t sst_number_place(sst_type type, size_t index)
{
    return sst_type_is_quaternion(type) ? (index & ~(size_t)3) | ((index + 3) & 3) : index;
}

// The type and shape that an attribute's type name, such as "point3f[]", stands for, as a value
// with no data. Its type is none where the name is unknown.
sst_value sst_value_kind(const char *type_name);

// Copies `count` items into the arena.
sst_value sst_value_make(sst_arena *arena, sst_type type, sst_shape shape, const void *items,
                         size_t count);

static inline sst_value sst_value_of(sst_arena *arena, sst_type type, const void *item)
{
    return sst_value_make(arena, type, SST_SINGLE, item, 1);
}

// Converts `count` items to a numeric type. Quaternions come as w, x, y, z.
sst_value sst_value_from_reals(sst_arena *arena, sst_type type, sst_shape shape,
                               const double *numbers, size_t count);

// How many numbers a single value or an array holds; 0 for any other kind.
size_t sst_value_real_count(sst_value value);

// Gives all the value's numbers as doubles. Quaternions go as w, x, y, z.
void sst_value_to_reals(sst_value value, double *numbers);

// The value of a single number; `otherwise` for any other value.
double sst_value_real(sst_value value, double otherwise);

// The text of a single string, token, asset path or path expression; otherwise NULL.
sst_name sst_value_text(sst_value value);

// The items of an array or list of texts; otherwise NULL, and a count of 0.
const sst_name *sst_value_texts(sst_value value, size_t *count);

// Hashes the contents of a plain value, an array or a dictionary. The hash varies from run to run.
uint64_t sst_value_hash(sst_value value);

// One item of an array, as a single value.
sst_value sst_value_item(sst_value array, size_t index);

// What unregistered metadata holds: its text, dictionary or list op. Other values are unchanged.
static inline sst_value sst_value_unwrapped(sst_value value)
{
    bool is_wrapped = value.type == SST_TYPE_UNREGISTERED && value.shape == SST_SINGLE;
    return is_wrapped ? *(const sst_value *)value.data : value;
}

// None where there is no such key, or the value is no dictionary.
sst_value sst_dictionary_get(sst_value dictionary, const char *key);

// Sorts the entries in place and copies them. Of entries with the same key, the last stays.
sst_value sst_dictionary_make(sst_arena *arena, sst_type type, sst_entry *entries, size_t count);

// A dictionary with the keys of both, in which nested dictionaries are merged the same way.
sst_value sst_dictionary_over(sst_arena *arena, sst_value stronger, sst_value weaker);

// Sorts the samples in place and copies them. Of samples at the same time, the last stays.
sst_value sst_samples_make(sst_arena *arena, sst_sample *samples, size_t count);

// An asset path or variant selection in back quotes is computed from the expression variables.
static inline bool sst_is_variable_expression(const char *text)
{
    return text[0] == '`' && text[1] && text[2] && sst_ends_with(text, "`");
}
