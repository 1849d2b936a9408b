// From the records of mesh files to meshes, looks and visuals.
#include "base/number.h"
#include "physics/import/mesh_record.h"

struct sst_file_material {
    sst_record_material recorded;
    const char *name;
    const char *images[SST_MAPS]; // A path, or the name of an embedded image; empty for none.
    sst_mesh_record embedded[SST_MAPS];

    // These are made when a visual first needs them.
    bool made;
    int look;
    sst_mesh mesh; // All the pieces that have this material.
};

// ---- Records ----

// Takes the next item off the front of a record. A worker whose memory is damaged may have written
// anything, so an item that does not fit empties the record, and is itself empty.
static sst_mesh_record take(sst_mesh_record *record)
{
    size_t size = SIZE_MAX;
    if (record->size >= sizeof size) {
        memcpy(&size, record->bytes, sizeof size);
    }
    size_t whole = sizeof size + size + (8 - size % 8);
    if (size >= record->size || whole > record->size || record->bytes[sizeof size + size]) {
        *record = (sst_mesh_record){0};
        return (sst_mesh_record){"", 0};
    }

    sst_mesh_record item = {record->bytes + sizeof size, size};
    *record = (sst_mesh_record){record->bytes + whole, record->size - whole};
    return item;
}

static void take_struct(sst_mesh_record *record, void *to, size_t size)
{
    sst_mesh_record item = take(record);
    memset(to, 0, size);
    sst_copy(to, item.bytes, SST_MIN(item.size, size));
}

// NULL unless the next item has exactly this size.
static const void *take_array(sst_mesh_record *record, size_t size)
{
    sst_mesh_record item = take(record);
    return item.size == size ? item.bytes : NULL;
}

static sst_mesh_piece take_piece(sst_mesh_record *record)
{
    sst_record_piece numbers;
    take_struct(record, &numbers, sizeof numbers);
    sst_mesh_record points = take(record);
    sst_mesh_record corners = take(record);

    sst_mesh mesh = {.points = (const void *)points.bytes,
                     .point_count = points.size / sizeof *mesh.points,
                     .corners = (const void *)corners.bytes,
                     .triangle_count = corners.size / (3 * sizeof *mesh.corners)};
    mesh.normals = take_array(record, 3 * mesh.triangle_count * sizeof *mesh.normals);
    mesh.uvs = take_array(record, 6 * mesh.triangle_count * sizeof *mesh.uvs);
    return (sst_mesh_piece){mesh, numbers.object, numbers.material};
}

static void take_material(sst_mesh_record *record, sst_file_material *material)
{
    take_struct(record, &material->recorded, sizeof material->recorded);
    material->name = take(record).bytes;
    for (int map = 0; map < SST_MAPS; map++) {
        material->images[map] = take(record).bytes;
        material->embedded[map] = take(record);
    }
}

// assimp tries several names for a side file, so a name counts as missing only if all are. Returns
// the first of those, or NULL.
static const char *take_side_files(sst_import *import, sst_mesh_record *record, size_t count)
{
    const char *missing = NULL;
    bool any_found = false;
    for (size_t i = 0; i < count && record->size; i++) {
        const char *path = take(record).bytes;
        const char *name = sst_import_depend(import, path);
        any_found |= sst_file_exists(path);
        missing = missing ? missing : name;
    }
    return any_found ? NULL : missing;
}

static void report_details(sst_import *import, const sst_mesh_file *file, const char *name,
                           const sst_record_head *head)
{
    const struct {
        bool found;
        const char *message;
    } details[] = {{head->has_lines, "has lines or points, which are left out"},
                   {head->has_animation, "has animation, which is left out"},
                   {head->has_vertex_colours, "has colours of vertices, which are not kept apart"},
                   {head->has_tinted_map, "tints a texture, which is kept without the tint"}};

    for (size_t i = 0; i < SST_COUNT(details); i++) {
        if (details[i].found) {
            sst_report(import->findings, &sst_rule_mesh_detail, file->where, NULL, "'%s' %s", name,
                       details[i].message);
        }
    }
}

// Returns why the file cannot be read, or NULL.
static const char *take_file(sst_import *import, sst_mesh_record record, sst_mesh_file *file,
                             const char *name)
{
    static const char damaged[] =
        "it is damaged, or takes far too much time or memory for its size";
    sst_record_head head;
    take_struct(&record, &head, sizeof head);
    const char *missing = take_side_files(import, &record, head.side_file_count);
    if (*head.problem) {
        return sst_arena_text(&import->arena, head.problem,
                              strnlen(head.problem, sizeof head.problem));
    }
    if (!record.bytes || (size_t)head.piece_count + head.material_count > record.size) {
        return damaged;
    }

    sst_mesh_piece *pieces = SST_NEW(&import->arena, sst_mesh_piece, head.piece_count);
    for (size_t i = 0; i < head.piece_count; i++) {
        pieces[i] = take_piece(&record);
        const char *fault = sst_mesh_fault(&pieces[i].mesh);
        if (fault || pieces[i].material >= head.material_count) {
            return fault ? fault : damaged;
        }
    }
    if (!head.piece_count) {
        return "it has no triangles";
    }

    for (size_t i = 0; i < head.piece_count; i++) {
        file->triangle_count += pieces[i].mesh.triangle_count;
    }
    file->pieces = pieces;
    file->piece_count = head.piece_count;
    file->has_unit = head.has_unit;
    file->up = head.up;
    file->material_count = head.material_count;
    file->materials = SST_NEW(&import->arena, sst_file_material, head.material_count);
    for (size_t i = 0; i < head.material_count; i++) {
        take_material(&record, &file->materials[i]);
    }

    if (missing) {
        sst_report(import->findings, &sst_rule_texture_dropped, file->where, NULL,
                   "'%s' has its materials in '%s', which does not exist", name, missing);
    }
    report_details(import, file, name, &head);
    return NULL;
}

void sst_mesh_files_read(sst_import *import, sst_mesh_file *files, size_t count)
{
    const sst_assimp *assimp =
        count ? sst_assimp_load(&import->arena, import->findings, files->where) : NULL;
    if (!assimp) {
        return;
    }

    // A server must start to watch a file before the file is read.
    const char **names = SST_NEW(&import->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = sst_import_depend(import, files[i].path);
    }

    sst_mesh_record *records = SST_NEW(&import->arena, sst_mesh_record, count);
    int error = sst_record_meshes(assimp, files, count, import->layer->context->threads,
                                  &import->arena, records);
    if (error) {
        sst_report_io(import->findings, "read the meshes of", import->source->name, error);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        const char *problem = take_file(import, records[i], &files[i], names[i]);
        if (problem) {
            sst_report(import->findings, &sst_rule_unreadable_mesh, files[i].where, NULL,
                       "the mesh '%s' cannot be read: %s", names[i], problem);
        }
    }
}

// ---- Meshes ----

sst_mesh sst_mesh_placed(const sst_mesh *mesh, sst_affine place, sst_arena *arena)
{
    sst_mat3 linear = place.linear;
    bool stretched = sst_distance(linear.x, sst_axis(0)) + sst_distance(linear.y, sst_axis(1)) +
                         sst_distance(linear.z, sst_axis(2)) !=
                     0;
    sst_mesh placed = stretched ? sst_mesh_stretched(mesh, linear, arena) : *mesh;
    if (sst_length(place.translation) != 0) {
        sst_vec3 *points = SST_NEW(arena, sst_vec3, mesh->point_count);
        for (size_t i = 0; i < mesh->point_count; i++) {
            points[i] = sst_add(placed.points[i], place.translation);
        }
        placed.points = points;
    }
    return placed;
}

// Appends a piece to a mesh whose arrays have room. Where only other pieces have normals, this one
// gets those of its triangles.
static void append_piece(sst_mesh *mesh, const sst_mesh *piece, sst_vec3 *points, uint32_t *corners,
                         sst_vec3 *normals, double *uvs)
{
    size_t first = 3 * mesh->triangle_count;
    sst_copy(points + mesh->point_count, piece->points, piece->point_count * sizeof *points);
    for (size_t i = 0; i < 3 * piece->triangle_count; i++) {
        corners[first + i] = piece->corners[i] + (uint32_t)mesh->point_count;
        if (normals) {
            normals[first + i] =
                piece->normals ? piece->normals[i] : sst_unit(sst_triangle_normal(piece, i / 3));
        }
    }
    if (uvs && piece->uvs) {
        sst_copy(uvs + 2 * first, piece->uvs, 6 * piece->triangle_count * sizeof *uvs);
    }
    mesh->point_count += piece->point_count;
    mesh->triangle_count += piece->triangle_count;
}

static sst_mesh merge(sst_arena *arena, const sst_mesh_piece *pieces, size_t count,
                      bool with_normals, bool with_uvs)
{
    sst_mesh all = {0};
    for (size_t i = 0; i < count; i++) {
        const sst_mesh *piece = &pieces[i].mesh;
        all.points = piece->points;
        all.corners = piece->corners;
        all.point_count += piece->point_count;
        all.triangle_count += piece->triangle_count;
        if (with_normals && piece->normals) {
            all.normals = piece->normals;
        }
        if (with_uvs && piece->uvs) {
            all.uvs = piece->uvs;
        }
    }
    if (count == 1) {
        return all;
    }

    size_t corner_count = 3 * all.triangle_count;
    sst_vec3 *points = SST_NEW(arena, sst_vec3, all.point_count);
    uint32_t *corners = SST_NEW(arena, uint32_t, corner_count);
    sst_vec3 *normals = all.normals ? SST_NEW(arena, sst_vec3, corner_count) : NULL;
    double *uvs = all.uvs ? SST_NEW(arena, double, 2 * corner_count) : NULL;
    sst_mesh merged = {.points = points, .corners = corners, .normals = normals, .uvs = uvs};
    for (size_t i = 0; i < count; i++) {
        append_piece(&merged, &pieces[i].mesh, points, corners, normals, uvs);
    }
    return merged;
}

sst_mesh sst_mesh_file_whole(const sst_mesh_file *file, sst_arena *arena)
{
    return merge(arena, file->pieces, file->piece_count, false, false);
}

// ---- Visuals ----

// Files of one robot mostly repeat the same few materials, and equal ones become one look.
static int add_look(sst_import *import, const sst_mesh_file *file,
                    const sst_file_material *material)
{
    sst_look look = material->recorded.look;
    for (int map = 0; map < SST_MAPS; map++) {
        const char *image = material->images[map];
        sst_mesh_record embedded = material->embedded[map];
        if (embedded.size) {
            look.maps[map] =
                sst_import_texture(import, image, embedded.bytes, embedded.size, file->where);
        } else if (*image) {
            look.maps[map] = sst_import_texture_file(import, image, file->where);
        }
    }

    const double values[] = {look.colour.x,   look.colour.y,   look.colour.z,
                             look.emission.x, look.emission.y, look.emission.z,
                             look.roughness,  look.metallic,   look.opacity};
    uint64_t maps = sst_hash_pair(sst_hash_bytes(look.maps, sizeof look.maps),
                                  sst_hash_bytes(look.channels, sizeof look.channels));
    sst_word *known = sst_map_at(&import->looks, sst_hash_bytes(values, sizeof values) | 1, maps);
    if (!known->number) {
        const char *name =
            *material->name ? material->name : sst_file_stem(&import->arena, file->path);
        look.label = sst_import_label(import, name, file->where);
        known->number = (uint64_t)sst_physics_add_look(import->physics, &look) + 1;
    }
    return (int)known->number - 1;
}

static int compare_materials(const void *left, const void *right)
{
    const sst_mesh_piece *a = left;
    const sst_mesh_piece *b = right;
    if (a->material != b->material) {
        return a->material < b->material ? -1 : 1;
    }

    // The pieces lie in one record, in the order of the file.
    return (a->mesh.points > b->mesh.points) - (a->mesh.points < b->mesh.points);
}

// Gives each material that a piece uses its look and its mesh.
static void make_materials(sst_import *import, sst_mesh_file *file)
{
    size_t count = file->piece_count;
    sst_mesh_piece *sorted = sst_arena_copy(&import->arena, file->pieces, count * sizeof *sorted);
    sst_sort(sorted, count, sizeof *sorted, compare_materials);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].material == sorted[first].material) {
            end++;
        }
        sst_file_material *material = &file->materials[sorted[first].material];
        material->made = true;
        material->look = material->recorded.authored ? add_look(import, file, material) : SST_NONE;
        material->mesh = merge(&import->arena, sorted + first, end - first, true, true);
    }
}

static bool has_maps(const sst_scene *scene, int look)
{
    bool any = false;
    for (int map = 0; look != SST_NONE && map < SST_MAPS; map++) {
        any |= scene->looks[look].maps[map] != SST_NONE;
    }
    return any;
}

void sst_mesh_file_add_visuals(sst_import *import, sst_mesh_file *file, sst_mat3 stretch,
                               const sst_visual *model)
{
    if (file->piece_count && !file->materials[file->pieces->material].made) {
        make_materials(import, file);
    }

    for (size_t i = 0; i < file->material_count; i++) {
        const sst_file_material *material = &file->materials[i];
        if (!material->made) {
            continue;
        }

        sst_visual visual = *model;
        visual.look = material->look == SST_NONE ? model->look : material->look;
        visual.double_sided |= material->recorded.double_sided;
        if (*material->name && material->mesh.triangle_count != file->triangle_count) {
            visual.label.name =
                sst_arena_format(&import->arena, "%s_%s", model->label.name, material->name);
        }

        // Texture coordinates are kept only where a texture needs them.
        sst_arena scratch = {0};
        sst_mesh mesh = material->mesh;
        mesh.uvs = has_maps(&import->physics->scene, visual.look) ? mesh.uvs : NULL;
        mesh = sst_mesh_placed(&mesh, (sst_affine){.linear = stretch}, &scratch);
        visual.geometry.form = SST_MESH;
        visual.geometry.mesh = sst_physics_add_mesh(import->physics, &mesh);
        sst_arena_free(&scratch);
        if (visual.geometry.mesh != SST_NONE) {
            sst_physics_add_visual(import->physics, &visual);
        }
    }
}

sst_mesh_axes sst_mesh_file_axes(const char *path, const char *bytes)
{
    if (sst_has_extension(path, ".gltf") || sst_has_extension(path, ".glb")) {
        return (sst_mesh_axes){1, 1};
    }
    if (!sst_has_extension(path, ".dae")) {
        return (sst_mesh_axes){0, SST_NONE};
    }

    // Collada too has metres and Y up, unless it says otherwise.
    const char *axis = strstr(bytes, "<up_axis>");
    axis = axis ? axis + strlen("<up_axis>") : "Y";
    axis += strspn(axis, " \t\r\n");
    const char *unit = strstr(bytes, "<unit");
    unit = unit ? strstr(unit, "meter=") : NULL;
    double metres = unit ? sst_strtod(unit + strspn(unit, "meter=\"' "), NULL) : 1;
    return (sst_mesh_axes){metres > 0 && isfinite(metres) ? metres : 1,
                           *axis == 'X' || *axis == 'Z' ? *axis - 'X' : 1};
}

sst_mat3 sst_upright(int up)
{
    if (up == 0) {
        return (sst_mat3){{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}};
    }
    return up == 1 ? (sst_mat3){{1, 0, 0}, {0, 0, 1}, {0, -1, 0}} : SST_UNIT_MATRIX;
}

bool sst_read_mesh_model(sst_import *import)
{
    // A line of a mesh file would tell a reader nothing.
    import->layer->originals.items[0]->text = NULL;

    sst_mesh_file file = {.path = import->path, .where = {import->source, 0}};
    sst_mesh_files_read(import, &file, 1);

    if (import->options->up) {
        file.up = import->options->up - 'x';
    }

    sst_visual visual = sst_visual_defaults();
    visual.label.name = sst_file_stem(&import->arena, import->path);
    sst_physics_set_name(import->physics, visual.label.name);
    sst_mesh_file_add_visuals(import, &file, sst_upright(file.up), &visual);
    return file.piece_count > 0;
}
