// The passes, in order; and the ports of a compiled model.
#include "lang/modelica/run/model.h"

#include "lang/modelica/front.h"

static void describe(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < c->flat.ports.count; i++) {
        const mo_node *node = c->flat.port_nodes.items[i];
        const mo_variable *variable =
            mo_variable_at(c, node->op == MO_NEGATE ? node->args[0] : node);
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
        if (!c->front->forest) { // Which has more variables than its connections will decide.
            mo_count_balance(c);
        }
        return false;
    }

    mo_check_balance(c);
    mo_remove_aliases(c);
    mo_reduce_index(c, &model->system);
    mo_choose_states(c, &model->system, NULL);
    mo_plan_for_states(model);
    mo_plan_start(c, &model->system, &model->start);
    mo_prepare(model, &model->start);
    model->histories = MO_NEW(c, mo_history, c->flat.delays.count);
    double authored = c->flat.experiment.tolerance;
    model->tolerance = fmax(options->tolerance > 0 ? options->tolerance
                            : authored > 0         ? authored
                                                   : 1e-9,
                            1e-13);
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

typedef MO_LIST(const char *) names;

static void list_models(mo_compiler *c, const mo_class *package, const char *prefix, names *found)
{
    for (int i = 0; i < package->elements.count; i++) {
        const mo_class *it = package->elements.items[i]->definition;
        const char *name = it ? mo_format(c, "%s%s", prefix, it->name) : NULL;
        if (it && it->restriction == MO_A_PACKAGE && !it->partial) {
            list_models(c, it, mo_format(c, "%s.", name), found);
        } else if (it && it->restriction <= MO_A_BLOCK && !it->partial &&
                   !package->elements.items[i]->is_protected) {
            MO_ADD(c, found, name);
        }
    }
}

static void check_each(mo_compiler *c, const sst_model_options *options)
{
    names found = {0};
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
        c->status = c->status == SST_OK ? status : c->status;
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

const sst_model_facts *sst_model_about(const sst_model *model)
{
    return &model->facts;
}

int sst_model_find(sst_model *model, const char *name)
{
    for (; model->indexed < model->facts.port_count; model->indexed++) {
        sst_name next = mo_name(&model->compiler, model->facts.ports[model->indexed].name);
        sst_map_at(&model->compiler.table, SST_KEY(&model->facts), SST_KEY(next))->number =
            model->indexed + 1;
    }
    sst_name key = sst_intern_find(model->compiler.names, name);
    return (int)sst_map_get(&model->compiler.table, SST_KEY(&model->facts), SST_KEY(key)).number -
           1;
}

double sst_model_get(const sst_model *model, int port)
{
    return *mo_register_of(model, model->compiler.flat.port_nodes.items[port]) + 0.0;
}

void sst_model_set(sst_model *model, int port, double value)
{
    const mo_node *node = model->compiler.flat.port_nodes.items[port];
    if (model->facts.ports[port].role == SST_MODEL_INPUT) {
        mo_kind kind = mo_variable_at(&model->compiler, node)->kind;
        value = kind == MO_REAL ? value : kind == MO_BOOLEAN ? value != 0 : round(value);
        model->has_news |= value != *mo_register_of(model, node);
        *mo_register_of(model, node) = value;
    }
}
