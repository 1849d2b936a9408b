// The modules that a Python program imports from its own folder.
#pragma once

// Visits each of them, and those that they import in turn, by absolute path. It reads the import
// statements and runs nothing, so it may list a module that a run would not load.
void sst_python_imports(const char *file, void (*visit)(void *user, const char *file), void *user);
