// What the reader and the writer of usdc both know.
//
// A file is a header, the values that are too large to be inline, six sections, and a table of
// those sections. A spec names a path and a field set; a field is a token and a "rep", which is
// OpenUSD's word for the 64 bits that hold a value or say where it is.
//
// The layout of each part stands beside the function that reads it, in this notation. All numbers
// are little-endian, and nothing is aligned.
//
//   u8, u32, u64, i32, f64   numbers
//   x[n]                     n of x
//   token, string, path      a u32 index into the section of that name
//   lz4(x)                   u64 size; that many bytes, which sst_usdc_decompress turns into x
//   packed(n)                u64 size; that many bytes, which sst_usdc_unpack_integers turns into
//                            n integers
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

// header: "PXR-USDC"; u8 major, minor and patch version; 5 zero bytes; u64 position of the table of
// sections; 64 zero bytes
enum { USDC_TABLE_POSITION_AT = 16, USDC_HEADER_SIZE = 88 };

enum { USDC_SECTION_NAME_SIZE = 16 };

// An array with fewer items than this is never compressed.
enum { USDC_COMPRESS_FROM = 16 };

// rep: these flags; a type code in bits 48 to 55; a payload of 48 bits, which is the value itself
// if it is inline, and otherwise its position in the file
#define USDC_ARRAY (UINT64_C(1) << 63)
#define USDC_INLINE (UINT64_C(1) << 62)
#define USDC_COMPRESSED (UINT64_C(1) << 61)
#define USDC_ARRAY_EDIT (UINT64_C(1) << 60)
enum { USDC_PAYLOAD_BITS = 48 };
#define USDC_PAYLOAD_MASK ((UINT64_C(1) << USDC_PAYLOAD_BITS) - 1)

static inline uint64_t usdc_make_rep(unsigned code, uint64_t flags, uint64_t payload)
{
    return flags | (uint64_t)code << USDC_PAYLOAD_BITS | payload;
}

static inline unsigned usdc_rep_code(uint64_t rep)
{
    return rep >> USDC_PAYLOAD_BITS & 0xff;
}

#define USDC_NO_INDEX UINT32_MAX

// The type codes that are not an sst_type as they stand.
enum {
    USDC_SPECIFIER = 42,
    USDC_VARIABILITY = 44,
    USDC_ONE_PAYLOAD = 47,
    USDC_DOUBLE_VECTOR = 48,
    USDC_ANY_VALUE = 52
};

// A type code that stands for a list or a list op of an sst_type. The table ends with a code of 0.
typedef struct {
    uint8_t code, type, shape;
} usdc_container;

extern const usdc_container sst_usdc_containers[];

// A list op starts with a byte of flags: USDC_IS_EXPLICIT, and a flag for each list that follows.
// The table has the lists in the order in which they follow.
enum { USDC_IS_EXPLICIT = 1 };

typedef struct {
    sst_list_edit edit;
    uint8_t flag;
} usdc_list_part;

extern const usdc_list_part sst_usdc_list_parts[SST_LIST_EDITS];

// In the tree of paths, an entry's jump is one of these; or, where the entry has both a child and a
// sibling, the number of entries from it to the sibling.
enum { USDC_NEITHER = -2, USDC_ONLY_CHILD = -1, USDC_ONLY_SIBLING = 0 };

// How an array of real numbers is compressed.
enum { USDC_WHOLE_REALS = 'i', USDC_TABLED_REALS = 't' };

// In the program of an array edit, the action lies above this many bits of count.
enum { USDC_STEP_COUNT_BITS = 56 };

// The number by which a file names each sst_spec_kind.
extern const uint32_t sst_usdc_spec_codes[SST_SPEC_VARIANT + 1];

// The field that lists a spec's members of one family; NULL where it can have none.
sst_name sst_usdc_family_key(sst_spec_kind kind, sst_family family);

// u8 0, and one LZ4 block; or u8 count, and (i32 size, LZ4 block)[count]
void sst_usdc_compress(sst_text *out, const void *bytes, size_t size);

// Returns how many bytes came out; SIZE_MAX if the input is corrupt or needs more room.
size_t sst_usdc_decompress(const char *packed, size_t packed_size, char *out, size_t room);

// Integers of 4 or 8 bytes, as differences in a variable-length code, and then as LZ4.
void sst_usdc_pack_integers(sst_text *out, const void *integers, size_t count, size_t width);
bool sst_usdc_unpack_integers(const char *packed, size_t packed_size, void *integers, size_t count,
                              size_t width);

// Whether so many bytes could hold `count` packed integers. An integer takes at least two bits
// before LZ4, which shrinks nothing by more than 256 times.
static inline bool usdc_could_hold(size_t packed_size, uint64_t count)
{
    return count / 1024 <= packed_size;
}

// Only arrays of the plain number types of two bytes or more are compressed.
static inline bool usdc_is_compressible(sst_type type, size_t count)
{
    return count >= USDC_COMPRESS_FROM && type >= SST_TYPE_INT && type <= SST_TYPE_DOUBLE;
}

// Whether a compressible type is half, float or double, and not an integer.
static inline bool usdc_is_real(sst_type type)
{
    return type >= SST_TYPE_HALF;
}
