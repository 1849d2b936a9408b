#include <string.h>

#include "cli/cli.h"
#include "simstage/check.h"

static int schema(invocation *call)
{
    const char *folder = NULL;
    bool verify = false;
    const option options[] = {
        {"-o", "DIR", "where the two files go (default: beside the source)", .text = &folder},
        {"--check", NULL, "write nothing, and fail if they are stale", .flag = &verify}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    if (strcmp(call->operands.items[0], "generate") != 0) {
        return usage_error(call, "`schema` can only generate, not '%s'", call->operands.items[0]);
    }
    const char *source = call->operands.count > 1 ? call->operands.items[1] : "schema.usda";
    return finish(call, sst_schema_generate(source, folder, verify, call->open.sink));
}

const subcommand schema_command = {
    .name = "schema",
    .operands = "generate [schema.usda]",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Turn a schema.usda into the generatedSchema.usda and plugInfo.json of a plug-in.",
    .example = "simstage schema generate schemas/schema.usda --check",
    .run = schema};
