// The parts that cables and sockets both have: identity, materials, and the body of a fitting.
#include "tools/cable/writer.h"

static const sst_path *find_look(void *user, const char *name)
{
    const sst_asset_writer *writer = user;
    sst_context *context = writer->looks.draft.layer->context;
    sst_name known = sst_name_of(context, name);
    if (sst_spec_find(writer->looks.draft.spec, SST_CHILDREN, known)) {
        return sst_path_append(context, writer->looks.path, SST_PATH_PRIM, known);
    }

    sst_pack_look look = {name, "plastic", writer->colour, .roughness = 0.5, .opacity = 1};
    if (sst_equal(name, "jacket")) {
        look.substance = writer->recipe->jacket->entry.name;
        look.roughness = writer->recipe->jacket->roughness;
    } else if (sst_starts_with(name, "core_")) {
        look.colour = sst_core_colour(name);
    } else if (!sst_equal(name, "body")) {
        const sst_named_look *listed =
            sst_cable_find(writer->recipe->catalog, SST_LOOKS, name, (sst_location){0});
        look = listed->look;
    }
    return sst_pack_add_look(writer->looks, &look);
}

size_t sst_recipe_aspects(const sst_recipe *recipe, bool is_cable, bool has_opening,
                          const char *aspects[SST_STREAMS])
{
    size_t count = 0;
    for (sst_aspect aspect = 0; aspect < SST_STREAMS; aspect++) {
        if (sst_aspect_words[aspect] && !recipe->fixed[aspect] &&
            (aspect == SST_VARY_CLEARANCE ? has_opening : is_cable)) {
            aspects[count++] = sst_aspect_words[aspect];
        }
    }
    return count;
}

static const sst_path *add_material(sst_pack_prim scope, const char *name, const char *substance,
                                    double friction, double restitution)
{
    sst_material material = {
        .static_friction = friction, .dynamic_friction = friction, .restitution = restitution};
    return sst_pack_add_material(scope, name, substance, &material);
}

void sst_asset_start(sst_asset_writer *writer, sst_pack_prim group, const char *name,
                     const char *preset, bool is_cable, bool has_opening)
{
    const sst_recipe *recipe = writer->recipe;
    const char *aspects[SST_STREAMS];
    sst_pack_identity identity = {.name = name,
                                  .preset = preset,
                                  .seed = is_cable || has_opening ? (int)recipe->seed : 0,
                                  .classes = {is_cable ? "cable" : "socket", preset},
                                  .aspects = aspects,
                                  .aspect_count =
                                      sst_recipe_aspects(recipe, is_cable, has_opening, aspects)};
    writer->root = sst_pack_asset(group, &identity);
    writer->looks = sst_pack_child(writer->root, "Scope", "Looks");
    writer->palette = (sst_palette){find_look, writer};

    if (recipe->physics) {
        const sst_jacket *jacket = recipe->jacket;
        sst_pack_prim scope = sst_pack_child(writer->root, "Scope", "PhysicsMaterials");
        if (is_cable) {
            writer->jacket = add_material(scope, "jacket", jacket->entry.name, jacket->friction,
                                          jacket->restitution);
        }
        writer->connector = add_material(scope, "connector", "plastic", 0.4, 0.2);
    }
}

void sst_write_opening(sst_pack_prim root, const char *name, const double opening[2])
{
    if (opening[0] > 0) {
        sst_pack_reals(root, "double[]", name,
                       (double[]){opening[0] * SST_MILLIMETRE, opening[1] * SST_MILLIMETRE}, 2);
    }
}

void sst_write_body_mass(sst_pack_prim body, const sst_mass *mass)
{
    sst_draft_schema(body.draft, "PhysicsRigidBodyAPI");
    sst_draft_schema(body.draft, "PhysicsMassAPI");
    sst_draft_real(body.draft, "float", "physics:mass", mass->mass);
    sst_draft_vector(body.draft, "point3f", "physics:centerOfMass", mass->centre);
    sst_draft_vector(body.draft, "float3", "physics:diagonalInertia", mass->inertia);
    sst_draft_quat(body.draft, "quatf", "physics:principalAxes", mass->axes);
}

void sst_write_collision(sst_pack_prim shape, const sst_path *material)
{
    sst_draft_text(shape.draft, "uniform token", "purpose", "guide");
    sst_draft_schema(shape.draft, "PhysicsCollisionAPI");
    sst_pack_bind(shape, "material:binding:physics", material);
}

static void write_mate_frame(sst_pack_prim body, const sst_fitting *fitting)
{
    static const char *const nouns[] = {
        [SST_PLUG] = "plug", [SST_INLINE] = "inline receptacle", [SST_PANEL] = "receptacle"};
    const sst_connector *connector = fitting->end.connector;
    sst_end_kind kind = fitting->end.kind;
    SST_ASSERT(kind < SST_COUNT(nouns));

    sst_pack_prim frame = sst_pack_child(body, "Xform", "MateFrame");
    sst_pack_text(frame, "string", "filaire:connector", connector->entry.name);
    sst_pack_text(frame, "string", "filaire:connectorLabel", connector->label);
    sst_pack_text(frame, "string", "filaire:standard", connector->standard);
    sst_pack_text(
        frame, "string", "filaire:name",
        sst_arena_format(&body.draft.layer->arena, "%s %s", connector->label, nouns[kind]));
    sst_pack_text(frame, "token", "filaire:role", kind == SST_PLUG ? "plug" : "receptacle");
    sst_pack_text(frame, "token", "filaire:mount", kind == SST_PANEL ? "panel" : "cable");
    sst_pack_text(frame, "token", "filaire:contactGender",
                  connector->female == (kind == SST_PLUG) ? "female" : "male");
    sst_pack_text(frame, "token", "filaire:keying", sst_keying_words[connector->keying]);

    sst_pack_real(frame, "float", "filaire:insertionDepth", connector->depth * SST_MILLIMETRE);
    sst_pack_real(frame, "float", "filaire:clearance", connector->clearance * SST_MILLIMETRE);
    sst_pack_real(frame, "float", "filaire:clearanceWidth", fitting->gap.x * SST_MILLIMETRE);
    sst_pack_real(frame, "float", "filaire:clearanceHeight", fitting->gap.y * SST_MILLIMETRE);
    if (connector->twist > 0) {
        sst_pack_real(frame, "float", "filaire:lockTwist", connector->twist / SST_DEGREE);
    }
}

const sst_path *sst_write_fitting(sst_asset_writer *writer, sst_pack_prim parent,
                                  const sst_fitting *fitting, sst_pose pose)
{
    sst_pack_prim body = sst_pack_child(parent, "Xform", "Body");
    sst_draft_pose(body.draft, pose, NULL);
    sst_baked_mesh_write(&fitting->visual, body, "Visual", &writer->palette);

    if (writer->recipe->physics) {
        sst_write_body_mass(body, &fitting->mass);
        sst_pack_prim scope = sst_pack_child(body, "Scope", "Collision");
        for (size_t i = 0; i < fitting->hull_count; i++) {
            const char *name = sst_arena_format(&body.draft.layer->arena, "hull_%02zu", i);
            sst_pack_prim hull = sst_baked_mesh_write(&fitting->hulls[i], scope, name, NULL);
            sst_write_collision(hull, writer->connector);
            sst_draft_schema(hull.draft, "PhysicsMeshCollisionAPI");
            sst_draft_text(hull.draft, "uniform token", "physics:approximation", "convexHull");
        }
    }

    if (fitting->end.connector) {
        write_mate_frame(body, fitting);
    }
    return body.path;
}
