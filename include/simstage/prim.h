// Walking the prims of a stage, and reading their composed values. docs/installing.md has an
// example. Values are as authored: in the stage's own units, with angles in degrees.
#ifndef SIMSTAGE_PRIM_H
#define SIMSTAGE_PRIM_H

#include <math.h>

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// A prim, and each string that these functions give, lasts as long as its stage. The stage's sink
// hears of a fault, such as a transform that cannot be read, in each call that meets it.
typedef struct sst_prim sst_prim;

// In place of a time code: read defaults, and ignore all that is animated.
#define SST_DEFAULT_TIME ((double)NAN)

// The prim at an absolute path; "/" gives the root. Each instance has children of its own here.
// NULL where there is no such prim, or after reporting that the instances hold too many.
const sst_prim *sst_stage_find(sst_stage *stage, const char *path);

// Each of these is NULL where there is none. The first gives the next prim under `top`, depth
// first, and passes over the children of `prim` unless `descend`.
const sst_prim *sst_prim_walk(const sst_prim *prim, const sst_prim *top, bool descend);
const sst_prim *sst_prim_parent(const sst_prim *prim);
const sst_prim *sst_prim_first_child(const sst_prim *prim);
const sst_prim *sst_prim_next_sibling(const sst_prim *prim);

const char *sst_prim_path(const sst_prim *prim);
const char *sst_prim_name(const sst_prim *prim);
const char *sst_prim_type(const sst_prim *prim); // Empty where it has none.
bool sst_prim_in_scene(const sst_prim *prim); // It and its ancestors are active, loaded and `def`.

// Whether its type is `schema` or derives from it, as a Mesh does from "Gprim"; or it has that API
// schema, named with its instance if it has one: "PhysicsDriveAPI:angular".
bool sst_prim_has_schema(const sst_prim *prim, const char *schema);

// Such as "point3f[]", or "rel". NULL where the property is neither authored nor in a schema.
const char *sst_prim_property_type(const sst_prim *prim, const char *property);

// Its place in the world, as OpenUSD lays a matrix out: by rows, with the translation in the last.
// It is affine: the fourth column of an authored matrix is not used.
void sst_prim_world_matrix(const sst_prim *prim, double time, double matrix[16]);

// Each function below returns how many items there are, and stores the first `room` of them. So a
// call with no room gives the size to allocate. What is absent, or of another kind, has no items.

// Its API schemas, known or not; and its authored properties.
size_t sst_prim_read_schemas(const sst_prim *prim, const char **names, size_t room);
size_t sst_prim_read_properties(const sst_prim *prim, const char **names, size_t room);

// An attribute at a time code: from its samples, spline, clips or default, or else a schema's
// fallback. Numbers are of any type, flattened: matrices go by rows, quaternions as w, x, y, z.
// Integers are of bool and the integer types, and exact, except that a uint64 wraps at 2^63. Texts
// are strings, tokens and asset paths.
size_t sst_prim_read_numbers(const sst_prim *prim, const char *attribute, double time,
                             double *numbers, size_t room);
size_t sst_prim_read_integers(const sst_prim *prim, const char *attribute, double time,
                              int64_t *integers, size_t room);
size_t sst_prim_read_texts(const sst_prim *prim, const char *attribute, double time,
                           const char **texts, size_t room);

// The time codes of an attribute's samples, in order.
size_t sst_prim_read_times(const sst_prim *prim, const char *attribute, double *times, size_t room);

// The paths of a relationship's targets, or of an attribute's connections.
size_t sst_prim_read_targets(const sst_prim *prim, const char *property, const char **paths,
                             size_t room);

// Authored metadata of a property, or of the prim where `property` is NULL. The root has that of
// the stage, such as "upAxis". The first is NULL, and the second NaN, where there is no such value.
const char *sst_prim_metadata_text(const sst_prim *prim, const char *property, const char *key);
double sst_prim_metadata_number(const sst_prim *prim, const char *property, const char *key);

#ifdef __cplusplus
}
#endif
#endif
