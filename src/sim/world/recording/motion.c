// Recorded poses as a layer of time samples over the stage that they came from.
#include "geometry/transform.h"
#include "geometry/units.h"
#include "physics/import/rules.h"
#include "physics/usd/author.h"
#include "sim/world/rules.h"
#include "sim/world/world.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// The rows of a recording, in the stage's own units.
typedef struct {
    sst_spool *rows;
    sst_units units;
} timeline;

// The positions or the orientations of one body.
typedef struct {
    sst_sample_stream stream;
    size_t column; // Of its first number.
} track;

static double code_at(sst_units units, double seconds)
{
    // Rounded, so that whole frames have whole time codes.
    return round((units.start + seconds * units.codes_per_second) * 1e9) / 1e9;
}

static double time_code(void *recorded, size_t row)
{
    timeline *motion = recorded;
    return code_at(motion->units, sst_spool_at(motion->rows, row, 0));
}

static void read_item(const sst_sample_stream *stream, size_t row, void *item)
{
    const timeline *recorded = stream->timeline;
    size_t first = ((const track *)stream)->column;
    double unit = stream->type == SST_TYPE_VEC3D ? recorded->units.metres : 1;
    double *numbers = item;
    for (size_t i = 0; i < sst_types[stream->type].width; i++) {
        numbers[sst_number_place(stream->type, i)] =
            sst_spool_at(recorded->rows, row, first + i) / unit;
    }
}

static void write_track(sst_draft attribute, timeline *recorded, size_t column)
{
    track *samples = SST_NEW(&attribute.layer->arena, track, 1);
    sst_type type = sst_value_kind(attribute.spec->type_name).type;
    *samples = (track){{type, recorded, time_code, read_item}, column};
    sst_spec_set(attribute.layer, attribute.spec, sst_key_timeSamples,
                 (sst_value){SST_TYPE_SAMPLES, SST_STREAM, .count = (uint32_t)recorded->rows->count,
                             .data = samples});
}

// The variants that were chosen when the stage was opened are in none of its files.
static void copy_selections(const sst_stage *stage, sst_layer *layer)
{
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        const sst_opinion *first = prim->opinions;
        if (prim->parent && prim->opinion_count &&
            !sst_assets_origin(stage->assets, first->layer) &&
            sst_spec_field(first->spec, sst_key_variantSelection)) {
            sst_spec_set(layer, sst_layer_prim(layer, prim->path), sst_key_variantSelection,
                         sst_spec_get(first->spec, sst_key_variantSelection));
        }
    }
}

static void write_metadata(const sst_stage *stage, sst_draft root, timeline *recorded)
{
    static const char *const kept[] = {"defaultPrim", "upAxis", "metersPerUnit", "kilogramsPerUnit",
                                       "expressionVariables"};
    for (size_t i = 0; i < SST_COUNT(kept); i++) {
        sst_value value = sst_stage_metadata(stage, kept[i], NULL);
        if (value.type != SST_TYPE_NONE) {
            sst_spec_set(root.layer, root.spec, sst_name_of(stage->context, kept[i]), value);
        }
    }

    sst_draft_number(root, "timeCodesPerSecond", SST_TYPE_DOUBLE, recorded->units.codes_per_second);
    sst_draft_number(root, "startTimeCode", SST_TYPE_DOUBLE, time_code(recorded, 0));
    sst_draft_number(root, "endTimeCode", SST_TYPE_DOUBLE,
                     time_code(recorded, recorded->rows->count - 1));
    sst_mark_overlay(root.layer);
}

// Nothing inside an instance can be overridden.
static void open_instances_above(sst_layer *layer, const sst_prim *prim)
{
    for (const sst_prim *above = prim->parent; above->parent; above = above->parent) {
        if (above->prototype || (above->original && above->original->prototype)) {
            sst_draft_number((sst_draft){layer, sst_layer_prim(layer, above->path)}, "instanceable",
                             SST_TYPE_BOOL, false);
        }
    }
}

// What was deleted during the run is hidden from then on.
static void write_deletion(sst_layer *layer, const sst_entity *entity, sst_units units)
{
    sst_name before = sst_name_of(
        layer->context, sst_prim_text(entity->prim, "visibility", units.start, "inherited"));
    sst_name after = sst_name_of(layer->context, "invisible");
    sst_sample samples[] = {
        {units.start, sst_value_of(&layer->arena, SST_TYPE_TOKEN, (const void *)&before)},
        {code_at(units, entity->removed_at),
         sst_value_of(&layer->arena, SST_TYPE_TOKEN, (const void *)&after)}};
    sst_draft over = {layer, sst_layer_prim(layer, entity->prim->path)};
    sst_spec_set(layer, sst_draft_attribute(over, "token", "visibility").spec, sst_key_timeSamples,
                 sst_samples_make(&layer->arena, samples, SST_COUNT(samples)));
    open_instances_above(layer, entity->prim);
}

// The recorded poses are in the world, so each body resets its transform stack. Only the scale and
// the shear of its authored transform are kept.
static void write_body(sst_layer *layer, const sst_prim *prim, timeline *recorded, size_t column)
{
    static const char *const ops[] = {"!resetXformStack!", "xformOp:translate:simulated",
                                      "xformOp:orient:simulated", "xformOp:transform:stretch"};
    sst_draft over = {layer, sst_layer_prim(layer, prim->path)};

    sst_mat3 m;
    sst_affine_split(sst_world_transform(prim, recorded->units.start), &m);
    const double stretch[16] = {m.x.x, m.x.y, m.x.z, 0, m.y.x, m.y.y, m.y.z, 0,
                                m.z.x, m.z.y, m.z.z, 0, 0,     0,     0,     1};
    bool stretched = sst_distance(m.x, sst_axis(0)) + sst_distance(m.y, sst_axis(1)) +
                         sst_distance(m.z, sst_axis(2)) >
                     1e-12;

    write_track(sst_draft_attribute(over, "double3", ops[1]), recorded, column);
    write_track(sst_draft_attribute(over, "quatd", ops[2]), recorded, column + 3);
    if (stretched) {
        sst_draft_reals(over, "matrix4d", ops[3], stretch, 1);
    }
    sst_draft_order(over, ops, stretched ? 4 : 3);
    open_instances_above(layer, prim);
}

static void write_floor(const sst_world *world, sst_layer *layer, sst_units units)
{
    const sst_geometry *floor = &sst_description(world->runtime)->colliders[world->floor].geometry;
    const sst_path *path = sst_path_parse(layer->context, "/SimulatedGround", NULL);
    if (!sst_stage_prim(world->runtime->dynamics->physics->stage, path)) {
        sst_draft prim = sst_draft_prim(layer, path, "Plane");
        sst_vec3 half = sst_scale(floor->half, 1 / units.metres);
        sst_pose pose = {sst_scale(floor->pose.position, 1 / units.metres),
                         floor->pose.orientation};
        sst_draft_pose(prim, pose, &(sst_vec3){half.x, half.y, 1});
    }
}

bool sst_write_motion(const sst_world *world, sst_recording *recording)
{
    const sst_stage *stage = world->runtime->dynamics->physics->stage;
    sst_units units = sst_stage_units(stage);
    timeline recorded = {&recording->rows, units};
    sst_layer *layer = sst_layer_create(stage->context, recording->file);

    const sst_asset *input = sst_assets_origin(stage->assets, stage->root_layer);
    while (input->package) {
        input = input->package;
    }

    sst_arena *arena = &layer->arena;
    const char *folder = sst_file_folder(arena, sst_file_absolute(arena, recording->file));
    sst_draft_sublayer(layer, sst_file_relative(arena, folder, input->path));
    write_metadata(stage, (sst_draft){layer, layer->root}, &recorded);
    copy_selections(stage, layer);
    for (size_t i = 0; i < recording->moving.count; i++) {
        write_body(layer, recording->moving.items[i]->prim, &recorded, 1 + SST_POSE_NUMBERS * i);
    }

    for (size_t i = 0; i < world->runtime->entities->all.count; i++) {
        const sst_entity *entity = world->runtime->entities->all.items[i];
        if (entity->removed && entity->prim && !entity->mount->owned &&
            sst_prim_is(entity->prim, "Imageable")) {
            write_deletion(layer, entity, units);
        }
    }

    if (world->runtime->entities->mounts.count > 1) {
        sst_report(world->runtime->dynamics->physics->findings, &sst_rule_not_recorded,
                   (sst_location){0}, NULL, "what was spawned during the run is not in %s",
                   recording->file);
    }
    if (sst_layer_is_imported(stage->root_layer)) {
        sst_report(world->runtime->dynamics->physics->findings, &sst_rule_overlay_of_model,
                   (sst_location){0}, NULL, "%s lies over %s, so only simstage can open it",
                   recording->file, input->name);
    }
    if (world->floor != SST_NONE) {
        write_floor(world, layer, units);
    }

    sst_encoding encoding = SST_USDA;
    sst_encoding_for(recording->file, &encoding);
    bool written = sst_layer_write(layer, encoding, &recording->output);
    sst_layer_destroy(layer);
    return written;
}
