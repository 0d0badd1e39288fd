#include "alerts/delivery/plan.h"

#include "collectors/base/mem.h"

#include <limits.h>
#include <unistd.h>

static int load_kind(const struct delivery_config *config, enum sink_id id,
                     struct delivery_plan *plan, struct error *error)
{
    const struct sink_kind *kind = &all_sink_kinds[id];
    const char *credentials_file = config->credentials_files[id];

    for (size_t i = 0; i < config->addresses[id].count; i++) {
        const char *given = config->addresses[id].items[i].text;
        char *address = kind->path ? client_url_with(given, kind->path) : mem_strdup(given);

        if (!names_contain(&plan->addresses[id], address))
            names_add(&plan->addresses[id], address, 0);
        free(address);
    }
    if (plan->addresses[id].count > MOST_RECEIVERS)
        return error_set(error, "alerts.%s: more than the limit of %d URLs", kind->name,
                         MOST_RECEIVERS);
    if (client_new(&config->client, credentials_file ? credentials_file : "", &plan->clients[id],
                   error))
        return error_set(error, "alerts: %s", error->text);
    return 0;
}

static int load_slack_url(const char *path, struct names *urls, struct error *error)
{
    struct buf url = {0};
    int err = client_read_secret(path, "the URL of a Slack webhook", &url, error);
    const char *expected = err ? NULL : client_check_url(buf_str(&url));

    if (expected)
        err = error_set(error, "%s: expected %s", path, expected);
    if (err)
        error_format(error, "alerts.slack-url-file: %s", error->text);
    else
        names_add(urls, buf_str(&url), 0);
    buf_fini(&url);
    return err;
}

static int load_mail(const struct delivery_config *config, struct delivery_plan *plan,
                     struct error *error)
{
    const char *credentials_file = config->credentials_files[SINK_SMTP];
    bool has_server = plan->addresses[SINK_SMTP].count > 0;
    char host[HOST_NAME_MAX + 1] = "";

    if (has_server && !config->mail_to.count)
        return error_set(error, "alerts.smtp needs alerts.mail-to, which says who gets the mail");
    if (!has_server && config->mail_to.count)
        return error_set(error, "alerts.mail-to needs alerts.smtp, which names the mail server");
    if (*credentials_file && !client_has_password(plan->clients[SINK_SMTP]))
        return error_set(error, "alerts.smtp-credentials-file: %s: expected USER:PASSWORD",
                         credentials_file);
    gethostname(host, sizeof(host) - 1);
    names_add_all(&plan->mail_to, &config->mail_to);
    plan->mail_from =
        *config->mail_from ? mem_strdup(config->mail_from) : mem_format("ibwatch@%s", host);
    return 0;
}

int delivery_plan_load(const struct delivery_config *config, struct delivery_plan **plan,
                       struct error *error)
{
    struct delivery_plan *loaded = mem_alloc(1, sizeof(*loaded));
    int err = 0;

    loaded->resend_interval_ms = config->resend_interval_ms;
    loaded->group_wait_ms = config->group_wait_ms;
    loaded->queue_limit = config->queue_limit;
    loaded->sends_info = config->sends_info;
    for (enum sink_id id = 0; !err && id < SINK_KINDS; id++)
        err = load_kind(config, id, loaded, error);
    if (!err && *config->slack_url_file)
        err = load_slack_url(config->slack_url_file, &loaded->addresses[SINK_SLACK], error);
    if (!err)
        err = load_mail(config, loaded, error);
    if (err)
        delivery_plan_free(loaded);
    else
        *plan = loaded;
    return err;
}

void delivery_plan_free(struct delivery_plan *plan)
{
    if (!plan)
        return;
    for (enum sink_id id = 0; id < SINK_KINDS; id++) {
        names_fini(&plan->addresses[id]);
        client_free(plan->clients[id]);
    }
    names_fini(&plan->mail_to);
    free(plan->mail_from);
    free(plan);
}
