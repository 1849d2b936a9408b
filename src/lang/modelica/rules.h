// What can be wrong with a Modelica model, or with its simulation.
#pragma once

#include "base/findings.h"

extern const sst_rule mo_rule_syntax, mo_rule_name, mo_rule_class, mo_rule_type,
    mo_rule_declaration, mo_rule_equation, mo_rule_connection, mo_rule_unsupported,
    mo_rule_unbalanced, mo_rule_singular, mo_rule_vanished, mo_rule_table, mo_rule_limit,
    mo_rule_setting, mo_rule_no_value, mo_rule_output, mo_rule_dialect, mo_rule_part,
    mo_rule_solver, mo_rule_sundials, mo_rule_assert, mo_rule_warning;
