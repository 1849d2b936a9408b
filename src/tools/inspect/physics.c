// sst_inspect_physics: a stage's description, as JSON. A value that few items have is left out
// where it is the default, so that the text form stays short.
#include "base/json.h"
#include "physics/assembly.h"
#include "physics/words.h"
#include "simstage/inspect.h"
#include "usd/stage/rules.h"

// ---- Values ----

static json_t *label_json(sst_label label)
{
    return sst_json_text(sst_label_text(label));
}

// The path of an item in one of the scene's arrays, or null for SST_NONE.
#define PATH_OF(array, index) ((index) == SST_NONE ? json_null() : label_json((array)[index].label))

static json_t *pose_json(sst_pose pose)
{
    return json_pack("{s:o, s:o}", "position", sst_json_vector(pose.position), "orientation",
                     sst_json_quat(pose.orientation));
}

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, sst_json_number(numbers[i]));
    }
    return array;
}

static void put_number(json_t *item, const char *key, double value, double usual)
{
    if (value != usual && isfinite(value)) {
        json_object_set_new(item, key, json_real(value));
    }
}

static void put_count(json_t *item, const char *key, json_int_t count)
{
    if (count) {
        json_object_set_new(item, key, json_integer(count));
    }
}

static void put_flag(json_t *item, const char *key, bool value)
{
    if (value) {
        json_object_set_new(item, key, json_true());
    }
}

static void put_vector(json_t *item, const char *key, sst_vec3 value)
{
    if (sst_length(value) > 0) {
        json_object_set_new(item, key, sst_json_vector(value));
    }
}

static void put_range(json_t *item, const char *key, const double range[2])
{
    if (isfinite(range[0]) || isfinite(range[1])) {
        json_object_set_new(item, key, numbers_json(range, 2));
    }
}

// ---- Bodies and colliders ----

static void put_locks(json_t *item, unsigned locked)
{
    json_t *names = locked ? json_array() : NULL;
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (locked >> i & 1) {
            json_array_append_new(names, json_string(sst_freedom_words[i]));
        }
    }
    if (names) {
        json_object_set_new(item, "locked", names);
    }
}

static json_t *body_json(const sst_scene *scene, const sst_body *body, const sst_mass *mass)
{
    json_t *item = json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "motion", sst_motion_words[body->motion],
        "pose", pose_json(body->pose), "mass", sst_json_number(mass->mass), "centre_of_mass",
        sst_json_vector(mass->centre), "inertia", sst_json_vector(mass->inertia), "principal_axes",
        sst_json_quat(mass->axes), "velocity", sst_json_vector(body->velocity), "angular_velocity",
        sst_json_vector(body->angular_velocity), "articulation_root", body->articulation);

    put_flag(item, "no_self_collision", !body->self_collision);
    put_flag(item, "asleep", body->asleep);
    put_number(item, "linear_damping", body->linear_damping, 0);
    put_number(item, "angular_damping", body->angular_damping, 0);
    put_number(item, "gravity_scale", body->gravity_scale, 1);
    put_number(item, "max_speed", body->max_speed, INFINITY);
    put_number(item, "max_spin", body->max_spin, INFINITY);
    put_locks(item, body->locked);
    put_vector(item, "surface_velocity", body->surface_velocity);
    put_vector(item, "surface_spin", body->surface_spin);
    put_flag(item, "surface_in_world", body->surface_in_world);
    put_count(item, "pose_samples", (json_int_t)body->keyframe_count);
    if (body->carries != SST_NONE) {
        json_object_set_new(item, "carries", PATH_OF(scene->bodies, body->carries));
    }
    return item;
}

static json_t *collider_json(const sst_scene *scene, const sst_collider *collider)
{
    const sst_geometry *shape = &collider->geometry;
    json_t *item = json_pack(
        "{s:s, s:o, s:o, s:o, s:b, s:b, s:f}", "shape", sst_form_words[shape->form], "body",
        PATH_OF(scene->bodies, shape->body), "pose", pose_json(shape->pose), "material",
        PATH_OF(scene->materials, collider->material), "enabled", collider->enabled, "trigger",
        collider->trigger, "patch_radius", collider->patch_radius);

    if (shape->form == SST_MESH) {
        json_object_set_new(item, "approximation",
                            json_string(sst_approximation_words[collider->approximation]));
        json_object_set_new(item, "triangles",
                            json_integer((json_int_t)scene->meshes[shape->mesh].triangle_count));
    } else {
        json_object_set_new(item, "half_size", sst_json_vector(shape->half));
    }

    put_flag(item, "reported", collider->reported);
    put_flag(item, "shell", collider->shell);
    put_number(item, "shell_thickness", collider->shell_thickness, 0);
    put_count(item, "contact_dimension", collider->contact_dimension);
    put_count(item, "priority", collider->priority);
    return item;
}

static json_t *material_json(const sst_scene *scene, const sst_material *material)
{
    (void)scene;
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:s, s:s}", "static_friction",
                     material->static_friction, "dynamic_friction", material->dynamic_friction,
                     "restitution", material->restitution, "density", material->density,
                     "torsional_friction", material->torsional_friction, "rolling_friction",
                     material->rolling_friction, "friction_rule",
                     sst_combine_words[material->friction_rule], "restitution_rule",
                     sst_combine_words[material->restitution_rule]);
}

static json_t *group_json(const sst_scene *scene, const sst_group *group)
{
    (void)scene;
    return json_pack("{s:I, s:I, s:b}", "colliders", (json_int_t)group->collider_count,
                     "filtered_groups", (json_int_t)group->filtered_count, "inverted",
                     group->inverted);
}

static json_t *site_json(const sst_scene *scene, const sst_site *site)
{
    return json_pack("{s:o, s:o}", "body", PATH_OF(scene->bodies, site->body), "pose",
                     pose_json(site->pose));
}

// ---- Joints ----

static json_t *drive_json(const sst_drive *drive)
{
    json_t *item =
        json_pack("{s:s, s:f, s:f, s:o, s:f, s:f}", "type",
                  drive->acceleration ? "acceleration" : "force", "stiffness", drive->stiffness,
                  "damping", drive->damping, "max_force", sst_json_number(drive->max_force),
                  "position", drive->position, "velocity", drive->velocity);
    put_count(item, "position_samples", (json_int_t)drive->positions.count);
    put_count(item, "velocity_samples", (json_int_t)drive->velocities.count);
    put_number(item, "resistance", drive->resistance, 0);
    put_number(item, "no_load_speed", drive->no_load_speed, 0);
    put_number(item, "droop", drive->droop, 0);
    return item;
}

static json_t *freedom_json(const sst_freedom *freedom)
{
    json_t *item = json_pack("{s:o, s:o, s:f, s:f, s:f, s:o}", "low", sst_json_number(freedom->low),
                             "high", sst_json_number(freedom->high), "armature", freedom->armature,
                             "damping", freedom->damping, "friction", freedom->friction,
                             "max_speed", sst_json_number(freedom->max_speed));

    put_number(item, "static_friction", freedom->static_friction, 0);
    put_number(item, "friction_per_force", freedom->friction_per_force, 0);
    put_number(item, "friction_per_torque", freedom->friction_per_torque, 0);
    if (freedom->stiffness != 0) {
        json_object_set_new(item, "stiffness", sst_json_number(freedom->stiffness));
        json_object_set_new(item, "rest", sst_json_number(freedom->rest));
    }
    put_flag(item, "per_inertia", freedom->per_inertia);
    put_number(item, "limit_stiffness", freedom->limit_stiffness, INFINITY);
    put_number(item, "limit_damping", freedom->limit_damping, 0);
    put_range(item, "actuator_range", freedom->actuator_range);
    put_number(item, "start_position", freedom->position, NAN);
    put_number(item, "start_velocity", freedom->velocity, NAN);

    if (freedom->drive.enabled) {
        json_object_set_new(item, "drive", drive_json(&freedom->drive));
    }
    return item;
}

// A joint's distance is shown only where something limits or drives it.
static bool is_shown(const sst_joint *joint, int index)
{
    const sst_freedom *freedom = &joint->freedoms[index];
    if (!sst_joint_describes(joint, index) || sst_is_locked(freedom)) {
        return false;
    }
    return index != SST_DISTANCE || isfinite(freedom->low) || isfinite(freedom->high) ||
           freedom->drive.enabled;
}

static json_t *joint_json(const sst_scene *scene, const sst_joint *joint)
{
    json_t *freedoms = json_object();
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (is_shown(joint, i)) {
            json_object_set_new(freedoms, sst_freedom_words[i], freedom_json(&joint->freedoms[i]));
        }
    }

    return json_pack(
        "{s:s, s:[o, o], s:[o, o], s:o, s:o, s:o, s:o, s:b, s:b, s:b}", "type",
        sst_joint_words[joint->type], "bodies", PATH_OF(scene->bodies, joint->bodies[0]),
        PATH_OF(scene->bodies, joint->bodies[1]), "frames", pose_json(joint->frames[0]),
        pose_json(joint->frames[1]), "freedoms", freedoms, "cone", numbers_json(joint->cone, 2),
        "break_force", sst_json_number(joint->break_force), "break_torque",
        sst_json_number(joint->break_torque), "enabled", joint->enabled, "collide", joint->collide,
        "excluded", joint->excluded);
}

static json_t *coupling_json(const sst_scene *scene, const sst_coupling *coupling)
{
    json_t *item = json_pack("{s:[o, o], s:[s, s], s:f, s:f}", "joints",
                             PATH_OF(scene->joints, coupling->joints[0]),
                             PATH_OF(scene->joints, coupling->joints[1]), "freedoms",
                             sst_freedom_words[sst_coupling_freedom(coupling, scene->joints, 0)],
                             sst_freedom_words[sst_coupling_freedom(coupling, scene->joints, 1)],
                             "gearing", coupling->gearing, "offset", coupling->offset);

    const double *higher = coupling->higher;
    put_vector(item, "higher_powers", (sst_vec3){higher[0], higher[1], higher[2]});
    put_flag(item, "meshed", coupling->meshed);
    put_number(item, "stiffness", coupling->stiffness, 0);
    put_number(item, "damping", coupling->damping, 0);
    put_flag(item, "per_inertia", coupling->per_inertia);
    return item;
}

// ---- Tendons, actuators and named states ----

static json_t *tendon_json(const sst_scene *scene, const sst_tendon *tendon)
{
    json_t *joints = json_array();
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        json_t *entry = json_pack("{s:o, s:f}", "joint", PATH_OF(scene->joints, term->joint),
                                  "gearing", term->gearing);
        put_number(entry, "lever", term->lever, term->gearing);
        json_array_append_new(joints, entry);
    }

    json_t *sites = json_array();
    for (size_t i = 0; i < tendon->site_count; i++) {
        const sst_tendon_site *term = &tendon->sites[i];
        json_array_append_new(sites,
                              json_pack("{s:o, s:f}", "site", PATH_OF(scene->sites, term->site),
                                        "gearing", term->gearing));
    }

    json_t *item = json_pack("{s:o, s:o, s:o, s:o, s:b}", "joints", joints, "sites", sites, "low",
                             sst_json_number(tendon->low), "high", sst_json_number(tendon->high),
                             "enabled", tendon->enabled);
    put_number(item, "offset", tendon->offset, 0);
    if (tendon->stiffness != 0) {
        json_object_set_new(item, "stiffness", sst_json_number(tendon->stiffness));
        json_object_set_new(item, "rest", numbers_json(tendon->rest, 2));
    }
    put_number(item, "damping", tendon->damping, 0);
    put_number(item, "friction", tendon->friction, 0);
    put_number(item, "armature", tendon->armature, 0);
    put_number(item, "limit_stiffness", tendon->limit_stiffness, INFINITY);
    put_range(item, "actuator_range", tendon->actuator_range);
    return item;
}

static json_t *actuator_json(const sst_scene *scene, const sst_actuator *actuator)
{
    static const char *const activations[] = {
        [SST_DIRECT] = "direct", [SST_INTEGRATOR] = "integrator", [SST_FILTER] = "filter"};
    json_t *item =
        json_pack("{s:o, s:o, s:o, s:f, s:o, s:o, s:s, s:b}", "joint",
                  PATH_OF(scene->joints, actuator->joint), "tendon",
                  PATH_OF(scene->tendons, actuator->tendon), "site",
                  PATH_OF(scene->sites, actuator->site), "gear", actuator->gear, "gain",
                  numbers_json(actuator->gain, 3), "bias", numbers_json(actuator->bias, 3),
                  "activation", activations[actuator->activation], "enabled", actuator->enabled);

    put_number(item, "offset", actuator->offset, 0);
    put_vector(item, "site_force", actuator->site_force);
    put_vector(item, "site_torque", actuator->site_torque);
    put_number(item, "integral_gain", actuator->integral_gain, 0);
    put_number(item, "integral_limit", actuator->integral_limit, INFINITY);
    put_number(item, "lag", actuator->lag, 0);
    put_number(item, "delay", actuator->delay, 0);

    put_range(item, "control_range", actuator->control_range);
    put_range(item, "activation_range", actuator->activation_range);
    put_range(item, "force_range", actuator->force_range);
    put_number(item, "stall_force", actuator->stall_force, 0);
    put_number(item, "no_load_speed", actuator->no_load_speed, 0);
    put_count(item, "force_limits", (json_int_t)actuator->force_limits.count);

    put_number(item, "start_control", actuator->input.control, 0);
    put_number(item, "start_activation", actuator->start_activation, 0);
    return item;
}

static json_t *state_json(const sst_scene *scene, const sst_named_state *state)
{
    json_t *joints = json_array();
    for (size_t i = 0; i < state->joint_count; i++) {
        const sst_joint_setting *it = &state->joints[i];
        json_array_append_new(joints, json_pack("{s:o, s:s, s:o, s:o}", "joint",
                                                PATH_OF(scene->joints, it->joint), "freedom",
                                                sst_freedom_words[it->freedom], "position",
                                                sst_json_number(it->position), "velocity",
                                                sst_json_number(it->velocity)));
    }

    json_t *bodies = json_array();
    for (size_t i = 0; i < state->body_count; i++) {
        const sst_body_setting *it = &state->bodies[i];
        json_array_append_new(bodies, json_pack("{s:o, s:o, s:o, s:o}", "body",
                                                PATH_OF(scene->bodies, it->body), "pose",
                                                pose_json(it->pose), "velocity",
                                                sst_json_vector(it->velocity), "angular_velocity",
                                                sst_json_vector(it->angular_velocity)));
    }

    json_t *actuators = json_array();
    for (size_t i = 0; i < state->actuator_count; i++) {
        const sst_actuator_setting *it = &state->actuators[i];
        json_array_append_new(actuators, json_pack("{s:o, s:o, s:o}", "actuator",
                                                   PATH_OF(scene->actuators, it->actuator),
                                                   "control", sst_json_number(it->control),
                                                   "activation", sst_json_number(it->activation)));
    }
    return json_pack("{s:o, s:o, s:o}", "joints", joints, "bodies", bodies, "actuators", actuators);
}

// ---- The scene ----

// Lists an item in a section, if it lies under the prim that was asked for. Several items can come
// from one prim, as a joint's couplings do, and those after the first are numbered.
static void list(json_t *section, const char *under, sst_label label, json_t *item)
{
    const char *path = sst_label_text(label);
    size_t length = under && !sst_equal(under, "/") ? strlen(under) : 0;
    if (length && (strncmp(path, under, length) != 0 || !strchr("/.:", path[length]))) {
        json_decref(item);
        return;
    }

    sst_text key = {0};
    sst_text_add(&key, path);
    for (int number = 2; json_object_get(section, sst_text_string(&key)); number++) {
        key.count = 0;
        sst_text_format(&key, "%s (%d)", path, number);
    }
    json_object_set_new(section, sst_text_string(&key), item);
    free(key.items);
}

static json_t *add_section(json_t *result, const char *name)
{
    json_object_set_new(result, name, json_object());
    return json_object_get(result, name);
}

static json_t *scene_json(const sst_scene *scene, const sst_mass *masses, const char *under)
{
    json_t *result = json_pack("{s:o}", "gravity", sst_json_vector(scene->gravity));
    json_t *section = add_section(result, "bodies");
    for (size_t i = 0; i < scene->body_count; i++) {
        list(section, under, scene->bodies[i].label,
             body_json(scene, &scene->bodies[i], &masses[i]));
    }

#define ADD_SECTION(array, kind)                                                                   \
    section = add_section(result, #array);                                                         \
    for (size_t i = 0; i < scene->kind##_count; i++) {                                             \
        list(section, under, scene->array[i].label, kind##_json(scene, &scene->array[i]));         \
    }
    ADD_SECTION(colliders, collider)
    ADD_SECTION(materials, material)
    ADD_SECTION(joints, joint)
    ADD_SECTION(couplings, coupling)
    ADD_SECTION(sites, site)
    ADD_SECTION(tendons, tendon)
    ADD_SECTION(actuators, actuator)
    ADD_SECTION(states, state)
    ADD_SECTION(groups, group)
#undef ADD_SECTION

    json_object_update_new(result, json_pack("{s:I, s:I, s:I, s:I}", "filtered_pairs",
                                             (json_int_t)scene->filter_count, "visuals",
                                             (json_int_t)scene->visual_count, "cameras",
                                             (json_int_t)scene->camera_count, "lights",
                                             (json_int_t)scene->light_count));
    return result;
}

sst_status sst_inspect_physics(sst_stage *stage, const char *under, char **json)
{
    *json = NULL;
    sst_findings *findings = &stage->context->findings;
    if (under && sst_stage_expand_instances(stage) && !sst_stage_find(stage, under)) {
        sst_report(findings, &sst_rule_bad_option, (sst_location){0}, NULL,
                   "the stage has no prim '%s'", under);
        sst_findings_flush(findings);
        return SST_ERROR_ARGUMENT;
    }

    sst_physics *physics = sst_physics_borrow(stage, true);
    if (physics) {
        sst_mass *masses = sst_allocate(physics->scene.body_count, sizeof *masses);
        sst_masses_resolve(physics, masses);
        json_t *scene = scene_json(&physics->scene, masses, under);
        *json = json_dumps(scene, JSON_COMPACT);
        json_decref(scene);
        free(masses);
    }

    sst_findings_flush(findings);
    sst_physics_destroy(physics);
    return *json ? SST_OK : SST_ERROR_INPUT;
}
