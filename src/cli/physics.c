#include "cli/physics.h"

#include <stdio.h>

#include "physics/assembly.h"
#include "physics/words.h"
#include "sim/runtime/inputs.h"

const char *label_text(sst_label label)
{
    return sst_label_text(label);
}

const char *joint_unit(const sst_joint *joint)
{
    int freedom = sst_joint_freedom(joint);
    return freedom == SST_NONE || sst_is_angular(freedom) ? "rad" : "m";
}

double tidy(double value)
{
    return fabs(value) < 5e-5 ? 0 : value;
}

json_t *quat_json(sst_quat q)
{
    return json_pack("[o, o, o, o]", sst_json_number(q.w), sst_json_number(q.x),
                     sst_json_number(q.y), sst_json_number(q.z));
}

static json_t *pose_json(sst_pose pose)
{
    return json_pack("{s:o, s:o}", "position", sst_json_vector(pose.position), "orientation",
                     quat_json(pose.orientation));
}

static json_t *body_name(const sst_scene *scene, int body)
{
    return body == SST_NONE ? json_null() : json_string(label_text(scene->bodies[body].label));
}

static json_t *body_json(const sst_body *it, const sst_mass *mass)
{
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "motion", sst_motion_words[it->motion],
        "pose", pose_json(it->pose), "mass", sst_json_number(mass->mass), "centre_of_mass",
        sst_json_vector(mass->centre), "inertia", sst_json_vector(mass->inertia), "principal_axes",
        quat_json(mass->axes), "velocity", sst_json_vector(it->velocity), "angular_velocity",
        sst_json_vector(it->angular_velocity), "articulation_root", it->articulation);
}

static json_t *collider_json(const sst_scene *scene, const sst_collider *it)
{
    const sst_geometry *shape = &it->geometry;
    json_t *result = json_pack(
        "{s:s, s:o, s:o, s:s?, s:b, s:b}", "shape", sst_form_words[shape->form], "body",
        body_name(scene, shape->body), "pose", pose_json(shape->pose), "material",
        it->material == SST_NONE ? NULL : label_text(scene->materials[it->material].label),
        "enabled", it->enabled, "trigger", it->trigger);
    json_object_update_new(result,
                           shape->form != SST_MESH
                               ? json_pack("{s:o}", "half_size", sst_json_vector(shape->half))
                               : json_pack("{s:s, s:I}", "approximation",
                                           sst_approximation_words[it->approximation], "triangles",
                                           (json_int_t)scene->meshes[shape->mesh].triangle_count));
    return result;
}

static json_t *freedom_json(const sst_freedom *it)
{
    const sst_drive *drive = &it->drive;
    json_t *result =
        json_pack("{s:o, s:o, s:f, s:f, s:f, s:o}", "low", sst_json_number(it->low), "high",
                  sst_json_number(it->high), "armature", it->armature, "damping", it->damping,
                  "friction", it->friction, "max_speed", sst_json_number(it->max_speed));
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

static bool is_shown(const sst_joint *joint, int freedom)
{
    const sst_freedom *it = &joint->freedoms[freedom];
    return sst_joint_describes(joint, freedom) && !sst_is_locked(it) &&
           (freedom != SST_DISTANCE || isfinite(it->low) || isfinite(it->high) ||
            it->drive.enabled);
}

static json_t *joint_json(const sst_scene *scene, const sst_joint *it)
{
    json_t *freedoms = json_object();
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (is_shown(it, i)) {
            json_object_set_new(freedoms, sst_freedom_words[i], freedom_json(&it->freedoms[i]));
        }
    }

    return json_pack("{s:s, s:[o, o], s:[o, o], s:o, s:[o, o], s:o, s:o, s:b, s:b, s:b}", "type",
                     sst_joint_words[it->type], "bodies", body_name(scene, it->bodies[0]),
                     body_name(scene, it->bodies[1]), "frames", pose_json(it->frames[0]),
                     pose_json(it->frames[1]), "freedoms", freedoms, "cone",
                     sst_json_number(it->cone[0]), sst_json_number(it->cone[1]), "break_force",
                     sst_json_number(it->break_force), "break_torque",
                     sst_json_number(it->break_torque), "enabled", it->enabled, "collide",
                     it->collide, "excluded", it->excluded);
}

// Lists an item in a section of the result, if it lies under the prim that was asked for.
static void list(json_t *result, const char *section, const char *under, sst_label label,
                 json_t *item)
{
    const char *path = label_text(label);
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
        const sst_material *it = &scene->materials[i];
        list(result, "materials", under, it->label,
             json_pack("{s:f, s:f, s:f, s:f}", "static_friction", it->static_friction,
                       "dynamic_friction", it->dynamic_friction, "restitution", it->restitution,
                       "density", it->density));
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        list(result, "joints", under, scene->joints[i].label, joint_json(scene, &scene->joints[i]));
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *it = &scene->couplings[i];
        list(result, "couplings", under, it->label,
             json_pack("{s:[s, s], s:f, s:f}", "joints",
                       label_text(scene->joints[it->joints[0]].label),
                       label_text(scene->joints[it->joints[1]].label), "gearing", it->gearing,
                       "offset", it->offset));
    }

    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *it = &scene->groups[i];
        list(result, "groups", under, it->label,
             json_pack("{s:I, s:I, s:b}", "colliders", (json_int_t)it->collider_count,
                       "filtered_groups", (json_int_t)it->filtered_count, "inverted",
                       it->inverted));
    }
    return result;
}

// On one line, leaving out what is false, absent or empty.
static void print_value(json_t *value)
{
    const char *key;
    json_t *item;
    const char *gap = "";
    if (json_is_object(value)) {
        json_object_foreach(value, key, item)
        {
            if (!json_is_false(item) && !json_is_null(item)) {
                printf("%s%s%s", gap, key, json_is_true(item) ? "" : " ");
                print_value(item);
                gap = ", ";
            }
        }
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            (void)fputs(i ? "; " + !json_is_object(json_array_get(value, i)) : "(", stdout);
            print_value(json_array_get(value, i));
        }
        putchar(')');
    } else if (json_is_number(value)) {
        printf("%.5g", fabs(json_number_value(value)) < 1e-14 ? 0 : json_number_value(value));
    } else if (!json_is_true(value)) {
        (void)fputs(json_is_null(value) ? "none" : json_string_value(value), stdout);
    }
}

static void print_item(const char *path, json_t *item)
{
    const char *key;
    json_t *value;
    printf("  %s\n", path);
    json_object_foreach(item, key, value)
    {
        bool empty = json_is_false(value) || json_is_null(value) ||
                     (json_is_object(value) && !json_object_size(value)) ||
                     (json_is_array(value) && json_is_null(json_array_get(value, 0)) &&
                      json_is_null(json_array_get(value, 1)));
        if (!empty) {
            printf("    %-18s", key);
            print_value(value);
            puts(json_is_true(value) ? "yes" : "");
        }
    }
}

static void print_scene(json_t *scene)
{
    const char *section;
    json_t *items;
    puts("In metres, kilograms, seconds and radians.");
    json_object_foreach(scene, section, items)
    {
        if (json_object_size(items)) {
            const char *path;
            json_t *item;
            printf("\n%s\n", section);
            json_object_foreach(items, path, item)
            {
                print_item(path, item);
            }
        } else if (!json_is_object(items)) {
            printf("\n%s ", section);
            print_value(items);
        }
    }
    putchar('\n');
}

sst_status show_physics(invocation *call, sst_stage *stage, const char *under)
{
    const sst_path *path = under ? sst_path_parse(stage->context, under, NULL) : &sst_root_path;
    if (sst_stage_expand_instances(stage) && !(path && sst_stage_prim(stage, path))) {
        usage_error(call, "the stage has no prim %s", under);
        return SST_ERROR_ARGUMENT;
    }

    sst_physics *physics = sst_physics_borrow(stage, true);
    sst_mass *masses = sst_allocate(physics ? physics->scene.body_count : 0, sizeof *masses);
    if (physics) {
        sst_masses_resolve(physics, masses);
    }

    sst_findings_flush(&stage->context->findings);
    json_t *scene = physics ? scene_json(&physics->scene, masses, under) : NULL;
    if (scene && call->result) {
        json_object_update(call->result, scene);
    } else if (scene) {
        print_scene(scene);
    }

    json_decref(scene);
    free(masses);
    sst_physics_destroy(physics);
    return scene ? SST_OK : SST_ERROR_INPUT;
}

sst_status export_physics(sst_stage *stage, const char *output)
{
    if (!sst_may_write(stage->assets, NULL, output)) {
        sst_findings_flush(&stage->context->findings);
        return SST_ERROR_ARGUMENT;
    }
    sst_physics *physics = sst_physics_borrow(stage, true);
    sst_status status = physics ? sst_physics_save(physics, output) : SST_ERROR_INPUT;
    sst_findings_flush(&stage->context->findings);
    sst_physics_destroy(physics);
    return status;
}
