// Saving and loading programs.
//
// Commands start and stop programs, so a state lists those that there were. Loading keeps each of
// them that the runtime still has, compiles the others again, and drops the rest. No hook is
// called.
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

const sst_program *sst_unsavable_program(const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *program = runtime->programs->all.items[i];
        if (program->is_sound && program->backend->native && !program->retired) {
            return program;
        }
    }
    return NULL;
}

// ---- Which programs there are ----

// All that is needed to compile a program again.
typedef struct {
    sst_entity *entity;
    enum { OF_PRIM, SCENARIO, AUTOPILOT } slot;
    uint64_t source; // A hash of its text, or 0 where it has not compiled.
    const char *file, *text;
} program_recipe;

static uint64_t source_hash(sst_program *program)
{
    if (program->is_sound && !program->source_hash) {
        const sst_source *source = &program->source;
        program->source_hash = sst_hash_bytes(source->text ? source->text : "", source->size) | 1;
    }
    return program->source_hash;
}

static program_recipe recipe_of(sst_program *program)
{
    program_recipe recipe = {program->entity, OF_PRIM, source_hash(program), NULL, NULL};
    if (!program->prim) {
        recipe.slot = program->entity->autopilot == program ? AUTOPILOT : SCENARIO;
        recipe.file = program->file;
        recipe.text = program->file ? NULL : program->source.text;
    }
    return recipe;
}

static void snapshot_recipe(const sst_runtime *runtime, sst_snapshot *snapshot,
                            program_recipe *recipe)
{
    sst_snapshot_entity(runtime, snapshot, &recipe->entity);
    SST_SNAPSHOT(snapshot, &recipe->slot);
    SST_SNAPSHOT(snapshot, &recipe->source);
    recipe->file = sst_snapshot_text(snapshot, recipe->file);
    recipe->text = sst_snapshot_text(snapshot, recipe->text);
}

static sst_program *compile_again(sst_runtime *runtime, const program_recipe *recipe)
{
    const sst_prim *prim = recipe->entity->prim;
    if (recipe->slot == OF_PRIM) {
        bool has_source = sst_prim_has_api(prim, "LunCoProgramAPI");
        return sst_program_prepare(runtime, recipe->entity,
                                   has_source ? NULL : sst_gatherer_of(prim));
    }

    sst_program *program = sst_program_create(runtime, recipe->entity);
    if (!sst_program_from_file_or_text(program, recipe->file, recipe->text) ||
        !sst_program_compile(program)) {
        program->phase = SST_PROGRAM_FAULTED;
    }
    return program;
}

static uint64_t recipe_key(const sst_entity *entity, bool has_prim)
{
    return SST_KEY(entity) + has_prim;
}

static void empty_slots(const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        entity->program = entity->scenario = entity->autopilot = NULL;
    }
}

static void fill_slot(sst_program *program, const program_recipe *recipe)
{
    sst_entity *entity = program->entity;
    sst_program **slots[] = {&entity->program, &entity->scenario, &entity->autopilot};
    *slots[recipe->slot] = program;
    for (size_t i = 0; i < program->members.count; i++) {
        sst_entity *member = sst_entity_ever_of(program->runtime, program->members.items[i]);
        if (member) {
            member->program = program;
        }
    }
}

// Takes a program out of `old`, or else compiles one. `places` has each old one's index, plus one.
static sst_program *program_for(sst_runtime *runtime, const program_recipe *recipe,
                                sst_program **old, const sst_map *places)
{
    size_t place =
        sst_map_get(places, recipe_key(recipe->entity, recipe->slot == OF_PRIM), recipe->source)
            .number;
    if (!place || !old[place - 1]) {
        return compile_again(runtime, recipe);
    }

    sst_program *program = old[place - 1];
    old[place - 1] = NULL;
    program->retired = false;
    return program;
}

static bool load_list(sst_runtime *runtime, sst_snapshot *snapshot)
{
    sst_program_set *programs = runtime->programs;
    sst_program_set old = *programs;
    sst_map places = {0};
    for (size_t i = 0; i < old.all.count; i++) {
        sst_program *program = old.all.items[i];
        sst_map_at(&places, recipe_key(program->entity, program->prim), source_hash(program))
            ->number = i + 1;
    }
    programs->all.items = NULL;
    programs->all.count = programs->all.capacity = 0;
    programs->has_retired = false;
    empty_slots(runtime);

    bool fits = true;
    for (size_t count = sst_snapshot_number(snapshot, 0); count > 0; count--) {
        program_recipe recipe = {0};
        snapshot_recipe(runtime, snapshot, &recipe);
        sst_program *program = program_for(runtime, &recipe, old.all.items, &places);
        SST_PUSH(&programs->all, program);
        fill_slot(program, &recipe);
        fits &= source_hash(program) == recipe.source;
    }

    for (size_t i = 0; i < old.all.count; i++) {
        sst_program_destroy(old.all.items[i]);
    }
    free((void *)old.all.items);
    sst_map_free(&places);
    return fits;
}

bool sst_programs_snapshot_list(sst_runtime *runtime, sst_snapshot *snapshot)
{
    if (sst_is_loading(snapshot)) {
        return load_list(runtime, snapshot);
    }

    sst_programs_sweep(runtime);
    sst_snapshot_number(snapshot, runtime->programs->all.count);
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        program_recipe recipe = recipe_of(runtime->programs->all.items[i]);
        snapshot_recipe(runtime, snapshot, &recipe);
    }
    return true;
}

// ---- Their states ----

static void snapshot_bound_ports(sst_program *program, sst_snapshot *snapshot, sst_ports *ports)
{
    sst_snapshot_ports(program->runtime, snapshot, ports);
    for (size_t i = 0; i < ports->count && sst_is_loading(snapshot); i++) {
        ports->items[i]->program = program;
    }
}

static bool snapshot_program(sst_program *program, sst_snapshot *snapshot)
{
    SST_SNAPSHOT(snapshot, &program->phase);
    SST_SNAPSHOT(snapshot, &program->overran);
    SST_SNAPSHOT(snapshot, &program->possessed);
    SST_SNAPSHOT(snapshot, &program->paused);
    SST_SNAPSHOT(snapshot, &program->due);
    SST_SNAPSHOT(snapshot, &program->reached);
    sst_snapshot_json(snapshot, &program->parameters);
    sst_signals_snapshot(program->runtime, snapshot, &program->inbox);
    snapshot_bound_ports(program, snapshot, &program->inputs);
    snapshot_bound_ports(program, snapshot, &program->outputs);
    return !program->is_sound || !program->backend->snapshot ||
           program->backend->snapshot(program, snapshot);
}

// No program can go on from half a state, and nor can the run.
static void give_up(sst_runtime *runtime)
{
    sst_report(runtime->findings, &sst_rule_program_source, (sst_location){0}, NULL,
               "the programs of the state no longer compile as they did, so the world has stopped; "
               "reset it");
    sst_runtime_fault(runtime, "program-fault", true);
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        program->phase = SST_PROGRAM_FAULTED;
        program->inputs.count = program->outputs.count = 0;
    }
    runtime->programs->is_lost = true;
}

void sst_programs_snapshot(sst_runtime *runtime, sst_snapshot *snapshot, bool list_fits)
{
    sst_program_set *programs = runtime->programs;
    SST_SNAPSHOT(snapshot, &programs->has_unstarted);

    sst_snapshot_section section = sst_snapshot_begin_section(snapshot);
    bool fits = list_fits;
    for (size_t i = 0; fits && i < programs->all.count; i++) {
        fits = snapshot_program(programs->all.items[i], snapshot);
    }
    if (fits) {
        sst_scripts_snapshot(runtime, snapshot);
    } else {
        give_up(runtime);
    }
    sst_snapshot_end_section(snapshot, section);
}
