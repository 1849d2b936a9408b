// The steps from an asset to a prop. Its visible surface is gathered, stood on the origin, weighed
// and fitted with a collider. Its prims are then copied under one root, which gets the physics.
#pragma once

#include "geometry/convex/hull.h"
#include "tools/layout/layout.h"

// ---- materials.c ----

typedef struct {
    const char *name;
    double density; // kg/m³
    double static_friction, dynamic_friction, restitution;
} sst_substance;

// NULL after reporting that there is no such material.
const sst_substance *sst_substance_find(const char *name, sst_findings *findings);

// ---- contents.c: which prims the prop has, and where ----

// Zeroed but for `top`, it has no root yet. Release it with sst_map_free(&roots.places).
typedef struct {
    const sst_path *top; // The prop's root, which has the path of a root prim of the stage.
    sst_map places;      // The path in the prop, by the path of each root prim that is kept.
} sst_prop_roots;

// Adds the root prims that a choice of variants needs. Returns whether that changed anything.
bool sst_prop_plan_roots(sst_prop_roots *roots, const sst_stage *stage);

// The path that a prim of the stage has in the prop; NULL where its root prim is left out.
const sst_path *sst_prop_place(const sst_prop_roots *roots, sst_context *context,
                               const sst_path *path);

// Reports what a prop cannot have. False where that is an error.
bool sst_prop_audit(const sst_prop_roots *roots, const sst_flat *flat);

// Copies what is kept into an empty layer, without any physics, and returns the prop's root.
sst_draft sst_prop_copy(const sst_prop_roots *roots, const sst_flat *flat, sst_layer *layer);

// ---- surfaces.c ----

// The visible triangles of the roots, as one welded mesh, under a transform from the stage's units.
sst_mesh sst_prop_surface(const sst_prop_roots *roots, const sst_stage *stage, sst_mat3 transform,
                          sst_arena *arena);

// Gives each shape an extent, and each mesh either subdivision or normals that face outwards.
void sst_prop_mend_shapes(const sst_flat *flat, bool inside_out);

// Moves the points of an imported mesh file, whose prims have no transforms.
void sst_prop_move_points(const sst_flat *flat, sst_vec3 shift);

// ---- integrals.c ----

// ∫ 1, ∫ x and ∫ x xᵀ.
typedef struct {
    double volume;
    sst_vec3 first;
    sst_mat3 second;
} sst_integrals;

// Adds a piece, given its second moment about its own centre.
void sst_integrals_add(sst_integrals *sum, double volume, sst_vec3 centre, sst_mat3 second);
sst_integrals sst_solid_integrals(sst_solid solid);
sst_solid sst_integrals_solid(sst_integrals sum);

// ---- volume.c ----

typedef struct {
    sst_mesh surface; // If it is closed, it faces outwards, and has at most narrow gaps.
    bool closed;
    bool inside_out; // As it was given.
    sst_solid solid; // If it is closed. Where parts overlap, the space counts once.
} sst_enclosure;

// Takes a welded mesh near the origin.
sst_enclosure sst_enclose(const sst_mesh *mesh, sst_arena *arena);

// ---- wall.c ----

// The wall of a closed shape, which was made from the mesh `given`. Where the wall leaves no
// cavity, it is the shape's solid.
sst_solid sst_wall_of(const sst_enclosure *shape, const sst_mesh *given, double thickness);

// ---- fit.c ----

// The primitives have the values of their sst_form.
typedef enum {
    SST_FIT_BOX = SST_BOX,
    SST_FIT_SPHERE = SST_SPHERE,
    SST_FIT_CAPSULE = SST_CAPSULE,
    SST_FIT_CYLINDER = SST_CYLINDER,
    SST_FIT_HULL,
    SST_FIT_DECOMPOSITION,
    SST_FIT_SIMPLEST
} sst_fit_kind;

extern const char *const sst_fit_names[SST_FIT_SIMPLEST];

typedef struct {
    sst_fit_kind kind;
    sst_geometry primitive;
    sst_hulls parts; // A primitive has one too, which is its tessellation.
    double error;    // The greatest distance that was found between the collider and the shape.
} sst_fit;

// Fits a collider to a shape that stands on z = 0. It has no parts where the shape has no area, or
// a stop was requested. `name` is for the line of progress.
sst_fit sst_fit_collider(const sst_enclosure *shape, sst_fit_kind kind, double tolerance,
                         const char *name, sst_arena *arena);

// ---- author.c ----

// All that follows from one surface.
typedef struct {
    const char *variants; // The first choice that has this surface; empty for the stage's own.
    size_t triangles;
    sst_vec3 size, shift;
    bool inside_out;

    sst_fit fit;
    double tolerance;

    const sst_substance *substance;
    double volume, wall; // The wall is zero in a solid prop.
    sst_mass mass;
} sst_prop;

void sst_prop_author_physics(sst_draft root, const sst_prop *prop);
void sst_prop_author_label(sst_draft root, const char *label);

// Gives a mesh the normal of each face. `faces` has the face of each triangle, or is NULL.
void sst_author_face_normals(sst_draft prim, const sst_mesh *mesh, const uint32_t *faces,
                             size_t face_count, double sign);
