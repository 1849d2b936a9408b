// What a rule's function is given, the questions that it can ask, and how it reports.
#pragma once

#include "base/assert.h"
#include "geometry/materials/binding.h"
#include "geometry/transform.h"
#include "geometry/units.h"
#include "physics/assembly.h"
#include "tools/check/kit.h"
#include "tools/check/verdict.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const sst_layer *layer;
    bool composed; // It contributes to the stage as that is selected and loaded.
} sst_reached_layer;

// What holds for one composition of the stage.
typedef struct {
    sst_stage *stage;
    bool broken; // Composing it gave errors, so prims may be missing.
    sst_transforms transforms;
    sst_physics *physics; // NULL where the stage has none.
    sst_assembly assembly;
    bool *concave;   // By collider: the description has its hull in place of its own shape.
    sst_map indices; // Of bodies and joints, by prim.
    sst_map notes;   // What rule functions remember, keyed by the address of their rule.
    sst_arena arena;
} sst_composed;

// The state of checking one file. sst_check_stage owns it, and one thread runs its rules.
struct sst_checker {
    const sst_settings *settings;
    sst_context *context;
    sst_units units;
    sst_composed now;
    sst_arena arena; // Rewound after each prim.

    const sst_check_rule *rule; // The rule that is running.
    sst_names properties;       // The properties that the current prim authors.
    sst_name property;          // The current property, under SST_ON_PROPERTY.
    const sst_spec *spec;       // That property's strongest spec.
    const sst_spec *declared;   // That property's declaration in a schema, or NULL.
    const sst_layer *layer;     // Under SST_ON_LAYER.

    // From SST_ON_STAGE on: every layer that arcs lead to, loaded or not; the root first.
    SST_VECTOR(sst_reached_layer) layers;

    sst_map memory;    // Like `now.notes`, but kept across compositions.
    sst_arena lasting; // Lives as long as the checker.

    // An empty description, through which all compositions share the meshes that they cook.
    sst_physics *cooked;

    // Rule functions use these only through the calls below.
    sst_verdict *verdict;
    sst_findings findings;
    sst_map plans, recordings, variants_used;
    struct sst_rule_memo **recording;
    const sst_prim *recorded;
};

// ---- Reporting ----

// Reports the current rule on a property, or with NULL on the prim. One fault that many prims have
// through one line is one finding, if the message is the same; so keep their paths out of it.
void sst_fault(sst_checker *checker, const sst_prim *prim, const char *property, const char *format,
               ...) SST_PRINTF(4, 5);
void sst_fault_at(sst_checker *checker, sst_location where, const char *path, const char *format,
                  ...) SST_PRINTF(4, 5);

void sst_fault_at_use(sst_checker *checker, const sst_asset_use *use, const char *format, ...)
    SST_PRINTF(3, 4);

// Offers a cure to `--fix`, at the strongest spec of a property: or, for a schema or metadata, at
// the prim that has that spec. On the root, with no property, at the root layer.
void sst_offer(sst_checker *checker, const sst_prim *prim, const char *property, sst_cure_kind kind,
               const char *text);

// The same at any spec. False where the layer cannot be cured.
bool sst_offer_in(sst_checker *checker, const sst_layer *layer, const sst_spec *spec,
                  sst_cure_kind kind, const char *text);

// Formats a text that lasts until the current prim is done.
#define SST_SAY(checker, ...) sst_arena_format(&(checker)->arena, __VA_ARGS__)

// ---- Values ----

// Values at the start of the stage, with fallbacks. One of the wrong type counts as none, silently.
sst_value sst_check_value(sst_checker *checker, const sst_prim *prim, const char *name);
double sst_check_real(sst_checker *checker, const sst_prim *prim, const char *name,
                      double otherwise);
const char *sst_check_text(sst_checker *checker, const sst_prim *prim, const char *name); // Or "".

typedef struct {
    const double *items;
    size_t count;
} sst_check_numbers;

typedef struct {
    const int32_t *items;
    size_t count;
} sst_ints;

sst_check_numbers sst_check_reals(sst_checker *checker, const sst_prim *prim, const char *name);
sst_ints sst_check_ints(sst_checker *checker, const sst_prim *prim, const char *name);
sst_ints sst_value_ints(sst_value value);

// The length of an array; 0 for anything else.
size_t sst_check_count(sst_checker *checker, const sst_prim *prim, const char *name);

// The spec that decides an attribute's value, and its opinion; `spec` is NULL where none does.
sst_cursor sst_check_source(const sst_prim *prim, const char *name);

// ---- Prims and paths ----

// The prim that a path names or is a property of, even inside an instance; NULL where none is.
const sst_prim *sst_check_prim_at(const sst_checker *checker, const sst_path *path);
const sst_prim *sst_check_default_prim(const sst_checker *checker);

// The nearest ancestor that is of a type or has an API schema; NULL where there is none.
const sst_prim *sst_prim_above(const sst_prim *prim, const char *schema);

// The same, but the prim itself counts too.
const sst_prim *sst_prim_at_or_above(const sst_prim *prim, const char *schema);

// The first prim of the scene, at or under `top`, that is of a type or has an API schema.
const sst_prim *sst_prim_below(const sst_prim *top, const char *schema);

// What the description of the physics makes of a prim: an index, or SST_NONE.
int sst_check_body(const sst_checker *checker, const sst_prim *prim);
int sst_check_joint(const sst_checker *checker, const sst_prim *prim);

// How much there is of a body's colliders.
typedef struct {
    size_t colliders;
    double volume;
    double reach; // From the centre of mass, along an axis. Only where an inertia is authored.
} sst_body_bulk;

// All zero unless the body is dynamic.
const sst_body_bulk *sst_check_bulk(sst_checker *checker, int body);

// Whether a path surely leads to no prim: one in a payload that is not loaded may be there.
bool sst_check_is_absent(const sst_checker *checker, const sst_path *path);

// A target of a property as its own asset spells it, which is the same in every placement.
const char *sst_check_as_authored(const sst_checker *checker, const sst_prim *prim,
                                  const char *name, const sst_path *target);

// Reports a target that is absent, and returns whether it was.
bool sst_fault_if_absent(sst_checker *checker, const sst_prim *prim, const char *name,
                         const sst_path *target);

// Whether a spec is outside all variants, or only in variants that are being checked.
bool sst_check_heeds(const sst_checker *checker, const sst_spec *spec);

// Whether the prim or an ancestor has that token as the attribute's value.
bool sst_check_inherits(sst_checker *checker, const sst_prim *prim, const char *name,
                        const char *token);

sst_bounds sst_check_point_bounds(sst_checker *checker, const sst_prim *prim);

// Whether an attribute can be declared with another type and keep its meaning.
bool sst_can_retype(const sst_spec *spec, const char *type);

bool sst_is_in_instance(const sst_prim *prim);
bool sst_is_round(const sst_prim *prim); // A shape that only an even scale keeps as it is.

// ---- Transforms and words ----

sst_vec3 sst_scales_of(sst_mat3 linear); // The lengths of a transform's axes.
bool sst_is_sheared(sst_mat3 linear);    // Its axes are not at right angles.
bool sst_scales_evenly(sst_mat3 linear); // Its axes are equal and at right angles.

// Whether a file's name has one of the extensions, which end with NULL.
bool sst_has_extension_among(const char *name, const char *const *extensions);

// Whether a word is among `words`, which have a space between each two.
bool sst_is_one_of(const char *word, const char *words);

// A suggestion only where it is so close that the word is likelier a slip than a name of its own.
const char *sst_likely_slip(const sst_suggestion *nearest);

static inline bool sst_prim_fits(const sst_prim *prim, const char *schema)
{
    return sst_prim_has_api(prim, schema) || sst_prim_is(prim, schema);
}

// For a message that says "a %s".
static inline const char *sst_check_type_name(const sst_prim *prim)
{
    return *prim->type_name ? prim->type_name : "prim with no type";
}

static inline char sst_check_up_axis(const sst_checker *checker)
{
    return "XYZ"[checker->units.up];
}

// One of an array of points or vectors.
static inline sst_vec3 sst_check_vector_at(sst_check_numbers numbers, size_t index)
{
    SST_ASSERT(index < numbers.count / 3);
    const double *xyz = numbers.items + 3 * index;
    return (sst_vec3){xyz[0], xyz[1], xyz[2]};
}

// A relationship's targets, or an attribute's connections.
static inline sst_paths sst_check_targets(sst_checker *checker, const sst_prim *prim,
                                          const char *name)
{
    return sst_prim_targets(prim, name, &checker->arena);
}

static inline bool sst_check_flag(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return sst_check_real(checker, prim, name, 0) != 0;
}

static inline sst_affine sst_check_world(sst_checker *checker, const sst_prim *prim)
{
    return sst_transforms_get(&checker->now.transforms, prim);
}

static inline const char *sst_check_path(const sst_checker *checker, const sst_path *path)
{
    return sst_path_text(checker->context, path);
}

static inline const char *sst_check_spec_path(const sst_checker *checker, const sst_spec *spec)
{
    const sst_path *path = sst_spec_path(checker->context, spec);
    return sst_check_path(checker, sst_path_without_variants(checker->context, path));
}

static inline bool sst_check_is_drawn(sst_checker *checker, const sst_prim *prim)
{
    return !sst_check_inherits(checker, prim, "visibility", "invisible") &&
           !sst_check_inherits(checker, prim, "purpose", "guide");
}

// The next prim of the scene at or under `top`, or NULL.
static inline const sst_prim *sst_scene_walk(const sst_prim *prim, const sst_prim *top)
{
    while (prim) {
        prim = sst_prim_walk(prim, top, prim->in_scene);
        if (prim && prim->in_scene) {
            break;
        }
    }
    return prim;
}

// ---- The steps of sst_check_stage ----

// Runs the rules of prims, properties and the scene on one composition, and flushes its findings.
void sst_check_composed(sst_checker *checker, sst_stage *stage, bool broken);

// Composes and checks each variant that is not selected.
void sst_check_variants(sst_checker *checker, const sst_open_options *options);

// Notes the variants that a composition uses, so that none is checked twice.
void sst_check_note_variants(sst_checker *checker, const sst_stage *stage);

// Notes what the stage's header and root prims lack of a whole asset.
void sst_check_note_lacks(sst_checker *checker);

// Fills `checker->layers`.
void sst_check_reach_layers(sst_checker *checker);

void sst_composed_free(sst_composed *composed);
