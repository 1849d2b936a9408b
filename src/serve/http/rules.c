#include "serve/http/rules.h"

const sst_rule sst_rule_no_microhttpd = {"server/library", SST_ERROR,
                                         "Install libmicrohttpd 1.0, or run `make` again."};
const sst_rule sst_rule_server_address = {
    "server/address", SST_ERROR,
    "Leave --host out to serve this machine alone; for others, set SIMSTAGE_TOKEN to a secret."};
const sst_rule sst_rule_server_port = {"server/port", SST_ERROR,
                                       "Choose another with --port; 0 takes any that is free."};
