// Bringing variant sets back after flattening. Sets on unrelated prims are taken one at a time.
// Sets on one prim or its descendants are taken in every combination, since one may change what
// another does.
#include "tools/layout/layout.h"
#include "tools/pack/rules.h"
#include "usd/layer/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/export/export.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { MAX_COMPOSITIONS = 1024 };

// One variant selection, linked to the selections that were made before it.
typedef struct chosen_variant chosen_variant;
struct chosen_variant {
    const chosen_variant *outer;
    const sst_path *prim;
    sst_name set, variant;
    bool hoisted;  // The editor's root has the set, in place of `prim`.
    uint64_t edit; // What the editor made of the outer choice.
};

typedef SST_VECTOR(sst_name) variant_names;

static bool is_chosen(const chosen_variant *chosen, const sst_prim *prim, sst_name set)
{
    while (chosen && (chosen->prim != prim->path || chosen->set != set)) {
        chosen = chosen->outer;
    }
    return chosen != NULL;
}

// The first variant set of the prim for which no variant has been chosen; NULL where there is none.
static sst_name unchosen_set(const sst_prim *prim, const chosen_variant *chosen)
{
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        for (const sst_spec *set = sst_spec_first(at.spec, SST_VARIANT_SETS); set;
             set = set->next) {
            if (!is_chosen(chosen, prim, set->name)) {
                return set->name;
            }
        }
    }
    return NULL;
}

// Lists the variants of a set, and returns the selected one. Where none is selected, the empty name
// is added to the list and returned.
static sst_name list_variants(const sst_prim *prim, sst_name set, variant_names *names)
{
    sst_name selected = sst_empty_name;
    sst_map seen = {0};
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        const sst_spec *spec = sst_spec_find(at.spec, SST_VARIANT_SETS, set);
        for (const sst_spec *variant = spec ? sst_spec_first(spec, SST_CHILDREN) : NULL; variant;
             variant = variant->next) {
            if (sst_map_add(&seen, SST_KEY(variant->name), 0)) {
                SST_PUSH(names, variant->name);
            }
        }
        if (!*selected && at.spec->kind == SST_SPEC_VARIANT && at.spec->parent->name == set) {
            selected = at.spec->name;
        }
    }

    if (!*selected) {
        SST_PUSH(names, selected);
    }
    sst_map_free(&seen);
    return selected;
}

static bool has_sets_within(const sst_prim *instance)
{
    const sst_prim *top = instance->prototype;
    for (const sst_prim *prim = sst_prim_walk(top, top, true); prim;
         prim = sst_prim_walk(prim, top, true)) {
        if (unchosen_set(prim, NULL) || (prim->prototype && has_sets_within(prim))) {
            return true;
        }
    }
    return false;
}

// Composes the stage with the chosen variants. An instance with variant sets inside it is made an
// ordinary prim, since those sets could not be kept otherwise.
static sst_stage *compose(sst_restructuring *layout, const chosen_variant *chosen)
{
    SST_VECTOR(const char *) selections = {0};
    SST_VECTOR(const sst_path *) opened = {0};
    sst_open_options options = *layout->options;
    for (size_t i = 0; i < options.selection_count; i++) {
        SST_PUSH(&selections, options.selections[i]);
    }

    for (; chosen; chosen = chosen->outer) {
        SST_PUSH(&selections, sst_arena_format(&layout->arena, "%s:%s=%s",
                                               sst_path_text(layout->stage->context, chosen->prim),
                                               chosen->set, chosen->variant));
    }

    options.selections = selections.items;
    options.selection_count = selections.count;

    // Each instance that is opened may show further instances, so repeat until there is none.
    sst_stage *stage = NULL;
    size_t before;
    do {
        before = opened.count;
        sst_stage_close(stage);
        stage = sst_stage_recompose(layout->stage, &options, opened.items, opened.count);
        for (const sst_prim *prim = stage ? stage->root : NULL; prim;
             prim = sst_prim_walk(prim, stage->root, !prim->prototype)) {
            if (prim->prototype && has_sets_within(prim)) {
                SST_PUSH(&opened, prim->path);
            }
        }
    } while (opened.count > before);

    free((void *)selections.items);
    free((void *)opened.items);
    if (stage) {
        SST_PUSH(&layout->stages, stage);
    }
    return stage;
}

// The specs that one layer has at one path, one for each variant of a set.
typedef struct {
    const sst_spec **items;
    size_t count;
} spec_alternatives;

static bool all_have_field(spec_alternatives all, const sst_field *field)
{
    for (size_t i = 0; i < all.count; i++) {
        const sst_field *other = sst_spec_field(all.items[i], field->key);
        if (!other || sst_field_hash(other, NULL) != sst_field_hash(field, NULL)) {
            return false;
        }
    }
    return true;
}

// Copies to `to` whatever all the alternatives have in common.
static void copy_common(sst_layer *layer, sst_spec *to, spec_alternatives all)
{
    const sst_spec *first = all.items[0];
    to->specifier = first->specifier;
    to->type_name = first->type_name;
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->specifier != first->specifier) {
            to->specifier = SST_OVER;
        }
        if (all.items[i]->type_name != first->type_name) {
            to->type_name = NULL;
        }
    }

    for (const sst_field *field = first->fields; field; field = field->next) {
        if (all_have_field(all, field)) {
            sst_spec_set(layer, to, field->key, field->value);
        }
    }

    spec_alternatives inner = {SST_NEW(&layer->arena, const sst_spec *, all.count), all.count};
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(first, family); child; child = child->next) {
            bool shared = true;
            for (size_t i = 0; i < all.count && shared; i++) {
                const sst_spec *other = sst_spec_find(all.items[i], family, child->name);
                inner.items[i] = other;
                shared = other && (family != SST_PROPERTIES ||
                                   sst_spec_hash(other, NULL) == sst_spec_hash(child, NULL));
            }

            if (shared && family == SST_PROPERTIES) {
                sst_spec_copy(layer, to, child, (sst_rebasing){0});
            } else if (shared) {
                copy_common(layer, sst_spec_like(layer, to, child), inner);
            }
        }
    }
}

// Copies to `to` what `own` has and `common` lacks. Returns whether there was any such thing.
static bool copy_rest(sst_layer *layer, sst_spec *to, const sst_spec *own, const sst_spec *common)
{
    bool any = own->type_name != common->type_name || own->specifier != common->specifier;
    to->type_name = common->type_name ? NULL : own->type_name;
    to->specifier =
        common->specifier == SST_OVER && to->kind == SST_SPEC_PRIM ? own->specifier : SST_OVER;
    for (const sst_field *field = own->fields; field; field = field->next) {
        if (!sst_spec_field(common, field->key)) {
            sst_spec_set(layer, to, field->key, field->value);
            any = true;
        }
    }

    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *child = sst_spec_first(own, family); child; child = child->next) {
            const sst_spec *shared = sst_spec_find(common, family, child->name);
            if (!shared) {
                sst_spec_copy_all(layer, to, child, (sst_rebasing){0});
                any = true;
            } else if (family != SST_PROPERTIES) {
                any |= copy_rest(layer, sst_spec_like(layer, to, child), child, shared);
            }
        }
    }
    return any;
}

typedef struct {
    chosen_variant selection;
    variant_names names;
    sst_parts *results; // One for each name.

    // The prim that has the set in the layout, and the set's name there.
    const sst_path *holder;
    sst_name name;
} varied_set;

// Opinions that hold only with no variant selected would be local opinions, and so stronger than
// every variant. They become a variant of this name instead.
static const char unselected[] = "unselected";

// Replaces a prim in one part by what all variants share, and a variant set with the differences.
// Returns whether the "unselected" variant was needed.
static bool merge(sst_layer *layer, int part, const varied_set *set)
{
    spec_alternatives all = {SST_NEW(&layer->arena, const sst_spec *, set->names.count),
                             set->names.count};
    for (size_t i = 0; i < all.count; i++) {
        all.items[i] = sst_layer_prim(set->results[i].layers[part], set->holder);
    }

    sst_spec *prim = sst_layer_prim(layer, set->holder);
    prim->fields = NULL;
    prim->families = NULL;
    copy_common(layer, prim, all);
    sst_spec common = *prim;
    sst_spec *variants = sst_spec_add(layer, prim, SST_SPEC_VARIANT_SET, set->name);

    // The empty name, if the list has it, comes last.
    bool needed = false;
    for (size_t i = 0; i < all.count; i++) {
        sst_name name = set->names.items[i];
        sst_spec trial = {.kind = SST_SPEC_VARIANT};
        needed = !*name && copy_rest(layer, &trial, all.items[i], &common);
        if (*name || needed) {
            if (!*name) {
                name = sst_name_of(layer->context, unselected);
            }
            copy_rest(layer, sst_spec_add(layer, variants, SST_SPEC_VARIANT, name), all.items[i],
                      &common);
        }
    }
    return needed;
}

static void author_order(const sst_flat *flat, const sst_prim *parent)
{
    SST_VECTOR(sst_name) names = {0};
    for (const sst_prim *child = parent->first_child; child; child = child->next) {
        SST_PUSH(&names, child->path->name);
    }
    if (names.count > 1 && !parent->prototype) {
        sst_spec_set(flat->layer, sst_flat_spec(flat, parent), sst_key_primOrder,
                     sst_value_make(&flat->layer->arena, SST_TYPE_TOKEN, SST_LIST,
                                    (const void *)names.items, names.count));
    }
    free((void *)names.items);
}

// Prims from different layers and variants would compose in another order. The order is authored
// where it matters: programs run in the order of their prims, and the first PhysicsScene counts.
static void keep_order(const sst_flat *flat)
{
    size_t programs = 0;
    size_t scenes = 0;
    for (size_t i = 0; i < flat->prims.count; i++) {
        programs += sst_prim_has_api(flat->prims.items[i].prim, "LunCoProgramAPI");
        scenes += sst_equal(flat->prims.items[i].prim->type_name, "PhysicsScene");
    }
    if (programs || scenes > 1) {
        author_order(flat, flat->stage->root);
        for (size_t i = 0; i < flat->prims.count; i++) {
            author_order(flat, flat->prims.items[i].prim);
        }
    }
}

// Converts to metres and kilograms, and to Z up unless an editor will. False only where the stage
// is too large to go on.
static bool convert(sst_restructuring *layout, sst_stage *stage, sst_layer *layer, sst_flat *flat)
{
    bool fits = sst_flat_open(flat, stage, layer);
    if (layout->editor) {
        flat->units.metres = layout->editor->metres;
    }

    bool rescales = sst_flat_needs_scaling(flat);
    bool turns = sst_flat_is_y_up(flat) && !layout->editor;
    if (fits && rescales) {
        sst_layout_convert_units(flat);
    }
    if (fits && turns) {
        sst_layout_turn_up(flat, layout->top);
        sst_layout_turn_wires(flat);
    }
    if (fits && (rescales || turns)) {
        sst_layout_check_scripts(layout, flat);
    }

    sst_layout_keep_reach(layout, flat);
    keep_order(flat);
    return fits;
}

// ---- Sets that move to an editor's root ----

// The name that a set has in the layout. One that moves to the root is named after its old prim
// too.
static sst_name name_in_layout(sst_restructuring *layout, const chosen_variant *chosen)
{
    if (!chosen->hoisted || chosen->prim == layout->top) {
        return chosen->set;
    }

    char *name = sst_arena_format(&layout->arena, "%s_%s",
                                  sst_path_text(layout->stage->context, chosen->prim), chosen->set);
    name += chosen->prim->depth > 1 ? strcspn(name + 1, "/") + 2 : 1;
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/')) {
        *slash = '_';
    }
    return sst_name_of(layout->stage->context, name);
}

// "set=variant" for each of the root's sets, from the outermost.
static const char *choice_text(sst_restructuring *layout, const chosen_variant *chosen)
{
    if (!chosen) {
        return "";
    }
    const char *outer = choice_text(layout, chosen->outer);
    return sst_arena_format(&layout->arena, "%s%s%s=%s", outer, *outer ? ", " : "",
                            name_in_layout(layout, chosen), chosen->variant);
}

// Edits one choice. Where that changes the root, the sets that led to the choice must be the
// root's.
static uint64_t edit(sst_restructuring *layout, sst_flat *flat, const chosen_variant *chosen)
{
    sst_layout_editor *editor = layout->editor;
    uint64_t result = editor->edit(editor->user, layout, flat, choice_text(layout, chosen));
    bool differs = result && chosen && result != chosen->edit;
    for (; differs && chosen && !chosen->hoisted; chosen = chosen->outer) {
        sst_word *moves = sst_map_at(&editor->hoisted, SST_KEY(chosen->prim), SST_KEY(chosen->set));
        editor->again |= !moves->number;
        moves->number = 1;
    }
    return result;
}

// The first set of a prim that is still to be chosen, and that the editor's root has in the layout.
static sst_name unchosen_root_set(const sst_restructuring *layout, const sst_prim *prim,
                                  const chosen_variant *chosen)
{
    sst_name set = unchosen_set(prim, chosen);
    if (!set || prim->path == layout->top ||
        sst_map_get(&layout->editor->hoisted, SST_KEY(prim->path), SST_KEY(set)).number) {
        return set;
    }
    chosen_variant passed = {.outer = chosen, .prim = prim->path, .set = set};
    return unchosen_root_set(layout, prim, &passed);
}

// ---- Building each choice ----

static bool build_choice(sst_restructuring *layout, const chosen_variant *chosen, sst_parts *parts);

// Builds the parts for each variant of one set, and merges them into `parts`.
static bool vary_set(sst_restructuring *layout, chosen_variant selection, const sst_prim *prim,
                     sst_parts *parts)
{
    const sst_layout_editor *editor = layout->editor;
    varied_set set = {
        .selection = selection, .holder = prim->path, .name = name_in_layout(layout, &selection)};
    if (editor) {
        set.holder = selection.hoisted ? layout->top : editor->place(editor->user, prim->path);
    }
    if (!set.holder) {
        return true;
    }
    if (set.name != selection.set) {
        sst_prim_report(prim, NULL, &sst_rule_layout_set_moved,
                        "the variant set '%s' changes the shape, so it is the root's set '%s' now",
                        selection.set, set.name);
    }

    sst_name selected = list_variants(prim, selection.set, &set.names);
    set.results = SST_NEW(&layout->arena, sst_parts, set.names.count);
    bool built = true;
    for (size_t i = 0; i < set.names.count && built; i++) {
        set.selection.variant = set.names.items[i];
        built = build_choice(layout, &set.selection, &set.results[i]);
    }

    for (int part = 0; part < SST_PARTS && built; part++) {
        if (merge(parts->layers[part], part, &set)) {
            selected = sst_name_of(layout->stage->context, unselected);
        }
    }

    if (built && *selected) {
        sst_author_selection(parts->layers[SST_BASE], set.holder, set.name, selected);
    }
    free((void *)set.names.items);
    return built;
}

// Varies each set that remains. `next` has the choices so far as its `outer`.
static bool vary_rest(sst_restructuring *layout, const sst_stage *stage, chosen_variant next,
                      sst_parts *parts)
{
    const chosen_variant *chosen = next.outer;
    bool everywhere = !chosen || chosen->hoisted;
    const sst_prim *top = everywhere ? stage->root : sst_stage_prim(stage, chosen->prim);

    // A set of the root holds all other sets within its variants.
    for (const sst_prim *prim = top; prim && everywhere && layout->editor;
         prim = sst_prim_walk(prim, top, !prim->prototype)) {
        next.prim = prim->path;
        next.set = unchosen_root_set(layout, prim, chosen);
        if (next.set) {
            next.hoisted = true;
            return vary_set(layout, next, prim, parts);
        }
    }

    bool built = true;
    for (const sst_prim *prim = top; prim && built;) {
        next.prim = prim->path;
        next.set = unchosen_set(prim, chosen);
        built = !next.set || vary_set(layout, next, prim, parts);
        prim = sst_prim_walk(prim, top, !next.set && !prim->prototype);
    }
    return built;
}

// Converts and splits the stage with the chosen variants, and then varies each set that remains.
static bool build_choice(sst_restructuring *layout, const chosen_variant *chosen, sst_parts *parts)
{
    if (layout->stages.count == MAX_COMPOSITIONS) {
        sst_prim_report(sst_stage_prim(layout->stage, layout->top), NULL, &sst_rule_limit,
                        "the variant sets have more than %d combinations; flatten the asset first",
                        MAX_COMPOSITIONS);
        return false;
    }

    sst_stage *stage = compose(layout, chosen);
    if (!stage) {
        return false;
    }

    sst_layer *layer = sst_flatten(stage, NULL);
    SST_PUSH(&layout->layers, layer);
    sst_flat flat;
    chosen_variant next = {.outer = chosen};
    bool built = convert(layout, stage, layer, &flat);
    if (built && layout->editor) {
        next.edit = edit(layout, &flat, chosen);
        built = next.edit != 0;
    }
    if (built) {
        *parts = sst_layout_split(layout, flat.layer);
    }
    sst_flat_close(&flat);
    return built && vary_rest(layout, stage, next, parts);
}

bool sst_layout_vary(sst_restructuring *layout, sst_parts *parts)
{
    return build_choice(layout, NULL, parts);
}
