// Files of STL, OBJ, Collada, glTF and PLY, as meshes with looks.
#pragma once

#include "physics/import/import.h"

// The triangles of one object of the file that have one material.
typedef struct {
    sst_mesh mesh; // With one point for each position.
    uint32_t object, material;
} sst_mesh_piece;

typedef struct sst_file_material sst_file_material;

// The points are in the file's own axes, placed by its nodes. They are in metres where the file
// states its unit, and otherwise as written. The import's arena owns everything.
typedef struct {
    const char *path;   // Set by the caller: absolute, and of a file that exists.
    sst_location where; // Set by the caller: what names the file.

    const sst_mesh_piece *pieces; // None after an error has been reported.
    size_t piece_count, triangle_count;
    bool has_unit;
    int up; // The axis that the file or its format calls up: 0, 1 or 2; otherwise SST_NONE.

    sst_file_material *materials;
    size_t material_count;
} sst_mesh_file;

// What a file or its format says of its numbers.
typedef struct {
    double metres; // In one unit; 0 where that is not said.
    int up;        // 0, 1 or 2; otherwise SST_NONE.
} sst_mesh_axes;

// `bytes` are the file's, and end with a NUL.
sst_mesh_axes sst_mesh_file_axes(const char *path, const char *bytes);

// Reads the files side by side, and reports those that cannot be read.
void sst_mesh_files_read(sst_import *import, sst_mesh_file *files, size_t count);

// A mesh under a transform. It shares the arrays that do not change, as most do not.
sst_mesh sst_mesh_placed(const sst_mesh *mesh, sst_affine place, sst_arena *arena);

// All the pieces as one mesh, without normals or texture coordinates.
sst_mesh sst_mesh_file_whole(const sst_mesh_file *file, sst_arena *arena);

// Adds a visual like `model` for each material of the file, stretched by `stretch`, with its look
// and its textures. What has no material in the file keeps the look of `model`.
void sst_mesh_file_add_visuals(sst_import *import, sst_mesh_file *file, sst_mat3 stretch,
                               const sst_visual *model);

// The quarter turn that takes an axis to z; no turn for z or SST_NONE.
sst_mat3 sst_upright(int up);

// The reader of a mesh file that stands alone: its visuals, upright, on no body.
bool sst_read_mesh_model(sst_import *import);
