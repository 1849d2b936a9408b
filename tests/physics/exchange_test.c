// With a folder as its argument, this only writes a few files there, for OpenUSD to judge.
#include <mujoco/mujoco.h>
#include <stdio.h>

#include "physics/joint.h"
#include "simstage/world.h"
#include "support/mechanism.h"
#include "support/robot.h"

enum { SEEDS = 60, KEPT_SEEDS = 10 };

static const char *kept_folder;
static unsigned written_seeds = SEEDS;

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
        if (body->carries != SST_NONE) {
            continue;
        }
        begin(digest, "body", body->label.name);
        PUT(digest, body->max_speed, body->max_spin, body->locked, XYZ(body->surface_velocity),
            XYZ(body->surface_spin), body->surface_in_world);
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
        PUT(digest, collider->patch_radius, collider->shell, collider->shell_thickness,
            collider->contact_dimension, collider->priority);
        put_geometry(digest, collider->geometry);
        put_mass(digest, collider->mass);
    }
    for (size_t i = 0; i < scene->material_count; i++) {
        const sst_material *material = &scene->materials[i];
        begin(digest, "material", material->label.name);
        PUT(digest, material->static_friction, material->dynamic_friction, material->restitution,
            material->density, material->friction_rule, material->restitution_rule,
            material->torsional_friction, material->rolling_friction);
    }
}

static void put_freedom(scene_digest *digest, const sst_freedom *freedom)
{
    const sst_drive *drive = &freedom->drive;
    PUT(digest, freedom->low, freedom->high, freedom->armature, freedom->damping, freedom->friction,
        freedom->max_speed, freedom->position, freedom->velocity, freedom->static_friction,
        freedom->friction_per_force, freedom->friction_per_torque, freedom->stiffness,
        freedom->rest, freedom->per_inertia, freedom->limit_stiffness, freedom->limit_damping,
        freedom->actuator_range[0], freedom->actuator_range[1]);
    PUT(digest, drive->enabled, drive->acceleration, drive->stiffness, drive->damping,
        drive->max_force, drive->position, drive->velocity, sst_track_at(drive->positions, 0.3, 0),
        drive->resistance, drive->no_load_speed, drive->droop);
}

// A link between stacked joints has no prim to keep its name, so it goes by the body that it
// carries.
static void put_end(scene_digest *digest, int body)
{
    int carried = body == SST_NONE ? SST_NONE : digest->scene->bodies[body].carries;
    PUT(digest, carried == SST_NONE ? NAME(digest, bodies, body) : -NAME(digest, bodies, carried));
    put_pose(digest, sst_pose_of(digest->scene, body));
}

static void put_constraints(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        begin(digest, "joint", joint->label.name);
        PUT(digest, joint->type, joint->axis, joint->cone[0], joint->cone[1], joint->break_force,
            joint->break_torque, joint->enabled, joint->collide, joint->excluded);
        for (int side = 0; side < 2; side++) {
            put_end(digest, joint->bodies[side]);
            put_pose(digest, joint->frames[side]);
        }
        for (int k = 0; k < SST_FREEDOMS; k++) {
            put_freedom(digest, &joint->freedoms[k]);
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        begin(digest, "coupling", scene->joints[coupling->joints[0]].label.name);
        PUT(digest, NAME(digest, joints, coupling->joints[1]), coupling->gearing, coupling->offset,
            coupling->meshed, coupling->stiffness, coupling->damping, coupling->per_inertia,
            coupling->higher[0], coupling->higher[1], coupling->higher[2],
            sst_coupling_freedom(coupling, scene->joints, 0),
            sst_coupling_freedom(coupling, scene->joints, 1));
    }
}

static void put_filters(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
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

// PhysX's tendons have sites of their own, so a tendon is known by where its sites are.
static void put_tendon(scene_digest *digest, const sst_tendon *tendon)
{
    begin(digest, "tendon", tendon->label.name);
    PUT(digest, tendon->offset, tendon->stiffness, tendon->rest[0], tendon->rest[1],
        tendon->damping, tendon->friction, tendon->armature, tendon->low, tendon->high,
        tendon->limit_stiffness, tendon->actuator_range[0], tendon->actuator_range[1],
        tendon->enabled);
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        PUT(digest, NAME(digest, joints, term->joint), term->gearing, term->lever);
    }
    for (size_t i = 0; i < tendon->site_count; i++) {
        const sst_site *site = &digest->scene->sites[tendon->sites[i].site];
        PUT(digest, NAME(digest, bodies, site->body), XYZ(site->pose.position),
            tendon->sites[i].gearing);
    }
}

static void put_actuator(scene_digest *digest, const sst_actuator *it)
{
    begin(digest, "actuator", it->label.name);
    PUT(digest, NAME(digest, joints, it->joint), NAME(digest, tendons, it->tendon),
        NAME(digest, sites, it->site), it->gear, it->offset, XYZ(it->site_force),
        XYZ(it->site_torque), it->integral_gain, it->integral_limit, it->activation, it->lag,
        it->delay, it->stall_force, it->no_load_speed, sst_track_at(it->force_limits, 0, 0),
        it->enabled);
    put(digest, it->gain, 3);
    put(digest, it->bias, 3);
    put(digest, it->control_range, 2);
    put(digest, it->activation_range, 2);
    put(digest, it->force_range, 2);
}

static void put_state(scene_digest *digest, const sst_named_state *state)
{
    const sst_scene *scene = digest->scene;
    for (size_t i = 0; i < state->joint_count; i++) {
        const sst_joint_setting *it = &state->joints[i];
        begin(digest, state->label.name, scene->joints[it->joint].label.name);
        sst_text_format(&digest->key, " %d", it->freedom);
        PUT(digest, it->position, it->velocity);
    }
    for (size_t i = 0; i < state->body_count; i++) {
        const sst_body_setting *it = &state->bodies[i];
        begin(digest, state->label.name, scene->bodies[it->body].label.name);
        PUT(digest, XYZ(it->velocity), XYZ(it->angular_velocity));
        put_pose(digest, it->pose);
    }
    for (size_t i = 0; i < state->actuator_count; i++) {
        const sst_actuator_setting *it = &state->actuators[i];
        begin(digest, state->label.name, scene->actuators[it->actuator].label.name);
        PUT(digest, it->control, it->activation);
    }
}

static void put_mechanism(scene_digest *digest)
{
    put_solids(digest);
    put_constraints(digest);
    put_filters(digest);
    put_visuals(digest);
}

static void put_robot(scene_digest *digest)
{
    const sst_scene *scene = digest->scene;
    put_solids(digest);
    put_constraints(digest);
    for (size_t i = 0; i < scene->site_count; i++) {
        if (sst_starts_with(scene->sites[i].label.name, "site")) {
            begin(digest, "site", scene->sites[i].label.name);
            PUT(digest, NAME(digest, bodies, scene->sites[i].body));
            put_pose(digest, scene->sites[i].pose);
        }
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        put_tendon(digest, &scene->tendons[i]);
    }
    for (size_t i = 0; i < scene->actuator_count; i++) {
        put_actuator(digest, &scene->actuators[i]);
    }
    for (size_t i = 0; i < scene->state_count; i++) {
        put_state(digest, &scene->states[i]);
    }
}

static void assert_same(const sst_physics *first, const sst_physics *second,
                        void (*put_all)(scene_digest *digest))
{
    scene_digest digest = {0};
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        digest.scene = sst_physics_scene(i ? second : first);
        digest.compares = i;
        digest.count = 0;
        put_all(&digest);
        counts[i] = digest.count;
    }
    assert_int_equal(counts[0], counts[1]);
    sst_map_free(&digest.numbers);
    free(digest.key.items);
}

// A turned body with a velocity, and an actuator's group, each get a note about other engines.
static void assert_nothing_amiss(sst_text *log)
{
    for (const char *line = sst_text_string(log); *line; line = strchr(line, '\n') + 1) {
        if (!sst_among_words(line, strcspn(line, " "),
                             "physics/velocity-axes physics/other-engine")) {
            fail_msg("%s", line);
        }
    }
}

static sst_physics *through_file(sst_physics *physics, const char *file, sst_text *log)
{
    sst_open_options options = sst_open_defaults();
    options.sink = logging_sink(log);
    sst_stage *stage;
    sst_physics *read = NULL;
    if (sst_physics_save(physics, file) || sst_stage_open(file, &options, &stage) ||
        sst_physics_read(stage, &read)) {
        fail_msg("%s", sst_text_string(log));
        abort();
    }
    sst_stage_close(stage);
    return read;
}

static void mechanisms_survive_every_encoding(void **state)
{
    (void)state;
    static const char *const extensions[] = {".usda", ".usdc", ".usdz"};
    for (unsigned trial = 0; trial < 3 * written_seeds; trial++) {
        sst_text log = {0};
        sst_physics *original = random_mechanism(trial / 3, trial % 3 == 2, logging_sink(&log));
        char name[1024];
        const char *file = name;
        if (kept_folder) {
            (void)snprintf(name, sizeof name, "%s/%u%s", kept_folder, trial, extensions[trial % 3]);
        } else {
            (void)snprintf(name, sizeof name, "0%s", extensions[trial % 3]);
            file = scratch_path(name);
        }

        sst_physics *clone = sst_physics_clone(original);
        sst_physics *read = through_file(clone, file, &log);
        assert_nothing_amiss(&log);
        assert_same(original, read, put_mechanism);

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

static void robots_survive_usd(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < written_seeds; seed++) {
        sst_text log = {0};
        char name[1024];
        (void)snprintf(name, sizeof name, "%s/robot%u.usda", kept_folder ? kept_folder : "", seed);
        sst_physics *original = random_robot(seed, true, logging_sink(&log));
        sst_physics *read =
            through_file(original, kept_folder ? name : scratch_path("robot.usda"), &log);
        assert_nothing_amiss(&log);
        assert_same(original, read, put_robot);
        free(log.items);
        sst_physics_destroy(original);
        sst_physics_destroy(read);
    }
}

// The index of the item with a name, which may have gained the path of its prim. Each kind of item
// starts with its label.
static int find_label(const void *first, size_t stride, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        const sst_label *label = (const void *)((const char *)first + i * stride);
        if (sst_equal(sst_file_name(label->name), name)) {
            return (int)i;
        }
    }
    fail_msg("nothing is called %s", name);
    return SST_NONE;
}

#define FIND(scene, array, count, name)                                                            \
    find_label((scene)->array, sizeof *(scene)->array, (scene)->count, name)

static sst_world *run_from_home(sst_physics *physics)
{
    sst_world *world;
    sst_physics_start_from(physics, FIND(&physics->scene, states, state_count, "home"));
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
    assert_int_equal(sst_world_run(world, 0.2), SST_OK);
    return world;
}

// MJCF puts the frames of joints elsewhere, so a robot is judged by how its bodies move.
static void robots_survive_usd_to_mjcf_and_back(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS / 2; seed++) {
        sst_text log = {0};
        sst_physics *original = random_robot(seed, false, logging_sink(&log));
        sst_physics *usd = through_file(original, scratch_path("robot.usda"), &log);
        sst_physics *back = through_file(usd, scratch_path("robot.xml"), &log);
        const sst_scene *scenes[] = {&original->scene, &back->scene};
        assert_int_equal(scenes[1]->tendon_count, scenes[0]->tendon_count);
        assert_int_equal(scenes[1]->actuator_count, scenes[0]->actuator_count);

        sst_world *worlds[] = {run_from_home(original), run_from_home(back)};
        for (int i = 0; i < (int)scenes[0]->body_count; i++) {
            const sst_body *body = &scenes[0]->bodies[i];
            if (body->carries != SST_NONE) {
                continue;
            }

            int same = FIND(scenes[1], bodies, body_count, body->label.name);
            sst_pose error = sst_pose_in(sst_world_body(worlds[0], i).pose,
                                         sst_world_body(worlds[1], same).pose);
            double miss =
                sst_length(error.position) + sst_length(sst_quat_to_turn(error.orientation));
            assert_true(fabs(scenes[1]->bodies[same].mass.mass - body->mass.mass) < 1e-6);
            if (!(miss < 1e-4)) {
                fail_msg("seed %u: %s is %g off\n%s", seed, body->label.name, miss,
                         sst_text_string(&log));
            }
        }

        sst_world_close(worlds[0]);
        sst_world_close(worlds[1]);
        free(log.items);
        sst_physics_destroy(original);
        sst_physics_destroy(usd);
        sst_physics_destroy(back);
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
    const struct CMUnitTest writing[] = {cmocka_unit_test(mechanisms_survive_every_encoding),
                                         cmocka_unit_test(robots_survive_usd)};
    if (count > 1) {
        kept_folder = arguments[1];
        written_seeds = KEPT_SEEDS;
        return cmocka_run_group_tests(writing, NULL, NULL);
    }

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(robots_survive_usd_to_mjcf_and_back),
        cmocka_unit_test(mechanisms_run_and_mujoco_loads_their_mjcf),
        cmocka_unit_test(mujoco_moves_the_mjcf_as_we_move_the_description),
        cmocka_unit_test(what_is_impossible_or_has_no_form_is_refused_by_name),
        cmocka_unit_test(adding_to_a_running_world_disturbs_nothing)};
    return cmocka_run_group_tests(writing, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
