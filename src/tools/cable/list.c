// The catalog as JSON.
#include "simstage/cable.h"
#include "tools/cable/fitting.h"

static json_t *list_choices(sst_choices choices)
{
    json_t *list = json_array();
    for (size_t i = 0; i < choices.count; i++) {
        const sst_choice *choice = &choices.items[i];
        json_array_append_new(list,
                              choice->word ? json_string(choice->word) : json_real(choice->number));
    }
    return list;
}

static json_t *describe_preset(const sst_preset *preset)
{
    return json_pack("{s:s, s:f, s:f, s:s, s:o, s:o, s:o}", "profile",
                     sst_cable_profile_words[preset->profile], "width",
                     sst_preset_width(preset) * SST_MILLIMETRE, "height",
                     sst_preset_height(preset) * SST_MILLIMETRE, "jacket", preset->jacket,
                     "lengths", list_choices(preset->lengths), "end_a",
                     list_choices(preset->ends[0]), "end_b", list_choices(preset->ends[1]));
}

static json_t *describe_connector(const sst_connector *connector)
{
    return json_pack("{s:s, s:s, s:s, s:f, s:b}", "label", connector->label, "standard",
                     connector->standard, "keying", sst_keying_words[connector->keying], "depth",
                     connector->depth * SST_MILLIMETRE, "inline", connector->in_line.length > 0);
}

static json_t *describe(const sst_cable_catalog *catalog)
{
    json_t *presets = json_object();
    json_t *connectors = json_object();
    json_t *ends = json_array();
    for (size_t i = 0; i < catalog->entries[SST_PRESETS].count; i++) {
        const sst_preset *preset = (const void *)catalog->entries[SST_PRESETS].items[i];
        json_object_set_new(presets, preset->entry.name, describe_preset(preset));
    }

    for (size_t i = 0; i < catalog->entries[SST_CONNECTORS].count; i++) {
        const sst_connector *connector = (const void *)catalog->entries[SST_CONNECTORS].items[i];
        json_object_set_new(connectors, connector->entry.name, describe_connector(connector));
    }

    for (size_t i = 0; i < catalog->ends.count; i++) {
        json_array_append_new(ends, json_string(catalog->ends.items[i].name));
    }
    return json_pack("{s:o, s:o, s:o}", "presets", presets, "connectors", connectors, "ends", ends);
}

sst_status sst_cable_list(const sst_cable_options *options, char **json)
{
    sst_findings findings;
    sst_findings_init(&findings, options->sink);
    sst_cable_catalog catalog;
    sst_status status =
        sst_cable_catalog_load(&catalog, options->catalogs, options->catalog_count, &findings);
    *json = NULL;
    if (status == SST_OK) {
        json_t *all = describe(&catalog);
        *json = json_dumps(all, JSON_REAL_PRECISION(9));
        json_decref(all);
    }

    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_cable_catalog_free(&catalog);
    return status;
}
