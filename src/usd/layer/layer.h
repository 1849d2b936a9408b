// One layer: a tree of specs, each with fields, and where in the file each was written.
#pragma once

#include "base/file.h"
#include "usd/layer/value.h"

enum {
    // How deep prims and variants may nest, with the dictionaries, lists and tuples in them.
    SST_MAX_NESTING = 256,
    SST_MAX_FIELDS = 1024 // The most that one spec may have.
};

typedef enum {
    SST_SPEC_ROOT,
    SST_SPEC_PRIM,
    SST_SPEC_ATTRIBUTE,
    SST_SPEC_RELATIONSHIP,
    SST_SPEC_VARIANT_SET, // Its children are variants.
    SST_SPEC_VARIANT      // Holds all that a prim can.
} sst_spec_kind;

typedef enum { SST_DEF, SST_OVER, SST_CLASS } sst_specifier;

// Each family of a spec's members has its own names: a prim may have a child and a property that
// are both called "a".
typedef enum { SST_CHILDREN, SST_PROPERTIES, SST_VARIANT_SETS } sst_family;

static inline sst_family sst_family_of(sst_spec_kind kind)
{
    if (kind == SST_SPEC_ATTRIBUTE || kind == SST_SPEC_RELATIONSHIP) {
        return SST_PROPERTIES;
    }
    return kind == SST_SPEC_VARIANT_SET ? SST_VARIANT_SETS : SST_CHILDREN;
}

typedef struct sst_field sst_field;
struct sst_field {
    sst_field *next;
    sst_name key;
    sst_value value;
    uint32_t offset; // Where the field is written in the layer's text.
};

typedef struct sst_spec sst_spec;
typedef struct sst_spec_list sst_spec_list;

// What one layer says about a prim, property, variant set or variant. The layer's arena owns it.
struct sst_spec {
    sst_spec *parent;
    sst_spec *next; // In its family, in authored order.
    sst_name name;
    sst_name type_name; // NULL where there is none.
    sst_field *fields;
    sst_spec_list *families; // By sst_family; NULL until it has a member.
    uint32_t offset;         // In the text; 0 in a binary file.
    uint32_t serial;         // From 0 at the root, in the order in which specs were added.
    uint8_t kind;            // sst_spec_kind
    uint8_t specifier;       // sst_specifier
    bool custom, uniform;
};

struct sst_spec_list {
    sst_spec *first, *last;
    struct sst_spec_index *index; // By name, once the list is long.
    uint32_t count;
};

typedef enum { SST_USDA, SST_USDC } sst_encoding;

// A layer owns its specs and their values, in its arena. Its context must outlive it.
typedef struct {
    sst_context *context;
    sst_source source; // Its name is the file, or "package.usdz[member]".
    sst_arena arena;
    sst_spec *root;
    size_t spec_count;
    sst_encoding encoding;
    struct sst_crate *crate; // Serves deferred arrays.

    // A layer that was imported from another format has no text of its own. The offsets of its
    // specs and fields are indices into `places`, which point into `originals`.
    SST_VECTOR(sst_location) places;
    SST_VECTOR(sst_source *) originals;
} sst_layer;

static inline bool sst_layer_is_imported(const sst_layer *layer)
{
    return layer->places.count > 0;
}

sst_layer *sst_layer_create(sst_context *context, const char *name);
void sst_layer_destroy(sst_layer *layer); // Accepts NULL.

// Tells text from binary by content. The bytes must outlive the layer; text is copied unless
// `terminated` says that a NUL follows it. NULL after an error has been reported.
sst_layer *sst_layer_parse(sst_context *context, const char *name, const char *bytes, size_t size,
                           bool terminated);

// Reports what a file is instead of a layer, where its first bytes show that. True if it reported.
bool sst_report_impostor(sst_context *context, const sst_source *source, const char *bytes,
                         size_t size);

// False after an error has been reported: a few fields exist in one encoding only.
bool sst_layer_write(const sst_layer *layer, sst_encoding encoding, sst_output *output);

// Whether a file name is a layer's, and which encoding a new file of that name gets.
bool sst_encoding_for(const char *path, sst_encoding *encoding);

// Writes a .usda, .usdc or .usd file, and reports what goes wrong.
sst_status sst_layer_save(const sst_layer *layer, const char *path);

static inline sst_spec *sst_spec_first(const sst_spec *parent, sst_family family)
{
    return parent->families ? parent->families[family].first : NULL;
}

// NULL where there is none, or no parent.
sst_spec *sst_spec_find(const sst_spec *parent, sst_family family, sst_name name);
sst_spec *sst_layer_find(const sst_layer *layer, const sst_path *path);

// The name must be new in its family. Prims start as overs, and relationships as uniform.
sst_spec *sst_spec_add(sst_layer *layer, sst_spec *parent, sst_spec_kind kind, sst_name name);

// The prim at `path`, added as an over, with its ancestors, where it is missing.
sst_spec *sst_layer_prim(sst_layer *layer, const sst_path *path);

const sst_path *sst_spec_path(sst_context *context, const sst_spec *spec);

static inline sst_field *sst_spec_field(const sst_spec *spec, sst_name key)
{
    sst_field *field = spec->fields;
    while (field && field->key != key) {
        field = field->next;
    }
    return field;
}

// None where it is not authored.
static inline sst_value sst_spec_get(const sst_spec *spec, sst_name key)
{
    const sst_field *field = sst_spec_field(spec, key);
    return field ? field->value : (sst_value){0};
}

// The value's data must last as long as the layer.
sst_field *sst_spec_set(sst_layer *layer, sst_spec *spec, sst_name key, sst_value value);

static inline sst_location sst_layer_at(const sst_layer *layer, uint32_t offset)
{
    if (offset < layer->places.count) {
        return layer->places.items[offset];
    }
    return (sst_location){&layer->source, offset};
}

// Its timeCodesPerSecond, or else its framesPerSecond, or else 24.
double sst_layer_time_codes_per_second(const sst_layer *layer);

// A field of the layer's header, or none; and the field's place, or else the top of the layer.
sst_value sst_layer_metadata(const sst_layer *layer, const char *key);
sst_location sst_layer_metadata_at(const sst_layer *layer, const char *key);

// The path that the layer's defaultPrim names; NULL where it names no prim.
const sst_path *sst_layer_default_path(const sst_layer *layer);

// The next spec, depth first; NULL after the last. From the root, this visits the whole layer.
const sst_spec *sst_spec_walk(const sst_spec *spec);
