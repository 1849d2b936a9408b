#include "usd/layer/usdc/reader.h"

#include "usd/layer/rules.h"

// What each item of a count takes from the allowance, before anything is known of its size.
enum { COUNTED_ITEM_COST = 16 };

bool sst_crate_fail(sst_crate *crate, const char *format, ...)
{
    if (!crate->failed) {
        va_list arguments;
        va_start(arguments, format);
        sst_vreport(&crate->context->findings, &sst_rule_corrupt, sst_layer_at(crate->layer, 0),
                    NULL, format, arguments);
        va_end(arguments);
    }
    crate->failed = true;
    return false;
}

bool sst_crate_spend(sst_crate *crate, uint64_t count, size_t size)
{
    if (!crate->failed && (count > UINT32_MAX - 1 || count * size > crate->allowance)) {
        sst_report(&crate->context->findings, &sst_rule_limit, sst_layer_at(crate->layer, 0), NULL,
                   "the file of %zu bytes claims to hold far more than it can", crate->size);
        crate->failed = true;
    }
    if (crate->failed) {
        return false;
    }
    crate->allowance -= count * size;
    return true;
}

const char *sst_crate_take(usdc_cursor *in, uint64_t count, size_t size)
{
    sst_crate *crate = in->crate;
    if (crate->failed || in->at > crate->size || count > (crate->size - in->at) / size) {
        sst_crate_fail(crate,
                       "the file is cut short or corrupt: it has %zu bytes, too few for what "
                       "is said to be at byte %zu",
                       crate->size, in->at);
        return NULL;
    }
    in->at += count * size;
    return crate->bytes + in->at - count * size;
}

size_t sst_crate_read_count(usdc_cursor *in, size_t size)
{
    uint64_t count = usdc_read(in, 8);
    usdc_cursor ahead = *in;
    if (!sst_crate_take(&ahead, count, size) ||
        !sst_crate_spend(in->crate, count, COUNTED_ITEM_COST)) {
        return 0;
    }
    return count;
}

sst_name sst_crate_token(sst_crate *crate, uint64_t index)
{
    if (index >= crate->token_count) {
        sst_crate_fail(crate, "a token's index is out of range");
        return sst_empty_name;
    }
    return crate->tokens[index];
}

sst_name sst_crate_string(sst_crate *crate, uint64_t index)
{
    return sst_crate_token(crate, index < crate->string_count ? crate->strings[index] : UINT64_MAX);
}

const sst_path *sst_crate_path(sst_crate *crate, uint64_t index)
{
    if (index >= crate->path_count) {
        sst_crate_fail(crate, "a path's index is out of range");
        return NULL;
    }

    // The empty path has no element, and any other is made when it is first asked for.
    usdc_path *place = &crate->paths[index];
    if (place->path || !place->element) {
        return place->path;
    }
    const sst_path *parent = sst_crate_path(crate, place->parent);
    if (parent) {
        place->path = sst_path_extend(crate->context, parent, place->element, place->is_property);
        if (!place->path) {
            sst_crate_fail(crate, "'%s' is not a valid part of a path", place->element);
        }
    }
    return place->path;
}
