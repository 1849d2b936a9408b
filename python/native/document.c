// Lossless edits of one layer.
#include "module.h"

static sst_status close_document(void *document)
{
    sst_document_close(document);
    return SST_OK;
}

static const handle_kind document_kind = {"document", close_document};

static sst_document *document_argument(native_call *call)
{
    return handle_argument(call, "document", &document_kind);
}

CALL(document_open)
{
    const char *file = text_argument(call, "file");
    sst_document *document = NULL;
    TRY_UNLOCKED(call, sst_document_open(file, session_sink(call->session), &document));
    give_handle(call, document, &document_kind);
}

CALL(document_save)
{
    sst_document *document = document_argument(call);
    const char *file = optional_text_argument(call, "file", NULL);
    TRY_UNLOCKED(call, sst_document_save(document, file));
}

CALL(document_define)
{
    sst_document *document = document_argument(call);
    const char *prim = text_argument(call, "prim");
    const char *type = optional_text_argument(call, "type", NULL);
    TRY(call, sst_document_define(document, prim, type));
}

CALL(document_remove)
{
    sst_document *document = document_argument(call);
    const char *path = text_argument(call, "path");
    TRY(call, sst_document_remove(document, path));
}

CALL(document_set)
{
    sst_document *document = document_argument(call);
    const char *attribute = text_argument(call, "attribute");
    const char *type = optional_text_argument(call, "type", NULL);
    const char *value = optional_text_argument(call, "value", NULL);
    TRY(call, sst_document_set(document, attribute, type, value));
}

CALL(document_set_metadata)
{
    sst_document *document = document_argument(call);
    const char *path = text_argument(call, "path");
    const char *key = text_argument(call, "key");
    const char *value = optional_text_argument(call, "value", NULL);
    TRY(call, sst_document_set_metadata(document, path, key, value));
}

CALL(document_connect)
{
    sst_document *document = document_argument(call);
    const char *property = text_argument(call, "property");
    const char *type = optional_text_argument(call, "type", NULL);
    const char *target = text_argument(call, "target");
    TRY(call, sst_document_connect(document, property, type, target));
}

CALL(document_apply_schema)
{
    sst_document *document = document_argument(call);
    const char *prim = text_argument(call, "prim");
    const char *schema = text_argument(call, "schema");
    TRY(call, sst_document_apply_schema(document, prim, schema));
}

CALL(document_add_arc)
{
    sst_document *document = document_argument(call);
    const char *prim = text_argument(call, "prim");
    const char *arc = text_argument(call, "arc");
    const char *asset = optional_text_argument(call, "asset", NULL);
    const char *target = optional_text_argument(call, "target", NULL);
    TRY(call, sst_document_add_arc(document, prim, arc, asset, target));
}

CALL(document_select_variant)
{
    sst_document *document = document_argument(call);
    const char *prim = text_argument(call, "prim");
    const char *set = text_argument(call, "variant_set");
    const char *variant = text_argument(call, "variant");
    TRY(call, sst_document_select_variant(document, prim, set, variant));
}

CALL(document_undo)
{
    sst_document *document = document_argument(call);
    TRY(call, sst_document_undo(document));
}

PyMethodDef document_methods[] = {
    METHOD(document_open),           METHOD(document_save),         METHOD(document_define),
    METHOD(document_remove),         METHOD(document_set),          METHOD(document_set_metadata),
    METHOD(document_connect),        METHOD(document_apply_schema), METHOD(document_add_arc),
    METHOD(document_select_variant), METHOD(document_undo),         {0}};
