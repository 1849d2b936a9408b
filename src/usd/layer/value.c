#include "usd/layer/value.h"

#include <math.h>

#include "base/assert.h"
#include "base/number.h"
#include "usd/layer/spline.h"

#define NUMBERS(name, component, bytes, width, rows)                                               \
    {name, (bytes) * (width), SST_TYPE_##component, width, rows}

const sst_type_info sst_types[SST_TYPE_LIMIT] = {
    [SST_TYPE_BOOL] = NUMBERS("bool", BOOL, 1, 1, 0),
    [SST_TYPE_UCHAR] = NUMBERS("uchar", UCHAR, 1, 1, 0),
    [SST_TYPE_INT] = NUMBERS("int", INT, 4, 1, 0),
    [SST_TYPE_UINT] = NUMBERS("uint", UINT, 4, 1, 0),
    [SST_TYPE_INT64] = NUMBERS("int64", INT64, 8, 1, 0),
    [SST_TYPE_UINT64] = NUMBERS("uint64", UINT64, 8, 1, 0),
    [SST_TYPE_HALF] = NUMBERS("half", HALF, 2, 1, 0),
    [SST_TYPE_FLOAT] = NUMBERS("float", FLOAT, 4, 1, 0),
    [SST_TYPE_DOUBLE] = NUMBERS("double", DOUBLE, 8, 1, 0),
    [SST_TYPE_TIMECODE] = NUMBERS("timecode", DOUBLE, 8, 1, 0),
    [SST_TYPE_MATRIX2D] = NUMBERS("matrix2d", DOUBLE, 8, 4, 2),
    [SST_TYPE_MATRIX3D] = NUMBERS("matrix3d", DOUBLE, 8, 9, 3),
    [SST_TYPE_MATRIX4D] = NUMBERS("matrix4d", DOUBLE, 8, 16, 4),
    [SST_TYPE_QUATD] = NUMBERS("quatd", DOUBLE, 8, 4, 0),
    [SST_TYPE_QUATF] = NUMBERS("quatf", FLOAT, 4, 4, 0),
    [SST_TYPE_QUATH] = NUMBERS("quath", HALF, 2, 4, 0),
    [SST_TYPE_VEC2D] = NUMBERS("double2", DOUBLE, 8, 2, 0),
    [SST_TYPE_VEC2F] = NUMBERS("float2", FLOAT, 4, 2, 0),
    [SST_TYPE_VEC2H] = NUMBERS("half2", HALF, 2, 2, 0),
    [SST_TYPE_VEC2I] = NUMBERS("int2", INT, 4, 2, 0),
    [SST_TYPE_VEC3D] = NUMBERS("double3", DOUBLE, 8, 3, 0),
    [SST_TYPE_VEC3F] = NUMBERS("float3", FLOAT, 4, 3, 0),
    [SST_TYPE_VEC3H] = NUMBERS("half3", HALF, 2, 3, 0),
    [SST_TYPE_VEC3I] = NUMBERS("int3", INT, 4, 3, 0),
    [SST_TYPE_VEC4D] = NUMBERS("double4", DOUBLE, 8, 4, 0),
    [SST_TYPE_VEC4F] = NUMBERS("float4", FLOAT, 4, 4, 0),
    [SST_TYPE_VEC4H] = NUMBERS("half4", HALF, 2, 4, 0),
    [SST_TYPE_VEC4I] = NUMBERS("int4", INT, 4, 4, 0),
    [SST_TYPE_STRING] = {.name = "string", .size = sizeof(sst_name)},
    [SST_TYPE_TOKEN] = {.name = "token", .size = sizeof(sst_name)},
    [SST_TYPE_ASSET] = {.name = "asset", .size = sizeof(sst_name)},
    [SST_TYPE_PATH_EXPRESSION] = {.name = "pathExpression", .size = sizeof(sst_name)},
    [SST_TYPE_DICTIONARY] = {.name = "dictionary", .size = sizeof(sst_entry)},
    [SST_TYPE_PERMISSION] = {.size = sizeof(int32_t)},
    [SST_TYPE_SELECTIONS] = {.size = sizeof(sst_entry)},
    [SST_TYPE_SAMPLES] = {.size = sizeof(sst_sample)},
    [SST_TYPE_UNREGISTERED] = {.size = sizeof(sst_value)},
    [SST_TYPE_RELOCATES] = {.size = sizeof(sst_relocate)},
    [SST_TYPE_SPLINE] = {.size = sizeof(sst_spline)},
    [SST_TYPE_PATH] = {.size = sizeof(sst_path *)},
    [SST_TYPE_REFERENCE] = {.size = sizeof(sst_arc)},
    [SST_TYPE_PAYLOAD] = {.size = sizeof(sst_arc)},
    [SST_TYPE_SUBLAYER] = {.size = sizeof(sst_arc)},
    [SST_TYPE_UNIT] = {.size = sizeof(sst_name)}};

// Names that give a role to a plain type, and the names of USD's first years.
// clang-format off
const sst_type_alias sst_type_aliases[] = {
    {"color3d", SST_TYPE_VEC3D}, {"color3f", SST_TYPE_VEC3F}, {"color3h", SST_TYPE_VEC3H},
    {"color4d", SST_TYPE_VEC4D}, {"color4f", SST_TYPE_VEC4F}, {"color4h", SST_TYPE_VEC4H},
    {"normal3d", SST_TYPE_VEC3D}, {"normal3f", SST_TYPE_VEC3F}, {"normal3h", SST_TYPE_VEC3H},
    {"point3d", SST_TYPE_VEC3D}, {"point3f", SST_TYPE_VEC3F}, {"point3h", SST_TYPE_VEC3H},
    {"vector3d", SST_TYPE_VEC3D}, {"vector3f", SST_TYPE_VEC3F}, {"vector3h", SST_TYPE_VEC3H},
    {"texCoord2d", SST_TYPE_VEC2D}, {"texCoord2f", SST_TYPE_VEC2F}, {"texCoord2h", SST_TYPE_VEC2H},
    {"texCoord3d", SST_TYPE_VEC3D}, {"texCoord3f", SST_TYPE_VEC3F}, {"texCoord3h", SST_TYPE_VEC3H},
    {"frame4d", SST_TYPE_MATRIX4D}, {"opaque", SST_TYPE_OPAQUE}, {"group", SST_TYPE_OPAQUE},

    {"Vec2d", SST_TYPE_VEC2D}, {"Vec2f", SST_TYPE_VEC2F}, {"Vec2h", SST_TYPE_VEC2H},
    {"Vec3d", SST_TYPE_VEC3D}, {"Vec3f", SST_TYPE_VEC3F}, {"Vec3h", SST_TYPE_VEC3H},
    {"Vec4d", SST_TYPE_VEC4D}, {"Vec4f", SST_TYPE_VEC4F}, {"Vec4h", SST_TYPE_VEC4H},
    {"Vec2i", SST_TYPE_VEC2I}, {"Vec3i", SST_TYPE_VEC3I}, {"Vec4i", SST_TYPE_VEC4I},
    {"Quatd", SST_TYPE_QUATD}, {"Quatf", SST_TYPE_QUATF}, {"Quath", SST_TYPE_QUATH},
    {"Point", SST_TYPE_VEC3D}, {"PointFloat", SST_TYPE_VEC3F}, {"Color", SST_TYPE_VEC3D},
    {"ColorFloat", SST_TYPE_VEC3F}, {"Normal", SST_TYPE_VEC3D}, {"NormalFloat", SST_TYPE_VEC3F},
    {"Vector", SST_TYPE_VEC3D}, {"VectorFloat", SST_TYPE_VEC3F}, {"Frame", SST_TYPE_MATRIX4D},
    {"Matrix2d", SST_TYPE_MATRIX2D}, {"Matrix3d", SST_TYPE_MATRIX3D},
    {"Matrix4d", SST_TYPE_MATRIX4D}, {"Transform", SST_TYPE_MATRIX4D},
    {"PointIndex", SST_TYPE_INT}, {"EdgeIndex", SST_TYPE_INT}, {"FaceIndex", SST_TYPE_INT},
    {NULL, SST_TYPE_NONE}};
// clang-format on

// Whether the name, which may be NULL, is exactly the first `length` bytes of the text.
static bool spells(const char *name, const char *text, size_t length)
{
    return name && *name == *text && strncmp(name, text, length) == 0 && !name[length];
}

sst_value sst_value_kind(const char *type_name)
{
    bool array = sst_ends_with(type_name, "[]");
    size_t length = strlen(type_name) - (array ? 2 : 0);
    sst_value kind = {.shape = array ? SST_ARRAY : SST_SINGLE};
    for (uint8_t type = 0; type < SST_TYPE_LIMIT && !kind.type; type++) {
        if (type != SST_TYPE_DICTIONARY && spells(sst_types[type].name, type_name, length)) {
            kind.type = type;
        }
    }

    for (const sst_type_alias *alias = sst_type_aliases; alias->name && !kind.type; alias++) {
        if (spells(alias->name, type_name, length) && !(array && alias->type == SST_TYPE_OPAQUE)) {
            kind.type = (uint8_t)alias->type;
        }
    }
    return kind;
}

sst_value sst_value_make(sst_arena *arena, sst_type type, sst_shape shape, const void *items,
                         size_t count)
{
    return (sst_value){.type = (uint8_t)type,
                       .shape = (uint8_t)shape,
                       .count = (uint32_t)count,
                       .data = sst_arena_copy(arena, items, count * sst_types[type].size)};
}

// Out of range, a cast to an integer is undefined; NaN becomes the low end.
static double clamped(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

void sst_number_store(sst_type component, void *numbers, size_t index, double value)
{
    switch (component) {
    case SST_TYPE_BOOL:
        ((uint8_t *)numbers)[index] = value != 0;
        break;
    case SST_TYPE_UCHAR:
        ((uint8_t *)numbers)[index] = (uint8_t)clamped(value, 0, UINT8_MAX);
        break;
    case SST_TYPE_INT:
        ((int32_t *)numbers)[index] = (int32_t)clamped(value, INT32_MIN, INT32_MAX);
        break;
    case SST_TYPE_UINT:
        ((uint32_t *)numbers)[index] = (uint32_t)clamped(value, 0, UINT32_MAX);
        break;
    case SST_TYPE_INT64:
        // The upper limits of the two 64-bit types are the largest doubles that they hold.
        ((int64_t *)numbers)[index] = (int64_t)clamped(value, -0x1p63, 0x1p63 - 1024);
        break;
    case SST_TYPE_UINT64:
        ((uint64_t *)numbers)[index] = (uint64_t)clamped(value, 0, 0x1p64 - 2048);
        break;
    case SST_TYPE_HALF:
        ((uint16_t *)numbers)[index] = sst_half_from_float((float)value);
        break;
    case SST_TYPE_FLOAT:
        ((float *)numbers)[index] = (float)value;
        break;
    default:
        ((double *)numbers)[index] = value;
    }
}

double sst_number_load(sst_type component, const void *numbers, size_t index)
{
    switch (component) {
    case SST_TYPE_BOOL:
    case SST_TYPE_UCHAR:
        return ((const uint8_t *)numbers)[index];
    case SST_TYPE_INT:
        return ((const int32_t *)numbers)[index];
    case SST_TYPE_UINT:
        return ((const uint32_t *)numbers)[index];
    case SST_TYPE_INT64:
        return (double)((const int64_t *)numbers)[index];
    case SST_TYPE_UINT64:
        return (double)((const uint64_t *)numbers)[index];
    case SST_TYPE_HALF:
        return sst_half_to_float(((const uint16_t *)numbers)[index]);
    case SST_TYPE_FLOAT:
        return ((const float *)numbers)[index];
    default:
        return ((const double *)numbers)[index];
    }
}

sst_value sst_value_from_reals(sst_arena *arena, sst_type type, sst_shape shape,
                               const double *numbers, size_t count)
{
    const sst_type_info *info = &sst_types[type];
    void *data = sst_arena_take(arena, count * info->size);
    for (size_t i = 0; i < count * info->width; i++) {
        sst_number_store(info->component, data, sst_number_place(type, i), numbers[i]);
    }
    return (sst_value){
        .type = (uint8_t)type, .shape = (uint8_t)shape, .count = (uint32_t)count, .data = data};
}

size_t sst_value_real_count(sst_value value)
{
    return value.shape <= SST_LIST ? (size_t)value.count * sst_types[value.type].width : 0;
}

void sst_value_to_reals(sst_value value, double *numbers)
{
    const void *data = sst_value_data(value);
    size_t count = sst_value_real_count(value);
    for (size_t i = 0; i < count; i++) {
        numbers[i] =
            sst_number_load(sst_types[value.type].component, data, sst_number_place(value.type, i));
    }
}

double sst_value_real(sst_value value, double otherwise)
{
    if (value.shape != SST_SINGLE || sst_value_real_count(value) != 1) {
        return otherwise;
    }
    return sst_number_load(sst_types[value.type].component, value.data, 0);
}

sst_name sst_value_text(sst_value value)
{
    bool is_text = value.shape == SST_SINGLE && sst_type_is_text(value.type);
    return is_text ? *(const sst_name *)value.data : NULL;
}

const sst_name *sst_value_texts(sst_value value, size_t *count)
{
    bool is_sequence = value.shape == SST_ARRAY || value.shape == SST_LIST;
    if (!is_sequence || !sst_type_is_text(value.type)) {
        *count = 0;
        return NULL;
    }
    *count = value.count;
    return sst_value_data(value);
}

sst_value sst_value_item(sst_value array, size_t index)
{
    SST_ASSERT(index < array.count);
    const char *items = sst_value_data(array);
    return (sst_value){
        .type = array.type, .count = 1, .data = items + index * sst_types[array.type].size};
}

uint64_t sst_value_hash(sst_value value)
{
    uint64_t hash = value.count ? value.type : 0;
    if (value.type == SST_TYPE_DICTIONARY) {
        for (size_t i = 0; i < value.count; i++) {
            const sst_entry *entry = (const sst_entry *)value.data + i;
            hash = sst_hash_pair(hash + SST_KEY(entry->key), sst_value_hash(entry->value));
        }
    } else if (value.count && value.shape <= SST_LIST) {
        hash +=
            sst_hash_bytes(sst_value_data(value), value.count * (size_t)sst_types[value.type].size);
    }
    return hash;
}
