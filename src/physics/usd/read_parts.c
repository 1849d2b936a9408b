// Mounted parts: prims inside a body that state a mass for the colliders below them.
#include "physics/assembly.h"
#include "physics/usd/reader.h"

typedef SST_VECTOR(int) collider_list;

static bool is_part(const sst_physics_reader *reader, const sst_prim *prim)
{
    return sst_prim_has_api(prim, "PhysicsMassAPI") && sst_reader_body(reader, prim) != SST_NONE &&
           sst_reader_index(reader, prim, SST_AS_BODY) == SST_NONE &&
           sst_reader_index(reader, prim, SST_AS_COLLIDER) == SST_NONE &&
           sst_prim_real(prim, "simstage:addsMass", SST_DEFAULT_TIME, 0) == 0;
}

static void list_colliders(const sst_physics_reader *reader, const sst_prim *top,
                           collider_list *colliders)
{
    for (const sst_prim *prim = top; prim;) {
        int index = sst_reader_index(reader, prim, SST_AS_COLLIDER);
        bool inside = sst_reader_index(reader, prim, SST_AS_BODY) == SST_NONE;
        if (inside && index != SST_NONE && !reader->physics->scene.colliders[index].trigger) {
            SST_PUSH(colliders, index);
        }
        prim = sst_prim_walk(prim, top, inside);
    }
}

// Each collider gets its share of what the part states. `stated` is in the body's frame.
static void share_out(sst_physics_reader *reader, const collider_list *colliders, sst_mass stated)
{
    sst_physics *physics = reader->physics;
    double *masses = SST_NEW(&reader->arena, double, colliders->count);
    double sum = 0;
    sst_vec3 moment = {0};
    for (size_t i = 0; i < colliders->count; i++) {
        sst_collider *collider = sst_physics_edit_collider(physics, colliders->items[i]);
        collider->mass.density =
            collider->mass.density > 0 ? collider->mass.density : stated.density;
        sst_weight weight = sst_collider_weight(physics, collider);
        masses[i] = weight.mass;
        sum += weight.mass;
        moment = sst_add_scaled(moment, weight.centre, weight.mass);
    }

    bool has_inertia = sst_largest(stated.inertia) > 0;
    if (has_inertia && !sst_finite(stated.centre)) {
        stated.centre = sst_scale(moment, 1 / sum);
    }
    for (size_t i = 0; i < colliders->count; i++) {
        sst_collider *collider = sst_physics_edit_collider(physics, colliders->items[i]);
        sst_pose to_own = sst_pose_inverse(collider->geometry.pose);
        double share = sum > 0 ? masses[i] / sum : 1 / (double)colliders->count;
        if (stated.mass > 0) {
            collider->mass.mass = share * stated.mass;
            collider->mass.inertia =
                sst_scale(collider->mass.inertia, sum > 0 ? stated.mass / sum : 1);
        }
        if (sst_finite(stated.centre)) {
            collider->mass.centre = sst_pose_apply(to_own, stated.centre);
        }
        if (has_inertia) {
            collider->mass.inertia = sst_scale(stated.inertia, share);
            collider->mass.axes = sst_quat_mul(to_own.orientation, stated.axes);
        }
    }
}

// As in UsdPhysics, a mass overrides those below it, so the inner parts come first.
void sst_read_parts(sst_physics_reader *reader)
{
    collider_list colliders = {0};
    for (size_t i = reader->prims.count; i-- > 0;) {
        const sst_prim *prim = reader->prims.items[i];
        colliders.count = 0;
        if (is_part(reader, prim)) {
            list_colliders(reader, prim, &colliders);
        }
        if (colliders.count) {
            sst_pose frame = reader->physics->scene.bodies[sst_reader_body(reader, prim)].pose;
            share_out(reader, &colliders, sst_read_mass(reader, prim, frame));
        }
    }
    free(colliders.items);
}
