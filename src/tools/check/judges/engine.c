// What the engine itself refuses. Building an engine may mean decomposing meshes, and it refuses
// only extreme numbers. So an item with such numbers is tried in an engine of its own, which also
// says where the fault is.
#include "engine/engine.h"
#include "engine/rules.h"
#include "tools/check/checker.h"

// Each bound is well inside the engine's own, which depends on the item's shape. All are SI.
#define LEAST_MASS 1e-12
#define LEAST_THICKNESS 1e-6
#define LEAST_ASPECT 1e-6 // Of a hull's thickness to its length.
#define GREATEST_SIZE 1e12
#define GREATEST_MASS 1e30
#define GREATEST_SPEED 1e6

typedef struct {
    sst_checker *checker;
    sst_map tried; // The meshes that were accepted, by index and use.
    enum { UNTRIED, ACCEPTED, REFUSED } scene_result; // Of an engine for the whole scene.
} engine_trials;

static void keep_first_error(void *refusal, const sst_finding *finding)
{
    if (finding->severity == SST_ERROR && !((sst_text *)refusal)->count) {
        sst_text_add(refusal, finding->message);
    }
}

// Builds an engine, and takes its first step. Destroys the description.
static bool is_refused(sst_physics *physics, sst_text *refusal)
{
    physics->findings->sink = (sst_sink){keep_first_error, refusal};
    sst_engine *engine = sst_engine_create(physics, 0, 0);
    if (engine) {
        sst_events events = {0};
        sst_engine_advance(engine, sst_engine_summarise(engine).step, &events);
        free(events.items);
    }

    sst_engine_destroy(engine);
    sst_findings_flush(physics->findings);
    sst_physics_destroy(physics);
    return refusal->count > 0;
}

// An item may pass in its scene although it fails alone, as a weightless body that is fixed to a
// heavy one does.
static bool is_scene_refused(engine_trials *trials)
{
    if (trials->scene_result == UNTRIED) {
        sst_text refusal = {0};
        bool refused = is_refused(sst_physics_clone(trials->checker->now.physics), &refusal);
        trials->scene_result = refused ? REFUSED : ACCEPTED;
        free(refusal.items);
    }
    return trials->scene_result == REFUSED;
}

// Returns whether the item was accepted.
static bool try_alone(engine_trials *trials, sst_physics *alone, sst_label label, const char *item)
{
    sst_text refusal = {0};
    bool refused = is_refused(alone, &refusal) && is_scene_refused(trials);
    if (refused) {
        sst_physics_report(trials->checker->now.physics, label, &sst_rule_engine_failed,
                           "`run` cannot simulate %s: %s", item, sst_text_string(&refusal));
    }
    free(refusal.items);
    return !refused;
}

static void try_body(engine_trials *trials, size_t index)
{
    const sst_composed *now = &trials->checker->now;
    const sst_body *body = &now->physics->scene.bodies[index];
    const sst_placed_body *placed = &now->assembly.bodies[index];
    const sst_mass *mass = &now->assembly.masses[index];
    double speed = sst_most(sst_length(placed->velocity), sst_length(placed->angular_velocity));
    if (body->motion != SST_DYNAMIC ||
        (mass->mass > LEAST_MASS && mass->mass < GREATEST_MASS && speed < GREATEST_SPEED)) {
        return;
    }

    sst_body copy = *body;
    copy.mass = *mass;
    copy.velocity = placed->velocity;
    copy.angular_velocity = placed->angular_velocity;
    sst_physics *alone = sst_physics_create(now->physics->scene.up, (sst_sink){0});
    sst_physics_add_body(alone, &copy);
    try_alone(trials, alone, body->label,
              SST_SAY(trials->checker, "a body of %.3g kg that starts at %.3g m/s and %.3g rad/s",
                      mass->mass, sst_length(copy.velocity), sst_length(copy.angular_velocity)));
}

static void try_collider(engine_trials *trials, const sst_collider *collider)
{
    sst_physics *physics = trials->checker->now.physics;
    const sst_geometry *geometry = &collider->geometry;
    bool is_mesh = geometry->form == SST_MESH;
    sst_motion motion = sst_motion_of(&physics->scene, geometry->body);
    bool still = motion != SST_DYNAMIC && !collider->trigger;
    bool is_surface = still && (collider->approximation == SST_TRIANGLES ||
                                collider->approximation == SST_SIMPLIFIED);
    uint64_t use = 2 * (uint64_t)collider->approximation + still;
    if (!collider->enabled || geometry->form == SST_PLANE ||
        (is_mesh &&
         (is_surface || sst_map_get(&trials->tried, (uint64_t)geometry->mesh + 1, use).number))) {
        return;
    }

    sst_vec3 half = geometry->half;
    if (is_mesh) {
        half = sst_bounds_half(sst_mesh_bounds(&physics->scene.meshes[geometry->mesh]));
    }

    // A flat mesh becomes a plate or a sheet, so it is its other two sizes that count.
    double longest = sst_largest(half);
    double least = sst_smallest(half);
    if (is_mesh) {
        least = half.x + half.y + half.z - longest - least;
    }

    bool is_hull = is_mesh || geometry->form == SST_CONE;
    bool accepted = longest < GREATEST_SIZE / 2 && longest > LEAST_THICKNESS &&
                    (!is_hull || (least > LEAST_THICKNESS && least > LEAST_ASPECT * longest));

    if (!accepted) {
        sst_physics *alone = sst_physics_create(physics->scene.up, (sst_sink){0});
        sst_body body = sst_body_defaults();
        body.motion = motion;
        body.mass.mass = 1;
        sst_collider copy = *collider;
        copy.material = SST_NONE;
        copy.geometry.body = sst_physics_add_body(alone, &body);
        if (is_mesh) {
            copy.geometry.mesh =
                sst_physics_add_mesh(alone, &physics->scene.meshes[geometry->mesh]);
        }
        sst_physics_add_collider(alone, &copy);
        accepted = try_alone(trials, alone, collider->label,
                             SST_SAY(trials->checker, "a collider of %.3g by %.3g by %.3g m",
                                     2 * half.x, 2 * half.y, 2 * half.z));
    }
    if (is_mesh) {
        sst_map_at(&trials->tried, (uint64_t)geometry->mesh + 1, use)->number = accepted;
    }
}

static void check_extremes(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    if (!checker->now.physics) {
        return;
    }

    const sst_scene *scene = &checker->now.physics->scene;
    engine_trials trials = {.checker = checker};
    for (size_t i = 0; i < scene->body_count && trials.scene_result != ACCEPTED; i++) {
        try_body(&trials, i);
    }
    for (size_t i = 0; i < scene->collider_count && trials.scene_result != ACCEPTED; i++) {
        try_collider(&trials, &scene->colliders[i]);
    }
    sst_map_free(&trials.tried);
}

static const sst_check_rule rules[] = {
    {{.severity = SST_ERROR},
     "A body or collider so light, small, large or fast that the engine refuses it.",
     .check = check_extremes,
     .scope = SST_ON_SCENE,
     .adopts = &sst_rule_engine_failed}};

const sst_rule_table sst_engine_rules = SST_PHYSICS_TABLE("The engine's limits", 0, rules);
