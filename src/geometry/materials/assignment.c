#include "geometry/materials/assignment.h"

#include <stdio.h>

#include "geometry/rules.h"

sst_value sst_inherited_value(const sst_prim *prim, const char *name, double time, sst_arena *arena)
{
    for (; prim->parent; prim = prim->parent) {
        if (sst_prim_has_value(prim, name)) {
            return sst_prim_value(prim, name, time, arena);
        }
    }
    return (sst_value){0};
}

static const sst_feed *keep_feed(sst_scenery *self, sst_feed feed)
{
    return sst_arena_copy(&self->arena, &feed, sizeof feed);
}

// Shapes share their figures whatever their primvars, so those are read here, like inherited ones.
static const sst_feed *constant_feed(sst_scenery *self, const sst_prim *prim, const char *attribute)
{
    sst_primvar primvar;
    size_t elements = sst_primvar_read_whole(prim, attribute, self->time, &self->arena, &primvar);
    if (!elements) {
        return NULL;
    }

    if (elements > 1) {
        sst_prim_report(prim, attribute, &sst_rule_primvar,
                        "only the first value of %s is used, all over", attribute);
    }
    return keep_feed(self, (sst_feed){primvar, .constant = true});
}

static const sst_feed *find_feed(sst_scenery *self, const sst_part *part, const sst_nest *nest,
                                 sst_name name)
{
    const sst_surface *surface = &part->figure->surface;
    const sst_primvar *own = sst_primvars_find(surface->primvars, name);
    if (own) {
        return keep_feed(self, (sst_feed){*own, .constant = own->interpolation == SST_CONSTANT});
    }

    char attribute[256];
    (void)snprintf(attribute, sizeof attribute, "primvars:%s", name);
    const sst_primvar *each = nest ? sst_primvars_find(nest->primvars, name) : NULL;

    // One that a mesh, a patch or curves author and lack has been reported.
    const sst_prim *prim =
        sst_prim_property(part->prim, "points") ? part->prim->parent : part->prim;
    for (; prim->parent && (!nest || prim != nest->prim || !each); prim = prim->parent) {
        const sst_feed *feed = constant_feed(self, prim, attribute);
        if (feed) {
            return feed;
        }
    }
    bool constant = each && each->interpolation == SST_CONSTANT;
    return each ? keep_feed(self, (sst_feed){*each, constant, !constant}) : NULL;
}

static void feed_inputs(sst_scenery *self, const sst_part *part, const sst_nest *nest,
                        sst_coat *coat)
{
    sst_word *known = sst_map_at(&self->previews, 1, SST_KEY(coat->material));
    if (!known->constant) {
        known->constant =
            sst_preview_read(self->stage, coat->material, self->time, &self->images, &self->arena);
    }

    coat->preview = known->constant;
    for (int i = 0; i < SST_INPUTS; i++) {
        const sst_input *input = &coat->preview->inputs[i];
        coat->feeds[i] = input->primvar ? find_feed(self, part, nest, input->primvar) : NULL;
        if (input->primvar && input->lookup && !coat->feeds[i] &&
            part->figure->surface.mesh.triangle_count) {
            sst_prim_report(part->prim, NULL, &sst_rule_shader_network,
                            "a texture is placed by primvars:%s, which the prim does not have",
                            input->primvar);
        }
    }
}

void sst_part_dress(sst_scenery *scenery, sst_part *part, const sst_nest *nest)
{
    part->coat_count = 1;
    for (const sst_prim *it = NULL; (it = sst_next_subset(part->prim, it));) {
        part->coat_count++;
    }

    part->coats = SST_NEW(&scenery->arena, sst_coat, part->coat_count);
    const sst_prim *subset = NULL;
    for (sst_coat *coat = part->coats; coat < part->coats + part->coat_count; coat++) {
        coat->prim = subset ? subset : part->prim;
        coat->material = sst_bound_material(&scenery->bindings, coat->prim);
        if (scenery->options.shading) {
            feed_inputs(scenery, part, nest, coat);
        }
        subset = sst_next_subset(part->prim, subset);
    }
}
