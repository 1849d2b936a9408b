// What a scene does beyond its physics: entities, their ports, the wires between those, programs
// and events. The world owns one runtime and keeps its clock; `check` makes one that never ticks.
#pragma once

#include "engine/engine.h"
#include "geometry/units.h"
#include "sim/programs/program.h"
#include "usd/stage/resolve/connectable.h"

// A stage whose prims are entities: the scene's own, or one that was spawned into it.
typedef struct {
    sst_stage *stage;
    sst_units units;
    sst_pose pose;
    double since;
    bool owned;
    sst_physics *physics; // Of one that is owned: as it was read, under its entities' paths.
} sst_mount;

// A prim of the running scene; or an item of a description that came from no stage.
struct sst_entity {
    int id; // Its index. 0 is the root.
    sst_name path;
    const char *entry;    // What it was spawned from; may be NULL, like the next.
    const char *title;    // Another name that `find` knows it by.
    const sst_prim *prim; // NULL where it has none.
    const sst_mount *mount;
    sst_entity *parent, *first_child, *last_child, *next;
    int body, collider, joint; // Or SST_NONE.
    unsigned roles;            // The owners of built-in ports that it is; see builtin.h.
    bool removed;
    double removed_at; // In seconds.
    bool absent;       // It is removed because an edit took its prim away, and may come back.

    sst_program *program;   // That has its ports: its own, or its network.
    sst_program *scenario;  // From RunScenario.
    sst_program *autopilot; // From EngageAutopilot.
    bool member;            // Of a network.
    const char *controller; // The path of whoever possesses it; NULL where nobody does.
    bool held;              // That one has stopped, and did not release it.

    sst_port *first_port, *last_port;
    struct sst_device *device; // The state of its built-in ports, made on first use.
    struct sst_vehicle *vehicle;
    struct sst_wheel *wheel; // That it is; or that it drives, as a motor or a gearbox,
    double stall;            // with this torque at the axle.

    const sst_entity *carrier; // The nearest body at or above it; may be NULL.
    bool placed, animated;
    sst_pose local; // In the carrier, or else in the world; once placed.
};

// One number of an entity. An input and an output may have the same name.
struct sst_port {
    sst_entity *entity;
    sst_name name;
    const char *unit;
    sst_port *next;
    bool input;

    // What it stands for. An input may feed both; with neither, it only keeps a value.
    const struct sst_port_kind *kind;
    sst_program *program;
    size_t variable;

    double value;
    double authored;   // What a force returns to. NaN where nothing is authored.
    double applied;    // What the physics last got.
    double held_until; // Until then, a value that was written beats its wires.
    bool declared, given, wired, read, driven;
};

typedef SST_VECTOR(sst_port *) sst_ports;

// target = the sum, over sources[first] to sources[end - 1], of source * factor + offset
typedef struct {
    sst_port *target;
    uint32_t first, end;
    double factor, offset;
    double sum;
    bool live; // Some source has a value.
} sst_wire;

// Changes a copy of the description, which starts as the present state.
typedef void sst_physics_edit(sst_physics *physics, void *user);

typedef struct {
    double time;               // When `forces` were summed.
    SST_VECTOR(double) forces; // By collider, and then by body; negative where nothing touches.
} sst_touches;

struct sst_runtime {
    sst_world_options options;
    bool checking; // Nothing will run.
    bool listing;  // Programs are compiled only to learn which files they read.
    SST_VECTOR(const char *) named_programs; // Then: the files that scripts may start as programs.
    bool attended;                           // A person can answer what a script asks for.
    sst_findings *findings;
    sst_arena arena;
    sst_interner *names;
    const char *library, *scene_file; // Each may be NULL, like the next.
    const char *home;                 // Where the scene is, as in sst_assets.scene.
    const char *spare_library;        // The built-in one, where that lies under an assets/ folder.

    // The world's, which keeps them current. There is no engine under `check`.
    sst_world *world;
    sst_physics *physics;
    sst_engine *engine;
    bool (*remake)(sst_world *world, sst_physics_edit *edit, void *user);
    double time;

    struct sst_live *live; // The served scene that this runs; NULL unless it is served.

    // As in sst_open_options: which files programs may read. A runtime that only checks has it too.
    bool (*allows)(const void *guard, const char *file);
    const void *guard;

    double tick;       // In seconds.
    uint64_t ticks;    // Begun so far.
    const char *fault; // The kind of the first fault of the run; NULL until there is one.
    bool halted;       // That fault ends the run.
    bool interrupted;  // A request to stop has cut a program short, so its outputs are stale.

    // Of a served scene: the seconds that its models, FMUs and Python programs have used in a tick.
    uint64_t allowance_tick;
    double allowance_used;

    SST_VECTOR(sst_mount *) mounts;
    SST_VECTOR(sst_entity *) entities;
    SST_VECTOR(sst_entity *) of_body, of_collider, of_joint;
    sst_map by_path, by_prim, ports;

    SST_VECTOR(sst_wire) wires;
    sst_ports sources;
    sst_ports driven, animated;
    SST_VECTOR(sst_entity *) sampled, pushed;
    SST_VECTOR(sst_name) dangling; // The ports that wires name and that do not exist.
    bool written;                  // A built-in input has changed since the physics last heard.
    sst_touches touches;
    sst_entity *lamp;        // The sun: the first distant light. It shines along its -z.
    struct sst_shade *shade; // What can hide the sun; NULL until a probe asks. The world frees it.

    SST_VECTOR(sst_program *) programs;
    bool waiting, littered; // Some have yet to start; some are retired.
    uint64_t revision;      // Goes up when a file changes.
    SST_VECTOR(struct sst_watched *) files;
    sst_map files_by_path, shared;
    struct sst_drafts *drafts; // NULL unless a change is being got ready.
    bool rehearsing;
    SST_VECTOR(struct sst_vehicle *) vehicles;
    SST_VECTOR(struct sst_strut) struts;

    sst_signals heard, pending; // In this tick; for the next.
    sst_signals log;            // The first of all that programs and event prims have sent.
    uint64_t emitted;           // How many they have sent.
    size_t listeners;           // Programs that want events.
    void (*observe)(void *user, const sst_signal *signal);
    void *observer;
    void (*transcribe)(void *user, json_t *event); // Takes each, as sst_signal_json gives it.
    void *transcriber;
    sst_map noted; // What has been reported once and need not be again.
    json_t *lint;  // The last report of RunLint.
    int command_depth;
    uint64_t requests; // Commands that scripts have sent.
};

// ---- runtime.c ----

extern const char sst_person[]; // The controller of what is possessed from outside the scene.

// The way that a prim faces, in its own axes: -z where y is up, and x where z is.
static inline sst_vec3 sst_forward(const sst_runtime *runtime)
{
    return runtime->physics->scene.up == 1 ? (sst_vec3){0, 0, -1} : sst_axis(0);
}

// `physics` may be NULL. Findings go to `findings`, or for a prim to its own stage's.
sst_runtime *sst_runtime_create(const sst_world_options *options, sst_findings *findings,
                                sst_physics *physics);
void sst_runtime_destroy(sst_runtime *runtime); // Stops what is running. Accepts NULL.

// Tells it where the scene and its library are.
void sst_runtime_place(sst_runtime *runtime, struct sst_assets *assets);

// Does that, and makes entities of the scene's own stage.
void sst_runtime_open(sst_runtime *runtime, sst_stage *stage);

// Discovers, compiles, checks and wires the programs of the entities from `first` on.
void sst_runtime_project(sst_runtime *runtime, size_t first);

// Whether anything in it keeps time by ticks.
bool sst_runtime_ticks(const sst_runtime *runtime);

// The world sets `time`, and calls the first at each tick and the second before each step.
void sst_runtime_tick(sst_runtime *runtime);
void sst_runtime_step(sst_runtime *runtime, double span);

void sst_runtime_flush(sst_runtime *runtime); // The findings of every stage.

// Notes the first fault of the run. One that `halts` ends it.
void sst_runtime_fault(sst_runtime *runtime, const char *kind, bool halts);

void sst_runtime_print(sst_runtime *runtime, const char *path, const char *text);

static inline sst_name sst_runtime_name(sst_runtime *runtime, const char *text)
{
    return sst_intern_text(runtime->names, text, strlen(text));
}

// ---- entities.c ----

// Makes entities of the prims at and under `top`, which takes the name `path`; `top` may be the
// stage's root, with "/". Follow it with sst_runtime_project.
sst_entity *sst_entities_mount(sst_runtime *runtime, sst_mount mount, const sst_prim *top,
                               const char *path);
sst_entity *sst_entity_add(sst_runtime *runtime, sst_entity *parent, const char *path);

// Gives an entity to each body, collider and joint of the description that has none yet.
void sst_entities_bind(sst_runtime *runtime);

// Each is NULL where there is none, or it has been removed.
sst_entity *sst_entity_at(const sst_runtime *runtime, int64_t id);
sst_entity *sst_entity_find(const sst_runtime *runtime, const char *path_or_title);
sst_entity *sst_entity_of(const sst_runtime *runtime, const sst_prim *prim);

// The first target of a relationship.
sst_entity *sst_entity_target(sst_runtime *runtime, const sst_entity *entity, const char *name);

// The next entity under `top`, depth first; NULL at the end.
sst_entity *sst_entity_walk(const sst_entity *entity, const sst_entity *top);

sst_pose sst_entity_pose(const sst_runtime *runtime, sst_entity *entity);  // Now, in the world.
sst_pose sst_entity_local(const sst_runtime *runtime, sst_entity *entity); // In its carrier.

sst_pose sst_entity_authored(const sst_runtime *runtime,
                             const sst_entity *entity); // By its prim alone.

static inline int sst_entity_carrier(const sst_entity *entity)
{
    return entity->carrier ? entity->carrier->body : SST_NONE;
}

// The time code of an entity's stage that is now.
static inline double sst_entity_time(const sst_runtime *runtime, const sst_entity *entity)
{
    const sst_mount *mount = entity->mount;
    return mount->units.start + (runtime->time - mount->since) * mount->units.codes_per_second;
}

// Stops the programs at and under it, and takes its bodies, colliders and joints out of play.
bool sst_entity_remove(sst_runtime *runtime, sst_entity *entity);

// Reports at a property of its prim; or at the prim, where `property` is NULL.
void sst_entity_report(const sst_runtime *runtime, const sst_entity *entity, const char *property,
                       const sst_rule *rule, const char *format, ...) SST_PRINTF(5, 6);

// ---- rebind.c ----

// The scene's own stage is replaced in two moves, between which the world replaces the physics.
// The first stops the programs that `stage` changes or lacks. The second gives the entities their
// new prims, and starts what is new. No hook may be under way. A program that goes on needs the
// stage that is its `origin` to stay open.
void sst_runtime_let_go(sst_runtime *runtime, const sst_stage *stage);
void sst_runtime_rebind(sst_runtime *runtime, sst_stage *stage);

// But for rounding.
static inline bool sst_same_pose(sst_pose a, sst_pose b)
{
    return sst_distance(a.position, b.position) +
               sst_length(sst_turn_between(a.orientation, b.orientation)) <
           1e-9;
}

// The prim of `stage` that an entity of the scene's own stage would be; NULL where there is none.
const sst_prim *sst_entity_counterpart(const sst_entity *entity, const sst_stage *stage);

// ---- ports.c ----

// A port that has been made; one that exists or can be made; and one that is made if need be.
sst_port *sst_port_peek(const sst_runtime *runtime, const sst_entity *entity, const char *name,
                        bool input);
sst_port *sst_port_find(sst_runtime *runtime, sst_entity *entity, const char *name, bool input);
sst_port *sst_port_make(sst_runtime *runtime, sst_entity *entity, const char *name, bool input);

// "x", "inputs:x" or "outputs:x". A bare name means the input if `to_write`, and else the output;
// where that does not exist, the other.
sst_port *sst_port_named(sst_runtime *runtime, sst_entity *entity, const char *name, bool to_write);

// The same for "/Prim.x". Where there is none, appends why to `problem`.
sst_port *sst_port_locate(sst_runtime *runtime, const char *address, bool to_write,
                          sst_text *problem);

// Makes every port that the entity offers, so that first_port lists them all.
void sst_ports_complete(sst_runtime *runtime, sst_entity *entity);

// Appends "; did you mean 'x'?", or else the names that the entity offers.
void sst_ports_offer(sst_runtime *runtime, sst_entity *entity, const char *wanted, sst_text *text);

// What wires and scripts see: a program's outputs are held between its periods.
double sst_port_read(sst_runtime *runtime, const sst_port *port);

// What people see: a model is first brought up to the present.
double sst_port_look(sst_runtime *runtime, const sst_port *port);

// The value beats the port's wires, and a force lasts, for `hold` seconds; NaN means the usual.
// Returns why not, where it cannot be written.
const char *sst_port_write(sst_runtime *runtime, sst_port *port, double value, double hold);
const char *sst_port_refusal(const sst_port *port, double value); // That reason alone.
void sst_port_release(sst_runtime *runtime, sst_port *port);

// Gives it a value, as a wire or a default does.
void sst_port_store(sst_runtime *runtime, sst_port *port, double value);

static inline bool sst_port_is_held(const sst_runtime *runtime, const sst_port *port)
{
    return runtime->time < port->held_until - 1e-6 * runtime->tick;
}

void sst_port_print(const sst_port *port, sst_text *text); // "/Prim.x"

// ---- wires.c ----

// Whether an attribute holds one number.
bool sst_is_scalar(const sst_prim *prim, const char *property);

// Makes the ports that the entities from `first` on declare, and the wires that end at them.
void sst_wires_compile(sst_runtime *runtime, size_t first);

// Reads every source, and then writes every target. Returns the greatest relative change.
double sst_wires_propagate(sst_runtime *runtime);

// ---- events.c ----

// Takes `value`, which may be NULL. Programs hear of it in the next tick.
void sst_runtime_emit(sst_runtime *runtime, const sst_entity *source, const char *name,
                      json_t *value, const char *severity);

// The same for what happens too often to log, such as a command; dropped if nobody listens.
void sst_runtime_notify(sst_runtime *runtime, const sst_entity *source, const char *name,
                        json_t *value);

// {time, name, path, value, severity}
json_t *sst_signal_json(const sst_runtime *runtime, const sst_signal *signal);

void sst_runtime_collide(sst_runtime *runtime, const sst_event *event);
void sst_signals_clear(sst_signals *signals);
