// The contract's rules for a composed file.
#include "geometry/transform.h"
#include "tools/pack/pack.h"
#include "tools/pack/rules.h"
#include "usd/stage/schemas/schema.h"

static const char *kind_of(const sst_prim *prim, sst_arena *arena)
{
    const char *kind = sst_value_text(sst_prim_metadata(prim, NULL, "kind", arena));
    return kind ? kind : "";
}

static void verify_identity(const sst_prim *asset, sst_arena *arena)
{
    static const char *const required[][2] = {{"primvaria:contract", "string"},
                                              {"primvaria:generator", "token"},
                                              {"primvaria:version", "string"},
                                              {"primvaria:preset", "string"},
                                              {"primvaria:seed", "int"},
                                              {"primvaria:variation:aspects", "string[]"},
                                              {"semantics:labels:class", "token[]"},
                                              {"semantics:labels:instance", "token[]"}};
    static const char *const info[] = {"name", "identifier", "version"};
    for (size_t i = 0; i < SST_COUNT(required); i++) {
        const sst_spec *spec = sst_prim_property(asset, required[i][0]);
        if (!sst_prim_has_value(asset, required[i][0]) || !spec->type_name ||
            !sst_equal(spec->type_name, required[i][1])) {
            sst_prim_report(asset, NULL, &sst_rule_pack_identity, "it lacks %s %s", required[i][1],
                            required[i][0]);
        }
    }

    for (size_t i = 0; i < SST_COUNT(info); i++) {
        const char *text = sst_value_text(
            sst_dictionary_get(sst_prim_metadata(asset, NULL, "assetInfo", arena), info[i]));
        if (!text || !*text) {
            sst_prim_report(asset, NULL, &sst_rule_pack_identity, "its assetInfo has no %s",
                            info[i]);
        }
    }

    const char *contract = sst_prim_text(asset, "primvaria:contract", SST_DEFAULT_TIME, "0");
    if (!sst_equal(contract, SST_PACK_CONTRACT)) {
        sst_prim_report(asset, "primvaria:contract", &sst_rule_pack_identity,
                        "the contract is \"%s\", not \"" SST_PACK_CONTRACT "\"", contract);
    }

    for (const sst_prim *above = asset->parent; above->parent; above = above->parent) {
        const char *kind = kind_of(above, arena);
        if (!sst_equal(kind, "group") && !sst_equal(kind, "assembly")) {
            sst_prim_report(above, NULL, &sst_rule_pack_stage, "it holds assets, and is no group");
        }
    }
}

static const sst_prim *prim_at(const sst_stage *stage, const char *path)
{
    return sst_stage_prim(stage, sst_path_parse(stage->context, path, &sst_root_path));
}

static bool is_about(const sst_prim *prim, const char *name, double wanted)
{
    return prim && fabs(sst_prim_real(prim, name, SST_DEFAULT_TIME, NAN) - wanted) < 1e-5;
}

static bool is_level_with_zero(const sst_prim *cube)
{
    sst_transforms transforms = {.time = SST_DEFAULT_TIME};
    sst_affine place = sst_transforms_get(&transforms, cube);
    sst_transforms_free(&transforms);
    double half = sst_prim_real(cube, "size", SST_DEFAULT_TIME, 2) / 2;
    return fabs(sst_affine_apply(place, (sst_vec3){half, half, half}).z) < 1e-6;
}

static void verify_ground(const sst_stage *stage, const sst_prim *world)
{
    const sst_prim *ground = prim_at(stage, "/World/Ground");
    const sst_prim *material = prim_at(stage, "/World/GroundMaterial");
    if (!is_about(prim_at(stage, "/World/PhysicsScene"), "physics:gravityMagnitude", 9.81)) {
        sst_prim_report(world, NULL, &sst_rule_pack_ground,
                        "it has no PhysicsScene with a gravity of 9.81");
    }
    if (!ground || !sst_prim_is(ground, "Cube") ||
        !sst_prim_has_api(ground, "PhysicsCollisionAPI") || !is_level_with_zero(ground)) {
        sst_prim_report(world, NULL, &sst_rule_pack_ground,
                        "it has no Ground that is a colliding Cube with its top at z = 0");
    }
    if (!is_about(material, "physics:staticFriction", 0.6) ||
        !is_about(material, "physics:dynamicFriction", 0.5) ||
        !is_about(material, "physics:restitution", 0.1)) {
        sst_prim_report(world, NULL, &sst_rule_pack_ground,
                        "it has no GroundMaterial with frictions 0.6 and 0.5, and restitution 0.1");
    }
}

static void verify_stage(const sst_stage *stage)
{
    sst_arena arena = {0};
    const char *up = sst_value_text(sst_stage_metadata(stage, "upAxis", NULL));
    const char *first = sst_value_text(sst_stage_metadata(stage, "defaultPrim", NULL));
    const sst_prim *world = prim_at(stage, "/World");
    if (!up || !sst_equal(up, "Z") ||
        sst_value_real(sst_stage_metadata(stage, "metersPerUnit", NULL), 0) != 1 ||
        sst_value_real(sst_stage_metadata(stage, "kilogramsPerUnit", NULL), 1) != 1) {
        sst_prim_report(stage->root, NULL, &sst_rule_pack_stage,
                        "the stage is not in metres and kilograms with Z up");
    }

    if (!world || !first || !sst_equal(first, "World") ||
        !sst_equal(kind_of(world, &arena), "assembly")) {
        sst_prim_report(stage->root, NULL, &sst_rule_pack_stage,
                        "the default prim is not an assembly named World");
    }

    size_t assets = 0;
    bool has_physics = false;
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        if (prim->parent && sst_equal(kind_of(prim, &arena), "component")) {
            verify_identity(prim, &arena);
            assets++;
        }
        has_physics =
            has_physics || (prim->parent && sst_prim_has_api(prim, "PhysicsRigidBodyAPI"));
    }

    if (!assets) {
        sst_prim_report(stage->root, NULL, &sst_rule_pack_stage, "the file has no component");
    }
    if (world && has_physics) {
        verify_ground(stage, world);
    }
    sst_arena_free(&arena);
}

static void verify_engine_layer(const sst_stage *stage, sst_pack_engine engine)
{
    const sst_layer *layer = stage->root_layer;
    const char *own = sst_file_name(layer->source.name);
    size_t stem = strlen(own) - strlen(sst_pack_engine_endings[engine]);
    sst_value sublayers = sst_spec_get(layer->root, sst_key_subLayers);
    const char *asset = sublayers.count == 1 ? ((const sst_arc *)sublayers.data)->asset : "";
    asset += sst_starts_with(asset, "./") ? 2 : 0;
    if (strncmp(asset, own, stem) != 0 || !sst_starts_with(asset + stem, ".usd")) {
        sst_prim_report(stage->root, NULL, &sst_rule_pack_engine_layer,
                        "its one sublayer is not the file %.*s beside it", (int)stem, own);
        return;
    }

    // The weakest opinion about /World is in the plain layer.
    const sst_prim *world = prim_at(stage, "/World");
    if (world && world->opinions[world->opinion_count - 1].layer != layer) {
        sst_pack_verify_overs(layer, world->opinions[world->opinion_count - 1].layer, engine);
    }
}

// The engine whose layer a file is, by its name; SST_PACK_ENGINES for a file of assets.
static sst_pack_engine engine_of(const char *file)
{
    sst_pack_engine engine = 0;
    while (engine < SST_PACK_ENGINES && !sst_ends_with(file, sst_pack_engine_endings[engine])) {
        engine++;
    }
    return engine;
}

void sst_pack_verify_file(const char *file, const sst_open_options *options, sst_sink sink,
                          json_t *rows)
{
    sst_open_options quiet = *options; // `check` itself reports a file that does not open.
    quiet.sink = (sst_sink){0};
    sst_stage *stage;
    if (sst_stage_open(file, &quiet, &stage) == SST_OK) {
        stage->context->findings.sink = sink;
        sst_pack_engine engine = engine_of(file);
        if (engine < SST_PACK_ENGINES) {
            verify_engine_layer(stage, engine);
        } else {
            verify_stage(stage);
            sst_pack_verify_specs(stage->root_layer);
            if (rows) {
                sst_pack_read_rows(stage, sst_file_name(file), NULL, rows);
            }
        }
        sst_findings_flush(&stage->context->findings);
    }
    sst_stage_close(stage);
}
