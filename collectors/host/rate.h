/* The kernel's `rate` file, such as "100 Gb/sec (2X HDR)". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whatever is unknown is 0 or empty. */
struct port_rate {
    unsigned lanes;
    uint64_t bytes_per_second; /* after line coding */
    char speed[24];            /* "HDR"; on Ethernet, "100GbE" */
};

struct port_rate rate_parse(const char *text, bool infiniband);

/* Without lanes. All unknown for 0. */
struct port_rate rate_of_ethernet(uint64_t bytes_per_second);
