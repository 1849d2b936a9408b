#include "simstage/prepare.h"

#include <ctype.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/cli.h"

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

// A number that is only the rounding of the others is shown as zero.
static void print_vector(const json_t *object, const char *key, const char *between, double scale)
{
    for (size_t i = 0; i < 3; i++) {
        double number = json_number_value(json_array_get(json_object_get(object, key), i));
        printf("%s%.4g", i ? between : "", fabs(number) > 1e-6 * scale ? number : 0);
    }
}

static const char *reason(const json_t *prop, const char *key)
{
    const char *source = sst_json_text_at(prop, key);
    if (sst_equal(source, "file")) {
        return "as the file says";
    }
    return sst_equal(source, "option") ? "as given" : "since the file does not say";
}

static void print_surface(const json_t *prop)
{
    double width = json_number_value(json_array_get(json_object_get(prop, "size"), 0));
    printf("size      ");
    print_vector(prop, "size", " x ", 0);
    printf(" m, in %.0f triangles\norigin    under the middle of its base; moved by (",
           number_at(prop, "triangles"));
    print_vector(prop, "moved", ", ", width);

    printf(") m\ncollider  %s", sst_json_text_at(prop, "collider"));
    if (number_at(prop, "parts") > 1) {
        printf(" into %.0f hulls", number_at(prop, "parts"));
    }
    printf(", within %.3g mm of the surface; the tolerance is %.3g mm\n",
           1e3 * number_at(prop, "error"), 1e3 * number_at(prop, "tolerance"));

    printf("mass      %.4g kg: %.4g m3 at %.4g kg/m3, ", number_at(prop, "mass"),
           number_at(prop, "volume"), number_at(prop, "density"));
    if (number_at(prop, "wall") > 0) {
        printf("in a wall %.3g mm thick\n", 1e3 * number_at(prop, "wall"));
    } else {
        puts("solid");
    }
    printf("inertia   (");
    print_vector(prop, "inertia", ", ", 0);
    printf(") kg m2 about (");
    print_vector(prop, "centre_of_mass", ", ", width);
    puts(") m");
}

static void print_choices(json_t *result, const sst_prepare_options *options, bool passed)
{
    const json_t *prop = json_object_get(result, "prop");
    printf("unit      %.6g m, %s\n", number_at(prop, "unit"), reason(prop, "unit_from"));
    printf("up        %s, %s\n", sst_json_text_at(prop, "up"), reason(prop, "up_from"));
    print_surface(prop);
    printf("material  %s%s: friction %g at rest and %g sliding, restitution %g\n",
           sst_json_text_at(prop, "material"), options->material ? "" : ", by default",
           number_at(prop, "static_friction"), number_at(prop, "dynamic_friction"),
           number_at(prop, "restitution"));
    printf("label     %s\n", sst_json_text_at(prop, "label"));
    if (options->drop > 0) {
        printf("drop      %s, from %g m\n", passed ? "passed" : "FAILED", options->drop);
    }

    json_t *variants = json_object_get(result, "variants");
    size_t index = 0;
    for (void *member = json_object_iter(variants); member && has_room(index++);
         member = json_object_iter_next(variants, member)) {
        printf("\nWith %s:\n", json_object_iter_key(member));
        print_surface(json_object_iter_value(member));
    }
    printf("\nWrote %s\n", sst_json_text_at(prop, "file"));
}

static int prepare(invocation *call)
{
    sst_prepare_options prop = sst_prepare_defaults();
    const char *output = NULL;
    const char *unit = NULL;
    const char *up = NULL;
    bool no_drop = false;
    const option options[] = {
        {"-o", "OUT", ".usda, .usdc or .usd, with payloads/ beside it; or .usdz", .text = &output},
        {"--mass", "KG", "the mass (default: from the volume and the material)",
         .positive = &prop.mass},
        {"--material", "NAME", "plastic (the default), wood, steel, glass, rubber and others",
         .text = &prop.material},
        {"--wall", "M", "it is hollow, with a wall this thick", .positive = &prop.wall},
        {"--unit", "UNIT", "of the file's numbers: mm, cm, m, in, ft, or a length in metres",
         .text = &unit},
        {"--size", "M", "scale it so that its longest side is this long", .positive = &prop.size},
        {"--up", "x|y|z", "the axis that is up in the file", .text = &up},
        {"--collider", "KIND", "box, sphere, capsule, cylinder, hull or decomposition",
         .text = &prop.collider},
        {"--tolerance", "M", "of the collider (default: 2 % of the mean side)",
         .positive = &prop.tolerance},
        {"--label", "CLASS", "its semantic class (default: the file's name)", .text = &prop.label},
        {"--no-drop", NULL, "leave out the trial at the end", .flag = &no_drop}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    if (!output) {
        return usage_error(call, "`prepare` needs -o OUT");
    }
    if (unit) {
        prop.unit = sst_unit_length(unit) > 0 ? sst_unit_length(unit) : finite_number(unit);
    }
    if (unit && !(prop.unit > 0)) {
        return usage_error(call, "--unit is mm, cm, m, in, ft or a length in metres, not '%s'",
                           unit);
    }
    if (up && (strlen(up) != 1 || !strchr("xyzXYZ", *up))) {
        return usage_error(call, "--up is x, y or z, not '%s'", up);
    }
    prop.up = (char)(up ? tolower((unsigned char)*up) : 0);
    prop.drop = no_drop ? 0 : prop.drop;

    char *text;
    sst_status status = sst_prepare(call->operands.items[0], output, &prop, &call->open, &text);
    json_t *result = take_json(text);
    if (result && call->result) {
        json_object_update(call->result, result);
    } else if (result) {
        print_choices(result, &prop, status == SST_OK);
    }
    json_decref(result);
    return finish(call, status);
}

const subcommand prepare_command = {
    .name = "prepare",
    .operands = "MESH|USD",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Make a prop that is ready for simulation from a mesh or a visual asset.",
    .example = "simstage prepare mug.stl --unit mm --material ceramic -o mug/mug.usda",
    .run = prepare};
