#include <stdint.h>
#include <sys/stat.h>

int64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}
