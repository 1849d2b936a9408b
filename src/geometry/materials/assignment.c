#include "geometry/materials/assignment.h"

#include <stdio.h>

#include "geometry/rules.h"

sst_value sst_inherited_value(const sst_prim *prim, const char *name, double time, sst_arena *arena)
{
    for (; prim->parent; prim = prim->parent) {
        if (sst_prim_has_value(prim, name)) {
            sst_value value = sst_prim_value(prim, name, time, arena);
            return value.shape == SST_ARRAY && value.count ? sst_value_item(value, 0) : value;
        }
    }
    return (sst_value){0};
}

static const sst_feed *keep_source(sst_scenery *scenery, sst_feed source)
{
    return sst_arena_copy(&scenery->arena, &source, sizeof source);
}

// Reads a primvar that no figure holds: an inherited one, or that of a primitive. Primitives share
// a figure whatever their primvars are.
static const sst_feed *constant_source(sst_scenery *scenery, const sst_prim *prim,
                                       const char *attribute)
{
    sst_primvar primvar;
    size_t elements =
        sst_primvar_read_whole(prim, attribute, scenery->time, &scenery->arena, &primvar);
    if (!elements) {
        return NULL;
    }

    if (elements > 1) {
        sst_prim_report(prim, attribute, &sst_rule_primvar,
                        "only the first value of %s is used, all over", attribute);
    }
    return keep_source(scenery, (sst_feed){primvar, .constant = true});
}

// Looks in the part's own figure first, then up through its ancestors and its instancer.
static const sst_feed *find_source(sst_scenery *scenery, const sst_part *part,
                                   const sst_instancer_scope *scope, sst_name name)
{
    const sst_surface *surface = &part->figure->surface;
    const sst_primvar *own = sst_primvars_find(surface->primvars, name);
    if (own) {
        return keep_source(scenery,
                           (sst_feed){*own, .constant = own->interpolation == SST_CONSTANT});
    }

    char attribute[256];
    (void)snprintf(attribute, sizeof attribute, "primvars:%s", name);
    const sst_primvar *of_instances = scope ? sst_primvars_find(scope->primvars, name) : NULL;

    // If a mesh, a patch or curves author the primvar and their figure lacks it, then the
    // tessellator has reported it, so the search starts at the parent.
    const sst_prim *prim =
        sst_prim_property(part->prim, "points") ? part->prim->parent : part->prim;
    for (; prim->parent && (!scope || prim != scope->prim || !of_instances); prim = prim->parent) {
        const sst_feed *source = constant_source(scenery, prim, attribute);
        if (source) {
            return source;
        }
    }

    if (!of_instances) {
        return NULL;
    }
    bool constant = of_instances->interpolation == SST_CONSTANT;
    return keep_source(scenery,
                       (sst_feed){*of_instances, .constant = constant, .per_instance = !constant});
}

static void connect_inputs(sst_scenery *scenery, const sst_part *part,
                           const sst_instancer_scope *scope, sst_material_slot *slot)
{
    sst_word *known = sst_map_at(&scenery->previews, 1, SST_KEY(slot->material));
    if (!known->constant) {
        known->constant = sst_preview_read(scenery->stage, slot->material, scenery->time,
                                           &scenery->images, &scenery->arena);
    }

    slot->preview = known->constant;
    for (int i = 0; i < SST_INPUTS; i++) {
        const sst_input *input = &slot->preview->inputs[i];
        slot->feeds[i] = input->primvar ? find_source(scenery, part, scope, input->primvar) : NULL;
        if (input->primvar && input->lookup && !slot->feeds[i] &&
            part->figure->surface.mesh.triangle_count) {
            sst_prim_report(part->prim, NULL, &sst_rule_shader_network,
                            "a texture is placed by primvars:%s, which the prim does not have",
                            input->primvar);
        }
    }
}

void sst_part_assign_materials(sst_scenery *scenery, sst_part *part,
                               const sst_instancer_scope *scope)
{
    part->slot_count = 1 + sst_subset_count(part->prim);

    part->slots = SST_NEW(&scenery->arena, sst_material_slot, part->slot_count);
    const sst_prim *subset = NULL;
    for (sst_material_slot *slot = part->slots; slot < part->slots + part->slot_count; slot++) {
        slot->prim = subset ? subset : part->prim;
        slot->material = sst_bound_material(&scenery->bindings, slot->prim);
        if (scenery->options.shading) {
            connect_inputs(scenery, part, scope, slot);
        }
        subset = sst_next_subset(part->prim, subset);
    }
}
