// Reading the text again after each cure would take the square of the file's size. So a round
// makes one cure for each spec, from the end of the text to its start, and reads it once.
#include "tools/check/fix.h"

#include "base/stop.h"
#include "usd/layer/edit/editor.h"

// A cure, and the statement of the text at which to make it.
typedef struct {
    const sst_cure *cure;
    const sst_statement *statement;
} cure_task;

typedef SST_VECTOR(cure_task) cure_tasks;

// The kinds of key in a round's map of chosen cures.
enum { CURE_OF_SPEC, SPEC_HAS_TASK, CURE_IS_COUNTED };

// Metadata gets a semicolon. A property or a prim gets a line end, and the next line its indent.
static void add_separator(sst_document *document, const sst_statement *statement)
{
    const char *text = document->text.items;
    sst_span gap = {statement->whole.end, statement->whole.end};
    if (statement->key || !statement->spec) {
        sst_edit_replace(document, gap, ";");
        return;
    }

    uint32_t line = statement->whole.begin;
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
                return; // The list names the schema already, so it is removed on purpose.
            }
        }
    }

    const sst_statement *list = NULL;
    if (op) {
        list = sst_edit_statement(document, prim->spec, sst_key_apiSchemas,
                                  op->is_explicit ? SST_EXPLICIT : SST_PREPEND);
    }
    if (list) {
        sst_edit_add_item(document, list, sst_arena_format(&document->scratch, "\"%s\"", schema));
    } else {
        sst_edit_add_metadata(document, prim, "prepend apiSchemas = ",
                              sst_arena_format(&document->scratch, "[\"%s\"]", schema));
    }
}

// Rewrites an attribute's default value as the new type spells it.
static void respell(sst_document *document, const sst_statement *statement, sst_value from,
                    sst_value to)
{
    sst_value value = sst_spec_get(statement->spec, sst_key_default);
    if (statement->key != sst_key_default || !statement->value.end ||
        value.type == SST_TYPE_BLOCK) {
        return;
    }

    if (from.shape != to.shape) {
        sst_edit_replace(document, (sst_span){statement->value.end, statement->value.end}, "]");
        sst_edit_replace(document, (sst_span){statement->value.begin, statement->value.begin}, "[");
    } else if (to.type == SST_TYPE_ASSET && sst_value_text(value)) {
        sst_text asset = {0};
        sst_print_asset(&asset, sst_value_text(value));
        sst_edit_replace(document, statement->value, sst_text_string(&asset));
        free(asset.items);
    }
}

static void retype(sst_document *document, const sst_statement *statement, const char *type)
{
    const char *old = statement->spec->type_name;
    respell(document, statement, sst_value_kind(old), sst_value_kind(type));

    const char *text = document->text.items;
    const char *word = memmem(text + statement->whole.begin,
                              statement->head_end - statement->whole.begin, old, strlen(old));
    if (word) {
        uint32_t begin = (uint32_t)(word - text);
        sst_edit_replace(document, (sst_span){begin, begin + (uint32_t)strlen(old)}, type);
    }
}

static void carry_out(sst_document *document, cure_task task)
{
    switch (task.cure->kind) {
    case SST_CURE_BYTE_ORDER_MARK:
        sst_edit_replace(document,
                         (sst_span){0, (uint32_t)sst_byte_order_mark(document->text.items)}, "");
        break;
    case SST_CURE_SEPARATORS:
        add_separator(document, task.statement);
        break;
    case SST_CURE_APPLY_SCHEMA:
        apply_schema(document, task.statement, task.cure->text);
        break;
    case SST_CURE_RETYPE:
        retype(document, task.statement, task.cure->text);
        break;
    case SST_CURE_ADD_AFTER:
        sst_edit_add_statement(document, (sst_span){task.statement->spec->parent->offset, 0},
                               task.statement, "", task.cure->text);
        break;
    case SST_CURE_ADD_METADATA:
        sst_edit_add_metadata(document, task.statement, "", task.cure->text);
        break;
    }
}

static uint32_t position_of(const cure_task *task)
{
    return task->cure->kind == SST_CURE_SEPARATORS ? task->statement->whole.end
                                                   : task->statement->whole.begin;
}

static int last_first(const void *a, const void *b)
{
    return (position_of(a) < position_of(b)) - (position_of(a) > position_of(b));
}

static bool is_of_whole_text(const sst_cure *cure)
{
    return cure->kind == SST_CURE_BYTE_ORDER_MARK || cure->kind == SST_CURE_SEPARATORS;
}

// Moves the cures of one round from `waiting` to `chosen`, which is keyed by spec. A cure of the
// whole text sorts first, and has a round to itself.
static void choose_cures(sst_document *document, const sst_cure **waiting, size_t count,
                         sst_map *chosen)
{
    for (size_t i = 0; i < count; i++) {
        const sst_cure *cure = waiting[i];
        if (!cure) {
            continue;
        }

        const sst_path *path = sst_path_parse(document->context, cure->path, NULL);
        const sst_spec *spec = path ? sst_layer_find(document->layer, path) : NULL;
        if (spec && sst_map_get(chosen, SST_KEY(spec), CURE_OF_SPEC).constant) {
            continue; // The spec has its cure for this round.
        }

        waiting[i] = NULL;
        if (spec) {
            sst_map_at(chosen, SST_KEY(spec), CURE_OF_SPEC)->constant = cure;
        }
        if (spec && is_of_whole_text(cure)) {
            return;
        }
    }
}

// The chosen cure to make at a statement, or NULL. One spec may have several statements.
static const sst_cure *cure_at(const sst_statement *statement, sst_map *chosen)
{
    if (!statement->spec) {
        return NULL;
    }
    const sst_cure *cure = sst_map_get(chosen, SST_KEY(statement->spec), CURE_OF_SPEC).constant;
    if (!cure) {
        return NULL;
    }

    bool fits = statement->declares;
    if (cure->kind == SST_CURE_ADD_AFTER) {
        fits = statement->head_end && sst_map_add(chosen, SST_KEY(statement->spec), SPEC_HAS_TASK);
    } else if (cure->kind == SST_CURE_RETYPE) {
        fits = statement->head_end != 0;
    }
    return fits ? cure : NULL;
}

static void list_tasks(const sst_document *document, sst_map *chosen, cure_tasks *tasks)
{
    const sst_cure *of_root =
        sst_map_get(chosen, SST_KEY(document->layer->root), CURE_OF_SPEC).constant;
    bool adds_separators = of_root && of_root->kind == SST_CURE_SEPARATORS;
    for (size_t i = 0; i < document->outline.count; i++) {
        const sst_statement *statement = &document->outline.items[i];
        const sst_cure *cure = NULL;
        if (!adds_separators) {
            cure = cure_at(statement, chosen);
        } else if (statement->unseparated) {
            cure = of_root;
        }
        if (cure) {
            SST_PUSH(tasks, (cure_task){cure, statement});
        }
    }

    sst_sort(tasks->items, tasks->count, sizeof(cure_task), last_first);
}

// Adds the number of cures that changed the text to `made`. False where nothing was left to do.
static bool make_round(sst_document *document, const sst_cure **waiting, size_t count,
                       size_t *applied)
{
    sst_map chosen = {0};
    cure_tasks tasks = {0};
    choose_cures(document, waiting, count, &chosen);
    list_tasks(document, &chosen, &tasks);

    sst_edit_begin(document, "/");
    size_t changes = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        size_t before = document->history.count;
        carry_out(document, tasks.items[i]);
        changes += document->history.count > before &&
                   sst_map_add(&chosen, SST_KEY(tasks.items[i].cure), CURE_IS_COUNTED);
    }
    if (sst_edit_end(document, true) == SST_OK) {
        *applied += changes;
    }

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
    // The check has already reported whatever keeps the file from opening.
    sst_document *document;
    if (sst_document_read(name, (sst_sink){0}, true, &document)) {
        return 0;
    }

    document->sink = (sst_sink){pass_on_errors, &sink};
    char *before = sst_duplicate(document->text.items);
    const sst_cure **waiting = (const sst_cure **)sst_allocate(count, sizeof *waiting);
    for (size_t i = 0; i < count; i++) {
        waiting[i] = &cures[i];
    }

    size_t applied = 0;
    while (make_round(document, waiting, count, &applied)) {
    }

    if (applied && diff) {
        sst_text_add_diff(diff, name, before, document->text.items);
    } else if (applied && (sst_stop_requested() || sst_document_save(document, NULL))) {
        applied = 0;
    }

    free((void *)waiting);
    free(before);
    sst_document_close(document);
    return applied;
}
