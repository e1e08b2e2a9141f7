/* Whether this is built under AddressSanitizer, which must be told of memory that is pooled. */
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define TH_IS_SANITIZED 1
#elif defined(__has_feature)
#define TH_IS_SANITIZED __has_feature(address_sanitizer)
#else
#define TH_IS_SANITIZED 0
#endif

#if TH_IS_SANITIZED
#include <sanitizer/asan_interface.h>
#define th_poison(memory, bytes) __asan_poison_memory_region(memory, bytes)
#define th_unpoison(memory, bytes) __asan_unpoison_memory_region(memory, bytes)
#else
#define th_poison(memory, bytes) ((void)0)
#define th_unpoison(memory, bytes) ((void)0)
#endif
