// The arrays of a reply, and triangles as a GPU takes them.
#include <inttypes.h>

#include "serve/http/scene.h"

json_t *sst_array_add(sst_text *arrays, const void *numbers, size_t count)
{
    json_t *span = json_pack("[II]", (json_int_t)arrays->count, (json_int_t)count);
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
    char *text = json_dumps(json, JSON_COMPACT);
    size_t length = strlen(text);
    uint32_t padded = (uint32_t)(length + 3) & ~3U;
    sst_text_append(&exchange->body, &padded, sizeof padded);
    sst_text_append(&exchange->body, text, length);
    sst_text_repeat(&exchange->body, ' ', padded - length);
    sst_text_append(&exchange->body, arrays->items, wanted ? arrays->count : 0);
    exchange->type = "application/octet-stream";
    free(text);
    json_decref(json);
}

typedef struct {
    const sst_surface *surface;
    const sst_primvar *primvars;
    size_t primvar_count, stride;
    SST_VECTOR(float) vertices;
    sst_map numbers;
} welder;

static float *put_vector(float *to, sst_vec3 v)
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
    return to + 3;
}

// Corners that agree in everything share a vertex.
static uint32_t vertex_of(welder *self, size_t corner)
{
    const sst_mesh *mesh = &self->surface->mesh;
    sst_vec3 normal = {0};
    if (self->surface->normals.values) {
        memcpy(&normal, sst_primvar_at(&self->surface->normals, corner), sizeof normal);
    }

    normal = sst_length(normal) > 0 ? normal : sst_triangle_normal(mesh, corner / 3);

    SST_RESERVE(&self->vertices, self->vertices.count + self->stride);
    float *vertex = self->vertices.items + self->vertices.count;
    float *to =
        put_vector(put_vector(vertex, mesh->points[mesh->corners[corner]]), sst_unit(normal));
    for (const sst_primvar *it = self->primvars; it < self->primvars + self->primvar_count; it++) {
        const double *value = sst_primvar_at(it, corner);
        for (size_t i = 0; i < 4; i++) {
            *to++ = (float)(it->width == 1 ? *value : i < it->width ? value[i] : 0);
        }
    }

    sst_word *number = sst_map_at(&self->numbers, (uint64_t)mesh->corners[corner] + 1,
                                  sst_hash_bytes(vertex, self->stride * sizeof *vertex));
    if (!number->number) {
        self->vertices.count += self->stride;
        number->number = self->vertices.count / self->stride;
    }
    return (uint32_t)number->number - 1;
}

static uint32_t coat_of(const sst_figure *figure, size_t triangle)
{
    return figure->subsets ? figure->subsets[figure->surface.faces[triangle]] : 0;
}

json_t *sst_scene_mesh(const sst_figure *figure, const sst_primvar *primvars, size_t primvar_count,
                       sst_text *arrays)
{
    size_t triangles = figure->surface.mesh.triangle_count;
    uint32_t coats = 1;
    for (size_t i = 0; i < triangles; i++) {
        coats = SST_MAX(coats, coat_of(figure, i) + 1);
    }

    size_t *next = sst_allocate(coats + 1, sizeof *next);
    for (size_t i = 0; i < triangles; i++) {
        next[coat_of(figure, i) + 1] += 3;
    }

    json_t *groups = json_array();
    for (uint32_t i = 0; i < coats; i++) {
        json_array_append_new(groups, json_integer((json_int_t)next[i + 1]));
        next[i + 1] += next[i];
    }

    welder self = {&figure->surface, primvars, primvar_count, .stride = 6 + 4 * primvar_count};
    uint32_t *corners = sst_allocate(3 * triangles, sizeof *corners);
    for (size_t i = 0; i < 3 * triangles; i++) {
        corners[next[coat_of(figure, i / 3)]++] = vertex_of(&self, i);
    }

    json_t *names = json_array();
    for (size_t i = 0; i < primvar_count; i++) {
        json_array_append_new(names, json_string(primvars[i].name));
    }

    size_t start = arrays->count;
    json_t *mesh = json_pack("{soso}", "primvars", names, "groups", groups);
    json_object_set_new(mesh, "vertices",
                        sst_array_add(arrays, self.vertices.items, self.vertices.count));
    json_object_set_new(mesh, "corners", sst_array_add(arrays, corners, 3 * triangles));
    json_object_set_new(
        mesh, "hash", sst_scene_hash(sst_hash_bytes(arrays->items + start, arrays->count - start)));
    sst_map_free(&self.numbers);
    free(self.vertices.items);
    free(corners);
    free(next);
    return mesh;
}
