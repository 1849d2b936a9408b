// Walks the prims, then tessellates on every core, and then gives each part its materials.
#include "geometry/scenery/scenery.h"

#include "base/parallel.h"
#include "geometry/materials/assignment.h"
#include "geometry/rules.h"
#include "geometry/scenery/instancer.h"
#include "geometry/transform.h"
#include "usd/stage/schemas/schema.h"

enum { DEEPEST_NESTING = 8 };

typedef SST_VECTOR(sst_placement) placement_list;

// What a prim takes from those above it.
typedef struct {
    sst_affine world; // In a prototype, this leads only as far as the instance's space.
    bool visible;
    bool wanted;          // Its purpose is one that the options ask for.
    bool under_instancer; // It is a prototype, and so is drawn only where it is instanced.
    const sst_instancer_scope *scope;
    placement_list *placements;
} inherited_state;

// A part that gets its materials once its figure is tessellated.
typedef struct {
    sst_part *part;
    const sst_instancer_scope *scope;
} pending_part;

typedef struct {
    sst_scenery *scenery;
    SST_VECTOR(sst_figure *) new_figures;
    SST_VECTOR(pending_part) parts;
    size_t work; // Prims visited in prototypes, and placements made from them.
    sst_arena arenas[SST_MAX_THREADS][2]; // For what lasts, and what is animated.
} scenery_walker;

static void visit(scenery_walker *walker, const sst_prim *prim, inherited_state from);

static sst_figure *figure_of(scenery_walker *walker, const sst_prim *prim)
{
    sst_scenery *scenery = walker->scenery;
    bool animated;
    uint64_t key = sst_surface_key(prim, scenery->time, &animated);
    sst_map *figures = animated ? &scenery->figures : &scenery->lasting_figures;
    sst_arena *arena = animated ? &scenery->arena : &scenery->lasting;

    sst_word *known = sst_map_at(figures, key, 0);
    if (!known->pointer) {
        sst_figure *figure = SST_NEW(arena, sst_figure, 1);
        *figure = (sst_figure){.prim = prim, .animated = animated};
        known->pointer = figure;
        SST_PUSH(&walker->new_figures, figure);
    }
    return known->pointer;
}

static bool is_set(const sst_scenery *scenery, const sst_prim *prim, const char *name)
{
    return sst_prim_real(prim, name, scenery->time, 0) != 0;
}

static void add_part(scenery_walker *walker, const sst_prim *prim, const inherited_state *from,
                     bool shown)
{
    sst_scenery *scenery = walker->scenery;
    sst_part *part = SST_NEW(&scenery->arena, sst_part, 1);
    sst_value shadowless =
        sst_inherited_value(prim, "primvars:doNotCastShadows", scenery->time, &scenery->arena);
    *part = (sst_part){.prim = prim,
                       .figure = figure_of(walker, prim),
                       .shown = shown,
                       .double_sided =
                           is_set(scenery, prim, "doubleSided") || sst_prim_is(prim, "Curves"),
                       .casts_shadows = sst_value_real(shadowless, 0) == 0,
                       .additive = is_set(scenery, prim, "lunco:surface:additive")};
    for (const sst_instancer_scope *scope = from->scope; scope; scope = scope->outer) {
        part->instancer = scope->prim;
    }

    SST_PUSH(&walker->parts, (pending_part){part, from->scope});
    SST_PUSH(from->placements, (sst_placement){from->world, part, UINT32_MAX, 0});
    if (shown && scenery->options.shading && sst_prim_has_api(prim, "SkelBindingAPI")) {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "the skin is drawn in its bind pose");
    }
}

static void add_sky(scenery_walker *walker, const sst_prim *prim)
{
    sst_scenery *scenery = walker->scenery;
    sst_part sky = {.prim = prim, .figure = SST_NEW(&scenery->arena, sst_figure, 1)};
    sst_part_assign_materials(scenery, &sky, NULL);
    scenery->sky = sky.slots;
}

// NULL after reporting that the instancer is among its own prototypes, or is nested too deep.
static sst_instancer_scope *enter_instancer(scenery_walker *walker, const sst_prim *prim,
                                            const sst_instancer_scope *outer, size_t count)
{
    bool allowed = !outer || outer->depth < DEEPEST_NESTING;
    for (const sst_instancer_scope *around = outer; around; around = around->outer) {
        allowed &= around->prim != prim;
    }

    if (!allowed) {
        sst_prim_report(prim, "prototypes", &sst_rule_instancer,
                        "the instancer places itself, or is nested more than %d deep",
                        DEEPEST_NESTING);
        return NULL;
    }

    sst_scenery *scenery = walker->scenery;
    sst_instancer_scope *scope = SST_NEW(&scenery->arena, sst_instancer_scope, 1);
    *scope = (sst_instancer_scope){outer, prim, {0}, outer ? outer->depth + 1 : 1};
    if (scenery->options.shading) {
        sst_elements elements = {{1, count, count, count, count}};
        scope->primvars = sst_primvars_read(prim, scenery->time, elements, &scenery->arena);
    }
    return scope;
}

static void add_instances(scenery_walker *walker, const sst_prim *prim, const inherited_state *from)
{
    sst_arena scratch = {0};
    sst_instances instances = sst_instances_read(prim, walker->scenery->time, &scratch);
    placement_list *prototypes = SST_NEW(&scratch, placement_list, instances.prototype_count);

    // Read each prototype once, in the space of an instance.
    inherited_state inside = *from;
    inside.world = (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}};
    inside.scope = enter_instancer(walker, prim, from->scope, instances.authored_count);
    walker->work += from->scope ? instances.authored_count : 0;
    for (size_t i = 0; inside.scope && i < instances.prototype_count; i++) {
        inside.placements = &prototypes[i];
        if (instances.prototypes[i]) {
            visit(walker, instances.prototypes[i], inside);
        }
    }

    // Count the copies before making any.
    for (size_t i = 0; i < instances.count; i++) {
        walker->work += prototypes[instances.items[i].prototype].count;
    }
    if (walker->work > SST_MOST_PLACEMENTS) {
        sst_prim_report(prim, NULL, &sst_rule_too_many_instances,
                        "instancers place more than %d shapes, so these are left out",
                        SST_MOST_PLACEMENTS);
        instances.count = 0;
    }

    // Copy the placements of each instance's prototype.
    for (const sst_instance *instance = instances.items;
         instance < instances.items + instances.count; instance++) {
        sst_affine world = sst_affine_mul(from->world, instance->placement);
        for (size_t i = 0; i < prototypes[instance->prototype].count; i++) {
            sst_placement copy = prototypes[instance->prototype].items[i];
            copy.world = sst_affine_mul(world, copy.world);
            if (copy.instance == UINT32_MAX) {
                copy.instance = instance->index;
            }
            copy.outer_instance = instance->index;
            SST_PUSH(from->placements, copy);
        }
    }

    for (size_t i = 0; i < instances.prototype_count; i++) {
        free(prototypes[i].items);
    }
    sst_arena_free(&scratch);
}

static void add_light(sst_scenery *scenery, const sst_prim *prim, const inherited_state *from)
{
    sst_light light;
    if (from->scope) {
        sst_prim_report(prim, NULL, &sst_rule_not_drawn, "a light in a prototype gives no light");
    } else if (sst_light_read(prim, scenery->time, from->world, scenery->units, &scenery->images,
                              &light)) {
        SST_PUSH(&scenery->lights, light);
    }
}

static void inherit(const sst_scenery *scenery, const sst_prim *prim, inherited_state *from)
{
    static const char *const visibilities[] = {"inherited", "invisible", NULL};
    static const char *const purposes[] = {"default", "render", "proxy", "guide", NULL};
    bool resets;
    sst_affine local = sst_local_transform(prim, scenery->time, &resets);
    if (resets) {
        double scale = from->scope ? 1 : scenery->units.metres;
        from->world = (sst_affine){sst_mat3_scale(SST_UNIT_MATRIX, scale), {0, 0, 0}};
    }

    from->world = sst_affine_mul(from->world, local);
    from->visible &= !sst_prim_choice(prim, "visibility", scenery->time, visibilities);
    if (sst_prim_has_value(prim, "purpose")) {
        // The flags SST_FOR_RENDER, _PROXY and _GUIDE are in the order of `purposes`.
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

static void visit(scenery_walker *walker, const sst_prim *prim, inherited_state from)
{
    sst_scenery *scenery = walker->scenery;
    const sst_prim *top = from.scope ? NULL : scenery->options.top;
    bool within = !top || sst_path_within(prim->path, top->path);
    if (!prim->active || (!within && !sst_path_within(top->path, prim->path)) ||
        (from.scope && walker->work++ > SST_MOST_PLACEMENTS)) {
        return;
    }

    inherit(scenery, prim, &from);
    bool shown = from.visible && from.wanted && !from.under_instancer;
    bool kept = within && (shown || scenery->options.hidden);
    bool instancer = sst_prim_is(prim, "PointInstancer");

    if (kept && shown && scenery->options.shading) {
        report_draw_mode(scenery, prim);
    }
    if (kept && is_set(scenery, prim, "lunco:surface:skybox")) {
        if (shown) {
            add_sky(walker, prim);
        }
    } else if (kept && sst_prim_is(prim, "Gprim")) {
        add_part(walker, prim, &from, shown);
    } else if (kept && instancer) {
        add_instances(walker, prim, &from);
    } else if (within && !from.scope && sst_prim_is(prim, "Camera")) {
        SST_PUSH(&scenery->cameras, prim);
    }
    if (kept && shown && scenery->options.shading && sst_prim_has_api(prim, "LightAPI")) {
        add_light(scenery, prim, &from);
    }

    from.under_instancer |= instancer;
    bool descend =
        (from.visible && !from.under_instancer) || (scenery->options.hidden && !from.scope);
    for (const sst_prim *child = prim->first_child; descend && child; child = child->next) {
        if (child->specifier == SST_DEF) {
            visit(walker, child, from);
        }
    }
}

static void tessellate(void *user, size_t index, unsigned worker)
{
    scenery_walker *walker = user;
    sst_figure *figure = walker->new_figures.items[index];
    sst_arena *arena = &walker->arenas[worker][figure->animated];
    double time = walker->scenery->time;
    figure->surface = sst_tessellate(figure->prim, time, walker->scenery->options.shading, arena);
    figure->subsets = sst_subsets_read(figure->prim, time, figure->surface.face_count, arena);
    figure->bounds = sst_mesh_bounds(&figure->surface.mesh);
}

// A box with the half sizes h has, under the matrix M, bounds with the half sizes |M| h.
sst_bounds sst_placement_bounds(const sst_placement *placement)
{
    sst_bounds box = placement->part->figure->bounds;
    sst_mat3 linear = placement->world.linear;
    sst_vec3 centre = sst_affine_apply(placement->world, sst_bounds_centre(box));
    sst_vec3 half = sst_mat3_apply(
        (sst_mat3){sst_abs(linear.x), sst_abs(linear.y), sst_abs(linear.z)}, sst_bounds_half(box));
    return (sst_bounds){sst_sub(centre, half), sst_add(centre, half)};
}

// A ray tracer multiplies three lengths in a float, so each must be below the cube root of its
// range.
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

    // Walk the prims.
    scenery_walker walker = {.scenery = scenery};
    placement_list found = {scenery->placements.items, 0, scenery->placements.capacity};
    inherited_state from = {{sst_mat3_scale(SST_UNIT_MATRIX, scenery->units.metres), {0, 0, 0}},
                            .visible = true,
                            .wanted = true,
                            .placements = &found};
    for (const sst_prim *child = scenery->stage->root->first_child; child; child = child->next) {
        if (child->specifier == SST_DEF) {
            visit(&walker, child, from);
        }
    }

    // Tessellate the figures that are new.
    sst_parallel_for(scenery->stage->context->threads, walker.new_figures.count, tessellate,
                     &walker);
    for (size_t i = 0; i < SST_MAX_THREADS; i++) {
        sst_arena_adopt(&scenery->lasting, &walker.arenas[i][0]);
        sst_arena_adopt(&scenery->arena, &walker.arenas[i][1]);
    }

    for (size_t i = 0; i < walker.parts.count; i++) {
        sst_part_assign_materials(scenery, walker.parts.items[i].part, walker.parts.items[i].scope);
    }

    // Keep the placements that can be traced.
    scenery->placements.items = found.items;
    scenery->placements.capacity = found.capacity;
    scenery->placements.count = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (is_in_reach(&found.items[i])) {
            found.items[scenery->placements.count++] = found.items[i];
        }
    }

    free((void *)walker.new_figures.items);
    free(walker.parts.items);
}

sst_bounds sst_scenery_bounds(const sst_scenery *scenery)
{
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *placement = &scenery->placements.items[i];
        if (placement->part->shown && placement->part->figure->surface.mesh.triangle_count) {
            bounds = sst_bounds_join(bounds, sst_placement_bounds(placement));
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
