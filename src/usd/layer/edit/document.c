// The life of a document: opening, changing and taking back, and saving.
#include "base/assert.h"
#include "usd/layer/edit/editor.h"
#include "usd/layer/rules.h"

static void pass_on(void *user, const sst_finding *finding)
{
    sst_document *document = user;
    if (document->rereading) {
        if (finding->severity == SST_ERROR && !document->fault.count) {
            sst_text_add(&document->fault, finding->message);
        }
    } else if (document->sink.report) {
        document->sink.report(document->sink.user, finding);
    }
}

static bool parse(sst_document *document)
{
    sst_layer_destroy(document->layer);
    document->layer = sst_layer_create(document->context, document->path);
    document->layer->source.text = sst_text_string(&document->text);
    document->layer->source.size = document->text.count;
    document->outline.count = 0;
    document->stale = false;
    return sst_usda_read(document->layer, &document->outline);
}

bool sst_edit_reread(sst_document *document)
{
    if (!document->stale) {
        return true;
    }

    sst_findings_flush(&document->context->findings);
    document->rereading = true;
    document->fault.count = 0;
    bool fine = parse(document);
    sst_findings_flush(&document->context->findings);
    document->rereading = false;
    return fine || sst_edit_refuse(document, "%s", sst_text_string(&document->fault));
}

// A binary layer is edited as the text that it converts to.
static bool load_text(sst_document *document, const sst_file *file)
{
    sst_layer *layer =
        sst_layer_parse(document->context, document->path, file->bytes, file->size, true);
    if (!layer || layer->encoding == SST_USDA) {
        sst_text_append(&document->text, file->bytes, file->size);
        sst_layer_destroy(layer);
        return layer != NULL;
    }

    sst_output memory = {0};
    document->binary = layer;
    bool fine = sst_layer_write(layer, SST_USDA, &memory);
    document->text = memory.buffer;
    return fine;
}

sst_status sst_document_open(const char *file, sst_sink sink, sst_document **document)
{
    return sst_document_read(file, sink, false, document);
}

static sst_document *create(const char *file, sst_sink sink, bool loose_separators)
{
    sst_document *made = sst_allocate(1, sizeof *made);
    made->sink = sink;
    made->context = sst_context_create((sst_sink){pass_on, made}, 0);
    made->context->loose_separators = loose_separators;
    made->path = sst_duplicate(file);
    made->stale = true;
    return made;
}

static sst_status finish_opening(sst_document *made, sst_status status, sst_document **document)
{
    if (status == SST_OK && !sst_edit_reread(made)) {
        status = SST_ERROR_INPUT;
    }
    sst_findings_flush(&made->context->findings);
    if (status != SST_OK) {
        sst_document_close(made);
        *document = NULL;
        return status;
    }

    const char *first_end = strchr(sst_text_string(&made->text), '\n');
    made->line_end = first_end && first_end[-1] == '\r' ? "\r\n" : "\n";
    *document = made;
    return SST_OK;
}

sst_status sst_document_read(const char *file, sst_sink sink, bool loose_separators,
                             sst_document **document)
{
    sst_document *made = create(file, sink, loose_separators);
    sst_file *bytes = &made->binary_file;
    int error = sst_file_read(file, bytes);
    sst_status status;
    if (error) {
        status = sst_report_io(&made->context->findings, "open", file, error);
    } else {
        made->hash_on_disk = sst_hash_bytes(bytes->bytes, bytes->size);
        status = load_text(made, bytes) ? SST_OK : SST_ERROR_INPUT;
    }

    // A binary layer uses the file's bytes where they lie, but text has been copied.
    if (!made->binary) {
        sst_file_close(bytes);
    }
    return finish_opening(made, status, document);
}

sst_status sst_document_from_text(const char *file, const sst_text *text, sst_sink sink,
                                  bool loose_separators, sst_document **document)
{
    sst_document *made = create(file, sink, loose_separators);
    sst_text_append(&made->text, text->items, text->count);
    return finish_opening(made, SST_OK, document);
}

void sst_document_close(sst_document *document)
{
    if (!document) {
        return;
    }

    for (size_t i = 0; i < document->history.count; i++) {
        free(document->history.items[i].removed);
    }
    sst_layer_destroy(document->layer);
    sst_layer_destroy(document->binary);
    sst_file_close(&document->binary_file);
    sst_context_destroy(document->context);
    sst_map_free(&document->retyped);
    free(document->history.items);
    free(document->outline.items);
    free(document->text.items);
    free(document->fault.items);
    free(document->path);
    free(document);
}

const char *sst_document_text(const sst_document *document, size_t *size)
{
    *size = document->text.count;
    return document->text.items;
}

const sst_layer *sst_document_layer(const sst_document *document)
{
    return document->layer;
}

static void splice(sst_document *document, size_t position, size_t removed, const char *inserted)
{
    sst_text *text = &document->text;
    SST_ASSERT(position + removed <= text->count);
    size_t length = strlen(inserted);
    sst_text_room(text, length);
    memmove(text->items + position + length, text->items + position + removed,
            text->count - position - removed + 1);
    sst_copy(text->items + position, inserted, length);
    text->count += length - removed;

    // The text may have moved, so the layer must not point to it any more.
    document->layer->source.text = NULL;
    document->stale = true;
}

void sst_edit_replace(sst_document *document, sst_span span, const char *text)
{
    char *removed = sst_allocate(span.end - span.begin + 1, 1);
    memcpy(removed, document->text.items + span.begin, span.end - span.begin);
    SST_PUSH(&document->history, (sst_splice){span.begin, strlen(text), removed, document->edits});
    splice(document, span.begin, span.end - span.begin, text);
}

// Undoes every splice of the latest edit.
static void take_back(sst_document *document)
{
    SST_ASSERT(document->edits > 0);
    while (document->history.count &&
           document->history.items[document->history.count - 1].edit == document->edits) {
        sst_splice last = document->history.items[--document->history.count];
        splice(document, last.position, last.inserted, last.removed);
        free(last.removed);
    }
    document->edits--;
    sst_edit_reread(document);
}

bool sst_edit_refuse(sst_document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&document->context->findings, &sst_rule_bad_edit,
                (sst_location){&(sst_source){.name = document->path}, 0}, document->subject, format,
                arguments);
    va_end(arguments);
    return false;
}

const sst_path *sst_edit_begin(sst_document *document, const char *path)
{
    document->edits++;
    document->subject = path;

    const sst_path *parsed = sst_path_parse(document->context, path, NULL);
    if (!parsed || parsed->kind == SST_PATH_TARGET ||
        (parsed->parent && parsed->parent->kind == SST_PATH_TARGET)) {
        sst_edit_refuse(document, "this is not the absolute path of a prim or a property");
        return NULL;
    }
    return parsed;
}

sst_status sst_edit_end(sst_document *document, bool fine)
{
    fine = fine && sst_edit_reread(document);
    if (!fine) {
        take_back(document);
    }

    document->subject = NULL;
    sst_arena_free(&document->scratch);
    sst_findings_flush(&document->context->findings);
    return fine ? SST_OK : SST_ERROR_ARGUMENT;
}

sst_status sst_document_undo(sst_document *document)
{
    sst_status status = SST_OK;
    if (document->edits) {
        take_back(document);
    } else {
        sst_edit_refuse(document, "there is no edit to undo");
        status = SST_ERROR_ARGUMENT;
    }
    sst_findings_flush(&document->context->findings);
    return status;
}

static bool was_set(sst_document *document, const sst_spec *spec, sst_name key)
{
    const sst_path *path = sst_spec_path(document->context, spec);
    return sst_map_get(&document->retyped, SST_KEY(path), SST_KEY(key)).number != 0;
}

// Text forgets the type of metadata that OpenUSD does not know; the binary layer still has it.
static void restore_types(sst_document *document, sst_spec *spec, const sst_spec *original)
{
    for (sst_field *field = spec->fields; field; field = field->next) {
        if (field->value.type != SST_TYPE_UNREGISTERED) {
            continue;
        }
        const sst_field *typed = sst_spec_field(original, field->key);
        if (typed && !was_set(document, spec, field->key)) {
            field->value = typed->value;
        }
    }

    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        for (sst_spec *member = sst_spec_first(spec, family); member; member = member->next) {
            const sst_spec *before = sst_spec_find(original, family, member->name);
            if (before) {
                restore_types(document, member, before);
            }
        }
    }
}

static bool has_changed_on_disk(const sst_document *document)
{
    sst_file file;
    bool changed = !sst_file_read(document->path, &file) &&
                   sst_hash_bytes(file.bytes, file.size) != document->hash_on_disk;
    sst_file_close(&file);
    return changed;
}

// A `.usd` file keeps the encoding that the document came with.
static bool encode(sst_document *document, const char *file, sst_output *memory)
{
    bool binary =
        sst_has_extension(file, ".usdc") || (document->binary && !sst_has_extension(file, ".usda"));
    if (!binary) {
        sst_output_write(memory, document->text.items, document->text.count);
        return true;
    }

    if (document->binary && !document->history.count) {
        sst_output_write(memory, document->binary_file.bytes, document->binary_file.size);
        return true;
    }
    if (document->binary) {
        restore_types(document, document->layer->root, document->binary->root);
    }
    return sst_layer_write(document->layer, SST_USDC, memory);
}

sst_status sst_document_save(sst_document *document, const char *file)
{
    sst_findings *findings = &document->context->findings;
    bool in_place = !file || sst_same_file(file, document->path);
    if (!file) {
        file = document->path;
    }

    sst_output memory = {0};
    sst_status status = SST_ERROR_INPUT;
    if (in_place && has_changed_on_disk(document)) {
        sst_report(findings, &sst_rule_changed_on_disk,
                   (sst_location){&(sst_source){.name = file}, 0}, NULL,
                   "the file has changed since it was opened, so it was not overwritten");
    } else if (encode(document, file, &memory)) {
        int error = sst_file_write(file, memory.buffer.items, memory.buffer.count);
        status = error ? sst_report_io(findings, "write", file, error) : SST_OK;
    }

    if (!status && in_place) {
        document->hash_on_disk = sst_hash_bytes(memory.buffer.items, memory.buffer.count);
    }
    sst_output_discard(&memory);
    sst_findings_flush(findings);
    return status;
}
