/* Evenly spaced numbers, for the values of a sweep. */
#include "language/literal.h"

#include <glib/gi18n.h>
#include <math.h>

#define USUAL_COUNT 50
#define MOST_ARGS 3
/* Up to here a real holds every integer. */
#define LARGEST_EXACT 0x1p53

typedef struct {
    double first, step, last;
    int64_t count;
    bool has_last, is_logarithmic;
} Sequence;

bool th_is_sequence(const char *text)
{
    return g_regex_match_simple("^\\s*(linspace|logspace|arange)\\s*\\(.*\\)\\s*$", text, G_REGEX_RAW, 0);
}

/* Returns their number, or 0 if any is not a finite real. */
static int read_numbers(const char *text, double numbers[MOST_ARGS])
{
    const char *start = strchr(text, '(') + 1;
    g_autofree char *inside = g_strndup(start, (gsize)(strrchr(text, ')') - start));
    g_auto(GStrv) words = g_strsplit(inside, ",", -1);
    int count = 0;

    for (ThValue value; words[count]; count++) {
        if (count == MOST_ARGS || !th_parse_number(words[count], &value) || value.kind > TH_VALUE_REAL)
            return 0;
        numbers[count] = value.kind == TH_VALUE_REAL ? value.real : (double)value.integer;
        if (!isfinite(numbers[count]) ||
            (value.kind == TH_VALUE_INTEGER && fabs(numbers[count]) >= LARGEST_EXACT))
            return 0;
    }
    return count;
}

static char *read_sequence(const char *text, Sequence *sequence)
{
    double numbers[MOST_ARGS] = {0};
    int n_numbers = read_numbers(text, numbers);

    if (strstr(text, "arange")) {
        double first = n_numbers > 1 ? numbers[0] : 0, step = n_numbers > 2 ? numbers[2] : 1;
        double count = n_numbers > 0 && step != 0 ? ceil((numbers[n_numbers > 1] - first) / step) : INFINITY;
        if (count >= LARGEST_EXACT)
            return g_strdup(_("write it as in arange(10), arange(1, 10) or arange(0, 1, 0.1)"));
        *sequence = (Sequence){first, (first + step) - first, .count = (int64_t)MAX(count, 0)};
        return NULL;
    }
    double count = n_numbers > 2 ? numbers[2] : USUAL_COUNT;
    if (n_numbers < 2 || count < 0 || count != floor(count) || count >= LARGEST_EXACT)
        return g_strdup(_("give the first value, the last and their number, as in linspace(2, 60, 30)"));
    *sequence = (Sequence){numbers[0], count > 1 ? (numbers[1] - numbers[0]) / (count - 1) : 0,
                           numbers[1], (int64_t)count,
                           count > 1,  strstr(text, "logspace") != NULL};
    return NULL;
}

char *th_parse_sequence(const char *text, const ThDeclaration *arg, ThArray **array)
{
    Sequence sequence = {0};
    g_autoptr(GError) error = NULL;
    char *refusal = read_sequence(text, &sequence);

    if (refusal)
        return refusal;
    g_autoptr(ThArray) made = th_array_new(arg->type, 1, &sequence.count, false, &error);
    if (!made)
        return g_strdup(error->message);
    for (int64_t i = 0; i < sequence.count; i++) {
        double real = sequence.has_last && i == sequence.count - 1
                          ? sequence.last
                          : (double)i * sequence.step + sequence.first;
        real = sequence.is_logarithmic ? pow(10, real) : real;
        bool is_whole = th_type_is_integer(arg->type) && real == floor(real) && fabs(real) < LARGEST_EXACT;
        ThValue value = is_whole ? th_integer((int64_t)real) : th_real(real);
        ThCell cell;
        if (!th_value_store(value, arg->type, &cell))
            return th_value_refusal(value, arg->type);
        th_copy_element(th_array_element(made, i), &cell, arg->type);
    }
    *array = g_steal_pointer(&made);
    return NULL;
}
