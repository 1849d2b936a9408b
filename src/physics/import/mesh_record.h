// How a mesh file gets from assimp to the importer. assimp trusts its input: a damaged file can
// crash it, hang it or make it take all memory. So it runs in worker processes, which hand back
// one record of bytes for each file.
#pragma once

#include "base/findings.h"
#include "physics/import/mesh_file.h"

// A record is this head, then its side files, pieces and materials. Each item of a record is a
// count of bytes, and then those bytes with at least one NUL, up to a multiple of eight.
typedef struct {
    char problem[256]; // Empty unless the file cannot be read.
    uint32_t side_file_count, material_count, piece_count;
    int up;
    bool has_unit;
    bool has_lines, has_vertex_colours, has_animation, has_tinted_map; // None of which is kept.
} sst_record_head;

// A material is this, its name, and for each map a path and the bytes of an embedded image.
typedef struct {
    sst_look look;
    bool authored; // False for one that assimp has made up.
    bool double_sided;
} sst_record_material;

// A piece is this, and then its points, corners, normals and texture coordinates.
typedef struct {
    uint32_t object, material;
} sst_record_piece;

// ---- obj_text.c ----

// Appends an OBJ file as assimp reads it rightly. Returns 0, or the line of a vertex that is
// unsound.
size_t sst_spell_obj_plainly(sst_file file, sst_text *plain);

// ---- assimp.c ----

typedef struct sst_assimp sst_assimp;

// NULL after a report at `where`.
const sst_assimp *sst_assimp_load(sst_arena *arena, sst_findings *findings, sst_location where);

// Appends the record of a file. Only a worker may call it. `allow` hears how many bytes have been
// read for the file so far.
void sst_assimp_record(const sst_assimp *assimp, const char *path, void (*allow)(size_t bytes),
                       sst_text *record);

// ---- mesh_workers.c ----

typedef struct {
    const char *bytes; // NULL where the worker ended before it had finished the file.
    size_t size;
} sst_mesh_record;

// Fills one record for each file, in the arena. Returns 0 or an errno value.
int sst_record_meshes(const sst_assimp *assimp, const sst_mesh_file *files, size_t count,
                      unsigned threads, sst_arena *arena, sst_mesh_record *records);
