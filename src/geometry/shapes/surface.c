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

static bool speaks_of_shape(const sst_spec *spec)
{
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it; it = it->next) {
        if (it->kind == SST_SPEC_ATTRIBUTE && !sst_starts_with(it->name, "xformOp") &&
            !sst_starts_with(it->name, "phys")) {
            return true;
        }
    }
    return false;
}

// Prims that differ only in where they are, how they move and what is bound to them are alike.
static uint64_t opinions_key(const sst_prim *prim, uint64_t key)
{
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        if (speaks_of_shape(it->spec)) {
            key = sst_hash_pair(key + SST_KEY(it->spec),
                                sst_hash_bytes(&it->retiming, sizeof it->retiming));
        }
    }
    return sst_hash_pair(key, SST_KEY(prim->clips));
}

uint64_t sst_surface_key(const sst_prim *prim, double time, bool *animated)
{
    *animated = shape_is_animated(prim);
    uint64_t key = sst_prim_is_primitive(prim) ? sst_primitive_key(prim, time) : 0;
    key = key ? key : opinions_key(prim, SST_KEY(prim->type_name));
    for (const sst_prim *it = NULL; (it = sst_next_subset(prim, it));) {
        *animated |= shape_is_animated(it);
        key = opinions_key(it, key);
    }
    return key | 1;
}

const sst_prim *sst_next_subset(const sst_prim *prim, const sst_prim *previous)
{
    for (const sst_prim *it = previous ? previous->next : prim->first_child; it; it = it->next) {
        if (it->active && it->specifier == SST_DEF && sst_equal(it->type_name, "GeomSubset") &&
            (sst_prim_property(it, "material:binding") ||
             sst_equal(sst_prim_text(it, "familyName", SST_DEFAULT_TIME, ""), "materialBind"))) {
            return it;
        }
    }
    return NULL;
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
    uint32_t *subsets = NULL;
    uint32_t number = 0;
    for (const sst_prim *it = NULL; face_count && (it = sst_next_subset(prim, it));) {
        subsets = subsets ? subsets : SST_NEW(arena, uint32_t, face_count);
        mark_subset(it, time, ++number, subsets, face_count);
    }
    return subsets;
}
