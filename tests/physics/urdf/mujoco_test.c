// Robots of example-robot-data must weigh, start and move as they do when MuJoCo reads their URDF.
#include <mujoco/mujoco.h>

#include "base/file.h"
#include "physics/physics.h"
#include "simstage/world.h"
#include "support/support.h"

#define ROBOTS PROJECT_DIR "/.env/test/share/example-robot-data/robots/"
#define SECONDS 0.03 // No joint reaches its greatest speed so soon.
enum { STEPS = 300 };

// Gravity leans, so that an upright robot moves too.
static const sst_vec3 gravity = {3, -4, -8};

static void delete_all(mjSpec *spec, mjtObj type)
{
    for (mjsElement *it = mjs_firstElement(spec, type); it; it = mjs_firstElement(spec, type)) {
        assert_int_equal(mjs_delete(spec, it), 0);
    }
}

// The model has no shapes, since MuJoCo reads no Collada, and its limits and friction are hard.
static mjModel *load_in_mujoco(const char *file)
{
    char error[1000] = "";
    mjSpec *spec = mj_parseXML(file, NULL, error, sizeof error);
    assert_non_null(spec);
    spec->compiler.fusestatic = 0;
    delete_all(spec, mjOBJ_GEOM);
    delete_all(spec, mjOBJ_MESH);
    mjModel *model = mj_compile(spec, NULL);
    if (!model) {
        fail_msg("%s", mjs_getError(spec));
    }
    mj_deleteSpec(spec);

    model->opt.timestep = SECONDS / STEPS;
    model->opt.integrator = mjINT_IMPLICITFAST;
    memcpy(model->opt.gravity, &gravity, sizeof gravity);
    for (int i = 0; i < model->njnt; i++) {
        model->jnt_solref[mjNREF * i] = model->dof_solref[mjNREF * i] = 2 * model->opt.timestep;
        for (int k = 0; k < 2; k++) {
            model->jnt_solimp[mjNIMP * i + k] = model->dof_solimp[mjNIMP * i + k] = 0.9999;
        }
    }
    return model;
}

static sst_world *load_in_simstage(const char *file)
{
    sst_stage *stage;
    sst_physics *physics;
    assert_int_equal(sst_stage_open(file, NULL, &stage), SST_OK);
    assert_int_equal(sst_physics_read(stage, &physics), SST_OK);
    sst_physics_set_gravity(physics, gravity);

    sst_world *world;
    sst_world_options options = sst_world_defaults();
    options.step = SECONDS / STEPS;
    assert_int_equal(sst_world_create(physics, &options, &world), SST_OK);
    sst_physics_destroy(physics);
    sst_stage_close(stage);
    return world;
}

static sst_vec3 vector_at(const mjtNum *array, int index)
{
    return (sst_vec3){array[3 * index], array[3 * index + 1], array[3 * index + 2]};
}

// The greatest distance between a body of ours and the same link in MuJoCo.
static double greatest_miss(const sst_world *world, const mjModel *model, const mjData *data)
{
    double miss = 0;
    const sst_scene *scene = sst_world_scene(world);
    for (int body = 0; body < (int)scene->body_count; body++) {
        int link = mj_name2id(model, mjOBJ_BODY, scene->bodies[body].label.name);
        assert_true(link > 0);
        sst_body_state state = sst_world_body(world, body);
        miss = sst_most(miss, sst_distance(state.pose.position, vector_at(data->xpos, link)));
        if (model->body_weldid[link] && model->body_mass[link] > 1e-6) {
            assert_double_equal(state.mass.mass / model->body_mass[link], 1, 1e-6);
        }
    }
    return miss;
}

static void moves_as_in_mujoco(void **state)
{
    const char *file = *state;
    if (!sst_file_exists(file)) {
        print_message("example-robot-data is absent\n");
        skip();
    }
    mjModel *model = load_in_mujoco(file);
    mjData *data = mj_makeData(model);
    sst_world *world = load_in_simstage(file);
    mj_kinematics(model, data);
    assert_double_equal(greatest_miss(world, model, data), 0, 1e-6);

    for (int i = 0; i < STEPS; i++) {
        mj_step(model, data);
    }
    mj_kinematics(model, data);
    double reach = greatest_miss(world, model, data);
    assert_true(reach > 1e-4);
    assert_int_equal(sst_world_run(world, SECONDS), SST_OK);
    assert_double_equal(greatest_miss(world, model, data) / reach, 0, 0.02);

    sst_world_close(world);
    mj_deleteData(data);
    mj_deleteModel(model);
}

#define ROBOT(file) {file, moves_as_in_mujoco, NULL, NULL, ROBOTS file}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROBOT("ur_description/urdf/ur5_robot.urdf"), ROBOT("xarm_description/urdf/xarm7.urdf"),
        ROBOT("solo_description/robots/solo12.urdf"),
        ROBOT("double_pendulum_description/urdf/double_pendulum_continuous.urdf"),
        ROBOT("alexander_description/urdf/alexander_v1.lowerBodyOnly.urdf")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
