// Copying one description into another.
#include "physics/physics.h"

typedef struct {
    sst_physics *to;
    const sst_scene *from;
    sst_scene before; // Its counts are what each index grows by.
    sst_pose pose;
    double delay; // Of keyframes and tracks, in seconds.
    int *meshes;
    sst_arena scratch;
} copier;

static int shifted(int index, size_t by)
{
    return index == SST_NONE ? index : index + (int)by;
}

// What is fixed to the world moves; what is on a body moves with it.
static void place(const copier *self, int *body, sst_pose *pose)
{
    *pose = *body == SST_NONE ? sst_pose_mul(self->pose, *pose) : *pose;
    *body = shifted(*body, self->before.body_count);
}

static void place_geometry(const copier *self, sst_geometry *geometry)
{
    place(self, &geometry->body, &geometry->pose);
    geometry->mesh = geometry->form == SST_MESH ? self->meshes[geometry->mesh] : SST_NONE;
}

static const int *shifted_list(copier *self, const int *items, size_t count, size_t by)
{
    int *list = SST_NEW(&self->scratch, int, count);
    for (size_t i = 0; i < count; i++) {
        list[i] = shifted(items[i], by);
    }
    return list;
}

static void copy_solids(copier *self)
{
    const sst_scene *from = self->from;
    for (size_t i = 0; i < from->body_count; i++) {
        sst_body body = from->bodies[i];
        sst_keyframe *keys = SST_NEW(&self->scratch, sst_keyframe, body.keyframe_count);
        for (size_t k = 0; k < body.keyframe_count; k++) {
            keys[k] = body.keyframes[k];
            keys[k].time += self->delay;
            keys[k].pose = sst_pose_mul(self->pose, keys[k].pose);
        }

        body.keyframes = keys;
        body.pose = sst_pose_mul(self->pose, body.pose);
        body.velocity = sst_rotate(self->pose.orientation, body.velocity);
        body.angular_velocity = sst_rotate(self->pose.orientation, body.angular_velocity);
        sst_physics_add_body(self->to, &body);
    }

    for (size_t i = 0; i < from->mesh_count; i++) {
        self->meshes[i] = sst_physics_add_mesh(self->to, &from->meshes[i]);
    }
    for (size_t i = 0; i < from->material_count; i++) {
        sst_physics_add_material(self->to, &from->materials[i]);
    }

    for (size_t i = 0; i < from->collider_count; i++) {
        sst_collider collider = from->colliders[i];
        place_geometry(self, &collider.geometry);
        collider.material = shifted(collider.material, self->before.material_count);
        sst_physics_add_collider(self->to, &collider);
    }
}

static sst_track delayed(copier *self, sst_track track)
{
    if (!track.count) {
        return track;
    }
    double *pairs = sst_arena_copy(&self->scratch, track.pairs, 2 * track.count * sizeof *pairs);
    for (size_t i = 0; i < track.count; i++) {
        pairs[2 * i] += self->delay;
    }
    return (sst_track){pairs, track.count};
}

static void copy_constraints(copier *self)
{
    const sst_scene *from = self->from;
    const sst_scene *before = &self->before;
    for (size_t i = 0; i < from->joint_count; i++) {
        sst_joint joint = from->joints[i];
        place(self, &joint.bodies[0], &joint.frames[0]);
        place(self, &joint.bodies[1], &joint.frames[1]);
        for (int k = 0; k < SST_FREEDOMS; k++) {
            sst_drive *drive = &joint.freedoms[k].drive;
            drive->positions = delayed(self, drive->positions);
            drive->velocities = delayed(self, drive->velocities);
        }
        sst_physics_add_joint(self->to, &joint);
    }

    for (size_t i = 0; i < from->coupling_count; i++) {
        sst_coupling coupling = from->couplings[i];
        coupling.joints[0] += (int)before->joint_count;
        coupling.joints[1] += (int)before->joint_count;
        sst_physics_add_coupling(self->to, &coupling);
    }

    for (size_t i = 0; i < from->group_count; i++) {
        sst_group it = from->groups[i];
        it.colliders = shifted_list(self, it.colliders, it.collider_count, before->collider_count);
        it.filtered = shifted_list(self, it.filtered, it.filtered_count, before->group_count);
        sst_physics_add_group(self->to, &it);
    }

    for (size_t i = 0; i < from->filter_count; i++) {
        sst_filter filter = from->filters[i];
        for (int k = 0; k < 2; k++) {
            filter.bodies[k] = shifted(filter.bodies[k], before->body_count);
            filter.colliders[k] = shifted(filter.colliders[k], before->collider_count);
        }
        sst_physics_add_filter(self->to, &filter);
    }
}

static void copy_visuals(copier *self)
{
    const sst_scene *from = self->from;
    for (size_t i = 0; i < from->texture_count; i++) {
        sst_physics_add_texture(self->to, &from->textures[i]);
    }

    for (size_t i = 0; i < from->look_count; i++) {
        sst_look look = from->looks[i];
        for (int k = 0; k < SST_MAPS; k++) {
            look.maps[k] = shifted(look.maps[k], self->before.texture_count);
        }
        sst_physics_add_look(self->to, &look);
    }

    for (size_t i = 0; i < from->visual_count; i++) {
        sst_visual visual = from->visuals[i];
        place_geometry(self, &visual.geometry);
        visual.look = shifted(visual.look, self->before.look_count);
        sst_physics_add_visual(self->to, &visual);
    }

    for (size_t i = 0; i < from->camera_count; i++) {
        sst_camera camera = from->cameras[i];
        place(self, &camera.body, &camera.pose);
        sst_physics_add_camera(self->to, &camera);
    }
}

static void copy(sst_physics *to, const sst_scene *from, sst_pose pose, double delay)
{
    copier self = {.to = to, .from = from, .before = to->scene, .pose = pose, .delay = delay};
    self.meshes = SST_NEW(&self.scratch, int, from->mesh_count);
    copy_solids(&self);
    copy_constraints(&self);
    copy_visuals(&self);
    sst_arena_free(&self.scratch);
}

static sst_physics *copy_scene(const sst_scene *scene, sst_sink sink)
{
    sst_physics *physics = sst_physics_create(scene->up, sink);
    physics->scene.gravity = scene->gravity;
    copy(physics, scene, SST_NO_MOVE, 0);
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
    copy(physics, snapshot ? &snapshot->scene : &other->scene, pose, time);
    sst_physics_destroy(snapshot);
}

void sst_physics_append(sst_physics *physics, const sst_physics *other, sst_pose pose)
{
    sst_physics_join(physics, other, pose, 0);
}
