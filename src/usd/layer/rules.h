// The faults that reading and writing one layer can find.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_syntax, sst_rule_missing_separator, sst_rule_encoding,
    sst_rule_byte_order_mark, sst_rule_not_usd, sst_rule_git_lfs, sst_rule_lost_opinion,
    sst_rule_corrupt, sst_rule_limit, sst_rule_no_such_form, sst_rule_output_format,
    sst_rule_compressed_package, sst_rule_bad_edit, sst_rule_changed_on_disk,
    sst_rule_newer_version;
