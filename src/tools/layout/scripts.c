// Refusing the scripts and trees that would do something else after the conversion.
//
// A program's ports are in SI, and its wires are turned for it. But one that names a world axis
// itself, or reads authored numbers, cannot be rewritten. The search is by words, so it may refuse
// a program that would have been safe.
#include <ctype.h>

#include "tools/layout/layout.h"
#include "tools/layout/program_text.h"
#include "tools/pack/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// Of the host and the built-in prelude: they take or give vectors of the world, or use its up axis.
static const char axis_functions[] =
    "world_pos world_rotation world_forward world_up up_axis tilt_deg yaw_delta_deg velocity "
    "raycast set_world_pos list_entities drive_towards drive_to";

static const char axis_commands[] =
    "SpawnEntity MoveEntity RotateEntity PushBody SetEnvironmentLight EngageAutopilot "
    "SetAutopilotBehavior AddRuntimeWaypoint RuntimeWaypointStatus Raycast GroundHeight Nearest "
    "EntitiesInRadius ListEntities ListPorts ReadPorts GetState";

// They read or write numbers as they are authored, or run text that is not known until then.
static const char stage_commands[] =
    "QueryUsdPrim GetPrim SetAttribute ApplyUsdOp AttachProgram attach_program RunRhai RunScenario "
    "RunScenarioAsset SetProgramSource";

typedef struct {
    const sst_flat *flat;
    bool turns, has_vehicle;
    const sst_prim *prim;   // Whose program is being searched.
    const sst_source *file; // NULL for inline source.
    sst_text_language language;
    sst_map *searched;
} searcher;

static void refuse(const searcher *self, const char *at, size_t length, const char *problem)
{
    const sst_rule *rule = &sst_rule_layout_program;
    if (self->file) {
        sst_location where = {self->file, (uint32_t)(at - self->file->text)};
        sst_report(&self->flat->stage->context->findings, rule, where, sst_prim_path(self->prim),
                   "'%.*s' %s", (int)length, at, problem);
    } else {
        sst_prim_report(self->prim, "info:sourceCode", rule, "'%.*s' %s", (int)length, at, problem);
    }
}

static const char axis_problem[] = "depends on the axes, which change from Y up to Z up";

static bool is_axis_port(const searcher *self, const char *word, size_t length, bool ends_string)
{
    sst_port_axes axes = sst_layout_port_axes(word, length);
    if (axes == SST_AS_ORIENTATION && !memchr(word, '_', length)) {
        return ends_string; // "roll" and "pitch" are everyday words too.
    }
    return axes == SST_IN_BODY_AXES ? self->has_vehicle : axes != SST_IN_NO_AXES;
}

// Whether the word is an axis port's name with its letter left off, as in `position_${axis}`.
static bool starts_axis_port(const searcher *self, const char *word, size_t length)
{
    char name[64];
    if (word[length - 1] != '_' || length >= sizeof name) {
        return false;
    }
    sst_copy(name, word, length);
    name[length] = 'y';
    return is_axis_port(self, name, length + 1, true);
}

static void search_word(const searcher *self, const char *word, size_t length, bool is_called)
{
    bool is_function =
        sst_among_words(word, length, axis_functions) && (is_called || memchr(word, '_', length));
    if (sst_among_words(word, length, stage_commands)) {
        refuse(self, word, length,
               "uses the stage's own numbers, or other code, which the conversion may change");
    } else if (self->turns && (is_function || sst_among_words(word, length, axis_commands))) {
        refuse(self, word, length, axis_problem);
    }
}

static void search_string(const searcher *self, sst_program_token string)
{
    const char *end = string.start + string.length;
    for (const char *word = string.start; word < end;) {
        size_t length = 0;
        while (word + length < end &&
               (isalnum((unsigned char)word[length]) || word[length] == '_')) {
            length++;
        }

        if (length && self->turns &&
            (is_axis_port(self, word, length, word + length == end) ||
             starts_axis_port(self, word, length))) {
            refuse(self, word, length, axis_problem);
        } else if (length) {
            search_word(self, word, length, word[length] == '(');
        }
        word += length ? length : 1;
    }
}

// In get(id, port) and set(id, port, value), a port that is no plain string may be any port.
static void search_port_argument(const searcher *self, const sst_pieces *pieces, size_t call)
{
    int depth = 0;
    size_t at = call + 1;
    for (; at < pieces->count && !(depth == 1 && sst_piece_is(pieces, at, ",")); at++) {
        depth += sst_piece_is(pieces, at, "( [ {") - sst_piece_is(pieces, at, ") ] }");
        if (depth == 0) {
            return;
        }
    }

    if (at + 1 >= pieces->count) {
        return;
    }
    sst_program_token port = pieces->items[at + 1];
    if (port.kind != SST_TOKEN_STRING || memchr(port.start, '$', port.length) ||
        !sst_piece_is(pieces, at + 2, ", )")) {
        refuse(self, pieces->items[call].start, pieces->items[call].length,
               "is given a port whose name is computed, and may be that of a world axis");
    }
}

// A tree's drive_to is safe where it names a prim, which is turned with the rest.
static bool drives_to_a_prim(const sst_pieces *pieces, size_t action)
{
    if (sst_piece_is(pieces, action - 1, "/")) { // The closing tag.
        return true;
    }
    for (size_t at = action; at + 2 < pieces->count && !sst_piece_is(pieces, at, ">"); at++) {
        if (sst_piece_is(pieces, at, "target")) {
            sst_program_token target = pieces->items[at + 2];
            return !memchr(target.start, ';', target.length) && *target.start != '{';
        }
    }
    return false;
}

static void search_text(const searcher *self, const char *text)
{
    sst_pieces pieces = sst_pieces_of(text, self->language);
    for (size_t i = 0; i < pieces.count; i++) {
        sst_program_token piece = pieces.items[i];
        bool is_called = sst_piece_is(&pieces, i + 1, "(");
        if (piece.kind == SST_TOKEN_STRING) {
            // The program's own ports may have any names.
            bool own =
                sst_piece_is(&pieces, i - 2, "input output") && sst_piece_is(&pieces, i - 1, "(");
            if (!own) {
                search_string(self, piece);
            }
        } else if (self->language == SST_IN_XML && sst_piece_is(&pieces, i, "drive_to") &&
                   drives_to_a_prim(&pieces, i)) {
            continue;
        } else if (piece.kind == SST_TOKEN_WORD) {
            search_word(self, piece.start, piece.length, is_called);
        }
        if (self->turns && is_called && sst_piece_is(&pieces, i, "get set") &&
            !sst_piece_is(&pieces, i - 1, ". fn")) {
            search_port_argument(self, &pieces, i);
        }
    }
    free(pieces.items);
}

static void search_file(searcher self, const char *path)
{
    sst_arena arena = {0};
    const char *built_in = sst_built_in_library(&arena);
    bool is_prelude =
        built_in && sst_file_is_within(path, sst_file_join(&arena, built_in, "scripting"));
    bool is_tree = sst_has_extension(path, ".xml") || sst_has_extension(path, ".btxml");
    sst_name name = sst_name_of(self.flat->stage->context, path);
    sst_file file;
    if (!is_prelude && (is_tree || sst_has_extension(path, ".rhai")) &&
        sst_map_add(self.searched, SST_KEY(name), 0) && sst_file_read(path, &file) == 0) {
        sst_source source = {.name = name, .text = file.bytes, .size = file.size};
        self.file = &source;
        self.language = is_tree ? SST_IN_XML : SST_IN_RHAI;
        search_text(&self, file.bytes);
        sst_source_free(&source);
        sst_file_close(&file);
    }
    sst_arena_free(&arena);
}

// A script may be handed the name of a port.
static void search_parameters(const searcher *self, const sst_prim *prim, const sst_spec *spec)
{
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it; it = it->next) {
        const char *text = sst_value_text(sst_spec_get(it, sst_key_default));
        if (text && sst_starts_with(it->name, "lunco:param:") &&
            is_axis_port(self, text, strlen(text), true)) {
            sst_prim_report(prim, it->name, &sst_rule_layout_program, "'%s' %s", text,
                            axis_problem);
        }
    }
}

void sst_layout_judge_scripts(sst_restructuring *whole, const sst_flat *flat)
{
    searcher self = {.flat = flat, .turns = flat->units.up == 1, .searched = &whole->searched};
    for (size_t i = 0; i < flat->prims.count; i++) {
        self.has_vehicle |= sst_prim_has_api(flat->prims.items[i].prim, "PhysxVehicleWheelAPI");
    }

    for (size_t i = 0; i < flat->prims.count; i++) {
        self.prim = flat->prims.items[i].prim;
        if (self.turns) {
            search_parameters(&self, self.prim, flat->prims.items[i].spec);
        }

        const char *code = sst_inline_source(self.prim, &self.language);
        if (code && self.language != SST_IN_MODELICA) {
            search_text(&self, code);
        }
        sst_names files = sst_layout_script_files(whole, self.prim);
        for (size_t k = 0; k < files.count; k++) {
            search_file(self, files.items[k]);
        }
    }
}
