// What can keep a server from starting.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_no_microhttpd, sst_rule_server_address, sst_rule_server_port;
