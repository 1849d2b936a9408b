// Walks the prims, then tessellates on every core, and then gives each part its materials.
#include "geometry/scenery/scenery.h"

#include "base/parallel.h"
#include "geometry/materials/assignment.h"
#include "geometry/rules.h"
#include "geometry/scenery/instancer.h"
#include "geometry/transform.h"
#include "usd/stage/schemas/schema.h"

enum { DEEPEST_NEST = 8 };

typedef SST_VECTOR(sst_placement) placement_list;

// What a prim takes from those above it.
typedef struct {
    sst_affine world;     // In a prototype, it leads only as far as the instance.
    bool visible, wanted; // The latter by its purpose.
    bool mere_prototype;
    const sst_nest *nest;
    placement_list *placements;
} heritage;

typedef struct {
    sst_part *part;
    const sst_nest *nest;
} undressed;

typedef struct {
    sst_scenery *scenery;
    SST_VECTOR(sst_figure *) new_figures;
    SST_VECTOR(undressed) parts;
    size_t work; // Prims visited in prototypes, and placements made from them.
    sst_arena arenas[SST_MAX_THREADS][2]; // For what lasts, and what is animated.
} walker;

static void visit(walker *self, const sst_prim *prim, heritage from);

static sst_figure *figure_of(walker *self, const sst_prim *prim)
{
    sst_scenery *scenery = self->scenery;
    bool animated;
    uint64_t key = sst_surface_key(prim, scenery->time, &animated);
    sst_word *known = sst_map_at(animated ? &scenery->figures : &scenery->lasting_figures, key, 0);
    if (!known->pointer) {
        sst_figure *figure = SST_NEW(animated ? &scenery->arena : &scenery->lasting, sst_figure, 1);
        *figure = (sst_figure){.prim = prim, .animated = animated};
        known->pointer = figure;
        SST_PUSH(&self->new_figures, figure);
    }
    return known->pointer;
}

static bool is_set(const sst_scenery *scenery, const sst_prim *prim, const char *name)
{
    return sst_prim_real(prim, name, scenery->time, 0) != 0;
}

static void add_part(walker *self, const sst_prim *prim, const heritage *from, bool shown)
{
    sst_scenery *scenery = self->scenery;
    sst_part *part = SST_NEW(&scenery->arena, sst_part, 1);
    sst_value shadowless =
        sst_inherited_value(prim, "primvars:doNotCastShadows", scenery->time, &scenery->arena);
    shadowless = shadowless.shape == SST_ARRAY && shadowless.count ? sst_value_item(shadowless, 0)
                                                                   : shadowless;
    *part = (sst_part){.prim = prim,
                       .figure = figure_of(self, prim),
                       .shown = shown,
                       .double_sided =
                           is_set(scenery, prim, "doubleSided") || sst_prim_is(prim, "Curves"),
                       .casts_shadows = sst_value_real(shadowless, 0) == 0,
                       .additive = is_set(scenery, prim, "lunco:surface:additive")};
    for (const sst_nest *nest = from->nest; nest; nest = nest->outer) {
        part->instancer = nest->prim;
    }

    SST_PUSH(&self->parts, (undressed){part, from->nest});
    SST_PUSH(from->placements, (sst_placement){from->world, part, UINT32_MAX, 0});
    if (shown && scenery->options.shading && sst_prim_has_api(prim, "SkelBindingAPI")) {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "the skin is drawn in its bind pose");
    }
}

static void add_sky(walker *self, const sst_prim *prim)
{
    sst_scenery *scenery = self->scenery;
    sst_part sky = {.prim = prim, .figure = SST_NEW(&scenery->arena, sst_figure, 1)};
    sst_part_dress(scenery, &sky, NULL);
    scenery->sky = sky.coats;
}

// NULL after reporting that the instancer is among its own prototypes.
static sst_nest *enter_nest(walker *self, const sst_prim *prim, const sst_nest *outer, size_t count)
{
    bool sound = !outer || outer->depth < DEEPEST_NEST;
    for (const sst_nest *it = outer; it; it = it->outer) {
        sound &= it->prim != prim;
    }

    if (!sound) {
        sst_prim_report(prim, "prototypes", &sst_rule_instancer,
                        "the instancer places itself, or is nested more than %d deep",
                        DEEPEST_NEST);
        return NULL;
    }

    sst_scenery *scenery = self->scenery;
    sst_nest *nest = SST_NEW(&scenery->arena, sst_nest, 1);
    *nest = (sst_nest){outer, prim, {0}, outer ? outer->depth + 1 : 1};
    if (scenery->options.shading) {
        sst_elements elements = {{1, count, count, count, count}};
        nest->primvars = sst_primvars_read(prim, scenery->time, elements, &scenery->arena);
    }
    return nest;
}

static void add_instances(walker *self, const sst_prim *prim, const heritage *from)
{
    sst_arena scratch = {0};
    sst_instances all = sst_instances_read(prim, self->scenery->time, &scratch);
    placement_list *prototypes = SST_NEW(&scratch, placement_list, all.prototype_count);
    heritage inside = *from;
    inside.world = (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}};
    inside.nest = enter_nest(self, prim, from->nest, all.authored_count);
    self->work += from->nest ? all.authored_count : 0;
    for (size_t i = 0; inside.nest && i < all.prototype_count; i++) {
        inside.placements = &prototypes[i];
        if (all.prototypes[i]) {
            visit(self, all.prototypes[i], inside);
        }
    }

    for (size_t i = 0; i < all.count; i++) {
        self->work += prototypes[all.items[i].prototype].count;
    }
    if (self->work > SST_MOST_PLACEMENTS) {
        sst_prim_report(prim, NULL, &sst_rule_too_many_instances,
                        "instancers place more than %d shapes, so these are left out",
                        SST_MOST_PLACEMENTS);
        all.count = 0;
    }

    for (const sst_instance *it = all.items; it < all.items + all.count; it++) {
        sst_affine world = sst_affine_mul(from->world, it->placement);
        for (size_t i = 0; i < prototypes[it->prototype].count; i++) {
            sst_placement copy = prototypes[it->prototype].items[i];
            copy.world = sst_affine_mul(world, copy.world);
            copy.instance = copy.instance == UINT32_MAX ? it->index : copy.instance;
            copy.outer_instance = it->index;
            SST_PUSH(from->placements, copy);
        }
    }

    for (size_t i = 0; i < all.prototype_count; i++) {
        free(prototypes[i].items);
    }
    sst_arena_free(&scratch);
}

static void add_light(sst_scenery *scenery, const sst_prim *prim, const heritage *from)
{
    sst_light light;
    if (from->nest) {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "a light in a prototype gives no light");
    } else if (sst_light_read(prim, scenery->time, from->world, scenery->units, &scenery->images,
                              &light)) {
        SST_PUSH(&scenery->lights, light);
    }
}

static void inherit(const sst_scenery *scenery, const sst_prim *prim, heritage *from)
{
    static const char *const visibilities[] = {"inherited", "invisible", NULL};
    static const char *const purposes[] = {"default", "render", "proxy", "guide", NULL};
    bool resets;
    sst_affine local = sst_local_transform(prim, scenery->time, &resets);
    if (resets) {
        double scale = from->nest ? 1 : scenery->units.metres;
        from->world = (sst_affine){sst_mat3_scale(SST_UNIT_MATRIX, scale), {0, 0, 0}};
    }

    from->world = sst_affine_mul(from->world, local);
    from->visible &= !sst_prim_choice(prim, "visibility", scenery->time, visibilities);
    if (sst_prim_has_value(prim, "purpose")) {
        int purpose = sst_prim_choice(prim, "purpose", scenery->time, purposes);
        from->wanted = !purpose || (scenery->options.purposes >> (purpose - 1) & 1);
    }
}

static void report_draw_mode(const sst_scenery *scenery, const sst_prim *prim)
{
    static const char name[] = "model:drawMode";
    const char *mode =
        sst_prim_has_value(prim, name) ? sst_prim_text(prim, name, scenery->time, "default") : NULL;
    if (mode && !sst_equal(mode, "default") && !sst_equal(mode, "inherited")) {
        sst_prim_report(prim, name, &sst_rule_not_applied, "the model is drawn in full, not as %s",
                        mode);
    }
}

static void visit(walker *self, const sst_prim *prim, heritage from)
{
    sst_scenery *scenery = self->scenery;
    const sst_prim *top = from.nest ? NULL : scenery->options.top;
    bool within = !top || sst_path_within(prim->path, top->path);
    if (!prim->active || (!within && !sst_path_within(top->path, prim->path)) ||
        (from.nest && self->work++ > SST_MOST_PLACEMENTS)) {
        return;
    }

    inherit(scenery, prim, &from);
    bool shown = from.visible && from.wanted && !from.mere_prototype;
    bool kept = within && (shown || scenery->options.hidden);
    bool instancer = sst_prim_is(prim, "PointInstancer");
    if (kept && shown && scenery->options.shading) {
        report_draw_mode(scenery, prim);
    }
    if (kept && is_set(scenery, prim, "lunco:surface:skybox")) {
        if (shown) {
            add_sky(self, prim);
        }
    } else if (kept && sst_prim_is(prim, "Gprim")) {
        add_part(self, prim, &from, shown);
    } else if (kept && instancer) {
        add_instances(self, prim, &from);
    } else if (within && !from.nest && sst_prim_is(prim, "Camera")) {
        SST_PUSH(&scenery->cameras, prim);
    }
    if (kept && shown && scenery->options.shading && sst_prim_has_api(prim, "LightAPI")) {
        add_light(scenery, prim, &from);
    }

    from.mere_prototype |= instancer;
    bool descend = from.visible && !from.mere_prototype;
    descend = descend || (scenery->options.hidden && !from.nest);
    for (const sst_prim *it = prim->first_child; descend && it; it = it->next) {
        if (it->specifier == SST_DEF) {
            visit(self, it, from);
        }
    }
}

static void tessellate(void *user, size_t index, unsigned worker)
{
    walker *self = user;
    sst_figure *figure = self->new_figures.items[index];
    sst_arena *arena = &self->arenas[worker][figure->animated];
    double time = self->scenery->time;
    figure->surface = sst_tessellate(figure->prim, time, self->scenery->options.shading, arena);
    figure->subsets = sst_subsets_read(figure->prim, time, figure->surface.face_count, arena);
    figure->bounds = sst_mesh_bounds(&figure->surface.mesh);
}

sst_bounds sst_placement_bounds(const sst_placement *placement)
{
    sst_bounds box = placement->part->figure->bounds;
    sst_mat3 linear = placement->world.linear;
    sst_vec3 centre = sst_affine_apply(placement->world, sst_bounds_centre(box));
    sst_vec3 half = sst_mat3_apply(
        (sst_mat3){sst_abs(linear.x), sst_abs(linear.y), sst_abs(linear.z)}, sst_bounds_half(box));
    return (sst_bounds){sst_sub(centre, half), sst_add(centre, half)};
}

// Ray tracers multiply three lengths in a float.
static bool is_in_reach(const sst_placement *placement)
{
    sst_bounds bounds = sst_placement_bounds(placement);
    if (!placement->part->figure->surface.mesh.triangle_count ||
        sst_length(sst_bounds_centre(bounds)) + sst_length(sst_bounds_half(bounds)) < 1e12) {
        return true;
    }
    sst_prim_report(placement->part->prim, NULL, &sst_rule_shape_size,
                    "the shape reaches farther than 1e12 m, and is left out");
    return false;
}

void sst_scenery_read(sst_scenery *scenery, double time)
{
    scenery->time = time;
    scenery->lights.count = scenery->cameras.count = 0;
    scenery->sky = NULL;
    sst_map_clear(&scenery->figures);
    sst_map_clear(&scenery->previews);
    sst_arena_free(&scenery->arena);
    walker self = {.scenery = scenery};
    placement_list found = {scenery->placements.items, 0, scenery->placements.capacity};
    heritage from = {{sst_mat3_scale(SST_UNIT_MATRIX, scenery->units.metres), {0, 0, 0}},
                     .visible = true,
                     .wanted = true,
                     .placements = &found};
    for (const sst_prim *it = scenery->stage->root->first_child; it; it = it->next) {
        if (it->specifier == SST_DEF) {
            visit(&self, it, from);
        }
    }

    sst_parallel_for(scenery->stage->context->threads, self.new_figures.count, tessellate, &self);
    for (size_t i = 0; i < SST_MAX_THREADS; i++) {
        sst_arena_adopt(&scenery->lasting, &self.arenas[i][0]);
        sst_arena_adopt(&scenery->arena, &self.arenas[i][1]);
    }

    for (size_t i = 0; i < self.parts.count; i++) {
        sst_part_dress(scenery, self.parts.items[i].part, self.parts.items[i].nest);
    }
    scenery->placements.items = found.items;
    scenery->placements.capacity = found.capacity;
    scenery->placements.count = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (is_in_reach(&found.items[i])) {
            found.items[scenery->placements.count++] = found.items[i];
        }
    }
    free((void *)self.new_figures.items);
    free(self.parts.items);
}

sst_bounds sst_scenery_bounds(const sst_scenery *scenery)
{
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *it = &scenery->placements.items[i];
        if (it->part->shown && it->part->figure->surface.mesh.triangle_count) {
            bounds = sst_bounds_join(bounds, sst_placement_bounds(it));
        }
    }
    return bounds;
}

sst_scenery *sst_scenery_create(const sst_stage *stage, sst_scenery_options options)
{
    sst_scenery *scenery = sst_allocate(1, sizeof *scenery);
    *scenery = (sst_scenery){.stage = stage,
                             .options = options,
                             .units = sst_stage_units(stage),
                             .bindings.purpose = "preview"};
    return scenery;
}

void sst_scenery_destroy(sst_scenery *scenery)
{
    if (!scenery) {
        return;
    }

    free(scenery->placements.items);
    free(scenery->lights.items);
    free((void *)scenery->cameras.items);
    sst_image_files_free(&scenery->images);
    sst_bindings_free(&scenery->bindings);
    sst_map_free(&scenery->lasting_figures);
    sst_map_free(&scenery->figures);
    sst_map_free(&scenery->previews);
    sst_arena_free(&scenery->lasting);
    sst_arena_free(&scenery->arena);
    free(scenery);
}
