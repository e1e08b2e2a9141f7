#include <stdbool.h>
#include <stdint.h>

static bool is_prime(int64_t number)
{
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0)
            return false;
    }
    return number >= 2;
}

int64_t count_primes(int64_t from, int64_t to)
{
    int64_t count = 0;

    for (int64_t number = from; number < to; number++)
        count += is_prime(number);
    return count;
}
