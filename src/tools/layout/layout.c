// Naming the layers of a layout, and tying them together.
#include "tools/layout/layout.h"

#include "physics/usd/author.h"
#include "tools/layout/specs.h"
#include "usd/layer/asset_paths.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    sst_restructuring it;
    sst_layout_files files;
} writer;

sst_layer *sst_restructuring_layer(sst_restructuring *self)
{
    sst_layer *layer = sst_layer_create(self->stage->context, self->stage->root_layer->source.name);
    SST_PUSH(&self->layers, layer);
    return layer;
}

static const sst_path *child_path(const writer *self, const sst_path *parent, const char *name)
{
    sst_context *context = self->it.stage->context;
    return sst_path_append(context, parent, SST_PATH_PRIM, sst_name_of(context, name));
}

static sst_layout_file *add_file(writer *self, const char *name, const sst_path *top)
{
    sst_layout_file *file = &self->files.items[self->files.count++];
    *file = (sst_layout_file){name, sst_restructuring_layer(&self->it)};
    sst_draft root = {file->layer, file->layer->root};
    const sst_layer *source = self->it.stage->root_layer;

    // Only the entry layer says what the asset is, but all must agree on time.
    for (const sst_field *field = source->root->fields; field; field = field->next) {
        bool timing =
            field->key == sst_key_timeCodesPerSecond || field->key == sst_key_framesPerSecond;
        if (timing || (self->files.count == 1 && !sst_is_arc_key(field->key))) {
            sst_spec_set(file->layer, root.spec, field->key, field->value);
        }
    }

    sst_draft_note(root, "defaultPrim", SST_TYPE_TOKEN, top->name);
    sst_draft_note(root, "upAxis", SST_TYPE_TOKEN, "Z");
    sst_draft_number(root, "metersPerUnit", SST_TYPE_DOUBLE, 1);
    sst_draft_number(root, "kilogramsPerUnit", SST_TYPE_DOUBLE, 1);
    return file;
}

static const char *from_payloads(writer *self, const sst_layout_file *file)
{
    return sst_arena_format(&self->it.arena, ".%s", strchr(file->name, '/'));
}

static void plan_prop(writer *self, const char *stem, const char *extension)
{
    static const struct {
        const char *scope, *suffix;
    } stores[] = {{"Meshes", "_obj"}, {"Looks", ""}, {"Visuals", "_trans"}};
    sst_arena *arena = &self->it.arena;
    add_file(self, sst_arena_format(arena, "payloads/%s_base%s", stem, extension), self->it.top);
    add_file(self, sst_arena_format(arena, "payloads/%s_physics%s", stem, extension), self->it.top);
    sst_layout_file *file =
        add_file(self, sst_arena_format(arena, "payloads/%s_meshes.usdc", stem), self->it.top);
    sst_draft_prim(file->layer, self->it.top, "Xform");
    for (size_t i = 0; i < SST_COUNT(stores); i++) {
        sst_draft scope =
            sst_draft_prim(file->layer, child_path(self, self->it.top, stores[i].scope), "Scope");
        if (i != SST_MATERIALS) {
            sst_draft_text(scope, "token", "visibility", "invisible");
        }
        self->it.stores[i] =
            (sst_store){file->layer, scope.spec, from_payloads(self, file), stores[i].suffix};
    }
}

static void plan_robot(writer *self, const char *extension)
{
    static const struct {
        const char *scope, *file;
    } stores[] = {
        {"Geometries", "geometries"}, {"Materials", "materials"}, {"Instances", "instances"}};
    sst_arena *arena = &self->it.arena;
    add_file(self, sst_arena_format(arena, "payloads/base%s", extension), self->it.top);
    add_file(self, sst_arena_format(arena, "payloads/Physics/physics%s", extension), self->it.top);
    for (size_t i = 0; i < SST_COUNT(stores); i++) {
        const sst_path *scope = child_path(self, &sst_root_path, stores[i].scope);
        sst_layout_file *file = add_file(self,
                                         sst_arena_format(arena, "payloads/%s%s", stores[i].file,
                                                          i == SST_SHAPES ? ".usdc" : extension),
                                         scope);
        self->it.stores[i] =
            (sst_store){file->layer, sst_draft_prim(file->layer, scope, "Scope").spec,
                        from_payloads(self, file), ""};
    }
}

static void plan(writer *self, const char *entry, sst_layout layout)
{
    const char *extension = strrchr(entry, '.');
    add_file(self, entry, self->it.top);
    if (layout == SST_ISAAC_PROP) {
        plan_prop(self, sst_arena_text(&self->it.arena, entry, (size_t)(extension - entry)),
                  extension);
    } else {
        plan_robot(self, extension);
    }

    for (size_t part = 0; part < SST_PARTS; part++) {
        const char *name = part == SST_PHYSICS ? "_PhysicsOfInstances" : "_Prototypes";
        while (sst_stage_prim(self->it.stage, child_path(self, &sst_root_path, name))) {
            name = sst_arena_format(&self->it.arena, "%s_", name);
        }
        sst_layer *layer = sst_restructuring_layer(&self->it);
        self->it.stores[SST_OWN_STORE + part] = (sst_store){
            layer, sst_layer_prim(layer, child_path(self, &sst_root_path, name)), "", ""};
    }
}

// Variants with nothing in them are kept in the base layer alone.
static bool says_something(const sst_spec *spec, bool base)
{
    bool any = spec->fields || spec->type_name || spec->kind == SST_SPEC_RELATIONSHIP ||
               (spec->kind == SST_SPEC_PRIM && spec->specifier != SST_OVER) ||
               (base && spec->kind == SST_SPEC_VARIANT);
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *it = sst_spec_first(spec, family); it && !any; it = it->next) {
            any = says_something(it, base);
        }
    }
    return any;
}

static void copy_contents(sst_layer *layer, sst_spec *to, const sst_spec *from, bool base)
{
    SST_VECTOR(sst_name) sets = {0};
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *it = sst_spec_first(from, family); it; it = it->next) {
            if (says_something(it, base)) {
                copy_contents(layer, sst_spec_copy(layer, to, it, (sst_rebasing){0}), it, base);
                if (family == SST_VARIANT_SETS) {
                    SST_PUSH(&sets, it->name);
                }
            }
        }
    }
    sst_spec_prepend(layer, to, sst_key_variantSetNames, SST_TYPE_STRING, (const void *)sets.items,
                     sets.count);
    free((void *)sets.items);
}

static sst_name note_use(void *used, const sst_asset_use *use)
{
    const sst_spec *spec = use->spec;
    while (spec && spec->kind != SST_SPEC_VARIANT) {
        spec = spec->parent;
    }
    sst_map_at(used, SST_KEY(use->path), 0)->number |= !spec;
    return use->path;
}

static void add_reference(writer *self, sst_layer *layer, sst_spec *spec, const char *file,
                          const sst_path *prim)
{
    sst_arc arc = {sst_name_of(self->it.stage->context, file), prim, .retiming = SST_NO_RETIMING};
    sst_spec_prepend(layer, spec, sst_key_references, SST_TYPE_REFERENCE, &arc, 1);
}

static sst_name into_payloads(void *user, const sst_asset_use *use)
{
    writer *self = user;
    return sst_is_arc_key(use->key)
               ? sst_name_of(self->it.stage->context,
                             sst_arena_format(&self->it.arena, "./payloads%s", use->path + 1))
               : use->path;
}

static void fill(writer *self, const sst_parts *parts)
{
    for (size_t part = 0; part < SST_PARTS; part++) {
        sst_layer *layer = self->files.items[part].layer;
        const sst_store *store = &self->it.stores[SST_OWN_STORE + part];
        copy_contents(layer, layer->root, parts->layers[part]->root, part == SST_BASE);
        store->scope->specifier = says_something(store->scope, false) ? SST_CLASS : SST_OVER;
        copy_contents(layer, layer->root, store->layer->root, false);
    }
    sst_layer_prim(self->files.items[SST_PHYSICS].layer, self->it.top);
}

// The physics is a sublayer, and no payload, so that joints can name any root prim.
static void tie_entry(writer *self, const sst_layer *roots)
{
    sst_layer *entry = self->files.items[SST_ENTRY].layer;
    sst_layer_visit_assets(entry, into_payloads, self);
    const sst_field *order = sst_spec_field(roots->root, sst_key_primOrder);
    if (order) {
        sst_spec_set(entry, entry->root, order->key, order->value);
    }

    sst_draft_sublayer(
        entry, sst_arena_format(&self->it.arena, "./%s", self->files.items[SST_PHYSICS].name));
    for (const sst_spec *it = sst_spec_first(roots->root, SST_CHILDREN); it; it = it->next) {
        const sst_spec *in_base =
            sst_spec_find(self->files.items[SST_BASE].layer->root, SST_CHILDREN, it->name);
        if (in_base) {
            sst_spec *own = sst_spec_like(entry, entry->root, it);
            own->specifier = it->specifier;
            own->type_name = it->type_name;
            add_reference(
                self, entry, own,
                sst_arena_format(&self->it.arena, "./%s", self->files.items[SST_BASE].name),
                sst_spec_path(entry->context, it));
        }
    }
    sst_draft_note((sst_draft){entry, sst_layer_prim(entry, self->it.top)}, "kind", SST_TYPE_TOKEN,
                   "component");
}

// A layout must reach each of its layers, whichever variants are selected.
static void tie_stores(writer *self)
{
    sst_layer *base = self->files.items[SST_BASE].layer;
    sst_map used = {0};
    sst_layer_visit_assets(base, note_use, &used);
    for (size_t i = SST_PARTS; i < self->files.count; i++) {
        const char *file = sst_name_of(base->context, from_payloads(self, &self->files.items[i]));
        if (!sst_map_get(&used, SST_KEY(file), 0).number) {
            const char *name = sst_arena_format(
                &self->it.arena, "_%s", sst_layer_default_path(self->files.items[i].layer)->name);
            sst_spec *holder = sst_layer_prim(base, child_path(self, &sst_root_path, name));
            holder->specifier = SST_CLASS;
            add_reference(self, base, holder, file, NULL);
        }
    }
    sst_map_free(&used);
}

// With no default prim, the first root that can be moved, or else the first that is defined.
static const sst_path *choose_top(const sst_stage *stage)
{
    const sst_path *stated = sst_layer_default_path(stage->root_layer);
    const sst_prim *found = sst_stage_prim(stage, stated ? sst_path_ancestor(stated, 1) : NULL);
    for (int pass = 0; pass < 2 && !found; pass++) {
        for (const sst_prim *it = stage->root->first_child; it && !found; it = it->next) {
            found = it->in_scene && !sst_starts_with(it->type_name, "Phys") &&
                            (pass || sst_prim_is(it, "Xformable"))
                        ? it
                        : NULL;
        }
    }
    return found ? found->path : NULL;
}

static sst_status restructure(writer *self, const char *output, sst_layout layout)
{
    sst_arena *arena = &self->it.arena;
    sst_stage *stage = self->it.stage;
    sst_findings *findings = &stage->context->findings;
    if (!sst_is_layer_name(output)) {
        sst_report(findings, &sst_rule_output_format, (sst_location){0}, NULL,
                   "the extension of '%s' does not say what to write", output);
        return SST_ERROR_ARGUMENT;
    }

    self->it.top = choose_top(stage);
    if (!self->it.top) {
        sst_report(findings, &sst_rule_missing_prim, sst_layer_at(stage->root_layer, 0), NULL,
                   "the stage has no prim to be the asset's root");
        return SST_ERROR_INPUT;
    }

    self->it.packed = sst_has_extension(output, ".usdz");
    const char *name = sst_file_name(output);
    self->it.folder = sst_file_folder(arena, sst_file_absolute(arena, output));
    plan(self,
         self->it.packed
             ? sst_arena_format(arena, "%.*s.usda", (int)(strlen(name) - strlen(".usdz")), name)
             : name,
         layout);

    sst_parts parts;
    if (!sst_layout_vary(&self->it, &parts) || (findings->errors && !stage->keep_going)) {
        return SST_ERROR_INPUT;
    }

    fill(self, &parts);
    tie_entry(self, parts.layers[SST_BASE]);
    tie_stores(self);
    return sst_layout_save(&self->it, &self->files, output);
}

sst_status sst_convert_layout(const char *input, const char *output, sst_layout layout,
                              const sst_open_options *options)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    writer self = {.it.options = &given};
    sst_status opened = sst_stage_open(input, &given, &self.it.stage);
    if (!self.it.stage) {
        return opened;
    }

    sst_status status = restructure(&self, output, layout);
    sst_findings_flush(&self.it.stage->context->findings);
    for (size_t i = 0; i < self.it.layers.count; i++) {
        sst_layer_destroy(self.it.layers.items[i]);
    }

    for (size_t i = 0; i < self.it.stages.count; i++) {
        sst_stage_close(self.it.stages.items[i]);
    }
    free((void *)self.it.layers.items);
    free((void *)self.it.stages.items);
    sst_map_free(&self.it.stored);
    sst_map_free(&self.it.imports);
    sst_map_free(&self.it.searched);
    sst_map_free(&self.it.names_taken);
    sst_arena_free(&self.it.arena);
    sst_stage_close(self.it.stage);
    return status ? status : opened;
}
