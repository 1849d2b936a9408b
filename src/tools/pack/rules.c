#include "tools/pack/rules.h"

const sst_rule sst_rule_pack_exists = {"pack/exists", SST_ERROR,
                                       "Choose another folder, or replace it with --force."};
const sst_rule sst_rule_pack_not_empty = {
    "pack/folder-not-empty", SST_ERROR,
    "Choose a new or empty folder: --force replaces a pack, and nothing else."};
const sst_rule sst_rule_pack_manifest = {
    "primvaria/manifest", SST_ERROR,
    "Write manifest.json again from the files that the folder holds."};
const sst_rule sst_rule_pack_table = {"primvaria/table", SST_ERROR,
                                      "Write instances.csv again from the USD files."};
const sst_rule sst_rule_pack_stage = {
    "primvaria/stage", SST_ERROR,
    "Use Z up, metres and kilograms, and an assembly /World with groups and components in it."};
const sst_rule sst_rule_pack_identity = {
    "primvaria/identity", SST_ERROR,
    "Give each asset its assetInfo, its primvaria: attributes and its semantic labels."};
const sst_rule sst_rule_pack_attribute = {
    "primvaria/attribute", SST_ERROR,
    "On an asset's root, use primvaria:variation: or primvaria:measured: with a snake_case name, "
    "and bool, int, double, string, double[] or string[]."};
const sst_rule sst_rule_pack_link = {
    "primvaria/not-self-contained", SST_ERROR,
    "Move the target under the asset's root, so that the asset can be referenced alone."};
const sst_rule sst_rule_pack_variant = {
    "primvaria/variant", SST_ERROR,
    "Select a variant of each set, and keep the asset's identity outside its variants."};
const sst_rule sst_rule_pack_engine_data = {"primvaria/engine-data", SST_ERROR,
                                            "Move it to that engine's layer beside the file."};
const sst_rule sst_rule_pack_engine_layer = {
    "primvaria/engine-layer", SST_ERROR,
    "An engine's layer has the file as its only sublayer, and an over for each body and collider."};
const sst_rule sst_rule_pack_ground = {
    "primvaria/ground", SST_ERROR,
    "A file with physics needs the shared /World/PhysicsScene, Ground and GroundMaterial."};
const sst_rule sst_rule_pack_newton_inertia = {
    "primvaria/newton-inertia", SST_WARNING,
    "Add to each moment the body's stiffest drive, per radian, times (0.001 / 0.3)^2."};

const sst_rule sst_rule_layout_dimension = {"layout/unknown-dimension", SST_ERROR,
                                            "Correct or remove the attribute. One of your own "
                                            "keeps its number if you declare it `custom`."};
const sst_rule sst_rule_layout_number_kept = {
    "layout/number-kept", SST_WARNING,
    "If it is a length or a mass in the old units, convert it in the layout by hand."};
const sst_rule sst_rule_layout_axis = {"layout/up-axis", SST_ERROR,
                                       "Change that part, or author the scene with Z up."};
const sst_rule sst_rule_layout_program = {
    "layout/program", SST_ERROR,
    "Give the program such values through wires, which are converted; or convert the scene without "
    "the program, and write it for metres and Z up."};
const sst_rule sst_rule_layout_reach = {
    "layout/out-of-reach", SST_ERROR,
    "Write the layout beside the scene, or inside the same library and twin; or give --library "
    "here and at each run."};
const sst_rule sst_rule_layout_foreign_file = {
    "layout/foreign-file", SST_ERROR,
    "Write the layout into another folder, or move that file away."};
const sst_rule sst_rule_layout_set_moved = {
    "layout/variant-set-moved", SST_WARNING,
    "Select its variants on the root, where they also choose the collider and the mass."};
