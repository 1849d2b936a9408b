// From a mesh file to its record, through assimp's C interface, which is loaded on first use.
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>

#include "base/shared_library.h"
#include "physics/import/mesh_record.h"

// clang-format off
#define ASSIMP_CALLS(X)                                                                            \
    X(CreatePropertyStore) X(SetImportPropertyInteger) X(ReleasePropertyStore)                     \
    X(ImportFileExWithProperties) X(GetErrorString) X(ReleaseImport)                               \
    X(GetMaterialFloatArray) X(GetMaterialIntegerArray) X(GetMaterialString)
// clang-format on
#define FIELD(name) __typeof__(ai##name) *name; // NOLINT(bugprone-macro-parentheses)
#define LOAD(name) assimp->name = sst_library_require(&library, "ai" #name);

struct sst_assimp {
    ASSIMP_CALLS(FIELD)
};

const sst_assimp *sst_assimp_load(sst_arena *arena, sst_findings *findings, sst_location where)
{
    sst_library library;
    sst_assimp *assimp = SST_NEW(arena, sst_assimp, 1);
    if (sst_library_load(&library, SST_ASSIMP_LIBRARY, SST_ASSIMP_SONAME)) {
        ASSIMP_CALLS(LOAD)
    }
    if (!library.handle || library.missing) {
        sst_report(findings, &sst_rule_import_unavailable, where, NULL,
                   "assimp, which reads meshes, cannot be loaded: %s",
                   library.handle ? library.missing : library.problem);
        return NULL;
    }
    return assimp;
}

typedef struct {
    const char *path;
    sst_file file; // It has no bytes where it cannot be read.
} opened_file;

// The making of one record.
typedef struct {
    const sst_assimp *assimp;
    const char *path;
    bool is_gltf;
    void (*allow)(size_t bytes);
    SST_VECTOR(opened_file) opened; // The mesh file first, and then its side files.
    size_t bytes_read;
    sst_text plain_obj; // What assimp is given in place of an OBJ file.
    sst_arena arena;

    const struct aiScene *scene;
    sst_record_head head;
    sst_text *record;
    uint32_t object_count;
    sst_vec3 *colour_sums; // Of vertex colours, by material.
    double *colour_counts;
} mesh_recorder;

// ---- Files ----
// assimp reads through these functions, so that it opens only regular files, finds them in any
// case of letters, and leaves a list of them.

typedef struct {
    struct aiFile base;
    sst_file file;
    size_t position;
} mesh_stream;

static size_t stream_read(struct aiFile *base, char *buffer, size_t size, size_t count)
{
    mesh_stream *stream = (mesh_stream *)base;
    count = size ? SST_MIN(count, (stream->file.size - stream->position) / size) : 0;
    sst_copy(buffer, stream->file.bytes + stream->position, count * size);
    stream->position += count * size;
    return count;
}

static size_t stream_tell(struct aiFile *base)
{
    return ((mesh_stream *)base)->position;
}

static size_t stream_size(struct aiFile *base)
{
    return ((mesh_stream *)base)->file.size;
}

static enum aiReturn stream_seek(struct aiFile *base, size_t offset, enum aiOrigin origin)
{
    mesh_stream *stream = (mesh_stream *)base;
    if (origin == aiOrigin_CUR) {
        offset += stream->position;
    } else if (origin == aiOrigin_END) {
        offset += stream->file.size;
    }
    if (offset > stream->file.size) {
        return aiReturn_FAILURE;
    }
    stream->position = offset;
    return aiReturn_SUCCESS;
}

// A path that the mesh file gives, made absolute.
static const char *beside(mesh_recorder *recorder, const char *name)
{
    sst_arena *arena = &recorder->arena;
    const char *path = sst_with_slashes(arena, name);
    if (sst_starts_with(path, "file://")) {
        path += strlen("file://");
    }
    return sst_file_join(arena, sst_file_folder(arena, recorder->path), path);
}

static sst_file read_once(mesh_recorder *recorder, const char *path)
{
    const char *found = sst_find_in_any_case(&recorder->arena, path);
    opened_file opened = {.path = found ? found : path};
    for (size_t i = 0; i < recorder->opened.count; i++) {
        if (sst_equal(recorder->opened.items[i].path, opened.path)) {
            return recorder->opened.items[i].file;
        }
    }

    if (sst_file_read(opened.path, &opened.file) != 0) {
        opened.file = (sst_file){0};
    }
    SST_PUSH(&recorder->opened, opened);
    recorder->bytes_read += opened.file.size;
    recorder->allow(recorder->bytes_read);
    return opened.file;
}

static struct aiFile *stream_open(struct aiFileIO *files, const char *name, const char *mode)
{
    (void)mode;
    void *user = files->UserData;
    mesh_recorder *recorder = user;
    bool is_side_file = !sst_equal(name, recorder->path);
    sst_file file = read_once(recorder, is_side_file ? beside(recorder, name) : recorder->path);
    if (!is_side_file && recorder->plain_obj.count) {
        file = (sst_file){sst_text_string(&recorder->plain_obj), recorder->plain_obj.count};
    }
    if (!file.bytes) {
        return NULL;
    }

    // assimp takes a byte order mark for a part of the first word of an OBJ, STL or PLY file.
    size_t mark = sst_byte_order_mark(file.bytes);
    mesh_stream *stream = SST_NEW(&recorder->arena, mesh_stream, 1);
    stream->file = (sst_file){file.bytes + mark, file.size - mark};
    stream->base = (struct aiFile){.ReadProc = stream_read,
                                   .TellProc = stream_tell,
                                   .FileSizeProc = stream_size,
                                   .SeekProc = stream_seek};
    return &stream->base;
}

static void stream_close(struct aiFileIO *files, struct aiFile *stream)
{
    (void)files;
    (void)stream;
}

// ---- The record ----

static void put(sst_text *record, const void *bytes, size_t size)
{
    sst_text_append(record, &size, sizeof size);
    sst_text_append(record, bytes, size);
    sst_text_repeat(record, '\0', 8 - size % 8);
}

static void put_text(sst_text *record, const char *text)
{
    put(record, text, strlen(text));
}

// ---- Pieces ----

static sst_vec3 vector_of(struct aiVector3D v)
{
    return (sst_vec3){v.x, v.y, v.z};
}

static sst_affine affine_of(const struct aiMatrix4x4 *m)
{
    return (sst_affine){{{m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}},
                        {m->a4, m->b4, m->c4}};
}

static bool same_position(struct aiVector3D a, struct aiVector3D b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

// For each vertex, the first that has its position. The table is open-addressed, and holds indices
// plus one.
static uint32_t *first_at_each_position(const struct aiMesh *mesh, sst_arena *arena)
{
    size_t mask = 63;
    while (mask < 2 * (size_t)mesh->mNumVertices) {
        mask = 2 * mask + 1;
    }
    uint32_t *table = SST_NEW(arena, uint32_t, mask + 1);
    uint32_t *firsts = sst_arena_take(arena, mesh->mNumVertices * sizeof *firsts);

    for (uint32_t i = 0; i < mesh->mNumVertices; i++) {
        // Adding zero turns -0 into 0.
        struct aiVector3D point = mesh->mVertices[i];
        const float position[4] = {(float)point.x + 0, (float)point.y + 0, (float)point.z + 0, 0};
        uint64_t bits[2];
        memcpy(bits, position, sizeof bits);

        size_t slot = sst_hash_pair(bits[0], bits[1]) & mask;
        while (table[slot] && !same_position(mesh->mVertices[table[slot] - 1], point)) {
            slot = (slot + 1) & mask;
        }
        if (!table[slot]) {
            table[slot] = i + 1;
        }
        firsts[i] = table[slot] - 1;
    }
    return firsts;
}

// Gives a mesh the triangles that have three different positions, and the points that they use.
// Returns the vertex of each corner.
static uint32_t *gather_triangles(mesh_recorder *recorder, const struct aiMesh *source,
                                  sst_mesh *mesh)
{
    sst_arena *arena = &recorder->arena;
    size_t most_corners = 3 * (size_t)source->mNumFaces;
    const uint32_t *firsts = first_at_each_position(source, arena);
    uint32_t *numbers = SST_NEW(arena, uint32_t, source->mNumVertices); // Of points, plus one.
    uint32_t *vertices = sst_arena_take(arena, most_corners * sizeof *vertices);
    uint32_t *corners = sst_arena_take(arena, most_corners * sizeof *corners);
    sst_vec3 *points = sst_arena_take(arena, source->mNumVertices * sizeof *points);
    *mesh = (sst_mesh){.points = points, .corners = corners};

    for (const struct aiFace *face = source->mFaces; face < source->mFaces + source->mNumFaces;
         face++) {
        const unsigned *at = face->mIndices;
        recorder->head.has_lines |= face->mNumIndices < 3;
        if (face->mNumIndices != 3 ||
            SST_MAX(at[0], SST_MAX(at[1], at[2])) >= source->mNumVertices ||
            firsts[at[0]] == firsts[at[1]] || firsts[at[1]] == firsts[at[2]] ||
            firsts[at[2]] == firsts[at[0]]) {
            continue;
        }

        for (size_t k = 0; k < 3; k++) {
            uint32_t *number = &numbers[firsts[at[k]]];
            if (!*number) {
                points[mesh->point_count++] = vector_of(source->mVertices[at[k]]);
                *number = (uint32_t)mesh->point_count;
            }
            vertices[3 * mesh->triangle_count + k] = at[k];
            corners[3 * mesh->triangle_count + k] = *number - 1;
        }
        mesh->triangle_count++;
    }
    return vertices;
}

// NULL where the normals say no more than the triangles do. A normal that is zero or not finite
// becomes that of its triangle.
static const sst_vec3 *gather_normals(mesh_recorder *recorder, const struct aiMesh *source,
                                      const sst_mesh *mesh, const uint32_t *vertices)
{
    const double flat_cosine = 0.9999;
    if (!source->mNormals || sst_has_extension(recorder->path, ".stl")) {
        return NULL;
    }

    sst_vec3 *normals = SST_NEW(&recorder->arena, sst_vec3, 3 * mesh->triangle_count);
    bool flat = true;
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        sst_vec3 facing = sst_unit(sst_triangle_normal(mesh, triangle));
        for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) {
            normals[i] = vector_of(source->mNormals[vertices[i]]);
            if (!sst_finite(normals[i]) || sst_length(normals[i]) == 0) {
                normals[i] = sst_length(facing) > 0 ? facing : sst_axis(2);
            }
            flat &= sst_length(facing) == 0 || sst_dot(sst_unit(normals[i]), facing) > flat_cosine;
        }
    }
    return flat ? NULL : normals;
}

static const double *gather_uvs(mesh_recorder *recorder, const struct aiMesh *source,
                                size_t corner_count, const uint32_t *vertices)
{
    if (!source->mTextureCoords[0]) {
        return NULL;
    }

    double *uvs = SST_NEW(&recorder->arena, double, 2 * corner_count);
    for (size_t i = 0; i < corner_count; i++) {
        sst_vec3 uv = vector_of(source->mTextureCoords[0][vertices[i]]);
        if (sst_finite(uv)) {
            uvs[2 * i] = uv.x;
            uvs[2 * i + 1] = uv.y;
        }
    }
    return uvs;
}

static void sum_vertex_colours(mesh_recorder *recorder, const struct aiMesh *source)
{
    // Programs disagree on what the spare bytes of an STL's triangles mean.
    const struct aiColor4D *colours =
        sst_has_extension(recorder->path, ".stl") ? NULL : source->mColors[0];
    sst_vec3 *sum = &recorder->colour_sums[source->mMaterialIndex];
    for (size_t i = 0; colours && i < source->mNumVertices; i++) {
        *sum = sst_add(*sum, (sst_vec3){colours[i].r, colours[i].g, colours[i].b});
        recorder->colour_counts[source->mMaterialIndex]++;
        recorder->head.has_vertex_colours |= colours[i].r != colours[0].r ||
                                             colours[i].g != colours[0].g ||
                                             colours[i].b != colours[0].b;
    }
}

static void put_piece(mesh_recorder *recorder, const struct aiMesh *source, sst_affine place)
{
    sst_arena mark = recorder->arena;
    sst_mesh mesh;
    const uint32_t *vertices = gather_triangles(recorder, source, &mesh);
    size_t corner_count = 3 * mesh.triangle_count;
    if (corner_count && source->mMaterialIndex < recorder->scene->mNumMaterials) {
        mesh.normals = gather_normals(recorder, source, &mesh, vertices);
        mesh.uvs = gather_uvs(recorder, source, corner_count, vertices);
        sum_vertex_colours(recorder, source);

        mesh = sst_mesh_placed(&mesh, place, &recorder->arena);

        sst_text *record = recorder->record;
        put(record, &(sst_record_piece){recorder->object_count, source->mMaterialIndex},
            sizeof(sst_record_piece));
        put(record, mesh.points, mesh.point_count * sizeof *mesh.points);
        put(record, mesh.corners, corner_count * sizeof *mesh.corners);
        put(record, mesh.normals, mesh.normals ? corner_count * sizeof *mesh.normals : 0);
        put(record, mesh.uvs, mesh.uvs ? 2 * corner_count * sizeof *mesh.uvs : 0);
        recorder->head.piece_count++;
    }
    sst_arena_rewind(&recorder->arena, mark);
}

static void put_node(mesh_recorder *recorder, const struct aiNode *node, sst_affine outer)
{
    sst_affine place = sst_affine_mul(outer, affine_of(&node->mTransformation));
    for (size_t i = 0; i < node->mNumMeshes; i++) {
        put_piece(recorder, recorder->scene->mMeshes[node->mMeshes[i]], place);
    }
    recorder->object_count += node->mNumMeshes > 0;

    for (size_t i = 0; i < node->mNumChildren; i++) {
        put_node(recorder, node->mChildren[i], place);
    }
}

// ---- Materials ----

// The keys of assimp's properties, without the texture type and index that its macros add.
#define KEY_OF(key, type, index) key
#define KEY(macro) KEY_OF(macro)

static double number_of(const mesh_recorder *recorder, const struct aiMaterial *material,
                        const char *key, double otherwise)
{
    ai_real number;
    unsigned count = 1;
    bool found = !recorder->assimp->GetMaterialFloatArray(material, key, 0, 0, &number, &count);
    return found && isfinite(number) ? number : otherwise;
}

// glTF's colours are linear. Those of the older formats are shown as they are, and so are sRGB.
static sst_vec3 made_linear(const mesh_recorder *recorder, sst_vec3 colour)
{
    if (!sst_finite(colour)) {
        return sst_look_defaults().colour;
    }
    colour =
        (sst_vec3){sst_clamp(colour.x, 0, 1), sst_clamp(colour.y, 0, 1), sst_clamp(colour.z, 0, 1)};
    return recorder->is_gltf ? colour : sst_linear_colour(colour);
}

static sst_vec3 colour_of(const mesh_recorder *recorder, const struct aiMaterial *material,
                          const char *key, sst_vec3 otherwise)
{
    ai_real rgba[4] = {0};
    unsigned count = 4;
    if (recorder->assimp->GetMaterialFloatArray(material, key, 0, 0, rgba, &count)) {
        return otherwise;
    }
    return made_linear(recorder, (sst_vec3){rgba[0], rgba[1], rgba[2]});
}

// Empty where there is none.
static const char *text_of(mesh_recorder *recorder, const struct aiMaterial *material,
                           const char *key, enum aiTextureType type)
{
    struct aiString text;
    if (recorder->assimp->GetMaterialString(material, key, type, 0, &text)) {
        return "";
    }
    return sst_arena_text(&recorder->arena, text.data, text.length);
}

// Where a file gives no material, assimp makes one up.
static bool is_authored(mesh_recorder *recorder, size_t index, const char *name)
{
    if (recorder->is_gltf) {
        return index + 1 < recorder->scene->mNumMaterials;
    }
    if (sst_has_extension(recorder->path, ".obj")) {
        bool has_library = false;
        for (size_t i = 1; i < recorder->opened.count; i++) {
            has_library |= recorder->opened.items[i].file.bytes != NULL;
        }
        if (!has_library) {
            return false;
        }
    }
    return !sst_equal(name, AI_DEFAULT_MATERIAL_NAME) &&
           !sst_has_extension(recorder->path, ".stl") && !sst_has_extension(recorder->path, ".ply");
}

static sst_look look_of(mesh_recorder *recorder, const struct aiMaterial *material)
{
    sst_look look = sst_look_defaults();
    look.colour = colour_of(recorder, material, KEY(AI_MATKEY_COLOR_DIFFUSE), look.colour);
    look.emission = colour_of(recorder, material, KEY(AI_MATKEY_COLOR_EMISSIVE), look.emission);
    look.metallic =
        sst_clamp(number_of(recorder, material, KEY(AI_MATKEY_METALLIC_FACTOR), 0), 0, 1);

    // A Phong exponent n matches the roughness (2 / (n + 2))^(1/4).
    double exponent = number_of(recorder, material, KEY(AI_MATKEY_SHININESS), 0);
    if (exponent > 0) {
        look.roughness = pow(2 / (exponent + 2), 0.25);
    }
    if (recorder->is_gltf || exponent <= 0) {
        look.roughness = sst_clamp(
            number_of(recorder, material, KEY(AI_MATKEY_ROUGHNESS_FACTOR), look.roughness), 0, 1);
    }

    // Exporters of Collada and OBJ disagree on which way opacity runs, and none means a mesh that
    // cannot be seen.
    double opacity = number_of(recorder, material, KEY(AI_MATKEY_OPACITY), 1);
    bool opaque = sst_equal(text_of(recorder, material, "$mat.gltf.alphaMode", 0), "OPAQUE");
    look.opacity = opacity > 0 && !opaque ? sst_least(opacity, 1) : 1;

    // glTF packs roughness and metalness into one image, and opacity with the colour.
    if (recorder->is_gltf) {
        look.channels[SST_ROUGHNESS_MAP] = 'g';
        look.channels[SST_METALLIC_MAP] = 'b';
        look.channels[SST_OPACITY_MAP] = 'a';
    }
    return look;
}

// What the file calls the image of a map; empty where it has none.
static const char *map_name(mesh_recorder *recorder, const struct aiMaterial *material, int map)
{
    static const enum aiTextureType types[SST_MAPS] = {
        aiTextureType_DIFFUSE,   aiTextureType_EMISSIVE,
        aiTextureType_NORMALS,   aiTextureType_DIFFUSE_ROUGHNESS,
        aiTextureType_METALNESS, aiTextureType_LIGHTMAP,
        aiTextureType_OPACITY};

    // Collada's ambient maps, and its transparency maps, mean other things.
    if (!recorder->is_gltf &&
        (map == SST_OCCLUSION_MAP ||
         (map == SST_OPACITY_MAP && !sst_has_extension(recorder->path, ".obj")))) {
        return "";
    }
    if (recorder->is_gltf && map == SST_OPACITY_MAP) {
        if (sst_equal(text_of(recorder, material, "$mat.gltf.alphaMode", 0), "OPAQUE")) {
            return "";
        }
        map = SST_COLOUR_MAP;
    }
    return text_of(recorder, material, _AI_MATKEY_TEXTURE_BASE, types[map]);
}

// NULL where the name is that of a file. An embedded image is named "*N", or by its former file.
static const struct aiTexture *embedded_image(const struct aiScene *scene, const char *name,
                                              size_t *index)
{
    for (*index = 0; *index < scene->mNumTextures; ++*index) {
        const struct aiTexture *image = scene->mTextures[*index];
        if (*name == '*' ? strtoul(name + 1, NULL, 10) == *index
                         : sst_equal(image->mFilename.data, name)) {
            return image;
        }
    }
    return NULL;
}

static void put_map(mesh_recorder *recorder, const char *name)
{
    size_t index;
    const struct aiTexture *image = *name ? embedded_image(recorder->scene, name, &index) : NULL;
    if (image) {
        // With no height, the width is the size of an image file.
        put_text(recorder->record, sst_arena_format(&recorder->arena, "image_%zu", index));
        put(recorder->record, image->pcData, image->mHeight ? 1 : image->mWidth);
        return;
    }

    // A path from the artist's own disk often names an image that now lies beside the mesh.
    const char *path = *name ? beside(recorder, name) : "";
    const char *nearby = beside(recorder, sst_file_name(path));
    if (*name && !sst_find_in_any_case(&recorder->arena, path) &&
        sst_find_in_any_case(&recorder->arena, nearby)) {
        path = nearby;
    }
    put_text(recorder->record, path);
    put(recorder->record, NULL, 0);
}

static void put_material(mesh_recorder *recorder, size_t index)
{
    const struct aiMaterial *source = recorder->scene->mMaterials[index];
    const char *name = text_of(recorder, source, KEY(AI_MATKEY_NAME), 0);
    bool textured = *map_name(recorder, source, SST_COLOUR_MAP);
    sst_record_material material = {.look = look_of(recorder, source),
                                    .authored = textured || is_authored(recorder, index, name)};

    int two_sided = 0;
    recorder->assimp->GetMaterialIntegerArray(source, AI_MATKEY_TWOSIDED, &two_sided, NULL);
    material.double_sided = two_sided != 0;
    recorder->head.has_tinted_map |=
        recorder->is_gltf && textured && sst_smallest(material.look.colour) < 1;

    // A look has one colour, so that of vertices is their mean. In glTF it tints the material.
    double count = recorder->colour_counts[index];
    sst_vec3 mean = made_linear(recorder, sst_scale(recorder->colour_sums[index], 1 / count));
    if (count > 0 && !material.authored) {
        material = (sst_record_material){.look = sst_look_defaults(), .authored = true};
        material.look.colour = mean;
    } else if (count > 0 && recorder->is_gltf) {
        material.look.colour = sst_times(material.look.colour, mean);
    }

    put(recorder->record, &material, sizeof material);
    put_text(recorder->record, name);
    for (int map = 0; map < SST_MAPS; map++) {
        put_map(recorder, map_name(recorder, source, map));
    }
}

// ---- The file ----

static void note_unit_and_up(mesh_recorder *recorder)
{
    sst_mesh_axes axes = sst_mesh_file_axes(recorder->path, recorder->opened.items[0].file.bytes);
    recorder->head.up = axes.up;
    recorder->head.has_unit = axes.metres > 0;
}

static const struct aiScene *import_scene(mesh_recorder *recorder)
{
    const sst_assimp *assimp = recorder->assimp;
    struct aiPropertyStore *settings = assimp->CreatePropertyStore();
    assimp->SetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    assimp->SetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);

    struct aiFileIO files = {stream_open, stream_close, (aiUserData)recorder};
    const struct aiScene *scene = assimp->ImportFileExWithProperties(
        recorder->path, aiProcess_Triangulate | aiProcess_TransformUVCoords, &files, settings);
    assimp->ReleasePropertyStore(settings);
    return scene;
}

// A binary STL has a head of 80 bytes, a count of triangles, and 50 bytes for each of those.
static bool is_cut_stl(const char *path, sst_file file)
{
    uint32_t count = 0;
    if (sst_has_extension(path, ".stl") && file.size >= 84 && memchr(file.bytes, 0, 84)) {
        memcpy(&count, file.bytes + 80, sizeof count);
    }
    return count && file.size < 84 + 50 * (size_t)count;
}

// Reads the scene. Returns what is wrong with the file, which is empty where nothing is.
static const char *read_scene(mesh_recorder *recorder)
{
    sst_file file = read_once(recorder, recorder->path);
    if (!file.bytes || !file.size) {
        return file.bytes ? "it is empty" : "it cannot be opened";
    }
    if (sst_starts_with(file.bytes, "version https://git-lfs")) {
        return "it is a Git LFS pointer; run `git lfs pull`";
    }
    if (is_cut_stl(recorder->path, file)) {
        return "it ends before its last triangle";
    }

    bool is_obj = sst_has_extension(recorder->path, ".obj");
    size_t line = is_obj ? sst_spell_obj_plainly(file, &recorder->plain_obj) : 0;
    if (line) {
        return sst_arena_format(&recorder->arena,
                                "its line %zu does not have the numbers of a vertex", line);
    }
    recorder->scene = import_scene(recorder);
    return recorder->scene ? "" : recorder->assimp->GetErrorString();
}

void sst_assimp_record(const sst_assimp *assimp, const char *path, void (*allow)(size_t bytes),
                       sst_text *record)
{
    mesh_recorder recorder = {.assimp = assimp,
                              .path = path,
                              .is_gltf = sst_has_extension(path, ".gltf") ||
                                         sst_has_extension(path, ".glb"),
                              .allow = allow,
                              .record = record};
    sst_record_head *head = &recorder.head;
    put(record, head, sizeof *head);

    (void)snprintf(head->problem, sizeof head->problem, "%s", read_scene(&recorder));

    for (size_t i = 1; i < recorder.opened.count; i++) {
        put_text(record, recorder.opened.items[i].path);
        head->side_file_count++;
    }

    const struct aiScene *scene = recorder.scene;
    if (scene && scene->mRootNode) {
        recorder.colour_sums = SST_NEW(&recorder.arena, sst_vec3, scene->mNumMaterials);
        recorder.colour_counts = SST_NEW(&recorder.arena, double, scene->mNumMaterials);
        note_unit_and_up(&recorder);
        head->has_animation = scene->mNumAnimations > 0;
        put_node(&recorder, scene->mRootNode, (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}});
        for (; head->material_count < scene->mNumMaterials; head->material_count++) {
            put_material(&recorder, head->material_count);
        }
    }
    memcpy(record->items + sizeof(size_t), head, sizeof *head);

    assimp->ReleaseImport(scene);
    for (size_t i = 0; i < recorder.opened.count; i++) {
        sst_file_close(&recorder.opened.items[i].file);
    }
    free(recorder.opened.items);
    free(recorder.plain_obj.items);
    sst_arena_free(&recorder.arena);
}
