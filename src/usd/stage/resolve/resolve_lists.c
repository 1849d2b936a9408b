// The values that all opinions contribute to, not only the strongest: targets, dictionaries and
// list ops.
#include "usd/layer/list_op.h"
#include "usd/stage/compose/map_function.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"

// Applies a field's list ops from the weakest up. Each item's owner is its opinion.
static sst_listing compose_list(sst_cursor at, sst_name key, sst_type type, sst_list_filter *filter)
{
    // An explicit list hides all weaker opinions.
    sst_listing listing = {0};
    SST_VECTOR(sst_cursor) editors = {0};
    for (bool settled = false; !settled && sst_cursor_next(&at);) {
        const sst_list_op *op = sst_value_list_op(sst_spec_get(at.spec, key), type);
        if (op) {
            SST_PUSH(&editors, at);
            settled = op->is_explicit;
        }
    }

    while (editors.count) {
        sst_cursor *editor = &editors.items[--editors.count];
        sst_list_op_apply(&listing, sst_spec_get(editor->spec, key), editor->opinion, filter,
                          editor);
    }
    free(editors.items);
    return listing;
}

// Maps a target path to the stage's namespace, and drops one that has no counterpart there.
static bool map_target(void *user, sst_list_edit edit, sst_listed *listed)
{
    const sst_cursor *at = user;
    sst_context *context = at->prim->stage->context;
    const sst_path *authored = *(const sst_path *const *)listed->item;
    const sst_path *path = sst_path_into_instance(
        at->prim, sst_map_source_to_target(at->prim->stage, at->opinion->to_stage, authored));
    if (!path && edit != SST_DELETE && edit != SST_REORDER) {
        const sst_path *property =
            sst_path_append(context, at->prim->path, SST_PATH_PROPERTY, at->property);
        sst_report(&context->findings, &sst_rule_target_out_of_scope,
                   sst_layer_at(at->opinion->layer, listed->offset),
                   sst_path_text(context, property),
                   "<%s> is ignored, since it lies outside what the %s brings in",
                   sst_path_text(context, authored),
                   at->opinion->route ? sst_arc_words[at->opinion->route->kind] : "arc");
    }

    listed->identity = SST_KEY(path);
    listed->item = path;
    return path != NULL;
}

sst_paths sst_resolve_targets(sst_arena *arena, sst_cursor at)
{
    sst_cursor strongest = at;
    if (!sst_cursor_next(&strongest)) {
        return (sst_paths){0};
    }

    bool attribute = strongest.spec->kind == SST_SPEC_ATTRIBUTE;
    sst_listing listing = compose_list(
        at, attribute ? sst_key_connectionPaths : sst_key_targetPaths, SST_TYPE_PATH, map_target);

    const sst_path **paths =
        (const sst_path **)sst_arena_take(arena, listing.count * sizeof *paths);
    for (size_t i = 0; i < listing.count; i++) {
        paths[i] = listing.items[i].item;
    }
    free(listing.items);
    return (sst_paths){paths, listing.count};
}

sst_paths sst_prim_targets(const sst_prim *prim, const char *name, sst_arena *arena)
{
    return sst_resolve_targets(arena, sst_cursor_for(prim, name));
}

static sst_value explicit_list(sst_arena *arena, sst_cursor at, sst_name key, sst_type type)
{
    sst_listing listing = compose_list(at, key, type, NULL);
    size_t size = sst_types[type].size;
    char *items = sst_arena_take(arena, listing.count * size);
    for (size_t i = 0; i < listing.count; i++) {
        memcpy(items + i * size, listing.items[i].item, size);
    }
    free(listing.items);
    return sst_list_op_with(arena, (sst_value){0}, type, SST_EXPLICIT,
                            (sst_items){.items = items, .count = (uint32_t)listing.count});
}

sst_value sst_resolve_metadata(const sst_resolver *resolver, sst_cursor at, sst_name key)
{
    sst_value result = {0};
    for (sst_cursor cursor = at; sst_cursor_next(&cursor);) {
        sst_value value = sst_spec_get(cursor.spec, key);
        if (value.shape == SST_LIST_OP && !result.type) {
            return explicit_list(resolver->arena, at, key, value.type);
        }

        // Dictionaries merge with weaker opinions. Any other value ends the search.
        value = sst_opinion_translate(resolver, cursor.prim, cursor.opinion, value);
        result = sst_dictionary_over(resolver->arena, result, value);
        if (result.type && result.type != SST_TYPE_DICTIONARY &&
            result.type != SST_TYPE_SELECTIONS) {
            break;
        }
    }
    return result;
}

sst_value sst_prim_metadata(const sst_prim *prim, const char *property, const char *key,
                            sst_arena *arena)
{
    return sst_resolve_metadata(&(sst_resolver){.arena = arena}, sst_cursor_for(prim, property),
                                sst_intern_find(prim->stage->context->names, key));
}
