// Users' text inside XML, where it must stay text.
#pragma once

#include "base/csv.h"
#include "base/text.h"

// For content or a quoted attribute. A character that XML cannot hold becomes a question mark.
void sst_text_add_xml(sst_text *text, const char *string);
