// Pictures of a running world, against closed forms.
#include "base/math.h"
#include "simstage/simstage.h"
#include "support/support.h"

enum { WIDTH = 45, HEIGHT = 31, PIXELS = WIDTH * HEIGHT }; // Neither is a whole number of packets.

#define BODY "apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\"]"
#define AT " uniform token[] xformOpOrder = [\"xformOp:translate\"]\n double3 xformOp:translate = "

// In centimetres. A box of 1 m falls under a fixed camera, and a body that falls beside it carries
// a second camera. Both look down, with a view that is as wide as it is far.
static const char scene[] =
    "(upAxis = \"Z\"\n metersPerUnit = 0.01)\n"
    "class Camera \"Lens\" {\n float focalLength = 45\n float horizontalAperture = 45\n"
    " float verticalAperture = 31\n}\n"
    "def Camera \"Above\" (inherits = </Lens>) {\n" AT "(0, 0, 800)\n}\n"
    "def Cube \"Box\" (" BODY ") {\n double size = 100\n"
    " token[] semantics:labels:class = [\"crate\"]\n"
    " color3f[] primvars:displayColor = [(1, 0, 0)]\n" AT "(40, 20, 500)\n}\n"
    "def Xform \"Drone\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsMassAPI\"]) {\n"
    " float physics:mass = 1\n" AT "(2000, 0, 900)\n"
    " def Camera \"Eye\" (inherits = </Lens>) {\n" AT "(0, 0, -10)\n}\n}\n";

typedef struct {
    sst_text log;
    sst_stage *stage;
    sst_world *world;
    sst_renderer *renderer;
    sst_draw_options options;
    sst_camera_view view;
    uint8_t color[3 * PIXELS];
    float depth[PIXELS], normals[3 * PIXELS];
    uint32_t classes[PIXELS], instances[PIXELS];
} studio;

static sst_world *grounded_world(sst_stage *stage)
{
    sst_world_options options = sst_world_defaults();
    options.ground = true;
    sst_world *world;
    assert_int_equal(sst_world_open(stage, &options, &world), SST_OK);
    return world;
}

static int open_studio(void **state)
{
    studio *it = *state = calloc(1, sizeof *it);
    it->stage = open_text(scene, &it->log);
    it->world = grounded_world(it->stage);
    it->options = sst_draw_defaults();
    it->options.width = WIDTH;
    it->options.height = HEIGHT;
    it->options.camera = "/Above";
    return sst_renderer_open(it->stage, &it->renderer) != SST_OK;
}

static int close_studio(void **state)
{
    studio *it = *state;
    sst_world_close(it->world);
    sst_renderer_close(it->renderer);
    sst_stage_close(it->stage);
    free(it->log.items);
    free(it);
    return 0;
}

static sst_status draw(studio *it, sst_world *world)
{
    sst_camera_images images = {it->color, it->depth, it->normals, it->classes, it->instances};
    return sst_renderer_draw(it->renderer, world, &it->options, &images, &it->view);
}

// The camera is over the box's top, so each ray meets that top or else the floor.
static void expect_box_under_camera(const studio *it, double time)
{
    double to_top = 8 - (5.5 - 0.5 * 9.81 * time * time);
    size_t on_box = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        size_t row = i / WIDTH;
        double x = ((double)(i % WIDTH) + 0.5 - 0.5 * WIDTH) / WIDTH * to_top;
        double y = (0.5 * HEIGHT - (double)row - 0.5) / WIDTH * to_top;
        bool is_box = fabs(x - 0.4) < 0.5 && fabs(y - 0.2) < 0.5;
        on_box += is_box;

        assert_true(fabs(it->depth[i] - (is_box ? to_top : 8)) < 1e-5);
        assert_true(fabsf(it->normals[3 * i + 2] - 1) < 1e-6);
        assert_string_equal(sst_renderer_class_name(it->renderer, it->classes[i]),
                            is_box ? "crate" : "");
        assert_string_equal(sst_renderer_instance_path(it->renderer, it->instances[i]),
                            is_box ? "/Box" : "ground");
        assert_int_equal(it->color[3 * i] > it->color[3 * i + 1] + 100, is_box);
    }
    assert_true(on_box > 20);
}

static void a_fixed_camera_sees_a_box_fall(void **state)
{
    studio *it = *state;
    for (int i = 0; i < 4; i++) {
        assert_int_equal(sst_world_run(it->world, 0.23 * i), SST_OK);
        assert_int_equal(draw(it, it->world), SST_OK);
        expect_box_under_camera(it, 0.23 * i);
    }
    assert_true(fabs(it->view.focal_length - WIDTH) < 1e-9);
    assert_true(it->view.centre[0] == 0.5 * WIDTH && it->view.centre[1] == 0.5 * HEIGHT);
}

static void a_camera_goes_with_its_body(void **state)
{
    studio *it = *state;
    it->options.camera = "/Drone/Eye";
    assert_int_equal(sst_world_run(it->world, 1), SST_OK);
    assert_int_equal(draw(it, it->world), SST_OK);

    double height = 8.9 - 0.5 * 9.81;
    assert_true(sst_length(sst_sub(it->view.pose.position, (sst_vec3){20, 0, height})) < 1e-6);
    for (size_t i = 0; i < PIXELS; i++) {
        assert_true(fabs(it->depth[i] - height) < 1e-5);
    }
}

static void a_picture_depends_on_its_world_and_not_on_those_before(void **state)
{
    studio *it = *state;
    assert_int_equal(draw(it, it->world), SST_OK);
    studio first = *it;

    sst_world *other = grounded_world(it->stage);
    assert_int_equal(sst_world_run(other, 0.46), SST_OK);
    assert_int_equal(draw(it, other), SST_OK);
    expect_box_under_camera(it, 0.46);
    sst_world_close(other);

    assert_int_equal(draw(it, it->world), SST_OK);
    assert_memory_equal(it->color, first.color, sizeof first.color);
    assert_memory_equal(it->depth, first.depth, sizeof first.depth);
}

static void bodies_that_come_and_go_are_seen_to(void **state)
{
    studio *it = *state;
    assert_int_equal(draw(it, it->world), SST_OK);
    assert_int_equal(sst_world_command(it->world, "DeleteEntity", "{\"target\": \"/Box\"}", NULL),
                     SST_OK);
    assert_int_equal(draw(it, it->world), SST_OK);
    assert_true(fabsf(it->depth[PIXELS / 2] - 8) < 1e-5);

    scratch_file("slab.usda",
                 "#usda 1.0\n(defaultPrim = \"Slab\"\n upAxis = \"Z\"\n metersPerUnit = 1)\n"
                 "def Cube \"Slab\" (" BODY ") {\n}\n");
    const char *spawn = "{\"entry_id\": \"slab.usda\", \"position\": [0, 0, 3]}";
    assert_int_equal(sst_world_command(it->world, "SpawnEntity", spawn, NULL), SST_OK);
    uint64_t legend = it->view.legend;
    assert_int_equal(draw(it, it->world), SST_OK);
    assert_true(fabsf(it->depth[PIXELS / 2] - 4) < 1e-5 && it->view.legend != legend);
}

static void what_cannot_be_drawn_is_refused(void **state)
{
    studio *it = *state;
    it->options.camera = "/Box";
    assert_int_equal(draw(it, it->world), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&it->log), "there is no camera '/Box'");

    it->options.camera = NULL;
    it->options.width = 0;
    assert_int_equal(draw(it, it->world), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&it->log), "cannot be 0 by 31");

    it->options.width = WIDTH;
    sst_stage *stage = open_text(scene, NULL);
    sst_world *foreign = grounded_world(stage);
    assert_int_equal(draw(it, foreign), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&it->log), "not one of the renderer's stage");
    sst_world_close(foreign);
    sst_stage_close(stage);
}

#define IN_STUDIO(test) cmocka_unit_test_setup_teardown(test, open_studio, close_studio)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_STUDIO(a_fixed_camera_sees_a_box_fall), IN_STUDIO(a_camera_goes_with_its_body),
        IN_STUDIO(a_picture_depends_on_its_world_and_not_on_those_before),
        IN_STUDIO(bodies_that_come_and_go_are_seen_to), IN_STUDIO(what_cannot_be_drawn_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
