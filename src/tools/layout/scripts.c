// Refusing the scripts and trees that would behave differently after the conversion.
//
// A program's ports are in SI units, and its wires are converted for it. But a program that names a
// world axis itself, or reads authored numbers, cannot be rewritten. The search goes by words, so
// it may refuse a program that would have been safe.
#include <ctype.h>

#include "tools/convert/inline_programs.h"
#include "tools/layout/layout.h"
#include "tools/layout/program_text.h"
#include "tools/pack/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// Functions of the host and the built-in prelude that take or give vectors of the world, or that
// use its up axis.
static const char axis_functions[] =
    "world_pos world_rotation world_forward world_up up_axis tilt_deg yaw_delta_deg velocity "
    "raycast set_world_pos list_entities drive_towards drive_to";

// Commands that do the same.
static const char axis_commands[] =
    "SpawnEntity MoveEntity RotateEntity PushBody SetEnvironmentLight EngageAutopilot "
    "SetAutopilotBehavior AddRuntimeWaypoint RuntimeWaypointStatus Raycast GroundHeight Nearest "
    "EntitiesInRadius ListEntities ListPorts ReadPorts GetState";

// Commands that read or write numbers as they are authored, or that run text which is not known
// before the run.
static const char stage_commands[] =
    "QueryUsdPrim GetPrim SetAttribute ApplyUsdOp AttachProgram attach_program RunRhai RunScenario "
    "RunScenarioAsset SetProgramSource";

typedef struct {
    const sst_flat *flat;
    bool turns; // The stage is being turned from Y up to Z up.
    bool has_vehicle;
    const sst_prim *prim;   // The prim whose program is being searched.
    const sst_source *file; // NULL for inline source.
    sst_text_language language;
    sst_map *searched;
} script_search;

static void refuse(const script_search *search, const char *at, size_t length, const char *problem)
{
    const sst_rule *rule = &sst_rule_layout_program;
    if (search->file) {
        sst_location where = {search->file, (uint32_t)(at - search->file->text)};
        sst_report(&search->flat->stage->context->findings, rule, where,
                   sst_prim_path(search->prim), "'%.*s' %s", (int)length, at, problem);
    } else {
        sst_prim_report(search->prim, SST_SOURCE_CODE, rule, "'%.*s' %s", (int)length, at, problem);
    }
}

static const char axis_problem[] = "depends on the axes, which change from Y up to Z up";

static bool is_axis_port(const script_search *search, const char *word, size_t length,
                         bool ends_string)
{
    sst_port_axes axes = sst_layout_port_axes(word, length);
    if (axes == SST_AS_ORIENTATION && !memchr(word, '_', length)) {
        return ends_string; // "roll" and "pitch" are everyday words too.
    }
    if (axes == SST_IN_BODY_AXES) {
        return search->has_vehicle;
    }
    return axes != SST_IN_NO_AXES;
}

// Whether the word is an axis port's name with its letter left off, as in `position_${axis}`.
static bool starts_axis_port(const script_search *search, const char *word, size_t length)
{
    char name[64];
    if (word[length - 1] != '_' || length >= sizeof name) {
        return false;
    }
    sst_copy(name, word, length);
    name[length] = 'y';
    return is_axis_port(search, name, length + 1, true);
}

static void search_word(const script_search *search, const char *word, size_t length,
                        bool is_called)
{
    bool is_function =
        sst_among_words(word, length, axis_functions) && (is_called || memchr(word, '_', length));
    if (sst_among_words(word, length, stage_commands)) {
        refuse(search, word, length,
               "uses the stage's own numbers, or other code, which the conversion may change");
    } else if (search->turns && (is_function || sst_among_words(word, length, axis_commands))) {
        refuse(search, word, length, axis_problem);
    }
}

static void search_string(const script_search *search, sst_program_token string)
{
    const char *end = string.start + string.length;
    for (const char *word = string.start; word < end;) {
        size_t length = 0;
        while (word + length < end &&
               (isalnum((unsigned char)word[length]) || word[length] == '_')) {
            length++;
        }

        if (length && search->turns &&
            (is_axis_port(search, word, length, word + length == end) ||
             starts_axis_port(search, word, length))) {
            refuse(search, word, length, axis_problem);
        } else if (length) {
            search_word(search, word, length, word[length] == '(');
        }
        word += length ? length : 1;
    }
}

// In get(id, port) and set(id, port, value), a port that is no plain string may be any port.
static void search_port_argument(const script_search *search, const sst_program_tokens *tokens,
                                 size_t call)
{
    // Find the comma after the first argument.
    int depth = 0;
    size_t at = call + 1;
    for (; at < tokens->count && !(depth == 1 && sst_program_token_is(tokens, at, ",")); at++) {
        depth +=
            sst_program_token_is(tokens, at, "( [ {") - sst_program_token_is(tokens, at, ") ] }");
        if (depth == 0) {
            return;
        }
    }

    if (at + 1 >= tokens->count) {
        return;
    }
    sst_program_token port = tokens->items[at + 1];
    if (port.kind != SST_TOKEN_STRING || memchr(port.start, '$', port.length) ||
        !sst_program_token_is(tokens, at + 2, ", )")) {
        refuse(search, tokens->items[call].start, tokens->items[call].length,
               "is given a port whose name is computed, and may be that of a world axis");
    }
}

// A tree's drive_to is safe where it names a prim, which is turned with the rest.
static bool drives_to_a_prim(const sst_program_tokens *tokens, size_t action)
{
    if (sst_program_token_is(tokens, action - 1, "/")) { // The closing tag.
        return true;
    }
    for (size_t at = action; at + 2 < tokens->count && !sst_program_token_is(tokens, at, ">");
         at++) {
        if (sst_program_token_is(tokens, at, "target")) {
            sst_program_token target = tokens->items[at + 2];
            return !memchr(target.start, ';', target.length) && *target.start != '{';
        }
    }
    return false;
}

static void search_text(const script_search *search, const char *text)
{
    sst_program_tokens tokens = sst_program_tokenize(text, search->language);
    for (size_t i = 0; i < tokens.count; i++) {
        sst_program_token token = tokens.items[i];
        bool is_called = sst_program_token_is(&tokens, i + 1, "(");
        if (token.kind == SST_TOKEN_STRING) {
            // The program's own ports may have any names.
            bool own = sst_program_token_is(&tokens, i - 2, "input output") &&
                       sst_program_token_is(&tokens, i - 1, "(");
            if (!own) {
                search_string(search, token);
            }
        } else if (search->language == SST_IN_XML && sst_program_token_is(&tokens, i, "drive_to") &&
                   drives_to_a_prim(&tokens, i)) {
            continue;
        } else if (token.kind == SST_TOKEN_WORD) {
            search_word(search, token.start, token.length, is_called);
        }
        if (search->turns && is_called && sst_program_token_is(&tokens, i, "get set") &&
            !sst_program_token_is(&tokens, i - 1, ". fn")) {
            search_port_argument(search, &tokens, i);
        }
    }
    free(tokens.items);
}

static void search_file(script_search search, const char *path)
{
    sst_arena arena = {0};
    const char *built_in = sst_built_in_library(&arena);
    bool is_prelude =
        built_in && sst_file_is_within(path, sst_file_join(&arena, built_in, "scripting"));
    sst_name name = sst_name_of(search.flat->stage->context, path);
    sst_file file;
    if (!is_prelude && sst_is_script_file(path, &search.language) &&
        sst_map_add(search.searched, SST_KEY(name), 0) && sst_file_read(path, &file) == 0) {
        sst_source source = {.name = name, .text = file.bytes, .size = file.size};
        search.file = &source;
        search_text(&search, file.bytes);
        sst_source_free(&source);
        sst_file_close(&file);
    }
    sst_arena_free(&arena);
}

// A script may be handed the name of a port.
static void search_parameters(const script_search *search, const sst_prim *prim,
                              const sst_spec *spec)
{
    for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
         property = property->next) {
        const char *text = sst_value_text(sst_spec_get(property, sst_key_default));
        if (text && sst_starts_with(property->name, "lunco:param:") &&
            is_axis_port(search, text, strlen(text), true)) {
            sst_prim_report(prim, property->name, &sst_rule_layout_program, "'%s' %s", text,
                            axis_problem);
        }
    }
}

void sst_layout_check_scripts(sst_restructuring *layout, const sst_flat *flat)
{
    script_search search = {
        .flat = flat, .turns = sst_flat_is_y_up(flat), .searched = &layout->searched};
    for (size_t i = 0; i < flat->prims.count; i++) {
        search.has_vehicle |= sst_prim_has_api(flat->prims.items[i].prim, "PhysxVehicleWheelAPI");
    }

    for (size_t i = 0; i < flat->prims.count; i++) {
        search.prim = flat->prims.items[i].prim;
        if (search.turns) {
            search_parameters(&search, search.prim, flat->prims.items[i].spec);
        }

        const char *code = sst_inline_source(search.prim, &search.language);
        if (code && search.language != SST_IN_MODELICA) {
            search_text(&search, code);
        }
        sst_names files = sst_layout_script_files(layout, search.prim);
        for (size_t k = 0; k < files.count; k++) {
            search_file(search, files.items[k]);
        }
    }
}
