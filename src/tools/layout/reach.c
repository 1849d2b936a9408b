// Keeping the files of programs, and of the library, within reach of a layout in another folder.
//
// Files stay where they are, so a program in a file still finds its own imports. Only the layer
// moves, and with it the folder from which an inline program imports, and the folders that lunco://
// and twin:// mean.
#include "tools/convert/inline_programs.h"
#include "tools/layout/layout.h"
#include "tools/layout/program_text.h"
#include "tools/pack/rules.h"
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/twin_path.h"

// In an inline import, this byte stands before and after the absolute folder that the import starts
// from, until it is known which layer of the layout holds the program.
#define FOLDER_MARK '\1'

// ---- Inline programs ----

// Whether the token is the path in `import "path"` or in <include path="path">.
static bool is_import(const sst_program_tokens *tokens, size_t at, sst_text_language language)
{
    if (tokens->items[at].kind != SST_TOKEN_STRING) {
        return false;
    }
    if (language == SST_IN_XML) {
        return sst_program_token_is(tokens, at - 3, "include") &&
               sst_program_token_is(tokens, at - 2, "path");
    }
    return sst_program_token_is(tokens, at - 1, "import");
}

static bool is_relative(const char *path)
{
    return *path != '/' && !strstr(path, "://");
}

// Marks each relative import of an inline program with the folder that it starts from now.
static void mark_imports(sst_restructuring *layout, const sst_flat *flat, sst_flat_prim target,
                         const char *code, sst_text_language language)
{
    sst_program_tokens tokens = sst_program_tokenize(code, language);
    sst_text marked = {0};
    const char *copied = code;
    const char *folder =
        sst_file_folder(&layout->arena, sst_inline_origin(target.prim, &layout->arena));
    for (size_t i = 0; i < tokens.count; i++) {
        sst_program_token token = tokens.items[i];
        const char *path = sst_arena_text(&flat->layer->arena, token.start, token.length);
        if (is_import(&tokens, i, language) && is_relative(path)) {
            sst_text_append(&marked, copied, (size_t)(token.start - copied));
            sst_text_format(&marked, "%c%s%c", FOLDER_MARK, folder, FOLDER_MARK);
            copied = token.start + (sst_starts_with(path, "./") ? 2 : 0);
        }
    }

    if (marked.count) {
        sst_text_add(&marked, copied);
        sst_draft_note(
            (sst_draft){flat->layer, sst_flat_property(flat, target.spec, SST_SOURCE_CODE)},
            sst_key_default, SST_TYPE_STRING, sst_text_string(&marked));
    }
    free(marked.items);
    free(tokens.items);
}

// Whether a name in inline source is that of a file, or of a Modelica class, beside the scene.
static bool is_beside(const char *folder, sst_program_token token, sst_text_language language)
{
    sst_arena arena = {0};
    const char *path =
        sst_file_join(&arena, folder, sst_arena_text(&arena, token.start, token.length));
    bool found = false;
    if (token.kind == SST_TOKEN_STRING) {
        found = *token.start != '/' && sst_file_exists(path) && !sst_folder_exists(path);
    } else if (token.kind == SST_TOKEN_WORD && language == SST_IN_MODELICA) {
        found = sst_file_exists(sst_arena_format(&arena, "%s.mo", path)) ||
                sst_file_exists(sst_arena_format(&arena, "%s/package.mo", path));
    }
    sst_arena_free(&arena);
    return found;
}

// Only imports are rewritten. Any other file that inline source names is sought beside the scene.
static void check_inline_names(sst_restructuring *layout, const sst_prim *prim, const char *code,
                               sst_text_language language)
{
    const char *folder = sst_file_folder(
        &layout->arena, sst_asset_file(&layout->arena, layout->stage->assets->root));
    bool stays = !layout->packed && sst_equal(folder, layout->folder);
    sst_program_tokens tokens = sst_program_tokenize(code, language);
    for (size_t i = 0; i < tokens.count; i++) {
        sst_program_token token = tokens.items[i];
        bool defines = sst_program_token_is(&tokens, i - 1, "model block class package end");
        if (language == SST_IN_RHAI && sst_program_token_is(&tokens, i, "import") &&
            i + 1 < tokens.count && tokens.items[i + 1].kind != SST_TOKEN_STRING) {
            sst_prim_report(prim, SST_SOURCE_CODE, &sst_rule_layout_reach,
                            "the path of an import is computed, so it cannot be made to start from "
                            "the layout; put the program in a file of its own");
        } else if (!stays && !defines && !is_import(&tokens, i, language) &&
                   is_beside(folder, token, language)) {
            sst_prim_report(prim, SST_SOURCE_CODE, &sst_rule_layout_reach,
                            "'%.*s' is found beside the scene, and would not be beside the layout; "
                            "put the program in a file of its own",
                            (int)token.length, token.start);
        }
    }
    free(tokens.items);
}

// Replaces each marked folder by the way to it from `folder`, where the program's layer goes.
static void finish_imports(sst_restructuring *layout, sst_draft attribute, const char *code,
                           const char *folder)
{
    sst_text text = {0};
    for (const char *open = strchr(code, FOLDER_MARK); open; open = strchr(code, FOLDER_MARK)) {
        const char *close = strchr(open + 1, FOLDER_MARK);
        if (!close) {
            break;
        }

        const char *start = sst_arena_text(&layout->arena, open + 1, (size_t)(close - open - 1));
        const char *way = sst_file_relative(&layout->arena, folder, start);
        if (strpbrk(way, "\"'`\\&<\n")) {
            sst_report(&layout->stage->context->findings, &sst_rule_layout_reach, (sst_location){0},
                       NULL,
                       "an inline program cannot import through '%s', which has a sign that its "
                       "text would misread; put the program in a file of its own",
                       way);
        }

        sst_text_append(&text, code, (size_t)(open - code));
        sst_text_format(&text, "%s%s", way, sst_ends_with(way, "/") ? "" : "/");
        code = close + 1;
    }

    sst_text_add(&text, code);
    sst_draft_note(attribute, sst_key_default, SST_TYPE_STRING, sst_text_string(&text));
    free(text.items);
}

// ---- The library and the twin ----

static bool same_folder(const char *a, const char *b)
{
    return a && b ? sst_equal(a, b) : a == b;
}

// A file in the layout's folder, from which to look for the nearest library or twin.
static const char *entry_place(sst_restructuring *layout)
{
    return sst_file_join(&layout->arena, layout->folder, "entry");
}

// Whether lunco:// would mean another folder from the layout. A library that was asked for is asked
// for again at a run, and a package carries its own.
static bool library_changes(sst_restructuring *layout)
{
    const char *root = sst_asset_file(&layout->arena, layout->stage->assets->root);
    return !layout->packed && !layout->stage->assets->library &&
           !same_folder(sst_nearest_library(&layout->arena, root),
                        sst_nearest_library(&layout->arena, entry_place(layout)));
}

static bool twin_changes(sst_restructuring *layout)
{
    return !same_folder(sst_nearest_twin(&layout->arena, layout->stage->assets->root->path),
                        sst_nearest_twin(&layout->arena, entry_place(layout)));
}

// The first string of a script that names a file in a library or a twin which the layout would not
// find; NULL where there is none.
static const char *lost_address(sst_restructuring *layout, const char *text,
                                sst_text_language language)
{
    const char *root = sst_asset_file(&layout->arena, layout->stage->assets->root);
    bool loses_library = library_changes(layout) && sst_nearest_library(&layout->arena, root);
    bool loses_twin = twin_changes(layout);

    const char *found = NULL;
    sst_program_tokens tokens = sst_program_tokenize(text, language);
    for (size_t i = 0; i < tokens.count && !found; i++) {
        sst_program_token token = tokens.items[i];
        bool in_library =
            sst_starts_with(token.start, "lunco://") ||
            (language == SST_IN_RHAI && is_import(&tokens, i, language) && *token.start == '/');
        if (token.kind == SST_TOKEN_STRING &&
            ((in_library && loses_library) ||
             (sst_starts_with(token.start, "twin://") && loses_twin))) {
            found = sst_arena_text(&layout->arena, token.start, token.length);
        }
    }
    free(tokens.items);
    return found;
}

// Where the library changes, its folder of that name around the scene or around the layout. NULL
// where the library stays, or neither has such a folder.
static const char *changed_folder(sst_restructuring *layout, const char *name)
{
    const char *places[] = {sst_asset_file(&layout->arena, layout->stage->assets->root),
                            entry_place(layout)};
    for (size_t i = 0; i < SST_COUNT(places) && library_changes(layout); i++) {
        const char *library = sst_nearest_library(&layout->arena, places[i]);
        const char *folder = library ? sst_file_join(&layout->arena, library, name) : NULL;
        if (folder && sst_folder_exists(folder)) {
            return folder;
        }
    }
    return NULL;
}

// A file or folder that a program takes from the library or the twin, and would not find from the
// layout; NULL where there is none.
static const char *lost_to_program(sst_restructuring *layout, const sst_prim *prim)
{
    sst_text_language language = SST_IN_RHAI;
    const char *code = sst_inline_source(prim, &language);
    const char *file = sst_layout_source_file(layout, prim);
    bool is_modelica = code ? language == SST_IN_MODELICA : file && sst_has_extension(file, ".mo");
    if (is_modelica) {
        // A model's own folder is searched anyway.
        const char *models = changed_folder(layout, "models");
        bool is_there = models && file && sst_equal(sst_file_folder(&layout->arena, file), models);
        return is_there ? NULL : models;
    }

    if (!code && !(file && sst_is_script_file(file, &language))) {
        return NULL;
    }

    const char *lost = changed_folder(layout, "scripting/prelude");
    if (!lost && code) {
        lost = lost_address(layout, code, language);
    }
    sst_names files = sst_layout_script_files(layout, prim);
    for (size_t i = 0; i < files.count && !lost; i++) {
        sst_file text;
        if (sst_is_script_file(files.items[i], &language) &&
            sst_file_read(files.items[i], &text) == 0) {
            lost = lost_address(layout, text.bytes, language);
            sst_file_close(&text);
        }
    }
    return lost;
}

void sst_layout_keep_reach(sst_restructuring *layout, const sst_flat *flat)
{
    bool surroundings_change = library_changes(layout) || twin_changes(layout);
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim target = flat->prims.items[i];
        const char *lost = surroundings_change ? lost_to_program(layout, target.prim) : NULL;
        if (lost) {
            sst_prim_report(target.prim, NULL, &sst_rule_layout_reach,
                            "'%s' is in a library or a twin that the scene and the layout would "
                            "not share",
                            lost);
        }

        sst_text_language language;
        const char *code = sst_inline_source(target.prim, &language);
        if (code) {
            check_inline_names(layout, target.prim, code, language);
        }
        if (code && language != SST_IN_MODELICA) {
            mark_imports(layout, flat, target, code, language);
        }
    }
}

// ---- A layer in its place ----

typedef struct {
    sst_restructuring *layout;
    const char *folder;
    bool library_changes, twin_changes;
} layer_move;

// The file of an address that would mean another file from the layout; otherwise the address
// itself.
static const char *pin_address(const layer_move *move, sst_name address)
{
    sst_stage *stage = move->layout->stage;
    bool in_twin = sst_starts_with(address, "twin://");
    bool changes = in_twin ? move->twin_changes : move->library_changes;
    if (!changes) {
        return address;
    }

    const sst_asset *asset = sst_assets_resolve(stage->assets, stage->root_layer, address).asset;
    if (!asset) {
        return address;
    }

    // The built-in library is found from anywhere, unless the new surroundings hide the file.
    sst_arena *arena = &move->layout->arena;
    const char *built_in = sst_built_in_library(arena);
    if (!in_twin && built_in && sst_file_is_within(asset->path, built_in)) {
        const char *nearest = sst_nearest_library(arena, entry_place(move->layout));
        const char *inner = address + strlen("lunco://");
        if (!nearest || !sst_file_exists(sst_file_join(arena, nearest, inner))) {
            return address;
        }
    }
    return sst_asset_address(arena, asset);
}

static sst_name make_relative(void *user, const sst_asset_use *use)
{
    const layer_move *move = user;
    const char *path = use->path;
    if (sst_starts_with(path, "lunco://") || sst_starts_with(path, "twin://")) {
        path = pin_address(move, path);
    }
    if (*path == '/') {
        path = sst_file_relative(&move->layout->arena, move->folder, path);
    }
    return sst_name_of(move->layout->stage->context, path);
}

void sst_layout_relocate(sst_restructuring *layout, sst_layer *layer, const char *folder)
{
    layer_move move = {layout, folder, library_changes(layout), twin_changes(layout)};
    sst_layer_visit_assets(layer, make_relative, &move);
    for (sst_spec *spec = layer->root; spec; spec = (sst_spec *)sst_spec_walk(spec)) {
        bool is_code = spec->kind == SST_SPEC_ATTRIBUTE && sst_equal(spec->name, SST_SOURCE_CODE);
        const char *code = is_code ? sst_value_text(sst_spec_get(spec, sst_key_default)) : NULL;
        if (code && strchr(code, FOLDER_MARK)) {
            finish_imports(layout, (sst_draft){layer, spec}, code, folder);
        }
    }
}
