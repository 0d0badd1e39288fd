/* One node's register images, in $RESPONDER_FOLDER/GUID, as deploy/sample_phy_file.py writes them.
 *
 * The file is opened anew for each request, so it can be replaced at any time. After its header
 * come the images, in sections by the low byte of their index, so a look-up reads only one section.
 * Numbers are in this machine's byte order, except within an image.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ANY = 0xffff, IMAGE_BYTES = 256, SECTIONS = 256, MAX_SUBJECTS = 48, MAX_FAULTS = 64 };

struct key {
    uint16_t subject; /* a register or an attribute */
    uint16_t index;   /* such as an InfiniBand port number, a module or a sensor */
    uint16_t page;    /* or PPCNT's group */
};

struct fault {
    struct key key; /* each part may be ANY */
    uint16_t kind;
    uint32_t value;
};

struct node_header {
    double moment; /* in seconds since 1970; counters rise from then on */
    uint32_t refuses_port_numbers;
    uint32_t fault_count;
    uint16_t subjects[MAX_SUBJECTS];
    uint8_t port_of_local_number[256];
    struct fault faults[MAX_FAULTS];
    uint32_t section_starts[SECTIONS + 1];
};

struct node_file {
    int fd;
    struct node_header header;
};

bool node_file_open(struct node_file *file, uint64_t guid);
void node_file_close(struct node_file *file);
bool node_file_knows(const struct node_file *file, uint16_t subject);

/* Gives the image with its counters as they are now. One that is filed under ANY page, or under ANY
 * index and page, stands in for a missing one. */
bool node_file_read(const struct node_file *file, struct key key, uint8_t image[IMAGE_BYTES]);
