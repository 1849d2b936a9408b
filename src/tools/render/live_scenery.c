#include "tools/render/live_scenery.h"

#include "geometry/rules.h"
#include "geometry/transform.h"
#include "sim/commands/catalog.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

static sst_affine moved(sst_pose pose, sst_affine place)
{
    return sst_affine_mul((sst_affine){sst_mat3_from_quat(pose.orientation), pose.position}, place);
}

// ---- Anchors ----

// The entity that a prim goes with. A wheel that is only a ray turns without being a body, so its
// parts must follow the wheel itself.
static sst_entity *anchor_of(const sst_runtime *runtime, const sst_prim *prim)
{
    sst_entity *nearest = NULL;
    for (; prim && !nearest; prim = prim->parent) {
        nearest = sst_entity_ever_of(runtime, prim);
    }
    for (sst_entity *above = nearest; above && above != nearest->carrier; above = above->parent) {
        if (sst_as_wheel(above)) {
            return above;
        }
    }
    return nearest;
}

// In metres, in the axes of the entity's own stage.
static sst_pose authored_pose(const sst_entity *entity, double time)
{
    sst_affine world = sst_world_transform(entity->prim, time);
    world.translation = sst_scale(world.translation, entity->mount->units.metres);
    return sst_affine_split(world, NULL);
}

sst_pose sst_carried_pose(const sst_world *world, const sst_prim *prim, sst_pose authored)
{
    sst_entity *anchor = anchor_of(world->runtime, prim);
    sst_pose frame = authored_pose(anchor, sst_entity_time(world->runtime, anchor));
    return sst_pose_mul(sst_entity_pose(world->runtime, anchor), sst_pose_in(frame, authored));
}

static sst_attachment attach(const sst_runtime *runtime, const sst_prim *prim, sst_affine place,
                             double time)
{
    const sst_entity *anchor = anchor_of(runtime, prim);
    return (sst_attachment){anchor->prim,
                            moved(sst_pose_inverse(authored_pose(anchor, time)), place),
                            moved(anchor->mount->pose, place), true};
}

// ---- Reading ----

// Entities follow these ops. A matrix is not among them, since it may also change the scale.
static bool only_moves(const char *attribute)
{
    return sst_starts_with(attribute, "xformOp:translate") ||
           sst_starts_with(attribute, "xformOp:rotate") ||
           sst_starts_with(attribute, "xformOp:orient");
}

static bool is_prototype(const sst_prim *prim)
{
    const sst_prim *above = prim->parent;
    while (above && !sst_prim_is(above, "PointInstancer")) {
        above = above->parent;
    }
    return above != NULL;
}

// Whether time may change the look of a prim by more than its pose. A camera is read for each
// picture anyway.
static bool changes_look(const sst_prim *prim, sst_arena *arena)
{
    if (sst_prim_is(prim, "Camera") || sst_prim_is(prim, "PhysicsJoint")) {
        return false;
    }

    sst_names names = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!sst_starts_with(name, "physics:") && (!only_moves(name) || is_prototype(prim)) &&
            sst_prim_animation(prim, name, arena).type != SST_TYPE_NONE) {
            return true;
        }
    }
    return false;
}

static bool is_animated(const sst_stage *stage)
{
    sst_arena arena = {0};
    bool animated = false;
    for (const sst_prim *prim = stage->root->first_child; prim && !animated;
         prim = sst_prim_walk(prim, stage->root, prim->in_scene)) {
        animated = prim->in_scene && changes_look(prim, &arena);
    }
    sst_arena_free(&arena);
    return animated;
}

// The sources number their images in one list, which each borrows while it is read.
static void read_source(sst_live_scenery *live, sst_scenery *scenery, double time)
{
    scenery->images = live->now.images;
    sst_scenery_read(scenery, time);
    live->now.images = scenery->images;
    scenery->images = (sst_image_files){0};
}

// A grid whose cells grow away from its middle, since floats are too coarse in a huge triangle.
static sst_mesh floor_mesh(sst_arena *arena)
{
    static const double lines[] = {-16384, -1024, -64, -4, 4, 64, 1024, 16384};
    enum { SIDE = SST_COUNT(lines), POINTS = SIDE * SIDE, TRIANGLES = 2 * (SIDE - 1) * (SIDE - 1) };
    sst_vec3 *points = SST_NEW(arena, sst_vec3, POINTS);
    uint32_t *corners = SST_NEW(arena, uint32_t, (size_t)3 * TRIANGLES);
    uint32_t *next = corners;
    for (uint32_t i = 0; i < POINTS; i++) {
        points[i] = (sst_vec3){lines[i % SIDE], lines[i / SIDE], 0};
        if (i % SIDE && i / SIDE) {
            const uint32_t cell[] = {i - SIDE - 1, i - SIDE, i, i - SIDE - 1, i, i - 1};
            memcpy(next, cell, sizeof cell);
            next += SST_COUNT(cell);
        }
    }
    return (sst_mesh){
        .points = points, .point_count = POINTS, .corners = corners, .triangle_count = TRIANGLES};
}

// The floor has no prim, so the root stands for it.
static const sst_part *make_floor(sst_live_scenery *live)
{
    const sst_stage *stage = live->now.stage;
    sst_figure *figure = SST_NEW(&live->arena, sst_figure, 1);
    *figure = (sst_figure){.surface.mesh = floor_mesh(&live->arena), .prim = stage->root};
    figure->bounds = sst_mesh_bounds(&figure->surface.mesh);

    sst_material_slot *slot = SST_NEW(&live->arena, sst_material_slot, 1);
    *slot = (sst_material_slot){
        .prim = stage->root,
        .preview = sst_preview_read(stage, NULL, 0, &live->now.images, &live->arena)};
    sst_part part = {.prim = stage->root,
                     .figure = figure,
                     .slots = slot,
                     .slot_count = 1,
                     .shown = true,
                     .casts_shadows = true};
    return sst_arena_copy(&live->arena, &part, sizeof part);
}

static void name_new_labels(sst_live_scenery *live, const sst_runtime *runtime)
{
    while (live->class_names.count < live->labels.classes.count) {
        sst_names labels = live->labels.classes.items[live->class_names.count].labels;
        const char *name = "";
        for (size_t i = 0; i < labels.count; i++) {
            name = sst_arena_format(&live->arena, "%s%s%s", name, i ? "," : "", labels.items[i]);
        }
        SST_PUSH(&live->class_names, name);
    }

    while (live->instance_paths.count < live->labels.instances.count) {
        const sst_identity *instance = &live->labels.instances.items[live->instance_paths.count];
        const sst_entity *entity = sst_entity_ever_of(runtime, instance->prim);
        const char *path = entity ? entity->path : sst_prim_path(instance->prim);
        if (!instance->prim->parent) {
            path = "ground";
        } else if (instance->index != UINT32_MAX) {
            path = sst_arena_format(&live->arena, "%s[%u]", path, instance->index);
        } else {
            path = sst_arena_text(&live->arena, path, strlen(path));
        }
        SST_PUSH(&live->instance_paths, path);
    }
}

static void add_source(sst_live_scenery *live, const sst_runtime *runtime,
                       const sst_scenery *scenery)
{
    const sst_prim *previous = NULL;
    sst_attachment frame = {0};
    for (size_t i = 0; i < scenery->placements.count; i++) {
        // The many placements of an instancer share one anchor.
        const sst_placement *placement = &scenery->placements.items[i];
        const sst_part *part = placement->part;
        const sst_prim *prim = part->instancer ? part->instancer : part->prim;
        if (prim != previous) {
            frame = attach(runtime, prim, (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}}, scenery->time);
            previous = prim;
        }

        SST_PUSH(&live->all.placements, *placement);
        SST_PUSH(&live->of_placements,
                 (sst_attachment){frame.anchor, sst_affine_mul(frame.local, placement->world),
                                  sst_affine_mul(frame.authored, placement->world), true});
    }

    for (size_t i = 0; i < scenery->lights.count; i++) {
        const sst_light *light = &scenery->lights.items[i];
        SST_PUSH(&live->all.lights, *light);
        SST_PUSH(&live->of_lights, attach(runtime, light->prim, light->placement, scenery->time));
    }
}

// The floor comes after the scene's own stage, so that a spawn changes no number of the masks.
static void gather_sources(sst_live_scenery *live, const sst_runtime *runtime)
{
    live->all.placements.count = live->all.lights.count = 0;
    live->of_placements.count = live->of_lights.count = 0;
    for (size_t i = 0; i < live->sources.count; i++) {
        add_source(live, runtime, live->sources.items[i].scenery);
        if (i == 0 && live->floor) {
            SST_PUSH(&live->all.placements, (sst_placement){.part = live->floor});
            SST_PUSH(&live->of_placements, (sst_attachment){0});
        }
    }

    // A tracer points into this list, so it must not grow later.
    SST_RESERVE(&live->now.placements, live->all.placements.count + 1);

    const sst_scenery *own = live->sources.items[0].scenery;
    live->now.sky = own->sky;
    live->now.time = live->all.time = own->time;
    sst_textures_load(&live->textures, &live->now);
    sst_labels_read(&live->labels, &live->all);
    name_new_labels(live, runtime);
}

static void report_bodies_without_prims(const sst_runtime *runtime)
{
    const sst_entity_list *bodies = &runtime->entities->of_body;
    for (size_t i = 0; i < bodies->count; i++) {
        if (bodies->items[i] && !bodies->items[i]->prim) {
            sst_entity_report(runtime, bodies->items[i], NULL, &sst_rule_not_drawn,
                              "a body that came from no stage is not drawn");
        }
    }
}

// A spawned stage's address may be that of one that has been closed. Each runtime therefore notes
// which of its spawned stages this scenery has met.
static bool is_new_spawn(const sst_live_scenery *live, const sst_world *world,
                         const sst_mount *mount)
{
    return sst_runtime_first_time(world->runtime, SST_KEY(live), SST_KEY(mount));
}

bool sst_live_scenery_fits(const sst_live_scenery *live, const sst_world *world, unsigned purposes,
                           const char *taxonomy)
{
    const sst_entity_tree *entities = world->runtime->entities;
    bool fits = live->sources.count == entities->mounts.count &&
                live->now.options.purposes == purposes &&
                sst_equal(live->labels.taxonomy, taxonomy) &&
                (live->floor != NULL) == (world->floor != SST_NONE);
    for (size_t i = 1; fits && i < entities->mounts.count; i++) {
        const sst_mount *mount = entities->mounts.items[i];
        fits = live->sources.items[i].mount == mount && !is_new_spawn(live, world, mount);
    }
    return fits;
}

void sst_live_scenery_read(sst_live_scenery *live, const sst_world *world, unsigned purposes,
                           const char *taxonomy)
{
    const sst_entity_tree *entities = world->runtime->entities;
    live->now.stage = entities->mounts.items[0]->stage;
    live->now.units = entities->mounts.items[0]->units;
    live->now.options = (sst_scenery_options){.shading = true, .purposes = purposes};
    live->labels.taxonomy = sst_arena_text(&live->arena, taxonomy, strlen(taxonomy));

    for (size_t i = 0; i < entities->mounts.count; i++) {
        const sst_mount *mount = entities->mounts.items[i];
        sst_scenery_options options = live->now.options;
        if (i > 0) {
            options.top = sst_default_prim(mount->stage);
            is_new_spawn(live, world, mount);
        }

        sst_scenery *scenery = sst_scenery_create(mount->stage, options);
        read_source(live, scenery, mount->units.start);
        SST_PUSH(&live->sources, (sst_scenery_source){mount, scenery, is_animated(mount->stage)});
    }

    live->floor = world->floor == SST_NONE ? NULL : make_floor(live);
    gather_sources(live, world->runtime);
    report_bodies_without_prims(world->runtime);
    sst_live_scenery_rewind(live, world);
}

void sst_live_scenery_free(sst_live_scenery *live)
{
    for (size_t i = 0; i < live->sources.count; i++) {
        sst_scenery_destroy(live->sources.items[i].scenery);
    }
    free(live->sources.items);
    free(live->now.placements.items);
    free(live->now.lights.items);
    free(live->all.placements.items);
    free(live->all.lights.items);
    free(live->of_placements.items);
    free(live->of_lights.items);
    free((void *)live->class_names.items);
    free((void *)live->instance_paths.items);
    sst_image_files_free(&live->now.images);
    sst_textures_free(&live->textures);
    sst_labels_free(&live->labels);
    sst_arena_free(&live->arena);
    *live = (sst_live_scenery){0};
}

// ---- Placing ----

// True if it has read any source again.
static bool keep_time(sst_live_scenery *live, const sst_runtime *runtime, bool is_at_start)
{
    bool changed = false;
    for (size_t i = 0; i < live->sources.count; i++) {
        const sst_scenery_source *source = &live->sources.items[i];
        const sst_mount *mount = runtime->entities->mounts.items[i];
        double time = is_at_start ? mount->units.start : sst_mount_time(runtime, mount);
        if (source->is_animated && time != source->scenery->time) {
            read_source(live, source->scenery, time);
            changed = true;
        }
    }

    if (changed) {
        gather_sources(live, runtime);
    }
    return changed;
}

// False where the anchor has been removed.
static bool locate(const sst_runtime *runtime, const sst_attachment *attachment, bool is_at_start,
                   sst_affine *place)
{
    if (is_at_start) {
        *place = attachment->authored;
        return true;
    }

    sst_entity *anchor = sst_entity_of(runtime, attachment->anchor);
    if (anchor) {
        *place = moved(sst_entity_pose(runtime, anchor), attachment->local);
    }
    return anchor != NULL;
}

static bool place_all(sst_live_scenery *live, const sst_world *world, bool is_at_start)
{
    bool changed = keep_time(live, world->runtime, is_at_start);

    live->now.placements.count = 0;
    for (size_t i = 0; i < live->all.placements.count; i++) {
        sst_attachment *attachment = &live->of_placements.items[i];
        sst_placement placement = live->all.placements.items[i];
        bool is_present =
            attachment->anchor && locate(world->runtime, attachment, is_at_start, &placement.world);
        changed |= is_present != attachment->is_present;
        attachment->is_present = is_present;
        if (is_present) {
            SST_PUSH(&live->now.placements, placement);
        }
    }
    if (live->floor) {
        SST_PUSH(&live->now.placements, (sst_placement){.part = live->floor});
        sst_live_scenery_centre_floor(live, world, (sst_vec3){0});
    }

    live->now.lights.count = 0;
    for (size_t i = 0; i < live->all.lights.count; i++) {
        sst_light light = live->all.lights.items[i];
        if (locate(world->runtime, &live->of_lights.items[i], is_at_start, &light.placement)) {
            SST_PUSH(&live->now.lights, light);
        }
    }
    return changed;
}

bool sst_live_scenery_rewind(sst_live_scenery *live, const sst_world *world)
{
    return place_all(live, world, true);
}

bool sst_live_scenery_follow(sst_live_scenery *live, const sst_world *world)
{
    return place_all(live, world, false);
}

void sst_live_scenery_centre_floor(sst_live_scenery *live, const sst_world *world, sst_vec3 eye)
{
    if (!live->floor) {
        return;
    }

    sst_pose plane = sst_description(world->runtime)->colliders[world->floor].geometry.pose;
    sst_vec3 below = sst_pose_apply(sst_pose_inverse(plane), eye);
    below.z = 0;
    live->now.placements.items[live->now.placements.count - 1].world =
        moved(plane, (sst_affine){SST_UNIT_MATRIX, below});
}
