// The arrays of a reply, and triangles as a GPU takes them.
#include <inttypes.h>

#include "serve/http/scene.h"

json_t *sst_array_add(sst_text *arrays, const void *numbers, size_t count)
{
    json_t *span = json_pack("[I, I]", (json_int_t)arrays->count, (json_int_t)count);
    sst_text_append(arrays, numbers, 4 * count);
    return span;
}

json_t *sst_scene_hash(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

json_t *sst_scene_numbers(const double *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_real(isfinite(numbers[i]) ? numbers[i] : 0));
    }
    return list;
}

json_t *sst_scene_pose(sst_pose pose)
{
    sst_vec3 at = pose.position;
    sst_quat turn = pose.orientation;
    return sst_scene_numbers((double[]){at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w}, 7);
}

void sst_exchange_arrays(sst_exchange *exchange, json_t *json, const sst_text *arrays)
{
    json_t *hash =
        sst_scene_hash(sst_hash_bytes(arrays->count ? arrays->items : "", arrays->count));
    const char *known = sst_exchange_query(exchange, "arrays");
    bool wanted = !known || !sst_equal(known, json_string_value(hash));
    json_object_set_new(json, "arrays", hash);

    // The JSON is padded with spaces, so that the arrays after it are aligned.
    char *text = json_dumps(json, JSON_COMPACT);
    size_t length = strlen(text);
    uint32_t padded = (uint32_t)(length + 3) & ~3U;
    sst_text_append(&exchange->body, &padded, sizeof padded);
    sst_text_append(&exchange->body, text, length);
    sst_text_repeat(&exchange->body, ' ', padded - length);
    if (wanted) {
        sst_text_append(&exchange->body, arrays->items, arrays->count);
    }

    exchange->type = "application/octet-stream";
    free(text);
    json_decref(json);
}

// ---- Meshes ----

void sst_primvar_to_float4(const sst_primvar *primvar, size_t element, float *to)
{
    const double *value = sst_primvar_at(primvar, element);
    for (size_t i = 0; i < 4; i++) {
        if (primvar->width == 1) {
            to[i] = (float)value[0];
        } else {
            to[i] = i < primvar->width ? (float)value[i] : 0;
        }
    }
}

typedef struct {
    const sst_surface *surface;
    const sst_primvar *primvars;
    size_t primvar_count;
    size_t stride; // Floats in one vertex.
    SST_VECTOR(float) vertices;
    sst_map numbers; // Of the vertices, from 1, by their point and the hash of their floats.
} vertex_welder;

static float *put_vector(float *to, sst_vec3 v)
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
    return to + 3;
}

// The authored normal, or else the triangle's.
static sst_vec3 normal_at(const sst_surface *surface, size_t corner)
{
    sst_vec3 normal = {0};
    if (surface->normals.values) {
        memcpy(&normal, sst_primvar_at(&surface->normals, corner), sizeof normal);
    }
    if (sst_length(normal) > 0) {
        return sst_unit(normal);
    }
    return sst_unit(sst_triangle_normal(&surface->mesh, corner / 3));
}

// Corners that agree in everything share a vertex.
static uint32_t vertex_of(vertex_welder *welder, size_t corner)
{
    // The vertex is written past the end of the list, which grows over it only if it is new.
    const sst_mesh *mesh = &welder->surface->mesh;
    SST_RESERVE(&welder->vertices, welder->vertices.count + welder->stride);
    float *vertex = welder->vertices.items + welder->vertices.count;
    float *to = put_vector(vertex, mesh->points[mesh->corners[corner]]);
    to = put_vector(to, normal_at(welder->surface, corner));
    for (size_t i = 0; i < welder->primvar_count; i++) {
        sst_primvar_to_float4(&welder->primvars[i], corner, to + 4 * i);
    }

    sst_word *number = sst_map_at(&welder->numbers, (uint64_t)mesh->corners[corner] + 1,
                                  sst_hash_bytes(vertex, welder->stride * sizeof *vertex));
    if (!number->number) {
        welder->vertices.count += welder->stride;
        number->number = welder->vertices.count / welder->stride;
    }
    return (uint32_t)number->number - 1;
}

static uint32_t slot_of(const sst_figure *figure, size_t triangle)
{
    return figure->subsets ? figure->subsets[figure->surface.faces[triangle]] : 0;
}

json_t *sst_scene_mesh(const sst_figure *figure, const sst_primvar *primvars, size_t primvar_count,
                       sst_text *arrays)
{
    size_t triangles = figure->surface.mesh.triangle_count;
    uint32_t slot_count = 1;
    for (size_t i = 0; i < triangles; i++) {
        slot_count = SST_MAX(slot_count, slot_of(figure, i) + 1);
    }

    // A counting sort: next[slot] becomes the place of that slot's next corner.
    size_t *next = sst_allocate(slot_count + 1, sizeof *next);
    for (size_t i = 0; i < triangles; i++) {
        next[slot_of(figure, i) + 1] += 3;
    }

    json_t *groups = json_array();
    for (uint32_t i = 0; i < slot_count; i++) {
        json_array_append_new(groups, json_integer((json_int_t)next[i + 1]));
        next[i + 1] += next[i];
    }

    vertex_welder welder = {&figure->surface, primvars, primvar_count,
                            .stride = 6 + 4 * primvar_count};
    uint32_t *corners = sst_allocate(3 * triangles, sizeof *corners);
    for (size_t i = 0; i < 3 * triangles; i++) {
        corners[next[slot_of(figure, i / 3)]++] = vertex_of(&welder, i);
    }

    json_t *names = json_array();
    for (size_t i = 0; i < primvar_count; i++) {
        json_array_append_new(names, json_string(primvars[i].name));
    }

    size_t start = arrays->count;
    json_t *mesh = json_pack("{s:o, s:o}", "primvars", names, "groups", groups);
    json_object_set_new(mesh, "vertices",
                        sst_array_add(arrays, welder.vertices.items, welder.vertices.count));
    json_object_set_new(mesh, "corners", sst_array_add(arrays, corners, 3 * triangles));
    json_object_set_new(
        mesh, "hash", sst_scene_hash(sst_hash_bytes(arrays->items + start, arrays->count - start)));

    sst_map_free(&welder.numbers);
    free(welder.vertices.items);
    free(corners);
    free(next);
    return mesh;
}
