#include "geometry/shapes/surface.h"

#include "geometry/rules.h"
#include "geometry/shapes/builder.h"
#include "geometry/shapes/polygons.h"
#include "geometry/shapes/primitive.h"
#include "usd/stage/schemas/schema.h"

sst_surface sst_tessellate(const sst_prim *prim, double time, bool shading, sst_arena *arena)
{
    sst_builder builder = {.prim = prim, .time = time};
    if (sst_prim_is(prim, "Mesh") || sst_prim_is(prim, "TetMesh")) {
        sst_polygons polygons;
        sst_surface surface = {0};
        if (sst_polygons_read(prim, time, shading, &builder.scratch, &polygons)) {
            sst_polygons_subdivide(&polygons, shading);
            surface = sst_polygons_triangulate(&polygons, arena);
        }
        sst_arena_free(&builder.scratch);
        return surface;
    }

    if (sst_prim_is_primitive(prim)) {
        sst_build_primitive(&builder);
    } else if (sst_prim_is(prim, "NurbsPatch")) {
        sst_build_patch(&builder);
    } else if (sst_prim_is(prim, "Curves")) {
        sst_build_curves(&builder);
    } else if (sst_prim_is(prim, "Points")) {
        sst_build_points(&builder);
    } else {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "a %s has no surface, and is left out",
                        prim->type_name);
    }
    return sst_builder_finish(&builder, arena);
}

static bool shape_is_animated(const sst_prim *prim)
{
    sst_arena arena = {0};
    bool animated = prim->clips != NULL;
    sst_names names = sst_prim_properties(prim, &arena);
    for (size_t i = 0; i < names.count && !animated; i++) {
        animated = !sst_starts_with(names.items[i], "xformOp") &&
                   !sst_equal(names.items[i], "visibility") &&
                   sst_prim_animation(prim, names.items[i], &arena).type != SST_TYPE_NONE;
    }
    sst_arena_free(&arena);
    return animated;
}

static bool affects_shape(const sst_spec *spec)
{
    for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
         property = property->next) {
        if (property->kind == SST_SPEC_ATTRIBUTE && !sst_starts_with(property->name, "xformOp") &&
            !sst_starts_with(property->name, "phys")) {
            return true;
        }
    }
    return false;
}

// Prims that differ only in where they are, how they move and what is bound to them are alike.
static uint64_t opinions_key(const sst_prim *prim, uint64_t key)
{
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        if (affects_shape(opinion->spec)) {
            key = sst_hash_pair(key + SST_KEY(opinion->spec),
                                sst_hash_bytes(&opinion->retiming, sizeof opinion->retiming));
        }
    }
    return sst_hash_pair(key, SST_KEY(prim->clips));
}

uint64_t sst_surface_key(const sst_prim *prim, double time, bool *animated)
{
    *animated = shape_is_animated(prim);
    uint64_t key = sst_prim_is_primitive(prim) ? sst_primitive_key(prim, time) : 0;
    if (!key) {
        key = opinions_key(prim, SST_KEY(prim->type_name));
    }

    for (const sst_prim *subset = sst_next_subset(prim, NULL); subset;
         subset = sst_next_subset(prim, subset)) {
        *animated |= shape_is_animated(subset);
        key = opinions_key(subset, key);
    }
    return key | 1;
}

const sst_prim *sst_next_subset(const sst_prim *prim, const sst_prim *previous)
{
    for (const sst_prim *child = previous ? previous->next : prim->first_child; child;
         child = child->next) {
        if (child->active && child->specifier == SST_DEF &&
            sst_equal(child->type_name, "GeomSubset") &&
            (sst_prim_authors_any(child, "material:binding") ||
             sst_equal(sst_prim_text(child, "familyName", SST_DEFAULT_TIME, ""), "materialBind"))) {
            return child;
        }
    }
    return NULL;
}

uint32_t sst_subset_count(const sst_prim *prim)
{
    uint32_t count = 0;
    for (const sst_prim *subset = sst_next_subset(prim, NULL); subset;
         subset = sst_next_subset(prim, subset)) {
        count++;
    }
    return count;
}

static void mark_subset(const sst_prim *subset, double time, uint32_t number, uint32_t *subsets,
                        size_t face_count)
{
    const char *kind = sst_prim_text(subset, "elementType", time, "face");
    if (!sst_equal(kind, "face")) {
        sst_prim_report(subset, "elementType", &sst_rule_subset,
                        "a subset of type \"%s\" cannot have a material of its own", kind);
        return;
    }

    sst_arena scratch = {0};
    sst_counts faces = sst_prim_counts(subset, "indices", time, &scratch);
    bool shared = false;
    for (size_t i = 0; i < faces.count; i++) {
        if (faces.items[i] < face_count) {
            shared |= subsets[faces.items[i]] && subsets[faces.items[i]] != number;
            subsets[faces.items[i]] = number;
        }
    }

    if (!sst_counts_below(faces, face_count)) {
        sst_prim_report(subset, "indices", &sst_rule_subset,
                        "an index is not among the %zu faces, and is passed over", face_count);
    }
    if (shared) {
        sst_prim_report(subset, "indices", &sst_rule_subset,
                        "a face is also in an earlier subset, which loses it");
    }
    sst_arena_free(&scratch);
}

const uint32_t *sst_subsets_read(const sst_prim *prim, double time, size_t face_count,
                                 sst_arena *arena)
{
    const sst_prim *subset = sst_next_subset(prim, NULL);
    if (!subset || !face_count) {
        return NULL;
    }

    uint32_t *subsets = SST_NEW(arena, uint32_t, face_count);
    for (uint32_t number = 1; subset; subset = sst_next_subset(prim, subset)) {
        mark_subset(subset, time, number++, subsets, face_count);
    }
    return subsets;
}
