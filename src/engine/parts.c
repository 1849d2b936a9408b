// From the colliders of a description to the parts that collide.
#include "engine/collision/surface.h"
#include "engine/rules.h"
#include "engine/state.h"
#include "geometry/shapes/primitive.h"

#define REST_REACH 0.1 // Of a part's size: how far it may be moved in a step when it is at rest.

// What is derived from a cooked mesh is kept with that mesh, so that later engines share it.
typedef enum { DERIVED_POLYTOPE = 1, DERIVED_SURFACE, DERIVED_CONE } derived_kind;

static sst_word *derived(const sst_engine *engine, uint64_t key, derived_kind kind)
{
    return sst_map_at(&engine->physics->cooking->derived, key, kind);
}

static sst_collision_shape hull_shape(const sst_engine *engine, const sst_mesh *hull)
{
    sst_arena *arena = &engine->physics->cooking->arena;
    sst_word *known = derived(engine, SST_KEY(hull), DERIVED_POLYTOPE);
    if (!known->constant) {
        sst_collision_shape shape = {.kind = SST_SHAPE_HULL,
                                     .polytope = sst_polytope_from_hull(hull, arena),
                                     .box = sst_mesh_bounds(hull),
                                     .centre = sst_mesh_solid(hull).centre};

        // The nearest face to the centre bounds the least width, however the hull lies in its
        // frame.
        shape.size = sst_smallest(sst_bounds_half(shape.box));
        for (uint32_t i = 0; i < shape.polytope->face_count; i++) {
            const sst_polytope_face *face = &shape.polytope->faces[i];
            double depth = face->level - sst_dot(face->normal, shape.centre);
            shape.size = sst_least(shape.size, sst_most(depth, 1e-6 * shape.size));
        }
        known->constant = sst_arena_copy(arena, &shape, sizeof shape);
    }
    return *(const sst_collision_shape *)known->constant;
}

sst_collision_shape sst_surface_shape(const sst_engine *engine, const sst_mesh *mesh)
{
    sst_word *known = derived(engine, SST_KEY(mesh), DERIVED_SURFACE);
    if (!known->constant) {
        known->constant = sst_collision_mesh_create(mesh, &engine->physics->cooking->arena);
    }
    const sst_collision_mesh *surface = known->constant;
    return (sst_collision_shape){.kind = SST_SHAPE_SURFACE,
                                 .surface = surface,
                                 .box = surface->tree.items[0].bounds,
                                 .size = INFINITY};
}

static const sst_mesh *cone_hull(const sst_engine *engine, sst_vec3 half)
{
    sst_arena *arena = &engine->physics->cooking->arena;
    sst_word *known = derived(engine, sst_hash_bytes(&half, sizeof half) | 1, DERIVED_CONE);
    if (!known->constant) {
        sst_mesh mesh = sst_primitive_mesh(SST_CONE, half, arena);
        sst_mesh hull = sst_convex_hull(mesh.points, mesh.point_count, arena, NULL);
        known->constant = sst_arena_copy(arena, &hull, sizeof hull);
    }
    return known->constant;
}

static sst_collision_shape primitive_shape(sst_engine *engine, const sst_geometry *geometry)
{
    sst_vec3 half = geometry->half;
    sst_collision_shape shape = {.half = half};
    if (geometry->form == SST_PLANE) {
        return (sst_collision_shape){.kind = SST_SHAPE_HALF_SPACE, .size = INFINITY};
    }

    if (geometry->form == SST_BOX) {
        shape.kind = SST_SHAPE_BOX;
        shape.polytope = sst_polytope_from_box(half, &engine->arena);
    } else if (geometry->form == SST_CYLINDER) {
        shape.kind = SST_SHAPE_CYLINDER;
    } else if (sst_is_ellipsoid(geometry)) {
        shape.kind = SST_SHAPE_ELLIPSOID;
    } else {
        shape.kind = SST_SHAPE_CAPSULE;
        shape.radius = half.x;
        shape.half = (sst_vec3){0, 0, geometry->form == SST_CAPSULE ? half.z : 0};
        half.z = shape.half.z + shape.radius;
    }

    // A shape with no thickness is given a millionth of its length, by which tolerances can go.
    shape.box = (sst_bounds){sst_scale(half, -1), half};
    shape.size = sst_most(sst_smallest(half), 1e-6 * sst_largest(half));
    return shape;
}

static void add_part(sst_engine *engine, sst_engine_part part, sst_collision_shape shape)
{
    part.shape = shape;
    sst_vec3 centre = sst_pose_apply(part.local, sst_bounds_centre(shape.box));
    sst_vec3 half = shape.kind == SST_SHAPE_CAPSULE ? shape.half : sst_bounds_half(shape.box);
    part.radius = sst_length(centre) + sst_length(half);
    sst_part_follow(engine, &part);

    sst_rigid_body *body = &engine->bodies[part.body];
    if (body->tree != SST_NONE) {
        body->radius = sst_most(body->radius, part.radius + shape.radius);
        SST_PUSH(&sst_tree_at(engine, (size_t)body->tree)->parts, (uint32_t)engine->parts.count);
    }
    SST_PUSH(&engine->parts, part);
}

// False if the collider is a cone so thin that it has no hull.
static bool add_collider(sst_engine *engine, int index)
{
    sst_cooked cooked = sst_collider_cook(engine->physics, &engine->scene->colliders[index]);
    const sst_geometry *geometry = &cooked.geometry;
    sst_pose frame = SST_NO_MOVE;
    if (geometry->body != SST_NONE) {
        frame = sst_inertial_frame(&engine->assembly.masses[geometry->body]);
    }
    sst_engine_part part = {
        .collider = index, .body = geometry->body, .local = sst_pose_in(frame, geometry->pose)};
    part.local.orientation = sst_quat_unit(part.local.orientation);

    if (geometry->form == SST_CONE) {
        cooked.hulls.items = cone_hull(engine, geometry->half);
        cooked.hulls.count = 1;
        if (!cooked.hulls.items->triangle_count) {
            return false;
        }
    } else if (geometry->form != SST_MESH) {
        add_part(engine, part, primitive_shape(engine, geometry));
    }
    if (cooked.surface && cooked.surface->triangle_count) {
        add_part(engine, part, sst_surface_shape(engine, cooked.surface));
    }
    for (size_t i = 0; i < cooked.hulls.count; i++) {
        add_part(engine, part, hull_shape(engine, &cooked.hulls.items[i]));
    }
    return true;
}

static bool has_sound_size(const sst_engine *engine, size_t first_part)
{
    double longest = 0;
    bool is_solid = first_part < engine->parts.count;
    for (size_t i = first_part; i < engine->parts.count; i++) {
        const sst_collision_shape *shape = &engine->parts.items[i].shape;
        longest = sst_most(longest, 2 * sst_largest(sst_bounds_half(shape->box)));
        is_solid &= isfinite(shape->size);
    }
    return !is_solid || (longest >= SST_LEAST_SIZE && longest <= SST_GREATEST_SIZE);
}

bool sst_build_parts(sst_engine *engine)
{
    SST_RESERVE(&engine->parts, engine->scene->collider_count);
    for (size_t i = 0; i < engine->scene->collider_count; i++) {
        const sst_collider *collider = &engine->scene->colliders[i];
        size_t first = engine->parts.count;
        if (collider->enabled && !(add_collider(engine, (int)i) && has_sound_size(engine, first))) {
            sst_physics_report(engine->physics, collider->label, &sst_rule_engine_failed,
                               "a solid collider must be from %g to %g m across", SST_LEAST_SIZE,
                               SST_GREATEST_SIZE);
            return false;
        }
    }
    return true;
}

double sst_part_follow(const sst_engine *engine, sst_engine_part *part)
{
    const sst_rigid_body *body = &engine->bodies[part->body];
    const sst_rigid_placement *placement = &body->now.placement;
    part->now.pose = sst_pose_mul(placement->pose, part->local);
    part->now.bounds = sst_bounds_moved(part->shape.box, part->now.pose);
    if (body->last_dof < 0) {
        return 0;
    }

    double h = engine->step;
    double speed =
        sst_length(placement->mean.velocity) + sst_length(placement->mean.spin) * part->radius;
    part->now.reach = REST_REACH * part->shape.size + 1.5 * h * speed + engine->fall;
    return speed;
}
