// SpawnEntity: composing an asset as a stage of its own, and adding all of it to what is running.
#include <ctype.h>

#include "sim/commands/catalog.h"
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "sim/runtime/runtime.h"

enum { MOST_SPAWNED = 10000 };

sst_open_options sst_options_of_scene(const sst_runtime *runtime, const char *file)
{
    sst_open_options options = sst_open_defaults();
    if (runtime->files->scene) {
        options = runtime->entities->mounts.items[0]->stage->options;
    }
    options.sink = (sst_sink){0};
    options.keep_going = false;
    options.loose_separators |= runtime->departures.loose_separators;
    if (!runtime->files->scene || !sst_equal(file, runtime->files->scene)) {
        options.selection_count = options.load_rule_count = 0;
    }
    return options;
}

// An id is looked for in the library, then beside the scene, and then in the spare library.
static sst_names find_by_id(const sst_runtime *runtime, sst_arena *arena, const char *id)
{
    const char *scene = runtime->files->scene;
    const char *folders[] = {runtime->files->library, scene ? sst_file_folder(arena, scene) : NULL,
                             runtime->files->spare_library};
    sst_names found = {0};
    for (size_t i = 0; i < SST_COUNT(folders) && !found.count; i++) {
        if (folders[i]) {
            found = sst_catalog_find(folders[i], id, arena);
        }
    }
    return found;
}

// NULL where the file does not compose, or has no default prim that may be spawned.
static sst_stage *open_asset(const sst_runtime *runtime, const char *file, bool must_be_spawnable)
{
    sst_open_options options = sst_options_of_scene(runtime, file);
    options.sink = runtime->findings->sink;

    // A link in one of the folders may lead out of them.
    if (options.allows && !options.allows(options.guard, file)) {
        return NULL;
    }

    sst_stage *stage = NULL;
    sst_stage_open(file, &options, &stage);
    const sst_prim *top = stage ? sst_default_prim(stage) : NULL;
    if (!top ||
        (must_be_spawnable && sst_prim_real(top, "lunco:spawnable", SST_DEFAULT_TIME, 0) == 0)) {
        sst_stage_close(stage);
        return NULL;
    }
    return stage;
}

sst_stage *sst_open_entry(sst_request *request, const char *id)
{
    sst_arena arena = {0};
    bool is_address = strpbrk(id, "./");
    const char *file = is_address ? sst_request_resolve(request, id) : NULL;
    sst_names files = {0};
    if (!is_address) {
        files = find_by_id(request->runtime, &arena, id);
    } else if (file && sst_file_exists(file)) {
        files = (sst_names){&file, 1};
    }

    sst_stage *stage = NULL;
    for (size_t i = 0; i < files.count && !stage; i++) {
        stage = open_asset(request->runtime, files.items[i], !is_address);
    }

    if (!files.count) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY, "there is no asset %s", id);
    } else if (!stage) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY,
                         "%s does not compose, or has no spawnable defaultPrim", id);
    }
    sst_arena_free(&arena);
    return stage;
}

static void relabel(sst_physics *physics, sst_label *label, const char *from, const char *to)
{
    size_t length = strlen(from);
    const char *path = label->path;
    bool inside = sst_starts_with(path, from) && (!path[length] || path[length] == '/');
    label->path = sst_arena_format(&physics->arena, "%s%s", to, path + (inside ? length : 0));
}

static void move_labels(sst_physics *physics, const char *from, const char *to)
{
    const sst_scene *scene = &physics->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        relabel(physics, &sst_physics_edit_body(physics, (int)i)->label, from, to);
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        relabel(physics, &sst_physics_edit_collider(physics, (int)i)->label, from, to);
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        relabel(physics, &sst_physics_edit_joint(physics, (int)i)->label, from, to);
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        relabel(physics, &sst_physics_edit_tendon(physics, (int)i)->label, from, to);
    }
    for (size_t i = 0; i < scene->actuator_count; i++) {
        relabel(physics, &sst_physics_edit_actuator(physics, (int)i)->label, from, to);
    }
    for (size_t i = 0; i < scene->state_count; i++) {
        relabel(physics, &sst_physics_edit_state(physics, (int)i)->label, from, to);
    }
}

// "skid_rover" is also found as "Skid Rover", as in LunCoSim's catalog.
static void give_title(sst_runtime *runtime, sst_entity *entity, const char *id)
{
    const char *name = sst_file_name(id);
    char *title = sst_arena_text(&runtime->arena, name, strcspn(name, "."));
    for (char *at = title; *at; at++) {
        if (*at == '_') {
            *at = ' ';
        } else if (at == title || at[-1] == ' ') {
            *at = (char)toupper((unsigned char)*at);
        }
    }

    entity->entry = sst_runtime_name(runtime, id);
    entity->title = sst_runtime_name(runtime, title);
    if (!sst_entity_find(runtime, title)) {
        sst_map_at(&runtime->entities->by_path, SST_KEY(entity->title), 0)->pointer = entity;
    }
}

sst_pose sst_spawn_pose(const sst_request *request, const sst_prim *top, sst_units units)
{
    int up = sst_description(request->runtime)->up;
    double lift = sst_prim_real(top, "lunco:spawnLift", SST_DEFAULT_TIME, 0) * units.metres;
    sst_quat upright = sst_quat_from_turn((sst_vec3){(up - units.up) * M_PI / 2, 0, 0});
    return (sst_pose){sst_add_scaled(sst_request_vector(request, "position", (sst_vec3){0}),
                                     sst_axis(up), isfinite(lift) ? lift : 0),
                      sst_quat_mul(sst_request_turn(request, "rotation", SST_NO_TURN), upright)};
}

static const char *unused_path(sst_runtime *runtime, const char *name)
{
    for (size_t serial = runtime->entities->mounts.count;; serial++) {
        const char *path = sst_arena_format(&runtime->arena, "/%s_%zu", name, serial);
        if (!sst_intern_find(runtime->names, path)) {
            return path;
        }
    }
}

bool sst_may_change_bodies(sst_request *request)
{
    if (!request->runtime->siblings || request->caller) {
        return true;
    }
    return sst_request_fail(request, SST_REQUEST_FAILED,
                            "one of many worlds cannot gain or lose bodies or joints, since they "
                            "share their arrays; change the stage, or use a world alone");
}

bool sst_spawn(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    const char *id = sst_request_text(request, "entry_id", "");
    if (sst_is_authoring(request)) {
        return runtime->host.author_spawn(request);
    }
    if (!sst_may_change_bodies(request)) {
        return false;
    }
    if (runtime->entities->mounts.count > MOST_SPAWNED) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "%d assets have been spawned",
                                MOST_SPAWNED);
    }

    sst_stage *stage = sst_open_entry(request, id);
    if (!stage) {
        return false;
    }

    const sst_prim *top = sst_default_prim(stage);
    sst_mount mount = {
        .stage = stage, .units = sst_stage_units(stage), .since = runtime->time, .owned = true};
    mount.pose = sst_spawn_pose(request, top, mount.units);
    const char *path = unused_path(runtime, top->path->name);

    mount.physics = sst_physics_borrow_to_run(stage, &runtime->departures);
    if (mount.physics) {
        move_labels(mount.physics, sst_prim_path(top), path);
    }
    if (!mount.physics || !sst_dynamics_append(runtime, mount.physics, mount.pose)) {
        sst_physics_destroy(mount.physics);
        sst_stage_close(stage);
        return sst_request_fail(request, SST_REQUEST_FAILED, "the physics of %s has errors", id);
    }

    sst_entity *entity = sst_entities_mount(runtime, mount, top, path);
    give_title(runtime, entity, id);
    sst_runtime_project(runtime, (size_t)entity->id);
    request->data = json_pack("{s:i, s:s}", "id", entity->id, "path", entity->path);
    return true;
}
