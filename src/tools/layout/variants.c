// Bringing variant sets back. Sets on unrelated prims are taken one at a time, and those on one
// prim or its descendants in every combination, since one may change what the other does.
#include "tools/layout/layout.h"
#include "tools/layout/specs.h"
#include "usd/layer/rules.h"
#include "usd/stage/export/export.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_COMPOSITIONS = 1024 };

typedef struct choice choice;
struct choice {
    const choice *outer;
    const sst_path *prim;
    sst_name set, variant;
};

typedef SST_VECTOR(sst_name) name_list;

static bool is_chosen(const choice *chosen, const sst_prim *prim, sst_name set)
{
    while (chosen && (chosen->prim != prim->path || chosen->set != set)) {
        chosen = chosen->outer;
    }
    return chosen != NULL;
}

static sst_name open_set(const sst_prim *prim, const choice *chosen)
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

// Returns the one that is selected; or else adds the empty name, and returns that.
static sst_name list_variants(const sst_prim *prim, sst_name set, name_list *names)
{
    sst_name selected = sst_empty_name;
    sst_map seen = {0};
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        const sst_spec *spec = sst_spec_find(at.spec, SST_VARIANT_SETS, set);
        for (const sst_spec *it = spec ? sst_spec_first(spec, SST_CHILDREN) : NULL; it;
             it = it->next) {
            if (sst_map_add(&seen, SST_KEY(it->name), 0)) {
                SST_PUSH(names, it->name);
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
    for (const sst_prim *it = sst_prim_walk(top, top, true); it;
         it = sst_prim_walk(it, top, true)) {
        if (open_set(it, NULL) || (it->prototype && has_sets_within(it))) {
            return true;
        }
    }
    return false;
}

// An instance with variant sets inside it is opened up, since they could not be kept otherwise.
static sst_stage *compose(sst_restructuring *self, const choice *chosen)
{
    SST_VECTOR(const char *) selections = {0};
    SST_VECTOR(const sst_path *) opened = {0};
    sst_open_options options = *self->options;
    for (size_t i = 0; i < options.selection_count; i++) {
        SST_PUSH(&selections, options.selections[i]);
    }

    for (; chosen; chosen = chosen->outer) {
        SST_PUSH(&selections, sst_arena_format(&self->arena, "%s:%s=%s",
                                               sst_path_text(self->stage->context, chosen->prim),
                                               chosen->set, chosen->variant));
    }

    options.selections = selections.items;
    options.selection_count = selections.count;
    sst_stage *stage = NULL;
    size_t before;
    do {
        before = opened.count;
        sst_stage_close(stage);
        stage = sst_stage_recompose(self->stage, &options, opened.items, opened.count);
        for (const sst_prim *it = stage ? stage->root : NULL; it;
             it = sst_prim_walk(it, stage->root, !it->prototype)) {
            if (it->prototype && has_sets_within(it)) {
                SST_PUSH(&opened, it->path);
            }
        }
    } while (opened.count > before);
    free((void *)selections.items);
    free((void *)opened.items);
    if (stage) {
        SST_PUSH(&self->stages, stage);
    }
    return stage;
}

// One layer's specs at one place, under each variant of a set. Any may be NULL.
typedef struct {
    const sst_spec **items;
    size_t count;
} alternatives;

static bool all_have_field(alternatives all, const sst_field *field)
{
    for (size_t i = 0; i < all.count; i++) {
        const sst_field *other = sst_spec_field(all.items[i], field->key);
        if (!other || sst_field_hash(other, NULL) != sst_field_hash(field, NULL)) {
            return false;
        }
    }
    return true;
}

static void copy_common(sst_layer *layer, sst_spec *to, alternatives all)
{
    const sst_spec *first = all.items[0];
    to->specifier = first->specifier;
    to->type_name = first->type_name;
    for (size_t i = 0; i < all.count; i++) {
        to->specifier = all.items[i]->specifier == first->specifier ? to->specifier : SST_OVER;
        to->type_name = all.items[i]->type_name == first->type_name ? to->type_name : NULL;
    }

    for (const sst_field *field = first->fields; field; field = field->next) {
        if (all_have_field(all, field)) {
            sst_spec_set(layer, to, field->key, field->value);
        }
    }

    alternatives inner = {SST_NEW(&layer->arena, const sst_spec *, all.count), all.count};
    for (unsigned family = 0; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *it = sst_spec_first(first, family); it; it = it->next) {
            bool shared = true;
            for (size_t i = 0; i < all.count && shared; i++) {
                const sst_spec *other = inner.items[i] =
                    sst_spec_find(all.items[i], family, it->name);
                shared = other && (family != SST_PROPERTIES ||
                                   sst_spec_hash(other, NULL) == sst_spec_hash(it, NULL));
            }

            if (shared && family == SST_PROPERTIES) {
                sst_spec_copy(layer, to, it, (sst_rebasing){0});
            } else if (shared) {
                copy_common(layer, sst_spec_like(layer, to, it), inner);
            }
        }
    }
}

// Returns whether there was any.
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
        for (const sst_spec *it = sst_spec_first(own, family); it; it = it->next) {
            const sst_spec *shared = sst_spec_find(common, family, it->name);
            if (!shared) {
                sst_spec_copy_all(layer, to, it, (sst_rebasing){0});
                any = true;
            } else if (family != SST_PROPERTIES) {
                any |= copy_rest(layer, sst_spec_like(layer, to, it), it, shared);
            }
        }
    }
    return any;
}

typedef struct {
    choice it; // With the variant that is selected.
    name_list names;
    sst_parts *results;
} variant_set;

// What holds with no variant selected cannot be weaker than a variant, so it becomes one itself.
static const char unselected[] = "unselected";

// Returns whether that was needed.
static bool merge(sst_layer *layer, int part, const variant_set *set)
{
    alternatives all = {SST_NEW(&layer->arena, const sst_spec *, set->names.count),
                        set->names.count};
    for (size_t i = 0; i < all.count; i++) {
        all.items[i] = sst_layer_prim(set->results[i].layers[part], set->it.prim);
    }

    sst_spec *prim = sst_layer_prim(layer, set->it.prim);
    prim->fields = NULL;
    prim->families = NULL;
    copy_common(layer, prim, all);
    sst_spec common = *prim;
    sst_spec *variants = sst_spec_add(layer, prim, SST_SPEC_VARIANT_SET, set->it.set);
    bool needed = false;
    for (size_t i = 0; i < all.count; i++) {
        sst_name name = set->names.items[i];
        sst_spec trial = {.kind = SST_SPEC_VARIANT};
        needed = !*name && copy_rest(layer, &trial, all.items[i], &common);
        if (*name || needed) {
            name = *name ? name : sst_name_of(layer->context, unselected);
            copy_rest(layer, sst_spec_add(layer, variants, SST_SPEC_VARIANT, name), all.items[i],
                      &common);
        }
    }
    return needed;
}

static void select_variant(sst_layer *layer, choice it)
{
    sst_spec *prim = sst_layer_prim(layer, it.prim);
    sst_entry entry = {it.set,
                       sst_value_of(&layer->arena, SST_TYPE_STRING, (const void *)&it.variant)};
    sst_value own = sst_dictionary_make(&layer->arena, SST_TYPE_SELECTIONS, &entry, 1);
    sst_spec_set(
        layer, prim, sst_key_variantSelection,
        sst_dictionary_over(&layer->arena, own, sst_spec_get(prim, sst_key_variantSelection)));
}

static void state_order(const sst_flat *flat, const sst_prim *parent)
{
    name_list names = {0};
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

// Prims from different layers and variants would compose in another order. But programs run in the
// order of their prims, and the first PhysicsScene is the one that counts.
static void keep_order(const sst_flat *flat)
{
    size_t programs = 0;
    size_t scenes = 0;
    for (size_t i = 0; i < flat->prims.count; i++) {
        programs += sst_prim_has_api(flat->prims.items[i].prim, "LunCoProgramAPI");
        scenes += sst_equal(flat->prims.items[i].prim->type_name, "PhysicsScene");
    }
    if (programs || scenes > 1) {
        state_order(flat, flat->stage->root);
        for (size_t i = 0; i < flat->prims.count; i++) {
            state_order(flat, flat->prims.items[i].prim);
        }
    }
}

// To metres, kilograms and Z up. False only where the stage is too large to go on.
static bool convert(sst_restructuring *self, sst_stage *stage, sst_layer *layer)
{
    sst_flat flat;
    bool fits = sst_flat_open(&flat, stage, layer);
    bool rescales = flat.units.metres != 1 || flat.units.kilograms != 1;
    bool turns = flat.units.up == 1;
    if (fits && rescales) {
        sst_layout_convert_units(&flat);
    }
    if (fits && turns) {
        sst_layout_turn_up(&flat, self->top);
        sst_layout_turn_wires(&flat);
    }
    if (fits && (rescales || turns)) {
        sst_layout_judge_scripts(self, &flat);
    }

    sst_layout_keep_reach(self, &flat);
    keep_order(&flat);
    sst_flat_close(&flat);
    return fits;
}

static bool build(sst_restructuring *self, const choice *chosen, sst_parts *parts);

static bool vary(sst_restructuring *self, const choice *chosen, const sst_prim *prim, sst_name name,
                 sst_parts *parts)
{
    variant_set set = {.it = {chosen, prim->path, name, NULL}};
    sst_name selected = list_variants(prim, name, &set.names);
    set.results = SST_NEW(&self->arena, sst_parts, set.names.count);
    bool fine = true;
    for (size_t i = 0; i < set.names.count && fine; i++) {
        set.it.variant = set.names.items[i];
        fine = build(self, &set.it, &set.results[i]);
    }

    for (int part = 0; part < SST_PARTS && fine; part++) {
        selected = merge(parts->layers[part], part, &set)
                       ? sst_name_of(self->stage->context, unselected)
                       : selected;
    }

    set.it.variant = selected;
    if (fine && *selected) {
        select_variant(parts->layers[SST_BASE], set.it);
    }
    free((void *)set.names.items);
    return fine;
}

static bool build(sst_restructuring *self, const choice *chosen, sst_parts *parts)
{
    if (self->stages.count == MOST_COMPOSITIONS) {
        sst_prim_report(sst_stage_prim(self->stage, self->top), NULL, &sst_rule_limit,
                        "the variant sets have more than %d combinations; flatten the asset first",
                        MOST_COMPOSITIONS);
        return false;
    }

    sst_stage *stage = compose(self, chosen);
    if (!stage) {
        return false;
    }

    sst_layer *flat = sst_flatten(stage, NULL);
    SST_PUSH(&self->layers, flat);
    if (!convert(self, stage, flat)) {
        return false;
    }

    *parts = sst_layout_split(self, flat);
    const sst_prim *top = chosen ? sst_stage_prim(stage, chosen->prim) : stage->root;
    bool fine = true;
    for (const sst_prim *prim = top; prim && fine;) {
        sst_name set = open_set(prim, chosen);
        fine = !set || vary(self, chosen, prim, set, parts);
        prim = sst_prim_walk(prim, top, !set && !prim->prototype);
    }
    return fine;
}

bool sst_layout_vary(sst_restructuring *self, sst_parts *parts)
{
    return build(self, NULL, parts);
}
