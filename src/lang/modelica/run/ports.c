// The ports of a compiled model: finding, reading and setting them.
#include "lang/modelica/run/model.h"

const sst_model_facts *sst_model_about(const sst_model *model)
{
    return &model->facts;
}

int sst_model_find(sst_model *model, const char *name)
{
    // The ports are indexed by name on first use.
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
    SST_ASSERT(port >= 0 && port < model->compiler.flat.ports.count);
    return *mo_register_of(model, model->compiler.flat.port_nodes.items[port]) + 0.0; // No -0.
}

void sst_model_set(sst_model *model, int port, double value)
{
    SST_ASSERT(port >= 0 && port < model->compiler.flat.ports.count);
    const mo_node *node = model->compiler.flat.port_nodes.items[port];
    if (model->facts.ports[port].role == SST_MODEL_INPUT) {
        mo_kind kind = mo_variable_at(&model->compiler, node)->kind;
        if (kind == MO_BOOLEAN) {
            value = value != 0;
        } else if (kind != MO_REAL) {
            value = round(value);
        }
        model->inputs_changed |= value != *mo_register_of(model, node);
        *mo_register_of(model, node) = value;
    }
}
