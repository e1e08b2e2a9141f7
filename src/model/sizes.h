/* Sizes in bytes as users write them: "512M", "16G", "1.5 GiB". K is 2¹⁰, M 2²⁰, G 2³⁰ and T 2⁴⁰. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool th_parse_size(const char *text, int64_t *bytes);
/* Less than a mebibyte is refused, since it has probably lost its unit. */
bool th_parse_memory(const char *text, int64_t *bytes);
