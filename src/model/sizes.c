/* Reading a number and its unit. */
#include "model/sizes.h"

#include "protocol/admission.h"

#include <glib.h>
#include <math.h>

#define LEAST_MEMORY ((int64_t)1 << 20)

bool th_parse_size(const char *text, int64_t *bytes)
{
    static const char units[] = "KMGT";
    char *unit;

    if (!g_regex_match_simple("^\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*([KMGT]i?)?B?\\s*$", text,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return false;
    double number = g_ascii_strtod(text, &unit);
    while (g_ascii_isspace(*unit))
        unit++;
    const char *found = *unit ? strchr(units, g_ascii_toupper(*unit)) : NULL;
    number = ceil(ldexp(number, found ? 10 * (int)(found - units + 1) : 0));
    *bytes = (int64_t)MIN(number, (double)TH_MOST_MEMORY);
    return true;
}

bool th_parse_memory(const char *text, int64_t *bytes)
{
    return th_parse_size(text, bytes) && *bytes >= LEAST_MEMORY;
}
