// Editing one layer so that saving changes only the bytes of what was edited.
#ifndef SIMSTAGE_DOCUMENT_H
#define SIMSTAGE_DOCUMENT_H

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

// Use a document from one thread at a time. A binary layer may be edited too, and stays binary.
typedef struct sst_document sst_document;

// The sink hears of this call and of later ones. On SST_OK the caller owns *document.
sst_status sst_document_open(const char *file, sst_sink sink, sst_document **document);
void sst_document_close(sst_document *document); // Does not save. Accepts NULL.

// A NULL `file` is the one that was opened, unless it has changed on disk since, which is an error.
sst_status sst_document_save(sst_document *document, const char *file);

// Each edit is one step of undo, and a refused edit changes nothing. A path may lead into a
// variant, as in "/Robot{grip=soft}Hand.size". Prims and variants on the way that are missing are
// added, the prims as overs. A `value` is spelt as in usda: "(0, 0, 1)", "\"Z\"", "@./arm.usda@".

// Makes a prim a `def`; NULL `type` keeps the type that it has.
sst_status sst_document_define(sst_document *document, const char *prim, const char *type);

// Removes a prim, a variant or a property, with all that is in it.
sst_status sst_document_remove(sst_document *document, const char *path);

// Sets an attribute's default. `type` may start with "custom" or "uniform". NULL keeps the type
// that it has, and another type replaces that. NULL `value` keeps the value.
sst_status sst_document_set(sst_document *document, const char *attribute, const char *type,
                            const char *value);

// Sets metadata of the layer ("/"), a prim or a property. NULL `value` removes it.
sst_status sst_document_set_metadata(sst_document *document, const char *path, const char *key,
                                     const char *value);

// Makes `target` the only connection of an attribute, or the only target of a relationship.
// `type` is needed where the property is new: "rel", or an attribute's type.
sst_status sst_document_connect(sst_document *document, const char *property, const char *type,
                                const char *target);

sst_status sst_document_apply_schema(sst_document *document, const char *prim, const char *schema);

// `arc` is "references", "payload", "inherits" or "specializes", or on "/" "subLayers". Either of
// `asset` and `target` may be NULL. The new arc is weaker than those in its own list.
sst_status sst_document_add_arc(sst_document *document, const char *prim, const char *arc,
                                const char *asset, const char *target);

sst_status sst_document_select_variant(sst_document *document, const char *prim, const char *set,
                                       const char *variant);

// Takes back the last edit, to the byte. SST_ERROR_ARGUMENT where there is none.
sst_status sst_document_undo(sst_document *document);

#ifdef __cplusplus
}
#endif
#endif
