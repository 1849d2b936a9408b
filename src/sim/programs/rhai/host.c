// The functions through which a script sees the scene and acts on it.
#include "lang/rhai/rules.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"
#include "sim/vehicles/vehicle.h"

enum { MOST_SUBSCRIPTIONS = 4096, LONGEST_EVENT_NAME = 1024 };

// In operations, besides that of the call itself.
enum { CALL_COST = 2, EMIT_COST = 40, TEXT_BYTES_PER_OPERATION = 32 };

// A larger value counts as the script's memory while the run's list of events keeps it.
enum { SMALL_EVENT_BYTES = 4096 };

// A call whose arguments have been checked against the letters of its entry in the table below.
typedef struct {
    sst_rhai_native_call *native;
    sst_program *program;
    sst_runtime *runtime;
    sst_entity *entity; // The argument 'e'.
    const char *text;   // The argument 't'.
    double numbers[2];  // The arguments 'n', in order.
} host_call;

typedef struct {
    const char *name;
    const char *arguments; // e: an entity; t: text; n: a number; m: a map; v: any value.
    size_t optional;       // How many of the last arguments may be left out.
    sst_rhai_value (*run)(host_call *call);
} host_function;

static sst_rhai_value argument(const host_call *call, size_t index)
{
    return index < call->native->count ? call->native->arguments[index] : sst_rhai_unit();
}

// What `run` returns after an error has been raised. No script ever holds a value of this type.
static sst_rhai_value raised(void)
{
    return (sst_rhai_value){.type = SST_RHAI_CELL};
}

static sst_rhai_value find(host_call *call)
{
    const sst_entity *entity = sst_entity_find(call->runtime, call->text);
    if (!entity && *call->text != '/') {
        sst_arena arena = {0};
        entity = sst_entity_find(call->runtime,
                                 sst_file_join(&arena, call->program->owner->path, call->text));
        sst_arena_free(&arena);
    }
    return sst_rhai_int(entity && entity->id ? entity->id : -1);
}

static sst_rhai_value name_of(host_call *call)
{
    return sst_rhai_string(call->entity->title ? call->entity->title : call->entity->path);
}

static sst_rhai_value parent_of(host_call *call)
{
    return call->entity->parent->id ? sst_rhai_int(call->entity->parent->id) : sst_rhai_unit();
}

static sst_rhai_value children_of(host_call *call)
{
    sst_rhai_value ids = sst_rhai_array();
    for (const sst_entity *child = call->entity ? call->entity->first_child : NULL; child;
         child = child->next) {
        if (!child->removed) {
            sst_rhai_push(&ids, sst_rhai_int(child->id));
        }
    }
    if (!sst_rhai_spend(call->native->vm, sst_rhai_count(ids) / 2)) {
        sst_rhai_release(ids);
        return raised();
    }
    return ids;
}

static sst_rhai_value world_position(host_call *call)
{
    return sst_rhai_vector(sst_entity_pose(call->runtime, call->entity).position);
}

static sst_rhai_value world_forward(host_call *call)
{
    return sst_rhai_vector(sst_rotate(sst_entity_pose(call->runtime, call->entity).orientation,
                                      sst_forward(sst_description(call->runtime)->up)));
}

static sst_rhai_value world_rotation(host_call *call)
{
    sst_quat q = sst_entity_pose(call->runtime, call->entity).orientation;
    sst_rhai_value array = sst_rhai_vector((sst_vec3){q.x, q.y, q.z});
    sst_rhai_push(&array, sst_rhai_float(q.w));
    return array;
}

static sst_rhai_value up_axis(host_call *call)
{
    return sst_rhai_vector(sst_axis(sst_description(call->runtime)->up));
}

static sst_location place_of_call(const sst_program *program)
{
    const sst_script *script = program->state;
    sst_location where = sst_rhai_here(script->shared->vm);
    return where.source ? where : script->site;
}

// A script may ask whether a port exists, so only a near miss is reported. Each call is examined
// once.
static void warn_of_misspelling(const host_call *call)
{
    sst_location where = place_of_call(call->program);
    if (!sst_runtime_first_time(call->runtime, SST_KEY(&sst_rule_rhai_unknown_port),
                                SST_KEY(call->program) + where.offset)) {
        return;
    }
    sst_text offer = {0};
    sst_ports_offer(call->runtime, call->entity, call->text, &offer);
    if (sst_starts_with(sst_text_string(&offer), "; did you mean")) {
        sst_program_report(call->program, &sst_rule_rhai_unknown_port, where,
                           "%s has no port '%s', so get gives ()%s", call->entity->path, call->text,
                           sst_text_string(&offer));
    }
    free(offer.items);
}

static sst_rhai_value get(host_call *call)
{
    const sst_port *port = sst_port_named(call->runtime, call->entity, call->text, false);
    if (port) {
        return sst_rhai_float(sst_port_read(port));
    }

    json_t *field = sst_vehicle_field(call->entity, call->text);
    if (!field) {
        warn_of_misspelling(call);
    }
    sst_rhai_value value = sst_rhai_from_json(field);
    json_decref(field);
    return value;
}

// `side` is "inputs:", "outputs:" or empty.
static sst_rhai_value raise_no_port(host_call *call, sst_entity *entity, const char *side)
{
    sst_text offer = {0};
    sst_ports_offer(call->runtime, entity, call->text, &offer);
    sst_rhai_fail(call->native->vm, "%s has no port '%s%s'%s", entity->path, side, call->text,
                  sst_text_string(&offer));
    free(offer.items);
    return raised();
}

static sst_rhai_value write_port(host_call *call, sst_port *port)
{
    const char *problem = sst_port_write(call->runtime, port, call->numbers[0], NAN);
    if (problem) {
        sst_rhai_fail(call->native->vm, "%s.%s %s", port->entity->path, port->name, problem);
        return raised();
    }
    return sst_rhai_bool(true);
}

static sst_rhai_value set(host_call *call)
{
    if (!call->entity) {
        sst_rhai_fail(call->native->vm, "set was given no entity's id");
        return raised();
    }
    sst_port *port = sst_port_named(call->runtime, call->entity, call->text, true);
    if (!port) {
        return raise_no_port(call, call->entity, "");
    }
    return write_port(call, port);
}

static sst_rhai_value input(host_call *call)
{
    const sst_port *port = sst_port_find(call->runtime, call->program->entity, call->text, true);
    if (!port) {
        return raise_no_port(call, call->program->entity, "inputs:");
    }
    return sst_rhai_float(port->value);
}

static sst_rhai_value output(host_call *call)
{
    sst_port *port = sst_port_find(call->runtime, call->program->entity, call->text, false);
    if (!port) {
        return raise_no_port(call, call->program->entity, "outputs:");
    }
    return write_port(call, port);
}

static sst_rhai_value authored_parameter(const sst_entity *entity, const char *key)
{
    sst_rhai_value result = sst_rhai_unit();
    if (!entity || !entity->prim) {
        return result;
    }

    sst_arena arena = {0};
    const char *name = sst_arena_format(&arena, "lunco:param:%s", key);
    sst_value value = sst_prim_value(entity->prim, name, SST_DEFAULT_TIME, &arena);
    const char *text = sst_value_text(value);
    double number = sst_value_real(value, NAN);
    if (text) {
        result = sst_rhai_string(text);
    } else if (!isnan(number)) {
        result = sst_rhai_float(number);
    }
    sst_arena_free(&arena);
    return result;
}

// For `me`, a scenario's parameters and the program's own prim come first.
static sst_rhai_value parameter(host_call *call)
{
    sst_rhai_value value = sst_rhai_unit();
    if (call->entity == call->program->owner) {
        value = sst_rhai_from_json(json_object_get(call->program->parameters, call->text));
        if (value.type == SST_RHAI_UNIT) {
            value = authored_parameter(call->program->entity, call->text);
        }
    }
    if (value.type == SST_RHAI_UNIT) {
        value = authored_parameter(call->entity, call->text);
    }
    if (value.type == SST_RHAI_UNIT) {
        value = sst_rhai_retain(argument(call, 2));
    }
    return value;
}

static sst_rhai_value controller(host_call *call)
{
    return call->entity->controller ? sst_rhai_string(call->entity->controller) : sst_rhai_unit();
}

static sst_rhai_value is_controlled(host_call *call)
{
    return sst_rhai_bool(call->entity && call->entity->controller);
}

static void warn_once(const sst_request *request, const char *name)
{
    sst_location where = place_of_call(request->caller);

    // Unknown commands count as one, since a loop could make up any number of names.
    const sst_command *command = sst_command_find(request->runtime, name);
    uint64_t kind = command ? SST_KEY(command) : SST_KEY(&sst_rule_program_command);
    if (sst_runtime_first_time(request->runtime, kind, SST_KEY(request->caller) + where.offset)) {
        sst_program_report(request->caller, &sst_rule_program_command, where, "%s", request->error);
    }
}

bool sst_script_command(sst_request *request, const char *name)
{
    sst_rhai *vm = ((const sst_script *)request->caller->state)->shared->vm;
    if (!sst_rhai_spend(vm, sst_command_cost(name))) {
        return false;
    }

    bool done = sst_command_run(name, request);

    // The limit may have been passed by code that the command ran.
    if (!sst_script_spend_on_json(vm, request->data)) {
        return false;
    }
    if (!done) {
        warn_once(request, name);
    }
    return true;
}

static sst_rhai_value reply_to(host_call *call, const sst_request *request)
{
    bool done = request->status == SST_REQUEST_OK;
    sst_rhai_value reply = sst_rhai_map();
    sst_rhai_set(&reply, "id", sst_rhai_int((int64_t)++call->runtime->commands->sent));
    sst_rhai_set(&reply, "ok", sst_rhai_bool(done));
    if (done) {
        sst_rhai_set(&reply, "data", sst_rhai_from_json(request->data));
    } else {
        sst_rhai_set(&reply, "error", sst_rhai_string(request->error));
    }
    return reply;
}

// `parameters` is a map, or (). Gives the whole reply, or its data alone.
static sst_rhai_value send(host_call *call, const char *name, sst_rhai_value parameters, bool whole)
{
    sst_request request = {.runtime = call->runtime, .caller = call->program};
    if (parameters.type != SST_RHAI_UNIT) {
        request.parameters = sst_rhai_to_json(call->native->vm, parameters);
        if (!request.parameters) {
            return raised();
        }
    }

    sst_rhai_value result = raised();
    if (sst_script_command(&request, name)) {
        result = whole ? reply_to(call, &request) : sst_rhai_from_json(request.data);
    }
    json_decref(request.parameters);
    json_decref(request.data);
    return result;
}

static sst_rhai_value command(host_call *call)
{
    return send(call, call->text, argument(call, 1), true);
}

static sst_rhai_value attach_program(host_call *call)
{
    sst_rhai_value parameters = sst_rhai_map();
    sst_rhai_set(&parameters, "spec", sst_rhai_retain(argument(call, 0)));
    sst_rhai_value reply = send(call, "AttachProgram", parameters, true);
    sst_rhai_release(parameters);
    return reply;
}

static sst_rhai_value query(host_call *call)
{
    return send(call, call->text, argument(call, 1), false);
}

static sst_rhai_value list_entities(host_call *call)
{
    return send(call, "ListEntities", sst_rhai_unit(), false);
}

// The scene never frees the name of an event, so its length is limited.
// False after raising an error.
static bool check_event_name(const host_call *call)
{
    if (strlen(call->text) > LONGEST_EVENT_NAME) {
        return sst_rhai_fail(call->native->vm, "an event's name may have at most %d bytes",
                             LONGEST_EVENT_NAME);
    }
    return true;
}

static sst_rhai_value emit(host_call *call)
{
    sst_rhai *vm = call->native->vm;
    if (!check_event_name(call) || !sst_rhai_spend(vm, EMIT_COST)) {
        return raised();
    }

    json_t *value = sst_rhai_to_json(vm, argument(call, 1));
    if (!value) {
        return raised();
    }

    size_t bytes = sst_json_bytes(value);
    size_t listed = call->runtime->events->log.count;
    sst_program_emit(call->program, call->text, value);
    if (bytes > SMALL_EVENT_BYTES && call->runtime->events->log.count > listed) {
        sst_rhai_hold(vm, (int64_t)bytes);
    }
    return sst_rhai_bool(true);
}

static sst_rhai_value subscribe(host_call *call)
{
    sst_script *script = call->program->state;
    if (!check_event_name(call) ||
        !sst_rhai_spend(call->native->vm, script->subscriptions.count / 16)) {
        return raised();
    }

    sst_subscription wanted = {sst_runtime_name(call->runtime, call->text),
                               sst_ends_with(call->native->name, "_prefix")};
    for (size_t i = 0; i < script->subscriptions.count; i++) {
        if (script->subscriptions.items[i].name == wanted.name &&
            script->subscriptions.items[i].prefix == wanted.prefix) {
            return sst_rhai_unit();
        }
    }

    if (script->subscriptions.count == MOST_SUBSCRIPTIONS) {
        sst_rhai_fail(call->native->vm, "more than %d subscriptions", MOST_SUBSCRIPTIONS);
        return raised();
    }
    SST_PUSH(&script->subscriptions, wanted);
    return sst_rhai_unit();
}

static sst_rhai_value period(host_call *call)
{
    return sst_rhai_float(call->program->period);
}

static sst_rhai_value elapsed(host_call *call)
{
    return sst_rhai_float(call->runtime->time);
}

static sst_rhai_value ticks(host_call *call)
{
    return sst_rhai_int((int64_t)call->runtime->ticks);
}

static sst_rhai_value is_unattended(host_call *call)
{
    return sst_rhai_bool(!call->runtime->host.serves);
}

// SplitMix64, in [0, 1). Each program has a sequence of its own, which its path seeds, so that runs
// repeat.
static double random_fraction(sst_program *program)
{
    sst_script *script = program->state;
    script->draws++;
    uint64_t z =
        sst_hash_bytes(program->path, strlen(program->path)) + script->draws * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double random_between(const host_call *call)
{
    return call->numbers[0] +
           random_fraction(call->program) * (call->numbers[1] - call->numbers[0]);
}

static sst_rhai_value random_number(host_call *call)
{
    return sst_rhai_float(random_fraction(call->program));
}

static sst_rhai_value random_range(host_call *call)
{
    return sst_rhai_float(random_between(call));
}

static sst_rhai_value random_integer(host_call *call)
{
    double value = random_between(call);
    return sst_rhai_int(fabs(value) < 0x1p62 ? (int64_t)floor(value) : 0);
}

// With 'e', an id that names nothing gives (); with 'E' the function decides.
static const host_function functions[] = {{"find", "t", 0, find},
                                          {"name", "e", 0, name_of},
                                          {"parent", "e", 0, parent_of},
                                          {"children", "E", 0, children_of},
                                          {"list_entities", "", 0, list_entities},
                                          {"world_pos", "e", 0, world_position},
                                          {"world_forward", "e", 0, world_forward},
                                          {"world_rotation", "e", 0, world_rotation},
                                          {"up_axis", "", 0, up_axis},
                                          {"get", "et", 0, get},
                                          {"set", "Etn", 0, set},
                                          {"input", "t", 0, input},
                                          {"output", "tn", 0, output},
                                          {"param", "Etv", 1, parameter},
                                          {"controller", "e", 0, controller},
                                          {"is_controlled", "E", 0, is_controlled},
                                          {"cmd", "tm", 1, command},
                                          {"assembly_edit::attach_program", "m", 0, attach_program},
                                          {"query", "tm", 1, query},
                                          {"emit", "tv", 1, emit},
                                          {"subscribe", "t", 0, subscribe},
                                          {"subscribe_prefix", "t", 0, subscribe},
                                          {"dt", "", 0, period},
                                          {"elapsed_seconds", "", 0, elapsed},
                                          {"sim_tick", "", 0, ticks},
                                          {"is_unattended", "", 0, is_unattended},
                                          {"rand", "", 0, random_number},
                                          {"rand_range", "nn", 0, random_range},
                                          {"rand_int", "nn", 0, random_integer}};

// Stores an argument in the call. Returns what it should have been, or NULL where it fits.
static const char *take_argument(host_call *call, char letter, sst_rhai_value value,
                                 size_t *numbers)
{
    switch (letter) {
    case 'e':
    case 'E':
        if (value.type == SST_RHAI_INT) {
            call->entity = sst_entity_at(call->runtime, value.integer);
            return NULL;
        }
        return value.type == SST_RHAI_UNIT ? NULL : "an id from find()";
    case 't':
        call->text = sst_rhai_as_text(value, NULL);
        return call->text ? NULL : "a string";
    case 'n': {
        double *number = &call->numbers[(*numbers)++];
        if (value.type == SST_RHAI_BOOL) {
            *number = (double)value.integer;
            return NULL;
        }
        return sst_rhai_as_number(value, number) ? NULL : "a number";
    }
    case 'm':
        return value.type == SST_RHAI_MAP ? NULL : "a map";
    default:
        return NULL;
    }
}

// Only the -1 that `find` gives is a mistake. The id of a deleted prim is not, and neither is the
// () that is the parent of a top prim.
static void warn_of_missing_prim(const host_call *call)
{
    sst_rhai_value id = argument(call, 0);
    sst_location where = place_of_call(call->program);
    if (id.type == SST_RHAI_INT && id.integer == -1 &&
        sst_runtime_first_time(call->runtime, SST_KEY(&sst_rule_rhai_unknown_prim),
                               SST_KEY(call->program) + where.offset)) {
        sst_program_report(call->program, &sst_rule_rhai_unknown_prim, where,
                           "find has found no such prim, so %s gives ()", call->native->name);
    }
}

static bool dispatch(sst_rhai_native_call *native)
{
    const host_function *function = native->user;
    host_call call = {.native = native, .program = sst_rhai_running_user(native->vm)};
    if (!call.program) {
        return sst_rhai_fail(native->vm, "%s can be called only by a running program",
                             native->name);
    }

    call.runtime = call.program->runtime;
    size_t numbers = 0;
    for (size_t i = 0; i < native->count; i++) {
        const char *wanted =
            take_argument(&call, function->arguments[i], native->arguments[i], &numbers);
        if (wanted) {
            return sst_rhai_fail(native->vm,
                                 "argument %zu of %s must be %s, not a value of type %s", i + 1,
                                 native->name, wanted, sst_rhai_type_name(native->arguments[i]));
        }
    }

    size_t text_cost = call.text ? strlen(call.text) / TEXT_BYTES_PER_OPERATION : 0;
    if (!sst_rhai_spend(native->vm, CALL_COST + text_cost)) {
        return false;
    }

    sst_rhai_value result = sst_rhai_unit();
    if (*function->arguments == 'e' && !call.entity) {
        warn_of_missing_prim(&call);
    } else {
        result = function->run(&call);
    }

    bool failed = result.type == raised().type;
    native->result = failed ? sst_rhai_unit() : result;
    return !failed;
}

void sst_define_host(sst_scripting *shared)
{
    for (const host_function *function = functions; function < functions + SST_COUNT(functions);
         function++) {
        size_t most = strlen(function->arguments);
        sst_rhai_define(shared->vm, function->name, most - function->optional, most, dispatch,
                        (void *)function);
    }
}
