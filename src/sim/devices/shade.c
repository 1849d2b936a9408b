#include "sim/devices/shade.h"

#include "geometry/shapes/trace.h"

// A patch is sampled on a Fibonacci lattice, so that no straight edge passes many points at once.
enum { SAMPLES = 55, LATTICE_STRIDE = 34 };

#define FARTHEST 1e12 // Metres.

// One placement of a shape. It moves with an entity.
typedef struct sst_occluder {
    sst_entity *entity;
    const sst_figure *figure;
    sst_affine to_figure; // From the entity's frame.
    sst_vec3 centre;      // Of a ball around it, in the entity's frame.
    double radius;
} occluder;

// The entity of the nearest prim that has one. NULL where the prim was not spawned with the rest.
static sst_entity *owner_of(const sst_runtime *runtime, const sst_part *part)
{
    const sst_prim *prim = part->instancer ? part->instancer : part->prim;
    for (; prim; prim = prim->parent) {
        sst_entity *entity = sst_entity_ever_of(runtime, prim);
        if (entity) {
            return entity;
        }
    }
    return NULL;
}

static void read_mount(sst_runtime *runtime, sst_shade *shade, const sst_mount *mount)
{
    sst_scenery *scenery =
        sst_scenery_create(mount->stage, (sst_scenery_options){.purposes = SST_FOR_RENDER});
    SST_PUSH(&shade->sceneries, scenery);
    sst_scenery_read(scenery, sst_mount_time(runtime, mount));

    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *it = &scenery->placements.items[i];
        sst_entity *entity = owner_of(runtime, it->part);
        if (!entity || !entity->prim || !it->part->shown || !it->part->casts_shadows ||
            !it->part->figure->surface.mesh.triangle_count) {
            continue;
        }

        sst_pose frame = sst_pose_in(mount->pose, sst_entity_authored(runtime, entity));
        sst_affine to_stage = {sst_mat3_from_quat(frame.orientation), frame.position};
        sst_bounds bounds = sst_placement_bounds(it);
        SST_PUSH(
            &shade->occluders,
            (occluder){.entity = entity,
                       .figure = it->part->figure,
                       .to_figure = sst_affine_mul(sst_affine_inverse(it->world), to_stage),
                       .centre = sst_pose_apply(sst_pose_inverse(frame), sst_bounds_centre(bounds)),
                       .radius = sst_length(sst_bounds_half(bounds))});
    }
}

static const sst_box_tree *tree_of(sst_shade *shade, const sst_figure *figure)
{
    sst_word *known = sst_map_at(&shade->tree_of, SST_KEY(figure), 0);
    if (!known->number) {
        sst_box_tree tree = {0};
        sst_triangle_tree_build(&tree, &figure->surface.mesh);
        SST_PUSH(&shade->trees, tree);
        known->number = shade->trees.count;
    }
    return &shade->trees.items[known->number - 1];
}

// The points of a patch that nothing has yet been found to shade.
typedef struct {
    sst_vec3 centre, sun;
    double radius;
    sst_vec3 points[SAMPLES];
    int count;
} lit_patch;

static void cast_shadow(const sst_runtime *runtime, sst_shade *shade, const occluder *it,
                        lit_patch *patch)
{
    sst_pose pose = sst_entity_pose(runtime, it->entity);
    sst_vec3 way = sst_sub(sst_pose_apply(pose, it->centre), patch->centre);
    sst_vec3 aside = sst_add_scaled(way, patch->sun, -sst_most(0, sst_dot(way, patch->sun)));
    if (sst_length(aside) > it->radius + patch->radius) {
        return;
    }

    const sst_box_tree *tree = tree_of(shade, it->figure);
    sst_pose to_entity = sst_pose_inverse(pose);
    sst_vec3 sun =
        sst_mat3_apply(it->to_figure.linear, sst_rotate(to_entity.orientation, patch->sun));
    if (!sst_finite(sun)) {
        return; // The shape is scaled to nothing.
    }

    for (int i = patch->count; i-- > 0;) {
        sst_vec3 point = sst_pose_apply(to_entity, patch->points[i]);
        sst_trace ray = {sst_affine_apply(it->to_figure, point), sun, .reach = FARTHEST};
        if (sst_trace_mesh(&ray, &it->figure->surface.mesh, tree)) {
            patch->points[i] = patch->points[--patch->count];
        }
    }
}

// The horizon is level. Without gravity there is none.
static bool sun_shines(const sst_runtime *runtime, sst_vec3 sun)
{
    const sst_entity *light = runtime->entities->sun;
    if (light->removed || !light->prim) {
        return false;
    }
    double time = sst_entity_time(runtime, light);
    for (const sst_prim *it = light->prim; it->parent; it = it->parent) {
        if (sst_equal(sst_prim_text(it, "visibility", time, ""), "invisible")) {
            return false;
        }
    }
    return sst_prim_real(light->prim, "inputs:intensity", time, 1) > 0 &&
           sst_dot(sun, sst_description(runtime)->gravity) <= 0;
}

double sst_sunlit_share(sst_runtime *runtime, sst_shade *shade, sst_entity *probe, double size,
                        sst_vec3 sun)
{
    if (!sun_shines(runtime, sun)) {
        return 0;
    }

    while (shade->sceneries.count < runtime->entities->mounts.count) {
        read_mount(runtime, shade, runtime->entities->mounts.items[shade->sceneries.count]);
    }

    sst_pose pose = sst_entity_pose(runtime, probe);
    lit_patch patch = {.centre = pose.position, .sun = sun, .radius = size * M_SQRT1_2};
    for (int i = 0; i < SAMPLES; i++) {
        sst_vec3 place = {(i + 0.5) / SAMPLES - 0.5, 0,
                          (i * LATTICE_STRIDE % SAMPLES + 0.5) / SAMPLES - 0.5};
        patch.points[patch.count++] = sst_pose_apply(pose, sst_scale(place, size));
    }

    for (size_t i = 0; i < shade->occluders.count && patch.count; i++) {
        if (!shade->occluders.items[i].entity->removed) {
            cast_shadow(runtime, shade, &shade->occluders.items[i], &patch);
        }
    }

    // The vehicle's own colliders are left out, since they are often larger than what is drawn.
    int lit = 0;
    for (int i = 0; i < patch.count; i++) {
        sst_ray ray = {patch.points[i], sun, FARTHEST, sst_entity_carrier(probe), true};
        lit += sst_engine_cast(sst_engine_of(runtime), ray).collider == SST_NONE;
    }
    return (double)lit / SAMPLES;
}

void sst_shade_free(sst_shade *shade)
{
    for (size_t i = 0; i < shade->sceneries.count; i++) {
        sst_scenery_destroy(shade->sceneries.items[i]);
    }
    for (size_t i = 0; i < shade->trees.count; i++) {
        free(shade->trees.items[i].items);
    }

    free((void *)shade->sceneries.items);
    free(shade->occluders.items);
    free(shade->trees.items);
    sst_map_free(&shade->tree_of);
}
