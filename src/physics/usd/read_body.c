// Rigid bodies: dynamic, kinematic with their keyframes, and static.
#include "physics/usd/vendors/vendors.h"

// Limits on the keyframes that are added between time samples.
enum { DEEPEST_SPLIT = 12, MOST_SPLIT_KEYFRAMES = 1 << 18 };

#define NOTABLE_SPEED 1e-3 // m/s or rad/s. Editors save smaller leftovers of a run.

typedef SST_VECTOR(sst_keyframe) keyframe_list;

static void report_mass_without_schema(const sst_prim *prim)
{
    static const char *const names[] = {"physics:mass", "physics:density", "physics:centerOfMass",
                                        "physics:diagonalInertia"};
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        if (sst_prim_has_value(prim, names[i])) {
            sst_prim_report(prim, names[i], &sst_rule_physics_schema,
                            "%s is used here, although PhysicsMassAPI is not applied", names[i]);
        }
    }
}

sst_mass sst_read_mass(sst_physics_reader *reader, const sst_prim *prim, sst_pose frame)
{
    if (!sst_prim_authors_any(prim, "physics:") && !sst_prim_authors_any(prim, "newton:") &&
        !prim->clips) {
        return SST_NO_MASS;
    }
    if (!reader->departures.mass_needs_no_schema && !sst_prim_has_api(prim, "PhysicsMassAPI")) {
        report_mass_without_schema(prim);
    }

    // The centre is a point of the prim, so it is scaled: centre' = frame⁻¹ placement centre.
    sst_affine placement = sst_reader_placement(reader, prim);
    sst_mass mass = SST_NO_MASS;
    mass.mass = sst_take_amount(reader, prim, "physics:mass", 0);
    mass.density = sst_take_amount(reader, prim, "physics:density", 0);
    if (sst_take_point(reader, prim, "physics:centerOfMass", &mass.centre)) {
        mass.centre =
            sst_pose_apply(sst_pose_inverse(frame), sst_affine_apply(placement, mass.centre));
    }

    sst_take_vector(reader, prim, "physics:diagonalInertia", &mass.inertia);
    if (sst_smallest(mass.inertia) < 0) {
        sst_prim_report(prim, "physics:diagonalInertia", &sst_rule_physics_value,
                        "a moment of inertia is negative, so all three are ignored");
        mass.inertia = (sst_vec3){0, 0, 0};
    }

    // The moments are not scaled, and their axes only turn: axes' = frame⁻¹ rotation axes.
    sst_quat axes = SST_NO_TURN;
    sst_take_quat(reader, prim, "physics:principalAxes", &axes);
    sst_read_newton_inertia(reader, prim, &mass.inertia, &axes);
    if (sst_largest(mass.inertia) > 0) {
        axes = sst_quat_mul(sst_mat3_rotation(placement.linear), axes);
        mass.axes = sst_quat_mul(sst_quat_inverse(frame.orientation), axes);
    }
    return mass;
}

static sst_keyframe keyframe_at(const sst_physics_reader *reader, const sst_prim *prim, double time)
{
    const sst_units *units = &reader->units;
    sst_affine world = sst_world_transform(prim, units->start + time * units->codes_per_second);
    world.translation = sst_scale(world.translation, units->metres);
    return (sst_keyframe){time, sst_affine_split(world, NULL)};
}

// Adds the keyframe `to`, after as many others as linear interpolation needs to follow the prim's
// transform: two samples of a rotateZ may be many turns apart. An interval is tested at an
// irrational fraction, √2 - 1, so that no whole number of turns can look like none.
static void add_keyframes(const sst_physics_reader *reader, const sst_prim *prim, sst_keyframe to,
                          keyframe_list *keys, int depth)
{
    sst_keyframe from = keys->items[keys->count - 1];
    if (!(to.time > from.time && isfinite(to.time))) {
        return;
    }

    const double fraction = 0.4142135623730951;
    sst_keyframe between = keyframe_at(reader, prim, from.time + fraction * (to.time - from.time));
    sst_pose error = sst_pose_in(sst_pose_blend(from.pose, to.pose, fraction), between.pose);
    if (depth < DEEPEST_SPLIT && keys->count < MOST_SPLIT_KEYFRAMES &&
        sst_length(error.position) + sst_length(sst_quat_to_turn(error.orientation)) > 1e-5) {
        add_keyframes(reader, prim, between, keys, depth + 1);
        add_keyframes(reader, prim, to, keys, depth + 1);
    } else {
        SST_PUSH(keys, to);
    }
}

static void read_keyframes(sst_physics_reader *reader, const sst_prim *prim, sst_body *body)
{
    sst_time_codes times = {0};
    sst_transform_times(prim, NULL, &times);
    keyframe_list keys = {0};
    if (times.count > 1 && body->motion == SST_DYNAMIC) {
        sst_prim_report(prim, NULL, &sst_rule_physics_animated,
                        "the body is dynamic, so its animation only says where it starts");
    } else if (times.count > 1) {
        body->motion = SST_KINEMATIC;
        SST_PUSH(&keys, (sst_keyframe){0, body->pose});
        for (size_t i = 0; i < times.count; i++) {
            double time = sst_reader_seconds(reader, times.items[i]);
            add_keyframes(reader, prim, keyframe_at(reader, prim, time), &keys, 0);
        }
    }

    body->keyframes = SST_KEEP(&reader->arena, &keys);
    body->keyframe_count = keys.count;
    free(keys.items);
    free(times.items);
}

static bool differ(sst_vec3 a, sst_vec3 b)
{
    return sst_distance(a, b) > NOTABLE_SPEED + 1e-4 * sst_length(a);
}

// PhysX's custom data physics:localSpaceVelocities, or -1 where it is not authored.
static double local_space_flag(sst_physics_reader *reader, const sst_prim *prim)
{
    sst_value data = sst_prim_metadata(prim, NULL, "customData", &reader->arena);
    return sst_value_real(
        sst_dictionary_get(sst_dictionary_get(data, "physics"), "localSpaceVelocities"), -1);
}

// UsdPhysics has velocities in the space of a prim's transform, which is its parent's. PhysX has
// them in the world's unless a flag says otherwise, and Newton in the body's own axes.
static void read_velocities(sst_physics_reader *reader, const sst_prim *prim, sst_body *body)
{
    sst_vec3 velocity = {0};
    sst_vec3 spin = {0};
    sst_take_vector(reader, prim, "physics:velocity", &velocity);
    sst_take_vector(reader, prim, "physics:angularVelocity", &spin);
    if (sst_length(velocity) + sst_length(spin) == 0) {
        return;
    }

    bool resets;
    sst_local_transform(prim, reader->units.start, &resets);
    double flag = local_space_flag(reader, prim);
    sst_mat3 space = SST_UNIT_MATRIX;
    if (flag > 0 || (flag < 0 && !resets)) {
        space = sst_transforms_get(&reader->transforms, flag > 0 ? prim : prim->parent).linear;
    }
    body->velocity = sst_mat3_apply(space, velocity);
    body->angular_velocity = sst_rotate(sst_mat3_rotation(space), spin);
    if (flag >= 0 || body->motion != SST_DYNAMIC) {
        return;
    }

    const char *name = sst_length(velocity) > 0 ? "physics:velocity" : "physics:angularVelocity";
    sst_quat own = body->pose.orientation;
    if (differ(velocity, body->velocity) || differ(spin, body->angular_velocity)) {
        sst_prim_report(prim, name, &sst_rule_velocity_frame,
                        "the velocity is taken in the parent's space, as UsdPhysics says, which is "
                        "turned or scaled; PhysX takes it in the world's");
    } else if (differ(velocity, sst_rotate(own, velocity)) || differ(spin, sst_rotate(own, spin))) {
        sst_prim_report(prim, name, &sst_rule_velocity_axes,
                        "the velocity is taken in the parent's axes, as in PhysX here; Newton "
                        "takes it in the body's own, which are turned");
    }
}

static void read_motion(sst_physics_reader *reader, const sst_prim *prim, sst_body *body)
{
    body->asleep = sst_take_flag(reader, prim, "physics:startsAsleep", false);
    read_velocities(reader, prim, body);
    sst_read_physx_body(reader, prim, body);
    body->gravity_scale *= 1 - sst_take_real(reader, prim, "mjc:gravcomp", 0);
    if (body->motion == SST_KINEMATIC &&
        sst_length(body->velocity) + sst_length(body->angular_velocity) > 0) {
        sst_prim_report(prim, "physics:velocity", &sst_rule_physics_unsupported,
                        "a kinematic body follows its transform, so its velocity is ignored; for a "
                        "conveyor, use PhysxSurfaceVelocityAPI");
    }
}

// Whether the prim is a collider that moves relative to its body, or to the world if it has none.
static bool is_animated_collider(const sst_physics_reader *reader, const sst_prim *prim)
{
    if (!sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
        return false;
    }

    const sst_prim *top = prim->parent;
    while (top && sst_reader_index(reader, top, SST_AS_BODY) == SST_NONE) {
        top = top->parent;
    }

    sst_time_codes times = {0};
    sst_transform_times(prim, top, &times);
    free(times.items);
    return times.count > 1;
}

// Whether a prim that is no enabled rigid body must still be a body of the description. It must if
// it is an animated collider. Outside other bodies, it must also if it is a disabled rigid body, a
// collider that a joint holds, or a group with a mass.
static bool needs_static_body(const sst_physics_reader *reader, const sst_prim *prim, bool rigid)
{
    int outer = sst_reader_body(reader, prim->parent);
    bool animated = is_animated_collider(reader, prim);
    if (sst_motion_of(&reader->physics->scene, outer) == SST_DYNAMIC) {
        if (animated) {
            sst_prim_report(prim, NULL, &sst_rule_physics_animated,
                            "the collider stays where it starts in its dynamic body");
        }
        return false;
    }

    if (animated) {
        return true;
    }
    if (outer != SST_NONE) {
        return false;
    }
    if (rigid) {
        return true;
    }
    if (sst_prim_has_api(prim, "PhysicsCollisionAPI")) {
        return sst_reader_index(reader, prim, SST_AS_ANCHOR) != SST_NONE;
    }
    return sst_prim_has_api(prim, "PhysicsMassAPI");
}

static void read_body(sst_physics_reader *reader, const sst_prim *prim)
{
    bool rigid = sst_prim_has_api(prim, "PhysicsRigidBodyAPI");
    if (rigid && !sst_prim_is(prim, "Xformable")) {
        sst_prim_report(prim, NULL, &sst_rule_physics_schema,
                        "a prim that has no transform cannot be a rigid body");
        return;
    }

    bool enabled = rigid && sst_take_flag(reader, prim, "physics:rigidBodyEnabled", true);
    bool kinematic = rigid && sst_take_flag(reader, prim, "physics:kinematicEnabled", false);
    if (!enabled && !needs_static_body(reader, prim, rigid)) {
        return;
    }

    sst_body body = sst_body_defaults();
    if (!enabled) {
        body.motion = SST_STATIC;
    } else if (kinematic) {
        body.motion = SST_KINEMATIC;
    }
    body.label = sst_reader_label(reader, prim);
    body.pose = sst_affine_split(sst_reader_placement(reader, prim), NULL);
    body.mass = sst_read_mass(reader, prim, body.pose);
    read_keyframes(reader, prim, &body);
    if (rigid) {
        read_motion(reader, prim, &body);
    }
    sst_reader_note(reader, prim, SST_AS_BODY, sst_physics_add_body(reader->physics, &body));
}

static void note_anchors(sst_physics_reader *reader, const sst_prim *joint, const char *name)
{
    sst_paths paths = sst_prim_targets(joint, name, &reader->arena);
    const sst_prim *prim = paths.count ? sst_stage_prim(reader->stage, paths.items[0]) : NULL;
    for (; prim; prim = prim->parent) {
        sst_reader_note(reader, prim, SST_AS_ANCHOR, 0);
    }
}

void sst_read_bodies(sst_physics_reader *reader)
{
    for (size_t i = 0; i < reader->prims.count; i++) {
        if (sst_prim_is(reader->prims.items[i], "PhysicsJoint")) {
            note_anchors(reader, reader->prims.items[i], "physics:body0");
            note_anchors(reader, reader->prims.items[i], "physics:body1");
        }
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        if (!sst_is_ray_wheel(reader, reader->prims.items[i])) {
            read_body(reader, reader->prims.items[i]);
        }
    }
}
