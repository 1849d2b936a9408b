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
    bool compares; // With the numbers that are there; otherwise it stores them.
    size_t count;
} digest;

static void put(digest *self, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sst_text_add(&self->key, ".");
        sst_word *slot =
            sst_map_at(&self->numbers, 1, sst_hash_bytes(self->key.items, self->key.count));
        double stored;
        memcpy(&stored, slot, sizeof stored);
        if (self->compares && stored != numbers[i] && !(isnan(stored) && isnan(numbers[i])) &&
            !(fabs(stored - numbers[i]) < 2e-6 * fmax(1, fabs(stored)))) {
            fail_msg("%s was %g and is %g", sst_text_string(&self->key), stored, numbers[i]);
        }
        memcpy(slot, &numbers[i], sizeof stored);
        self->count++;
    }
}

#define PUT(self, ...) put(self, (double[]){__VA_ARGS__}, SST_COUNT(((double[]){__VA_ARGS__})))
#define XYZ(v) (v).x, (v).y, (v).z
#define NAME(self, array, index)                                                                   \
    ((index) == SST_NONE ? 0 : number_of((self)->scene->array[index].label))

static double number_of(sst_label label)
{
    return (double)(sst_hash_bytes(label.name, strlen(label.name)) % 9973);
}

static void begin(digest *self, const char *kind, const char *name)
{
    self->key.count = 0;
    sst_text_format(&self->key, "%s %s", kind, name);
}

static void put_pose(digest *self, sst_pose pose)
{
    sst_mat3 m = sst_mat3_from_quat(pose.orientation);
    PUT(self, XYZ(pose.position), XYZ(m.x), XYZ(m.y));
}

static void put_mass(digest *self, sst_mass it)
{
    PUT(self, it.mass, it.density, XYZ(it.inertia));
    put_pose(self, (sst_pose){it.centre, sst_quat_unit(it.axes)});
}

static void put_geometry(digest *self, sst_geometry it)
{
    PUT(self, it.form, NAME(self, bodies, it.body));
    put_pose(self, it.pose);
    if (it.form != SST_MESH) {
        PUT(self, XYZ(it.half));
        return;
    }
    const sst_mesh *mesh = &self->scene->meshes[it.mesh];
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        PUT(self, XYZ(mesh->points[mesh->corners[i]]));
        if (mesh->normals) {
            PUT(self, XYZ(mesh->normals[i]), mesh->uvs[2 * i], mesh->uvs[2 * i + 1]);
        }
    }
}

static void put_solids(digest *self)
{
    const sst_scene *scene = self->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_body *it = &scene->bodies[i];
        begin(self, "body", it->label.name);
        PUT(self, it->motion, XYZ(it->velocity), XYZ(it->angular_velocity), it->linear_damping,
            it->angular_damping, it->gravity_scale, it->asleep, it->articulation,
            it->self_collision);
        put_pose(self, it->pose);
        put_pose(self, sst_body_pose_at(it, 0.3));
        put_mass(self, it->mass);
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *it = &scene->colliders[i];
        begin(self, "collider", it->label.name);
        PUT(self, it->approximation, NAME(self, materials, it->material), it->enabled, it->trigger,
            it->reported);
        put_geometry(self, it->geometry);
        put_mass(self, it->mass);
    }
    for (size_t i = 0; i < scene->material_count; i++) {
        const sst_material *it = &scene->materials[i];
        begin(self, "material", it->label.name);
        PUT(self, it->static_friction, it->dynamic_friction, it->restitution, it->density,
            it->friction_rule, it->restitution_rule);
    }
}

static void put_links(digest *self)
{
    const sst_scene *scene = self->scene;
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *it = &scene->joints[i];
        begin(self, "joint", it->label.name);
        PUT(self, it->type, it->axis, NAME(self, bodies, it->bodies[0]),
            NAME(self, bodies, it->bodies[1]), it->cone[0], it->cone[1], it->break_force,
            it->break_torque, it->enabled, it->collide, it->excluded);
        put_pose(self, it->frames[0]);
        put_pose(self, it->frames[1]);
        for (const sst_freedom *way = it->freedoms; way < it->freedoms + SST_FREEDOMS; way++) {
            const sst_drive *drive = &way->drive;
            PUT(self, way->low, way->high, way->armature, way->damping, way->friction,
                way->max_speed, way->position, way->velocity, drive->enabled, drive->acceleration,
                drive->stiffness, drive->damping, drive->max_force, drive->position,
                drive->velocity, sst_track_at(drive->positions, 0.3, 0));
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *it = &scene->couplings[i];
        begin(self, "coupling", scene->joints[it->joints[0]].label.name);
        PUT(self, NAME(self, joints, it->joints[1]), it->gearing, it->offset, it->meshed);
    }
    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *it = &scene->groups[i];
        begin(self, "group", it->label.name);
        PUT(self, it->collider_count, it->filtered_count, NAME(self, colliders, it->colliders[0]),
            NAME(self, groups, it->filtered[0]), it->inverted);
    }
    begin(self, "scene", "");
    PUT(self, scene->up, XYZ(scene->gravity), scene->filter_count,
        NAME(self, bodies, scene->filters->bodies[0]),
        NAME(self, colliders, scene->filters->colliders[1]));
}

static void put_sights(digest *self)
{
    const sst_scene *scene = self->scene;
    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_visual *it = &scene->visuals[i];
        begin(self, "visual", it->label.name);
        PUT(self, NAME(self, looks, it->look), it->visible, it->double_sided);
        put_geometry(self, it->geometry);
    }
    const sst_look *look = scene->looks;
    begin(self, "look", look->label.name);
    PUT(self, XYZ(look->colour), XYZ(look->emission), look->roughness, look->metallic,
        look->opacity);
    for (int i = 0; i < SST_MAPS; i++) {
        const sst_texture *map = look->maps[i] == SST_NONE ? NULL : &scene->textures[look->maps[i]];
        PUT(self, NAME(self, textures, look->maps[i]), look->channels[i],
            map ? sst_hash_bytes(map->bytes, map->size) % 9973 : 0);
    }
    const sst_camera *it = scene->cameras;
    begin(self, "camera", it->label.name);
    PUT(self, NAME(self, bodies, it->body), it->orthographic, it->width, it->height, it->nearest,
        it->farthest);
    put_pose(self, it->pose);
}

static void assert_same(const sst_physics *first, const sst_physics *second)
{
    digest self = {0};
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        self.scene = sst_physics_scene(i ? second : first);
        self.compares = i;
        self.count = 0;
        put_solids(&self);
        put_links(&self);
        put_sights(&self);
        counts[i] = self.count;
    }
    assert_int_equal(counts[0], counts[1]);
    sst_map_free(&self.numbers);
    free(self.key.items);
}

static void mechanisms_survive_every_encoding(void **state)
{
    (void)state;
    static const char *const extensions[] = {".usda", ".usdc", ".usdz"};
    for (unsigned trial = 0; trial < 3 * SEEDS; trial++) {
        sst_text log = {0};
        sst_physics *made = random_mechanism(trial / 3, trial % 3 == 2, logging_sink(&log));
        char name[1024];
        bool kept = kept_folder && trial < 3 * KEPT_SEEDS;
        (void)snprintf(name, sizeof name, "%s%s%u%s", kept ? kept_folder : "", kept ? "/" : "",
                       kept ? trial : 0, extensions[trial % 3]);
        const char *file = kept ? name : scratch_path(name);
        sst_physics *clone = sst_physics_clone(made);
        assert_int_equal(sst_physics_save(clone, file), SST_OK);
        sst_open_options options = sst_open_defaults();
        options.sink = logging_sink(&log);
        sst_stage *stage;
        sst_physics *read;
        assert_int_equal(sst_stage_open(file, &options, &stage), SST_OK);
        assert_int_equal(sst_physics_read(stage, &read), SST_OK);
        sst_stage_close(stage);
        assert_string_equal(sst_text_string(&log), "");
        assert_same(made, read);

        void *bytes;
        size_t size;
        sst_file saved;
        assert_int_equal(sst_physics_encode(made, extensions[trial % 3], &bytes, &size), SST_OK);
        assert_int_equal(sst_file_read(file, &saved), 0);
        assert_int_equal(saved.size, size);
        assert_memory_equal(saved.bytes, bytes, size);
        sst_file_close(&saved);
        free(bytes);
        free(log.items);
        sst_physics_destroy(made);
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
        sst_physics *made = random_mechanism(seed, false, logging_sink(&log));
        mj_deleteModel(compile_mjcf(made));
        sst_world *world;
        if (sst_world_create(made, NULL, &world) != SST_OK) {
            fail_msg("seed %d: %s", (int)seed, sst_text_string(&log));
        }
        if (sst_world_run(world, 0.2) != SST_OK) {
            assert_contains(sst_text_string(&log), "engine/unsolved");
            jammed++;
        }
        sst_world_close(world);
        sst_physics_destroy(made);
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
        sst_freedom *way = &joint.freedoms[sst_joint_freedom(&joint)];
        way->drive = (sst_drive){
            .enabled = true, .stiffness = 60, .damping = 4, .max_force = INFINITY, .position = 0.2};
        way->position = 0.1;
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
