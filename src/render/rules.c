#include "render/rules.h"

const sst_rule sst_rule_render_option = {"render/option", SST_ERROR,
                                         "See `simstage render --help`."};
const sst_rule sst_rule_no_embree = {
    "render/embree", SST_ERROR,
    "Install Embree 4.3 or later where the loader finds it, and leave it enough memory."};
const sst_rule sst_rule_empty_picture = {
    "render/nothing-to-draw", SST_WARNING,
    "Make a shape visible; for proxies or guides, give --purposes."};
const sst_rule sst_rule_lights_added = {"render/lights-added", SST_INFO,
                                        "Give --lights stage to see the stage's lights alone."};
const sst_rule sst_rule_seen_from_behind = {
    "render/seen-from-behind", SST_INFO,
    "Author `uniform bool doubleSided = true`, or turn the faces round with `orientation`."};
