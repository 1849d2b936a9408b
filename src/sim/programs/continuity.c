// Which programs keep running when the scene is edited. A program goes on if all that it was
// compiled from reads the same in the new stage.
#include "sim/programs/lifecycle.h"
#include "usd/layer/usda/usda.h"
#include "usd/stage/schemas/schema.h"

static const sst_prim *prim_at(const sst_stage *stage, const char *path)
{
    return sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL));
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
    if (name && input && entity) {
        const sst_variable *variable = sst_program_variable(program, entity, name, true);
        if (variable) {
            return variable->role == SST_ROLE_INPUT;
        }
    }
    return input && !program->members.count;
}

// Prints every property of one prim that the program was compiled from.
static void print_prim(const sst_program *program, const sst_prim *prim, sst_output *output)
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

// A text that is the same under two stages if the program would compile to the same.
static sst_text fingerprint(const sst_program *program, const sst_prim *prim)
{
    sst_output output = {0};
    sst_members members = {0};
    const sst_backend *network =
        sst_prim_has_api(prim, "LunCoProgramAPI") ? NULL : sst_gatherer_of(prim);
    if (network) {
        sst_text_add(&output.buffer, network->name);
        network->gather(prim, &members);
    }

    print_prim(program, prim, &output);
    for (size_t i = 0; i < members.count; i++) {
        print_prim(program, members.items[i], &output);
    }
    free((void *)members.items);
    return output.buffer;
}

bool sst_program_goes_on(const sst_program *program, const sst_stage *stage)
{
    // Drivers and allocators point at other prims' devices, and have no state to lose.
    const sst_backend *backend = program->backend;
    if (program->driver || (backend && backend->gather && !backend->continuous)) {
        return false;
    }
    if (!sst_entity_is_own(program->runtime, program->entity) || !program->entity->id) {
        return true;
    }

    const sst_prim *prim = sst_entity_counterpart(program->entity, stage);
    if (!prim) {
        return false;
    }
    if (!program->prim) {
        return true; // A scenario is compiled from nothing in the stage.
    }
    if (program->phase == SST_PROGRAM_FAULTED) {
        return false; // It gets another try, since the edit may be the cure.
    }

    sst_text before = fingerprint(program, program->prim);
    sst_text after = fingerprint(program, prim);
    bool same = sst_equal(sst_text_string(&before), sst_text_string(&after));
    free(before.items);
    free(after.items);
    return same;
}

void sst_programs_let_go(sst_runtime *runtime, const sst_stage *stage)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (!program->retired && !sst_program_goes_on(program, stage)) {
            sst_program_retire(program);
        }
    }
    sst_programs_sweep(runtime);
}

static void move_program(sst_program *program, const sst_stage *from, const sst_stage *to)
{
    if (!program->origin) {
        program->origin = from;
    }
    program->findings = program->runtime->findings;
    if (!program->prim || program->prim->stage != from) {
        return;
    }

    program->prim = program->entity->prim;
    for (size_t i = 0; i < program->members.count; i++) {
        program->members.items[i] = prim_at(to, sst_prim_path(program->members.items[i]));
    }

    for (size_t i = 0; i < program->variable_count; i++) {
        sst_variable *variable = (sst_variable *)&program->variables[i];
        if (variable->member) {
            variable->member = prim_at(to, sst_prim_path(variable->member));
        }
    }
    sst_interface_index(program);
}

void sst_programs_move(sst_runtime *runtime, const sst_stage *from, const sst_stage *to)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        move_program(runtime->programs->all.items[i], from, to);
    }
}
