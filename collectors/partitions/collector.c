/* The group has no readers of sites: a roster has one way to each node and only one shard's nodes,
 * whereas P_Keys are read through each port's own cable, and judged for a whole subnet at once. */
#include "collectors/partitions/collector.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/partitions/findings.h"

#include <sys/stat.h>

/* A turn reads ports for this part of the time since the last turn, and leaves the rest. */
enum { READING_SHARE = 8 };
#define LONGEST_READING_MS (2 * SECOND_MS)

struct partitions {
    atomic_bool is_interrupted;
    struct pkey_memory *memory;
    struct declared *declared;    /* from the last version of the file that could be read */
    char *version;                /* of the file, when it was last tried */
    struct enrolment *enrolments; /* one for each subnet that has been seen */
    size_t enrolment_count;
};

static void configure(struct roster *roster, const struct state_folder *state)
{
    struct partitions *own = roster->own;

    if (!own) {
        own = mem_alloc(1, sizeof(*own));
        own->memory = pkey_memory_new();
        pthread_mutex_lock(&roster->lock);
        roster->own = own;
        pthread_mutex_unlock(&roster->lock);
    }
    pkey_memory_configure(own->memory, state);
}

void partitions_interrupt(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    if (roster->own)
        ((struct partitions *)roster->own)->is_interrupted = true;
    pthread_mutex_unlock(&roster->lock);
}

static void close_own(struct roster *roster)
{
    struct partitions *own = roster->own;

    if (!own)
        return;
    for (size_t i = 0; i < own->enrolment_count; i++)
        enrolment_fini(&own->enrolments[i]);
    free(own->enrolments);
    free(own->version);
    declared_free(own->declared);
    pkey_memory_free(own->memory);
    free(own);
}

static char *version_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return mem_strdup(path);
    return mem_format("%s %ju %jd %jd.%ld", path, (uintmax_t)status.st_ino,
                      (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                      status.st_ctim.tv_nsec);
}

/* Returns whether the file, or the setting, is another than before. */
static bool follow_file(struct partitions *own, const char *path)
{
    char *version = version_of(path);
    bool has_changed = !own->version || strcmp(version, own->version) != 0;
    struct declared *declared = NULL;
    struct error error;

    free(own->version);
    own->version = version;
    if (!has_changed)
        return false;
    if (*path && declared_load(path, &declared, &error)) {
        log_warning("%s. Its last good version is still used", error.text);
        return false;
    }
    declared_free(own->declared);
    own->declared = declared;
    return true;
}

static struct enrolment *enrolment_of(struct partitions *own, uint64_t subnet_id)
{
    for (size_t i = 0; i < own->enrolment_count; i++)
        if (own->enrolments[i].subnet_id == subnet_id)
            return &own->enrolments[i];
    own->enrolments =
        mem_resize(own->enrolments, own->enrolment_count + 1, sizeof(*own->enrolments));
    own->enrolments[own->enrolment_count] = (struct enrolment){.subnet_id = subnet_id};
    return &own->enrolments[own->enrolment_count++];
}

/* After `ibwatch accept`, what becomes normal is the present, and not an earlier reading. */
static void hurry_forgotten(struct enrolment *enrolment, struct pkey_memory *memory)
{
    for (size_t i = 0; i < enrolment->member_count; i++) {
        struct member *member = &enrolment->members[i];

        if (!member->freshness.pause_ms && member->held.count &&
            !pkey_memory_recall(memory, member->node_guid, member->number))
            member->freshness.due_ms = 0;
    }
}

/* Returns whether any port has been read. */
static bool update_enrolment(struct roster *roster, const struct topology_subnet *subnet,
                             const struct reference *reference, struct snapshot *out)
{
    struct partitions *own = roster->own;
    struct enrolment *enrolment = enrolment_of(own, subnet->id);
    const struct mad_port_id id = {subnet->device, subnet->port, subnet->port_guid,
                                   roster->excluded};
    struct mad_engine *engine =
        subnet->is_collected ? mad_ports_acquire(roster->mad_ports, &id) : NULL;
    uint64_t limit_ms =
        roster->is_for_command
            ? DAY_MS
            : MIN((roster->now_ms - enrolment->now_ms) / READING_SHARE, LONGEST_READING_MS);
    bool has_read = false;

    enrolment->now_ms = roster->now_ms;
    enrolment->interval_ms = roster->interval_ms;
    enrolment_follow(enrolment, roster->topology, subnet);
    if (reference->memory)
        hurry_forgotten(enrolment, reference->memory);
    if (engine)
        enrolment_read_ports(enrolment, engine, limit_ms, &own->is_interrupted);
    publish_memberships(enrolment, reference, out);
    if (engine) {
        enrolment_read_groups(enrolment, engine, &own->is_interrupted);
        mad_ports_release(roster->mad_ports, engine);
    }
    publish_groups(enrolment, reference, out);
    for (size_t i = 0; i < enrolment->member_count; i++)
        has_read |= enrolment_trusts(enrolment, &enrolment->members[i].freshness);
    return has_read;
}

static bool conclude(struct roster *roster, struct snapshot *out)
{
    struct partitions *own = roster->own;
    struct reference reference = {.path = roster->file};
    bool is_available = false;

    if (follow_file(own, roster->file))
        for (size_t i = 0; i < own->enrolment_count; i++)
            enrolment_doubt(&own->enrolments[i], roster->now_ms, 0);
    reference.declared = own->declared;
    if (!*roster->file && pkey_memory_refresh(own->memory))
        reference.memory = own->memory;
    for (size_t i = 0; roster->topology && i < roster->topology->subnet_count; i++)
        is_available |= update_enrolment(roster, &roster->topology->subnets[i], &reference, out);
    if (!*roster->file)
        pkey_memory_save(own->memory, out);
    return is_available;
}

const struct reader_group partitions_group = {
    .name = PARTITIONS_NAME,
    .needs_topology = true,
    .reads_all_switches = true, /* which brings a turn after each sweep */
    .configure = configure,
    .close = close_own,
    .conclude = conclude,
};
