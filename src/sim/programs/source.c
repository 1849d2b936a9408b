// Where a program's text comes from: a driver's id, a file or inline text; and places in that text.
#include <errno.h>

#include "sim/programs/lifecycle.h"
#include "sim/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/resolve/opinions.h"

static const char inline_name[] = "(inline source)";
static const char *const source_attributes[] = {"info:id", "info:sourceAsset", "info:sourceCode"};
enum { BY_ID, BY_ASSET, BY_CODE };

sst_program *sst_program_create(sst_runtime *runtime, sst_entity *entity)
{
    sst_program *program = sst_allocate(1, sizeof *program);
    *program = (sst_program){.runtime = runtime,
                             .findings = runtime->findings,
                             .path = entity ? entity->path : NULL,
                             .period = runtime->tick,
                             .period_ticks = 1,
                             .entity = entity,
                             .owner = entity};
    return program;
}

void sst_program_destroy(sst_program *program)
{
    if (!program) {
        return;
    }
    if (program->compiled) {
        program->backend->release(program);
    }

    json_decref(program->parameters);
    json_decref(program->result);
    sst_signals_clear(&program->inbox);
    free(program->inbox.items);
    sst_source_free(&program->source);
    sst_map_free(&program->by_name);
    free((void *)program->members.items);
    free((void *)program->inputs.items);
    free((void *)program->outputs.items);
    free((void *)program->files.items);
    sst_arena_free(&program->arena);
    free(program);
}

// How many characters of a quoted string stand for its next byte: c, \n or \x41.
static int spelt_length(const char *at)
{
    if (at[0] != '\\') {
        return 1;
    }
    return at[1] == 'x' ? 4 : 2;
}

// The place in the layer of one byte of a string that is written there, between quotes.
static sst_location place_in_layer(const sst_program *program, uint32_t wanted)
{
    sst_location where = sst_prim_location(program->prim, source_attributes[BY_CODE]);
    const char *text = where.source ? where.source->text : NULL;
    if (!text) {
        return where;
    }

    const char *end = text + where.source->size;
    const char *at = text + where.offset;
    while (at < end && *at != '"' && *at != '\'') {
        at++;
    }

    bool triple_quoted = end - at > 2 && at[1] == at[0] && at[2] == at[0];
    at += triple_quoted ? 3 : 1;

    for (uint32_t i = 0; i < wanted && at + 1 < end; i++) {
        // The layer's reader drops the carriage return of a line ending.
        bool dropped = at[0] == '\r' && program->source.text[i] != '\r';
        at += dropped + spelt_length(at);
    }
    if (at < end) {
        where.offset = (uint32_t)(at - text);
    }
    return where;
}

bool sst_program_report(const sst_program *program, const sst_rule *rule, sst_location where,
                        const char *format, ...)
{
    if (program->prim && !where.source) {
        where = sst_prim_location(program->prim, NULL);
    } else if (program->prim && program->inlined && sst_equal(where.source->name, inline_name)) {
        where = place_in_layer(program, (uint32_t)SST_MIN(where.offset, program->source.size));
    } else if (!where.source && program->source.name) {
        where.source = &program->source;
    }

    va_list arguments;
    va_start(arguments, format);
    sst_vreport(program->findings, rule, where, program->path, format, arguments);
    va_end(arguments);
    return false;
}

void sst_program_watch(sst_program *program, const char *file)
{
    sst_watched *watched = sst_runtime_watch(program->runtime, file);
    for (size_t i = 0; i < program->files.count; i++) {
        if (program->files.items[i] == watched) {
            return;
        }
    }
    SST_PUSH(&program->files, watched);
}

const char *sst_program_library(const sst_program *program)
{
    return sst_runtime_library(program->runtime, program->file);
}

void **sst_program_shared(const sst_program *program, const sst_backend *backend)
{
    sst_runtime *runtime = program->runtime;
    sst_word *slot = sst_map_at(&runtime->programs->shared, SST_KEY(backend), 0);
    if (!slot->pointer) {
        slot->pointer = SST_NEW(&runtime->arena, void *, 1);
    }
    return (void **)slot->pointer;
}

void sst_programs_free(sst_program_set *programs)
{
    for (size_t i = 0; i < programs->all.count; i++) {
        sst_program_destroy(programs->all.items[i]);
    }
    for (const sst_backend *const *backend = sst_backends; *backend; backend++) {
        void **shared = sst_map_get(&programs->shared, SST_KEY(*backend), 0).pointer;
        if (shared && *shared && (*backend)->release_shared) {
            (*backend)->release_shared(*shared);
        }
    }
    free((void *)programs->all.items);
    sst_map_free(&programs->shared);
}

void sst_program_emit(sst_program *program, const char *name, json_t *value)
{
    sst_runtime_emit(program->runtime, program->owner, name, value, "info");
}

const sst_backend *sst_backend_for(const char *file)
{
    for (const sst_backend *const *backend = sst_backends; *backend; backend++) {
        for (const char *const *end = (*backend)->extensions; end && *end; end++) {
            if (sst_has_extension(file, *end)) {
                return *backend;
            }
        }
    }
    return NULL;
}

static bool choose_backend(sst_program *program, const char *file, sst_location where)
{
    program->backend = sst_backend_for(file);
    if (program->backend) {
        return true;
    }

    sst_text known = {0};
    for (const sst_backend *const *backend = sst_backends; *backend; backend++) {
        for (const char *const *end = (*backend)->extensions; end && *end; end++) {
            sst_text_format(&known, "%s%s", known.count ? ", " : "", *end);
        }
    }

    const char *dot = strrchr(sst_file_name(file), '.');
    const char *subject = dot ? "the extension " : "a file with no extension";
    sst_program_report(program, &sst_rule_program_backend, where,
                       "%s%s names no language; the extensions are %s", subject, dot ? dot : "",
                       sst_text_string(&known));
    free(known.items);
    return false;
}

static bool load(sst_program *program, const char *file, const char *name, sst_location where)
{
    program->file = sst_runtime_name(program->runtime, file);
    sst_program_watch(program, file);
    if (program->runtime->purpose == SST_TO_LIST_FILES && program->backend->native) {
        return false; // Compiling it would start an interpreter, and name no more files.
    }

    size_t size = 0;
    const char *text = NULL;
    if (!program->backend->binary) {
        text = sst_runtime_read(program->runtime, file, &size);
        if (!text) {
            return sst_program_report(program, &sst_rule_program_source, where,
                                      "cannot read %s: %s", name, strerror(errno));
        }
    }
    program->source =
        (sst_source){.name = sst_runtime_name(program->runtime, name), .text = text, .size = size};
    return true;
}

bool sst_program_from_file(sst_program *program, const char *file)
{
    return choose_backend(program, file, (sst_location){0}) &&
           load(program, sst_file_absolute(&program->arena, file), file, (sst_location){0});
}

// Inline text is Rhai unless it starts as a tree or a Modelica class does.
static const char *language_of(const char *text)
{
    static const char *const classes[] = {"model ", "block ", "class ", "package ", "within "};
    text += strspn(text, " \t\r\n");
    while (sst_starts_with(text, "//")) {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\r\n");
    }

    for (size_t i = 0; i < SST_COUNT(classes); i++) {
        if (sst_starts_with(text, classes[i])) {
            return "inline.mo";
        }
    }
    return *text == '<' ? "inline.btxml" : "inline.rhai";
}

bool sst_program_from_text(sst_program *program, const char *text, const char *extension)
{
    program->inlined = true;
    program->source = (sst_source){.name = inline_name,
                                   .text = sst_runtime_name(program->runtime, text),
                                   .size = strlen(text)};
    const char *name =
        extension ? sst_arena_format(&program->arena, "inline%s", extension) : language_of(text);
    return choose_backend(program, name, (sst_location){0});
}

bool sst_program_from_file_or_text(sst_program *program, const char *file, const char *text)
{
    if (file) {
        return sst_program_from_file(program, file);
    }
    return sst_program_from_text(program, text, NULL);
}

typedef struct {
    sst_name authored;
    const sst_layer *layer;
} asset_value;

// False after reporting that the attribute holds no asset path.
static bool read_asset_path(sst_program *program, const sst_prim *prim, const char *attribute,
                            asset_value *found)
{
    sst_value_source source = sst_resolve_source(&(sst_resolver){.arena = &program->arena},
                                                 sst_cursor_for(prim, attribute), false);
    sst_value value = sst_prim_value(prim, attribute, SST_DEFAULT_TIME, &program->arena);
    if (value.type != SST_TYPE_ASSET || value.shape != SST_SINGLE || !source.opinion) {
        return sst_program_report(program, &sst_rule_program_source,
                                  sst_prim_location(prim, attribute),
                                  "%s must be of type asset, as in @./file@", attribute);
    }
    *found = (asset_value){sst_value_text(value), source.opinion->layer};
    return true;
}

static const sst_asset *find_asset(sst_program *program, const sst_prim *prim,
                                   const char *attribute, asset_value value)
{
    sst_resolved found = sst_assets_resolve(prim->stage->assets, value.layer, value.authored);
    if (!found.asset) {
        sst_program_report(program, &sst_rule_program_source, sst_prim_location(prim, attribute),
                           "the source @%s@ %s", value.authored, found.problem);
    }
    return found.asset;
}

const char *sst_program_asset(sst_program *program, const sst_prim *prim, const char *attribute)
{
    asset_value value = {0};
    if (!read_asset_path(program, prim, attribute, &value)) {
        return NULL;
    }
    const sst_asset *asset = find_asset(program, prim, attribute, value);
    if (!asset) {
        return NULL;
    }

    const char *file = sst_asset_file(&program->arena, asset);
    sst_program_watch(program, file);
    return file;
}

static bool from_asset(sst_program *program)
{
    const sst_prim *prim = program->prim;
    sst_location where = sst_prim_location(prim, source_attributes[BY_ASSET]);
    asset_value value = {0};
    if (!read_asset_path(program, prim, source_attributes[BY_ASSET], &value) ||
        !choose_backend(program, value.authored, where)) {
        return false;
    }

    program->layer = value.layer;
    const sst_asset *asset = find_asset(program, prim, source_attributes[BY_ASSET], value);
    return asset && load(program, sst_asset_file(&program->arena, asset), asset->name, where);
}

static bool from_driver(sst_program *program, const char *id)
{
    sst_suggestion nearest = {.wanted = id};
    for (const sst_backend *const *backend = sst_drivers; *backend; backend++) {
        if (sst_equal((*backend)->name, id)) {
            program->backend = *backend;
            program->driver = id;
            return true;
        }
        sst_suggest(&nearest, (*backend)->name);
    }
    return sst_program_report(program, &sst_rule_program_backend,
                              sst_prim_location(program->prim, source_attributes[BY_ID]),
                              "there is no driver '%s'%s", id, sst_suggestion_text(&nearest).text);
}

// NULL where it is not populated; empty where it holds something other than text.
static const char *source_text(sst_program *program, int kind)
{
    if (!sst_prim_has_value(program->prim, source_attributes[kind])) {
        return NULL;
    }
    const char *text = sst_value_text(
        sst_prim_value(program->prim, source_attributes[kind], SST_DEFAULT_TIME, &program->arena));
    if (!text) {
        return "";
    }
    return *text ? text : NULL;
}

bool sst_program_from_prim(sst_program *program)
{
    static const char selector[] = "info:implementationSource";
    const sst_prim *prim = program->prim;
    const char *chosen = sst_prim_text(prim, selector, SST_DEFAULT_TIME, "sourceAsset");
    if (program->runtime->departures.code_selects_itself && !sst_prim_has_value(prim, selector) &&
        !source_text(program, BY_ASSET) && source_text(program, BY_CODE)) {
        chosen = "sourceCode";
    }

    int kind = BY_ID;
    while (kind <= BY_CODE && !sst_equal(source_attributes[kind] + strlen("info:"), chosen)) {
        kind++;
    }

    if (kind > BY_CODE) {
        return sst_program_report(program, &sst_rule_program_arm, sst_prim_location(prim, selector),
                                  "%s is id, sourceAsset or sourceCode, not '%s'", selector,
                                  chosen);
    }

    for (int other = BY_ID; other <= BY_CODE; other++) {
        if (other != kind && source_text(program, other)) {
            return sst_program_report(
                program, &sst_rule_program_arm, sst_prim_location(prim, source_attributes[other]),
                "%s is populated, but %s selects %s", source_attributes[other], selector, chosen);
        }
    }

    const char *text = source_text(program, kind);
    if (!text || (!*text && kind != BY_ASSET)) {
        return sst_program_report(program, &sst_rule_program_arm,
                                  sst_prim_location(prim, source_attributes[kind]),
                                  "the program has no %s", source_attributes[kind]);
    }

    const char *part = sst_prim_text(prim, "info:sourceAsset:subIdentifier", SST_DEFAULT_TIME, "");
    program->sub_identifier = *part ? part : NULL;

    switch (kind) {
    case BY_ID:
        return from_driver(program, text);
    case BY_ASSET:
        return from_asset(program);
    default:
        return sst_program_from_text(program, text, NULL);
    }
}
