// The back end for networks: it finds them, and hands their models to the Modelica back end.
#include "sim/programs/modelica/network.h"

#include "sim/programs/lifecycle.h"
#include "sim/rules.h"
#include "usd/stage/collections/collection.h"
#include "usd/stage/schemas/schema.h"

const char sst_acausal_source_name[] = "(network)";

static bool gather(const sst_prim *network, sst_members *members)
{
    if (!sst_prim_has_api(network, "CollectionAPI:components")) {
        return false;
    }
    sst_collection *collection = sst_collection_open(network, "components");
    const sst_prim *root = network->stage->root;
    for (const sst_prim *prim = root->first_child; prim; prim = sst_prim_walk(prim, root, true)) {
        if (prim->in_scene && sst_prim_has_api(prim, "LunCoProgramAPI") &&
            sst_collection_contains(collection, prim)) {
            SST_PUSH(members, prim);
        }
    }
    sst_collection_close(collection);
    return members->count > 0;
}

const char *sst_connector_name(const char *property)
{
    static const char prefix[] = "connectors:";
    return sst_starts_with(property, prefix) ? property + strlen(prefix) : NULL;
}

bool sst_has_connectors(const sst_prim *prim)
{
    sst_arena arena = {0};
    sst_names names = sst_prim_properties(prim, &arena);
    bool found = false;
    for (size_t i = 0; i < names.count; i++) {
        found |= sst_connector_name(names.items[i]) != NULL;
    }
    sst_arena_free(&arena);
    return found;
}

const char *sst_modelica_name(sst_arena *arena, const char *name)
{
    return sst_is_modelica_name(name) ? name : sst_arena_format(arena, "'%s'", name);
}

// LunCoSim leaves a faulty network out, and runs the rest of the scene.
static bool is_forgiven(const sst_program *program)
{
    return program->runtime->departures.faulty_networks_are_skipped &&
           !sst_is_checking(program->runtime);
}

bool sst_acausal_fault(const sst_program *program, const sst_prim *prim, const char *property,
                       const sst_rule *rule, const char *format, ...)
{
    if (is_forgiven(program)) {
        sst_rule warning = {rule->name, SST_WARNING, rule->hint};
        rule = sst_arena_copy(&program->runtime->arena, &warning, sizeof warning);
    }

    va_list arguments;
    va_start(arguments, format);
    sst_vreport(program->findings, rule, sst_prim_location(prim, property), sst_prim_path(prim),
                format, arguments);
    va_end(arguments);
    return false;
}

static void free_model(sst_acausal_model *model)
{
    free(model->text.items);
    free(model->links.items);
    free((void *)model->files.items);
}

static bool compile(sst_program *program)
{
    sst_acausal_model model = {0};
    bool fine = sst_acausal_generate(program, &model);
    if (fine) {
        sst_model_options options =
            sst_modelica_options(program, NULL, model.files.items, model.files.count);
        options.name = sst_acausal_source_name;
        options.text = sst_arena_text(&program->arena, model.text.items, model.text.count);
        options.size = model.text.count;
        fine = sst_modelica_load(program, options, &model.links);
    } else if (is_forgiven(program)) {
        sst_modelica_idle(program);
        fine = true;
    }
    free_model(&model);
    return fine;
}

const sst_backend sst_network_backend = {
    .name = "Modelica network", .gather = gather, .compile = compile, SST_MODELICA_METHODS};

char *sst_acausal_text(sst_runtime *runtime, const sst_prim *prim)
{
    sst_entity *entity = sst_entity_of(runtime, prim);
    sst_program *program = sst_program_create(runtime, entity);
    program->prim = prim;

    sst_acausal_model model = {0};
    char *text = NULL;
    if (entity && gather(prim, &program->members) && sst_acausal_generate(program, &model)) {
        text = sst_duplicate(sst_text_string(&model.text));
    }
    free_model(&model);
    sst_program_destroy(program);
    return text;
}
