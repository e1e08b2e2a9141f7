/* ROWS N. One process writes an array to a socket on loopback, and another reads it into an array of its own.
 */
#include "peer.h"

#include <arpa/inet.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rows = number(argv[1]), n = number(argv[2]), listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *name = (struct sockaddr *)&address;
    ssize_t bytes = (ssize_t)sizeof(double) * rows * n;
    double *array = malloc((size_t)bytes);

    if (bind(listener, name, sizeof address) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, name, &(socklen_t){sizeof address}) != 0)
        return 1;
    if (fork() == 0) {
        int out = socket(AF_INET, SOCK_STREAM, 0);
        make_band(rows, n, 0, array);
        return connect(out, name, sizeof address) != 0 || write(out, array, (size_t)bytes) != bytes;
    }

    int in = accept(listener, NULL, NULL);
    double start = now();
    if (recv(in, array, (size_t)bytes, MSG_WAITALL) != bytes)
        return 1;
    double seconds = now() - start;
    printf("%.9f %.17g\n", seconds, add_band(rows, n, array));
    return wait(NULL) < 0;
}
