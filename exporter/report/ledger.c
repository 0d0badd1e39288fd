#include "exporter/report/ledger.h"

#include "collectors/base/mem.h"

/* A port of this host stands alone, because its far end is not always known. */
static size_t port_count(const struct spot *ends)
{
    return ends[0].is_device || !ends[1].id ? 1 : 2;
}

void ledger_fini(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++) {
        free(ledger->accounts[i]->serials[0]);
        free(ledger->accounts[i]->serials[1]);
        free(ledger->accounts[i]);
    }
    free(ledger->accounts);
    lookup_fini(&ledger->by_port);
}

struct account *ledger_at(const struct ledger *ledger, uint64_t id, unsigned port)
{
    struct account *account = lookup_get(&ledger->by_port, id, port);

    return account && account->life.until_ms == UINT64_MAX ? account : NULL;
}

static bool is_same(const struct spot *one, const struct spot *other)
{
    return one->id == other->id && one->port == other->port;
}

struct account *ledger_find(const struct ledger *ledger, const struct spot *ends)
{
    struct account *account = ledger_at(ledger, ends[0].id, ends[0].port);

    return account && (port_count(ends) == 1 || port_count(account->ends) == 1 ||
                       is_same(&account->ends[1], &ends[1]) || is_same(&account->ends[0], &ends[1]))
               ? account
               : NULL;
}

struct account *ledger_open(struct ledger *ledger, const struct spot *ends)
{
    struct account *account = mem_alloc(1, sizeof(*account));

    *account = (struct account){.ends = {ends[0], ends[1]}, .life = {0, UINT64_MAX}};
    for (size_t i = 0; i < port_count(ends); i++) {
        const struct account *before = lookup_get(&ledger->by_port, ends[i].id, ends[i].port);

        if (before)
            account->life.since_ms = MAX(account->life.since_ms, before->life.until_ms);
        lookup_set(&ledger->by_port, ends[i].id, ends[i].port, account);
    }
    ledger->accounts =
        mem_grow(ledger->accounts, &ledger->capacity, ledger->count + 1, sizeof(struct account *));
    ledger->accounts[ledger->count++] = account;
    return account;
}
