#include "tests/fuzz/rig/forger.h"

enum { ATTRIBUTE_OFFSET = 17 };

static struct mad_transport honest;
static struct forgery forgeries[16];
static size_t added;

static int receive_forged(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    int length = honest.receive(self, mad, timeout_ms);

    for (size_t i = 0; length > 0 && i < MIN(added, COUNT_OF(forgeries)); i++) {
        struct forgery *forgery = &forgeries[i];

        if (forgery->count == 0 || forgery->attribute != mad[ATTRIBUTE_OFFSET])
            continue;
        if (forgery->skipped > 0) {
            forgery->skipped--;
            continue;
        }
        forgery->count--;
        if (forgery->cuts)
            length = MIN(length, forgery->offset);
        else
            mad[forgery->offset] = forgery->value;
    }
    return length;
}

void forger_begin(struct scripted *fabric)
{
    honest = fabric->doors[0].transport;
    added = 0;
    for (size_t i = 0; i < COUNT_OF(fabric->doors); i++)
        fabric->doors[i].transport.receive = receive_forged;
}

void forger_add(struct forgery forgery)
{
    forgeries[added++ % COUNT_OF(forgeries)] = forgery;
}
