// What keeps an item out of a description. All later code relies on these checks.
#include "physics/joint.h"

static bool is_index(int index, size_t count)
{
    return index >= 0 && (size_t)index < count;
}

static bool is_index_or_none(int index, size_t count)
{
    return index == SST_NONE || is_index(index, count);
}

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

// Either end may be infinite, outwards.
static bool is_range(const double range[2])
{
    return range[0] <= range[1] && range[0] < INFINITY && range[1] > -INFINITY;
}

static bool is_pose(sst_pose pose)
{
    return sst_finite(pose.position) && fabs(sst_quat_length(pose.orientation) - 1) < 1e-4;
}

static const char *mass_fault(const sst_mass *mass)
{
    bool sound = is_amount(mass->mass) && is_amount(mass->density) && sst_finite(mass->inertia) &&
                 sst_smallest(mass->inertia) >= 0 && isfinite(sst_quat_length(mass->axes));
    return sound ? NULL : "its mass, density or inertia is negative or not finite";
}

const char *sst_body_fault(const sst_body *body)
{
    if ((unsigned)body->motion > SST_STATIC) {
        return "its motion is unknown";
    }
    if (!is_pose(body->pose) || !sst_finite(body->velocity) ||
        !sst_finite(body->angular_velocity)) {
        return "its pose or velocity is not finite, or its orientation is no unit quaternion";
    }
    if (!is_amount(body->linear_damping) || !is_amount(body->angular_damping) ||
        !isfinite(body->gravity_scale)) {
        return "its damping or gravity scale is impossible";
    }
    if (!(body->max_speed >= 0 && body->max_spin >= 0) || body->locked >> SST_DISTANCE ||
        !sst_finite(body->surface_velocity) || !sst_finite(body->surface_spin) ||
        body->carries < SST_NONE) {
        return "its greatest speeds, locked axes, surface velocity or carried body are impossible";
    }

    for (size_t i = 0; i < body->keyframe_count; i++) {
        const sst_keyframe *key = &body->keyframes[i];
        if (body->motion != SST_KINEMATIC || !is_pose(key->pose) || !isfinite(key->time) ||
            (i && key->time <= key[-1].time)) {
            return "keyframes must be finite, in order, and of a kinematic body";
        }
    }
    return mass_fault(&body->mass);
}

const char *sst_mesh_fault(const sst_mesh *mesh)
{
    for (size_t i = 0; i < mesh->point_count; i++) {
        if (!sst_finite(mesh->points[i])) {
            return "a point is not finite";
        }
    }
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        if (mesh->corners[i] >= mesh->point_count) {
            return "a corner names a point that is not there";
        }
    }
    return mesh->point_count ? NULL : "it has no points";
}

const char *sst_material_fault(const sst_material *material)
{
    bool sound = is_amount(material->static_friction) && is_amount(material->dynamic_friction) &&
                 is_amount(material->torsional_friction) && is_amount(material->rolling_friction) &&
                 is_amount(material->density) && is_amount(material->restitution) &&
                 material->restitution <= 1 && (unsigned)material->friction_rule <= SST_MAXIMUM &&
                 (unsigned)material->restitution_rule <= SST_MAXIMUM;
    return sound ? NULL : "its friction, restitution, density or combine rule is impossible";
}

static const char *geometry_fault(const sst_scene *scene, const sst_geometry *geometry)
{
    sst_form form = geometry->form;
    sst_vec3 half = geometry->half;
    if (!is_index_or_none(geometry->body, scene->body_count) ||
        (form == SST_MESH && !is_index(geometry->mesh, scene->mesh_count))) {
        return "its body or mesh is not there";
    }
    if (!is_pose(geometry->pose) || (unsigned)form > SST_MESH) {
        return "its pose or form is impossible";
    }
    if (form == SST_MESH) {
        return NULL;
    }

    // A plane needs no size, and a capsule needs no length between its caps.
    bool round = form == SST_CAPSULE || form == SST_CYLINDER || form == SST_CONE;
    double thickness = form == SST_CAPSULE ? half.x : sst_smallest(half);
    bool sound = sst_finite(half) && sst_smallest(half) >= 0 && (!round || half.x == half.y) &&
                 (form == SST_PLANE || thickness > 0);
    return sound ? NULL : "its size is not above zero, or its two radii differ";
}

const char *sst_collider_fault(const sst_scene *scene, const sst_collider *collider)
{
    if (!is_index_or_none(collider->material, scene->material_count) ||
        (unsigned)collider->approximation > SST_DISTANCE_FIELD) {
        return "its material or approximation is not there";
    }
    if (!is_amount(collider->patch_radius) || !is_amount(collider->shell_thickness)) {
        return "its patch radius or shell thickness is impossible";
    }

    int dimension = collider->contact_dimension;
    if (dimension < 0 || dimension > 6 || dimension == 2 || dimension == 5) {
        return "its contact dimension is not 0, 1, 3, 4 or 6";
    }

    const char *fault = geometry_fault(scene, &collider->geometry);
    if (fault) {
        return fault;
    }
    if (collider->geometry.form == SST_PLANE &&
        sst_motion_of(scene, collider->geometry.body) == SST_DYNAMIC) {
        return "an endless plane cannot be part of a dynamic body";
    }
    return mass_fault(&collider->mass);
}

static bool is_track(sst_track track)
{
    for (size_t i = 0; i < track.count; i++) {
        const double *pair = track.pairs + 2 * i;
        if (!isfinite(pair[0]) || !isfinite(pair[1]) || (i && pair[0] <= pair[-2])) {
            return false;
        }
    }
    return true;
}

static const char *freedom_fault(const sst_freedom *freedom)
{
    const sst_drive *drive = &freedom->drive;
    if (!is_amount(drive->stiffness) || !is_amount(drive->damping) || !(drive->max_force >= 0) ||
        !isfinite(drive->position + drive->velocity + drive->effort) ||
        !is_track(drive->positions) || !is_track(drive->velocities)) {
        return "a drive has a negative gain or a target that is not finite";
    }

    if (!is_amount(drive->resistance) || !is_amount(drive->no_load_speed) ||
        !is_amount(drive->droop)) {
        return "a drive's envelope is negative or not finite";
    }
    if (!is_amount(freedom->static_friction) || !is_amount(freedom->friction_per_force) ||
        !is_amount(freedom->friction_per_torque) || !is_amount(freedom->stiffness) ||
        !isfinite(freedom->rest) || !(freedom->limit_stiffness >= 0) ||
        !is_amount(freedom->limit_damping) || !is_range(freedom->actuator_range)) {
        return "a friction, spring, soft limit or range of actuators is impossible";
    }

    bool sound = freedom->low < INFINITY && freedom->high > -INFINITY &&
                 is_amount(freedom->armature) && is_amount(freedom->damping) &&
                 is_amount(freedom->friction) && freedom->max_speed >= 0 &&
                 !isinf(freedom->position) && !isinf(freedom->velocity);
    return sound ? NULL : "a limit, armature, damping, friction or start is impossible";
}

const char *sst_joint_fault(const sst_scene *scene, const sst_joint *joint)
{
    if (!is_index_or_none(joint->bodies[0], scene->body_count) ||
        !is_index_or_none(joint->bodies[1], scene->body_count) ||
        joint->bodies[0] == joint->bodies[1]) {
        return "it needs two different bodies that are there, or one and the world";
    }
    if ((unsigned)joint->type > SST_GENERIC_JOINT || !is_index(joint->axis, 3) ||
        !is_pose(joint->frames[0]) || !is_pose(joint->frames[1])) {
        return "its type, axis or a frame is impossible";
    }
    if (!(joint->break_force >= 0 && joint->break_torque >= 0 && joint->cone[0] >= 0 &&
          joint->cone[1] >= 0)) {
        return "a breaking load or cone angle is negative";
    }
    if (joint->type != SST_SPHERICAL_JOINT &&
        (isfinite(joint->cone[0]) || isfinite(joint->cone[1]))) {
        return "only a spherical joint has a cone";
    }

    sst_joint defaults = sst_joint_defaults(joint->type, joint->axis);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        const sst_freedom *usual = &defaults.freedoms[i];
        bool may_have_limits =
            joint->type == SST_GENERIC_JOINT || i == sst_joint_freedom(&defaults);
        if (!may_have_limits && (freedom->low != usual->low || freedom->high != usual->high)) {
            return "only a generic joint can have limits other than those of its type";
        }

        const char *fault = freedom_fault(freedom);
        if (fault) {
            return fault;
        }
    }
    return NULL;
}

const char *sst_coupling_fault(const sst_scene *scene, const sst_coupling *coupling)
{
    for (int i = 0; i < 2; i++) {
        int index = coupling->joints[i];
        if (!is_index(index, scene->joint_count) || index == coupling->joints[1 - i]) {
            return "it needs two different joints";
        }

        const sst_joint *joint = &scene->joints[index];
        int freedom = sst_coupling_freedom(coupling, scene->joints, i);
        if (!is_index(freedom, SST_DISTANCE) || joint->type == SST_FIXED_JOINT ||
            (sst_joint_freedom(joint) == SST_NONE && sst_is_locked(&joint->freedoms[freedom]))) {
            return "it needs an axis of each joint that turns or slides";
        }
    }

    if (!(coupling->stiffness >= 0 && coupling->damping >= 0 &&
          isfinite(coupling->stiffness + coupling->damping))) {
        return "its stiffness or damping is negative or not finite";
    }
    double sum = coupling->gearing + coupling->offset + coupling->higher[0] + coupling->higher[1] +
                 coupling->higher[2];
    return isfinite(sum) ? NULL : "its gearing is not finite";
}

const char *sst_site_fault(const sst_scene *scene, const sst_site *site)
{
    bool sound = is_index_or_none(site->body, scene->body_count) && is_pose(site->pose);
    return sound ? NULL : "its body or pose is impossible";
}

static bool has_one_freedom(const sst_scene *scene, int joint)
{
    return is_index(joint, scene->joint_count) &&
           sst_joint_freedom(&scene->joints[joint]) != SST_NONE;
}

const char *sst_tendon_fault(const sst_scene *scene, const sst_tendon *tendon)
{
    if (tendon->joint_count ? tendon->site_count > 0 : tendon->site_count < 2) {
        return "it needs either joints, or at least two sites";
    }
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        if (!has_one_freedom(scene, term->joint) || !isfinite(term->gearing + term->lever)) {
            return "each of its joints needs one freedom, and a finite gearing";
        }
    }
    for (size_t i = 0; i < tendon->site_count; i++) {
        if (!is_index(tendon->sites[i].site, scene->site_count) ||
            !isfinite(tendon->sites[i].gearing)) {
            return "a site is not there, or its gearing is not finite";
        }
    }

    bool rests_at_start = isnan(tendon->rest[0]) && isnan(tendon->rest[1]);
    if (!rests_at_start && !is_range(tendon->rest)) {
        return "the second length of its spring is below the first";
    }
    if (!is_range((double[]){tendon->low, tendon->high}) || !is_range(tendon->actuator_range)) {
        return "a range ends below its start";
    }
    bool sound = is_amount(tendon->stiffness) && is_amount(tendon->damping) &&
                 is_amount(tendon->friction) && is_amount(tendon->armature) &&
                 tendon->limit_stiffness >= 0 && isfinite(tendon->offset);
    return sound ? NULL : "its stiffness, damping, friction, armature or offset is impossible";
}

const char *sst_actuator_fault(const sst_scene *scene, const sst_actuator *actuator)
{
    int targets = (actuator->joint != SST_NONE) + (actuator->tendon != SST_NONE) +
                  (actuator->site != SST_NONE);
    if (targets != 1 || !(has_one_freedom(scene, actuator->joint) ||
                          is_index(actuator->tendon, scene->tendon_count) ||
                          is_index(actuator->site, scene->site_count))) {
        return "it needs one target: a joint with one freedom, a tendon or a site";
    }
    if (!is_range(actuator->control_range) || !is_range(actuator->activation_range) ||
        !is_range(actuator->force_range)) {
        return "a range ends below its start";
    }
    if ((unsigned)actuator->activation > SST_FILTER) {
        return "its kind of activation is unknown";
    }
    if (!is_amount(actuator->lag)) {
        return "the time constant of its filter is negative or not finite";
    }
    if (!is_amount(actuator->delay)) {
        return "its delay is negative or not finite";
    }

    if (!is_track(actuator->force_limits)) {
        return "the positions in its table of efforts do not ascend, or a number is not finite";
    }
    for (size_t i = 0; i < actuator->force_limits.count; i++) {
        if (actuator->force_limits.pairs[2 * i + 1] < 0) {
            return "its table of efforts has a negative effort";
        }
    }
    if (!is_amount(actuator->stall_force) || !is_amount(actuator->no_load_speed) ||
        !(actuator->integral_limit >= 0)) {
        return "its stall force, top speed or limit of the integral is negative";
    }

    double sum = actuator->gear + actuator->offset + actuator->integral_gain +
                 actuator->start_activation + actuator->start_integral + actuator->input.control +
                 actuator->input.velocity + actuator->input.effort;
    for (int i = 0; i < 3; i++) {
        sum += actuator->gain[i] + actuator->bias[i];
    }
    bool sound =
        isfinite(sum) && sst_finite(actuator->site_force) && sst_finite(actuator->site_torque);
    return sound ? NULL : "its gear, gain, bias or start is not finite";
}

const char *sst_state_fault(const sst_scene *scene, const sst_named_state *state)
{
    bool sound = true;
    for (size_t i = 0; i < state->joint_count; i++) {
        const sst_joint_setting *it = &state->joints[i];
        sound &= is_index(it->joint, scene->joint_count) && is_index(it->freedom, SST_DISTANCE) &&
                 isfinite(it->position + it->velocity);
    }
    for (size_t i = 0; i < state->body_count; i++) {
        const sst_body_setting *it = &state->bodies[i];
        sound &= is_index(it->body, scene->body_count) && is_pose(it->pose) &&
                 sst_finite(it->velocity) && sst_finite(it->angular_velocity);
    }
    for (size_t i = 0; i < state->actuator_count; i++) {
        const sst_actuator_setting *it = &state->actuators[i];
        sound &=
            is_index(it->actuator, scene->actuator_count) && isfinite(it->control + it->activation);
    }
    return sound ? NULL : "it names what is not there, or a value is not finite";
}

const char *sst_group_fault(const sst_scene *scene, const sst_group *group)
{
    for (size_t i = 0; i < group->collider_count; i++) {
        if (!is_index(group->colliders[i], scene->collider_count)) {
            return "a member is not there";
        }
    }
    for (size_t i = 0; i < group->filtered_count; i++) {
        if (group->filtered[i] < 0) {
            return "a filtered group is not there";
        }
    }
    return NULL;
}

const char *sst_filter_fault(const sst_scene *scene, const sst_filter *filter)
{
    for (int i = 0; i < 2; i++) {
        bool found = filter->colliders[i] == SST_NONE
                         ? is_index(filter->bodies[i], scene->body_count)
                         : is_index(filter->colliders[i], scene->collider_count);
        if (!found) {
            return "its body or collider is not there";
        }
    }
    return NULL;
}

const char *sst_look_fault(const sst_scene *scene, const sst_look *look)
{
    for (int i = 0; i < SST_MAPS; i++) {
        if (!is_index_or_none(look->maps[i], scene->texture_count) || !look->channels[i] ||
            !strchr("rgba", look->channels[i])) {
            return "a texture or channel is not there";
        }
    }
    return NULL;
}

const char *sst_visual_fault(const sst_scene *scene, const sst_visual *visual)
{
    if (!is_index_or_none(visual->look, scene->look_count)) {
        return "its look is not there";
    }
    return geometry_fault(scene, &visual->geometry);
}

const char *sst_camera_fault(const sst_scene *scene, const sst_camera *camera)
{
    bool sound = is_index_or_none(camera->body, scene->body_count) && is_pose(camera->pose) &&
                 camera->width > 0 && camera->height > 0 && camera->nearest < camera->farthest;
    return sound ? NULL : "its body, pose or view is impossible";
}

const char *sst_light_fault(const sst_scene *scene, const sst_light_source *light)
{
    bool sound = is_index_or_none(light->body, scene->body_count) && is_pose(light->pose) &&
                 sst_finite(light->strength) && sst_smallest(light->strength) >= 0 &&
                 is_amount(light->radius) && is_amount(light->cone);
    return sound ? NULL : "its body, pose, strength, radius or cone is impossible";
}
