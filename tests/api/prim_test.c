// Walking prims and reading values through the public header alone.
#include "simstage/prim.h"

#include "support/support.h"

static const char scene[] =
    "(upAxis = \"Z\"\n metersPerUnit = 0.01)\n"
    "class \"Part\" {\n def Sphere \"Ball\" {\n double radius = 3\n }\n}\n"
    "def Xform \"World\" (kind = \"assembly\") {\n"
    "  double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (10, 20, 30)}\n"
    "  float xformOp:rotateZ = 90\n"
    "  uniform token[] xformOpOrder = [\"xformOp:translate\", \"xformOp:rotateZ\"]\n"
    "  def Cube \"Box\" (apiSchemas = [\"PhysicsMassAPI\"]) {\n"
    "    quatf physics:principalAxes = (0.5, 0.25, 0.125, 1)\n"
    "    custom int64[] large = [9007199254740993, -1]\n"
    "    custom int2 pair = (4, 5) (displayName = \"Pair\")\n"
    "    custom asset file = @./a.png@\n"
    "    rel friend = <../Copy/Ball>\n"
    "  }\n"
    "  def \"First\" (instanceable = true\n references = </Part>) {}\n"
    "  def \"Copy\" (instanceable = true\n references = </Part>) {}\n"
    "}\n";

static void a_walk_visits_every_prim_also_inside_instances(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    const sst_prim *root = sst_stage_find(stage, "/");
    sst_text seen = {0};
    for (const sst_prim *prim = root; prim; prim = sst_prim_walk(prim, root, true)) {
        sst_text_format(&seen, "%s %s %d;", sst_prim_path(prim), sst_prim_type(prim),
                        sst_prim_in_scene(prim));
    }
    assert_string_equal(sst_text_string(&seen),
                        "/  1;/Part  0;/Part/Ball Sphere 0;/World Xform 1;/World/Box Cube 1;"
                        "/World/First  1;/World/First/Ball Sphere 1;/World/Copy  1;"
                        "/World/Copy/Ball Sphere 1;");

    const sst_prim *box = sst_stage_find(stage, "/World/Box");
    assert_ptr_equal(sst_prim_first_child(sst_prim_parent(box)), box);
    assert_string_equal(sst_prim_name(sst_prim_next_sibling(box)), "First");
    assert_true(sst_prim_has_schema(box, "Gprim") && sst_prim_has_schema(box, "PhysicsMassAPI"));
    assert_false(sst_prim_has_schema(box, "Mesh") || sst_prim_has_schema(root, "Mesh"));
    assert_null(sst_stage_find(stage, "/World/Nothing"));
    assert_null(sst_stage_find(stage, "not a path"));
    free(seen.items);
    sst_stage_close(stage);
}

static void values_come_by_their_types(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    const sst_prim *box = sst_stage_find(stage, "/World/Box");
    double numbers[4] = {0};
    assert_int_equal(sst_prim_read_numbers(box, "physics:principalAxes", 0, numbers, 4), 4);
    assert_memory_equal(numbers, ((double[]){0.5, 0.25, 0.125, 1}), sizeof numbers);
    assert_int_equal(sst_prim_read_numbers(box, "size", SST_DEFAULT_TIME, numbers, 1), 1);
    assert_true(numbers[0] == 2); // The schema's fallback.

    // Too little room gives the count, and writes no further.
    assert_int_equal(sst_prim_read_numbers(box, "pair", 0, numbers, 1), 2);
    assert_true(numbers[0] == 4 && numbers[1] == 0.25);

    int64_t integers[2];
    assert_int_equal(sst_prim_read_integers(box, "large", 0, integers, 2), 2);
    assert_true(integers[0] == 9007199254740993 && integers[1] == -1);
    assert_int_equal(sst_prim_read_integers(box, "pair", 0, integers, 2), 2);
    assert_true(integers[0] == 4 && integers[1] == 5);
    assert_int_equal(sst_prim_read_integers(box, "size", 0, integers, 2), 0);

    const char *texts[8];
    assert_int_equal(sst_prim_read_texts(box, "file", 0, texts, 8), 1);
    assert_string_equal(texts[0], "./a.png");
    assert_int_equal(sst_prim_read_texts(sst_prim_parent(box), "xformOpOrder", 0, texts, 8), 2);
    assert_string_equal(texts[1], "xformOp:rotateZ");
    assert_int_equal(sst_prim_read_texts(box, "size", 0, texts, 8), 0);
    assert_int_equal(sst_prim_read_numbers(box, "file", 0, numbers, 4), 0);
    assert_int_equal(sst_prim_read_numbers(box, "absent", 0, numbers, 4), 0);

    assert_int_equal(sst_prim_read_targets(box, "friend", texts, 8), 1);
    assert_string_equal(texts[0], "/World/Copy/Ball");
    assert_int_equal(sst_prim_read_properties(box, NULL, 0), 5);
    assert_int_equal(sst_prim_read_schemas(box, texts, 8), 1);
    assert_string_equal(sst_prim_property_type(box, "large"), "int64[]");
    assert_string_equal(sst_prim_property_type(box, "size"), "double");
    assert_string_equal(sst_prim_property_type(box, "friend"), "rel");
    assert_null(sst_prim_property_type(box, "absent"));
    sst_stage_close(stage);
}

static void samples_matrices_and_metadata(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    const sst_prim *world = sst_stage_find(stage, "/World");
    double times[2];
    assert_int_equal(sst_prim_read_times(world, "xformOp:translate", times, 2), 2);
    assert_true(times[0] == 0 && times[1] == 10);

    // A quarter turn about z takes x to y.
    const double expected[16] = {0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 5, 10, 15, 1};
    double matrix[16];
    sst_prim_world_matrix(sst_stage_find(stage, "/World/Copy/Ball"), 5, matrix);
    for (int i = 0; i < 16; i++) {
        assert_true(fabs(matrix[i] - expected[i]) < 1e-12);
    }

    const sst_prim *root = sst_prim_parent(world);
    assert_string_equal(sst_prim_metadata_text(root, NULL, "upAxis"), "Z");
    assert_true(sst_prim_metadata_number(root, NULL, "metersPerUnit") == 0.01);
    assert_string_equal(sst_prim_metadata_text(world, NULL, "kind"), "assembly");
    assert_string_equal(sst_prim_metadata_text(sst_prim_first_child(world), "pair", "displayName"),
                        "Pair");
    assert_null(sst_prim_metadata_text(world, "absent", "doc"));

    // The root is a prim like any other, with nothing in it.
    sst_prim_world_matrix(root, 0, matrix);
    assert_true(matrix[0] == 1 && matrix[12] == 0);
    assert_int_equal(sst_prim_read_numbers(root, "size", 0, times, 2), 0);
    assert_int_equal(sst_prim_read_properties(root, NULL, 0), 0);
    sst_stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_visits_every_prim_also_inside_instances),
        cmocka_unit_test(values_come_by_their_types),
        cmocka_unit_test(samples_matrices_and_metadata)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
