#include "geometry/materials/binding.h"

#include "geometry/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const sst_prim *material;
    sst_collection *collection; // NULL for a direct binding.
    bool beats_descendants;
} binding;

// The bindings of one prim for one purpose, strongest first.
typedef struct {
    const binding *items;
    size_t count;
} binding_list;

static binding read_binding(sst_bindings *bindings, const sst_prim *prim, const char *name,
                            bool to_collection)
{
    binding result = {0};
    sst_paths targets = sst_prim_targets(prim, name, &bindings->arena);
    for (size_t i = 0; i < targets.count; i++) {
        const sst_path *target = targets.items[i];
        if (target->kind != SST_PATH_PROPERTY) {
            result.material = sst_stage_prim(prim->stage, target);
            if (!result.material || !sst_prim_is(result.material, "Material")) {
                sst_prim_report(prim, name, &sst_rule_material_binding, "<%s> is not a material",
                                sst_path_text(prim->stage->context, target));
                return (binding){0};
            }
        } else if (to_collection && !result.collection) {
            result.collection = sst_collection_open_path(prim->stage, target);
            SST_PUSH(&bindings->collections, result.collection);
        }
    }

    const char *strength =
        sst_value_text(sst_prim_metadata(prim, name, "bindMaterialAs", &bindings->arena));
    result.beats_descendants = strength && sst_equal(strength, "strongerThanDescendants");
    return to_collection && !result.collection ? (binding){0} : result;
}

// material:binding:collection[:purpose]:name
static bool binds_collection(const char *name, const char *purpose)
{
    static const char prefix[] = "material:binding:collection:";
    if (!sst_starts_with(name, prefix)) {
        return false;
    }
    const char *rest = name + strlen(prefix);
    if (!*purpose) {
        return !strchr(rest, ':');
    }
    return sst_starts_with(rest, purpose) && rest[strlen(purpose)] == ':';
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const binding_list *bindings_of(sst_bindings *bindings, const sst_prim *prim,
                                       const char *purpose)
{
    static const binding none;
    static const binding_list empty = {&none, 0};
    if (!sst_prim_authors_any(prim, "material:binding")) {
        return &empty;
    }

    sst_word *slot = sst_map_at(&bindings->by_prim, SST_KEY(prim), *purpose != '\0');
    if (slot->constant) {
        return slot->constant;
    }

    // Collection bindings come first, in the order of their names. The direct binding is last.
    sst_arena *arena = &bindings->arena;
    SST_VECTOR(const char *) names = {0};
    sst_names properties = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < properties.count; i++) {
        if (binds_collection(properties.items[i], purpose)) {
            SST_PUSH(&names, properties.items[i]);
        }
    }
    sst_sort((void *)names.items, names.count, sizeof *names.items, compare_names);
    SST_PUSH(&names, sst_arena_format(arena, "material:binding%s%s", *purpose ? ":" : "", purpose));

    binding *items = SST_NEW(arena, binding, names.count);
    binding_list list = {items, 0};
    for (size_t i = 0; i < names.count; i++) {
        items[list.count] = read_binding(bindings, prim, names.items[i], i + 1 < names.count);
        list.count += items[list.count].material != NULL;
    }

    free((void *)names.items);
    slot->constant = sst_arena_copy(arena, &list, sizeof list);
    return slot->constant;
}

// The nearest binding wins, unless one above it is stronger than its descendants.
static const sst_prim *bound_for(sst_bindings *bindings, const sst_prim *prim, const char *purpose)
{
    const sst_prim *material = NULL;
    for (const sst_prim *owner = prim; owner->parent; owner = owner->parent) {
        const binding_list *list = bindings_of(bindings, owner, purpose);
        for (const binding *candidate = list->items; candidate < list->items + list->count;
             candidate++) {
            if ((!material || candidate->beats_descendants) &&
                (!candidate->collection || sst_collection_contains(candidate->collection, prim))) {
                material = candidate->material;
                break;
            }
        }
    }
    return material;
}

const sst_prim *sst_bound_material(sst_bindings *bindings, const sst_prim *prim)
{
    const sst_prim *material = bound_for(bindings, prim, bindings->purpose);
    return material ? material : bound_for(bindings, prim, "");
}

void sst_bindings_free(sst_bindings *bindings)
{
    for (size_t i = 0; i < bindings->collections.count; i++) {
        sst_collection_close(bindings->collections.items[i]);
    }
    free((void *)bindings->collections.items);
    sst_map_free(&bindings->by_prim);
    sst_arena_free(&bindings->arena);
}
