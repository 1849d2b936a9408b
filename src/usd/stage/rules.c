#include "usd/stage/rules.h"

const sst_rule sst_rule_missing_asset = {
    "usd/missing-asset", SST_ERROR,
    "Correct the path, which is relative to the file that it stands in, or supply the file."};
const sst_rule sst_rule_missing_visuals = {
    "usd/missing-visuals", SST_WARNING,
    "Supply the file, above all if it has a mass or a collider after all."};
const sst_rule sst_rule_unsupported_format = {
    "usd/unsupported-format", SST_ERROR,
    "Convert that file to USD, and refer to the result. `simstage convert` takes URDF, MJCF and "
    "meshes, and usdcat other formats."};
const sst_rule sst_rule_missing_prim = {
    "usd/missing-prim", SST_ERROR,
    "Name a prim that exists, as in @file.usda@</Prim>, or give that layer a defaultPrim."};
const sst_rule sst_rule_cycle = {"usd/composition-cycle", SST_ERROR,
                                 "Remove one arc of the cycle, or point it at another prim."};
const sst_rule sst_rule_bad_offset = {"usd/invalid-layer-offset", SST_ERROR,
                                      "Give a finite offset, and a finite scale above zero."};
const sst_rule sst_rule_bad_relocate = {
    "usd/invalid-relocate", SST_ERROR,
    "Relocate each prim once, to a free path, and refer to it only by its new path."};
const sst_rule sst_rule_bad_expression = {
    "usd/invalid-expression", SST_ERROR,
    "Correct the expression, or set its variables in the layer's expressionVariables."};
const sst_rule sst_rule_missing_variant = {"usd/missing-variant", SST_WARNING,
                                           "Select one of the variants that the set has."};
const sst_rule sst_rule_opinion_in_instance = {
    "usd/opinion-in-instance", SST_WARNING,
    "Set instanceable = false on the instance, or make the change in the asset that it refers to."};
const sst_rule sst_rule_target_out_of_scope = {
    "usd/target-out-of-scope", SST_WARNING,
    "Move the target under the prim that is referenced, usually the defaultPrim."};
const sst_rule sst_rule_wrong_type = {"usd/wrong-type", SST_WARNING,
                                      "Declare the attribute with the type that its schema has."};
const sst_rule sst_rule_bad_clips = {
    "usd/invalid-clips", SST_WARNING,
    "A clip set needs primPath, and either assetPaths with active, or the four template keys."};
const sst_rule sst_rule_bad_collection = {"usd/invalid-collection", SST_WARNING,
                                          "List the members in the collection's includes."};
const sst_rule sst_rule_bad_option = {
    "usage/invalid-option", SST_ERROR,
    "`simstage inspect FILE` lists the prims and their variants."};
const sst_rule sst_rule_moved_layer = {
    "file/moved-layer", SST_WARNING,
    "Write it beside the original, or use --flatten, or write a .usdz package."};
const sst_rule sst_rule_moved_program = {
    "file/moved-program", SST_ERROR,
    "Rename one of the two files, or move the inline code into a file of its own."};
const sst_rule sst_rule_broken_layer = {"usd/broken-layer", SST_ERROR,
                                        "Mend that file; its own finding says how."};
const sst_rule sst_rule_overwrites_input = {"file/overwrites-input", SST_ERROR,
                                            "Give the output another name."};
const sst_rule sst_rule_not_packed = {
    "file/not-packed", SST_WARNING,
    "Download the file and refer to the copy, or the package will need the network."};
const sst_rule sst_rule_program_outside_package = {
    "file/program-outside-package", SST_WARNING,
    "Name that file by a relative path or with lunco://, or the package runs only where it is."};
const sst_rule sst_rule_bad_schema = {
    "schema/invalid", SST_ERROR,
    "Correct schema.usda, and run `simstage schema generate` to write the other two files."};
