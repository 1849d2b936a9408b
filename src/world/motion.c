// Recorded poses as a layer of time samples over the stage that they came from.
#include "geometry/transform.h"
#include "geometry/units.h"
#include "physics/author.h"
#include "stage/assets.h"
#include "world/rules.h"
#include "world/world.h"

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

static void write_metadata(const sst_stage *stage, sst_draft root, sst_units units,
                           sst_records rows)
{
    static const char *const kept[] = {"defaultPrim", "upAxis", "metersPerUnit", "kilogramsPerUnit",
                                       "expressionVariables"};
    for (size_t i = 0; i < SST_COUNT(kept); i++) {
        sst_value value = sst_stage_metadata(stage, kept[i], NULL);
        if (value.type != SST_TYPE_NONE) {
            sst_spec_set(root.layer, root.spec, sst_name_of(stage->context, kept[i]), value);
        }
    }
    double end = rows.numbers[(rows.count - 1) * rows.stride];
    sst_draft_number(root, "timeCodesPerSecond", SST_TYPE_DOUBLE, rows.codes);
    sst_draft_number(root, "startTimeCode", SST_TYPE_DOUBLE,
                     units.start + rows.numbers[0] * rows.codes);
    sst_draft_number(root, "endTimeCode", SST_TYPE_DOUBLE,
                     round((units.start + end * rows.codes) * 1e9) / 1e9);
}

// Each body leaves its parents' transforms behind, and keeps only their scale.
static void write_body(sst_layer *layer, const sst_prim *prim, sst_records rows, size_t offset)
{
    static const char *const ops[] = {"!resetXformStack!", "xformOp:translate:simulated",
                                      "xformOp:orient:simulated", "xformOp:transform:stretch"};
    sst_draft over = {layer, sst_layer_prim(layer, prim->path)};
    sst_mat3 m;
    sst_affine_split(sst_world_transform(prim, rows.start), &m);
    const double stretch[16] = {m.x.x, m.x.y, m.x.z, 0, m.y.x, m.y.y, m.y.z, 0,
                                m.z.x, m.z.y, m.z.z, 0, 0,     0,     0,     1};
    bool stretched = sst_distance(m.x, sst_axis(0)) + sst_distance(m.y, sst_axis(1)) +
                         sst_distance(m.z, sst_axis(2)) >
                     1e-12;
    sst_draft_samples(sst_draft_attribute(over, "double3", ops[1]), rows, offset);
    sst_draft_samples(sst_draft_attribute(over, "quatd", ops[2]), rows, offset + 3);
    if (stretched) {
        sst_draft_reals(over, "matrix4d", ops[3], stretch, 1);
    }
    sst_draft_order(over, ops, stretched ? 4 : 3);
    // Nothing inside an instance can be overridden.
    for (const sst_prim *above = prim->parent; above->parent; above = above->parent) {
        if (above->prototype || (above->original && above->original->prototype)) {
            sst_draft_number((sst_draft){layer, sst_layer_prim(layer, above->path)}, "instanceable",
                             SST_TYPE_BOOL, false);
        }
    }
}

static void write_floor(const sst_world *world, sst_layer *layer, sst_units units)
{
    const sst_geometry *floor = &world->physics->scene.colliders[world->floor].geometry;
    const sst_path *path = sst_path_parse(layer->context, "/SimulatedGround", NULL);
    if (!sst_stage_prim(world->physics->stage, path)) {
        sst_draft prim = sst_draft_prim(layer, path, "Plane");
        sst_vec3 half = sst_scale(floor->half, 1 / units.metres);
        sst_pose pose = {sst_scale(floor->pose.position, 1 / units.metres),
                         floor->pose.orientation};
        sst_draft_pose(prim, pose, &(sst_vec3){half.x, half.y, 1});
    }
}

bool sst_write_motion(const sst_world *world, sst_recording *recording)
{
    const sst_stage *stage = world->physics->stage;
    sst_units units = sst_stage_units(stage);
    sst_records rows = {recording->values.items, recording->values.count / recording->width,
                        recording->width, units.start, units.codes_per_second};
    for (size_t i = 0; i < recording->values.count; i++) {
        bool is_position = i % rows.stride && (i % rows.stride - 1) % SST_POSE_NUMBERS < 3;
        recording->values.items[i] /= is_position ? units.metres : 1;
    }
    sst_layer *layer = sst_layer_create(stage->context, recording->file);
    const sst_asset *input = sst_assets_origin(stage->assets, stage->root_layer);
    while (input->package) {
        input = input->package;
    }
    sst_arena *arena = &layer->arena;
    const char *folder = sst_file_folder(arena, sst_file_absolute(arena, recording->file));
    sst_draft_sublayer(layer, sst_file_relative(arena, folder, input->path));
    write_metadata(stage, (sst_draft){layer, layer->root}, units, rows);
    copy_selections(stage, layer);
    for (size_t i = 0; i < recording->movers.count; i++) {
        write_body(layer, recording->movers.items[i]->prim, rows, 1 + SST_POSE_NUMBERS * i);
    }
    if (world->runtime->mounts.count > 1) {
        sst_report(world->physics->findings, &sst_rule_not_recorded, (sst_location){0}, NULL,
                   "what was spawned during the run is not in %s", recording->file);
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
