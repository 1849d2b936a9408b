// GET /api/scene: the scenery of the running scene's stages, as they are authored at this time.
#include "serve/http/scene.h"

#include "geometry/rules.h"
#include "geometry/transform.h"
#include "sim/commands/commands.h"
#include "sim/vehicles/vehicle.h"

typedef struct {
    SST_VECTOR(sst_primvar) primvars; // That its coats read, and that vary over it.
    size_t number;                    // Among the meshes, from 1.
} mesh_plan;

typedef struct {
    const sst_part *part;
    mesh_plan *mesh;
    SST_VECTOR(const sst_placement *) placements;
} part_plan;

typedef struct {
    sst_exchange *exchange;
    const sst_mount *mount;
    sst_wardrobe wardrobe;
    json_t *scene;
    sst_text arrays;
    sst_map coats; // Their numbers, from 1.
    bool animated;
} exporter;

static void add(const exporter *self, const char *list, json_t *item)
{
    json_array_append_new(json_object_get(self->scene, list), item);
}

// What it is called in the running scene, where a script may have spawned or removed it.
static const char *path_of(const exporter *self, const sst_prim *prim)
{
    const sst_entity *entity = sst_entity_of(self->exchange->runtime, prim);
    return entity ? entity->path : NULL;
}

static sst_affine mounted(const exporter *self, sst_affine world)
{
    sst_pose pose = self->mount->pose;
    return sst_affine_mul((sst_affine){sst_mat3_from_quat(pose.orientation), pose.position}, world);
}

// Its three columns, and then its translation.
static json_t *matrix_json(sst_affine world)
{
    double numbers[12];
    memcpy(numbers, &world, sizeof numbers);
    return sst_scene_numbers(numbers, SST_COUNT(numbers));
}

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
    for (const sst_material_slot *coat = part->slots; coat < part->slots + part->slot_count;
         coat++) {
        const sst_prim *shader = coat->preview->shader;
        if (st && st->interpolation != SST_CONSTANT && shader &&
            sst_prim_has_value(shader, "info:wgsl:sourceAsset")) {
            want_primvar(mesh, *st);
        }

        for (int i = 0; i < SST_INPUTS; i++) {
            const sst_feed *feed = coat->feeds[i];
            if (feed && !feed->constant && !feed->per_instance) {
                want_primvar(mesh, feed->primvar);
            }
        }
    }
}

// Four numbers for each instance.
static json_t *instance_values(exporter *self, const part_plan *plan, const sst_primvar *primvar)
{
    float *values = SST_NEW(&self->exchange->arena, float, 4 * plan->placements.count);
    for (size_t i = 0; i < 4 * plan->placements.count; i++) {
        const double *value = sst_primvar_at(primvar, plan->placements.items[i / 4]->instance);
        values[i] = (float)(primvar->width == 1      ? *value
                            : i % 4 < primvar->width ? value[i % 4]
                                                     : 0);
    }
    return sst_array_add(&self->arrays, values, 4 * plan->placements.count);
}

// Instances are placed from the first of them, which keeps their floats small.
static void add_instances(exporter *self, const part_plan *plan, json_t *json)
{
    sst_affine origin = mounted(self, plan->placements.items[0]->world);
    origin.linear = SST_UNIT_MATRIX;
    float *matrices = SST_NEW(&self->exchange->arena, float, 16 * plan->placements.count);
    for (size_t i = 0; i < plan->placements.count; i++) {
        sst_affine world = mounted(self, plan->placements.items[i]->world);
        world.translation = sst_sub(world.translation, origin.translation);
        double numbers[12];
        memcpy(numbers, &world, sizeof numbers);
        for (size_t k = 0; k < 12; k++) {
            matrices[16 * i + k + k / 3] = (float)numbers[k];
        }
        matrices[16 * i + 15] = 1;
    }

    json_object_set_new(json, "matrix", matrix_json(origin));
    json_object_set_new(json, "instances",
                        sst_array_add(&self->arrays, matrices, 16 * plan->placements.count));

    json_t *values = json_object();
    const sst_part *part = plan->part;
    for (size_t i = 0; i < (size_t)part->slot_count * SST_INPUTS; i++) {
        const sst_feed *feed = part->slots[i / SST_INPUTS].feeds[i % SST_INPUTS];
        if (feed && feed->per_instance && !json_object_get(values, feed->primvar.name)) {
            json_object_set_new(values, feed->primvar.name,
                                instance_values(self, plan, &feed->primvar));
        }
    }
    json_object_set_new(json, "primvars", values);
}

// Whether it moves or deforms other than by following a body.
static bool is_animated(const exporter *self, const sst_part *part)
{
    const sst_prim *prim = part->instancer ? part->instancer : part->prim;
    const sst_entity *carrier = sst_entity_of(self->exchange->runtime, prim)->carrier;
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

// Most prims wear what others do, so each coat is described once.
static json_int_t coat_number(exporter *self, const sst_part *part, const sst_material_slot *coat)
{
    const sst_prim *shader = coat->preview->shader;
    bool own = shader && sst_prim_has_value(shader, "info:wgsl:sourceAsset");
    uint64_t key = own ? SST_KEY(coat) : (uint64_t)part->double_sided << 1 | part->additive;
    for (int i = 0; i < SST_INPUTS; i++) {
        const sst_feed *feed = coat->feeds[i];
        key = sst_hash_pair(key, !feed ? 0
                                 : feed->constant
                                     ? sst_hash_bytes(sst_primvar_at(&feed->primvar, 0),
                                                      feed->primvar.width * sizeof(double))
                                     : 1);
    }

    sst_word *number = sst_map_at(&self->coats, SST_KEY(coat->preview), key);
    if (!number->number) {
        add(self, "coats", sst_scene_coat(&self->wardrobe, part, coat));
        number->number = json_array_size(json_object_get(self->scene, "coats"));
    }
    return (json_int_t)number->number - 1;
}

static void add_part(exporter *self, const part_plan *plan)
{
    const sst_part *part = plan->part;
    mesh_plan *mesh = plan->mesh;
    if (!mesh->number) {
        add(self, "meshes",
            sst_scene_mesh(part->figure, mesh->primvars.items, mesh->primvars.count,
                           &self->arrays));
        mesh->number = json_array_size(json_object_get(self->scene, "meshes"));
        free(mesh->primvars.items);
    }

    json_t *slots = json_array();
    for (uint32_t i = 0; i < part->slot_count; i++) {
        json_array_append_new(coats, json_integer(coat_number(self, part, &part->slots[i])));
    }

    json_t *json = json_pack(
        "{sssIsosb}", "path", path_of(self, part->instancer ? part->instancer : part->prim), "mesh",
        (json_int_t)mesh->number - 1, "coats", coats, "shadows", part->casts_shadows);
    if (part->instancer) {
        add_instances(self, plan, json);
    } else {
        json_object_set_new(json, "matrix",
                            matrix_json(mounted(self, plan->placements.items[0]->world)));
    }
    add(self, "parts", json);
    self->animated = self->animated || is_animated(self, part);
}

static void add_parts(exporter *self, const sst_scenery *scenery)
{
    sst_arena *arena = &self->exchange->arena;
    SST_VECTOR(part_plan *) parts = {0};
    sst_map plans = {0}; // By part, and by figure.
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_part *part = scenery->placements.items[i].part;
        if (!part->figure->surface.mesh.triangle_count ||
            !path_of(self, part->instancer ? part->instancer : part->prim)) {
            continue;
        }

        part_plan *plan = sst_map_get(&plans, SST_KEY(part), 0).pointer;
        if (!plan) {
            sst_word *mesh = sst_map_at(&plans, SST_KEY(part->figure), 0);
            mesh->pointer = mesh->pointer ? mesh->pointer : SST_NEW(arena, mesh_plan, 1);
            plan = SST_NEW(arena, part_plan, 1);
            *plan = (part_plan){part, .mesh = mesh->pointer};
            want_primvars(plan->mesh, part);
            sst_map_at(&plans, SST_KEY(part), 0)->pointer = plan;
            SST_PUSH(&parts, plan);
        }
        SST_PUSH(&plan->placements, &scenery->placements.items[i]);
    }

    for (size_t i = 0; i < parts.count; i++) {
        add_part(self, parts.items[i]);
        free((void *)parts.items[i]->placements.items);
    }
    free((void *)parts.items);
    sst_map_free(&plans);
}

static void add_optics(exporter *self, const sst_scenery *scenery)
{
    static const char *const kinds[] = {"distant", "dome", "sphere", "rect", "disk", "cylinder"};
    for (size_t i = 0; i < scenery->lights.count; i++) {
        const sst_light *it = &scenery->lights.items[i];
        const char *path = path_of(self, it->prim);
        if (path) {
            add(self, "lights",
                json_pack("{sssssososfsfsbso}", "path", path, "kind", kinds[it->kind], "matrix",
                          matrix_json(mounted(self, it->placement)), "radiance",
                          sst_json_vector(it->radiance), "cone", it->cone, "softness", it->softness,
                          "shadows", it->shadows, "image",
                          sst_scene_image(&self->wardrobe, it->image, 0)));
        }
    }

    for (size_t i = 0; i < scenery->cameras.count; i++) {
        const char *path = path_of(self, scenery->cameras.items[i]);
        sst_viewpoint view;
        if (path &&
            sst_viewpoint_read(scenery->cameras.items[i], scenery->time, scenery->units, &view) &&
            !view.orthographic) {
            add(self, "cameras",
                json_pack("{sssoso}", "path", path, "pose",
                          sst_scene_pose(sst_pose_mul(self->mount->pose, view.pose)), "size",
                          sst_scene_numbers(view.size, 2)));
        }
    }
}

// Where the stage has each body and wheel. The stream says where they are now.
static void add_rests(const exporter *self, const sst_scenery *scenery)
{
    const sst_runtime *runtime = self->exchange->runtime;
    sst_transforms transforms = {.time = scenery->time};
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        const sst_entity *it = runtime->entities->all.items[i];
        if (it->mount == self->mount && it->prim && !it->removed &&
            (it->body != SST_NONE || sst_is_running_gear(it))) {
            sst_pose rest = sst_affine_split(sst_transforms_get(&transforms, it->prim), NULL);
            rest.position = sst_scale(rest.position, scenery->units.metres);
            json_object_set_new(json_object_get(self->scene, "rests"), it->path,
                                sst_scene_pose(sst_pose_mul(self->mount->pose, rest)));
        }
    }
    sst_transforms_free(&transforms);
}

static void keep_finding(void *user, const sst_finding *it)
{
    const exporter *self = user;
    // Only the browser knows whether it can draw WGSL.
    if (sst_equal(it->rule, sst_rule_shader_fallback.name) &&
        sst_map_get(&self->wardrobe.drawn, 1, sst_hash_bytes(it->path, strlen(it->path))).number) {
        return;
    }
    add(self, "findings",
        json_pack("{sssssososIsIsoss}", "rule", it->rule, "severity",
                  sst_severity_name(it->severity), "path", sst_json_text(it->path), "file",
                  sst_json_text(it->file), "line", (json_int_t)it->line, "column",
                  (json_int_t)it->column, "message", sst_json_text(it->message), "hint", it->hint));
}

static void add_stage(exporter *self)
{
    const sst_mount *mount = self->mount;
    sst_findings *findings = &mount->stage->context->findings;
    sst_findings_flush(findings);
    sst_sink usual = findings->sink;
    findings->sink = (sst_sink){keep_finding, self};

    sst_scenery *scenery = sst_scenery_create(
        mount->stage, (sst_scenery_options){.shading = true, .purposes = SST_FOR_RENDER});
    sst_scenery_read(scenery, sst_mount_time(self->exchange->runtime, mount));
    self->wardrobe.scenery = scenery;
    add_parts(self, scenery);
    add_optics(self, scenery);
    add_rests(self, scenery);
    if (scenery->sky) {
        json_object_set_new(self->scene, "sky",
                            sst_scene_coat(&self->wardrobe, NULL, scenery->sky));
    }

    sst_findings_flush(findings);
    findings->sink = usual;
    sst_map_free(&self->coats);
    sst_scenery_destroy(scenery);
}

void sst_answer_scene(sst_exchange *exchange)
{
    const sst_runtime *runtime = exchange->runtime;
    exporter self = {exchange, .wardrobe = {exchange, .shaders = json_object()}};
    self.scene =
        json_pack("{sIsis[]s[]s[]s[]s[]s[]s{}snso}", "revision", (json_int_t)exchange->revision,
                  "up", sst_description(runtime)->up, "meshes", "coats", "parts", "lights",
                  "cameras", "findings", "rests", "sky", "shaders", self.wardrobe.shaders);
    for (size_t i = 0; i < runtime->entities->mounts.count; i++) {
        self.mount = runtime->entities->mounts.items[i];
        self.wardrobe.mount = i;
        if (self.mount->stage) {
            add_stage(&self);
        }
    }

    json_object_set_new(self.scene, "animated", json_boolean(self.animated));
    sst_exchange_arrays(exchange, self.scene, &self.arrays);
    sst_map_free(&self.wardrobe.drawn);
    sst_map_free(&self.wardrobe.folders);
    free(self.arrays.items);
}
