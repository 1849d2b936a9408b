// Convex decomposition by CoACD, which takes seconds for a mesh, so its answers are kept on disk.
#include <dlfcn.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "geometry/hull.h"

// CoACD's C interface; its own header is C++.
typedef struct {
    const double *points;
    uint64_t point_count;
    const uint32_t *corners;
    uint64_t triangle_count;
} coacd_mesh;

typedef struct {
    coacd_mesh *items;
    uint64_t count;
} coacd_meshes;

typedef coacd_meshes coacd_run(const coacd_mesh *mesh, double concavity, int most_hulls,
                               int remesh_mode, int remesh_resolution, int samples, int nodes,
                               int iterations, int depth, bool pca, bool merge, bool decimate,
                               int most_points, bool extrude, double margin, int part_kind,
                               unsigned seed, bool in_metres);

// The points of each part, with a point that is not a number after each.
typedef SST_VECTOR(sst_vec3) point_list;

static void run_coacd(const sst_mesh *mesh, point_list *points)
{
    // It stays loaded, since its worker threads outlive the call.
    void *library = dlopen("lib_coacd.so", RTLD_NOW | RTLD_NODELETE);
    library = library ? library : dlopen(SST_COACD_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library) {
        return;
    }
    void (*set_log_level)(const char *) = dlsym(library, "CoACD_setLogLevel");
    void (*release)(coacd_meshes) = dlsym(library, "CoACD_freeMeshArray");
    coacd_run *run = dlsym(library, "CoACD_run");
    if (set_log_level && release && run) {
        set_log_level("off");
        coacd_mesh input = {&mesh->points->x, mesh->point_count, mesh->corners,
                            mesh->triangle_count};
        coacd_meshes parts = run(&input, 0.05, -1, 0, 50, 2000, 20, 100, 3, false, true, false, 256,
                                 false, 0.01, 0, 1, false);
        for (const coacd_mesh *part = parts.items; part < parts.items + parts.count; part++) {
            for (const double *at = part->points; at < part->points + 3 * part->point_count;
                 at += 3) {
                SST_PUSH(points, (sst_vec3){at[0], at[1], at[2]});
            }
            SST_PUSH(points, (sst_vec3){NAN, NAN, NAN});
        }
        release(parts);
    }
    dlclose(library);
}

// NULL where the user has no cache folder.
static const char *cache_file(const sst_mesh *mesh, sst_arena *arena)
{
    const char *folder = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (!folder || !*folder) {
        if (!home || !*home) {
            return NULL;
        }
        folder = sst_file_join(arena, home, ".cache");
    }
    (void)mkdir(folder, 0700);
    folder = sst_file_join(arena, folder, "simstage");
    (void)mkdir(folder, 0700);
    return sst_arena_format(arena, "%s/%016" PRIx64 "-%zu.hulls1", folder, sst_mesh_hash(mesh),
                            mesh->triangle_count);
}

// The file holds the points and then their hash.
static void read_cache(const char *path, point_list *points)
{
    sst_file file;
    uint64_t hash;
    if (!path || sst_file_read(path, &file) != 0) {
        return;
    }
    if (file.size % sizeof(sst_vec3) == sizeof hash) {
        size_t size = file.size - sizeof hash;
        memcpy(&hash, file.bytes + size, sizeof hash);
        if (hash == sst_hash_bytes(file.bytes, size)) {
            SST_RESERVE(points, size / sizeof(sst_vec3));
            sst_copy(points->items, file.bytes, size);
            points->count = size / sizeof(sst_vec3);
        }
    }
    sst_file_close(&file);
}

// A cache that cannot be written costs only time.
static void write_cache(const char *path, const point_list *points)
{
    sst_output output;
    if (path && points->count && sst_output_open(&output, path) == 0) {
        uint64_t hash = sst_hash_bytes(points->items, points->count * sizeof(sst_vec3));
        sst_output_write(&output, points->items, points->count * sizeof(sst_vec3));
        sst_output_write(&output, &hash, sizeof hash);
        (void)sst_output_commit(&output);
    }
}

sst_hulls sst_decompose(const sst_mesh *mesh, sst_arena *arena)
{
    const char *path = cache_file(mesh, arena);
    point_list points = {0};
    read_cache(path, &points);
    if (!points.count) {
        run_coacd(mesh, &points);
        write_cache(path, &points);
    }
    SST_VECTOR(sst_mesh) parts = {0};
    for (size_t i = 0, first = 0; i < points.count; i++) {
        if (!sst_finite(points.items[i])) {
            sst_mesh hull = sst_convex_hull(points.items + first, i - first, arena, NULL);
            if (hull.triangle_count) {
                SST_PUSH(&parts, hull);
            }
            first = i + 1;
        }
    }
    sst_hulls hulls = {SST_KEEP(arena, &parts), parts.count};
    free(parts.items);
    free(points.items);
    return hulls;
}
