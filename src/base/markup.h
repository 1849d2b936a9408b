// Users' text inside other formats, where it must stay text.
#pragma once

#include "base/text.h"

// For content or a quoted attribute. What XML cannot hold at all becomes a question mark.
void sst_text_add_xml(sst_text *text, const char *string);

// One field, quoted where it needs to be, and never a spreadsheet's formula.
void sst_text_add_csv(sst_text *text, const char *string);
