// The visuals, looks, cameras and lights of a description. The readers in geometry/ say what the
// stage means; this file keeps as much of that as a description can hold.
#include "geometry/materials/material.h"
#include "geometry/scenery/optics.h"
#include "geometry/shapes/primitive.h"
#include "geometry/shapes/surface.h"
#include "geometry/visibility.h"
#include "physics/usd/reader.h"

// Lasts for one call of sst_read_visuals.
typedef struct {
    sst_physics_reader *reader;
    sst_image_files images;
    sst_map previews; // By material.
    sst_map looks;    // Their indices from 1, by material and by the numbers in the look.
} visual_reader;

// The input of a UsdPreviewSurface that each map of a look stands for.
static const sst_input_kind map_inputs[SST_MAPS] = {
    [SST_COLOUR_MAP] = SST_IN_DIFFUSE,    [SST_EMISSION_MAP] = SST_IN_EMISSIVE,
    [SST_NORMAL_MAP] = SST_IN_NORMAL,     [SST_ROUGHNESS_MAP] = SST_IN_ROUGHNESS,
    [SST_METALLIC_MAP] = SST_IN_METALLIC, [SST_OCCLUSION_MAP] = SST_IN_OCCLUSION,
    [SST_OPACITY_MAP] = SST_IN_OPACITY};

// ---- Looks ----

// The numbers that a look holds beside one of its maps. Normals and occlusion have none.
typedef struct {
    double *items;
    size_t count;
} look_numbers;

static look_numbers numbers_of(sst_look *look, sst_map_kind map)
{
    switch (map) {
    case SST_COLOUR_MAP:
        return (look_numbers){(double *)&look->colour, 3};
    case SST_EMISSION_MAP:
        return (look_numbers){(double *)&look->emission, 3};
    case SST_ROUGHNESS_MAP:
        return (look_numbers){&look->roughness, 1};
    case SST_METALLIC_MAP:
        return (look_numbers){&look->metallic, 1};
    case SST_OPACITY_MAP:
        return (look_numbers){&look->opacity, 1};
    default:
        return (look_numbers){0};
    }
}

static int add_texture(sst_physics_reader *reader, const sst_image_file *file)
{
    sst_word *known = sst_map_at(&reader->textures, SST_KEY(file->asset), 0);
    if (!known->number) {
        // Our writer numbers the files that it packs, and keeps each one's name as a displayName.
        const char *name = sst_value_text(
            sst_prim_metadata(file->prim, file->attribute, "displayName", &reader->arena));
        if (!name || !strchr(name, '.')) {
            name = sst_file_name(file->asset->path);
        }

        sst_texture texture = {.label = {.name = name, .path = sst_prim_path(file->prim)}};
        texture.bytes = sst_assets_bytes(reader->stage->assets, file->asset, &texture.size);
        known->number = (uint64_t)sst_physics_add_texture(reader->physics, &texture) + 1;
    }
    return (int)known->number - 1;
}

// The material's reader has already reported an image that is not found.
static void set_map(visual_reader *visuals, const sst_preview *preview, sst_map_kind map,
                    sst_look *look)
{
    const sst_lookup *lookup = preview->inputs[map_inputs[map]].lookup;
    if (lookup->tiles) {
        sst_prim_report(preview->shader, sst_map_inputs[map], &sst_rule_visual_dropped,
                        "%s comes from UDIM tiles, which are left out", sst_map_inputs[map]);
    } else if (lookup->image != SST_NO_IMAGE) {
        look->maps[map] = add_texture(visuals->reader, &visuals->images.files.items[lookup->image]);
    }
    if (lookup->channel != SST_COLOUR_CHANNELS) {
        look->channels[map] = "rgba"[lookup->channel];
    }

    // A value that is authored beside the connection serves formats that have no textures.
    look_numbers numbers = numbers_of(look, map);
    if (numbers.count) {
        sst_prim_reals(preview->shader, sst_map_inputs[map], visuals->reader->units.start,
                       numbers.items, numbers.count);
    }
}

static bool varies(const sst_primvar *primvar, size_t elements)
{
    for (size_t i = 1; i < elements; i++) {
        for (size_t k = 0; k < primvar->width; k++) {
            if (sst_primvar_at(primvar, i)[k] != sst_primvar_at(primvar, 0)[k]) {
                return true;
            }
        }
    }
    return false;
}

// Takes the numbers from the nearest primvar of that name, at the prim or above it. False where
// there is none, or after reporting one that a look cannot hold.
static bool set_from_primvar(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                             look_numbers numbers)
{
    const char *attribute = sst_arena_format(&reader->arena, "primvars:%s", name);
    for (; prim->parent; prim = prim->parent) {
        sst_primvar primvar;
        size_t elements =
            sst_primvar_read_whole(prim, attribute, reader->units.start, &reader->arena, &primvar);
        if (!elements) {
            continue;
        }
        if (varies(&primvar, elements)) {
            sst_prim_report(prim, attribute, &sst_rule_visual_dropped,
                            "%s varies over the surface, and is left out", attribute);
            return false;
        }

        double value[3];
        sst_primvar_triple(&primvar, 0, value);
        memcpy(numbers.items, value, numbers.count * sizeof *value);
        return true;
    }
    return false;
}

// Sets one input of a look as a prim has it. Says whether a primvar gave the value.
static bool set_input(visual_reader *visuals, const sst_prim *prim, const sst_preview *preview,
                      sst_map_kind map, sst_look *look)
{
    const sst_input *input = &preview->inputs[map_inputs[map]];
    if (input->lookup) {
        set_map(visuals, preview, map, look);
        return false;
    }

    look_numbers numbers = numbers_of(look, map);
    if (!numbers.count) {
        if (input->primvar) {
            sst_prim_report(preview->shader, sst_map_inputs[map], &sst_rule_visual_dropped,
                            "%s comes from a shader that is no texture, and is left out",
                            sst_map_inputs[map]);
        }
        return false;
    }

    // Where nothing gives a colour, a look keeps its own default and not the renderer's grey.
    if (map != SST_COLOUR_MAP || preview->coloured) {
        memcpy(numbers.items, input->value, numbers.count * sizeof *input->value);
    }
    return input->primvar && set_from_primvar(visuals->reader, prim, input->primvar, numbers);
}

// `material` may be NULL.
static const sst_preview *preview_of(visual_reader *visuals, const sst_prim *material)
{
    sst_physics_reader *reader = visuals->reader;

    // An empty material has nothing that a look could lose, so it is read like no material at all.
    if (material && !material->first_child && !sst_prim_authors_any(material, "outputs:")) {
        material = NULL;
    }

    sst_word *known = sst_map_at(&visuals->previews, 1, SST_KEY(material));
    if (known->constant) {
        return known->constant;
    }

    const sst_preview *preview = sst_preview_read(reader->stage, material, reader->units.start,
                                                  &visuals->images, &reader->arena);
    known->constant = preview;

    // The material's reader expects no surface of a physics material, even one that holds shaders.
    if (material && !preview->shader && material->first_child &&
        sst_prim_has_api(material, "PhysicsMaterialAPI")) {
        sst_prim_report(
            material, NULL, &sst_rule_visual_dropped,
            "no shader is connected to the material's surface, so displayColor is used");
    }
    return preview;
}

// Prims with one material share a look, unless their primvars give its inputs different values.
static int share_look(visual_reader *visuals, const sst_prim *material, sst_look *look)
{
    const double numbers[] = {look->colour.x,   look->colour.y,   look->colour.z,
                              look->emission.x, look->emission.y, look->emission.z,
                              look->roughness,  look->metallic,   look->opacity};
    sst_word *known =
        sst_map_at(&visuals->looks, SST_KEY(material), sst_hash_bytes(numbers, sizeof numbers));
    if (!known->number) {
        look->label = sst_reader_label(visuals->reader, material);
        known->number = (uint64_t)sst_physics_add_look(visuals->reader->physics, look) + 1;
    }
    return (int)known->number - 1;
}

// SST_NONE for a prim that has no material, displayColor or displayOpacity.
static int look_of(visual_reader *visuals, const sst_prim *prim)
{
    sst_physics_reader *reader = visuals->reader;
    const sst_prim *material = sst_bound_material(&reader->looks, prim);
    const sst_preview *preview = preview_of(visuals, material);

    sst_look look = sst_look_defaults();
    bool has_primvars = false;
    for (sst_map_kind map = SST_COLOUR_MAP; map < SST_MAPS; map++) {
        has_primvars |= set_input(visuals, prim, preview, map, &look);
    }

    if (material) {
        return share_look(visuals, material, &look);
    }
    if (!has_primvars) {
        return SST_NONE;
    }
    look.label = sst_reader_label(reader, prim);
    return sst_physics_add_look(reader->physics, &look);
}

// ---- Shapes ----

typedef struct {
    sst_mesh mesh;
    const uint32_t *faces;   // The authored face of each triangle.
    const uint32_t *subsets; // The subset of each face, as sst_subsets_read gives it.
} divided_mesh;

// Adds the triangles of one subset as a visual of their own. Subset 0 is the rest of the mesh.
static void add_subset(sst_physics_reader *reader, sst_visual visual, const divided_mesh *whole,
                       uint32_t subset)
{
    const sst_mesh *mesh = &whole->mesh;
    sst_arena scratch = {0};
    size_t most = 3 * mesh->triangle_count;
    uint32_t *corners = SST_NEW(&scratch, uint32_t, most);
    sst_vec3 *normals = mesh->normals ? SST_NEW(&scratch, sst_vec3, most) : NULL;
    double *uvs = mesh->uvs ? SST_NEW(&scratch, double, 2 * most) : NULL;

    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        if (whole->subsets && whole->subsets[whole->faces[i / 3]] != subset) {
            continue;
        }
        if (normals) {
            normals[count] = mesh->normals[i];
        }
        if (uvs) {
            memcpy(uvs + 2 * count, mesh->uvs + 2 * i, 2 * sizeof *uvs);
        }
        corners[count++] = mesh->corners[i];
    }

    if (count) {
        sst_mesh part = {mesh->points, mesh->point_count, corners, count / 3, normals, uvs};
        visual.geometry.mesh = sst_physics_add_mesh(reader->physics, &part);
        sst_physics_add_visual(reader->physics, &visual);
    }
    sst_arena_free(&scratch);
}

// Each subset with a material becomes a visual, and so does the rest of the mesh.
static void read_mesh(visual_reader *visuals, const sst_prim *prim, sst_visual visual)
{
    sst_physics_reader *reader = visuals->reader;
    double time = reader->units.start;
    sst_mat3 stretch;
    visual.geometry.form = SST_MESH;
    visual.geometry.pose = sst_affine_split(sst_reader_placement(reader, prim), &stretch);
    sst_reader_attach(reader, sst_reader_body(reader, prim), &visual.geometry);

    sst_arena scratch = {0};
    divided_mesh whole;
    if (sst_mesh_read(prim, time, true, &scratch, &whole.mesh, &whole.faces)) {
        size_t face_count = sst_prim_counts(prim, "faceVertexCounts", time, &scratch).count;
        whole.mesh = sst_mesh_stretched(&whole.mesh, stretch, &scratch);
        whole.subsets = sst_subsets_read(prim, time, face_count, &scratch);

        uint32_t number = 0;
        for (const sst_prim *subset = sst_next_subset(prim, NULL); subset;
             subset = sst_next_subset(prim, subset)) {
            sst_visual part = visual;
            part.label = sst_reader_label(reader, subset);
            part.look = look_of(visuals, subset);
            add_subset(reader, part, &whole, ++number);
        }
        add_subset(reader, visual, &whole, 0);
    }
    sst_arena_free(&scratch);
}

// The nearest authored purpose, at the prim or above it.
static const char *purpose_of(const sst_prim *prim, double time)
{
    for (; prim->parent; prim = prim->parent) {
        if (sst_prim_has_value(prim, "purpose")) {
            return sst_prim_text(prim, "purpose", time, "");
        }
    }
    return "default";
}

// Guides and hidden colliders do not become visuals.
static void read_visual(visual_reader *visuals, const sst_prim *prim)
{
    sst_physics_reader *reader = visuals->reader;
    double time = reader->units.start;
    const char *purpose = purpose_of(prim, time);
    bool invisible = sst_prim_is_invisible(prim, time);
    bool collides = sst_reader_index(reader, prim, SST_AS_COLLIDER) != SST_NONE;
    if (sst_equal(purpose, "guide") || (invisible && collides)) {
        return;
    }

    sst_visual visual = sst_visual_defaults();
    visual.visible = !invisible && !sst_equal(purpose, "proxy");
    visual.label = sst_reader_label(reader, prim);
    visual.look = look_of(visuals, prim);
    visual.double_sided = sst_prim_real(prim, "doubleSided", time, 0) != 0;

    if (sst_equal(prim->type_name, "Mesh")) {
        read_mesh(visuals, prim, visual);
    } else if (!sst_prim_is_primitive(prim)) {
        sst_prim_report(prim, NULL, &sst_rule_visual_dropped, "a %s is left out of the visuals",
                        prim->type_name);
    } else if (sst_read_geometry(reader, prim, &visual.geometry)) {
        sst_reader_attach(reader, sst_reader_body(reader, prim), &visual.geometry);
        sst_physics_add_visual(reader->physics, &visual);
    }
}

// ---- Cameras and lights ----

static void read_camera(sst_physics_reader *reader, const sst_prim *prim)
{
    sst_viewpoint view = sst_viewpoint_authored(prim, reader->units.start, reader->units);
    sst_camera camera = {.label = sst_reader_label(reader, prim),
                         .body = sst_reader_body(reader, prim),
                         .orthographic = view.orthographic,
                         .width = view.size[0],
                         .height = view.size[1],
                         .nearest = view.nearest,
                         .farthest = view.farthest};
    camera.pose = sst_pose_in(sst_pose_of(&reader->physics->scene, camera.body),
                              sst_affine_split(sst_reader_placement(reader, prim), NULL));

    if (sst_camera_fault(&reader->physics->scene, &camera)) {
        sst_prim_report(prim, NULL, &sst_rule_visual_dropped,
                        "the camera sees nothing, and is left out");
    } else {
        sst_physics_add_camera(reader->physics, &camera);
    }
}

// A sphere of radius r and radiance L gives the irradiance π r² L at a distance of 1.
static void read_light(visual_reader *visuals, const sst_prim *prim)
{
    sst_physics_reader *reader = visuals->reader;
    sst_affine placement = sst_reader_placement(reader, prim);
    sst_light read;
    if (sst_prim_is_invisible(prim, reader->units.start) ||
        !sst_light_read(prim, reader->units.start, placement, reader->units, &visuals->images,
                        &read)) {
        return;
    }

    sst_light_source light = {.label = sst_reader_label(reader, prim),
                              .body = sst_reader_body(reader, prim),
                              .distant = read.kind == SST_DISTANT_LIGHT,
                              .strength = read.radiance,
                              .cone = sst_clamp(read.cone, 0, M_PI),
                              .shadows = read.shadows};
    light.pose = sst_pose_in(sst_pose_of(&reader->physics->scene, light.body),
                             sst_affine_split(placement, NULL));
    if (!light.distant) {
        light.radius = sst_length(read.placement.linear.x);
        light.strength = sst_scale(read.radiance, M_PI * light.radius * light.radius);
    }
    if (!sst_light_fault(&reader->physics->scene, &light)) {
        sst_physics_add_light(reader->physics, &light);
    }
}

void sst_read_visuals(sst_physics_reader *reader)
{
    visual_reader visuals = {.reader = reader};
    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        if (sst_prim_is(prim, "Gprim")) {
            read_visual(&visuals, prim);
        } else if (sst_equal(prim->type_name, "Camera")) {
            read_camera(reader, prim);
        } else if (sst_equal(prim->type_name, "DistantLight") ||
                   sst_equal(prim->type_name, "SphereLight")) {
            read_light(&visuals, prim);
        }
    }

    sst_image_files_free(&visuals.images);
    sst_map_free(&visuals.previews);
    sst_map_free(&visuals.looks);
}
