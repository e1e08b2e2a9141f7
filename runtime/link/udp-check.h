/* The datagram by which a host finds out whether PVM's would get through. It is sent back to `port`. */
#pragma once

#include <stdint.h>

/* In network byte order. */
typedef struct {
    uint32_t password, port;
} ThUdpCheck;
