// Reading the text again after each cure would take the square of the file's size. So a round
// makes one cure for each spec, from the end of the text to its start, and reads it once.
#include "tools/check/fix.h"

#include "base/stop.h"
#include "usd/layer/edit/editor.h"

typedef struct {
    const sst_cure *cure;
    const sst_statement *statement;
} task;

typedef SST_VECTOR(task) task_list;

static void add_separator(sst_document *document, const sst_statement *it)
{
    const char *text = document->text.items;
    sst_span gap = {it->whole.end, it->whole.end};
    if (it->key || !it->spec) {
        sst_edit_replace(document, gap, ";");
        return;
    }

    uint32_t line = it->whole.begin;
    while (line && text[line - 1] != '\n') {
        line--;
    }

    gap.end += (uint32_t)strspn(text + gap.end, " \t");
    sst_edit_replace(document, gap,
                     sst_arena_format(&document->scratch, "%s%.*s", document->line_end,
                                      (int)strspn(text + line, " \t"), text + line));
}

static void apply_schema(sst_document *document, const sst_statement *prim, const char *schema)
{
    const sst_list_op *op =
        sst_value_list_op(sst_spec_get(prim->spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
    for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
        for (size_t i = 0; i < op->lists[edit].count; i++) {
            if (sst_equal(((const sst_name *)op->lists[edit].items)[i], schema)) {
                return; // It is taken away on purpose, here or by a stronger opinion.
            }
        }
    }

    const sst_statement *list =
        op ? sst_edit_statement(document, prim->spec, sst_key_apiSchemas,
                                op->is_explicit ? SST_EXPLICIT : SST_PREPEND)
           : NULL;
    if (list) {
        sst_edit_add_item(document, list, sst_arena_format(&document->scratch, "\"%s\"", schema));
    } else {
        sst_edit_add_metadata(document, prim, "prepend apiSchemas = ",
                              sst_arena_format(&document->scratch, "[\"%s\"]", schema));
    }
}

// The value as the new type spells it.
static void respell(sst_document *document, const sst_statement *it, sst_value from, sst_value to)
{
    sst_value value = sst_spec_get(it->spec, sst_key_default);
    if (it->key != sst_key_default || !it->value.end || value.type == SST_TYPE_BLOCK) {
        return;
    }
    if (from.shape != to.shape) {
        sst_edit_replace(document, (sst_span){it->value.end, it->value.end}, "]");
        sst_edit_replace(document, (sst_span){it->value.begin, it->value.begin}, "[");
    } else if (to.type == SST_TYPE_ASSET && sst_value_text(value)) {
        sst_text asset = {0};
        sst_print_asset(&asset, sst_value_text(value));
        sst_edit_replace(document, it->value, sst_text_string(&asset));
        free(asset.items);
    }
}

static void retype(sst_document *document, const sst_statement *it, const char *type)
{
    const char *old = it->spec->type_name;
    respell(document, it, sst_value_kind(old), sst_value_kind(type));
    const char *text = document->text.items;
    const char *word =
        memmem(text + it->whole.begin, it->head_end - it->whole.begin, old, strlen(old));
    if (word) {
        uint32_t begin = (uint32_t)(word - text);
        sst_edit_replace(document, (sst_span){begin, begin + (uint32_t)strlen(old)}, type);
    }
}

static void carry_out(sst_document *document, task it)
{
    switch (it.cure->kind) {
    case SST_CURE_BYTE_ORDER_MARK:
        sst_edit_replace(document, (sst_span){0, 3}, "");
        break;
    case SST_CURE_SEPARATORS:
        add_separator(document, it.statement);
        break;
    case SST_CURE_APPLY_SCHEMA:
        apply_schema(document, it.statement, it.cure->text);
        break;
    case SST_CURE_RETYPE:
        retype(document, it.statement, it.cure->text);
        break;
    case SST_CURE_ADD_AFTER:
        sst_edit_add_statement(document, (sst_span){it.statement->spec->parent->offset, 0},
                               it.statement, "", it.cure->text);
        break;
    case SST_CURE_ADD_METADATA:
        sst_edit_add_metadata(document, it.statement, "", it.cure->text);
        break;
    }
}

static uint32_t position_of(const task *it)
{
    return it->cure->kind == SST_CURE_SEPARATORS ? it->statement->whole.end
                                                 : it->statement->whole.begin;
}

static int last_first(const void *a, const void *b)
{
    return (position_of(a) < position_of(b)) - (position_of(a) > position_of(b));
}

// Takes the cures of one round out of `waiting`. Those of the whole text come first, and alone.
static void choose(sst_document *document, const sst_cure **waiting, size_t count, sst_map *chosen)
{
    for (size_t i = 0; i < count; i++) {
        const sst_cure *cure = waiting[i];
        const sst_path *path = cure ? sst_path_parse(document->context, cure->path, NULL) : NULL;
        const sst_spec *spec = path ? sst_layer_find(document->layer, path) : NULL;
        if (spec && sst_map_get(chosen, SST_KEY(spec), 0).constant) {
            continue;
        }

        waiting[i] = NULL;
        if (spec) {
            sst_map_at(chosen, SST_KEY(spec), 0)->constant = cure;
        }
        if (spec && cure->kind <= SST_CURE_SEPARATORS) {
            return;
        }
    }
}

static void list_tasks(const sst_document *document, sst_map *chosen, task_list *tasks)
{
    const sst_cure *whole = sst_map_get(chosen, SST_KEY(document->layer->root), 0).constant;
    for (size_t i = 0; i < document->outline.count; i++) {
        const sst_statement *it = &document->outline.items[i];
        const sst_cure *cure = it->spec ? sst_map_get(chosen, SST_KEY(it->spec), 0).constant : NULL;
        if (whole && whole->kind == SST_CURE_SEPARATORS) {
            cure = it->unseparated ? whole : NULL;
        } else if (cure && cure->kind == SST_CURE_ADD_AFTER) {
            cure = it->head_end && sst_map_add(chosen, SST_KEY(it->spec), 1) ? cure : NULL;
        } else if (cure && !(cure->kind == SST_CURE_RETYPE ? it->head_end : it->declares)) {
            cure = NULL;
        }
        if (cure) {
            SST_PUSH(tasks, (task){cure, it});
        }
    }
    sst_sort(tasks->items, tasks->count, sizeof(task), last_first);
}

// False where there was nothing left to do.
static bool make_round(sst_document *document, const sst_cure **waiting, size_t count, size_t *made)
{
    sst_map chosen = {0};
    task_list tasks = {0};
    choose(document, waiting, count, &chosen);
    list_tasks(document, &chosen, &tasks);
    sst_edit_begin(document, "/");
    size_t changes = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        size_t before = document->history.count;
        carry_out(document, tasks.items[i]);
        changes += document->history.count > before &&
                   sst_map_add(&chosen, SST_KEY(tasks.items[i].cure), 0);
    }

    *made += sst_edit_end(document, true) ? 0 : changes;
    bool any = chosen.count > 0;
    sst_map_free(&chosen);
    free(tasks.items);
    return any;
}

static void pass_on_errors(void *sink, const sst_finding *finding)
{
    const sst_sink *to = sink;
    if (finding->severity == SST_ERROR && to->report) {
        to->report(to->user, finding);
    }
}

size_t sst_cure_file(const char *name, const sst_cure *cures, size_t count, sst_text *diff,
                     sst_sink sink)
{
    sst_document *document;

    // What keeps the file from opening is among the check's own findings.
    if (sst_document_read(name, (sst_sink){0}, true, &document)) {
        return 0;
    }

    document->sink = (sst_sink){pass_on_errors, &sink};
    char *before = sst_duplicate(document->text.items);
    const sst_cure **waiting = (const sst_cure **)sst_allocate(count, sizeof *waiting);
    for (size_t i = 0; i < count; i++) {
        waiting[i] = &cures[i];
    }

    size_t made = 0;
    while (make_round(document, waiting, count, &made)) {
    }
    if (made && diff) {
        sst_text_add_diff(diff, name, before, document->text.items);
    } else if (made && (sst_stop_requested() || sst_document_save(document, NULL))) {
        made = 0;
    }

    free((void *)waiting);
    free(before);
    sst_document_close(document);
    return made;
}
