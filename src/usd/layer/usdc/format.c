#include "usd/layer/usdc/format.h"

#include <lz4.h>

#include "base/assert.h"

const usdc_container sst_usdc_containers[] = {{32, SST_TYPE_TOKEN, SST_LIST_OP},
                                              {33, SST_TYPE_STRING, SST_LIST_OP},
                                              {34, SST_TYPE_PATH, SST_LIST_OP},
                                              {35, SST_TYPE_REFERENCE, SST_LIST_OP},
                                              {36, SST_TYPE_INT, SST_LIST_OP},
                                              {37, SST_TYPE_INT64, SST_LIST_OP},
                                              {38, SST_TYPE_UINT, SST_LIST_OP},
                                              {39, SST_TYPE_UINT64, SST_LIST_OP},
                                              {40, SST_TYPE_PATH, SST_LIST},
                                              {41, SST_TYPE_TOKEN, SST_LIST},
                                              {USDC_DOUBLE_VECTOR, SST_TYPE_DOUBLE, SST_LIST},
                                              {50, SST_TYPE_STRING, SST_LIST},
                                              {54, SST_TYPE_UNREGISTERED, SST_LIST_OP},
                                              {55, SST_TYPE_PAYLOAD, SST_LIST_OP},
                                              {49, SST_TYPE_VEC2D, SST_LIST}, // Offsets and scales.
                                              {0}};

const usdc_list_part sst_usdc_list_parts[] = {{SST_EXPLICIT, 2}, {SST_ADD, 4},
                                              {SST_PREPEND, 32}, {SST_APPEND, 64},
                                              {SST_DELETE, 8},   {SST_REORDER, 16}};

const uint32_t sst_usdc_spec_codes[] = {[SST_SPEC_ROOT] = 7,         [SST_SPEC_PRIM] = 6,
                                        [SST_SPEC_ATTRIBUTE] = 1,    [SST_SPEC_RELATIONSHIP] = 8,
                                        [SST_SPEC_VARIANT_SET] = 11, [SST_SPEC_VARIANT] = 10};

sst_name sst_usdc_family_key(sst_spec_kind kind, sst_family family)
{
    if (kind == SST_SPEC_PRIM || kind == SST_SPEC_VARIANT) {
        static const sst_name keys[] = {sst_key_primChildren, sst_key_properties,
                                        sst_key_variantSetChildren};
        return keys[family];
    }
    if (family != SST_CHILDREN || sst_family_of(kind) == SST_PROPERTIES) {
        return NULL;
    }
    return kind == SST_SPEC_ROOT ? sst_key_primChildren : sst_key_variantChildren;
}

void sst_usdc_compress(sst_text *out, const void *bytes, size_t size)
{
    size_t blocks = size <= LZ4_MAX_INPUT_SIZE ? 0 : (size - 1) / LZ4_MAX_INPUT_SIZE + 1;
    sst_text_repeat(out, (char)blocks, 1);

    size_t prefix = blocks ? sizeof(int32_t) : 0;
    const char *at = size ? bytes : "";
    do {
        int part = (int)SST_MIN(size, LZ4_MAX_INPUT_SIZE);
        char *room = sst_text_room(out, prefix + (size_t)LZ4_compressBound(part));
        int32_t packed = LZ4_compress_default(at, room + prefix, part, LZ4_compressBound(part));
        memcpy(room, &packed, prefix);
        out->count += prefix + (size_t)packed;
        at += part;
        size -= (size_t)part;
    } while (size);
}

size_t sst_usdc_decompress(const char *packed, size_t packed_size, char *out, size_t room)
{
    if (!packed_size) {
        return SIZE_MAX;
    }

    const char *end = packed + packed_size;
    int blocks = (unsigned char)*packed++;
    size_t done = 0;
    for (int i = 0; i < SST_MAX(blocks, 1); i++) {
        int32_t size = (int32_t)SST_MIN(end - packed, INT32_MAX);
        if (blocks && end - packed >= 4) {
            memcpy(&size, packed, sizeof size);
            packed += sizeof size;
        }
        if (size < 0 || size > end - packed) {
            return SIZE_MAX;
        }

        int got = LZ4_decompress_safe(packed, out + done, size,
                                      (int)SST_MIN(room - done, LZ4_MAX_INPUT_SIZE));
        if (got < 0) {
            return SIZE_MAX;
        }
        packed += size;
        done += (size_t)got;
    }
    return done;
}

// The code of `count` integers of `width` bytes, each as its difference from the one before:
//
//   the commonest difference, in `width` bytes
//   a two-bit kind for each integer, four to a byte, from the low bits up
//   each difference that is not the commonest, as a signed number of the size that its kind gives
enum { COMMON_DIFFERENCE, QUARTER_WIDTH, HALF_WIDTH, FULL_WIDTH };

static inline size_t difference_size(unsigned kind, size_t width)
{
    return kind == COMMON_DIFFERENCE ? 0 : width >> (FULL_WIDTH - kind);
}

static inline size_t kinds_size(size_t count)
{
    return (count + 3) / 4;
}

// The signed number in the low `size` bytes.
static inline int64_t extend_sign(uint64_t bits, size_t size)
{
    return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

static inline int64_t load_signed(const char *bytes, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return extend_sign(bits, size);
}

static inline int64_t difference_at(const char *integers, size_t index, size_t width)
{
    uint64_t before = index ? (uint64_t)load_signed(integers + (index - 1) * width, width) : 0;
    uint64_t difference = (uint64_t)load_signed(integers + index * width, width) - before;
    return width == 4 ? (int32_t)difference : (int64_t)difference;
}

static int compare_integers(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

// Estimated from a few runs of neighbours, which show a repeating pattern whatever its period.
static int64_t commonest_difference(const char *integers, size_t count, size_t width)
{
    enum { RUNS = 8, RUN = 60 };
    int64_t sample[RUNS * RUN];
    size_t size = SST_MIN(count, SST_COUNT(sample));
    for (size_t i = 0; i < size; i++) {
        size_t index = size == count ? i : i / RUN * (count / RUNS) + i % RUN;
        sample[i] = difference_at(integers, index, width);
    }

    // The commonest has the longest stretch of equal values in the sorted sample.
    sst_sort(sample, size, sizeof *sample, compare_integers);
    int64_t best = 0;
    for (size_t i = 0, first = 0, longest = 0; i < size; i++) {
        if (sample[i] != sample[first]) {
            first = i;
        }
        if (i - first >= longest) {
            longest = i - first;
            best = sample[i];
        }
    }
    return best;
}

// The most bytes that the code can take.
static size_t code_size(size_t count, size_t width)
{
    return count ? width + kinds_size(count) + count * width : 0;
}

// Inlined, so that `width` is a constant in the loop; so is `decode`. The code starts as zeros.
__attribute__((always_inline)) static inline size_t encode(char *code, const char *integers,
                                                           size_t count, size_t width)
{
    int64_t common = commonest_difference(integers, count, width);
    memcpy(code, &common, width);
    unsigned char *kinds = (unsigned char *)code + width;
    char *out = code + width + kinds_size(count);

    for (size_t i = 0; i < count; i++) {
        int64_t difference = difference_at(integers, i, width);
        uint64_t size = (uint64_t)(difference < 0 ? ~difference : difference);
        unsigned over_quarter = size >> (2 * width - 1) != 0;
        unsigned over_half = size >> (4 * width - 1) != 0;
        unsigned kind = QUARTER_WIDTH + over_quarter + over_half;
        if (difference == common) {
            kind = COMMON_DIFFERENCE;
        }

        // The whole width is stored, and the next difference overwrites what was not needed.
        kinds[i / 4] |= (unsigned char)(kind << (i % 4 * 2));
        memcpy(out, &difference, width);
        out += difference_size(kind, width);
    }
    return (size_t)(out - code);
}

void sst_usdc_pack_integers(sst_text *out, const void *integers, size_t count, size_t width)
{
    SST_ASSERT(width == 4 || width == 8);
    char *code = sst_allocate(code_size(count, width), 1);
    size_t size = 0;
    if (count) {
        size = width == 4 ? encode(code, integers, count, 4) : encode(code, integers, count, 8);
    }
    sst_usdc_compress(out, code, size);
    free(code);
}

// The code has `width` bytes of room after its `size`.
__attribute__((always_inline)) static inline bool decode(const char *code, size_t size,
                                                         char *integers, size_t count, size_t width)
{
    const unsigned char *kinds = (const unsigned char *)code + width;
    size_t at = width + kinds_size(count);
    int64_t common = load_signed(code, width);

    uint64_t value = 0;
    for (size_t i = 0; i < count && at <= size; i++) {
        unsigned kind = kinds[i / 4] >> (i % 4 * 2) & 3;
        size_t bytes = difference_size(kind, width);
        uint64_t bits = (uint64_t)load_signed(code + at, width);
        value += (uint64_t)(kind == COMMON_DIFFERENCE ? common : extend_sign(bits, bytes));
        memcpy(integers + i * width, &value, width);
        at += bytes;
    }
    return at <= size;
}

bool sst_usdc_unpack_integers(const char *packed, size_t packed_size, void *integers, size_t count,
                              size_t width)
{
    SST_ASSERT(width == 4 || width == 8);
    if (!count) {
        return true;
    }

    size_t room = code_size(count, width);
    char *code = sst_allocate(room + width, 1);
    size_t size = sst_usdc_decompress(packed, packed_size, code, room);
    bool fine = false;
    if (size != SIZE_MAX) {
        fine = width == 4 ? decode(code, size, integers, count, 4)
                          : decode(code, size, integers, count, 8);
    }
    free(code);
    return fine;
}
