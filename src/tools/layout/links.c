// Keeping the files of programs, and of the library, within reach of a layout in another folder.
//
// Files stay where they are, so a program in a file still finds its own imports. What moves is the
// layer: the start of an inline program's imports, and the folders that lunco:// and twin:// mean.
#include "sim/runtime/inputs.h"
#include "tools/layout/layout.h"
#include "tools/layout/program_text.h"
#include "tools/pack/rules.h"
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/twin_path.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

// In an inline import, stands before and after the absolute folder that the import starts from,
// until it is known which layer of the layout holds the program.
#define FOLDER_MARK '\1'

static const char source_code[] = "info:sourceCode";

// ---- The files that a script uses ----

// Whether the piece is the path in `import "path"` or in <include path="path">.
static bool is_import(const sst_pieces *pieces, size_t at, sst_text_language language)
{
    if (pieces->items[at].kind != SST_TOKEN_STRING) {
        return false;
    }
    if (language == SST_IN_XML) {
        return sst_piece_is(pieces, at - 3, "include") && sst_piece_is(pieces, at - 2, "path");
    }
    return sst_piece_is(pieces, at - 1, "import");
}

static bool is_relative(const char *path)
{
    return *path != '/' && !strstr(path, "://");
}

static const sst_layer *layer_of(const sst_prim *prim, const char *attribute, sst_arena *arena)
{
    sst_value_source source =
        sst_resolve_source(&(sst_resolver){.arena = arena}, sst_cursor_for(prim, attribute), false);
    return source.opinion ? source.opinion->layer : prim->stage->root_layer;
}

static const char *inline_folder(const sst_prim *prim, sst_arena *arena)
{
    sst_assets *assets = prim->stage->assets;
    const sst_asset *origin = sst_assets_origin(assets, layer_of(prim, source_code, arena));
    return sst_file_folder(arena, sst_asset_file(arena, origin ? origin : assets->root));
}

static bool is_script(const char *file)
{
    return sst_has_extension(file, ".rhai") || sst_has_extension(file, ".btxml") ||
           sst_has_extension(file, ".xml");
}

typedef SST_VECTOR(sst_name) file_list;

static void add_with_imports(sst_restructuring *self, const char *script, file_list *files)
{
    sst_context *context = self->stage->context;
    sst_name key = sst_name_of(context, script);
    const sst_names *known = sst_map_get(&self->imports, SST_KEY(key), 0).constant;
    if (!known) {
        sst_open_options options = *self->options;
        options.library = sst_assets_library(self->stage->assets, &self->arena);
        sst_inputs inputs = {0};
        sst_inputs_of_file(&inputs, script, &options);
        sst_name *names = SST_NEW(&self->arena, sst_name, inputs.program_files.count);
        for (size_t i = 0; i < inputs.program_files.count; i++) {
            names[i] = sst_name_of(context, inputs.program_files.items[i]);
        }
        sst_names found = {names, inputs.program_files.count};
        known = sst_arena_copy(&self->arena, &found, sizeof found);
        sst_map_at(&self->imports, SST_KEY(key), 0)->constant = known;
        sst_inputs_free(&inputs);
    }

    SST_PUSH(files, key);
    for (size_t i = 0; i < known->count; i++) {
        SST_PUSH(files, known->items[i]);
    }
}

// NULL where an import of an inline program leads nowhere.
static const char *imported_file(sst_restructuring *self, const sst_prim *prim, const char *path,
                                 sst_text_language language)
{
    sst_arena *arena = &self->arena;
    if (language == SST_IN_RHAI) {
        path = sst_arena_format(arena, "%s%s%s", *path == '/' ? "lunco:/" : "", path,
                                strchr(sst_file_name(path), '.') ? "" : ".rhai");
    }
    const sst_asset *asset =
        sst_assets_resolve(prim->stage->assets, layer_of(prim, source_code, arena),
                           sst_name_of(prim->stage->context, path))
            .asset;
    return asset ? sst_asset_file(arena, asset) : NULL;
}

// NULL where the prim names no file as its program, or that file is missing.
static const char *source_file(sst_restructuring *self, const sst_prim *prim)
{
    static const char name[] = "info:sourceAsset";
    if (!sst_prim_has_api(prim, "LunCoProgramAPI") || !sst_prim_has_value(prim, name)) {
        return NULL;
    }
    sst_name path = sst_value_text(sst_prim_value(prim, name, SST_DEFAULT_TIME, &self->arena));
    const sst_layer *layer = layer_of(prim, name, &self->arena);
    const sst_asset *asset =
        path ? sst_assets_resolve(prim->stage->assets, layer, path).asset : NULL;
    return asset ? sst_asset_file(&self->arena, asset) : NULL;
}

typedef struct {
    sst_restructuring *whole;
    const char *path;
    file_list *files;
} prelude;

static void add_prelude_file(void *user, const char *name)
{
    const prelude *folder = user;
    if (sst_has_extension(name, ".rhai")) {
        add_with_imports(folder->whole, sst_file_join(&folder->whole->arena, folder->path, name),
                         folder->files);
    }
}

sst_names sst_layout_script_files(sst_restructuring *self, const sst_prim *prim)
{
    file_list files = {0};
    const char *file = source_file(self, prim);
    if (file && is_script(file)) {
        add_with_imports(self, file, &files);
    }

    sst_text_language language;
    const char *code = sst_inline_source(prim, &language);
    if (code && language != SST_IN_MODELICA) {
        sst_pieces pieces = sst_pieces_of(code, language);
        for (size_t i = 0; i < pieces.count; i++) {
            sst_program_token piece = pieces.items[i];
            if (is_import(&pieces, i, language)) {
                const char *path = sst_arena_text(&self->arena, piece.start, piece.length);
                file = imported_file(self, prim, path, language);
                if (file) {
                    add_with_imports(self, file, &files);
                }
            }
        }

        free(pieces.items);

        // Every script has the prelude of the library.
        const char *library = sst_assets_library(self->stage->assets, &self->arena);
        if (library) {
            prelude folder = {self, sst_file_join(&self->arena, library, "scripting/prelude"),
                              &files};
            sst_folder_list(folder.path, add_prelude_file, &folder);
        }
    }
    sst_names result = {(const sst_name *)SST_KEEP(&self->arena, &files), files.count};
    free((void *)files.items);
    return result;
}

// ---- Inline programs ----

static void mark_imports(sst_restructuring *self, const sst_flat *flat, sst_flat_prim it,
                         const char *code, sst_text_language language)
{
    sst_pieces pieces = sst_pieces_of(code, language);
    sst_text marked = {0};
    const char *copied = code;
    for (size_t i = 0; i < pieces.count; i++) {
        sst_program_token piece = pieces.items[i];
        const char *path = sst_arena_text(&flat->layer->arena, piece.start, piece.length);
        if (is_import(&pieces, i, language) && is_relative(path)) {
            sst_text_append(&marked, copied, (size_t)(piece.start - copied));
            sst_text_format(&marked, "%c%s%c", FOLDER_MARK, inline_folder(it.prim, &self->arena),
                            FOLDER_MARK);
            copied = piece.start + (sst_starts_with(path, "./") ? 2 : 0);
        }
    }

    if (marked.count) {
        sst_text_add(&marked, copied);
        sst_draft_note((sst_draft){flat->layer, sst_flat_property(flat, it.spec, source_code)},
                       sst_key_default, SST_TYPE_STRING, sst_text_string(&marked));
    }
    free(marked.items);
    free(pieces.items);
}

// Whether a name in inline source is that of a file, or of a Modelica class, beside the scene.
static bool is_beside(const char *folder, sst_program_token piece, sst_text_language language)
{
    sst_arena arena = {0};
    const char *path =
        sst_file_join(&arena, folder, sst_arena_text(&arena, piece.start, piece.length));
    bool found = false;
    if (piece.kind == SST_TOKEN_STRING) {
        found = *piece.start != '/' && sst_file_exists(path) && !sst_folder_exists(path);
    } else if (piece.kind == SST_TOKEN_WORD && language == SST_IN_MODELICA) {
        found = sst_file_exists(sst_arena_format(&arena, "%s.mo", path)) ||
                sst_file_exists(sst_arena_format(&arena, "%s/package.mo", path));
    }
    sst_arena_free(&arena);
    return found;
}

// Only imports are rewritten. Any other file that inline source names is sought beside the scene.
static void judge_inline(sst_restructuring *self, const sst_prim *prim, const char *code,
                         sst_text_language language)
{
    const char *folder =
        sst_file_folder(&self->arena, sst_asset_file(&self->arena, self->stage->assets->root));
    bool stays = !self->packed && sst_equal(folder, self->folder);
    sst_pieces pieces = sst_pieces_of(code, language);
    for (size_t i = 0; i < pieces.count; i++) {
        sst_program_token piece = pieces.items[i];
        bool defines = sst_piece_is(&pieces, i - 1, "model block class package end");
        if (language == SST_IN_RHAI && sst_piece_is(&pieces, i, "import") && i + 1 < pieces.count &&
            pieces.items[i + 1].kind != SST_TOKEN_STRING) {
            sst_prim_report(prim, source_code, &sst_rule_layout_reach,
                            "the path of an import is computed, so it cannot be made to start from "
                            "the layout; put the program in a file of its own");
        } else if (!stays && !defines && !is_import(&pieces, i, language) &&
                   is_beside(folder, piece, language)) {
            sst_prim_report(prim, source_code, &sst_rule_layout_reach,
                            "'%.*s' is found beside the scene, and would not be beside the layout; "
                            "put the program in a file of its own",
                            (int)piece.length, piece.start);
        }
    }
    free(pieces.items);
}

static void finish_imports(sst_restructuring *self, sst_draft attribute, const char *code,
                           const char *folder)
{
    sst_text text = {0};
    for (const char *open, *close;
         (open = strchr(code, FOLDER_MARK)) && (close = strchr(open + 1, FOLDER_MARK));
         code = close + 1) {
        const char *start = sst_arena_text(&self->arena, open + 1, (size_t)(close - open - 1));
        const char *way = sst_file_relative(&self->arena, folder, start);
        if (strpbrk(way, "\"'`\\&<\n")) {
            sst_report(&self->stage->context->findings, &sst_rule_layout_reach, (sst_location){0},
                       NULL,
                       "an inline program cannot import through '%s', which has a sign that its "
                       "text would misread; put the program in a file of its own",
                       way);
        }
        sst_text_append(&text, code, (size_t)(open - code));
        sst_text_format(&text, "%s%s", way, sst_ends_with(way, "/") ? "" : "/");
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

static const char *entry_place(sst_restructuring *self)
{
    return sst_file_join(&self->arena, self->folder, "entry");
}

// A library that was asked for is asked for again at a run, and a package carries its own.
static bool library_changes(sst_restructuring *self)
{
    const char *root = sst_asset_file(&self->arena, self->stage->assets->root);
    return !self->packed && !self->stage->assets->library &&
           !same_folder(sst_nearest_library(&self->arena, root),
                        sst_nearest_library(&self->arena, entry_place(self)));
}

static bool twin_changes(sst_restructuring *self)
{
    return !same_folder(sst_nearest_twin(&self->arena, self->stage->assets->root->path),
                        sst_nearest_twin(&self->arena, entry_place(self)));
}

// The first piece of a script that names something in the library or the twin; NULL where none
// does.
static const char *lost_address(sst_restructuring *self, const char *text,
                                sst_text_language language)
{
    const char *root = sst_asset_file(&self->arena, self->stage->assets->root);
    bool loses_library = library_changes(self) && sst_nearest_library(&self->arena, root);
    bool loses_twin = twin_changes(self);
    const char *found = NULL;
    sst_pieces pieces = sst_pieces_of(text, language);
    for (size_t i = 0; i < pieces.count && !found; i++) {
        sst_program_token piece = pieces.items[i];
        bool in_library =
            sst_starts_with(piece.start, "lunco://") ||
            (language == SST_IN_RHAI && is_import(&pieces, i, language) && *piece.start == '/');
        if (piece.kind == SST_TOKEN_STRING &&
            ((in_library && loses_library) ||
             (sst_starts_with(piece.start, "twin://") && loses_twin))) {
            found = sst_arena_text(&self->arena, piece.start, piece.length);
        }
    }
    free(pieces.items);
    return found;
}

// The folder of that name in the library around the scene or the layout; NULL where neither has
// one.
static const char *changed_folder(sst_restructuring *self, const char *name)
{
    const char *places[] = {sst_asset_file(&self->arena, self->stage->assets->root),
                            entry_place(self)};
    for (size_t i = 0; i < SST_COUNT(places) && library_changes(self); i++) {
        const char *library = sst_nearest_library(&self->arena, places[i]);
        const char *folder = library ? sst_file_join(&self->arena, library, name) : NULL;
        if (folder && sst_folder_exists(folder)) {
            return folder;
        }
    }
    return NULL;
}

// What a program takes from the library or the twin, and would not find from the layout.
static const char *lost_to_program(sst_restructuring *self, const sst_prim *prim)
{
    sst_text_language language = SST_IN_RHAI;
    const char *code = sst_inline_source(prim, &language);
    const char *file = source_file(self, prim);
    if (code ? language == SST_IN_MODELICA : file && sst_has_extension(file, ".mo")) {
        // A model's own folder is searched anyway.
        const char *models = changed_folder(self, "models");
        bool is_there = models && file && sst_equal(sst_file_folder(&self->arena, file), models);
        return is_there ? NULL : models;
    }

    if (!code && !(file && is_script(file))) {
        return NULL;
    }

    const char *lost = changed_folder(self, "scripting/prelude");
    lost = lost || !code ? lost : lost_address(self, code, language);
    sst_names files = sst_layout_script_files(self, prim);
    for (size_t i = 0; i < files.count && !lost; i++) {
        sst_file text;
        if (is_script(files.items[i]) && sst_file_read(files.items[i], &text) == 0) {
            bool is_rhai = sst_has_extension(files.items[i], ".rhai");
            lost = lost_address(self, text.bytes, is_rhai ? SST_IN_RHAI : SST_IN_XML);
            sst_file_close(&text);
        }
    }
    return lost;
}

void sst_layout_keep_reach(sst_restructuring *self, const sst_flat *flat)
{
    bool surroundings_change = library_changes(self) || twin_changes(self);
    for (size_t i = 0; i < flat->prims.count; i++) {
        sst_flat_prim it = flat->prims.items[i];
        const char *lost = surroundings_change ? lost_to_program(self, it.prim) : NULL;
        if (lost) {
            sst_prim_report(it.prim, NULL, &sst_rule_layout_reach,
                            "'%s' is in a library or a twin that the scene and the layout would "
                            "not share",
                            lost);
        }

        sst_text_language language;
        const char *code = sst_inline_source(it.prim, &language);
        if (code) {
            judge_inline(self, it.prim, code, language);
        }
        if (code && language != SST_IN_MODELICA) {
            mark_imports(self, flat, it, code, language);
        }
    }
}

// ---- A layer in its place ----

typedef struct {
    sst_restructuring *whole;
    const char *folder;
    bool library_changes, twin_changes;
} relocation;

// The file of an address that would mean another from the layout; otherwise the address itself.
static const char *pinned(const relocation *to, sst_name address)
{
    sst_stage *stage = to->whole->stage;
    bool in_twin = sst_starts_with(address, "twin://");
    if (in_twin ? !to->twin_changes : !to->library_changes) {
        return address;
    }

    const sst_asset *asset = sst_assets_resolve(stage->assets, stage->root_layer, address).asset;
    if (!asset) {
        return address;
    }

    // The built-in library is found from anywhere, unless the new surroundings hide the file.
    sst_arena *arena = &to->whole->arena;
    const char *built_in = sst_built_in_library(arena);
    if (!in_twin && built_in && sst_file_is_within(asset->path, built_in)) {
        const char *nearest = sst_nearest_library(arena, entry_place(to->whole));
        const char *inner = address + strlen("lunco://");
        if (!nearest || !sst_file_exists(sst_file_join(arena, nearest, inner))) {
            return address;
        }
    }
    return sst_asset_address(arena, asset);
}

static sst_name make_relative(void *user, const sst_asset_use *use)
{
    const relocation *to = user;
    const char *path = use->path;
    if (sst_starts_with(path, "lunco://") || sst_starts_with(path, "twin://")) {
        path = pinned(to, path);
    }
    if (*path == '/') {
        path = sst_file_relative(&to->whole->arena, to->folder, path);
    }
    return sst_name_of(to->whole->stage->context, path);
}

void sst_layout_relocate(sst_restructuring *self, sst_layer *layer, const char *folder)
{
    relocation to = {self, folder, library_changes(self), twin_changes(self)};
    sst_layer_visit_assets(layer, make_relative, &to);
    for (sst_spec *it = layer->root; it; it = (sst_spec *)sst_spec_walk(it)) {
        bool is_code = it->kind == SST_SPEC_ATTRIBUTE && sst_equal(it->name, source_code);
        const char *code = is_code ? sst_value_text(sst_spec_get(it, sst_key_default)) : NULL;
        if (code && strchr(code, FOLDER_MARK)) {
            finish_imports(self, (sst_draft){layer, it}, code, folder);
        }
    }
}
