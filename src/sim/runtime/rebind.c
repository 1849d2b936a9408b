// Moving a runtime to another composition of its stage. Entities keep their ids, and programs,
// ports, sensors and wheels their state, wherever the two compositions agree.
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "usd/layer/usda/usda.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/schemas/schema.h"

static bool is_own(const sst_runtime *runtime, const sst_entity *entity)
{
    return entity->mount == runtime->mounts.items[0];
}

static const sst_prim *prim_at(const sst_stage *stage, const char *path)
{
    return sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL));
}

const sst_prim *sst_entity_counterpart(const sst_entity *entity, const sst_stage *stage)
{
    const sst_prim *prim = prim_at(stage, entity->path);
    for (const sst_prim *it = prim; it && it->parent; it = it->parent) {
        if (!it->in_scene || sst_equal(it->type_name, "Material")) {
            return NULL;
        }
    }
    return prim;
}

static bool is_compiled_in(const sst_program *program, const char *property)
{
    static const char *const own[] = {"inputs:", "outputs:", "info:", "lunco:program:"};
    static const char *const of_networks[] = {"connectors:", "lunco:"};
    bool found = false;
    for (size_t i = 0; i < SST_COUNT(own); i++) {
        found |= sst_starts_with(property, own[i]);
    }
    for (size_t i = 0; i < SST_COUNT(of_networks) && program->members.count; i++) {
        found |= sst_starts_with(property, of_networks[i]);
    }
    return found;
}

// A running program takes a new value of an input, but not of a parameter.
static bool is_live_input(const sst_program *program, const sst_entity *entity,
                          const char *property)
{
    bool input;
    const char *name = sst_property_port(property, &input);
    const sst_variable *it =
        name && input && entity ? sst_program_variable(program, entity, name, true) : NULL;
    return it ? it->role == SST_ROLE_INPUT : input && !program->members.count;
}

// Spells all of one prim that the program was made from.
static void describe(const sst_program *program, const sst_prim *prim, sst_output *output)
{
    sst_arena arena = {0};
    sst_text *text = &output->buffer;
    const sst_entity *entity = sst_entity_find(program->runtime, sst_prim_path(prim));
    sst_names names = sst_prim_properties(prim, &arena);
    sst_text_format(text, "\n%s %s %d", prim->type_name, sst_prim_path(prim),
                    sst_prim_has_api(prim, "LunCoProgramAPI"));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!is_compiled_in(program, name)) {
            continue;
        }

        const char *type = sst_prim_property(prim, name)->type_name;
        sst_value value = sst_prim_value(prim, name, SST_DEFAULT_TIME, &arena);
        sst_text_format(text, "\n%s %s ", type ? type : "rel", name);
        if (value.type && !is_live_input(program, entity, name)) {
            sst_print_value(&(sst_printer){.output = output, .threads = 1}, value);
        }
        if (value.type == SST_TYPE_ASSET) {
            sst_text_add(text, sst_file_folder(&arena, sst_prim_location(prim, name).source->name));
        }
        sst_paths targets = sst_prim_targets(prim, name, &arena);
        for (size_t k = 0; k < targets.count && (program->members.count || !type); k++) {
            sst_text_format(text, " <%s>", sst_path_text(prim->stage->context, targets.items[k]));
        }
    }
    sst_arena_free(&arena);
}

static sst_text description(const sst_program *program, const sst_prim *prim)
{
    sst_output output = {0};
    sst_members members = {0};
    const sst_backend *network =
        sst_prim_has_api(prim, "LunCoProgramAPI") ? NULL : sst_gatherer_of(prim);
    if (network) {
        sst_text_add(&output.buffer, network->name);
        network->gather(prim, &members);
    }

    describe(program, prim, &output);
    for (size_t i = 0; i < members.count; i++) {
        describe(program, members.items[i], &output);
    }
    free((void *)members.items);
    return output.buffer;
}

// One that has faulted gets another try, since the edit may be its cure. Drivers and allocators
// point at other prims' devices, and have no state to lose.
bool sst_program_goes_on(const sst_program *program, const sst_stage *stage)
{
    const sst_backend *backend = program->backend;
    if (program->driver || (backend && backend->gather && !backend->continuous)) {
        return false;
    }
    if (!is_own(program->runtime, program->entity) || !program->entity->id) {
        return true;
    }

    const sst_prim *prim = sst_entity_counterpart(program->entity, stage);
    if (!prim || !program->prim || program->phase == SST_PROGRAM_FAULTED) {
        return prim && !program->prim;
    }

    sst_text before = description(program, program->prim);
    sst_text after = description(program, prim);
    bool same = sst_equal(sst_text_string(&before), sst_text_string(&after));
    free(before.items);
    free(after.items);
    return same;
}

void sst_runtime_let_go(sst_runtime *runtime, const sst_stage *stage)
{
    for (size_t i = 0; i < runtime->programs.count; i++) {
        sst_program *it = runtime->programs.items[i];
        if (!it->retired && !sst_program_goes_on(it, stage)) {
            sst_program_retire(it);
        }
    }
    sst_programs_sweep(runtime);
}

// What was so before the move.
typedef struct {
    SST_VECTOR(sst_entity) entities;
    SST_VECTOR(sst_port) ports;
    SST_VECTOR(sst_vehicle) vehicles;
} snapshot;

// Only the ports of a program that goes on stay, and they forget what the old stage said.
static void clear_ports(sst_runtime *runtime, sst_entity *entity, snapshot *before)
{
    sst_port **link = &entity->first_port;
    entity->last_port = NULL;
    for (sst_port *it = entity->first_port; it; it = it->next) {
        SST_PUSH(&before->ports, *it);
        if (it->program) {
            it->authored = it->applied = NAN;
            it->declared = it->wired = it->read = it->driven = false;
            it->held_until = 0;
            *link = entity->last_port = it;
            link = &it->next;
        } else {
            sst_map_at(&runtime->ports, SST_KEY(entity) + it->input, SST_KEY(it->name))->pointer =
                NULL;
        }
    }
    *link = NULL;
}

static void clear(sst_runtime *runtime, snapshot *before)
{
    for (size_t i = 0; i < runtime->entities.count; i++) {
        sst_entity *it = runtime->entities.items[i];
        SST_PUSH(&before->entities, *it);
        clear_ports(runtime, it, before);
        it->body = it->collider = it->joint = SST_NONE;
        it->roles = 0;
        it->stall = 0;
        it->placed &= !it->prim;
        it->device = NULL;
        it->vehicle = NULL;
        it->wheel = NULL;
        it->member &= it->program != NULL;
        it->prim = it->removed ? NULL : it->prim;
    }

    for (size_t i = 0; i < runtime->vehicles.count; i++) {
        sst_vehicle *it = runtime->vehicles.items[i];
        SST_PUSH(&before->vehicles, *it);
        it->waypoints.items = NULL;
    }

    sst_vehicles_free(runtime);
    memset(&runtime->vehicles, 0, sizeof runtime->vehicles);
    memset(&runtime->struts, 0, sizeof runtime->struts);
    runtime->of_body.count = runtime->of_collider.count = runtime->of_joint.count = 0;
    runtime->wires.count = runtime->sources.count = runtime->dangling.count = 0;
    runtime->driven.count = runtime->animated.count = 0;
    runtime->sampled.count = runtime->pushed.count = 0;
    runtime->touches.time = NAN;
    runtime->lamp = runtime->lamp && !runtime->lamp->mount ? runtime->lamp : NULL;
}

static void give_prim(sst_runtime *runtime, sst_entity *entity, const sst_prim *prim)
{
    entity->prim = prim;
    sst_map_at(&runtime->by_prim, SST_KEY(prim), 0)->pointer = entity;
}

// What a command has removed from the run stays removed, with all that is under it.
static void mount_again(sst_runtime *runtime, sst_stage *stage)
{
    sst_map_clear(&runtime->by_prim);
    for (size_t i = 1; i < runtime->entities.count; i++) {
        sst_entity *it = runtime->entities.items[i];
        if (is_own(runtime, it)) {
            it->absent |= !it->removed;
            it->removed = true;
            it->prim = NULL;
        } else if (it->prim) {
            give_prim(runtime, it, it->prim);
        }
    }

    give_prim(runtime, runtime->entities.items[0], stage->root);
    for (const sst_prim *prim = stage->root->first_child; prim;) {
        bool wanted = prim->in_scene && !sst_equal(prim->type_name, "Material");
        if (wanted) {
            sst_name path = sst_runtime_name(runtime, sst_prim_path(prim));
            sst_entity *it = sst_map_get(&runtime->by_path, SST_KEY(path), 0).pointer;
            if (!it || !is_own(runtime, it)) {
                it = sst_entity_add(runtime, sst_entity_of(runtime, prim->parent), path);
                it->mount = runtime->mounts.items[0];
            }

            wanted = it->absent || !it->removed;
            if (wanted) {
                it->removed = it->absent = false;
                give_prim(runtime, it, prim);
            }
        }
        prim = sst_prim_walk(prim, stage->root, wanted);
    }
}

// Its variables name the members whose ports they are.
static void move_program(sst_program *program, const sst_stage *from, const sst_stage *to)
{
    program->origin = program->origin ? program->origin : from;
    program->findings = program->runtime->findings;
    if (!program->prim || program->prim->stage != from) {
        return;
    }

    program->prim = program->entity->prim;
    for (size_t i = 0; i < program->members.count; i++) {
        program->members.items[i] = prim_at(to, sst_prim_path(program->members.items[i]));
    }

    for (size_t i = 0; i < program->variable_count; i++) {
        sst_variable *it = (sst_variable *)&program->variables[i];
        if (it->member) {
            it->member = prim_at(to, sst_prim_path(it->member));
        }
    }
    sst_interface_index(program);
}

// A value that was written or wired lasts, unless the edit is about that very port.
static void restore_port(sst_runtime *runtime, const sst_port *old)
{
    sst_port *it = old->given && !old->entity->removed
                       ? sst_port_find(runtime, old->entity, old->name, old->input)
                       : NULL;
    bool restarts = it && it->program && !it->input && it->program->phase == SST_PROGRAM_READY;
    if (!it || restarts) {
        return;
    }

    bool same = it->authored == old->authored || (isnan(it->authored) && isnan(old->authored));
    if (same && it->wired == old->wired && (it->declared || !old->declared)) {
        sst_port_store(runtime, it, old->value);
        it->held_until = old->held_until;
        it->applied = it->kind && it->kind->quantity == SST_PORT_TRIGGER ? old->applied : NAN;
    } else if (old->wired && !it->wired && isnan(it->authored) && it->program) {
        it->value = 0;
    }
}

// A command or a suspension may have moved it from where it is authored.
static void restore_place(const sst_runtime *runtime, sst_entity *it, const sst_entity *old)
{
    if (old->placed && !old->animated && old->prim && it->prim && old->carrier == it->carrier &&
        !old->wheel == !it->wheel) {
        sst_entity_local(runtime, it);
        bool same =
            sst_same_pose(sst_entity_authored(runtime, old), sst_entity_authored(runtime, it));
        it->local = same && !it->animated ? old->local : it->local;
    }
}

static void restore_entity(const sst_runtime *runtime, sst_entity *it, const sst_entity *old)
{
    restore_place(runtime, it, old);
    if (it->device && old->device && it->body != SST_NONE && old->body != SST_NONE) {
        it->device->acceleration = old->device->acceleration;
        it->device->samples = SST_MAX(it->device->samples, old->device->samples);
    }
    if (it->wheel && old->wheel && it->roles & SST_OF_WHEEL) {
        it->wheel->spin = old->wheel->spin;
        it->wheel->turn = old->wheel->turn;
        it->wheel->angle = old->wheel->angle;
        it->wheel->compression = old->wheel->compression;
        it->wheel->load = old->wheel->load;
        it->wheel->wanted_torque = old->wheel->wanted_torque;
        memcpy(it->wheel->held, old->wheel->held, sizeof it->wheel->held);
    }
}

static void restore(sst_runtime *runtime, snapshot *before)
{
    for (size_t i = 0; i < before->ports.count; i++) {
        restore_port(runtime, &before->ports.items[i]);
    }

    for (size_t i = 0; i < before->entities.count; i++) {
        restore_entity(runtime, runtime->entities.items[i], &before->entities.items[i]);
    }
    for (size_t i = 0; i < before->vehicles.count; i++) {
        const sst_vehicle *old = &before->vehicles.items[i];
        sst_vehicle *it = old->entity->vehicle;
        if (it) {
            it->waypoints = old->waypoints;
            it->reached = old->reached;
            it->announced = old->announced;
        } else {
            free(old->waypoints.items);
        }
    }
    free(before->entities.items);
    free(before->ports.items);
    free(before->vehicles.items);
}

void sst_runtime_rebind(sst_runtime *runtime, sst_stage *stage)
{
    sst_mount *own = runtime->mounts.items[0];
    const sst_stage *from = own->stage;
    snapshot before = {0};
    clear(runtime, &before);
    own->stage = stage;
    own->units = sst_stage_units(stage);
    runtime->findings = &stage->context->findings;
    runtime->library = sst_runtime_name(runtime, runtime->library ? runtime->library : "");
    runtime->library = *runtime->library ? runtime->library : NULL;
    runtime->scene_file = stage->assets->root->path;
    runtime->home = sst_runtime_name(runtime, stage->assets->scene);
    runtime->fault = NULL;
    runtime->halted = false;
    runtime->written = true;
    mount_again(runtime, stage);
    for (size_t i = 0; i < runtime->programs.count; i++) {
        move_program(runtime->programs.items[i], from, stage);
    }

    sst_entities_bind(runtime);
    for (size_t i = 0; i < runtime->entities.count; i++) {
        for (sst_port *it = runtime->entities.items[i]->first_port; it; it = it->next) {
            it->kind = sst_builtin_find(it->entity, it->name, it->input);
        }
    }

    sst_runtime_project(runtime, 1);
    for (size_t i = 0; i < runtime->programs.count; i++) {
        sst_program *it = runtime->programs.items[i];
        if (it->prim && it->entity->program != it) {
            sst_program_retire(it); // A network has taken its prim in.
        }
    }
    restore(runtime, &before);
}
