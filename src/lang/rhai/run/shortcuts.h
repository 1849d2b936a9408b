// Fast paths of the interpreter loop. Each handles a common case, and leaves the rest to the
// general code.
#pragma once

#include <math.h>

#include "lang/rhai/engine.h"

// Whether two floats are too far apart for Rhai's tolerance to matter.
static inline bool clearly_apart(double a, double b)
{
    return fabs(a - b) > 1e-15 * (1 + fabs(a) + fabs(b));
}

// The item that a path of one step leads to, if it exists and can be changed without a copy.
static inline rhai_value *unshared_item(const rhai_frame *frame, const rhai_instruction *path)
{
    rhai_value *root = NULL;
    if (path->op == RHAI_ROOT_VALUE) {
        root = rhai_frame_operand(frame, path->b);
    } else if (!frame->self_is_constant) {
        root = frame->self;
    }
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

// If `op` is `+=` on two numbers of one type, replaces *right by their sum and returns true.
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
        return true;
    }
    return false;
}

// The receiver of a method call, if it is in a register and only a native function can serve the
// call; otherwise NULL.
static inline rhai_value *plain_receiver(const rhai_frame *frame, const rhai_instruction *pc)
{
    const rhai_instruction *path = pc + 1;
    rhai_site *site = &frame->function->sites[pc->c];
    rhai_value *receiver = rhai_frame_operand(frame, path->b);
    bool plain = path->op == RHAI_ROOT_VALUE && !path->a && !(path->b & RHAI_TEMPORARY) &&
                 pc->flag == RHAI_DOTTED && receiver->type != SST_RHAI_MAP &&
                 !site->name->has_typed_method &&
                 !rhai_site_function(site, frame->instance->script, pc->b);
    return plain ? receiver : NULL;
}

// Serves array.len() and array.push(x) on a variable. False if the call is anything else.
static inline bool serve_array(sst_rhai *vm, const rhai_frame *frame, const rhai_instruction *pc,
                               const rhai_value *receiver)
{
    const rhai_symbol *name = frame->function->sites[pc->c].name;
    rhai_value *base = frame->registers + pc->a;
    if (receiver == base || receiver->type != SST_RHAI_ARRAY) {
        return false;
    }

    rhai_array *array = receiver->array;
    if (name == vm->len && pc->b == 0) {
        rhai_assign(&frame->registers[pc->d], sst_rhai_int((int64_t)array->count));
        return true;
    }
    bool is_constant = pc[1].flag;
    if (name != vm->push || pc->b != 1 || is_constant || array->header.references > 1 ||
        array->count >= vm->options.limits.array_size) {
        return false;
    }
    rhai_append(array, rhai_take(base + 1));
    rhai_assign(&frame->registers[pc->d], sst_rhai_unit());
    return true;
}

// Serves a quick standard function that changes nothing, and so can borrow its receiver. Returns
// whether the call is to such a function; if so, *done is whether the call succeeded.
static inline bool serve_standard(sst_rhai *vm, const rhai_frame *frame, const rhai_instruction *pc,
                                  const rhai_value *receiver, bool *done)
{
    const rhai_symbol *name = frame->function->sites[pc->c].name;
    rhai_value *base = frame->registers + pc->a;
    bool borrowed = receiver != base;
    *base = *receiver;

    const rhai_native *native = rhai_find_native(name, base, pc->b + 1);
    bool served = native && native->constant_time && !native->changes_first && vm->budget > 0;
    sst_rhai_native_call call = {.vm = vm, .arguments = base, .count = pc->b + 1};
    if (served) {
        call.user = native->user;
        call.name = rhai_name(name);
        vm->budget--;
        *done = native->run(&call);
    }

    if (borrowed) {
        base->type = SST_RHAI_UNIT;
    }
    if (served) {
        rhai_clear(base, base + call.count);
        if (*done) {
            rhai_assign(&frame->registers[pc->d], call.result);
        }
    }
    return served;
}
