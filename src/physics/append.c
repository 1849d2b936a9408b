// Copying one description into another.
#include "physics/physics.h"

typedef struct {
    sst_physics *to;
    const sst_scene *from;
    sst_scene before; // The target before the copy. Each copied index grows by its count here.
    sst_pose pose;
    double delay; // Of keyframes and tracks, in seconds.
    int *meshes;  // The new index of each mesh, since equal meshes are shared.
    sst_arena scratch;
} scene_copier;

static int shifted(int index, size_t by)
{
    return index == SST_NONE ? index : index + (int)by;
}

// An item that is fixed to the world is moved. An item on a body keeps its pose in that body.
static void place(const scene_copier *copier, int *body, sst_pose *pose)
{
    if (*body == SST_NONE) {
        *pose = sst_pose_mul(copier->pose, *pose);
    }
    *body = shifted(*body, copier->before.body_count);
}

static void place_geometry(const scene_copier *copier, sst_geometry *geometry)
{
    place(copier, &geometry->body, &geometry->pose);
    geometry->mesh = geometry->form == SST_MESH ? copier->meshes[geometry->mesh] : SST_NONE;
}

static const int *shifted_list(scene_copier *copier, const int *items, size_t count, size_t by)
{
    int *list = SST_NEW(&copier->scratch, int, count);
    for (size_t i = 0; i < count; i++) {
        list[i] = shifted(items[i], by);
    }
    return list;
}

static void copy_solids(scene_copier *copier)
{
    const sst_scene *from = copier->from;
    for (size_t i = 0; i < from->body_count; i++) {
        sst_body body = from->bodies[i];
        sst_keyframe *keys = SST_NEW(&copier->scratch, sst_keyframe, body.keyframe_count);
        for (size_t k = 0; k < body.keyframe_count; k++) {
            keys[k] = body.keyframes[k];
            keys[k].time += copier->delay;
            keys[k].pose = sst_pose_mul(copier->pose, keys[k].pose);
        }

        body.keyframes = keys;
        body.pose = sst_pose_mul(copier->pose, body.pose);
        body.velocity = sst_rotate(copier->pose.orientation, body.velocity);
        body.angular_velocity = sst_rotate(copier->pose.orientation, body.angular_velocity);
        if (body.surface_in_world) {
            body.surface_velocity = sst_rotate(copier->pose.orientation, body.surface_velocity);
            body.surface_spin = sst_rotate(copier->pose.orientation, body.surface_spin);
        }
        body.carries = shifted(body.carries, copier->before.body_count);
        sst_physics_add_body(copier->to, &body);
    }

    for (size_t i = 0; i < from->mesh_count; i++) {
        copier->meshes[i] = sst_physics_add_mesh(copier->to, &from->meshes[i]);
    }
    for (size_t i = 0; i < from->material_count; i++) {
        sst_physics_add_material(copier->to, &from->materials[i]);
    }

    for (size_t i = 0; i < from->collider_count; i++) {
        sst_collider collider = from->colliders[i];
        place_geometry(copier, &collider.geometry);
        collider.material = shifted(collider.material, copier->before.material_count);
        sst_physics_add_collider(copier->to, &collider);
    }
}

static sst_track delayed(scene_copier *copier, sst_track track)
{
    if (!track.count) {
        return track;
    }

    double *pairs = sst_arena_copy(&copier->scratch, track.pairs, 2 * track.count * sizeof *pairs);
    for (size_t i = 0; i < track.count; i++) {
        pairs[2 * i] += copier->delay;
    }
    return (sst_track){pairs, track.count};
}

static void copy_constraints(scene_copier *copier)
{
    const sst_scene *from = copier->from;
    const sst_scene *before = &copier->before;
    for (size_t i = 0; i < from->joint_count; i++) {
        sst_joint joint = from->joints[i];
        place(copier, &joint.bodies[0], &joint.frames[0]);
        place(copier, &joint.bodies[1], &joint.frames[1]);
        for (int k = 0; k < SST_FREEDOMS; k++) {
            sst_drive *drive = &joint.freedoms[k].drive;
            drive->positions = delayed(copier, drive->positions);
            drive->velocities = delayed(copier, drive->velocities);
        }
        sst_physics_add_joint(copier->to, &joint);
    }

    for (size_t i = 0; i < from->coupling_count; i++) {
        sst_coupling coupling = from->couplings[i];
        coupling.joints[0] += (int)before->joint_count;
        coupling.joints[1] += (int)before->joint_count;
        sst_physics_add_coupling(copier->to, &coupling);
    }

    for (size_t i = 0; i < from->group_count; i++) {
        sst_group group = from->groups[i];
        group.colliders =
            shifted_list(copier, group.colliders, group.collider_count, before->collider_count);
        group.filtered =
            shifted_list(copier, group.filtered, group.filtered_count, before->group_count);
        sst_physics_add_group(copier->to, &group);
    }

    for (size_t i = 0; i < from->filter_count; i++) {
        sst_filter filter = from->filters[i];
        for (int k = 0; k < 2; k++) {
            filter.bodies[k] = shifted(filter.bodies[k], before->body_count);
            filter.colliders[k] = shifted(filter.colliders[k], before->collider_count);
        }
        sst_physics_add_filter(copier->to, &filter);
    }
}

static void *scratch_copy(scene_copier *copier, const void *items, size_t count, size_t size)
{
    return count ? sst_arena_copy(&copier->scratch, items, count * size) : NULL;
}

static void copy_tendon(scene_copier *copier, sst_tendon tendon)
{
    sst_tendon_joint *joints =
        scratch_copy(copier, tendon.joints, tendon.joint_count, sizeof *joints);
    sst_tendon_site *sites = scratch_copy(copier, tendon.sites, tendon.site_count, sizeof *sites);
    for (size_t i = 0; i < tendon.joint_count; i++) {
        joints[i].joint += (int)copier->before.joint_count;
    }
    for (size_t i = 0; i < tendon.site_count; i++) {
        sites[i].site += (int)copier->before.site_count;
    }

    tendon.joints = joints;
    tendon.sites = sites;
    sst_physics_add_tendon(copier->to, &tendon);
}

static void copy_state(scene_copier *copier, sst_named_state state)
{
    sst_joint_setting *joints =
        scratch_copy(copier, state.joints, state.joint_count, sizeof *joints);
    sst_body_setting *bodies = scratch_copy(copier, state.bodies, state.body_count, sizeof *bodies);
    sst_actuator_setting *actuators =
        scratch_copy(copier, state.actuators, state.actuator_count, sizeof *actuators);
    for (size_t i = 0; i < state.joint_count; i++) {
        joints[i].joint += (int)copier->before.joint_count;
    }
    for (size_t i = 0; i < state.body_count; i++) {
        bodies[i].body += (int)copier->before.body_count;
        bodies[i].pose = sst_pose_mul(copier->pose, bodies[i].pose);
        bodies[i].velocity = sst_rotate(copier->pose.orientation, bodies[i].velocity);
        bodies[i].angular_velocity =
            sst_rotate(copier->pose.orientation, bodies[i].angular_velocity);
    }
    for (size_t i = 0; i < state.actuator_count; i++) {
        actuators[i].actuator += (int)copier->before.actuator_count;
    }

    state.joints = joints;
    state.bodies = bodies;
    state.actuators = actuators;
    sst_physics_add_state(copier->to, &state);
}

static void copy_actuation(scene_copier *copier)
{
    const sst_scene *from = copier->from;
    for (size_t i = 0; i < from->site_count; i++) {
        sst_site site = from->sites[i];
        place(copier, &site.body, &site.pose);
        sst_physics_add_site(copier->to, &site);
    }
    for (size_t i = 0; i < from->tendon_count; i++) {
        copy_tendon(copier, from->tendons[i]);
    }

    for (size_t i = 0; i < from->actuator_count; i++) {
        sst_actuator actuator = from->actuators[i];
        actuator.joint = shifted(actuator.joint, copier->before.joint_count);
        actuator.tendon = shifted(actuator.tendon, copier->before.tendon_count);
        actuator.site = shifted(actuator.site, copier->before.site_count);
        sst_physics_add_actuator(copier->to, &actuator);
    }
    for (size_t i = 0; i < from->state_count; i++) {
        copy_state(copier, from->states[i]);
    }
}

static void copy_visuals(scene_copier *copier)
{
    const sst_scene *from = copier->from;
    for (size_t i = 0; i < from->texture_count; i++) {
        sst_physics_add_texture(copier->to, &from->textures[i]);
    }

    for (size_t i = 0; i < from->look_count; i++) {
        sst_look look = from->looks[i];
        for (int k = 0; k < SST_MAPS; k++) {
            look.maps[k] = shifted(look.maps[k], copier->before.texture_count);
        }
        sst_physics_add_look(copier->to, &look);
    }

    for (size_t i = 0; i < from->visual_count; i++) {
        sst_visual visual = from->visuals[i];
        place_geometry(copier, &visual.geometry);
        visual.look = shifted(visual.look, copier->before.look_count);
        sst_physics_add_visual(copier->to, &visual);
    }

    for (size_t i = 0; i < from->camera_count; i++) {
        sst_camera camera = from->cameras[i];
        place(copier, &camera.body, &camera.pose);
        sst_physics_add_camera(copier->to, &camera);
    }

    for (size_t i = 0; i < from->light_count; i++) {
        sst_light_source light = from->lights[i];
        place(copier, &light.body, &light.pose);
        sst_physics_add_light(copier->to, &light);
    }
}

static void copy_items(sst_physics *to, const sst_scene *from, sst_pose pose, double delay)
{
    scene_copier copier = {
        .to = to, .from = from, .before = to->scene, .pose = pose, .delay = delay};
    copier.meshes = SST_NEW(&copier.scratch, int, from->mesh_count);
    copy_solids(&copier);
    copy_constraints(&copier);
    copy_actuation(&copier);
    copy_visuals(&copier);
    sst_arena_free(&copier.scratch);
}

static sst_physics *copy_scene(const sst_scene *scene, sst_sink sink)
{
    sst_physics *physics = sst_physics_create(scene->up, sink);
    physics->scene.gravity = scene->gravity;
    sst_physics_set_name(physics, scene->name);
    copy_items(physics, scene, SST_NO_MOVE, 0);
    return physics;
}

sst_physics *sst_physics_clone(const sst_physics *physics)
{
    return copy_scene(&physics->scene, physics->findings->sink);
}

sst_physics *sst_physics_copy_of(const sst_scene *scene, const sst_physics *like)
{
    sst_physics *physics = copy_scene(scene, like->findings->sink);
    physics->stage = like->stage;
    physics->findings = like->findings;
    return physics;
}

void sst_physics_join(sst_physics *physics, const sst_physics *other, sst_pose pose, double time)
{
    // A description that is added to itself would grow while it is read.
    sst_physics *snapshot = other == physics ? sst_physics_clone(other) : NULL;
    pose.orientation = sst_quat_unit(pose.orientation);
    copy_items(physics, snapshot ? &snapshot->scene : &other->scene, pose, time);
    sst_physics_destroy(snapshot);
}

void sst_physics_append(sst_physics *physics, const sst_physics *other, sst_pose pose)
{
    sst_physics_join(physics, other, pose, 0);
}
