#include "tools/cable/surface.h"

void sst_cable_mesh_use_look(sst_cable_mesh *surface, const char *look)
{
    surface->look = 0;
    while (surface->look < surface->name_count && !sst_equal(surface->names[surface->look], look)) {
        surface->look++;
    }
    SST_ASSERT(surface->look < SST_MOST_LOOKS);
    surface->names[surface->look] = look;
    surface->name_count = SST_MAX(surface->name_count, surface->look + 1);
}

int32_t sst_cable_mesh_add_point(sst_cable_mesh *surface, sst_vec3 point, const sst_vec3 *normal)
{
    SST_PUSH(&surface->points, point);
    if (normal) {
        SST_PUSH(&surface->normals, *normal);
    }
    return (int32_t)surface->points.count - 1;
}

void sst_cable_mesh_add_face(sst_cable_mesh *surface, const int32_t *corners, size_t count)
{
    SST_PUSH(&surface->counts, (int32_t)count);
    SST_PUSH(&surface->looks, surface->look);
    for (size_t i = 0; i < count; i++) {
        SST_PUSH(&surface->corners, corners[i]);
    }
}

static sst_value vectors(sst_arena *arena, const sst_vec3 *items, size_t count)
{
    return sst_value_from_reals(arena, SST_TYPE_VEC3F, SST_ARRAY, (const double *)items, count);
}

static sst_value integers(sst_arena *arena, const int32_t *items, size_t count)
{
    return sst_value_make(arena, SST_TYPE_INT, SST_ARRAY, items, count);
}

sst_baked_mesh sst_cable_mesh_bake(sst_cable_mesh *surface, sst_arena *arena)
{
    sst_baked_mesh baked = {
        .points = vectors(arena, surface->points.items, surface->points.count),
        .normals = vectors(arena, surface->normals.items, surface->normals.count),
        .counts = integers(arena, surface->counts.items, surface->counts.count),
        .corners = integers(arena, surface->corners.items, surface->corners.count),
        .bounds = SST_NO_BOUNDS,
        .looks = SST_NEW(arena, const char *, (size_t)surface->name_count),
        .faces = SST_NEW(arena, sst_value, (size_t)surface->name_count)};
    for (size_t i = 0; i < surface->points.count; i++) {
        baked.bounds = sst_bounds_with(baked.bounds, surface->points.items[i]);
    }
    baked.extent = vectors(arena, (sst_vec3[]){baked.bounds.low, baked.bounds.high}, 2);

    // List the faces of each look. A look that has no faces is left out.
    int32_t *faces = sst_allocate(surface->looks.count, sizeof *faces);
    for (int32_t look = 0; look < surface->name_count; look++) {
        size_t count = 0;
        for (size_t i = 0; i < surface->looks.count; i++) {
            if (surface->looks.items[i] == look) {
                faces[count++] = (int32_t)i;
            }
        }
        baked.looks[baked.look_count] = surface->names[look];
        baked.faces[baked.look_count] = integers(arena, faces, count);
        baked.look_count += count > 0;
    }

    free(faces);
    free(surface->points.items);
    free(surface->normals.items);
    free(surface->counts.items);
    free(surface->corners.items);
    free(surface->looks.items);
    return baked;
}

sst_pack_prim sst_baked_mesh_write(const sst_baked_mesh *mesh, sst_pack_prim parent,
                                   const char *name, const sst_palette *palette)
{
    sst_pack_prim prim = sst_pack_child(parent, "Mesh", name);
    sst_pack_value(prim, "point3f[]", "points", mesh->points);
    sst_pack_value(prim, "int[]", "faceVertexCounts", mesh->counts);
    sst_pack_value(prim, "int[]", "faceVertexIndices", mesh->corners);
    sst_pack_value(prim, "float3[]", "extent", mesh->extent);
    sst_draft_text(prim.draft, "uniform token", "subdivisionScheme", "none");
    if (mesh->normals.count) {
        sst_pack_value(prim, "normal3f[]", "normals", mesh->normals);
    }

    if (mesh->look_count) {
        sst_pack_bind(prim, "material:binding", palette->find(palette->user, mesh->looks[0]));
    }
    if (mesh->look_count > 1) {
        sst_draft_text(prim.draft, "uniform token", "subsetFamily:materialBind:familyType",
                       "partition");
    }

    for (size_t i = 0; mesh->look_count > 1 && i < mesh->look_count; i++) {
        sst_pack_prim subset = sst_pack_child(prim, "GeomSubset", mesh->looks[i]);
        sst_draft_text(subset.draft, "uniform token", "elementType", "face");
        sst_draft_text(subset.draft, "uniform token", "familyName", "materialBind");
        sst_pack_value(subset, "int[]", "indices", mesh->faces[i]);
        sst_pack_bind(subset, "material:binding", palette->find(palette->user, mesh->looks[i]));
    }
    return prim;
}
