/* The ubsan profile's checks call these. Each records its caller, and the game continues. */
#include "game.h"

static void report(const char *what, void *return_address)
{
    struct control *reports = control();
    uintptr_t address = (uintptr_t) return_address - 1;
    for (size_t i = 0; i < reports->undefined_count; i++)
        if (reports->undefined[i].address == address)
            return;
    if (reports->undefined_count < NLECTL_MAX_UNDEFINED)
        reports->undefined[reports->undefined_count++] = (nlectl_undefined) {what, address};
}

#define HANDLER(check, what) \
    void __ubsan_handle_##check##_minimal(void) { report(what, __builtin_return_address(0)); }

HANDLER(add_overflow, "signed overflow in an addition")
HANDLER(sub_overflow, "signed overflow in a subtraction")
HANDLER(mul_overflow, "signed overflow in a multiplication")
HANDLER(negate_overflow, "signed overflow in a negation")
HANDLER(divrem_overflow, "division by zero or with overflow")
HANDLER(shift_out_of_bounds, "invalid shift")
HANDLER(out_of_bounds, "index out of bounds")
HANDLER(pointer_overflow, "arithmetic on a null pointer or with overflow")
HANDLER(type_mismatch, "null or misaligned pointer")
HANDLER(load_invalid_value, "bool that is neither true nor false")
HANDLER(float_cast_overflow, "floating-point value out of range")
HANDLER(invalid_builtin, "invalid argument to a builtin")
HANDLER(vla_bound_not_positive, "array length that is not positive")
