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

static const char *profile_text(const sst_preset *preset, sst_arena *arena)
{
    const char *word = sst_cable_profile_words[preset->profile];
    if (preset->profile == SST_FLAT) {
        return sst_arena_format(arena, "%s %dx%gx%g", word, preset->wires, preset->pitch,
                                preset->diameter);
    }
    bool is_whole = preset->diameter == floor(preset->diameter);
    return sst_arena_format(arena, is_whole ? "%s %.1f" : "%s %g", word, preset->diameter);
}

static void write_coil(sst_pack_prim root, const sst_cable *cable, const sst_preset *preset)
{
    double wire = cable->drawn_length * cable->winding;
    int last_lead = cable->link_count - cable->first_coil - cable->coil_count;
    WRITE_FIGURES(root, "float", "filaire:", {"axialStiffness", cable->spring},
                  {"jointAxialStiffness", cable->spring * (cable->coil_count - 1)},
                  {"coil:diameter", preset->coil_diameter * SST_MILLIMETRE},
                  {"coil:pitch", cable->pitch}, {"coil:turns", cable->turns},
                  {"coil:wireLength", wire},
                  {"coil:wireDiameter", preset->diameter * SST_MILLIMETRE},
                  {"coil:coiledLength", cable->drawn_length});
    sst_pack_reals(
        root, "float2", "filaire:coil:leads",
        (double[]){cable->first_coil * cable->link_length, last_lead * cable->link_length}, 1);
    sst_pack_reals(root, "double[]", "primvaria:variation:coil_leads_m", cable->leads, 2);
    WRITE_FIGURES(root, "double", "primvaria:measured:", {"axial_stiffness_n_per_m", cable->spring},
                  {"coil_turns", cable->turns}, {"wire_length_m", wire},
                  {"axis_length_m", cable->length},
                  {"axis_linear_density_kg_per_m", cable->coil.density});
}

static void write_facts(const sst_recipe *recipe, sst_pack_prim root, const sst_cable *cable)
{
    const sst_preset *preset = recipe->preset;
    sst_arena *arena = &root.draft.layer->arena;
    sst_vec3 rigidity = sst_link_rod(cable, cable->first_coil)->rigidity;
    sst_vec3 joint = sst_joint_stiffness(cable, cable->first_coil, cable->first_coil);
    const char *colour = sst_arena_format(arena, "#%06x", cable->colour);

    // What the cable is, under Filaire's names.
    sst_pack_text(root, "token", "filaire:layout", sst_cable_layout_words[cable->layout]);
    sst_pack_text(root, "token", "filaire:restShape", "straight");
    sst_pack_text(root, "string", "filaire:profile", profile_text(preset, arena));
    sst_pack_text(root, "string", "filaire:jacket", preset->jacket);
    sst_pack_text(root, "string", "filaire:color", colour);
    sst_pack_real(root, "int", "filaire:segmentCount", cable->link_count);
    sst_pack_reals(root, "float2", "filaire:bendingStiffness", (double[]){rigidity.y, rigidity.z},
                   1);
    sst_pack_reals(root, "float3", "filaire:jointStiffness", (double[]){joint.x, joint.y, joint.z},
                   1);
    WRITE_FIGURES(root, "float", "filaire:", {"length", cable->length},
                  {"nominalLength", cable->nominal_length},
                  {"width", sst_preset_width(preset) * SST_MILLIMETRE},
                  {"height", sst_preset_height(preset) * SST_MILLIMETRE},
                  {"youngsModulus", cable->modulus},
                  {"shearModulus", cable->modulus / (2 * (1 + SST_POISSON))},
                  {"linearDensity", cable->density}, {"torsionalStiffness", rigidity.x},
                  {"segmentLength", cable->link_length}, {"dampingTime", SST_DAMPING_TIME},
                  {"friction", recipe->jacket->friction});

    // What was drawn.
    sst_pack_text(root, "string", "primvaria:variation:layout",
                  sst_cable_layout_words[cable->layout]);
    sst_pack_text(root, "string", "primvaria:variation:end_a", cable->ends[0]->name);
    sst_pack_text(root, "string", "primvaria:variation:end_b", cable->ends[1]->name);
    sst_pack_text(root, "string", "primvaria:variation:color", colour);
    WRITE_FIGURES(root, "double", "primvaria:variation:", {"length_m", cable->drawn_length},
                  {"nominal_length_m", cable->nominal_length},
                  {"youngs_modulus_pa", cable->modulus},
                  {"linear_density_kg_per_m", cable->density});
    sst_write_opening(root, "primvaria:variation:end_a_opening_m", cable->openings[0]);
    sst_write_opening(root, "primvaria:variation:end_b_opening_m", cable->openings[1]);

    // What follows from the draws.
    double mass =
        cable->link_length * (cable->coil_count * cable->coil.density +
                              (cable->link_count - cable->coil_count) * cable->bare.density);
    sst_pack_real(root, "int", "primvaria:measured:segments", cable->link_count);
    WRITE_FIGURES(root, "double", "primvaria:measured:", {"cable_mass_kg", mass},
                  {"bending_stiffness_y_nm2", rigidity.y}, {"bending_stiffness_z_nm2", rigidity.z},
                  {"torsional_stiffness_nm2", rigidity.x}, {"segment_length_m", cable->link_length},
                  {"joint_bend_y_nm_per_rad", joint.y});
    if (cable->coil_count) {
        write_coil(root, cable, preset);
    }
}

static const struct {
    const char *variant_set, *prim, *mass;
} end_names[2] = {{"end_a", "End_A", "primvaria:measured:end_a_mass_kg"},
                  {"end_b", "End_B", "primvaria:measured:end_b_mass_kg"}};

// Writes every variant of one end. `link` is the end link, or NULL without physics.
static void write_end(sst_asset_writer *writer, const sst_cable *cable, int side,
                      const sst_end_set *set, const sst_path *link, sst_bounds *bounds)
{
    // The seat is in the end link's frame, with z out of the cable and y up.
    sst_pose seat = side ? (sst_pose){{cable->link_length / 2, 0, 0}, {0.5, 0.5, 0.5, 0.5}}
                         : (sst_pose){{-cable->link_length / 2, 0, 0}, {0.5, 0.5, -0.5, -0.5}};
    int end_point = side ? cable->link_count : 0;
    int end_link = side ? cable->link_count - 1 : 0;
    sst_pose place = {cable->points[end_point],
                      sst_quat_mul(cable->frames[end_link], seat.orientation)};

    for (size_t i = 0; i < set->ends.count; i++) {
        const sst_end *end = set->ends.items[i];
        const sst_fitting *fitting = set->fittings.items[i];

        // Only the selected variant has the opening that was drawn.
        bool selected = end == cable->ends[side];
        if (selected && cable->openings[side][0] > 0) {
            fitting = sst_fitting_make(*end, NULL, cable->openings[side],
                                       &writer->root.draft.layer->arena);
        }
        if (selected) {
            sst_pack_real(writer->root, "double", end_names[side].mass,
                          fitting ? fitting->mass.mass : 0);
        }

        sst_pack_prim variant =
            sst_pack_variant(writer->root, end_names[side].variant_set, end->name, selected);
        sst_pack_prim prim = sst_pack_child(variant, "Xform", end_names[side].prim);
        sst_pack_text(prim, "string", "filaire:end", end->name);
        if (!fitting) {
            continue;
        }

        sst_pose pose = sst_pose_mul(place, sst_pose_inverse(fitting->cable));
        const sst_path *body = sst_write_fitting(writer, prim, fitting, pose);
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

    sst_asset_writer writer = {.recipe = recipe, .colour = cable.colour};
    sst_asset_start(&writer, group, sst_arena_format(&arena, "%s_%03u", preset->entry.name, index),
                    preset->entry.name, true, cable.openings[0][0] + cable.openings[1][0] > 0);
    write_facts(recipe, writer.root, &cable);

    const sst_path **links = SST_NEW(&arena, const sst_path *, (size_t)cable.link_count);
    if (recipe->physics) {
        sst_draft_schema(writer.root.draft, "PhysicsArticulationRootAPI");
        sst_write_links(&writer, &cable, links);
    } else {
        sst_baked_mesh mesh = sst_whole_mesh(&cable, preset, &group.draft.layer->arena);
        sst_baked_mesh_write(&mesh, writer.root, "Visual", &writer.palette);
    }

    *bounds = SST_NO_BOUNDS;
    for (int i = 0; i <= cable.link_count; i++) {
        *bounds = sst_bounds_with(*bounds, cable.points[i]);
    }
    *bounds = sst_bounds_grow(*bounds, sst_preset_width(preset) * SST_MILLIMETRE / 2);

    write_end(&writer, &cable, 0, &sets[0], links[0], bounds);
    write_end(&writer, &cable, 1, &sets[1], links[cable.link_count - 1], bounds);
    sst_arena_free(&arena);
    return writer.root;
}
