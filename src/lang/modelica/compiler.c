#include "lang/modelica/compiler.h"

enum { POLL_INTERVAL = 1 << 16, MOST_BYTES = 1 << 30, MOST_WORK = 1 << 28 };

void mo_renew_limits(mo_compiler *c, unsigned shift)
{
    c->bytes_left = MOST_BYTES >> shift;
    c->work_left = MOST_WORK >> shift;
}

void mo_compiler_init(mo_compiler *c, sst_findings *findings, const sst_model_options *options)
{
    *c = (mo_compiler){.arena = &c->lasting, .names = sst_interner_create(), .findings = findings};
    c->report = options->report;
    c->user = options->user;
    c->may_go_on = options->may_go_on;
    c->until_poll = POLL_INTERVAL;
    mo_renew_limits(c, options->limit_shift);
    mo_graph_init(c);
}

void mo_compiler_free(mo_compiler *c)
{
    for (size_t i = 0; i < c->sources.count; i++) {
        sst_source_free(c->sources.items[i]);
    }
    free((void *)c->sources.items);
    free(c->scratch.items);
    sst_map_free(&c->table);
    sst_map_free(&c->seen);
    mo_graph_free(&c->graph);
    sst_interner_destroy(c->names);
    sst_arena_free(&c->lasting);
}

static void report(mo_compiler *c, const sst_rule *rule, const char *format, va_list arguments)
    SST_PRINTF(3, 0);

static void report(mo_compiler *c, const sst_rule *rule, const char *format, va_list arguments)
{
    sst_text message = {0};
    sst_text_vformat(&message, format, arguments);

    if (c->report) {
        c->report(c->user, rule, c->where, sst_text_string(&message));
    } else {
        sst_report(c->findings, rule, c->where, NULL, "%s", sst_text_string(&message));
    }
    free(message.items);
}

void mo_note(mo_compiler *c, const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(c, rule, format, arguments);
    va_end(arguments);
}

void mo_fail(mo_compiler *c, const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(c, rule, format, arguments);
    va_end(arguments);

    c->status = SST_ERROR_INPUT;
    longjmp(c->escape, 1);
}

void mo_unsupported(mo_compiler *c, const char *construct)
{
    mo_fail(c, &mo_rule_unsupported, "this compiler does not take %s", construct);
}

void mo_poll(mo_compiler *c)
{
    c->until_poll = POLL_INTERVAL;
    if (c->may_go_on && !c->may_go_on(c->user)) {
        c->status = SST_ERROR_INPUT;
        longjmp(c->escape, 1);
    }
}

static void charge(mo_compiler *c, size_t size)
{
    c->bytes_left -= (int64_t)size;
    if (c->bytes_left < 0) {
        mo_fail(c, &mo_rule_limit, "compiling this takes more memory than the limit of 1 GiB");
    }
}

void *mo_allocate(mo_compiler *c, sst_arena *arena, size_t size)
{
    charge(c, size);
    return memset(sst_arena_take(arena, size), 0, size);
}

void *mo_grow(mo_compiler *c, const void *items, int *capacity, size_t size)
{
    size_t used = (size_t)*capacity * size;
    *capacity = *capacity ? 2 * *capacity : 2;
    charge(c, (size_t)*capacity * size);

    void *grown = sst_arena_take(c->arena, (size_t)*capacity * size);
    sst_copy(grown, items, used);
    return grown;
}

void mo_descend(mo_compiler *c)
{
    mo_spend(c, 8);
    if (++c->depth > MO_MOST_DEPTH) {
        mo_fail(c, &mo_rule_limit, "calls, classes or values depend on each other over %d deep",
                MO_MOST_DEPTH);
    }
}

sst_name mo_name(mo_compiler *c, const char *text)
{
    return sst_intern_text(c->names, text, strlen(text));
}

const char *mo_format(mo_compiler *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    c->scratch.count = 0;
    sst_text_vformat(&c->scratch, format, arguments);
    va_end(arguments);

    charge(c, c->scratch.count);
    return sst_arena_text(&c->lasting, c->scratch.items, c->scratch.count);
}

mo_variable *mo_new_variable(mo_compiler *c, const char *name, mo_kind kind, bool discrete)
{
    mo_variable *variable = MO_NEW(c, mo_variable, 1);
    *variable = (mo_variable){.name = name,
                              .where = c->where,
                              .index = c->flat.variables.count,
                              .kind = kind,
                              .discrete = discrete || kind != MO_REAL,
                              .state_select = MO_DEFAULT,
                              .nominal = 1,
                              .start = kind == MO_ENUM ? c->graph.one : c->graph.zero};
    variable->node =
        mo_leaf(c, MO_VARIABLE, variable->index, variable->discrete ? MO_DISCRETE : MO_CONTINUOUS);
    MO_ADD(c, &c->flat.variables, variable);
    return variable;
}

mo_variable *mo_derivative_of(mo_compiler *c, mo_variable *variable)
{
    if (!variable->derivative) {
        mo_variable *derivative =
            mo_new_variable(c, mo_format(c, "der(%s)", variable->name), MO_REAL, false);
        derivative->where = variable->where;
        derivative->integral = variable;
        variable->derivative = derivative;
    }
    return variable->derivative;
}

mo_variable *mo_previous_of(mo_compiler *c, mo_variable *variable)
{
    if (!variable->previous) {
        mo_variable *previous =
            mo_new_variable(c, mo_format(c, "pre(%s)", variable->name), variable->kind, true);
        previous->where = variable->where;
        previous->role = MO_PREVIOUS;
        variable->previous = previous;
    }
    return variable->previous;
}
