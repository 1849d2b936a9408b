// The prims of a running scene, as entities, and where each is now.
#pragma once

#include "geometry/units.h"
#include "sim/scene/dynamics.h"
#include "usd/stage/resolve/resolve.h"

typedef struct sst_entity sst_entity;
typedef struct sst_program sst_program;
typedef struct sst_port sst_port;
typedef struct sst_device sst_device;
typedef SST_VECTOR(sst_entity *) sst_entity_list;

// A stage whose prims are entities: the scene's own, or one that was spawned into the scene.
typedef struct {
    sst_stage *stage;
    sst_units units;
    sst_pose pose;
    double since;         // The time at which it was mounted.
    bool owned;           // It was spawned, and the runtime closes it.
    sst_physics *physics; // Of a spawned stage: as it was read, under its entities' paths.
} sst_mount;

// A prim of the running scene, or an item of a description that came from no stage. An entity
// lasts as long as its runtime, even after it has been removed.
struct sst_entity {
    int id; // Its index. 0 is the root.
    sst_name path;
    const char *entry;    // What it was spawned from; may be NULL.
    const char *title;    // Another name that `find` knows it by; may be NULL.
    const sst_prim *prim; // NULL where it has none.
    const sst_mount *mount;
    sst_entity *parent, *first_child, *last_child, *next;

    bool removed;
    double removed_at; // In seconds.
    bool absent;       // It is removed because an edit took its prim away, and may come back.

    // Its items in the description, or SST_NONE.
    int body, collider, joint, tendon, actuator;

    // Where it is.
    sst_entity *carrier; // The nearest body at or above it; may be NULL.
    bool placed;         // `local` has been worked out.
    bool animated;       // `local` follows time samples.
    sst_pose local;      // In the carrier, or else in the world.

    // Of a joint to the world or to a static body: how far commands have moved its frame there.
    bool is_reanchored;
    sst_pose anchor_shift;

    // For sim/ports.
    sst_port *first_port, *last_port;
    sst_device *first_device;

    // For sim/programs. Each pointer may be NULL.
    sst_program *program;   // The program that has its ports: its own, or its network.
    sst_program *scenario;  // From RunScenario.
    sst_program *autopilot; // From EngageAutopilot.
    bool member;            // It is a member of a network.
    const char *controller; // The path of whoever possesses it.
    bool held;              // The controller stopped without releasing control.
};

typedef struct sst_entity_tree {
    SST_VECTOR(sst_mount *) mounts; // The first is the scene's own stage, where it has one.
    sst_entity_list all;            // By id.
    sst_entity_list of_body, of_collider, of_joint, of_tendon,
        of_actuator; // By index in the description.
    sst_entity *sun; // The first distant light, which shines along its -z; may be NULL.
    sst_map by_path, by_prim;
} sst_entity_tree;

// Closes the spawned stages too.
void sst_entities_free(sst_entity_tree *entities);

// Switches off the tendons and actuators of a description that have been removed, or that act on a
// body that has.
void sst_disable_removed_actuation(const sst_runtime *runtime, sst_physics *physics);

// ---- Making entities ----

// Whether a prim under an entity is one too. Materials and what is inactive or abstract are not.
static inline bool sst_is_entity_prim(const sst_prim *prim)
{
    return prim->in_scene && !sst_equal(prim->type_name, "Material");
}

// Makes entities of the prims at and under `top`, which takes the name `path`. `top` may be the
// stage's root, with "/". Follow it with sst_runtime_project.
sst_entity *sst_entities_mount(sst_runtime *runtime, sst_mount mount, const sst_prim *top,
                               const char *path);
sst_entity *sst_entity_add(sst_runtime *runtime, sst_entity *parent, const char *path);

// Gives an entity to each body, collider and joint of the description that has none yet.
void sst_entities_bind(sst_runtime *runtime);

// Parts the entities from their items of the description, and gives those of the scene's own stage
// their prims in `stage`, another composition of it. Entities keep their ids.
void sst_entities_remount(sst_runtime *runtime, sst_stage *stage);

// ---- Finding entities: each gives NULL where there is none, or it has been removed ----

sst_entity *sst_entity_at(const sst_runtime *runtime, int64_t id);
sst_entity *sst_entity_find(const sst_runtime *runtime, const char *path_or_title);
sst_entity *sst_entity_of(const sst_runtime *runtime, const sst_prim *prim);

// The first target of a relationship.
sst_entity *sst_entity_target(sst_runtime *runtime, const sst_entity *entity, const char *name);

// These two also give an entity that has been removed.
sst_entity *sst_entity_ever_at(const sst_runtime *runtime, const char *path);
sst_entity *sst_entity_ever_of(const sst_runtime *runtime, const sst_prim *prim);

static inline sst_entity *sst_root_entity(const sst_runtime *runtime)
{
    return runtime->entities->all.items[0];
}

// The next entity under `top`, depth first; NULL at the end.
sst_entity *sst_entity_walk(const sst_entity *entity, const sst_entity *top);

// Whether the entity comes from the scene's own stage.
static inline bool sst_entity_is_own(const sst_runtime *runtime, const sst_entity *entity)
{
    return entity->mount == runtime->entities->mounts.items[0];
}

// The prim of `stage` that an entity of the scene's own stage would be; NULL where there is none.
const sst_prim *sst_entity_counterpart(const sst_entity *entity, const sst_stage *stage);

// ---- Where entities are ----

sst_pose sst_entity_pose(const sst_runtime *runtime, sst_entity *entity);  // Now, in the world.
sst_pose sst_entity_local(const sst_runtime *runtime, sst_entity *entity); // Now, in its carrier.

// Where its prim alone puts it, in the world.
sst_pose sst_entity_authored(const sst_runtime *runtime, const sst_entity *entity);

// The body that carries the entity, or SST_NONE.
static inline int sst_entity_carrier(const sst_entity *entity)
{
    return entity->carrier ? entity->carrier->body : SST_NONE;
}

// The time code of a stage that is now.
static inline double sst_mount_time(const sst_runtime *runtime, const sst_mount *mount)
{
    return mount->units.start + (runtime->time - mount->since) * mount->units.codes_per_second;
}

static inline double sst_entity_time(const sst_runtime *runtime, const sst_entity *entity)
{
    return sst_mount_time(runtime, entity->mount);
}

// Whether two poses differ by no more than rounding.
static inline bool sst_same_pose(sst_pose a, sst_pose b)
{
    double turn = sst_length(sst_turn_between(a.orientation, b.orientation));
    return sst_distance(a.position, b.position) + turn < 1e-9;
}

// ---- Reporting ----

// Reports at a property of the entity's prim; or at the prim, where `property` is NULL.
void sst_entity_report(const sst_runtime *runtime, const sst_entity *entity, const char *property,
                       const sst_rule *rule, const char *format, ...) SST_PRINTF(5, 6);

// Whether the entity is in a file that holds only a part, for another file to mount. Such a part
// may act on nothing.
bool sst_is_loose_part(const sst_entity *entity);
