// Compiled once for each instruction set, with its flags and with -DSET=name.
#include "attention.h"
#include "lora.h"
#include "product.h"
#include "rows.h"

#define QUOTE(name) #name
#define NAME_OF(set) QUOTE(set)

const Kernels SET = {NAME_OF(SET), PANEL,  product, narrow,  outer,  embed,
                     norm,         rotate, swiglu,  softmax, attend, attend_backward};
