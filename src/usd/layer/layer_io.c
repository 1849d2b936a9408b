// Choosing a reader by content, and a writer by name.
#include "usd/layer/rules.h"
#include "usd/layer/usda/usda.h"
#include "usd/layer/usdc/usdc.h"

static bool begins(const char *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

bool sst_report_impostor(sst_context *context, const sst_source *source, const char *bytes,
                         size_t size)
{
    static const struct {
        const char *start;
        const sst_rule *rule;
        const char *message;
    } impostors[] = {
        {"version https://git-lfs", &sst_rule_git_lfs, "this is a Git LFS pointer, not the file"},
        {"\xff\xfe", &sst_rule_encoding, "the file is saved as UTF-16"},
        {"\xfe\xff", &sst_rule_encoding, "the file is saved as UTF-16"},
        {"PK\x03\x04", &sst_rule_not_usd, "this is a zip archive; a package's name ends in .usdz"},
        {"<!DOCTYPE", &sst_rule_not_usd, "this is a web page, as a failed download leaves"},
        {"<html", &sst_rule_not_usd, "this is a web page, as a failed download leaves"}};

    for (size_t i = 0; i < SST_COUNT(impostors); i++) {
        if (begins(bytes, size, impostors[i].start)) {
            sst_report(&context->findings, impostors[i].rule, (sst_location){source, 0}, NULL, "%s",
                       impostors[i].message);
            return true;
        }
    }
    return false;
}

sst_layer *sst_layer_parse(sst_context *context, const char *name, const char *bytes, size_t size,
                           bool terminated)
{
    sst_layer *layer = sst_layer_create(context, name);
    bool fine;
    if (begins(bytes, size, SST_USDC_MAGIC)) {
        layer->encoding = SST_USDC;
        fine = sst_usdc_read(layer, bytes, size);
    } else {
        layer->source.text = terminated ? bytes : sst_arena_text(&layer->arena, bytes, size);
        layer->source.size = size;
        fine = !sst_report_impostor(context, &layer->source, bytes, size) &&
               sst_usda_read(layer, NULL);
    }

    if (!fine) {
        sst_layer_destroy(layer);
        return NULL;
    }
    return layer;
}

bool sst_layer_write(const sst_layer *layer, sst_encoding encoding, sst_output *output)
{
    // A corrupt deferred array is an error too, and comes to light only now.
    size_t errors = layer->context->findings.errors;
    if (encoding == SST_USDA) {
        sst_usda_write(layer, output);
    } else {
        sst_usdc_write(layer, output);
    }
    return layer->context->findings.errors == errors;
}

bool sst_encoding_for(const char *path, sst_encoding *encoding)
{
    *encoding = sst_has_extension(path, ".usda") ? SST_USDA : SST_USDC;
    return *encoding == SST_USDA || sst_has_extension(path, ".usdc") ||
           sst_has_extension(path, ".usd");
}

sst_status sst_layer_save(const sst_layer *layer, const char *path)
{
    sst_findings *findings = &layer->context->findings;
    sst_encoding encoding;
    if (!sst_encoding_for(path, &encoding)) {
        sst_report(findings, &sst_rule_output_format, (sst_location){0}, NULL,
                   "the extension of '%s' is not that of a layer", path);
        return SST_ERROR_ARGUMENT;
    }

    sst_output output;
    int error = sst_output_open(&output, path);
    if (error) {
        return sst_report_io(findings, "write", path, error);
    }
    if (!sst_layer_write(layer, encoding, &output)) {
        sst_output_discard(&output);
        return SST_ERROR_INPUT;
    }

    error = sst_output_commit(&output);
    return error ? sst_report_io(findings, "write", path, error) : SST_OK;
}
