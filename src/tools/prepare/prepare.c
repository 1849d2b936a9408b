// The choices that make a prop, and the order of the steps.
#include "simstage/prepare.h"

#include <ctype.h>

#include "base/json.h"
#include "base/stop.h"
#include "geometry/shapes/shell.h"
#include "physics/import/formats.h"
#include "physics/import/mesh_file.h"
#include "simstage/probe.h"
#include "tools/convert/convert.h"
#include "tools/prepare/prop.h"
#include "tools/prepare/rules.h"
#include "tools/prepare/scale.h"

// Both are shares of the mean of the prop's three sides.
#define DEFAULT_TOLERANCE 0.02
#define DEFAULT_WALL 0.01

// kg/m³: air, and a little more than osmium.
#define LEAST_DENSITY 1.2
#define MOST_DENSITY 23000.0

// One call, from start to end.
typedef struct {
    sst_prepare_options options;
    const sst_substance *substance;
    sst_fit_kind collider;

    sst_stage *stage;
    sst_prop_roots roots;
    sst_prop_scale scale;
    const char *label;
    bool keeps_label; // The asset's own.

    sst_layout_editor editor;
    SST_VECTOR(sst_prop *) props; // One for each distinct surface, the stage's own first.
    sst_map by_surface;           // By (hash, 0). It also marks each listed prop, by (prop, round).
    uint64_t round;
    sst_arena arena;
} prop_preparation;

static void report(const prop_preparation *job, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);

static void report(const prop_preparation *job, const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&job->stage->context->findings, rule, sst_layer_at(job->stage->root_layer, 0), NULL,
                format, arguments);
    va_end(arguments);
}

// ---- One surface ----

static double mean_side(const sst_prop *prop)
{
    return (prop->size.x + prop->size.y + prop->size.z) / 3;
}

// " with set=variant", or nothing for the stage's own choice.
static const char *with_variants(prop_preparation *job, const sst_prop *prop)
{
    return *prop->variants ? sst_arena_format(&job->arena, " with %s", prop->variants) : "";
}

// The axes stay the prop's own where they are principal already.
static void set_inertia(sst_mass *mass, sst_mat3 tensor)
{
    mass->axes = SST_NO_TURN;
    mass->inertia = (sst_vec3){tensor.x.x, tensor.y.y, tensor.z.z};
    if (sst_length((sst_vec3){tensor.x.y, tensor.x.z, tensor.y.z}) >
        1e-6 * sst_smallest(mass->inertia)) {
        mass->inertia = sst_mat3_eigen(tensor, &mass->axes);
    }
}

static void weigh(prop_preparation *job, sst_prop *prop, const sst_enclosure *shape,
                  const sst_mesh *surface)
{
    const sst_prepare_options *options = &job->options;
    prop->wall = options->wall;
    if (!shape->closed && prop->wall == 0) {
        prop->wall = DEFAULT_WALL * mean_side(prop);
    }
    if (!shape->closed && options->wall == 0 && options->mass == 0) {
        report(job, &sst_rule_prepare_open,
               "the surface%s encloses no volume, so it is weighed as a wall %.3g mm thick",
               with_variants(job, prop), 1e3 * prop->wall);
    }

    sst_solid solid = shape->solid;
    if (!shape->closed) {
        solid = sst_mesh_shell(&shape->surface, prop->wall);
    } else if (prop->wall > 0) {
        solid = sst_wall_of(shape, surface, prop->wall);
        if (solid.volume == shape->solid.volume) {
            report(job, &sst_rule_prepare_thick_wall,
                   "a wall %g mm thick leaves no cavity, so the prop%s is weighed as a solid",
                   1e3 * prop->wall, with_variants(job, prop));
            prop->wall = 0;
        }
    }

    prop->volume = solid.volume;
    prop->mass.mass = options->mass > 0 ? options->mass : job->substance->density * solid.volume;
    prop->mass.density = prop->mass.mass / solid.volume;
    prop->mass.centre = solid.centre;
    set_inertia(&prop->mass, sst_mat3_scale(solid.inertia, prop->mass.density));

    bool knows_volume = shape->closed || options->wall > 0;
    if (knows_volume && (prop->mass.density < LEAST_DENSITY || prop->mass.density > MOST_DENSITY)) {
        report(job, &sst_rule_prepare_density, "%g kg in %.3g m3 is %s than %s", prop->mass.mass,
               solid.volume, prop->mass.density < LEAST_DENSITY ? "lighter" : "denser",
               prop->mass.density < LEAST_DENSITY ? "air" : "any material");
    }
}

static void fit(prop_preparation *job, sst_prop *prop, const sst_enclosure *shape)
{
    bool stated = job->options.tolerance > 0;
    prop->tolerance = stated ? job->options.tolerance : DEFAULT_TOLERANCE * mean_side(prop);
    prop->fit = sst_fit_collider(shape, job->collider, prop->tolerance,
                                 job->stage->root_layer->source.name, &job->arena);

    // Whoever names a primitive or a hull, and no tolerance, accepts its error.
    if (prop->fit.parts.count && prop->fit.error > prop->tolerance &&
        (stated || prop->fit.kind == SST_FIT_DECOMPOSITION)) {
        report(job, &sst_rule_prepare_loose_fit,
               "the collider%s is up to %.3g mm from the surface, and the tolerance is %.3g mm",
               with_variants(job, prop), 1e3 * prop->fit.error, 1e3 * prop->tolerance);
    }
}

// NULL after reporting that the surface has no area, or where a stop was requested.
static sst_prop *make_prop(prop_preparation *job, const sst_mesh *found, const char *variants,
                           sst_arena *scratch)
{
    sst_prop *prop = SST_NEW(&job->arena, sst_prop, 1);
    prop->variants = sst_arena_format(&job->arena, "%s", variants);
    prop->triangles = found->triangle_count;
    prop->substance = job->substance;

    if (sst_mesh_area(found) > 0) {
        // The origin goes to the middle of the bottom of the bounds.
        sst_bounds box = sst_mesh_bounds(found);
        prop->size = sst_sub(box.high, box.low);
        prop->shift =
            sst_sub((sst_vec3){0, 0, 0}, sst_with_component(sst_bounds_centre(box), 2, box.low.z));
        sst_mesh surface =
            sst_mesh_transformed(found, (sst_affine){SST_UNIT_MATRIX, prop->shift}, scratch);

        sst_enclosure shape = sst_enclose(&surface, scratch);
        prop->inside_out = shape.inside_out;
        weigh(job, prop, &shape, &surface);
        fit(job, prop, &shape);
    }

    if (!prop->fit.parts.count && !sst_stop_requested()) {
        report(job, &sst_rule_prepare_empty, "the asset%s has no visible surface",
               with_variants(job, prop));
    }
    if (prop->inside_out) {
        report(job, &sst_rule_prepare_mended, "the surface%s is inside out, and is turned over",
               with_variants(job, prop));
    }
    return prop->fit.parts.count ? prop : NULL;
}

// Choices of variants that differ only in their looks share one prop.
static const sst_prop *prop_of(prop_preparation *job, sst_stage *stage, const char *variants)
{
    sst_arena scratch = {0};
    sst_mat3 transform = sst_mat3_scale(sst_upright(job->scale.turned_up), job->scale.metres);
    sst_mesh surface = sst_prop_surface(&job->roots, stage, transform, &scratch);
    sst_word *known = sst_map_at(&job->by_surface, sst_mesh_hash(&surface) | 1, 0);
    if (!known->pointer) {
        known->pointer = make_prop(job, &surface, variants, &scratch);
    }
    sst_arena_free(&scratch);

    // Where the layout starts afresh, the props are kept, but their choices may have new names.
    sst_prop *prop = known->pointer;
    if (!*variants) {
        job->props.count = 0;
        job->round++;
    }
    if (prop && sst_map_add(&job->by_surface, SST_KEY(prop), job->round)) {
        prop->variants = sst_arena_format(&job->arena, "%s", variants);
        SST_PUSH(&job->props, prop);
    }
    return prop;
}

// ---- The editor of the layout ----

static uint64_t edit(void *user, sst_restructuring *layout, sst_flat *flat, const char *variants)
{
    prop_preparation *job = user;
    if (!sst_stage_expand_instances(flat->stage)) {
        return 0;
    }

    job->editor.again |= sst_prop_plan_roots(&job->roots, flat->stage);
    const sst_prop *prop =
        sst_prop_audit(&job->roots, flat) ? prop_of(job, flat->stage, variants) : NULL;
    if (!prop) {
        return 0;
    }

    sst_prop_mend_shapes(flat, prop->inside_out);
    if (job->scale.of_mesh_file) {
        sst_prop_move_points(flat, prop->shift);
    } else {
        const sst_path *top = job->roots.top;
        bool stays = sst_prop_place(&job->roots, flat->stage->context, top) == top;
        sst_layout_stand(flat, stays ? top : NULL, job->scale.turned_up, prop->shift);
    }

    sst_draft root = sst_prop_copy(&job->roots, flat, sst_restructuring_layer(layout));
    sst_prop_author_physics(root, prop);
    if (!job->keeps_label) {
        sst_prop_author_label(root, job->label);
    }
    flat->layer = root.layer;
    return SST_KEY(prop);
}

static const sst_path *place(void *user, const sst_path *path)
{
    prop_preparation *job = user;
    return sst_prop_place(&job->roots, job->stage->context, path);
}

// The label is the one that was asked for, or the asset's own, or the name of its file.
static void choose_label(prop_preparation *job, const char *input)
{
    const sst_prim *top = sst_stage_prim(job->stage, job->roots.top);
    size_t count = 0;
    const sst_name *own = sst_value_texts(
        sst_prim_value(top, "semantics:labels:class", SST_DEFAULT_TIME, &job->arena), &count);
    if (job->options.label) {
        job->label = job->options.label;
    } else if (count) {
        job->label = own[0];
        job->keeps_label = place(job, top->path) == top->path;
    } else {
        char *stem = sst_file_stem(&job->arena, input);
        for (char *at = stem; *at; at++) {
            *at = isascii(*at) ? (char)tolower(*at) : *at;
        }
        job->label = stem;
    }
    job->label = sst_printable(&job->arena, job->label, strlen(job->label));
}

static sst_status write_prop(prop_preparation *job, const char *input, const char *output)
{
    sst_stage *stage = job->stage;
    job->roots.top = sst_layout_top(stage);
    if (!job->roots.top) {
        report(job, &sst_rule_prepare_empty, "the stage has no prim");
        return SST_ERROR_INPUT;
    }
    if (!sst_stage_expand_instances(stage)) {
        return SST_ERROR_INPUT;
    }

    sst_prop_plan_roots(&job->roots, stage);
    choose_label(job, input);
    if (!sst_prop_choose_scale(&job->roots, stage, &job->options, &job->scale)) {
        return SST_ERROR_INPUT;
    }

    job->editor = (sst_layout_editor){job->roots.top, job->scale.metres, edit, place, .user = job};
    sst_status status = sst_restructure(stage, output, SST_ISAAC_PROP, &job->editor);
    return status && sst_stop_requested() ? SST_CANCELLED : status;
}

// ---- The result ----

static json_t *describe_surface(const sst_prop *prop)
{
    return json_pack("{s:I, s:o, s:o, s:s, s:I, s:f, s:f, s:f, s:f, s:f, s:f, s:o, s:o}",
                     "triangles", (json_int_t)prop->triangles, "size", sst_json_vector(prop->size),
                     "moved", sst_json_vector(prop->shift), "collider",
                     sst_fit_names[prop->fit.kind], "parts", (json_int_t)prop->fit.parts.count,
                     "error", prop->fit.error, "tolerance", prop->tolerance, "volume", prop->volume,
                     "wall", prop->wall, "density", prop->mass.density, "mass", prop->mass.mass,
                     "centre_of_mass", sst_json_vector(prop->mass.centre), "inertia",
                     sst_json_vector(prop->mass.inertia));
}

static json_t *describe(const prop_preparation *job, const char *output)
{
    const sst_prop_scale *scale = &job->scale;
    const sst_substance *substance = job->substance;
    json_t *prop = json_pack(
        "{s:o, s:s, s:s, s:f, s:s, s:s#, s:s, s:s, s:f, s:f, s:f}", "file", sst_json_text(output),
        "root", sst_path_text(job->stage->context, job->roots.top), "label", job->label, "unit",
        scale->unit, "unit_from", scale->unit_from, "up", &"xyz"[scale->up], 1, "up_from",
        scale->up_from, "material", substance->name, "static_friction", substance->static_friction,
        "dynamic_friction", substance->dynamic_friction, "restitution", substance->restitution);
    json_object_update_new(prop, describe_surface(job->props.items[0]));

    json_t *variants = json_object();
    for (size_t i = 1; i < job->props.count; i++) {
        json_object_set_new(variants, job->props.items[i]->variants,
                            describe_surface(job->props.items[i]));
    }
    return json_pack("{s:o, s:o, s:{}}", "prop", prop, "variants", variants, "checks");
}

// The trial is of the files as they were written.
static sst_status drop(const char *output, double height, const sst_open_options *given,
                       json_t *results)
{
    sst_open_options open = sst_open_defaults();
    open.sink = given->sink;
    open.threads = given->threads;
    sst_probe_options trial = sst_probe_defaults();
    trial.drop = height;

    sst_stage *stage;
    sst_probe_check checks[SST_PROBE_CHECKS] = {0};
    sst_status status = sst_stage_open(output, &open, &stage);
    if (!status) {
        status = sst_probe(stage, &trial, checks);
    }
    for (const sst_probe_check *check = checks; check < checks + SST_PROBE_CHECKS && check->name;
         check++) {
        json_object_set_new(results, check->name,
                            json_pack("{s:b, s:o, s:f, s:s, s:s}", "pass",
                                      check->value <= check->limit, "value",
                                      sst_json_number(check->value), "limit", check->limit, "unit",
                                      check->unit, "path", check->path));
    }
    sst_stage_close(stage);
    return status;
}

// ---- Options ----

sst_prepare_options sst_prepare_defaults(void)
{
    return (sst_prepare_options){.drop = 0.5};
}

// NULL where there is none.
static const char *fault_of(const prop_preparation *job)
{
    const sst_prepare_options *options = &job->options;
    const double numbers[] = {options->unit, options->size, options->tolerance,
                              options->mass, options->wall, options->drop};
    for (size_t i = 0; i < SST_COUNT(numbers); i++) {
        if (numbers[i] != 0 && !(numbers[i] >= 1e-9 && numbers[i] <= 1e9)) {
            return "a length or a mass must be from 1e-9 to 1e9";
        }
    }

    if (options->unit > 0 && options->size > 0) {
        return "give a unit or a size, but not both";
    }
    if (options->up && !strchr("xyz", options->up)) {
        return "the axis that is up is x, y or z";
    }
    if (options->collider && job->collider == SST_FIT_SIMPLEST) {
        return "the collider is box, sphere, capsule, cylinder, hull or decomposition";
    }
    return options->label && !*options->label ? "the label is empty" : NULL;
}

// False after reporting what is wrong with them.
static bool read_options(prop_preparation *job, const char *output, sst_sink sink)
{
    const sst_prepare_options *options = &job->options;
    job->collider = SST_FIT_SIMPLEST;
    for (int kind = 0; options->collider && kind < SST_FIT_SIMPLEST; kind++) {
        if (sst_equal(options->collider, sst_fit_names[kind])) {
            job->collider = (sst_fit_kind)kind;
        }
    }

    sst_findings findings;
    sst_findings_init(&findings, sink);
    job->substance =
        sst_substance_find(options->material ? options->material : "plastic", &findings);
    const char *fault = fault_of(job);
    if (fault) {
        sst_report(&findings, &sst_rule_prepare_option, (sst_location){0}, NULL, "%s", fault);
    }
    bool sound = sst_check_output_format(&findings, output) && !findings.errors;
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    return sound;
}

sst_status sst_prepare(const char *input, const char *output, const sst_prepare_options *options,
                       const sst_open_options *open, char **json)
{
    prop_preparation job = {.options = options ? *options : sst_prepare_defaults()};
    sst_open_options reading = open ? *open : sst_open_defaults();
    if (json) {
        *json = NULL;
    }
    if (!read_options(&job, output, reading.sink)) {
        return SST_ERROR_ARGUMENT;
    }

    reading.import.up = job.options.up;
    sst_status status = sst_stage_open(input, &reading, &job.stage);
    if (!status) {
        status = write_prop(&job, input, output);
        sst_findings_flush(&job.stage->context->findings);
    }
    json_t *result = status ? NULL : describe(&job, output);

    sst_stage_close(job.stage);
    sst_map_free(&job.roots.places);
    sst_map_free(&job.editor.hoisted);
    sst_map_free(&job.by_surface);
    free((void *)job.props.items);
    sst_arena_free(&job.arena);

    if (result && job.options.drop > 0) {
        status = drop(output, job.options.drop, &reading, json_object_get(result, "checks"));
    }
    if (result && json) {
        *json = json_dumps(result, JSON_COMPACT);
    }
    json_decref(result);
    return status;
}
