/* The phy collector's readers on two switches that are joined at port 1, with a clock of their own.
 * Each request comes back as it is, with the registers announced, unless `answer` changes it. */
#pragma once

#include "collectors/phy/phy.h"
#include "collectors/readers/round.h"

enum { AT_STATUS = 4, AT_ATTRIBUTE = 16, AT_MODIFIER = 20, AT_REGISTER = 36 };

struct phy_rig {
    struct roster roster;
    struct topology *topology; /* a test may change it between rounds */
    const struct snapshot *view;
    uint64_t now_ms;
    unsigned asked;

    /* Optional. The switches have the LIDs 1 and 2. Returns false if there is to be no reply. */
    bool (*answer)(uint16_t lid, uint8_t mad[MAD_SIZE]);
};

extern struct phy_rig phy_rig;

void phy_rig_begin(uint16_t device_id, uint8_t ports, const char *state_folder);
void phy_rig_end(void);

/* Lets that long pass, visits what is then due, and publishes. Returns the number of requests. */
unsigned phy_rig_run(uint64_t after_ms);

/* The register that a request is for, or 0. */
unsigned register_of(const uint8_t mad[MAD_SIZE]);
