// Rhai programs: a script's hooks, called in the order of the lifecycle.
#include "sim/programs/rhai/script.h"

#include "lang/rhai/rules.h"
#include "sim/programs/adapter.h"
#include "sim/rules.h"

enum { OPERATIONS_PER_EVENT = 10, SUBSCRIPTIONS_PER_OPERATION = 8 };

static const struct {
    const char *name;
    size_t arity; // Without ctx.
} hooks[SST_HOOKS] = {{"on_start", 1}, {"on_tick", 1}, {"on_event", 2},
                      {"on_stop", 1},  {"task", 1},    {"mission", 1}};

// A function that looks like a hook and is none would otherwise just never run.
static void check_hook(sst_program *program, const sst_rhai_signature *function)
{
    const sst_script *script = program->state;
    sst_suggestion nearest = {.wanted = function->name};
    for (size_t i = 0; i <= SST_ON_STOP; i++) {
        if (sst_equal(function->name, hooks[i].name)) {
            if (!script->hooks[i]) {
                sst_program_report(program, &sst_rule_program_hook, function->where,
                                   "%s takes %zu or %zu parameters, so this is never called",
                                   hooks[i].name, hooks[i].arity, hooks[i].arity + 1);
            }
            return;
        }
        if (!script->hooks[i]) {
            sst_suggest(&nearest, hooks[i].name);
        }
    }

    for (size_t i = SST_TASK; i < SST_HOOKS; i++) {
        if (!script->hooks[i] && !sst_equal(function->name, hooks[i].name)) {
            sst_suggest(&nearest, hooks[i].name);
        }
    }

    // A name that occurs twice in the source is probably called.
    const char *mention = strstr(program->source.text, function->name);
    bool close =
        nearest.best && (nearest.distance < 2 || strlen(nearest.best) == strlen(function->name));
    if (close && mention && !strstr(mention + 1, function->name)) {
        sst_program_report(program, &sst_rule_program_hook, function->where,
                           "%s is no hook, and nothing calls it%s", function->name,
                           sst_suggestion_text(&nearest).text);
    }
}

// Hands on a finding of the linter, whose place in inline source must become one in the layer.
static void relay(void *user, const sst_finding *finding)
{
    const sst_program *program = user;
    const char *at = program->source.text;
    for (uint32_t line = 1; line < finding->line && strchr(at, '\n'); line++) {
        at = strchr(at, '\n') + 1;
    }
    for (uint32_t column = 1; column < finding->column && *at; at++) {
        column += (at[1] & 0xc0) != 0x80;
    }
    sst_program_report(program, &sst_rule_rhai_unknown_name,
                       (sst_location){&program->source, (uint32_t)(at - program->source.text)},
                       "%s", finding->message);
}

static void lint(sst_program *program)
{
    sst_findings own;
    sst_findings_init(&own, (sst_sink){relay, program});
    sst_rhai_lint(((const sst_script *)program->state)->script, &own, NULL);
    sst_findings_flush(&own);
    sst_findings_free(&own);
}

static bool compile(sst_program *program)
{
    sst_script *script = SST_NEW(&program->arena, sst_script, 1);
    program->state = script;
    if (!sst_script_open(program)) {
        return false;
    }

    const sst_source *source = &program->source;
    script->script =
        sst_script_compile(program, source->name, source->text, source->size, script->script);
    if (!script->script) {
        return false;
    }

    for (size_t i = 0; i < SST_HOOKS; i++) {
        script->hooks[i] = sst_rhai_find(script->script, hooks[i].name, hooks[i].arity + 1);
        script->has_context[i] = script->hooks[i] != NULL;
        if (!script->hooks[i]) {
            script->hooks[i] = sst_rhai_find(script->script, hooks[i].name, hooks[i].arity);
        }
    }

    sst_rhai_signature function;
    for (size_t i = 0; sst_rhai_function_at(script->script, i, &function); i++) {
        check_hook(program, &function);
    }

    if (sst_is_checking(program->runtime)) {
        lint(program);
    }
    return true;
}

static bool call_hook(sst_program *program, sst_hook hook, sst_rhai_value event,
                      sst_rhai_value *result)
{
    sst_script *script = program->state;
    const sst_runtime *runtime = program->runtime;
    if (!script->hooks[hook]) {
        return true;
    }
    if (script->has_context[hook]) {
        sst_rhai_set(&script->context, "time", sst_rhai_float(runtime->time));
        sst_rhai_set(&script->context, "tick", sst_rhai_int((int64_t)runtime->ticks));
    }

    sst_rhai_value arguments[] = {sst_rhai_int(program->owner->id),
                                  hook == SST_ON_EVENT ? event : script->context, script->context};
    script->site = sst_rhai_function_place(script->hooks[hook]);
    if (!sst_rhai_call(script->instance, script->hooks[hook], &script->this_map, arguments,
                       result)) {
        return sst_script_report(program, script->site);
    }
    return true;
}

// What task(me) and mission(me) return becomes `this.task` and `this.mission`, unless the script
// has set those itself.
static bool plan(sst_program *program, sst_hook hook)
{
    sst_script *script = program->state;
    if (!script->hooks[hook] || script->this_map.type != SST_RHAI_MAP ||
        sst_rhai_get(script->this_map, hooks[hook].name).type != SST_RHAI_UNIT) {
        return true;
    }

    sst_rhai_value result = sst_rhai_unit();
    if (!call_hook(program, hook, sst_rhai_unit(), &result)) {
        return false;
    }

    // The hook may have assigned something else to `this`.
    if (script->this_map.type == SST_RHAI_MAP) {
        sst_rhai_set(&script->this_map, hooks[hook].name, sst_rhai_retain(result));
    }
    sst_rhai_release(result);
    return true;
}

bool sst_script_begin(sst_program *program)
{
    sst_script *script = program->state;
    sst_rhai_value parameters =
        program->parameters ? sst_rhai_from_json(program->parameters) : sst_rhai_map();
    script->this_map = sst_rhai_map();
    script->context = sst_rhai_map();
    sst_rhai_set(&script->context, "dt", sst_rhai_float(program->period));
    sst_rhai_set(&script->context, "program", sst_rhai_int(program->entity->id));
    sst_rhai_set(&script->context, "params", sst_rhai_retain(parameters));

    script->instance = sst_rhai_instantiate(script->script, program);
    sst_rhai_provide(script->instance, "params", parameters);
    sst_rhai_value result;
    bool fine = sst_rhai_run(script->instance, &result);
    if (fine && sst_script_is_one_off(program)) {
        program->result = sst_rhai_to_json(script->shared->vm, result);
        fine = program->result != NULL;
    }
    sst_rhai_release(result);
    if (!fine) {
        sst_script_report(program, (sst_location){0});
    }
    return fine;
}

static bool start(sst_program *program, double time)
{
    (void)time;
    sst_script *script = program->state;
    script->listens = script->hooks[SST_ON_EVENT] || script->hooks[SST_TASK] ||
                      script->hooks[SST_MISSION] || strstr(program->source.text, "this.task") ||
                      strstr(program->source.text, "this.mission");
    program->runtime->events->listeners += script->listens;

    sst_script_begin_turn(program);
    bool fine = sst_script_begin(program) &&
                call_hook(program, SST_ON_START, sst_rhai_unit(), NULL) &&
                plan(program, SST_TASK) && plan(program, SST_MISSION);
    sst_script_end_turn(program);
    return fine;
}

static bool is_subscribed(const sst_script *script, sst_name event)
{
    for (size_t i = 0; i < script->subscriptions.count; i++) {
        const sst_subscription *subscription = &script->subscriptions.items[i];
        if (subscription->prefix ? sst_starts_with(event, subscription->name)
                                 : event == subscription->name) {
            return true;
        }
    }
    return !script->subscriptions.count;
}

static bool deliver_event(sst_program *program, const sst_signal *signal)
{
    const sst_script *script = program->state;
    sst_rhai *vm = script->shared->vm;
    bool wanted = is_subscribed(script, signal->name);
    size_t cost = script->subscriptions.count / SUBSCRIPTIONS_PER_OPERATION;
    if (!sst_rhai_spend(vm, wanted ? cost + OPERATIONS_PER_EVENT : cost) ||
        (wanted && !sst_script_spend_on_json(vm, signal->value))) {
        return sst_script_report(program, sst_rhai_function_place(script->hooks[SST_ON_EVENT]));
    }
    if (!wanted) {
        return true;
    }

    sst_rhai_value event = sst_rhai_map();
    sst_rhai_set(&event, "name", sst_rhai_string(signal->name));
    sst_rhai_set(&event, "source", sst_rhai_int(signal->source));
    sst_rhai_set(&event, "value", sst_rhai_from_json(signal->value));
    sst_rhai_set(&event, "severity", sst_rhai_string(signal->severity));
    sst_rhai_set(&event, "timestamp", sst_rhai_float(signal->time));
    bool fine = call_hook(program, SST_ON_EVENT, event, NULL);
    sst_rhai_release(event);
    return fine;
}

// The prelude keeps a mission's objectives; it is told the names of this tick's events.
static bool tick_mission(sst_program *program)
{
    sst_script *script = program->state;
    if (sst_rhai_get(script->this_map, "mission").type == SST_RHAI_UNIT) {
        return true;
    }
    const sst_rhai_function *advance = sst_rhai_find(script->script, "__advance_mission", 2);
    if (!advance) {
        return true;
    }

    sst_rhai_value arguments[] = {sst_rhai_int(program->owner->id), sst_rhai_array()};
    for (size_t i = 0; i < script->heard.count; i++) {
        sst_rhai_push(&arguments[1], sst_rhai_string(script->heard.items[i].name));
    }

    script->site = sst_rhai_function_place(script->hooks[SST_MISSION]);
    bool fine = sst_rhai_spend(script->shared->vm, script->heard.count) &&
                sst_rhai_call(script->instance, advance, &script->this_map, arguments, NULL);
    sst_rhai_release(arguments[1]);
    if (!fine) {
        sst_script_report(program, script->site);
    }
    return fine;
}

static bool run_tick(sst_program *program)
{
    const sst_script *script = program->state;
    for (size_t i = 0; script->hooks[SST_ON_EVENT] && i < script->heard.count; i++) {
        if (!deliver_event(program, &script->heard.items[i])) {
            return false;
        }
    }
    if (!call_hook(program, SST_ON_TICK, sst_rhai_unit(), NULL)) {
        return false;
    }

    // A script that has a task or a mission is a listener; see `start`.
    if (!script->listens) {
        return true;
    }
    return sst_script_tick_task(program) && tick_mission(program);
}

static bool tick(sst_program *program, double time)
{
    (void)time;
    sst_script *script = program->state;
    script->heard = program->period_ticks > 1 ? program->inbox : program->runtime->events->heard;

    sst_script_begin_turn(program);
    bool fine = run_tick(program);
    sst_script_end_turn(program);
    return fine;
}

static void stop(sst_program *program)
{
    // A script that was stopped for holding too much may still tidy up.
    ((sst_script *)program->state)->usage.bytes = 0;

    sst_script_begin_turn(program);
    bool fine = call_hook(program, SST_ON_STOP, sst_rhai_unit(), NULL);
    sst_script_end_turn(program);
    if (!fine) {
        program->phase = SST_PROGRAM_FAULTED;
    }
}

void sst_script_set(sst_program *program, size_t variable, double value)
{
    ((sst_script *)program->state)->values[variable] = value;
}

double sst_script_get(const sst_program *program, size_t variable)
{
    return ((const sst_script *)program->state)->values[variable];
}

const sst_backend sst_rhai_backend = {.name = "Rhai",
                                      .extensions = (const char *const[]){".rhai", NULL},
                                      .open = true,
                                      .compile = compile,
                                      .release = sst_script_close,
                                      .set = sst_script_set,
                                      .get = sst_script_get,
                                      .start = start,
                                      .tick = tick,
                                      .stop = stop,
                                      .release_shared = sst_scripting_destroy};
