// Changing the layer of a served scene and the files of its programs; undoing, saving, reverting.
// A function that returns false has failed the request. All but sst_live_edit_file need a request
// for which sst_request_editable has succeeded.
#pragma once

#include "sim/programs/command.h"

// Makes `text` the scene's layer, as one change set. Edits in a row that have the same `gesture`
// are one step of undo; it may be NULL. A failure changes nothing.
bool sst_live_edit(sst_request *request, const sst_text *text, const char *label,
                   const char *gesture);

// Writes the file of a program, which now holds `before`, as one step of undo.
bool sst_live_edit_file(sst_request *request, const char *file, const sst_text *before,
                        const sst_text *after);

// With `skip_file`, a step that wrote a program's file is passed over, and the file is left alone.
bool sst_live_undo(sst_request *request, bool redo, bool skip_file);

// With `force`, the edits win any conflict with the file.
bool sst_live_save(sst_request *request, bool force);
bool sst_live_revert(sst_request *request);
