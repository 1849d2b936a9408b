#include "tools/probe/stand.h"

#include "physics/machines.h"
#include "tools/probe/rules.h"

typedef struct {
    bool anchored; // A joint or a tendon connects it to something that is not dynamic.
    bool jointed;  // It has a joint that moves, or a tendon.
    bool held;
} machine_traits;

static bool is_dynamic(const sst_scene *scene, int body)
{
    return sst_motion_of(scene, body) == SST_DYNAMIC;
}

static void find_traits(const sst_scene *scene, const int *machines, machine_traits *traits)
{
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        for (int side = 0; joint->enabled && side < 2; side++) {
            if (is_dynamic(scene, joint->bodies[side])) {
                machine_traits *own = &traits[machines[joint->bodies[side]]];
                own->anchored |= !is_dynamic(scene, joint->bodies[1 - side]);
                own->jointed |= joint->type != SST_FIXED_JOINT;
            }
        }
    }

    for (size_t i = 0; i < scene->tendon_count; i++) {
        const sst_tendon *tendon = &scene->tendons[i];
        int machine = SST_NONE;
        bool anchors = false;
        for (size_t k = 0; tendon->enabled && k < tendon->site_count; k++) {
            int body = scene->sites[tendon->sites[k].site].body;
            anchors |= !is_dynamic(scene, body);
            machine = is_dynamic(scene, body) ? machines[body] : machine;
        }
        if (machine != SST_NONE) {
            traits[machine].anchored |= anchors;
            traits[machine].jointed = true;
        }
    }
}

static void hold(sst_physics *physics, int body, sst_pose pose)
{
    sst_joint stand = sst_joint_defaults(SST_FIXED_JOINT, 0);
    stand.label.name = "stand";
    stand.bodies[1] = body;
    stand.frames[0] = pose;
    sst_physics_add_joint(physics, &stand);
    sst_physics_edit_body(physics, body)->locked = 0;
}

static void separate_from_scenery(sst_physics *physics, const int *machines,
                                  const machine_traits *traits)
{
    const sst_scene *scene = &physics->scene;
    SST_VECTOR(int) held = {0}, scenery = {0};
    for (int i = 0; i < (int)scene->collider_count; i++) {
        int body = scene->colliders[i].geometry.body;
        if (!is_dynamic(scene, body)) {
            SST_PUSH(&scenery, i);
        } else if (traits[machines[body]].held) {
            SST_PUSH(&held, i);
        }
    }

    if (held.count && scenery.count) {
        sst_group group = {.colliders = scenery.items, .collider_count = scenery.count};
        int filtered = sst_physics_add_group(physics, &group);
        group = (sst_group){.colliders = held.items,
                            .collider_count = held.count,
                            .filtered = &filtered,
                            .filtered_count = 1};
        sst_physics_add_group(physics, &group);
    }
    free(held.items);
    free(scenery.items);
}

static void remove_loose_bodies(sst_physics *physics, const bool *loose)
{
    const sst_scene *scene = &physics->scene;
    for (int i = 0; i < (int)scene->collider_count; i++) {
        int body = scene->colliders[i].geometry.body;
        if (body != SST_NONE && loose[body]) {
            sst_physics_edit_collider(physics, i)->enabled = false;
        }
    }
    for (int i = 0; i < (int)scene->body_count; i++) {
        if (loose[i]) {
            sst_physics_edit_body(physics, i)->motion = SST_STATIC;
        }
    }
}

// Each engine has its own way to bring back a joint that starts beyond a limit.
static void start_within_limits(sst_physics *physics, const sst_assembly *assembly)
{
    for (int i = 0; i < (int)physics->scene.joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, i);
        for (int k = 0; assembly->joints[i].child != SST_NONE && k < SST_DISTANCE; k++) {
            sst_freedom *freedom = &joint->freedoms[k];
            double start = assembly->joints[i].values[k];
            double within = sst_clamp(start, freedom->low, freedom->high);
            if (!sst_is_locked(freedom) && fabs(within - start) > 1e-4) {
                freedom->position = within;
                sst_physics_report(physics, joint->label, &sst_rule_probe_moved,
                                   "it is placed at %.3g, beyond its limit; the trial starts it at "
                                   "%.3g",
                                   start, within);
            }
        }
    }
}

void sst_put_on_stands(sst_physics *physics, bool keeps_loose)
{
    const sst_scene *scene = &physics->scene;
    sst_arena arena = {0};
    sst_assembly assembly = sst_assemble(physics, &arena);
    int *machines = sst_scene_machines(scene, false);
    machine_traits *traits = SST_NEW(&arena, machine_traits, scene->body_count);
    bool *loose = SST_NEW(&arena, bool, scene->body_count);
    find_traits(scene, machines, traits);
    start_within_limits(physics, &assembly);

    // A root comes before the rest of its tree in this order.
    bool any_loose = false;
    for (size_t i = 0; i < scene->body_count; i++) {
        int index = assembly.order[i];
        sst_body *body = sst_physics_edit_body(physics, index);
        machine_traits *machine = &traits[machines[index]];
        body->keyframe_count = SST_MIN(body->keyframe_count, 1);
        if (body->motion != SST_DYNAMIC || machine->anchored) {
            continue;
        }

        loose[index] = !machine->jointed;
        any_loose |= loose[index];
        if (machine->jointed) {
            body->velocity = body->angular_velocity = (sst_vec3){0, 0, 0};
        }
        if (machine->jointed && !machine->held) {
            machine->held = true;
            hold(physics, index, assembly.bodies[index].pose);
        }
    }

    if (!keeps_loose) {
        remove_loose_bodies(physics, loose);
    } else if (any_loose) {
        double lowest = sst_lowest_point(physics);
        sst_add_floor(physics, isfinite(lowest) ? lowest : 0);
    }
    separate_from_scenery(physics, machines, traits);

    free(machines);
    sst_arena_free(&arena);
}

sst_world *sst_world_of_copy(const sst_physics *physics, double disturbance)
{
    sst_physics *copy = sst_physics_copy_of(&physics->scene, physics);
    sst_physics_share_cooking(copy, physics);

    // One factor on all weights would give the same motion, only sooner.
    for (int i = 0; i < (int)copy->scene.body_count; i++) {
        sst_physics_edit_body(copy, i)->gravity_scale *= 1 + disturbance * (1 + i % 3);
    }

    sst_world *world;
    sst_world_adopt(copy, NULL, &world);
    return world;
}
