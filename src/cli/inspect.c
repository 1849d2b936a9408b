// The text form of `inspect` is drawn from the same JSON that --json prints.
#include "simstage/inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"

static bool holds(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

// An empty list prints nothing at all.
static void print_list(const char *before, const json_t *strings, const char *after)
{
    for (size_t i = 0; i < json_array_size(strings); i++) {
        printf("%s%s", i ? ", " : before, json_string_value(json_array_get(strings, i)));
    }
    if (json_array_size(strings)) {
        printf("%s", after);
    }
}

static void print_place(const json_t *place)
{
    json_int_t line = json_integer_value(json_object_get(place, "line"));
    printf("%s", sst_json_text_at(place, "file"));
    if (line) {
        printf(":%" JSON_INTEGER_FORMAT, line);
    }
}

static double corner_at(const json_t *prim, size_t corner, size_t axis)
{
    return json_number_value(
        json_array_get(json_array_get(json_object_get(prim, "bounds"), corner), axis));
}

static void print_size(const json_t *prim)
{
    if (!json_is_array(json_object_get(prim, "bounds"))) {
        return;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        printf("%s%.4g", axis ? " x " : "  ", corner_at(prim, 1, axis) - corner_at(prim, 0, axis));
    }
    printf(" m, %" JSON_INTEGER_FORMAT " triangles",
           json_integer_value(json_object_get(prim, "triangles")));
}

static void print_measurements(const json_t *prim)
{
    if (!json_is_array(json_object_get(prim, "bounds"))) {
        return;
    }

    printf("\nMeasurements, in the world:\n  bounds");
    for (size_t corner = 0; corner < 2; corner++) {
        printf("%s(%g, %g, %g)", corner ? " to " : "    ", corner_at(prim, corner, 0),
               corner_at(prim, corner, 1), corner_at(prim, corner, 2));
    }

    printf(" m\n  area      %g m^2\n", json_number_value(json_object_get(prim, "area")));
    const json_t *volume = json_object_get(prim, "volume");
    if (json_is_number(volume)) {
        printf("  volume    %g m^3\n", json_number_value(volume));
    } else {
        puts("  volume    none: a surface is not closed");
    }
    if (*sst_json_text_at(prim, "material")) {
        printf("  material  %s\n", sst_json_text_at(prim, "material"));
    }
}

static void print_heading(const char *name, json_t *prim)
{
    const char *specifier = sst_json_text_at(prim, "specifier");
    printf("%s%s%s", name, *sst_json_text_at(prim, "type") ? "  " : "",
           sst_json_text_at(prim, "type"));
    if (strcmp(specifier, "def") != 0) {
        printf("  (%s)", specifier);
    }

    if (!holds(prim, "active")) {
        printf("  (inactive)");
    }
    if (!holds(prim, "loaded")) {
        printf("  (not loaded)");
    }
    if (holds(prim, "instance")) {
        printf("  (instance)");
    }

    print_list("  [", json_object_get(prim, "schemas"), "]");
    const char *set_name;
    json_t *set;
    json_object_foreach(json_object_get(prim, "variant_sets"), set_name, set)
    {
        printf("  {%s=%s", set_name, sst_json_text_at(set, "selected"));
        print_list(" of ", json_object_get(set, "variants"), "");
        putchar('}');
    }
    print_size(prim);
    putchar('\n');
}

static void print_origin(const json_t *opinion)
{
    print_place(opinion);
    const json_t *arcs = json_object_get(opinion, "via");
    printf("%s", json_array_size(arcs) ? "" : ", local");
    for (size_t i = 0; i < json_array_size(arcs); i++) {
        const json_t *arc = json_array_get(arcs, i);
        printf(", by %s <%s> at ", sst_json_text_at(arc, "arc"), sst_json_text_at(arc, "path"));
        print_place(arc);
    }
    putchar('\n');
}

static void print_opinions(const json_t *owner, int indent)
{
    const json_t *opinions = json_object_get(owner, "opinions");
    for (size_t i = 0; i < json_array_size(opinions); i++) {
        const json_t *opinion = json_array_get(opinions, i);
        printf("%*s", indent, "");
        if (!holds(opinion, "used")) {
            printf("beats %s ", sst_json_text_at(opinion, "value"));
        }
        printf("from ");
        print_origin(opinion);
    }
}

static void print_metadata(const json_t *owner, int indent)
{
    const char *key;
    json_t *entry;
    json_object_foreach(json_object_get(owner, "metadata"), key, entry)
    {
        printf("%*s(%s = %s)\n", indent, "", key, sst_json_text_at(entry, "value"));
        print_opinions(entry, indent + 4);
    }
}

static void print_details(const json_t *prim)
{
    const json_t *opinions = json_object_get(prim, "opinions");
    puts("\nOpinions, strongest first:");
    for (size_t i = 0; i < json_array_size(opinions); i++) {
        printf("  ");
        print_origin(json_array_get(opinions, i));
    }

    puts("\nValues:");
    print_metadata(prim, 2);
    const char *name;
    json_t *property;
    json_object_foreach(json_object_get(prim, "properties"), name, property)
    {
        const char *value = sst_json_text_at(property, "value");
        const char *source = sst_json_text_at(property, "source");
        printf("  %s %s%s%s", sst_json_text_at(property, "type"), name, *value ? " = " : "", value);
        print_list(" -> ", json_object_get(property, "targets"), "");
        putchar('\n');
        if (strcmp(source, "fallback") == 0) {
            puts("      from the schema's fallback");
        } else if (strcmp(source, "clips") == 0) {
            puts("      from value clips");
        }
        print_opinions(property, 6);
        print_metadata(property, 6);
    }
}

static void print_description(const json_t *description, bool in_full)
{
    const char *path;
    json_t *prim;
    json_object_foreach(json_object_get(description, "prims"), path, prim)
    {
        for (const char *at = path + 1; *at && !in_full; at++) {
            printf("%s", *at == '/' ? "  " : "");
        }

        print_heading(in_full ? path : strrchr(path, '/') + 1, prim);
        if (in_full) {
            print_measurements(prim);
            print_details(prim);
            const char *model = sst_json_text_at(prim, "modelica");
            printf("%s%s", *model ? "\nThe model of this network:\n" : "", model);
        }
    }
}

static int inspect(invocation *call)
{
    bool physics = false;
    const option options[] = {
        {"--physics", NULL, "show the bodies, colliders and joints, in SI", .flag = &physics}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    const char *prim = call->operands.count > 1 ? call->operands.items[1] : NULL;
    sst_stage *stage;
    char *text = NULL;
    call->open.keep_going = true; // A broken stage is the one most worth looking at.
    sst_status status = sst_stage_open(call->operands.items[0], &call->open, &stage);
    if (stage) {
        status =
            physics ? sst_inspect_physics(stage, prim, &text) : sst_inspect(stage, prim, &text);
        sst_stage_close(stage);
    }

    json_t *description = take_json(text);
    if (description && call->result) {
        json_object_update(call->result, description);
    } else if (description && physics) {
        print_physics(description);
    } else if (description) {
        print_description(description, prim != NULL);
    }
    json_decref(description);
    return finish(call, status);
}

const subcommand inspect_command = {
    .name = "inspect",
    .operands = "FILE [PRIM]",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Show and measure the composed tree, or where each value of a prim came from.",
    .example = "simstage inspect robot.usda /Robot/Arm",
    .run = inspect};
