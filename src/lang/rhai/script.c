// Compiled scripts, and the names that they and their preludes define.
#include "lang/rhai/parse/syntax.h"

enum { LARGEST_SOURCE = 1 << 24 };

// In place of an overload's key, this key marks a name as defined at all.
static const uint64_t any_overload = UINT64_MAX;

// A key for one overload. An address fits in the low 48 bits.
static uint64_t overload_key(const rhai_symbol *this_type, size_t arity)
{
    return SST_KEY(this_type) ^ (uint64_t)arity << 48;
}

bool sst_rhai_add_definition(sst_rhai_function *function)
{
    sst_rhai_script *script = function->script;
    uint64_t name = SST_KEY(function->name);
    sst_map_at(&script->definitions, name, any_overload)->pointer = function;
    sst_word *place =
        sst_map_at(&script->definitions, name, overload_key(function->this_type, function->arity));
    bool is_new = !place->pointer;
    place->pointer = function;
    function->name->has_typed_method |= function->this_type != NULL;
    SST_PUSH(&script->named, function);
    return is_new;
}

static const sst_rhai_function *find_overload(const sst_rhai_script *script,
                                              const rhai_symbol *name, uint64_t overload)
{
    const sst_rhai_function *function = NULL;
    for (; script && !function; script = script->prelude) {
        function = sst_map_get(&script->definitions, SST_KEY(name), overload).constant;
    }
    return function;
}

const sst_rhai_function *sst_rhai_resolve(const sst_rhai_script *script, const rhai_symbol *name,
                                          const rhai_symbol *this_type, size_t arity)
{
    if (arity > RHAI_MOST_ARGUMENTS) {
        return NULL;
    }
    return find_overload(script, name, overload_key(this_type, arity));
}

bool sst_rhai_defines(const sst_rhai_script *script, const rhai_symbol *name)
{
    return find_overload(script, name, any_overload);
}

const sst_rhai_script *sst_rhai_global_owner(const sst_rhai_script *script, const rhai_symbol *name)
{
    while (script && !sst_map_get(&script->globals, SST_KEY(name), 0).number) {
        script = script->prelude;
    }
    return script;
}

// About what a compiled script takes.
static size_t script_bytes(const sst_rhai_script *script)
{
    enum { BYTES_PER_SOURCE_BYTE = 8 };
    return RHAI_SCRIPT_BYTES + BYTES_PER_SOURCE_BYTE * script->source.size;
}

static void note_origin(sst_rhai_script *script, uint32_t function_at, rhai_value captures)
{
    const sst_source *source = &script->source;
    uint64_t hash = sst_hash_pair(sst_hash_bytes(source->name, strlen(source->name)),
                                  sst_hash_bytes(source->text, source->size));
    if (captures.type == SST_RHAI_MAP) {
        sst_text names = {0};
        for (size_t i = 0; i < sst_rhai_count(captures); i++) {
            sst_text_add(&names, sst_rhai_item(captures, i).type == SST_RHAI_CELL ? "&" : "=");
            sst_text_add(&names, sst_rhai_key(captures, i).string->bytes);
            sst_text_add(&names, " ");
        }
        script->function_at = function_at;
        script->captures = sst_arena_text(&script->arena, sst_text_string(&names), names.count);
        hash = sst_hash_pair(hash + function_at, sst_hash_bytes(script->captures, names.count));
        free(names.items);
    }
    script->identity = hash;
    rhai_link_add(&script->vm->scripts, &script->link);
}

// Compiles a fragment if `captures` is a map, and otherwise a whole script.
static sst_rhai_script *compile(sst_rhai *vm, const sst_source *source, uint32_t function_at,
                                rhai_value captures)
{
    sst_rhai_script *script = sst_allocate(1, sizeof *script);
    *script = (sst_rhai_script){.references = 1, .vm = vm, .serial = ++vm->last_serial};

    // A source that is too large is not copied; it is refused below.
    size_t size = source->size <= LARGEST_SOURCE ? source->size : 0;
    script->source.name = sst_arena_text(&script->arena, source->name, strlen(source->name));
    script->source.text = sst_arena_text(&script->arena, size ? source->text : "", size);
    script->source.size = size;
    rhai_count_bytes(0, script_bytes(script));
    note_origin(script, function_at, captures);

    rhai_scope scope = {0};
    rhai_parser parser = {.vm = vm, .scope = &scope};
    sst_rhai_lexer_start(&parser.lexer, script, function_at);
    if (size != source->size) {
        sst_rhai_syntax_error(&parser.lexer, 0, "a script may have at most %d MiB",
                              LARGEST_SOURCE >> 20);
    }

    bool is_fragment = captures.type == SST_RHAI_MAP;
    const rhai_node *tree;
    if (is_fragment) {
        tree = sst_rhai_parse_fragment(&parser, function_at != 0, captures);
    } else {
        tree = sst_rhai_parse_script(&parser);
    }
    script->top_level = tree->function;

    if (!parser.lexer.failed && !is_fragment) {
        sst_rhai_note_keys(tree);
    }
    if (!parser.lexer.failed) {
        sst_rhai_compile_function(&parser, tree);
    }

    if (parser.lexer.failed) {
        sst_rhai_script_free(script);
        script = NULL;
    }
    sst_rhai_lexer_free(&parser.lexer);
    sst_arena_free(&parser.arena);
    return script;
}

sst_rhai_script *sst_rhai_compile(sst_rhai *vm, const char *name, const char *text, size_t size,
                                  sst_rhai_script *prelude)
{
    sst_rhai_script *script =
        compile(vm, &(sst_source){.name = name, .text = text, .size = size}, 0, sst_rhai_unit());
    if (script) {
        script->prelude = rhai_keep_script(prelude);
        script->identity = sst_hash_pair(script->identity, prelude ? prelude->identity : 0);
    }
    return script;
}

sst_rhai_script *sst_rhai_compile_fragment(sst_rhai *vm, const sst_source *source,
                                           uint32_t function_at, rhai_value captures)
{
    SST_ASSERT(captures.type == SST_RHAI_MAP);
    return compile(vm, source, function_at, captures);
}

void sst_rhai_mark_library(sst_rhai_script *script)
{
    script->is_library = true;
}

void sst_rhai_script_free(sst_rhai_script *script)
{
    // Freeing a script releases its prelude, which may then be freed in turn.
    while (script && --script->references == 0) {
        for (size_t i = 0; i < script->functions.count; i++) {
            const sst_rhai_function *function = script->functions.items[i];
            for (size_t k = 0; k < function->constant_count; k++) {
                sst_rhai_release(function->constants[k]);
            }
        }

        sst_rhai_script *prelude = script->prelude;
        rhai_count_bytes(script_bytes(script), 0);
        rhai_link_remove(&script->link);
        free((void *)script->functions.items);
        free((void *)script->named.items);
        free(script->passed_keys.items);
        sst_map_free(&script->definitions);
        sst_map_free(&script->globals);
        sst_source_free(&script->source);
        sst_arena_free(&script->arena);
        free(script);
        script = prelude;
    }
}

const sst_rhai_function *sst_rhai_find(const sst_rhai_script *script, const char *name,
                                       size_t arity)
{
    const rhai_symbol *symbol = sst_rhai_known_symbol(script->vm, name);
    return symbol ? sst_rhai_resolve(script, symbol, NULL, arity) : NULL;
}

void sst_rhai_suggest_functions(const sst_rhai_script *script, sst_suggestion *nearest)
{
    for (; script; script = script->prelude) {
        for (size_t i = 0; i < script->named.count; i++) {
            const char *name = rhai_name(script->named.items[i]->name);
            if (!sst_equal(name, nearest->wanted)) {
                sst_suggest(nearest, name);
            }
        }
    }
}

sst_location sst_rhai_function_place(const sst_rhai_function *function)
{
    if (!function || function->script->is_library) {
        return (sst_location){0};
    }
    return (sst_location){&function->script->source, function->offset};
}

bool sst_rhai_function_at(const sst_rhai_script *script, size_t index,
                          sst_rhai_signature *signature)
{
    if (index >= script->named.count) {
        return false;
    }
    const sst_rhai_function *function = script->named.items[index];
    *signature = (sst_rhai_signature){
        rhai_name(function->name), function->arity, {&script->source, function->offset}};
    return true;
}
