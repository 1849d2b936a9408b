// MJCF goes through USD into our engine, and must then do what MuJoCo does with the same file.
#include <glob.h>
#include <mujoco/mujoco.h>

#include "physics/physics.h"
#include "simstage/world.h"
#include "support/support.h"

#define STEP 2e-4
#define GYMNASIUM                                                                                  \
    PROJECT_DIR "/.env/test/lib/python3.[1-9][0-9]/site-packages/gymnasium/envs/mujoco/assets"

// One file in both engines.
typedef struct {
    const char *file;
    sst_text log;
    sst_physics *physics;
    sst_world *world;
    mjModel *model;
    mjData *data;
} both_engines;

static void harden(mjtNum *references, mjtNum *impedances, mjtSize count)
{
    for (mjtSize i = 0; i < count; i++) {
        references[mjNREF * i] = 4 * STEP;
        references[mjNREF * i + 1] = 2;
        impedances[mjNIMP * i] = impedances[mjNIMP * i + 1] = 0.9999;
    }
}

// MuJoCo's constraints are soft, so they are made as hard as the step allows, and overdamped so
// that they do not rebound. We have no margins.
static mjModel *load_in_mujoco(const char *file)
{
    char error[1000] = "";
    mjModel *model = mj_loadXML(file, NULL, error, sizeof error);
    if (!model) {
        fail_msg("%s", error);
        abort();
    }

    model->opt.timestep = STEP;
    model->opt.integrator = mjINT_IMPLICITFAST;
    harden(model->jnt_solref, model->jnt_solimp, model->njnt);
    harden(model->dof_solref, model->dof_solimp, model->nv);
    harden(model->eq_solref, model->eq_solimp, model->neq);
    harden(model->tendon_solref_lim, model->tendon_solimp_lim, model->ntendon);
    harden(model->geom_solref, model->geom_solimp, model->ngeom);
    mju_zero(model->geom_margin, (int)model->ngeom);
    return model;
}

// We read `ours` with a choice of base, and MuJoCo reads `theirs`.
static void open_both(both_engines *both, const char *ours, sst_base base, const char *theirs)
{
    *both = (both_engines){.file = ours, .model = load_in_mujoco(theirs)};
    both->data = mj_makeData(both->model);

    sst_open_options options = sst_open_defaults();
    options.sink = logging_sink(&both->log);
    options.import.base = base;
    sst_stage *stage;
    if (sst_stage_open(ours, &options, &stage) || sst_physics_read(stage, &both->physics)) {
        fail_msg("%s", sst_text_string(&both->log));
        abort();
    }
    sst_stage_close(stage);
}

static void close_both(both_engines *both)
{
    sst_world_close(both->world);
    sst_physics_destroy(both->physics);
    mj_deleteData(both->data);
    mj_deleteModel(both->model);
    free(both->log.items);
}

// Both start from the first keyframe, if there is one, and get the same seeded controls.
static void run_both(both_engines *both, double seconds)
{
    if (both->model->nkey) {
        mj_resetDataKeyframe(both->model, both->data, 0);
        sst_physics_start_from(both->physics, 0);
    }
    sst_world_options options = sst_world_defaults();
    options.step = STEP;
    assert_int_equal(sst_world_create(both->physics, &options, &both->world), SST_OK);

    uint64_t seed = 1;
    assert_int_equal(both->physics->scene.actuator_count, both->model->nu);
    for (int i = 0; i < both->model->nu; i++) {
        both->data->ctrl[i] = random_between(&seed, -0.3, 0.3);
        sst_actuator_input input = {.control = both->data->ctrl[i]};
        assert_int_equal(sst_world_actuate(both->world, i, input), SST_OK);
    }

    assert_int_equal(sst_world_run(both->world, seconds), SST_OK);
    while (both->data->time < seconds - STEP / 2) {
        mj_step(both->model, both->data);
    }
    mj_kinematics(both->model, both->data);
}

// Each body that moves in MuJoCo has its mass, and ends within 2 % of the greatest motion. A turn
// counts as the motion of a point 10 cm out.
static void assert_alike(const both_engines *both)
{
    const sst_scene *scene = &both->physics->scene;
    double reach = 0;
    double worst = 0;
    for (int i = 0; i < (int)scene->body_count; i++) {
        int same = mj_name2id(both->model, mjOBJ_BODY, scene->bodies[i].label.name);
        if (same < 0 || both->model->body_mass[same] == 0) {
            continue;
        }

        const mjtNum *p = both->data->xpos + 3 * (size_t)same;
        const mjtNum *q = both->data->xquat + 4 * (size_t)same;
        sst_pose theirs = {{p[0], p[1], p[2]}, {q[0], q[1], q[2], q[3]}};
        sst_body_state ours = sst_world_body(both->world, i);
        sst_pose motion = sst_pose_in(scene->bodies[i].pose, theirs);
        sst_pose error = sst_pose_in(ours.pose, theirs);
        reach = fmax(reach, sst_length(motion.position) +
                                0.1 * sst_length(sst_quat_to_turn(motion.orientation)));
        worst = fmax(worst, sst_length(error.position) +
                                0.1 * sst_length(sst_quat_to_turn(error.orientation)));
        assert_true(fabs(scene->bodies[i].mass.mass / both->model->body_mass[same] - 1) < 1e-6);
    }

    if (!(reach > 1e-3 && worst < 0.02 * reach)) {
        fail_msg("%s: a body is %g m off, in a motion of %g m", both->file, worst, reach);
    }
}

static const char *write_model(const char *name, const char *content)
{
    sst_text text = {0};
    sst_text_format(&text, "<mujoco>%s</mujoco>", content);
    const char *file = scratch_file(name, sst_text_string(&text));
    free(text.items);
    return file;
}

// The ant and the humanoids start outside their limits, from which each engine recovers in its way.
static void gymnasium_moves_as_in_mujoco(void **state)
{
    (void)state;
    glob_t found;
    if (glob(GYMNASIUM "/{half_cheetah,hopper,inverted_double_pendulum,pusher_v5,reacher,"
                       "walker2d}.xml",
             GLOB_BRACE, NULL, &found) != 0) {
        print_message("Gymnasium is absent from .env/test\n");
        skip();
    }

    assert_true(found.gl_pathc == 6);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        both_engines both;
        open_both(&both, found.gl_pathv[i], SST_BASE_AS_WRITTEN, found.gl_pathv[i]);
        run_both(&both, 0.2);
        assert_alike(&both);
        close_both(&both);
    }
    globfree(&found);
}

#define ROD "<geom type='capsule' size='.02' fromto='0 0 0 .3 0 0' contype='0' conaffinity='0'/>"
#define ARM(first, second)                                                                         \
    "<worldbody><site name='top' pos='0 0 .4'/>"                                                   \
    "<body name='upper' euler='10 20 30'>" first ROD "<site name='middle' pos='.2 0 .05'/>"        \
    "<body name='lower' pos='.3 0 0'>" second ROD "<site name='tip' pos='.3 0 0'/>"                \
    "</body></body></worldbody>"
#define HINGES ARM("<joint name='a' axis='0 1 0'/>", "<joint name='b' axis='0 1 1'/>")

static const struct {
    const char *name, *content;
} features[] = {
    {"passive.xml",
     ARM("<joint axis='1 2 0' pos='0 .1 0' ref='20' springref='50' stiffness='2' armature='.02'/>",
         "<joint axis='0 1 0' range='-5 5' damping='.01' frictionloss='.01'/>")},
    {"stacked.xml", ARM("<joint type='slide' axis='1 0 1' stiffness='30'/><joint axis='0 1 0'/>"
                        "<joint axis='0 0 1' pos='.1 0 0'/>",
                        "<joint type='ball' damping='.02' stiffness='.3'/>")},
    {"free.xml", ARM("<joint type='free' damping='.3' armature='.01'/>", "<joint axis='0 1 0'/>")},
    {"servos.xml", HINGES "<actuator><position joint='a' kp='20' dampratio='.5' forcerange='-2 2'/>"
                          "<intvelocity joint='b' kp='9' actrange='-1 1' gear='2'/>"
                          "<general joint='b' dyntype='filter' dynprm='.1' gainprm='3'/>"
                          "<motor site='tip' gear='0 9 9 1 0 0' ctrlrange='-.01 .01'/></actuator>"},
    {"tendons.xml",
     HINGES "<tendon><fixed name='sum' stiffness='1'><joint joint='a' coef='1'/>"
            "<joint joint='b' coef='-2'/></fixed><spatial range='0 .95' damping='1'>"
            "<site site='top'/><site site='middle'/><pulley divisor='2'/><site site='top'/>"
            "<site site='tip'/></spatial></tendon>"
            "<actuator><velocity tendon='sum' kv='.5'/></actuator>"},
    {"coupled.xml",
     HINGES "<equality><joint joint1='b' joint2='a' polycoef='0 -1 .5 0 0'/></equality>"},
    {"loop.xml",
     ARM("<joint type='ball'/>",
         "<joint type='ball'/>") "<equality><connect body1='lower' anchor='.3 .1 0'/></equality>"},
    {"keyed.xml",
     ARM("<freejoint/>", "<joint type='ball'/>") "<keyframe><key qpos='0 0 1 .6 0 .8 0 .8 .6 0 0' "
                                                 "qvel='1 0 2 3 1 0 0 2 4'/></keyframe>"},
    {"sliding.xml",
     "<option gravity='4 0 -9' cone='elliptic'/><worldbody><geom type='plane' size='1 1 1' "
     "friction='.2'/><body name='ball' pos='0 0 .1' gravcomp='.3'><freejoint/>"
     "<geom size='.1' friction='.1'/></body><body name='puck' pos='0 1 .1'><freejoint/>"
     "<geom size='.1' condim='1' priority='1'/></body></worldbody>"}};

static void each_feature_moves_as_in_mujoco(void **state)
{
    (void)state;
    for (size_t i = 0; i < SST_COUNT(features); i++) {
        both_engines both;
        const char *file = write_model(features[i].name, features[i].content);
        open_both(&both, file, SST_BASE_AS_WRITTEN, file);
        assert_null(strstr(sst_text_string(&both.log), "mjcf/not-simulated"));
        run_both(&both, 0.3);
        assert_alike(&both);
        close_both(&both);
    }
}

// The links overlap at the joint, and a loose ball falls beside the robot.
#define ROBOT(root_joint)                                                                          \
    "<worldbody><geom type='plane' size='1 1 1'/><body name='root' pos='0 0 .12'>" root_joint      \
    "<geom type='box' size='.2 .2 .1'/><body name='arm' pos='0 0 .1'><joint axis='0 1 0'/>"        \
    "<geom size='.05' pos='.03 0 .02'/></body></body>"                                             \
    "<body name='ball' pos='1 0 1'><freejoint/><geom size='.1'/></body></worldbody>"
#define EXCLUDED "<contact><exclude body1='root' body2='arm'/></contact>"

static void a_chosen_base_moves_as_if_it_were_written(void **state)
{
    (void)state;
    static const struct {
        sst_base base;
        const char *ours, *theirs;
    } cases[] = {{SST_BASE_FIXED, ROBOT("<freejoint/>"), ROBOT("") EXCLUDED},
                 {SST_BASE_FLOATING, ROBOT(""), ROBOT("<freejoint/>")}};
    for (size_t i = 0; i < SST_COUNT(cases); i++) {
        both_engines both;
        char *ours = strdup(write_model("ours.xml", cases[i].ours));
        open_both(&both, ours, cases[i].base, write_model("theirs.xml", cases[i].theirs));
        run_both(&both, 0.2);
        assert_alike(&both);
        close_both(&both);
        free(ours);
    }
}

// ---- What touches what ----

enum { TANGLED_BODIES = 7, TANGLED_GEOMS = 2 * TANGLED_BODIES };

// Spheres that all overlap, on a random tree with random masks, exclusions and pairs.
static const char *write_tangle(uint64_t seed)
{
    static const char *const joints[] = {"", "<joint/>", "<joint type='ball'/>",
                                         "<joint type='slide'/><joint axis='1 0 0'/>"};
    sst_text text = {0};
    sst_text_add(&text, "<worldbody>");
    int depth = 0;
    for (int i = 0; i < TANGLED_BODIES; i++) {
        for (; depth > 0 && random_below(&seed, 3) == 0; depth--) {
            sst_text_add(&text, "</body>");
        }
        sst_text_format(&text, "<body name='b%d'>%s", i, joints[random_below(&seed, 4)]);
        depth++;
        for (int k = 2 * i; k < 2 * i + 2; k++) {
            size_t type = random_below(&seed, 4);
            sst_text_format(&text,
                            "<geom name='g%d' size='1' pos='.1 %d.0e-2 %de-3' contype='%zu' "
                            "conaffinity='%zu'/>",
                            k, k, k * k, type, random_below(&seed, 4));
        }
    }
    for (; depth > 0; depth--) {
        sst_text_add(&text, "</body>");
    }

    sst_text_add(&text, "</worldbody><contact>");
    for (size_t i = 0; i < 2; i++) {
        sst_text_format(&text, "<exclude body1='b%zu' body2='b%zu'/>", i,
                        2 + random_below(&seed, TANGLED_BODIES - 2));
        sst_text_format(&text, "<pair geom1='g%zu' geom2='g%zu'/>", 2 * i,
                        4 + random_below(&seed, TANGLED_GEOMS - 4));
    }
    sst_text_add(&text, "</contact>");
    const char *file = write_model("tangle.xml", sst_text_string(&text));
    free(text.items);
    return file;
}

// A contact between geoms that cannot move apart changes nothing, so it is not counted.
static void note_contact(const mjModel *model, int a, int b, bool *touching)
{
    const int *welds = model->body_weldid;
    if (welds[model->geom_bodyid[a]] != welds[model->geom_bodyid[b]]) {
        touching[SST_MIN(a, b) * TANGLED_GEOMS + SST_MAX(a, b)] = true;
    }
}

static void the_same_geoms_touch_as_in_mujoco(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        both_engines both;
        const char *file = write_tangle(seed);
        open_both(&both, file, SST_BASE_AS_WRITTEN, file);

        bool theirs[TANGLED_GEOMS * TANGLED_GEOMS] = {0};
        mj_kinematics(both.model, both.data);
        mj_collision(both.model, both.data);
        for (int i = 0; i < both.data->ncon; i++) {
            const int *geoms = both.data->contact[i].geom;
            note_contact(both.model, geoms[0], geoms[1], theirs);
        }

        bool ours[TANGLED_GEOMS * TANGLED_GEOMS] = {0};
        assert_int_equal(sst_world_create(both.physics, NULL, &both.world), SST_OK);
        (void)sst_world_run(both.world, 1e-6);
        size_t count;
        const sst_contact *contacts = sst_world_contacts(both.world, &count);
        const sst_collider *colliders = both.physics->scene.colliders;
        for (const sst_contact *it = contacts; it < contacts + count; it++) {
            note_contact(both.model,
                         mj_name2id(both.model, mjOBJ_GEOM, colliders[it->colliders[0]].label.name),
                         mj_name2id(both.model, mjOBJ_GEOM, colliders[it->colliders[1]].label.name),
                         ours);
        }

        for (int i = 0; i < TANGLED_GEOMS * TANGLED_GEOMS; i++) {
            if (ours[i] != theirs[i]) {
                fail_msg("seed %d: g%d and g%d touch only %s", (int)seed, i / TANGLED_GEOMS,
                         i % TANGLED_GEOMS, ours[i] ? "here" : "in MuJoCo");
            }
        }
        close_both(&both);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gymnasium_moves_as_in_mujoco),
                                       cmocka_unit_test(each_feature_moves_as_in_mujoco),
                                       cmocka_unit_test(a_chosen_base_moves_as_if_it_were_written),
                                       cmocka_unit_test(the_same_geoms_touch_as_in_mujoco)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
