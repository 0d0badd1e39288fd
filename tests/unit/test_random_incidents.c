/* Random incidents, repairs, restarts and power cycles, against an oracle that knows what is broken
 * and what can be seen of it from our host. */
#include "tests/unit/alert_rig.h"
#include "tests/unit/property.h"

#include <stdio.h>

enum {
    LEAVES = 4,
    SPINES = 2,
    SWITCHES = LEAVES + SPINES,
    HOSTS_PER_LEAF = 4,
    HOSTS = LEAVES * HOSTS_PER_LEAF,
    SAFE_HOSTS = 2,                      /* ours and the subnet manager's, on the first leaf */
    SLOTS_PER_LEAF = HOSTS_PER_LEAF + 1, /* the last is a port that is usually free */
    SLOTS = LEAVES * SLOTS_PER_LEAF,
    NOBODY = -1,
    STEPS = 60,
};

/* The truth. A slot is a port for a host. */
static struct {
    int occupant[SLOTS];
    bool slot_is_narrow[SLOTS];
    bool host_is_off[HOSTS];
    bool uplink_is_pulled[LEAVES][SPINES];
    bool switch_is_dead[SWITCHES];
    bool sm_is_stopped;
} truth;

static struct scripted_node *switch_of(unsigned number)
{
    return number < LEAVES ? rig.leaves[number] : rig.spines[number - LEAVES];
}

static unsigned usual_slot(unsigned host)
{
    return host / HOSTS_PER_LEAF * SLOTS_PER_LEAF + host % HOSTS_PER_LEAF;
}

static uint8_t port_of_slot(unsigned slot)
{
    unsigned place = slot % SLOTS_PER_LEAF;

    return (uint8_t)(place < HOSTS_PER_LEAF ? place + 1 : HOSTS_PER_LEAF + SPINES + 1);
}

static int slot_of(unsigned host)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (truth.occupant[slot] == (int)host)
            return slot;
    return NOBODY;
}

/* Making the scripted fabric follow the truth. */

static void set_link(struct scripted_node *node, uint8_t number, struct scripted_node *far,
                     uint8_t far_number)
{
    struct scripted_port *port = &node->ports[number];

    if (port->peer != far) {
        port->counters[PORT_LINK_DOWNED] += port->peer != NULL;
        scripted_unlink(node, number);
        if (far) {
            scripted_unlink(far, far_number);
            scripted_link(node, number, far, far_number);
            port->state = far->ports[far_number].state = LINK_INIT;
        }
    }
    if (far && !truth.sm_is_stopped && !far->silent && !node->silent)
        port->state = far->ports[far_number].state = LINK_ACTIVE;
}

static void apply_truth(void)
{
    rig.hosts[1]->ports[1].has_sm = !truth.sm_is_stopped;
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->pma_silent &= truth.sm_is_stopped;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        unsigned leaf = slot / SLOTS_PER_LEAF;
        int host = truth.occupant[slot];
        bool has_link = host != NOBODY && !truth.host_is_off[host] && !truth.switch_is_dead[leaf];
        struct scripted_port *port = &rig.leaves[leaf]->ports[port_of_slot(slot)];

        set_link(rig.leaves[leaf], port_of_slot(slot), has_link ? rig.hosts[host] : NULL, 1);
        uint8_t width = truth.slot_is_narrow[slot] ? 1 : 2;
        /* Beside a state table, only the counter tells at once that a link has retrained. */
        port->counters[PORT_LINK_DOWNED] +=
            rig.leaves[leaf]->state_table && port->link.width[0] != width;
        port->link.width[0] = width;
        if (has_link)
            rig.hosts[host]->ports[1].link = port->link;
    }
    for (unsigned leaf = 0; leaf < LEAVES; leaf++) {
        for (unsigned spine = 0; spine < SPINES; spine++) {
            bool has_link = !truth.uplink_is_pulled[leaf][spine] && !truth.switch_is_dead[leaf] &&
                            !truth.switch_is_dead[LEAVES + spine];

            set_link(rig.leaves[leaf], (uint8_t)(HOSTS_PER_LEAF + 1 + spine),
                     has_link ? rig.spines[spine] : NULL, (uint8_t)(leaf + 1));
        }
    }
}

/* The oracle. */

static bool is_visible[SWITCHES]; /* it answers, and a chain of such switches leads to it */

static bool are_linked(unsigned one, unsigned other)
{
    unsigned leaf = MIN(one, other);
    unsigned spine = MAX(one, other);

    return leaf < LEAVES && spine >= LEAVES &&
           rig.leaves[leaf]->ports[HOSTS_PER_LEAF + 1 + spine - LEAVES].peer;
}

static bool is_touched(unsigned number)
{
    for (unsigned other = 0; other < SWITCHES; other++)
        if (is_visible[other] && are_linked(number, other))
            return true;
    return is_visible[number];
}

/* A silent neighbour may well have a link to it. */
static bool looks_lost(unsigned number)
{
    int witnesses = 0;

    for (unsigned other = 0; other < SWITCHES; other++)
        if ((number < LEAVES) != (other < LEAVES))
            witnesses += is_visible[other] ? 1 : -is_touched(other);
    return witnesses > 0 && !is_touched(number);
}

static void find_visible(void)
{
    memset(is_visible, 0, sizeof(is_visible));
    is_visible[0] = !truth.switch_is_dead[0];
    for (unsigned round = 0; round < SWITCHES; round++)
        for (unsigned i = 0; i < SWITCHES; i++)
            is_visible[i] |= is_touched(i) && !switch_of(i)->silent;
}

static bool is_all_in_view(void)
{
    for (unsigned i = 0; i < SWITCHES; i++)
        if (is_touched(i) && !is_visible[i])
            return false;
    return true;
}

static bool is_seen(int host)
{
    int slot = host == NOBODY ? NOBODY : slot_of((unsigned)host);

    return slot != NOBODY && !truth.host_is_off[host] && is_visible[slot / SLOTS_PER_LEAF];
}

/* What the oracle says of each alert that could fire. */
enum ruling { MUST_NOT, MAY_LINGER, MUST_STAY_AS_IT_IS, MUST };

static json_t *rulings;

static void rule(const char *name, const struct scripted_node *node, unsigned port, bool is_broken,
                 bool can_be_told)
{
    char key[96];

    snprintf(key, sizeof(key), port ? "%s %s:%u" : "%s %s", name,
             node ? text_of_guid(node->guid).text : "", port);
    enum ruling ruling = !can_be_told ? MUST_STAY_AS_IT_IS : is_broken ? MUST : MUST_NOT;
    /* Of a node that has no route, it cannot be told whether it would give its counters. */
    if (ruling == MUST_NOT && !port && node && node->pma_silent && strcmp(name, "SwitchLost") != 0)
        ruling = MAY_LINGER;
    json_object_set_new(rulings, key, json_integer(ruling));
}

static void rule_on_hosts(void)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        const struct scripted_node *leaf = rig.leaves[slot / SLOTS_PER_LEAF];
        bool in_sight = is_visible[slot / SLOTS_PER_LEAF];
        int host = truth.occupant[slot];

        rule("LinkDegraded", leaf, port_of_slot(slot), is_seen(host) && truth.slot_is_narrow[slot],
             in_sight);
        rule("CablingChanged", leaf, port_of_slot(slot),
             is_seen(host) && usual_slot((unsigned)host) != slot, in_sight);
    }
    for (unsigned host = 0; host < HOSTS; host++) {
        unsigned slot = usual_slot(host);
        bool in_sight = is_visible[slot / SLOTS_PER_LEAF];
        bool may_be_hidden = is_seen(truth.occupant[slot]) && !is_all_in_view();

        rule("LinkDown", rig.leaves[slot / SLOTS_PER_LEAF], port_of_slot(slot), !is_seen((int)host),
             is_seen((int)host) || (in_sight && !may_be_hidden));
        rule("NodeUnresponsive", rig.hosts[host], 0, is_seen((int)host) && rig.hosts[host]->silent,
             is_seen((int)host) || (in_sight && !may_be_hidden));
    }
}

static void rule_on_switches(void)
{
    for (unsigned i = 0; i < SWITCHES; i++) {
        rule("SwitchLost", switch_of(i), 0, looks_lost(i), looks_lost(i) || is_touched(i));
        rule("NodeUnresponsive", switch_of(i), 0, is_touched(i) && !is_visible[i],
             looks_lost(i) || is_touched(i));
    }
    for (unsigned leaf = 0; leaf < LEAVES; leaf++) {
        for (unsigned spine = LEAVES; spine < SWITCHES; spine++)
            /* The spines have the lower GUIDs, so their ports name the cables. */
            rule("LinkDown", switch_of(spine), leaf + 1, !are_linked(leaf, spine),
                 (is_visible[leaf] || is_visible[spine]) && !looks_lost(leaf) &&
                     !looks_lost(spine));
    }
    rule("NoMasterSM", NULL, 0, truth.sm_is_stopped, true);
}

static void note_firing(void *set, const struct alert *alert)
{
    char key[96];

    snprintf(key, sizeof(key), "%s %s", alert->rule->name,
             alert->subject == &subnet_subject ? "" : alert->identity);
    if (alert->state == ALERT_FIRING && alert_severity(alert) > SEVERITY_INFO)
        json_object_set_new(set, key, json_string(alert->texts[TEXT_SUMMARY]));
}

static json_t *now_firing(void)
{
    json_t *set = json_object();

    alerts_visit((struct alert_visitor){note_firing, set});
    return set;
}

/* A port's count of packets names the port. */
static uint64_t mark_of(const struct scripted_node *node, unsigned port)
{
    return node->guid << 8 | port;
}

static void checked_sweep(bool is_dark, bool is_between_sweeps)
{
    json_t *before = now_firing();
    const char *key;
    json_t *value;

    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
        node->extra_latency_ms = random_between(0, 20);
        for (unsigned port = 1; port <= node->port_count; port++) {
            node->ports[port].counters[PORT_TRANSMIT_PACKETS] = mark_of(node, port);
            node->ports[port].counters[PORT_RECEIVE_PACKETS] += node->state_table != TABLE_NONE;
        }
    }
    rig.expected_result = is_dark ? -ENETDOWN : 0;
    (is_between_sweeps ? sweep_changes : one_in(6) ? full_sweep : sweep)();

    json_t *after = now_firing();
    json_object_foreach(before, key, value) {
        ck_assert_msg(
            json_object_get(after, key) ||
                (!is_dark && json_integer_value(json_object_get(rulings, key)) <= MAY_LINGER),
            "resolved while broken or unseen: %s: %s", key, json_string_value(value));
    }
    for (const struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
        for (unsigned port = 1; port <= node->port_count; port++) {
            int64_t count = end_value(node, port, PORT_TRANSMIT_PACKETS);

            ck_assert_msg(count == ABSENT || count == (int64_t)mark_of(node, port),
                          "%s port %u has another's counter", text_of_guid(node->guid).text, port);
        }
    }
    json_decref(before);
    json_decref(after);
}

static void settle_and_judge(void)
{
    json_t *before = now_firing();
    const char *key;
    json_t *value;

    apply_truth();
    find_visible();
    json_decref(rulings);
    rulings = json_object();
    rule_on_hosts();
    rule_on_switches();
    for (int round = 0; round < 3; round++) {
        checked_sweep(false, false);
        if (one_in(4))
            checked_sweep(false, true);
    }

    json_t *after = now_firing();
    json_object_foreach(after, key, value) {
        json_int_t ruling = json_integer_value(json_object_get(rulings, key));

        ck_assert_msg(ruling == MUST || (ruling != MUST_NOT && json_object_get(before, key)),
                      "false alert %s: %s", key, json_string_value(value));
    }
    json_object_foreach(rulings, key, value) {
        ck_assert_msg(json_integer_value(value) != MUST || json_object_get(after, key),
                      "missing alert %s, among:\n%.2000s", key, firing());
    }
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP) + subnet_value(SUBNET_LINKS_DOWN) +
                         subnet_value(SUBNET_LINKS_UNKNOWN),
                     HOSTS + LEAVES * SPINES);
    json_decref(before);
    json_decref(after);
}

/* Incidents. Each is its own repair, too. */

static unsigned any_host(void)
{
    return random_between(SAFE_HOSTS, HOSTS - 1);
}

/* Nobody can tell who a host is that hangs in another's place, so the two are kept apart. */
static void replug_host(void)
{
    unsigned host = any_host();
    unsigned slot = one_in(2) ? usual_slot(host) : random_between(0, SLOTS - 1);

    rig.hosts[host]->silent = false;
    if (slot_of(host) != NOBODY)
        truth.occupant[slot_of(host)] = NOBODY;
    if (truth.occupant[slot] == NOBODY && !one_in(3))
        truth.occupant[slot] = (int)host;
}

static void hang_host(void)
{
    unsigned host = any_host();

    if (truth.occupant[usual_slot(host)] == (int)host && is_seen((int)host) &&
        rig.hosts[host]->ports[1].peer == rig.leaves[host / HOSTS_PER_LEAF])
        rig.hosts[host]->silent ^= true;
}

static void switch_host_off(void)
{
    unsigned host = any_host();

    truth.host_is_off[host] ^= true;
    rig.hosts[host]->silent = false;
}

static void narrow_slot(void)
{
    truth.slot_is_narrow[usual_slot(any_host())] ^= true;
}

static void pull_uplink(void)
{
    truth.uplink_is_pulled[random_between(0, LEAVES - 1)][random_between(0, SPINES - 1)] ^= true;
    /* Without a subnet manager, nobody routes around the change. */
    if (truth.sm_is_stopped)
        rig.hosts[any_host()]->pma_silent = switch_of(random_between(1, SWITCHES - 1))->pma_silent =
            true;
}

static void kill_switch(void)
{
    unsigned number = random_between(1, SWITCHES - 1);

    truth.switch_is_dead[number] = !truth.switch_is_dead[number] && one_in(2);
}

static void hang_switch(void)
{
    struct scripted_node *node = switch_of(random_between(1, SWITCHES - 1));

    node->silent = !node->silent && one_in(3);
}

static void stop_sm(void)
{
    truth.sm_is_stopped = !truth.sm_is_stopped && one_in(2);
}

static struct scripted_port *any_address(void)
{
    return one_in(4) ? &switch_of(random_between(0, SWITCHES - 1))->ports[0]
                     : &rig.hosts[random_between(0, HOSTS - 1)]->ports[1];
}

/* Everything restarts, perhaps unseen, and the subnet manager gives the LIDs out anew. */
static void cycle_power(void)
{
    if (one_in(2)) {
        scripted_unlink(rig.fabric->host, 1);
        checked_sweep(true, one_in(2));
    }
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        for (unsigned port = 1; port <= node->port_count; port++)
            node->ports[port].counters[PORT_LINK_DOWNED] =
                node->ports[port].counters[PORT_RECEIVE_PACKETS] = 0;
    for (unsigned i = 0; i < 2 * HOSTS; i++) {
        struct scripted_port *one = any_address();
        struct scripted_port *other = any_address();
        uint16_t lid = one->lid;

        one->lid = other->lid;
        other->lid = lid;
    }
    truth.sm_is_stopped = false;
}

static void (*const incidents[])(void) = {
    replug_host, replug_host, replug_host, hang_host, switch_host_off, narrow_slot,
    pull_uplink, kill_switch, hang_switch, stop_sm,   cycle_power,     alerts_restart,
};

/* Once everything is in view and in its place. Its ports lead to the same hosts, or are down. */
static void fit_a_spare_leaf(void)
{
    unsigned leaf = random_between(1, LEAVES - 1);
    struct scripted_node *old = rig.leaves[leaf];

    truth.switch_is_dead[leaf] = true;
    truth.host_is_off[leaf * HOSTS_PER_LEAF] = one_in(2);
    settle_and_judge();
    rig.leaves[leaf] = scripted_add(rig.fabric, NODE_SWITCH, old->port_count, FACTORY_NAME);
    truth.switch_is_dead[leaf] = false;
    settle_and_judge();
}

static void repair_everything(void)
{
    memset(&truth, 0, sizeof(truth));
    for (unsigned slot = 0; slot < SLOTS; slot++)
        truth.occupant[slot] = NOBODY;
    for (unsigned host = 0; host < HOSTS; host++)
        truth.occupant[usual_slot(host)] = (int)host;
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->silent = false;
    settle_and_judge();
    ck_assert_uint_eq(count_faults(), 0);
    assert_all_well();
}

PROPERTY(alerts_name_exactly_what_is_broken)
{
    rig_build(LEAVES, SPINES, HOSTS_PER_LEAF);
    for (unsigned i = 0, tables = one_in(2) ? SWITCHES : 0; i < tables; i++)
        switch_of(i)->state_table = one_in(3) ? TABLE_NONE : TABLE_TRUE;
    rig.fabric->losses = random_between(0, LOSSES_KINDS - 1);
    alerts_begin();
    repair_everything();
    for (unsigned step = 1; step <= STEPS; step++) {
        for (unsigned left = random_between(1, 3); left > 0; left--)
            incidents[random_between(0, COUNT_OF(incidents) - 1)]();
        settle_and_judge();
        if (step == STEPS / 2) {
            repair_everything();
            fit_a_spare_leaf();
        }
    }
    repair_everything();
}
