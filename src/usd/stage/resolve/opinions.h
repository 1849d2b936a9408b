// The parts of value resolution, for code that needs to see single opinions.
#pragma once

#include "usd/stage/resolve/resolve.h"

// Visits the specs of a prim, or of one of its properties, strongest first:
//     for (sst_cursor at = sst_cursor_for(prim, name); sst_cursor_next(&at);)
typedef struct {
    const sst_prim *prim;
    sst_name property; // NULL for the prim itself.
    size_t next;
    const sst_opinion *opinion;
    const sst_spec *spec;
} sst_cursor;

static inline sst_cursor sst_cursor_at(const sst_prim *prim, sst_name property)
{
    return (sst_cursor){.prim = prim, .property = property};
}

// The same for a name that need not be interned. A name that nothing has interned is replaced by
// the empty name, which no property has.
static inline sst_cursor sst_cursor_for(const sst_prim *prim, const char *property)
{
    if (!property) {
        return sst_cursor_at(prim, NULL);
    }
    sst_name name = sst_intern_find(prim->stage->context->names, property);
    return sst_cursor_at(prim, name ? name : sst_empty_name);
}

static inline bool sst_cursor_next(sst_cursor *at)
{
    while (at->next < at->prim->opinion_count) {
        at->opinion = &at->prim->opinions[at->next++];
        at->spec = at->opinion->spec;
        if (at->property) {
            at->spec = sst_spec_find(at->spec, SST_PROPERTIES, at->property);
        }
        if (at->spec) {
            return true;
        }
    }
    return false;
}

// An asset path is relative to its layer, so code that moves values to another layer rewrites it.
typedef sst_name sst_asset_rewriter(void *user, const sst_layer *layer, sst_name authored);
typedef const sst_path *sst_path_mover(void *user, const sst_prim *prim, const sst_path *path);

typedef struct {
    sst_arena *arena;
    sst_asset_rewriter *rewrite; // NULL leaves asset paths as authored.
    sst_path_mover *move;        // For the paths in a path expression; may be NULL too.
    void *user;
} sst_resolver;

// An opinion's value as the stage sees it: times and paths are mapped, and variables expanded.
sst_value sst_opinion_translate(const sst_resolver *resolver, const sst_prim *prim,
                                const sst_opinion *opinion, sst_value value);

// Where an attribute's value comes from.
typedef struct {
    sst_value value; // A default, a block, samples or a spline; none if nothing is authored.
    const sst_opinion *opinion; // NULL for clips.
    const sst_field *field;
} sst_value_source;

// With `animated` false, only defaults count.
sst_value_source sst_resolve_source(const sst_resolver *resolver, sst_cursor at, bool animated);

sst_value sst_resolve_metadata(const sst_resolver *resolver, sst_cursor at, sst_name key);

sst_paths sst_resolve_targets(sst_arena *arena, sst_cursor at);

// A prim that was copied from a prototype shares the original's opinions, whose paths lead into
// that prototype. This gives the matching path in the prim's own instance.
const sst_path *sst_path_into_instance(const sst_prim *prim, const sst_path *path);

// Between the two samples around `time`: linear for floating-point types, and otherwise held.
sst_value sst_samples_at(sst_arena *arena, sst_value samples, double time);
