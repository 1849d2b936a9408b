// The commands that add, remove and move entities, and detach joints.
#include "sim/scene/entities.h"
#include "physics/joint.h"
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "usd/stage/schemas/schema.h"

// Goes on with an edited description. False fails the request.
static bool rebuild(sst_request *request, sst_physics_edit *edit, void *user)
{
    if (!sst_dynamics_rebuild(request->runtime, edit, user)) {
        return sst_request_fail(request, SST_REQUEST_FAILED,
                                "the engine could not take the change");
    }
    return true;
}

// Indices stay as they are: what is removed only ceases to move, collide and hold.
static void disable_removed(sst_physics *physics, void *user)
{
    const sst_runtime *runtime = user;
    const sst_scene *scene = &physics->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body *body = sst_physics_edit_body(physics, (int)i);
        if (runtime->entities->of_body.items[i]->removed) {
            body->motion = SST_STATIC;
            body->velocity = body->angular_velocity = (sst_vec3){0};
        }
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        sst_physics_edit_collider(physics, (int)i)->enabled &=
            !runtime->entities->of_collider.items[i]->removed;
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, (int)i);
        joint->enabled &= !runtime->entities->of_joint.items[i]->removed;
        for (int side = 0; side < 2; side++) {
            int body = joint->bodies[side];
            joint->enabled &= body == SST_NONE || !runtime->entities->of_body.items[body]->removed;
        }
    }
    sst_disable_removed_actuation(runtime, physics);
}

static void mark_removed(const sst_runtime *runtime, sst_entity *entity)
{
    if (!entity->removed) {
        entity->removed = true;
        entity->removed_at = runtime->time;
    }
}

// Stops the programs at and under an entity, and takes its bodies, colliders and joints out of
// play.
static bool remove_entity(sst_request *request, sst_entity *entity)
{
    sst_runtime *runtime = request->runtime;
    bool physical = false;
    for (sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        physical |= part->body != SST_NONE || part->collider != SST_NONE ||
                    part->joint != SST_NONE || part->tendon != SST_NONE ||
                    part->actuator != SST_NONE ||
                    (part->prim && sst_prim_has_api(part->prim, "NewtonSiteAPI"));
    }
    if (physical && !sst_may_change_bodies(request)) {
        return false;
    }

    // Stop hooks run while all that they may name is still there.
    for (sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        sst_program **slots[] = {&part->scenario, &part->autopilot, &part->program};
        for (size_t i = 0; i < SST_COUNT(slots); i++) {
            if (*slots[i] && (*slots[i])->entity == part) {
                sst_program_retire(*slots[i]);
            }
        }
    }

    for (sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        mark_removed(runtime, part);
    }
    if (!physical) {
        return true;
    }

    // The links between stacked joints go with the body that they carry.
    const sst_scene *scene = sst_description(runtime);
    sst_entity **of_body = runtime->entities->of_body.items;
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].carries != SST_NONE && of_body[scene->bodies[i].carries]->removed) {
            mark_removed(runtime, of_body[i]);
        }
    }
    return rebuild(request, disable_removed, runtime);
}

static bool delete_entity(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    if (!target->id) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "the root cannot be deleted");
    }
    if (target->prim && !target->mount->owned && sst_is_authoring(request)) {
        return request->runtime->host.author_deletion(request, target->prim);
    }
    return remove_entity(request, target);
}

static bool detach_joint(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    if (target->joint == SST_NONE) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s is no joint",
                                target->path);
    }
    return remove_entity(request, target);
}

typedef struct {
    sst_runtime *runtime;
    int body;
    sst_pose pose;
} destination;

// Which bodies go along with one: its mechanism, and those that hang from it if it is not dynamic.
// The result is by body, plus one. Release it with free().
static bool *list_moved(const sst_scene *scene, int body)
{
    int *mechanisms = sst_scene_mechanisms(scene, false);
    bool *chosen = sst_allocate(scene->body_count, sizeof *chosen);
    chosen[mechanisms[body]] = true;
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        int other = joint->bodies[joint->bodies[0] == body];
        if (joint->enabled && (joint->bodies[0] == body || joint->bodies[1] == body) &&
            sst_motion_of(scene, other) == SST_DYNAMIC) {
            chosen[mechanisms[other]] = true;
        }
    }

    bool *moved = sst_allocate(scene->body_count + 1, sizeof *moved);
    for (size_t i = 0; i < scene->body_count; i++) {
        moved[i + 1] = chosen[mechanisms[i]];
    }
    free(mechanisms);
    free(chosen);
    return moved;
}

// The side of a joint that stays behind while its other side is moved; otherwise SST_NONE.
static int anchored_side(const sst_joint *joint, const bool *moved)
{
    bool first = moved[joint->bodies[0] + 1];
    bool second = moved[joint->bodies[1] + 1];
    return joint->enabled && first != second ? first : SST_NONE;
}

// Whether a joint allows the poses that its bodies have. It then starts from those.
static bool allows_poses(const sst_scene *scene, const sst_joint *joint,
                         double values[SST_FREEDOMS])
{
    sst_pose first = sst_pose_mul(sst_pose_of(scene, joint->bodies[0]), joint->frames[0]);
    sst_pose second = sst_pose_mul(sst_pose_of(scene, joint->bodies[1]), joint->frames[1]);
    int twist = sst_joint_twist(joint);
    sst_joint_measure(sst_pose_in(first, second), twist,
                      joint->freedoms[SST_ROT_X + twist].position, values);

    bool allows = true;
    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_freedom *freedom = &joint->freedoms[i];
        double nearest =
            sst_is_locked(freedom) ? 0 : sst_clamp(values[i], freedom->low, freedom->high);
        allows &= fabs(values[i] - nearest) < 1e-4;
    }
    return allows;
}

// A mechanism that is anchored moves along its joints if they allow that. If they do not, as a
// robot's fixed base does not, its anchors go with it.
static void move_anchors(sst_physics *physics, const destination *to, const bool *moved,
                         sst_pose shift)
{
    const sst_scene *scene = &physics->scene;
    double values[SST_FREEDOMS];
    bool allowed = true;
    for (size_t i = 0; i < scene->joint_count; i++) {
        allowed &= anchored_side(&scene->joints[i], moved) == SST_NONE ||
                   allows_poses(scene, &scene->joints[i], values);
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint *joint = sst_physics_edit_joint(physics, i);
        int side = anchored_side(joint, moved);
        if (side != SST_NONE && allowed) {
            allows_poses(scene, joint, values);
            for (int k = 0; k < SST_FREEDOMS; k++) {
                joint->freedoms[k].position = values[k];
            }
        } else if (side != SST_NONE) {
            sst_pose ground = sst_pose_of(scene, joint->bodies[side]);
            sst_pose local = sst_pose_in(ground, sst_pose_mul(shift, ground));
            sst_entity *entity = to->runtime->entities->of_joint.items[i];
            joint->frames[side] = sst_pose_mul(local, joint->frames[side]);
            entity->anchor_shift = sst_pose_mul(local, entity->anchor_shift);
            entity->is_reanchored = true;
        }
    }
}

// All that is jointed to the body goes with it, and arrives at rest.
static void move_mechanism(sst_physics *physics, void *user)
{
    const destination *to = user;
    const sst_scene *scene = &physics->scene;
    sst_pose shift = sst_pose_mul(to->pose, sst_pose_inverse(scene->bodies[to->body].pose));

    bool *moved = list_moved(scene, to->body);
    for (size_t i = 0; i < scene->body_count; i++) {
        sst_body *body = sst_physics_edit_body(physics, (int)i);
        if (moved[i + 1]) {
            body->pose = sst_pose_mul(shift, body->pose);
            body->velocity = body->angular_velocity = (sst_vec3){0};
            body->keyframe_count = 0;
        }
    }
    move_anchors(physics, to, moved, shift);
    free(moved);
}

static void set_pose(sst_runtime *runtime, sst_entity *entity, sst_pose pose)
{
    sst_pose shift = sst_pose_mul(pose, sst_pose_inverse(sst_entity_pose(runtime, entity)));
    sst_pose frame = entity->carrier
                         ? sst_engine_pose(sst_engine_of(runtime), entity->carrier->body)
                         : SST_NO_MOVE;
    for (sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        part->local = sst_pose_in(frame, sst_pose_mul(shift, sst_entity_pose(runtime, part)));
        part->animated = false;
    }
}

static bool move_entity(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    sst_entity *entity = sst_request_entity(request, "entity_id");
    sst_pose now = sst_entity_pose(runtime, entity);
    sst_pose pose = {sst_request_vector(request, "translation", now.position),
                     sst_request_turn(request, "rotation", now.orientation)};
    if (entity->body != SST_NONE) {
        return rebuild(request, move_mechanism, &(destination){runtime, entity->body, pose});
    }

    for (const sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        if (part->body != SST_NONE || part->collider != SST_NONE) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                    "%s has physics in it and is no body, so it cannot be moved",
                                    entity->path);
        }
    }
    set_pose(runtime, entity, pose);
    return true;
}

static void start_from_state(sst_physics *physics, void *user)
{
    sst_physics_start_from(physics, *(const int *)user);
}

// A path names one keyframe. A name may be shared, as by two robots, and then names all that have
// it.
static bool load_keyframe(sst_request *request)
{
    const char *name = sst_request_text(request, "name", "");
    sst_text known = {0};
    bool found = false;
    bool sound = true;
    for (int i = 0; sound && i < (int)sst_description(request->runtime)->state_count; i++) {
        sst_label label = sst_description(request->runtime)->states[i].label;
        sst_text_format(&known, "%s%s", i ? ", " : "it has ", label.name);
        if (sst_equal(name, label.name) || sst_equal(name, sst_label_text(label)) ||
            sst_equal(name, sst_file_name(sst_label_text(label)))) {
            found = true;
            sound = rebuild(request, start_from_state, &i);
        }
    }

    if (!found) {
        sound =
            sst_request_fail(request, SST_REQUEST_NO_ENTITY, "the scene has no keyframe '%s'; %s",
                             name, known.count ? sst_text_string(&known) : "it has none");
    }
    free(known.items);
    return sound;
}

// Where y is up, the sun's orientation is Ry(yaw) Rx(pitch). An angle that is not given is kept.
static bool set_light(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    if (!runtime->entities->sun) {
        runtime->entities->sun = sst_entity_add(runtime, sst_root_entity(runtime), "/(sun)");
    }

    sst_quat upright =
        sst_quat_from_turn((sst_vec3){(sst_description(runtime)->up - 1) * M_PI / 2, 0, 0});
    sst_pose pose = sst_entity_pose(runtime, runtime->entities->sun);
    sst_vec3 towards = sst_unrotate(upright, sst_rotate(pose.orientation, sst_axis(2)));
    double yaw = sst_request_number(request, "sun_yaw", atan2(towards.x, towards.z));
    double pitch = sst_request_number(request, "sun_pitch", asin(sst_clamp(-towards.y, -1, 1)));

    pose.orientation =
        sst_quat_mul(upright, sst_quat_mul(sst_quat_from_turn((sst_vec3){0, yaw, 0}),
                                           sst_quat_from_turn((sst_vec3){pitch, 0, 0})));
    set_pose(runtime, runtime->entities->sun, pose);
    return true;
}

// clang-format off
#define MOVED {"entity_id", SST_TAKES_ENTITY, true, "A body, or a prim with no physics in it."}

const sst_command sst_entity_commands[] = {
    {"SpawnEntity", "Adds an asset, with its physics and its programs: `{id, path}`. Sent to a served scene, it is an edit.",
     SST_PARAMETERS({"entry_id", SST_TAKES_TEXT, true,
                     "The stem of a spawnable file in the library or beside the scene; or a file's address."},
                    {"position", SST_TAKES_VECTOR, false, "Its `lunco:spawnLift` is added."},
                    {"rotation", SST_TAKES_TURN, false, "In the world."}),
     false, sst_spawn},
    {"DeleteEntity", "Stops the programs at and under an entity, and removes it from the run. Sent to a served scene, it is an edit.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "Any but the root."}), false, delete_entity},
    {"DetachJoint", "Removes a joint.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "The joint."}), false, detach_joint},
    {"MoveEntity", "Puts an entity, and all that is jointed to it, at rest in another place. A fixed base takes its anchor along.",
     SST_PARAMETERS(MOVED, {"translation", SST_TAKES_VECTOR, true, "In the world."}), false, move_entity},
    {"RotateEntity", "The same for its orientation.",
     SST_PARAMETERS(MOVED, {"rotation", SST_TAKES_TURN, true, "In the world."}), false, move_entity},
    {"LoadKeyframe", "Puts joints, free bodies and actuators in the state that an `MjcKeyframe` holds.",
     SST_PARAMETERS({"name", SST_TAKES_TEXT, true, "The keyframe's name or path."}), false, load_keyframe},
    {"SetEnvironmentLight", "Turns the sun that environment probes see.",
     SST_PARAMETERS({"sun_yaw", SST_TAKES_NUMBER, false, "About the up axis."},
                    {"sun_pitch", SST_TAKES_NUMBER, false, "Negative above the horizon."},
                    {"illuminance", SST_TAKES_NUMBER, false, "For a viewer; no port depends on it."}),
     false, set_light},
    {0}};
// clang-format on
