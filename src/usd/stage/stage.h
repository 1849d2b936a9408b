// A composed stage: a tree of prims, each with its opinions in order of strength.
//
// Any thread may read an open stage. Its prims change only in sst_stage_expand_instances. Reading
// may still fill caches, load value clips and add findings, and each of those has its own lock.
#pragma once

#include "simstage/prim.h"
#include "usd/layer/layer.h"

typedef enum {
    SST_ARC_ROOT, // The kinds after this one are in order of strength.
    SST_ARC_INHERIT,
    SST_ARC_VARIANT,
    SST_ARC_RELOCATE,
    SST_ARC_REFERENCE,
    SST_ARC_PAYLOAD,
    SST_ARC_SPECIALIZE
} sst_arc_kind;

// "local", "inherit", "variant" and so on.
extern const char *const sst_arc_words[];

// An arc that composition followed. Its `outer` is the arc that led to the site where this one was
// authored, so the list is the route from an opinion back to the root layer stack.
typedef struct sst_route sst_route;
struct sst_route {
    const sst_route *outer;
    sst_arc_kind kind;
    const sst_path *target;
    sst_location where;
};

typedef struct sst_map_function sst_map_function;
typedef struct sst_layer_stack sst_layer_stack;

// One spec that contributes to a prim. The stage owns the opinion, and a layer owns the spec.
typedef struct {
    const sst_spec *spec;
    const sst_layer *layer;
    const sst_layer_stack *stack;
    const sst_map_function *to_stage; // For the paths in the spec.
    sst_retiming retiming;            // For the times in the spec.
    const sst_route *route;           // NULL in the root layer stack.
} sst_opinion;

typedef struct sst_definition sst_definition;
typedef struct sst_clip_sets sst_clip_sets;

// The stage's arena owns every prim.
struct sst_prim {
    sst_stage *stage;
    const sst_path *path;
    sst_prim *parent, *first_child, *next;
    const sst_opinion *opinions; // Strongest first.
    uint32_t opinion_count;
    uint32_t number;    // Unique, and below the stage's `by_path.count`, to index side tables.
    bool animated;      // An opinion has samples, a spline or clips, even if overridden.
    uint8_t specifier;  // sst_specifier
    bool active;        // An inactive prim has no children.
    bool unloaded;      // The load rules left out a payload of the prim.
    bool in_scene;      // The prim and all its ancestors are active, loaded and `def`.
    sst_name type_name; // Empty for a prim with no type.
    const sst_definition *definition;
    const sst_clip_sets *clips;

    // Readers ask every prim for many names, and most answers are no. These Bloom filters give that
    // answer at once for the prim's type and API schemas, its authored properties, and their
    // namespaces.
    uint64_t schema_marks, property_marks, namespace_marks;

    // Instances with the same arcs share the children of the first of them, their prototype. The
    // prototype points to itself. Other instances have no children until
    // sst_stage_expand_instances.
    const sst_prim *prototype;

    // For a prim that expansion made, the prim in the prototype of which it is a copy.
    const sst_prim *original;
};

// 2^64 divided by the golden ratio. The top bits of a product with it are well mixed.
#define SST_FIBONACCI_MULTIPLIER 0x9e3779b97f4a7c15U

// The two bits that a name sets in a Bloom filter. For a literal, the compiler works them out.
static inline uint64_t sst_marks_of(const char *name)
{
    size_t length = strlen(name);
    const unsigned char *at = (const unsigned char *)name;
    uint64_t mixed = (length << 24 | (uint64_t)at[length / 2] << 16 |
                      (uint64_t)at[length * 3 / 4] << 8 | at[length - (length > 0)]) *
                     SST_FIBONACCI_MULTIPLIER;
    return UINT64_C(1) << (mixed >> 58) | UINT64_C(1) << (mixed >> 52 & 63);
}

static inline bool sst_may_hold(uint64_t marks, const char *name)
{
    return !(sst_marks_of(name) & ~marks);
}

// One bit for the first three bytes of a name, or for all of a shorter one.
static inline uint64_t sst_namespace_mark(const char *name)
{
    const unsigned char *at = (const unsigned char *)name;
    uint64_t start = at[0] && at[1] ? (uint64_t)(at[0] << 16 | at[1] << 8 | at[2]) : at[0];
    return UINT64_C(1) << (start * SST_FIBONACCI_MULTIPLIER >> 58);
}

// Whether the name of an authored property starts with `prefix`, which has at least three bytes.
static inline bool sst_prim_authors_any(const sst_prim *prim, const char *prefix)
{
    size_t count = prim->namespace_marks & sst_namespace_mark(prefix) ? prim->opinion_count : 0;
    for (size_t i = 0; i < count; i++) {
        for (const sst_spec *spec = sst_spec_first(prim->opinions[i].spec, SST_PROPERTIES); spec;
             spec = spec->next) {
            if (sst_starts_with(spec->name, prefix)) {
                return true;
            }
        }
    }
    return false;
}

// A stage owns all that it points to, except that a recomposed stage borrows the context, the
// assets and the schemas of its source.
struct sst_stage {
    sst_context *context;
    sst_prim *root;
    const sst_layer *root_layer;
    struct sst_assets *assets;
    struct sst_stacks *stacks;
    struct sst_schemas *schemas;
    sst_interner *map_functions;
    sst_arena arena;
    sst_map by_path;
    sst_open_options options; // As given at opening. The strings are in `arena`.
    bool keep_going, expanded;
    const sst_stage *source; // NULL unless sst_stage_recompose made this stage.
};

// Composes the same files with the selections and load rules of `options`, and with the given prims
// no longer instanceable. No file is read twice. Close the result before `source`. The result holds
// whatever did compose, and is NULL after a limit or a malformed option. Findings are left pending.
sst_stage *sst_stage_recompose(const sst_stage *source, const sst_open_options *options,
                               const sst_path *const *instances, size_t instance_count);

// Authors a variant selection on a prim, and keeps the prim's selections for other sets.
void sst_author_selection(sst_layer *layer, const sst_path *prim, sst_name set, sst_name variant);

// Gives every instance children of its own, so that a walk sees the whole scene. Call it before
// threads share the stage. False after reporting that there would be too many prims.
bool sst_stage_expand_instances(sst_stage *stage);

// NULL where there is no such prim. Paths inside instances are found only after expansion.
const sst_prim *sst_stage_prim(const sst_stage *stage, const sst_path *path);

// Stage metadata, such as "upAxis", which only the root layer decides; none if not authored.
// `where` may be NULL. For metadata that is not authored, it is set to the top of the root layer.
sst_value sst_stage_metadata(const sst_stage *stage, const char *key, sst_location *where);

// Where the strongest opinion of a property was written. If `property` is NULL or is not authored,
// the result is where the prim is defined.
sst_location sst_prim_location(const sst_prim *prim, const char *property);

// Reports a finding at sst_prim_location, with the path of the property or else of the prim.
void sst_prim_report(const sst_prim *prim, const char *property, const sst_rule *rule,
                     const char *format, ...) SST_PRINTF(4, 5);
