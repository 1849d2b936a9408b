// Naming the layers of a layout, and connecting them by arcs.
#include "tools/layout/layout.h"

#include "physics/usd/author.h"
#include "tools/convert/convert.h"
#include "usd/layer/asset_paths.h"
#include "usd/layer/specs.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

sst_layer *sst_restructuring_layer(sst_restructuring *layout)
{
    sst_layer *layer =
        sst_layer_create(layout->stage->context, layout->stage->root_layer->source.name);
    SST_PUSH(&layout->layers, layer);
    return layer;
}

static const sst_path *child_path(const sst_restructuring *layout, const sst_path *parent,
                                  const char *name)
{
    sst_context *context = layout->stage->context;
    return sst_path_append(context, parent, SST_PATH_PRIM, sst_name_of(context, name));
}

// Adds a file whose layer has its metadata, with `top` for its default prim.
static sst_layout_file *add_file(sst_restructuring *layout, const char *name, const sst_path *top)
{
    sst_layout_file *file = &layout->files.items[layout->files.count++];
    *file = (sst_layout_file){name, sst_restructuring_layer(layout)};
    sst_draft root = {file->layer, file->layer->root};
    const sst_layer *source = layout->stage->root_layer;

    // Only the entry layer says what the asset is, but all must agree on time.
    for (const sst_field *field = source->root->fields; field; field = field->next) {
        bool timing =
            field->key == sst_key_timeCodesPerSecond || field->key == sst_key_framesPerSecond;
        if (timing || (layout->files.count == 1 && !sst_is_arc_key(field->key))) {
            sst_spec_set(file->layer, root.spec, field->key, field->value);
        }
    }

    sst_draft_note(root, "defaultPrim", SST_TYPE_TOKEN, top->name);
    sst_draft_note(root, "upAxis", SST_TYPE_TOKEN, "Z");
    sst_draft_number(root, "metersPerUnit", SST_TYPE_DOUBLE, 1);
    sst_draft_number(root, "kilogramsPerUnit", SST_TYPE_DOUBLE, 1);
    return file;
}

// The name of a file under payloads/, as seen from that folder.
static const char *from_payloads(sst_restructuring *layout, const sst_layout_file *file)
{
    return sst_arena_format(&layout->arena, ".%s", strchr(file->name, '/'));
}

static void plan_prop(sst_restructuring *layout, const char *stem, const char *extension)
{
    static const struct {
        const char *scope, *suffix;
    } stores[] = {{"Meshes", "_obj"}, {"Looks", ""}, {"Visuals", "_trans"}};
    sst_arena *arena = &layout->arena;
    add_file(layout, sst_arena_format(arena, "payloads/%s_base%s", stem, extension), layout->top);
    add_file(layout, sst_arena_format(arena, "payloads/%s_physics%s", stem, extension),
             layout->top);
    sst_layout_file *file =
        add_file(layout, sst_arena_format(arena, "payloads/%s_meshes.usdc", stem), layout->top);
    sst_draft_prim(file->layer, layout->top, "Xform");
    for (size_t i = 0; i < SST_COUNT(stores); i++) {
        sst_draft scope =
            sst_draft_prim(file->layer, child_path(layout, layout->top, stores[i].scope), "Scope");
        if (i != SST_MATERIALS) {
            sst_draft_text(scope, "token", "visibility", "invisible");
        }
        layout->stores[i] =
            (sst_store){file->layer, scope.spec, from_payloads(layout, file), stores[i].suffix};
    }
}

static void plan_robot(sst_restructuring *layout, const char *extension)
{
    static const struct {
        const char *scope, *file;
    } stores[] = {
        {"Geometries", "geometries"}, {"Materials", "materials"}, {"Instances", "instances"}};
    sst_arena *arena = &layout->arena;
    add_file(layout, sst_arena_format(arena, "payloads/base%s", extension), layout->top);
    add_file(layout, sst_arena_format(arena, "payloads/Physics/physics%s", extension), layout->top);
    for (size_t i = 0; i < SST_COUNT(stores); i++) {
        const sst_path *scope = child_path(layout, &sst_root_path, stores[i].scope);
        sst_layout_file *file = add_file(layout,
                                         sst_arena_format(arena, "payloads/%s%s", stores[i].file,
                                                          i == SST_SHAPES ? ".usdc" : extension),
                                         scope);
        layout->stores[i] =
            (sst_store){file->layer, sst_draft_prim(file->layer, scope, "Scope").spec,
                        from_payloads(layout, file), ""};
    }
}

static void plan_files(sst_restructuring *layout, const char *entry, sst_layout kind)
{
    const char *extension = strrchr(entry, '.');
    add_file(layout, entry, layout->top);
    if (kind == SST_ISAAC_PROP) {
        plan_prop(layout, sst_arena_text(&layout->arena, entry, (size_t)(extension - entry)),
                  extension);
    } else {
        plan_robot(layout, extension);
    }

    // Each part has a store of its own, under a root name that the stage does not use.
    for (size_t part = 0; part < SST_PARTS; part++) {
        const char *name = part == SST_PHYSICS ? "_PhysicsOfInstances" : "_Prototypes";
        while (sst_stage_prim(layout->stage, child_path(layout, &sst_root_path, name))) {
            name = sst_arena_format(&layout->arena, "%s_", name);
        }
        sst_layer *layer = sst_restructuring_layer(layout);
        layout->stores[SST_OWN_STORE + part] = (sst_store){
            layer, sst_layer_prim(layer, child_path(layout, &sst_root_path, name)), "", ""};
    }
}

// Whether a spec or anything under it has an opinion. Empty variants count in the base layer only.
static bool has_opinions(const sst_spec *spec, bool base)
{
    bool any = spec->fields || spec->type_name || spec->kind == SST_SPEC_RELATIONSHIP ||
               (spec->kind == SST_SPEC_PRIM && spec->specifier != SST_OVER) ||
               (base && spec->kind == SST_SPEC_VARIANT);
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(spec, family); child && !any;
             child = child->next) {
            any = has_opinions(child, base);
        }
    }
    return any;
}

static void copy_contents(sst_layer *layer, sst_spec *to, const sst_spec *from, bool base)
{
    SST_VECTOR(sst_name) sets = {0};
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(from, family); child; child = child->next) {
            if (has_opinions(child, base)) {
                copy_contents(layer, sst_spec_copy(layer, to, child, (sst_rebasing){0}), child,
                              base);
                if (family == SST_VARIANT_SETS) {
                    SST_PUSH(&sets, child->name);
                }
            }
        }
    }
    sst_spec_prepend(layer, to, sst_key_variantSetNames, SST_TYPE_STRING, (const void *)sets.items,
                     sets.count);
    free((void *)sets.items);
}

// Records in `used`, by asset path, whether that path is used outside all variants.
static sst_name note_use(void *used, const sst_asset_use *use)
{
    const sst_spec *spec = use->spec;
    while (spec && spec->kind != SST_SPEC_VARIANT) {
        spec = spec->parent;
    }
    sst_map_at(used, SST_KEY(use->path), 0)->number |= !spec;
    return use->path;
}

static void add_reference(sst_restructuring *layout, sst_layer *layer, sst_spec *spec,
                          const char *file, const sst_path *prim)
{
    sst_arc arc = {sst_name_of(layout->stage->context, file), prim, .retiming = SST_NO_RETIMING};
    sst_spec_prepend(layer, spec, sst_key_references, SST_TYPE_REFERENCE, &arc, 1);
}

// The stores were named from payloads/, but the entry layer lies one folder above that.
static sst_name into_payloads(void *user, const sst_asset_use *use)
{
    sst_restructuring *layout = user;
    return sst_is_arc_key(use->key)
               ? sst_name_of(layout->stage->context,
                             sst_arena_format(&layout->arena, "./payloads%s", use->path + 1))
               : use->path;
}

static void fill_parts(sst_restructuring *layout, const sst_parts *parts)
{
    for (size_t part = 0; part < SST_PARTS; part++) {
        sst_layer *layer = layout->files.items[part].layer;
        const sst_store *store = &layout->stores[SST_OWN_STORE + part];
        copy_contents(layer, layer->root, parts->layers[part]->root, part == SST_BASE);
        store->scope->specifier = has_opinions(store->scope, false) ? SST_CLASS : SST_OVER;
        copy_contents(layer, layer->root, store->layer->root, false);
    }
    sst_layer_prim(layout->files.items[SST_PHYSICS].layer, layout->top);
}

// The physics is a sublayer and not a payload, so that joints can name any root prim.
static void connect_entry(sst_restructuring *layout, const sst_layer *roots)
{
    sst_layer *entry = layout->files.items[SST_ENTRY].layer;
    sst_layer_visit_assets(entry, into_payloads, layout);
    const sst_field *order = sst_spec_field(roots->root, sst_key_primOrder);
    if (order) {
        sst_spec_set(entry, entry->root, order->key, order->value);
    }

    sst_draft_sublayer(
        entry, sst_arena_format(&layout->arena, "./%s", layout->files.items[SST_PHYSICS].name));

    // Each root prim references its namesake in the base layer.
    for (const sst_spec *root = sst_spec_first(roots->root, SST_CHILDREN); root;
         root = root->next) {
        const sst_spec *in_base =
            sst_spec_find(layout->files.items[SST_BASE].layer->root, SST_CHILDREN, root->name);
        if (in_base) {
            sst_spec *own = sst_spec_like(entry, entry->root, root);
            own->specifier = root->specifier;
            own->type_name = root->type_name;
            add_reference(
                layout, entry, own,
                sst_arena_format(&layout->arena, "./%s", layout->files.items[SST_BASE].name),
                sst_spec_path(entry->context, root));
        }
    }

    sst_draft_note((sst_draft){entry, sst_layer_prim(entry, layout->top)}, "kind", SST_TYPE_TOKEN,
                   "component");
}

// A layout must reach each of its layers, whichever variants are selected. So a store that only
// variants use, or that nothing uses, is referenced by a class in the base layer.
static void connect_stores(sst_restructuring *layout)
{
    sst_layer *base = layout->files.items[SST_BASE].layer;
    sst_map used = {0};
    sst_layer_visit_assets(base, note_use, &used);
    for (size_t i = SST_PARTS; i < layout->files.count; i++) {
        const char *file =
            sst_name_of(base->context, from_payloads(layout, &layout->files.items[i]));
        if (!sst_map_get(&used, SST_KEY(file), 0).number) {
            const char *name = sst_arena_format(
                &layout->arena, "_%s", sst_layer_default_path(layout->files.items[i].layer)->name);
            sst_spec *holder = sst_layer_prim(base, child_path(layout, &sst_root_path, name));
            holder->specifier = SST_CLASS;
            add_reference(layout, base, holder, file, NULL);
        }
    }
    sst_map_free(&used);
}

const sst_path *sst_layout_top(const sst_stage *stage)
{
    const sst_path *stated = sst_layer_default_path(stage->root_layer);
    const sst_prim *root = sst_stage_prim(stage, stated ? sst_path_ancestor(stated, 1) : NULL);
    if (root) {
        return root->path;
    }

    const sst_path *first = NULL;
    for (root = stage->root->first_child; root; root = root->next) {
        if (!root->in_scene || sst_starts_with(root->type_name, "Phys")) {
            continue;
        }
        if (sst_prim_is(root, "Xformable")) {
            return root->path;
        }
        if (!first) {
            first = root->path;
        }
    }
    return first;
}

static sst_status restructure(sst_restructuring *layout, const char *output, sst_layout kind)
{
    sst_arena *arena = &layout->arena;
    sst_stage *stage = layout->stage;
    sst_findings *findings = &stage->context->findings;
    if (!sst_check_output_format(findings, output)) {
        return SST_ERROR_ARGUMENT;
    }

    layout->top = layout->editor ? layout->editor->top : sst_layout_top(stage);
    if (!layout->top) {
        sst_report(findings, &sst_rule_missing_prim, sst_layer_at(stage->root_layer, 0), NULL,
                   "the stage has no prim to be the asset's root");
        return SST_ERROR_INPUT;
    }

    // The entry layer of a package is a text layer with the package's stem.
    layout->packed = sst_has_extension(output, ".usdz");
    layout->folder = sst_file_folder(arena, sst_file_absolute(arena, output));
    const char *entry = sst_file_name(output);
    if (layout->packed) {
        entry = sst_arena_format(arena, "%.*s.usda", (int)(strlen(entry) - strlen(".usdz")), entry);
    }
    plan_files(layout, entry, kind);

    sst_parts parts;
    if (!sst_layout_vary(layout, &parts) || (findings->errors && !stage->keep_going)) {
        return SST_ERROR_INPUT;
    }
    if (layout->editor && layout->editor->again) {
        return SST_OK;
    }

    fill_parts(layout, &parts);
    connect_entry(layout, parts.layers[SST_BASE]);
    connect_stores(layout);
    return sst_layout_save(layout, output);
}

static void free_restructuring(sst_restructuring *restructuring)
{
    for (size_t i = 0; i < restructuring->layers.count; i++) {
        sst_layer_destroy(restructuring->layers.items[i]);
    }
    for (size_t i = 0; i < restructuring->stages.count; i++) {
        sst_stage_close(restructuring->stages.items[i]);
    }

    free((void *)restructuring->layers.items);
    free((void *)restructuring->stages.items);
    free(restructuring->textures.items);
    sst_map_free(&restructuring->stored);
    sst_map_free(&restructuring->imports);
    sst_map_free(&restructuring->searched);
    sst_map_free(&restructuring->names_taken);
    sst_arena_free(&restructuring->arena);
}

sst_status sst_restructure(sst_stage *stage, const char *output, sst_layout kind,
                           sst_layout_editor *editor)
{
    sst_status status;
    do {
        if (editor) {
            editor->again = false;
        }
        sst_restructuring layout = {.stage = stage, .editor = editor, .options = &stage->options};
        status = restructure(&layout, output, kind);
        free_restructuring(&layout);
    } while (!status && editor && editor->again);
    return status;
}

sst_status sst_convert_layout(const char *input, const char *output, sst_layout layout,
                              const sst_open_options *options)
{
    sst_stage *stage;
    sst_status opened = sst_stage_open(input, options, &stage);
    if (!stage) {
        return opened;
    }

    sst_status status = sst_restructure(stage, output, layout, NULL);
    sst_findings_flush(&stage->context->findings);
    sst_stage_close(stage);
    return status ? status : opened;
}
