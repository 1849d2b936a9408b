// A cable's prim: what it is, what was drawn and measured, and the variants of its ends.
#include "tools/cable/writer.h"

typedef struct {
    const char *name;
    double value;
} figure;

static void write_figures(sst_pack_prim prim, const char *type, const char *prefix,
                          const figure *figures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name =
            sst_arena_format(&prim.draft.layer->arena, "%s%s", prefix, figures[i].name);
        sst_pack_real(prim, type, name, figures[i].value);
    }
}

#define WRITE_FIGURES(prim, type, prefix, ...)                                                     \
    write_figures(prim, type, prefix, (figure[]){__VA_ARGS__}, SST_COUNT(((figure[]){__VA_ARGS__})))

static const char *profile_text(const sst_preset *it, sst_arena *arena)
{
    const char *word = sst_cable_profile_words[it->profile];
    if (it->profile == SST_FLAT) {
        return sst_arena_format(arena, "%s %dx%gx%g", word, it->wires, it->pitch, it->diameter);
    }
    return sst_arena_format(arena, it->diameter == floor(it->diameter) ? "%s %.1f" : "%s %g", word,
                            it->diameter);
}

static void write_coil(sst_pack_prim root, const sst_cable *it, const sst_preset *preset)
{
    double wire = it->drawn_length * it->winding;
    int last_lead = it->count - it->first_coil - it->coil_count;
    WRITE_FIGURES(root, "float", "filaire:", {"axialStiffness", it->spring},
                  {"jointAxialStiffness", it->spring * (it->coil_count - 1)},
                  {"coil:diameter", preset->coil_diameter * SST_MILLIMETRE},
                  {"coil:pitch", it->pitch}, {"coil:turns", it->turns}, {"coil:wireLength", wire},
                  {"coil:wireDiameter", preset->diameter * SST_MILLIMETRE},
                  {"coil:coiledLength", it->drawn_length});
    sst_pack_reals(root, "float2", "filaire:coil:leads",
                   (double[]){it->first_coil * it->link, last_lead * it->link}, 1);
    sst_pack_reals(root, "double[]", "primvaria:variation:coil_leads_m", it->leads, 2);
    WRITE_FIGURES(root, "double", "primvaria:measured:", {"axial_stiffness_n_per_m", it->spring},
                  {"coil_turns", it->turns}, {"wire_length_m", wire}, {"axis_length_m", it->length},
                  {"axis_linear_density_kg_per_m", it->coil.density});
}

static void write_facts(const sst_recipe *recipe, sst_pack_prim root, const sst_cable *it)
{
    const sst_preset *preset = recipe->preset;
    sst_arena *arena = &root.draft.layer->arena;
    sst_vec3 rigidity = sst_link_rod(it, it->first_coil)->rigidity;
    sst_vec3 joint = sst_joint_stiffness(it, it->first_coil, it->first_coil);
    const char *colour = sst_arena_format(arena, "#%06x", it->colour);
    sst_pack_text(root, "token", "filaire:layout", sst_cable_layout_words[it->layout]);
    sst_pack_text(root, "token", "filaire:restShape", "straight");
    sst_pack_text(root, "string", "filaire:profile", profile_text(preset, arena));
    sst_pack_text(root, "string", "filaire:jacket", preset->jacket);
    sst_pack_text(root, "string", "filaire:color", colour);
    sst_pack_real(root, "int", "filaire:segmentCount", it->count);
    sst_pack_reals(root, "float2", "filaire:bendingStiffness", (double[]){rigidity.y, rigidity.z},
                   1);
    sst_pack_reals(root, "float3", "filaire:jointStiffness", (double[]){joint.x, joint.y, joint.z},
                   1);
    WRITE_FIGURES(
        root, "float", "filaire:", {"length", it->length}, {"nominalLength", it->nominal_length},
        {"width", sst_preset_width(preset) * SST_MILLIMETRE},
        {"height", sst_preset_height(preset) * SST_MILLIMETRE}, {"youngsModulus", it->modulus},
        {"shearModulus", it->modulus / (2 * (1 + SST_POISSON))}, {"linearDensity", it->density},
        {"torsionalStiffness", rigidity.x}, {"segmentLength", it->link},
        {"dampingTime", SST_DAMPING_TIME}, {"friction", recipe->jacket->friction});

    sst_pack_text(root, "string", "primvaria:variation:layout", sst_cable_layout_words[it->layout]);
    sst_pack_text(root, "string", "primvaria:variation:end_a", it->ends[0]->name);
    sst_pack_text(root, "string", "primvaria:variation:end_b", it->ends[1]->name);
    sst_pack_text(root, "string", "primvaria:variation:color", colour);
    WRITE_FIGURES(root, "double", "primvaria:variation:", {"length_m", it->drawn_length},
                  {"nominal_length_m", it->nominal_length}, {"youngs_modulus_pa", it->modulus},
                  {"linear_density_kg_per_m", it->density});
    sst_write_opening(root, "primvaria:variation:end_a_opening_m", it->openings[0]);
    sst_write_opening(root, "primvaria:variation:end_b_opening_m", it->openings[1]);

    double mass = it->link * (it->coil_count * it->coil.density +
                              (it->count - it->coil_count) * it->bare.density);
    sst_pack_real(root, "int", "primvaria:measured:segments", it->count);
    WRITE_FIGURES(root, "double", "primvaria:measured:", {"cable_mass_kg", mass},
                  {"bending_stiffness_y_nm2", rigidity.y}, {"bending_stiffness_z_nm2", rigidity.z},
                  {"torsional_stiffness_nm2", rigidity.x}, {"segment_length_m", it->link},
                  {"joint_bend_y_nm_per_rad", joint.y});
    if (it->coil_count) {
        write_coil(root, it, preset);
    }
}

// `link` is NULL without physics.
static void write_end(sst_asset_writer *it, const sst_cable *cable, int side,
                      const sst_end_set *set, const sst_path *link, sst_bounds *bounds)
{
    // In the end link: z points out of the cable, and y up.
    sst_pose seat = side ? (sst_pose){{cable->link / 2, 0, 0}, {0.5, 0.5, 0.5, 0.5}}
                         : (sst_pose){{-cable->link / 2, 0, 0}, {0.5, 0.5, -0.5, -0.5}};
    sst_pose place = {cable->points[side ? cable->count : 0],
                      sst_quat_mul(cable->frames[side ? cable->count - 1 : 0], seat.orientation)};
    for (size_t i = 0; i < set->ends.count; i++) {
        const sst_end *end = set->ends.items[i];
        const sst_fitting *fitting = set->fittings.items[i];
        bool selected = end == cable->ends[side];
        if (selected && cable->openings[side][0] > 0) {
            fitting =
                sst_fitting_make(*end, NULL, cable->openings[side], &it->root.draft.layer->arena);
        }
        if (selected) {
            sst_pack_real(it->root, "double",
                          side ? "primvaria:measured:end_b_mass_kg"
                               : "primvaria:measured:end_a_mass_kg",
                          fitting ? fitting->mass.mass : 0);
        }

        sst_pack_prim variant =
            sst_pack_variant(it->root, side ? "end_b" : "end_a", end->name, selected);
        sst_pack_prim prim = sst_pack_child(variant, "Xform", side ? "End_B" : "End_A");
        sst_pack_text(prim, "string", "filaire:end", end->name);
        if (!fitting) {
            continue;
        }

        sst_pose pose = sst_pose_mul(place, sst_pose_inverse(fitting->cable));
        const sst_path *body = sst_write_fitting(it, prim, fitting, pose);
        *bounds = sst_bounds_join(*bounds, sst_bounds_moved(fitting->visual.bounds, pose));
        if (link) {
            sst_write_joint_ends(sst_pack_child(prim, "PhysicsFixedJoint", "Attach"),
                                 (const sst_path *[]){link, body},
                                 (sst_pose[]){seat, fitting->cable});
        }
    }
}

sst_pack_prim sst_write_cable(const sst_recipe *recipe, const sst_end_set sets[2],
                              sst_pack_prim group, uint32_t index, sst_bounds *bounds)
{
    const sst_preset *preset = recipe->preset;
    sst_arena arena = {0};
    sst_cable cable = sst_cable_draw(recipe, index);
    sst_random curve = sst_recipe_stream(recipe, index, SST_VARY_CURVE);
    sst_cable_size(&cable, preset);
    sst_cable_lay(&cable, preset, (sst_end_room[]){sets[0].room, sets[1].room}, &curve, &arena);

    sst_asset_writer it = {.recipe = recipe, .colour = cable.colour};
    sst_asset_start(&it, group, sst_arena_format(&arena, "%s_%03u", preset->is.name, index),
                    preset->is.name, true, cable.openings[0][0] + cable.openings[1][0] > 0);
    write_facts(recipe, it.root, &cable);
    const sst_path **links = SST_NEW(&arena, const sst_path *, (size_t)cable.count);
    if (recipe->physics) {
        sst_draft_schema(it.root.draft, "PhysicsArticulationRootAPI");
        sst_write_links(&it, &cable, links);
    } else {
        sst_baked mesh = sst_whole_mesh(&cable, preset, &group.draft.layer->arena);
        sst_baked_write(&mesh, it.root, "Visual", &it.palette);
    }

    *bounds = SST_NO_BOUNDS;
    for (int i = 0; i <= cable.count; i++) {
        *bounds = sst_bounds_with(*bounds, cable.points[i]);
    }

    *bounds = sst_bounds_grow(*bounds, sst_preset_width(preset) * SST_MILLIMETRE / 2);
    for (int side = 0; side < 2; side++) {
        write_end(&it, &cable, side, &sets[side], links[side ? cable.count - 1 : 0], bounds);
    }
    sst_arena_free(&arena);
    return it.root;
}
