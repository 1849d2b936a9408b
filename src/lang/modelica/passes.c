// Runs the passes in order, from the source to a model that is ready to start.
#include "lang/modelica/front.h"
#include "lang/modelica/run/model.h"

static const double default_tolerance = 1e-9;
static const double least_tolerance = 1e-13;

static double choose_tolerance(double asked, double authored)
{
    if (asked > 0) {
        return fmax(asked, least_tolerance);
    }
    return authored > 0 ? fmax(authored, least_tolerance) : default_tolerance;
}

// Fills in the facts, and gives each input its default value.
static void describe(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < c->flat.ports.count; i++) {
        const mo_node *node = c->flat.port_nodes.items[i];
        const mo_variable *variable = mo_signed_variable(c, node);
        c->flat.ports.items[i].is_state = variable && variable->differentiated;
        if (variable && variable->role == MO_GIVEN) {
            *mo_register_of(model, node) = variable->start->number;
        }
    }

    model->facts.name = c->flat.name;
    model->facts.full_name = c->flat.full_name;
    model->facts.ports = c->flat.ports.items;
    model->facts.port_count = (size_t)c->flat.ports.count;
    model->facts.experiment = c->flat.experiment;
}

// False where the model was only counted for balance.
static bool build(sst_model *model, mo_member *chosen, const sst_model_options *options)
{
    mo_compiler *c = &model->compiler;
    mo_flatten(c, chosen);
    model->facts.equations = (size_t)c->flat.equations.count;
    mo_mark_discrete(c);

    if (options->depth == SST_MODEL_INTERFACE) {
        mo_prepare(model, &model->start);
        describe(model);
        return true;
    }
    if (options->depth == SST_MODEL_PART && c->flat.has_connectors) {
        // An overconstrained part has more variables than its connections will decide.
        if (!c->front->forest) {
            mo_count_balance(c);
        }
        return false;
    }

    // The symbolic passes.
    mo_check_balance(c);
    mo_remove_aliases(c);
    mo_reduce_index(c, &model->system);
    mo_choose_states(c, &model->system, NULL);
    mo_plan_for_states(model);
    mo_plan_start(c, &model->system, &model->start);

    mo_prepare(model, &model->start);
    model->compiled_nodes = c->graph.nodes.count;
    model->compiled_strings = c->graph.strings.count;
    model->histories = MO_NEW(c, mo_history, c->flat.delays.count);
    model->tolerance = choose_tolerance(options->tolerance, c->flat.experiment.tolerance);
    describe(model);
    return true;
}

static sst_model *create(const sst_model_options *options, sst_findings *findings)
{
    sst_model *model = sst_allocate(1, sizeof *model);
    model->limit_shift = options->limit_shift;
    mo_compiler_init(&model->compiler, findings, options);
    return model;
}

static sst_status discard(sst_model *model)
{
    sst_status status = model->compiler.status;
    sst_model_free(model);
    return status;
}

sst_status sst_model_compile(const sst_model_options *options, sst_findings *findings,
                             sst_model **result)
{
    sst_model *model = create(options, findings);
    *result = NULL;
    if (setjmp(model->compiler.escape)) {
        return discard(model);
    }

    mo_open_library(&model->compiler, options);
    if (!build(model, mo_choose_model(&model->compiler, options->class_name), options)) {
        return discard(model);
    }
    *result = model;
    return SST_OK;
}

void sst_model_hand_over(sst_model *model, const sst_model_options *options, sst_findings *findings)
{
    model->compiler.findings = findings;
    model->compiler.report = options->report;
    model->compiler.user = options->user;
    model->compiler.may_go_on = options->may_go_on;
}

typedef MO_LIST(const char *) class_names;

static void list_models(mo_compiler *c, const mo_class *package, const char *prefix,
                        class_names *found)
{
    for (int i = 0; i < package->elements.count; i++) {
        const mo_class *definition = package->elements.items[i]->definition;
        if (!definition) {
            continue;
        }

        const char *name = mo_format(c, "%s%s", prefix, definition->name);
        if (definition->restriction == MO_A_PACKAGE && !definition->partial) {
            list_models(c, definition, mo_format(c, "%s.", name), found);
        } else if (mo_is_model_like(definition->restriction) && !definition->partial &&
                   !package->elements.items[i]->is_protected) {
            MO_ADD(c, found, name);
        }
    }
}

static void check_each(mo_compiler *c, const sst_model_options *options)
{
    class_names found = {0};
    if (options->class_name) {
        MO_ADD(c, &found, options->class_name);
    } else {
        list_models(c, &c->front->main->classes, "", &found);
    }

    for (int i = 0; i < found.count; i++) {
        sst_model_options one = *options;
        one.class_name = found.items[i];
        one.depth = SST_MODEL_PART;
        sst_model *model;
        sst_status status = sst_model_compile(&one, c->findings, &model);
        if (c->status == SST_OK) {
            c->status = status;
        }
        sst_model_free(model);
    }
}

sst_status sst_model_check(const sst_model_options *options, sst_findings *findings)
{
    sst_model *reader = create(options, findings);
    if (!setjmp(reader->compiler.escape)) {
        mo_open_library(&reader->compiler, options);
        check_each(&reader->compiler, options);
    }
    return discard(reader);
}

void sst_model_free(sst_model *model)
{
    if (!model) {
        return;
    }

    mo_integrator_free(model);
    mo_plan_free(&model->start);
    for (int i = 0; i < MO_KEPT_PLANS; i++) {
        mo_plan_free(&model->plans[i]);
    }

    for (int i = 0; model->histories && i < model->compiler.flat.delays.count; i++) {
        free(model->histories[i].records.items);
        free(model->histories[i].jumps.items);
    }

    free(model->resolution.traces.items);
    free(model->impacts.items);
    mo_sundials_free(&model->sundials);
    free(model->registers.items);
    mo_compiler_free(&model->compiler);
    free(model);
}
