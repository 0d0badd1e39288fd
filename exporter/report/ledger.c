#include "exporter/report/ledger.h"

#include "collectors/base/mem.h"
#include "exporter/report/figures.h"

#include <search.h>

struct socket {
    uint64_t id;
    unsigned port;
    struct account *account; /* NULL while the port holds no cable */
    uint64_t empty_since_ms;
};

static int compare_sockets(const void *left, const void *right)
{
    const struct socket *one = left;
    const struct socket *other = right;

    return one->id == other->id ? ORDER_OF(one->port, other->port) : ORDER_OF(one->id, other->id);
}

static struct socket *find_socket(const struct ledger *ledger, uint64_t id, unsigned port)
{
    struct socket **found =
        tfind(&(struct socket){.id = id, .port = port}, &ledger->sockets, compare_sockets);

    return found ? *found : NULL;
}

/* A port of this host stands alone, because its far end is not always known. */
static size_t socket_count(const struct spot ends[2])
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
    tdestroy(ledger->sockets, free);
}

struct account *ledger_at(const struct ledger *ledger, uint64_t id, unsigned port)
{
    const struct socket *socket = find_socket(ledger, id, port);

    return socket ? socket->account : NULL;
}

static bool is_same(const struct spot *one, const struct spot *other)
{
    return one->id == other->id && one->port == other->port;
}

struct account *ledger_find(const struct ledger *ledger, const struct spot ends[2])
{
    struct account *account = ledger_at(ledger, ends[0].id, ends[0].port);

    return account && (socket_count(ends) == 1 || is_same(&account->ends[1], &ends[1]) ||
                       is_same(&account->ends[0], &ends[1]))
               ? account
               : NULL;
}

struct account *ledger_open(struct ledger *ledger, const struct spot ends[2])
{
    struct account *account = mem_alloc(1, sizeof(*account));

    *account = (struct account){.ends = {ends[0], ends[1]}, .life = {0, UINT64_MAX}};
    for (size_t i = 0; i < socket_count(ends); i++) {
        struct socket *socket = find_socket(ledger, ends[i].id, ends[i].port);

        if (!socket) {
            socket = mem_alloc(1, sizeof(*socket));
            *socket = (struct socket){.id = ends[i].id, .port = ends[i].port};
            if (!tsearch(socket, &ledger->sockets, compare_sockets))
                abort(); /* out of memory */
        }
        socket->account = account;
        account->life.since_ms = MAX(account->life.since_ms, socket->empty_since_ms);
    }
    ledger->accounts =
        mem_grow(ledger->accounts, &ledger->capacity, ledger->count + 1, sizeof(struct account *));
    ledger->accounts[ledger->count++] = account;
    return account;
}

void ledger_close(struct ledger *ledger, struct account *account, uint64_t time_ms)
{
    account->life.until_ms = time_ms;
    for (size_t i = 0; i < socket_count(account->ends); i++) {
        struct socket *socket = find_socket(ledger, account->ends[i].id, account->ends[i].port);

        socket->account = NULL;
        socket->empty_since_ms = time_ms;
    }
}
