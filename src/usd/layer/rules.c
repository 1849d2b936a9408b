#include "usd/layer/rules.h"

const sst_rule sst_rule_syntax = {"usd/syntax", SST_ERROR,
                                  "Correct the text at the caret; OpenUSD refuses it too."};
const sst_rule sst_rule_missing_separator = {
    "usd/missing-separator", SST_ERROR,
    "End each property with a new line or ';', and each prim with a new line."};
const sst_rule sst_rule_encoding = {"usd/encoding", SST_ERROR, "Save the file as UTF-8."};
const sst_rule sst_rule_byte_order_mark = {"usd/byte-order-mark", SST_WARNING,
                                           "Save the file as UTF-8 without a BOM."};
const sst_rule sst_rule_not_usd = {"usd/not-a-layer", SST_ERROR,
                                   "A text layer starts with the line '#usda 1.0'."};
const sst_rule sst_rule_git_lfs = {"usd/git-lfs-pointer", SST_ERROR,
                                   "Run `git lfs install` and `git lfs pull` in its repository."};
const sst_rule sst_rule_lost_opinion = {"usd/lost-opinion", SST_WARNING,
                                        "Write it once, in the form that you mean."};
const sst_rule sst_rule_corrupt = {"usd/corrupt", SST_ERROR, "Download or export the file again."};
const sst_rule sst_rule_limit = {"usd/limit", SST_ERROR,
                                 "Split or simplify the asset; docs/limits.md has every limit."};
const sst_rule sst_rule_no_such_form = {"usd/no-such-form", SST_ERROR,
                                        "Keep the layer in its present encoding."};
const sst_rule sst_rule_output_format = {"file/output-format", SST_ERROR,
                                         "End the name with .usda, .usdc, .usd or .usdz."};
const sst_rule sst_rule_compressed_package = {
    "usd/compressed-package", SST_WARNING,
    "Repack it with `simstage convert IN.usdz -o OUT.usdz`."};
const sst_rule sst_rule_bad_edit = {"edit/refused", SST_ERROR,
                                    "Correct the edit; the document is as it was before it."};
const sst_rule sst_rule_changed_on_disk = {"edit/changed-on-disk", SST_ERROR,
                                           "Open it again and repeat the edits, or save a copy."};
const sst_rule sst_rule_newer_version = {
    "usd/newer-version", SST_ERROR,
    "Save it in an older version of the format, or as usda, with the tool that wrote it."};
