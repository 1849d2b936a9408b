// The catalog as JSON.
#include "simstage/cable.h"
#include "tools/cable/fitting.h"

static json_t *list_choices(sst_choices choices)
{
    json_t *list = json_array();
    for (const sst_choice *it = choices.items; it < choices.items + choices.count; it++) {
        json_array_append_new(list, it->word ? json_string(it->word) : json_real(it->number));
    }
    return list;
}

static json_t *describe(const sst_cable_catalog *catalog)
{
    json_t *presets = json_object();
    json_t *connectors = json_object();
    json_t *ends = json_array();
    for (size_t i = 0; i < catalog->shelves[SST_PRESETS].count; i++) {
        const sst_preset *it = (const void *)catalog->shelves[SST_PRESETS].items[i];
        json_object_set_new(presets, it->is.name,
                            json_pack("{s:s, s:f, s:f, s:s, s:o, s:o, s:o}", "profile",
                                      sst_cable_profile_words[it->profile], "width",
                                      sst_preset_width(it) * SST_MILLIMETRE, "height",
                                      sst_preset_height(it) * SST_MILLIMETRE, "jacket", it->jacket,
                                      "lengths", list_choices(it->lengths), "end_a",
                                      list_choices(it->ends[0]), "end_b",
                                      list_choices(it->ends[1])));
    }

    for (size_t i = 0; i < catalog->shelves[SST_CONNECTORS].count; i++) {
        const sst_connector *it = (const void *)catalog->shelves[SST_CONNECTORS].items[i];
        json_object_set_new(connectors, it->is.name,
                            json_pack("{s:s, s:s, s:s, s:f, s:b}", "label", it->label, "standard",
                                      it->standard, "keying", sst_keying_words[it->keying], "depth",
                                      it->depth * SST_MILLIMETRE, "inline",
                                      it->in_line.length > 0));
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
    json_t *all = status == SST_OK ? describe(&catalog) : NULL;
    *json = all ? json_dumps(all, JSON_REAL_PRECISION(9)) : NULL;
    json_decref(all);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    sst_cable_catalog_free(&catalog);
    return status;
}
