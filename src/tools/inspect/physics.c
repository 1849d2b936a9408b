// sst_inspect_physics: a stage's description, as JSON.
#include "base/json.h"
#include "physics/assembly.h"
#include "physics/words.h"
#include "simstage/inspect.h"
#include "usd/stage/rules.h"

static json_t *pose_json(sst_pose pose)
{
    return json_pack("{s:o, s:o}", "position", sst_json_vector(pose.position), "orientation",
                     sst_json_quat(pose.orientation));
}

static json_t *body_name(const sst_scene *scene, int body)
{
    return body == SST_NONE ? json_null() : json_string(sst_label_text(scene->bodies[body].label));
}

static json_t *body_json(const sst_body *body, const sst_mass *mass)
{
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "motion", sst_motion_words[body->motion],
        "pose", pose_json(body->pose), "mass", sst_json_number(mass->mass), "centre_of_mass",
        sst_json_vector(mass->centre), "inertia", sst_json_vector(mass->inertia), "principal_axes",
        sst_json_quat(mass->axes), "velocity", sst_json_vector(body->velocity), "angular_velocity",
        sst_json_vector(body->angular_velocity), "articulation_root", body->articulation);
}

static json_t *collider_json(const sst_scene *scene, const sst_collider *collider)
{
    const sst_geometry *shape = &collider->geometry;
    json_t *result = json_pack(
        "{s:s, s:o, s:o, s:s?, s:b, s:b, s:f}", "shape", sst_form_words[shape->form], "body",
        body_name(scene, shape->body), "pose", pose_json(shape->pose), "material",
        collider->material == SST_NONE ? NULL
                                       : sst_label_text(scene->materials[collider->material].label),
        "enabled", collider->enabled, "trigger", collider->trigger, "patch_radius",
        collider->patch_radius);

    if (shape->form == SST_MESH) {
        json_object_set_new(result, "approximation",
                            json_string(sst_approximation_words[collider->approximation]));
        json_object_set_new(result, "triangles",
                            json_integer((json_int_t)scene->meshes[shape->mesh].triangle_count));
    } else {
        json_object_set_new(result, "half_size", sst_json_vector(shape->half));
    }
    return result;
}

static json_t *freedom_json(const sst_freedom *freedom)
{
    const sst_drive *drive = &freedom->drive;
    json_t *result = json_pack(
        "{s:o, s:o, s:f, s:f, s:f, s:o}", "low", sst_json_number(freedom->low), "high",
        sst_json_number(freedom->high), "armature", freedom->armature, "damping", freedom->damping,
        "friction", freedom->friction, "max_speed", sst_json_number(freedom->max_speed));
    if (drive->enabled) {
        json_object_set_new(result, "drive",
                            json_pack("{s:s, s:f, s:f, s:o, s:f, s:f}", "type",
                                      drive->acceleration ? "acceleration" : "force", "stiffness",
                                      drive->stiffness, "damping", drive->damping, "max_force",
                                      sst_json_number(drive->max_force), "position",
                                      drive->position, "velocity", drive->velocity));
    }
    return result;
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

    return json_pack("{s:s, s:[o, o], s:[o, o], s:o, s:[o, o], s:o, s:o, s:b, s:b, s:b}", "type",
                     sst_joint_words[joint->type], "bodies", body_name(scene, joint->bodies[0]),
                     body_name(scene, joint->bodies[1]), "frames", pose_json(joint->frames[0]),
                     pose_json(joint->frames[1]), "freedoms", freedoms, "cone",
                     sst_json_number(joint->cone[0]), sst_json_number(joint->cone[1]),
                     "break_force", sst_json_number(joint->break_force), "break_torque",
                     sst_json_number(joint->break_torque), "enabled", joint->enabled, "collide",
                     joint->collide, "excluded", joint->excluded);
}

// Lists an item in a section of the result, if it lies under the prim that was asked for.
static void list(json_t *result, const char *section, const char *under, sst_label label,
                 json_t *item)
{
    const char *path = sst_label_text(label);
    size_t length = under && !sst_equal(under, "/") ? strlen(under) : 0;
    if (length && (strncmp(path, under, length) != 0 || (path[length] && path[length] != '/'))) {
        json_decref(item);
    } else {
        json_object_set_new(json_object_get(result, section), path, item);
    }
}

static json_t *scene_json(const sst_scene *scene, const sst_mass *masses, const char *under)
{
    json_t *result = json_pack(
        "{s:o, s:{}, s:{}, s:{}, s:{}, s:{}, s:{}, s:I, s:I, s:I}", "gravity",
        sst_json_vector(scene->gravity), "bodies", "colliders", "materials", "joints", "couplings",
        "groups", "filtered_pairs", (json_int_t)scene->filter_count, "visuals",
        (json_int_t)scene->visual_count, "cameras", (json_int_t)scene->camera_count);
    for (size_t i = 0; i < scene->body_count; i++) {
        list(result, "bodies", under, scene->bodies[i].label,
             body_json(&scene->bodies[i], &masses[i]));
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        list(result, "colliders", under, scene->colliders[i].label,
             collider_json(scene, &scene->colliders[i]));
    }

    for (size_t i = 0; i < scene->material_count; i++) {
        const sst_material *material = &scene->materials[i];
        list(result, "materials", under, material->label,
             json_pack("{s:f, s:f, s:f, s:f, s:f, s:f}", "static_friction",
                       material->static_friction, "dynamic_friction", material->dynamic_friction,
                       "restitution", material->restitution, "density", material->density,
                       "torsional_friction", material->torsional_friction, "rolling_friction",
                       material->rolling_friction));
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        list(result, "joints", under, scene->joints[i].label, joint_json(scene, &scene->joints[i]));
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        list(result, "couplings", under, coupling->label,
             json_pack("{s:[s, s], s:f, s:f}", "joints",
                       sst_label_text(scene->joints[coupling->joints[0]].label),
                       sst_label_text(scene->joints[coupling->joints[1]].label), "gearing",
                       coupling->gearing, "offset", coupling->offset));
    }

    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *group = &scene->groups[i];
        list(result, "groups", under, group->label,
             json_pack("{s:I, s:I, s:b}", "colliders", (json_int_t)group->collider_count,
                       "filtered_groups", (json_int_t)group->filtered_count, "inverted",
                       group->inverted));
    }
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
