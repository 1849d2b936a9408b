// From options to a pack: a file of cables, and one of the sockets that their plugs go into.
#include "base/task.h"
#include "simstage/cable.h"
#include "tools/cable/rules.h"
#include "tools/cable/writer.h"

// Between assets, in metres.
#define CABLE_SPACING 0.1
#define SOCKET_SPACING 0.02

enum { MOST_CABLES = 2000 };

// A file is made in memory, where a spec takes about as much room as ten points of a mesh.
enum { MOST_SPECS = 10000000, POINTS_IN_A_SPEC = 10 };

sst_cable_options sst_cable_defaults(void)
{
    return (sst_cable_options){.count = 6, .seed = 1, .length = 1, .physics = true};
}

static void fix_aspect(sst_recipe *recipe, const char *name)
{
    sst_suggestion near = {.wanted = name};
    for (sst_aspect aspect = 0; aspect < SST_STREAMS; aspect++) {
        if (sst_aspect_words[aspect] && sst_equal(sst_aspect_words[aspect], name)) {
            recipe->fixed[aspect] = true;
            return;
        }
        if (sst_aspect_words[aspect]) {
            sst_suggest(&near, sst_aspect_words[aspect]);
        }
    }
    sst_report(recipe->catalog->findings, &sst_rule_cable_option, (sst_location){0}, NULL,
               "there is no aspect '%s'%s", name, sst_suggestion_text(&near).text);
}

static bool make_recipe(const sst_cable_options *options, sst_cable_catalog *catalog,
                        sst_recipe *recipe)
{
    sst_findings *findings = catalog->findings;
    const sst_location nowhere = {0};
    *recipe = (sst_recipe){.catalog = catalog,
                           .length = options->length,
                           .seed = (uint32_t)options->seed,
                           .physics = options->physics};
    recipe->preset =
        sst_cable_find(catalog, SST_PRESETS, options->preset ? options->preset : "", nowhere);
    for (int i = 0; i < 2; i++) {
        recipe->forced[i] =
            options->ends[i] ? sst_cable_find_end(catalog, options->ends[i], nowhere) : NULL;
    }

    for (size_t i = 0; i < options->fixed_count; i++) {
        fix_aspect(recipe, options->fixed[i]);
    }
    if (options->count < 1 || options->count > MOST_CABLES || options->seed < 0) {
        sst_report(findings, &sst_rule_cable_option, nowhere, NULL,
                   "the count must be from 1 to %d, and the seed 0 or more", MOST_CABLES);
    }
    if (!recipe->preset) {
        return false;
    }

    recipe->jacket = sst_cable_find(catalog, SST_JACKETS, recipe->preset->jacket, nowhere);
    const char *fault = NULL;
    if (options->length != 0) {
        fault = sst_length_fault(recipe->preset, options->length, &catalog->arena);
    }
    if (fault) {
        sst_report(findings, &sst_rule_cable_option, nowhere, NULL, "the length %s", fault);
    }
    return !findings->errors;
}

static const sst_fitting *make_fitting(const sst_recipe *recipe, sst_end end, const double *opening,
                                       sst_arena *arena)
{
    const sst_fitting *fitting = sst_fitting_make(end, recipe->preset, opening, arena);
    if (!fitting->hull_count) {
        sst_catalog_entry entry = end.connector ? end.connector->entry : recipe->preset->entry;
        sst_report(recipe->catalog->findings, &sst_rule_cable_field, entry.where, NULL,
                   "nothing solid is left of %s", end.name);
    }
    return fitting;
}

static void add_variant(const sst_recipe *recipe, sst_end_set *set, const sst_end *end,
                        sst_arena *arena)
{
    for (size_t i = 0; i < set->ends.count; i++) {
        if (set->ends.items[i] == end) {
            return;
        }
    }

    const sst_fitting *fitting =
        end->kind == SST_CUT ? NULL : make_fitting(recipe, *end, NULL, arena);
    SST_PUSH(&set->ends, end);
    SST_PUSH(&set->fittings, fitting);
    if (fitting) {
        sst_bounds box = sst_bounds_moved(fitting->visual.bounds, sst_pose_inverse(fitting->cable));
        set->room = (sst_end_room){sst_most(set->room.length, box.high.z),
                                   sst_most(set->room.half_width, sst_most(box.high.x, -box.low.x)),
                                   sst_most(set->room.height, -box.low.y)};
    }
}

static void add_named_variant(const sst_recipe *recipe, sst_end_set *set, const char *name,
                              sst_arena *arena)
{
    const sst_end *end = sst_cable_find_end(recipe->catalog, name, (sst_location){0});
    SST_ASSERT(end); // Loading the catalog has checked every end that a preset names.
    add_variant(recipe, set, end, arena);
}

// The variants of one end: the preset's own, the two bare ones, and any that the user forces.
static sst_end_set make_set(const sst_recipe *recipe, int side, sst_arena *arena)
{
    sst_end_set set = {0};
    sst_choices listed = recipe->preset->ends[side];
    for (size_t i = 0; i < listed.count; i++) {
        add_named_variant(recipe, &set, listed.items[i].word, arena);
    }
    add_named_variant(recipe, &set, "cut", arena);
    add_named_variant(recipe, &set, "stripped", arena);
    if (recipe->forced[side]) {
        add_variant(recipe, &set, recipe->forced[side], arena);
    }
    return set;
}

// Assets stand in columns along y, so that none touches another.
typedef struct {
    sst_bounds all;
    double spacing;
    size_t placed, in_a_column;
    sst_vec3 next;
} asset_grid;

static void place(asset_grid *grid, sst_pack_prim asset, sst_bounds bounds)
{
    if (grid->placed && grid->placed % grid->in_a_column == 0) {
        grid->next = (sst_vec3){grid->all.high.x + grid->spacing, 0, 0};
    }
    grid->placed++;

    sst_pose pose = {{grid->next.x - bounds.low.x, grid->next.y - bounds.low.y, 0}, SST_NO_TURN};
    sst_draft_pose(asset.draft, pose, NULL);
    grid->all = sst_bounds_join(grid->all, sst_bounds_moved(bounds, pose));
    grid->next.y += bounds.high.y - bounds.low.y + grid->spacing;
}

static size_t points_of(sst_pack_prim cable)
{
    sst_context *context = cable.draft.layer->context;
    const sst_spec *mesh =
        sst_spec_find(cable.draft.spec, SST_CHILDREN, sst_name_of(context, "Visual"));
    const sst_spec *points = sst_spec_find(mesh, SST_PROPERTIES, sst_name_of(context, "points"));
    return points ? sst_spec_get(points, sst_key_default).count : 0;
}

// NULL after an error has been reported, or the task was cancelled.
static sst_layer *write_cables(const sst_recipe *recipe, const sst_end_set sets[2], int count,
                               sst_context *context, sst_arena *arena)
{
    sst_pack_prim world = sst_pack_world(
        context, sst_arena_format(arena, "filaire_%s.usdc", recipe->preset->entry.name));
    sst_pack_prim group = sst_pack_group(world, "Cables");
    asset_grid grid = {SST_NO_BOUNDS, CABLE_SPACING,
                       .in_a_column = (size_t)ceil(sqrt(1.5 * count))};
    size_t points = 0;
    for (int i = 0; i < count; i++) {
        if (world.draft.layer->spec_count + points / POINTS_IN_A_SPEC > MOST_SPECS) {
            sst_report(&context->findings, &sst_rule_cable_option, (sst_location){0}, NULL,
                       "a pack has room for %d of these cables; make several, with other seeds", i);
            sst_layer_destroy(world.draft.layer);
            return NULL;
        }

        if (sst_task_is_cancelled()) {
            sst_layer_destroy(world.draft.layer);
            return NULL;
        }

        sst_bounds bounds;
        sst_pack_prim cable = sst_write_cable(recipe, sets, group, (uint32_t)i, &bounds);
        place(&grid, cable, bounds);
        points += points_of(cable);
    }

    if (recipe->physics) {
        sst_pack_add_ground(world, grid.all);
    }
    return world.draft.layer;
}

// A socket lies on its side, and opens toward -x.
static void write_socket(const sst_recipe *recipe, const sst_connector *connector,
                         sst_pack_prim group, asset_grid *grid)
{
    sst_arena *arena = &group.draft.layer->arena;
    const char *name = connector->entry.name;
    double opening[2];
    sst_random stream = sst_recipe_stream(recipe, 0, SST_VARY_CLEARANCE);
    sst_draw_opening(recipe, connector, &stream, opening);
    const sst_fitting *socket =
        make_fitting(recipe, (sst_end){name, SST_PANEL, connector}, opening, arena);
    const sst_fitting *plug =
        make_fitting(recipe, (sst_end){name, SST_PLUG, connector}, NULL, arena);

    // The keying that the connector declares must be the one that its shape has.
    sst_keying keying;
    bool fits = sst_fitting_keying(plug, socket, &keying);
    if (!fits || keying != connector->keying) {
        sst_report(recipe->catalog->findings, &sst_rule_cable_misfit, connector->entry.where, NULL,
                   "connector.%s.keying is \"%s\", but by its shape it is \"%s\"", name,
                   sst_keying_words[connector->keying],
                   fits ? sst_keying_words[keying] : "blocked");
    }

    sst_asset_writer writer = {.recipe = recipe, .colour = 0x1c1c1c};
    sst_asset_start(&writer, group, name, name, false, opening[0] > 0);
    sst_write_opening(writer.root, "primvaria:variation:opening_m", opening);
    sst_pack_real(writer.root, "float", "filaire:mass", socket->mass.mass);
    sst_pack_text(writer.root, "token", "filaire:geometricKeying", sst_keying_words[keying]);
    sst_pose pose = {{0, 0, -socket->visual.bounds.low.y}, {0.5, 0.5, 0.5, 0.5}};
    sst_write_fitting(&writer, writer.root, socket, pose);
    place(grid, writer.root, sst_bounds_moved(socket->visual.bounds, pose));
}

// A socket for each family of connector that an end may have. NULL if there are none.
static sst_layer *write_sockets(const sst_recipe *recipe, const sst_end_set sets[2],
                                sst_context *context)
{
    sst_pack_prim world = sst_pack_world(context, "sockets.usdc");
    sst_pack_prim group = sst_pack_group(world, "Sockets");
    asset_grid grid = {SST_NO_BOUNDS, SOCKET_SPACING, .in_a_column = SIZE_MAX};
    sst_map seen = {0};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < sets[side].ends.count; i++) {
            const sst_connector *connector = sets[side].ends.items[i]->connector;
            if (connector && sst_map_add(&seen, SST_KEY(connector), 0)) {
                write_socket(recipe, connector, group, &grid);
            }
        }
    }

    sst_map_free(&seen);
    if (!grid.placed) {
        sst_layer_destroy(world.draft.layer);
        return NULL;
    }
    if (recipe->physics) {
        sst_pack_add_ground(world, grid.all);
    }
    return world.draft.layer;
}

static bool has_opening(const sst_end_set *set)
{
    bool found = false;
    for (size_t i = 0; i < set->ends.count; i++) {
        found |= set->ends.items[i]->connector && set->ends.items[i]->connector->opening[0][1] > 0;
    }
    return found;
}

static sst_status write_pack(const sst_recipe *recipe, const sst_cable_options *options,
                             sst_context *context, const char *folder)
{
    sst_arena arena = {0};
    sst_end_set sets[2] = {make_set(recipe, 0, &arena), make_set(recipe, 1, &arena)};

    // The sockets come first, since making them checks the connectors.
    sst_layer *layers[2] = {NULL, NULL};
    if (!context->findings.errors) {
        layers[1] = write_sockets(recipe, sets, context);
    }
    if (!context->findings.errors) {
        layers[0] = write_cables(recipe, sets, options->count, context, &arena);
    }

    sst_status status = SST_ERROR_INPUT;
    if (layers[0]) {
        const char *aspects[SST_STREAMS];
        json_t *summary =
            json_pack("{s:s, s:i, s:s, s:b}", "preset", recipe->preset->entry.name, "cables",
                      options->count, "profile", sst_cable_profile_words[recipe->preset->profile],
                      "physics", recipe->physics);
        sst_pack pack = {.name = recipe->preset->entry.name,
                         .seed = options->seed,
                         .aspects = aspects,
                         .aspect_count = sst_recipe_aspects(
                             recipe, true, has_opening(&sets[0]) || has_opening(&sets[1]), aspects),
                         .layers = layers,
                         .layer_count = layers[1] ? 2 : 1,
                         .physics = recipe->physics,
                         .extra_columns = (const char *[]){"jacket", "filaire:jacket", NULL},
                         .summary = summary,
                         .force = options->force,
                         .preview = options->preview};
        status = sst_pack_save(&pack, folder);
        json_decref(summary);
    }

    for (int i = 0; i < 2; i++) {
        sst_layer_destroy(layers[i]);
        free((void *)sets[i].ends.items);
        free((void *)sets[i].fittings.items);
    }
    sst_arena_free(&arena);
    return status;
}

sst_status sst_cable_generate(const sst_cable_options *options, const char *folder)
{
    sst_context *context = sst_context_create(options->sink, options->threads);
    sst_cable_catalog catalog;
    sst_recipe recipe;
    sst_status status = sst_cable_catalog_load(&catalog, options->catalogs, options->catalog_count,
                                               &context->findings);
    if (status == SST_OK && !make_recipe(options, &catalog, &recipe)) {
        status = SST_ERROR_ARGUMENT;
    }
    if (status == SST_OK) {
        status = sst_pack_may_write(folder, options->force, &context->findings);
    }
    if (status == SST_OK) {
        status = write_pack(&recipe, options, context, folder);
    }

    sst_context_destroy(context);
    sst_cable_catalog_free(&catalog);
    return status;
}
