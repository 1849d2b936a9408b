// Reading the text again after each cure would take the square of the file's size. So a round
// makes one cure for each spec, from the end of the text to its start, and reads it once.
#include "tools/check/fix.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stop.h"
#include "usd/layer/edit/editor.h"

// A cure, and the statement of the text at which to make it.
typedef struct {
    const sst_cure *cure;
    const sst_statement *statement;
} cure_task;

typedef SST_VECTOR(cure_task) cure_tasks;

static const char filtered_pairs[] = "physics:filteredPairs";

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

static const sst_list_op *targets_of(const sst_spec *relationship)
{
    return sst_value_list_op(sst_spec_get(relationship, sst_key_targetPaths), SST_TYPE_PATH);
}

// The statement is the prim's, or else the relationship's if the prim has one.
static void filter_pair(sst_document *document, const sst_statement *statement, const char *target)
{
    const char *item = sst_arena_format(&document->scratch, "<%s>", target);
    const char *head = sst_arena_format(&document->scratch, "prepend rel %s = ", filtered_pairs);
    const sst_spec *spec = statement->spec;
    if (spec->kind != SST_SPEC_RELATIONSHIP) {
        sst_edit_add_statement(document, statement->value, NULL, head, item);
        return;
    }

    const sst_list_op *op = targets_of(spec);
    const sst_path *path = sst_path_parse(document->context, target, NULL);
    for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
        for (size_t i = 0; i < op->lists[edit].count; i++) {
            if (((const sst_path *const *)op->lists[edit].items)[i] == path) {
                return; // The list names the body already, so it is removed on purpose.
            }
        }
    }

    if (statement->value.end && statement->edit != SST_DELETE && statement->edit != SST_REORDER) {
        sst_edit_add_item(document, statement, item);
    } else {
        sst_edit_add_statement(document, (sst_span){spec->parent->offset, 0}, statement, head,
                               item);
    }
}

// Whether a statement of a relationship is the one at which to add a target.
static bool takes_targets(const sst_statement *statement)
{
    const sst_list_op *op = targets_of(statement->spec);
    if (!op || !(op->is_explicit || op->lists[SST_PREPEND].count)) {
        return statement->head_end != 0;
    }
    return statement->value.end &&
           statement->edit == (op->is_explicit ? SST_EXPLICIT : SST_PREPEND);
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
    case SST_CURE_FILTER_PAIR:
        filter_pair(document, task.statement, task.cure->text);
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

// NULL where the layer has no such spec.
static const sst_spec *spec_to_cure(const sst_document *document, const sst_cure *cure)
{
    const sst_path *path = sst_path_parse(document->context, cure->path, NULL);
    const sst_spec *spec = path ? sst_layer_find(document->layer, path) : NULL;
    if (cure->kind != SST_CURE_FILTER_PAIR) {
        return spec;
    }
    const sst_spec *relationship =
        sst_spec_find(spec, SST_PROPERTIES, sst_name_of(document->context, filtered_pairs));
    if (!relationship) {
        return spec;
    }
    return relationship->kind == SST_SPEC_RELATIONSHIP ? relationship : NULL;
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

        const sst_spec *spec = spec_to_cure(document, cure);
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
    } else if (statement->spec->kind == SST_SPEC_RELATIONSHIP &&
               cure->kind == SST_CURE_FILTER_PAIR) {
        fits = takes_targets(statement) &&
               sst_map_add(chosen, SST_KEY(statement->spec), SPEC_HAS_TASK);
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

// No patch applies to a binary file, so its change is shown as comments, which `patch` skips.
static void describe_change(sst_text *diff, const char *name, const char *before, const char *after)
{
    enum { WIDEST = 160 };
    sst_text patch = {0};
    sst_text_add_diff(&patch, name, before, after);
    sst_text_add(diff,
                 "# This file is binary, so only --fix can change it. As text, it would be:\n");
    for (const char *line = sst_text_string(&patch); *line;) {
        size_t length = strcspn(line, "\n");
        size_t shown = SST_MIN(length, WIDEST);
        while (shown && (line[shown] & 0xc0) == 0x80) {
            shown--;
        }
        sst_text_format(diff, "# %.*s%s\n", (int)shown, line, shown < length ? " ..." : "");
        line += length + (line[length] == '\n');
    }
    free(patch.items);
}

// Copies the bytes that a binary document was read from to FILE.orig, or if that is taken to
// FILE.orig.2 and so on. The copy has the file's permissions. Returns 0 or an errno value.
static int copy_original(const sst_document *document, char **copy)
{
    struct stat status;
    if (stat(document->path, &status) != 0) {
        return errno;
    }

    sst_text name = {0};
    sst_text_format(&name, "%s.orig", document->path);
    size_t plain = name.count;
    int descriptor = -1;
    for (unsigned number = 2; descriptor < 0; number++) {
        descriptor = open(sst_text_string(&name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          (status.st_mode & 0666) | S_IWUSR);
        if (descriptor < 0 && errno != EEXIST) {
            int error = errno;
            free(name.items);
            return error;
        }
        if (descriptor < 0) {
            name.count = plain;
            sst_text_format(&name, ".%u", number);
        }
    }
    close(descriptor);

    int error = sst_file_write(name.items, document->binary_file.bytes, document->binary_file.size);
    if (error) {
        unlink(name.items);
        free(name.items);
        return error;
    }
    *copy = name.items;
    return 0;
}

// False after reporting why the file is as it was.
static bool save(sst_document *document, char **copy)
{
    bool needs_copy = document->binary && !*copy && !sst_file_refusal(document->path);
    int error = needs_copy ? copy_original(document, copy) : 0;
    if (error) {
        sst_report_io(&document->context->findings, "keep a copy of", document->path, error);
        sst_findings_flush(&document->context->findings);
        return false;
    }

    bool saved = sst_document_save(document, NULL) == SST_OK;
    if (needs_copy && !saved) {
        unlink(*copy);
        free(*copy);
        *copy = NULL;
    }
    return saved;
}

size_t sst_cure_file(const char *name, const sst_cure *cures, size_t count, sst_text *diff,
                     char **copy, sst_sink sink)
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

    if (applied && diff && document->binary) {
        describe_change(diff, name, before, document->text.items);
    } else if (applied && diff) {
        sst_text_add_diff(diff, name, before, document->text.items);
    } else if (applied && (sst_stop_requested() || !save(document, copy))) {
        applied = 0;
    }

    free((void *)waiting);
    free(before);
    sst_document_close(document);
    return applied;
}
