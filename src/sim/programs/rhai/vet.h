// Keeping a script that is bound to fail from replacing one that works.
#pragma once

#include "sim/programs/adapter.h"

// Reports as an error each name that a compiled script uses and that nothing defines, and returns
// whether there is none. A name that `running` also uses is excused, since that program evidently
// never reaches it. `running` may be NULL. Any other kind of program passes.
bool sst_program_vet(const sst_program *program, const sst_program *running);
