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
    sst_rhai_native_call *call;
    sst_program *program;
    sst_runtime *runtime;
    sst_entity *entity; // The argument 'e'.
    const char *text;   // The argument 't'.
    double numbers[2];  // The arguments 'n', in order.
} host_call;

typedef struct {
    const char *name;
    const char *arguments; // e: an entity; t: text; n: a number; m: a map; v: any value.
    size_t optional;       // Of the last.
    sst_rhai_value (*run)(host_call *it);
} host_function;

static sst_rhai_value argument(const host_call *it, size_t index)
{
    return index < it->call->count ? it->call->arguments[index] : sst_rhai_unit();
}

// What `run` returns after raising an error: a type that no script ever holds.
static sst_rhai_value raised(bool result_of_fail)
{
    return (sst_rhai_value){.type = result_of_fail ? SST_RHAI_UNIT : SST_RHAI_CELL};
}

static sst_rhai_value find(host_call *it)
{
    const sst_entity *entity = sst_entity_find(it->runtime, it->text);
    if (!entity && *it->text != '/') {
        sst_arena arena = {0};
        entity =
            sst_entity_find(it->runtime, sst_file_join(&arena, it->program->owner->path, it->text));
        sst_arena_free(&arena);
    }
    return sst_rhai_int(entity && entity->id ? entity->id : -1);
}

static sst_rhai_value name_of(host_call *it)
{
    return sst_rhai_string(it->entity->title ? it->entity->title : it->entity->path);
}

static sst_rhai_value parent_of(host_call *it)
{
    return it->entity->parent->id ? sst_rhai_int(it->entity->parent->id) : sst_rhai_unit();
}

static sst_rhai_value children_of(host_call *it)
{
    sst_rhai_value ids = sst_rhai_array();
    for (const sst_entity *child = it->entity ? it->entity->first_child : NULL; child;
         child = child->next) {
        if (!child->removed) {
            sst_rhai_push(&ids, sst_rhai_int(child->id));
        }
    }
    if (!sst_rhai_spend(it->call->vm, sst_rhai_count(ids) / 2)) {
        sst_rhai_release(ids);
        return raised(false);
    }
    return ids;
}

static sst_rhai_value world_position(host_call *it)
{
    return sst_rhai_vector(sst_entity_pose(it->runtime, it->entity).position);
}

static sst_rhai_value world_forward(host_call *it)
{
    return sst_rhai_vector(sst_rotate(sst_entity_pose(it->runtime, it->entity).orientation,
                                      sst_forward(sst_description(it->runtime)->up)));
}

static sst_rhai_value world_rotation(host_call *it)
{
    sst_quat q = sst_entity_pose(it->runtime, it->entity).orientation;
    sst_rhai_value array = sst_rhai_vector((sst_vec3){q.x, q.y, q.z});
    sst_rhai_push(&array, sst_rhai_float(q.w));
    return array;
}

static sst_rhai_value up_axis(host_call *it)
{
    return sst_rhai_vector(sst_axis(sst_description(it->runtime)->up));
}

static sst_location place_of_call(const sst_program *program)
{
    const sst_script *self = program->state;
    sst_location where = sst_rhai_here(self->shared->vm);
    return where.source ? where : self->site;
}

// A script may ask whether a port exists, so only a near miss is reported. Each call is examined
// once.
static void warn_of_misspelling(const host_call *it)
{
    sst_location where = place_of_call(it->program);
    if (!sst_runtime_first_time(it->runtime, SST_KEY(&sst_rule_rhai_unknown_port),
                                SST_KEY(it->program) + where.offset)) {
        return;
    }
    sst_text offer = {0};
    sst_ports_offer(it->runtime, it->entity, it->text, &offer);
    if (sst_starts_with(sst_text_string(&offer), "; did you mean")) {
        sst_program_report(it->program, &sst_rule_rhai_unknown_port, where,
                           "%s has no port '%s', so get gives ()%s", it->entity->path, it->text,
                           sst_text_string(&offer));
    }
    free(offer.items);
}

static sst_rhai_value get(host_call *it)
{
    const sst_port *port = sst_port_named(it->runtime, it->entity, it->text, false);
    json_t *field = port ? NULL : sst_vehicle_field(it->entity, it->text);
    sst_rhai_value value = port ? sst_rhai_float(sst_port_read(port)) : sst_rhai_from_json(field);
    if (!port && !field) {
        warn_of_misspelling(it);
    }
    json_decref(field);
    return value;
}

// The port for a script to write or to take as its own; NULL after raising an error.
static sst_port *own_port(host_call *it, sst_entity *entity, const char *side, bool to_write)
{
    sst_port *port = *side ? sst_port_find(it->runtime, entity, it->text, !to_write)
                           : sst_port_named(it->runtime, entity, it->text, true);
    if (!port) {
        sst_text offer = {0};
        sst_ports_offer(it->runtime, entity, it->text, &offer);
        sst_rhai_fail(it->call->vm, "%s has no port '%s%s'%s", entity->path, side, it->text,
                      sst_text_string(&offer));
        free(offer.items);
    }
    return port;
}

static sst_rhai_value write_port(host_call *it, sst_port *port)
{
    const char *problem = port ? sst_port_write(it->runtime, port, it->numbers[0], NAN) : NULL;
    return !port     ? raised(false)
           : problem ? raised(sst_rhai_fail(it->call->vm, "%s.%s %s", port->entity->path,
                                            port->name, problem))
                     : sst_rhai_bool(true);
}

static sst_rhai_value set(host_call *it)
{
    return it->entity ? write_port(it, own_port(it, it->entity, "", true))
                      : raised(sst_rhai_fail(it->call->vm, "set was given no entity's id"));
}

static sst_rhai_value input(host_call *it)
{
    const sst_port *port = own_port(it, it->program->entity, "inputs:", false);
    return port ? sst_rhai_float(port->value) : raised(false);
}

static sst_rhai_value output(host_call *it)
{
    return write_port(it, own_port(it, it->program->entity, "outputs:", true));
}

static sst_rhai_value authored_parameter(const sst_entity *entity, const char *key)
{
    sst_arena arena = {0};
    sst_value value =
        entity && entity->prim
            ? sst_prim_value(entity->prim, sst_arena_format(&arena, "lunco:param:%s", key),
                             SST_DEFAULT_TIME, &arena)
            : (sst_value){0};
    const char *text = sst_value_text(value);
    double number = sst_value_real(value, NAN);
    sst_rhai_value result = text            ? sst_rhai_string(text)
                            : isnan(number) ? sst_rhai_unit()
                                            : sst_rhai_float(number);
    sst_arena_free(&arena);
    return result;
}

// For `me`, the program's own prim and a scenario's parameters come first.
static sst_rhai_value parameter(host_call *it)
{
    sst_rhai_value value = sst_rhai_unit();
    if (it->entity == it->program->owner) {
        value = sst_rhai_from_json(json_object_get(it->program->parameters, it->text));
        value = value.type ? value : authored_parameter(it->program->entity, it->text);
    }
    value = value.type ? value : authored_parameter(it->entity, it->text);
    return value.type ? value : sst_rhai_retain(argument(it, 2));
}

static sst_rhai_value controller(host_call *it)
{
    return it->entity->controller ? sst_rhai_string(it->entity->controller) : sst_rhai_unit();
}

static sst_rhai_value is_controlled(host_call *it)
{
    return sst_rhai_bool(it->entity && it->entity->controller);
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

static sst_rhai_value reply_to(host_call *it, const sst_request *request)
{
    bool done = request->status == SST_REQUEST_OK;
    sst_rhai_value reply = sst_rhai_map();
    sst_rhai_set(&reply, "id", sst_rhai_int((int64_t)++it->runtime->commands->sent));
    sst_rhai_set(&reply, "ok", sst_rhai_bool(done));
    sst_rhai_set(&reply, done ? "data" : "error",
                 done ? sst_rhai_from_json(request->data) : sst_rhai_string(request->error));
    return reply;
}

// `parameters` is a map, or (). Gives the whole reply, or its data alone.
static sst_rhai_value send(host_call *it, const char *name, sst_rhai_value parameters, bool whole)
{
    sst_request request = {.runtime = it->runtime, .caller = it->program};
    if (parameters.type != SST_RHAI_UNIT) {
        request.parameters = sst_rhai_to_json(it->call->vm, parameters);
        if (!request.parameters) {
            return raised(false);
        }
    }

    sst_rhai_value result = raised(false);
    if (sst_script_command(&request, name)) {
        result = whole ? reply_to(it, &request) : sst_rhai_from_json(request.data);
    }
    json_decref(request.parameters);
    json_decref(request.data);
    return result;
}

static sst_rhai_value command(host_call *it)
{
    return send(it, it->text, argument(it, 1), true);
}

static sst_rhai_value attach_program(host_call *it)
{
    sst_rhai_value parameters = sst_rhai_map();
    sst_rhai_set(&parameters, "spec", sst_rhai_retain(argument(it, 0)));
    sst_rhai_value reply = send(it, "AttachProgram", parameters, true);
    sst_rhai_release(parameters);
    return reply;
}

static sst_rhai_value query(host_call *it)
{
    return send(it, it->text ? it->text : "ListEntities", argument(it, 1), false);
}

// The scene keeps each name for good.
static bool is_event_name(const host_call *it)
{
    return strlen(it->text) <= LONGEST_EVENT_NAME ||
           sst_rhai_fail(it->call->vm, "an event's name may have at most %d bytes",
                         LONGEST_EVENT_NAME);
}

static sst_rhai_value emit(host_call *it)
{
    sst_rhai *vm = it->call->vm;
    if (!is_event_name(it) || !sst_rhai_spend(vm, EMIT_COST)) {
        return raised(false);
    }

    json_t *value = sst_rhai_to_json(vm, argument(it, 1));
    if (!value) {
        return raised(false);
    }

    size_t bytes = sst_json_bytes(value);
    size_t listed = it->runtime->events->log.count;
    sst_program_emit(it->program, it->text, value);
    if (bytes > SMALL_EVENT_BYTES && it->runtime->events->log.count > listed) {
        sst_rhai_hold(vm, (int64_t)bytes);
    }
    return sst_rhai_bool(true);
}

static sst_rhai_value subscribe(host_call *it)
{
    sst_script *self = it->program->state;
    if (!is_event_name(it) || !sst_rhai_spend(it->call->vm, self->subscriptions.count / 16)) {
        return raised(false);
    }

    sst_subscription wanted = {sst_runtime_name(it->runtime, it->text),
                               sst_ends_with(it->call->name, "_prefix")};
    for (size_t i = 0; i < self->subscriptions.count; i++) {
        if (self->subscriptions.items[i].name == wanted.name &&
            self->subscriptions.items[i].prefix == wanted.prefix) {
            return sst_rhai_unit();
        }
    }

    if (self->subscriptions.count == MOST_SUBSCRIPTIONS) {
        return raised(
            sst_rhai_fail(it->call->vm, "more than %d subscriptions", MOST_SUBSCRIPTIONS));
    }
    SST_PUSH(&self->subscriptions, wanted);
    return sst_rhai_unit();
}

static sst_rhai_value period(host_call *it)
{
    return sst_rhai_float(it->program->period);
}

static sst_rhai_value elapsed(host_call *it)
{
    return sst_rhai_float(it->runtime->time);
}

static sst_rhai_value ticks(host_call *it)
{
    return sst_rhai_int((int64_t)it->runtime->ticks);
}

static sst_rhai_value is_unattended(host_call *it)
{
    return sst_rhai_bool(!it->runtime->host.serves);
}

// Each program has a sequence of its own, which its path seeds, so that runs repeat.
static sst_rhai_value random_number(host_call *it)
{
    sst_script *self = it->program->state;
    uint64_t z = sst_hash_bytes(it->program->path, strlen(it->program->path)) +
                 ++self->draws * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    double fraction = (double)((z ^ z >> 31) >> 11) * 0x1p-53;
    double value =
        it->call->count ? it->numbers[0] + fraction * (it->numbers[1] - it->numbers[0]) : fraction;
    return sst_equal(it->call->name, "rand_int")
               ? sst_rhai_int(fabs(value) < 0x1p62 ? (int64_t)floor(value) : 0)
               : sst_rhai_float(value);
}

// With 'e', an id that names nothing gives (); with 'E' the function decides.
static const host_function functions[] = {{"find", "t", 0, find},
                                          {"name", "e", 0, name_of},
                                          {"parent", "e", 0, parent_of},
                                          {"children", "E", 0, children_of},
                                          {"list_entities", "", 0, query},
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
                                          {"rand_range", "nn", 0, random_number},
                                          {"rand_int", "nn", 0, random_number}};

// What the argument should have been; NULL where it fits.
static const char *take(host_call *it, char letter, sst_rhai_value value, size_t *numbers)
{
    switch (letter) {
    case 'e':
    case 'E':
        it->entity = value.type == SST_RHAI_INT ? sst_entity_at(it->runtime, value.integer) : NULL;
        return value.type == SST_RHAI_INT || value.type == SST_RHAI_UNIT ? NULL
                                                                         : "an id from find()";
    case 't':
        it->text = sst_rhai_as_text(value, NULL);
        return it->text ? NULL : "a string";
    case 'n':
        it->numbers[*numbers] = (double)value.integer;
        return sst_rhai_as_number(value, &it->numbers[(*numbers)++]) || value.type == SST_RHAI_BOOL
                   ? NULL
                   : "a number";
    case 'm':
        return value.type == SST_RHAI_MAP ? NULL : "a map";
    default:
        return NULL;
    }
}

// A prim that has been deleted, or the parent of the top one, is no slip. The -1 of find is.
static void warn_of_missing_prim(const host_call *it)
{
    sst_rhai_value id = argument(it, 0);
    sst_location where = place_of_call(it->program);
    if (id.type == SST_RHAI_INT && id.integer == -1 &&
        sst_runtime_first_time(it->runtime, SST_KEY(&sst_rule_rhai_unknown_prim),
                               SST_KEY(it->program) + where.offset)) {
        sst_program_report(it->program, &sst_rule_rhai_unknown_prim, where,
                           "find has found no such prim, so %s gives ()", it->call->name);
    }
}

static bool dispatch(sst_rhai_native_call *call)
{
    const host_function *function = call->user;
    host_call it = {.call = call, .program = sst_rhai_running_user(call->vm)};
    if (!it.program) {
        return sst_rhai_fail(call->vm, "%s can be called only by a running program", call->name);
    }

    it.runtime = it.program->runtime;
    size_t numbers = 0;
    for (size_t i = 0; i < call->count; i++) {
        const char *wanted = take(&it, function->arguments[i], call->arguments[i], &numbers);
        if (wanted) {
            return sst_rhai_fail(call->vm, "argument %zu of %s must be %s, not a value of type %s",
                                 i + 1, call->name, wanted, sst_rhai_type_name(call->arguments[i]));
        }
    }

    size_t text_cost = it.text ? strlen(it.text) / TEXT_BYTES_PER_OPERATION : 0;
    if (!sst_rhai_spend(call->vm, CALL_COST + text_cost)) {
        return false;
    }

    sst_rhai_value result = sst_rhai_unit();
    if (*function->arguments == 'e' && !it.entity) {
        warn_of_missing_prim(&it);
    } else {
        result = function->run(&it);
    }
    call->result = result.type == SST_RHAI_CELL ? sst_rhai_unit() : result;
    return result.type != SST_RHAI_CELL;
}

void sst_define_host(sst_scripting *shared)
{
    for (const host_function *it = functions; it < functions + SST_COUNT(functions); it++) {
        size_t most = strlen(it->arguments);
        sst_rhai_define(shared->vm, it->name, most - it->optional, most, dispatch, (void *)it);
    }
}
