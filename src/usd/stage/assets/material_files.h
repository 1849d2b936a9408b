// The files that an MDL or MaterialX material names: textures, includes and modules beside it.
#pragma once

#include "base/file.h"

bool sst_is_material_name(const char *path);

// Visits the material, each file that it names and that exists, and the files that those name in
// turn, by absolute path. The text is only searched, since simstage evaluates neither language.
void sst_material_files(const char *file, sst_name_visitor *visit, void *user);
