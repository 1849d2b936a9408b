// Primitives and meshes. A mesh that several shapes use is stored once, and they reference it.
#include "geometry/shapes/mesh.h"
#include "physics/usd/writer.h"

const char *const sst_shape_types[] = {"Cube", "Sphere", "Capsule", "Cylinder",
                                       "Cone", "Plane",  "Mesh"};

// Gives the values by point, if the corners at each point agree. Release the result with free().
static double *values_by_point(const sst_mesh *mesh, const double *by_corner, size_t width)
{
    size_t size = width * sizeof *by_corner;
    size_t corners = 3 * mesh->triangle_count;
    double *by_point = sst_allocate(mesh->point_count, size);
    for (size_t i = 0; i < corners; i++) {
        memcpy(by_point + width * mesh->corners[i], by_corner + width * i, size);
    }

    for (size_t i = 0; i < width * corners; i++) {
        if (by_point[width * mesh->corners[i / width] + i % width] != by_corner[i]) {
            free(by_point);
            return NULL;
        }
    }
    return by_point;
}

// Writes each distinct value once, and an index for each corner.
static sst_draft write_indexed(sst_draft prim, const char *type, const char *name,
                               const double *by_corner, size_t corners, size_t width)
{
    size_t size = width * sizeof *by_corner;
    double *values = sst_allocate(corners, size);
    double *indices = sst_allocate(corners, sizeof *indices);
    size_t count = 0;
    sst_map seen = {0};
    for (size_t i = 0; i < corners; i++) {
        const double *value = by_corner + width * i;
        sst_word *known = sst_map_at(&seen, 1, sst_hash_bytes(value, size));
        if (!known->number || memcmp(values + width * (known->number - 1), value, size) != 0) {
            memcpy(values + width * count, value, size);
            known->number = ++count;
        }
        indices[i] = (double)(known->number - 1);
    }

    sst_draft attribute = sst_draft_reals(prim, type, name, values, count);
    sst_draft_reals(prim, "int[]", sst_arena_format(&prim.layer->arena, "%s:indices", name),
                    indices, corners);
    sst_map_free(&seen);
    free(values);
    free(indices);
    return attribute;
}

static void write_primvar(sst_draft prim, const char *type, const char *name, const sst_mesh *mesh,
                          const double *by_corner, size_t width)
{
    double *by_point = values_by_point(mesh, by_corner, width);
    sst_draft attribute =
        by_point ? sst_draft_reals(prim, type, name, by_point, mesh->point_count)
                 : write_indexed(prim, type, name, by_corner, 3 * mesh->triangle_count, width);
    sst_draft_note(attribute, "interpolation", SST_TYPE_TOKEN, by_point ? "vertex" : "faceVarying");
    free(by_point);
}

static void write_extent(sst_draft prim, sst_bounds extent)
{
    sst_draft_reals(prim, "float3[]", "extent", (const double *)&extent, 2);
}

void sst_write_mesh(sst_draft prim, const sst_mesh *mesh)
{
    size_t corners = 3 * mesh->triangle_count;
    double *numbers = sst_allocate(corners, sizeof *numbers);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        numbers[i] = 3;
    }
    sst_draft_reals(prim, "int[]", "faceVertexCounts", numbers, mesh->triangle_count);

    for (size_t i = 0; i < corners; i++) {
        numbers[i] = mesh->corners[i];
    }
    sst_draft_reals(prim, "int[]", "faceVertexIndices", numbers, corners);
    free(numbers);

    sst_draft_reals(prim, "point3f[]", "points", (const double *)mesh->points, mesh->point_count);
    sst_draft_text(prim, "uniform token", "subdivisionScheme", "none");
    write_extent(prim, sst_mesh_bounds(mesh));
    if (mesh->normals) {
        write_primvar(prim, "normal3f[]", "primvars:normals", mesh, (const double *)mesh->normals,
                      3);
    }
    if (mesh->uvs) {
        write_primvar(prim, "texCoord2f[]", "primvars:st", mesh, mesh->uvs, 2);
    }
}

static bool same_triangles(const sst_mesh *a, const sst_mesh *b)
{
    return a->point_count == b->point_count && a->triangle_count == b->triangle_count &&
           a->triangle_count &&
           memcmp(a->points, b->points, a->point_count * sizeof *a->points) == 0 &&
           memcmp(a->corners, b->corners, 3 * a->triangle_count * sizeof *a->corners) == 0;
}

static void count_use(sst_written_mesh *mesh, sst_label label)
{
    if (mesh->uses++ == 0) {
        mesh->label = label;
    }
}

// A collider has no use for shading, so it shares the mesh of any visual with its triangles.
static void count_uses(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const uint64_t *hashes = writer->physics->mesh_hashes.items;
    sst_map drawn = {0};
    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_geometry *geometry = &scene->visuals[i].geometry;
        if (geometry->form == SST_MESH) {
            count_use(&writer->meshes[geometry->mesh], scene->visuals[i].label);
            sst_map_at(&drawn, hashes[geometry->mesh], 0)->number = (uint64_t)geometry->mesh + 1;
        }
    }

    for (size_t i = 0; i < scene->mesh_count; i++) {
        uint64_t twin = sst_map_get(&drawn, hashes[i], 0).number;
        bool shares = twin && same_triangles(&scene->meshes[i], &scene->meshes[twin - 1]);
        writer->meshes[i].for_colliders = shares ? (int)twin - 1 : (int)i;
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_geometry *geometry = &scene->colliders[i].geometry;
        if (geometry->form == SST_MESH) {
            int mesh = writer->meshes[geometry->mesh].for_colliders;
            count_use(&writer->meshes[mesh], scene->colliders[i].label);
        }
    }
    sst_map_free(&drawn);
}

void sst_write_shared_meshes(sst_writer *writer)
{
    writer->meshes = SST_NEW(&writer->arena, sst_written_mesh, writer->scene->mesh_count);
    count_uses(writer);

    // The scope is a class, so the meshes in it are not drawn.
    const sst_path *scope = NULL;
    for (size_t i = 0; i < writer->scene->mesh_count; i++) {
        sst_written_mesh *mesh = &writer->meshes[i];
        if (mesh->uses < 2) {
            continue;
        }
        if (!scope) {
            scope = sst_writer_path(writer, writer->root, "Meshes");
            sst_draft_prim(writer->visual_layer, scope, "Scope").spec->specifier = SST_CLASS;
        }

        mesh->path = sst_writer_path(writer, scope, mesh->label.name);
        sst_label label = mesh->label;
        label.name = mesh->path->name;
        sst_write_mesh(sst_writer_define(writer->visual_layer, mesh->path, "Mesh", label),
                       &writer->scene->meshes[i]);
    }
}

// A box or an ellipsoid is a unit shape with a scale.
void sst_write_primitive(sst_draft prim, const sst_geometry *geometry)
{
    sst_form form = geometry->form;
    bool scaled = form == SST_BOX || sst_is_ellipsoid(geometry);
    sst_vec3 half = scaled ? (sst_vec3){1, 1, 1} : geometry->half;
    sst_draft_pose(prim, geometry->pose, scaled ? &geometry->half : NULL);

    if (form == SST_BOX) {
        sst_draft_real(prim, "double", "size", 2);
    } else if (form == SST_PLANE) {
        sst_draft_real(prim, "double", "width", 2 * half.x);
        sst_draft_real(prim, "double", "length", 2 * half.y);
    } else {
        sst_draft_real(prim, "double", "radius", half.x);
    }
    if (form == SST_CAPSULE || form == SST_CYLINDER || form == SST_CONE) {
        sst_draft_real(prim, "double", "height", 2 * half.z);
    }

    half.z += form == SST_CAPSULE ? half.x : 0; // The extent includes a capsule's caps.
    write_extent(prim, (sst_bounds){sst_scale(half, -1), half});
}

void sst_write_shape(sst_writer *writer, sst_draft prim, const sst_geometry *geometry, bool drawn)
{
    if (geometry->form != SST_MESH) {
        sst_write_primitive(prim, geometry);
        return;
    }

    int mesh = drawn ? geometry->mesh : writer->meshes[geometry->mesh].for_colliders;
    sst_draft_pose(prim, geometry->pose, NULL);
    if (writer->meshes[mesh].path) {
        sst_draft_reference(prim, writer->meshes[mesh].path);
    } else {
        sst_write_mesh(prim, &writer->scene->meshes[mesh]);
    }
}
