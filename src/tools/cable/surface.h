// Polygon meshes: putting one together, and writing it to as many prims as show it.
#pragma once

#include "tools/pack/pack.h"

enum { SST_MOST_LOOKS = 32 };

// A mesh that is being built. Zeroed is empty, and baking it releases it.
typedef struct {
    SST_VECTOR(sst_vec3) points, normals; // A normal for each point, or none at all.
    SST_VECTOR(int32_t) counts, corners;
    SST_VECTOR(int32_t) looks; // For each face, an index into `names`.
    const char *names[SST_MOST_LOOKS];
    int32_t name_count, look;
} sst_cable_mesh;

void sst_cable_mesh_use_look(sst_cable_mesh *surface,
                             const char *look); // For the faces that follow.
int32_t sst_cable_mesh_add_point(sst_cable_mesh *surface, sst_vec3 point, const sst_vec3 *normal);
void sst_cable_mesh_add_face(sst_cable_mesh *surface, const int32_t *corners, size_t count);

// A finished mesh as USD values, which live in an arena and which many prims may share.
typedef struct {
    sst_value points, normals, counts, corners, extent;
    sst_bounds bounds;
    const char **looks;
    sst_value *faces; // Of each look.
    size_t look_count;
} sst_baked_mesh;

// Frees the mesh that was being built.
sst_baked_mesh sst_cable_mesh_bake(sst_cable_mesh *surface, sst_arena *arena);

// The material of a look, which is defined when it is first asked for.
typedef struct {
    const sst_path *(*find)(void *user, const char *look);
    void *user;
} sst_palette;

// Several looks become GeomSubsets. `palette` may be NULL for a mesh with none.
sst_pack_prim sst_baked_mesh_write(const sst_baked_mesh *mesh, sst_pack_prim parent,
                                   const char *name, const sst_palette *palette);
