/* A scripted fabric with a journal and a job, and the explanations that are made of them. */
#pragma once

#include "collectors/base/json.h"
#include "exporter/explain/explain.h"
#include "tests/unit/journal_rig.h"

enum { LEAVES = 3, HOSTS_ON_LEAF = 12, USED = 13, SPARE = 14, QUANTUM = 0xd2f0, JOB = 4711 };

#define JOB_HOSTS "node[00-01,12]"

extern struct explain_rig {
    struct explain_sources sources;
    enum { TABLES, ADAPTIVE_TABLES, NO_TABLES, NO_SWEEP } routing;
    struct job job;
    json_t *answer;
    struct error error;
} explained;

void pass_minutes(unsigned minutes);

void tell_event(enum event_kind kind, uint64_t since_ms, uint64_t until_ms, const char *details);

/* Each leaf sends all to spine0 by port USED, and nothing to spine1 by port SPARE. */
void build_two_tiers(void);

/* Takes parameters as in a URL. */
int try_asking(const char *parameters);

/* The verdict, and a line for each finding and each remark. */
const char *ask_why(const char *parameters);

json_t *of_worst(const char *member);

void start_job(void);

void end_job(void);

void damage_packets(struct scripted_node *node, unsigned port);

json_t *labels_at(const char *rule, const struct scripted_node *node, unsigned port);

/* Takes over the labels. All of the alert's texts are `words`. */
void note_words(json_t *labels, enum alert_state state, const char *words);

void note_alert(const char *rule, const struct scripted_node *node, unsigned port,
                enum alert_state state);

void note_subnet_alert(const char *rule, const char *summary);

void add_present_alert(const char *rule, const struct scripted_node *node, unsigned port);
