#include "tools/prepare/rules.h"

const sst_rule sst_rule_prepare_option = {"prepare/bad-option", SST_ERROR,
                                          "See `simstage prepare --help`."};
const sst_rule sst_rule_prepare_size = {
    "prepare/implausible-size", SST_ERROR,
    "Say what the file's numbers are with --unit, or give the longest side with --size."};
const sst_rule sst_rule_prepare_empty = {"prepare/no-surface", SST_ERROR,
                                         "Give a file with a visible shape that has an area."};
const sst_rule sst_rule_prepare_not_rigid = {
    "prepare/not-one-body", SST_ERROR,
    "A prop is one rigid body. `simstage convert --layout` restructures any other asset."};
const sst_rule sst_rule_prepare_left_out = {
    "prepare/left-out", SST_WARNING,
    "`simstage convert --layout isaac-prop` keeps all that an asset has, and adds nothing."};
const sst_rule sst_rule_prepare_animated = {
    "prepare/animated", SST_WARNING,
    "Remove the animation, unless it leaves the outline of the prop as it is."};
const sst_rule sst_rule_prepare_open = {
    "prepare/open-surface", SST_WARNING,
    "Give the thickness with --wall or the mass with --mass, or close the mesh."};
const sst_rule sst_rule_prepare_thick_wall = {"prepare/thick-wall", SST_WARNING,
                                              "--wall is in metres, whatever --unit says."};
const sst_rule sst_rule_prepare_mended = {"prepare/mended", SST_INFO,
                                          "Correct the source too, if other tools read it."};
const sst_rule sst_rule_prepare_loose_fit = {
    "prepare/loose-collider", SST_WARNING,
    "Look at it with `simstage render --show colliders`. A greater --tolerance accepts it."};
const sst_rule sst_rule_prepare_density = {"prepare/implausible-mass", SST_WARNING,
                                           "--mass is in kilograms. Check it, and --unit."};
const sst_rule sst_rule_prepare_missing_file = {"prepare/missing-file", SST_WARNING,
                                                "Put the file there, and prepare the prop again."};
const sst_rule sst_rule_prepare_cards = {
    "prepare/cards-left-out", SST_INFO,
    "Draw them again from the prop, if it is to be shown as cards."};
