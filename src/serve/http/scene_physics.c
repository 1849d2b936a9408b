// GET /api/scene/physics: colliders as the engine has them, and joints, each in its body's frame.
#include "serve/http/scene.h"
#include "sim/programs/command.h"

static json_t *body_json(const sst_runtime *runtime, int body)
{
    if (body == SST_NONE) {
        return json_null();
    }
    return json_string(runtime->entities->of_body.items[body]->path);
}

static const char *role_of(const sst_scene *scene, const sst_collider *collider)
{
    if (collider->trigger) {
        return "trigger";
    }
    return sst_motion_of(scene, collider->geometry.body) == SST_STATIC ? "still" : "moving";
}

static json_t *mesh_json(const sst_mesh *mesh, sst_text *arrays)
{
    float *points = sst_allocate(3 * mesh->point_count, sizeof *points);
    for (size_t i = 0; i < 3 * mesh->point_count; i++) {
        points[i] = (float)sst_component(mesh->points[i / 3], (int)(i % 3));
    }

    json_t *json =
        json_pack("{s:o}", "points", sst_array_add(arrays, points, 3 * mesh->point_count));
    json_object_set_new(json, "corners",
                        sst_array_add(arrays, mesh->corners, 3 * mesh->triangle_count));
    free(points);
    return json;
}

static json_t *collider_json(const sst_runtime *runtime, size_t index, sst_text *arrays)
{
    static const char *const forms[] = {"box",  "sphere", "capsule", "cylinder",
                                        "cone", "plane",  "mesh"};
    const sst_scene *scene = sst_description(runtime);
    const sst_collider *collider = &scene->colliders[index];
    sst_cooked cooked = sst_collider_cook(runtime->dynamics->physics, collider);

    json_t *meshes = json_array();
    if (cooked.surface) {
        json_array_append_new(meshes, mesh_json(cooked.surface, arrays));
    }
    for (size_t i = 0; i < cooked.hulls.count; i++) {
        json_array_append_new(meshes, mesh_json(&cooked.hulls.items[i], arrays));
    }

    return json_pack("{s:s, s:o, s:s, s:s, s:o, s:o, s:o}", "path",
                     runtime->entities->of_collider.items[index]->path, "body",
                     body_json(runtime, collider->geometry.body), "role", role_of(scene, collider),
                     "form", forms[cooked.geometry.form], "pose",
                     sst_scene_pose(cooked.geometry.pose), "half",
                     sst_json_vector(cooked.geometry.half), "meshes", meshes);
}

static json_t *joint_json(const sst_runtime *runtime, size_t index)
{
    const sst_joint *joint = &sst_description(runtime)->joints[index];
    json_t *freedoms = json_array();
    for (int i = 0; i < SST_DISTANCE && joint->type != SST_DISTANCE_JOINT; i++) {
        const sst_freedom *range = &joint->freedoms[i];
        if (range->low < range->high) {
            json_array_append_new(freedoms,
                                  json_pack("{s:i, s:b, s:o, s:o}", "axis", i % 3, "turns",
                                            i >= SST_ROT_X, "low", sst_json_number(range->low),
                                            "high", sst_json_number(range->high)));
        }
    }

    return json_pack("{s:s, s:[o, o], s:[o, o], s:o}", "path",
                     runtime->entities->of_joint.items[index]->path, "bodies",
                     body_json(runtime, joint->bodies[0]), body_json(runtime, joint->bodies[1]),
                     "frames", sst_scene_pose(joint->frames[0]), sst_scene_pose(joint->frames[1]),
                     "freedoms", freedoms);
}

void sst_answer_physics(sst_exchange *exchange)
{
    const sst_runtime *runtime = exchange->runtime;
    const sst_scene *scene = sst_description(runtime);
    sst_text arrays = {0};
    json_t *colliders = json_array();
    json_t *joints = json_array();
    for (size_t i = 0; i < scene->collider_count; i++) {
        if (scene->colliders[i].enabled) {
            json_array_append_new(colliders, collider_json(runtime, i, &arrays));
        }
    }

    for (size_t i = 0; i < scene->joint_count; i++) {
        if (scene->joints[i].enabled) {
            json_array_append_new(joints, joint_json(runtime, i));
        }
    }

    sst_exchange_arrays(exchange, json_pack("{s:o, s:o}", "colliders", colliders, "joints", joints),
                        &arrays);
    free(arrays.items);
}
