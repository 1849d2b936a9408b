// The keys of the maps that scripts hand to the prelude and to commands. A key that nothing reads
// is refused: when the script is compiled if the map is written out in the call, and else when it
// is used.
#include "lang/rhai/rules.h"
#include "sim/programs/adapter.h"
#include "sim/programs/rhai/script.h"
#include "sim/rules.h"

#define FUNCTION (1U << SST_RHAI_POINTER)
#define NUMBER (1U << SST_RHAI_INT | 1U << SST_RHAI_FLOAT)
#define TEXT (1U << SST_RHAI_STRING)

static const sst_map_key objective_keys[] = {{"done", FUNCTION, "a function"},
                                             {"fail", FUNCTION, "a function"},
                                             {"on_complete", FUNCTION, "a function"},
                                             {"requires", 1U << SST_RHAI_ARRAY, "an array of ids"},
                                             {"requires_event", TEXT, "an event's name"},
                                             {"dwell", NUMBER, "a number of seconds"},
                                             {"text", TEXT | NUMBER, "text"},
                                             {"id", TEXT | NUMBER, "text"},
                                             {0}};

const sst_map_key sst_step_keys[] = {{"act", FUNCTION, "a function"},
                                     {"check", FUNCTION, "a function"},
                                     {"done", FUNCTION, "a function"},
                                     {"secs", NUMBER, "a number of seconds"},
                                     {"event", TEXT, "an event's name"},
                                     {"src", TEXT | 1U << SST_RHAI_INT, "an id or a path"},
                                     {0}};

// NULL after appending to `problem`.
static const sst_map_key *find_key(const sst_map_key *keys, const char *name, const char *what,
                                   sst_text *problem)
{
    sst_suggestion nearest = {.wanted = name};
    for (const sst_map_key *key = keys; key->name; key++) {
        if (sst_equal(key->name, name)) {
            return key;
        }
        sst_suggest(&nearest, key->name);
    }

    sst_text_format(problem, "%s has no key '%.100s'%s", what, name,
                    sst_suggestion_text(&nearest).text);
    for (const sst_map_key *key = keys; !nearest.best && key->name; key++) {
        sst_text_format(problem, "%s%s", key == keys ? "; its keys are " : ", ", key->name);
    }
    return NULL;
}

bool sst_check_keys(sst_rhai_value map, const sst_map_key *keys, const char *what,
                    sst_text *problem)
{
    for (size_t i = 0; i < sst_rhai_count(map); i++) {
        const char *name = sst_rhai_as_text(sst_rhai_key(map, i), NULL);
        const sst_map_key *key = find_key(keys, name, what, problem);
        if (!key) {
            return false;
        }

        sst_rhai_value value = sst_rhai_item(map, i);
        if (value.type != SST_RHAI_UNIT && !(key->types & 1U << value.type)) {
            sst_text_format(problem, "'%s' of %s must be %s, not a value of type %s", name, what,
                            key->meaning, sst_rhai_type_name(value));
            return false;
        }
    }
    return true;
}

static bool check_objective(sst_rhai_native_call *call)
{
    sst_rhai_value rules = call->arguments[0];
    if (rules.type != SST_RHAI_MAP) {
        return sst_rhai_fail(call->vm, "an objective's rules are a map, not a value of type %s",
                             sst_rhai_type_name(rules));
    }

    sst_text problem = {0};
    bool fine = sst_check_keys(rules, objective_keys, "an objective", &problem);
    if (!fine) {
        sst_rhai_fail(call->vm, "%s", sst_text_string(&problem));
    }
    free(problem.items);
    return fine;
}

void sst_define_key_checks(sst_rhai *vm)
{
    sst_rhai_define(vm, "__check_objective", 1, 1, check_objective, NULL);
}

bool sst_keys_have(const sst_rhai_keys *keys, const char *name, sst_suggestion *nearest)
{
    for (size_t i = 0; i < keys->names.count; i++) {
        if (sst_equal(keys->names.items[i], name)) {
            return true;
        }
        if (nearest) {
            sst_suggest(nearest, keys->names.items[i]);
        }
    }
    return false;
}

// A library's prelude may replace `objective` and `drive_to` with ones that read more keys.
static bool check_prelude_key(sst_program *program, const sst_rhai_script *script,
                              const sst_rhai_function *function, const sst_rhai_passed_key *passed)
{
    bool objective = sst_equal(passed->function, "objective");
    sst_rhai_keys read = sst_rhai_keys_read(script, function);
    sst_suggestion nearest = {.wanted = passed->key};
    sst_text problem = {0};

    if (!sst_keys_have(&read, passed->key, &nearest)) {
        if (objective && (read.complete || !read.names.count)) {
            find_key(objective_keys, passed->key, "an objective", &problem);
        } else if (read.complete) {
            sst_text_format(&problem, "%s has no key '%.100s'%s", passed->function, passed->key,
                            sst_suggestion_text(&nearest).text);
        }
    }

    bool fine = !problem.count;
    if (!fine) {
        sst_program_report(program, &sst_rule_rhai_unknown_key, passed->where, "%s",
                           sst_text_string(&problem));
    }
    free((void *)read.names.items);
    free(problem.items);
    return fine;
}

// Gives the warning that a run would give when it sends the command.
static void check_command_key(sst_program *program, const sst_rhai_passed_key *passed)
{
    const sst_command *command = sst_command_find(program->runtime, passed->subject);
    if (command && !sst_command_parameter(command, passed->key)) {
        sst_program_report(program, &sst_rule_program_command, passed->where,
                           "%s has no parameter '%s'%s", command->name, passed->key,
                           sst_command_advice(command, passed->key).text);
    }
}

bool sst_check_passed_keys(sst_program *program, const sst_rhai_script *script)
{
    size_t count = 0;
    const sst_rhai_passed_key *all = sst_rhai_passed_keys(script, &count);
    bool fine = true;
    for (size_t i = 0; i < count; i++) {
        const sst_rhai_passed_key *passed = &all[i];
        const sst_rhai_function *function = sst_rhai_find(script, passed->function, passed->arity);
        bool takes_options =
            sst_equal(passed->function, "objective") || sst_equal(passed->function, "drive_to");
        bool sends = sst_equal(passed->function, "cmd") || sst_equal(passed->function, "query");

        if (takes_options && function && !sst_rhai_function_place(function).source) {
            fine &= check_prelude_key(program, script, function, passed);
        } else if (sends && !function && passed->subject && sst_is_checking(program->runtime)) {
            check_command_key(program, passed);
        }
    }
    return fine;
}
