// What can keep a picture from being made.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_render_option, sst_rule_no_embree, sst_rule_empty_picture,
    sst_rule_lights_added, sst_rule_seen_from_behind;
