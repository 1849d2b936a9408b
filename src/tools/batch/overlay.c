// A layer of a row's attributes over the input, which stays beside the results. The paths in it are
// relative, so that it can be moved together with the input.
#include "physics/usd/author.h"
#include "tools/batch/job.h"
#include "tools/batch/rules.h"
#include "tools/batch/sweep/parts.h"
#include "usd/stage/assets/asset_cache.h"

bool sst_job_has_overlay(const sst_batch *batch, sst_job job)
{
    for (size_t i = 0; job.cells && i < batch->sweep.columns.count; i++) {
        if (batch->sweep.columns.items[i].kind == SST_SWEEP_ATTRIBUTE && *job.cells[i]) {
            return true;
        }
    }
    return false;
}

const char *sst_job_asset(const sst_batch *batch, const sst_sweep_column *column, const char *cell,
                          sst_arena *arena)
{
    if (column->kind != SST_SWEEP_ATTRIBUTE ||
        sst_value_kind(column->spec->type_name).type != SST_TYPE_ASSET || *cell == '/' ||
        strstr(cell, "://")) {
        return NULL;
    }
    return sst_file_join(arena, sst_file_folder(arena, batch->plan.sweep), cell);
}

bool sst_job_write_overlay(sst_batch *batch, sst_job job, const char *file, sst_arena *arena)
{
    const char *folder = sst_file_folder(arena, file);
    const sst_layer *source = batch->stage->root_layer;
    sst_layer *layer = sst_layer_create(source->context, sst_file_name(file));

    // Units and the like are read from the root layer alone.
    for (const sst_field *field = source->root->fields; field; field = field->next) {
        if (!sst_is_arc_key(field->key)) {
            sst_spec_set(layer, layer->root, field->key, field->value);
        }
    }

    sst_draft_sublayer(layer, sst_file_relative(arena, folder, job.input));
    sst_mark_overlay(layer);

    for (size_t i = 0; i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (column->kind != SST_SWEEP_ATTRIBUTE || !*job.cells[i]) {
            continue;
        }

        const char *asset = sst_job_asset(batch, column, job.cells[i], arena);
        const char *cell = asset ? sst_file_relative(arena, folder, asset) : job.cells[i];
        sst_draft prim = {layer, sst_layer_prim(layer, column->path->parent)};
        sst_spec *attribute =
            sst_draft_attribute(prim, column->spec->type_name, column->path->name).spec;
        attribute->uniform = column->spec->uniform;
        sst_spec_set(layer, attribute, sst_key_default,
                     sst_sweep_value(column, cell, layer->context, &layer->arena));
    }

    sst_status status = sst_layer_save(layer, file);
    sst_findings_flush(&layer->context->findings);
    sst_layer_destroy(layer);
    return status == SST_OK;
}

static bool is_same_place(const char *first, const char *second)
{
    return first && second ? sst_equal(first, second) : first == second;
}

static const char *nearest_settings(const char *file, sst_arena *arena)
{
    for (const char *folder = file; folder[1];) {
        folder = sst_file_folder(arena, folder);
        if (sst_file_exists(sst_file_join(arena, folder, "simstage.toml"))) {
            return folder;
        }
    }
    return NULL;
}

// Whether `setting`, the PORT=V of a --set, names the port whose attribute the column sweeps.
static bool holds_port_of(const sst_sweep_column *column, const char *setting, sst_arena *arena)
{
    const char *port = sst_arena_text(arena, setting, strcspn(setting, "="));
    const char *side = strstr(column->name, ".inputs:");
    if (column->kind != SST_SWEEP_ATTRIBUTE || !side) {
        return false;
    }

    const char *bare = sst_arena_format(arena, "%.*s.%s", (int)(side - column->name), column->name,
                                        side + strlen(".inputs:"));
    return sst_equal(port, column->name) || sst_equal(port, bare);
}

sst_status sst_overlay_check_settings(sst_batch *batch)
{
    for (size_t i = 0; i < batch->settings.count; i++) {
        sst_job_setting setting = batch->settings.items[i];
        bool sets_port =
            setting.option && setting.value && sst_equal(setting.option->name, "--set");
        for (size_t k = 0; sets_port && k < batch->sweep.columns.count; k++) {
            const sst_sweep_column *column = &batch->sweep.columns.items[k];
            if (holds_port_of(column, setting.value, &batch->arena)) {
                sst_sweep_refuse(&batch->sweep, column->offset,
                                 "--set %s would override this column in every row; remove one",
                                 setting.value);
                return SST_ERROR_INPUT;
            }
        }
    }
    return SST_OK;
}

sst_status sst_overlay_check_place(sst_batch *batch)
{
    bool has_attribute = false;
    for (size_t i = 0; i < batch->sweep.columns.count; i++) {
        has_attribute |= batch->sweep.columns.items[i].kind == SST_SWEEP_ATTRIBUTE;
    }
    if (!has_attribute || !sst_equal(batch->plan.command, "check")) {
        return SST_OK;
    }

    const char *own = nearest_settings(batch->stage->assets->root->path, &batch->arena);
    if (is_same_place(own, nearest_settings(batch->jobs_folder, &batch->arena))) {
        return SST_OK;
    }

    sst_report(&batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL,
               "layers in '%s' would be checked under another simstage.toml than '%s' is; put the "
               "batch's folder beside that file",
               batch->plan.folder, batch->inputs.items[0]);
    return SST_ERROR_ARGUMENT;
}
