// GET /api/scene: the scenery of the running scene's stages, as they are authored at this time.
#include "serve/http/scene.h"

#include "geometry/rules.h"
#include "geometry/transform.h"
#include "sim/commands/commands.h"
#include "sim/vehicles/vehicle.h"

// What is sent of one figure, which several parts may share.
typedef struct {
    SST_VECTOR(sst_primvar) primvars; // Those that its materials read, and that vary over it.
    size_t number;                    // Among the reply's meshes, from 1; 0 until it is added.
} mesh_plan;

// One part, with all its placements.
typedef struct {
    const sst_part *part;
    mesh_plan *mesh;
    SST_VECTOR(const sst_placement *) placements;
} part_plan;

typedef struct {
    sst_exchange *exchange;
    const sst_mount *mount;
    sst_material_exporter materials;
    json_t *scene;
    sst_text arrays;
    sst_map material_numbers; // From 1, for the present mount.
    bool animated;
} scene_exporter;

static void append(const scene_exporter *exporter, const char *list, json_t *item)
{
    json_array_append_new(json_object_get(exporter->scene, list), item);
}

// A prim's path in the running scene, which differs for a spawned stage. NULL once it is removed.
static const char *path_of(const scene_exporter *exporter, const sst_prim *prim)
{
    const sst_entity *entity = sst_entity_of(exporter->exchange->runtime, prim);
    return entity ? entity->path : NULL;
}

// The outermost instancer stands for a part in the running scene.
static const sst_prim *owner_of(const sst_part *part)
{
    return part->instancer ? part->instancer : part->prim;
}

// From the space of the mount's stage to the world.
static sst_affine mounted(const scene_exporter *exporter, sst_affine world)
{
    sst_pose pose = exporter->mount->pose;
    return sst_affine_mul((sst_affine){sst_mat3_from_quat(pose.orientation), pose.position}, world);
}

// The three columns of the linear part, and then the translation.
static json_t *matrix_json(sst_affine world)
{
    double numbers[12];
    memcpy(numbers, &world, sizeof numbers);
    return sst_scene_numbers(numbers, SST_COUNT(numbers));
}

// ---- Parts ----

static void want_primvar(mesh_plan *mesh, sst_primvar primvar)
{
    for (size_t i = 0; i < mesh->primvars.count; i++) {
        if (sst_equal(mesh->primvars.items[i].name, primvar.name)) {
            return;
        }
    }
    SST_PUSH(&mesh->primvars, primvar);
}

static void want_primvars(mesh_plan *mesh, const sst_part *part)
{
    const sst_primvar *st = sst_primvars_find(part->figure->surface.primvars, "st");
    for (uint32_t k = 0; k < part->slot_count; k++) {
        const sst_material_slot *slot = &part->slots[k];
        if (st && st->interpolation != SST_CONSTANT && sst_slot_has_wgsl(slot)) {
            want_primvar(mesh, *st);
        }

        for (int i = 0; i < SST_INPUTS; i++) {
            const sst_feed *feed = slot->feeds[i];
            if (feed && !feed->constant && !feed->per_instance) {
                want_primvar(mesh, feed->primvar);
            }
        }
    }
}

// Four numbers for each instance.
static json_t *instance_values(scene_exporter *exporter, const part_plan *plan,
                               const sst_primvar *primvar)
{
    float *values = SST_NEW(&exporter->exchange->arena, float, 4 * plan->placements.count);
    for (size_t i = 0; i < plan->placements.count; i++) {
        sst_primvar_to_float4(primvar, plan->placements.items[i]->instance, values + 4 * i);
    }
    return sst_array_add(&exporter->arrays, values, 4 * plan->placements.count);
}

// The primvars that have an element for each instance, by name.
static json_t *instance_primvars(scene_exporter *exporter, const part_plan *plan)
{
    json_t *primvars = json_object();
    for (uint32_t slot = 0; slot < plan->part->slot_count; slot++) {
        for (int input = 0; input < SST_INPUTS; input++) {
            const sst_feed *feed = plan->part->slots[slot].feeds[input];
            if (feed && feed->per_instance && !json_object_get(primvars, feed->primvar.name)) {
                json_object_set_new(primvars, feed->primvar.name,
                                    instance_values(exporter, plan, &feed->primvar));
            }
        }
    }
    return primvars;
}

// A 4 by 4 matrix, by columns.
static void put_matrix(float *to, sst_affine affine)
{
    double columns[4][3];
    memcpy(columns, &affine, sizeof columns);
    for (size_t column = 0; column < 4; column++) {
        for (size_t row = 0; row < 3; row++) {
            to[4 * column + row] = (float)columns[column][row];
        }
        to[4 * column + 3] = column == 3 ? 1 : 0;
    }
}

// Instances are placed relative to the first of them, which keeps their floats small.
static void add_instances(scene_exporter *exporter, const part_plan *plan, json_t *json)
{
    sst_affine origin = mounted(exporter, plan->placements.items[0]->world);
    origin.linear = SST_UNIT_MATRIX;
    float *matrices = SST_NEW(&exporter->exchange->arena, float, 16 * plan->placements.count);
    for (size_t i = 0; i < plan->placements.count; i++) {
        sst_affine world = mounted(exporter, plan->placements.items[i]->world);
        world.translation = sst_sub(world.translation, origin.translation);
        put_matrix(matrices + 16 * i, world);
    }

    json_object_set_new(json, "matrix", matrix_json(origin));
    json_object_set_new(json, "instances",
                        sst_array_add(&exporter->arrays, matrices, 16 * plan->placements.count));
    json_object_set_new(json, "primvars", instance_primvars(exporter, plan));
}

// Whether a part moves or deforms other than by following a body.
static bool is_animated(const scene_exporter *exporter, const sst_part *part)
{
    const sst_prim *prim = owner_of(part);
    const sst_entity *carrier = sst_entity_of(exporter->exchange->runtime, prim)->carrier;

    sst_time_codes times = {0};
    if (!carrier || carrier->prim != prim) {
        sst_transform_times(prim, carrier ? carrier->prim : NULL, &times);
    }
    sst_attribute_times(prim, "visibility", &times);
    if (part->instancer) {
        sst_attribute_times(prim, "positions", &times);
        sst_attribute_times(prim, "orientations", &times);
    }
    free(times.items);
    return times.count > 1 || part->figure->animated;
}

static uint64_t hash_feed(const sst_feed *feed)
{
    if (!feed) {
        return 0;
    }
    if (!feed->constant) {
        return 1;
    }
    return sst_hash_bytes(sst_primvar_at(&feed->primvar, 0), feed->primvar.width * sizeof(double));
}

// Most prims share their materials, so each distinct one is described once. A WGSL material is
// never shared, since the ports of its prim drive it.
static json_int_t material_index(scene_exporter *exporter, const sst_part *part,
                                 const sst_material_slot *slot)
{
    uint64_t key = (uint64_t)part->double_sided << 1 | part->additive;
    if (sst_slot_has_wgsl(slot)) {
        key = SST_KEY(slot);
    }
    for (int i = 0; i < SST_INPUTS; i++) {
        key = sst_hash_pair(key, hash_feed(slot->feeds[i]));
    }

    sst_word *number = sst_map_at(&exporter->material_numbers, SST_KEY(slot->preview), key);
    if (!number->number) {
        append(exporter, "coats", sst_scene_material(&exporter->materials, part, slot));
        number->number = json_array_size(json_object_get(exporter->scene, "coats"));
    }
    return (json_int_t)number->number - 1;
}

static void add_part(scene_exporter *exporter, const part_plan *plan)
{
    const sst_part *part = plan->part;
    mesh_plan *mesh = plan->mesh;
    if (!mesh->number) {
        append(exporter, "meshes",
               sst_scene_mesh(part->figure, mesh->primvars.items, mesh->primvars.count,
                              &exporter->arrays));
        mesh->number = json_array_size(json_object_get(exporter->scene, "meshes"));
        free(mesh->primvars.items);
    }

    json_t *materials = json_array();
    for (uint32_t i = 0; i < part->slot_count; i++) {
        json_array_append_new(materials,
                              json_integer(material_index(exporter, part, &part->slots[i])));
    }

    json_t *json =
        json_pack("{s:s, s:I, s:o, s:b}", "path", path_of(exporter, owner_of(part)), "mesh",
                  (json_int_t)mesh->number - 1, "coats", materials, "shadows", part->casts_shadows);
    if (part->instancer) {
        add_instances(exporter, plan, json);
    } else {
        json_object_set_new(json, "matrix",
                            matrix_json(mounted(exporter, plan->placements.items[0]->world)));
    }

    append(exporter, "parts", json);
    exporter->animated = exporter->animated || is_animated(exporter, part);
}

// Plans all parts first, since a mesh needs the primvars of every part that shares it.
static void add_parts(scene_exporter *exporter, const sst_scenery *scenery)
{
    sst_arena *arena = &exporter->exchange->arena;
    SST_VECTOR(part_plan *) parts = {0};
    sst_map plans = {0}; // By part, and by figure.
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_part *part = scenery->placements.items[i].part;
        if (!part->figure->surface.mesh.triangle_count || !path_of(exporter, owner_of(part))) {
            continue;
        }

        part_plan *plan = sst_map_get(&plans, SST_KEY(part), 0).pointer;
        if (!plan) {
            sst_word *mesh = sst_map_at(&plans, SST_KEY(part->figure), 0);
            if (!mesh->pointer) {
                mesh->pointer = SST_NEW(arena, mesh_plan, 1);
            }
            plan = SST_NEW(arena, part_plan, 1);
            *plan = (part_plan){part, .mesh = mesh->pointer};
            want_primvars(plan->mesh, part);
            sst_map_at(&plans, SST_KEY(part), 0)->pointer = plan;
            SST_PUSH(&parts, plan);
        }
        SST_PUSH(&plan->placements, &scenery->placements.items[i]);
    }

    for (size_t i = 0; i < parts.count; i++) {
        add_part(exporter, parts.items[i]);
        free((void *)parts.items[i]->placements.items);
    }
    free((void *)parts.items);
    sst_map_free(&plans);
}

// ---- The rest of a stage ----

static void add_lights(scene_exporter *exporter, const sst_scenery *scenery)
{
    static const char *const kinds[] = {"distant", "dome", "sphere", "rect", "disk", "cylinder"};
    for (size_t i = 0; i < scenery->lights.count; i++) {
        const sst_light *light = &scenery->lights.items[i];
        const char *path = path_of(exporter, light->prim);
        if (path) {
            append(exporter, "lights",
                   json_pack("{s:s, s:s, s:o, s:o, s:f, s:f, s:b, s:o}", "path", path, "kind",
                             kinds[light->kind], "matrix",
                             matrix_json(mounted(exporter, light->placement)), "radiance",
                             sst_json_vector(light->radiance), "cone", light->cone, "softness",
                             light->softness, "shadows", light->shadows, "image",
                             sst_scene_image(&exporter->materials, light->image, 0)));
        }
    }
}

// Only perspective cameras are sent.
static void add_cameras(const scene_exporter *exporter, const sst_scenery *scenery)
{
    for (size_t i = 0; i < scenery->cameras.count; i++) {
        const sst_prim *camera = scenery->cameras.items[i];
        const char *path = path_of(exporter, camera);
        sst_viewpoint view;
        if (!path || !sst_viewpoint_read(camera, scenery->time, scenery->units, &view) ||
            view.orthographic) {
            continue;
        }
        append(exporter, "cameras",
               json_pack("{s:s, s:o, s:o}", "path", path, "pose",
                         sst_scene_pose(sst_pose_mul(exporter->mount->pose, view.pose)), "size",
                         sst_scene_numbers(view.size, 2)));
    }
}

// The authored pose of each body and wheel. The stream gives their present poses.
static void add_rest_poses(const scene_exporter *exporter, const sst_scenery *scenery)
{
    const sst_runtime *runtime = exporter->exchange->runtime;
    sst_transforms transforms = {.time = scenery->time};
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        const sst_entity *entity = runtime->entities->all.items[i];
        if (entity->mount == exporter->mount && entity->prim && !entity->removed &&
            (entity->body != SST_NONE || sst_is_running_gear(entity))) {
            sst_pose rest = sst_affine_split(sst_transforms_get(&transforms, entity->prim), NULL);
            rest.position = sst_scale(rest.position, scenery->units.metres);
            json_object_set_new(json_object_get(exporter->scene, "rests"), entity->path,
                                sst_scene_pose(sst_pose_mul(exporter->mount->pose, rest)));
        }
    }
    sst_transforms_free(&transforms);
}

static void keep_finding(void *user, const sst_finding *finding)
{
    const scene_exporter *exporter = user;

    // The renderer falls back from WGSL, but only the browser knows whether it must.
    if (sst_equal(finding->rule, sst_rule_shader_fallback.name) &&
        sst_map_get(&exporter->materials.wgsl_prims, 1,
                    sst_hash_bytes(finding->path, strlen(finding->path)))
            .number) {
        return;
    }

    append(exporter, "findings",
           json_pack("{s:s, s:s, s:o, s:o, s:I, s:I, s:o, s:s}", "rule", finding->rule, "severity",
                     sst_severity_name(finding->severity), "path", sst_json_text(finding->path),
                     "file", sst_json_text(finding->file), "line", (json_int_t)finding->line,
                     "column", (json_int_t)finding->column, "message",
                     sst_json_text(finding->message), "hint", finding->hint));
}

static void add_stage(scene_exporter *exporter)
{
    const sst_mount *mount = exporter->mount;

    // What reading the scenery reports goes into the reply, and not among the scene's findings.
    sst_findings *findings = &mount->stage->context->findings;
    sst_findings_flush(findings);
    sst_sink former = findings->sink;
    findings->sink = (sst_sink){keep_finding, exporter};

    sst_scenery *scenery = sst_scenery_create(
        mount->stage, (sst_scenery_options){.shading = true, .purposes = SST_FOR_RENDER});
    sst_scenery_read(scenery, sst_mount_time(exporter->exchange->runtime, mount));
    exporter->materials.scenery = scenery;
    add_parts(exporter, scenery);
    add_lights(exporter, scenery);
    add_cameras(exporter, scenery);
    add_rest_poses(exporter, scenery);
    if (scenery->sky) {
        json_object_set_new(exporter->scene, "sky",
                            sst_scene_material(&exporter->materials, NULL, scenery->sky));
    }

    sst_findings_flush(findings);
    findings->sink = former;
    sst_map_free(&exporter->material_numbers);
    sst_scenery_destroy(scenery);
}

void sst_answer_scene(sst_exchange *exchange)
{
    const sst_runtime *runtime = exchange->runtime;
    scene_exporter exporter = {exchange, .materials = {exchange, .shaders = json_object()}};
    exporter.scene =
        json_pack("{s:I, s:i, s:[], s:[], s:[], s:[], s:[], s:[], s:{}, s:n, s:o}", "revision",
                  (json_int_t)exchange->revision, "up", sst_description(runtime)->up, "meshes",
                  "coats", "parts", "lights", "cameras", "findings", "rests", "sky", "shaders",
                  exporter.materials.shaders);

    for (size_t i = 0; i < runtime->entities->mounts.count; i++) {
        exporter.mount = runtime->entities->mounts.items[i];
        exporter.materials.mount = i;
        if (exporter.mount->stage) {
            add_stage(&exporter);
        }
    }

    json_object_set_new(exporter.scene, "animated", json_boolean(exporter.animated));
    sst_exchange_arrays(exchange, exporter.scene, &exporter.arrays);
    sst_map_free(&exporter.materials.wgsl_prims);
    sst_map_free(&exporter.materials.searched_folders);
    free(exporter.arrays.items);
}
