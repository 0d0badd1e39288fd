#include "alerts/delivery/transport.h"

static void prepare(struct shipment *shipment, const struct client *client,
                    const struct delivery_plan *plan)
{
    (void)plan;
    request_prepare(&shipment->request, client, shipment->address, buf_str(&shipment->body));
}

void http_conclude(struct shipment *shipment, int code)
{
    unsigned status = request_status(&shipment->request, code);

    if (status == 400 || status == 413 || status == 422)
        shipment->outcome = OUTCOME_REFUSED;
    else
        shipment->outcome = status / 100 == 2 ? OUTCOME_TAKEN : OUTCOME_FAILED;
}

const struct transport http_transport = {.show = client_url_shown, .prepare = prepare};
