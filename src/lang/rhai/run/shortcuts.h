// Common cases that the interpreter loop settles without the general steps.
#pragma once

#include <math.h>

#include "lang/rhai/engine.h"

// Whether two floats are too far apart for Rhai's tolerance to matter.
static inline bool clearly_apart(double a, double b)
{
    return fabs(a - b) > 1e-15 * (1 + fabs(a) + fabs(b));
}

// The item that a path of one step leads to, if it exists and can be changed without a copy.
static inline rhai_value *own_part(const rhai_frame *frame, const rhai_instruction *path)
{
    rhai_value *root = path->op == RHAI_ROOT_VALUE ? rhai_frame_operand(frame, path->b)
                       : frame->self_is_constant   ? NULL
                                                   : frame->self;
    const rhai_value *key = rhai_frame_operand(frame, path[1].b);
    if (!root || root->type < SST_RHAI_ARRAY || root->object->references > 1) {
        return NULL;
    }
    if (root->type == SST_RHAI_ARRAY && key->type == SST_RHAI_INT) {
        return (size_t)key->integer < root->array->count ? &root->array->items[key->integer] : NULL;
    }
    bool named = key->type == SST_RHAI_STRING && !(path[1].b & RHAI_TEMPORARY);
    return root->type == SST_RHAI_MAP && named ? rhai_lookup(root->map, key->string) : NULL;
}

// Turns the right side of a `+=` on numbers into its result.
static inline bool adds_quickly(unsigned op, const rhai_value *left, rhai_value *right)
{
    int64_t sum;
    if (op != (RHAI_ADD | RHAI_COMPOUND) || left->type != right->type) {
        return false;
    }
    if (left->type == SST_RHAI_INT &&
        !__builtin_add_overflow(left->integer, right->integer, &sum)) {
        *right = sst_rhai_int(sum);
        return true;
    }
    if (left->type == SST_RHAI_FLOAT) {
        *right = sst_rhai_float(left->real + right->real);
    }
    return left->type == SST_RHAI_FLOAT;
}

// The receiver of a method that only a native function can serve, if it is in a register.
static inline rhai_value *plain_receiver(const rhai_frame *frame, const rhai_instruction *in)
{
    const rhai_instruction *path = in + 1;
    rhai_site *site = &frame->function->sites[in->c];
    rhai_value *receiver = rhai_frame_operand(frame, path->b);
    bool plain = path->op == RHAI_ROOT_VALUE && !path->a && !(path->b & RHAI_TEMPORARY) &&
                 in->flag == RHAI_DOTTED && receiver->type != SST_RHAI_MAP &&
                 !site->name->has_typed_method &&
                 !rhai_site_function(site, frame->instance->script, in->b);
    return plain ? receiver : NULL;
}

// array.len() and array.push(x) on a variable.
static inline bool serve_array(sst_rhai *vm, const rhai_frame *frame, const rhai_instruction *in,
                               const rhai_value *receiver)
{
    const rhai_symbol *name = frame->function->sites[in->c].name;
    rhai_value *base = frame->registers + in->a;
    if (receiver == base || receiver->type != SST_RHAI_ARRAY) {
        return false;
    }

    rhai_array *array = receiver->array;
    if (name == vm->len && in->b == 0) {
        rhai_assign(&frame->registers[in->d], sst_rhai_int((int64_t)array->count));
        return true;
    }
    if (name != vm->push || in->b != 1 || in[1].flag || array->header.references > 1 ||
        array->count >= vm->options.limits.array_size) {
        return false;
    }
    rhai_append(array, rhai_take(base + 1));
    rhai_assign(&frame->registers[in->d], sst_rhai_unit());
    return true;
}

// Runs a quick standard function that changes nothing, and so can borrow its receiver. Returns
// whether there is one; *done is whether it succeeded.
static inline bool serve_standard(sst_rhai *vm, const rhai_frame *frame, const rhai_instruction *in,
                                  const rhai_value *receiver, bool *done)
{
    const rhai_symbol *name = frame->function->sites[in->c].name;
    rhai_value *base = frame->registers + in->a;
    bool borrowed = receiver != base;
    *base = *receiver;
    const rhai_native *native = rhai_find_native(name, base, in->b + 1);
    bool served = native && native->constant_time && !native->changes_first && vm->budget > 0;
    sst_rhai_native_call call = {.vm = vm, .arguments = base, .count = in->b + 1};
    if (served) {
        call.user = native->user;
        call.name = rhai_name(name);
        vm->budget--;
        *done = native->run(&call);
    }

    base->type = borrowed ? SST_RHAI_UNIT : base->type;
    if (served) {
        rhai_clear(base, base + call.count);
        if (*done) {
            rhai_assign(&frame->registers[in->d], call.result);
        }
    }
    return served;
}

static inline rhai_value item_or_unit(const rhai_value *item)
{
    return item ? sst_rhai_retain(*item) : sst_rhai_unit();
}
