#include <string.h>

#include "base/file.h"
#include "cli/cli.h"
#include "simstage/layout.h"
#include "simstage/physics.h"

static int convert(invocation *call)
{
    const char *output = NULL;
    const char *layout = NULL;
    bool flatten = false;
    bool physics = false;
    const option options[] = {
        {"-o", "OUT", ".usda, .usdc or .usd; .usdz with all that it uses; .urdf; or .xml (MJCF)",
         .text = &output},
        {"--flatten", NULL, "compose the stage into one layer", .flag = &flatten},
        {"--physics", NULL, "write only the bodies, joints and visuals, afresh and in SI",
         .flag = &physics},
        {"--layout", "isaac-prop|isaac-robot",
         "restructure it into the layers that Isaac Sim expects", .text = &layout},
        {"--keep-going", NULL, "write what there is, even after an error",
         .flag = &call->open.keep_going}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    if (!output) {
        return usage_error(call, "`convert` needs -o OUT");
    }

    const char *input = call->operands.items[0];
    physics |= sst_has_extension(output, ".xml") || sst_has_extension(output, ".urdf");
    if (layout) {
        bool robot = strcmp(layout, "isaac-robot") == 0;
        if (!robot && strcmp(layout, "isaac-prop") != 0) {
            return usage_error(call, "--layout is isaac-prop or isaac-robot, not '%s'", layout);
        }
        if (flatten || physics) {
            return usage_error(call, "--layout cannot go with --flatten, --physics, .urdf or .xml");
        }
        sst_layout kind = robot ? SST_ISAAC_ROBOT : SST_ISAAC_PROP;
        return finish(call, sst_convert_layout(input, output, kind, &call->open));
    }

    if (!flatten && !physics) {
        if (call->open.selection_count || call->open.load_rule_count) {
            return usage_error(call, "--select and --load choose what to compose: add --flatten");
        }
        return finish(call, sst_convert(input, output, &call->open));
    }

    sst_stage *stage;
    sst_status status = sst_stage_open(input, &call->open, &stage);
    if (stage) {
        status =
            physics ? sst_stage_export_physics(stage, output) : sst_stage_flatten(stage, output);
        sst_stage_close(stage);
    }
    return finish(call, status);
}

const subcommand convert_command = {
    .name = "convert",
    .operands = "IN",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Convert between USD, URDF and MJCF; flatten a stage, or package it.",
    .example = "simstage convert robot.urdf -o robot.usda",
    .run = convert};
