// The one table of the formats, other than USD, that a stage can be opened on. A format's reader
// turns a file into a description, and the USD writer turns that into the stage's root layer.
#pragma once

#include "physics/import/import.h"

extern const sst_importer sst_model_importer;

// Whether a file is in one of the formats. It is read only if its name ends in .xml.
bool sst_is_imported_file(const char *path);

// Whether a file's name is that of a mesh in one of the formats.
bool sst_is_mesh_file(const char *path);

// Whether a search of a folder takes a file of this name. It passes over meshes, and over MJCF and
// xacro, since many such files are only parts of a model.
bool sst_is_sought_model(const char *path);

// Reads the root of the assets, which sst_is_imported_file accepts, into `import->physics`. With
// SST_OK the description is usable, though errors may have been reported. Free `import` either way.
sst_status sst_import_root(sst_assets *assets, sst_import *import);

// Reports an option of import that no file among the assets has any use for.
void sst_report_unused_import(const sst_assets *assets);
