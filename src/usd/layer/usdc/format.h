// What the reader and the writer of usdc both know. All numbers in a file are little-endian.
//
// A file is a header, the values that are too large to be inline, six sections, and a table of
// those sections. A spec names a path and a field set; a field is a token and a "rep".
#pragma once

#include "usd/layer/list_op.h"
#include "usd/layer/usdc/usdc.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "usdc is read in place, which needs a little-endian processor"
#endif

// The minor versions that brought each feature; the major one is 0.
enum {
    USDC_PACKED_HEADERS = 1,
    USDC_COMPRESSED_SECTIONS = 4,
    USDC_COMPRESSED_INTEGERS = 5,
    USDC_COMPRESSED_REALS = 6,
    USDC_WIDE_COUNTS = 7,
    USDC_PAYLOAD_LISTS = 8,
    USDC_TIMECODES = 9,
    USDC_PATH_EXPRESSIONS = 10,
    USDC_RELOCATES = 11,
    USDC_SPLINES = 12,
    USDC_TANGENT_ALGORITHMS = 13,
    USDC_ARRAY_EDITS = 14,
    USDC_NEWEST = USDC_ARRAY_EDITS
};

enum { USDC_HEADER_SIZE = 88, USDC_SECTION_NAME_SIZE = 16, USDC_COMPRESS_FROM = 16 };

// A rep is these flags, a type in bits 48 to 55, and 48 bits of value or of file position.
#define USDC_ARRAY (UINT64_C(1) << 63)
#define USDC_INLINE (UINT64_C(1) << 62)
#define USDC_COMPRESSED (UINT64_C(1) << 61)
#define USDC_ARRAY_EDIT (UINT64_C(1) << 60)
#define USDC_PAYLOAD_MASK ((UINT64_C(1) << 48) - 1)
#define USDC_NO_INDEX UINT32_MAX

// The types of rep that are not an sst_type as they stand.
enum {
    USDC_SPECIFIER = 42,
    USDC_VARIABILITY = 44,
    USDC_ONE_PAYLOAD = 47,
    USDC_DOUBLE_VECTOR = 48,

    USDC_ANY_VALUE = 52
};

// Those that are a list or a list op of an sst_type. It ends with a code of 0.
typedef struct {
    uint8_t code, type, shape;
} usdc_container;

extern const usdc_container sst_usdc_containers[];

// A list op starts with a byte of flags: bit 0 if it is explicit, and one for each list that
// follows.
typedef struct {
    sst_list_edit edit;
    uint8_t flag;
} usdc_list_part;

extern const usdc_list_part sst_usdc_list_parts[SST_LIST_EDITS];

// By sst_spec_kind.
extern const uint32_t sst_usdc_spec_codes[SST_SPEC_VARIANT + 1];

// The field that lists a spec's members of one family; NULL where it can have none.
sst_name sst_usdc_family_key(sst_spec_kind kind, sst_family family);

// LZ4 blocks, after a byte that counts them (0 for just one).
void sst_usdc_compress(sst_text *out, const void *bytes, size_t size);

// Returns how many bytes came out; SIZE_MAX if the input is corrupt or needs more room.
size_t sst_usdc_decompress(const char *packed, size_t packed_size, char *out, size_t room);

// Integers of 4 or 8 bytes, as differences in a variable-length code, and then as LZ4.
void sst_usdc_pack_integers(sst_text *out, const void *integers, size_t count, size_t width);
bool sst_usdc_unpack_integers(const char *packed, size_t packed_size, void *integers, size_t count,
                              size_t width);

// No honest input of that size holds more integers.
static inline bool usdc_could_hold(size_t packed_size, uint64_t count)
{
    return count / 1024 <= packed_size;
}
