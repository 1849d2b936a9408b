// With a folder as its argument, this also leaves its files there for OpenUSD to judge.
#include <mujoco/mujoco.h>
#include <stdio.h>

#include "physics/joint.h"
#include "simstage/world.h"
#include "support/mechanism.h"

enum { SEEDS = 60, KEPT_SEEDS = 10 };

static const char *kept_folder;

// A description as numbers under names, so that the order of its items does not matter.
typedef struct {
    const sst_scene *scene;
    sst_text key;
    sst_map numbers;
    bool compares; // Whether to compare with the stored numbers, as well as storing them.
    size_t count;
} scene_digest;

static void put(scene_digest *digest, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sst_text_add(&digest->key, ".");
        sst_word *slot =
            sst_map_at(&digest->numbers, 1, sst_hash_bytes(digest->key.items, digest->key.count));
        double stored;
        memcpy(&stored, slot, sizeof stored);
        if (digest->compares && stored != numbers[i] && !(isnan(stored) && isnan(numbers[i])) &&
            !(fabs(stored - numbers[i]) < 2e-6 * fmax(1, fabs(stored)))) {
            fail_msg("%s was %g and is %g", sst_text_string(&digest->key), stored, numbers[i]);
        }
        memcpy(slot, &numbers[i], sizeof stored);
        digest->count++;
    }
}

#define PUT(digest, ...) put(digest, (double[]){__VA_ARGS__}, SST_COUNT(((double[]){__VA_ARGS__})))
#define XYZ(v) (v).x, (v).y, (v).z
#define NAME(digest, array, index)                                                                 \
    ((index) == SST_NONE ? 0 : number_of((digest)->scene->array[index].label))

static double number_of(sst_label label)
{
    return (double)(sst_hash_bytes(label.name, strlen(label.name)) % 9973);
}

static void begin(scene_digest *digest, const char *kind, const char *name)
{
    digest->key.count = 0;
    sst_text_format(&digest->key, "%s %s", kind, name);
}

static void put_pose(scene_digest *digest, sst_pose pose)
{
    sst_mat3 m = sst_mat3_from_quat(pose.orientation);
    PUT(digest, XYZ(pose.position), XYZ(m.x), XYZ(m.y));
}

static void put_mass(scene_digest *digest, sst_mass mass)
{
    PUT(digest, mass.mass, mass.density, XYZ(mass.inertia));
    put_pose(digest, (sst_pose){mass.centre, sst_quat_unit(mass.axes)});
}

static void put_geometry(scene_digest *digest, sst_geometry geometry)
{
    PUT(digest, geometry.form, NAME(digest, bodies, geometry.body));
    put_pose(digest, geometry.pose);
    if (geometry.form != SST_MESH) {
        PUT(digest, XYZ(geometry.half));
        return;
    }
    const sst_mesh *mesh = &digest->scene->meshes[geometry.mesh];
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        PUT(digest, XYZ(mesh->points[mesh->corners[i]]));
        if (mesh->normals) {
            PUT(digest, XYZ(mesh->normals[i]), mesh->uvs[2 * i], mesh->uvs[2 * i + 1]);
        }
    }
}

static void put_solids(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_body *body = &scene->bodies[i];
        begin(digest, "body", body->label.name);
        PUT(digest, body->motion, XYZ(body->velocity), XYZ(body->angular_velocity),
            body->linear_damping, body->angular_damping, body->gravity_scale, body->asleep,
            body->articulation, body->self_collision);
        put_pose(digest, body->pose);
        put_pose(digest, sst_body_pose_at(body, 0.3));
        put_mass(digest, body->mass);
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        begin(digest, "collider", collider->label.name);
        PUT(digest, collider->approximation, NAME(digest, materials, collider->material),
            collider->enabled, collider->trigger, collider->reported);
        put_geometry(digest, collider->geometry);
        put_mass(digest, collider->mass);
    }
    for (size_t i = 0; i < scene->material_count; i++) {
        const sst_material *material = &scene->materials[i];
        begin(digest, "material", material->label.name);
        PUT(digest, material->static_friction, material->dynamic_friction, material->restitution,
            material->density, material->friction_rule, material->restitution_rule);
    }
}

static void put_constraints(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        begin(digest, "joint", joint->label.name);
        PUT(digest, joint->type, joint->axis, NAME(digest, bodies, joint->bodies[0]),
            NAME(digest, bodies, joint->bodies[1]), joint->cone[0], joint->cone[1],
            joint->break_force, joint->break_torque, joint->enabled, joint->collide,
            joint->excluded);
        put_pose(digest, joint->frames[0]);
        put_pose(digest, joint->frames[1]);
        for (const sst_freedom *freedom = joint->freedoms; freedom < joint->freedoms + SST_FREEDOMS;
             freedom++) {
            const sst_drive *drive = &freedom->drive;
            PUT(digest, freedom->low, freedom->high, freedom->armature, freedom->damping,
                freedom->friction, freedom->max_speed, freedom->position, freedom->velocity,
                drive->enabled, drive->acceleration, drive->stiffness, drive->damping,
                drive->max_force, drive->position, drive->velocity,
                sst_track_at(drive->positions, 0.3, 0));
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        begin(digest, "coupling", scene->joints[coupling->joints[0]].label.name);
        PUT(digest, NAME(digest, joints, coupling->joints[1]), coupling->gearing, coupling->offset,
            coupling->meshed);
    }
    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *group = &scene->groups[i];
        begin(digest, "group", group->label.name);
        PUT(digest, group->collider_count, group->filtered_count,
            NAME(digest, colliders, group->colliders[0]), NAME(digest, groups, group->filtered[0]),
            group->inverted);
    }
    begin(digest, "scene", "");
    PUT(digest, scene->up, XYZ(scene->gravity), scene->filter_count,
        NAME(digest, bodies, scene->filters->bodies[0]),
        NAME(digest, colliders, scene->filters->colliders[1]));
}

static void put_visuals(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_visual *visual = &scene->visuals[i];
        begin(digest, "visual", visual->label.name);
        PUT(digest, NAME(digest, looks, visual->look), visual->visible, visual->double_sided);
        put_geometry(digest, visual->geometry);
    }
    const sst_look *look = scene->looks;
    begin(digest, "look", look->label.name);
    PUT(digest, XYZ(look->colour), XYZ(look->emission), look->roughness, look->metallic,
        look->opacity);
    for (int i = 0; i < SST_MAPS; i++) {
        const sst_texture *map = look->maps[i] == SST_NONE ? NULL : &scene->textures[look->maps[i]];
        PUT(digest, NAME(digest, textures, look->maps[i]), look->channels[i],
            map ? sst_hash_bytes(map->bytes, map->size) % 9973 : 0);
    }
    const sst_camera *camera = scene->cameras;
    begin(digest, "camera", camera->label.name);
    PUT(digest, NAME(digest, bodies, camera->body), camera->orthographic, camera->width,
        camera->height, camera->nearest, camera->farthest);
    put_pose(digest, camera->pose);

    const sst_light_source *light = scene->lights;
    begin(digest, "light", light->label.name);
    PUT(digest, NAME(digest, bodies, light->body), light->distant, XYZ(light->strength),
        light->radius, light->cone, light->shadows);
    put_pose(digest, light->pose);
}

static void assert_same(const sst_physics *first, const sst_physics *second)
{
    scene_digest digest = {0};
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        digest.scene = sst_physics_scene(i ? second : first);
        digest.compares = i;
        digest.count = 0;
        put_solids(&digest);
        put_constraints(&digest);
        put_visuals(&digest);
        counts[i] = digest.count;
    }
    assert_int_equal(counts[0], counts[1]);
    sst_map_free(&digest.numbers);
    free(digest.key.items);
}

static void mechanisms_survive_every_encoding(void **state)
{
    (void)state;
    static const char *const extensions[] = {".usda", ".usdc", ".usdz"};
    for (unsigned trial = 0; trial < 3 * SEEDS; trial++) {
        sst_text log = {0};
        sst_physics *original = random_mechanism(trial / 3, trial % 3 == 2, logging_sink(&log));
        char name[1024];
        const char *file = name;
        if (kept_folder && trial < 3 * KEPT_SEEDS) {
            (void)snprintf(name, sizeof name, "%s/%u%s", kept_folder, trial, extensions[trial % 3]);
        } else {
            (void)snprintf(name, sizeof name, "0%s", extensions[trial % 3]);
            file = scratch_path(name);
        }

        sst_physics *clone = sst_physics_clone(original);
        assert_int_equal(sst_physics_save(clone, file), SST_OK);
        sst_open_options options = sst_open_defaults();
        options.sink = logging_sink(&log);
        sst_stage *stage;
        sst_physics *read;
        assert_int_equal(sst_stage_open(file, &options, &stage), SST_OK);
        assert_int_equal(sst_physics_read(stage, &read), SST_OK);
        sst_stage_close(stage);
        assert_string_equal(sst_text_string(&log), "");
        assert_same(original, read);

        void *bytes;
        size_t size;
        sst_file saved;
        assert_int_equal(sst_physics_encode(original, extensions[trial % 3], &bytes, &size),
                         SST_OK);
        assert_int_equal(sst_file_read(file, &saved), 0);
        assert_int_equal(saved.size, size);
        assert_memory_equal(saved.bytes, bytes, size);
        sst_file_close(&saved);
        free(bytes);
        free(log.items);
        sst_physics_destroy(original);
        sst_physics_destroy(clone);
        sst_physics_destroy(read);
    }
}

static mjModel *compile_mjcf(sst_physics *physics)
{
    void *xml;
    size_t size;
    char error[1000] = "";
    assert_int_equal(sst_physics_encode(physics, ".xml", &xml, &size), SST_OK);
    mjSpec *spec = mj_parseXMLString(xml, NULL, error, sizeof error);
    mjModel *model = spec ? mj_compile(spec, NULL) : NULL;
    if (!model) {
        fail_msg("%s", spec ? mjs_getError(spec) : error);
    }
    mj_deleteSpec(spec);
    free(xml);
    return model;
}

// A random mechanism may jam on its own colliders and fly apart, which must then be reported.
static void mechanisms_run_and_mujoco_loads_their_mjcf(void **state)
{
    (void)state;
    int jammed = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sst_text log = {0};
        sst_physics *original = random_mechanism(seed, false, logging_sink(&log));
        mj_deleteModel(compile_mjcf(original));
        sst_world *world;
        if (sst_world_create(original, NULL, &world) != SST_OK) {
            fail_msg("seed %d: %s", (int)seed, sst_text_string(&log));
        }
        if (sst_world_run(world, 0.2) != SST_OK) {
            const char *findings = sst_text_string(&log);
            assert_true(strstr(findings, "engine/unsolved") || strstr(findings, "engine/diverged"));
            jammed++;
        }
        sst_world_close(world);
        sst_physics_destroy(original);
        free(log.items);
    }
    assert_true(jammed <= SEEDS / 20);
}

// A chain of hinges and sliders in both body orders, which MJCF holds exactly.
static sst_physics *sprung_chain(uint64_t seed)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    for (int i = 0; i < 4; i++) {
        sst_body body = sst_body_defaults();
        body.label.name = (const char *[]){"a", "b", "c", "d"}[i];
        body.pose = (sst_pose){{0.3 * i, 0, 0},
                               sst_quat_from_turn((sst_vec3){random_between(&seed, -1, 1), 1, i})};
        body.mass = (sst_mass){1, 0, {0.1, 0, 0.05}, {0.02, 0.03, 0.04}, SST_NO_TURN};
        sst_joint joint = sst_joint_defaults(
            random_below(&seed, 3) ? SST_REVOLUTE_JOINT : SST_PRISMATIC_JOINT, i % 3);
        size_t side = random_below(&seed, 2);
        joint.bodies[side] = sst_physics_add_body(physics, &body);
        joint.bodies[1 - side] = i - 1;
        joint.frames[1 - side].position.y = 0.2;
        sst_freedom *freedom = &joint.freedoms[sst_joint_freedom(&joint)];
        freedom->drive = (sst_drive){
            .enabled = true, .stiffness = 60, .damping = 4, .max_force = INFINITY, .position = 0.2};
        freedom->position = 0.1;
        sst_physics_add_joint(physics, &joint);
    }
    return physics;
}

static void mujoco_moves_the_mjcf_as_we_move_the_description(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        sst_physics *chain = sprung_chain(seed);
        mjModel *model = compile_mjcf(chain);
        mjData *data = mj_makeData(model);
        mj_resetDataKeyframe(model, data, 0);
        model->opt.integrator = mjINT_RK4;
        for (int i = 0; i < 500; i++) {
            mj_step(model, data);
        }
        mj_kinematics(model, data);
        sst_world *world;
        assert_int_equal(sst_world_create(chain, NULL, &world), SST_OK);
        assert_int_equal(sst_world_run(world, 0.5), SST_OK);
        const double *end = data->xpos + 3 * mj_name2id(model, mjOBJ_BODY, "d");
        assert_true(sst_distance(sst_world_body(world, 3).pose.position,
                                 (sst_vec3){end[0], end[1], end[2]}) < 2e-3);
        sst_world_close(world);
        mj_deleteData(data);
        mj_deleteModel(model);
        sst_physics_destroy(chain);
    }
}

static void what_is_impossible_or_has_no_form_is_refused_by_name(void **state)
{
    (void)state;
    sst_text log = {0};
    sst_physics *physics = sst_physics_create(2, logging_sink(&log));
    sst_body body = sst_body_defaults();
    body.label.name = "Balloon";
    body.mass.mass = -1;
    assert_int_equal(sst_physics_add_body(physics, &body), SST_NONE);
    assert_contains(sst_text_string(&log), "physics/refused Balloon");
    body.mass.mass = 1;
    body.gravity_scale = -0.2;
    sst_joint joint = sst_joint_defaults(SST_REVOLUTE_JOINT, 0);
    joint.label.name = "Motor";
    joint.bodies[1] = 7;
    assert_int_equal(sst_physics_add_joint(physics, &joint), SST_NONE);
    joint.bodies[1] = sst_physics_add_body(physics, &body);
    joint.freedoms[SST_ROT_X].drive.enabled = true;
    joint.freedoms[SST_ROT_X].drive.effort = 2;
    assert_int_equal(sst_physics_add_joint(physics, &joint), 0);
    assert_int_equal(sst_physics_add_joint(physics, &joint), 1);
    sst_coupling spring = {.label.name = "Belt", .joints = {0, 1}, .gearing = 1, .stiffness = 5};
    assert_int_equal(sst_physics_add_coupling(physics, &spring), 0);
    assert_int_equal(sst_physics_save(physics, scratch_path("refused.usda")), SST_ERROR_INPUT);
    assert_contains(sst_text_string(&log), "no-usd-form Belt 0:0 USD has no form for a sprung");
    assert_false(sst_file_exists(scratch_path("refused.usda")));
    assert_contains(sst_text_string(&log),
                    "no-usd-form Balloon 0:0 USD has no form for a gravity_scale");
    assert_contains(sst_text_string(&log), "no-usd-form Motor 0:0 USD has no form for the effort");
    assert_int_equal(sst_physics_save(physics, scratch_path("refused.obj")), SST_ERROR_ARGUMENT);
    sst_physics_destroy(physics);
    free(log.items);
}

static void adding_to_a_running_world_disturbs_nothing(void **state)
{
    (void)state;
    sst_physics *chain = sprung_chain(1);
    sst_world *grown;
    sst_world *alone;
    assert_int_equal(sst_world_create(chain, NULL, &grown), SST_OK);
    assert_int_equal(sst_world_create(chain, NULL, &alone), SST_OK);
    assert_int_equal(sst_world_run(grown, 0.2), SST_OK);
    assert_int_equal(sst_world_add(grown, chain, (sst_pose){{0, 9, 0}, SST_NO_TURN}), SST_OK);
    assert_int_equal(sst_world_run(grown, 0.5), SST_OK);
    assert_int_equal(sst_world_run(alone, 0.3), SST_OK);
    sst_vec3 young = sst_add(sst_world_body(alone, 3).pose.position, (sst_vec3){0, 9, 0});
    assert_true(sst_distance(sst_world_body(grown, 7).pose.position, young) < 1e-7);
    assert_int_equal(sst_world_run(alone, 0.5), SST_OK);
    assert_true(sst_distance(sst_world_body(grown, 3).pose.position,
                             sst_world_body(alone, 3).pose.position) < 1e-4);
    sst_world_close(grown);
    sst_world_close(alone);
    sst_physics_destroy(chain);
}

int main(int count, char **arguments)
{
    kept_folder = count > 1 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mechanisms_survive_every_encoding),
        cmocka_unit_test(mechanisms_run_and_mujoco_loads_their_mjcf),
        cmocka_unit_test(mujoco_moves_the_mjcf_as_we_move_the_description),
        cmocka_unit_test(what_is_impossible_or_has_no_form_is_refused_by_name),
        cmocka_unit_test(adding_to_a_running_world_disturbs_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
