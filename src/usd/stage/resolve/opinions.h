// The parts that value resolution is made of, for those who need to see single opinions.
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

// The same for a name that need not be interned. No property has an empty name.
static inline sst_cursor sst_cursor_for(const sst_prim *prim, const char *property)
{
    sst_name name = property ? sst_intern_find(prim->stage->context->names, property) : NULL;
    return sst_cursor_at(prim, name || !property ? name : sst_empty_name);
}

static inline bool sst_cursor_next(sst_cursor *at)
{
    while (at->next < at->prim->opinion_count) {
        at->opinion = &at->prim->opinions[at->next++];
        at->spec = at->opinion->spec;
        at->spec = at->property ? sst_spec_find(at->spec, SST_PROPERTIES, at->property) : at->spec;
        if (at->spec) {
            return true;
        }
    }
    return false;
}

// An asset path is relative to its layer. Whoever takes values away from it may restate each one.
typedef sst_name sst_asset_rewriter(void *user, const sst_layer *layer, sst_name authored);
typedef const sst_path *sst_path_mover(void *user, const sst_prim *prim, const sst_path *path);

typedef struct {
    sst_arena *arena;
    sst_asset_rewriter *rewrite; // NULL leaves them as authored.
    sst_path_mover *move;        // The same for the paths in a path expression.
    void *user;
} sst_resolver;

// A value of an opinion as the stage sees it: with its times, paths and variables carried over.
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

// A prim that repeats one of a prototype shares its opinions, whose paths lead into that prototype.
// This is the matching path in the prim's own instance.
const sst_path *sst_path_into_instance(const sst_prim *prim, const sst_path *path);

// Between the two samples around `time`: linear for floating-point types, and otherwise held.
sst_value sst_samples_at(sst_arena *arena, sst_value samples, double time);
